"""A scripted worker, which can be late, repeat itself or speak nonsense when the test says so."""

import json
import struct

import pytest
import zmq

from cli_samples import PASSING
from service import HANG_SECONDS, eventually

REFUSAL, SYNC, REPLY, WAKE, TASK, REPORT = 1, 2, 3, 4, 6, 7
HEADER_BYTES, LEASE_BYTES = 5, 16


def header(kind, version=1):
    return b"PCW" + bytes([version, kind])


def number(value):
    return struct.pack(">I", value)


def span(data):
    return number(len(data)) + data


def string(text):
    return span(text.encode() + b"\0")


def listing(items):
    return number(len(items)) + b"".join(items)


def report(lease, name):
    body = json.dumps({"name": name}).encode()
    result = string("rc11") + number(0) + string("") + span(body) + number(0) + span(b"")
    return span(header(REPORT) + lease + number(True) + listing([result]))


class Reader:
    def __init__(self, data):
        self.data = data

    def take(self, size):
        taken, self.data = self.data[:size], self.data[size:]
        return taken

    def number(self):
        return int.from_bytes(self.take(4), "big")

    def span(self):
        return self.take(self.number())


class ScriptedWorker:
    def __init__(self, context, server, name):
        self.socket = context.socket(zmq.DEALER)
        self.socket.routing_id = name.encode()
        self.socket.rcvtimeo = HANG_SECONDS * 1000
        self.socket.connect(server.broker)

    def exchange(self, message):
        self.socket.send(message)
        while (answer := self.socket.recv()) == header(WAKE):
            continue
        return answer

    def sync(self, wanted=0, held=(), reports=()):
        """Returns the leases to forget and the new ones."""
        identity = string("host") + string("0") + string("another build") + number(1) + number(1)
        wishes = number(False) + number(wanted) + listing([])
        lists = listing(held) + listing([]) + listing(reports) + string("no compilers")
        reply = Reader(
            self.exchange(header(SYNC) + bytes(8) + identity + bytes(8) + wishes + lists)
        )
        assert reply.take(HEADER_BYTES + 8) == header(REPLY) + bytes(8)
        forget = [reply.take(LEASE_BYTES) for _ in range(reply.number())]
        reply.span()
        tasks = [reply.span() for _ in range(reply.number())]
        return forget, [task[HEADER_BYTES:][:LEASE_BYTES] for task in tasks]


@pytest.fixture
def bare(lab, database):
    return lab.server("--database", database, "--workers", 0, "--lease", 3)


@pytest.fixture
def connect(bare):
    context = zmq.Context()
    yield lambda name: ScriptedWorker(context, bare, name)
    context.destroy(linger=0)


def test_only_the_latest_attempt_is_stored_and_only_once(bare, connect):
    job_id = bare.submit({"a.litmus": PASSING})
    slow, fresh = connect("slow"), connect("fresh")
    _, [old] = slow.sync(wanted=5)
    [new] = eventually(lambda: fresh.sync(wanted=5)[1])
    assert slow.sync(held=[old]) == ([old], [])
    assert slow.sync(reports=[report(old, "late")]) == ([old], [])
    assert bare.job(job_id)["done"] == 0

    fresh.sync(reports=[report(new, "current")] * 2)
    assert fresh.sync(reports=[report(new, "repeated")]) == ([new], [])
    job = bare.job(job_id)
    assert (job["state"], job["summary"]["pass"]) == ("done", 1)
    assert bare.results(job) == [{"name": "current", "cached": False}]
    again = bare.upload({"a.litmus": PASSING}).expect(202)
    assert again["cached"] == 0, "another build's results must not be reused"


def test_a_hungry_worker_is_woken_and_jobs_take_turns(bare, connect):
    worker = connect("worker")
    assert worker.sync(wanted=1) == ([], [])
    bare.submit({f"{n}.litmus": PASSING for n in range(9)})
    assert worker.socket.recv() == header(WAKE)
    bare.submit({"small.litmus": PASSING})
    jobs = [int.from_bytes(worker.sync(wanted=2)[1][0][:8], "big") for _ in range(4)]
    assert jobs == [1, 2, 1, 1]


def test_nonsense_and_other_versions_are_refused(bare, connect):
    worker = connect("worker")
    for message, words in [
        (b"", b"malformed"),
        (header(SYNC) + b"\xff" * 50, b"malformed"),
        (header(TASK), b"malformed"),
        (header(SYNC, version=2), b"another version"),
    ]:
        answer = worker.exchange(message)
        assert answer.startswith(header(REFUSAL)) and words in answer
    assert worker.sync() == ([], [])
