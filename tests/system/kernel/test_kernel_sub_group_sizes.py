"""A kernel that uses sub-groups and states no size is checked at each size that devices have."""

from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds

KERNELS = """\
// @Launch: global=64 local=64
// @Input: out = zeros(64)
#define L get_local_id(0)
#define LANE get_sub_group_local_id()
#define K(name) kernel void name(global int *out)
#define ADD(to) atomic_fetch_add_explicit((global atomic_int *)out, 1, memory_order_relaxed, to)
void add(global int *out, memory_scope scope) { ADD(scope); }
K(any_size) { out[L] = sub_group_reduce_add(1); }
K(never) { out[get_sub_group_id()] = L; }
K(two_at_most) { local int p[2]; if (LANE == 0) p[get_sub_group_id()] = 1; }
K(pairs_of_16) { out[L] = 1; sub_group_barrier(CLK_GLOBAL_MEM_FENCE); if (L == 0) out[15] = 2; }
K(scoped_atomic) { if (L < 8) ADD(memory_scope_sub_group); }
K(chosen_scope) { if (L < 8) add(out, memory_scope_sub_group); }
K(other_scope) { add(out, memory_scope_device); }
K(either_fault) { if (get_max_sub_group_size() < 16) out[64] = 1; else out[0] = L; }
K(common_fault) { if (get_max_sub_group_size() < 16) out[64] = 1; out[0] = L; }
K(tail) { if (get_sub_group_id() == 15) out[L] = 1; }
K(unused) { out[L] = 1; }
__attribute__((intel_reqd_sub_group_size(32)))
K(required) { local int p[2]; if (LANE == 0) p[get_sub_group_id()] = 1; }
"""
COUNT = "kernel void k(global int *out) { if (!get_local_id(0)) *out = get_num_sub_groups(); }"
SHADER = """// @Launch: global=32
// @Input: o = zeros(32)
#version 450
#extension GL_KHR_shader_subgroup_basic : enable
layout(local_size_x = 32) in;
layout(binding = 0) buffer O { uint o[]; };
void main() { o[gl_SubgroupID * 8 + gl_SubgroupInvocationID] = 1; }
"""


@pytest.fixture(scope="module")
def results(phasecheck: Checker, tmp_path_factory: pytest.TempPathFactory) -> dict[str, Json]:
    path = tmp_path_factory.mktemp("sub_groups") / "all.cl"
    path.write_text(KERNELS)
    return {each["name"]: each for each in phasecheck.document("check", path)["results"]}


def check(phasecheck: Checker, path: Path, text: str, *options: object) -> Json:
    path.write_text(text)
    result: Json = phasecheck.report("check", path, *options)["results"][0]
    return result


def sizes_tried(result: Json) -> str:
    lines = [line for line in result["assumes"] if line.startswith("no size of sub-group")]
    return lines[0].split("checked with ")[1] if lines else ""


@pytest.mark.parametrize("kernel", ["any_size", "tail"])
def test_clean_at_every_size_is_a_pass(results: dict[str, Json], kernel: str) -> None:
    result = results[kernel]
    assert (result["status"], result["warnings"]) == ("pass", [])
    assert sizes_tried(result) == "4, 8, 16, 32 and 64"


@pytest.mark.parametrize("kernel", ["unused", "other_scope", "required"])
def test_one_size_is_enough_where_it_cannot_matter(results: dict[str, Json], kernel: str) -> None:
    assert (results[kernel]["status"], sizes_tried(results[kernel])) == ("pass", "")


@pytest.mark.parametrize(
    ("kernel", "kinds"),
    [
        ("never", {"data_race"}),
        ("either_fault", {"data_race", "out_of_bounds"}),
        ("common_fault", {"data_race"}),
    ],
)
def test_a_fault_at_every_size_fails(
    results: dict[str, Json], kernel: str, kinds: set[str]
) -> None:
    assert (results[kernel]["status"], finding_kinds(results[kernel])) == ("fail", kinds)


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ("two_at_most", "4, 8 and 16: out_of_bounds"),
        ("pairs_of_16", "4 and 8: data_race"),
        ("scoped_atomic", "4: data_race"),
        ("chosen_scope", "4: data_race"),
    ],
)
def test_a_fault_at_some_sizes_names_them(
    results: dict[str, Json], kernel: str, words: str
) -> None:
    result = results[kernel]
    assert (result["status"], result["findings"]) == ("incomplete", [])
    assert f"with sub-groups of {words}" in result["limit"]["message"]
    assert "subgroup=" in result["limit"]["message"]
    assert f"with sub-groups of {words}" in result["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("items", "sizes", "counts"),
    [
        (2, "4", [1]),
        (12, "4, 8 and 16", [1, 2, 3]),
        (512, "4, 8, 16, 32, 64 and 128", [4, 8, 16, 32, 64, 128]),
    ],
)
def test_the_sizes_end_with_the_group(
    phasecheck: Checker, tmp_path: Path, items: int, sizes: str, counts: list[int]
) -> None:
    launch = ("--global", items, "--local", items, "--input=out = {0}")
    result = check(phasecheck, tmp_path / "k.cl", COUNT, *launch, "--output=forall (out[0] > 0)")
    assert (result["status"], sizes_tried(result)) == ("pass", sizes)
    assert [each["state"]["out[0]"] for each in result["outcomes"]] == counts


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
@pytest.mark.parametrize(
    ("claim", "stated", "verdict"),
    [
        ("forall (out[0] == 1)", [], ("incomplete", None)),
        ("exists (out[0] == 1)", [], ("incomplete", None)),
        ("forall (out[0] == 3)", [], ("fail", False)),
        ("forall (out[0] == 1)", ["--subgroup=8"], ("pass", True)),
        ("forall (out[0] == 1)", ["--subgroup=4"], ("fail", False)),
    ],
)
def test_a_condition_counts_like_a_finding(phasecheck, tmp_path, engine, claim, stated, verdict):
    options = ("--global=8", "--local=8", "--input=out = {0}", "--output", claim, *stated)
    result = check(phasecheck, tmp_path / "k.cl", COUNT, *options, "--engine", engine)
    assert (result["status"], result["condition"]["holds"]) == verdict


def test_a_shader_is_checked_at_each_size(phasecheck: Checker, tmp_path: Path) -> None:
    result = check(phasecheck, tmp_path / "k.comp", SHADER)
    assert result["status"] == "incomplete"
    assert "it fails with 4 and 16 only" in result["limit"]["message"]
