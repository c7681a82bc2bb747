"""Small inputs that once got a wrong answer or none, and kernels with publicly reported faults."""

import json
from pathlib import Path

import pytest

from support.checker_cli import Checker, finding_kinds
from support.expected import expected_rows

STATUSES = ("pass", "fail", "error", "incomplete")


@pytest.mark.parametrize("table", ["soundness", "proof"])
def test_verdicts(phasecheck: Checker, corpus: Path, table: str) -> None:
    folder = corpus / "verdicts" / table
    wrong = []
    for row in expected_rows(folder):
        done = phasecheck.run(*row["arguments"].split(), "--format", "json", cwd=folder)
        results = json.loads(done.stdout)["results"]
        kinds = set().union(*map(finding_kinds, results))
        status = STATUSES[done.returncode]
        if row["expected"] == "contract" and status == "incomplete":
            status = results[0]["limit"]["kind"] if results[0]["proof"]["requires"] else status
        wanted = set(filter(None, row["kinds"].split(",")))
        if status not in row["expected"].split("|") or not wanted <= kinds:
            wrong.append(f"{row['arguments']}: {status} with {sorted(kinds)}; {row['reason']}")
    assert wrong == []


@pytest.mark.parametrize("name", ["reported/opencl", "reported/cuda", "kernels"])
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
