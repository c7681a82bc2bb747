"""Kernels with known faults, their fixed versions, and the published SPIR-V tests."""

from pathlib import Path

from support.checker_cli import Checker, Json, finding_kinds
from support.expected import Row, expected_rows, files_by_need
from support.paths import KERNELS


def rows_and_results(phasecheck: Checker, folder: Path) -> list[tuple[Row, Json]]:
    rows = expected_rows(folder)
    whole, racy = files_by_need(rows)
    results = phasecheck.report("check", *whole, cwd=folder)["results"]
    if racy:
        results += phasecheck.report("check", "--timeout=2", *racy, cwd=folder)["results"]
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
