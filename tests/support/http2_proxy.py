"""A proxy from HTTP/2 with TLS to HTTP/1.1, which fails on request."""

import contextlib
import http.client
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import h2.config
import h2.connection
import h2.events
import h2.exceptions
from h2.errors import ErrorCodes

Headers = list[tuple[str, str]]


class Session(socketserver.BaseRequestHandler):
    server: "Proxy"

    def handle(self) -> None:
        settings = h2.config.H2Configuration(client_side=False, header_encoding="utf-8")
        self.peer = h2.connection.H2Connection(settings)
        self.requests: dict[int, tuple[dict[str, str], bytearray, str | None]] = {}
        self.unsent: dict[int, bytes] = {}
        with (
            contextlib.suppress(OSError, h2.exceptions.ProtocolError),
            self.server.tls.wrap_socket(self.request, server_side=True) as self.link,
        ):
            self.peer.initiate_connection()
            while data := self.link.recv(1 << 16):
                for event in self.peer.receive_data(data):
                    self.take(event)
                self.flush()

    def take(self, event: h2.events.Event) -> None:
        stream = getattr(event, "stream_id", 0)
        if isinstance(event, h2.events.RequestReceived):
            headers = dict(event.headers)
            fault = self.server.choose_fault(headers[":method"], headers[":path"])
            self.requests[stream] = (headers, bytearray(), fault)
            if fault in ("refused", "reset at once"):
                refused = fault == "refused"
                self.reset(stream, ErrorCodes.REFUSED_STREAM if refused else ErrorCodes.CANCEL)
        elif isinstance(event, h2.events.DataReceived):
            self.peer.acknowledge_received_data(event.flow_controlled_length, stream)
            if stream in self.requests:
                self.requests[stream][1].extend(event.data)
        elif isinstance(event, h2.events.StreamEnded) and stream in self.requests:
            headers, body, fault = self.requests[stream]
            self.answer(stream, *self.forward(headers, bytes(body)), fault)

    def reset(self, stream: int, code: ErrorCodes) -> None:
        del self.requests[stream]
        self.peer.reset_stream(stream, code)

    def forward(self, headers: dict[str, str], body: bytes) -> tuple[Headers, bytes]:
        passed = {name: value for name, value in headers.items() if not name.startswith(":")}
        with contextlib.closing(http.client.HTTPConnection(self.server.upstream)) as link:
            link.request(headers[":method"], headers[":path"], body, passed)
            answer = link.getresponse()
            kind = answer.headers["Content-Type"]
            return [(":status", str(answer.status)), ("content-type", kind)], answer.read()

    def answer(self, stream: int, headers: Headers, body: bytes, fault: str | None) -> None:
        """The server has acted on the request by now, whatever becomes of its answer."""
        if fault is None or fault == "short body":
            self.peer.send_headers(stream, headers)
            self.unsent[stream] = body[:10] if fault else body
        elif fault.isdigit():
            self.peer.send_headers(stream, [(":status", fault)], end_stream=True)
        elif fault == "reset before the answer":
            self.reset(stream, ErrorCodes.INTERNAL_ERROR)
        elif fault == "reset within the answer":
            self.peer.send_headers(stream, headers)
            self.peer.send_data(stream, body[:10])
            self.reset(stream, ErrorCodes.INTERNAL_ERROR)
        else:
            self.hang_up(fault)

    def hang_up(self, fault: str) -> None:
        if fault == "go away":
            self.peer.close_connection(ErrorCodes.INTERNAL_ERROR)
            self.flush()
        elif fault == "bad frame":
            self.link.sendall(bytes(9))  # Data may not be sent on stream 0.
        elif fault == "TCP reset":
            self.link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        else:
            assert fault == "closed"
        raise ConnectionAbortedError

    def flush(self) -> None:
        for stream, rest in list(self.unsent.items()):
            while rest and (room := self.peer.local_flow_control_window(stream)):
                size = min(room, self.peer.max_outbound_frame_size)
                self.peer.send_data(stream, rest[:size])
                rest = self.unsent[stream] = rest[size:]
            if not rest:
                self.peer.end_stream(stream)
                del self.unsent[stream]
        self.link.sendall(self.peer.data_to_send())


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    choose_fault: Callable[[str, str], str | None]

    def __init__(self, upstream: str, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Session)
        self.upstream = upstream
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        self.certificate, key = folder / "proxy.pem", folder / "proxy.key"
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=p"
        files = (
            f"-addext subjectAltName=IP:127.0.0.1 -out {self.certificate.name} -keyout {key.name}"
        )
        subprocess.run(f"{command} {files}".split(), cwd=folder, check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, key)
        self.tls.set_alpn_protocols(["h2"])


@contextlib.contextmanager
def running_proxy(upstream: str, folder: Path) -> Iterator[Proxy]:
    with Proxy(upstream, folder) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
