"""Blocks that share a binding, and the lengths of a shader's buffers."""

import pytest

from support.checker_cli import finding_kinds

VIEWS = """// @Launch: global=4
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Head { uint count; uint spare; };
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 0) buffer Quads { uvec4 quads[]; };
layout(binding = 0) buffer List { uvec4 head; uint tail[]; } list;
layout(set = 1, binding = 0) buffer Out { uint o[]; };
void main() {
    uint l = gl_LocalInvocationID.x;
    BODY
}
"""
READS = "o[l] = uint[](count, words[5], quads[1].z, list.tail[3])[l];"
LENGTHS = "o[l] = uint[](0, words.length(), quads.length(), list.tail.length())[l];"


def gives(values):
    return "forall (" + " and ".join(f"o[{i}] == {each}" for i, each in enumerate(values)) + ")"


@pytest.fixture
def check(check_shader):
    def one(body, inputs, *options):
        text = f"// @Input: o = zeros(4), {inputs}\n" + VIEWS.replace("BODY", body)
        return check_shader(text, *options)

    return one


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
@pytest.mark.parametrize(
    ("body", "inputs", "values"),
    [
        (READS, "words = iota(8)", (0, 5, 6, 7)),
        (READS, "quads = {{9, 0, 0, 0}, {4, 5, 6, 7}}", (9, 5, 6, 7)),
        (READS, "list = {{9, 0, 0, 0}, iota(4)}", (9, 1, 2, 3)),
        (READS, "words = fill(8, 3), quads = fill(2, 3), count = 3", (3, 3, 3, 3)),
        (LENGTHS, "quads = zeros(3)", (0, 12, 3, 8)),
        (LENGTHS, "words = zeros(3)", (0, 3, 0, 0)),
    ],
)
def test_any_block_states_the_buffer(check, body, inputs, values, engine):
    result = check(body, inputs, "--output", gives(values), "--engine", engine)
    assert result["status"] == "pass"


def test_a_stated_part_stays_in_an_open_buffer(check):
    result = check("o[l] = words[0];", "count = 77", "--output", gives([77] * 4))
    assert result["condition"]["holds"] is True


def test_an_option_wins_through_another_block(check):
    options = ["--input", "count = 9", "--output", gives((9, 5, 6, 7))]
    assert check(READS, "words = iota(8)", *options)["status"] == "pass"


def test_a_condition_may_name_any_block(check):
    claim = "forall (count == 1 and words[1] == 2 and quads[0].w == 4 and list.head.z == 3)"
    assert check("words[l] = l + 1u;", "quads = zeros(1)", "--output", claim)["status"] == "pass"


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("words[l] = quads[0][3u - l];", {"data_race"}),
        ("words[l] = quads[0][l] + 1u;", set()),
        ("o[l] = quads[1].x;", {"out_of_bounds"}),
    ],
)
def test_faults_through_two_blocks(check, body, kinds, engine):
    result = check(body, "words = zeros(4)", "--engine", engine)
    assert finding_kinds(result) - {"uninitialized_read"} == kinds


def test_an_allowance_may_name_any_block(check):
    result = check("if (l < 2u) count = 1u;", "words = zeros(4)", "--allow", "data_race quads")
    assert (result["status"], result["warnings"]) == ("pass", [])


@pytest.mark.parametrize(
    ("inputs", "options", "words"),
    [
        ("words = zeros(4), quads = zeros(4)", [], "both 16 and 64 bytes"),
        ("words = iota(4), quads = zeros(1)", [], "differ at byte 4"),
        ("words = zeros(1), spare = 0", [], "past the end"),
        ("words = zeros(1)", ["--output", "forall (spare == 0)"], "past the end"),
    ],
)
def test_statements_that_contradict(check, inputs, options, words):
    assert words in check("", inputs, *options)["error"]["message"]


def test_blocks_of_shared_memory_overlap(check_shader):
    text = """#version 450
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Out { uint o[]; };
shared Pair { uvec2 pair; };
shared Words { uint words[4]; };
void main() {
    uint l = gl_LocalInvocationID.x;
    words[l] = l + 1u;
    barrier();
    o[l] = pair[1u - l];
}
"""
    options = ["--global", 2, "--input", "o = zeros(2)", "--output", gives((2, 1))]
    assert check_shader(text, *options, target="vulkan1.2")["status"] == "pass"
    racy = check_shader(text.replace("barrier();", ""), *options, target="vulkan1.2")
    assert "data_race" in finding_kinds(racy)


GUARDED = """// @Launch: global=8
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer A { uint a[]; };
layout(binding = 1) buffer B { uint b[]; };
void main() {
    if (gl_GlobalInvocationID.x >= a.length())
        return;
    barrier();
    b[gl_GlobalInvocationID.x] = b.length();
}
"""


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
@pytest.mark.parametrize(
    ("inputs", "status"),
    [("b = zeros(8)", "incomplete"), ("a = zeros(8)", "pass"), ("a = zeros(5)", "fail")],
)
def test_only_an_unstated_length_is_open(check_shader, inputs, status, engine):
    assert check_shader(GUARDED, "--input", inputs, "--engine", engine)["status"] == status


def test_an_array_of_open_buffers_is_refused(check_shader):
    text = "#version 450\nlayout(binding = 0) buffer A { uint a[]; } all[2];\n"
    result = check_shader(text + "void main() { all[1].a[0] = 1u; }\n")
    assert "array of buffers" in result["error"]["message"]
