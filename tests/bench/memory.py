"""Peak resident memory of the server and the client. Each case gets a new server process."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.measure import BenchmarkError, Command, peak_memory_wrapper, run_once
from bench.throughput import ServiceExperiments, seconds_of, wait_out
from generators.large_inputs import (
    begin,
    blocks_of,
    digest_of,
    download,
    json_body,
    padded_test,
    store_buffering,
    zip_of,
)
from support.service import FORM_TYPE, Lab, Server, form, tar_gz

SERVER_MIB = 256
BODY_BYTES = 200_000_000
FILES = 1_000_000
FORMATS = ("junit", "sarif", "text", "csv", "dot", "herd", "json")
PAGES = ("results", "diffs", "files", "files?detail=sources")
SLOW_READERS = 400
WORKERS = 8


@contextlib.contextmanager
def small_requests(server: Server) -> Iterator[list[float]]:
    """Submits a small test ten times a second meanwhile, and gives the time that each took."""
    times: list[float] = []
    done = threading.Event()

    def ask() -> None:
        while not done.wait(0.1):
            times.append(seconds_of(lambda: server.submit({"small.litmus": padded_test(0)})))

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        try:
            yield times
        finally:
            done.set()
        asking.result()


def tiny_files(count: int, extension: str = "litmus") -> Iterator[tuple[str, str]]:
    return ((f"suite/test-{n}.{extension}", f"C t{n}") for n in range(count))


def large_files(count: int) -> list[tuple[str, str]]:
    return [(f"{n}.litmus", padded_test(BODY_BYTES // count, n)) for n in range(count)]


def archive_in_base64() -> bytes:
    files = {f"{n}.bin": os.urandom(BODY_BYTES * 3 // 40) for n in range(10)}
    return json_body([("a.tar.gz", tar_gz(files | {"a.litmus": padded_test(0)}))])


# Each has the statuses that are right for it, and how many are sent at once.
JSON_BODIES: dict[str, tuple[Callable[[], bytes], set[int], tuple[int, ...]]] = {
    "13 files of 15 MB": (
        lambda: json_body(large_files(13), options={"no-cache": True}),
        {202},
        (6, 60),
    ),
    "2,000 files of 100 KB": (lambda: json_body(large_files(2000)), {202}, (6,)),
    "one string": (lambda: json_body(large_files(1)), {202}, (6,)),
    "an archive in base64": (archive_in_base64, {202}, (6,)),
    "one label": (lambda: json_body([], labels={"a": "b" * BODY_BYTES}), {400, 413}, (6,)),
    "one option's list": (
        lambda: b'{"options": {"D": [' + b'"a",' * (BODY_BYTES // 4) + b'"a"]}}',
        {400, 413},
        (6,),
    ),
    "nested lists": (lambda: b'{"files": ' + b"[" * BODY_BYTES, {400, 413}, (6, 60)),
}


@dataclass
class MemoryExperiments(ServiceExperiments):
    corpus: Path | None = None
    peak_mib: float = 0  # of the last server

    @contextlib.contextmanager
    def watched(self, lab: Lab, what: str, *flags: object) -> Iterator[Server]:
        server = lab.server(*flags)
        start = time.perf_counter()
        with small_requests(server) as times:
            yield server
        figure = f"{time.perf_counter() - start:.1f} s"
        if times:
            figure += f"; small jobs meanwhile {1000 * median(times):.0f} ms"
            figure += f", at most {1000 * max(times):.0f} ms"
        self.peak_mib = server.memory_mib("VmHWM")
        self.report.expect_at_most(f"{what} ({figure})", self.peak_mib, SERVER_MIB, "MiB")
        print(f"{what}: {self.peak_mib:.0f} MiB ({figure})", file=sys.stderr)
        server.stop()

    def at_once(
        self, lab: Lab, what: str, counts: tuple[int, ...], ask: Callable[[Server], bool]
    ) -> None:
        """A server that is far past the bound is not given ten times as much."""
        for count in counts:
            with (
                self.watched(lab, f"{what}, {count} at once") as server,
                ThreadPoolExecutor(count) as pool,
            ):
                if not all(pool.map(ask, [server] * count)):
                    raise BenchmarkError(f"{what}: an answer was wrong")
            if count > 1 and self.peak_mib > 2 * SERVER_MIB:
                return

    def fetches(self, lab: Lab, what: str, path: str, counts: tuple[int, ...]) -> None:
        answers = set()

        def ask(server: Server) -> bool:
            answer = download(server, path)
            answers.add(answer)
            return answer.status == 200 and len(answers) == 1

        self.at_once(lab, what, counts, ask)

    def outcomes(self, name: str) -> None:
        what = f"{name}: sb-18"
        with self.lab() as lab:
            with self.watched(lab, f"{what}, stored") as server:
                jobs = [
                    wait_out(server, server.submit({"sb.litmus": text}, model="rc11,sc"))["id"]
                    for text in (store_buffering(18), store_buffering(18, "~exists"))
                ]
            job = f"/v1/jobs/{jobs[0]}"
            for kind in FORMATS:
                counts = (1, 4, 40, 400) if kind == "junit" else (40,)
                self.fetches(lab, f"{what}, {kind}", f"{job}/report?format={kind}", counts)
            for page in PAGES:
                self.fetches(lab, f"{what}, /{page}", f"{job}/{page}", (40,))
            self.fetches(lab, f"{what}, /compare", f"{job}/compare/{jobs[1]}", (4,))
            if self.peak_mib <= SERVER_MIB:
                self.slow_readers(lab, what, f"{job}/report?format=json")

    def slow_readers(self, lab: Lab, what: str, path: str) -> None:
        what += f", json, {SLOW_READERS} that read nothing"
        with self.watched(lab, what) as server, contextlib.ExitStack() as held:
            for _ in range(SLOW_READERS):
                held.enter_context(begin(server, path))
            if download(server, path).status != 200:
                raise BenchmarkError("slow readers kept another from its report")

    def workers(self, name: str) -> None:
        with self.lab() as lab:
            what = f"{name}: {WORKERS} workers each report sb-18"
            with self.watched(lab, what, "--workers", WORKERS, "--threads", 1) as server:
                files = {f"{n}.litmus": store_buffering(18) for n in range(WORKERS)}
                job = wait_out(server, server.submit(files, timeout=600))
            self.report.expect_count(f"{what}: passes", job["summary"]["pass"], WORKERS)

    def sources(self, name: str) -> None:
        comment = "// " + "padding " * 9 + "\n"
        headers = {f"{n}.h": f"// {n}\n" + comment * (15_000_000 // len(comment)) for n in range(4)}
        kernel = "".join(f'#include "{each}"\n' for each in headers) + "kernel void k() {}\n"
        for what, files in [
            (f"{name}: a test of 15 MB", {"a.litmus": padded_test(15_000_000)}),
            (f"{name}: 60 MB of headers", headers | {"k.cl": kernel}),
        ]:
            with self.lab() as lab:
                with self.watched(lab, f"{what}, stored") as server:
                    job = wait_out(server, server.submit(files))["id"]
                for part in ("report?format=junit", "files?detail=sources", "support"):
                    self.fetches(lab, f"{what}, /{part}", f"/v1/jobs/{job}/{part}", (4,))

    def suites(self, name: str) -> None:
        if not self.corpus:
            self.report.add_figure(name, "not run: PHASECHECK_CORPUS is not set")
            return
        folders = [self.corpus / "ptx-litmus", self.corpus / "vulkan-litmus"]
        what = f"{name}: PTX and Vulkan"
        with self.lab() as lab:
            with self.watched(lab, f"{what}, stored and read by the client") as server:
                for kind in ("json", "sarif"):
                    self.client(lab, server, f"{what}, {kind}", ["--format", kind, *folders])
                [job, *_] = [each for each in server.pages("/v1/jobs", "jobs") if each["tasks"] > 1]
                path = f"/v1/jobs/{job['id']}/report"
                with (lab.folder / "base.json").open("wb") as baseline:
                    baseline.writelines(blocks_of(begin(server, path)))
                gated: Command = ["--baseline", lab.folder / "base.json", *folders]
                self.client(lab, server, f"{what}, a baseline", gated)
            for kind in ("sarif", "json"):
                self.fetches(lab, f"{what}, {kind}", f"{path}?format={kind}", (1, 4, 40))

    def client(self, lab: Lab, server: Server, what: str, words: Command) -> None:
        def run(*command: str) -> tuple[float, float, tuple[int, str]]:
            log, peak = lab.folder / "output", lab.folder / "peak"
            program = [*peak_memory_wrapper(peak), self.bin_dir / "phasecheck"]
            timing = run_once([*program, *command, *words], log)
            with log.open("rb") as output:
                digest = digest_of(output)
            return int(peak.read_text().split()[-1]) / 1024, timing.cpu_seconds, digest

        local_mib, _, local = run("check")
        url = f"http://{server.address}"
        mib, seconds, remote = run("submit", "--no-cache", "--patience", "600", "--server", url)
        label = f"{what}: submit ({seconds:.1f} CPU s) against check"
        self.report.expect_at_most(label, mib, round(local_mib), "MiB")
        self.report.expect_count(f"{what}: outputs that differ", remote != local, 0)

    def posts(
        self, what: str, body: bytes, kind: str, right: set[int], counts: tuple[int, ...]
    ) -> None:
        def ask(server: Server) -> bool:
            while (status := download(server, "/v1/jobs", body, kind).status) == 503:
                time.sleep(1)
            return status in right

        with self.lab() as lab:
            self.at_once(lab, what, counts, ask)

    def bodies(self, name: str) -> None:
        for shape, (make, right, counts) in JSON_BODIES.items():
            self.posts(
                f"{name}: 200 MB of JSON, {shape}", make(), "application/json", right, counts
            )
        archive = form({"a.tar.gz": tar_gz(dict(large_files(13)))}, {})
        what = f"{name}: an archive that unpacks to 200 MB"
        self.posts(what, archive, FORM_TYPE["Content-Type"], {202}, (6,))

    def many_files(self, name: str) -> None:
        what = f"{name}: {FILES:,} files"
        tiny = json_body(tiny_files(FILES))
        self.posts(f"{what} in JSON", tiny, "application/json", {202}, (1,))
        archive = form({"a.zip": zip_of(tiny_files(FILES))}, {})
        self.posts(f"{what} in a zip", archive, FORM_TYPE["Content-Type"], {202}, (1,))

    def many_zips(self, name: str) -> None:
        """The model is unknown, so each job is refused after it is unpacked and its tasks made."""
        for extension, counts in ("litmus", (10,)), ("cl", (1,)):
            archive = form({"a.zip": zip_of(tiny_files(FILES, extension))}, {"model": "absent"})
            what = f"{name}: {FILES:,} .{extension} files in a zip"
            self.posts(what, archive, FORM_TYPE["Content-Type"], {400}, counts)
