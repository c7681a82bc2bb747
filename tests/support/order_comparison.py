"""What the random tests of the shortcuts for the order of atomics share."""

from collections import Counter
from dataclasses import dataclass, field

from generators.ordered_kernels import HEADER, OrderedKernel
from support.checker_cli import Json

EXHAUSTIVE = ("--no-batches", "--merge-states", "never")


@dataclass
class Comparison:
    counts: Counter[str] = field(default_factory=Counter)
    disagreements: dict[str, str] = field(default_factory=dict)
    """For a kernel's name, a file that has it, under a comment that says what differs."""

    def disagree(self, kernel: OrderedKernel, *reasons: object) -> None:
        comment = "".join(f"// {reason}\n" for reason in reasons)
        self.disagreements[kernel.name] = HEADER + kernel.text(kernel.condition) + comment


def varying_buffers(kernel: OrderedKernel, result: Json) -> set[str]:
    states = [outcome["state"] for outcome in result["outcomes"]]
    return {
        buffer
        for buffer, cells in kernel.cells.items()
        if any(state[cell] != states[0][cell] for state in states for cell in cells)
    }
