"""Kernels with no stated launch: proved, refuted, proved under a contract, or not proved."""

import re
from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds

KERNELS = """\
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define I get_global_id(0)
#define L get_local_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define LOCK while (atomic_exchange((global atomic_int *)in, 1))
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
K(narrow, local int *t) { t[L] = 0; sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[I] = t[0]; }
K(past_the_end) { local int t[4]; t[L] = 1; BARRIER; out[I] = t[L + 1]; }
K(diverges) { if (L == 0) BARRIER; }
K(guarded, int n) { if (I < n) out[I] = 1; }
K(matrix, int width) { out[get_global_id(1) * width + I] = 1; }
K(scatter, int value) { out[in[I]] = value; }
K(lookup) { int table[2] = {1, 2}; out[I] = table[in[I]]; }
K(half_tile) { local int t[64]; t[L] = t[L + 32] = 1; BARRIER; out[I] = t[L]; }
K(rare) { if (I == 5000 || I == 7) out[0] = I; }
K(locked) { LOCK; out[0]++; atomic_store((global atomic_int *)in, 0); }
"""
CLEAN = "kernel void k(global int *a, int by) { a[get_global_id(0)] *= by; }"
MAIN_KINDS = {"data_race", "barrier_divergence", "out_of_bounds", "uninitialized_read"}


def line_of(kernel: str) -> int:
    return len(re.split(rf"K\({kernel}\b", KERNELS)[0].split("\n"))


@pytest.fixture(scope="module")
def results(phasecheck: Checker, tmp_path_factory: pytest.TempPathFactory) -> dict[str, Json]:
    path = tmp_path_factory.mktemp("answers") / "all.cl"
    path.write_text(KERNELS)
    report = phasecheck.report("check", path, "--timeout", 200)
    return {result["name"]: result for result in report["results"]}


def check(phasecheck: Checker, folder: Path, source: str, *options: object) -> Json:
    (folder / "k.cl").write_text(source)
    [result] = phasecheck.document("check", folder / "k.cl", *options)["results"]
    return dict(result)


@pytest.mark.parametrize("kernel", ["scale", "grid", "open_tile", "required", "guarded"])
def test_a_proof_passes_with_no_search(results: dict[str, Json], kernel: str) -> None:
    result = results[kernel]
    assert (result["status"], result["warnings"], result["executions"]) == ("pass", [], 0)
    assert set(result["proof"]["kinds"]) >= MAIN_KINDS and result["proof"]["requires"] == []
    assert "buffers do not overlap" in result["assumes"]


@pytest.mark.parametrize(
    ("kernel", "kind"),
    [
        ("shift", "data_race"),
        ("guarded_count", "data_race"),
        ("rare", "data_race"),
        ("private_only", "out_of_bounds"),
        ("past_the_end", "uninitialized_read"),
        ("diverges", "barrier_divergence"),
    ],
)
def test_the_kernels_own_fault_fails(results: dict[str, Json], kernel: str, kind: str) -> None:
    result = results[kernel]
    assert result["status"] == "fail" and kind in finding_kinds(result)
    assert kind not in result["proof"]["kinds"]
    assert all(finding["launch"] and finding["input"] for finding in result["findings"])


@pytest.mark.parametrize(
    "kernel",
    ["fixed_tile", "tiny_tile", "half_tile", "matrix", "scatter", "histogram", "lookup", "narrow"],
)
def test_what_a_host_can_avoid_needs_a_contract(results: dict[str, Json], kernel: str) -> None:
    result = results[kernel]
    assert (result["status"], result["findings"]) == ("incomplete", [])
    assert result["limit"]["kind"] == "contract" and result["proof"]["requires"]


def test_what_is_not_proved_is_named(results: dict[str, Json]) -> None:
    result = results["locked"]
    assert (result["status"], result["limit"]["kind"]) == ("incomplete", "guess")
    assert f"all.cl:{line_of('locked')} " in result["limit"]["message"]
    assert "`@Launch: global=" in result["limit"]["message"]


@pytest.mark.parametrize(
    ("sizes", "status"),
    [
        (["--global=8"], "pass"),
        (["--local=4"], "fail"),
        (["--global=8", "--local=4"], "pass"),
        (["--global=512", "--local=4"], "fail"),
        (["--global=8192", "--local=256"], "fail"),
    ],
)
def test_a_partly_stated_launch_is_a_constraint(
    phasecheck: Checker, tmp_path: Path, sizes: list[str], status: str
) -> None:
    source = "kernel void k(global int *a, int by) { a[get_global_id(0) % 256] *= by; }"
    assert check(phasecheck, tmp_path, source, *sizes)["status"] == status


def test_a_large_launch_is_proved_and_not_searched(phasecheck: Checker, tmp_path: Path) -> None:
    result = check(phasecheck, tmp_path, CLEAN, "--global=4194304", "--local=256")
    assert (result["status"], result["executions"]) == ("pass", 0)


def test_a_search_does_not_vouch_for_a_required_length(phasecheck: Checker, tmp_path: Path) -> None:
    options = ("--global=8", "--local=4", "--requires")
    assert check(phasecheck, tmp_path, CLEAN, *options, "length(a) >= 8")["status"] == "pass"
    short = check(phasecheck, tmp_path, CLEAN, *options, "length(a) == 7")
    assert finding_kinds(short) == {"out_of_bounds"}


def test_a_proof_holds_under_the_models_that_order_as_much(
    phasecheck: Checker, tmp_path: Path
) -> None:
    text = phasecheck.run("models", "opencl-paa").stdout
    (tmp_path / "copy.cat").write_text(text)
    (tmp_path / "weak.cat").write_text(text.replace(" | [X]; bar; [X]", ""))
    (tmp_path / "clean.cl").write_text(CLEAN)
    (tmp_path / "racy.cl").write_text(CLEAN.replace("(0)]", "(0) / 2]"))
    models = "--model=opencl,ropencl,sc,copy.cat,weak.cat,rc11"
    results = phasecheck.document("check", models, ".", cwd=tmp_path)["results"]
    assert [each["status"] for each in results] == ["pass"] * 4 + ["incomplete"] * 2 + ["fail"] * 6
    assert "no proof under the model weak.cat" in results[4]["limit"]["message"]


@pytest.mark.parametrize("stated", [[], ["--global=4", "--local=4", "--input=a = zeros(4)"]])
def test_a_kind_that_is_not_checked_neither_fails_nor_hides_another(
    phasecheck: Checker, tmp_path: Path, stated: list[str]
) -> None:
    source = "kernel void k(global int *a) { int x; a[get_global_id(0) / DIVISOR] = x; }"
    options = (*stated, "--checks=data_race,barrier_divergence")
    result = check(phasecheck, tmp_path, source, "-DDIVISOR=1", *options)
    assert (result["status"], result["findings"]) == ("pass", [])
    assert any("leaves out" in line and "uninitialized_read" in line for line in result["assumes"])
    racy = check(phasecheck, tmp_path, source, "-DDIVISOR=2", *options)
    assert finding_kinds(racy) == {"data_race"}


def test_an_unchecked_fault_that_stops_the_search_gives_no_pass(
    phasecheck: Checker, tmp_path: Path
) -> None:
    source = """kernel void k(global int *a) {
        if (get_local_id(0) < 2) { barrier(CLK_GLOBAL_MEM_FENCE); a[0] = get_local_id(0); } }"""
    options = ("--global=4", "--local=4", "--input=a = {0}", "--checks=data_race")
    result = check(phasecheck, tmp_path, source, *options)
    assert (result["status"], result["findings"]) == ("incomplete", [])


def test_a_proved_kernel_still_shows_allowed_findings_and_phases(
    phasecheck: Checker, tmp_path: Path
) -> None:
    source = """// @Allow: data_race flag
    kernel void k(global int *flag, global int *out) {
        local int count;
        if (get_local_id(0) == 0) count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&count);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = count;
        if (get_global_id(0) < 2) *flag = 1; }"""
    result = check(phasecheck, tmp_path, source)
    assert (result["status"], [each["allowed"] for each in result["findings"]]) == ("pass", [True])
    assert [each["location"] for each in result["phases"]] == ["count"]


def test_an_allowed_divergence_is_not_proved_away(phasecheck: Checker, tmp_path: Path) -> None:
    source = "kernel void k() { if (get_local_id(0) == 77) barrier(CLK_LOCAL_MEM_FENCE); }"
    result = check(phasecheck, tmp_path, source, "--allow=barrier_divergence")
    assert result["status"] == "incomplete"


def test_with_no_solver_a_search_still_tries(
    phasecheck: Checker, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PHASECHECK_Z3", str(tmp_path / "absent"))
    racy = CLEAN.replace("(0)]", "(0) / 2]")
    result = check(phasecheck, tmp_path, racy)
    assert result["status"] == "incomplete" and "install z3" in result["limit"]["message"]
    assert "possible data_race" in result["warnings"][0]["message"]
    launch = ("--global=8192", "--local=64")
    assert check(phasecheck, tmp_path, CLEAN, *launch)["status"] == "pass"
    assert check(phasecheck, tmp_path, racy, "--global=4", "--local=4")["status"] == "fail"


def test_a_proof_says_nothing_of_a_condition(phasecheck: Checker, tmp_path: Path) -> None:
    source = "kernel void k(global int *a) { a[get_global_id(0)] = get_global_size(0) > 9999; }"
    result = check(phasecheck, tmp_path, source, "--output=forall (a[0] == 0)")
    assert result["status"] == "incomplete" and set(result["proof"]["kinds"]) >= MAIN_KINDS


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
    claim = "--output=forall (x[0] < 9)"
    [result] = phasecheck.report("check", path, claim, *options)["results"]
    assert result["status"] == "incomplete" and "a branch at line 1" in result["limit"]["message"]
