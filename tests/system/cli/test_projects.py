"""Projects' files, expected verdicts and baselines."""

import json
import xml.etree.ElementTree as ET

import pytest

from support.cli_samples import BROKEN, LOOPING, PASSING, RACY, STORE_BUFFERING, write_files

KERNEL = "kernel void k(global int *a) {\n    a[get_global_id(0) / SHARE] = get_global_id(0);\n}\n"
PROJECT = """# A title
model = opencl-phased
input = a = zeros(4)
Local = 2  # a remark

[src/k.cl] ; another
define = SHARE=1
global = 4

; The same kernel again, with an intended race.
[src/*.cl]
define = "SHARE=2"
global = 2
allow = data_race a

[tests]
model = models/mine.cat, sc
"""
ORDER = "acyclic po | rf | co as Order\n"
FILES = {"src/k.cl": KERNEL, "tests/sb.litmus": STORE_BUFFERING, "models/mine.cat": ORDER}
SAVED = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", " \r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
}


def verdicts(report):
    return [
        (each["file"], each["model"], each["status"], len(each["findings"]))
        for each in report["results"]
    ]


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_bare_check_reads_the_project(phasecheck, tmp_path, save):
    write_files(tmp_path, FILES | {"phasecheck.ini": save(PROJECT)})
    assert verdicts(phasecheck.report("check", cwd=tmp_path)) == [
        ("src/k.cl", "opencl-phased", "pass", 0),
        ("src/k.cl", "opencl-phased", "pass", 1),
        ("tests/sb.litmus", "models/mine.cat", "pass", 0),
        ("tests/sb.litmus", "sc", "pass", 0),
    ]


def test_the_command_line_wins_and_chooses_sections(phasecheck, server, tmp_path):
    write_files(tmp_path / "p", FILES | {"phasecheck.ini": PROJECT})
    words = ("--project", "p/phasecheck.ini", "p/src/", "--global", 8)
    report = phasecheck.report("check", *words, cwd=tmp_path)
    assert [each["status"] for each in report["results"]] == ["fail", "pass"]
    remote = phasecheck.document(
        "submit", "--server", f"http://{server.address}", *words, cwd=tmp_path
    )
    assert remote == report
    misspelt = phasecheck.run("check", *words, "p/test", cwd=tmp_path)
    assert misspelt.returncode == 2 and "at or below 'p/test'" in misspelt.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[a.litmus]\n  colour = red\n", "phasecheck.ini:2:3: error: there is no option 'colour'"),
        ("\n[a.litmus\n", "phasecheck.ini:2:1: error: a section starts"),
        ("[a.litmus]\nbaseline = b.json\n", "before the first section"),
        ("[a.litmus]\nglobal = 8\nglobal = 16\n", "ini:3:1: error: `global` is already 8"),
        ("bound = 2\n", "there is no section"),
        ("[gone/*.cl]\n", "gone/*.cl: error: cannot read it"),
        ("[k]\nfragment = gone.h\n", "gone.h: error: cannot read it"),
        ("[a.litmus]\n".encode("utf-16").decode("latin-1"), "save the file as UTF-8"),
    ],
)
def test_a_mistake_in_a_project_is_an_error(phasecheck, tmp_path, text, words):
    write_files(tmp_path, {"a.litmus": PASSING, "phasecheck.ini": text})
    done = phasecheck.run("check", cwd=tmp_path)
    assert done.returncode == 2 and words in done.stdout + done.stderr


FRAGMENTS = {
    "phasecheck.ini": "[build/put]\nfragment = src/common.opencl\nfragment = src/host.cpp\n"
    "fragment = end.txt\nglobal = 2\nlocal = 2\n",
    "src/common.opencl": (
        '// It\'s for R"(the host)".\nR"(\n#define PUT(a) *a = get_global_id(0)\n)"\n'
    ),
    "src/host.cpp": (
        '#include <string>\nauto é = R"cl(kernel void k(global int *a) {\n'
        ')cl" /* " */\n  R"(  *a = 1;)";\n'
    ),
    "end.txt": "PUT(a);\n}",
}


def test_findings_fall_on_the_lines_of_fragments(phasecheck, server, tmp_path):
    write_files(tmp_path, FRAGMENTS)
    [result] = phasecheck.report("check", cwd=tmp_path)["results"]
    places = {
        (each["file"], each["line"], each["column"])
        for finding in result["findings"]
        for each in finding["accesses"]
    }
    assert result["file"] == "build/put.cl" and places == {
        ("src/host.cpp", 4, 11),
        ("end.txt", 1, 1),
    }
    text = phasecheck.run("check", cwd=tmp_path).stdout
    assert "*a = 1;" in text
    assert (
        phasecheck.run("submit", "--server", f"http://{server.address}", cwd=tmp_path).stdout
        == text
    )


@pytest.fixture
def changes(phasecheck, tmp_path):
    """Gives the exit status, and each change as its kind and file."""

    def run(*words):
        done = phasecheck.run("check", "--format", "json", *words, cwd=tmp_path)
        found = json.loads(done.stdout)["changes"]
        [suite] = ET.fromstring(
            phasecheck.run("check", "--format", "junit", *words, cwd=tmp_path).stdout
        )
        assert (
            (suite.get("failures") != "0")
            == (found.pop("deviations") > 0)
            == (done.returncode == 1)
        )
        return done.returncode, sorted(
            {(kind, each["file"]) for kind in found for each in found[kind]}
        )

    return run


SUITE = {"s/race.litmus": RACY, "s/sb.litmus": STORE_BUFFERING}
TABLE = (
    "file\tmodel\tcheck\texpected\nrace.litmus\trc11\trace\tyes\n"
    "sb.litmus\trc11\tcondition\tyes\nsb.litmus\tsc\tcondition\tno\n"
)
TABLES = {
    "table": TABLE,
    "spreadsheet": (
        "\ufeffOur verdicts;;\r\n;;\r\nExpected;File;Why\r\n"
        'data_race;race.litmus;"a; b"\r\nclean;"sb.litmus";\r\n;;\r\n'
    ),
    "kinds": "# herd's\nRace Allowed\nSB\tAllow\n",
}
RACES = "file,expected\nrace.litmus,data_race\n"


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_expectations_accept_known_failures_and_miss_nothing(changes, tmp_path, table):
    write_files(tmp_path, SUITE | {"s/expected.txt": table, "s/races.txt": RACES})
    words = ("--expect", tmp_path / "s/expected.txt")
    if table == TABLES["kinds"]:
        words += ("--expect", "s/races.txt")
    assert changes("s", *words) == (0, [])
    status, found = changes("s/sb.litmus", *words)
    assert (status, {kind for kind, _ in found}) == (1, {"missing"})
    write_files(tmp_path, {"s/new.litmus": RACY.replace("C Race", "C New")})
    assert changes("s", *words) == (1, [("new", "s/new.litmus")])
    write_files(
        tmp_path,
        {
            "s/new.litmus": PASSING,
            "s/race.litmus": PASSING.replace("C Pass", "C Race").replace("r0=1", "r0=7"),
        },
    )
    assert changes("s", *words) == (1, [("changed", "s/race.litmus")])


def test_an_expectation_needs_a_complete_search_and_its_model(changes, phasecheck, tmp_path):
    def against(rows, *words):
        write_files(tmp_path, {"e.csv": f"file,model,check,expected\n{rows}\n"})
        return changes("--expect", "e.csv", *words)[0]

    write_files(
        tmp_path,
        {
            "l.litmus": LOOPING,
            "b.litmus": BROKEN,
            "a.litmus": PASSING,
            "one.cat": ORDER,
            "two.cat": ORDER,
        },
    )
    assert against("l.litmus,,race,no", "l.litmus") == 1
    assert against("l.litmus,,race,no", "l.litmus", "--bound", 4) == 0
    assert against("l.litmus,,race,no\nl.litmus,,complete,no", "l.litmus") == 0
    assert against("b.litmus,,race,no", "b.litmus") == 1
    assert against("b.litmus,,status,error", "b.litmus") == 0
    assert against("a.litmus,,,clean", "a.litmus", "b.litmus") == 2
    assert against("a.litmus,sc,,clean", "a.litmus") == 1
    assert against("a.litmus,one.cat,,clean", "a.litmus", "--model", "two.cat") == 0
    write_files(tmp_path, {"e.csv": "file,check,expected\na.litmus,race,perhaps\n"})
    assert (
        "e.csv:2:1: error: expected yes or no"
        in phasecheck.run("check", "--expect", "e.csv", "a.litmus", cwd=tmp_path).stderr
    )


@pytest.mark.release_only
def test_the_published_table_is_met_but_for_the_races_that_it_leaves_out(phasecheck, corpus):
    folder = corpus / "c11-litmus"
    words = ("--model", "rc11", "--expect", folder / "expected.tsv", folder)
    changes = phasecheck.document("check", *words)["changes"]
    assert changes["changed"] == changes["missing"] == []
    assert {change["finding"] for change in changes["new"]} == {"data_race"}


SECOND_RACE = (
    RACY.replace("int* x", "int* x, int* y")
    .replace("*x = 1;", "*x = 1;\n  *y = 1;")
    .replace("r0 = *x;", "r0 = *x;\n  int r1 = *y;")
)
EDITS = {
    "moved lines": (
        {
            "s/race.litmus": RACY.replace("{ }", "{ }\n\n(* moved *)").replace(
                "*x = 1;", "\t*x=1; // why"
            )
        },
        0,
        [],
    ),
    "another race": ({"s/race.litmus": SECOND_RACE}, 1, [("new", "s/race.litmus")]),
    "a fix": (
        {"s/race.litmus": RACY.replace("*x = 1;", "")},
        0,
        [("changed", "s/race.litmus"), ("fixed", "s/race.litmus")],
    ),
    "other outcomes": (
        {"s/sb.litmus": STORE_BUFFERING.replace("relaxed", "seq_cst")},
        1,
        [("changed", "s/sb.litmus")],
    ),
    "cut short": (
        {"s/sb.litmus": LOOPING.replace("C Loop", "C SB")},
        1,
        [("changed", "s/sb.litmus")],
    ),
    "gone": ({"s/sb.litmus": None}, 1, [("missing", "s/sb.litmus")]),
    "added": ({"s/a.litmus": PASSING}, 0, [("added", "s/a.litmus")]),
    "added and broken": ({"s/b.litmus": BROKEN}, 1, [("new", "s/b.litmus")]),
}


@pytest.mark.parametrize(("edit", "status", "expected"), EDITS.values(), ids=EDITS)
def test_a_baseline_and_compare_agree_on_what_changed(
    changes, phasecheck, server, tmp_path, edit, status, expected
):
    write_files(tmp_path / "old", SUITE)
    (tmp_path / "base.json").write_text(
        json.dumps(phasecheck.report("check", "s", cwd=tmp_path / "old"), indent=1, sort_keys=True)
    )
    edited = {name: text for name, text in (SUITE | edit).items() if text}
    write_files(tmp_path, edited)
    assert changes("./s", "--baseline", "base.json")[0] == status
    assert changes("s", "--baseline", "base.json") == (status, expected)
    base, job = server.run(SUITE)["id"], server.run(edited)["id"]
    local = phasecheck.document("check", "s", "--baseline", "base.json", cwd=tmp_path)["changes"]
    assert server.get(f"/v1/jobs/{job}/compare/{base}") == local | {
        "job": job,
        "base": base,
        "exit_code": status,
    }


def test_a_baseline_may_have_its_members_sorted(changes, phasecheck, tmp_path):
    write_files(tmp_path, {"a.litmus": PASSING.replace("exists", "locations [x]\nexists")})
    report = phasecheck.report("check", "a.litmus", cwd=tmp_path)
    for outcome in report["results"][0]["outcomes"]:
        outcome["state"] = dict(reversed(outcome["state"].items()))
    (tmp_path / "base.json").write_text(json.dumps(report))
    assert changes("a.litmus", "--baseline=base.json") == (0, [])


def test_a_baseline_knows_a_model_by_its_content(changes, phasecheck, tmp_path):
    write_files(
        tmp_path, {"a.litmus": PASSING, "one.cat": ORDER, "two.cat": f"(* renamed *) {ORDER}"}
    )
    (tmp_path / "base.json").write_text(
        phasecheck.run("check", "--format=json", "--model=one.cat", "a.litmus", cwd=tmp_path).stdout
    )
    assert changes("a.litmus", "--model=two.cat", "--baseline=base.json") == (0, [])
    write_files(tmp_path, {"one.cat": "acyclic po | rf\n"})
    assert changes("a.litmus", "--model=one.cat", "--baseline=base.json") == (
        1,
        [("added", "a.litmus"), ("missing", "a.litmus")],
    )


@pytest.mark.parametrize(
    "text", ["", "[]", '{"results": [{"file": "a"}]}', '{"diffs": []}', '{"results": [\n']
)
def test_a_broken_baseline_is_an_error(phasecheck, tmp_path, text):
    write_files(tmp_path, {"a.litmus": PASSING, "base.json": text})
    done = phasecheck.run("check", "a.litmus", "--baseline=base.json", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and done.stderr.startswith("base.json:")
