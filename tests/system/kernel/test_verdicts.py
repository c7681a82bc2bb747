"""Small inputs that once got a wrong answer, and kernels with publicly reported faults."""

import csv
import json
from pathlib import Path

import pytest

from support.checker_cli import Checker, finding_kinds

STATUSES = ("pass", "fail", "error", "incomplete")


def rows_of(folder: Path) -> list[dict[str, str]]:
    with (folder / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    return rows


def test_soundness(phasecheck: Checker, corpus: Path) -> None:
    folder = corpus / "verdicts" / "soundness"
    wrong = []
    for row in rows_of(folder):
        done = phasecheck.run(*row["arguments"].split(), "--format", "json", cwd=folder)
        kinds = set().union(*map(finding_kinds, json.loads(done.stdout)["results"]))
        status = STATUSES[done.returncode]
        wanted = set(filter(None, row["kinds"].split(",")))
        if status not in row["expected"].split("|") or not wanted <= kinds:
            wrong.append(f"{row['arguments']}: {status} with {sorted(kinds)}; {row['reason']}")
    assert wrong == []


@pytest.mark.parametrize("name", ["reported/opencl", "kernels"])
def test_reported_faults(phasecheck: Checker, corpus: Path, name: str) -> None:
    results = phasecheck.report("check", ".", cwd=corpus / name)["results"]
    for row in rows_of(corpus / name):
        own = [result for result in results if Path(result["file"]).name == row["file"]]
        statuses = {result["status"] for result in own}
        if row["expected"] == "clean":
            assert statuses == {"pass"}, row
        else:
            assert "fail" in statuses, row
            assert set(row["expected"].split(",")) <= set().union(*map(finding_kinds, own)), row
