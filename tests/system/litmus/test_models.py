"""The `.cat` language: each construct against another way to say the same, and its errors."""

import pytest

from oracle.generate import random_program
from oracle.models import MODELS
from oracle.render import render
from support.checker_cli import Json, finding_kinds
from support.litmus_text import Desk, c_test, load, opencl_test, states, store, without_marker

# The search that a user's model gets, so that witnesses can be compared as well.
GENERAL = ("--engine", "enumerate")

STORE_BUFFERING = c_test(
    f"{store('x', 1)} int r = {load('y')};",
    f"{store('y', 1)} int r = {load('x')};",
    question="exists (0:r = 0 /\\ 1:r = 0)",
)

# It has every kind of event, and few enough candidates for a model with no axiom.
MIXTURE = opencl_test(
    f"*d = 1; {store('x', 1, 'release')} barrier(CLK_GLOBAL_MEM_FENCE); int r = {load('y')};",
    "int r = atomic_fetch_add(x, 2); barrier(CLK_GLOBAL_MEM_FENCE); if (r) { *d = 2; }",
    f"{store('y', 1)} atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst,"
    f" memory_scope_device); int r = {load('x')} + *d;",
)
WIDE_MIXTURE = MIXTURE.replace("{}", "{ int padding[57]; }", 1)

EQUAL = [
    ("po | rf ; co \\ loc & int", "po | (rf ; (co \\ (loc & int)))"),
    ("loc \\ po \\ rf", "(loc \\ po) \\ rf"),
    ("W * R & loc", "[W]; loc; [R]"),
    ("(po | rf)*", "(po | rf)^+ | id"),
    ("rf?; po; co?", "po | rf; po | po; co | rf; po; co"),
    ("(rf; po)^-1", "po^-1; rf^-1"),
    ("~(rf | co)", "~rf & ~co"),
    ("~0", "_ * _"),
    ("~{}", "M | F"),
    ("range(rf)", "R"),
    ("domain(rmw) | range(rmw)", "RMW"),
    ("FW", "W \\ domain(co)"),
    ("M", "A | NA | IW"),
    ("fencerel(BARRIER)", "po; [domain(bar)]; po"),
    ("singlestep(co)+", "co"),
    ("let f(a, b) = a; b in f(rf, po)", "rf; po"),
    ("let twice f x = f(f(x)) in twice (fun r -> r; po) rf", "rf; po; po"),
    ("let po = rf and rf = po in po; rf", "rf; po"),
    ("try missing with begin rf end", "rf"),
    ('if "variant" then po else rf', "rf"),
    ("let rec r = r in r", "0"),
    ("let rec r = po | rf | r; r in r", "(po | rf)+"),
    ("let rec r = id | r; (co | fr | rf) in r", "(co | fr | rf)*"),
    ("let rec r = (po | r; rf | r; po) \\ fr in r & fr", "0"),
    ("let rec r = po | ~(~r | ~loc); rf in r", "po | po-loc; rf"),
    ("let rec a = rf | b; rf and b = a; po in a", "rf; (po; rf)*"),
    ("let rec S = F | range([S]; (po | rf)) in S", "range([F]; (po | rf)*)"),
    ("let rec S = F | range(r) and r = [S]; (po | fr) in r", "[range([F]; (po | fr)*)]; (po | fr)"),
    ("let rec a = rf | (let rec b = a | b; po in b); fr in a", "rf; (po*; fr)*"),
    ("let rec a = po | (let rec b = bar | a; b in b) in a", "po | (po | bar)*; bar"),
    ("let close(r) = let rec c = r | c; r in c in close(close(po | co) | rf)", "(po | co | rf)+"),
]

MISTAKES = [
    ("§", "syntax", "no statements"),
    ("acyclic po | §RF", "syntax", "did you mean `rf`"),
    ("acyclic po |§\n", "syntax", "the file ends"),
    ("let a = po\n§acylic a", "syntax", "`acylic`"),
    ("acyclic §po rf", "syntax", "operator missing"),
    ("§acyclic W", "syntax", "needs a relation"),
    ("acyclic po §| W", "syntax", "[S]"),
    ("acyclic §[po]", "syntax", "needs a set"),
    ("acyclic §fencerel(po)", "syntax", "needs a set"),
    ("let f(a, b) = a\nacyclic §f(po)", "syntax", "takes 2 arguments"),
    ("call §po(rf)", "syntax", "not a procedure"),
    ("§let rec a = po \\ a\nempty a", "syntax", "no least solution"),
    ("§let rec a = po | (let rec b = rf \\ a in b)\nempty a", "syntax", "no least solution"),
    ('include §"absent.cat"', "syntax", "cannot find"),
    ('include §"model.cat"', "syntax", "includes itself"),
    ("let rec §f(a) = f(a)", "unsupported", "recursive function"),
    ("let a = po\n§with co from orders", "unsupported", "the engine supplies `co`"),
    ("let a = §{po, rf}", "unsupported", "{ }"),
    ("let a = §match po with end", "unsupported", "`match`"),
    ("§enum Tags = 'a", "unsupported", "`enum`"),
]


def flags_raised(result: Json) -> set[str]:
    return {finding["name"] for finding in result["findings"] if finding["kind"] == "flag"}


def answer(result: Json) -> Json:
    return {key: value for key, value in result.items() if key not in ("model", "model_hash")}


def random_tests(desk: Desk, count: int) -> list[str]:
    return [desk.save(f"{seed}.litmus", render(random_program(seed))) for seed in range(count)]


@pytest.mark.parametrize(("marked", "kind", "words"), MISTAKES)
def test_mistakes_are_named_at_their_place(desk: Desk, marked: str, kind: str, words: str) -> None:
    text, line, column = without_marker(marked)
    error = desk.check(STORE_BUFFERING, model=text)["error"]
    assert (error["file"], error["line"], error["column"]) == ("model.cat", line, column)
    assert error["kind"] == kind
    assert words in error["message"]


@pytest.mark.parametrize("test", [MIXTURE, WIDE_MIXTURE], ids=["one-word", "two-words"])
def test_equal_expressions_are_equal_in_every_candidate(desk: Desk, test: str) -> None:
    model = "let differ(a, b) = (a \\ b) | (b \\ a)\n"
    for n, (left, right) in enumerate([*EQUAL, ("(po | rf)+", "po | rf")]):
        model += f"flag ~empty differ(({left}), ({right})) as pair{n}\n"
    result = desk.check(test, model=model)
    assert result["executions"] > 50
    assert flags_raised(result) == {f"pair{len(EQUAL)}"}


def test_a_term_in_a_failed_try_does_not_change_later_terms(desk: Desk) -> None:
    model = "let unused = try (po | missing)^-1 with 0\nlet other = rmw; po\n"
    model += "flag ~empty po^-1 & po as both\nflag ~empty po^-1 as inverse"
    assert flags_raised(desk.check(MIXTURE, model=model)) == {"inverse"}


@pytest.mark.parametrize(
    "check",
    [
        "acyclic po | rf | co | fr",
        "irreflexive (po | bar | rf)+; fr",
        "empty [~IW]; rfe \\ (po | co | bar)+",
        "empty rmw & ~(rf^-1; singlestep(co))",
        "empty [R \\ range([IW]; rf)]; po; [domain(fre)]",
        "empty (W \\ IW) & FW \\ domain(rf)",
        "acyclic (let rec r = (po \\ (fr; rf)^-1) | r; (rfe | fre) in r)",
    ],
)
def test_pruning_loses_nothing_under_a_check_or_its_negation(desk: Desk, check: str) -> None:
    """A flag never prunes, so it counts the executions that each axiom must keep."""
    test = MIXTURE.replace("if (r) { *d = 2; }", "*d = 2;")
    every = desk.check(test, model=f"flag {check} as holds")
    (holds,) = every["findings"]
    assert 0 < holds["count"] < every["executions"]
    assert desk.check(test, model=check)["executions"] == holds["count"]
    assert desk.check(test, model=f"~{check}")["executions"] == every["executions"] - holds["count"]


def test_recursion_in_an_axiom_equals_the_closure_on_random_tests(desk: Desk) -> None:
    source = desk.checker.run("models", "rc11").stdout
    recursive = source.replace(
        "let hb = (sb | sw)+",
        "let rec hb = step | hb; step and step = sb | (let rec s = sw | s; hb in s)",
    )
    assert recursive != source
    models = "rc11," + desk.save("recursive.cat", recursive)
    results = desk.report(*random_tests(desk, 60), "--model", models, *GENERAL)["results"]
    assert [answer(each) for each in results[0::2]] == [answer(each) for each in results[1::2]]


@pytest.mark.parametrize("name", MODELS)
def test_a_copy_of_a_built_in_model_gives_its_results_and_hash(desk: Desk, name: str) -> None:
    source = desk.checker.run("models", name).stdout
    copy = desk.save("copy.cat", "\ufeff// mine\n" + source.replace("\n", " \r\n"))
    results = desk.report(*random_tests(desk, 15), "--model", f"{name},{copy}", *GENERAL)["results"]
    for built_in, copied in zip(results[0::2], results[1::2], strict=True):
        assert copied == {**built_in, "model": copy}


def test_the_hash_follows_includes_and_assumptions(desk: Desk) -> None:
    hashes = set()
    for included in ("let r = po", "let r = rf", "let r = rf (* @assume little *)"):
        desk.save("part.cat", included)
        result = desk.check(STORE_BUFFERING, model='include "part.cat"\nacyclic r')
        hashes.add(result["model_hash"])
    assert len(hashes) == 3
    assert "little" in result["assumes"]


def test_includes_are_found_beside_their_file_and_count_once(desk: Desk) -> None:
    desk.save("parts/grow.cat", "let r = r; po")
    desk.save("parts/all.cat", 'include "grow.cat"\ninclude "../parts/grow.cat"')
    model = 'let r = id\ninclude "parts/all.cat"\ninclude "cos.cat"\nacyclic r | rf | ca'
    assert desk.check(STORE_BUFFERING, model=model)["executions"] == 3


def test_a_mistake_in_an_include_names_that_file(desk: Desk) -> None:
    desk.save("part.cat", "\nlet r = nothing")
    error = desk.check(STORE_BUFFERING, model='include "part.cat"')["error"]
    assert (error["file"], error["line"], error["column"]) == ("part.cat", 2, 9)


def test_a_built_in_model_can_be_extended_and_a_diff_names_the_axiom(desk: Desk) -> None:
    model = """Stronger "RC11 and more"
        include "rc11.cat"
        (* As in r = (*(p)), (* and nested *) *)
        procedure ordered(a, b) = acyclic a | b as inner end
        if "fast" empty po else call ordered(po, rf | co | fr) as Interleaved end
        show hb, rf | co as com
    """
    models = "rc11," + desk.save("more.cat", model)
    (diff,) = desk.report(desk.save("sb.litmus", STORE_BUFFERING), "--model", models)["diffs"]
    lost = {"state": {"0:r": 0, "1:r": 0}, "forbidden_by": ["Interleaved"]}
    assert diff["only"] == {"rc11": [lost], "more.cat": []}


@pytest.mark.parametrize(
    ("check", "kind", "undefined", "count"),
    [
        ("flag ~empty rfe & (~IW * _) as seen", "flag", False, 3),
        ("flag ~acyclic po | fr as relaxed", "flag", False, 1),
        ("undefined_unless irreflexive po; fr; po; fr as bad", "flag", True, 1),
        ("flag ~empty [~IW]; loc & ext; [~IW] as data-race", "data_race", False, 4),
        ("undefined_unless empty fre as Dr", "data_race", True, 2),
    ],
)
def test_flags(desk: Desk, check: str, kind: str, undefined: bool, count: int) -> None:
    result = desk.check(STORE_BUFFERING, model=check)
    assert (result["status"], result["executions"]) == ("fail", 4)
    found = {(each["kind"], each["undefined"], each["count"]) for each in result["findings"]}
    assert found == {(kind, undefined, count)}
    assert any("defines no data race" in text for text in result["assumes"]) == (kind == "flag")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("*d = 1;", set()),
        ("*d = r - r + 1;", {"data"}),
        ("int s = r; r = 0; *d = s;", {"data"}),
        ("r = 0; *d = r;", set()),
        ("*(d + (r ^ r)) = 1;", {"addr"}),
        ("if (r) {} *d = 1;", {"ctrl"}),
        ("*d = 1; if (r) {}", set()),
        ("while (r) {} d[r] = r;", {"data", "addr", "ctrl"}),
        ("atomic_compare_exchange_strong(y, d, 1);", {"casdep"}),
    ],
)
def test_dependencies_are_syntactic(desk: Desk, body: str, expected: set[str]) -> None:
    model = "".join(
        f"flag ~empty {name} as {name}\n" for name in ("data", "addr", "ctrl", "casdep")
    )
    result = desk.check(c_test(f"int r = {load('x')}; {body}"), model=model)
    assert flags_raised(result) == expected


def test_a_dependency_can_forbid_load_buffering(desk: Desk) -> None:
    def outcomes(value: str) -> set[tuple[int, ...]]:
        threads = (f"int r = {load(a)}; {store(b, value)}" for a, b in ("xy", "yx"))
        test = c_test(*threads, question="locations [0:r; 1:r;]")
        return states(desk.check(test, model="acyclic data | rf"))

    assert outcomes("1") - outcomes("r * 0 + 1") == {(1, 1)}


def test_a_model_that_allows_nothing_is_no_pass(desk: Desk) -> None:
    result = desk.check(STORE_BUFFERING, model="empty rf")
    assert (result["status"], finding_kinds(result)) == ("fail", {"no_execution"})


@pytest.mark.parametrize(
    "model",
    [
        "acyclic " + "(" * 100_000,
        "let a = po\n" + "let a = a; rf | po\n" * 5000 + "acyclic a",
        "let f(r) = r; r\n" + "let f(r) = f(f(r))\n" * 60 + "acyclic f(po)",
        "let f(g) = g(g)\nacyclic f(f)",
    ],
    ids=["nesting", "chain", "doubling", "endless"],
)
def test_a_model_that_is_too_large_is_refused(desk: Desk, model: str) -> None:
    assert desk.check(STORE_BUFFERING, model=model)["error"]["kind"] == "limit"
