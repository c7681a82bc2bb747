"""What a shader's barriers order, and which search can tell."""

import pytest

from support.checker_cli import finding_kinds

EXCHANGE = """#version 450
#extension GL_KHR_memory_scope_semantics : require
MODEL
layout(local_size_x = 4) in;
layout(binding = 0) buffer O { uint o[]; };
layout(binding = 1) QUALIFIER buffer T { uint t[]; };
void publish() { memoryBarrierBuffer(); }
void main() {
    uint id = gl_GlobalInvocationID.x;
    t[id] = id;
    BETWEEN
    o[id] = t[id ^ 3u];
}
"""
VULKAN_MODEL = "#pragma use_vulkan_memory_model"


@pytest.mark.parametrize(("items", "engine"), [(4, "enumerate"), (4096, "explore")])
@pytest.mark.parametrize(
    ("model", "qualifier", "between", "races"),
    [
        ("", "coherent", "memoryBarrierBuffer(); barrier();", False),
        ("", "coherent", "groupMemoryBarrier(); id += 0u; barrier();", False),
        ("", "coherent", "publish(); barrier();", False),
        ("", "coherent", "barrier(); memoryBarrierBuffer(); barrier();", False),
        ("", "coherent", "barrier();", True),
        ("", "coherent", "memoryBarrierBuffer();", True),
        ("", "coherent", "barrier(); memoryBarrierBuffer();", True),
        ("", "coherent", "memoryBarrierShared(); barrier();", True),
        ("", "", "memoryBarrierBuffer(); barrier(); memoryBarrierBuffer();", True),
        (VULKAN_MODEL, "coherent", "memoryBarrierBuffer(); barrier(); memoryBarrier();", False),
        (VULKAN_MODEL, "coherent", "barrier(); memoryBarrierBuffer();", True),
    ],
)
def test_a_buffer_is_released_before_the_barrier(
    check_shader, model, qualifier, between, races, items, engine
):
    text = EXCHANGE.replace("MODEL", model).replace("QUALIFIER", qualifier)
    inputs = f"o = zeros({items}), t = zeros({items})"
    options = ["--global", items, "--input", inputs, "--engine", engine]
    result = check_shader(text.replace("BETWEEN", between), *options)
    assert (result["status"], result["engine"]) == ("fail" if races else "pass", engine)
    assert finding_kinds(result) == ({"data_race"} if races else set())
    assert not any("CLK_" in each["fix"] for each in result["findings"])


def test_a_launch_too_large_to_confirm_a_race_names_it(check_shader):
    text = EXCHANGE.replace("MODEL", "").replace("QUALIFIER", "coherent")
    text = text.replace("BETWEEN", "memoryBarrierBuffer(); t[id] = 0u; barrier();")
    inputs = ["--input", "o = zeros(512), t = zeros(512)"]
    large = check_shader(text, "--global", 512, *inputs)
    assert large["status"] == "incomplete" and "data race on t" in large["limit"]["message"]
    assert check_shader(text, "--global", 4, *inputs)["status"] == "fail"


COUNTER = """// @Input: count = 100, other = 0
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer C { uint count; uint other; };
void main() {
    uint id = gl_GlobalInvocationID.x;
    BODY
}
"""


def reset_then_add(reset, barrier):
    body = f"if (id == 0u) {reset}(count, 0u);\n{barrier}\nif (id == 1u) atomicAdd(count, 1u);"
    return COUNTER.replace("BODY", body)


@pytest.mark.parametrize(
    ("reset", "items", "status"),
    [
        ("atomicExchange", 8, "fail"),
        ("atomicExchange", 4096, "fail"),
        ("atomicAnd", 8, "fail"),
        ("atomicAnd", 64, "fail"),
        ("atomicAnd", 4096, "incomplete"),
    ],
)
def test_a_barrier_alone_orders_no_atomics_on_a_buffer(check_shader, reset, items, status):
    options = ["--global", items, "--output", "forall (count == 1)"]
    result = check_shader(reset_then_add(reset, "barrier();"), *options)
    assert result["status"] == status
    assert status == "fail" or result["limit"]["kind"] == "order"
    mended = check_shader(reset_then_add(reset, "memoryBarrierBuffer(); barrier();"), *options)
    assert (mended["status"], mended["engine"]) == ("pass", "explore")


@pytest.mark.parametrize("states", ["auto", "always"])
@pytest.mark.parametrize(
    ("second", "engine"),
    [
        ("atomicAdd(other, 1u); atomicXor(count, 1u);", "enumerate"),
        ("atomicXor(count, 1u); atomicAdd(other, 1u);", "explore"),
    ],
)
def test_only_a_cycle_needs_the_general_search(check_shader, second, engine, states):
    first = "atomicAnd(count, 0u); atomicAnd(other, 0u);"
    body = f"if (id == 0u) {{ {first} }}\nif (id == 5u) {{ {second} }}"
    options = ["--global", 8, "--output", "not exists (count == 0 and other == 1)"]
    result = check_shader(COUNTER.replace("BODY", body), *options, "--merge-states", states)
    assert (result["status"], result["engine"], len(result["outcomes"])) == ("fail", engine, 4)


def test_a_flag_that_is_read_in_an_allowed_race_passes_at_any_size(check_shader):
    text = COUNTER.replace("BODY", "if (id > 9u && other == 0u) other = 1u;")
    result = check_shader(text, "--global", 512, "--allow", "data_race", "--timeout", 20)
    assert (result["status"], finding_kinds(result)) == ("pass", {"data_race"})
