"""What is measured, and the target of each measurement."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.herd_log import answers_in
from bench.measure import Measurement, measure
from bench.programs import Herd, Phasecheck
from bench.report import Report
from bench.workloads import EXAMPLES, FOLDER, litmus_file, stated_executions, stated_items

SWEEP_TIMES_HERD = 30
SWEEP_PEAK_MIB = 100
SINGLE_TEST_TIMES_HERD = 100
TWO_THREADS_TIMES_ONE = 1.7
LARGE_KERNEL_SECONDS = 60
LARGE_KERNEL_PEAK_MIB = 4096
SMALL_KERNEL_SECONDS = 0.5


@dataclass
class Experiments:
    phasecheck: Phasecheck
    herd: Herd | None
    corpus: Path | None
    report: Report

    def sweep(self, workload: str) -> None:
        if not self.corpus:
            self.report.notes.append("The sweep was skipped: set PHASECHECK_CORPUS.")
            return
        with tempfile.TemporaryDirectory() as scratch:
            shutil.unpack_archive(self.corpus / "c11-sweep.tar.gz", scratch)
            tests = sorted(path.relative_to(scratch) for path in Path(scratch).rglob("*.litmus"))
            listing = Path(scratch, "@all")
            listing.write_text("".join(f"{test}\n" for test in tests))
            own_copy = Path(scratch, "users-copy.cat")
            own_copy.write_text(self.phasecheck.model_text())
            models: dict[str, str | Path] = {"built-in rc11": "rc11", "rc11 as a file": own_copy}

            theirs = None
            if self.herd:
                models["herd7's rc11.cat"] = self.herd.libdir / "rc11.cat"
                [theirs] = measure(self.herd.check(listing))
                self.report.add_measurement(workload, "herd7", theirs, len(tests), "tests")
            commands = [self.phasecheck.check(listing, model) for model in models.values()]
            for label, ours in zip(models, measure(*commands), strict=True):
                what = f"{workload}, {label}"
                self.report.add_measurement(what, "phasecheck", ours, len(tests), "tests")
                self.expect_count(
                    f"{what}: tests answered", len(answers_in(ours.output)), len(tests)
                )
                self.report.add_target(
                    f"{what}: peak memory",
                    f"at most {SWEEP_PEAK_MIB} MiB",
                    f"{ours.peak_mib:.1f} MiB",
                    ours.peak_mib <= SWEEP_PEAK_MIB,
                )
                if theirs:
                    self.compare(what, ours, theirs, SWEEP_TIMES_HERD)

    def beside_herd(self, name: str) -> None:
        ours = self.alone(name)
        if self.herd:
            [theirs] = measure(self.herd.check(litmus_file(name)))
            self.report.add_measurement(
                name, "herd7", theirs, stated_executions(name), "executions"
            )
            self.compare(name, ours, theirs, SINGLE_TEST_TIMES_HERD)

    def alone(self, name: str) -> Measurement:
        [ours] = measure(self.phasecheck.check(litmus_file(name)))
        self.record(name, name, ours)
        return ours

    def two_threads(self, name: str) -> None:
        one, two = measure(*(self.phasecheck.check(litmus_file(name), threads=n) for n in (1, 2)))
        self.record(name, name, one)
        self.record(name, f"{name}, 2 threads", two)
        ratio = one.wall_seconds / two.wall_seconds
        self.expect_ratio(
            f"{name}: 2 threads against 1, by the clock", ratio, TWO_THREADS_TIMES_ONE
        )

    def large_kernel(self, name: str) -> None:
        path = FOLDER / f"{name}.cl"
        runs = measure(*(self.phasecheck.check_kernel(path, threads) for threads in (1, 2)))
        for what, ours in zip((name, f"{name}, 2 threads"), runs, strict=True):
            self.record_kernel(what, path, ours, LARGE_KERNEL_SECONDS)
            self.report.add_target(
                f"{what}: peak memory",
                f"at most {LARGE_KERNEL_PEAK_MIB} MiB",
                f"{ours.peak_mib:.1f} MiB",
                ours.peak_mib <= LARGE_KERNEL_PEAK_MIB,
            )

    def small_kernel(self, name: str) -> None:
        path = EXAMPLES / f"{name}.cl"
        [ours] = measure(self.phasecheck.check_kernel(path, 1))
        self.record_kernel(name, path, ours, SMALL_KERNEL_SECONDS)

    def record_kernel(self, what: str, path: Path, ours: Measurement, seconds: float) -> None:
        [result] = json.loads(ours.output)["results"]
        self.report.add_measurement(what, "phasecheck", ours, stated_items(path), "items")
        self.report.add_target(
            f"{what}: a complete verdict, compile included",
            f"within {seconds} s",
            f"{result['status']} in {ours.wall_seconds:.2f} s",
            result["complete"] and ours.wall_seconds <= seconds,
        )

    def record(self, name: str, what: str, ours: Measurement) -> None:
        counted = sum(answer.executions for answer in answers_in(ours.output))
        self.report.add_measurement(what, "phasecheck", ours, counted, "executions")
        self.expect_count(f"{what}: executions", counted, stated_executions(name))

    def compare(self, what: str, ours: Measurement, theirs: Measurement, times: float) -> None:
        answers = answers_in(ours.output)
        agreeing = sum(a == b for a, b in zip(answers, answers_in(theirs.output), strict=False))
        self.expect_count(f"{what}: answers equal to herd7's", agreeing, max(len(answers), 1))
        ratio = theirs.cpu_seconds / ours.cpu_seconds
        self.expect_ratio(f"{what}: against herd7, by CPU time", ratio, times)

    def expect_count(self, what: str, counted: int, expected: int) -> None:
        self.report.add_target(what, f"{expected:,}", f"{counted:,}", counted == expected)

    def expect_ratio(self, what: str, ratio: float, least: float) -> None:
        self.report.add_target(
            what, f"at least {least} times", f"{ratio:,.2f} times", ratio >= least
        )
