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
    "odd_halves": (
        """(global int *v, ulong pitch, uint n) {
            if (n % 2 != 0 && G == n / 2) v[Y * pitch + 2 * (n / 2)] = 1;
            if (G < n / 2) v[Y * pitch + G] = v[Y * pitch + G + n / 2] = 1;
        }""",
        {"pitch >= n"},
    ),
    "dense_row": (
        """(global char *v, ulong step, ulong pitch, uint n) {
            global int *p = (global int *)(v + Y * pitch + G * step);
            if (G < n) p[0] = p[n] = 1;
        }""",
        {"step == 4", "pitch >= 8 * n", "pitch % 4 == 0"},
    ),
    "chunks": (
        """(global int *v, ulong pitch, int width, int span) {
            int start = get_group_id(0) * span, end = min(start + span, width);
            for (int i = start + L; i < end; i += get_local_size(0)) v[Y * pitch + i] = 1;
        }""",
        {"pitch >= width"},
    ),
    "unpacked_row": (
        """(global int *v, ulong w, uint rows, ulong h) {
            size_t row = get_group_id(2) % rows + get_group_id(1);
            if (G < w) v[(get_group_id(2) / rows * h + row) * w + G] = 1;
        }""",
        {
            "local_size(1) == 1",
            "local_size(2) == 1",
            "num_groups(1) == 1",
            "h + 1 >= num_groups(1) + rows",
        },
    ),
    "unpacked_strides": (
        """(global int *v, ulong w, ulong h, ulong upper, ulong lower, uint n) {
            if (G < w * h) v[(Y / n * upper + Y % n * lower) * w * h + G] = 1;
        }""",
        {"lower > 0", "upper >= lower * n"},
    ),
    "two_layouts": (
        """(global int *v, ulong a, ulong b, ulong far) {
            v[Y * a + G] = 1;
            v[far + Y * b + G] = 2;
        }""",
        {
            "global_size(0) <= a",
            "global_size(0) <= b",
            "a + far >= global_size(0) + a * global_size(1)",
        },
    ),
    "loaded_column": (
        "(global int *v, global const uint *at, ulong w) { v[G * w + at[G]]++; }",
        {"each(at) < w"},
    ),
    "runs": (
        """(global int *v, global const uint *starts) {
            if (starts[Y] + G < starts[Y + 1]) v[starts[Y] + G] = 1;
        }""",
        {"increasing(starts)"},
    ),
    "lanes_fill": (
        """(global int *v, uint n) {
            local int t[64];
            uint lane = get_sub_group_local_id();
            if (lane < n && get_sub_group_id() == 0) t[lane] = 1;
            SYNC;
            for (uint i = 0; i < n; i++) v[G] += t[i];
        }""",
        {
            "local_size(0) % sub_group_size() == 0",
            "n <= sub_group_size()",
            "sub_group_size() <= 64",
        },
    ),
    "last_lane": (
        """(global int *v) {
            local int t[4];
            if (get_sub_group_local_id() == get_sub_group_size() - 1) t[get_sub_group_id()] = 1;
            SYNC;
            if (L < get_num_sub_groups()) v[G] = t[L];
        }""",
        {"local_size(0) <= 4 * sub_group_size()"},
    ),
    "clamped_step": (
        """(global int *v, ulong step, ulong pitch, uint n) {
            uint items = min(n, (uint)get_local_size(0));
            for (uint i = L; L < items && i < n; i += items) v[Y * pitch + i * step] = 1;
        }""",
        {"num_groups(0) == 1", "pitch >= step * n", "step > 0"},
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
    "small_group": (
        """(global int *v, local int *t) {
            t[L] = 1;
            SYNC;
            if (L == 0) v[get_group_id(0)] = t[0] + t[1];
        }""",
        {"local_size(0) >= 2"},
    ),
    "filled": (
        """(global int *v, local int *t, uint n) {
            t[L] = 1;
            SYNC;
            for (uint i = 0; i < n; i++) v[G] += t[i];
        }""",
        {"local_size(0) >= n"},
    ),
    "filled_square": (
        """(global int *v, local int *t, ushort n) {
            uint l = get_local_id(1) * get_local_size(0) + L;
            if (l < n * n) t[l] = 1;
            SYNC;
            for (int i = 0; i < n * n; i++) v[Y * get_global_size(0) + G] += t[i];
        }""",
        None,
    ),
    "tile_side": (
        """(global int *v, uint pitch, uint side) {
            v[(get_group_id(0) * side + L) * pitch + get_group_id(1) * side + get_local_id(1)] = 1;
        }""",
        {"local_size(0) <= side", "local_size(1) <= side", "pitch >= num_groups(1) * side"},
    ),
    "halo": (
        """(global int *v, local int *t) {
            t[L] = 1;
            if (L < 3) t[get_local_size(0) + L] = 1;
            SYNC;
            v[G] = t[L + 3];
        }""",
        {"local_size(0) >= 3"},
    ),
    "row_above": (
        """(global int *v, int row, int n) {
            int i = G;
            if (i < n) v[row * n + i] = v[(row - 1) * n + i];
        }""",
        {"row > 0"},
    ),
    "masked_id": (
        "(global int *v) { local int t[32]; t[G & 31] = 1; SYNC; v[G] = t[G & 31]; }",
        {"local_size(0) <= 32"},
    ),
    "table": (
        "(global int *v, uint n) { for (uint i = 1; i < n; i++) v[G] += v[i * 256 + G]; }",
        {"global_size(0) <= 256"},
    ),
    "doubling": (
        """(global int *v, uint n) {
            int t[64] = {0};
            for (uint s = n; s > 0; s /= 2) t[(s ^ 1) & ~1]++;
            v[G] = t[G % 64];
        }""",
        None,
    ),
    "interleaved": (
        """(global int *v, local int *t) {
            t[L] = 1;
            for (uint s = 1; s < get_local_size(0); s *= 2) {
                SYNC;
                uint i = 2 * s * L;
                if (i < get_local_size(0)) t[i] += t[i + s];
            }
            if (L == 0) v[get_group_id(0)] = t[0];
        }""",
        {"power_of_two(local_size(0))", "local_size(0) <= 1024"},
    ),
    "tree": (
        """(global int *v, local int *t, int n) {
            int l = L, step = 1;
            t[2 * l] = t[2 * l + 1] = 1;
            for (int s = n / 2; s > 0; s /= 2, step *= 2) {
                SYNC;
                if (l < s) t[step * (2 * l + 2) - 1] += t[step * (2 * l + 1) - 1];
            }
            for (int s = 1; s < n; s *= 2) {
                step /= 2;
                SYNC;
                if (l < s) t[step * (2 * l + 1) - 1] += t[step * (2 * l + 2) - 1];
            }
            SYNC;
            v[G] = t[l];
        }""",
        {"power_of_two(local_size(0))", "local_size(0) <= 1024", "n == 2 * local_size(0)"},
    ),
    "padded": (
        """(global int *v, local int *t, uint n) {
            if (G >= n) return;
            if (get_group_id(0) * get_local_size(0) + get_local_size(0) - 1 - L < n) t[L] = 1;
            else t[L] = 0;
            SYNC;
            v[G] = t[0];
        }""",
        {"n % local_size(0) == 0"},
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
    "forgotten_height": """(global int *v, ulong w) {
        if (G < w) v[(get_group_id(2) + get_group_id(1)) * w + G] = G;
    }""",
    "shared_by_sub_groups": """(global int *v) {
        local int t[128];
        uint lane = get_sub_group_local_id();
        t[lane] = 1;
        SYNC;
        if (lane == 0) v[2 * get_group_id(0) + get_sub_group_id()] = t[0];
    }""",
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
    "short_step": "(global int *v, int n) { v += G; for (int i = 0; i < n; i++) *v++ = G; }",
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


def test_a_clause_says_what_goes_wrong_without_it(desk: Desk) -> None:
    expected = {
        "array": "an access to `t` may be out of bounds",
        "one_group": "two items may race on `v`",
        "filled": "a part of `t` may be read that nothing has written",
        "whole_groups": "some items may miss a barrier or a collective that others wait at",
    }
    results = check_all(desk, {name: source(name, CONTRACTS[name][0]) for name in expected})
    found = {name: each["proof"]["without"][0]["message"] for name, each in results.items()}
    assert found == expected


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
