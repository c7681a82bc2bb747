"""Launches that real kernels need and do not state, and faults that no launch excuses."""

from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds

TILED = """
kernel void k(global int *out, local int *tile) {
    int me = get_local_id(0), sum = 0;
    for (int row = 0; row < 2; row++)
        tile[row * 16 + me] = me;
    BARRIER;
    for (int i = 0; i < 32; i++)
        sum += tile[i];
    out[get_global_id(0)] = sum;
}"""


def check(phasecheck: Checker, folder: Path, source: str) -> Json:
    (folder / "k.cl").write_text(source)
    result: Json = phasecheck.report("check", folder / "k.cl")["results"][0]
    return result


@pytest.mark.parametrize(
    ("row", "status"), [("get_group_id(1)", "incomplete"), ("get_group_id(1) / 2", "fail")]
)
def test_a_group_must_be_flat_where_the_kernel_asks_only_for_the_group(
    phasecheck: Checker, tmp_path: Path, row: str, status: str
) -> None:
    index = f"{row} * get_global_size(0) + get_global_id(0)"
    result = check(phasecheck, tmp_path, f"kernel void k(global int *a) {{ a[{index}] = 1; }}")
    assert result["status"] == status


def test_a_tile_that_needs_one_size_of_group_is_no_fault(
    phasecheck: Checker, tmp_path: Path
) -> None:
    result = check(phasecheck, tmp_path, TILED.replace("BARRIER", "barrier(CLK_LOCAL_MEM_FENCE)"))
    assert finding_kinds(result) == set()
    assert result["status"] == "incomplete"


def test_no_size_excuses_a_missing_barrier(phasecheck: Checker, tmp_path: Path) -> None:
    assert "data_race" in finding_kinds(check(phasecheck, tmp_path, TILED.replace("BARRIER", "")))


def test_a_kernel_that_cannot_tell_groups_apart_needs_one(
    phasecheck: Checker, tmp_path: Path
) -> None:
    result = check(phasecheck, tmp_path, "kernel void k(global int *a) { a[get_local_id(0)] = 1; }")
    assert (result["findings"], result["limit"]["kind"]) == ([], "contract")


UNREACHED = """// @Launch: global=4 local=4
// @Input: out = zeros(8), n = 4
kernel void k(global int *out, int n) {
    int few[2] = {0, 1};
    if (get_global_id(0) >= n)
        out[0] = 1;
    if (n > 4)
        barrier(CLK_GLOBAL_MEM_FENCE);
    if (n > 100)
        few[n % 2] = 5;
    out[get_global_id(0)] = few[n % 2];
}"""


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
def test_a_stated_launch_warns_of_what_it_leaves_unreached(
    phasecheck: Checker, tmp_path: Path, engine: str
) -> None:
    (tmp_path / "k.cl").write_text(UNREACHED)
    [result] = phasecheck.report("check", tmp_path / "k.cl", "--engine", engine)["results"]
    [warning] = result["warnings"]
    assert (result["status"], warning["line"]) == ("pass", 6)
    assert "barrier at line 6, line 8, so" in warning["message"]
