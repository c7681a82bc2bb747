"""Seeded random kernels whose lanes wait for flags and locks, and whether lock-step can hang them.

A sub-group runs the two sides of a branch in either order, each to its end. So it makes one of a
few sequences of sets and waits, and the launch hangs if some choice of sequences gets stuck.
"""

import itertools
import random
from dataclasses import dataclass, field

FLAGS = 2
HEADER = """\
#define SCOPE memory_scope_device
#define SET(f) atomic_store_explicit(&m[f], 1, memory_order_release, SCOPE)
#define IS_SET(f) atomic_load_explicit(&m[f], memory_order_acquire, SCOPE)
#define TRY !atomic_exchange_explicit(&m[2], 1, memory_order_acquire, SCOPE)
#define FREE atomic_store_explicit(&m[2], 0, memory_order_release, SCOPE)
"""
FORMS = {
    "set": "SET({flag});",
    "wait": "while (!IS_SET({flag}));",
    "lock": "while (!TRY); FREE;",
    "lock with break": "for (;;) if (TRY) {{ FREE; break; }}",
    "lock inside": "for (bool done = false; !done;) if (TRY) {{ FREE; done = true; }}",
}

Event = tuple[str, int]


@dataclass
class Statement:
    kind: str
    flag: int
    lanes: frozenset[int] = frozenset()  # that take the first side of a branch
    sides: list[list["Statement"]] = field(default_factory=list)


def block(rng: random.Random, lanes: frozenset[int]) -> list[Statement]:
    made = []
    for _ in range(rng.randint(1, 2)):
        few = len(lanes) <= 2
        weights = [8 * few, 3, 0.4 * few, 0.4 * few, few, 8 * (len(lanes) > 1)]
        [kind] = rng.choices([*FORMS, "if"], weights)
        made.append(Statement(kind, rng.randrange(FLAGS)))
        if kind == "if":
            taken = frozenset(rng.sample(sorted(lanes), rng.randrange(1, len(lanes))))
            otherwise = block(rng, lanes - taken) if rng.random() < 0.5 else []
            made[-1].lanes, made[-1].sides = taken, [block(rng, taken), otherwise]
    return made


def spell(statements: list[Statement]) -> str:
    return " ".join(
        f"if ({sum(1 << lane for lane in each.lanes)} >> l & 1)"
        f" {{ {spell(each.sides[0])} }} else {{ {spell(each.sides[1])} }}"
        if each.kind == "if"
        else FORMS[each.kind].format(flag=each.flag)
        for each in statements
    )


def sequences(statements: list[Statement], lanes: frozenset[int]) -> set[tuple[Event, ...]]:
    found: set[tuple[Event, ...]] = {()}
    for each in statements if lanes else []:
        steps: set[tuple[Event, ...]] = {()}
        if each.kind == "if":
            first = sequences(each.sides[0], lanes & each.lanes)
            second = sequences(each.sides[1], lanes - each.lanes)
            steps = {order for a in first for b in second for order in (a + b, b + a)}
        elif each.kind in ("set", "wait"):
            steps = {((each.kind, each.flag),)}
        elif each.kind != "lock inside" and len(lanes) > 1:
            steps = {(("wait", FLAGS),)}  # which nobody sets
        found = {start + step for start in found for step in steps}
    return found


def gets_stuck(runs: tuple[tuple[Event, ...], ...]) -> bool:
    flags: set[int] = set()
    left = [list(run) for run in runs]
    while moving := [run for run in left if run and (run[0][0] == "set" or run[0][1] in flags)]:
        flags.add(moving[0].pop(0)[1])
    return any(left)


def waiting_kernel(seed: int) -> tuple[str, bool]:
    """The source, and whether it can hang."""
    rng = random.Random(seed)
    items, width = rng.choice([(2, 2), (3, 2), (3, 4), (3, 4)])
    body = block(rng, frozenset(range(items)))
    rows = [frozenset(range(at, min(at + width, items))) for at in range(0, items, width)]
    hangs = any(map(gets_stuck, itertools.product(*(sequences(body, row) for row in rows))))
    source = (
        f"// @Kernel: waits{seed}\n// @Launch: global={items} local={items} subgroup={width}\n"
        f"// @Input: m = zeros(3)\nkernel void waits{seed}(global atomic_int *m) {{\n"
        f"  int l = get_local_id(0);\n  {spell(body)}\n}}\n"
    )
    return source, hangs
