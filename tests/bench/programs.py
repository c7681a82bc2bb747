"""The command lines of the programs that are compared."""

import re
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

    def check_kernel(self, kernel: Path, threads: int, *options: str) -> Command:
        usual = ["--format", "json", "--threads", str(threads)]
        return [self.program, "check", *usual, *options, kernel]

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


@dataclass(frozen=True)
class GenMC:
    program: Path

    def check(self, source: Path, uses_symmetry: bool) -> Command:
        symmetry = [] if uses_symmetry else ["--disable-sr"]
        return [self.program, "--rc11", "--disable-estimation", *symmetry, source]

    @staticmethod
    def executions_in(output: str) -> int:
        stated = re.search(r"complete executions explored: (\d+)", output)
        return int(stated[1]) if stated else 0

    def version(self) -> str:
        return output_of([self.program, "--version"]).splitlines()[1].strip()


@dataclass(frozen=True)
class Oclgrind:
    program: Path

    def check(self, simulation: Path, threads: int) -> Command:
        return [self.program, "--data-races", "--num-threads", str(threads), simulation]

    def version(self) -> str:
        return output_of([self.program, "--version"]).strip().splitlines()[0]
