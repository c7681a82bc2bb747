"""Runs the `phasecheck` program for a test, and refuses to read the output of one that crashed."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DOCUMENTED_EXIT_CODES = (0, 1, 2, 3)

# A sanitizer may exit with 1, which is also what a failed check gives, so look at stderr too.
SANITIZER_REPORT = re.compile(
    r"(Address|Leak|Thread|Memory|UndefinedBehavior)Sanitizer|runtime error:"
)

# Only there to end a hang; the slowest call takes seconds even with sanitizers.
HANG_SECONDS = 900


@dataclass(frozen=True)
class Checker:
    program: Path

    def run(self, *args: object, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        """Runs `phasecheck ARGS...`, and fails on a crash or a sanitizer's report."""
        done = subprocess.run(
            [self.program, *map(str, args)],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
        )
        assert done.returncode in DOCUMENTED_EXIT_CODES, f"exit {done.returncode}\n{done.stderr}"
        assert not SANITIZER_REPORT.search(done.stderr), done.stderr
        return done

    def report(self, *args: object, cwd: Path | None = None) -> Json:
        """The document that `phasecheck ARGS... --format json` prints.

        A result that the lock-step search settled is checked again with `--no-batches`, so that
        every test of a kernel covers both interpreters.
        """
        document = self.document(*args, cwd=cwd)
        results = document.get("results", [])
        if any(result.get("shortcut") == "batches" for result in results):
            plain = self.document(*args, "--no-batches", cwd=cwd)["results"]
            for ours, theirs in zip(results, plain, strict=True):
                if ours.get("shortcut") == "batches":
                    assert_agrees(ours, theirs)
        return document

    def document(self, *args: object, cwd: Path | None = None) -> Json:
        done = self.run(*args, "--format", "json", cwd=cwd)
        assert done.stdout, f"exit {done.returncode} with no report\n{done.stderr}"
        document: Json = json.loads(done.stdout)
        return document


def without_examples(result: Json) -> Json:
    """A result without the example accesses of its phases, which may come from any group.

    Only some searches work out what varies.
    """
    phases = [(entry["location"], entry["phased"]) for entry in result["phases"]]
    return result | {"phases": phases, "shortcut": None, "varies": None}


def finding_places(result: Json) -> set[tuple[object, ...]]:
    return {
        (
            finding["kind"],
            finding["location"],
            tuple(sorted(access["line"] for access in finding["accesses"])),
            finding.get("allowed", False),
        )
        for finding in result["findings"]
    }


def answer(result: Json) -> tuple[object, ...]:
    return result["status"], finding_places(result), (result["condition"] or {}).get("holds")


def assert_agrees(ours: Json, theirs: Json) -> None:
    """A run that tracks order counts one execution, and may finish where the other cannot."""
    is_unfinished = theirs["limit"] or (theirs.get("proof") and not ours.get("proof"))
    if theirs["executions"] <= 1 and not theirs["findings"] and not is_unfinished:
        assert without_examples(ours) == without_examples(theirs)
    elif theirs["limit"] and theirs["limit"] != ours["limit"]:
        assert finding_places(theirs) <= finding_places(ours)
        assert theirs["status"] != "fail" or ours["status"] == "fail"
    else:
        assert answer(ours) == answer(theirs)
        states = [[each["state"] for each in side["outcomes"]] for side in (ours, theirs)]
        assert states[0] == states[1]


def finding_kinds(result: Json) -> set[str]:
    return {finding["kind"] for finding in result["findings"]}


def races(result: Json) -> list[Json]:
    return [finding for finding in result["findings"] if finding["kind"] == "data_race"]
