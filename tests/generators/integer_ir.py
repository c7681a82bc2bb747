"""LLVM IR that applies each operation on integers at many widths, with the results of Python's."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# A rule takes the width and three unsigned operands. None means that the result is undefined.
Rule = Callable[[int, int, int, int], int | None]


def signed(width: int, value: int) -> int:
    return value - (value >> (width - 1) << width)


def with_signs(rule: Rule) -> Rule:
    return lambda w, a, b, c: rule(w, signed(w, a), signed(w, b), c)


def quotient(width: int, a: int, b: int) -> int | None:
    if b == 0 or (a, b) == (-(1 << (width - 1)), -1):
        return None
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def clamp(width: int, value: int) -> int:
    return max(-(1 << (width - 1)), min(value, (1 << (width - 1)) - 1))


INSTRUCTIONS: dict[str, Rule] = {
    "add": lambda w, a, b, c: a + b,
    "sub": lambda w, a, b, c: a - b,
    "mul": lambda w, a, b, c: a * b,
    "xor": lambda w, a, b, c: a ^ b,
    "udiv": lambda w, a, b, c: quotient(w, a, b),
    "urem": lambda w, a, b, c: a % b if b else None,
    "sdiv": with_signs(lambda w, a, b, c: quotient(w, a, b)),
    "srem": with_signs(lambda w, a, b, c: None if (q := quotient(w, a, b)) is None else a - q * b),
    "shl": lambda w, a, b, c: a << b if b < w else None,
    "lshr": lambda w, a, b, c: a >> b if b < w else None,
    "ashr": lambda w, a, b, c: signed(w, a) >> b if b < w else None,
}

TESTS: dict[str, Rule] = {
    "eq": lambda w, a, b, c: a == b,
    "ult": lambda w, a, b, c: a < b,
    "uge": lambda w, a, b, c: a >= b,
    "sgt": with_signs(lambda w, a, b, c: a > b),
    "sle": with_signs(lambda w, a, b, c: a <= b),
}

# The name, the operands (with `0` for a false flag), the widest type, and the rule.
INTRINSICS: list[tuple[str, str, int, Rule]] = [
    ("abs", "a0", 128, with_signs(lambda w, a, b, c: abs(a))),
    ("smax", "ab", 128, with_signs(lambda w, a, b, c: max(a, b))),
    ("smin", "ab", 128, with_signs(lambda w, a, b, c: min(a, b))),
    ("umax", "ab", 128, lambda w, a, b, c: max(a, b)),
    ("umin", "ab", 128, lambda w, a, b, c: min(a, b)),
    ("ctpop", "a", 64, lambda w, a, b, c: a.bit_count()),
    ("ctlz", "a0", 64, lambda w, a, b, c: w - a.bit_length()),
    ("cttz", "a0", 64, lambda w, a, b, c: (a & -a).bit_length() - 1 if a else w),
    ("bitreverse", "a", 64, lambda w, a, b, c: int(f"{a:0{w}b}"[::-1], 2)),
    ("bswap", "a", 128, lambda w, a, b, c: None if w % 16 else swap_bytes(w, a)),
    ("fshl", "abc", 128, lambda w, a, b, c: (a << w | b) << c % w >> w),
    ("fshr", "abc", 128, lambda w, a, b, c: (a << w | b) >> c % w),
    ("uadd.sat", "ab", 128, lambda w, a, b, c: min(a + b, (1 << w) - 1)),
    ("usub.sat", "ab", 128, lambda w, a, b, c: max(a - b, 0)),
    ("sadd.sat", "ab", 128, with_signs(lambda w, a, b, c: clamp(w, a + b))),
    ("ssub.sat", "ab", 128, with_signs(lambda w, a, b, c: clamp(w, a - b))),
]


def swap_bytes(width: int, value: int) -> int:
    return int.from_bytes(value.to_bytes(width // 8, "little"), "big")


@dataclass
class Case:
    text: str  # what follows `%v =`, in terms of %a, %b and %c
    width: int  # of its result
    expected: int | None
    part: int | None = None  # that is extracted from the result


def cases(w: int, a: int, b: int, c: int) -> Iterator[Case]:
    for name, rule in INSTRUCTIONS.items():
        yield Case(f"{name} i{w} %a, %b", w, rule(w, a, b, c))
    for name, rule in TESTS.items():
        yield Case(f"icmp {name} i{w} %a, %b", 1, rule(w, a, b, c))
    for other in (1, 5, 32, 64, 100):
        if other < w:
            yield Case(f"trunc i{w} %a to i{other}", other, a)
        elif other > w:
            yield Case(f"zext i{w} %a to i{other}", other, a)
            yield Case(f"sext i{w} %a to i{other}", other, signed(w, a))
    if w == 1:
        return
    for name, operands, widest, rule in INTRINSICS:
        listed = ", ".join("i1 false" if each == "0" else f"i{w} %{each}" for each in operands)
        if w <= widest:
            yield Case(f"call i{w} @llvm.{name}.i{w}({listed})", w, rule(w, a, b, c))
    for name in ("add", "sub", "mul") if w <= 64 else ("add", "sub"):
        for sign, rule in (("u", INSTRUCTIONS[name]), ("s", with_signs(INSTRUCTIONS[name]))):
            exact = rule(w, a, b, c) or 0
            wraps = exact != (clamp(w, exact) if sign == "s" else exact % (1 << w))
            call = f"call {{i{w}, i1}} @llvm.{sign}{name}.with.overflow.i{w}(i{w} %a, i{w} %b)"
            yield Case(call, w, exact, 0)
            yield Case(call, 1, wraps, 1)


def operand(chance: random.Random, width: int) -> int:
    edges = [0, 1, -1, 1 << (width - 1), (1 << (width - 1)) - 1, chance.randrange(width)]
    return chance.choice([chance.choice(edges), chance.getrandbits(width)]) % (1 << width)


def kernel(name: str, width: int, values: list[int]) -> tuple[str, list[Case]]:
    """A kernel that sets `out[i]` to whether case i is right. The operands pass through memory."""
    chosen = [case for case in cases(width, *values) if case.expected is not None]
    lines = [f"define spir_kernel void @{name}(ptr addrspace(1) %out) {{"]
    for letter, value in zip("abc", values, strict=True):
        lines += [
            f"%{letter}.home = alloca [16 x i8], align 16",
            f"store i{width} {signed(width, value)}, ptr %{letter}.home",
            f"%{letter} = load i{width}, ptr %{letter}.home",
        ]
    for i, case in enumerate(chosen):
        if case.part is None:
            lines.append(f"%v{i} = {case.text}")
        else:
            pair = f"{{i{width}, i1}} %pair{i}"
            lines += [f"%pair{i} = {case.text}", f"%v{i} = extractvalue {pair}, {case.part}"]
        wanted = signed(case.width, (case.expected or 0) % (1 << case.width))
        lines += [
            f"%same{i} = icmp eq i{case.width} %v{i}, {wanted}",
            f"%word{i} = zext i1 %same{i} to i32",
            f"%at{i} = getelementptr i32, ptr addrspace(1) %out, i32 {i}",
            f"store i32 %word{i}, ptr addrspace(1) %at{i}",
        ]
    return "\n".join([*lines, "ret void", "}", ""]), chosen
