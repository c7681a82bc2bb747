"""On shaders, the fast search gives the outcomes and findings of the general one.

PHASECHECK_SHADERS_SEED    the first seed (default 0)
PHASECHECK_SHADERS_COUNT   how many random shaders (default 40)

A failure prints the shader, whose name has its seed; that seed with a count of 1 repeats it.
"""

import os
from pathlib import Path

import pytest

from generators.random_shaders import random_shader
from support.checker_cli import Checker, Json, finding_kinds, races
from support.cli_samples import write_files
from support.litmus_text import states

FIRST_SEED = int(os.environ.get("PHASECHECK_SHADERS_SEED", "0"))
COUNT = int(os.environ.get("PHASECHECK_SHADERS_COUNT", "40"))
SEEDS = range(FIRST_SEED, FIRST_SEED + COUNT)
SHADERS_PER_RUN = 60


def answer(result: Json) -> Json:
    return {
        "status": result["status"],
        "kinds": finding_kinds(result),
        "racing lines": {
            frozenset(side["line"] for side in each["accesses"]) for each in races(result)
        },
        "outcomes": states(result),
    }


def agrees(general: Json, fast: Json) -> bool:
    """A search that stops at a failure says so, and may then lack outcomes and findings."""
    whole, part = answer(general), answer(fast)
    if fast["complete"]:
        return whole == part
    return (
        whole["status"] == part["status"] == "fail"
        and part["kinds"] == whole["kinds"]
        and part["racing lines"] <= whole["racing lines"]
    )


@pytest.mark.parametrize("first", SEEDS[::SHADERS_PER_RUN])
def test_random_shaders(phasecheck: Checker, tmp_path: Path, first: int) -> None:
    seeds = range(first, min(first + SHADERS_PER_RUN, SEEDS.stop))
    shaders = {f"seed{seed}.comp": random_shader(seed) for seed in seeds}
    write_files(tmp_path, shaders)
    general, fast = (
        phasecheck.report("check", "--timeout=3000", "--engine", engine, *shaders, cwd=tmp_path)[
            "results"
        ]
        for engine in ("enumerate", "explore")
    )
    assert [(each["file"], each["error"]) for each in general if not each.get("complete")] == []
    differences = [
        f"{whole['file']}\n{shaders[whole['file']]}general {answer(whole)}\nfast    {answer(part)}"
        for whole, part in zip(general, fast, strict=True)
        if not agrees(whole, part)
    ]
    assert not differences, "\n\n".join(differences)
    # The fast search hands some shaders to the general one, and those compare nothing.
    assert sum(each["engine"] == "explore" for each in fast) >= len(seeds) // 3
