"""Seeded random CUDA and HIP kernels with masks, exits, votes and divergent meetings, and a plain
evaluation of each.

The evaluation shares nothing with the checker. Each thread is a generator that yields the meeting
it waits at, and each keeps a vector clock. Control never depends on memory, so one schedule shows
every race.
"""

import random
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any

WARP = 32
FULL = 2**WARP - 1
GRID = 2

Value = int | None  # None is undefined
Place = tuple[int, ...]  # of a statement, with the turns of the loops around it


@dataclass
class Thread:
    t: int
    r: Value
    clock: list[int]
    names: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Wait:
    kind: str
    mask: int | None = None  # None where no mask says who comes
    place: Place = ()  # where all must be at one place
    value: Value = 0
    source: int = 0


class ExitError(Exception):
    pass


@dataclass(frozen=True)
class Expression:
    text: str
    value: Callable[[Thread], int]


Steps = Generator[Wait, Value, None]


@dataclass(frozen=True)
class Statement:
    text: str
    run: Callable[["Block", Thread, Place], Steps]


def formula(text: str) -> Expression:
    """For text in `t` that means the same in C and in Python."""
    code = compile(text, "formula", "eval")
    return Expression(text, lambda me: int(eval(code, {"t": me.t} | me.names)))


def mixed(r: Value, more: Value) -> Value:
    return None if r is None or more is None else (r * 3 + more) % 2**32


def result_of(wait: Wait, offers: dict[int, Value]) -> Value:
    if wait.kind == "shuffle":
        return offers.get(wait.source)
    known = {lane: value for lane, value in offers.items() if value is not None}
    if len(known) < len(offers):
        return None
    answers = {
        "ballot": sum(1 << lane for lane, value in known.items() if value),
        "match": sum(1 << lane for lane, value in known.items() if value == wait.value),
        "any": int(any(known.values())),
        "all": int(all(known.values())),
    }
    return answers.get(wait.kind, sum(known.values()) % 2**32)


class Block:
    """One block's run. `findings` are the kinds that it has, and `out` what its threads leave."""

    def __init__(self, size: int, body: Statement) -> None:
        self.findings: set[str] = set()
        self.out = [0] * size
        self.cells: dict[tuple[str, int], Value] = {}
        self.accesses: dict[tuple[str, int], list[tuple[int, int, bool]]] = {}
        self.threads = [Thread(t, t, [int(u == t) for u in range(size)]) for t in range(size)]
        self.steps = [body.run(self, me, ()) for me in self.threads]
        self.waits: dict[int, Wait] = {}
        for t in range(size):
            self.resume(t, None)
        while members := self.next_meeting():
            self.meet(members)
        if self.waits:
            self.findings.add("barrier_divergence")

    def access(self, me: Thread, cell: tuple[str, int], writes: bool) -> None:
        earlier = self.accesses.setdefault(cell, [])
        if any((writes or wrote) and me.clock[t] < time for t, time, wrote in earlier):
            self.findings.add("data_race")
        earlier.append((me.t, me.clock[me.t], writes))

    def publish(self, me: Thread) -> int:
        if me.r is None:
            self.findings.add("undefined_value")
        return me.r or 0

    def resume(self, t: int, answer: Value) -> None:
        self.waits.pop(t, None)
        try:
            self.waits[t] = self.steps[t].send(answer)
        except StopIteration:
            self.out[t] = self.publish(self.threads[t])
        except ExitError:
            pass

    def next_meeting(self) -> list[int]:
        converged = []
        for t, wait in self.waits.items():
            warp = [u for u in self.waits if u // WARP == t // WARP]
            if wait.kind.startswith("block"):
                members = list(self.waits)
            elif wait.mask is None:
                converged.append(
                    (wait.place, [u for u in warp if self.waits[u].place == wait.place])
                )
                continue
            else:
                members = [u for u in warp if wait.mask >> u % WARP & 1]
            others = (self.waits[u] for u in members)
            same = (wait.kind, wait.mask, wait.place)
            if t in members and all((w.kind, w.mask, w.place) == same for w in others):
                return members
        return min(converged)[1] if converged else []

    def meet(self, members: list[int]) -> None:
        waits = {t: self.waits[t] for t in members}
        kind = waits[members[0]].kind
        if kind.startswith("block") or kind == "syncwarp":
            clock = [
                max(times) for times in zip(*(self.threads[t].clock for t in members), strict=True)
            ]
            for t in members:
                self.threads[t].clock = [time + (u == t) for u, time in enumerate(clock)]
        width = len(self.threads) if kind.startswith("block") else WARP
        offers = {t % width: wait.value for t, wait in waits.items()}
        for t, wait in waits.items():
            self.resume(t, result_of(wait, offers))


def sequence(*parts: Statement) -> Statement:
    def run(block: Block, me: Thread, place: Place) -> Steps:
        for index, part in enumerate(parts):
            yield from part.run(block, me, (*place, index))

    return Statement("\n".join(part.text for part in parts), run)


def branch(test: Expression, yes: Statement, no: Statement) -> Statement:
    def run(block: Block, me: Thread, place: Place) -> Steps:
        is_no = not test.value(me)
        yield from (no if is_no else yes).run(block, me, (*place, is_no))

    return Statement(f"if ({test.text}) {{\n{yes.text}\n}} else {{\n{no.text}\n}}", run)


def loop(name: str, turns: Expression, body: Statement) -> Statement:
    def run(block: Block, me: Thread, place: Place) -> Steps:
        for turn in range(turns.value(me)):
            me.names[name] = turn
            yield from body.run(block, me, (*place, turn))

    head = f"for (int {name} = 0; {name} < {turns.text}; {name}++)"
    return Statement(f"{head} {{\n{body.text}\n}}", run)


def action(text: str, effect: Callable[[Block, Thread], None]) -> Statement:
    def run(block: Block, me: Thread, place: Place) -> Steps:
        effect(block, me)
        yield from ()

    return Statement(text, run)


def leave() -> Statement:
    def effect(block: Block, me: Thread) -> None:
        raise ExitError

    return action("return;", effect)


def store(array: str, index: Expression) -> Statement:
    def effect(block: Block, me: Thread) -> None:
        cell = (array, index.value(me))
        block.access(me, cell, True)
        block.cells[cell] = block.publish(me) if array == "g" else me.r

    return action(f"{array}[{index.text}] = r;", effect)


def load(array: str, index: Expression) -> Statement:
    def effect(block: Block, me: Thread) -> None:
        cell = (array, index.value(me))
        block.access(me, cell, False)
        me.r = mixed(me.r, block.cells.get(cell, 0))

    return action(f"r = r * 3 + {array}[{index.text}];", effect)


def meeting(text: str, wait: Callable[[Thread, Place], Wait], into: str | None = None) -> Statement:
    """`into` is `r`, a new mask, or None if there is no result."""

    def run(block: Block, me: Thread, place: Place) -> Steps:
        answer = yield wait(me, place)
        if into == "r":
            me.r = mixed(me.r, answer)
        elif into:
            assert answer is not None
            me.names[into] = answer

    before = {None: "", "r": "r = r * 3 + "}.get(into, f"unsigned {into} = ")
    return Statement(f"{before}{text};", run)


def low_bits(me: Thread, bits: int) -> Value:
    return None if me.r is None else me.r & bits


@dataclass(frozen=True)
class Team:
    """The lanes that run some code together, if nothing is wrong with it."""

    mask: Expression
    width: int  # of the aligned tiles that it is made of, or 1
    is_block: bool = False


class Writer:
    def __init__(self, seed: int, size: int, is_hip: bool) -> None:
        self.dice = random.Random(seed)
        self.size = size
        self.is_hip = is_hip
        self.widths = [2, 4] if size < WARP else [2, 4, 16]
        self.slips = self.dice.choice([0, 0, 0.05, 0.15])
        self.names = 0

    def slip(self) -> bool:
        return self.dice.random() < self.slips

    def place(self, place: Place) -> Place:
        """HIP's masks meet only at one place."""
        return place if self.is_hip else ()

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def tile(self, width: int) -> Team:
        first = f"(t & {WARP - width})"
        mask = 2**width - 1
        return Team(Expression(f"{mask}u << {first}", formula(f"{mask} << {first}").value), width)

    def mask(self, team: Team) -> Expression:
        if not self.slip():
            return team.mask
        return self.dice.choice([self.tile(2).mask, formula(str(FULL)), formula("3")])

    def test(self, width: int = 1) -> Expression:
        """One that is the same throughout each tile of this width."""
        bound = self.dice.randrange(width, self.size + width, width)
        tests = [f"t < {bound}", f"t >= {bound}", f"t & {width}", f"(t & {3 * width}) != 0"]
        return formula(self.dice.choice(tests))

    def partner(self, team: Team) -> Expression:
        width = 2 * self.widths[-1] if self.slip() else min(team.width, 2 * self.widths[-1])
        if width > 1:
            flipped = f"t ^ {self.dice.randrange(1, width)}"
            return formula(self.dice.choice([flipped, flipped, f"t & -{width}"]))
        return Expression(
            f"(t & -{WARP}) + __ffs({team.mask.text}) - 1",
            lambda me: me.t // WARP * WARP + ((m := team.mask.value(me)) & -m).bit_length() - 1,
        )

    def sync(self, team: Team) -> Statement:
        if self.slip():
            return sequence()
        if team.is_block and self.dice.random() < 0.4:
            return self.block_barrier()
        mask = self.mask(team)
        return meeting(
            f"__syncwarp({mask.text})",
            lambda me, at: Wait("syncwarp", mask.value(me), self.place(at)),
        )

    def block_barrier(self) -> Statement:
        kind = self.dice.randrange(2 if self.is_hip else 3)
        if kind == 0:
            return meeting("__syncthreads()", lambda _, place: Wait("block", None, place))
        if kind == 2:
            return meeting("__nvvm_barrier_sync(0)", lambda *_: Wait("block, unaligned"))
        return meeting(
            "__syncthreads_count(t & 1)", lambda me, at: Wait("block", None, at, me.t & 1), "r"
        )

    def exchange(self, team: Team) -> Statement:
        array = self.dice.choice("ssg")
        partner = self.partner(team)
        if team.is_block and self.size > WARP and self.dice.random() < 0.3:
            far = load(array, formula(f"(t + {WARP}) % {self.size}"))
            return sequence(
                store(array, formula("t")), self.block_barrier(), far, self.block_barrier()
            )
        parts = [store(array, formula("t")), self.sync(team), load(array, partner), self.sync(team)]
        return sequence(*parts)

    def collective(self, team: Team) -> Statement:
        mask, partner = self.mask(team), self.partner(team)
        forms = {
            "shuffle": ("__shfl{}r, " + f"({partner.text}) % {WARP})", FULL),
            "ballot": ("__ballot{}r & 2)", 2),
            "any": ("__any{}r & 6)", 6),
            "all": ("__all{}r & 6)", 6),
            "match": ("__match_any{}r & 3)", 3),
            "sum": ("__reduce_add{}r)", FULL),
        }
        is_converged = self.is_hip and self.dice.random() < 0.6
        kind = self.dice.choice(list(forms)[: 4 if is_converged else 6])
        text, bits = forms[kind]

        def wait(me: Thread, place: Place) -> Wait:
            who: tuple[Any, Place] = (
                (None, place) if is_converged else (mask.value(me), self.place(place))
            )
            return Wait(kind, *who, low_bits(me, bits), partner.value(me) % WARP)

        return meeting(text.format("(" if is_converged else f"_sync({mask.text}, "), wait, "r")

    def by_ballot(self, team: Team, depth: int) -> Statement:
        name, test, mask = self.name("m"), self.test(), team.mask
        vote = meeting(
            f"__ballot_sync({mask.text}, {test.text})",
            lambda me, at: Wait("ballot", mask.value(me), self.place(at), test.value(me)),
            name,
        )
        inside = self.statements(Team(formula(name), 1), depth)
        return sequence(vote, branch(test, inside, sequence()), self.sync(team))

    def by_tile(self, team: Team, depth: int) -> Statement:
        width = self.dice.choice([each for each in self.widths if each <= team.width])
        first, second = (self.statements(self.tile(width), depth) for _ in range(2))
        turns = formula(f"1 + ((t & {width}) != 0)")
        forms = [first, branch(self.test(width), first, second), loop(self.name("i"), turns, first)]
        return sequence(self.dice.choice(forms), self.sync(team))

    def on_both_sides(self, team: Team) -> Statement:
        make = self.dice.choice([self.sync, self.collective, self.exchange])
        state = self.dice.getstate()
        first = make(team)
        self.dice.setstate(state)
        return branch(self.test(), first, make(team))

    def early_exit(self, team: Team) -> Statement:
        array, own = self.dice.choice("sg"), formula("t")
        before = self.dice.choice([sequence(), sequence(), store(array, own), load(array, own)])
        return branch(
            self.test(self.dice.choice([1, *self.widths])), sequence(before, leave()), sequence()
        )

    def statement(self, team: Team, depth: int) -> Statement:
        roll = self.dice.random()
        if depth > 0 and roll < 0.15:
            return self.by_ballot(team, depth - 1)
        if depth > 0 and roll < 0.35 and team.width > 1:
            return self.by_tile(team, depth - 1)
        if depth > 0 and roll < 0.42:
            return loop(self.name("i"), formula("2"), self.statements(team, depth - 1))
        if roll > 0.97:
            return self.on_both_sides(team if self.slip() else Team(team.mask, team.width))
        if roll > 0.88:
            return self.early_exit(team)
        return self.dice.choice([self.exchange, self.collective])(team)

    def statements(self, team: Team, depth: int) -> Statement:
        count = self.dice.randint(1, 2 + team.is_block if self.size > WARP else 2)
        return sequence(*(self.statement(team, depth) for _ in range(count)))


@dataclass(frozen=True)
class WarpKernel:
    source: str
    findings: set[str]
    out: list[int]  # of the whole grid, if there are no findings


WHOLE = Team(formula(str(FULL)), WARP, is_block=True)


def warp_kernel(seed: int, sizes: list[int], is_hip: bool = False) -> WarpKernel:
    size = sizes[seed % len(sizes)]
    body = Writer(seed, size, is_hip).statements(WHOLE, 2 if size > WARP else 1)
    return kernel_of(seed, size, body)


def loose_statement(writer: Writer, array: str) -> Statement:
    """An access to one of two cells by a few lanes, a barrier of a few, or an exit."""
    dice = writer.dice
    lanes = dice.choice([1, 2, 4, 8, 16, 3, 3, 5, 12, 15, 15, 0x11, 0x55, 0xF0, 0xFF])
    some = formula(f"(t < {WARP}) & ({lanes} >> t % {WARP})")
    cell = formula(dice.choice(["0", "0", "0", "1", "t & 1"]))
    one = formula(f"t == {dice.choice([0, 0, 1, 2, 3, 4, WARP])}")
    barrier = meeting(f"__syncwarp({lanes})", lambda *_: Wait("syncwarp", lanes))
    choices = {
        branch(one, store(array, cell), sequence()): 4,
        branch(dice.choice([one, some, some]), load(array, cell), sequence()): 6,
        branch(some, barrier, sequence()): 3,
        writer.sync(writer.tile(dice.choice([2, 4, 4, 8]))): 4,
        writer.sync(WHOLE): 1,
        branch(one, leave(), sequence()): 1,
    }
    return dice.choices(list(choices), list(choices.values()))[0]


def growing_kernel(seed: int) -> WarpKernel:
    """It grows while it stays clean. With an odd seed, it ends in an access that races."""
    size, writer = WARP + 2, Writer(seed, WARP + 2, False)
    array, length = writer.dice.choice("ssg"), writer.dice.randint(3, 9)
    parts: list[Statement] = []
    for _ in range(200):
        part = loose_statement(writer, array)
        findings = Block(size, sequence(*parts, part)).findings
        is_last = len(parts) >= length
        if findings == ({"data_race"} if is_last and seed % 2 else set()):
            parts.append(part)
            if is_last:
                break
    return kernel_of(seed, size, sequence(*parts))


def kernel_of(seed: int, size: int, body: Statement) -> WarpKernel:
    grid, room = (GRID, -(-size // WARP) * WARP) if size > WARP else (1, 8)
    block = Block(size, body)
    source = f"""
// @Kernel: k{seed}
// @Launch: grid={grid} block={size} subgroup={WARP}
// @Input: g = zeros({grid * room}), out = zeros({grid * size})
__global__ void k{seed}(unsigned *g, unsigned *out) {{
__shared__ unsigned s[{room}];
const int t = threadIdx.x;
unsigned r = t;
g += blockIdx.x * {room};
for (int i = t; i < {room}; i += {size}) s[i] = 0;
__syncthreads();
{body.text}
out[blockIdx.x * {size} + t] = r;
}}
"""
    return WarpKernel(source, block.findings, block.out * grid)
