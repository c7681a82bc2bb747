"""Proofs of kernels that state nothing: the benchmark's own, and generated ones of two lengths."""

import json
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Measurement, measure
from bench.programs import Phasecheck
from bench.report import Report
from bench.workloads import FOLDER

SECONDS = 1
PEAK_MIB = 1024
LENGTHS = (30, 300)
HEAD = """__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void long_one(global float *v, global const int *in, int w, int n) {
    local float t[64];
    int g = get_global_id(0), l = get_local_id(0);
    float s = 0;
"""
SYNC = "barrier(CLK_LOCAL_MEM_FENCE);"
STATEMENTS: dict[str, Callable[[int], str]] = {
    "stores": lambda i: f"v[{i} * get_global_size(0) + g] = s;",
    "barriers": lambda i: f"t[l] = s; {SYNC} s += t[(l + {i}) % 64]; {SYNC} v[g] = s;",
    "loops": lambda i: f"for (int i = 0; i < n; i++) s += in[i * w + {i}];",
    "branches": lambda i: f"if (in[g + {i}] > 0) v[g] = s;",
}


@dataclass(frozen=True)
class ProofExperiments:
    phasecheck: Phasecheck
    report: Report

    def prove(self, workload: str, source: str) -> Measurement:
        with tempfile.TemporaryDirectory() as scratch:
            kernel = Path(scratch, "open.cl")
            kernel.write_text(source)
            [taken] = measure(self.phasecheck.check_kernel(kernel, 1), exits=(0, 3))
        [result] = json.loads(taken.output)["results"]
        is_proved = result["status"] == "pass" or result["limit"]["kind"] == "contract"
        self.report.add_measurement(workload, "phasecheck", taken, 1, "kernels")
        self.report.expect_count(f"{workload}: proved", int(is_proved), 1)
        self.report.expect_at_most(workload, taken.peak_mib, PEAK_MIB, "MiB")
        return taken

    def open_kernels(self, workload: str) -> None:
        for name in ("histogram", "reduction", "transpose"):
            source = re.sub(r"// @.*", "", (FOLDER / f"{name}.cl").read_text())
            taken = self.prove(f"{workload}: {name}", source)
            self.report.expect_at_most(f"{workload}: {name}", taken.wall_seconds, SECONDS, "s")

    def long_kernels(self, workload: str) -> None:
        for name, statement in STATEMENTS.items():
            for length in LENGTHS:
                body = "".join(f"    {statement(i)}\n" for i in range(length))
                self.prove(f"{workload}: {length} {name}", f"{HEAD}{body}}}\n")
