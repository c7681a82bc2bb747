"""`refine` passes no mutant of a clean kernel that PoCL or the general search can tell from it.

A seeded sample of the mutants runs. PHASECHECK_MUTANTS_COUNT sets its size, and `pytest -s` prints
the counts.
"""

import json
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

import pytest

from generators.kernel_mutants import Mutant, mutants, without_directives
from support.expected import clean_kernels
from support.paths import DATA
from support.pocl_launch import launches_of, run_on_pocl

COUNT = int(os.environ.get("PHASECHECK_MUTANTS_COUNT", "40"))
# One command for a large sample would take longer than a command may before it counts as hung.
PER_COMMAND = 40

NOT_ON_POCL = {
    "sub-group-exchange-fixed.cl": "it has no sub-groups",
    "reusable-grid-barrier-fixed.cl": "its groups do not run at once",
    "single-pass-prefix-fixed.cl": "it has no work-group functions",
    "particle-setup-fixed.cl": "it copies stack garbage into padding",
    "image-matrix-vector-fixed.cl": "the launcher makes no images",
}
# These append to a list. A mutant that only gives the items each other's work has the same
# outcomes, though PoCL then shows another of them.
IN_ANY_ORDER = {"keep-odd-values-fixed.cl", "list-low-scores-fixed.cl"}


@dataclass(frozen=True)
class Case:
    original: Path
    mutant: Mutant

    def __str__(self):
        return f"{self.original.name}:{self.mutant.line}: {self.mutant.slip}"


def results_by_case(document):
    found = {}
    for result in document["results"]:
        found.setdefault(int(Path(result["file"]).stem), []).append(result)
    return found


def path_of(folder, side, number):
    return folder / str(number // PER_COMMAND) / side / f"{number}.cl"


def refine_all(phasecheck, cases, folder, change=str):
    """The worst status of each mutant's kernels."""
    for i, case in enumerate(cases):
        for side, source in (("before", case.original.read_text()), ("after", case.mutant.source)):
            path = path_of(folder, side, i)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(change(source))
    found = {}
    for part in folder.iterdir():
        document = phasecheck.document("refine", "before", "after", "--timeout", 20, cwd=part)
        found |= results_by_case(document)
    order = ["pass", "incomplete", "fail", "error"]
    return [max((each["status"] for each in found[i]), key=order.index) for i in range(len(cases))]


def is_faulty(result):
    condition = result["condition"] or {}
    is_false = condition.get("holds") is False and condition["quantifier"] != "exists"
    return bool(result["findings"]) or is_false


def faults_of(phasecheck, paths):
    """The numbers of the mutants in which the general search finds a fault."""
    document = phasecheck.document("check", "--engine", "enumerate", "--timeout", 10, *paths)
    return {i for i, results in results_by_case(document).items() if any(map(is_faulty, results))}


def sorted_words(output):
    return [
        {name: sorted(re.findall("." * 8, text)) for name, text in buffers.items()}
        for buffers in json.loads(output)
    ]


class PoclJudge:
    def __init__(self, phasecheck, folder):
        self.phasecheck, self.folder, self.known = phasecheck, folder, {}

    def sees_change(self, case):
        if case.original.name in NOT_ON_POCL:
            return False
        if case.original not in self.known:
            source = case.original.read_text()
            launches = launches_of(self.phasecheck, source, self.folder)
            self.known[case.original] = launches, run_on_pocl(source, launches)
        launches, output = self.known[case.original]
        assert output, f"PoCL cannot run {case.original.name}"
        changed = run_on_pocl(case.mutant.source, launches)
        if changed and case.original.name in IN_ANY_ORDER:
            return sorted_words(changed) != sorted_words(output)
        return changed != output


@pytest.fixture(scope="module")
def cases():
    paths = [*clean_kernels(), *sorted(DATA.glob("reported/*.cl"))]
    everything = [Case(path, each) for path in paths for each in mutants(path.read_text())]
    sample = Random(12).sample(everything, min(COUNT, len(everything)))
    controls = [case for case in sample + everything if case.mutant.slip == "drop a store"]
    return sample if controls[0] in sample else [*sample, controls[0]]


@pytest.mark.release_only
def test_no_mutant_that_a_peer_tells_apart_passes(phasecheck, tmp_path, cases):
    statuses = refine_all(phasecheck, cases, tmp_path)
    print(Counter(statuses))
    passed = [i for i, status in enumerate(statuses) if status == "pass"]
    # Only a mutant that passes can break the rule. One more shows that the peers work.
    control = next(i for i, case in enumerate(cases) if case.mutant.slip == "drop a store")
    judged = {control, *passed}
    faulty = faults_of(phasecheck, [path_of(tmp_path, "after", i) for i in judged])
    pocl = PoclJudge(phasecheck, tmp_path)
    changed = {i for i in judged if pocl.sees_change(cases[i])}
    assert [str(cases[i]) for i in passed if i in faulty | changed] == []
    assert control in faulty & changed
    assert statuses.count("fail") > len(cases) // 2


@pytest.mark.release_only
def test_without_directives_no_mutant_passes_and_most_fail(phasecheck, tmp_path, cases):
    statuses = Counter(refine_all(phasecheck, cases, tmp_path, without_directives))
    print(statuses)
    assert statuses["pass"] == 0
    assert statuses["fail"] > len(cases) // 2
