"""The stateful search settles only clean kernels, and agrees with the stateless search on them.

PHASECHECK_STATEFUL_COUNT says how many random kernels of each kind to try (default 150).
"""

import math
import os
from pathlib import Path

import pytest

from generators import contending_kernels, random_kernels
from support.checker_cli import Checker, Json, finding_kinds
from support.paths import ROOT

COUNT = int(os.environ.get("PHASECHECK_STATEFUL_COUNT", "150"))
KERNELS_PER_FILE = 50
BENCH = ROOT / "tests/bench"
NUMBERED = ("-D", "SHARE=(get_global_id(0)+1)")


def answer(result: Json) -> Json:
    return {
        "verdict": (result["status"], result["complete"], finding_kinds(result)),
        "outcomes": [outcome["state"] for outcome in result["outcomes"]],
        "phases": [(entry["location"], entry["phased"]) for entry in result["phases"]],
    }


def count_proofs(phasecheck: Checker, folder: Path, header: str, kernels: list[str]) -> int:
    (folder / "random.cl").write_text(header + "".join(kernels))
    command = ("check", "--no-batches", folder / "random.cl", "--merge-states")
    # A few kernels have endless states, and would take all the time that the others leave.
    merged = phasecheck.document(*command, "always", "--timeout", 12)
    searched = phasecheck.document(*command, "never")
    proofs = 0
    for kernel, ours, theirs in zip(kernels, merged["results"], searched["results"], strict=True):
        assert ours["status"] != "error", ours["error"]
        # Otherwise both ran the stateless search, which time may cut at different points.
        if ours.get("shortcut") == "merged_states":
            assert answer(ours) == answer(theirs), kernel
            proofs += 1
    assert merged["summary"]["fail"] > 0
    return proofs


@pytest.mark.parametrize("first", range(0, COUNT, KERNELS_PER_FILE))
def test_random_locks(phasecheck: Checker, tmp_path: Path, first: int) -> None:
    kernels = [contending_kernels.contending_kernel(first + i) for i in range(KERNELS_PER_FILE)]
    proofs = count_proofs(phasecheck, tmp_path, contending_kernels.HEADER, kernels)
    assert proofs > KERNELS_PER_FILE / 4


@pytest.mark.parametrize("first", range(0, COUNT, KERNELS_PER_FILE))
def test_random_kernels(phasecheck: Checker, tmp_path: Path, first: int) -> None:
    kernels = [random_kernels.random_kernel(first + i) for i in range(KERNELS_PER_FILE)]
    assert count_proofs(phasecheck, tmp_path, random_kernels.HEADER, kernels) > 0


@pytest.mark.parametrize("name", ["cas-lock", "ticket-lock", "grid-barrier"])
def test_every_order_of_eleven_contenders_is_covered(phasecheck: Checker, name: str) -> None:
    options = ("--global", 11, "--local", 1, *NUMBERED)
    [result] = phasecheck.report("check", *options, BENCH / f"{name}.cl")["results"]
    assert (result["status"], result["shortcut"]) == ("pass", "merged_states")
    assert result["executions"] == math.factorial(11)


@pytest.mark.parametrize("name", ["cas-lock", "ticket-lock"])
def test_contenders_that_are_alike_take_one_order(phasecheck: Checker, name: str) -> None:
    options = ("--global", 100, "--local", 1)
    [result] = phasecheck.report("check", *options, BENCH / f"{name}.cl")["results"]
    assert (result["status"], result["executions"]) == ("pass", 1)
    assert result["outcomes"][0]["state"]["total[0]"] == 100


@pytest.mark.release_only
def test_a_stated_launch_may_take_more_steps_than_a_guess(phasecheck: Checker) -> None:
    options = ("--global", 4000, "--local", 1, "--timeout", 600)
    [result] = phasecheck.report("check", *options, BENCH / "cas-lock.cl")["results"]
    assert (result["status"], result["shortcut"]) == ("pass", "merged_states")


@pytest.mark.parametrize("name", ["cas-lock", "ticket-lock", "grid-barrier"])
def test_a_large_launch_without_its_releases_fails(
    phasecheck: Checker, tmp_path: Path, name: str
) -> None:
    text = (BENCH / f"{name}.cl").read_text()
    weakened = text.replace("order_release", "order_relaxed").replace("acq_rel", "acquire")
    (tmp_path / "weak.cl").write_text(weakened)
    options = ("--global", 70, "--local", 1, "--merge-states", "always")
    [result] = phasecheck.report("check", *options, tmp_path / "weak.cl")["results"]
    assert "data_race" in finding_kinds(result)


# Items 0 and 1 hold the fault. The others contend for a lock, so that the first round of the
# stateless search never comes back to the choices of those two.
BEHIND_A_LOCK = """
// @Launch: global=12 local=1
// @Input: flag = zeros(1), seen = zeros(1), lock = zeros(1), total = zeros(1)
kernel void k(volatile global int *flag, global int *seen, global atomic_int *lock,
              global int *total)
{
    if (get_global_id(0) == 0) {
        FIRST
    } else if (get_global_id(0) == 1) {
        SECOND
    } else {
        while (atomic_exchange_explicit(lock, 1, memory_order_acquire, memory_scope_device))
            ;
        *total += 1;
        atomic_store_explicit(lock, 0, memory_order_release, memory_scope_device);
    }
}
"""
LOAD_FLAG = "atomic_load_explicit((global atomic_int *)flag, memory_order_relaxed)"


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        (f"while ({LOAD_FLAG} != 0);", "atomic_xchg(flag, 1);", "deadlock"),
        (
            "*seen = *flag; atomic_xchg(flag, 1);",
            "while (!atomic_cmpxchg(flag, 0, 0));",
            "data_race",
        ),
    ],
    ids=["a-load-that-comes-late-waits-for-ever", "a-wait-writes-and-its-last-turn-does-not"],
)
def test_a_fault_of_a_wait_is_found(
    phasecheck: Checker, tmp_path: Path, first: str, second: str, kind: str
) -> None:
    (tmp_path / "k.cl").write_text(BEHIND_A_LOCK.replace("FIRST", first).replace("SECOND", second))
    [result] = phasecheck.report("check", tmp_path / "k.cl")["results"]
    assert kind in finding_kinds(result)
