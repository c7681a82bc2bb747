"""The lock-step search settles clean kernels, and no others.

`Checker.report` compares each of its answers with that of the stateless search.
PHASECHECK_LOCKSTEP_COUNT says how many random kernels to try (default 150).
"""

import os
from pathlib import Path

import pytest

from generators.wide_kernels import HEADER, wide_kernel
from support.checker_cli import Checker, Json, finding_kinds

COUNT = int(os.environ.get("PHASECHECK_LOCKSTEP_COUNT", "150"))
KERNELS_PER_FILE = 50


@pytest.mark.parametrize("first", range(0, COUNT, KERNELS_PER_FILE))
def test_random_kernels(phasecheck: Checker, tmp_path: Path, first: int) -> None:
    seeds = range(first, first + KERNELS_PER_FILE)
    (tmp_path / "wide.cl").write_text(HEADER + "".join(map(wide_kernel, seeds)))
    results = phasecheck.report("check", "--buffers", "--timeout", 20, tmp_path / "wide.cl")
    statuses = [(result["status"], result.get("shortcut")) for result in results["results"]]
    assert "error" not in {status for status, _ in statuses}
    assert statuses.count(("pass", "batches")) > KERNELS_PER_FILE / 2
    assert statuses.count(("pass", None)) < KERNELS_PER_FILE / 10
    assert ("fail", None) in statuses


def check_large(phasecheck: Checker, folder: Path, body: str, *options: object) -> Json:
    """Checks a launch that is large enough for threads to share the groups."""
    (folder / "large.cl").write_text(
        "// @Launch: global=262144 local=256\n"
        "// @Input: out = zeros(262144), total = zeros(1)\n"
        "// @Output: forall (total[0] == 262144)\n"
        "kernel void large(global int *out, global int *total) {\n"
        f"  size_t id = get_global_id(0);\n  out[id] = 1;\n  atomic_inc(total);\n  {body}\n}}\n"
    )
    [result] = phasecheck.document("check", "--threads", 2, *options, folder / "large.cl")[
        "results"
    ]
    return result


def test_threads_share_a_clean_launch(phasecheck: Checker, tmp_path: Path) -> None:
    result = check_large(phasecheck, tmp_path, "")
    assert (result["status"], result["shortcut"]) == ("pass", "batches")
    assert result["outcomes"][0]["state"] == {"total[0]": 262144}


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("if (id == 262143) out[131072] = 1;", "data_race"),
        ("if (id == 262143) out[id] = total[0];", "data_race"),
        ("if (id == 262143) out[id + 1] = 1;", "out_of_bounds"),
        ("if (id != 262143) barrier(CLK_LOCAL_MEM_FENCE);", "barrier_divergence"),
        ("int late; if (id != 262143) late = 1; out[id] = late;", "uninitialized_read"),
        ("while (id == 262143 && out[id]);", "deadlock"),
    ],
)
def test_a_fault_of_the_last_item_is_found(
    phasecheck: Checker, tmp_path: Path, body: str, kind: str
) -> None:
    result = check_large(phasecheck, tmp_path, body)
    assert finding_kinds(result) == {kind}
    assert "shortcut" not in result


def test_phases_come_from_a_group_that_has_them(phasecheck: Checker, tmp_path: Path) -> None:
    result = check_large(phasecheck, tmp_path, "if (id == 200000) atomic_inc(&out[id]);")
    [entry] = result["phases"]
    assert (result["shortcut"], entry["location"], entry["phased"]) == ("batches", "out", True)
    assert entry["phases"][1]["accesses"][0]["global_id"] == [200000]
