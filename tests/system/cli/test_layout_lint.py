"""The linter of includes and folder sizes accepts a good tree, and names each kind of fault."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.paths import ROOT

TABLE = """
common/base            :
worker/ir              : common/base
worker/cat worker/laws : worker/ir
worker                 : worker/cat
cli                    : worker/checker.h
"""
TREE = {
    "common/base/arena.h": "#include <stddef.h>",
    "worker/ir/program.h": '#include "common/base/arena.h"',
    "worker/cat/model.h": '#include "common/base/arena.h"',
    "worker/laws/laws.h": '#include "worker/ir/program.h"',
    "worker/checker.h": '#include "worker/cat/model.h"',
    "cli/main.c": '#include "worker/checker.h"',
    **{f"docs/{i}.md": "" for i in range(40)},
    **{f"tests/data/{i}.cl": "" for i in range(41)},
}


def lint(root: Path, files: dict[str, str], rows: str = "") -> tuple[int, str]:
    for name, text in (TREE | files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    for command in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *command], cwd=root, check=True, capture_output=True)
    script = [sys.executable, str(ROOT / ".ci/layout.py")]
    run = subprocess.run(
        script, input=TABLE + rows, cwd=root, capture_output=True, text=True, check=False
    )
    return run.returncode, run.stderr


def test_a_tree_that_follows_the_table_passes(tmp_path: Path) -> None:
    assert lint(tmp_path, {}) == (0, "")


@pytest.mark.parametrize(
    ("folder", "header"),
    [
        ("worker/ir", '"worker/cat/model.h"'),
        ("worker/ir", "<worker/cat/model.h>"),
        ("worker/ir", '"../cat/model.h"'),
        ("worker/laws", '"worker/cat/model.h"'),
        ("cli", '"worker/cat/model.h"'),
        ("cli", '"worker/checker_kernels.h"'),
    ],
)
def test_an_include_outside_the_table_fails(tmp_path: Path, folder: str, header: str) -> None:
    fault = f"{folder}/new.c:2: {folder} may not include {header[1:-1]}\n"
    assert lint(tmp_path, {f"{folder}/new.c": f"\n#include {header}"}) == (1, fault)


@pytest.mark.parametrize(
    ("files", "rows", "fault"),
    [
        ({}, "common/base : worker/cat", "the table has a cycle"),
        ({}, "worker/ir : worker/checker.h", "the table has a cycle"),
        ({}, "cli : worker/gone", "the table names worker/gone"),
        ({"worker/new/a.c": ""}, "", "worker/new: this folder has no row"),
        ({"docs/40.md": ""}, "", "docs: 41 files are more than 40"),
    ],
)
def test_a_bad_table_or_a_full_folder_fails(
    tmp_path: Path, files: dict[str, str], rows: str, fault: str
) -> None:
    status, errors = lint(tmp_path, files, rows)
    assert status == 1
    assert fault in errors
