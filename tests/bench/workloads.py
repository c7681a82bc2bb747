"""The benchmark's own litmus tests."""

import re
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def litmus_file(name: str) -> Path:
    return FOLDER / f"{name}.litmus"


def stated_executions(name: str) -> int:
    """The count that the test's comment gives. Each is a closed form, such as 2^n or n!."""
    stated = re.search(r"(\d+) executions under rc11", litmus_file(name).read_text())
    if not stated:
        raise ValueError(f"{litmus_file(name)} does not say how many executions it has")
    return int(stated[1])
