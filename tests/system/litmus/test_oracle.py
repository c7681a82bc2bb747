"""The checker agrees with the slow enumerator of tests/oracle on seeded random programs.

PHASECHECK_ORACLE_SEED    the first seed (default 0)
PHASECHECK_ORACLE_COUNT   how many seeds (default 1000; about 50 a second)
PHASECHECK_ORACLE_STEPS   the enumerator gives up on a program after this many (default 6000)

A failure prints the program, whose title has its seed; that seed with a count of 1 repeats it.
"""

import os
from collections import Counter
from pathlib import Path

import pytest

from oracle.cases import BOUNDS, Case, random_cases
from oracle.compare import disagreements
from oracle.models import MODELS
from support.checker_cli import Checker

FIRST_SEED = int(os.environ.get("PHASECHECK_ORACLE_SEED", "0"))
COUNT = int(os.environ.get("PHASECHECK_ORACLE_COUNT", "1000"))
STEPS = int(os.environ.get("PHASECHECK_ORACLE_STEPS", "6000"))

SEEDS_PER_BATCH = 100
SEEDS = range(FIRST_SEED, FIRST_SEED + COUNT)
BATCHES = [SEEDS[start : start + SEEDS_PER_BATCH] for start in range(0, COUNT, SEEDS_PER_BATCH)]


def complaints(
    phasecheck: Checker, cases: list[Case], models: list[str], folder: Path
) -> list[str]:
    """Checks cases of one bound in one call, and again with several threads."""
    files = [f"{case.program.name}.litmus" for case in cases]
    for case, file in zip(cases, files, strict=True):
        (folder / file).write_text(case.text)
    arguments = ["check", "--model", ",".join(models), "--bound", cases[0].bound, *files]
    alone, shared = (phasecheck.report(*arguments, "--threads", n, cwd=folder) for n in (1, 3))

    found = []
    for case, file in zip(cases, files, strict=True):
        results = [result for result in alone["results"] if result["file"] == file]
        diffs = [diff for diff in alone["diffs"] if diff["file"] == file]
        assert [result["model"] for result in results] == models
        assert [diff["models"] for diff in diffs] == [[models[0], other] for other in models[1:]]
        if wrong := disagreements(case, results, diffs):
            found.append(f"{case.text}With --bound {case.bound}:\n" + "\n".join(wrong))
    if shared != alone:
        found.append(f"Three threads give another report than one, with --bound {cases[0].bound}.")
    return found


@pytest.mark.parametrize("seeds", BATCHES, ids=lambda seeds: f"seeds-{seeds[0]}-{seeds[-1]}")
def test_checker_agrees_with_enumerator(phasecheck: Checker, tmp_path: Path, seeds: range) -> None:
    cases = list(random_cases(seeds, STEPS))
    assert len(cases) > len(seeds) / 2, "most programs are too large to be compared"

    # Diffs are against the first model, so each batch gives another model that place.
    turn = seeds[0] // SEEDS_PER_BATCH % len(MODELS)
    models = [*MODELS][turn:] + [*MODELS][:turn]
    found = []
    for bound in BOUNDS:
        if with_bound := [case for case in cases if case.bound == bound]:
            found += complaints(phasecheck, with_bound, models, tmp_path)
    if found:
        pytest.fail(f"{len(found)} disagreements\n\n" + "\n\n".join(found[:5]), pytrace=False)


def test_random_programs_reach_every_axiom_and_finding() -> None:
    """Agreement means little if the generator drifts towards programs that any model allows."""
    reached: Counter[str] = Counter()
    for case in random_cases(range(200), steps=3000):
        for verdict in case.verdicts.values():
            reached["race"] += bool(verdict.races)
            reached["no race"] += not verdict.races
            reached["index out of bounds"] += bool(verdict.out_of_bounds_lines)
            reached["no execution"] += not verdict.executions
            reached["cut loop"] += bool(verdict.cut_loops)
            reached["unphased location"] += bool(verdict.unphased_locations)
            reached["blocked thread"] += bool(
                verdict.unfinished and not verdict.cut_loops and not verdict.out_of_bounds_lines
            )
            reached.update(verdict.deciding_axioms)

    axioms = {"Coherence", "No-future-read", "Visibility", "Atomicity", "SC", "No-thin-air"}
    assert [what for what in {*axioms, *reached} if not reached[what]] == []
