"""Runs the `phasecheck` program for a test, and refuses to read the output of one that crashed."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

DOCUMENTED_EXIT_CODES = (0, 1, 2, 3)

# A sanitizer may exit with 1, which is also what a failed check gives, so read its words too.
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
        """The document that `phasecheck ARGS... --format json` prints."""
        done = self.run(*args, "--format", "json", cwd=cwd)
        assert done.stdout, f"exit {done.returncode} with no report\n{done.stderr}"
        document: Json = json.loads(done.stdout)
        return document


def finding_kinds(result: Json) -> set[str]:
    return {finding["kind"] for finding in result["findings"]}
