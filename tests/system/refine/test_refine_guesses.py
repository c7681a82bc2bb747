"""`refine` on kernels whose inputs or launch are open: which differences it reports."""

import re

import pytest

from support.cli_samples import write_files

PRELUDE = """\
#define I get_global_id(0)
typedef struct { int first, second; bool flag; float weights[2]; } record;
typedef struct { int x, y; } pair;
typedef union { int number; float real; } view;
"""
INTS = "global const int *a, global const int *b, global int *out, int n, int m"
UINTS = INTS.replace("int ", "uint ")
FLOATS = INTS.replace("int ", "float ")
RECORDS = "global const record *a, global int *out"
IMAGES = "read_only image2d_t a, read_only image2d_t b, global float *out"
LCG = "a[I] * 1103515245 + 12345"

# The arguments, and the value that each version stores.
DIFFERENT = {
    "buffers": (INTS, "a[I]", "b[I]"),
    "scalars": (INTS, "n - m", "m - n"),
    "first_elements": (INTS, "a[0]", "b[0]"),
    "float_scalars": (FLOATS, "n * a[I]", "m * a[I]"),
    "components": ("global const uchar4 *a, global int *out", "a[I].y", "a[I].z"),
    "vector_argument": ("int4 v, global int *out", "v.x", "v.w"),
    "members": (RECORDS, "a[I].first", "a[I].second"),
    "inner_array": (RECORDS, "a[I].weights[0]", "a[I].weights[1]"),
    "union_member": ("global const int *a, global view *out", "(view){a[I]}", "(view){a[I] + 1}"),
    "struct_argument": ("pair p, global int *out", "p.x", "p.y"),
    "images": (IMAGES, "read_imagef(a, (int2)(I, 0)).x", "read_imagef(b, (int2)(I, 0)).x"),
    "channels": (IMAGES, "read_imagef(a, (int2)(I, 0)).x", "read_imagef(a, (int2)(I, 0)).y"),
    "sign": (FLOATS, "a[I]", "fabs(a[I])"),
    "negative_scalar": (INTS, "n / 2", "n >> 1"),
    "fraction": (FLOATS, "a[I]", "floor(a[I])"),
    "precision": (FLOATS, "a[I]", "(half)a[I]"),
    "equal_values": (INTS, "a[I] < b[I]", "a[I] <= b[I]"),
    "short_size": (INTS, "I < n ? a[I] : 0", "I <= n ? a[I] : 0"),
    "high_bits": (UINTS, "a[I]", "a[I] & 0xffffff"),
    "carry": (UINTS, "hadd(a[I], b[I])", "(a[I] + b[I]) / 2"),
    "one_value": (INTS, "a[I]", "a[I] == 123456 ? 0 : a[I]"),
    "largest": (UINTS, "add_sat(a[I], 1u)", "a[I] + 1"),
    "huge_float": (FLOATS, "a[I]", "a[I] * 4 / 4"),
}
ALIKE = {
    "same": (INTS, "a[I] * 2", "a[I] << 1"),
    "overflowing_sum": (INTS, "(a[I] + b[I]) / 2", "((long)a[I] + b[I]) / 2"),
    "overflowing_product": (INTS, "a[I] * 6 / 3", "a[I] * 2"),
    "overflowing_scalar": (INTS, "n + 1 > n", "1"),
    "wild_conversion": (FLOATS, "(int)a[I]", "(int)(long)a[I]"),
    "wild_index": (INTS, "a[b[I]]", "a[(uint)b[I]]"),
    "wild_index_of_endless": (INTS, "a[I * 99991 + b[I]]", "a[(uint)(I * 99991 + b[I])]"),
    "division": (INTS, "a[I] / b[I]", "b[I] ? a[I] / b[I] : 7"),
    "boolean": (RECORDS, "a[I].flag", "*(global const uchar *)&a[I].flag"),
    "rounding": (FLOATS, "a[I] / 3", "a[I] * (1.0f / 3)"),
    "contraction": (FLOATS, "a[I] * b[I] + n", "fma(a[I], b[I], n)"),
    "long_loop": (INTS, "({ uint s = 0; for (int i = 0; i < n; i++) s++; s; })", "max(n, 0)"),
}


def kernels(pairs, side, directives=""):
    text = directives + PRELUDE
    for name, (arguments, *values) in pairs.items():
        text += f"kernel void k_{name}({arguments}) {{ out[I] = {values[side]}; }}\n"
    return text


@pytest.fixture
def refine(phasecheck, tmp_path):
    def compare(pairs, directives=""):
        files = {"a.cl": kernels(pairs, 0, directives), "b.cl": kernels(pairs, 1)}
        write_files(tmp_path, files)
        document = phasecheck.document("refine", "a.cl", "b.cl", "--timeout", 600, cwd=tmp_path)
        return {each["name"].removeprefix("k_"): each for each in document["results"]}

    return compare


def test_each_buffer_scalar_and_component_gets_its_own_values(refine):
    statuses = {name: each["status"] for name, each in refine(DIFFERENT).items()}
    assert statuses == dict.fromkeys(DIFFERENT, "fail")


def test_inputs_on_which_the_first_version_is_undefined_or_free_do_not_count(refine):
    results = refine(ALIKE)
    found = {name: (each["status"], each["findings"]) for name, each in results.items()}
    assert found == dict.fromkeys(ALIKE, ("incomplete", []))
    assert {each["limit"]["kind"] for each in results.values()} == {"guess"}
    assert "overflows" in results["overflowing_sum"]["warnings"][0]["message"]


def test_finding_nothing_on_guesses_says_what_was_tried_and_what_to_state(refine):
    hidden = "a[I] * 7 == a[I] / 3 + 5000 ? (out[I + 1] = 1) : a[I]"
    message = refine({"rare": (UINTS, "a[I]", f"\n{hidden}")})["rare"]["limit"]["message"]
    assert re.search(r"in \d\d guesses, on \d launches", message)
    assert "in b.cl, no guess reached the shared access or barrier at line 6" in message
    assert "@Launch" in message
    assert "@Input" in message


@pytest.mark.parametrize(
    ("directives", "status"),
    [
        ("@Launch: global=4 local=2\n// @Input: out = zeros(4), n = 1, spare = local(2)", "pass"),
        ("@Launch: global=4\n// @Input: out = zeros(4), n = 1, spare = local(2)", "incomplete"),
        ("@Launch: global=4 local=2\n// @Input: out = zeros(4), spare = local(2)", "incomplete"),
        ("@Launch: global=4 local=2\n// @Input: out = zeros(4), n = 1", "incomplete"),
    ],
)
def test_only_what_is_all_stated_passes(refine, directives, status):
    pair = ("global int *out, int n, local int *spare", "n", "n")
    assert refine({"same": pair}, f"// {directives}\n")["same"]["status"] == status


def test_an_overflow_with_stated_inputs_matters_only_if_the_versions_differ(refine):
    arguments = "global const int *a, global int *out"
    pairs = {
        "same": (arguments, LCG, LCG),
        "other": (arguments, LCG, "0"),
        "racy": (arguments, LCG, "out[0]"),
    }
    results = refine(pairs, "// @Launch: global=2 local=2\n// @Input: a = {9, 8}, out = zeros(2)\n")
    assert [each["status"] for each in results.values()] == ["pass", "incomplete", "fail"]
    assert results["other"]["limit"]["kind"] == "undefined"


def test_a_compiler_may_assume_that_nothing_overflows(phasecheck, tmp_path):
    (tmp_path / "k.cl").write_text(kernels(ALIKE, 0))
    document = phasecheck.document("refine", "--optimize", 2, "--timeout", 600, tmp_path / "k.cl")
    assert document["summary"] == {"pass": 0, "fail": 0, "incomplete": len(ALIKE), "error": 0}
