"""Kernels with known faults, their mended twins, and the published SPIR-V tests."""

import csv
from pathlib import Path

from support.checker_cli import Checker, Json, finding_kinds
from support.paths import ROOT

KERNELS = ROOT / "tests/data/kernels"


def rows_and_results(phasecheck: Checker, folder: Path) -> list[tuple[dict[str, str], Json]]:
    with (folder / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    # A race is met early, and a few racy tests have very many executions after it.
    whole = {row["file"] for row in rows if (row.get("check"), row["expected"]) != ("race", "yes")}
    racy = {row["file"] for row in rows} - whole
    results = phasecheck.report("check", *sorted(whole), cwd=folder)["results"]
    if racy:
        results += phasecheck.report("check", "--timeout=2", *sorted(racy), cwd=folder)["results"]
    assert [result["error"] for result in results if result["status"] == "error"] == []
    by_file = {result["file"]: result for result in results}
    return [(row, by_file[row["file"]]) for row in rows]


def test_each_kernel_gets_its_findings_and_no_others(phasecheck: Checker) -> None:
    expected, found = {}, {}
    for row, result in rows_and_results(phasecheck, KERNELS):
        is_clean = row["expected"] == "clean"
        kinds = set() if is_clean else set(row["expected"].split(","))
        expected[row["file"]] = ("pass" if is_clean else "fail", kinds)
        found[row["file"]] = (result["status"], finding_kinds(result))
    assert found == expected


def test_published_spirv_verdicts(phasecheck: Checker, corpus: Path) -> None:
    expected, found = {}, {}
    for row, result in rows_and_results(phasecheck, corpus / "opencl-spirv"):
        key = (row["file"], row["check"], row["model"])
        expected[key] = row["expected"] == "yes"
        found[row["file"], row["check"], result["model"]] = (
            result["condition"]["holds"]
            if row["check"] == "condition"
            else "data_race" in finding_kinds(result)
        )
    assert found == expected
