"""Metrics, logs, draining, retention, backups and upgrades."""

import gzip
import json
import os
import re
import signal
import socket
import subprocess

import pytest

from support.cli_samples import PASSING, RACY, STORE_BUFFERING, readers
from support.paths import RELEASES, ROOT
from support.service import HANG_SECONDS, children, eventually, task_children

SUITE = {"a.litmus": PASSING, "b.litmus": RACY, "sb.litmus": STORE_BUFFERING}
OWN_MODEL = {"mine.cat": "acyclic po | rf | co as order\n"}


def samples(service):
    lines = service.get("/metrics").splitlines()
    return {
        name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")
    }


def test_metrics_follow_the_queue_and_the_alerts_name_real_ones(lab, database):
    service = lab.server("--database", database, "--workers", 0)
    job_id = service.submit(SUITE)
    assert samples(service)["phasecheck_tasks_unfinished"] == 3
    lab.worker(service, 2)
    service.wait(job_id)
    after = samples(service)
    assert (after["phasecheck_tasks_unfinished"], after["phasecheck_worker_threads"]) == (0, 2)
    assert after['phasecheck_http_responses_total{code="202"}'] == 1
    alerts = ROOT / "deploy/prometheus/alerts.yml"
    named = set(re.findall(r"phasecheck_\w+", alerts.read_text()))
    assert named and named <= {name.partition("{")[0] for name in after}


def test_json_logs_of_server_and_worker_carry_the_job(lab, database):
    service = lab.server("--database", database, "--log-format", "json")
    job_id = service.submit({"a.litmus": readers(40)}, timeout=1)
    [worker] = children(service.pid)
    os.kill(eventually(lambda: task_children(worker))[0], signal.SIGKILL)
    service.wait(job_id)
    service.stop()
    entries = [
        json.loads(line) for line in service.log().splitlines() if "is listening" not in line
    ]
    about_job = [
        (entry["program"], entry["message"].split()[0])
        for entry in entries
        if entry.get("job") == job_id
    ]
    assert set(about_job) == {
        ("phasecheck-server", "accepted,"),
        ("phasecheck-worker", "a"),
        ("phasecheck-server", "done"),
    }


def test_a_worker_finishes_its_task_after_sigterm_unless_told_twice(lab, database):
    service = lab.server("--database", database, "--workers", 0)
    for seconds, signals, done in [(1, 1, 1), (600, 2, 0)]:
        job_id = service.submit({"a.litmus": readers(40), "b.litmus": readers(41)}, timeout=seconds)
        worker = lab.worker(service, 1, "--drain", 3600)
        eventually(lambda worker=worker: task_children(worker.pid))
        for count in range(signals):
            eventually(lambda: worker.log().count("stopping") == count)  # noqa: B023
            worker.process.terminate()
        assert worker.process.wait(HANG_SECONDS) == 0
        assert service.request("POST", f"/v1/jobs/{job_id}/cancel").expect(200)["done"] == done


def test_a_server_finishes_an_upload_after_sigterm(lab, database):
    service = lab.server("--database", database, "--workers", 0, "--drain", 3600)
    body = json.dumps({"files": [{"name": "a.litmus", "content": PASSING}]}).encode()
    host, port = service.address.split(":")
    with socket.create_connection((host, int(port))) as upload:
        upload.sendall(
            b"POST /v1/jobs HTTP/1.1\r\nContent-Type: application/json\r\nExpect: 100-continue\r\n"
            b"Content-Length: %d\r\n\r\n" % len(body)
        )
        assert b" 100 " in upload.recv(100)
        service.process.terminate()
        eventually(lambda: "stopping" in service.log())
        upload.sendall(body)
        assert b" 202 " in upload.recv(100)
    assert service.process.wait(HANG_SECONDS) == 0


def test_a_worker_can_exit_when_the_queue_is_empty(lab, database):
    service = lab.server("--database", database, "--workers", 0)
    job_id = service.submit(SUITE)
    assert lab.worker(service, 1, "--exit-when-idle", 0).process.wait(HANG_SECONDS) == 0
    assert service.job(job_id)["state"] == "done"


def test_deletion_and_retention_free_only_what_nothing_else_needs(lab, server, database):
    def sql(query):
        return server.sql(query, database=database.rpartition("=")[2])

    def content():
        eventually(lambda: not sql("SELECT 1 FROM litter"))
        return sql("SELECT (SELECT count(*) FROM sources), (SELECT count(*) FROM documents)")[0]

    service = lab.server("--database", database, "--keep-days", 7)
    files, models = SUITE | OWN_MODEL, "rc11,mine.cat"
    first, repeat = (service.run(files, model=models) for _ in range(2))
    part = service.run({"a.litmus": PASSING} | OWN_MODEL, model=models)
    whole, kept = service.report(repeat), service.report(part)
    service.request("DELETE", f"/v1/jobs/{first['id']}").expect(204)
    assert content() == (4, 9) and service.report(repeat) == whole
    sql(f"UPDATE jobs SET finished_at = now() - interval '8 days' WHERE id = '{repeat['id']}'")
    eventually(lambda: service.request("GET", f"/v1/jobs/{repeat['id']}").status == 404)
    assert content() == (2, 3) and service.report(part) == kept
    service.request("DELETE", f"/v1/jobs/{part['id']}").expect(204)
    assert content() == (0, 0)
    sql("INSERT INTO sources VALUES ('left', 'by an upload that was cut short')")
    lab.server("--database", database, "--workers", 0)
    eventually(lambda: content() == (0, 0))


@pytest.mark.not_under_tsan
def test_a_backup_restores_into_a_private_cluster_and_into_a_database(lab, database):
    assert "cannot find a cluster" in lab.admin("backup", lab.folder / "none", status=2)
    token = lab.admin("token", "create", "ci")
    service = lab.server().using(token)
    job = service.run(SUITE | OWN_MODEL, model="rc11,mine.cat")
    report = service.report(job)
    unfinished = service.submit({"a.litmus": readers(40)}, timeout=1)
    live, cold = lab.folder / "live.dump", lab.folder / "cold.dump"
    lab.admin("backup", live)
    assert "not empty" in lab.admin("restore", live, status=2)
    service.stop()
    lab.admin("backup", cold)
    assert cold.stat().st_mode & 0o077 == 0
    (lab.folder / "cut.dump").write_bytes(cold.read_bytes()[:-500])
    assert "pg_restore" in lab.admin(
        "--database", database, "restore", lab.folder / "cut.dump", status=1
    )
    for archive, flags in [
        (live, ("--data", lab.folder / "new")),
        (cold, ("--database", database)),
    ]:
        lab.admin(*flags, "restore", archive)
        restored = lab.server(*flags).using(token)
        assert restored.job(job["id"]) == job and restored.report(job) == report
        assert restored.wait(unfinished)["status"] == "incomplete"
        assert restored.run({"new.litmus": RACY})["status"] == "fail"


def contains(whole, part):
    """Compares JSON values, allowing the members that later versions add."""
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


def test_the_latest_schema_has_a_fixture():
    assert (RELEASES / f"schema-{len(list((ROOT / 'sql').iterdir()))}.sql.gz").exists()


@pytest.mark.parametrize("dump", sorted(RELEASES.glob("*.sql.gz")), ids=lambda path: path.name)
def test_what_a_release_stored_opens_whole(lab, database, dump):
    psql = ["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", database]
    subprocess.run(psql, input=gzip.decompress(dump.read_bytes()), check=True, capture_output=True)
    then = json.loads(
        gzip.decompress(dump.with_name(dump.name.replace(".sql", ".json")).read_bytes())
    )
    service = lab.server("--database", database).using(then["token"])
    for path, answer in then["answers"].items():
        assert contains(service.get(path), answer), path
    assert service.wait(then["unfinished"])["summary"] == {
        "pass": 1,
        "fail": 1,
        "incomplete": 0,
        "error": 0,
    }
