"""Kernels that grow for as long as a shortcut settles them agree with the exhaustive search.

As a script, this prints each disagreement as a file, and how many kernels it has tried:

    PYTHONPATH=tests python3 tests/system/kernel/test_order_nested.py --count 200 --rounds 30
"""

import argparse
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from random import Random

from generators.nested_kernels import NestedKernel, edited, first_kernel
from generators.ordered_kernels import HEADER, OrderedKernel
from support.checker_cli import Checker, Json, answer, finding_places
from support.order_comparison import EXHAUSTIVE, Comparison, varying_buffers
from support.paths import ROOT

MOST_EXECUTIONS = 100


def check(phasecheck: Checker, file: Path, kernels: list[str], *options: object) -> list[Json]:
    # A finding then has the same lines in any file.
    file.write_text(HEADER + "".join(k.replace("\nkernel ", "\n#line 1\nkernel ") for k in kernels))
    results: list[Json] = phasecheck.document("check", file, "--threads", 1, *options)["results"]
    assert len(results) == len(kernels), results[0]["error"]
    return results


def with_one_output(random: Random, kernel: OrderedKernel) -> OrderedKernel:
    cell = random.choice(random.choice([*kernel.cells.values()]))
    return replace(kernel, condition=f"forall ({cell} == 0 or {cell} != 0)")


def differences(kernel: OrderedKernel, ours: Json, theirs: Json) -> list[str]:
    """`theirs` is exhaustive, and observes every cell. What it saw before it was cut is real."""
    if theirs["status"] == "error":
        return [f"exhaustive: {theirs['error']}"]
    found = []
    our_places, their_places = finding_places(ours), finding_places(theirs)
    if not their_places <= our_places or (theirs["complete"] and their_places != our_places):
        found += [f"by default: {answer(ours)}", f"exhaustive: {answer(theirs)}"]
    if missed := varying_buffers(kernel, theirs) - {entry["location"] for entry in ours["varies"]}:
        found.append(f"these vary, and are not listed: {sorted(missed)}")
    for cell, value in (pair for each in ours["outcomes"] for pair in each["state"].items()):
        if others := {each["state"][cell] for each in theirs["outcomes"]} - {value}:
            found.append(f"{cell} is {value} by default, and may also be {sorted(others)}")
    return found


def grow(
    phasecheck: Checker, file: Path, seed: int, count: int, rounds: int, seconds: float
) -> Comparison:
    """Edits `count` kernels in each round, and keeps the edits that the shortcut settles."""
    random, found = Random(f"nested {seed}"), Comparison()
    kept: dict[int, NestedKernel] = {}
    drafts = [first_kernel(random) for _ in range(count)]
    for turn in range(rounds):
        kernels = [draft.named(f"k{seed}_{turn}_{i}") for i, draft in enumerate(drafts)]
        kernels = [with_one_output(random, k) if random.random() < 0.3 else k for k in kernels]
        texts = [kernel.text(kernel.condition) for kernel in kernels]
        usual = check(phasecheck, file, texts, "--timeout", seconds)
        settled = [
            (i, kernel, ours)
            for i, (kernel, ours) in enumerate(zip(kernels, usual, strict=True))
            if ours.get("shortcut") == "batches" and ours["complete"] and ours["varies"] is not None
        ]
        texts = [kernel.observing_everything() for _, kernel, _ in settled]
        results = check(phasecheck, file, texts, "--timeout", seconds, *EXHAUSTIVE) if texts else []
        found.counts.update(run=count, settled=len(settled))
        for (i, kernel, ours), theirs in zip(settled, results, strict=True):
            found.counts.update(cut=not theirs["complete"], varying=len(theirs["outcomes"]) > 1)
            if reasons := differences(kernel, ours, theirs):
                found.disagree(kernel, *reasons)
            elif theirs["complete"] and 1 < theirs["executions"] <= MOST_EXECUTIONS:
                kept[i] = drafts[i]
        drafts = [
            edited(random, kept[i]) if i in kept else first_kernel(random) for i in range(count)
        ]
    return found


def test_kernels_that_grow_while_a_shortcut_settles_them(
    phasecheck: Checker, tmp_path: Path
) -> None:
    # With this seed no search is long, so none waits for the limit.
    found = grow(phasecheck, tmp_path / "nested.cl", seed=2, count=25, rounds=10, seconds=30)
    assert not found.disagreements, "\n".join(found.disagreements.values())
    assert found.counts["varying"] > found.counts["run"] / 10


def main() -> int:
    parser = argparse.ArgumentParser(description="Holds the shortcuts against the full search.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=200, help="the kernels in a round")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=1, help="the time for each file")
    options = parser.parse_args()
    phasecheck = Checker(ROOT / os.environ.get("PHASECHECK_BIN", "build/bin") / "phasecheck")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "nested.cl"
        found = grow(phasecheck, file, options.seed, options.count, options.rounds, options.seconds)
    for name, text in found.disagreements.items():
        print(f"// {name}.cl\n{text}")
    print(f"{dict(found.counts)}, and {len(found.disagreements)} disagree.")
    return 1 if found.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
