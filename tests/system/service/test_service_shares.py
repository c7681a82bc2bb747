"""The workers' cores are shared by token."""

import time
from collections import Counter

import pytest
import zmq

from support.cli_samples import PASSING, RACY, readers
from support.scripted_worker import ScriptedWorker, read_reply, string, sync_message
from support.service import HANG_SECONDS, children, eventually, task_children

ENDLESS = readers(40)
QUICK = {"a.litmus": PASSING, "b.litmus": RACY}


class Pool:
    """A server, its workers, and a token for each name."""

    def __init__(self, server, database, admin, start):
        self.sql = lambda query: server.sql(query, database=database.rpartition("=")[2])
        self.admin = admin
        self.start = start

    def open(self, *flags):
        self.service = self.start(*flags)
        return self

    def token(self, name, *flags):
        return self.service.using(self.admin("token", "create", name, "--team", name, *flags))

    def leases(self):
        return Counter(
            team
            for (team,) in self.sql(
                "SELECT team FROM queue JOIN jobs ON job = number WHERE expires IS NOT NULL"
            )
        )

    def attempts(self):
        return self.sql("SELECT job, position, attempt FROM queue ORDER BY job, position")

    def settle(self, **wanted):
        eventually(lambda: self.leases() == wanted)


@pytest.fixture
def pool(server, database, admin, start):
    return Pool(server, database, admin, start).open


def hog(client, count, **options):
    files = {f"{n}.litmus": ENDLESS for n in range(count)}
    return client.submit(files, **{"timeout": 3600} | options)


@pytest.mark.parametrize(("workers", "threads"), [(1, 1), (1, 2), (2, 1)])
@pytest.mark.parametrize("priority", [0, 10])
def test_long_tasks_yield_a_core_and_get_it_back(pool, workers, threads, priority):
    shared = pool("--workers", workers, "--threads", threads)
    greedy, modest = shared.token("greedy", "--max-priority", 10), shared.token("modest")
    long_job = hog(greedy, 3, priority=priority)
    shared.settle(greedy=workers * threads)
    assert modest.run(QUICK)["summary"] == {"pass": 1, "fail": 1, "incomplete": 0, "error": 0}
    shared.settle(greedy=workers * threads)
    assert greedy.job(long_job)["done"] == 0
    assert shared.sql("SELECT sum(lapses) FROM queue") == [(0,)]


def test_a_token_has_one_share_however_many_jobs_it_has(pool):
    shared = pool("--threads", 4)
    first, second = shared.token("first"), shared.token("second")
    for _ in range(6):
        hog(first, 1)
    shared.settle(first=4)
    oldest = "SELECT job, attempt FROM queue WHERE expires IS NOT NULL ORDER BY leased_at, job"
    spared = shared.sql(oldest)[:2]
    rival = hog(second, 6)
    shared.settle(first=2, second=2)
    settled = shared.attempts()
    time.sleep(3)
    assert shared.attempts() == settled and shared.sql(oldest)[:2] == spared
    second.request("POST", f"/v1/jobs/{rival}/cancel").expect(200)
    shared.settle(first=4)


def test_tokens_that_outnumber_the_cores_take_turns_and_all_finish(pool):
    shared = pool("--threads", 1)
    clients = [shared.token(name) for name in ("first", "second")]
    jobs = [hog(client, 1, timeout=6) for client in clients]
    eventually(lambda: shared.sql("SELECT min(preemptions) > 0 FROM queue") == [(True,)])
    for client, job_id in zip(clients, jobs, strict=True):
        [result] = client.results(client.wait(job_id))
        assert result["limit"]["kind"] == "timeout" and "killed" not in result["limit"]["message"]


def test_short_tasks_share_the_time_by_token_and_priority_goes_first(lab, pool, admin):
    shared = pool("--workers", 0)
    many, one = shared.token("many"), shared.token("one")
    urgent = shared.token("urgent", "--max-priority", 1)
    for _ in range(20):
        hog(many, 10, timeout=0.2)
    single = hog(one, 10, timeout=0.2)
    pressing = hog(urgent, 5, timeout=0.2, priority=1)
    admin("key", "create", "nodes", "--out", lab.folder / "key")
    lab.worker(shared.service, 1, "--key", lab.folder / "key")
    single, pressing = one.wait(single), urgent.wait(pressing)
    assert pressing["started_at"] < single["started_at"]
    # Shared by job, `many` would have run nearly all of its 200 tasks by now.
    assert 0 < sum(job["done"] for job in many.get("/v1/jobs")["jobs"]) < 100


def test_nothing_is_stopped_for_a_task_that_the_worker_cannot_run(lab, pool, admin):
    shared = pool("--threads", 1, "--lease", 600)
    greedy, other = shared.token("greedy"), shared.token("other")
    admin("key", "create", "nodes", "--out", lab.folder / "key")
    with zmq.Context() as context:
        busy = ScriptedWorker(context, shared.service.broker, "busy", lab.folder / "key")
        with busy.socket:
            read_reply(busy.exchange(sync_message(0, [], []) + string("device") + string("a GPU")))
    hog(greedy, 1)
    [worker] = children(shared.service.pid)
    task = eventually(lambda: task_children(worker))
    waiting = other.submit({"a.litmus": PASSING}, device="any")
    time.sleep(5)
    assert task_children(worker) == task and other.job(waiting)["state"] == "queued"
    assert shared.token("third").run(QUICK)["done"] == 2


def test_a_token_within_its_share_cannot_hold_every_core_that_has_a_compiler(lab, pool, admin):
    shared = pool("--threads", 2)
    greedy, other = shared.token("greedy"), shared.token("other")
    hog(greedy, 2)
    shared.settle(greedy=2)
    admin("key", "create", "nodes", "--out", lab.folder / "key")
    lab.worker(shared.service, 4, "--key", lab.folder / "key", env={"PHASECHECK_CLANG": "none"})
    eventually(lambda: len(other.get("/v1/workers")["workers"]) == 2)
    hog(other, 1)
    shared.settle(greedy=2, other=1)
    kernel = (
        "// @Launch: global=8 local=4\nkernel void k(global int *a) { a[get_global_id(0)] = 1; }"
    )
    assert other.run({"k.cl": kernel})["status"] == "pass"
    assert shared.sql("SELECT sum(preemptions) FROM queue") == [(0,)]


class Holder:
    """A scripted worker of one thread, which takes a task and never ends it."""

    def __init__(self, context, service, name, key):
        self.link = ScriptedWorker(context, service.broker, name, key)
        self.held = []

    def sync(self):
        """Gives the leases that it lost."""
        lost, new = self.link.sync(0 if self.held else 1, self.held)
        self.held = [lease for lease in self.held if lease not in lost] + new
        return lost


@pytest.mark.parametrize("idle", [False, True])
def test_an_idle_core_or_else_the_youngest_task_goes_first_on_any_server(
    lab, pool, admin, start, idle
):
    shared = pool("--workers", 0, "--lease", 600)
    servers = [shared.service, start("--workers", 0, "--lease", 600)]
    greedy, modest = shared.token("greedy"), shared.token("modest")
    admin("key", "create", "nodes", "--out", lab.folder / "key")
    hog(greedy, 5)
    with zmq.Context() as context:
        workers = [
            Holder(context, servers[n % 2], f"w{n}", lab.folder / "key") for n in range(5 + idle)
        ]
        for worker in workers:
            worker.sync()
        time.sleep(1.1)  # A task is not preempted in its first second.
        modest.submit({"a.litmus": PASSING})
        # Its server learns only now that modest waits, however slowly this test runs.
        passed_over, chosen = workers[4 if idle else 3], workers[-1]
        assert not passed_over.sync()
        assert len(chosen.sync()) == (not idle)
        assert shared.leases() == {"greedy": 4 + idle, "modest": 1}
        context.destroy(0)


def test_a_draining_worker_keeps_its_tasks(lab, pool, admin):
    shared = pool("--workers", 0)
    greedy, modest = shared.token("greedy"), shared.token("modest")
    admin("key", "create", "nodes", "--out", lab.folder / "key")
    worker = lab.worker(shared.service, 2, "--key", lab.folder / "key", "--drain", 600)
    long_job = hog(greedy, 2, timeout=6)
    eventually(lambda: len(task_children(worker.pid)) == 2)
    worker.process.terminate()
    eventually(lambda: "stopping" in worker.log())
    waiting = modest.submit(QUICK)
    assert worker.process.wait(HANG_SECONDS) == 0
    assert (greedy.job(long_job)["done"], modest.job(waiting)["state"]) == (2, "queued")
