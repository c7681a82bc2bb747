"""Small inputs that once got a wrong answer, and kernels with publicly reported faults."""

import json
from pathlib import Path

import pytest

from support.checker_cli import Checker, finding_kinds
from support.expected import expected_rows

STATUSES = ("pass", "fail", "error", "incomplete")


def test_soundness(phasecheck: Checker, corpus: Path) -> None:
    folder = corpus / "verdicts" / "soundness"
    wrong = []
    for row in expected_rows(folder):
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
    for row in expected_rows(corpus / name):
        own = [result for result in results if Path(result["file"]).name == row["file"]]
        statuses = {result["status"] for result in own}
        if row["expected"] == "clean":
            assert statuses == {"pass"}, row
        else:
            assert "fail" in statuses, row
            assert set(row["expected"].split(",")) <= set().union(*map(finding_kinds, own)), row
