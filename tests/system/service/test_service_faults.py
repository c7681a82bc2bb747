"""Processes die or stall in mid-job, and each file and model still gets exactly one result."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from oracle.generate import random_program
from oracle.render import render
from support.cli_samples import PASSING, RACY, readers, write_files
from support.service import children, eventually, is_alive, status_fields, tar_gz, task_children

ENDLESS = readers(40)
SHORT_LEASE = ("--lease", 3)


@pytest.fixture(scope="module")
def sweep(request, tmp_path_factory):
    """An archive of 2,000 tests: the corpus's, if there is one."""
    if os.environ.get("PHASECHECK_CORPUS"):
        return request.getfixturevalue("corpus") / "c11-sweep.tar.gz"
    path = tmp_path_factory.mktemp("sweep") / "sweep.tar.gz"
    path.write_bytes(tar_gz({f"{n}.litmus": render(random_program(n)) for n in range(2000)}))
    return path


@pytest.fixture(scope="module")
def calm_report(phasecheck, sweep):
    return phasecheck.report("check", "--model", "rc11,sc", sweep)


def submit_sweep(server, sweep):
    return server.submit({sweep.name: sweep.read_bytes()}, model="rc11,sc")


def freeze_in_mid_job(server, worker, job_id):
    """Stops a worker at a moment when it has finished some tasks and holds others."""
    before = server.job(job_id)["done"]

    def try_once():
        worker.process.send_signal(signal.SIGCONT)
        server.get("/healthz")  # It runs for as long as this takes.
        worker.process.send_signal(signal.SIGSTOP)
        job = server.job(job_id)
        assert job["state"] != "done"
        held = server.sql(
            "SELECT * FROM queue JOIN workers ON worker = id WHERE pid = %s", worker.pid
        )
        return job["done"] > before and held

    eventually(try_once)


def busy_child(worker, other_than=()):
    """A child of the worker that has spent half a second of CPU time, as only ENDLESS does."""

    def find():
        for pid in task_children(worker.pid):
            ticks = sum(map(int, status_fields(pid)[11:13]))
            if pid not in other_than and ticks > os.sysconf("SC_CLK_TCK") / 2:
                return pid
        return None

    return eventually(find)


def test_the_sweep_survives_a_killed_worker_and_then_a_killed_server(lab, sweep, calm_report):
    server = lab.server("--workers", 0, *SHORT_LEASE)
    job_id = submit_sweep(server, sweep)
    first = lab.worker(server)
    freeze_in_mid_job(server, first, job_id)
    first.kill()

    second = lab.worker(server)
    freeze_in_mid_job(server, second, job_id)
    assert 0 < server.job(job_id)["done"] < 2000
    server.kill()
    second.process.send_signal(signal.SIGCONT)

    ports = ("--listen", server.address, "--broker", server.broker)
    server = lab.server("--workers", 0, *SHORT_LEASE, *ports)
    job = server.wait(job_id)
    assert (job["state"], job["done"]) == ("done", 2000)
    assert server.report(job) == calm_report
    assert server.sql("SELECT count(*), count(DISTINCT (file, model)) FROM results") == [
        (4000, 4000)
    ]
    assert "leases ran out" in server.log()


@pytest.mark.not_under_tsan
def test_the_sweep_survives_a_killed_database_and_a_worker_back_from_a_stall(
    lab, sweep, calm_report
):
    server = lab.server("--workers", 0, *SHORT_LEASE)
    job_id = submit_sweep(server, sweep)
    stalled = lab.worker(server)
    freeze_in_mid_job(server, stalled, job_id)
    os.kill(server.postmaster(), signal.SIGKILL)
    eventually(lambda: "the database is back" in server.log())
    eventually(lambda: server.request("GET", "/readyz").status == 200)

    lab.worker(server)
    job = server.wait(job_id)
    stalled.process.send_signal(signal.SIGCONT)
    eventually(lambda: [w["held"] for w in server.get("/v1/workers")["workers"]] == [0, 0])
    assert server.job(job_id) == job
    assert server.report(job) == calm_report


# Under TSan, a busy machine can take so long over a full batch that the broker counts as stalled.
# ASan has the other sweeps.
@pytest.mark.release_only
def test_two_servers_share_one_database(lab, database, sweep, calm_report):
    pair = [lab.launch("--database", database, "--threads", 1) for _ in range(2)]
    for server in pair:
        server.await_ready()
    eventually(lambda: len(pair[0].get("/v1/workers")["workers"]) == 2)
    with ThreadPoolExecutor(2) as threads:
        job_ids = list(threads.map(submit_sweep, pair, [sweep] * 2))
    for server, job_id in zip(pair, reversed(job_ids), strict=True):
        report = server.report(server.wait(job_id))
        report["results"] = [result | {"cached": False} for result in report["results"]]
        assert report == calm_report
        assert "database:" not in server.log()


def test_a_crash_is_retried_and_costs_only_its_task(lab, database):
    server = lab.server("--database", database, "--workers", 0)
    worker = lab.worker(server, threads=2)
    files = {"before.litmus": PASSING, "guilty.litmus": ENDLESS, "after.litmus": RACY}
    job_id = server.submit(files, model="rc11,sc", timeout=3600)
    killed = []
    for _ in range(3):
        killed.append(busy_child(worker, other_than=killed))
        os.kill(killed[-1], signal.SIGKILL)
    job = server.wait(job_id)
    results = server.results(job, model="rc11")
    assert [result["status"] for result in results] == ["pass", "error", "fail"]
    assert "crashed on this file 3 times" in results[1]["error"]["message"]
    assert server.diffs(job)[1]["same"] is None
    assert server.upload(files, model="rc11,sc", timeout=3600).expect(202)["cached"] == 2


def test_a_child_that_overruns_its_time_is_killed(lab, database):
    server = lab.server("--database", database, "--workers", 0, *SHORT_LEASE)
    worker = lab.worker(server)
    server.run({"warm.litmus": PASSING})
    [child] = task_children(worker.pid)
    os.kill(child, signal.SIGSTOP)
    job = server.run({"stuck.litmus": PASSING, "next.litmus": PASSING}, timeout=1)
    stuck, following = server.results(job)
    assert (stuck["status"], stuck["limit"]["kind"]) == ("incomplete", "timeout")
    assert following["status"] == "pass" and not is_alive(child)
    assert "leases ran out" not in server.log(), "the heartbeat must outlast the lease"


def test_a_child_that_overruns_its_memory_is_killed(server):
    # The budget does not count names, so the JSON of these outcomes grows far past it, and for
    # long enough that the worker is sure to see it.
    names = [f"y{n}".ljust(3000, "y") for n in range(23)]
    terms = "; ".join([f"{n}:r0" for n in range(1, 16)] + names)
    test = readers(15).replace("exists", f"locations [{terms};]\nexists")
    test = test.replace("{ }", "{ " + "".join(f"{name} = 0; " for name in names) + "}")
    job = server.run({"wide.litmus": test, "next.litmus": PASSING}, memory=64, timeout=3600)
    wide, following = server.results(job)
    assert (wide["status"], wide["limit"]["kind"]) == ("incomplete", "memory")
    assert "killed" in wide["limit"]["message"] and following["status"] == "pass"


def test_a_hard_test_gets_idle_cores_and_hands_back_its_neighbours(lab, database):
    server = lab.server("--database", database, "--workers", 0)
    narrow = lab.worker(server)
    job_id = server.submit({"hard.litmus": ENDLESS, "easy.litmus": PASSING}, timeout=3600)
    hard = busy_child(narrow)
    alone = int(status_fields(hard)[17])
    wide = lab.worker(server, threads=3)
    eventually(lambda: server.job(job_id)["done"] == 1)

    narrow.stop()
    moved = busy_child(wide)
    eventually(lambda: int(status_fields(moved)[17]) >= alone + 2)
    assert "leases ran out" not in server.log(), "a worker that is stopped gives its tasks back"


def test_a_task_whose_workers_keep_dying_becomes_an_error(lab, database):
    server = lab.server("--database", database, "--max-lapses", 1, *SHORT_LEASE)
    job_id = server.submit({"endless.litmus": ENDLESS}, timeout=3600)
    eventually(lambda: server.job(job_id)["state"] == "running")
    [local] = children(server.pid)
    [child] = eventually(lambda: task_children(local))
    os.kill(local, signal.SIGKILL)
    [result] = server.results(server.wait(job_id))
    assert "max-lapses" in result["error"]["message"]
    assert not is_alive(child) and children(server.pid) not in ([], [local])


def test_a_job_keeps_the_stored_model_that_it_was_given(lab, database, phasecheck, tmp_path):
    server = lab.server("--database", database, "--workers", 0)
    model = '"Strict"\nacyclic po | rf | co | fr as Order\n'
    server.request("POST", "/v1/models", {"name": "my.cat", "content": model}).expect(201)
    job_id = server.submit({"a.litmus": PASSING}, model="my.cat")
    assert server.get(f"/v1/jobs/{job_id}", wait=0.1)["state"] == "queued"
    server.request("DELETE", "/v1/models/my.cat").expect(204)
    lab.worker(server)
    write_files(tmp_path, {"my.cat": model, "a.litmus": PASSING})
    expected = phasecheck.report("check", "--model", "my.cat", "a.litmus", cwd=tmp_path)
    assert server.report(server.wait(job_id)) == expected
