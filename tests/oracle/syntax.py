"""The syntax tree of a litmus test, in either dialect."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass

GLOBAL = "global"
LOCAL = "local"


@dataclass
class Literal:
    value: int


@dataclass
class Register:
    name: str


@dataclass
class Not:
    operand: Expression


@dataclass
class Binary:
    operator: str
    left: Expression
    right: Expression


@dataclass
class Pointer:
    name: str
    index: Expression | None = None


@dataclass
class Mode:
    """The arguments that make an access atomic. None leaves one to its default."""

    order: str | None = None
    scope: str | None = None


@dataclass
class Load:
    pointer: Pointer
    mode: Mode | None  # None for a plain access


@dataclass
class Update:
    operation: str  # "exchange", "fetch_add", ...
    pointer: Pointer
    operand: Expression
    mode: Mode


@dataclass
class CompareExchange:
    pointer: Pointer
    expected: Pointer
    desired: Expression
    mode: Mode
    failure_order: str | None
    weak: bool


Expression = Literal | Register | Not | Binary | Load | Update | CompareExchange


@dataclass(kw_only=True)
class OnLine:
    line: int = 0  # set when the program is rendered


@dataclass
class Evaluate(OnLine):
    value: Expression
    register: str | None = None


@dataclass
class Store(OnLine):
    pointer: Pointer
    value: Expression
    mode: Mode | None  # None for a plain access


@dataclass
class Fence(OnLine):
    regions: frozenset[str]
    mode: Mode


@dataclass
class Barrier(OnLine):
    label: str
    regions: frozenset[str]


@dataclass
class If(OnLine):
    guard: Expression
    then: list[Statement]
    otherwise: list[Statement] = field(default_factory=list)


@dataclass
class While(OnLine):
    guard: Expression
    body: list[Statement]


Statement = Evaluate | Store | Fence | Barrier | If | While


@dataclass
class Parameter:
    name: str
    atomic_type: bool
    region: str | None


@dataclass
class Thread:
    parameters: list[Parameter]
    body: list[Statement]
    work_group: int
    device: int


@dataclass
class Comparison:
    term: str  # "1:r0", "x" or "y[1]"
    equal: bool
    value: int


@dataclass
class Negation:
    operand: Proposition


@dataclass
class Connective:
    conjunction: bool
    left: Proposition
    right: Proposition


Proposition = Comparison | Negation | Connective


@dataclass
class Program:
    name: str
    dialect: str  # "OPENCL" or "C"
    initial: dict[str, list[int]]  # more than one value makes an array
    threads: list[Thread]
    quantifier: str  # "exists", "~exists" or "forall"
    proposition: Proposition
    shown: list[str]  # the terms of `locations`

    def cells(self, name: str) -> list[str]:
        """The locations that a parameter points to."""
        size = len(self.initial[name])
        return [name] if size == 1 else [f"{name}[{index}]" for index in range(size)]

    def terms(self) -> list[str]:
        """What an outcome gives a value to."""
        tested = [node.term for node in walk(self.proposition) if isinstance(node, Comparison)]
        return sorted({*tested, *self.shown})


def walk(node: object) -> Iterator[object]:
    """A node, or a list of nodes, and all that lies below, in the order of the text."""
    if isinstance(node, list):
        for item in node:
            yield from walk(item)
    elif is_dataclass(node):
        yield node
        for member in fields(node):
            yield from walk(getattr(node, member.name))
