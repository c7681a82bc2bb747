"""Mutants of an OpenCL kernel, each with one small change to its text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

OPERAND = r"[A-Za-z_]\w*(?:\[[^\[\]]*\])*(?![\w(\[.])|\d+(?![\w.])"

# A kind of slip, a pattern, and what each match is replaced with.
SLIPS = [
    ("drop a barrier", r"\b(?:\w*barrier|\w*_fence|wait_group_events)\([^;]*\);", ";"),
    ("drop a store", r"(?m)^ +(?:\*\w+|\w+\[[^;=]*\][\w.]*) [-+|]?= [^;]*;", ";"),
    ("drop a return", r"\b(?:return|break|continue);", ";"),
    ("narrow a flag", r"CLK_\w+_MEM_FENCE", "0"),
    ("narrow a flag", r"CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"),
    ("narrow a flag", r"CLK_GLOBAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE"),
    ("narrow a scope", r"memory_scope_device", "memory_scope_work_group"),
    ("narrow a scope", r"memory_scope_work_group", "memory_scope_work_item"),
    ("relax an order", r"memory_order_(?:acquire|release|acq_rel)", "memory_order_relaxed"),
    ("drop atomicity", r"\batomic_inc\(([^()]*)\)", r"((*(\1))++)"),
    ("drop atomicity", r"\batomic_add\(([^(),]*), ", r"(*(\1) += "),
    ("swap operands", rf"(?<![\w.\]])({OPERAND}) (-|/|%|<<|>>|<=?|>=?) ({OPERAND})", r"\3 \2 \1"),
    ("swap operands", r"\[(\w+)\]\[(\w+)\]", r"[\2][\1]"),
    ("change an index", r"\[([^\[\]]+)\]", r"[(\1) + 1]"),
    ("change an index", r"\[([^\[\]]+)\]", r"[(\1) ^ 1]"),
    ("change an index", r"\[([^\[\]]*[a-z][^\[\]]*)\]", "[0]"),
    ("change an id", r"get_local_id", "get_global_id"),
    ("change an id", r"get_global_id", "get_local_id"),
    ("change a component", r"\.x\b", ".y"),
    ("change a component", r"\.[yzw]\b", ".x"),
    ("change an operator", r" \+(=?) ", r" -\1 "),
    ("change an operator", r" [-*](=?) ", r" +\1 "),
    ("change an operator", r" ([<>]) ", r" \1= "),
    ("change an operator", r" ([<>])= ", r" \1 "),
    ("change an operator", r" == ", " != "),
    ("change an operator", r" && ", " || "),
    ("change a constant", r"(?<= )(\d+)(?=[;,)])", r"(\1 + 1)"),
]


@dataclass(frozen=True)
class Mutant:
    slip: str
    line: int
    source: str


def without_directives(source: str) -> str:
    """Removes the directives, except those for the compiler, and keeps the line numbers."""
    return re.sub(r"// @(?!Options)\w+:.*", "", source)


def mutants(source: str) -> Iterator[Mutant]:
    """Every mutant, including those that do not compile or that behave as the original."""
    code = re.sub(r"//.*|(?m:^#.*)", lambda comment: " " * len(comment[0]), source)
    for slip, pattern, replacement in SLIPS:
        for found in re.finditer(pattern, code):
            text = source[: found.start()] + found.expand(replacement) + source[found.end() :]
            yield Mutant(slip, code.count("\n", 0, found.start()) + 1, text)
