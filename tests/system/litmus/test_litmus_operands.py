"""The C dialect's order of evaluation. The outcomes of unsequenced operands are herd7 7.58's."""

import pytest

from support.checker_cli import finding_kinds
from support.litmus_text import Desk, c_test, load, states, store

PUBLISH = f"{store('x', 1)} {store('y', 2, 'release')}"
HAND_OVER = f"*d = 1; {store('y', 1, 'release')}"
FLAG = load("y", "acquire")
SHOW = "locations [1:r;]"


def add(location: str, value: object) -> str:
    return f"atomic_fetch_add_explicit({location}, {value}, memory_order_relaxed)"


@pytest.mark.parametrize("engine", ["auto", "enumerate", "explore"])
def test_an_acquire_does_not_order_the_other_operand(desk: Desk, engine: str) -> None:
    test = c_test(PUBLISH, f"int r = {FLAG} + {load('x')};", question="~exists (1:r = 2)")
    result = desk.check(test, "--engine", engine)
    assert (result["status"], states(result)) == ("fail", {(0,), (1,), (2,), (3,)})
    assert (result["engine"], len(result["warnings"])) == ("enumerate", engine == "explore")


@pytest.mark.parametrize("model", ["rc11", "sc", "opencl-paa", "opencl-phased"])
def test_unsequenced_updates_come_in_either_order_and_stay_atomic(desk: Desk, model: str) -> None:
    body = f"int r = {add('x', 1)} * 10 + {add('x', 2)}; int s = {load('x')};"
    result = desk.check(c_test(body, question="locations [0:r; 0:s;]"), "--model", model)
    assert states(result) == {(1, 3), (20, 3)}


@pytest.mark.parametrize(
    ("statement", "races"),
    [
        (f"int r = {FLAG} & *d;", True),
        (f"a[{FLAG}] = *d;", True),
        (f"{add(f'a + {FLAG}', '*d')};", True),
        (f"int r = d[{FLAG} - 1];", False),
        (f"*d = {FLAG};", False),
        (f"int r = {FLAG} && *d;", False),
        (f"int r = !{FLAG} || *d;", False),
    ],
)
def test_what_is_sequenced_after_an_acquire(desk: Desk, statement: str, races: bool) -> None:
    body = f"while ({load('y')} == 0) {{}} {statement}"
    result = desk.check(c_test(HAND_OVER, body, state="int a[2];"))
    assert finding_kinds(result) == ({"data_race"} if races else set())


@pytest.mark.parametrize("engine", ["enumerate", "explore"])
def test_a_wait_keeps_the_race_of_an_access_that_its_last_test_skips(
    desk: Desk, engine: str
) -> None:
    waits = f"while ({load('x')} == 0 && *d == 0) {{}} {store('y', 1)}"
    result = desk.check(
        c_test(store("x", 1), waits, f"if ({load('y')}) *d = 1;"), "--engine", engine
    )
    assert (finding_kinds(result), result["complete"]) == ({"data_race"}, True)


def test_a_witness_has_the_partial_order(desk: Desk) -> None:
    body = f"*a = 1; int r = {FLAG} + *d; *a = 2;"
    [race] = desk.check(c_test(HAND_OVER, body))["findings"]
    events = race["witness"]["events"]
    edges = [
        (events[e["from"]], events[e["to"]]) for e in race["witness"]["edges"] if e["kind"] == "sb"
    ]
    pairs = sorted(a["location"] + b["location"] for a, b in edges if a["thread"] == "P1")
    assert pairs == ["ad", "ay", "da", "ya"]


@pytest.mark.parametrize("target", ["opencl", "ptx", "vulkan"])
def test_a_translation_keeps_short_circuits_and_says_what_it_orders(
    desk: Desk, target: str
) -> None:
    body = f"int r = {FLAG} && ({add('x', 4)} || {add('x', 8)}); r = r + {FLAG} - {load('x')};"
    source = desk.save("c.litmus", c_test(PUBLISH, body, question="locations [1:r; x;]"))
    made = desk.checker.run("translate", "--to", target, source, cwd=desk.folder).stdout
    assert "unsequenced" in made
    before, after = desk.report("--model=sc", source, desk.save("t.litmus", made))["results"]
    assert {(0, 1), (-1, 1), (-2, 5)} <= states(after) <= states(before)


def test_refine_sees_what_joining_two_statements_adds(desk: Desk) -> None:
    apart = c_test(PUBLISH, f"int r = {FLAG}; r = r + {load('x')};", question=SHOW)
    joined = c_test(PUBLISH, f"int r = {FLAG} + {load('x')};", question=SHOW)
    names = [desk.save("apart.litmus", apart), desk.save("joined.litmus", joined)]
    assert desk.checker.run("refine", *names, cwd=desk.folder).returncode == 1
    assert desk.checker.run("refine", *names[::-1], cwd=desk.folder).returncode == 0
