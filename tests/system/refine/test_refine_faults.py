"""What a fault of the first version, a filter or a hoisted load does not excuse in `refine`."""

import pytest

from support.cli_samples import write_files

HEADER = """\
// @Launch: global=2 local=2 subgroup=2
// @Input: in = {5, 7}, out = zeros(8), picture = image(2, 1, r32i, 0)
#define I get_global_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define COPY(to, from, n) { event_t e = async_work_group_copy(to, from, n, 0); \\
    wait_group_events(1, &e); }
typedef union { int number; char bytes[4]; } either;
typedef struct { int cells[2]; } row;
"""
KERNEL = """kernel void k_{}(global int *in, global int *out, write_only image2d_t picture)
{{ local int s, t[2]; {} }}
"""


@pytest.fixture
def refine(phasecheck, tmp_path):
    def compare(pairs, *options):
        for side in (0, 1):
            text = "".join(KERNEL.format(name, pair[side]) for name, pair in pairs.items())
            write_files(tmp_path, {f"{side}.cl": HEADER + text})
        document = phasecheck.document("refine", "0.cl", "1.cl", *options, cwd=tmp_path)
        return {each["name"].removeprefix("k_"): each for each in document["results"]}

    return compare


def causes_of(result):
    return {finding["cause"] for finding in result["findings"]}


FAULTS = {
    "out_of_bounds": "out[I] = in[I + 1];",
    "barrier_divergence": "if (I) BARRIER;",
    "uninitialized_read": "out[I] = t[I];",
    "deadlock": "while (atomic_or(&out[7], 0) == 0);",
    "undefined_value": "out[I] = 1 / out[2];",
    "misaligned_access": "out[I] = *(global int *)((global char *)in + 1);",
    "unawaited_copy": "async_work_group_copy(t, in, 2, 0);",
}


def test_a_first_version_with_a_fault_never_passes(refine):
    results = refine({kind: (code, code) for kind, code in FAULTS.items()})
    for kind, result in results.items():
        assert (result["status"], result["limit"]["kind"]) == ("incomplete", "undefined")
        assert f"({kind})" in result["limit"]["message"]


def test_each_kind_of_fault_is_new_behaviour(refine):
    for kind, result in refine({kind: ("", code) for kind, code in FAULTS.items()}).items():
        assert kind in causes_of(result)


def test_one_fault_excuses_no_other(refine):
    stray = FAULTS["out_of_bounds"]
    additions = {
        "write": "in[I + 9] = 1;",
        "other_buffer": "out[I + 2] = out[I + 9];",
        "race": "out[5] = I;",
    }
    results = refine({name: (stray, stray + more) for name, more in additions.items()})
    assert {each["status"] for each in results.values()} == {"fail"}


def test_mending_a_fault_is_not_new_behaviour(refine):
    result = refine({"mended": ("if (I) BARRIER; out[I] = 1;", "BARRIER; out[I] = 1;")})["mended"]
    assert (result["status"], result["findings"]) == ("incomplete", [])


# The racing load always gives 7, so that only the race tells the versions apart.
SET_UP = "if (I == 0) s = 7; t[I] = 0; BARRIER; if (I == 0) s = 7;"
USES = {
    "store": "out[I] = v;",
    "local_memory": "t[I] = v; BARRIER; out[I] = t[1 - I];",
    "private_memory": "int p[2] = {0, v}; out[I] = p[I];",
    "copy": "t[I] = v; BARRIER; COPY(out, t, 2)",
    "copy_of_bytes": "t[I] = v; BARRIER; COPY((global char *)out, (local char *)t, 8)",
    "copy_length": "COPY(out, t, v - 5)",
    "struct": "row r = {{v, v}}; ((global row *)out)[I] = r;",
    "union": "either e = {v}; ((global either *)out)[I] = e;",
    "vector": "vstore2((int2)(1, v), I, out);",
    "reduction": "out[I] = work_group_reduce_add(v);",
    "vote": "out[I] = sub_group_all(v);",
    "broadcast": "out[I] = work_group_broadcast(v, 1);",
    "shuffle_index": "out[I] = sub_group_shuffle((int)I, v - 7);",
    "image": "write_imagei(picture, (int2)(I, 0), v);",
    "coordinate": "write_imagei(picture, (int2)(I, v - 7), 1);",
    "atomic": "atomic_add(out, v);",
    "local_atomic": "atomic_add(t, v); BARRIER; out[I] = t[0];",
    "local_exchange": "atomic_xchg(&t[I], v); out[I] = atomic_or(&t[I], 0);",
    "compared": "out[I] = atomic_cmpxchg(&t[I], v, 1);",
    "compared_with": "t[I] = v; atomic_cmpxchg(&t[I], 7, 1); out[I] = t[I];",
    "divisor": "out[I] = 14 / v;",
    "choice": "out[I] = select(1, 2, v);",
    "dimension": "out[I] = get_global_size(v - 7);",
    "printed": 'printf("%d", v);',
}


@pytest.mark.parametrize("model", ["opencl-phased", "opencl-paa"])
def test_a_racing_load_is_excused_only_if_nothing_uses_it(refine, model):
    uses = USES | {"unused": "t[I] = v; out[I] = 1;"}
    pairs = {
        name: (f"{SET_UP} BARRIER; int v = s; {use}", f"{SET_UP} int v = s; {use}")
        for name, use in uses.items()
    }
    results = refine(pairs, "--model", model)
    assert results.pop("unused")["status"] == "pass"
    assert [name for name, each in results.items() if "data_race" not in causes_of(each)] == []


def test_a_kernels_filter_and_allowance_excuse_nothing(phasecheck, tmp_path):
    excuses = "// @Filter: out[0] == 9\n// @Allow: data_race\n"
    files = {"a.cl": KERNEL.format("k", "out[I] = 0;"), "b.cl": KERNEL.format("k", "out[0] = 0;")}
    write_files(tmp_path, {name: excuses + HEADER + text for name, text in files.items()})
    [result] = phasecheck.document("refine", *files, cwd=tmp_path)["results"]
    assert causes_of(result) == {"data_race"}
