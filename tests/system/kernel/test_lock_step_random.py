"""Under `--lock-step`, the searches and the prover agree with a plain evaluation of random kernels.

PHASECHECK_LANES_COUNT says how many to try (default 60).
"""

import os
import struct
from pathlib import Path

import pytest

from generators.lane_kernels import GROUP, ITEMS, lane_kernel
from generators.waiting_lanes import HEADER, waiting_kernel
from support.checker_cli import Checker, finding_kinds

COUNT = int(os.environ.get("PHASECHECK_LANES_COUNT", "60"))
KERNELS_PER_FILE = 60
PROOFS_PER_FILE = 15


@pytest.mark.parametrize("first", range(0, COUNT, KERNELS_PER_FILE))
def test_random_kernels(phasecheck: Checker, tmp_path: Path, first: int) -> None:
    kernels = [lane_kernel(seed) for seed in range(first, first + KERNELS_PER_FILE)]
    (tmp_path / "lanes.cl").write_text("".join(each.stated() for each in kernels))
    results = phasecheck.report("check", "--lock-step", "--buffers", tmp_path / "lanes.cl")[
        "results"
    ]
    for kernel, result in zip(kernels, results, strict=True):
        assert finding_kinds(result) == ({"data_race"} if kernel.races else set()), kernel.stated()
        if not kernel.races:
            assert result["status"] == "pass", kernel.stated()
            out = struct.unpack(f"<{ITEMS}i", bytes.fromhex(result["buffers"]["out"]))
            assert list(out) == kernel.out * (ITEMS // GROUP), kernel.stated()
    statuses = [result["status"] for result in results]
    assert statuses.count("fail") > 3 and statuses.count("pass") > KERNELS_PER_FILE / 3


@pytest.mark.parametrize("first", range(0, COUNT // 4, PROOFS_PER_FILE))
def test_random_proofs(phasecheck: Checker, tmp_path: Path, first: int) -> None:
    kernels = [lane_kernel(seed) for seed in range(first, first + PROOFS_PER_FILE)]
    (tmp_path / "lanes.cl").write_text("".join(each.open() for each in kernels))
    options = ("--lock-step", "--checks", "data_race")
    results = phasecheck.document("check", *options, tmp_path / "lanes.cl")["results"]
    for kernel, result in zip(kernels, results, strict=True):
        assert result["status"] != ("pass" if kernel.races else "fail"), kernel.open()
    clean = sum(not each.races for each in kernels)
    assert sum(result["status"] == "pass" for result in results) >= 0.7 * clean


@pytest.mark.parametrize("merges", ["never", "always"])
@pytest.mark.parametrize("first", range(0, COUNT, KERNELS_PER_FILE))
def test_random_waits(phasecheck: Checker, tmp_path: Path, first: int, merges: str) -> None:
    kernels = [waiting_kernel(seed) for seed in range(first, first + KERNELS_PER_FILE)]
    (tmp_path / "waits.cl").write_text(HEADER + "".join(source for source, _ in kernels))
    options = ("--lock-step", "--no-batches", "--merge-states", merges)
    results = phasecheck.document("check", *options, tmp_path / "waits.cl")["results"]
    for (source, hangs), result in zip(kernels, results, strict=True):
        expected = ("fail", {"deadlock"}) if hangs else ("pass", set())
        assert (result["status"], finding_kinds(result)) == expected, source
    assert {hangs for _, hangs in kernels} == {True, False}
