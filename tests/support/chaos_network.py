"""Links between a worker and its server that can be broken."""

import contextlib
import os
import select
import socket
import subprocess
import threading


class Relay:
    """Forwards TCP connections to one port of loopback."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"
        self.generation = 0
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                threading.Thread(target=self.pump, args=(near,), daemon=True).start()

    def pump(self, near: socket.socket) -> None:
        born = self.generation
        with (
            near,
            contextlib.suppress(OSError),
            socket.create_connection(("127.0.0.1", self.port)) as far,
        ):
            while born == self.generation:
                for source in select.select([near, far], [], [], 0.05)[0]:
                    if not (data := source.recv(4096)):
                        return
                    (far if source is near else near).sendall(data)

    def cut(self) -> None:
        """Ends every connection, perhaps within a message."""
        self.generation += 1

    def close(self) -> None:
        self.cut()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


def ip(*words: str) -> None:
    subprocess.run(["ip", *words], check=True, capture_output=True)


class Namespace:
    """A network namespace joined to this one by a veth pair. It needs root."""

    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        self.name = f"pc{os.getpid()}"
        # 198.18.0.0/15 is set aside for tests.
        subnet = f"198.18.{os.getpid() % 256}"
        self.gateway = f"{subnet}.1"
        self.launcher = ["ip", "netns", "exec", self.name]
        ip("netns", "add", self.name)
        cleanup.callback(ip, "netns", "delete", self.name)
        ip("link", "add", self.name, "type", "veth", "peer", "cable", "netns", self.name)
        ip("address", "add", f"{self.gateway}/30", "dev", self.name)
        ip("link", "set", self.name, "up")
        ip("-n", self.name, "address", "add", f"{subnet}.2/30", "dev", "cable")
        self.connect(True)

    def connect(self, is_up: bool) -> None:
        ip("-n", self.name, "link", "set", "cable", "up" if is_up else "down")
