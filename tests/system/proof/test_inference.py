"""The contracts that the prover infers, and those that it must not."""

import pytest

from support.checker_cli import Json, finding_kinds
from support.litmus_text import Desk

PRELUDE = """
#define G get_global_id(0)
#define Y get_global_id(1)
#define L get_local_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
"""

# Each kernel's name, its parameters and body, and the contract that it needs.
CONTRACTS = {
    "one_item": (
        "(global int *v) { v[1] += v[0]; }",
        {"local_size(0) == 1", "num_groups(0) == 1"},
    ),
    "one_group": ("(global int *v) { v[L] = 1; }", {"num_groups(0) == 1"}),
    "array": (
        "(global int *v) { local int t[48]; t[L] = 1; SYNC; v[G] = t[0]; }",
        {"local_size(0) <= 48"},
    ),
    "multiplier": (
        "(global int *v) { v[get_group_id(0) * 96 + L] = 1; }",
        {"local_size(0) <= 96"},
    ),
    "mirror": (
        "(global int *v) { local int t[24]; t[L] = 1; SYNC; v[G] = t[23 - L]; }",
        {"local_size(0) == 24"},
    ),
    "step": ("(global int *v, int step) { v[(int)G * step] = 1; }", {"step > 0"}),
    "pitch": (
        """(global char *v, uint pitch, uint cols) {
            if (G < cols) *(global float *)(v + Y * pitch + 4 * G) = 1;
        }""",
        {"pitch >= 4 * cols", "pitch % 4 == 0"},
    ),
    "strides": (
        "(global int *v, ulong a, ulong b) { v[G * a + Y * b] = 1; }",
        {"a > 0", "b >= a * global_size(0)"},
    ),
    "products": (
        """(global int *v, ulong w, ulong h) {
            if (G < w) v[(get_global_id(2) * h + Y) * w + G] = 1;
        }""",
        {"global_size(1) <= h"},
    ),
    "regions": ("(global int *v, uint far) { v[G] = v[G + far]; }", {"global_size(0) <= far"}),
    "halves": (
        """(global int *v, ulong pitch, ulong half_row) {
            if (G < half_row) v[Y * pitch + G] = v[Y * pitch + G + half_row] = 1;
        }""",
        {"pitch >= 2 * half_row"},
    ),
    "intricate": (
        "(global int *v) { local int t[40]; t[L ^ 1] = 1; SYNC; v[G] = t[1]; }",
        {"local_size(0) <= 40"},
    ),
    "whole_groups": (
        "(global int *v, uint n) { if (G < n) { SYNC; v[G] = 1; } }",
        {"n % local_size(0) == 0"},
    ),
    "private_index": (
        "(global int *v, uint i) { int t[4] = {0}; t[i] = 1; v[G] = t[G % 4]; }",
        {"i <= 3"},
    ),
    "distinct": ("(global int *v, global const uint *at) { v[at[G]]++; }", {"distinct(at)"}),
    "increasing": (
        """(global int *v, global const uint *starts) {
            for (uint i = starts[G]; i < starts[G + 1]; i++) v[i] = 1;
        }""",
        {"increasing(starts)"},
    ),
    "elements": (
        """(global int *v, global const uint *at) {
            int t[4] = {1, 2, 3, 4};
            v[G] = t[at[G]];
        }""",
        {"each(at) <= 3"},
    ),
    "one_sub_group": (
        "(global int *v) { if (get_sub_group_local_id() == 0) v[get_group_id(0)] = 1; }",
        {"local_size(0) <= sub_group_size()"},
    ),
    "sub_group_size": (
        """(global int *v) {
            int t[16] = {0};
            t[get_sub_group_local_id()] = 1;
            v[G] = t[G % 16];
        }""",
        None,
    ),
    "halving": (
        """(global int *v) {
            local int t[64];
            t[L] = 1;
            for (uint s = get_local_size(0) / 2; s > 0; s /= 2) {
                SYNC;
                if (L < s) t[L] += t[L + s];
            }
            if (L == 0) v[get_group_id(0)] = t[0];
        }""",
        {"local_size(0) <= 64"},
    ),
}

# Only an unreasonable contract would hide the race in each of these.
RACES = {
    "forgotten_group": "(global int *v) { v[L] = G; }",
    "forgotten_item": "(global int *v) { v[get_group_id(0)] = L; }",
    "forgotten_row": "(global int *v) { v[G] = Y; }",
    "missing_barrier": "(global int *v) { local int t[64]; t[L] = 1; v[G] = t[63 - L]; }",
    "missing_loop_barrier": """(global int *v) {
        local int t[64];
        t[L] = 1;
        SYNC;
        for (uint s = get_local_size(0) / 2; s > 0; s /= 2)
            if (L < s) t[L] += t[L + s];
        if (L == 0) v[get_group_id(0)] = t[0];
    }""",
    "needless_barrier": "(global int *v) { SYNC; v[get_group_id(0)]++; }",
    "far_neighbour": "(global int *v) { v[G] = v[G + 64]; }",
    "lax_guard": "(global int *v, uint w) { if (G <= w) v[Y * w + G] = G; }",
    "reversal": "(global int *v, uint n) { if (G < n) v[G] = v[n - 1 - G]; }",
    "stencil": "(global int *v, ulong a, ulong b) { v[G * a + Y * b] = v[(G + 1) * a + Y * b]; }",
    "flag": "(global int *v, int mode) { if (mode <= 0) v[0] = G; }",
    "masked_histogram": "(global int *v, global const uint *in) { v[in[G] & 255]++; }",
    "byte_histogram": "(global int *v, global const uchar *in) { v[in[G]]++; }",
}


def check_all(desk: Desk, kernels: dict[str, str]) -> dict[str, Json]:
    text = PRELUDE + "".join(kernels.values())
    results = desk.report(desk.save("k.cl", text))["results"]
    return dict(zip(kernels, results, strict=True))


def source(name: str, rest: str, clauses: list[str] | None = None) -> str:
    lines = "".join(f"// @Requires: {clause}\n" for clause in clauses or [])
    return f"{lines}kernel void k_{name}{rest}\n"


def test_each_kind_of_contract_is_inferred_and_suffices(desk: Desk) -> None:
    results = check_all(desk, {name: source(name, rest) for name, (rest, _) in CONTRACTS.items()})
    found = {name: result["proof"]["requires"] for name, result in results.items()}
    for name, (_, expected) in CONTRACTS.items():
        assert results[name]["limit"]["kind"] == "contract", name
        assert expected is None or set(found[name]) == expected, name
    pasted = [
        desk.save(f"{name}.cl", PRELUDE + source(name, rest, found[name]))
        for name, (rest, _) in CONTRACTS.items()
    ]
    for name, result in zip(CONTRACTS, desk.report(*pasted)["results"], strict=True):
        assert result["status"] == "pass", name


def test_no_contract_hides_a_race(desk: Desk) -> None:
    results = check_all(desk, {name: source(name, rest) for name, rest in RACES.items()})
    for name, result in results.items():
        assert (result["status"], "data_race" in finding_kinds(result)) == ("fail", True), name


def test_a_race_that_needs_inputs_to_coincide_is_no_finding(desk: Desk) -> None:
    rest = "(global int *v, uint a, uint b) { v[(G * a) ^ b] = G; }"
    (result,) = check_all(desk, {"xor": source("xor", rest)}).values()
    assert (result["status"], result["findings"]) == ("incomplete", [])


@pytest.mark.parametrize(
    ("rest", "lengths"),
    [
        ("(global int *v, int n) { int i = G; if (i < n) v[i] = 1; }", {"v": "n"}),
        (
            "(global int *v, global const int *in) { v[G] = in[2 * G + 1]; }",
            {"v": "global_size(0)", "in": "2 * global_size(0)"},
        ),
        (
            "(global int *v, global const int *at) { v[G] = at[at[G]]; }",
            {"v": "global_size(0)"},
        ),
    ],
)
def test_needed_lengths(desk: Desk, rest: str, lengths: dict[str, str]) -> None:
    (result,) = check_all(desk, {"lengths": source("lengths", rest)}).values()
    assert {each["buffer"]: each["elements"] for each in result["proof"]["lengths"]} == lengths


@pytest.mark.parametrize(
    ("clauses", "line"),
    [(["n > 4", "n < 2", "n != 7"], 2), (["each(at) > 4", "n > 0", "each(at) < 2"], 3)],
)
def test_the_clause_that_nothing_meets_is_named(desk: Desk, clauses: list[str], line: int) -> None:
    rest = "(global int *v, global const int *at, int n) { v[at[get_global_id(0)]] = n; }"
    (result,) = desk.report(desk.save("k.cl", source("never", rest, clauses)))["results"]
    assert (result["status"], result["error"]["line"]) == ("error", line)
