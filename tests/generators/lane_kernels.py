"""Seeded random kernels that lean on lock-step, and a plain evaluation of what they do under it.

The lanes of each sub-group exchange values through local and global memory, with no barrier, in
branches, loops and calls that they leave at different times. The evaluation follows the source's
structure with a set of active lanes, and knows nothing of the bytecode.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

GROUP = 8
WIDTH = 4
# More items than the stateless search tries every racing value for, so that a race is cheap.
ITEMS = 72


@dataclass(frozen=True)
class Expression:
    """Of the lane `l` and the innermost turn `t`, as C and as a function."""

    text: str
    value: Callable[[int, int], int]


@dataclass
class Statement:
    kind: str
    memory: str = ""
    operand: Expression | None = None
    body: list["Statement"] = field(default_factory=list)
    otherwise: list["Statement"] = field(default_factory=list)


def index(rng: random.Random) -> Expression:
    k = rng.randrange(1, WIDTH)
    choices = [
        Expression("l", lambda lane, _: lane),
        Expression(f"l ^ {k}", lambda lane, _: lane ^ k),
        Expression(f"l / 4 * 4 + (l + {k}) % 4", lambda lane, _: lane // 4 * 4 + (lane + k) % 4),
        Expression("l ^ t", lambda lane, turn: lane ^ turn),
        Expression(f"l / 4 * 4 + {k}", lambda lane, _: lane // 4 * 4 + k),
        Expression("l ^ 4", lambda lane, _: lane ^ 4),
    ]
    return rng.choices(choices, [12, 8, 5, 4, 1.5, 0.3])[0]


def condition(rng: random.Random) -> Expression:
    k, m = rng.randrange(WIDTH), rng.randrange(WIDTH)
    return rng.choice(
        [
            Expression(f"l % 4 == {k}", lambda lane, _: lane % 4 == k),
            Expression(f"l % 4 > {k % 3}", lambda lane, _: lane % 4 > k % 3),
            Expression("l % 2", lambda lane, _: lane % 2),
            Expression("l < 4", lambda lane, _: lane < 4),
            Expression("l % 4 == t", lambda lane, turn: lane % 4 == turn),
            Expression("t == 1", lambda _, turn: turn == 1),
            Expression(f"l % 4 == {k} || l % 4 == {m}", lambda lane, _: lane % 4 in (k, m)),
            Expression(f"l % 4 != {k} && l != {m}", lambda lane, _: lane % 4 != k and lane != m),
        ]
    )


def trips(rng: random.Random) -> Expression:
    return rng.choice(
        [
            Expression("2", lambda *_: 2),
            Expression("3", lambda *_: 3),
            Expression("l % 4", lambda lane, _: lane % 4),
        ]
    )


def block(rng: random.Random, depth: int, exits: list[str], calls: bool) -> list[Statement]:
    made = []
    for _ in range(rng.randint(1, 2) + (depth == 0)):
        nested = 0 if depth >= 3 else 1
        kinds = ["load", "store", "if", "for", "while", "call"]
        [kind] = rng.choices(kinds, [4, 4, 4 * nested, nested, nested / 2, calls])
        if kind in ("load", "store"):
            made.append(Statement(kind, rng.choice("ssg"), index(rng)))
        elif kind == "if":
            sides = [block(rng, depth + 1, exits, calls) for _ in range(1 + (rng.random() < 0.3))]
            if rng.random() < 0.3:
                del sides[0][rng.randrange(2) :]
                sides[0].append(Statement(rng.choice(exits)))
            made.append(Statement(kind, "", condition(rng), *sides))
        elif kind == "call":
            made.append(Statement(kind))
        else:
            body = block(rng, depth + 1, ["break", "break", "continue", "return"], calls)
            made.append(Statement(kind, "", trips(rng), body))
    return made


def spell(statements: list[Statement], name: str, leave: str, indent: str = "  ") -> str:
    text = ""
    for each in statements:
        operand = each.operand.text if each.operand else ""
        body, otherwise = (
            spell(part, name, leave, indent + "  ") for part in (each.body, each.otherwise)
        )
        forms = {
            "load": f"v = (v * 3 + {each.memory}[{operand}]) % 1000;",
            "store": f"{each.memory}[{operand}] = v;",
            "if": f"if ({operand}) {{\n{body}{indent}}}"
            + (f" else {{\n{otherwise}{indent}}}" if otherwise else ""),
            "for": f"for (int t = 0; t < {operand}; t++) {{\n{body}{indent}}}",
            "while": f"{{ int t = -1; while (++t < {operand}) {{\n{body}{indent}}} }}",
            "call": f"v = {name}_part(s, g, l, v);",
            "return": leave,
        }
        text += f"{indent}{forms.get(each.kind, each.kind + ';')}\n"
    return text


class Evaluation:
    """Runs one group. Lanes share their vector clocks whenever they are together."""

    def __init__(self, callee: list[Statement]) -> None:
        self.callee = callee
        self.values = list(range(1, GROUP + 1))
        self.memory = {"s": list(range(GROUP)), "g": [0] * GROUP}
        self.clocks = [[0] * GROUP for _ in range(GROUP)]
        self.accesses: dict[tuple[str, int], list[tuple[int, int, bool]]] = {}
        self.races = False

    def converge(self, lanes: set[int]) -> None:
        for first in range(0, GROUP, WIDTH):
            together = [lane for lane in lanes if first <= lane < first + WIDTH]
            joined = [
                max(times) for times in zip(*(self.clocks[each] for each in together), strict=True)
            ]
            for lane in together:
                self.clocks[lane] = list(joined)

    def access(self, lane: int, memory: str, at: int, writes: bool) -> None:
        clock = self.clocks[lane]
        clock[lane] += 1
        earlier = self.accesses.setdefault((memory, at), [])
        self.races |= any((writes or wrote) and time > clock[by] for by, time, wrote in earlier)
        earlier.append((lane, clock[lane], writes))
        if writes:
            self.memory[memory][at] = self.values[lane]
        else:
            self.values[lane] = (self.values[lane] * 3 + self.memory[memory][at]) % 1000

    def loop(self, statement: Statement, lanes: set[int], left: dict[str, set[int]]) -> set[int]:
        assert statement.operand
        done: set[int] = set()
        for turn in range(WIDTH):
            self.converge(lanes)
            going = {lane for lane in lanes if turn < statement.operand.value(lane, turn)}
            done |= lanes - going
            inner = {"break": done, "continue": set(), "return": left["return"]}
            lanes = self.run(statement.body, going, turn, inner) | inner["continue"]
        return done

    def run(
        self, statements: list[Statement], lanes: set[int], turn: int, left: dict[str, set[int]]
    ) -> set[int]:
        """Gives the lanes that come to the end, and adds the others to `left`."""
        for each in statements:
            self.converge(lanes)
            if each.kind in ("for", "while"):
                lanes = self.loop(each, lanes, left)
            elif each.kind == "call":
                self.run(self.callee, lanes, 0, {"return": set()})
            elif not each.operand:
                left[each.kind] |= lanes
                return set()
            elif each.kind == "if":
                taken = {lane for lane in lanes if each.operand.value(lane, turn)}
                rest = self.run(each.otherwise, lanes - taken, turn, left)
                lanes = self.run(each.body, taken, turn, left) | rest
            else:
                for lane in lanes:
                    self.access(
                        lane, each.memory, each.operand.value(lane, turn), each.kind == "store"
                    )
        self.converge(lanes)
        return lanes


@dataclass(frozen=True)
class LaneKernel:
    name: str
    source: str
    races: bool
    out: list[int]  # of each group, if nothing races

    def stated(self) -> str:
        return (
            f"// @Kernel: {self.name}\n// @Launch: global={ITEMS} local={GROUP} subgroup={WIDTH}\n"
            f"// @Input: all = zeros({ITEMS}), out = zeros({ITEMS})\n{self.source}"
        )

    def open(self) -> str:
        return f"// @Kernel: {self.name}\n// @Launch: local={GROUP} subgroup={WIDTH}\n{self.source}"


def lane_kernel(seed: int) -> LaneKernel:
    rng = random.Random(seed)
    name = f"lanes{seed}"
    callee = block(rng, 1, ["return"], calls=False)
    body = block(rng, 0, ["return"], calls=True)
    source = (
        f"int {name}_part(local int *s, global int *g, int l, int v) {{\n  const int t = 0;\n"
        f"{spell(callee, name, 'return v;')}  return v;\n}}\n"
        f"kernel void {name}(global int *all, global int *out) {{\n"
        f"  local int s[{GROUP}];\n  global int *g = all + {GROUP} * get_group_id(0);\n"
        "  const int t = 0;\n  int l = get_local_id(0), v = l + 1;\n"
        "  s[l] = l;\n  barrier(CLK_LOCAL_MEM_FENCE);\n"
        f"{spell(body, name, 'return;')}  out[get_global_id(0)] = v;\n}}\n"
    )
    group = Evaluation(callee)
    ended = group.run(body, set(range(GROUP)), 0, {"return": set()})
    out = [value if lane in ended else 0 for lane, value in enumerate(group.values)]
    return LaneKernel(name, source, group.races, out)
