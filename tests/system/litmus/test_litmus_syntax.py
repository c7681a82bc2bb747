"""What the two litmus dialects accept and mean, and where their errors point."""

import re

import pytest

from support.litmus_text import Desk, c_test, load, opencl_test, states, store, without_marker
from support.paths import ROOT

MANUAL = ROOT / "docs/reference/litmus.md"

# Each has a § where the error must point, then its kind and a part of its message.
MISTAKES = [
    ("§", "syntax", "OPENCL, C, PTX or Vulkan"),
    ("§AArch64 test\n{}", "unsupported", "`AArch64`"),
    ("C test\n§junk here\n{}", "syntax", "initial state"),
    ("C test\n{}§\n", "syntax", "the first thread"),
    ("C test\n{}\n§P1() {}", "syntax", "expected P0"),
    ("C test\n{}\nP0§@wg 0, dev 0 () {}", "syntax", "no placements"),
    ("C test\n{}\nP0(§global int* x) {}", "syntax", "no address spaces"),
    ("C test\n{}\nP0(§float* x) {}", "unsupported", "`float`"),
    ("C test\n{}\nP0(int*§* x) {}", "unsupported", "pointer"),
    ("C test\n{}\nP0(int* x, int* §x) {}", "syntax", "already has a parameter"),
    ("C test\n{}\nP0() { int r;§\n", "syntax", "the file ends"),
    ("OPENCL test\n{}\nP0 §() {}", "syntax", "placement"),
    ("C test\n§(* open (* inner *)\n{}", "syntax", "never closed"),
    ('C test\n§"open\n{}', "syntax", "never closed"),
    (c_test("", state="x = 1; §x = 2;"), "syntax", "already has an initial value"),
    (c_test("", state="int a[2] = {1, 2, §3};"), "syntax", "only 2 elements"),
    (c_test("", state="x = §y;"), "unsupported", "pointer"),
    (c_test("", state="7:§r = 1; 0:r = 1;"), "syntax", "no thread P7"),
    (c_test("int r = 1§\nint s = 2;"), "syntax", "expected `;`"),
    (c_test("int r = §s;"), "syntax", "`s` is not a register"),
    (c_test("int r = §x;"), "syntax", "pointer, where an integer"),
    (c_test("§x = 1;"), "syntax", "write `*x`"),
    (c_test("int r; *§r = 1;"), "syntax", "expected a pointer"),
    (c_test("int r = §atomic_store(x, 1);"), "syntax", "gives no value"),
    (c_test("int r = §12abc;"), "syntax", "not an integer"),
    (c_test("int r = §9223372036854775808;"), "unsupported", "64 bits"),
    (c_test("int r = 4 §/ 2;"), "unsupported", "`/`"),
    (c_test("int r; r§++;"), "unsupported", "`++`"),
    (c_test("int r; r §|= 1;"), "unsupported", "`|=`"),
    (c_test("int r = §(int) 1;"), "unsupported", "cast"),
    (c_test("§for (;;) {}"), "unsupported", "`for`"),
    (c_test("§smp_mb();"), "unsupported", "`smp_mb`"),
    (c_test("§barrier(0);"), "unsupported", "C dialect"),
    (c_test("atomic_load_explicit(x, §relaxed);"), "syntax", "memory_order_relaxed"),
    (c_test("/* é😀 */\tint r = §€;"), "syntax", "U+20AC"),
    (opencl_test("barrier(§CLK_FENCE);"), "syntax", "CLK_GLOBAL_MEM_FENCE"),
    (opencl_test("B1: §*d = 1;"), "syntax", "after a label"),
    (
        opencl_test("atomic_load_explicit(x, memory_order_relaxed, §memory_scope_sub_group);"),
        "unsupported",
        "sub-groups",
    ),
    (c_test("", question="exists (§3:r = 1)"), "syntax", "no thread P3"),
    (c_test("", question="exists (x §1)"), "syntax", "`=`"),
    (c_test("", question="exists (§a = 1)", state="int a[2];"), "syntax", "is an array"),
    (c_test("", question="exists (§a[2] = 1)", state="int a[2];"), "syntax", "no element 2"),
    (c_test("", question="exists (x = 1) §forall (x = 1)"), "syntax", "the end of the test"),
]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
def test_mistakes_are_named_at_their_place(desk: Desk, ending: str) -> None:
    texts = [without_marker(marked)[0].replace("\n", ending) for marked, _, _ in MISTAKES]
    files = [desk.save(f"{n}.litmus", text) for n, text in enumerate(texts)]
    for result, (marked, kind, words) in zip(desk.report(*files)["results"], MISTAKES, strict=True):
        assert result["status"] == "error", marked
        error = result["error"]
        assert (error["line"], error["column"]) == without_marker(marked)[1:], (marked, error)
        assert (error["kind"], error["file"]) == (kind, result["file"]), marked
        assert words in error["message"], marked


def test_expressions_mean_what_they_do_in_c(desk: Desk) -> None:
    values = {
        "1 + 2 * 3": 7,
        "10 - 3 - 2": 5,
        "-n * -2": 12,
        "n & 3 == 3": 0,
        "1 | n ^ 3 & 2": 5,
        "1 || 0 && 0": 1,
        "n && 4": 1,
        "!n + !0": 1,
        "~n": -7,
        "n > 5 == n >= 7": 0,
        "(n < 6) + (n <= 6) + (n != 6)": 1,
        "0x10 + 010 + true": 25,
        "*a + a[1] * *(a + 2) + *(&a[2] - 1)": 9,
        "-9223372036854775808": -(2**63),
        "2147483647 + n": 2**31 + 5,
    }
    body = "int n = *d;" + "".join(f"int r{i} = {text};" for i, text in enumerate(values))
    terms = "".join(f"0:r{i};" for i in range(len(values)))
    result = desk.check(
        c_test(body, state="d = 6; int a[3] = {1, 2, 3};", question=f"locations [{terms}]")
    )
    (outcome,) = result["outcomes"]
    assert {text: outcome["state"][f"0:r{i}"] for i, text in enumerate(values)} == values


@pytest.mark.parametrize(
    ("dialect", "expected"), [(opencl_test, {(0, 9, 1)}), (c_test, {(0, 9, 0), (9, 9, 0)})]
)
def test_only_c_has_unsequenced_operands_and_short_circuits(desk: Desk, dialect, expected) -> None:
    body = "int r = *x - atomic_exchange(x, 9); int s = 0 && atomic_fetch_add(y, 1);"
    assert states(desk.check(dialect(body, question="locations [0:r; x; y;]"))) == expected


def test_initial_registers_come_in_any_order(desk: Desk) -> None:
    state = "2:r = 3; 0:r = 1; P2:s = 4; int 0:s = 2;"
    result = desk.check(c_test("", "", "", state=state, question="locations [0:r;0:s;2:r;2:s;]"))
    assert states(result) == {(1, 2, 3, 4)}


@pytest.mark.parametrize(
    ("question", "holds", "status"),
    [
        ("", True, "pass"),
        ("exists (x = 2)", False, "pass"),
        ("~exists ([x] == 1)", False, "fail"),
        ("forall (P0:r > x /\\ x >= 1 /\\ y < 0 && x != 2)", True, "pass"),
        ("forall (x = 1 \\/ x = 2 /\\ false)", True, "pass"),
        ("forall (~x = 1 /\\ false)", False, "fail"),
        ("forall (x = 2 => y = 7)", True, "pass"),
        ("exists (0:x = 0)", False, "pass"),
        ("exists (0:x = x)", True, "pass"),
    ],
)
def test_conditions(desk: Desk, question: str, holds: bool, status: str) -> None:
    result = desk.check(c_test("int r = 5;", state="x = 1; y = -1;", question=question))
    assert (result["condition"]["holds"], result["status"]) == (holds, status)


def test_a_term_that_is_never_used_gets_a_warning(desk: Desk) -> None:
    text, line, column = without_marker(c_test("int r0 = 1;", question="exists (§0:ro = 1)"))
    (warning,) = desk.check(text)["warnings"]
    assert (warning["line"], warning["column"]) == (line, column)
    assert "`0:ro`" in warning["message"]


def test_a_filter_drops_executions_and_its_terms_are_not_shown(desk: Desk) -> None:
    threads = store("x", 1), f"int r = {load('x')}; int s = r + 1;"
    result = desk.check(c_test(*threads, question="filter (1:r = 1) forall (1:s = 2)"))
    assert [outcome["state"] for outcome in result["outcomes"]] == [{"1:s": 2}]


def test_a_file_as_people_save_it_gives_the_same_answer(desk: Desk) -> None:
    plain = c_test("*d = 1;", "int r = *d;", question="exists (1:r = 1)")
    header = 'C test "é {"\nCycle=Rfe Fre\n(* if (*d) or (*(d + 1)), (* nested *) *)\n# note\n'
    dressed = plain.replace("C test\n", header).replace("= *d;", "=\u00a0(*d); // *) ü")
    expected = desk.check(plain)
    name = desk.save("TEST.LITMUS", "\ufeff" + dressed.replace("\n", "\r\n").rstrip())
    (result,) = desk.report(name)["results"]
    for field in ("name", "status", "outcomes"):
        assert result[field] == expected[field]


def test_a_weak_compare_exchange_fails_spuriously_only_in_c(desk: Desk) -> None:
    body, question = "int r = atomic_compare_exchange_weak(x, d, 1);", "locations [0:r;]"
    assert states(desk.check(c_test(body, question=question))) == {(0,), (1,)}
    assert states(desk.check(opencl_test(body, question=question))) == {(1,)}


def test_the_example_in_the_manual_passes(desk: Desk) -> None:
    result = desk.check(re.findall(r"```\n(OPENCL.*?)```", MANUAL.read_text(), re.DOTALL)[0])
    assert (result["status"], states(result)) == ("pass", {(42, 0, 1)})


@pytest.mark.parametrize(
    ("text", "setting"),
    [
        (c_test("int r = " + "(" * 100_000), "max-nesting"),
        (c_test("{" * 100_000), "max-nesting"),
        (c_test("", question="exists " + "~" * 100_000), "max-nesting"),
        (c_test("*d = 1;" * 5000), "max-events"),
        (c_test(*[""] * 5000), "max-events"),
        (c_test("", state="int a[4000000000000];"), "max-events"),
    ],
    ids=["brackets", "blocks", "condition", "events", "threads", "array"],
)
def test_input_past_a_limit_is_refused_by_name(desk: Desk, text: str, setting: str) -> None:
    error = desk.check(text)["error"]
    assert error["kind"] == "limit"
    assert setting in error["message"]


@pytest.mark.parametrize(
    "test",
    [
        c_test("int r = *x;"),
        opencl_test("int r = *x;"),
        "PTX t\n{}\nP0@cta 0, gpu 0;\nld.weak r, x;\n",
        "Vulkan t\n{}\nP0@sg 0, wg 0, qf 0;\nld.sc0 r, x;\n",
    ],
    ids=["c", "opencl", "ptx", "vulkan"],
)
def test_each_name_that_only_the_question_has_gets_a_warning(desk: Desk, test: str) -> None:
    question = "locations [u; x;]\nfilter (0:v = 0)\nexists (0:r = w \\/ 0:x = z)\n"
    warnings = desk.check(test + question)["warnings"]
    assert {w["message"].split("`")[1] for w in warnings} - {"0:x"} == {"u", "0:v", "w", "z"}
