"""The report formats, and what a terminal is shown."""

import contextlib
import itertools
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from support.checker_cli import Checker
from support.cli_samples import (
    BROKEN,
    LOOPING,
    PASSING,
    RACY,
    STORE_BUFFERING,
    readers,
    write_files,
)


def check(
    phasecheck: Checker, folder: Path, text: str, *options: object
) -> subprocess.CompletedProcess[str]:
    write_files(folder, {"t.litmus": text})
    return phasecheck.run("check", "t.litmus", *options, cwd=folder)


def test_a_race_shows_both_accesses_and_a_witness(phasecheck: Checker, tmp_path: Path) -> None:
    text = check(phasecheck, tmp_path, RACY).stdout
    assert text.startswith("t.litmus: Race under rc11: fail\n")
    assert re.search(r"^t.litmus:4:3: error: .*\[data_race\]\n    4 \|   \*x = 1;\n", text, re.M)
    assert "    7 |   int r0 = *x;\n      |            ^ P1: plain read x = " in text
    for words in ["t.litmus:7:12: note:", "  why: ", "  fix: ", "  witness", "races with #"]:
        assert words in text
    assert text.endswith("\n1 file: 0 pass, 1 fail, 0 incomplete, 0 error\n")


def test_a_file_from_windows_reads_the_same(phasecheck: Checker, tmp_path: Path) -> None:
    clean = check(phasecheck, tmp_path, RACY).stdout
    assert check(phasecheck, tmp_path, "\ufeff" + RACY.replace("\n", "\r\n")).stdout == clean


def test_a_false_claim_points_at_the_condition(phasecheck: Checker, tmp_path: Path) -> None:
    text = check(phasecheck, tmp_path, PASSING.replace("exists", "forall")).stdout
    assert "t.litmus:9:1: error: the claim forall (0:r0=1) is false in 1 execution\n" in text
    assert re.search(r"^ +0 +1  <- breaks the condition\n +1 +1\n", text, re.M)


def test_a_long_table_keeps_the_outcome_asked_about(phasecheck: Checker, tmp_path: Path) -> None:
    all_ones = " /\\ ".join(f"{n}:r0=1" for n in range(1, 8))
    text = check(phasecheck, tmp_path, readers(7).replace("1:r0=1", all_ones)).stdout
    assert "128 outcomes in 128 executions" in text
    assert re.search(r"^( +1){8}  <- satisfies the condition\n +... and 63 more", text, re.M)


def test_json_has_all_of_a_long_result_and_diff(phasecheck: Checker, tmp_path: Path) -> None:
    all_ones = " /\\ ".join(f"{n}:r0=1" for n in range(1, 11))
    write_files(tmp_path, {"t.litmus": readers(10).replace("1:r0=1", all_ones)})
    write_files(tmp_path, {'"stale".cat': "empty [W \\ IW]; rf as Stale\n"})
    report = phasecheck.report("diff", "t.litmus", "--model", '"stale".cat,rc11', cwd=tmp_path)
    (short, long), (diff,) = report["results"], report["diffs"]
    states = [outcome["state"] for outcome in long["outcomes"]]
    assert [tuple(state.values()) for state in states] == [*itertools.product((0, 1), repeat=10)]
    assert list(long) == list(short)
    assert diff["only"] == {
        '"stale".cat': [],
        "rc11": [{"state": state, "forbidden_by": ["Stale"]} for state in states[1:]],
    }


def test_a_mistake_is_shown_once_for_all_models(phasecheck: Checker, tmp_path: Path) -> None:
    text = check(phasecheck, tmp_path, BROKEN, "--model", "rc11,sc").stdout
    assert text.count("t.litmus:4:12: error:") == 1
    assert "    4 |   int r0 = ;\n      |            ^\n" in text


@pytest.mark.parametrize("form", ["text", "herd"])
def test_a_broken_model_is_shown_once(phasecheck: Checker, tmp_path: Path, form: str) -> None:
    write_files(tmp_path, {"a.litmus": PASSING, "b.litmus": PASSING})
    write_files(tmp_path, {"m.cat": '"m"\ninclude "i.cat"\n', "i.cat": "\nacyclic po | nope\n"})
    done = phasecheck.run("check", ".", "--model", "m.cat", "--format", form, cwd=tmp_path)
    text = done.stdout + done.stderr
    assert done.returncode == 2
    assert text.count("error: ") == text.count("i.cat:2:14: error: ") == 1
    assert "    2 | acyclic po | nope\n      |              ^\n" in text


@pytest.mark.parametrize("form", ["text", "herd"])
def test_control_characters_stay_out(phasecheck: Checker, tmp_path: Path, form: str) -> None:
    racy = RACY.replace("*x = 1;", "*x = 1; // \x1b[2J \x07 \u009b \u202e")
    write_files(tmp_path, {"a\x1b[1m.litmus": racy.replace("Race", "Ra\u009bce")})
    done = phasecheck.run("check", ".", "--format", form, cwd=tmp_path)
    assert done.returncode == 1
    assert (done.stdout + done.stderr).replace("\n", "").isprintable()


def test_diff_shows_only_what_differs_or_is_unknown(phasecheck: Checker, tmp_path: Path) -> None:
    samples = {"same": PASSING, "sb": STORE_BUFFERING, "loop": LOOPING, "broken": BROKEN}
    write_files(tmp_path, {f"{name}.litmus": text for name, text in samples.items()})
    text = phasecheck.run("diff", "--model", "rc11,sc", ".", cwd=tmp_path).stdout
    assert "same.litmus" not in text
    assert "sb.litmus: rc11 and sc differ\n  only rc11 allows:\n    0:r0=0 1:r0=0  <- sc f" in text
    assert "loop.litmus: rc11 and sc could not be compared\n" in text
    assert "broken.litmus:4:12: error:" in text
    assert text.endswith("4 comparisons: 1 same, 1 different, 2 unknown\n")


@pytest.mark.parametrize(
    ("quantifier", "kind", "verdict", "witnesses"),
    [
        ("exists", "Allowed", "Ok", "Positive: 1 Negative: 3"),
        ("~exists", "Forbidden", "No", "Positive: 3 Negative: 1"),
        ("forall", "Required", "No", "Positive: 1 Negative: 3"),
    ],
)
def test_herd_block(
    phasecheck: Checker, tmp_path: Path, quantifier: str, kind: str, verdict: str, witnesses: str
) -> None:
    source = STORE_BUFFERING.replace("exists", f"locations [x;]\n{quantifier}")
    log = check(phasecheck, tmp_path, source, "--format", "herd").stdout
    assert re.sub(r"\d+\.\d\d", "T", log).split("\n") == [
        f"Test SB {kind}",
        "States 4",
        *(f"0:r0={a}; 1:r0={b}; [x]=1;" for a in (0, 1) for b in (0, 1)),
        verdict,
        "Witnesses",
        witnesses,
        f"Condition {quantifier} (0:r0=0 /\\ 1:r0=0)",
        "Observation SB Sometimes 1 3",
        "Time SB T",
        "Hash=NOHASH",
        "",
        "",
    ]


def test_herd_marks_a_race_and_a_cut_loop(phasecheck: Checker, tmp_path: Path) -> None:
    log = check(phasecheck, tmp_path, RACY, "--format", "herd").stdout
    assert "\nUndef\n" in log
    assert "\nFlag *undef*\n" in log
    done = check(phasecheck, tmp_path, LOOPING, "--format", "herd")
    assert "\nLoop No\n" in done.stdout
    assert "[bound]" in done.stderr


@pytest.mark.parametrize(
    ("source", "words"), [(BROKEN, "error"), (readers(50), "[timeout]")], ids=["error", "timeout"]
)
def test_herd_has_no_block_for_an_unchecked_test(
    phasecheck: Checker, tmp_path: Path, source: str, words: str
) -> None:
    done = check(phasecheck, tmp_path, source, "--format", "herd", "--timeout", 0.1)
    assert done.stdout == ""
    assert words in done.stderr


def on_terminal(phasecheck: Checker, path: Path, no_color: str, until: bytes) -> bytes:
    """What `check PATH` shows on a terminal, up to the first sight of `until`."""
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    command = [phasecheck.program, "check", path, "--threads=1"]
    shown = b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # a terminal's way of saying that the program ended
            while until not in shown and (more := os.read(screen, 4096)):
                shown += more
        process.kill()
    os.close(screen)
    return shown


def test_a_terminal_gets_colour_unless_it_is_refused(phasecheck: Checker, tmp_path: Path) -> None:
    write_files(tmp_path, {"t.litmus": RACY})
    colored = on_terminal(phasecheck, tmp_path, "", until=b"0 error")
    plain = on_terminal(phasecheck, tmp_path, "1", until=b"0 error")
    assert b"\x1b[1;31merror: \x1b[0m" in colored
    assert b"error: " in plain
    assert b"\x1b[0m" not in plain


def test_only_a_terminal_gets_a_progress_bar(phasecheck: Checker, tmp_path: Path) -> None:
    write_files(tmp_path, {"a.litmus": PASSING, "b.litmus": readers(50)})
    assert b"1/2 files" in on_terminal(phasecheck, tmp_path, "", until=b"1/2 files")
    assert phasecheck.run("check", tmp_path, "--timeout", 0.5).stderr == ""
