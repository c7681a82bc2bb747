"""The general search and the fast search give the same answers.

PHASECHECK_ENGINES_SEED    the first seed (default 0)
PHASECHECK_ENGINES_COUNT   how many random kernels, and litmus tests (default 200)

A failure prints the program, whose name has its seed; that seed with a count of 1 repeats it.
"""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest

from generators.random_kernels import HEADER, random_kernel
from oracle.generate import random_program
from oracle.render import render
from support.checker_cli import Checker, Json, finding_kinds

FIRST_SEED = int(os.environ.get("PHASECHECK_ENGINES_SEED", "0"))
COUNT = int(os.environ.get("PHASECHECK_ENGINES_COUNT", "200"))
SEEDS = range(FIRST_SEED, FIRST_SEED + COUNT)

KERNELS_PER_FILE = 50
BATCHES = [SEEDS[start : start + KERNELS_PER_FILE] for start in range(0, COUNT, KERNELS_PER_FILE)]

Pair = tuple[Json, Json]


def both_searches(phasecheck: Checker, *args: object, cwd: Path) -> Iterator[Pair]:
    # A file's kernels share its time, which must not run out even under a sanitizer.
    general, fast = (
        phasecheck.report("check", "--timeout=3000", "--engine", engine, *args, cwd=cwd)["results"]
        for engine in ("enumerate", "explore")
    )
    assert {result["engine"] for result in general} == {"enumerate"}
    # A test with unsequenced operands goes to the general search, which says so.
    assert {r["engine"] for r in fast if "unsequenced" not in str(r["warnings"])} == {"explore"}
    return zip(general, fast, strict=True)


def racing_lines(result: Json) -> set[tuple[int, ...]]:
    races = (finding for finding in result["findings"] if finding["kind"] == "data_race")
    return {tuple(sorted(access["line"] for access in race["accesses"])) for race in races}


def kernel_answer(result: Json) -> Json:
    return {
        "error": result.get("error"),
        "complete": result["complete"],
        "kinds": finding_kinds(result),
        "racing lines": racing_lines(result),
        "outcomes": {tuple(outcome["state"].values()) for outcome in result["outcomes"]},
        "unphased": {entry["location"] for entry in result["phases"] if entry["phased"] is False},
    }


def kernel_differences(kernel: str, general: Json, fast: Json) -> str:
    has_parts = "uchar" in kernel or "ushort" in kernel
    has_race = "@Filter" in kernel or "data_race" in finding_kinds(fast) & finding_kinds(general)
    # The fast search may stop at a race of a copy, or of accesses of different sizes.
    if has_race and not fast["complete"] and (has_parts or "async" in kernel):
        return ""
    ours, theirs = kernel_answer(general), kernel_answer(fast)
    # Only the general search lets racing reads see a word's bytes change one by one.
    if has_race and has_parts:
        ours["outcomes"] &= theirs["outcomes"]
    return differences(ours, theirs)


def litmus_answer(result: Json) -> Json:
    counts = {(tuple(o["state"].values()), o["executions"]) for o in result["outcomes"]}
    return kernel_answer(result) | {"outcomes": counts, "executions": result["executions"]}


def differences(general: Json, fast: Json) -> str:
    lines = []
    for what, ours in general.items():
        theirs = fast[what]
        if isinstance(ours, set):
            ours, theirs = sorted(ours - theirs), sorted(theirs - ours)
        if ours != theirs:
            lines.append(f"{what}: only enumerate has {ours}; only explore has {theirs}")
    return "\n".join(lines)


def fail_on(complaints: list[str]) -> None:
    if complaints:
        shown = "\n\n".join(complaints[:5])
        pytest.fail(f"{len(complaints)} disagreements\n\n{shown}", pytrace=False)


def numbered(text: str, first_line: int) -> str:
    return "".join(f"{n:4} {line}\n" for n, line in enumerate(text.splitlines(), first_line))


@pytest.mark.parametrize("seeds", BATCHES, ids=lambda seeds: f"seeds-{seeds[0]}-{seeds[-1]}")
def test_random_kernels(phasecheck: Checker, tmp_path: Path, seeds: range) -> None:
    kernels = [random_kernel(seed) for seed in seeds]
    (tmp_path / "random.cl").write_text(HEADER + "".join(kernels))
    pairs = both_searches(phasecheck, "--model", "opencl-phased", "random.cl", cwd=tmp_path)

    complaints = []
    seen: Counter[str] = Counter()
    line = HEADER.count("\n") + 1
    for kernel, (general, fast) in zip(kernels, pairs, strict=True):
        assert general["complete"], (kernel, general)
        seen.update(finding_kinds(general) or ["clean"])
        if wrong := kernel_differences(kernel, general, fast):
            complaints.append(numbered(kernel, line) + wrong)
        line += kernel.count("\n")
    fail_on(complaints)
    if len(seeds) == KERNELS_PER_FILE:
        assert seen["clean"] and seen["data_race"], "the kernels have drifted towards one verdict"


def litmus_complaints(pairs: Iterator[Pair]) -> dict[str, str]:
    return {
        general["file"]: wrong
        for general, fast in pairs
        if (wrong := differences(litmus_answer(general), litmus_answer(fast)))
    }


@pytest.mark.parametrize("model", ["opencl-phased", "rc11"])
@pytest.mark.parametrize("bound", [1, 2])
def test_random_litmus_tests(phasecheck: Checker, tmp_path: Path, model: str, bound: int) -> None:
    texts = {f"{seed}.litmus": render(random_program(seed)) for seed in SEEDS}
    for file, text in texts.items():
        # The fast search refuses rc11 on barriers, which that model does not know.
        if model != "rc11" or "barrier" not in text:
            (tmp_path / file).write_text(text)
    pairs = both_searches(phasecheck, "--model", model, "--bound", bound, ".", cwd=tmp_path)
    wrong = litmus_complaints(pairs)
    fail_on([numbered(texts[Path(file).name], 1) + wrong[file] for file in wrong])


@pytest.mark.parametrize(
    ("suite", "model"),
    [("opencl-litmus", "opencl-phased"), ("c11-litmus", "rc11"), ("c11-litmus", "opencl-phased")],
)
def test_published_litmus_tests(phasecheck: Checker, corpus: Path, suite: str, model: str) -> None:
    wrong = litmus_complaints(both_searches(phasecheck, "--model", model, suite, cwd=corpus))
    fail_on([f"{file}\n{wrong[file]}" for file in wrong])
