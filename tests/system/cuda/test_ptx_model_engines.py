"""Under ptx-7.5, the fast search gives the outcomes and races of the general one.

PHASECHECK_PTX_MODEL_SEED    the first seed (default 0)
PHASECHECK_PTX_MODEL_COUNT   how many random kernels (default 60)
"""

import os
from pathlib import Path

import pytest

from generators.ptx_model_kernels import PRELUDE, fenced_kernel, grid_kernel, random_kernel
from support.checker_cli import Checker, Json, finding_kinds, races
from support.litmus_text import states

FIRST_SEED = int(os.environ.get("PHASECHECK_PTX_MODEL_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("PHASECHECK_PTX_MODEL_COUNT", "60")))
KERNELS_PER_FILE = 60


def racing_lines(result: Json) -> set[frozenset[int]]:
    return {frozenset(side["line"] for side in each["accesses"]) for each in races(result)}


def agrees(general: Json, fast: Json, source: str) -> bool:
    whole, part = racing_lines(general), racing_lines(fast)
    if not whole and not part:
        return fast["status"] == general["status"] and states(fast) == states(general)
    if general["status"] != fast["status"]:
        return False
    # With --engine explore, nothing asks whether the order of fence.sc prevents a further race.
    return bool(whole & part) if "seq_cst" in source else part <= whole


@pytest.mark.parametrize("shortcuts", [(), ("--no-batches", "--merge-states", "always")])
@pytest.mark.parametrize("first", SEEDS[::KERNELS_PER_FILE])
def test_random_kernels(
    phasecheck: Checker, tmp_path: Path, first: int, shortcuts: tuple[str, ...]
) -> None:
    seeds = range(first, min(first + KERNELS_PER_FILE, SEEDS.stop))
    kernels = {f"seed{seed}": random_kernel(seed) for seed in seeds}
    (tmp_path / "k.cu").write_text(PRELUDE + "".join(kernels.values()))
    general, fast = (
        phasecheck.report("check", "--timeout=3000", *options, "k.cu", cwd=tmp_path)["results"]
        for options in (("--engine", "enumerate"), ("--engine", "explore", *shortcuts))
    )
    assert [(each["name"], each.get("error")) for each in general if not each.get("complete")] == []
    differences = [
        f"{source}general {racing_lines(whole)} {states(whole)}\n"
        f"fast    {racing_lines(part)} {states(part)} {part['status']}"
        for source, whole, part in zip(kernels.values(), general, fast, strict=True)
        if not agrees(whole, part, source)
    ]
    assert not differences, "\n\n".join(differences)
    assert {each["model"] for each in fast} == {"ptx-7.5"}
    # The fast search hands on only a kernel with load buffering, or with a race.
    settled = [each for each in fast if each["engine"] == "explore" and each["status"] == "pass"]
    assert len(settled) >= len(seeds) // 3


@pytest.mark.parametrize("generate", [fenced_kernel, grid_kernel])
def test_kernels_with_barriers(phasecheck: Checker, tmp_path: Path, generate) -> None:
    kernels = [generate(seed) for seed in SEEDS[: len(SEEDS) // 2]]
    (tmp_path / "k.cu").write_text(PRELUDE + "".join(kernels))

    def verdicts(*options: str) -> dict[str, tuple[str, set[str]]]:
        report = phasecheck.report("check", "--timeout=3000", *options, "k.cu", cwd=tmp_path)
        return {
            source: (each["status"], finding_kinds(each))
            for source, each in zip(kernels, report["results"], strict=True)
        }

    general = verdicts("--engine", "enumerate")
    assert {status for status, _ in general.values()} == {"pass", "fail"}
    assert verdicts("--engine", "explore") == general
    assert verdicts("--engine", "explore", "--no-batches", "--merge-states", "always") == general
