"""Events, and the values that depend on what reads return."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass

OPERATORS: dict[str, Callable[[int, int], int]] = {
    "*": operator.mul,
    "+": operator.add,
    "-": operator.sub,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&": operator.and_,
    "^": operator.xor,
    "|": operator.or_,
    "&&": lambda a, b: a != 0 and b != 0,
    "||": lambda a, b: a != 0 or b != 0,
}


@dataclass(eq=False)
class Event:
    kind: str  # "read", "write" or "fence"
    thread: int | None  # None for an initial write
    regions: frozenset[str]
    line: int = 0
    location: str | None = None
    on_plain_location: bool = False
    order: str | None = None  # None for a plain access and an initial write
    scope: str | None = None
    written: Value = 0
    update_of: Event | None = None  # the read that `rmw` joins to this write
    meeting: Meeting | None = None  # for a barrier


@dataclass(frozen=True)
class Meeting:
    """One occasion on which the threads of a work-group meet at a barrier."""

    device: int
    work_group: int
    label: str
    earlier_passes: int


@dataclass(frozen=True)
class Operation:
    operator: str
    left: Value
    right: Value


# A read event stands for whatever it returns.
Value = int | Event | Operation


def mentioned_reads(value: Value) -> set[Event]:
    if isinstance(value, Operation):
        return mentioned_reads(value.left) | mentioned_reads(value.right)
    return {value} if isinstance(value, Event) else set()


def evaluate(value: Value, returned: dict[Event, int]) -> int:
    if isinstance(value, Operation):
        left, right = evaluate(value.left, returned), evaluate(value.right, returned)
        return int(OPERATORS[value.operator](left, right))
    return returned[value] if isinstance(value, Event) else value
