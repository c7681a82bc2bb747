"""JUnit, SARIF, CSV and DOT, and the cycles that DOT draws."""

import csv
import io
import json
import subprocess
import xml.etree.ElementTree as ET
from urllib.parse import quote

import pytest

from oracle.generate import random_program
from oracle.render import render
from support.cli_samples import BROKEN, LOOPING, PASSING, RACY, STORE_BUFFERING, write_files

ODD = '=cmd|"<b>&amp;[x](y)\\N;@é.litmus'
SUITE = {
    "a.litmus": PASSING,
    "b.litmus": BROKEN,
    "l.litmus": LOOPING,
    ODD: RACY,
    "sb.litmus": STORE_BUFFERING,
}


@pytest.fixture
def report(phasecheck, tmp_path):
    write_files(tmp_path, SUITE)

    def run(form, *words):
        done = phasecheck.run("check", *SUITE, "--format", form, *words, cwd=tmp_path)
        assert done.returncode == 1
        return done.stdout

    return run


def test_junit_passes_only_a_pass(report):
    [suite] = ET.fromstring(report("junit"))
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["5", "1", "2"]
    problems = {
        case.get("classname"): [(child.tag, child.get("type")) for child in case] for case in suite
    }
    assert problems == {
        "a.litmus": [],
        "b.litmus": [("error", "error")],
        "l.litmus": [("error", "incomplete")],
        ODD: [("failure", "data_race")],
        "sb.litmus": [],
    }
    assert "*x = 1;" in suite.find("*/failure").text


def test_sarif_has_what_github_requires(report):
    [run] = json.loads(report("sarif"))["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert all(
        rule[part]["text"]
        for rule in rules
        for part in ("shortDescription", "fullDescription", "help")
    )
    places = {}
    for result in run["results"]:
        assert rules[result["ruleIndex"]]["id"] == result["ruleId"]
        assert "partialFingerprints" not in result and result["message"]["text"]
        place = result["locations"][0]["physicalLocation"]
        places[result["ruleId"]] = (place["artifactLocation"]["uri"], place["region"]["startLine"])
    assert places == {
        "error": ("b.litmus", 4),
        "incomplete": ("l.litmus", 1),
        "data_race": (quote(ODD), 4),
    }


def test_no_cell_of_csv_is_a_formula(report):
    text = report("csv", "--model", "rc11,sc")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == 10 and (rows[9]["same"], rows[9]["axioms"]) == ("false", "SC")
    assert rows[6]["file"] == "'" + ODD.replace(";@", ";'@") and rows[6]["findings"] == "data_race"
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_graphviz_draws_each_witness_and_cycle(report):
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=report("dot", "--model", "rc11,sc"), text=True, capture_output=True
    )
    assert (drawn.returncode, drawn.stderr) == (0, "")
    pictures = [
        ET.fromstring("<svg" + part.rpartition("</svg>")[0] + "</svg>")
        for part in drawn.stdout.split("<svg")[1:]
    ]
    words = [[text.text.strip() for text in picture.findall(".//{*}text")] for picture in pictures]
    assert [texts[0].partition(" under ")[0] for texts in words[:2]] == [
        ODD,
        ODD,
    ] and "race" in words[0]
    assert len(words) == 3 and words[2].count("fr") == 2


def holds(step, witness):
    """Whether a step is what its kind says, going by the witness alone."""
    events, start, end = witness["events"], step["from"], step["to"]

    def follows(kind, event):
        nexts = [
            edge["to"] for edge in witness["edges"] if (edge["kind"], edge["from"]) == (kind, event)
        ]
        return set(nexts).union(*(follows(kind, each) for each in nexts if kind == "co"))

    if step["kind"] == "fr":
        return any(
            start in follows("rf", write) and end in follows("co", write)
            for write in range(len(events))
        )
    return {
        "sb": start < end and events[start]["thread"] == events[end]["thread"],
        "rf": end in follows("rf", start),
        "rf-1": start in follows("rf", end),
        "co": end in follows("co", start),
        "rmw": end in follows("rmw", start),
        "init": events[start]["thread"] == "init",
        "bar": events[start]["operation"] == events[end]["operation"] == "barrier",
        "sw": events[start]["atomic"] or events[start]["operation"] in ("fence", "barrier"),
    }[step["kind"]]


def test_cycles_are_real_and_do_not_depend_on_threads(phasecheck, tmp_path):
    write_files(tmp_path, {f"{n}.litmus": render(random_program(n)) for n in range(300)})
    words = (
        "check",
        tmp_path,
        "--model",
        "opencl-paa,opencl,opencl-phased,rc11,sc",
        "--cycles",
        1000,
    )
    diffs = phasecheck.document(*words, "--threads", 1)["diffs"]
    assert diffs == phasecheck.document(*words, "--threads", 4)["diffs"]
    axioms = set()
    for diff in diffs:
        assert len(diff.get("cycles", [])) == sum(
            bool(only["forbidden_by"]) for side in diff["only"].values() for only in side
        )
        for cycle in diff.get("cycles", []):
            steps = cycle["steps"]
            axioms.add(cycle["axiom"])
            assert cycle["axiom"] in diff["only"][cycle["only"]][cycle["outcome"]]["forbidden_by"]
            assert steps and all(holds(step, cycle["witness"]) for step in steps), (
                diff["file"],
                steps,
            )
            if cycle["axiom"] not in ("Visibility", "Atomicity"):
                assert [step["to"] for step in steps] == [
                    step["from"] for step in steps[1:] + steps[:1]
                ]
    assert axioms >= {"SC", "Coherence", "Visibility"}
