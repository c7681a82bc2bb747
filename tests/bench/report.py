"""The benchmark's findings, as Markdown."""

from dataclasses import dataclass, field

from bench.measure import Measurement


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
