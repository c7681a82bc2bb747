"""The benchmark's findings, as Markdown."""

from dataclasses import dataclass, field

from bench.measure import Measurement

TWO_THREADS_TIMES_ONE = 1.8


@dataclass
class Report:
    measurements: list[list[str]] = field(default_factory=list)
    targets: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    all_well: bool = True

    def add_measurement(
        self, workload: str, program: str, taken: Measurement, amount: int, unit: str
    ) -> None:
        self.measurements.append(
            [
                workload,
                program,
                str(len(taken.timings)),
                f"{taken.cpu_seconds:.4g}",
                f"{taken.wall_seconds:.4g}",
                f"{amount / taken.cpu_seconds:,.0f} {unit}",
                f"{taken.peak_mib:.1f}",
            ]
        )

    def add_target(self, what: str, target: str, measured: str, met: bool) -> None:
        self.targets.append([what, target, measured, "yes" if met else "**no**"])
        self.all_well &= met

    def expect_count(self, what: str, counted: int, expected: int) -> None:
        self.add_target(what, f"{expected:,}", f"{counted:,}", counted == expected)

    def expect_ratio(self, what: str, ratio: float, least: float) -> None:
        self.add_target(what, f"at least {least} times", f"{ratio:,.2f} times", ratio >= least)

    def expect_at_most(self, what: str, amount: float, most: float, unit: str) -> None:
        self.add_target(what, f"at most {most:,} {unit}", f"{amount:,.2f} {unit}", amount <= most)

    def expect_speedup(self, what: str, one: Measurement, two: Measurement) -> None:
        """Starting up is too much of a short run for it to have a target."""
        what, ratio = f"{what}: 2 threads against 1", one.wall_seconds / two.wall_seconds
        if one.wall_seconds > 1:
            self.expect_ratio(what, ratio, TWO_THREADS_TIMES_ONE)
        else:
            self.add_figure(what, f"{ratio:.2f} times")

    def add_figure(self, what: str, measured: str) -> None:
        self.targets.append([what, "", measured, ""])

    def markdown(self) -> str:
        columns = ["Workload", "Program", "Runs", "CPU s", "Wall s", "Per CPU second", "Peak MiB"]
        sections = [
            table(columns, self.measurements),
            table(["Check", "Target", "Measured", "Met"], self.targets),
            "\n".join(f"- {note}" for note in self.notes),
        ]
        return "\n\n".join(sections)


def table(columns: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows])
