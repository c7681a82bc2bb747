"""With a stated launch and open inputs, a kernel passes only if it does so for all inputs."""

from pathlib import Path

import pytest

from support.checker_cli import Checker

PRELUDE = """// @Launch: global=4 local=2 subgroup=2
#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define FIRST if (I == 0)
#define BIG (n > 1000)
constant sampler_t clamping = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
bool given(global int *p) { return p != 0; }
"""
ARGUMENTS = "global int *open, global int *out, int n, local int *t, read_only image2d_t picture"
CLAIM = "@Output: forall (out[0] == 0)"

# A body and a directive. Each is clean with the guesses, and not with some other inputs.
OPEN = {
    "compared": ("FIRST out[0] = BIG;", CLAIM),
    "selected": ("FIRST out[0] = select(0, 1, open[0] == 777);", CLAIM),
    "masked": ("FIRST out[0] = n & 0x100000;", CLAIM),
    "through_local": ("t[L] = BIG; barrier(CLK_LOCAL_MEM_FENCE); FIRST out[0] = t[1];", CLAIM),
    "merged_update": ("atomic_or(out, I == 3 && BIG);", CLAIM),
    "ordered_update": ("open[I] = atomic_max(out, (I == 3) * BIG);", CLAIM),
    "reduced": ("int sum = work_group_reduce_add(BIG); FIRST out[0] = sum;", CLAIM),
    "left_alone": ("", "@Output: forall (open[0] != 777)"),
    "one_byte_written": ("FIRST *(global char *)open = 0;", "@Output: forall (open[0] != 0x100)"),
    "filtered": ("FIRST out[0] = BIG;", "@Filter: out[0] == 0"),
    "exchanged": ("if (atomic_cmpxchg(out, n - 1000, 1) == 1) out[1] = I;", ""),
    "shuffled": ("out[I] = sub_group_shuffle(I, 5 * BIG);", ""),
    "broadcast": ("out[I] = work_group_broadcast(I, (size_t)(5 * BIG));", ""),
    "copied": (
        "event_t e = async_work_group_copy(t, out, 1 + 9 * BIG, 0); wait_group_events(1, &e);",
        "",
    ),
    "border": ("if (read_imagef(picture, clamping, (int2)(999, 0)).x != 0) out[0] = I;", ""),
    "image_size": ("if (get_image_width(picture) > 999) out[0] = I;", ""),
    "optional": ("if (!open) out[0] = I;", ""),
    "optional_in_call": ("if (!given(open)) out[0] = I;", ""),
}
CLOSED = {
    "overwritten": ("if (I == 3) open[0] = 5;", "@Output: forall (open[0] == 5)"),
    "beside_open": ("out[1 + I % 2 + I / 2 * 2] = n + open[I];", CLAIM),
    "counted": ("atomic_inc(out); open[I] = n;", "@Output: forall (out[0] == 4)"),
    "stated_pointer": ("if (!out) open[0] = I;", ""),
    "tile": ("t[L] = open[I]; barrier(CLK_LOCAL_MEM_FENCE); out[I] = t[1 - L];", ""),
}


@pytest.mark.parametrize(
    "options",
    [[], ["--no-batches"], ["--no-batches", "--merge-states=always"], ["--engine=enumerate"]],
    ids=["lockstep", "stateless", "stateful", "axiomatic"],
)
def test_only_what_no_input_can_change_passes(
    phasecheck: Checker, tmp_path: Path, options: list[str]
) -> None:
    text = PRELUDE + "// @Input: out = zeros(5)\n"
    for name, (body, directive) in (OPEN | CLOSED).items():
        text += (
            f"// @Kernel: {name}\n// {directive}\nkernel void {name}({ARGUMENTS}) {{ {body} }}\n"
        )
    (tmp_path / "k.cl").write_text(text)
    results = phasecheck.document("check", tmp_path / "k.cl", *options)["results"]
    statuses = {each["name"]: each["status"] for each in results}
    assert {name for name, status in statuses.items() if status == "pass"} == set(CLOSED)
    assert "error" not in statuses.values()
    for each in results:
        claims_all = any("holds for all inputs" in line for line in each["assumes"])
        assert claims_all == (each["name"] in CLOSED), each["name"]
