"""Launches of a real size that use atomics, sub-groups or much arithmetic, and their targets."""

import json
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.kernels import (
    GROWTH_AT_TEN_TIMES,
    LARGE_PEAK_MIB,
    TIMES_OCLGRIND,
    KernelExperiments,
    most_finished,
)
from bench.measure import ANSWERED, INCOMPLETE, Command, Measurement, measure, run_once
from bench.native import measure_matrix_product
from bench.twins import of_contenders
from bench.workloads import FOLDER, stated_items

LAUNCHES = FOLDER / "launches"

TIMES_POCL = 5
TIMES_REDUCTION = {"last-group": 2, "changed-flag": 2, "sub-group-scan": 3}
LONG_RUNS = 3

# What gives each kernel ten times the items. The matrix product gets ten times the rows.
MILLION = {"1048576": "10485760", "1048575": "10485759"}
TENFOLD = {
    "compaction": MILLION | {"524288": "5242880"},
    "float-total": MILLION,
    "last-group": MILLION | {"4096": "40960"},
    "changed-flag": MILLION,
    "sub-group-scan": MILLION,
    "matrix-product": {
        "512,512": "512,5120",
        "a = fill(262144": "a = fill(2621440",
        "zeros(262144": "zeros(2621440",
        "262143": "2621439",
    },
}

TILE_ITEMS = 64
TILE_COUNTS = [4, 6, 8, 12, *(2**power for power in range(4, 15))]
TILE_SECONDS = 15
KERNEL_COUNT = 1000


def verdict(output: str) -> str:
    return " and ".join(sorted({each["status"] for each in json.loads(output)["results"]}))


def small_kernels(count: int) -> str:
    return "".join(
        f"// @Kernel: k{i}\n// @Launch: global=8 local=4\n// @Input: out = zeros(8)\n"
        f"// @Output: forall (out[7] == {i})\n"
        f"kernel void k{i}(global int *out) {{ out[get_global_id(0)] = {i}; }}\n"
        for i in range(count)
    )


@dataclass
class LaunchExperiments(KernelExperiments):
    def workloads(self) -> dict[str, Callable[[str], object]]:
        idioms = ["work-queue", "group-slots", "sub-group-slots", "hash-insert"]
        return {
            **dict.fromkeys(["compaction", "float-total"], self.beside_oclgrind),
            **dict.fromkeys(TIMES_REDUCTION, self.beside_reduction),
            "matrix-product": self.beside_pocl,
            "cas-retry": self.beside_genmc,
            **dict.fromkeys(idioms, self.idiom),
            "look-back": self.look_back,
            "many-kernels": self.many_kernels,
        }

    def passes(self, what: str, path: Path) -> bool:
        """One run, so that a kernel which does not finish is not then run many times."""
        with tempfile.TemporaryDirectory() as scratch:
            log = Path(scratch, "log")
            run_once(self.phasecheck.check_kernel(path, 2), log, (*ANSWERED, INCOMPLETE))
            found = verdict(log.read_text())
        self.report.add_target(f"{what}: verdict", "pass", found, found == "pass")
        return found == "pass"

    def at_both_sizes(self, name: str, *beside: Command) -> list[Measurement]:
        """The kernel on one thread, and then the commands that took turns with it. It is empty if
        the kernel does not pass."""
        path = LAUNCHES / f"{name}.cl"
        if not self.passes(name, path):
            return []
        one, two, *others = measure(*self.on_each_count_of_threads(path), *beside)
        self.record_both(name, path, one, two)
        peak = max(one.peak_mib, two.peak_mib)
        self.report.expect_at_most(f"{name}: peak memory", peak, LARGE_PEAK_MIB, "MiB")
        words = TENFOLD[name]
        pattern = "|".join(map(re.escape, words))
        with tempfile.TemporaryDirectory() as scratch:
            larger = Path(scratch, path.name)
            larger.write_text(re.sub(pattern, lambda found: words[found[0]], path.read_text()))
            what = f"{name}, ten times the items"
            commands = self.on_each_count_of_threads(larger)
            tenfold = measure(*commands, exits=(*ANSWERED, INCOMPLETE), fewest_runs=LONG_RUNS)
            self.record_both(what, larger, *tenfold)
        self.expect_linear(f"{name}: %s at ten times the items", one, tenfold[0])
        return [one, *others]

    def expect_linear(self, label: str, one: Measurement, tenfold: Measurement) -> None:
        for what, growth in [
            ("CPU time", tenfold.cpu_seconds / one.cpu_seconds),
            ("memory", tenfold.peak_mib / one.peak_mib),
        ]:
            self.report.expect_at_most(label % what, growth, GROWTH_AT_TEN_TIMES, "times")

    def beside_oclgrind(self, name: str) -> None:
        ours = self.at_both_sizes(name)
        if ours and (theirs := self.simulate(LAUNCHES / f"{name}.cl", threads=1)):
            ratio = theirs.cpu_seconds / ours[0].cpu_seconds
            self.report.expect_ratio(
                f"{name}: against Oclgrind, by CPU time", ratio, TIMES_OCLGRIND
            )

    def beside_reduction(self, name: str) -> None:
        path = FOLDER / "reduction.cl"
        if runs := self.at_both_sizes(name, self.phasecheck.check_kernel(path, 1)):
            self.record(f"reduction, beside {name}", path, runs[1])
            ratio = runs[0].cpu_seconds / runs[1].cpu_seconds
            label = f"{name}: CPU time over reduction's"
            self.report.expect_at_most(label, ratio, TIMES_REDUCTION[name], "times")

    def beside_pocl(self, name: str) -> None:
        path = LAUNCHES / f"{name}.cl"
        native = measure_matrix_product(path)
        ours = self.at_both_sizes(name)
        if not native:
            self.report.notes.append("PoCL was skipped: it or pyopencl is not installed.")
        elif ours:
            version, theirs = native
            self.report.notes.append(f"Peer: {version}.")
            self.report.add_measurement(name, "PoCL", theirs, stated_items(path), "items")
            ratio = ours[0].cpu_seconds / theirs.cpu_seconds
            self.report.expect_at_most(f"{name}: CPU time over PoCL's", ratio, TIMES_POCL, "times")

    def beside_genmc(self, name: str) -> None:
        path = FOLDER / f"{name}.cl"
        if not self.passes(name, path):
            return
        with tempfile.TemporaryDirectory() as scratch:
            twin = Path(scratch, "twin.c")
            twin.write_text(of_contenders(name, stated_items(path), are_alike=False))
            peer = [self.genmc.check(twin, uses_symmetry=True)] if self.genmc else []
            ours, *others = measure(self.phasecheck.check_kernel(path, 1), *peer)
        self.record(name, path, ours)
        for theirs in others:
            self.report.add_measurement(name, "GenMC", theirs, stated_items(path), "items")
            for clock, ratio in [
                ("CPU time", theirs.cpu_seconds / ours.cpu_seconds),
                ("the clock", theirs.wall_seconds / ours.wall_seconds),
            ]:
                self.report.expect_ratio(f"{name}: against GenMC, by {clock}", ratio, 1)

    def idiom(self, name: str) -> None:
        path = LAUNCHES / f"{name}.cl"
        if self.passes(f"{name}, in 1,024 groups", path):
            [ours] = measure(self.phasecheck.check_kernel(path, 1), fewest_runs=LONG_RUNS)
            self.record(name, path, ours)
            self.report.expect_at_most(f"{name}: peak memory", ours.peak_mib, LARGE_PEAK_MIB, "MiB")

    def look_back(self, name: str) -> None:
        def with_tiles(tiles: int) -> Command:
            items = tiles * TILE_ITEMS
            inputs = [f"in = fill({items}, 1)", f"out = zeros({items})"]
            inputs += [f"{each} = zeros({tiles})" for each in ("sums", "totals", "states")]
            return self.phasecheck.check_kernel(
                FOLDER / f"{name}.cl",
                1,
                f"--global={items}",
                f"--input={', '.join(inputs)}",
                f"--output=forall (out[{items - 1}] == {items})",
            )

        tiles, seconds = most_finished(TILE_COUNTS, with_tiles, TILE_SECONDS)
        what = f"{name}: tiles of {TILE_ITEMS} in {TILE_SECONDS} s, of at most {TILE_COUNTS[-1]:,}"
        self.report.add_figure(what, f"{tiles:,}, in {seconds:.1f} s")

    def many_kernels(self, name: str) -> None:
        counts = (KERNEL_COUNT, 10 * KERNEL_COUNT)
        with tempfile.TemporaryDirectory() as scratch:
            paths = [Path(scratch, f"{count}.cl") for count in counts]
            for count, path in zip(counts, paths, strict=True):
                path.write_text(small_kernels(count))
            commands = [self.phasecheck.check_kernel(path, 1) for path in paths]
            runs = measure(*commands, fewest_runs=LONG_RUNS)
        for count, ours in zip(counts, runs, strict=True):
            what, found = f"{name}, {count:,}", verdict(ours.output)
            self.report.add_measurement(what, "phasecheck", ours, count, "kernels")
            self.report.add_target(f"{what}: verdict", "pass", found, found == "pass")
        self.expect_linear(f"{name}: %s at ten times the kernels", *runs)
