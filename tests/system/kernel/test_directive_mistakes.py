"""A directive is honoured or is an error, and so is a launch that OpenCL would refuse."""

import pytest

from support.checker_cli import Json, finding_kinds
from support.litmus_text import Desk, c_test, without_marker

KERNEL = """
typedef struct { char tag; int value; } pair;
typedef struct __attribute__((packed)) { char tag; int value; } packed_pair;
constant int scale = 2;
kernel void k(global int *out, global char *bytes, global float4 *wide, global pair *pairs,
              global packed_pair *packed, local int *tile, int n, image2d_t picture, sampler_t s) {
  local int own;
  own = scale;
  out[0] = 1;
}
"""
TWO_KERNELS = """
kernel void first(global int *a, int n) { a[0] = 1; }
kernel void second(global int *b, int n) { b[0] = 1; }
kernel void third(global int *c) { c[0] = 1; }
"""
ONE = "// @Launch: global=1 local=1\n"
OUTPUT = "// @Output: forall (out[0] == 1)\n"
OWN_CELL = "kernel void k(global int *out) { out[get_global_id(0)] = 1; }\n"
LLVM = """
target triple = "spir64"
define spir_kernel void @k() #0 {
  ret void
}
attributes #0 = { "uniform-work-group-size"="%s" }
"""


def results(desk: Desk, text: str, *options: object, name: str = "k.cl") -> list[Json]:
    found: list[Json] = desk.report(desk.save(name, text), *options)["results"]
    return found


def assert_error(desk: Desk, marked: str, words: str, name: str = "k.cl") -> None:
    """The first result is an error at the `§`."""
    text, *position = without_marker(marked)
    error = results(desk, text, name=name)[0]["error"]
    assert [error["file"], error["line"], error["column"]] == [name, *position]
    assert words in error["message"]


@pytest.mark.parametrize(
    "lines",
    [
        OUTPUT + "//    §and (out[1] == 42)",
        OUTPUT + "// §And out[1] == 42",
        OUTPUT + "//\n// §|| not out[1] < n, which matters",
        OUTPUT + "// §out[1] == 42 and pairs[0].tag != 1",
        OUTPUT + "/* §and out[1] == 42 */",
        "// @Output:\n// §forall (out[0] == 1)",
        "// @Output: forall (out[0] == 1 and\n// §out[1] == 1)",
        "// @Filter: out[0] == 1\r\n//\t§&& out[1] == 2 // and a remark",
        "// @Input: out = zeros(4),\n// §n = 4, tile = local(2)",
        "// @Input: out = zeros(4)\n// §, bytes = {1, 2}",
        "// @Input: out = {1, 2,\n// §3, 4}",
        "// @Input: s = CLK_ADDRESS_CLAMP\n// §| CLK_FILTER_LINEAR",
        "// @Launch: global=8\n// §local=4 subgroup=2",
        "// @Allow: data_race\n// §out",
        "// @Allow: data_race out\n// §out_of_bounds bytes own",
        "// @Options: -DA=1\n// §-D B=2 -cl-std=CL1.2",
    ],
)
def test_a_wrapped_line_is_an_error(desk: Desk, lines: str) -> None:
    assert_error(desk, lines + KERNEL, "cannot be wrapped")


def test_prose_stays_a_comment(desk: Desk) -> None:
    text = """
    /** @Input: the buffer to fill
     *  @Output: one in its first cell
     *  @kernel k */
    // @Options: -DA=1
    // -DA=2 would do as well
    // @Launch: global=1 local=1
    // local=1 is enough here
    // @Input: out = zeros(2)
    // n = number of elements
    // @Input: n = 4
    // n = 4, so each item has one
    // @Input: n = 4
    // n = 4, 2nd try
    // @Input: n = 4
    // (see the host's code)
    // @Allow: data_race out
    // data_race on out is intended
    // @Filter: n == 4
    // 0 + 1 + 3 = 4
    // @Output: forall (out[0] == 1)
    // and nothing else is written, or so we hope
    // Input: a buffer
    // was: @Launch: global=8
    // @Output: forall (out[1] == 0) // and out[1] == 1

    // out[0] == 2
    #if 0
    #error this can't be // Output: none
    #endif"""
    [result] = results(desk, text + KERNEL)
    assert (result["status"], result["condition"]["holds"]) == ("pass", True)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("/* §@Input: n = 4 */", "`//` comment"),
        ("/**\n * §@Filter: out[0] == 1\n */", "`//` comment"),
        ("int f(void); /*! §@allow data_race */", "`//` comment"),
        ("/* §@Options: -DA */", "`//` comment"),
        ("/* §@Kernel: k */", "`//` comment"),
        ("// §@output forall (out[0] == 1)", "write `@Output:`"),
        ("// §@ Launch: global=1", "write `@Launch:`"),
        ("// §@assert: forall (out[0] == 1)", "write `@Output:`"),
        ("// §Output: exists (out[0] == 1)", "write `@Output:`"),
        ("// §Input: n = 4\n" + ONE, "write `@Input:`"),
        ("// * §@Input: n = 4", "start its comment"),
        ("// 1. §@Input: n = 4", "start its comment"),
        ("// \u200b§@Input: n = 4", "start its comment"),
        ("// @Input: n = 4 // §@Output: forall (n == 3)", "line of its own"),
        ("// @Output: forall (out[0] == 1) §as expected", "end of the line"),
        ("// @Output: forall (out[0] == 1)§\0 and out[0] == 2", "end of the line"),
        ("// @Output: forall (§%typo == 0)", "no argument or variable"),
        ("// @Launch: global=4\n// @Launch: local=2 §global=8", "line 1 gives another size"),
        ("// @Launch: global=4\n// @Config: §1, 1, 2", "another size"),
        ("// @Input: n = 1, §n = 2", "another value"),
        ("// @Options: -DA=1\n// @Options: §-DA=2", "contradicts"),
        ("// @Input: §scale = 3", "constant variable"),
        ("// @Input: §own = 3", "local variable"),
        ("// @Launch: §global=4,4 local=2", "fewer dimensions"),
        ("// @Launch: §global=4 local=2,2", "more dimensions"),
        ("// @Input: tile = §local(0)", "size 0"),
        ("// @Input: out = §zeros(0)", "size 0"),
        ("// @Input: out = §{}", "size 0"),
        ("// @Input: tile = §zeros(4)", "local(N)"),
        ("// @Input: tile = §NULL", "local(N)"),
        ("// @Input: wide = §alias(out, 1)", "aligned to 16"),
        ("// @Input: pairs = §alias(bytes, 2)", "aligned to 4"),
        ("// @Input: bytes = NULL, out = §alias(bytes, 0)", "NULL"),
        ("// @Input: picture = image(2, 2, §2, rgba8, 0)", "two dimensions"),
        ("// @Input: s = CLK_ADDRESS_CLAMP | §CLK_ADDRESS_CLAMP_TO_EDGE", "one addressing mode"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_line_that_cannot_be_honoured_is_an_error(desk: Desk, lines: str, words: str) -> None:
    assert_error(desk, lines + KERNEL, words)


def test_a_kernels_own_lines_win_and_aligned_aliases_work(desk: Desk) -> None:
    text = """
    // @Options: -DA=1 -UA
    // @Launch: global=8 local=8
    // @Input: n = 1, packed = alias(bytes, 1), wide = alias(out, 4)
    // @Kernel: k
    // @Options: -DA=2
    // @Config: 1, 1, 1
    int after_code = A; // @Input: n = 2
    // @Output: forall (n == 2 and after_code == 2)"""
    [result] = results(desk, text + KERNEL)
    assert (result["status"], result["condition"]["holds"]) == ("pass", True)


def test_some_kernel_must_take_a_shared_condition(desk: Desk) -> None:
    for line in ("@Output: forall (a[0] == 1 and §b[0] == 1)", "@Filter: a[0] < §b[0]"):
        assert_error(desk, f"// {line}\n{ONE}{TWO_KERNELS}", "no kernel has all")
    text = ONE + "// @Input: n = 2\n// @Output: forall (n == b[0])" + TWO_KERNELS
    assert [each["status"] for each in results(desk, text)] == ["pass", "fail", "pass"]


@pytest.mark.parametrize(
    "option", ["--output=forall (c[0] == 2)", "--input=c = {1}", "--allow=data_race c"]
)
def test_an_option_must_apply_to_something(desk: Desk, option: str) -> None:
    chosen = results(desk, ONE + TWO_KERNELS, "--kernel=first", "--kernel=second", option)
    assert [each["status"] for each in chosen] == ["error", "error"]
    done = desk.checker.run("check", desk.save("t.litmus", c_test("")), option, cwd=desk.folder)
    assert done.returncode == 2 and "are for kernels" in done.stderr


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
def test_a_filter_that_nothing_meets_fails(desk: Desk, engine: str) -> None:
    [result] = results(desk, ONE + "// @Filter: out[0] == 2\n" + OWN_CELL, "--engine", engine)
    assert (result["status"], finding_kinds(result)) == ("fail", {"no_execution"})
    assert "line 2, column 13" in result["findings"][0]["why"]


def test_a_directive_in_a_header_is_an_error_if_that_is_included(desk: Desk) -> None:
    desk.save("h.h", "// @Function: none\n// @Input: anything\n  // @Output: forall (false)\n")
    error = results(desk, '#include "h.h"\n' + ONE + OWN_CELL)[0]["error"]
    assert (error["file"], error["line"], error["column"]) == ("h.h", 3, 6)
    assert "included file" in error["message"]
    [unused] = results(desk, '#if 0\n#include "h.h"\n#endif\n' + ONE + OWN_CELL)
    assert unused["status"] == "pass"


def test_a_compiled_module_takes_no_macros(desk: Desk) -> None:
    assert_error(desk, "; @Options: §-DA=1" + LLVM % "false", "no effect", "k.ll")


@pytest.mark.parametrize(
    ("name", "text", "is_refused"),
    [
        ("k.cl", OWN_CELL, False),
        ("k.cl", "// @Options: -cl-std=CL3.0\n" + OWN_CELL, False),
        ("k.cl", "// @Options: -cl-std=CL1.1\n" + OWN_CELL, True),
        ("k.cl", "// @Options: -cl-uniform-work-group-size\n" + OWN_CELL, True),
        ("k.cl", "constant int pipe = 1;\n" + OWN_CELL, True),
        ("k.ll", LLVM % "false", False),
        ("k.ll", LLVM % "true", True),
        ("k.ll", "; @Options: -cl-uniform-work-group-size" + LLVM % "false", True),
    ],
    ids=range(8),
)
def test_groups_must_be_uniform_where_opencl_says(
    desk: Desk, name: str, text: str, is_refused: bool
) -> None:
    [result] = results(desk, text, "--global=6", "--local=4", name=name)
    assert result["status"] == ("error" if is_refused else "pass")
    assert not is_refused or "no multiple" in result["error"]["message"]


def test_a_required_size_must_divide_too_and_a_guessed_one_does(desk: Desk) -> None:
    lines = "// @Options: -cl-std=CL1.2\n// @Launch: §global=6\n"
    required = "__attribute__((reqd_work_group_size(4, 1, 1)))\n"
    assert_error(desk, lines + required + OWN_CELL, "no multiple")
    uneven = "kernel void k(global int *x) { if (6 % get_local_size(0) || get_local_size(0) * "
    uneven += "get_num_groups(0) != 6) x[0] = 1; }"
    assert results(desk, without_marker(lines)[0] + uneven)[0]["findings"] == []
