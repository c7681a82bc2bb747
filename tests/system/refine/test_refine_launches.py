"""`refine` runs each version with the groups, sub-groups and bindings that it declares."""

import pytest

from support.cli_samples import write_files

STATED = "// @Launch: global=16 local=16\n// @Input: out = zeros(16)\n"
GLOBAL_ONLY = STATED.replace(" local=16", "")


def kernel(value, group=None, sub_group=None):
    attributes = f"__attribute__((reqd_work_group_size({group}, 1, 1)))\n" if group else ""
    if sub_group:
        attributes += f"__attribute__((intel_reqd_sub_group_size({sub_group})))\n"
    return f"{attributes}kernel void k(global uint *out) {{ out[get_global_id(0)] = {value}; }}\n"


def shader(body, size="local_size_x = 4", blocks=(("a", 0), ("o", 1))):
    text = f"#version 450\nlayout({size}) in;\n"
    for name, binding in blocks:
        text += f"layout(binding = {binding}) buffer B{name} {{ uint {name}[]; }};\n"
    return text + f"void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}\n"


@pytest.fixture
def refine(phasecheck, tmp_path):
    def compare(before, after, kind="cl"):
        write_files(tmp_path, {f"a.{kind}": before, f"b.{kind}": after})
        [result] = phasecheck.document("refine", f"a.{kind}", f"b.{kind}", cwd=tmp_path)["results"]
        return result

    return compare


LOCAL, GLOBAL, LANE = "get_local_id(0)", "get_global_id(0)", "get_sub_group_local_id()"

KERNELS = {
    "other group": (STATED + kernel(LOCAL), kernel(LOCAL, group=8), "fail"),
    "other group, unseen": (STATED + kernel(GLOBAL), kernel(GLOBAL, group=8), "pass"),
    "two required groups": (kernel(LOCAL, group=4), kernel(LOCAL, group=6), "fail"),
    "a newly required group": (GLOBAL_ONLY + kernel(LOCAL), kernel(LOCAL, group=8), "pass"),
    "other sub-group": (STATED + kernel(LANE, sub_group=16), kernel(LANE, sub_group=8), "fail"),
    "a newly required sub-group": (STATED + kernel(LANE), kernel(LANE, sub_group=8), "pass"),
    "a dropped sub-group": (STATED + kernel(LANE, sub_group=16), kernel(LANE), "incomplete"),
    "every sub-group": (STATED + kernel(LANE), kernel(f"{LANE} + 0"), "pass"),
    "only wide sub-groups": (STATED + kernel(LOCAL), kernel(LANE), "incomplete"),
    "no sub-group": (STATED + kernel(LANE), kernel(f"{LANE} + 1"), "fail"),
}


@pytest.mark.parametrize(("before", "after", "status"), KERNELS.values(), ids=KERNELS)
def test_kernels(refine, before, after, status):
    assert refine(before, after)["status"] == status


def test_the_sub_groups_with_which_two_versions_differ_are_named(refine):
    assert "with 4 and 8 only" in refine(STATED + kernel(LOCAL), kernel(LANE))["limit"]["message"]


def test_code_that_the_stated_inputs_never_reach_gets_a_warning(refine):
    result = refine(STATED + kernel("1"), kernel(f"{GLOBAL} < 99 ? 1 :\nout[0]"))
    [warning] = result["warnings"]
    assert (result["status"], warning["file"]) == ("pass", "b.cl")
    assert "line 2" in warning["message"]


INPUTS = "// @Launch: global=8\n// @Input: a = iota(8), o = zeros(8)\n"
COPY, RANK = "o[i] = a[i];", "o[i] = gl_LocalInvocationID.x;"
PUSHED = "layout(push_constant) uniform P { uint x, y; };\nvoid main"
DIFFERENCE = shader("o[i] = x - y;").replace("void main", PUSHED)
OPEN_GROUP = "local_size_x_id = 0"

SHADERS = {
    "swapped bindings": (shader(COPY), shader(COPY, blocks=(("a", 1), ("o", 0))), "fail"),
    "other set": (shader(COPY), shader(COPY).replace("binding = 0", "set=1, binding=0"), "error"),
    "other order": (shader(COPY), shader(COPY, blocks=(("o", 1), ("a", 0))), "pass"),
    "other names": (shader(COPY), shader("a[i] = o[i];", blocks=(("o", 0), ("a", 1))), "pass"),
    "a dropped input": (shader(COPY), shader("o[i] = i;", blocks=(("o", 1),)), "pass"),
    "a dropped output": (shader(COPY), shader("a[i] = i;", blocks=(("a", 0),)), "fail"),
    "one binding": (shader(COPY), shader(COPY, blocks=(("a", 1), ("o", 1))), "fail"),
    "other group": (shader(RANK), shader(RANK, "local_size_x = 8"), "fail"),
    "other group, unseen": (shader(COPY), shader(COPY, "local_size_x = 2"), "pass"),
    "partial group": (shader(COPY), shader(COPY, "local_size_x = 3"), "error"),
    "an open group": (shader(RANK), shader(RANK, OPEN_GROUP), "incomplete"),
    "a group that is now fixed": (shader(RANK, OPEN_GROUP), shader(RANK), "pass"),
    "swapped push constants": (
        "// @Input: x = 5, y = 3\n" + DIFFERENCE,
        DIFFERENCE.replace("x, y;", "y, x;"),
        "fail",
    ),
}


@pytest.mark.parametrize(("before", "after", "status"), SHADERS.values(), ids=SHADERS)
def test_shaders(refine, before, after, status):
    assert refine(INPUTS + before, after, "comp")["status"] == status


@pytest.mark.parametrize(
    ("directive", "options"),
    [
        ("// @Output: forall (o[0] == 1)\n", ()),
        ("// @Allow: data_race\n", ()),
        ("", ("--buffers",)),
    ],
    ids=["condition", "allowance", "buffers"],
)
def test_an_open_group_is_compared_on_all_of_memory(phasecheck, tmp_path, directive, options):
    before = INPUTS + directive + shader(COPY, OPEN_GROUP)
    after = shader("o[i] = i == 7 ? 0 : a[i];", OPEN_GROUP)
    write_files(tmp_path, {"a.comp": before, "b.comp": after})
    [result] = phasecheck.report("refine", "a.comp", "b.comp", *options, cwd=tmp_path)["results"]
    assert result["status"] == "fail"
    assert "o[7] = 0" in result["findings"][0]["message"]


def test_a_shaders_open_buffers_and_push_constants_get_their_own_values(refine):
    assert refine(DIFFERENCE, DIFFERENCE.replace("x - y", "y - x"), "comp")["status"] == "fail"
    assert refine(shader(COPY), shader(""), "comp")["status"] == "fail"
    assert refine(shader(COPY), shader(COPY), "comp")["limit"]["kind"] == "guess"
