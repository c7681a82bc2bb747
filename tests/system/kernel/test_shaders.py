"""Vulkan compute shaders, from GLSL."""

import pytest

from support.checker_cli import finding_kinds
from support.cli_samples import write_files

SUMS = """// @Launch: global=64
// @Input: data = fill(64, 1), total = 0, n = 64, FACTOR = 3
// @Output: forall (total == 192)
#version 450
layout(local_size_x = 16) in;
layout(set = 0, binding = 0) readonly buffer Input { uint data[]; };
layout(set = 0, binding = 1) buffer Output { uint total; };
layout(push_constant) uniform Sizes { uint n; };
layout(constant_id = 0) const uint FACTOR = 2;
shared uint tile[16];
void main() {
    uint i = gl_LocalInvocationID.x, at = gl_GlobalInvocationID.x;
    tile[i] = at < n && at < data.length() ? data[at] * FACTOR : 0;
    barrier();
    for (uint s = 8; s > 0; s >>= 1) {
        if (i < s) tile[i] += tile[i + s];
        barrier(); // between rounds
    }
    if (i == 0) atomicAdd(total, tile[0]);
}
"""
RACY_SUMS = SUMS.replace("barrier(); // between rounds", "")
HANDOVER = """// @Launch: global=2
// @Input: data = 0, flag = 0, seen = 42
// @Output: forall (seen == 42)
#version 450
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 1) in;
layout(binding = 0) QUALIFIER buffer Box { uint data; uint flag; uint seen; };
void main() {
    if (gl_WorkGroupID.x == 0) {
        data = 42;
        atomicStore(flag, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
    } else if (atomicLoad(flag, gl_ScopeDevice, gl_StorageSemanticsBuffer,
                          gl_SemanticsAcquire) == 1) {
        seen = data;
    }
}
"""


def test_bindings_and_constants_reach_the_fast_search(check_shader):
    result = check_shader(SUMS)
    assert (result["status"], result["model"], result["engine"]) == ("pass", "vulkan", "explore")
    assert {"spirv:Shader", "builtin:LocalInvocationId"} <= set(result["capabilities"])
    assert check_shader(SUMS, "--input", "FACTOR = 4")["condition"]["holds"] is False


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
def test_both_searches_need_the_barrier(check_shader, engine):
    small = ["--engine", engine, "--global", 4, "--output", "forall (total == 12)"]
    clean, racy = (
        check_shader(text.replace("16", "4").replace("s = 8", "s = 2"), *small)
        for text in (SUMS, RACY_SUMS)
    )
    assert clean["status"] == "pass"
    assert "data_race" in finding_kinds(racy)


@pytest.mark.parametrize(
    ("qualifier", "races"), [("devicecoherent", False), ("workgroupcoherent", True), ("", True)]
)
def test_a_handover_needs_availability_at_its_scope(check_shader, qualifier, races):
    result = check_shader(HANDOVER.replace("QUALIFIER", qualifier))
    assert finding_kinds(result) == ({"data_race"} if races else set())
    assert result["complete"]


def test_merged_stores_have_the_outcomes_of_all_orders(check_shader):
    text = HANDOVER.split("void main")[0].replace("QUALIFIER", "") + (
        "void main() {\n"
        "    uint i = gl_WorkGroupID.x;\n"
        "    atomicStore(data, i % 3, gl_ScopeDevice, 0, 0);\n"
        "    if (i == 1) atomicStore(data, 7u, gl_ScopeDevice, 0, 0);\n"
        "    if (i > 1) atomicStore(flag, i, gl_ScopeDevice, 0, 0);\n"
        "}\n"
    )
    options = ["--global", 5, "--output", "exists (data == 7 and flag == 2)"]
    merged, whole = (
        check_shader(text, *options),
        check_shader(text, *options, "--engine", "enumerate"),
    )
    assert (merged["shortcut"], merged["executions"]) == ("merged_stores", 12)
    assert [each["state"] for each in merged["outcomes"]] == [
        each["state"] for each in whole["outcomes"]
    ]


def test_a_file_as_windows_saves_it(check_shader):
    result = check_shader(
        "\ufeff" + SUMS.replace("\n", "\r\n").replace("    ", "\u00a0"), name="Größe.COMP"
    )
    assert result["status"] == "pass"


@pytest.mark.parametrize(
    ("line", "words"), [("void f() { oops; }", "oops"), ('#include "other.glsl"', "include")]
)
def test_a_mistake_has_its_line(check_shader, line, words):
    error = check_shader(f"#version 450\n{line}\nvoid main() {{}}\n")["error"]
    assert words in error["message"]
    assert error["line"] == 2


@pytest.mark.parametrize(
    ("after", "status"),
    [
        (SUMS.replace("at < n &&", "n > at &&"), "pass"),
        (RACY_SUMS, "fail"),
        (SUMS.replace("s = 8", "s = 4"), "fail"),
        (SUMS.replace("buffer Output", "buffer Other").replace("total", "sum"), "pass"),
    ],
    ids=["same", "racy", "other-sum", "other-names"],
)
def test_refinement_runs_each_version(phasecheck, tmp_path, after, status):
    write_files(tmp_path, {"a.comp": SUMS, "b.comp": after})
    [result] = phasecheck.report("refine", "a.comp", "b.comp", cwd=tmp_path)["results"]
    assert (result["status"], result["model"]) == (status, "vulkan")
