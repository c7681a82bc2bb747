"""Where the tests find the programs and the third-party corpus."""

import os
from pathlib import Path

import pytest

from support.checker_cli import Checker
from support.litmus_text import Desk
from support.paths import ROOT


@pytest.fixture(scope="session")
def bin_dir() -> Path:
    """The folder of built programs: PHASECHECK_BIN, or build/bin."""
    folder = (ROOT / (os.environ.get("PHASECHECK_BIN") or "build/bin")).resolve()
    if not (folder / "phasecheck").is_file():
        pytest.fail(f"{folder} has no phasecheck: build it, or set PHASECHECK_BIN", pytrace=False)
    return folder


@pytest.fixture(scope="session")
def phasecheck(bin_dir: Path) -> Checker:
    return Checker(bin_dir / "phasecheck")


@pytest.fixture
def desk(phasecheck: Checker, tmp_path: Path) -> Desk:
    return Desk(phasecheck, tmp_path)


@pytest.fixture(scope="session")
def corpus() -> Path:
    """The published tests and verdicts, which have their own licences and are not kept here."""
    setting = os.environ.get("PHASECHECK_CORPUS")
    if not setting:
        pytest.skip("set PHASECHECK_CORPUS to the folder of published tests and verdicts")
    folder = (ROOT / setting).resolve()
    if not (folder / "outcomes").is_dir():
        pytest.fail(f"PHASECHECK_CORPUS names {folder}, which has no outcomes/", pytrace=False)
    return folder
