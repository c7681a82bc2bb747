"""@Requires and __builtin_assume: how they are read, and what a stated launch does to them."""

import random
import re

import pytest

from support.checker_cli import Json
from support.litmus_text import Desk, without_marker

KERNEL = """
typedef unsigned int extent;
typedef enum { NARROW, WIDE } mode;
typedef struct { char tag; extent width; short sides[2]; float scale; } shape_t;
kernel void k(global int *out, global const uint *index, global const shape_t *p, global float *x,
              global int *rest, global int *none, local int *tile, shape_t shape, int n, extent big,
              ulong huge, uchar small, uint2 v, mode m, float alpha, int min, sampler_t s) {}
"""
STATED = """
// @Launch: global=12,2 local=8,1 subgroup=4
// @Input: out = {3, -1, 3, 7}, index = {0, 2, 2, 0xffffffff}, p = {{1, 2, {3, -4}}, {5, 6}}
// @Input: x = zeros(5), rest = alias(out, 1), none = NULL, tile = local(8), n = -7, big = -1
// @Input: shape = {-1, 0x80000000, {1, -2}}, huge = 0xffffffffffffffff, small = 200, v = {1, -1}
// @Input: m = 1, alpha = 1, min = 3, s = CLK_ADDRESS_CLAMP
"""
TWO_KERNELS = """
kernel void first(global int *a, int n) { a[0] = 1; }
kernel void second(global int *b, int n) { b[0] = 1; }
"""
SHADER = """
#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 0) const uint WIDTH = 1;
layout(constant_id = 1) const int DEPTH = -3;
layout(push_constant) uniform Push { uint count; } push;
layout(binding = 0) uniform Sizes { int rows; uvec2 corner; };
layout(binding = 1) buffer Index { uint data[]; } index;
layout(binding = 1) buffer Halves { uvec2 pairs[]; };
layout(binding = 2) buffer Queue { int size; int items[]; } queue;
void main() {
  if (push.count + corner.y + rows + DEPTH + WIDTH + index.data[0] + pairs[0].x == 0)
    queue.size = 1;
}
"""
SHADER_STATED = """
// @Launch: global=4 local=4
// @Input: push = {-1}, rows = -2, corner = {1, 2}, index = {5, 6, 7, 8}, queue = {9, {1, 2, 3}}
"""


def results(desk: Desk, text: str, *options: object, name: str = "k.cl") -> list[Json]:
    found: list[Json] = desk.report(desk.save(name, text), *options)["results"]
    return found


def message(result: Json) -> str | None:
    return result["error"]["message"] if result["status"] == "error" else None


def messages(desk: Desk, lines: list[str], before: str, code: str, name: str) -> list[str | None]:
    """Each line gets a configuration of its own, so that one compilation serves all."""
    kernel = "main" if name.endswith(".comp") else "k"
    own = "".join(f"// @Kernel: {kernel}\n// @Requires: {line}\n" for line in lines)
    found = results(desk, before + own + code, name=name)
    assert len(found) == len(lines)
    return [message(each) for each in found]


def assert_verdicts(
    desk: Desk, table: dict[str, str | None], before: str, code: str = KERNEL, name: str = "k.cl"
) -> None:
    expected = {
        line: end and f"the stated launch or inputs break {end}" for line, end in table.items()
    }
    assert (
        dict(zip(table, messages(desk, list(table), before, code, name), strict=True)) == expected
    )


def test_terms_have_their_stated_values_and_declared_signs(desk):
    table = {
        "n == -7 and big == 0xFFFFFFFFu and huge + 1 == 1 << 64 and small == 200UL": None,
        "shape.tag < 0 && shape.width == 1 << 31 && shape.sides[1] == -2 && m == true": None,
        "v.x == 1 and v.s1 == big and v[1] == big and min(min, 4) == max(n, min)": None,
        "out[3] == 7 and rest[0] == -1 and p->width == 2 and p[1].tag = 5": None,
        "p[1].width == 6 and p[0].sides[1] < 0": None,
        "length(out) == 4 and length(rest) == 3 and length(none) == 0 and length(tile) == 8": None,
        "local_size(0) == 8 and get_global_size(1) == 2 == num_groups(0)": None,
        "group_count(2) == 1": None,
        "sub_group_size() == subgroup_size and power_of_two(get_sub_group_size())": None,
        "n / 2 == -3 and n%2 == -1 and (small == 200 or small % 0 == 0)": None,
        "-1 <= each(out) < 8 and each(none) > 0": None,
        "increasing(index) and distinct(rest) and (each(rest) == -1 or each(rest) > 2)": None,
        "n >= small and n < 0": "`n >= small`: n is -7, small is 200",
        "0 <= each(out) < 9": "`0 <= each(out)`: out[1] is -1",
        "each(rest) < length(x)": "`each(rest) < length(x)`: rest[2] is 7, length(x) is 5",
        "each(index) < 9": "`each(index) < 9`: index[3] is 4294967295",
        "distinct(out)": "`distinct(out)`: out[0] is 3, out[2] is 3",
        "increasing(out)": "`increasing(out)`: out[0] is 3, out[1] is -1",
        "p[2].tag == 0": "`p[2].tag == 0`: p[2].tag is past the end of its buffer",
        "not n % 0 == 1": "`not n % 0 == 1`: n is -7",
        "n / (m - 1) != 1": "`n / (m - 1) != 1`: n is -7, m is 1",
        "!(-9 < n <= (m))": "`not -9 < n <= m`: n is -7, m is 1",
        "power_of_two(-get_num_groups(0))": "`power_of_two(-num_groups(0))`: num_groups(0) is 2",
    }
    assert_verdicts(desk, table, STATED)


def test_only_what_is_stated_can_break_a_clause(desk):
    table = {
        "n < small or big > 3": None,
        "each(out) > n and length(out) > n and global_size(0) > 100": None,
        "n > 9 or (n > 8 and big > 3)": "`n > 9 or n > 8 and big > 3`: n is 4",
        "local_size(1) == 2": "`local_size(1) == 2`: local_size(1) is 1",
    }
    assert_verdicts(desk, table, "// @Launch: local=2\n// @Input: n = 4\n")


def test_a_shader_names_what_its_inputs_do(desk):
    table = {
        "push.count == 0xffffffff and rows == DEPTH + 1 and corner.y == 2 and WIDTH == 4": None,
        "index[1] == 6 == index.data[1] and length(index.data) == 4 and distinct(index)": None,
        "length(pairs) == 2 and pairs[1].y == 8": None,
        "queue.size == 9 and queue.items[2] == 3 == length(queue.items)": None,
        "DEPTH > rows": "`DEPTH > rows`: DEPTH is -3, rows is -2",
        "each(index.data) < 8": "`each(index) < 8`: index[3] is 8",
    }
    assert_verdicts(desk, table, SHADER_STATED, SHADER, "k.comp")


def random_number(rng: random.Random, depth: int) -> tuple[str, int | None]:
    """Its text, in full brackets, and its value, which is None after a division by 0."""
    if depth == 0:
        return rng.choice([("n", -7), ("small", 200), ("min", 3), ("0", 0), ("-2", -2), ("5", 5)])
    (left, a), (right, b) = (random_number(rng, rng.randrange(depth)) for _ in range(2))
    sign = rng.choice("+-*/%~")
    if sign == "~":
        return f"(-{left})", None if a is None else -a
    text = f"({left} {sign} {right})"
    if a is None or b is None or (b == 0 and sign in "/%"):
        return text, None
    quotient = abs(a) // abs(b or 1) * (1 if (a < 0) == (b < 0) else -1)
    return text, {"+": a + b, "-": a - b, "*": a * b, "/": quotient, "%": a - quotient * b}[sign]


def test_a_spelt_number_reads_back_with_the_same_value(desk):
    rng = random.Random(1)
    cases = [(text, value) for text, value in (random_number(rng, 5) for _ in range(300)) if value]
    said = messages(desk, [f"{text} != {value}" for text, value in cases], STATED, KERNEL, "k.cl")
    spelt = [re.findall("`(.*)`", each or "")[0] for each in said]
    assert messages(desk, spelt, STATED, KERNEL, "k.cl") == said
    assert sum(each.count("(") for each in spelt) < sum(text.count("(") for text, _ in cases) / 2


MISTAKES = {
    "§n": "a condition is needed",
    "n > 0 and §n + 1": "a condition is needed",
    "(§n > 0) + 1 > 0": "a number is needed",
    "n > §": "the line ends",
    "n > 0 §n": "the end of the line",
    "§alpha > 0": "floating-point",
    "§shape.scale > 0": "floating-point",
    "n > §1.5": "only of integers",
    "n > §12ab": "expected a number",
    "n < §0x100000000000000000": "64 bits",
    "n §& 1 == 0": "no operations on bits",
    "n §>> 1 == 0": "no operations on bits",
    "1 << §n > 0": "needs a number",
    "§rows > 0": "no argument or variable `rows`",
    "§abs(n) > 0": "no function `abs`",
    "local_size(§3) > 0": "from 0 to 2",
    "§out > 0": "is a buffer",
    "§shape > 0": "not a single number",
    "p->§depth > 0": "no member `depth`",
    "§s == 0": "image or sampler",
    "§tile[0] == 0": "local memory",
    "length(§n) > 0": "needs a buffer",
    "each(§x) > 0": "only integers",
    "distinct(§p)": "only integers",
    "not §each(out) > 0": "under `not`",
    "n > 0 or (n < 0 and §distinct(out))": "under `or`",
    "each(out) < §each(index)": "only one buffer",
    "n < 0 and §1 > 2": "nothing meets `1 > 2`",
}


def test_a_mistake_has_its_line_and_column(desk):
    lines = ["// @Requires: " + line for line in MISTAKES]
    text = "".join(f"// @Kernel: k\n{line}\n" for line in lines).replace("§", "") + KERNEL
    for number, (result, words) in enumerate(
        zip(results(desk, text), MISTAKES.values(), strict=True)
    ):
        error = result["error"]
        assert words in error["message"]
        assert (error["line"], error["column"]) == (2 * number + 2, lines[number].index("§") + 1), (
            words
        )


def test_long_rows_and_deep_brackets_meet_the_limit_on_nesting(desk):
    deep = ["(" * 9999 + "n", "not " * 9999 + "n", "-" * 9999 + "n", "n + " * 9999 + "n > 0"]
    assert all("max-nesting" in (each or "") for each in messages(desk, deep, "", KERNEL, "k.cl"))


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("// @Requires: n > 0\n// §or big > 0", "cannot be wrapped"),
        ("// @Requires: n >= 2\n// §* small", "cannot be wrapped"),
        ("// @Requires: n > 0\n// §distinct(out) and length(out) > n", "cannot be wrapped"),
        ("// §@Require: n > 0", "write `@Requires:`"),
        ("/* §@Requires: n > 0 */", "must be in a `//` comment"),
    ],
)
def test_a_line_that_would_be_passed_over_is_an_error(desk, lines, words):
    text, *position = without_marker(lines + KERNEL)
    error = results(desk, text)[0]["error"]
    assert words in error["message"]
    assert [error["line"], error["column"]] == position


def test_prose_and_the_annotations_of_other_tools_are_left_alone(desk):
    remarks = [
        "- note",
        "=== Kernel ===",
        "and so n > 0 is not needed",
        "Requires: n > 0",
        "@requires n > 0;",
    ]
    lines = "".join(f"// @Requires: n < 0\n// {remark}\n" for remark in remarks)
    assert results(desk, STATED + lines + KERNEL)[0]["status"] == "pass"


def test_a_shared_line_is_for_the_kernels_that_have_all_its_arguments(desk):
    stated = "// @Launch: global=1 local=1\n// @Input: a = {0}, b = {0}, n = 0\n"
    found = results(desk, stated + "// @Requires: n > 0 and length(b) > 0" + TWO_KERNELS)
    assert [each["status"] for each in found] == ["pass", "error"]
    found = results(desk, stated + TWO_KERNELS, "--requires", "a[0] == b[0]")
    assert all("no kernel has all the arguments" in (message(each) or "") for each in found)


def test_options_and_projects_add_to_the_lines_of_the_file(desk):
    text = "// @Launch: global=1 local=1\n// @Requires: n > 0\nkernel void k(int n) {}\n"
    desk.save("k.cl", text)
    project = desk.save("phasecheck.ini", "[k.cl]\nrequires = n != 5\nchecks = data_race\n")
    for n, broken in [(0, "n > 0"), (5, "n != 5"), (9, "n < 9"), (1, None)]:
        [result] = desk.report("--project", project, "--requires", "n < 9", "--input", f"n = {n}")[
            "results"
        ]
        assert message(result) == (
            broken and f"the stated launch or inputs break `{broken}`: n is {n}"
        )
        assert not broken or result["error"]["kind"] == "contract"


ASSUMING = """
#define implies(a, b) (!(a) || (b))
// @Launch: global=4 local=2
kernel void k(global int *out, int n) {
  int unwritten;
  __builtin_assume(unwritten > 0); __builtin_assume(unwritten > 0 && n > 100);
  __builtin_assume(n != 1 && get_local_size(0) == 2);
  __builtin_assume(implies(n == 2, get_global_id(0) < 3));
  __builtin_assume(n > 2 ? n != 3 : n >= 0);
  for (int i = 0; __builtin_assume(i != 9), i < n; i++)
    out[get_global_id(0)] = i;
}
"""
BROKEN_LINES = {0: None, 1: 7, 2: 8, 3: 9, 8: None, 9: 10}


@pytest.mark.parametrize("search", [[], ["--no-batches"], ["--engine", "enumerate"]])
def test_a_false_assumption_ends_each_search(desk, search):
    inputs = "".join(f"// @Kernel: k\n// @Input: out = zeros(4), n = {n}\n" for n in BROKEN_LINES)
    found = results(desk, ASSUMING + inputs, *search)
    for result, line in zip(found, BROKEN_LINES.values(), strict=True):
        assert result["status"] == ("error" if line else "pass")
        assert not line or (result["error"]["kind"], result["error"]["line"]) == ("contract", line)


@pytest.mark.parametrize("search", [[], ["--no-batches"], ["--engine", "enumerate"]])
def test_an_assumption_lets_no_open_input_steer(desk, search):
    """The check of a final condition rests on a concrete run, which must stand for all inputs."""
    text = """
    // @Launch: global=2 local=2
    // @Input: out = zeros(2)
    // @Output: forall (out[0] == 1)
    kernel void quiet(global int *out, int n, int m) {
      __builtin_assume(n > -9 && (m > -9 || (n > 0 ? m < n : get_local_size(0) == 2)));
      out[get_global_id(0)] = 1;
    }
    kernel void steered(global int *out, int n, int m) {
      int u = 1; if (n == 12345) u = 2; __builtin_assume(u > 0); out[get_global_id(0)] = u;
    }
    """
    assert [each["status"] == "pass" for each in results(desk, text, *search)] == [True, False]


def test_refine_compares_no_guess_that_breaks_a_promise(desk):
    """The two versions differ only for a negative number."""
    promises = {"free": "", "required": "", "assumed": "__builtin_assume(n >= 0);"}
    lines = "// @Launch: global=2 local=2\n// @Kernel: required\n// @Requires: n >= 0\n"
    for name, value in (("old.cl", "n"), ("new.cl", "max(n, 0)")):
        code = "".join(
            f"kernel void {kernel}(global int *out, int n) {{\n"
            f"  {promise} out[get_global_id(0)] = {value};\n}}\n"
            for kernel, promise in promises.items()
        )
        desk.save(name, lines + code)
    found = desk.checker.report("refine", "old.cl", "new.cl", cwd=desk.folder)["results"]
    statuses = {each["name"]: each["status"] for each in found}
    assert statuses == {"free": "fail", "required": "incomplete", "assumed": "incomplete"}


LLVM = """
target triple = "spir64"
declare void @llvm.assume(i1)
define spir_kernel void @k(i32 %n, i32 %u, i32 addrspace(1)* %p)
    !kernel_arg_type !0 !kernel_arg_base_type !1 {
  %allowed = icmp ne i32 %n, 1
  call void @llvm.assume(i1 %allowed)
  ret void
}
!0 = !{!"int", !"extent", !"extent*"}
!1 = !{!"int", !"uint", !"uint*"}
"""


def test_llvm_has_assumptions_and_the_signs_of_its_arguments(desk):
    stated = "; @Launch: global=1 local=1\n; @Input: u = -1, p = {-1}\n"
    lines = "; @Requires: u > 0 and p[0] > 0\n"
    lines += "".join(f"; @Kernel: k\n; @Input: n = {n}\n; @Requires: n != -1\n" for n in (0, 1, -1))
    assert [message(each) for each in results(desk, stated + lines + LLVM, name="k.ll")] == [
        None,
        "the stated launch or inputs break this assumption",
        "the stated launch or inputs break `n != -1`: n is -1",
    ]
