"""A row of expected verdicts excuses what it states, and launches are told apart."""

import csv
import io
import json
import xml.etree.ElementTree as ET

import pytest

from support.cli_samples import LOOPING, PASSING, RACY, readers, write_files

LAUNCH = "// @Launch: global=2 local=2\n// @Input: a = zeros(2)\n"
RACE = "kernel void {}(global int *a) {{ a[0] = get_global_id(0); }}\n"
TWO_RACES = LAUNCH + RACE.format("one") + RACE.format("two")
TWO_KINDS = LAUNCH + "kernel void k(global int *a) { a[2] = 1; a[0] = get_global_id(0); }\n"
FALSE_CLAIM = LAUNCH + "// @Output: forall (a[1] == 7)\n" + RACE.format("k")


def launches(*sizes):
    lines = [f"// @Kernel: k\n// @Launch: global={size} local={size}\n" for size in sizes]
    return "// @Input: a = zeros(2)\n" + "".join(lines) + RACE.format("k")


@pytest.fixture
def against(phasecheck, tmp_path):
    def run(name, text, rows, *words, heading="file,name,launch,model,check,expected"):
        table = "".join(f"{name},{row}\n" for row in rows)
        write_files(tmp_path, {name: text, "e.csv": f"{heading}\n{table}"})
        return phasecheck.run("check", name, "--expect", "e.csv", *words, cwd=tmp_path)

    return run


@pytest.mark.parametrize(
    ("text", "too_few", "enough"),
    [
        (TWO_RACES, ["one,,,,data_race"], ["one,,,,data_race", "two,,,race,yes"]),
        (TWO_RACES, ["one,,,,fail"], [",,,,data_race"]),
        (TWO_KINDS, [",,,race,yes"], [",,,race,yes", ",,,,out_of_bounds"]),
        (TWO_KINDS, [",,,,out_of_bounds"], [",,,,out_of_bounds data_race"]),
        (FALSE_CLAIM, [",,,condition,no"], [",,,,fail"]),
        (FALSE_CLAIM, [",,,race,yes"], [",,,race,yes", ",,,condition,no"]),
        (launches(2, 2), ["k,1,,,data_race"], ["k,,,,data_race"]),
        (launches(1, 2), ["k,,,,data_race"], ["k,2.0,,,data_race"]),
    ],
    ids=range(8),
)
def test_a_row_excuses_only_what_it_states(against, text, too_few, enough):
    assert against("k.cl", text, too_few).returncode == 1
    assert against("k.cl", text, enough).returncode == 0


def test_a_row_is_for_its_model_and_its_kernel(against):
    words = ("--model", "opencl-phased,opencl-paa")
    rows = [",,opencl-phased,,data_race", ",,opencl-paa,,data_race"]
    assert against("k.cl", launches(2), rows[:1], *words).returncode == 1
    assert against("k.cl", launches(2), rows, *words).returncode == 0
    misspelt = against("a.litmus", PASSING, [",,,,clean", ",,rc1,race,yes"])
    assert misspelt.returncode == 1 and "no built-in one" in misspelt.stdout
    for column in ["kernel", "Kernel name", "entry_point"]:
        heading = f"file,{column},expected"
        assert against("k.cl", TWO_RACES, ["one,fail"], heading=heading).returncode == 1
    heading = "file,name,kernel,expected"
    assert against("k.cl", TWO_RACES, [",one,fail"], heading=heading).returncode == 1
    assert "e.csv:2:1: error: launch must be" in against("k.cl", "", ["k,x,,,fail"]).stderr


def test_only_a_row_that_says_so_excuses_a_shortfall(against, phasecheck, tmp_path):
    endless = "kernel void two(global int *a) { for (uint i = 0;; i++) atomic_xchg(a, i); }\n"
    text = LAUNCH + RACE.format("one") + endless
    assert against("k.cl", text, [",,,,data_race"], "--timeout", 2).returncode == 3
    assert against("l.litmus", LOOPING, [",,,,incomplete"]).returncode == 0
    assert against("k.cl", TWO_RACES, [",,,,error"], "--clang", "absent").returncode == 2
    write_files(tmp_path, {"wrong.cat": "acyclic nonsense\n"})
    assert against("a.litmus", PASSING, [",,,,error"], "--model", "wrong.cat").returncode == 2
    write_files(tmp_path, {"r.litmus": RACY, "kinds": "Race Allowed\n"})
    done = phasecheck.run("check", "r.litmus", "--expect", "kinds", cwd=tmp_path)
    assert done.returncode == 1 and "no row expects data_race" in done.stdout


def test_a_cancelled_job_meets_no_expectation(server, phasecheck, tmp_path):
    job = server.submit({"a.litmus": readers(40)}, timeout=600)
    server.request("POST", f"/v1/jobs/{job}/cancel").expect(200)
    write_files(tmp_path, {"e.csv": "file,expected\na.litmus,incomplete\n"})
    words = ("--server", f"http://{server.address}", "--expect", "e.csv")
    assert phasecheck.run("fetch", job, *words, cwd=tmp_path).returncode == 3


def test_a_row_does_not_excuse_a_namesake_in_the_working_folder(phasecheck, tmp_path):
    table = "file,expected\nr.litmus,fail\n"
    write_files(tmp_path, {"r.litmus": RACY, "s/r.litmus": RACY, "s/e.csv": table})
    report = phasecheck.document("check", "r.litmus", "s", "--expect", "s/e.csv", cwd=tmp_path)
    assert [change["file"] for change in report["changes"]["new"]] == ["r.litmus"]


def test_launches_have_their_own_names_in_every_report(phasecheck, server, tmp_path):
    project = "[k.cl]\n[k.cl]\ndefine = X\n"
    write_files(tmp_path, {"k.cl": launches(1, 2), "phasecheck.ini": project})

    def report(form, *words):
        return phasecheck.run("check", "--format", form, *words, cwd=tmp_path).stdout

    for words in [(), ("--server", f"http://{server.address}")]:
        [suite] = ET.fromstring(report("junit", *words))
        assert [(case.get("name"), len(case)) for case in suite] == [
            (f"k{suffix} under opencl-phased", problems)
            for suffix, problems in [("", 0), (" #2", 1), (" #3", 0), (" #4", 1)]
        ]
    assert [row["launch"] for row in csv.DictReader(io.StringIO(report("csv")))] == list("1234")
    alerts = json.loads(report("sarif"))["runs"][0]["results"]
    assert [alert["message"]["text"][:4] for alert in alerts] == ["k #2", "k #4"]
    assert alerts[0]["fingerprints"] != alerts[1]["fingerprints"]
    write_files(tmp_path, {"base.json": report("json", "k.cl"), "k.cl": launches(2)})
    changes = json.loads(report("json", "k.cl", "--baseline", "base.json"))["changes"]
    assert [changes[kind][0]["launch"] for kind in ("new", "missing")] == [1, 2]


def test_sarif_has_no_allowed_finding_and_grades_the_others(against, phasecheck, tmp_path):
    def alerts(done):
        [run] = json.loads(done.stdout)["runs"]
        return {alert["ruleId"]: alert["level"] for alert in run["results"]}

    done = against("k.cl", TWO_KINDS, [",,,race,yes"], "--format=sarif")
    assert alerts(done) == {"data_race": "note", "out_of_bounds": "error"}
    done = phasecheck.run("check", "k.cl", "--allow=data_race", "--format=sarif", cwd=tmp_path)
    assert alerts(done) == {"out_of_bounds": "error"}
