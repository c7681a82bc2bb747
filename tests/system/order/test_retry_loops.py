"""The stateless search leaves out failed tries of a compare-exchange, and loses nothing by that.

PHASECHECK_RETRY_COUNT says how many random kernels to try (default 100).
"""

import math
import os
from pathlib import Path

import pytest

from generators.retrying_kernels import HEADER, retrying_kernel
from support.checker_cli import Checker, Json, finding_kinds
from support.paths import ROOT

COUNT = int(os.environ.get("PHASECHECK_RETRY_COUNT", "100"))
KERNELS_PER_FILE = 100


def answer(result: Json) -> Json:
    return {
        "verdict": (result["status"], result["complete"]),
        "outcomes": [outcome["state"] for outcome in result["outcomes"]],
        "findings": {
            (finding["kind"], tuple(sorted(access["line"] for access in finding["accesses"])))
            for finding in result["findings"]
        },
    }


@pytest.mark.parametrize("first", range(0, COUNT, KERNELS_PER_FILE))
def test_random_retry_loops(phasecheck: Checker, tmp_path: Path, first: int) -> None:
    kernels = [retrying_kernel(first + i) for i in range(KERNELS_PER_FILE)]
    (tmp_path / "random.cl").write_text(HEADER + "".join(kernels))
    command = ("check", "--no-batches", tmp_path / "random.cl")
    reduced = phasecheck.document(*command)["results"]
    full = phasecheck.document(*command, "--merge-states", "never")["results"]
    shortened = 0
    for kernel, ours, theirs in zip(kernels, reduced, full, strict=True):
        assert ours["status"] != "error", ours["error"]
        if theirs["complete"]:
            assert answer(ours) == answer(theirs), kernel
            shortened += ours["executions"] < theirs["executions"]
    assert KERNELS_PER_FILE / 4 < shortened < KERNELS_PER_FILE * 0.9


def test_each_order_of_the_updates_is_one_execution(phasecheck: Checker) -> None:
    command = ("check", "--no-batches", ROOT / "tests/bench/cas-retry.cl")
    [result] = phasecheck.document(*command)["results"]
    assert (result["status"], result["executions"]) == ("pass", math.factorial(5))


LOOP = """
// @Launch: global=3 local=1
// @Input: total = zeros(1), table = zeros(3), out = zeros(3)
// @Output: exists (out[0] == WANTED)
kernel void k(global atomic_int *total, global int *table, global int *out)
{
    int kept = 0, seen = atomic_load(total);
    while (!atomic_compare_exchange_strong(total, &seen, seen + get_global_id(0) + 1))
        FAILED;
    out[get_global_id(0)] = kept;
}
"""


@pytest.mark.parametrize(
    ("failed", "wanted", "kinds"),
    [
        ("kept++", 2, set()),
        ("kept = seen", 5, set()),
        ("table[0] = 1", 0, {"data_race"}),
        ("kept = table[seen]", 0, {"out_of_bounds"}),
    ],
    ids=["counts", "leaks", "races", "overruns"],
)
def test_what_only_a_failed_try_does_is_found(
    phasecheck: Checker, tmp_path: Path, failed: str, wanted: int, kinds: set[str]
) -> None:
    (tmp_path / "k.cl").write_text(LOOP.replace("FAILED", failed).replace("WANTED", str(wanted)))
    [result] = phasecheck.document("check", tmp_path / "k.cl")["results"]
    assert (result["complete"], result["condition"]["holds"]) == (True, True)
    assert finding_kinds(result) == kinds
