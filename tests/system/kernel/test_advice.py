"""Following a race's `fix` removes the race, and no barrier is advised where none can work."""

import re

import pytest

from support.checker_cli import Json, finding_kinds, races
from support.litmus_text import Desk, c_test, opencl_test
from support.paths import EXAMPLES, KERNELS

ENGINES = ["explore", "enumerate"]
SHADER = """// @Launch: global=4
// @Input: data = zeros(4), result = zeros(4)
#version 450
{pragma}
layout(local_size_x = 4) in;
layout(binding = 0) {qualifier} buffer Data {{ uint data[]; }};
layout(binding = 1) buffer Result {{ uint result[]; }};
shared uint tile[4];
void main() {{
  uint id = gl_LocalInvocationID.x;
  for (uint turn = 0; turn < 2; turn++) {{
    if (id < 3 + turn)
      {cells}[id] = turn;
    if (turn > 0 || id > 0)
      result[id] += {cells}[3 - id];
  }}
}}
"""


def kernel(body: str, launch: str = "global=4 local=4", helper: str = "") -> str:
    """The body starts on line 6."""
    return f"""// @Launch: {launch}
// @Input: g = zeros(8), out = zeros(8), t = local(8), n = 2
{helper}
kernel void k(global int *g, global int *out, local int *t, int n) {{
  int id = get_local_id(0);
{body}
}}
"""


def check(desk: Desk, text: str, *options: object, name: str = "k.cl") -> Json:
    result: Json = desk.report(desk.save(name, text), *options)["results"][0]
    return result


def follow(text: str, fix: str) -> str | None:
    """The text with the advised barriers, on the same lines; None if the advice has no place."""
    lines = text.split("\n")
    advice = fix.split("; if they race")[0]
    if put := re.search(r"put `(.*?)` before", advice):
        for number in re.findall(r"before the (?:statement|copy) on line (\d+)", advice):
            lines[int(number) - 1] = f"{put[1]} {lines[int(number) - 1]}"
        for number in re.findall(r"before the loop whose body starts on line (\d+)", advice):
            lines[int(number) - 2] = f"{put[1]} {lines[int(number) - 2]}"
    elif add := re.match(r"add (\w+) to the barrier's flags on line (\d+)", advice):
        at = int(add[2]) - 1
        lines[at] = lines[at].replace("barrier(", f"barrier({add[1]} | ")
    else:
        return None
    changed = "\n".join(lines)
    return (
        changed.replace(" buffer Data", "coherent buffer Data") if "`coherent`" in fix else changed
    )


def mend(desk: Desk, text: str, *options: object, name: str = "k.cl") -> tuple[Json, int]:
    """Follows advice for as long as it names a place. Gives the last result, and the steps."""
    for steps in range(6):
        result = check(desk, text, *options, name=name)
        assert result["status"] != "error", (text, result["error"])
        assert "barrier_divergence" not in finding_kinds(result), text
        mended = next(filter(None, (follow(text, race["fix"]) for race in races(result))), None)
        if not mended:
            return result, steps
        text = mended
    raise AssertionError(f"the advice does not end:\n{text}")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "name",
    [
        "cached-filter-weights",
        "chunked-running-total",
        "float-accumulate",
        "local-histogram",
        "lockstep-maximum",
        "reverse-through-global",
        "sub-group-exchange",
    ],
)
def test_the_advice_mends_a_reported_kernel(desk: Desk, name: str, engine: str) -> None:
    result, steps = mend(desk, (KERNELS / f"{name}.cl").read_text(), "--engine", engine)
    assert (result["status"], steps) == ("pass", 1)


def test_the_advice_mends_a_kernel_with_too_many_races_for_the_general_search(desk: Desk) -> None:
    result, steps = mend(desk, (KERNELS / "tiled-matrix-product.cl").read_text())
    assert (result["status"], steps) == ("pass", 1)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "text",
    [
        kernel("t[id] = id;\nwhile (id-- > 1)\n  out[get_local_id(0)] += t[id];"),
        kernel("t[id] = id;\ndo {\n  out[get_local_id(0)] += t[3 - id];\n} while (id-- > 1);"),
        kernel("t[id] = 0;\nfor (int i = 0; i < id; i++)\n  out[id] += t[i];"),
        kernel("if (n > 1) {\n  t[id] = id;\n  out[id] = 1 +\n    t[3 - id];\n}"),
        kernel(
            "put(t);\nout[id] = t[3 - id];",
            helper="void put(local int *t) { t[get_local_id(0)] = 1; }",
        ),
        kernel(
            "for (int i = 0; i < n; i++)\n  out[id] += swap(t, id);",
            helper="int swap(local int *t, int id) { t[id] = 1; barrier(CLK_LOCAL_MEM_FENCE); "
            "return t[3 - id]; }",
        ),
        kernel(
            "t[id] = id;\nevent_t e = async_work_group_copy(g, t, 4, 0);\nwait_group_events(1, &e);"
        ),
    ],
    ids=["while", "do", "for", "uniform branch", "call", "loop of calls", "copy"],
)
def test_a_barrier_goes_where_every_item_comes(desk: Desk, text: str, engine: str) -> None:
    [race, *_] = races(check(desk, text, "--engine", engine))
    result, steps = mend(desk, text, "--engine", engine)
    assert (result["status"], steps) == ("pass", 1), race["fix"]


@pytest.mark.parametrize("engine", ["auto", "enumerate"])
@pytest.mark.parametrize(
    ("cells", "qualifier", "pragma"),
    [
        ("tile", "", ""),
        ("data", "", ""),
        ("data", "coherent", ""),
        ("data", "", "#pragma use_vulkan_memory_model"),
    ],
)
def test_a_shader_is_advised_in_glsl(
    desk: Desk, cells: str, qualifier: str, pragma: str, engine: str
) -> None:
    text = SHADER.format(cells=cells, qualifier=qualifier, pragma=pragma)
    result, steps = mend(desk, text, "--engine", engine, name="k.comp")
    assert (races(result), steps) == ([], 1)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            (EXAMPLES / "claim-then-publish.cl").read_text(),
            "sides of the branch on line 8",
        ),
        (kernel("if (id > 2) return;\nt[id] = 1;\nout[id] = t[2 - id];"), "loop on line 6"),
        (
            kernel("for (int i = id; i < 4; i += 4) {\n  t[i] = 1;\n  out[i] = t[3 - i];\n}"),
            "loop on line 6",
        ),
        (kernel("g[id] = g[id + 1];"), "split the statement"),
        (kernel("g[0] = id;"), "one instruction"),
        (
            kernel("int b = get_group_id(0);\ng[b] = 1;\nout[b] = g[1 - b];", "global=2 local=1"),
            "two kernels",
        ),
    ],
    ids=["sides", "return", "loop", "statement", "instruction", "groups"],
)
def test_where_no_barrier_fits_none_is_placed(
    desk: Desk, text: str, words: str, engine: str
) -> None:
    [race] = races(check(desk, text, "--engine", engine))
    assert words in race["fix"] and follow(text, race["fix"]) is None
    assert "barrier" not in race["fix"] or words not in ("one instruction", "two kernels")


@pytest.mark.parametrize("engine", ENGINES)
def test_orders_and_waits_are_named(desk: Desk, engine: str) -> None:
    text = (KERNELS / "last-group-total.cl").read_text()
    [race] = races(check(desk, text, "--engine", engine))
    [order] = re.findall(r"memory_order_\w+", race["fix"])
    assert check(desk, text.replace("memory_order_relaxed", order))["status"] == "pass"
    [race] = races(check(desk, (KERNELS / "async-row-export.cl").read_text(), "--engine", engine))
    assert race["cause"] == "copy_not_awaited" and "wait_group_events" in race["fix"]


def test_a_litmus_test_is_advised_a_barrier_only_within_a_work_group(desk: Desk) -> None:
    bodies = "*d = 1;", "int r = *d;"
    vulkan = (
        "Vulkan t\n{}\nP0@sg 0, wg 0, qf 0 | P1@sg 0, wg 1, qf 0;\nst.sc0 x, 1 | ld.sc0 r, x;\n"
    )
    for test in c_test(*bodies), opencl_test(*bodies, apart=True), vulkan:
        [race] = races(desk.check(test))
        assert "bar" not in race["fix"] and ("memory_order" in race["fix"]) == (test != vulkan)
    [race] = races(desk.check(opencl_test(*bodies)))
    [barrier] = re.findall("`(.*?)`", race["fix"])
    mended = opencl_test(f"{bodies[0]} B: {barrier}", f"B: {barrier} {bodies[1]}")
    assert desk.check(mended)["status"] == "pass"


def test_a_barrier_on_global_memory_is_not_promised_to_order_other_groups(desk: Desk) -> None:
    text = (KERNELS / "match-counter.cl").read_text()
    assert "two kernels" in races(check(desk, text))[0]["fix"]
    assert "two kernels" not in races(check(desk, text, "--local=4"))[0]["fix"]
    assert mend(desk, text, "--local=4")[0]["status"] == "pass"


@pytest.mark.parametrize(
    ("body", "needs_braces"),
    [
        ("t[id] = 1;\nif (n > 1)\nout[id] = t[id ^ 1];", True),
        ("t[id] = 1;\nif (n > 9) g[id] = 1; else\nout[id] = t[id ^ 1];", True),
        ("for (int s = 2; s > 0; s /= 2)\nif (id < s)\ng[id] += g[id + s];", True),
        ("for (int s = 0; s < 2; s++) t[id] = s;\nout[id] = t[id ^ 1];", False),
        ("t[id] = 1;\nif (n > 1) g[id] = 1;\nout[id] = t[id ^ 1];", False),
    ],
)
def test_a_barrier_at_the_start_of_a_body_comes_with_braces(
    desk: Desk, body: str, needs_braces: bool
) -> None:
    fix = races(check(desk, kernel(body)))[0]["fix"]
    assert fix.startswith("put ") and ("add braces" in fix) == needs_braces
