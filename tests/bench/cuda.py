"""CUDA: how long a small file takes, and how its twins of the large kernels compare with OpenCL."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Command, Measurement, measure
from bench.real_launches import LaunchExperiments, verdict
from bench.workloads import EXAMPLES, FOLDER

SMALL_SECONDS = 1
TIMES_OPENCL = 1.5

HOST_CODE = """
#include <cstdio>
#include <vector>
int main() {
    std::vector<int> in(256, 1);
    int *device;
    cudaMalloc(&device, 260 * sizeof(int));
    cudaMemcpy(device, in.data(), 256 * sizeof(int), cudaMemcpyHostToDevice);
    sum_blocks(device, device + 256);
    std::printf("%s\\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
"""


@dataclass
class CudaExperiments(LaunchExperiments):
    def small_files(self, name: str) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            program = Path(scratch, "program.cu")
            program.write_text((EXAMPLES / "warp-sum.cu").read_text() + HOST_CODE)
            paths = [EXAMPLES / "warp-sum.cu", program, EXAMPLES / "wavefront-count.hip"]
            runs = measure(*(self.phasecheck.check_kernel(path, 1) for path in paths))
        for path, ours in zip(paths, runs, strict=True):
            what = f"{name}, {path.name}"
            self.report.add_measurement(what, "phasecheck", ours, 1, "kernels")
            self.report.expect_at_most(f"{what}: the clock", ours.wall_seconds, SMALL_SECONDS, "s")

    def search_seconds(self, *paths: Path) -> list[tuple[Measurement, float]]:
        """Each whole check, and its CPU time less that of a run which only compiles."""
        checks = [self.phasecheck.check_kernel(path, 1) for path in paths]
        compiles: list[Command] = [
            [self.phasecheck.program, "check", "--dump-ir", path] for path in paths
        ]
        runs = measure(*checks, *compiles)
        return [
            (whole, whole.cpu_seconds - compiled.cpu_seconds)
            for whole, compiled in zip(runs, runs[len(paths) :], strict=False)
        ]

    def twins(self, name: str) -> None:
        for cuda in sorted(FOLDER.glob("cuda_twins/*.cu")):
            [twin] = FOLDER.rglob(f"{cuda.stem}.cl")
            what = f"{name}, {cuda.stem}"
            (ours, search), (theirs, twin_search) = self.search_seconds(cuda, twin)
            self.record(f"{what}.cu", twin, ours)
            self.record(f"{what}.cl", twin, theirs)
            found, expected = verdict(ours.output), verdict(theirs.output)
            self.report.add_target(f"{what}: verdict", expected, found, found == expected)
            label = f"{what}: search of {search:.3f} s over OpenCL's {twin_search:.3f} s"
            self.report.expect_at_most(label, search / twin_search, TIMES_OPENCL, "times")
