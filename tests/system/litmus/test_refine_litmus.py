"""`refine` on litmus tests: what counts as new, and when no answer can be given."""

import pytest

from oracle.generate import random_program
from oracle.render import render
from support.checker_cli import finding_kinds
from support.cli_samples import BROKEN, LOOPING, STORE_BUFFERING, message_passing, write_files

STRONG, WEAK = message_passing("release"), message_passing("relaxed")


@pytest.fixture
def refine(phasecheck, tmp_path):
    def compare(before, after, *options):
        write_files(tmp_path, {"before.litmus": before, "after.litmus": after})
        words = ("refine", "before.litmus", "after.litmus", *options)
        [result] = phasecheck.document(*words, cwd=tmp_path)["results"]
        codes = {"pass": 0, "fail": 1, "error": 2, "incomplete": 3}
        assert phasecheck.run(*words, cwd=tmp_path).returncode == codes[result["status"]]
        return result

    return compare


def test_a_new_outcome_fails_with_an_execution_that_has_it(refine):
    [finding] = refine(STRONG, WEAK)["findings"]
    assert (finding["kind"], finding["cause"]) == ("new_behaviour", "outcome")
    assert "1:r0 = 1, 1:r1 = 0" in finding["message"]
    reads = [each for each in finding["witness"]["events"] if each["operation"] == "read"]
    assert [(each["location"], each["value"]) for each in reads] == [("y", 1), ("x", 0)]


def test_fewer_outcomes_pass_whatever_the_condition_claims(refine):
    result = refine(WEAK, STRONG.replace("exists", "forall"))
    assert (result["status"], result["findings"]) == ("pass", [])
    assert result["refinement"] == {"before": "before.litmus", "before_model": "opencl-paa"}


def test_a_new_race_fails_and_an_old_one_settles_nothing(refine):
    safe, racy = message_passing("release", "plain"), message_passing("relaxed", "plain")
    result = refine(safe, racy, "--model", "opencl-phased")
    assert finding_kinds(result) == {"new_behaviour"}
    assert result["findings"][0]["cause"] == "data_race"
    assert len(result["findings"][0]["accesses"]) == 2
    result = refine(racy, safe, "--model", "opencl-phased")
    assert (result["status"], result["limit"]["kind"]) == ("incomplete", "race")


def test_having_no_execution_is_not_a_refinement(refine):
    vacuous = STRONG.replace("exists", "filter (1:r0=7)\nexists")
    assert [each["cause"] for each in refine(STRONG, vacuous)["findings"]] == ["no_execution"]


def test_a_filter_counts_only_where_the_first_test_has_it_too(refine):
    def filtered(text, condition):
        return text.replace("exists", f"filter ({condition})\nexists")

    narrower = filtered(WEAK, "1:r0=0 /\\ 1:r1=0")
    assert refine(STRONG, narrower)["status"] == "fail"
    assert refine(filtered(STRONG, "1:r1=0"), narrower)["status"] == "fail"
    assert refine(filtered(STRONG, "1:r0=0"), filtered(WEAK, "1:r0=0"))["status"] == "pass"
    assert refine(filtered(STRONG, "1:r0=0"), STRONG)["status"] == "fail"


def test_a_first_test_with_a_fault_never_passes(refine):
    stray = "C t\n{ int a[2]; }\nP0(int *a) { int i = 2; a[i] = 1; }\nexists (0:i=2)\n"
    vacuous = STRONG.replace("exists", "filter (1:r0=7)\nexists")
    for text in (stray, vacuous):
        assert refine(text, text)["limit"]["kind"] == "undefined"


def test_each_side_may_have_its_own_model(refine):
    assert refine(STORE_BUFFERING, STORE_BUFFERING, "--model", "sc,rc11")["status"] == "fail"
    assert refine(STORE_BUFFERING, STORE_BUFFERING, "--model", "rc11,sc")["status"] == "pass"


@pytest.mark.parametrize("cut", [0, 1])
def test_a_side_that_is_cut_short_is_named(refine, cut):
    sides = [LOOPING.replace("while", "if")] * 2
    sides[cut] = LOOPING
    result = refine(*sides)
    assert result["status"] == "incomplete"
    assert ["before.litmus", "after.litmus"][cut] in result["limit"]["message"]


def test_what_either_side_observes_is_compared(refine):
    narrow = [message_passing(order, observed="1:r0=1") for order in ("release", "relaxed")]
    assert refine(*narrow)["status"] == "pass"
    assert refine(narrow[0], WEAK)["status"] == refine(STRONG, narrow[1])["status"] == "fail"
    assert refine(STRONG, WEAK.replace("r1", "r2"))["limit"]["kind"] == "terms"


def test_a_mistake_is_reported_in_its_own_file(refine):
    assert refine(BROKEN, STRONG)["error"]["file"] == "before.litmus"
    assert refine(STRONG, BROKEN)["error"]["file"] == "after.litmus"


def test_folders_are_compared_file_by_file(phasecheck, tmp_path):
    old = {"same.litmus": STRONG, "deep/weaker.litmus": STRONG, "gone.litmus": STRONG}
    new = {"same.litmus": STRONG, "deep/weaker.litmus": WEAK, "added.litmus": STRONG}
    write_files(tmp_path / "old", old)
    write_files(tmp_path / "new", new)
    results = phasecheck.document("refine", "old", "new", cwd=tmp_path)["results"]
    assert {result["file"]: result["status"] for result in results} == {
        "new/same.litmus": "pass",
        "new/deep/weaker.litmus": "fail",
        "new/added.litmus": "error",
        "old/gone.litmus": "error",
    }


def test_verdicts_follow_from_those_of_check(phasecheck, tmp_path):
    write_files(tmp_path, {f"{n}.litmus": render(random_program(n)) for n in range(150)})
    options = (tmp_path, "--model", "sc,opencl-phased")
    checked = phasecheck.document("check", *options)["results"]
    refined = phasecheck.document("refine", tmp_path, *options)["results"]
    seen = set()
    for before, after, result in zip(checked[::2], checked[1::2], refined, strict=True):
        states = [{str(each["state"]) for each in side["outcomes"]} for side in (before, after)]
        expected = "pass" if after["complete"] else "incomplete"
        if "data_race" in finding_kinds(before) or not before["complete"]:
            expected = "incomplete"
        elif finding_kinds(after) - finding_kinds(before):
            expected = "fail"
        elif before["findings"]:
            expected = "incomplete"
        elif states[1] - states[0]:
            expected = "fail"
        assert result["status"] == expected, result["file"]
        seen.add(expected)
    assert seen == {"pass", "fail", "incomplete"}
