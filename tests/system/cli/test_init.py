"""`phasecheck init`, and the parts of a project's file that it writes."""

import pytest

from support.cli_samples import PASSING, write_files
from support.proof_samples import pitched, proved, racy, tiled
from support.service import tar_gz


@pytest.fixture
def init(phasecheck, tmp_path):
    def run(files, *words):
        write_files(tmp_path, files)
        return phasecheck.run("init", *words, cwd=tmp_path)

    return run


def names_in(folder):
    return sorted(each.name for each in folder.iterdir())


def verdicts(phasecheck, folder, *words):
    report = phasecheck.document(*(words or ["check"]), cwd=folder)
    assert "warnings" not in report
    return [(each["file"], each["name"], each["status"]) for each in report["results"]]


def test_check_passes_afterwards_and_still_sees_what_is_added(init, phasecheck, tmp_path):
    files = {
        "src/a.cl": '#include "size.h"\n' + tiled(size="SIZE * TIMES") + proved(),
        "include/size.h": "#define SIZE 4\n",
    }
    done = init(files, "-D", "TIMES=2", "-Iinclude", "--cl-std", "CL2.0", "src")
    assert done.returncode == 0
    assert "src/a.cl: scale: pass: proved" in done.stdout
    text = (tmp_path / "phasecheck.ini").read_text()
    assert "define = TIMES=2\ninclude = include\ncl-std = CL2.0\n\n[src]\n" in text
    assert "\n[kernel: mirror in src/a.cl]\n# Otherwise: " in text
    assert "src/a.cl:5" in text
    assert names_in(tmp_path) == ["include", "phasecheck.ini", "src"]
    assert phasecheck.run("check", cwd=tmp_path).returncode == 0

    write_files(tmp_path, {"src/a.cl": files["src/a.cl"] + tiled("later", 8)})
    elsewhere = ("check", "--project", f"{tmp_path.name}/phasecheck.ini")
    statuses = [status for *_, status in verdicts(phasecheck, tmp_path.parent, *elsewhere)]
    assert statuses == ["pass", "pass", "incomplete"]


def test_each_file_and_launch_keeps_its_own_contract(init, phasecheck, server, tmp_path):
    launches = "".join(f"// @Kernel: k\n// @Options: -DN={size}\n" for size in (4, 32))
    files = {
        "a.cl": launches + tiled("k", "N"),
        "old #1; [x]/a.cl": pitched("k"),
        "more.tar.gz": tar_gz({"in/a.cl": tiled("k", 16)}),
    }
    assert init(files, "./a.cl", "old #1; [x]", "more.tar.gz").returncode == 0
    _, *parts = (tmp_path / "phasecheck.ini").read_text().split("\n[kernel: ")
    required = {part.split("]\n")[0]: part.split("\nrequires = ", 1)[1] for part in parts}
    assert list(required) == [
        "k#1 in a.cl",
        "k#2 in a.cl",
        "k in old [#]1[;] [[]x]/a.cl",
        "k in in/a.cl",
    ]
    for text, word in zip(required.values(), ["4", "32", "pitch", "16"], strict=True):
        assert word in text
    served = verdicts(phasecheck, tmp_path, "submit", "--server", f"http://{server.address}")
    assert [status for *_, status in served] == ["pass"] * 4


def test_contracts_may_take_more_than_a_jobs_options_hold(phasecheck, server, tmp_path):
    names = [f"{number}.cl" for number in range(5)]
    padding = " " * 15000
    parts = [f"[kernel: rows in src/{name}]\nrequires = pitch >={padding}cols\n" for name in names]
    files = {f"src/{name}": '#include "common.cl"\n' + pitched() for name in [*names, "new.cl"]}
    write_files(
        tmp_path, files | {"src/common.cl": "", "phasecheck.ini": "[src]\n" + "".join(parts)}
    )
    for words in (["check"], ["submit", "--server", f"http://{server.address}"]):
        statuses = [status for *_, status in verdicts(phasecheck, tmp_path, *words)]
        assert statuses == ["pass"] * 5 + ["incomplete"]


def test_what_does_not_pass_is_named_and_still_checked(init, phasecheck, tmp_path):
    files = {"a.cl": pitched() + racy(), "b.cl": "kernel void broken(\n"}
    done = init(files, "a.cl", "b.cl")
    assert done.returncode == 1
    text = (tmp_path / "phasecheck.ini").read_text()
    for line in ("a.cl: halves: fail: a.cl:9: data race on out", "b.cl: error: b.cl:"):
        assert f"\n{line}" in done.stdout
        assert f"\n# {line}" in text
    assert [status for *_, status in verdicts(phasecheck, tmp_path)] == ["pass", "fail", "error"]


def test_an_existing_file_is_left_alone(init, tmp_path):
    done = init({"a.litmus": PASSING, "phasecheck.ini": "mine"}, "a.litmus")
    assert (done.returncode, (tmp_path / "phasecheck.ini").read_text()) == (2, "mine")
    assert "exists already" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name the kernels"),
        (["a.litmus", "absent.cl"], "absent.cl: error: cannot read it"),
        (["bad.litmus"], "nothing could be checked"),
        (["a.litmus", "-D", "A=1\nB"], "cannot hold the define"),
        (["a.litmus", "--format", "json"], "takes no --server"),
    ],
)
def test_a_mistake_leaves_no_file(init, tmp_path, words, message):
    done = init({"a.litmus": PASSING, "bad.litmus": "?"}, *words)
    assert done.returncode == 2
    assert message in done.stderr
    assert names_in(tmp_path) == ["a.litmus", "bad.litmus"]


@pytest.mark.parametrize("value", ["A=1 # 2", 'A="x"', "A=' '", "A=1 "])
def test_odd_values_are_read_back(init, tmp_path, value):
    assert init({"a.litmus": PASSING}, "a.litmus", "-D", value).returncode == 0
    lines = (tmp_path / "phasecheck.ini").read_text().splitlines()
    is_cut = " #" in value or value.endswith(" ")
    assert (f'define = "{value}"' if is_cut else f"define = {value}") in lines


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("[kernel: k]\n[a.litmus]\n", 2, "1:1: error: a kernel's part follows a section"),
        ("[a.litmus]\n[kernel: k of a.cl]\n", 2, "2:1: error: a kernel's part follows"),
        ("[a.litmus]\n[kernel: k]\nlocal = 4\n", 2, "3:1: error: a kernel's part takes only"),
        ("[a.litmus]\n[kernel: k]\nrequires =\n", 2, "3:1: error: expected a condition"),
        ("path = a.litmus\n[a.litmus]\n", 2, "1:1: error: `path` belongs in a section"),
        ("[a.litmus]\n[kernel: gone]\nrequires = n > 0\n", 0, "for 'gone' matches no kernel"),
    ],
)
def test_a_misplaced_part_is_reported(phasecheck, tmp_path, text, status, message):
    write_files(tmp_path, {"a.litmus": PASSING, "phasecheck.ini": text})
    done = phasecheck.run("check", cwd=tmp_path)
    assert done.returncode == status
    assert message in done.stderr
