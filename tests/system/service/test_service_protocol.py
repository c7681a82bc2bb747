"""The server as a scripted worker sees it, which can be late, repeat itself or speak nonsense."""

import pytest
import zmq

from support.cli_samples import PASSING
from support.scripted_worker import (
    REFUSAL,
    SYNC,
    TASK,
    WAKE,
    ScriptedWorker,
    header,
    job_of,
    report,
)
from support.service import eventually


@pytest.fixture
def bare(lab, database):
    return lab.server("--database", database, "--workers", 0, "--lease", 3)


@pytest.fixture
def connect(bare):
    context = zmq.Context()
    yield lambda name: ScriptedWorker(context, bare.broker, name)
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
    first, second, third, fourth = (job_of(worker.sync(wanted=2)[1][0]) for _ in range(4))
    assert first == third == fourth < second


def many(name, count):
    return {f"{name}{n}.litmus": PASSING for n in range(count)}


def test_jobs_share_time_and_not_turns(bare, connect):
    worker = connect("worker")
    bare.submit(many("hard", 50))
    [hard] = worker.sync(wanted=1)[1]
    [hard] = worker.sync(wanted=1, reports=[report(hard, "hard", seconds=500)])[1]
    easy_job = bare.submit(many("easy", 30))
    _, leases = worker.sync(wanted=1, reports=[report(hard, "hard", seconds=10)])
    served = 0
    while job_of(leases[0]) != job_of(hard):
        _, leases = worker.sync(wanted=1, reports=[report(leases[0], "easy", seconds=0.5)])
        served += 1
    assert served == bare.job(easy_job)["done"] == 20


def test_a_higher_priority_goes_first(bare, connect):
    worker = connect("worker")
    jobs = [bare.submit(many(f"p{priority}", 2), priority=priority) for priority in (-5, 0, 7)]
    assert [bare.job(each)["priority"] for each in jobs] == [-5, 0, 7]
    served = [job_of(worker.sync(wanted=1)[1][0]) for _ in range(6)]
    assert served == sorted(served, reverse=True) and len(set(served)) == 3
    assert "from -100 to 100" in bare.upload(many("x", 1), priority=101).problem(400)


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
