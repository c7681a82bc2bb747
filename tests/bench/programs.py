"""The command lines of the two programs that are compared."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Command


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@dataclass(frozen=True)
class Phasecheck:
    program: Path

    def check(self, tests: str | Path, model: str | Path = "rc11", threads: int = 1) -> Command:
        options = ["--format", "herd", "--threads", str(threads), "--timeout", "600"]
        return [self.program, "check", "--model", model, *options, tests]

    def check_kernel(self, kernel: Path, threads: int) -> Command:
        return [self.program, "check", "--format", "json", "--threads", str(threads), kernel]

    def version(self) -> str:
        return output_of([self.program, "--version"]).splitlines()[0]

    def model_text(self) -> str:
        return output_of([self.program, "models", "rc11"])


@dataclass(frozen=True)
class Herd:
    program: Path
    libdir: Path

    @staticmethod
    def at(program: str, libdir: str | None) -> "Herd":
        return Herd(Path(program), Path(libdir or output_of([program, "-libdir"]).strip()))

    def check(self, tests: str | Path) -> Command:
        return [self.program, "-set-libdir", self.libdir, "-model", "rc11.cat", tests]

    def version(self) -> str:
        return "herd7 " + output_of([self.program, "-version"]).split(",")[0].strip()
