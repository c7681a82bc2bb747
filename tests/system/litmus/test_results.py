"""Findings and their causes, loops, phases, large tests, and searches that a limit cuts."""

import pytest

from oracle.models import MODELS
from support.checker_cli import finding_kinds
from support.litmus_text import Desk, c_test, load, opencl_test, states, store, without_marker

GLOBAL_BARRIER = "barrier(CLK_GLOBAL_MEM_FENCE);"
LOCAL_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


def handover(
    orders: tuple[str, str] = ("release", "acquire"), scopes: tuple[str, str] = ("", "")
) -> tuple[str, str]:
    return (
        f"*d = 1; {store('x', 1, orders[0], scopes[0])}",
        f"if ({load('x', orders[1], scopes[1])}) {{ int r = *d; }}",
    )


def readers(count: int) -> list[str]:
    """One writer, and readers that make 2 ** count executions."""
    return [store("x", 1), *[f"int r = {load('x')};"] * count]


RACES = {
    "no_barrier": opencl_test("*d = 1;", "*d = 2;"),
    "barrier_region": opencl_test(f"*d = 1; {LOCAL_BARRIER}", f"{LOCAL_BARRIER} *d = 2;"),
    "different_work_groups": opencl_test(
        f"*d = 1; {GLOBAL_BARRIER}", f"{GLOBAL_BARRIER} *d = 2;", apart=True
    ),
    "relaxed_order": opencl_test(*handover(orders=("release", "relaxed"))),
    "narrow_scope": opencl_test(*handover(scopes=("work_group", "work_group")), apart=True),
    "unequal_scopes": opencl_test(*handover(scopes=("work_group", "device"))),
    "other_region": opencl_test(*handover(), parameters="local atomic_int* x, global int* d"),
    "no_region": opencl_test(*handover(), parameters="global atomic_int* x, int* d"),
    "no_synchronisation": c_test("*d = 1;", "*d = 2;"),
}


@pytest.mark.parametrize("cause", RACES)
def test_a_race_has_its_cause_and_a_witness(desk: Desk, cause: str) -> None:
    (race,) = (each for each in desk.check(RACES[cause])["findings"] if each["location"] == "d")
    assert (race["kind"], race["cause"]) == ("data_race", cause)
    assert race["why"] and race["fix"]
    assert [(each["thread"], each["line"]) for each in race["accesses"]] == [("P0", 4), ("P1", 7)]
    (edge,) = (each for each in race["witness"]["edges"] if each["kind"] == "race")
    ends = [race["witness"]["events"][edge[end]] for end in ("from", "to")]
    assert ends == [
        {**access, "id": end["id"]} for access, end in zip(race["accesses"], ends, strict=True)
    ]


@pytest.mark.parametrize("model", MODELS)
def test_a_proper_handover_has_no_race(desk: Desk, model: str) -> None:
    assert desk.check(opencl_test(*handover(), apart=True), "--model", model)["status"] == "pass"


@pytest.mark.parametrize(
    ("loop", "complete_from"),
    [
        ("while (atomic_load(x) == 0) {}", 1),
        ("while (atomic_exchange(y, 1) == 1) {}", 1),
        ("int r = 0; while (r == 0) { r = atomic_load(x); }", 2),
        ("int i = 0; while (i < 3) { i = i + 1; }", 4),
        ("int unused = 0; while (atomic_load(x) == 0) { unused = 1; }", 1),
        ("while (atomic_load(x) == 0) { n = n + 1; }", None),
        ("while (atomic_load(x) == 0) { atomic_fetch_add(a, 1); }", None),
        ("while (atomic_load(x) == 0) { *d = 1; }", None),
    ],
)
def test_only_a_wait_is_cut_without_loss(desk: Desk, loop: str, complete_from: int | None) -> None:
    signal = "atomic_store(x, 1); atomic_store(y, 0);"
    test = c_test(signal, f"int n = 0; {loop}", state="y = 1;", question="locations [1:n;]")
    for bound in range(1, 5):
        result = desk.check(test, "--bound", bound)
        if complete_from and bound >= complete_from:
            assert (result["status"], states(result)) == ("pass", {(0,)})
        else:
            assert (result["status"], result["limit"]["kind"]) == ("incomplete", "bound")


def test_a_claim_that_holds_within_the_bound_is_no_pass(desk: Desk) -> None:
    counter = "int n = 0; while (atomic_load(x) == 0) { n = n + 1; }"
    test = c_test("atomic_store(x, 1);", counter, question="forall (1:n < 2)")
    within, beyond = (desk.check(test, "--bound", bound) for bound in (2, 3))
    assert (within["status"], within["condition"]["holds"]) == ("incomplete", True)
    assert (beyond["status"], beyond["condition"]["holds"]) == ("fail", False)


def test_a_wait_that_makes_a_write_visible_is_not_cut_silently(desk: Desk) -> None:
    test = opencl_test(
        f"*d = 1; {store('x', 1, 'release')}",
        store("x", 2),
        f"while ({load('x', 'acquire')} != 2) {{}} int r0 = *d;",
        question="exists (2:r0 = 1)",
    )
    shallow, deep = (desk.check(test, "--bound", bound) for bound in (1, 4))
    assert (shallow["complete"], states(shallow)) == (False, {(0,)})
    assert (deep["complete"], states(deep)) == (True, {(0,), (1,)})
    assert desk.check(test, "--model", "opencl-phased")["complete"]


def test_a_race_in_the_body_of_a_wait_is_found(desk: Desk) -> None:
    test = c_test("*d = 1; atomic_store(x, 1);", "while (atomic_load(x) == 0) { int r = *d; }")
    assert finding_kinds(desk.check(test)) == {"data_race"}


@pytest.mark.parametrize(
    ("test", "words"),
    [
        (c_test("while (atomic_load(x) == 0) {}"), "the loop on line 4"),
        (opencl_test(GLOBAL_BARRIER, f"if (0) {GLOBAL_BARRIER}"), "the barrier on line 4"),
        (c_test("", question="filter (x = 1) forall (false)"), "vacuously"),
    ],
    ids=["wait", "barrier", "filter"],
)
def test_having_no_execution_is_a_finding(desk: Desk, test: str, words: str) -> None:
    result = desk.check(test)
    (finding,) = result["findings"]
    assert (result["status"], finding["kind"]) == ("fail", "no_execution")
    assert words in finding["why"]


def test_an_index_out_of_range_stops_its_thread(desk: Desk) -> None:
    result = desk.check(c_test(store("x", 2), f"a[{load('x')}] = 1;", state="int a[2];"))
    (finding,) = result["findings"]
    assert (finding["kind"], finding["location"]) == ("out_of_bounds", "a")
    assert "element 2" in finding["message"]
    assert (result["executions"], result["unfinished"]) == (1, 1)


@pytest.mark.parametrize(
    "body",
    ["int r = 9223372036854775807 §+ 1;", "int r = *x §* 2;", "§atomic_fetch_add(x, *x);"],
)
def test_overflow_is_an_error_and_never_wraps(desk: Desk, body: str) -> None:
    text, line, column = without_marker(c_test(body, state=f"x = {2**62};"))
    error = desk.check(text)["error"]
    assert (error["kind"], error["line"], error["column"]) == ("unsupported", line, column)


def test_overflow_where_no_execution_goes_is_harmless(desk: Desk) -> None:
    assert desk.check(c_test(f"if (*x) {{ int r = {2**62} * 4; }}"))["status"] == "pass"


def test_values_out_of_thin_air_are_listed_as_an_assumption(desk: Desk) -> None:
    test = opencl_test(store("y", load("x")), store("x", load("y")), question="exists (x = 42)")
    allowed, forbidden = (desk.check(test, "--model", name) for name in ("opencl", "ropencl"))
    assert (states(allowed), states(forbidden)) == ({(0,), (42,), (43,)}, {(0,)})
    assert any("thin air" in text for text in allowed["assumes"])


def test_a_cycle_that_no_listed_value_solves_is_still_an_assumption(desk: Desk) -> None:
    threads = store("y", f"{load('x')} * 3 - 100"), store("x", load("y"))
    result = desk.check(opencl_test(*threads, question="locations [x;]"), "--model", "opencl")
    assert (50,) not in states(result)
    assert any("thin air" in text for text in result["assumes"])


def test_phases_name_what_separates_them_or_the_pair_that_breaks_them(desk: Desk) -> None:
    add = f"{GLOBAL_BARRIER} atomic_fetch_add(d, 1); {GLOBAL_BARRIER}"
    (entry,) = desk.check(opencl_test(f"*d = 0; {add}", f"{add} int r = *d;"))["phases"]
    assert (entry["location"], entry["phased"]) == ("d", True)
    assert [
        (phase["kind"], len(phase["accesses"]), {each["operation"] for each in phase["after"]})
        for phase in entry["phases"]
    ] == [("plain", 1, set()), ("atomic", 4, {"barrier"}), ("plain", 1, {"barrier"})]

    broken = opencl_test("*d = 0;", "atomic_store(d, 1);")
    (entry,) = desk.check(broken)["phases"]
    assert entry["phased"] is False
    assert [each["atomic"] for each in entry["unordered"]] == [False, True]
    assert desk.check(broken, model="acyclic po")["phases"] == [{"location": "d", "phased": None}]


@pytest.mark.parametrize("model", MODELS)
def test_more_than_64_events_change_no_answer(desk: Desk, model: str) -> None:
    def check(padding: int) -> tuple[object, ...]:
        writer, reader = handover()
        test = opencl_test(
            f"{writer} {'*p = 1;' * padding} atomic_fetch_add(y, 1); *d = 2;",
            f"{'*q = 1;' * padding} atomic_fetch_add(y, 2); {reader}",
            question="locations [1:r; y;]",
            parameters=", ".join(f"global int* {name}" for name in "dpq")
            + ", global atomic_int* x, global atomic_int* y",
        )
        result = desk.check(test, "--model", model)
        return result["outcomes"], [(each["cause"], each["count"]) for each in result["findings"]]

    small = check(0)
    assert all(small)
    assert check(25) == check(26) == check(100) == small


def test_a_chain_of_threads_hands_its_data_on(desk: Desk) -> None:
    def link(n: int) -> str:
        wait = f"while ({load(f'a + {n}', 'acquire')} == 0) {{}}" if n else ""
        return f"{wait} *d = *d + 1; {store(f'a + {n + 1}', 1, 'release')}"

    test = c_test(*(link(n) for n in range(12)), state="int a[50];", question="forall (d = 12)")
    result = desk.check(test)
    assert (result["status"], result["executions"]) == ("pass", 1)


def test_a_timeout_keeps_what_was_found_and_starves_no_model(desk: Desk) -> None:
    name = desk.save("many.litmus", c_test(*readers(50), question="forall (x = 1)"))
    report = desk.report(name, "--model", "rc11,sc", "--timeout", 1.5)
    for result in report["results"]:
        assert (result["status"], result["limit"]["kind"]) == ("incomplete", "timeout")
        assert (result["condition"]["holds"], states(result)) == (None, {(1,)})
    assert report["diffs"][0]["same"] is None


def test_running_out_of_memory_keeps_what_was_found(desk: Desk) -> None:
    question = f"locations [{''.join(f'{n}:r;' for n in range(1, 31))}] exists (1:r = 0)"
    result = desk.check(c_test(*readers(30), question=question), "--memory", 2)
    assert (result["status"], result["limit"]["kind"]) == ("incomplete", "memory")
    assert result["condition"]["holds"] is True
    assert result["executions"] == len(result["outcomes"]) > 100

    racy = desk.check(c_test(*readers(30), "*d = 1;", "*d = 2;", question=question), "--memory", 2)
    assert (racy["status"], racy["complete"]) == ("fail", False)
    assert finding_kinds(racy) == {"data_race"}


@pytest.mark.parametrize(("option", "value"), [("memory", 4), ("timeout", 0.05)])
def test_a_limit_also_ends_the_listing_of_paths(desk: Desk, option: str, value: float) -> None:
    result = desk.check(c_test("if (atomic_load(x)) { *d = 1; }" * 60), f"--{option}", value)
    assert (result["status"], result["limit"]["kind"]) == ("incomplete", option)


def test_witnesses_are_capped_and_findings_are_not(desk: Desk) -> None:
    test = c_test("*d = 1;", "int r = *d;\n" * 400)
    findings = desk.check(test, "--model", "opencl-paa")["findings"]
    assert len(findings) == 400
    assert findings[0]["witness"]["events"]
    assert not findings[-1]["witness"]["events"]


def test_a_test_with_very_many_branches_gets_the_fast_search(desk: Desk) -> None:
    relay = [f"if ({load(f'a + {n}', 'acquire')}) {store(f'a + {n + 1}', 1)}" for n in range(40)]
    result = desk.check(c_test(*relay, question="exists (a[40] = 1)", state="int a[41] = {1};"))
    assert (result["engine"], result["status"], result["executions"]) == ("explore", "pass", 40)
    assert states(result) == {(0,), (1,)}
