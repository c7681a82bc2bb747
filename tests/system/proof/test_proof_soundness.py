"""Whatever is proved has no finding in the concrete search; see `oracle/proofs.py`.

PHASECHECK_PROOFS_COUNT says how many random kernels to try (default 50).
"""

import os
from collections import Counter

import pytest

from generators.open_kernels import OpenKernel
from oracle.proofs import KERNELS_PER_FILE, Batch, examine, mutant_batches, random_batches, refute
from support.checker_cli import Checker
from support.paths import KERNELS

COUNT = int(os.environ.get("PHASECHECK_PROOFS_COUNT", "50"))
LAUNCHES = 40


def proved(counts: Counter[str], what: str) -> int:
    return counts[f"{what} proved"] + counts[f"{what} proved under a contract"]


@pytest.mark.parametrize("first", range(0, COUNT, KERNELS_PER_FILE))
def test_random_kernels(phasecheck: Checker, first: int) -> None:
    [batch] = random_batches(range(first, first + KERNELS_PER_FILE))
    tally = examine(phasecheck, LAUNCHES, batch)
    assert tally.wrong == []
    assert proved(tally.counts, "kernels") > KERNELS_PER_FILE / 4
    assert proved(tally.counts, "pairs") > KERNELS_PER_FILE * LAUNCHES / 10


@pytest.mark.release_only
def test_mutants(phasecheck: Checker) -> None:
    [batch] = mutant_batches(phasecheck, KERNELS / "tree-sum-fixed.cl")
    tally = examine(phasecheck, LAUNCHES, batch)
    assert tally.wrong == []
    assert 0 < proved(tally.counts, "kernels") < len(batch.kernels)


@pytest.mark.parametrize(
    ("body", "requires", "elements", "kind"),
    [
        ("out[g * n] = 1;", "n >= 0 and global_size(0) <= 4", "global_size(0) * n", "data_race"),
        (
            "out[g * n] = 1;",
            "n >= 1 and global_size(0) <= 4",
            "(global_size(0) - 1) * n",
            "out_of_bounds",
        ),
        ("out[(uchar)g] = n;", "global_size(0) <= 257 and n == 0", "256", "data_race"),
    ],
)
def test_a_claim_that_is_wrong_by_one_is_refuted(
    phasecheck: Checker, body: str, requires: str, elements: str, kind: str
) -> None:
    source = f"kernel void k(global int *out, int n) {{ int g = get_global_id(0); {body} }}\n"
    lengths = [{"buffer": "out", "elements": elements}]
    proof = {"kinds": [kind], "requires": [requires], "lengths": lengths}
    claim = {"status": "pass", "assumes": [], "proof": proof}
    [report] = refute(phasecheck, 400, Batch("", [OpenKernel("k", source)]), [claim]).wrong
    assert f"but {kind}" in report
