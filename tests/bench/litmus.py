"""The measurements of litmus tests, and the target of each."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.herd_log import answers_in
from bench.measure import Measurement, measure
from bench.programs import GenMC, Herd, Phasecheck
from bench.report import Report
from bench.twins import of_litmus_test
from bench.workloads import litmus_file, stated_executions

SWEEP_TIMES_HERD = 100
USERS_MODEL_TIMES_BUILT_IN = 0.5
SWEEP_PEAK_MIB = 100
SINGLE_TEST_TIMES_HERD = 100
TIMES_GENMC = 10
SINGLE_TEST_PEAK_MIB = 64


@dataclass
class LitmusExperiments:
    phasecheck: Phasecheck
    herd: Herd | None
    genmc: GenMC | None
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
            runs = measure(*commands)
            for label, ours in zip(models, runs, strict=True):
                what = f"{workload}, {label}"
                self.report.add_measurement(what, "phasecheck", ours, len(tests), "tests")
                self.report.expect_count(
                    f"{what}: tests answered", len(answers_in(ours.output)), len(tests)
                )
                self.report.expect_at_most(
                    f"{what}: peak memory", ours.peak_mib, SWEEP_PEAK_MIB, "MiB"
                )
                if ours is not runs[0]:
                    ratio = runs[0].cpu_seconds / ours.cpu_seconds
                    self.report.expect_ratio(
                        f"{what}: against the built-in", ratio, USERS_MODEL_TIMES_BUILT_IN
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

    def beside_genmc(self, name: str) -> None:
        ours = self.alone(name)
        self.report.expect_at_most(
            f"{name}: peak memory", ours.peak_mib, SINGLE_TEST_PEAK_MIB, "MiB"
        )
        if not self.genmc:
            return
        with tempfile.TemporaryDirectory() as scratch:
            twin = Path(scratch, "twin.c")
            twin.write_text(of_litmus_test(litmus_file(name).read_text()))
            [theirs] = measure(self.genmc.check(twin, uses_symmetry=False))
        counted = self.genmc.executions_in(theirs.output)
        self.report.add_measurement(name, "GenMC", theirs, counted, "executions")
        self.report.expect_count(f"{name}: GenMC's executions", counted, stated_executions(name))
        ratio = theirs.cpu_seconds / ours.cpu_seconds
        self.report.expect_ratio(f"{name}: against GenMC, by CPU time", ratio, TIMES_GENMC)

    def alone(self, name: str) -> Measurement:
        [ours] = measure(self.phasecheck.check(litmus_file(name)))
        self.record(name, name, ours)
        return ours

    def two_threads(self, name: str) -> None:
        one, two = measure(*(self.phasecheck.check(litmus_file(name), threads=n) for n in (1, 2)))
        self.record(name, name, one)
        self.record(name, f"{name}, 2 threads", two)
        self.report.expect_speedup(name, one, two)

    def record(self, name: str, what: str, ours: Measurement) -> None:
        counted = sum(answer.executions for answer in answers_in(ours.output))
        self.report.add_measurement(what, "phasecheck", ours, counted, "executions")
        self.report.expect_count(f"{what}: executions", counted, stated_executions(name))

    def compare(self, what: str, ours: Measurement, theirs: Measurement, times: float) -> None:
        answers = answers_in(ours.output)
        agreeing = sum(a == b for a, b in zip(answers, answers_in(theirs.output), strict=False))
        self.report.expect_count(
            f"{what}: answers equal to herd7's", agreeing, max(len(answers), 1)
        )
        ratio = theirs.cpu_seconds / ours.cpu_seconds
        self.report.expect_ratio(f"{what}: against herd7, by CPU time", ratio, times)
