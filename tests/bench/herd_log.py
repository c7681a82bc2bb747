"""Reads the answers out of a log in herd7's format."""

import re
from dataclasses import dataclass

ENTRY = re.compile(
    r"^Test (?P<name>\S+) \w+\n"
    r"States \d+\n(?P<states>(?:.*;\n)*)"
    r"(?P<verdict>Ok|No|Undef)\n"
    r"Witnesses\nPositive: (?P<positive>\d+) Negative: (?P<negative>\d+)$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Answer:
    name: str
    states: frozenset[str]
    verdict: str  # "Undef" means a race
    positive: int
    negative: int

    @property
    def executions(self) -> int:
        return self.positive + self.negative


def answers_in(log: str) -> list[Answer]:
    return [
        Answer(
            entry["name"],
            frozenset(entry["states"].splitlines()),
            entry["verdict"],
            int(entry["positive"]),
            int(entry["negative"]),
        )
        for entry in ENTRY.finditer(log)
    ]
