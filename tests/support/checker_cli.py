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
                ran_out = (theirs["limit"] or {}).get("kind") == "timeout"
                if ours.get("shortcut") == "batches" and (theirs["findings"] or not ran_out):
                    assert without_examples(ours) == without_examples(theirs)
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


def finding_kinds(result: Json) -> set[str]:
    return {finding["kind"] for finding in result["findings"]}


def races(result: Json) -> list[Json]:
    return [finding for finding in result["findings"] if finding["kind"] == "data_race"]
