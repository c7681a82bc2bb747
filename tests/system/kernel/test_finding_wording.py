"""A fault reads the same whichever search finds it.

Each program has so few items that both searches must choose the same ones to name.
"""

import pytest

from support.checker_cli import Json
from support.litmus_text import Desk, c_test, load, opencl_test, store

WORDS = ("kind", "location", "element", "message", "cause", "why", "fix")

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
SECOND = "get_local_id(0) == 1"

# The kind of finding, and the body of a kernel that two items run.
KERNELS = {
    "race": ("data_race", f"if ({SECOND})\n out[0] = 1;\nelse\n out[1] = out[0];"),
    "race across a barrier": (
        "data_race",
        f"if (!({SECOND})) out[0] = 1;\n{BARRIER}\nif ({SECOND}) out[1] = out[0];",
    ),
    "index": ("out_of_bounds", f"if ({SECOND}) out[4] = 1;"),
    "alignment": (
        "misaligned_access",
        f"if ({SECOND}) *(global int *)((global char *)out + 1) = 1;",
    ),
    "unwritten read": ("uninitialized_read", f"if ({SECOND}) out[0] = tile[1];"),
    "division": ("undefined_value", f"if ({SECOND}) out[0] = 7 / out[1];"),
    "copy": ("unawaited_copy", "async_work_group_copy(tile, out, 2, 0);"),
    "item that ends": ("barrier_divergence", f"if ({SECOND}) {BARRIER}"),
    "other barrier": ("barrier_divergence", f"if ({SECOND})\n {BARRIER}\nelse\n {BARRIER}"),
    "other call": ("barrier_divergence", f"if ({SECOND})\n meet();\nelse\n meet();"),
    "other turn": (
        "barrier_divergence",
        f"for (int i = 0; i < 2; i++)\n if (get_local_id(0) == i) {BARRIER}",
    ),
    "other arguments": (
        "barrier_divergence",
        "event_t done = async_work_group_copy(tile, out, 1 + get_local_id(0), 0);\n"
        "wait_group_events(1, &done);",
    ),
    "wait": ("deadlock", f"if ({SECOND})\n while (!atomic_load((global atomic_int *)out)) {{}}"),
    "filter": ("no_execution", "// @Filter: out[0] == 1"),
}

TESTS = {
    "race": ("data_race", c_test("*d = 1;", "int r = *d;")),
    "relaxed flag": (
        "data_race",
        opencl_test(f"*d = 1;\n{store('x', 1)}", f"if ({load('x')}) *d = 2;"),
    ),
    "index": ("out_of_bounds", c_test("a[2] = 1;", state="int a[2];")),
    "filter": ("no_execution", c_test(store("x", 1), question="filter (x = 2) exists (x = 1)")),
}


def assert_same_words(desk: Desk, name: str, kind: str) -> list[Json]:
    texts = {}
    for engine in ("enumerate", "explore"):
        [result] = desk.report(name, "--engine", engine, "--model", "opencl-phased")["results"]
        assert result["engine"] == engine
        assert kind in {finding["kind"] for finding in result["findings"]}
        texts[engine] = [{key: each.get(key) for key in WORDS} for each in result["findings"]]
    # Where two items wait at different barriers, only the general search reports both.
    for finding in texts["explore"]:
        assert finding in texts["enumerate"]
    return texts["explore"]


@pytest.mark.parametrize("case", KERNELS)
def test_both_searches_word_a_kernels_fault_alike(phasecheck, tmp_path, case):
    kind, body = KERNELS[case]
    desk = Desk(phasecheck, tmp_path)
    text = (
        "// @Launch: global=2 local=2\n// @Input: out = zeros(4)\n"
        f"void meet(void) {{ {BARRIER} }}\n"
        f"kernel void k(global int *out) {{\nlocal int tile[2];\n{body}\n}}\n"
    )
    findings = assert_same_words(desk, desk.save("k.cl", text), kind)
    if kind == "uninitialized_read":
        assert findings[0]["why"] and findings[0]["fix"]


@pytest.mark.parametrize("case", TESTS)
def test_both_searches_word_a_litmus_tests_fault_alike(phasecheck, tmp_path, case):
    kind, text = TESTS[case]
    desk = Desk(phasecheck, tmp_path)
    assert_same_words(desk, desk.save("t.litmus", text), kind)
