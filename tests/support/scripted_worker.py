"""The worker's side of the wire protocol, for a stand-in that runs no checker."""

import json
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import zmq

REFUSAL, SYNC, REPLY, WAKE, TASK, REPORT, PART = 1, 2, 3, 4, 6, 7, 8
HEADER_BYTES, LEASE_BYTES = 5, 16

# Only there to end a hang.
HANG_SECONDS = 180

Leases = list[bytes]


def header(kind: int, version: int = 1) -> bytes:
    return b"PCW" + bytes([version, kind])


def number(value: int) -> bytes:
    return struct.pack(">I", value)


def span(data: bytes) -> bytes:
    return number(len(data)) + data


def string(text: str) -> bytes:
    return span(text.encode() + b"\0")


def listing(items: Sequence[bytes]) -> bytes:
    return number(len(items)) + b"".join(items)


def job_of(lease: bytes) -> int:
    return int.from_bytes(lease[:8], "big")


def passing_result(model: str, body: bytes, diff: bytes = b"") -> bytes:
    return string(model) + number(0) + string("") + span(body) + number(0) + span(diff) + string("")


def report_of(lease: bytes, results: Sequence[bytes], seconds: float = 0) -> bytes:
    took = number(round(seconds * 1e6))
    return span(header(REPORT) + lease + number(True) + took + listing(results))


def report(lease: bytes, name: str, seconds: float = 0) -> bytes:
    return report_of(lease, [passing_result("rc11", json.dumps({"name": name}).encode())], seconds)


def part(lease: bytes, start: int, text: bytes) -> bytes:
    return span(header(PART) + lease + number(start) + span(text))


def abridged_report(lease: bytes, body: bytes, whole_size: int) -> bytes:
    plain = report_of(lease, [passing_result("rc11", body)])[4:]
    return span(plain + number(whole_size) + number(0))


def sync_message(wanted: int, held: Sequence[bytes], reports: Sequence[bytes]) -> bytes:
    identity = string("host") + string("0") + string("another build") + number(1) + number(1)
    wishes = number(False) + number(wanted) + listing([])
    lists = listing(held) + listing([]) + listing(reports) + string("no compilers")
    return header(SYNC) + bytes(8) + identity + bytes(8) + wishes + lists


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, size: int) -> bytes:
        self.at += size
        return self.data[self.at - size : self.at]

    def number(self) -> int:
        return int.from_bytes(self.take(4), "big")

    def span(self) -> bytes:
        return self.take(self.number())


def read_reply(message: bytes) -> tuple[Leases, Leases]:
    """The leases to forget, and the new ones."""
    reply = Reader(message)
    assert reply.take(HEADER_BYTES + 8) == header(REPLY) + bytes(8), message
    forget = [reply.take(LEASE_BYTES) for _ in range(reply.number())]
    reply.span()
    tasks = [reply.span() for _ in range(reply.number())]
    return forget, [task[HEADER_BYTES : HEADER_BYTES + LEASE_BYTES] for task in tasks]


class ScriptedWorker:
    def __init__(self, context: Any, broker: str, name: str, key: Path | None = None) -> None:
        self.socket = context.socket(zmq.DEALER)
        if key:
            for part, text in json.loads(key.read_text()).items():
                setattr(self.socket, f"curve_{part}key", text.encode())
        self.socket.routing_id = name.encode()
        self.socket.rcvtimeo = HANG_SECONDS * 1000
        self.socket.connect(broker)

    def exchange(self, message: bytes) -> bytes:
        self.socket.send(message)
        while (answer := self.socket.recv()) == header(WAKE):
            continue
        return bytes(answer)

    def sync(
        self, wanted: int = 0, held: Sequence[bytes] = (), reports: Sequence[bytes] = ()
    ) -> tuple[Leases, Leases]:
        return read_reply(self.exchange(sync_message(wanted, held, reports)))
