"""`laws` and `diff --search`. Each counterexample is put to `check`, which must show the same."""

import re

import pytest

from support.checker_cli import finding_kinds

FIRST_FIVE = ["has-execution", "allows-sc", "hides-no-race", "drf-sc", "monotone"]
BROKEN = {
    "opencl": FIRST_FIVE[:4],
    "opencl-paa": FIRST_FIVE,
    "ropencl": ["has-execution", "allows-sc", "hides-no-race", "monotone", "conservative"],
    "opencl-phased": ["conservative"],
}
QUICK = ("--size", 2, "--count", 300)


@pytest.fixture
def behaviour(phasecheck, tmp_path):
    def check(text, model):
        (tmp_path / "t.litmus").write_text(text)
        [result] = phasecheck.document("check", tmp_path / "t.litmus", "--model", model)["results"]
        assert result["complete"], result
        outcomes = {str(each["state"]) for each in result["outcomes"]}
        return outcomes, "data_race" in finding_kinds(result)

    return check


def is_confirmed(entry, behaviour):
    test, model, law = entry["counterexample"], entry["model"], entry["law"]
    outcomes, races = behaviour(test, model)
    if law == "has-execution":
        return not outcomes
    if entry["related"]:
        new_outcomes, new_races = behaviour(entry["related"][0], model)
        return not races and (new_races or new_outcomes - outcomes)
    other = entry.get("against", "opencl" if law == "conservative" else "sc")
    theirs, their_races = behaviour(test, other)
    return {
        "allows-sc": theirs - outcomes,
        "hides-no-race": their_races and not races,
        "drf-sc": not their_races and theirs != outcomes,
        "conservative": not their_races and outcomes - theirs,
        "no-extra-outcome": outcomes - theirs,
        "no-extra-race-free-outcome": not races and not their_races and outcomes - theirs,
        "no-extra-finding": races and not their_races,
    }[law]


@pytest.mark.release_only
@pytest.mark.parametrize("model", BROKEN)
def test_the_default_budget_breaks_each_law_that_is_known_to_break(phasecheck, behaviour, model):
    laws = phasecheck.document("laws", "--model", model, "--law", "soundness")["laws"]
    broken = [entry for entry in laws if entry["holds"] is False and entry["law"] != "phased"]
    assert [entry["law"] for entry in broken] == BROKEN[model]
    for entry in broken:
        assert is_confirmed(entry, behaviour), entry["counterexample"]
    if model == "opencl-phased":
        assert (laws[-1]["law"], laws[-1]["holds"]) == ("phased", True)


def test_transformations_make_a_table_and_unsafe_ones_show_both_tests(phasecheck, behaviour):
    words = ("laws", "--model", "opencl-phased,sc", "--law", "transformations")
    words += ("--size", 2, "--count", 3000)
    laws = phasecheck.document(*words)["laws"]
    unsafe = [entry for entry in laws if not entry["holds"]]
    assert {entry["law"] for entry in unsafe if entry["model"] == "opencl-phased"} == {
        "widen-scope",
        "reorder",
        "move-out",
        "cross-barrier",
    }
    for entry in unsafe:
        assert is_confirmed(entry, behaviour), entry["counterexample"]
    done = phasecheck.run(*words)
    assert done.returncode == 1
    assert re.search(r"(?m)^strengthen-order +holds +holds$", done.stdout)


def test_a_law_that_holds_says_how_far(phasecheck):
    words = ("laws", "--model", "opencl-phased", "--law", "drf-sc", *QUICK)
    [entry] = phasecheck.document(*words)["laws"]
    assert (entry["holds"], entry["counterexample"]) == (True, None)
    assert (entry["searched"]["size"], entry["searched"]["random"]) == (2, 300)
    assert 0 < entry["tested"] < entry["searched"]["small"] + 300
    done = phasecheck.run(*words)
    assert done.returncode == 0
    assert "up to size 2" in done.stdout


def test_a_search_that_runs_out_of_time_claims_nothing(phasecheck):
    words = ("laws", "--model", "sc", "--law", "allows-sc", "--size", 5, "--timeout", 0.05)
    [entry] = phasecheck.document(*words)["laws"]
    assert entry["holds"] is None
    assert phasecheck.run(*words).returncode == 3


def test_a_model_of_ones_own_gets_a_minimal_counterexample(phasecheck, tmp_path):
    (tmp_path / "m.cat").write_text("acyclic po | rf | co | fr as SC\nempty rfe as Deaf\n")
    words = ("laws", "--model", "m.cat", "--law", "allows-sc", *QUICK, "--out", "found")
    [entry] = phasecheck.document(*words, cwd=tmp_path)["laws"]
    assert len(re.findall(r"(?m)^  \S", entry["counterexample"])) == 1
    assert [path.read_text() for path in (tmp_path / "found").iterdir()] == [
        entry["counterexample"]
    ]


def test_threads_do_not_change_the_answer(phasecheck):
    words = ("laws", "--model", "opencl-paa", *QUICK, "--format", "json", "--threads")
    assert phasecheck.run(*words, 1).stdout == phasecheck.run(*words, 4).stdout


def test_a_search_tells_two_models_apart(phasecheck, behaviour):
    words = (
        "diff",
        "--search",
        "--model",
        "opencl-paa,opencl-phased",
        "--size",
        2,
        "--count",
        2000,
    )
    found = [entry for entry in phasecheck.document(*words)["laws"] if entry["counterexample"]]
    assert {entry["model"] for entry in found} == {"opencl-paa", "opencl-phased"}
    for entry in found:
        assert is_confirmed(entry, behaviour), entry["counterexample"]


def test_a_search_finds_nothing_between_a_model_and_its_copy(phasecheck, tmp_path):
    (tmp_path / "copy.cat").write_text(phasecheck.run("models", "rc11").stdout)
    words = ("diff", "--search", *QUICK, "--model")
    assert phasecheck.run(*words, "rc11,copy.cat", cwd=tmp_path).returncode == 0
    assert phasecheck.run(*words, "rc11,sc").returncode == 1
