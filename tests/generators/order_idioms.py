"""The usual ways in which kernels depend on the order of atomics, at any size."""

import operator
import re

from support.paths import ROOT

TEMPLATE = ROOT / "tests/data/order/idioms.cl.in"
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv}


def evaluate(arithmetic: str, items: int) -> int:
    first, *rest = arithmetic.replace("N", str(items)).split()
    value = int(first)
    for sign, operand in zip(rest[::2], rest[1::2], strict=True):
        value = OPERATORS[sign](value, int(operand))
    return value


def idioms(items: int) -> str:
    return re.sub(
        r"<([-+*/ \d]*N[-+*/ \d]*)>",
        lambda found: str(evaluate(found[1], items)),
        TEMPLATE.read_text(),
    )
