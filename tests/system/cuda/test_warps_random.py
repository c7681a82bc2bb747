"""The searches agree with each other, and with a plain evaluation, on random warp operations.

PHASECHECK_WARPS_COUNT says how many kernels each test tries (default 40).
"""

import os
import struct
from pathlib import Path

import pytest

from generators.warp_kernels import WarpKernel, growing_kernel, warp_kernel
from support.checker_cli import Checker, Json, finding_kinds

COUNT = int(os.environ.get("PHASECHECK_WARPS_COUNT", "40"))
KERNELS_PER_FILE = 40
FIRSTS = range(0, COUNT, KERNELS_PER_FILE)
WIDE = [64, 48, 64, 70]
NARROW = [4, 4, 3]


def write(folder: Path, first: int, sizes: list[int], suffix: str) -> tuple[Path, list[WarpKernel]]:
    seeds = range(first, first + KERNELS_PER_FILE)
    kernels = [warp_kernel(seed, sizes, suffix == "hip") for seed in seeds]
    header = "#include <hip/hip_runtime.h>\n" if suffix == "hip" else ""
    path = folder / f"warps.{suffix}"
    path.write_text(header + "".join(each.source for each in kernels))
    return path, kernels


def assert_as_evaluated(kernels: list[WarpKernel], results: list[Json]) -> None:
    for kernel, result in zip(kernels, results, strict=True):
        # Whether an undefined value is read may depend on who wins a race.
        unsure = {"undefined_value"} if "data_race" in kernel.findings else set()
        assert finding_kinds(result) - unsure == kernel.findings - unsure, kernel.source
        if not kernel.findings:
            assert result["status"] == "pass", kernel.source
            out = struct.unpack(f"<{len(kernel.out)}I", bytes.fromhex(result["buffers"]["out"]))
            assert list(out) == kernel.out, kernel.source
    assert {bool(each.findings) for each in kernels} == {True, False}


@pytest.mark.parametrize("suffix", ["cu", "hip"])
@pytest.mark.parametrize("first", FIRSTS)
def test_the_fast_search(phasecheck: Checker, tmp_path: Path, first: int, suffix: str) -> None:
    path, kernels = write(tmp_path, first, WIDE, suffix)
    results = phasecheck.report("check", "--buffers", path)["results"]
    assert_as_evaluated(kernels, results)
    shortcuts = [each.get("shortcut") for each in results if each["status"] == "pass"]
    assert shortcuts.count("batches") > 0.6 * len(shortcuts)


@pytest.mark.parametrize("suffix", ["cu", "hip"])
@pytest.mark.parametrize("first", FIRSTS)
def test_the_general_search(phasecheck: Checker, tmp_path: Path, first: int, suffix: str) -> None:
    path, kernels = write(tmp_path, first, NARROW, suffix)
    for engine in ("enumerate", "explore"):
        results = phasecheck.report("check", "--buffers", "--engine", engine, path)["results"]
        assert_as_evaluated(kernels, results)


@pytest.mark.parametrize("first", FIRSTS)
def test_kernels_that_barely_race(phasecheck: Checker, tmp_path: Path, first: int) -> None:
    kernels = [growing_kernel(seed) for seed in range(first, first + KERNELS_PER_FILE)]
    (tmp_path / "k.cu").write_text("".join(each.source for each in kernels))
    results = phasecheck.report("check", "--buffers", tmp_path / "k.cu")["results"]
    assert_as_evaluated(kernels, results)
    assert sum(each.get("shortcut") == "batches" for each in results) > KERNELS_PER_FILE / 4


@pytest.mark.parametrize("first", FIRSTS)
def test_runs_that_track_order(phasecheck: Checker, tmp_path: Path, first: int) -> None:
    """An exchange in each block keeps the plain lock-step run from settling a kernel."""
    seeds = range(first, first + KERNELS_PER_FILE // 2)
    kernels = [*map(growing_kernel, seeds), *(warp_kernel(seed + 10**6, WIDE) for seed in seeds)]
    source = "".join(each.source for each in kernels).replace(
        "unsigned r = t;", "unsigned r = t; if (t == 0) atomicExch(&last, blockIdx.x);"
    )
    (tmp_path / "k.cu").write_text("__device__ unsigned last;\n" + source)
    results = phasecheck.document("check", tmp_path / "k.cu")["results"]
    for kernel, result in zip(kernels, results, strict=True):
        assert result["status"] == ("fail" if kernel.findings else "pass"), kernel.source
    assert sum(each.get("shortcut") == "batches" for each in results) > KERNELS_PER_FILE / 4


@pytest.mark.parametrize("first", FIRSTS)
def test_lock_step_keeps_divergence(phasecheck: Checker, tmp_path: Path, first: int) -> None:
    path, kernels = write(tmp_path, first, WIDE, "cu")
    results = phasecheck.report("check", "--buffers", "--lock-step", path)["results"]
    for kernel, result in zip(kernels, results, strict=True):
        found = finding_kinds(result)
        assert ("barrier_divergence" in found) == ("barrier_divergence" in kernel.findings), (
            kernel.source
        )
        assert kernel.findings or result["status"] == "pass", kernel.source
