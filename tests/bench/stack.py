"""Below OpenCL: the PTX and Vulkan suites, a large shader, and a real device."""

import json
from dataclasses import dataclass
from pathlib import Path

from bench.measure import measure
from bench.programs import Phasecheck
from bench.report import Report

HERE = Path(__file__).resolve().parent
SUITES_SECONDS = 2
PLACEMENTS = ("same-sub-group", "same-group", "separate-groups")


@dataclass(frozen=True)
class StackExperiments:
    phasecheck: Phasecheck
    corpus: Path | None
    report: Report

    def suites(self, workload: str) -> None:
        if not self.corpus:
            self.report.add_figure(workload, "not run: PHASECHECK_CORPUS is not set")
            return
        folders = [self.corpus / "ptx-litmus", self.corpus / "vulkan-litmus"]
        words = [str(self.phasecheck.program), "check", *map(str, folders)]
        text, whole = measure(words, [*words, "--format", "json"])
        count = len(json.loads(whole.output)["results"])
        self.report.add_measurement(workload, "phasecheck", text, count, "tests")
        self.report.add_measurement(f"{workload}, as JSON", "phasecheck", whole, count, "tests")
        self.report.expect_at_most(workload, text.wall_seconds, SUITES_SECONDS, "s")

    def shader(self, workload: str) -> None:
        for items in (1 << 20, 10 << 20):
            options = ["--global", str(items), "--input", f"data = iota({items}), total = 0"]
            [taken] = measure(self.phasecheck.check_kernel(HERE / "reduction.comp", 2, *options))
            name = f"{workload}, {items:,} items"
            self.report.add_measurement(name, "phasecheck", taken, items, "items")
            passes = json.loads(taken.output)["summary"]["pass"]
            self.report.expect_count(f"{name}: passes", passes, 1)

    def device(self, workload: str) -> None:
        for test in ("store-buffering", "message-passing"):
            for placement in PLACEMENTS:
                self.place(f"{workload}: {test}, {placement}", test, placement)

    def place(self, name: str, test: str, placement: str) -> None:
        words = ["run", "--model", "opencl-paa,sc", "--placement", placement, "--format", "json"]
        [taken] = measure([self.phasecheck.program, *words, HERE / f"{test}.litmus"])
        weak, strong = json.loads(taken.output)["results"]
        if weak["status"] == "error":
            self.report.add_figure(name, f"not run: {weak['error']['message']}")
            return
        run = weak["observed"]
        seen = sum(each["runs"] for each in run["outcomes"] if each["satisfies"])
        figure = f"weak in {seen:,} of {run['runs']:,} runs on {run['device']}"
        self.report.add_figure(name, f"{figure}, in {taken.wall_seconds:.2f} s")
        self.report.expect_count(f"{name}: findings of opencl-paa", len(weak["findings"]), 0)
        if (test, placement) == ("store-buffering", "separate-groups"):
            self.report.expect_count(f"{name}: findings of sc", len(strong["findings"]), 1)
