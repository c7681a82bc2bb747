"""The workers' cores are shared by token."""

import time
from collections import Counter

import pytest
import zmq

from support.cli_samples import PASSING, RACY, readers
from support.paths import ROOT
from support.scripted_worker import ScriptedWorker, read_reply, string, sync_message
from support.service import (
    HANG_SECONDS,
    children,
    eventually,
    is_alive,
    status_fields,
    task_children,
)

ENDLESS = readers(40)
QUICK = {"a.litmus": PASSING, "b.litmus": RACY}


class Pool:
    """A server, its workers, and a token for each name."""

    def __init__(self, lab, server, database, admin, start):
        self.lab = lab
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

    def join(self, threads, *flags, **options):
        """Starts a worker with a key."""
        key = self.lab.folder / "nodes.key"
        if not key.exists():
            self.admin("key", "create", "others", "--out", key)
        return self.lab.worker(self.service, threads, "--key", key, *flags, **options)

    def settle(self, **wanted):
        eventually(lambda: self.leases() == wanted)


@pytest.fixture
def pool(lab, server, database, admin, start):
    return Pool(lab, server, database, admin, start).open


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
    oldest = shared.attempts()[0]
    kernel = (
        "// @Launch: global=8 local=4\nkernel void k(global int *a) { a[get_global_id(0)] = 1; }"
    )
    assert other.run({"k.cl": kernel})["status"] == "pass"
    assert shared.attempts()[0] == oldest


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


# More tokens than cores


def suspended(pids):
    return [pid for pid in pids if status_fields(pid)[:1] == ["T"]]


def await_suspended(worker, count=1):
    """The children that are suspended, once there are so many."""

    def probe():
        found = suspended(task_children(worker.pid))
        return found if len(found) >= count else None

    return eventually(probe)


def hogs(shared, count, files=None, **options):
    """Gives each of several new tokens one long task, and returns the clients with their jobs."""
    clients = [shared.token(f"t{n}") for n in range(count)]
    files = files or {"endless.litmus": ENDLESS}
    return [(each, each.submit(files, **{"timeout": 3600} | options)) for each in clients]


def cancel(client, job_id):
    client.request("POST", f"/v1/jobs/{job_id}/cancel").expect(200)


def assert_stopped_by_itself(client, job_id):
    [result] = client.results(client.wait(job_id))
    assert result["limit"]["kind"] == "timeout" and "killed" not in result["limit"]["message"]


def test_tasks_take_turns_and_each_gets_its_whole_time(pool):
    shared = pool("--workers", 0)
    jobs = hogs(shared, 3, timeout=7)
    started = time.monotonic()
    worker = shared.join(1)
    await_suspended(worker)
    for job in jobs:
        assert_stopped_by_itself(*job)
    # One runs at a time, so this holds on any machine unless suspension counts as their time.
    assert time.monotonic() - started >= 3 * 7 - 1


@pytest.mark.parametrize("priority", [0, 10])
def test_a_task_is_not_restarted_for_a_newcomer(pool, priority):
    shared = pool("--workers", 0)
    greedy, modest = shared.token("greedy", "--max-priority", 10), shared.token("modest")
    worker = shared.join(1)
    hog(greedy, 2, priority=priority)
    [child] = eventually(lambda: task_children(worker.pid))
    first = shared.attempts()[0]
    for number in range(2):
        assert modest.run({f"{number}-{name}": text for name, text in QUICK.items()})["done"] == 2
        eventually(lambda: task_children(worker.pid) == [child] and not suspended([child]))
    assert shared.attempts()[0] == first


def test_a_token_with_its_share_does_not_take_the_rest_of_anothers_turn(pool):
    shared = pool("--workers", 0)
    clients = [shared.token(name) for name in ("first", "second")]
    for client in clients:
        hog(client, 3)
    for _ in clients:
        shared.join(1)
    shared.settle(first=1, second=1)
    time.sleep(3)  # The workers give back the tasks that they took ahead.
    shared.settle(first=1, second=1)
    settled = shared.attempts()
    assert shared.token("third").run(QUICK)["done"] == 2
    time.sleep(1)
    assert shared.attempts() == settled


def test_a_suspended_task_keeps_its_lease_through_a_restart_and_can_be_cancelled(pool):
    shared = pool("--workers", 0)
    jobs = hogs(shared, 3)
    worker = shared.join(1)
    await_suspended(worker, 2)
    shared.settle(t0=1, t1=1, t2=1)
    processes, attempts = set(task_children(worker.pid)), shared.attempts()

    shared.service.kill()
    [resumed] = await_suspended(worker, 2)[:1]
    eventually(lambda: not suspended([resumed]))
    [(latest,)] = shared.sql("SELECT max(expires) FROM queue")
    addresses = ("--listen", shared.service.address, "--broker", shared.service.broker)
    shared.open("--workers", 0, *addresses)
    eventually(lambda: shared.sql("SELECT min(expires) FROM queue")[0][0] > latest)
    assert (set(task_children(worker.pid)), shared.attempts()) == (processes, attempts)

    for job in jobs[1:]:
        cancel(*job)
    eventually(lambda: len(left := task_children(worker.pid)) == 1 and not suspended(left))
    assert shared.attempts() == attempts[:1]


def test_a_suspended_task_whose_lease_is_lost_is_ended(pool):
    shared = pool("--workers", 0)
    hogs(shared, 3)
    worker = shared.join(1)
    await_suspended(worker, 2)
    processes = task_children(worker.pid)
    shared.sql("UPDATE queue SET worker = NULL, expires = NULL, attempt = attempt + 1")
    eventually(lambda: not any(map(is_alive, processes)))
    eventually(lambda: task_children(worker.pid))


def test_a_draining_worker_finishes_its_suspended_tasks(pool):
    shared = pool("--workers", 0)
    jobs = hogs(shared, 2, timeout=7)
    worker = shared.join(1, "--drain", 600)
    await_suspended(worker)
    worker.process.terminate()
    assert worker.process.wait(HANG_SECONDS) == 0
    for job in jobs:
        assert_stopped_by_itself(*job)


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_compiler_is_suspended_with_its_task_and_neither_outlives_the_worker(pool, ending):
    doubling = "".join(f"#define A{n + 1} A{n} + A{n}\n" for n in range(40))
    shared = pool("--workers", 0)
    hogs(shared, 2, {"endless.cl": f"#define A0 1\n{doubling}#if A40\n#endif\n"})
    worker = shared.join(1)
    compilers = eventually(
        lambda: suspended([pid for task in await_suspended(worker) for pid in children(task)])
    )
    processes = task_children(worker.pid) + compilers
    getattr(worker, ending)()
    eventually(lambda: not any(map(is_alive, processes)))
    if ending == "stop":
        shared.settle()
        assert shared.sql("SELECT sum(lapses) FROM queue") == [(0,)]


@pytest.mark.release_only
def test_suspended_tasks_hold_no_more_memory_than_one_may(pool):
    # Each holds about 190 MiB, so two are within the bound of 536 MiB and three are past it.
    kernel = """// @Launch: global=1 local=1
    kernel void k(global long *a) { for (long i = 0; i < 1L << 40; i++) a[i % 1000000] = i; }"""
    shared = pool("--workers", 0)
    jobs = hogs(shared, 4, {"large.cl": kernel}, memory=224)
    worker = shared.join(1)
    [line] = eventually(lambda: [x for x in worker.log().splitlines() if "no room" in x][:1])
    assert not any(job_id in line for _, job_id in jobs[:2])
    assert all(client.job(job_id)["state"] == "running" for client, job_id in jobs)


@pytest.mark.release_only
def test_tasks_on_a_device_take_turns(pool):
    shared = pool("--workers", 0)
    test = (ROOT / "tests/bench/store-buffering.litmus").read_text()
    jobs = hogs(shared, 2, {"a.litmus": test}, device="any", runs=10**12, timeout=10)
    worker = shared.join(1, env={"PHASECHECK_DEVICES": ""})
    await_suspended(worker)
    for client, job_id in jobs:
        [result] = client.results(client.wait(job_id))
        assert result["observed"]["runs"] > 0
