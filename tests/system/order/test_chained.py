"""The chained search settles only clean kernels, and agrees with the stateless search on them.

PHASECHECK_CHAINED_COUNT says how many random kernels to try (default 80).
"""

import os
from pathlib import Path

import pytest

from generators.chained_kernels import HEADER, chained_kernel
from support.checker_cli import Checker, Json, finding_kinds
from support.paths import ROOT

COUNT = int(os.environ.get("PHASECHECK_CHAINED_COUNT", "80"))
KERNELS_PER_FILE = 80
LOOK_BACK = (ROOT / "tests/bench/look-back.cl").read_text()
TILES = 128


def answer(result: Json) -> Json:
    return {
        "verdict": (result["status"], result["complete"], finding_kinds(result)),
        "outcomes": [outcome["state"] for outcome in result["outcomes"]],
        "phases": [(entry["location"], entry["phased"]) for entry in result["phases"]],
    }


@pytest.mark.parametrize("first", range(0, COUNT, KERNELS_PER_FILE))
def test_random_tiles(phasecheck: Checker, tmp_path: Path, first: int) -> None:
    kernels = [chained_kernel(first + i) for i in range(KERNELS_PER_FILE)]
    (tmp_path / "random.cl").write_text(HEADER + "".join(kernels))
    command = ("check", "--no-batches", tmp_path / "random.cl", "--merge-states")
    chained = phasecheck.document(*command, "always")["results"]
    searched = phasecheck.document(*command, "never")
    proofs = 0
    for kernel, ours, theirs in zip(kernels, chained, searched["results"], strict=True):
        assert ours["status"] != "error", ours["error"]
        if ours.get("shortcut") == "merged_states":
            assert answer(ours) == answer(theirs), kernel
            proofs += 1
    assert min(proofs, 2 * searched["summary"]["fail"]) > KERNELS_PER_FILE / 3


def check_scan(phasecheck: Checker, folder: Path, edits: dict[str, str], *options: object) -> Json:
    """Checks the benchmark with fewer and smaller tiles, and with these replacements."""
    text = LOOK_BACK
    sizes = {"65536": str(4 * TILES), "65535": str(4 * TILES - 1), "local=64": "local=4"}
    for old, new in (sizes | edits).items():
        assert old in text
        text = text.replace(old, new)
    (folder / "scan.cl").write_text(text)
    result: Json = phasecheck.document("check", folder / "scan.cl", *options)["results"][0]
    return result


TICKET = "atomic_fetch_add_explicit(next_tile, 1, memory_order_relaxed)"
BY_ID = {TICKET: "get_group_id(0)"}
POLL = "atomic_load_explicit(&states[other], memory_order_acquire)"
SET_TOTAL = "atomic_store_explicit(&states[tile], HAS_TOTAL, memory_order_release);"


@pytest.mark.parametrize(
    "edits",
    [
        {},
        BY_ID,
        {POLL: "atomic_fetch_or_explicit(&states[other], 0, memory_order_acquire)"},
        {"id == size - 1": "id == 0", "work_group_scan_inclusive_add": "sub_group_reduce_add"},
    ],
    ids=["tickets", "group-ids", "polls-by-updates", "sub-group-sums"],
)
def test_a_scan_of_many_tiles_is_clean(
    phasecheck: Checker, tmp_path: Path, edits: dict[str, str]
) -> None:
    result = check_scan(phasecheck, tmp_path, edits)
    assert (result["status"], result["shortcut"]) == ("pass", "merged_states")


def test_tickets_need_no_two_groups_at_once_but_group_ids_do(
    phasecheck: Checker, tmp_path: Path
) -> None:
    assert check_scan(phasecheck, tmp_path, {}, "--resident", 1)["status"] == "pass"
    assert finding_kinds(check_scan(phasecheck, tmp_path, BY_ID, "--resident", 2)) == {"deadlock"}


def in_late_tile(wrong: str, right: str) -> dict[str, str]:
    return {right: f"if (tile == {TILES - 8}) {{ {wrong} }} else {{ {right} }}"}


@pytest.mark.parametrize(
    "wrong",
    [
        SET_TOTAL.replace("release", "relaxed"),
        SET_TOTAL.replace("release", "release, memory_scope_work_group"),
        SET_TOTAL + " totals[tile] = gathered + partial;",
    ],
    ids=["no-release", "narrow-scope", "flag-before-data"],
)
def test_a_fault_in_one_late_tile_is_found(phasecheck: Checker, tmp_path: Path, wrong: str) -> None:
    result = check_scan(phasecheck, tmp_path, in_late_tile(wrong, SET_TOTAL))
    assert "data_race" in finding_kinds(result)


PACKED = """
// @Launch: global=192 local=8 subgroup=4
// @Input: states = zeros(192), next_tile = zeros(1), out = zeros(192)
// @Output: forall (out[184] == 253)
#define LOOK(i) atomic_load_explicit(&states[i], memory_order_relaxed)
#define SHOW(i, sum, mark) atomic_store_explicit(&states[i], (sum) * 4 + mark, memory_order_relaxed)
kernel void k(global atomic_int *states, global atomic_int *next_tile, global int *out)
{
    local int tile, shared;
    int id = get_local_id(0), sum = 0, state = 0;
    if (id == 0)
        tile = atomic_fetch_add(next_tile, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    int own = tile * 8 + id;
    SHOW(own, tile, 1);
    LOOK_BACK
    SHOW(own, tile + sum, 2);
    out[own] = sum;
}
"""
LOOK_BACKS = {
    "each-item-alone": """
    for (int other = own - 8; other >= 0 && !(state & 2); other -= state ? 8 : 0)
        sum += (state = LOOK(other)) / 4;""",
    "a-group-waits-together": """
    for (int other = tile - 1; other >= 0 && !(state & 2); other -= state != 0) {
        if (id == 0)
            shared = LOOK(other * 8);
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += (state = shared) / 4;
        barrier(CLK_LOCAL_MEM_FENCE);
    }""",
    "a-sub-group-waits-together": """
    for (int other = tile - 1 - id, nearest = 4; id < 4 && nearest == 4; other -= 4) {
        do
            state = other < 0 ? 2 : LOOK(other * 8);
        while (sub_group_any(state == 0));
        nearest = sub_group_reduce_min(state & 2 ? id : 4);
        sum += sub_group_reduce_add(id <= nearest ? state / 4 : 0);
    }""",
}


@pytest.mark.parametrize("name", LOOK_BACKS)
def test_other_ways_to_look_back(phasecheck: Checker, tmp_path: Path, name: str) -> None:
    (tmp_path / "k.cl").write_text(PACKED.replace("LOOK_BACK", LOOK_BACKS[name]))
    [result] = phasecheck.document("check", tmp_path / "k.cl")["results"]
    assert (result["status"], result["shortcut"]) == ("pass", "merged_states")


RELAXED_SUMS = """
// @Launch: global=48 local=2
// @Input: states = zeros(24), sums = zeros(48)
// @Output: forall (sums[47] == 24)
void show(global atomic_int *states, global atomic_int *sums, int tile, int state, int sum)
{
    atomic_store_explicit(&sums[2 * tile + state - 1], sum, memory_order_relaxed);
    atomic_store_explicit(&states[tile], state, memory_order_release);
}
kernel void k(global atomic_int *states, global atomic_int *sums)
{
    local int shared;
    int tile = get_group_id(0), leads = get_local_id(0) == 0, sum = 1, state = 0;
    if (leads)
        show(states, sums, tile, 1, sum);
    for (int other = tile - 1; other >= 0 && state != 2; other -= state != 0) {
        if (leads)
            shared = atomic_load_explicit(&states[other], memory_order_acquire);
        barrier(CLK_LOCAL_MEM_FENCE);
        if ((state = shared) && leads)
            sum += atomic_load_explicit(&sums[2 * other + state - 1], memory_order_relaxed);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (leads)
        show(states, sums, tile, 2, sum);
}
"""


def test_an_acquire_rules_out_old_sums_after_a_barrier(phasecheck: Checker, tmp_path: Path) -> None:
    (tmp_path / "k.cl").write_text(RELAXED_SUMS)
    [result] = phasecheck.document("check", tmp_path / "k.cl")["results"]
    assert (result["status"], result["shortcut"]) == ("pass", "merged_states")


def test_a_sub_group_that_goes_round_more_often_than_its_group_diverges(
    phasecheck: Checker, tmp_path: Path
) -> None:
    loop = """
    do {
        state = sub_group_any(id == 0 && tile == 1 && LOOK(0) == 0);
        if (!state)
            barrier(CLK_LOCAL_MEM_FENCE);
    } while (state);"""
    text = PACKED.replace("LOOK_BACK", loop).replace("global=192", "global=16")
    (tmp_path / "k.cl").write_text(text.replace("// @Output", "//"))
    command = ("check", tmp_path / "k.cl", "--merge-states", "always")
    [result] = phasecheck.document(*command)["results"]
    assert "barrier_divergence" in finding_kinds(result)


SHADER = """#version 450
// @Launch: global=256 local=4
// @Input: next_tile = zeros(1), states = zeros(64), sums = zeros(256)
// @Output: forall (sums[255] == 1953)
layout(local_size_x = 4) in;
layout(binding = 0) buffer Counter { uint next_tile[]; };
layout(binding = 1) coherent buffer States { uint states[]; };
layout(binding = 2) buffer Sums { uint sums[]; };
shared uint tile, before;
void main() {
    if (gl_LocalInvocationID.x == 0) {
        uint own = tile = atomicAdd(next_tile[0], 1), sum = 0, state = 0;
        atomicExchange(states[own], own * 4 + 1);
        for (uint other = own; other > 0 && (state & 2) == 0; other -= min(state, 1))
            sum += (state = atomicOr(states[other - 1], 0)) / 4;
        atomicExchange(states[own], (own + sum) * 4 + 2);
        before = sum;
    }
    barrier();
    sums[tile * 4 + gl_LocalInvocationID.x] = before;
}
"""


def test_a_shader_polls_by_updates(phasecheck: Checker, tmp_path: Path) -> None:
    (tmp_path / "scan.comp").write_text(SHADER)
    [result] = phasecheck.document("check", tmp_path / "scan.comp")["results"]
    assert (result["status"], result["shortcut"]) == ("pass", "merged_states")
