"""Every path through one thread, with the reads' values left open."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from oracle import syntax as s
from oracle.events import Event, Meeting, Operation, Value, evaluate, mentioned_reads

FETCH_OPERATORS = {
    "fetch_add": "+",
    "fetch_sub": "-",
    "fetch_and": "&",
    "fetch_or": "|",
    "fetch_xor": "^",
}


@dataclass
class Path:
    events: list[Event] = field(default_factory=list)
    guards: list[tuple[Value, bool]] = field(default_factory=list)  # each must have that truth
    registers: dict[str, Value] = field(default_factory=dict)
    unsequenced: set[tuple[Event, Event]] = field(default_factory=set)  # in the order of the text
    # At most one of these says why the thread did not finish.
    blocked_at: Meeting | None = None
    cut_loop: s.While | None = None
    out_of_bounds_line: int | None = None

    @property
    def finished(self) -> bool:
        return not (self.blocked_at or self.cut_loop or self.out_of_bounds_line)


@dataclass
class Address:
    parameter: str
    cell: str | None  # None if out of range, which stops the thread when it accesses the address


def regions_of(program: s.Program, name: str) -> frozenset[str]:
    if program.dialect == "C":
        return frozenset([s.GLOBAL])
    return frozenset(p.region for p in declarations(program, name) if p.region)


def is_plain_location(program: s.Program, name: str) -> bool:
    return any(not declared.atomic_type for declared in declarations(program, name))


def declarations(program: s.Program, name: str) -> list[s.Parameter]:
    return [p for thread in program.threads for p in thread.parameters if p.name == name]


def scope_of(mode: s.Mode) -> str | None:
    return None if mode.scope == "work_item" else mode.scope or "device"


def may_skip_access(program: s.Program, node: object) -> bool:
    """Whether the node is an `&&` or `||` of C with an access on its right."""
    return (
        program.dialect == "C"
        and isinstance(node, s.Binary)
        and node.operator in ("&&", "||")
        and any(isinstance(n, s.Load | s.Update | s.CompareExchange) for n in s.walk(node.right))
    )


def paths_of(program: s.Program, thread: int, bound: int) -> list[Path]:
    """Runs the thread once for each sequence of answers to the questions that it asks."""
    paths = []
    pending: list[list[bool]] = [[]]
    while pending:
        answers = pending.pop()
        try:
            paths.append(Run(program, thread, bound, answers).to_the_end())
        except UnansweredError:
            pending += [[*answers, False], [*answers, True]]
    return paths


class UnansweredError(Exception):
    """The run came to a choice for which it was given no answer."""


class StoppedError(Exception):
    """The thread goes no further."""


class Run:
    def __init__(self, program: s.Program, number: int, bound: int, answers: list[bool]) -> None:
        self.program = program
        self.number = number
        self.thread = program.threads[number]
        self.bound = bound
        self.answers = list(answers)
        self.path = Path()
        self.line = 0

    def to_the_end(self) -> Path:
        try:
            self.block(self.thread.body)
        except StoppedError:
            assert not self.path.finished
        return self.path

    def choose(self) -> bool:
        if not self.answers:
            raise UnansweredError
        return self.answers.pop(0)

    def is_true(self, value: Value) -> bool:
        if not mentioned_reads(value):
            return evaluate(value, {}) != 0
        answer = self.choose()
        self.path.guards.append((value, answer))
        return answer

    def operands(self, *evaluations: Callable[[], Any]) -> list[Any]:
        """Their values. In C, no event of one is sequenced with any of another."""
        events, start, values = self.path.events, len(self.path.events), []
        for evaluation in evaluations:
            middle = len(events)
            try:
                values.append(evaluation())
            finally:
                if self.program.dialect == "C":
                    self.path.unsequenced |= set(product(events[start:middle], events[middle:]))
        return values

    def block(self, statements: list[s.Statement]) -> None:
        for statement in statements:
            self.line = statement.line
            self.statement(statement)

    def statement(self, statement: s.Statement) -> None:
        match statement:
            case s.Evaluate(expression, register):
                value = self.value(expression)
                if register:
                    self.path.registers[register] = value
            case s.Store(pointer, expression, mode):
                address, value = self.operands(
                    lambda: self.address(pointer), lambda: self.value(expression)
                )
                self.access("write", address, mode).written = value
            case s.Fence(regions, mode):
                self.fence(regions, mode)
            case s.Barrier():
                self.barrier(statement)
            case s.If(guard, then, otherwise):
                self.block(then if self.is_true(self.value(guard)) else otherwise)
            case s.While():
                self.loop(statement)

    def loop(self, loop: s.While) -> None:
        may_skip = any(may_skip_access(self.program, node) for node in s.walk(loop.guard))
        for _ in range(max(self.bound, 2) if may_skip else self.bound):
            self.line = loop.line
            if not self.is_true(self.value(loop.guard)):
                return
            self.block(loop.body)
        self.path.cut_loop = loop
        raise StoppedError

    def barrier(self, barrier: s.Barrier) -> None:
        passes = sum(e.meeting.label == barrier.label for e in self.path.events if e.meeting)
        meeting = Meeting(self.thread.device, self.thread.work_group, barrier.label, passes)
        if self.choose():
            self.path.blocked_at = meeting
            raise StoppedError
        self.fence(barrier.regions, s.Mode("acq_rel", "work_group")).meeting = meeting

    def value(self, expression: s.Expression) -> Value:
        match expression:
            case s.Literal(number):
                return number
            case s.Register(name):
                return self.path.registers.get(name, 0)
            case s.Not(operand):
                return Operation("==", self.value(operand), 0)
            case s.Binary(operator, left, right):
                if may_skip_access(self.program, expression):
                    if self.is_true(self.value(left)) == (operator == "||"):
                        return int(operator == "||")
                    return Operation("!=", self.value(right), 0)
                sides = self.operands(lambda: self.value(left), lambda: self.value(right))
                return Operation(operator, *sides)
            case s.Load(pointer, mode):
                return self.access("read", self.address(pointer), mode)
            case s.Update():
                return self.update(expression)
            case s.CompareExchange():
                return self.compare_exchange(expression)

    def update(self, update: s.Update) -> Value:
        address, operand = self.operands(
            lambda: self.address(update.pointer), lambda: self.value(update.operand)
        )
        read = self.access("read", address, update.mode)
        write = self.access("write", address, update.mode)
        write.update_of = read
        if update.operation == "exchange":
            write.written = operand
        else:
            write.written = Operation(FETCH_OPERATORS[update.operation], read, operand)
        return read

    def compare_exchange(self, cas: s.CompareExchange) -> Value:
        in_c = self.program.dialect == "C"
        address, expected_address, desired = self.operands(
            lambda: self.address(cas.pointer),
            lambda: self.address(cas.expected),
            lambda: self.value(cas.desired),
        )
        expected = self.access("read", expected_address, None)
        expected.scope = None if in_c else scope_of(cas.mode)
        read = self.access("read", address, cas.mode)

        equal = Operation("==", expected, read)
        if in_c and cas.weak:
            succeeds = self.choose()  # it may fail whatever the values are
            if succeeds:
                self.path.guards.append((equal, True))
        else:
            succeeds = self.is_true(equal)

        if succeeds:
            write = self.access("write", address, cas.mode)
            write.written, write.update_of = desired, read
            return 1
        if in_c:
            read.order = cas.failure_order or "seq_cst"
        write = self.access("write", expected_address, None)
        write.written, write.scope = read, expected.scope
        return 0

    def address(self, pointer: s.Pointer) -> Address:
        index = self.value(pointer.index) if pointer.index else 0
        for position, cell in enumerate(self.program.cells(pointer.name)):
            if self.is_true(Operation("==", index, position)):
                return Address(pointer.name, cell)
        return Address(pointer.name, None)

    def access(self, kind: str, address: Address, mode: s.Mode | None) -> Event:
        if address.cell is None:
            self.path.out_of_bounds_line = self.line
            raise StoppedError
        event = self.event(kind, regions_of(self.program, address.parameter), mode)
        event.location = address.cell
        event.on_plain_location = is_plain_location(self.program, address.parameter)
        return event

    def fence(self, regions: frozenset[str], mode: s.Mode) -> Event:
        return self.event("fence", regions, mode)

    def event(self, kind: str, regions: frozenset[str], mode: s.Mode | None) -> Event:
        event = Event(kind, self.number, regions, self.line)
        if mode:
            event.order = mode.order or "seq_cst"
            event.scope = scope_of(mode)
        self.path.events.append(event)
        return event
