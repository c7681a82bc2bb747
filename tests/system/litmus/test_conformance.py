"""The checker agrees with the published verdicts, and with outcome sets computed by other tools."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds
from support.expected import expected_rows, files_by_need

OPENCL_MODELS = "opencl,opencl-paa,ropencl,opencl-phased,sc"

# Each suite's path in the corpus, and its models.
SUITES = {
    "c11-litmus": ("c11-litmus", "rc11"),
    "opencl-litmus": ("opencl-litmus", OPENCL_MODELS),
    "c11-sweep": ("c11-sweep.tar.gz", "rc11"),
}

Reports = Callable[[str, int], Json]

with_thread_counts = pytest.mark.parametrize("threads", [1, 4])


@pytest.fixture(scope="module")
def reports(phasecheck: Checker, corpus: Path) -> Reports:
    @cache
    def report(suite: str, threads: int) -> Json:
        path, models = SUITES[suite]
        return phasecheck.report("check", "--model", models, "--threads", threads, path, cwd=corpus)

    return report


def by_file_and_model(report: Json) -> dict[tuple[str, str], Json]:
    errors = [result["error"] for result in report["results"] if result["status"] == "error"]
    assert errors == []
    return {(result["file"], result["model"]): result for result in report["results"]}


def sorted_states(states: list[Json]) -> list[str]:
    return sorted(json.dumps(state, sort_keys=True) for state in states)


@with_thread_counts
@pytest.mark.parametrize("suite", ["c11-litmus", "opencl-litmus"])
def test_published_verdicts(reports: Reports, corpus: Path, suite: str, threads: int) -> None:
    results = by_file_and_model(reports(suite, threads))
    rows = expected_rows(corpus / suite)

    wrong = []
    for row in rows:
        result = results[f"{suite}/{row['file']}", row["model"]]
        answers = {
            "condition": result["condition"]["holds"],
            "race": "data_race" in finding_kinds(result),
        }
        if answers[row["check"]] is not {"yes": True, "no": False}[row["expected"]]:
            wrong.append(row)
    assert wrong == []


# Only one item of this shader stores, so nothing races. It reaches OpUnreachable, which is an
# error here.
WRONG_ROWS = {("vulkan-spirv", "basic/unreachable-3.1.1.spvasm", "race")}


@pytest.mark.parametrize(
    "suite",
    [
        "ptx-litmus",
        pytest.param("vulkan-litmus", marks=pytest.mark.release_only),
        pytest.param("vulkan-spirv", marks=pytest.mark.release_only),
    ],
)
def test_published_verdicts_below_opencl(phasecheck: Checker, corpus: Path, suite: str) -> None:
    rows = expected_rows(corpus / suite)
    wrong = set()
    for model in {row["model"] for row in rows}:
        own = [row for row in rows if row["model"] == model]
        whole, racy = files_by_need(own)
        results = {}
        for files, seconds in ((whole, 600), (racy, 3 if suite == "vulkan-spirv" else 600)):
            words = ["check", "--model", model, "--timeout", seconds, *files]
            found = phasecheck.document(*words, cwd=corpus / suite)["results"] if files else []
            results |= {result["file"]: result for result in found}
        for row in own:
            result = results[row["file"]]
            answer = (
                (result["condition"] or {}).get("holds")
                if row["check"] == "condition"
                else "data_race" in finding_kinds(result)
            )
            is_vacuous = "no_execution" in finding_kinds(result) and suite == "vulkan-spirv"
            if (
                result["status"] == "error"
                or is_vacuous
                or answer is not (row["expected"] == "yes")
            ):
                wrong.add((suite, row["file"], row["check"]))
    assert wrong == {row for row in WRONG_ROWS if row[0] == suite}


@with_thread_counts
@pytest.mark.parametrize("suite", SUITES)
def test_outcome_sets(reports: Reports, corpus: Path, suite: str, threads: int) -> None:
    results = by_file_and_model(reports(suite, threads))
    lines = (corpus / "outcomes" / f"{suite}.jsonl").read_text().splitlines()
    assert lines

    wrong = []
    for expected in map(json.loads, lines):
        file, model = expected.pop("file"), expected.pop("model")
        expected["outcomes"] = sorted_states(expected["outcomes"])
        result = results[file, model]
        actual = {
            "outcomes": sorted_states([outcome["state"] for outcome in result["outcomes"]]),
            "race": "data_race" in finding_kinds(result),
            "executions": result["executions"],
        }
        wrong += [
            f"{file} under {model}: {key} should be {value}, not {actual[key]}"
            for key, value in expected.items()
            if actual[key] != value
        ]
    assert wrong == []


@pytest.mark.parametrize("suite", SUITES)
def test_the_report_does_not_depend_on_threads(reports: Reports, suite: str) -> None:
    one, four = reports(suite, 1), reports(suite, 4)

    # Piece by piece first, so that a failure shows one result and not megabytes of them.
    for part in ("results", "diffs"):
        for alone, shared in zip(one[part], four[part], strict=True):
            assert shared == alone
    assert four == one
