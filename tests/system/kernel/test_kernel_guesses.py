"""Kernels with no stated launch: a guess gives neither a false alarm nor an unproved pass."""

import re
from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds

KERNELS = """\
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define I get_global_id(0)
#define L get_local_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define K(name, ...) kernel void name(global int *in, global int *out, ##__VA_ARGS__)
K(scale, float by) { out[I] = in[I] * by; }
K(grid) { out[get_global_id(1) * get_global_size(0) + I] = 1; }
K(fixed_tile) { local int t[128]; t[L] = in[I]; BARRIER; out[I] = t[127 - L]; }
K(tiny_tile) { local int t[8]; t[L] = in[I]; BARRIER; out[I] = t[0]; }
K(open_tile, local int *t) { t[L] = in[I]; BARRIER; out[I] = t[0]; }
__attribute__((reqd_work_group_size(3, 1, 1))) K(required) { out[get_group_id(0) * 3 + L] = 1; }
K(private_only) { int a[2] = {in[I], 0}; if (I > 5000) a[I % 2] = a[I % 3]; out[I] = a[0]; }
K(shift) { in[I] = in[I + 1]; }
K(guarded_count, int n) { if (I < n) out[0]++; }
K(histogram) { out[in[I]]++; }
K(one_group) { out[L] = 1; }
K(narrow, local int *t) { t[L] = 0; sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[I] = t[0]; }
K(past_the_end) { local int t[4]; t[L] = 1; BARRIER; out[I] = t[L + 1]; }
K(diverges) { if (L == 0) BARRIER; }
K(guarded, int n) { if (I < n) out[I] = 1; }
K(matrix, int width) { out[get_global_id(1) * width + I] = 1; }
K(scatter, int value) { out[in[I]] = value; }
K(lookup) { int table[2] = {1, 2}; out[I] = table[in[I]]; }
K(half_tile) { local int t[64]; t[L] = t[L + 32] = 1; BARRIER; out[I] = t[L]; }
K(rare) { if (I == 5000) out[0] = 1; }
"""


def line_of(kernel: str) -> int:
    return len(re.split(rf"K\({kernel}\b", KERNELS)[0].split("\n"))


@pytest.fixture(scope="module")
def results(phasecheck: Checker, tmp_path_factory: pytest.TempPathFactory) -> dict[str, Json]:
    path = tmp_path_factory.mktemp("guesses") / "all.cl"
    path.write_text(KERNELS)
    report = phasecheck.report("check", path, "--timeout", 200)
    return {result["name"]: result for result in report["results"]}


@pytest.mark.parametrize(
    "kernel", ["scale", "grid", "fixed_tile", "tiny_tile", "open_tile", "required", "private_only"]
)
def test_a_guessed_launch_never_passes(results: dict[str, Json], kernel: str) -> None:
    result = results[kernel]
    assert (result["status"], result["warnings"]) == ("incomplete", [])
    assert result["limit"]["kind"] == "guess" and "`@Launch: global=" in result["limit"]["message"]
    assert not any("for all inputs" in line for line in result["assumes"])


@pytest.mark.parametrize(
    ("sizes", "status"),
    [
        (["--global=8"], "incomplete"),
        (["--local=4"], "incomplete"),
        (["--global=8", "--local=4"], "pass"),
        (["--global=1"], "pass"),
    ],
)
def test_only_a_whole_launch_passes_for_all_inputs(
    phasecheck: Checker, tmp_path: Path, sizes: list[str], status: str
) -> None:
    path = tmp_path / "k.cl"
    path.write_text("kernel void k(global int *a, int by) { a[get_global_id(0) % 256] *= by; }")
    [result] = phasecheck.report("check", path, *sizes)["results"]
    assert result["status"] == status
    assert any("holds for all inputs" in line for line in result["assumes"]) == (status == "pass")


@pytest.mark.parametrize(
    ("kernel", "launches"),
    [
        ("scale", ["global=8 local=4 subgroup=4", "global=128 local=64 subgroup=32"]),
        ("grid", ["global=4,4 local=2,2 subgroup=4", "global=16,16 local=8,8 subgroup=32"]),
        ("fixed_tile", ["global=256 local=128 subgroup=32"]),
        ("required", ["global=6 local=3 subgroup=3"]),
    ],
)
def test_each_launch_is_listed(results: dict[str, Json], kernel: str, launches: list[str]) -> None:
    listed = [line for line in results[kernel]["assumes"] if line.startswith("a guessed launch")]
    assert listed == [f"a guessed launch: {launch}" for launch in launches]


@pytest.mark.parametrize(
    ("kernel", "kind"),
    [
        ("shift", "data_race"),
        ("guarded_count", "data_race"),
        ("histogram", "data_race"),
        ("one_group", "data_race"),
        ("narrow", "data_race"),
        ("past_the_end", "out_of_bounds"),
        ("diverges", "barrier_divergence"),
    ],
)
def test_the_kernels_own_fault_fails(results: dict[str, Json], kernel: str, kind: str) -> None:
    assert results[kernel]["status"] == "fail" and kind in finding_kinds(results[kernel])


def test_findings_fold_across_guesses(results: dict[str, Json]) -> None:
    assert len(results["one_group"]["findings"]) == 1
    assert "made for one" in results["one_group"]["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ("guarded", "reached a branch at line"),
        ("matrix", "reached an address at line"),
        ("rare", "no guess reached the shared access or barrier at line"),
    ],
)
def test_what_stays_open_is_incomplete(results: dict[str, Json], kernel: str, words: str) -> None:
    result = results[kernel]
    assert (result["status"], result["findings"], result["warnings"]) == ("incomplete", [], [])
    assert f"{words} {line_of(kernel)};" in result["limit"]["message"]
    assert "`@Launch: global=" in result["limit"]["message"]


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ("scatter", "depends on `in`;"),
        ("lookup", "depends on `in`;"),
        ("half_tile", "may not suit the kernel"),
    ],
)
def test_a_guess_that_may_be_at_fault_warns(
    results: dict[str, Json], kernel: str, words: str
) -> None:
    assert (results[kernel]["status"], results[kernel]["findings"]) == ("incomplete", [])
    assert words in results[kernel]["warnings"][0]["message"]


def test_an_endless_guess_is_cut(phasecheck: Checker, tmp_path: Path) -> None:
    path = tmp_path / "k.cl"
    path.write_text("""kernel void k(global int *out, int n) {
        for (int i = 0; i != n + 1; i += 2) out[get_global_id(0)] = i; }""")
    [result] = phasecheck.report("check", path, "--timeout", 600)["results"]
    assert result["status"] == "incomplete"
    assert result["limit"]["kind"] == "guess" and "within the steps" in result["limit"]["message"]


def test_a_condition_on_open_data_is_not_settled(phasecheck: Checker, tmp_path: Path) -> None:
    path = tmp_path / "k.cl"
    path.write_text("kernel void k(global int *in, global int *out) { out[0] = in[0]; }")
    options = ("--global=1", "--local=1", "--output=forall (out[0] == 0)")
    [result] = phasecheck.report("check", path, *options)["results"]
    assert (result["status"], result["condition"]["holds"]) == ("incomplete", None)


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
@pytest.mark.parametrize("known", ["x = {0}", "k = 1"])
def test_a_compare_exchange_is_a_branch(
    phasecheck: Checker, tmp_path: Path, engine: str, known: str
) -> None:
    path = tmp_path / "k.cl"
    path.write_text("kernel void k(global int *x, int k) { atomic_cmpxchg(x, k, 5); }")
    options = ("--global=1", "--local=1", "--input", known, "--engine", engine)
    [result] = phasecheck.report("check", path, *options)["results"]
    assert result["status"] == "incomplete" and "a branch at line 1" in result["limit"]["message"]
