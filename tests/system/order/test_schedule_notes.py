"""What varies from run to run, and the groups that must be resident, in each format."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.checker_cli import Checker
from support.paths import ROOT

COMPACTION = """// @Launch: global=256 local=16
// @Input: count = zeros(1), kept = zeros(256), sizes = zeros(256)
kernel void compact(global int *count, global int *kept, global int *sizes) {
  int id = get_global_id(0);
  sizes[id] = SIZE;
  if (id % 2) kept[atomic_inc(count)] = id;
}
"""
VARIES = (
    "kept may differ from run to run: which item gets which result of the atomic on line 6 "
    "decides it"
)
RESIDENT = (
    "4 work-groups must be resident at once: with fewer, the wait for another group on line 10 may "
    "never end"
)


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    (tmp_path / "a.cl").write_text(COMPACTION.replace("SIZE", "1"))
    (tmp_path / "b.cl").write_text((ROOT / "tests/bench/grid-barrier.cl").read_text())
    return tmp_path


def report(phasecheck: Checker, folder: Path, form: str) -> str:
    done = phasecheck.run("check", "a.cl", "b.cl", "--format", form, cwd=folder)
    assert done.returncode == 0
    return done.stdout


def test_json_and_text(phasecheck: Checker, folder: Path) -> None:
    compaction, barrier = json.loads(report(phasecheck, folder, "json"))["results"]
    [variation] = compaction["varies"]
    assert (variation["location"], variation["cause"], variation["line"]) == ("kept", "ticket", 6)
    assert (variation["message"], barrier["resident"]["message"]) == (VARIES, RESIDENT)
    assert compaction["warnings"] == [] and "resident" not in compaction
    lines = report(phasecheck, folder, "text").splitlines()
    assert f"  {VARIES}" in lines and f"  {RESIDENT}" in lines


def test_junit_has_them_as_output(phasecheck: Checker, folder: Path) -> None:
    cases = ElementTree.fromstring(report(phasecheck, folder, "junit")).iter("testcase")
    assert [[(part.tag, part.text) for part in case] for case in cases] == [
        [("system-out", f"{VARIES}\n")],
        [("system-out", f"{RESIDENT}\n")],
    ]


def test_sarif_opens_no_alert(phasecheck: Checker, folder: Path) -> None:
    [run] = json.loads(report(phasecheck, folder, "sarif"))["runs"]
    notes = run["invocations"][0]["toolExecutionNotifications"]
    assert run["results"] == [] and {note["level"] for note in notes} == {"note"}
    assert [note["message"]["text"] for note in notes] == [
        f"compact under opencl-phased: {VARIES}.",
        f"grid_barrier under opencl-phased: {RESIDENT}.",
    ]
    assert notes[0]["locations"][0]["physicalLocation"]["region"]["startLine"] == 6


def test_sizes_of_sub_group_are_joined(phasecheck: Checker, tmp_path: Path) -> None:
    source = COMPACTION.replace("SIZE", "get_sub_group_size()")
    (tmp_path / "a.cl").write_text(source.replace("id % 2", "get_sub_group_size() == 4"))
    [result] = phasecheck.document("check", tmp_path / "a.cl")["results"]
    assert [each["location"] for each in result["varies"]] == ["kept"]
