"""Reads `expected.tsv`, the table of verdicts that a folder of kernels or litmus tests has."""

import csv
from pathlib import Path

from support.paths import KERNELS

Row = dict[str, str]


def expected_rows(folder: Path) -> list[Row]:
    with (folder / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows, f"{folder}/expected.tsv has no rows"
    return rows


def clean_kernels() -> list[Path]:
    """The project's own kernels that have no fault."""
    return [KERNELS / row["file"] for row in expected_rows(KERNELS) if row["expected"] == "clean"]


def files_by_need(rows: list[Row]) -> tuple[list[str], list[str]]:
    """The files that need a complete search, and those of which the rows only expect a race.

    A search meets a race early, and a few racy tests have very many executions after it, so the
    second kind can be given a short timeout.
    """
    whole = {row["file"] for row in rows if (row.get("check"), row["expected"]) != ("race", "yes")}
    return sorted(whole), sorted({row["file"] for row in rows} - whole)
