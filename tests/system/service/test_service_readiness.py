"""A server whose database is stalled says so, and recovers by itself."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psycopg2

from support.cli_samples import PASSING
from support.service import children, eventually


@contextlib.contextmanager
def stopped(postmaster):
    os.kill(postmaster, signal.SIGSTOP)
    backends = children(postmaster)
    try:
        for pid in backends:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in [*backends, postmaster]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


def is_ready(server):
    return server.request("GET", "/readyz").status == 200


def test_readiness_is_refused_while_postgresql_is_stopped(server):
    eventually(lambda: is_ready(server))
    with ThreadPoolExecutor(20) as threads, stopped(server.postmaster()):
        # These take all of the server's connections, and keep them.
        stuck = [threads.submit(server.request, "GET", "/v1/jobs") for _ in range(16)]
        probes = [threads.submit(server.request, "GET", "/readyz") for _ in range(4)]
        for probe in probes:
            assert "has not answered" in probe.result().problem(503)
        assert server.get("/healthz") == {"status": "ok"}
        eventually(lambda: int(server.request("GET", "/readyz").problem(503).split()[-2]) > 10)
        assert "has not answered" in server.request("GET", "/v1/jobs").problem(503)
    assert {each.result().status for each in stuck} <= {200, 503}
    eventually(lambda: is_ready(server))
    assert server.run({"a.litmus": PASSING})["status"] == "pass"


def test_readiness_is_refused_while_the_jobs_are_locked(server):
    with server.conninfo() as conninfo, contextlib.closing(psycopg2.connect(conninfo)) as holder:
        holder.cursor().execute("LOCK TABLE jobs")
        assert "has not answered" in server.request("GET", "/readyz").problem(503)
    eventually(lambda: is_ready(server))


def test_one_stalled_session_does_not_take_the_server_out_of_service(lab):
    server = lab.server()

    def sessions():
        query = "SELECT pid FROM pg_stat_activity WHERE query = 'SELECT FROM jobs LIMIT 0'"
        return [pid for (pid,) in server.sql(query)]

    [pid] = eventually(lambda: found if len(found := sessions()) == 1 else None)
    os.kill(pid, signal.SIGSTOP)
    try:
        eventually(lambda: set(sessions()) - {pid})
        eventually(lambda: is_ready(server))
        assert server.run({"a.litmus": PASSING})["status"] == "pass"
    finally:
        os.kill(pid, signal.SIGCONT)
