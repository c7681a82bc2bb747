"""How many work-groups must be resident, and `--resident`.

PHASECHECK_RESIDENT_COUNT says how many random kernels to try (default 20).
"""

import os
from pathlib import Path

import pytest

from generators.waiting_kernels import HEADER, faults_with, waiting_kernel
from support.checker_cli import Checker, Json, finding_kinds
from support.paths import ROOT

COUNT = int(os.environ.get("PHASECHECK_RESIDENT_COUNT", "20"))
KERNELS_PER_FILE = 20
BENCH = ROOT / "tests/bench"
NUMBERED = ("-D", "SHARE=(get_global_id(0)+1)")

PRELUDE = """// @Input: a = zeros(1024), out = zeros(1024)
#define LOAD(i) atomic_load_explicit(&a[i], memory_order_acquire, memory_scope_device)
#define ADD(i, n) atomic_fetch_add_explicit(&a[i], n, memory_order_acq_rel, memory_scope_device)
#define SET(i) atomic_store_explicit(&a[i], 1, memory_order_release, memory_scope_device)
kernel void k(global atomic_int *a, global int *out) {
  int id = get_group_id(0), count = get_num_groups(0), lid = get_local_id(0);
"""
BARRIER = "if (lid == 0) { ADD(0, 1); while (LOAD(0) < count); } barrier(CLK_GLOBAL_MEM_FENCE);"
CHAIN = "int t = {}; if (t > 0) while (!LOAD(t - 1)); SET(t);"
OVERLAP = "if (ADD(0, 1) == 2) out[-1] = 1; ADD(0, -1);"


def check(phasecheck: Checker, folder: Path, body: str, groups: int, *options: object) -> Json:
    """The body is on line 7."""
    (folder / "k.cl").write_text(f"{PRELUDE}{body}\n}}\n")
    sizes = () if "--local" in options else ("--global", groups, "--local", 1)
    [result] = phasecheck.document("check", "k.cl", *sizes, *options, cwd=folder)["results"]
    assert isinstance(result, dict)
    return result


def figure(result: Json) -> tuple[int, bool] | None:
    needed = result.get("resident")
    return (needed["groups"], needed["exact"]) if needed else None


@pytest.mark.parametrize("first", range(0, COUNT, KERNELS_PER_FILE))
def test_random_kernels_agree_with_every_order_of_starts(
    phasecheck: Checker, tmp_path: Path, first: int
) -> None:
    kernels = [waiting_kernel(first + i) for i in range(KERNELS_PER_FILE)]
    (tmp_path / "random.cl").write_text(HEADER + "".join(map(str, kernels)))
    faults = [{slots: faults_with(each, slots) for slots in (1, 2, 3, 4)} for each in kernels]
    figures = set()
    for slots, states in [(4, "never"), (1, "always"), (2, "never"), (3, "always")]:
        # The lock-step search takes long to give up at a wait, so it is tried only once.
        options = ["--resident", slots, "--merge-states", states, *["--no-batches"] * (slots > 1)]
        report = phasecheck.document("check", tmp_path / "random.cl", *options)
        for kernel, expected, result in zip(kernels, faults, report["results"], strict=True):
            context = f"{options}\n{kernel}"
            assert finding_kinds(result) == expected[slots], context
            assert result["status"] == ("fail" if expected[slots] else "pass"), context
            stuck = [each for each in expected if "deadlock" in expected[each]]
            if stuck and stuck[-1] < kernel.groups:
                assert figure(result) == (stuck[-1] + 1, True), context
            elif not stuck:
                assert figure(result) in (None, (1, True)), context
            figures.add(figure(result))
    assert len(figures) >= 3


@pytest.mark.parametrize(
    ("name", "groups", "options", "needed"),
    [
        ("grid-barrier", 4, (), 4),
        ("grid-barrier", 6, (), 6),
        ("cas-lock", 3, NUMBERED, 1),
        ("cas-lock", 8, NUMBERED, 1),
        ("cas-lock", 100, (), 1),
        ("ticket-lock", 100, (), 1),
    ],
)
def test_the_figure_is_where_the_deadlock_ends(
    phasecheck: Checker, name: str, groups: int, options: tuple[str, ...], needed: int
) -> None:
    command = ("check", BENCH / f"{name}.cl", "--global", groups, "--local", 1, *options)
    for limit in [(), ("--resident", needed)]:
        [result] = phasecheck.document(*command, *limit)["results"]
        assert (result["status"], figure(result)) == ("pass", (needed, True))
        fairness = [line for line in result["assumes"] if "fair" in line]
        assert [("have started" in line) for line in fairness] == [bool(limit) and needed < groups]
    if needed > 1:
        [result] = phasecheck.document(*command, "--resident", needed - 1)["results"]
        assert (finding_kinds(result), figure(result)) == ({"deadlock"}, (needed, True))


def test_a_look_back_needs_tickets(phasecheck: Checker, tmp_path: Path) -> None:
    by_ticket = check(phasecheck, tmp_path, CHAIN.format("ADD(9, 1)"), 4, "--resident", 1)
    assert (by_ticket["status"], figure(by_ticket)) == ("pass", (1, True))
    by_id = check(phasecheck, tmp_path, CHAIN.format("id"), 3, "--resident", 2)
    [finding] = by_id["findings"]
    assert (finding["kind"], finding["cause"]) == ("deadlock", "not_resident")
    assert finding["message"] == (
        "item 1 waits for ever in the loop on line 7, on a[0], for work-group 0, which cannot start"
    )
    assert "work-groups 1 and 2 are resident" in finding["why"]
    assert "needs 3 of its 3 resident" in finding["why"]
    assert "ticket" in finding["fix"] and "no more groups than fit" in finding["fix"]
    assert {event["work_group"] for event in finding["witness"]["events"]} == {1}


@pytest.mark.parametrize("spin", ["LOAD(0)", "ADD(0, 0)"])
def test_a_large_grid_barrier_deadlocks(phasecheck: Checker, tmp_path: Path, spin: str) -> None:
    options = ("--global", 2048, "--local", 2, "--resident", 64)
    result = check(phasecheck, tmp_path, BARRIER.replace("LOAD(0)", spin), 1024, *options)
    [finding] = result["findings"]
    assert "work-groups 0 to 63 are resident" in finding["why"]
    assert (result["status"], figure(result)) == ("fail", (1024, True))


def test_groups_that_wait_in_pairs(phasecheck: Checker, tmp_path: Path) -> None:
    body = "if (id % 2) while (!LOAD(id - 1)); else SET(id);"
    assert figure(check(phasecheck, tmp_path, body, 24)) == (13, True)
    assert check(phasecheck, tmp_path, body, 24, "--resident", 13)["status"] == "pass"
    assert finding_kinds(check(phasecheck, tmp_path, body, 24, "--resident", 12)) == {"deadlock"}


def test_an_unfinished_search_gives_a_lower_bound(phasecheck: Checker, tmp_path: Path) -> None:
    body = "ADD(0, 1); while (LOAD(0) < 3); out[0] = id;"
    (tmp_path / "k.cl").write_text(f"{PRELUDE}{body}\n}}\n")
    done = phasecheck.run("check", "k.cl", "--global", 80, "--local", 1, cwd=tmp_path)
    assert "at least 3 work-groups must be resident at once" in done.stdout


@pytest.mark.parametrize(
    "body",
    [
        "out[id] = ADD(0, 1);",
        "if (lid == 0) SET(id); else while (!LOAD(id));",
        "int e = LOAD(0); while (!atomic_compare_exchange_weak(a, &e, e + 1));",
    ],
)
def test_no_figure_without_a_wait_between_groups(
    phasecheck: Checker, tmp_path: Path, body: str
) -> None:
    sizes = ("--global", 4, "--local", 2) if "lid" in body else ()
    result = check(phasecheck, tmp_path, body, 2, *sizes, "--resident", 1)
    assert (result["status"], figure(result)) == ("pass", None)


def test_a_wait_that_no_group_ends_is_an_ordinary_deadlock(
    phasecheck: Checker, tmp_path: Path
) -> None:
    result = check(phasecheck, tmp_path, BARRIER.replace("<", "<="), 3, "--resident", 2)
    [finding] = result["findings"]
    assert (finding["kind"], finding.get("cause"), figure(result)) == ("deadlock", None, None)


def test_only_possible_schedules_give_findings(phasecheck: Checker, tmp_path: Path) -> None:
    assert check(phasecheck, tmp_path, OVERLAP, 4, "--resident", 2)["status"] == "pass"
    crowded = check(phasecheck, tmp_path, OVERLAP, 4, "--resident", 3)
    assert finding_kinds(crowded) == {"out_of_bounds"}
    unreached = check(phasecheck, tmp_path, f"{BARRIER} out[0] = id;", 3, "--resident", 2)
    assert finding_kinds(unreached) == {"deadlock"}
    unordered = check(phasecheck, tmp_path, "out[0] = id;", 3, "--resident", 1)
    assert finding_kinds(unordered) == {"data_race"}


def test_a_filter_judges_the_stall(phasecheck: Checker, tmp_path: Path) -> None:
    for wanted, status in [("a[0] == 3", "pass"), ("a[0] >= 2", "fail")]:
        result = check(phasecheck, tmp_path, BARRIER, 3, "--resident", 2, "--filter", wanted)
        assert result["status"] == status


def test_the_general_search_does_not_guess(phasecheck: Checker, tmp_path: Path) -> None:
    def general(body: str, slots: int) -> Json:
        return check(phasecheck, tmp_path, body, 3, "--engine", "enumerate", "--resident", slots)

    error = general(BARRIER, 2)["error"]
    assert (error["kind"], error["line"]) == ("unsupported", 7) and "--resident" in error["message"]
    assert general(BARRIER, 3)["status"] == "pass"
    assert general("out[id] = ADD(0, 1);", 1)["status"] == "pass"
    assert finding_kinds(general("out[0] = id;", 1)) == {"data_race"}
    doubtful = general(OVERLAP, 2)
    assert (doubtful["status"], doubtful["limit"]["kind"]) == ("incomplete", "resident")


def test_open_inputs_are_not_proved_past_a_stall(phasecheck: Checker, tmp_path: Path) -> None:
    source = PRELUDE.replace(", out = zeros(1024)", "") + f"{BARRIER} out[id] += 1;\n}}\n"
    (tmp_path / "k.cl").write_text(source)
    command = ("check", tmp_path / "k.cl", "--global", 3, "--local", 1, "--resident")
    [enough] = phasecheck.document(*command, 3)["results"]
    assert (enough["status"], figure(enough)) == ("pass", (3, True))
    [short] = phasecheck.document(*command, 2)["results"]
    assert (short["status"], finding_kinds(short)) == ("fail", {"deadlock"})


def test_a_wait_that_only_company_causes(phasecheck: Checker, tmp_path: Path) -> None:
    body = """if (ADD(0, 1) > 0) SET(2);
        ADD(0, -1);
        if (id == 0) SET(1);
        else if (LOAD(2)) while (!LOAD(1));"""
    results = [check(phasecheck, tmp_path, body, 3, "--resident", slots) for slots in (1, 2, 3)]
    assert [result["status"] for result in results] == ["pass", "fail", "pass"]
    assert {figure(result) for result in results} == {(3, True)}


def test_lock_step_and_resident_combine(phasecheck: Checker, tmp_path: Path) -> None:
    options = ("--global", 6, "--local", 2, "--subgroup", 2, "--lock-step", "--resident")
    body = "if (lid == 0) ADD(0, 1); while (LOAD(0) < count);"
    enough = check(phasecheck, tmp_path, body, 3, *options, 3)
    assert (enough["status"], figure(enough)) == ("pass", (3, True))
    [finding] = check(phasecheck, tmp_path, body, 3, *options, 2)["findings"]
    assert finding["cause"] == "not_resident"


def test_a_directive_and_a_project_state_it_too(phasecheck: Checker, tmp_path: Path) -> None:
    def status(directives: str, *options: object) -> str:
        (tmp_path / "k.cl").write_text(f"{directives}\n{PRELUDE}{BARRIER}\n}}\n")
        [result] = phasecheck.document("check", *options, cwd=tmp_path)["results"]
        return str(result["status"])

    launch = "// @Launch: global=3 local=1"
    assert status(f"{launch} resident=2", "k.cl") == "fail"
    assert status(f"{launch} resident=2", "k.cl", "--resident", 3) == "pass"
    assert status(f"{launch} resident=0", "k.cl") == "error"
    assert status(f"{launch} resident=2\n// @Launch: resident=3", "k.cl") == "error"
    (tmp_path / "phasecheck.ini").write_text("[k.cl]\nresident = 2\n")
    assert status(launch, "--project", "phasecheck.ini") == "fail"


def test_a_second_version_gets_the_number_of_the_first(phasecheck: Checker, tmp_path: Path) -> None:
    def status(before: str, after: str, *options: object) -> str:
        launch = "// @Launch: global=3 local=1"
        (tmp_path / "a.cl").write_text(f"{launch} {before}\n{PRELUDE}ADD(0, 1);\n}}\n")
        (tmp_path / "b.cl").write_text(f"{launch} {after}\n{PRELUDE}{BARRIER}\n}}\n")
        [result] = phasecheck.document("refine", "a.cl", "b.cl", *options, cwd=tmp_path)["results"]
        return str(result["status"])

    assert status("resident=2", "") == "fail"
    assert status("resident=2", "resident=3") == "pass"
    assert status("", "resident=3", "--resident", 2) == "fail"


def test_a_large_barrier_with_seq_cst_stalls(phasecheck: Checker, tmp_path: Path) -> None:
    body = (
        "barrier(CLK_GLOBAL_MEM_FENCE);"
        " if (lid == 0) { atomic_fetch_add(a, 1); while (atomic_load(a) < count); }"
    )
    sizes = ("--global", 64 * 64, "--local", 64, "--no-batches")
    [finding] = check(phasecheck, tmp_path, body, 64, *sizes, "--resident", 32)["findings"]
    assert finding["cause"] == "not_resident" and "for work-group 63," in finding["message"]


def test_a_wait_on_a_plain_flag_is_one_deadlock(phasecheck: Checker, tmp_path: Path) -> None:
    body = "volatile global int *f = out; if (id > 0) while (!f[id - 1]); f[id] = 1;"
    result = check(phasecheck, tmp_path, body, 3, "--resident", 2, "--allow", "data_race out")
    [finding] = [each for each in result["findings"] if not each["allowed"]]
    assert "for work-group 0," in finding["message"] and figure(result) == (3, True)
