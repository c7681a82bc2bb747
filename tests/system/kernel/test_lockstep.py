"""The lock-step search settles clean kernels, and no others.

`Checker.report` compares each of its answers with that of the stateless search.
PHASECHECK_LOCKSTEP_COUNT says how many random kernels to try (default 150).
"""

import os
from pathlib import Path

import pytest

from generators import arithmetic_kernels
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


@pytest.mark.parametrize("options", [["--buffers"], []], ids=["all", "sliced"])
@pytest.mark.parametrize("first", range(0, COUNT, 3 * KERNELS_PER_FILE))
def test_random_arithmetic(
    phasecheck: Checker, tmp_path: Path, first: int, options: list[str]
) -> None:
    kernels = map(arithmetic_kernels.arithmetic_kernel, range(first, first + KERNELS_PER_FILE))
    (tmp_path / "sums.cl").write_text(arithmetic_kernels.HEADER + "".join(kernels))
    results = phasecheck.report("check", *options, "--timeout", 20, tmp_path / "sums.cl")["results"]
    assert [result.get("shortcut") for result in results] == ["batches"] * KERNELS_PER_FILE


NANS = """
// @Launch: global=27 local=27
// @Input: in = {0x3ff00000, 0x7ff80001, 0xfffc0002}, mixed = zeros(27), fused = zeros(27)
kernel void k(global const uint *in, global float *mixed, global double *fused)
{
    int id = get_global_id(0);
    uint3 bits = (uint3)(in[id % 3], in[id / 3 % 3], in[id / 9]);
    float3 narrow = as_float3(bits);
    double3 wide = as_double3(convert_ulong3(bits) << 32);
    mixed[id] = mix(narrow.x, narrow.y, narrow.z);
    fused[id] = fma(wide.x, wide.y, wide.z);
}
"""


def test_both_interpreters_pass_on_the_same_nan(phasecheck: Checker, tmp_path: Path) -> None:
    (tmp_path / "k.cl").write_text(NANS)
    [result] = phasecheck.report("check", "--buffers", tmp_path / "k.cl")["results"]
    assert result["shortcut"] == "batches"


SYNC = "barrier(CLK_LOCAL_MEM_FENCE);"
NEAR = "sub_group_barrier(CLK_LOCAL_MEM_FENCE);"

# Each is the body of a loop. It is clean while `late` is 0, and `late` is 1 only in the last turn
# of the last group, by when the search has remembered the clean accesses. `last` is 1 only for the
# last item in that turn.
LATE_FAULTS = {
    "pattern_past_end": ("r += in[gid + late];", "out_of_bounds"),
    "pattern_before_start": ("if (id > 0) r += in[id - 1 - late];", "out_of_bounds"),
    "pattern_wraps": ("r += in[(char)(id + 64 + late)];", "out_of_bounds"),
    "row_past_end": ("r += in[in[gid] + late];", "out_of_bounds"),
    "row_misaligned": (
        "r += *(global int *)((global char *)in + 4 * id + last);",
        "misaligned_access",
    ),
    "inner_index": (
        f"grid[id / 8][id % 8] = 1; {SYNC} r += grid[0][id % 8 + late]; {SYNC}",
        "out_of_bounds",
    ),
    "read_after_write": (f"tile[id] = 1; r += tile[id ^ late]; {SYNC}", "data_race"),
    "write_after_reads": (
        f"r += tile[id ^ 1]; r += tile[0]; if (last) tile[id] = 1; {SYNC}",
        "data_race",
    ),
    "more_lanes": (f"if (id < 32 + late) tile[id % 32] = 1; {SYNC}", "data_race"),
    "wider_access": (f"((local char *)tile)[id] = 1; if (last) r += tile[0]; {SYNC}", "data_race"),
    "index_from_data": (f"r += tile[id]; tile[in[id] ^ last] = 1; {SYNC}", "data_race"),
    "atomic_after_reads": (f"r += tile[0]; if (last) atomic_inc(tile); {SYNC}", "data_race"),
    "skipped_barrier": (f"tile[id] = 1; if (!late) {SYNC} r += tile[63 - id]; {SYNC}", "data_race"),
    "skipped_sub_group_barrier": (
        f"tile[id] = 1; if (!late || id < 56) {NEAR} r += tile[id ^ 1]; {NEAR}",
        "data_race",
    ),
    "other_sub_group": (
        f"tile[id] = 1; {NEAR} r += tile[id ^ (1 + 8 * late)]; {NEAR}",
        "data_race",
    ),
    "other_sub_group_later": (
        f"if (id == 0) tile[0] = 1; {NEAR} if (id == 1) r += tile[0];"
        f"if (last) r += tile[0]; {SYNC}",
        "data_race",
    ),
    "other_region": (f"out[gid] = 1; {NEAR} r += out[gid ^ late];", "data_race"),
    "part_of_a_sub_group": (f"if (id >= 8 && !last) {NEAR}", "barrier_divergence"),
    "owned_row_moves": ("out[gid] = 1; out[gid] += 1; r += out[gid - 64 * late];", "data_race"),
    "owned_row_is_read": (
        "out[gid] = 1; barrier(CLK_GLOBAL_MEM_FENCE); r += out[gid ^ 1]; if (late) out[gid] = 2;"
        "barrier(CLK_GLOBAL_MEM_FENCE);",
        "data_race",
    ),
    "unwritten_local": (
        f"spare[id] = 1; {SYNC} r += spare[id + late]; {SYNC}",
        "uninitialized_read",
    ),
    "unwritten_value_in_local": (
        f"int x; if (!last) x = 1; tile[id] = x; {SYNC} r += tile[63 - id]; {SYNC}",
        "uninitialized_read",
    ),
    "unwritten_private": ("int own[2]; own[0] = 1; r += own[late];", "uninitialized_read"),
    "unobserved_division": ("r += in[id] / (1 - last);", "undefined_value"),
    "value_through_memory": (
        f"tile[id] = (int)(in[id] * 1.0f) + last; {SYNC} r += in[192 + tile[63 - id]]; {SYNC}",
        "out_of_bounds",
    ),
    "value_kept_by_waiting_lanes": (
        "int x = last; if (id < 9) x = 0; r += in[255 + x];",
        "out_of_bounds",
    ),
}


def late_kernel(name: str, body: str, is_faulty: bool) -> str:
    return (
        f"// @Kernel: {name}\n// @Launch: global=256 local=64 subgroup=8\n"
        f"// @Input: in = iota(256), out = zeros(256), sums = zeros(256), turn = {3 - is_faulty}\n"
        f"kernel void {name}(global int *in, global int *out, global int *sums, int turn) {{\n"
        "  local int tile[64], spare[65], grid[8][8];\n"
        "  int id = get_local_id(0), gid = get_global_id(0), r = 0;\n"
        f"  tile[id] = 0; {SYNC}\n"
        "  for (int t = 0; t < 3; t++) {\n"
        "    int late = (t == turn) & (get_group_id(0) == 3), last = late & (id == 63);\n"
        f"    {body}\n  }}\n  sums[gid] = r;\n}}\n"
    )


@pytest.mark.parametrize("is_faulty", [False, True], ids=["clean", "faulty"])
def test_a_fault_of_the_last_turn_is_found(
    phasecheck: Checker, tmp_path: Path, is_faulty: bool
) -> None:
    kernels = [late_kernel(name, body, is_faulty) for name, (body, _) in LATE_FAULTS.items()]
    (tmp_path / "late.cl").write_text(HEADER + "".join(kernels))
    results = phasecheck.report("check", "--threads", 1, tmp_path / "late.cl")["results"]
    assert {
        name: (finding_kinds(result), result.get("shortcut"))
        for name, result in zip(LATE_FAULTS, results, strict=True)
    } == {
        name: ({kind}, None) if is_faulty else (set(), "batches")
        for name, (_, kind) in LATE_FAULTS.items()
    }


def test_reads_past_a_guessed_buffer_repeat_it(phasecheck: Checker, tmp_path: Path) -> None:
    (tmp_path / "far.cl").write_text(
        "// @Launch: global=64 local=32\n// @Input: out = zeros(64)\n"
        "kernel void far(global const int *in, global int *out) {\n"
        "  int id = get_global_id(0);\n  out[id] = in[id + 5000] * 4096 + in[id * 100];\n}\n"
    )
    [result] = phasecheck.report("check", "--buffers", tmp_path / "far.cl")["results"]
    assert (result["status"], result["shortcut"]) == ("pass", "batches")


@pytest.mark.release_only
@pytest.mark.parametrize(
    "loop",
    [
        "for (uint i = id; i < 2400000; i += 2) n++;",
        "for (int i = 0; i < 2; i++) for (uint j = 600000; j != 0; j--) n++;",
    ],
)
def test_a_long_loop_is_no_spinloop(phasecheck: Checker, tmp_path: Path, loop: str) -> None:
    (tmp_path / "long.cl").write_text(
        "// @Launch: global=2 local=2\n// @Input: out = zeros(2)\n"
        "// @Output: forall (out[1] == 1200000)\n"
        "kernel void count(global uint *out) {\n"
        f"  uint id = get_global_id(0), n = 0;\n  {loop}\n  out[id] = n;\n}}\n"
    )
    [result] = phasecheck.document("check", tmp_path / "long.cl")["results"]
    assert (result["status"], result["shortcut"]) == ("pass", "batches")


@pytest.mark.release_only
def test_a_wait_with_a_limit_is_left_to_the_stateless_search(
    phasecheck: Checker, tmp_path: Path
) -> None:
    (tmp_path / "wait.cl").write_text(
        "// @Launch: global=2 local=1\n// @Input: flag = zeros(1)\n"
        "kernel void wait(global int *flag) {\n"
        "  if (get_global_id(0)) *flag = 1;\n"
        "  else for (long i = 0; i < 1L << 50 && !atomic_or(flag, 0); i++);\n}\n"
    )
    [result] = phasecheck.document("check", tmp_path / "wait.cl")["results"]
    assert finding_kinds(result) == {"data_race"}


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
