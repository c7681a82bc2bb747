"""The measurements of the service, and the target of each.

PHASECHECK_BENCH_TESTS is the size of the large job (default 100,000).
"""

import contextlib
import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing import Pool
from pathlib import Path
from statistics import median

import zmq

from bench.measure import BenchmarkError, measure
from bench.report import Report
from oracle.generate import random_program
from oracle.render import render
from support.checker_cli import Json
from support.scripted_worker import (
    WAKE,
    ScriptedWorker,
    header,
    passing_result,
    read_reply,
    report_of,
    sync_message,
)
from support.service import Lab, Server, tar_gz

TESTS = int(os.environ.get("PHASECHECK_BENCH_TESTS", "100000"))
MODELS = "opencl,opencl-paa"
TIMES_COMMAND_LINE = 0.25
REPEAT_TIMES_COLD = 10
SERVER_PEAK_MIB = 512
LATENCY_MS = 25
PAGE_MS = 100

SIMULATED_WORKERS = 200
# The mean sizes of a result and a diff in the large job.
RESULT_BYTES, DIFF_BYTES = 4200, 250


def random_test(seed: int) -> str:
    return render(random_program(seed))


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def wait_out(server: Server, job_id: str) -> Json:
    while (job := server.get(f"/v1/jobs/{job_id}", wait=60))["status"] is None:
        continue
    return dict(job)


def made_up_report(lease: bytes) -> bytes:
    def document(kind: bytes, size: int) -> bytes:
        return b'{"%s":"%s"}' % (
            kind,
            hashlib.shake_128(kind + lease).hexdigest(size // 2).encode(),
        )

    second = passing_result("b", document(b"b", RESULT_BYTES), document(b"diff", DIFF_BYTES))
    return report_of(lease, [passing_result("a", document(b"a", RESULT_BYTES)), second])


def drain(servers: list[Server], tasks: int, batch: int) -> None:
    """Plays many workers that finish each task at once."""
    context = zmq.Context()
    poller = zmq.Poller()
    for index in range(SIMULATED_WORKERS):
        socket = ScriptedWorker(context, servers[index % len(servers)].broker, f"w{index}").socket
        socket.send(sync_message(batch, [], []))
        poller.register(socket, zmq.POLLIN)
    while tasks > 0:
        for socket, _ in poller.poll():
            message = socket.recv()
            stored, leases = ([], []) if message == header(WAKE) else read_reply(message)
            tasks -= len(stored)
            if leases or message == header(WAKE):
                socket.send(sync_message(batch, [], list(map(made_up_report, leases))))
    context.destroy(linger=0)


@dataclass
class ServiceExperiments:
    bin_dir: Path
    report: Report

    @contextlib.contextmanager
    def lab(self) -> Iterator[Lab]:
        with tempfile.TemporaryDirectory() as scratch:
            lab = Lab(self.bin_dir, Path(scratch))
            with lab.cleanup:
                yield lab

    def large_job(self, name: str) -> None:
        with Pool() as pool:
            texts = pool.map(random_test, range(TESTS))
        files = {f"{seed}.litmus": text for seed, text in enumerate(texts)}
        what, suite = f"{name}, {TESTS:,} tests", tar_gz(files)
        with self.lab() as lab:
            (lab.folder / "suite.tar.gz").write_bytes(suite)
            options = ["--format", "json", "--model", MODELS, str(lab.folder / "suite.tar.gz")]
            [alone] = measure([self.bin_dir / "phasecheck", "check", *options], keeps_output=False)
            server = lab.server()
            self.latency(server, texts)
            jobs = []

            def run(archive: bytes) -> float:
                start = time.perf_counter()
                jobs.append(wait_out(server, server.submit({"s.tar.gz": archive}, model=MODELS)))
                return time.perf_counter() - start

            cold, again = run(suite), run(suite)
            edited = run(tar_gz(files | {"0.litmus": texts[0] + "\n"}))
            self.report.add_figure(f"{what}: the command line", f"{alone.wall_seconds:.1f} s")
            for label, seconds in [("cold", cold), ("again", again), ("one file edited", edited)]:
                self.report.add_figure(f"{what}: {label}", f"{seconds:.2f} s")
            self.report.expect_count(
                f"{what}: results", sum(jobs[1]["summary"].values()), 2 * TESTS
            )
            ratio = alone.wall_seconds / cold
            self.report.expect_ratio(f"{what}: against the command line", ratio, TIMES_COMMAND_LINE)
            self.report.expect_ratio(f"{what}: again against cold", cold / again, REPEAT_TIMES_COLD)
            self.report.expect_at_most(
                f"{what}: server", server.memory_mib("VmHWM"), SERVER_PEAK_MIB, "MiB"
            )
            self.pages(what, server, jobs[0]["id"])

    def latency(self, server: Server, texts: list[str]) -> None:
        def check(text: str) -> float:
            time.sleep(0.02)
            return seconds_of(lambda: server.results(server.run({"one.litmus": text})))

        typical = 1000 * median(map(check, texts[:100]))
        self.report.expect_at_most("one small test, submit to result", typical, LATENCY_MS, "ms")

    def pages(self, what: str, server: Server, job_id: str) -> None:
        filters = {
            "results": ["", "status=fail", "status=error", "model=opencl", "finding=deadlock"],
            "diffs": ["", "same=false", "same=null", "status=error", "finding=deadlock"],
        }

        files = ["", "status=fail", "status=error", "finding=deadlock", "search=none", "same=false"]
        files += [
            "axiom=SC",
            "same=true&finding=deadlock",
            "search=1&status=error",
            "detail=sources",
        ]

        def fetch(path: str) -> float:
            return median(seconds_of(lambda: server.get(path)) for _ in range(3))

        slowest = max(
            fetch(f"/v1/jobs/{job_id}/{kind}?after={position}.0&{query}")
            for kind, queries in filters.items()
            for query in queries
            for position in (0, TESTS // 2, TESTS - 200)
        )
        slowest_files = max(
            fetch(f"/v1/jobs/{job_id}/files?after={position}&{query}")
            for query in files
            for position in (0, TESTS // 2, TESTS - 200)
        )
        for kind, seconds in [
            ("the slowest page of results or diffs", slowest),
            ("the slowest page of files", slowest_files),
            ("the count of axioms", fetch(f"/v1/jobs/{job_id}/axioms")),
        ]:
            self.report.expect_at_most(f"{what}: {kind}", 1000 * seconds, PAGE_MS, "ms")

    def coordinator(self, name: str) -> None:
        """Workers take quick tasks in batches, and slow ones singly."""
        for batch, tasks in [(64, TESTS), (1, TESTS // 10)]:
            suite = tar_gz({f"{n}.litmus": f"C test-{n}\n" * 60 for n in range(tasks)})
            for count, servers in [(1, "one server"), (2, "two servers")]:
                what = f"{name}: {SIMULATED_WORKERS} workers, batches of {batch}, {servers}"
                seconds = self.simulate(suite, count, batch)
                self.report.add_figure(what, f"{tasks / seconds:,.0f} tasks a second")

    def simulate(self, suite: bytes, server_count: int, batch: int) -> float:
        with self.lab() as lab:
            flags = ("--workers", 0, "--lease", 60)
            servers = [lab.server(*flags)]
            conninfo = lab.cleanup.enter_context(servers[0].conninfo())
            servers += [lab.server(*flags, "--database", conninfo) for _ in range(server_count - 1)]
            job = servers[0].job(servers[0].submit({"s.tar.gz": suite}, model="rc11,sc"))
            seconds = seconds_of(lambda: drain(servers, job["tasks"], batch))
            if servers[-1].job(job["id"])["done"] != job["tasks"]:
                raise BenchmarkError("the simulated workers' reports were not all stored")
            return seconds
