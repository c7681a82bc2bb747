"""How a kernel is told its launch, inputs and condition, and how its results come back."""

import struct
import zipfile

import pytest

from support.checker_cli import Json, finding_kinds
from support.litmus_text import Desk, without_marker

ONE = "// @Launch: global=1 local=1\n"
COPY = "kernel void copy(global int *in, global int *out, int n) { out[0] = in[0] + n; }\n"
RACY = "kernel void racy(global int *flag, global int *x) {\n  flag[0] = 1;\n}\n"
USES_HEADER = ONE + "kernel void k(global int *out) { out[0] = VALUE; }\n"

# Stores 5, plus its second argument, through its first.
ASSEMBLY = """
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %main "main"
%void = OpTypeVoid
%int = OpTypeInt 32 0
%five = OpConstant %int 5
%pointer = OpTypePointer CrossWorkgroup %int
%signature = OpTypeFunction %void %pointer %int
%main = OpFunction %void None %signature
%17 = OpFunctionParameter %pointer
%n = OpFunctionParameter %int
%entry = OpLabel
%sum = OpIAdd %int %five %n
OpStore %17 %sum
OpReturn
OpFunctionEnd
"""


def check_all(desk: Desk, text: str, *options: object, name: str = "k.cl") -> list[Json]:
    results: list[Json] = desk.report(desk.save(name, text), *options)["results"]
    return results


def check(desk: Desk, text: str, *options: object, name: str = "k.cl") -> Json:
    [result] = check_all(desk, text, *options, name=name)
    return result


def state(result: Json) -> Json:
    [outcome] = result["outcomes"]
    return dict(outcome["state"])


def test_inputs_are_laid_out_by_their_types(desk: Desk) -> None:
    text = """
    // @Input: a = {1, -2, 0xff}, f = fill(2, 1.5f), i = iota(3), z = zeros(1)
    // @Input: s = {{1, {2.5, 3.5}}, {4}}, by_value = {7, {8, 9}}, v = {1, 2}, table = {5, 6}
    typedef struct { char tag; float2 at; } point;
    global short table[3];
    kernel void k(global uchar *a, global float *f, global long *i, global int *z,
                  global point *s, point by_value, int2 v) {
      z[0] = by_value.tag + by_value.at.y * 10 + v.y * 100 + table[1] * 1000;
    }"""
    buffers = check(desk, ONE + text, "--buffers")["buffers"]
    assert {name: bytes.fromhex(digits) for name, digits in buffers.items()} == {
        "a": bytes([1, 254, 255]),
        "f": struct.pack("2f", 1.5, 1.5),
        "i": struct.pack("3q", 0, 1, 2),
        "z": struct.pack("i", 6297),
        "s": struct.pack("b7x2fb7x2f", 1, 2.5, 3.5, 4, 0, 0),
        "table": struct.pack("3h", 5, 6, 0),
    }


def test_conditions_know_members_floats_and_signs(desk: Desk) -> None:
    text = """
    // @Input: p = zeros(2), u = zeros(1), big = zeros(1), n = 3
    // @Output: forall (p[1].at.y == 0.1 and p[1].at.s0 > 1e30 and p[1].tag < 0 and n == 3)
    // @Output: not exists (u[0] < 5 or u[0] != -1 or big[0] < 1 or not count == 3)
    typedef struct { char tag; float2 at; } point;
    global int count;
    kernel void k(global point *p, global uint *u, global ulong *big, int n) {
      p[1].tag = -3; p[1].at = (float2)(INFINITY, 0.1f); u[0] = big[0] = -1; count = n;
    }"""
    result = check(desk, ONE + text)
    assert (result["status"], result["condition"]["holds"]) == ("pass", True)
    assert state(result) == {
        "p[1].at.y": 0.1,
        "p[1].at.s0": "inf",
        "p[1].tag": -3,
        "u[0]": 2**32 - 1,
        "big[0]": str(2**64 - 1),
        "count": 3,
    }


def test_each_configuration_gives_a_result(desk: Desk) -> None:
    text = """
    // @Launch: global=2 local=1
    // @Input: last = zeros(1)
    // @Kernel: k
    // @Output: exists (last[0] == 1)
    // @Kernel: k
    // @Output: exists (last[0] == 3)
    // @Kernel: k
    // @Output: forall (last[0] == 1)
    // @Kernel: k
    // @Filter: last[0] != 2
    // @Output: forall (last[0] == 1)
    // @Kernel: k
    // @Filter: last[0] == 9
    // @Kernel: absent
    kernel void k(global int *last) { atomic_xchg(last, get_global_id(0) + 1); }
    kernel void unlisted() {}"""
    results = check_all(desk, text)
    statuses = [result["status"] for result in results]
    assert statuses == ["pass", "fail", "fail", "pass", "fail", "error", "pass"]
    assert (results[4]["condition"], finding_kinds(results[4])) == (None, {"no_execution"})
    assert "k, unlisted" in results[5]["error"]["message"]


def test_shared_lines_may_name_another_kernels_arguments(desk: Desk) -> None:
    lines = "// @Input: in = {2}, n = 3, flag = {0}\n// @Output: forall (out[0] == 5)\n"
    copy, racy = check_all(desk, ONE + lines + COPY + RACY, "--input", "out = {0}")
    assert (copy["name"], copy["status"], state(copy)) == ("copy", "pass", {"out[0]": 5})
    assert (racy["name"], racy["status"], racy["condition"]) == ("racy", "pass", None)


def test_options_win(desk: Desk) -> None:
    text = """
    // @Options: -DBASE=1 -D KEPT=1000 -cl-std=CL2.0
    // @Launch: global=1 local=1
    // @Input: out = zeros(8), n = 1
    // @Output: forall (out[0] == 0)
    kernel void other() {}
    kernel void k(global int *out, int n) {
      out[get_global_id(0)] = KEPT + BASE + n * get_local_size(0) + __OPENCL_C_VERSION__;
    }"""
    options = ["--kernel=k", "--global=8", "--local=4", "--input=n = 2", "-DBASE=50"]
    result = check(desk, text, *options, "--cl-std=CL1.2", "--output=forall (out[7] > 0)")
    assert (result["status"], state(result)) == ("pass", {"out[7]": 1178})
    assert result["tools"]["compilers"].startswith("clang ")


def test_an_alias_overlaps(desk: Desk) -> None:
    text = """
    // @Launch: global=2 local=2
    // @Input: out = alias(in, 1), in = zeros(3)
    kernel void k(global int *in, global int *out) {
      out[get_global_id(0)] = in[get_global_id(0)];
    }"""
    [race] = check(desk, text)["findings"]
    assert (race["kind"], race["element"]) == ("data_race", "in[1]")
    apart = check(desk, text, "--input", "out = zeros(2)")
    assert apart["status"] == "pass" and "buffers do not overlap" in apart["assumes"]


def test_images_and_samplers(desk: Desk) -> None:
    text = """
    // @Input: a = image(2, 2, CL_RGBA CL_UNORM_INT8, {1, 0.2, 0, 1}), b = image(3, 1, r32ui, iota)
    // @Input: s = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, out = zeros(3)
    // @Output: forall (out[0] == 0.2 and out[1] == 0 and out[2] == 2)
    kernel void k(read_only image2d_t a, read_only image2d_t b, sampler_t s, global float *out) {
      out[0] = read_imagef(a, s, (int2)(1, 1)).y;
      out[1] = read_imagef(a, s, (int2)(2, 1)).x;
      out[2] = read_imageui(b, s, (int2)(2, 0)).x;
    }"""
    assert check(desk, ONE + text)["status"] == "pass"


def test_an_allowed_finding_is_shown_and_an_idle_allowance_is_named(desk: Desk) -> None:
    lines = "// @Launch: global=2 local=2\n// @Allow: data_race flag\n// @Allow: data_race x\n"
    result = check(desk, lines + RACY)
    [race] = result["findings"]
    assert (result["status"], race["allowed"], race["same_value"]) == ("pass", True, True)
    assert [warning["line"] for warning in result["warnings"]] == [3]
    assert check(desk, lines + RACY, "--allow", "data_race x")["status"] == "fail"


def test_the_published_form(desk: Desk) -> None:
    lines = "; @Input: %17={0}, %gone = {1}\n; @Input: %n = -6\n; @Output: forall (%17[0]==-1)"
    result = check(desk, lines + ASSEMBLY, name="t.spvasm")
    assert (result["status"], state(result)) == ("pass", {"%17[0]": -1})
    assert [(w["line"], w["column"]) for w in result["warnings"]] == [(1, 20)]
    two_groups = check(desk, "; @Config: 1, 1, 2\n" + lines + ASSEMBLY, name="t.spvasm")
    assert [race["cause"] for race in two_groups["findings"]] == ["different_work_groups"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("; §@Lanch: global=1", "write `@Launch:`"),
        ("; §@Input %n = 1", "write `@Input:`"),
        ("; §@Frobnicate: 1", "no directive"),
        ("; @Launch: global=§0", "from 1"),
        ("; @Launch: global=4 §locl=2", "`local`"),
        ("; @Launch: §global=8192,8192", "max-work-items"),
        ("; @Config: 1, 1§", "`,`"),
        ("; @Input: §é = 1", "no argument or variable `é`"),
        ("; @Input: %n = §4294967296", "32 bits"),
        ("; @Input: %n = §1.5", "does not fit"),
        ("; @Input: %n = {1, §2}", "only 1 value"),
        ("; @Input: %17 = §4", "a buffer"),
        ("; @Input: %17 = {1 §2}", "`}`"),
        ("; @Input: %17 = §local(4)", "local memory"),
        ("; @Input: %17 = alias(§%n, 0)", "no buffer"),
        ("; @Input: %17 = {0}\n; @Output: forall (%17[§1] == 0)", "has 1 element"),
        ("; @Output: §(%17[0] == 0)", "`forall`"),
        ("; @Output: forall (%17[0].§x == 0)", "no member"),
        ("; @Output: forall (§%n == 0)", "no value"),
        ("; @Output: forall (true)\n; @Output: §exists (true)", "cannot be combined"),
        ("; @Filter: " + "(" * 256 + "§true", "max-nesting"),
        ("; @Allow: §race %17", "data_race"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_has_its_position(desk: Desk, line: str, words: str) -> None:
    text, *position = without_marker(line)
    error = check(desk, text + ASSEMBLY, name="t.spvasm")["error"]
    assert [error["file"], error["line"], error["column"]] == ["t.spvasm", *position]
    assert words in error["message"]


def test_only_line_comments_are_directives_however_the_file_is_saved(desk: Desk) -> None:
    text = (
        "\ufeff//\t@Launch: global=1 local=1 // one item\n"
        "// @Author: Zoë\n/// @param in: a buffer\n/*\n// @Input: wrong = 1\n*/\n"
        'constant char note[] = "// @Input: wrong = 1";\n'
        "// @Input: in = {1}, out = {0}, n = 1\n// @Output: forall (out[0] == 2)\n" + COPY
    )
    result = check(desk, text.replace("\n", "\r\n"), name="K.CL")
    assert (result["status"], result["condition"]["line"]) == ("pass", 9)


def test_models_engines_and_diffs_for_each_kernel(desk: Desk) -> None:
    mixed = "kernel void mixed(global int *x) { x[0] = 1; atomic_inc(x); }\n"
    desk.save("k.cl", ONE + "// @Input: in = {1}, out = {0}, n = 1\n" + mixed + COPY)
    report = desk.report("k.cl", "--model", "opencl-phased,opencl")
    assert [(r["name"], r["engine"], r["status"]) for r in report["results"]] == [
        ("mixed", "explore", "pass"),
        ("mixed", "enumerate", "fail"),
        ("copy", "explore", "pass"),
        ("copy", "enumerate", "pass"),
    ]
    assert [(d["name"], d["same"]) for d in report["diffs"]] == [("mixed", False), ("copy", True)]
    refused = check(desk, ONE + COPY, "--model=opencl", "--engine=explore")
    assert "--engine enumerate" in refused["error"]["message"]


def test_a_model_with_no_race_passes_no_kernel(desk: Desk) -> None:
    model = desk.save("lax.cat", '"Lax"\nacyclic po | rf | co | fr as Order\n')
    result = check(desk, ONE + COPY, "--model", model)
    assert (result["status"], result["limit"]["kind"]) == ("incomplete", "model")


def test_a_finding_in_a_header_is_quoted_with_its_caller(desk: Desk) -> None:
    desk.save("lib/set.h", "void set(global int *x) {\n  *x = 1;\n}\n")
    body = '#include "set.h"\nkernel void k(global int *x) { set(x); }\n'
    [race] = check(desk, "// @Options: -I lib\n" + body, "--global=2", "--local=2")["findings"]
    assert sorted(access["global_id"] for access in race["accesses"]) == [[0], [1]]
    frames = [(f["function"], f["file"], f["line"]) for f in race["accesses"][0]["stack"]]
    assert frames == [("set", "lib/set.h", 2), ("k", "k.cl", 3)]
    text = desk.checker.run("check", "k.cl", "--global=2", "--local=2", cwd=desk.folder).stdout
    assert "    2 |   *x = 1;" in text and "k.cl:3:32: note: in set, called from here" in text


def test_a_header_outside_the_job_needs_an_option(desk: Desk) -> None:
    desk.save("value.h", "#define VALUE 1\n")
    text = '#include "../value.h"\n' + USES_HEADER
    error = check(desk, text, name="src/k.cl")["error"]
    assert (error["file"], error["line"]) == ("src/k.cl", 1)
    assert check(desk, text, "-I", ".", name="src/k.cl")["status"] == "pass"


def test_each_archive_has_its_own_headers_and_files_with_no_kernel_are_skipped(desk: Desk) -> None:
    for value in (1, 2):
        with zipfile.ZipFile(desk.folder / f"{value}.zip", "w") as archive:
            archive.writestr("a.cl", f"#define VALUE {value}\n")
            archive.writestr("k.cl", '#include "a.cl"\n' + USES_HEADER)
    report = desk.report("1.zip", "2.zip", "--output", "forall (out[0] > 0)")
    assert [state(result) for result in report["results"]] == [{"out[0]": 1}, {"out[0]": 2}]
    assert report["skipped"] == 2
    desk.save("only/a.cl", "int one() { return 1; }\n")
    assert desk.checker.run("check", "only", cwd=desk.folder).returncode == 2
