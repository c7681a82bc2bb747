"""Whatever is proved has no finding in the concrete search; see `oracle/proofs.py`.

PHASECHECK_PROOFS_COUNT says how many random kernels to try (default 50).
"""

import os
from collections import Counter
from pathlib import Path

import pytest

from generators.drawing_kernels import drawing_kernel
from generators.open_kernels import OpenKernel
from generators.open_warp_kernels import open_warp_kernel
from oracle import stated_proofs
from oracle.proofs import (
    KERNELS_PER_FILE,
    Batch,
    answer,
    examine,
    mutant_batches,
    random_batches,
    refute,
)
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
    assert [name for name in tally.counts if "refused" in name or "error" in name] == []
    assert proved(tally.counts, "kernels") > KERNELS_PER_FILE / 4
    assert proved(tally.counts, "pairs") > KERNELS_PER_FILE * LAUNCHES / 10


@pytest.mark.release_only
def test_random_claims_and_queues(phasecheck: Checker) -> None:
    [batch] = random_batches(range(12), drawing_kernel)
    tally = examine(phasecheck, 10, batch)
    assert tally.wrong == []
    assert proved(tally.counts, "pairs") > 10


@pytest.mark.release_only
def test_random_exits_masks_and_warp_barriers(phasecheck: Checker) -> None:
    [batch] = random_batches(range(16), open_warp_kernel, "")
    tally = examine(phasecheck, 10, batch)
    assert tally.wrong == []
    assert 4 < proved(tally.counts, "kernels") < len(batch.kernels)
    assert proved(tally.counts, "pairs") > 20


@pytest.mark.release_only
def test_random_stated_launches(phasecheck: Checker) -> None:
    tally = stated_proofs.examine(phasecheck, range(12), 1)
    assert tally.wrong == []
    assert tally.counts["launches proved"] > 2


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


RACE = "out[0] = g;"
FAULTY = {
    "masked_seed": f"int v = in[u % 8]; if (u + 1 == 0) {RACE}",
    "hashed_seed": f"int v = in[u % 7] + in[u >> 28]; if (u * 2 < u) {RACE}",
    "counter_that_starts_high": "local int c; if (l == 0) c = INT_MAX; meet; atomic_inc(&c); meet;"
    f" if (c < 0) {RACE}",
    "load_across_two_stores": "local int c[2]; if (l == 0) c[0] = c[1] = 1; meet;"
    f" if (((local Packed *)c)->b > 1) {RACE}",
    "divisor_that_is_surely_zero": "if (u == 0) out[g] = 5 / u;",
    "guarded_divisor": f"int q = u ? 5 / u : 0; if (u == 0) {RACE}",
    "square_of_an_id": f"if (g * g < 0) {RACE}",
    "always_below_a_buffer": "out[g] = in[(in[0] & 1) - 2];",
    "second_dimension": "out[g] = get_global_id(1);",
}


def test_faults_at_the_edge_of_the_assumptions(phasecheck: Checker, tmp_path: Path) -> None:
    (tmp_path / "faulty.cl").write_text(
        "#define meet barrier(CLK_LOCAL_MEM_FENCE)\n"
        "typedef struct __attribute__((packed)) { char a; int b; } Packed;\n"
        + "".join(
            f"kernel void {name}(global const int *in, global int *out, uint u) {{\n"
            f"  int l = get_local_id(0), g = get_global_id(0);\n  {body}\n}}\n"
            for name, body in FAULTY.items()
        )
    )
    results = phasecheck.document("check", tmp_path / "faulty.cl")["results"]
    assert len(results) == len(FAULTY)
    for result in results:
        assert answer(result) in ("not proved", "proved in part"), result["name"]
