"""Generated suites, and the search for counterexamples to the laws."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.measure import measure, run_once
from bench.programs import Phasecheck
from bench.report import Report

RUNS = 3
SUITE_SIZE = 100_000
SUITE_SECONDS = 10
LAWS_SECONDS = 60
OPENCL_MODELS = "opencl,opencl-paa,ropencl,opencl-phased"


@dataclass(frozen=True)
class ResearchExperiments:
    phasecheck: Phasecheck
    report: Report

    def generate(self, workload: str) -> None:
        """Each run gets a new folder, since replacing files measures little but the disk."""
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(scratch, str(run)) for run in range(RUNS)]
            words = [str(self.phasecheck.program), "generate", "--count", str(SUITE_SIZE), "--out"]
            timings = [run_once([*words, folder], Path(scratch, "log")) for folder in folders]
            bodies = {path.read_text().partition("\n")[2] for path in folders[0].iterdir()}
        self.report.expect_count(f"{workload}: distinct tests", len(bodies), SUITE_SIZE)
        seconds = median(timing.wall_seconds for timing in timings)
        self.report.expect_at_most(workload, seconds, SUITE_SECONDS, "s")

    def laws(self, workload: str) -> None:
        words = ["laws", "--model", OPENCL_MODELS, "--format", "json"]
        [taken] = measure([self.phasecheck.program, *words])
        tested = sum(entry["tested"] for entry in json.loads(taken.output)["laws"])
        self.report.add_measurement(workload, "phasecheck", taken, tested, "instances")
        self.report.expect_at_most(workload, taken.wall_seconds, LAWS_SECONDS, "s")
