"""The odd cases of the OpenCL models behave as each one's opening comment says."""

import re
from pathlib import Path

import pytest

from support.checker_cli import Checker, finding_kinds
from support.paths import ROOT

EXAMPLES = ROOT / "tests/data/spec-examples"

CLAIM = re.compile(
    r"^ +(?P<models>[a-z, -]+): +"
    r"(?P<verdict>condition holds|condition fails|no execution), (?P<race>race|no race)",
    re.MULTILINE,
)


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.litmus")), ids=lambda path: path.stem)
def test_example_behaves_as_its_comment_says(phasecheck: Checker, example: Path) -> None:
    claimed = {
        model: (claim["verdict"], claim["race"])
        for claim in CLAIM.finditer(example.read_text())
        for model in claim["models"].split(", ")
    }
    assert set(claimed) == {"opencl", "opencl-paa", "ropencl", "sc"}

    observed = {}
    for result in phasecheck.report("check", "--model", ",".join(claimed), example)["results"]:
        kinds = finding_kinds(result)
        verdict = {True: "condition holds", False: "condition fails"}[result["condition"]["holds"]]
        observed[result["model"]] = (
            "no execution" if "no_execution" in kinds else verdict,
            "race" if "data_race" in kinds else "no race",
        )
        assert result["status"] == ("fail" if kinds else "pass")
    assert observed == claimed


@pytest.mark.parametrize(
    ("name", "allowing", "forbidding", "state", "axioms"),
    [
        ("stale-atomic-load", "opencl-paa", "opencl", {"1:r0": 1}, ["Visibility"]),
        ("stale-final-value", "opencl-paa", "ropencl", {"x": 1}, ["Coherence"]),
        ("mp-sc-two-regions", "opencl", "ropencl", {"1:r0": 1, "1:r1": 0}, ["SC"]),
        ("sb-plain-sc-fences", "opencl", "opencl-paa", {"0:r0": 0, "1:r0": 0}, ["SC"]),
    ],
)
def test_diff_names_the_axiom_that_the_comment_blames(
    phasecheck: Checker,
    name: str,
    allowing: str,
    forbidding: str,
    state: dict[str, int],
    axioms: list[str],
) -> None:
    models = f"{allowing},{forbidding}"
    [diff] = phasecheck.report("diff", "--model", models, EXAMPLES / f"{name}.litmus")["diffs"]

    assert diff["same"] is False
    assert [(o["state"], o["forbidden_by"]) for o in diff["only"][allowing]] == [(state, axioms)]
    assert diff["only"][forbidding] == []
