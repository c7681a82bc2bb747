"""Reads the conditions of `@Requires` with Python's parser, and finds values that meet them."""

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random

# By their spelling, as in `n`, `local_size(0)`, `length(out)`, `each(index)` or `count[0]`.
Values = dict[str, int]
Formula = Callable[[Values], int]


def quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def remainder(a: int, b: int) -> int:
    return a - b * quotient(a, b)


def is_power_of_two(a: int) -> bool:
    return a > 0 and a & (a - 1) == 0


OPERATORS: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: quotient,
    ast.Mod: remainder,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
FUNCTIONS: dict[str, Callable[..., int]] = {
    "min": min,
    "max": max,
    "power_of_two": is_power_of_two,
}
IN = "argument_in"  # for an argument named `in`, which is a keyword of Python


@dataclass(frozen=True)
class Clause:
    text: str
    value: Formula
    names: tuple[str, ...]
    parts: tuple[Formula, ...]  # its numbers and other operands, from which a repair is guessed

    def holds(self, values: Values) -> bool:
        try:
            return bool(self.value(values))
        except ZeroDivisionError:
            return False


def spelling(node: ast.AST) -> str:
    return ast.unparse(node).replace(IN, "in")


class Reader:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.parts: list[Formula] = []

    def read(self, node: ast.expr) -> Formula:
        self.parts.append(formula := self.formula(node))
        return formula

    def formula(self, node: ast.expr) -> Formula:
        match node:
            case ast.Constant(value=int(number)):
                return lambda _: number
            case ast.Attribute(value=whole):
                return self.formula(whole)  # an input's one number is that of each member
            case ast.UnaryOp(op=sign, operand=operand):
                inner = self.read(operand)
                return lambda values: (
                    not inner(values) if isinstance(sign, ast.Not) else -inner(values)
                )
            case ast.BinOp(left=left, op=op, right=right):
                a, b, apply = self.read(left), self.read(right), OPERATORS[type(op)]
                return lambda values: apply(a(values), b(values))
            case ast.BoolOp(op=joint, values=operands):
                cases, join = [*map(self.read, operands)], all if type(joint) is ast.And else any
                return lambda values: join([case(values) for case in cases])
            case ast.Compare(left=left, ops=ops, comparators=rest):
                sides, tests = [*map(self.read, [left, *rest])], [OPERATORS[type(op)] for op in ops]
                return lambda values: all(
                    test(sides[i](values), sides[i + 1](values)) for i, test in enumerate(tests)
                )
            case ast.Call(func=ast.Name(id=name), args=operands) if name in FUNCTIONS:
                given = [*map(self.read, operands)]
                return lambda values: FUNCTIONS[name](*(each(values) for each in given))
            case ast.Call(func=ast.Name(id="global_size"), args=[ast.Constant(value=int(axis))]):
                return self.formula(parse(f"local_size({axis}) * num_groups({axis})"))
        self.names.append(key := spelling(node).replace("()", ""))
        return lambda values: values[key]


def parse(text: str) -> ast.expr:
    return ast.parse(re.sub(r"\bin\b", IN, text), mode="eval").body


def clause_of(node: ast.expr) -> Clause:
    reader = Reader()
    value = reader.read(node)
    return Clause(spelling(node), value, tuple(dict.fromkeys(reader.names)), tuple(reader.parts))


@cache
def expression(text: str) -> Clause:
    return clause_of(parse(text))


def clauses(line: str) -> list[Clause]:
    """The conditions that `and` joins at the top of a line."""
    node = parse(line)
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        return [*map(clause_of, node.values)]
    return [clause_of(node)]


def nearby(clause: Clause, values: Values, random: Random) -> int:
    """A value at or next to one of the clause's own, so that its boundary is met often."""
    try:
        value = int(random.choice(clause.parts)(values))
    except ZeroDivisionError:
        return 1
    return random.choice([value, value, value + 1, value - 1, 2 * value, value // 2])


def satisfy(
    contract: list[Clause],
    values: Values,
    draw: Callable[[str], int],
    fits: Callable[[str, int], bool],
    random: Random,
) -> bool:
    """Changes one value of a broken clause at a time, until none is broken or it gives up."""
    for _ in range(40):
        broken = [clause for clause in contract if not clause.holds(values)]
        if not broken:
            return True
        clause = random.choice(broken)
        for _ in range(20 if clause.names else 0):
            name = random.choice(clause.names)
            value = nearby(clause, values, random) if random.random() < 0.7 else draw(name)
            if fits(name, value) and clause.holds(values | {name: value}):
                values[name] = value
                break
    return False
