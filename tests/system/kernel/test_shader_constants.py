"""A shader's specialisation constants, the size of its groups, and what Vulkan can dispatch."""

import pytest

from support.checker_cli import finding_kinds

REVERSAL = """#version 450
layout(local_size_x_id = 0) in;
DECLARATIONS
layout(binding = 0) buffer O { uint o[]; };
shared uint t[LENGTH];
void main() {
    uint l = gl_LocalInvocationID.x;
    t[l] = l;
    barrier();
    o[gl_GlobalInvocationID.x] = t[LENGTH - 1u - l];
}
"""
BLOCK = "layout(constant_id = 0) const uint BLOCK = 32;"
BY_NAME = REVERSAL.replace("DECLARATIONS", BLOCK).replace("LENGTH", "BLOCK")
BY_SIZE = REVERSAL.replace("DECLARATIONS", "").replace("LENGTH", "gl_WorkGroupSize.x")
LAUNCH = ["--global", 64, "--input", "o = zeros(64)"]


def first_is(value):
    return ["--output", f"forall (o[0] == {value})"]


@pytest.mark.parametrize(
    ("text", "options", "size"),
    [
        (BY_NAME, [], 32),
        (BY_NAME, ["--input", "BLOCK = 8"], 8),
        (BY_NAME, ["--local", 16], 16),
        (BY_NAME, ["--local", 1], 1),
        ("// @Launch: local=4\n// @Input: BLOCK = 4\n" + BY_NAME, [], 4),
        ("// @Config: 4, 2, 8\n" + BY_SIZE, [], 8),
        (BY_SIZE.replace("local_size_x_id", "local_size_x = 16, local_size_x_id"), [], 16),
        (BY_NAME.replace("uint BLOCK", "int BLOCK"), ["--local", 2], 2),
    ],
)
def test_the_group_and_its_constant_are_one(check_shader, text, options, size):
    assert check_shader(text, *LAUNCH, *options, *first_is(size - 1))["status"] == "pass"


@pytest.mark.parametrize("target", ["vulkan1.0", "vulkan1.3"])
def test_a_binary_module_is_specialised_too(check_shader, target):
    """The newer target has LocalSizeId, and declares the constant three times."""
    text = BY_NAME.replace("t[BLOCK]", "t[gl_WorkGroupSize.x]")
    for options in (["--local", 8], ["--input", "BLOCK = 8"]):
        result = check_shader(text, *LAUNCH, *options, *first_is(7), target=target)
        assert result["status"] == "pass"


@pytest.mark.parametrize(
    "text",
    [
        BY_SIZE,
        BY_NAME.replace("= 32", "= 1"),
        BY_NAME.replace("local_size_x_id", "local_size_x = 16, local_size_x_id"),
    ],
    ids=["no-constant", "placeholder", "two-defaults"],
)
def test_a_size_that_nothing_sets_becomes_a_requirement(check_shader, text):
    clean = check_shader(text, *LAUNCH)
    assert (clean["status"], clean["limit"]["kind"]) == ("incomplete", "contract")
    assert not clean["findings"] and not clean["warnings"]
    [size] = clean["proof"]["requires"]
    assert size.startswith("local_size(0) == ") and not size.endswith(" 1")
    assert check_shader(text, *LAUNCH, "--requires", size)["status"] == "pass"
    racy = check_shader(text.replace("barrier();", ""), *LAUNCH)
    assert racy["status"] == "fail" and "data_race" in finding_kinds(racy)


@pytest.mark.parametrize(
    ("layout", "rule"),
    [
        ("local_size_x_id = 0, local_size_y = 3", lambda x, y: y == 3),
        ("local_size_x = 3, local_size_y_id = 0", lambda x, y: x == 3),
        ("local_size_x_id = 0, local_size_y_id = 0", lambda x, y: x == y),
    ],
)
def test_a_chosen_size_keeps_what_the_shader_fixes(check_shader, layout, rule):
    text = f"""#version 450
layout({layout}) in;
layout(binding = 0) buffer O {{ uint o; }};
void main() {{ o = gl_GlobalInvocationID.x + gl_GlobalInvocationID.y; }}
"""
    [race] = check_shader(text, "--global", "12,6")["findings"]
    assert rule(*map(int, race["launch"].split("local=")[1].split(",")))


def test_a_flat_launch_settles_the_other_dimensions(check_shader):
    text = BY_NAME.replace("_id = 0)", "_id = 0, local_size_y_id = 1, local_size_z_id = 2)", 1)
    assert check_shader(text, *LAUNCH, *first_is(31))["status"] == "pass"


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (BY_NAME, ["--local", 8, "--input", "BLOCK = 4"], "`BLOCK` is also a size"),
        (BY_NAME, ["--input", "BLOCK = 0"], "is 0"),
        (BY_NAME, ["--global", 40], "whole work-groups"),
        (BY_NAME, ["--local", "8,2"], "requires local=8,1,1"),
        (BY_NAME, ["--subgroup", 3], "power of two"),
        (BY_SIZE, ["--global", 12, "--local", 8], "whole work-groups"),
        (BY_SIZE.replace("= 0)", "= 0, local_size_y = 2)", 1), ["--global", "8,3"], "in y"),
    ],
)
def test_a_launch_that_vulkan_refuses(check_shader, text, options, words):
    assert words in check_shader(text, *options)["error"]["message"]


TWICE = """; @Launch: global=1
; @Output: forall (out == SUM)
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %out "out"
OpName %first "first"
OpName %second "second"
OpDecorate %first SpecId 7
OpDecorate %second SpecId 7
OpDecorate %out Binding 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%uint = OpTypeInt 32 0
%pointer = OpTypePointer StorageBuffer %uint
%first = OpSpecConstant %uint 2
%second = OpSpecConstant %uint 2
%sum = OpSpecConstantOp %uint IAdd %first %second
%out = OpVariable %pointer StorageBuffer
%main = OpFunction %void None %function
%start = OpLabel
OpStore %out %sum
OpReturn
OpFunctionEnd
"""


def test_two_declarations_of_one_spec_id(check_shader):
    def check(inputs):
        return check_shader(TWICE.replace("SUM", "10"), "--input", inputs, name="s.spvasm")

    assert check("out = 0, second = 5")["status"] == "pass"
    assert "one specialisation constant" in check("first = 4, second = 5")["error"]["message"]


def test_a_module_may_not_write_what_is_read_only(check_shader):
    text = TWICE.replace("SUM", "4").replace("%void =", "OpDecorate %out NonWritable\n%void =")
    assert "read-only" in check_shader(text, name="s.spvasm")["error"]["message"]


TWO_ENTRIES = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %large "large"
OpEntryPoint GLCompute %empty "empty"
OpDecorate %x SpecId 0
OpDecorate %size BuiltIn WorkgroupSize
%void = OpTypeVoid
%fn = OpTypeFunction %void
%uint = OpTypeInt 32 0
%uint3 = OpTypeVector %uint 3
%one = OpConstant %uint 1
%many = OpConstant %uint 512
%x = OpSpecConstant %uint 1
%size = OpSpecConstantComposite %uint3 %x %one %one
%length = OpSpecConstantOp %uint IMul %x %many
%array = OpTypeArray %uint %length
%zeros = OpConstantNull %array
%large = OpFunction %void None %fn
%l1 = OpLabel
%copy = OpCopyObject %array %zeros
%call = OpFunctionCall %void %helper
OpReturn
OpFunctionEnd
%empty = OpFunction %void None %fn
%l2 = OpLabel
OpReturn
OpFunctionEnd
%helper = OpFunction %void None %fn
%l3 = OpLabel
OpReturn
OpFunctionEnd
"""


def test_another_entry_point_may_be_lowered_with_only_some_sizes(check_shader):
    """`large` reaches its call, and so adds a function, only if the group is small."""
    result = check_shader(TWO_ENTRIES, "--kernel", "empty", "--engine", "explore", name="s.spvasm")
    assert (result["status"], result["limit"]["kind"]) == ("incomplete", "contract")
