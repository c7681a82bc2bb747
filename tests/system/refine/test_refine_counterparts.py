"""`refine` ignores no kernel, launch or directive of the later file."""

import pytest

from support.cli_samples import write_files

STATED = "// @Launch: global=8 local=4\n// @Input: out = zeros(8)\n"


def kernel(value="1", name="k"):
    return f"kernel void {name}(global uint *out) {{ out[get_global_id(0)] = {value}; }}\n"


def launches(*values):
    return "".join(f"// @Kernel: k\n// @Options: -DN={value}\n" for value in values)


@pytest.fixture
def refine(phasecheck, tmp_path):
    def compare(before, after, *words, kind="cl"):
        write_files(tmp_path, {f"a/k.{kind}": before, f"b/k.{kind}": after})
        return phasecheck.document("refine", "a", "b", *words, cwd=tmp_path)["results"]

    return compare


def verdicts(results):
    return " ".join(f"{each['name']}:{each['status']}" for each in results)


TWO = kernel() + kernel(name="new")
RANK, LANE = kernel("get_local_id(0)"), kernel("get_sub_group_local_id()")
TILED = """kernel void k(global uint *out, local uint *t) {
    t[get_local_id(0) * STEP] = 1;
    out[get_global_id(0)] = t[get_local_id(0) * STEP];
}
"""
VARIABLE = "global {} v;\nkernel void k(global uint *out) {{ if (!get_global_id(0)) v = {}; }}\n"


def tiled(length, step):
    return f"{STATED}// @Input: t = local({length})\n#define STEP {step}\n{TILED}"


KERNELS = {
    "a new kernel": (STATED + kernel(), TWO, "k:pass new:error"),
    "a new kernel with directives": (STATED + kernel(), STATED + TWO, "k:pass new:error"),
    "a new listed kernel": (STATED + kernel(), "// @Kernel: new\n" + TWO, "k:pass new:error"),
    "a listed kernel that is absent": (
        STATED + kernel(),
        "// @Kernel: new\n" + kernel(),
        "k:pass new:error",
    ),
    "a new launch": (STATED + kernel(), launches(1, 2) + kernel("N"), "k:pass k:error"),
    "launches in order": (
        STATED + launches(1, 2) + kernel("N"),
        launches(1, 3) + kernel("N"),
        "k:pass k:fail",
    ),
    "fewer launches": (
        STATED + launches(1, 2) + kernel("N"),
        launches(1) + kernel("N"),
        "k:pass k:fail",
    ),
    "an unlisted kernel's options": (
        STATED + "// @Options: -DN=1\n" + kernel() + kernel("N", "new"),
        "// @Options: -DN=2\n// @Kernel: k\n" + kernel() + kernel("N", "new"),
        "k:pass new:fail",
    ),
    "a renamed kernel's options": (
        STATED + launches(1) + kernel("N"),
        "// @Kernel: new\n// @Options: -DN=2\n" + kernel("N", "new"),
        "k:fail",
    ),
    "its own group": (STATED + RANK, "// @Launch: local=8\n" + RANK, "k:fail"),
    "its own group, unseen": (STATED + kernel(), "// @Launch: local=2\n" + kernel(), "k:pass"),
    "a group for another size": (
        STATED + RANK,
        "// @Launch: global=32 local=16\n" + RANK,
        "k:error",
    ),
    "a group beyond the limit": (RANK, "// @Launch: local=4000000000\n" + RANK, "k:error"),
    "a group with more dimensions": (STATED + RANK, "// @Launch: local=4,2\n" + RANK, "k:error"),
    "a misspelt launch": (STATED + RANK, "// @Launch: locl=8\n" + RANK, "k:error"),
    "a wrapped launch": (STATED + RANK, "// @Launch: global=8\n//   local=8\n" + RANK, "k:error"),
    "its own sub-group": (
        STATED + "// @Launch: subgroup=4\n" + LANE,
        "// @Launch: subgroup=2\n" + LANE,
        "k:fail",
    ),
    "a larger tile": (tiled(4, 1), tiled(8, 2), "k:pass"),
    "a tile that is too small": (tiled(4, 1), tiled(2, 1), "k:fail"),
    "renamed arguments": (STATED + RANK, STATED + RANK.replace("out", "to"), "k:pass"),
    "a resized variable": (
        STATED + VARIABLE.format("int", 1),
        VARIABLE.format("long", 2),
        "k:incomplete",
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), KERNELS.values(), ids=KERNELS)
def test_kernels(refine, before, after, expected):
    assert verdicts(refine(before, after)) == expected


def test_options_win_over_the_later_file(refine):
    assert verdicts(refine(STATED + kernel(), TWO, "--kernel=k")) == "k:pass"
    assert verdicts(refine(STATED + RANK, "// @Launch: local=8\n" + RANK, "--local=2")) == "k:pass"
    assert verdicts(refine(tiled(4, 1), tiled(2, 1), "--input=t = local(4)")) == "k:pass"


def test_another_global_size_or_input_is_not_used_and_gets_a_warning(refine):
    [result] = refine(STATED + RANK, STATED.replace("8", "16") + RANK)
    assert result["status"] == "pass"
    assert [(each["file"], each["line"]) for each in result["warnings"]] == [
        ("b/k.cl", 1),
        ("b/k.cl", 2),
    ]


def scaled(name, number):
    return f"""#version 450
layout(local_size_x = 4) in;
layout(constant_id = {number}) const uint {name} = 2;
layout(binding = 0) buffer B {{ uint o[]; }};
void main() {{ o[gl_GlobalInvocationID.x] = {name}; }}
"""


@pytest.mark.parametrize(("name", "number", "status"), [("G", 1, "pass"), ("F", 2, "fail")])
def test_constants_pair_by_their_id(refine, name, number, status):
    before = "// @Launch: global=4\n// @Input: o = zeros(4), F = 3\n" + scaled("F", 1)
    assert verdicts(refine(before, scaled(name, number), kind="comp")) == f"main:{status}"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("// @Options: -I ../inc\n", ["old", "new"]),
        ("", ["old", "new", "-I", "old/inc", "-I", "new/inc"]),
        ("", ["old/src/k.cl", "./new/src/k.cl", "-I", "new/inc/", "-I", "old/inc"]),
        ("", ["old", "new", "--before", "old", "-I", "old/inc"]),
        ("", ["old", "new", "-I", "{}/old/inc", "-I", "{}/new/inc"]),
        ("", ["{}/old", "{}/new", "-I", "old/inc"]),
        ("", ["{}/old", "new", "-I", "{}/new/inc", "-I", "old/inc"]),
    ],
)
def test_each_version_gets_its_own_headers(phasecheck, server, tmp_path, line, words):
    text = "#include <value.h>\n" + kernel("VALUE")
    files = {"old/src/k.cl": STATED + line + text, "new/src/k.cl": text}
    files |= {"old/inc/value.h": "#define VALUE 1\n", "new/inc/value.h": "#define VALUE 2\n"}
    write_files(tmp_path, files)
    words = [word.format(tmp_path) for word in words]
    for place in ([], ["--server", f"http://{server.address}"]):
        [result] = phasecheck.document("refine", *words, *place, cwd=tmp_path)["results"]
        assert "can end with out[0] = 2" in result["findings"][0]["message"]


def test_a_required_group_wins_over_a_stated_one_with_a_warning(refine):
    required = "__attribute__((reqd_work_group_size(2, 1, 1))) "
    [result] = refine(STATED + kernel(), STATED + required + kernel())
    [warning] = result["warnings"]
    assert result["status"] == "pass" and "local size is not used" in warning["message"]
