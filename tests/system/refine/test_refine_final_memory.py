"""Where a test or a kernel observes nothing, `refine` and `diff` compare its final memory."""

import pytest

from support.cli_samples import write_files

# Each stores VALUE to x.
STORES = {
    "C": "C t\n{ x = 0; }\nP0(atomic_int *x) { atomic_store(x, VALUE); }\n",
    "OPENCL": "OPENCL t\n{ }\nP0@wg 0, dev 0 (global int *x) { *x = VALUE; }\n",
    "array": "C t\n{ int x[2]; }\nP0(int *x) { x[1] = VALUE; }\n",
    "PTX": "PTX t\n{ x = 0; }\nP0@cta 0, gpu 0;\nst.relaxed.gpu x, VALUE;\n",
    "Vulkan": "Vulkan t\n{ x = 0; }\nP0@sg 0, wg 0, qf 0;\nst.atom.dv.sc0 x, VALUE;\n",
}

# Under relaxed orders, both first stores may come last.
TWO_PLUS_TWO = """C 2+2W
{ }
P0(atomic_int *x, atomic_int *y, int *z) {
  atomic_store_explicit(x, 1, memory_order_relaxed);
  atomic_store_explicit(y, 2, memory_order_relaxed);
  *z = 3;
}
P1(atomic_int *x, atomic_int *y) {
  atomic_store_explicit(y, 1, memory_order_relaxed);
  atomic_store_explicit(x, 2, memory_order_relaxed);
}
"""

LOAD_BUFFERING = """\
kernel void k(global atomic_int *f, global int *o)
{
    int g = get_global_id(0);
    o[g] = atomic_load_explicit(f + g % 2, memory_order_relaxed);
    atomic_store_explicit(f + 1 - g % 2, 1, memory_order_relaxed);
}
"""
LAUNCH = "// @Launch: global=2 local=1\n"
INPUTS = "// @Input: f = zeros(2), o = zeros(2)\n"
STEADY = LOAD_BUFFERING.replace("o[g] =", "o[g] = 0 *")


@pytest.fixture
def refine(phasecheck, tmp_path):
    def compare(before, after):
        write_files(tmp_path, {"a.litmus": before, "b.litmus": after})
        [result] = phasecheck.document("refine", "a.litmus", "b.litmus", cwd=tmp_path)["results"]
        return result

    return compare


@pytest.mark.parametrize("text", STORES.values(), ids=STORES)
@pytest.mark.parametrize("condition", ["", "exists (true)\n"])
def test_refine_sees_another_final_value(refine, text, condition):
    one, two = (text.replace("VALUE", value) + condition for value in "12")
    assert (refine(one, one)["status"], refine(one, two)["status"]) == ("pass", "fail")


def test_a_location_that_one_test_lacks_matters_if_the_other_changes_it(refine):
    plain = "C t\n{ }\nP0(int *x) { *x = 1; }\n"
    wider = "C t\n{ }\nP0(int *x, int *y) { *x = 1; CODE }\n"
    assert refine(wider.replace("CODE", "int r = *y;"), plain)["status"] == "pass"
    assert refine(wider.replace("CODE", "*y = 1;"), plain)["limit"]["kind"] == "terms"
    assert refine(plain, wider.replace("CODE", "*y = 1;"))["limit"]["kind"] == "terms"


def test_a_litmus_test_with_terms_says_that_the_rest_is_not_compared(refine):
    text = "C t\n{ }\nP0(int *x, int *y) { *x = 1; *y = VALUE; }\nexists (x = 1)\n"
    result = refine(text.replace("VALUE", "1"), text.replace("VALUE", "2"))
    assert result["status"] == "pass"
    assert any("such as y" in line for line in result["assumes"])


def diff_of(phasecheck, path, text, models):
    path.write_text(text)
    document = phasecheck.document("diff", "--model", models, path)
    [diff] = document["diffs"]
    codes = {True: 0, False: 1, None: 3}
    assert phasecheck.run("diff", "--model", models, path).returncode == codes[diff["same"]]
    return diff, document["results"]


def test_diff_shows_the_locations_that_vary_and_leaves_the_results_alone(phasecheck, tmp_path):
    diff, results = diff_of(phasecheck, tmp_path / "t.litmus", TWO_PLUS_TWO, "sc,rc11")
    [only] = diff["only"]["rc11"]
    assert (only["state"], bool(only["forbidden_by"])) == ({"x": 1, "y": 1}, True)
    assert [each["outcomes"][0]["state"] for each in results] == [{}, {}]
    strong = TWO_PLUS_TWO.replace("relaxed", "seq_cst")
    assert diff_of(phasecheck, tmp_path / "t.litmus", strong, "sc,rc11")[0]["same"] is True


@pytest.mark.parametrize(
    ("text", "same"),
    [
        (LAUNCH + INPUTS + LOAD_BUFFERING, False),
        (LAUNCH + INPUTS + "// @Output: forall (f[0] == 1)\n" + LOAD_BUFFERING, False),
        (LAUNCH + INPUTS + "// @Filter: o[0] == 0\n" + LOAD_BUFFERING, True),
        (LAUNCH + LOAD_BUFFERING, False),
        (LAUNCH + INPUTS + STEADY, True),
        (LAUNCH + STEADY, None),
        ("kernel void k(global int *o) { o[get_global_id(0)] = 1; }\n", None),
    ],
    ids=["no terms", "other terms", "filter", "open", "same", "open inputs", "open launch"],
)
def test_diff_compares_all_of_a_kernels_memory(phasecheck, tmp_path, text, same):
    diff, _ = diff_of(phasecheck, tmp_path / "k.cl", text, "opencl-paa,opencl-phased")
    assert diff["same"] is same
    assert diff.get("limit", {}).get("kind") == ("guess" if same is None else None)
    if same is False:
        assert [each["state"] for each in diff["only"]["opencl-paa"]] == [{"o[0]": 1, "o[1]": 1}]
