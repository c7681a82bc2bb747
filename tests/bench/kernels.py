"""The measurements of kernels, and the target of each."""

import json
import re
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Command, Measurement, measure, seconds_within
from bench.programs import GenMC, Oclgrind, Phasecheck
from bench.report import Report
from bench.twins import of_contenders
from bench.workloads import EXAMPLES, FOLDER, stated_items

TIMES_OCLGRIND = 10
LARGE_PEAK_MIB = 1024
GROWTH_AT_TEN_TIMES = 12
SMALL_SECONDS = 0.5
CONTENDER_SECONDS = 60
MORE_CONTENDERS = 2

# What makes each large kernel ten times larger. 3,248 squared is 10.06 times 1,024 squared.
TENFOLD = {
    "histogram": {"1048576": "10485760", "16384": "163840"},
    "reduction": {"1048576": "10485760", "3145728": "31457280"},
    "transpose": {"1048576": str(3248**2), "1024": "3248"},
}

# The same launches and inputs in the form of oclgrind-kernel.
IOTA = "<size=4194304 uint range=0:1:1048575>"
SIMULATIONS = {
    "histogram": f"1048576 1 1\n256 1 1\n{IOTA}\n<size=256 uint fill=0>",
    "reduction": "1048576 1 1\n256 1 1\n<size=4194304 uint fill=3>\n<size=4 uint fill=0>",
    "transpose": f"1024 1024 1\n16 16 1\n{IOTA}\n<size=4194304 uint fill=0>\n<size=4 uint> 1024",
    "compaction": f"1048576 1 1\n256 1 1\n{IOTA}\n<size=2097152 uint fill=0>\n<size=4 uint fill=0>",
    "float-total": "1048576 1 1\n256 1 1\n<size=4194304 float fill=1>\n<size=4 uint fill=0>",
}

DISTINCT_COUNTS = range(6, 23)
ALIKE_COUNTS = [250 * 2**doublings for doublings in range(7)]


def most_finished(
    counts: Iterable[int], command: Callable[[int], Command], limit: float = CONTENDER_SECONDS
) -> tuple[int, float]:
    best = (0, 0.0)
    for count in counts:
        seconds = seconds_within(command(count), limit)
        if seconds is None:
            break
        best = (count, seconds)
    return best


@dataclass
class KernelExperiments:
    phasecheck: Phasecheck
    oclgrind: Oclgrind | None
    genmc: GenMC | None
    report: Report

    def large(self, name: str) -> None:
        path = FOLDER / f"{name}.cl"
        with tempfile.TemporaryDirectory() as scratch:
            larger = Path(scratch, path.name)
            numbers = TENFOLD[name]
            larger.write_text(re.sub(r"\d+", lambda n: numbers.get(n[0], n[0]), path.read_text()))
            one, two = self.on_one_and_two_threads(name, path)
            tenfold, _ = self.on_one_and_two_threads(f"{name}, ten times the items", larger)
            self.report.expect_at_most(f"{name}: peak memory", two.peak_mib, LARGE_PEAK_MIB, "MiB")
            for what, growth in [
                ("time", tenfold.wall_seconds / one.wall_seconds),
                ("memory", tenfold.peak_mib / one.peak_mib),
            ]:
                label = f"{name}: {what} at ten times the items"
                self.report.expect_at_most(label, growth, GROWTH_AT_TEN_TIMES, "times")
        if theirs := self.simulate(path, threads=2):
            ratio = theirs.wall_seconds / two.wall_seconds
            label = f"{name}: against Oclgrind, by the clock on two cores"
            self.report.expect_ratio(label, ratio, TIMES_OCLGRIND)

    def simulate(self, path: Path, threads: int) -> Measurement | None:
        if not self.oclgrind:
            return None
        name = path.stem
        with tempfile.TemporaryDirectory() as scratch:
            simulation = Path(scratch, "launch.sim")
            simulation.write_text(f"{path}\n{name.replace('-', '_')}\n{SIMULATIONS[name]}\n")
            [theirs] = measure(self.oclgrind.check(simulation, threads), fewest_runs=3)
        self.report.add_measurement(name, "Oclgrind", theirs, stated_items(path), "items")
        return theirs

    def on_each_count_of_threads(self, path: Path) -> list[Command]:
        return [self.phasecheck.check_kernel(path, threads) for threads in (1, 2)]

    def record_both(self, what: str, path: Path, one: Measurement, two: Measurement) -> None:
        self.record(what, path, one)
        self.record(f"{what}, 2 threads", path, two)
        self.report.expect_speedup(what, one, two)

    def on_one_and_two_threads(self, what: str, path: Path) -> list[Measurement]:
        runs = measure(*self.on_each_count_of_threads(path))
        self.record_both(what, path, *runs)
        return runs

    def small(self, name: str) -> None:
        path = EXAMPLES / f"{name}.cl"
        [ours] = measure(self.phasecheck.check_kernel(path, 1))
        self.record(name, path, ours)
        self.report.expect_at_most(f"{name}: time", ours.wall_seconds, SMALL_SECONDS, "s")

    def record(self, what: str, path: Path, ours: Measurement) -> None:
        [result] = json.loads(ours.output)["results"]
        self.report.add_measurement(what, "phasecheck", ours, stated_items(path), "items")
        # Only the example of a race is meant to fail.
        if result["status"] != ("fail" if path.stem == "claim-then-publish" else "pass"):
            self.report.add_target(f"{what}: verdict", "as expected", result["status"], met=False)

    def contenders(self, name: str) -> None:
        self.race(name, are_alike=False)
        # In a grid barrier, each contender has a slot of its own.
        if name != "grid-barrier":
            self.race(name, are_alike=True)

    def race(self, name: str, are_alike: bool) -> None:
        """Finds how many contenders each program finishes, with all of its own reductions."""
        counts = ALIKE_COUNTS if are_alike else DISTINCT_COUNTS
        what = (
            f"{name}: {'identical' if are_alike else 'distinct'} threads in {CONTENDER_SECONDS} s"
        )
        share = f"-DSHARE={'1' if are_alike else '(get_global_id(0)+1)'}"
        ours, seconds = most_finished(
            counts,
            lambda count: self.phasecheck.check_kernel(
                FOLDER / f"{name}.cl", 1, f"--global={count}", "--local=1", share
            ),
        )
        measured = f"{ours:,}, in {seconds:.1f} s"
        if not self.genmc:
            self.report.add_figure(what, measured)
            return
        genmc: GenMC = self.genmc
        with tempfile.TemporaryDirectory() as scratch:

            def twin(count: int) -> Command:
                Path(scratch, "twin.c").write_text(of_contenders(name, count, are_alike))
                return genmc.check(Path(scratch, "twin.c"), uses_symmetry=True)

            theirs, seconds = most_finished(counts, twin)
        target = f"{MORE_CONTENDERS} more than GenMC's {theirs:,}, in {seconds:.1f} s"
        self.report.add_target(what, target, measured, ours >= theirs + MORE_CONTENDERS)
