"""Seeded random kernels whose values depend on the order of their atomics.

Each is one or two idioms, such as a ticket, a queue or a retry loop, with at most eight contenders.
Every place where an idiom could go wrong is a call of `Writer.slip`. Half of the kernels take none
of those, and the rest take one. Many slips show only if a certain item gets a certain ticket, and
some are harmless, so only an exhaustive search tells which kernels are clean.

In a kernel, `v` is the item's own input, which is odd for the items that contend. `w` is what it
stores, and may carry a value that varies from one idiom into the next.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import TypeVar

Lines = list[str]
T = TypeVar("T")

HEADER = """\
// @Options: -cl-std=CL2.0
#define ATOMIC(p) ((volatile atomic_uint *)(p))
#define LOCAL CLK_LOCAL_MEM_FENCE
#define GLOBAL CLK_GLOBAL_MEM_FENCE
typedef struct { uint key, value; } pair;
typedef union { uint bits; float number; } word;
uint take(volatile global uint *counter) { return atomic_inc(counter); }
void put(global uint *to, uint slot, uint value) { to[slot] = value; }
uint add_float(volatile global uint *to, float amount) {
  word seen, expected, next;
  seen.bits = 0;
  do {
    expected.bits = seen.bits;
    next.number = expected.number + amount;
    seen.bits = atomic_cmpxchg(to, expected.bits, next.bits);
  } while (seen.bits != expected.bits);
  return seen.bits;
}
"""

# Groups, items in a group, and items in a sub-group.
SHAPES = [(1, 2, 2), (1, 3, 2), (1, 4, 2), (2, 1, 1), (3, 1, 1), (2, 2, 2), (2, 2, 1), (2, 3, 2)]
WIDE_SHAPES = [(4, 1, 1), (3, 2, 2), (2, 4, 2), (4, 2, 2), (1, 8, 4)]


@dataclass(frozen=True)
class OrderedKernel:
    name: str
    directives: Lines
    condition: str | None
    code: Lines
    cells: dict[str, list[str]]
    """For each buffer that it may write, the names of its scalars."""

    def text(self, condition: str | None) -> str:
        """The kernel with its directives. A file of them starts with HEADER."""
        output = [f"// @Output: {condition}"] if condition else []
        return "\n".join([*self.directives, *output, *self.code, ""])

    def observing_everything(self) -> str:
        cells = [cell for buffer in self.cells.values() for cell in buffer]
        terms = " or ".join(f"{cell} == 0" for cell in cells)
        return self.text(f"forall ({terms} or {cells[0]} != 0)")


def block(head: str, lines: Lines) -> Lines:
    return [f"{head} {{".lstrip(), *(f"  {line}" for line in lines), "}"]


def when(test: str, lines: Lines) -> Lines:
    return block(f"if ({test})", lines)


class Writer:
    """Holds a kernel's launch, buffers and random choices."""

    def __init__(self, seed: int, most: int, slip_at: int | None) -> None:
        self.random = Random(f"order {seed}")
        self.slip_at, self.slips_met = slip_at, 0
        self.idioms = self.pick(1, 1, 2)
        shapes = SHAPES if self.idioms > 1 else SHAPES + WIDE_SHAPES
        self.groups, self.size, self.sub_group = self.pick(*shapes)
        self.items = self.groups * self.size
        crowd = self.pick(2, 3) if self.idioms > 1 else self.pick(2, 3, 3, 3, 4, 4, most)
        self.takers = sorted(self.random.sample(range(self.items), min(crowd, self.items)))
        self.count = len(self.takers)
        halves = self.random.sample(range(1, 12), self.items)
        if self.chance(0.15):
            halves = [halves[i % self.pick(1, 2)] for i in range(self.items)]
        self.values = [2 * half + (i in self.takers) for i, half in enumerate(halves)]
        self.parameters = ["global const uint *in"]
        self.inputs = [f"in = {braces(self.values)}"]
        self.locals: Lines = []
        self.allowances: Lines = []
        self.claims: Lines = []
        self.cells: dict[str, list[str]] = {}

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def slip(self, right: T, *wrong: T) -> T:
        """`right`, unless this is the kernel's one slip. Both ways draw the same random numbers."""
        mistake = self.pick(*wrong)
        self.slips_met += 1
        return mistake if self.slips_met - 1 == self.slip_at else right

    def buffer(self, stem: str, contents: int | list[int], element: str = "uint") -> str:
        name = f"{stem}{len(self.parameters)}"
        length = max(contents, 1) if isinstance(contents, int) else len(contents)
        start = f"zeros({length})" if isinstance(contents, int) else braces(contents)
        members = [".key", ".value"] if element == "pair" else [""]
        self.parameters.append(f"global {element} *{name}")
        self.inputs.append(f"{name} = {start}")
        self.cells[name] = [f"{name}[{i}]{member}" for i in range(length) for member in members]
        return name

    def local(self, stem: str, length: int = 1) -> str:
        name = f"{stem}_{len(self.locals)}"
        self.locals.append(f"local uint {name}[{max(length, 1)}];")
        return name

    def room(self, slots: int) -> int:
        return self.slip(slots, slots - 1)

    def barrier(self, flags: str = "LOCAL") -> Lines:
        other = "GLOBAL" if flags == "LOCAL" else "LOCAL"
        return self.slip([f"barrier({flags});"], [], [f"barrier({other});"])

    def ordered(self, order: str, scope: str = "device") -> str:
        return f"memory_order_{order}, memory_scope_{self.slip(scope, 'work_group', 'sub_group')}"

    def taker_value(self) -> int:
        return self.values[self.pick(*self.takers)]

    def contending(self, lines: Lines) -> Lines:
        if self.count == self.items and self.chance(0.7):
            return lines
        return when(self.pick("v & 1", "v % 2 != 0"), lines)

    def at_most(self, limit: int, lines: Lines) -> Lines:
        """For an idiom that has many more executions than its contenders have orders."""
        if self.count <= limit:
            return self.contending(lines)
        return when(f"(v & 1) && gid <= {self.takers[limit - 1]}", lines)

    def most_in_a_group(self) -> int:
        groups = [taker // self.size for taker in self.takers]
        return max(groups.count(group) for group in groups)

    def fault(self, test: str) -> Lines:
        """Statements that have a fault if `test` holds, not all of them by a branch."""
        aside = self.buffer("aside", self.items)
        unwritten = self.local("unwritten", self.items)
        return self.pick(
            [f"if ({test})", f"  {aside}[{self.items}] = 1;"],
            [f"{aside}[gid + ({test}) * {self.items}] = 1;"],
            [f"{aside}[({test}) ? (gid + 1) % {self.items} : gid] = v;"],
            [f"{aside}[gid] = 100 / !({test});"],
            [f"{aside}[gid] = 100 % (1 - ({test}));"],
            ["uint maybe;", f"if (!({test}))", "  maybe = 1;", f"{aside}[gid] = maybe;"],
            ["uint two[2];", "two[0] = 1;", f"{aside}[gid] = two[{test}];"],
            ["uint two[2] = {1, 2};", f"{aside}[gid] = two[2 * ({test})];"],
            [f"if ({test})", f"  {aside}[gid] = {unwritten}[lid];"],
            [f"{aside}[gid] = in[gid + ({test}) * {self.items}];"],
            [f"if ({test})", "  barrier(LOCAL);"],
        )

    def trap(self, value: str, possible: list[int]) -> Lines:
        """Mostly nothing. Otherwise a fault if one item sees one value, which it may never."""
        if not self.chance(0.3):
            return []
        seen = self.slip(max(possible) + self.pick(1, 1000), *possible)
        who = self.pick(f"v == {self.taker_value()}", f"gid == {self.pick(*self.takers)}")
        test = self.pick(
            f"{value} == {seen} && {who}",
            f"{who} && {value} == {seen}",
            f"({value} == {seen}) & ({who})",
            f"{value} * 32 + v == {seen * 32 + self.taker_value()}",
        )
        return block("", self.fault(test))


def braces(values: list[int]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


# Tickets


def draw(k: Writer) -> tuple[str, str, int]:
    """A global counter, an expression that gives each contender one of 0 to n - 1, and its end."""
    n = k.count
    explicit = f"atomic_fetch_add_explicit(ATOMIC(@), 1, {k.ordered(k.pick('relaxed', 'acq_rel'))})"
    start, step, expression = k.pick(
        (0, 1, "atomic_inc(@)"),
        (0, 1, "atomic_inc(@)"),
        (0, 1, "atomic_add(@, 1)"),
        (0, 1, "take(@)"),
        (0, 1, explicit),
        (n, -1, "atomic_dec(@) - 1"),
        (n, -1, f"{n} - atomic_sub(@, 1)"),
        (5, 1, "atomic_inc(@) - 5"),
        (0, 3, "atomic_add(@, 3) / 3"),
        (2**32 - 2, 1, "atomic_inc(@) + 2"),
        (254, 1, "(uchar)(atomic_inc(@) + 2)"),
    )
    counter = k.buffer("count", [k.slip(start, (start + step) % 2**32)])
    end = (start + n * step) % 2**32
    k.claims.append(f"{counter}[0] == {end}")
    return counter, expression.replace("@", counter), end


def slot(k: Writer, n: int) -> str:
    """An index below `n` that differs for each ticket `t`."""
    right = k.pick("t", "t", "t", "(int)t", "(size_t)t", f"{n - 1} - t", f"(t + 1) % {n}")
    return k.slip(
        right,
        "t / 2",
        "t & 1",
        f"min(t, {max(n - 2, 0)}u)",
        f"t + (v == {k.taker_value()})",
        f"t - (v == {k.taker_value()})",
        f"(t + v / 2) % {n}",
        "t ^ (gid & 1)",
        f"(t + grp) % {n}",
        "(uchar)(t * 128) / 128",
        "t * 0x80000000u / 0x80000000u",
    )


def fill_slot(k: Writer, n: int) -> Lines:
    out = k.buffer("out", k.room(n))
    k.claims += [f"{out}[0] == {k.values[k.takers[0]]}", f"{out}[0] != 0"]
    at = slot(k, n)
    return k.pick(
        [f"{out}[{at}] = w;"],
        [f"{out}[{at}] = w;"],
        [f"put({out}, {at}, w);"],
        [f"{out}[{at}] = {k.pick('t', '7', 't + w', 'gid', 'in[t]')};"],
        [f"{out}[{at}] += w;"],
        [f"global uint *mine = {out} + ({at});", "*mine = w;", "w = *mine + 1;"],
        [f"if (v > {k.taker_value()})", f"  {out}[{at}] = w;", "else", f"  {out}[t] = 1;"],
        [f"if (v != {k.taker_value()})", f"  {out}[{at}] = w;"],
    )


def fill_record(k: Writer, n: int) -> Lines:
    if k.chance(0.4):
        out = k.buffer("pairs", k.room(n), "pair")
        second = k.slip("t", "gid % 2", f"(t + 1) % {n}")
        members = [f"{out}[t].key = v;", f"{out}[{second}].value = w;"]
        return k.pick(members, ["pair both = {v, w};", f"{out}[{slot(k, n)}] = both;"])
    out = k.buffer("out", k.room(2 * n))
    only_one = f"(v == {k.taker_value()})"
    return k.pick(
        [f"{out}[2 * t] = v;", f"{out}[2 * t + {k.slip('1', '2', '1 + ' + only_one)}] = w;"],
        [f"{out}[t] = v;", f"{out}[t + {k.slip(n, n - 1)}] = w;"],
        [f"vstore2((uint2)(v, w), {slot(k, n)}, {out});"],
        [f"{out}[2 * t + v / 2 % {k.slip(2, 3)}] = w;"],
        [f"((global uchar *){out})[{slot(k, n)}] = w;"],
    )


def fill_if_room(k: Writer, n: int) -> Lines:
    capacity = max(n - k.pick(0, 1, 1, 2), 1)
    out, lost = k.buffer("out", capacity), k.buffer("lost", k.items)
    test = k.slip(
        f"t < {capacity}", f"t <= {capacity}", f"t < {capacity} || v == {k.taker_value()}"
    )
    k.claims += [f"{lost}[{k.takers[0]}] == 0", f"{lost}[0] == {n - capacity}"]
    overflow = k.pick(f"{lost}[gid] = 1;", f"atomic_inc({lost});", f"atomic_add({lost}, v);", ";")
    return [f"if ({test})", f"  {out}[t] = w;", "else", "  " + k.slip(overflow, f"{lost}[0] = 1;")]


def store_and_reload(k: Writer, n: int) -> Lines:
    out, rank, kept = k.buffer("out", n), k.buffer("rank", k.items), k.local("kept", k.size)
    k.claims.append(f"{rank}[{k.takers[0]}] == 0")
    shift = k.slip("", " / 2", f" + (v == {k.taker_value()})")
    return k.pick(
        [f"{rank}[gid] = t;", f"{out}[{rank}[gid]{shift}] = w;"],
        [f"{kept}[lid] = t;", f"{out}[{kept}[lid]{shift}] = w;"],
        ["uint both[2] = {t, t};", f"{out}[both[v / 2 % 2]{shift}] = w;"],
        ["uint2 both = (uint2)(0, t);", f"{out}[both.y{shift}] = w;"],
        [f"{out}[(uint)(float)t{shift}] = w;"],
    )


def compute_with_ticket(k: Writer, n: int) -> Lines:
    out = k.buffer("out", k.items)
    own_rank = k.random.randrange(n)
    divisor = k.slip("t + 1", "t", f"t - {n - 1}", f"t + v - {own_rank + k.taker_value()}")
    written = k.slip(n, n - 1)
    return k.pick(
        [f"{out}[gid] = 100 / ({divisor});"],
        [f"{out}[t] = 100 % ({divisor});"],
        [f"{out}[gid] = in[t + {k.slip('0', f'(gid == {k.takers[0]}) * {k.items - n + 1}')}];"],
        [
            f"uint table[{n}];",
            f"for (uint i = 0; i < {written}; i++)",
            "  table[i] = v + i;",
            f"if (v {k.pick('!= 0', f'== {k.taker_value()}')})",
            f"  {out}[t] = table[t];",
        ],
        [
            "uint some;",
            f"if (v != {k.slip(0, k.taker_value())})",
            "  some = v;",
            f"if (t == {own_rank})",
            f"  {out}[0] = some;",
        ],
        [
            "for (uint i = 0; i < t; i++)",
            f"  {out}[{k.slip('gid', 'i', f'gid + i * (v == {k.taker_value()})')}] += 1;",
        ],
        [f"atomic_add(&{out}[t % 2], {k.pick('1', 'v', 't')});"],
    )


def use_ticket(k: Writer, n: int) -> Lines:
    uses = (fill_slot, fill_slot, fill_record, fill_if_room, store_and_reload, compute_with_ticket)
    lines = [*k.pick(*uses)(k, n), *k.trap("t", list(range(n)))]
    return lines + ["w = t;"] * k.chance(0.15)


def touch_counter(k: Writer, counter: str) -> Lines:
    """Another access to a counter, which is ordered after the tickets only within one group."""
    seen = k.buffer("seen", k.items)
    access = k.pick(
        f"{seen}[gid] = {counter}[0];",
        f"{counter}[0] = 0;",
        f"atomic_xchg({counter}, 0);",
        f"{seen}[gid] = atomic_add({counter}, 0);",
        f"{seen}[gid] = atomic_load_explicit(ATOMIC({counter}), memory_order_relaxed);",
        f"atomic_inc({counter});",
        f"atomic_dec({counter});",
    )
    lines = [*k.barrier("GLOBAL"), *when(f"gid == {k.pick(0, k.items - 1)}", [access])]
    return lines if k.groups == 1 and k.chance(0.5) else k.slip([], lines)


def compaction(k: Writer) -> Lines:
    counter, ticket, _ = draw(k)
    body = [f"uint t = {ticket};", *use_ticket(k, k.count)]
    return k.contending(body) + touch_counter(k, counter)


def read_back(k: Writer) -> Lines:
    """The slots are read after a barrier, by items other than those that filled them."""
    count, out = k.local("count"), k.buffer("out", k.items)
    slots = k.local("slots", k.room(k.most_in_a_group()))
    stored = k.pick("w", "lid", "lid", "t")
    fill = [f"uint t = atomic_inc({count});", f"{slots}[t] = {stored};"]
    fill = k.slip(fill, [fill[0], f"if (v != {k.taker_value()})", "  " + fill[1]])
    mine = f"{slots}[lid]"
    use = k.pick(
        [f"{out}[gid] = {mine};"],
        [f"w = {mine};"],
        [f"atomic_add({out}, {mine});"],
        [f"{out}[grp * {k.size} + {mine} % {k.size}] = {k.pick('1', 'lid')};"],
        [f"{out}[gid] = in[{mine} % {k.items}];", *k.trap(mine, [k.taker_value(), 0, 1])],
    )
    return [
        *when("lid == 0", [f"{count}[0] = {k.slip('0', '1', 'grp')};"]),
        *k.barrier(),
        *k.contending(fill),
        *k.barrier(),
        *when(k.slip(f"lid < {count}[0]", f"lid <= {count}[0]", "lid == 0"), use),
    ]


def varying_sizes(k: Writer) -> Lines:
    least = k.pick(0, 1, 1)
    total = sum(k.values[taker] // 2 % 3 + least for taker in k.takers)
    counter, out = k.buffer("count", 1), k.buffer("out", k.room(total))
    k.claims += [f"{counter}[0] == {total}", f"{out}[0] == {k.values[k.takers[0]]}"]
    end = k.slip("n", "n + 1", "2", "max(n, 1u)", f"n + (v == {k.taker_value()})", "n + (t == 1)")
    body = [
        f"uint n = v / 2 % 3 + {least};",
        f"uint t = atomic_add({counter}, {k.slip('n', 'n & 2', f'n - (v == {k.taker_value()})')});",
        *["if (t + n <= 3)"] * k.chance(0.2),
        f"for (uint i = 0; i < {end}; i++)",
        f"  {out}[{k.pick('t + i', 't + n - 1 - i')}] = {k.pick('w', 'i', 't + i')};",
        *k.trap("t", list(range(total + 1))),
    ]
    return k.contending(body)


def odd_range(k: Writer) -> Lines:
    """Ranges whose counter, arithmetic or earlier content is unusual."""
    sizes = [k.values[taker] // 2 % 2 + 1 for taker in k.takers]
    total, start = sum(sizes), k.pick(0, 0, 3, 126, 2**31 - 2, 2**32 - 2)
    counter = k.buffer("count", [start])
    out = k.buffer("out", k.pick(2 * total, list(range(2 * total))))
    seen, lucky = k.buffer("seen", k.items), f"(v == {k.taker_value()})"
    k.claims += [f"{out}[0] == 0", f"{seen}[{k.takers[0]}] == 0"]
    reserve = k.pick(
        [f"uint t = atomic_add({counter}, n) - {start}u;"],
        [f"uint t = atomic_sub({counter}, n) - {start}u + {total} - n;"],
        [f"int t = atomic_add((volatile global int *){counter}, n) - (int){start}u;"],
        [
            f"uint t = {lucky} ? atomic_add({counter}, n)",
            f"  : atomic_add({counter}, {k.slip('n', '1', '-n')});",
            f"t -= {start}u;",
        ],
    )
    at = k.slip(
        k.pick("t + i", "2 * (t + i)", "(t << 1) + i", "t + t + 2 * i + 1", f"{total} + t + i"),
        f"(t + i) << {lucky}",
        f"(t + i) * (1 + {lucky})",
        f"t + i * (1 + {lucky})",
        f"{lucky} ? {total - 1} - t - i : t + i",
        f"t + i + {lucky}",
        "t * n + i",
        "(t | 1) + i",
        "(char)(t + i + 126) - 126",
        "t - i + 1",
    )
    cell = f"{out}[{at}]"
    use = k.pick(
        [f"{cell} = w;"],
        [f"{cell} = 1;"],
        [f"{cell} += 1;"],
        [f"{seen}[gid] += {cell};"],
        [f"{seen}[gid] = atomic_inc(&{cell});"],
        [f"if ({cell} != 1)", f"  {cell} = 9;"],
        [f"{seen}[gid] = 9 / ({cell} {k.slip('+ 1', '- 1', f'- {lucky} * 3 + 1')});"],
        [f"if (t + i {k.pick('<', '!=', '>')} {k.pick(1, 2, total)})", f"  {cell} = w;"],
    )
    other = k.slip([], [f"{seen}[gid] = {out}[{k.random.randrange(2 * total)}];"])
    loop = block("for (uint i = 0; i < n; i++)", use)
    return k.at_most(4, ["uint n = v / 2 % 2 + 1;", *reserve, *loop]) + other


def lucky_branch(k: Writer) -> Lines:
    """A branch on the result of an atomic sets something up, and later code counts on it."""
    cell, out = k.buffer("cell", 1), k.buffer("out", k.items)
    tile = k.local("tile", k.size)
    k.claims += [f"{out}[{k.takers[0]}] == 1", f"{cell}[0] == {k.values[k.takers[-1]]}"]
    operation = k.pick("max", "xchg", "add", "or", "xor")
    test = k.pick("old == 0", "old < v", f"old != {k.values[k.takers[-1]]}", "old & 2")
    thing = k.pick("x", "two[1]", f"{tile}[lid]", f"{out}[gid]")
    setting = k.pick(f"{thing} = 1;", f"{thing} += 1;", f"{thing} = old;")
    otherwise = k.pick([], [], [f"{thing} = 1;"], [f"{thing} = 2;"], ["return;"] * (k.idioms == 1))
    use = k.slip(
        k.pick(f"{out}[gid] = {thing};", f"w = {thing};", f"{out}[gid] = 9 / ({thing} | 1);"),
        f"{out}[gid] = 9 / {thing};",
        f"{out}[gid + !{thing}] = 1;",
        f"{out}[gid] = in[{thing} ? gid : 99];",
    )
    body = [
        "uint x, two[2];",
        *k.slip([f"{thing} = 0;"], []),
        f"uint old = atomic_{operation}({cell}, v);",
        *when(test, [setting]),
        *block("else", otherwise),
        use,
    ]
    spread = k.pick(
        "work_group_reduce_add(w)", "sub_group_broadcast(w, 0)", "work_group_any(w & 1)"
    )
    return k.at_most(3, body) + k.pick([], [], [f"w = {spread};"], k.barrier())


def blind_updates(k: Writer) -> Lines:
    """Updates whose results are unused, and which may or may not commute."""
    cell, out = k.buffer("cell", [k.pick(0, 6)]), k.buffer("out", k.items)
    k.claims.append(f"{cell}[0] == {k.values[k.takers[-1]]}")
    updates = [
        f"atomic_{operation}({cell}, {k.pick('v', 'w', '1', '-v')});"
        for operation in ("add", "sub", "xchg", "xchg", "max", "min", "or", "and")
    ]
    updates += [f"atomic_max((volatile global int *){cell}, -(int)v);"]
    updates += [f"atomic_cmpxchg({cell}, {k.pick(0, 6)}, {k.pick('1', 'v')});"]
    updates += [f"atomic_store_explicit(ATOMIC({cell}), 1, {k.ordered('relaxed')});"]
    one, other = k.pick(*updates), k.pick(*updates)
    body = k.pick([one], [one, other], [f"if (v == {k.taker_value()})", one, "else", other])
    read = [*k.barrier("GLOBAL"), f"{out}[gid] = {cell}[0];", *k.trap(f"{cell}[0]", k.values)]
    return k.at_most(3 if k.idioms == 1 else 2, body) + read * (k.groups == 1)


def counting_sort(k: Writer) -> Lines:
    first = sum(k.values[taker] // 2 % 2 == 0 for taker in k.takers)
    starts = [0, k.slip(first, max(first - 1, 0), first + 1)]
    out = k.buffer("out", k.room(k.count))
    key = "v / 2 % 2"
    if k.chance(0.5):
        ticket = f"atomic_inc(&{k.buffer('next', starts)}[{key}])"
    else:
        counts = k.buffer("counts", 2)
        ticket = f"{k.buffer('starts', starts)}[{key}] + atomic_inc(&{counts}[{key}])"
        k.claims.append(f"{counts}[0] == {first}")
    body = [f"uint t = {ticket};", f"{out}[t] = w;", *k.trap("t", list(range(k.count)))]
    return k.contending(body)


def two_ended_list(k: Writer) -> Lines:
    length = k.room(k.count + k.pick(0, 1))
    out, front = k.buffer("out", length), k.buffer("front", 1)
    back = k.buffer("back", [length])
    from_back = k.slip(f"atomic_dec({back}) - 1", f"atomic_dec({back})", f"atomic_dec({front})")
    test, from_front = f"v < {k.taker_value()}", f"atomic_inc({front})"
    return k.contending(
        k.pick(
            [f"if ({test})", f"  {out}[{from_front}] = w;", "else", f"  {out}[{from_back}] = w;"],
            [f"{out}[{test} ? {from_front} : {from_back}] = w;"],
        )
    )


def two_tickets(k: Writer) -> Lines:
    """Each item draws twice. Tickets of two counters agree in the default order, and no other."""
    n, first = min(k.count, 3), k.buffer("count", 1)
    second = k.pick(first, k.buffer("count", 1))
    out, other = k.buffer("out", 2 * n), k.buffer("out", 2 * n)
    wrong = [f"{out}[u] = w;", f"{other}[t + t - u] = w;", f"{other}[(t + u) / 2] = w;"]
    body = [
        f"uint t = atomic_inc({first});",
        *["if (t == 0)", "  w++;"] * k.chance(0.2),
        f"uint u = atomic_inc({second});",
        f"{out}[t] = w;",
        k.slip(
            f"{other}[u] = {k.pick('w', 't', 'u - t')};", *wrong, f"{other}[u] = 9 / (t + 1 - u);"
        ),
    ]
    return k.at_most(3, body)


def barrier_under_ticket(k: Writer) -> Lines:
    counter, shared = k.buffer("count", 1), k.local("shared")
    tile, out = k.local("tile", k.size), k.buffer("out", k.items)
    last = k.groups - 1
    test = k.slip(
        k.pick(f"t == {last}", "t % 2 == 0", f"t < {k.groups}"),
        f"t == {last} || (t == 0 && gid == {k.items - 1})",
        f"t + (gid == 0) <= {last}",
        "t != lid",
    )
    exchange = [f"{tile}[lid] = w;", *k.barrier(), f"{out}[gid] = {tile}[(lid + 1) % {k.size}];"]
    return [
        *when("lid == 0", [f"{shared}[0] = atomic_inc({counter});"]),
        *k.barrier(),
        f"uint t = {shared}[0];",
        *when(test, exchange),
    ]


# Slots that are reserved once for many items


def reserve_for_group(k: Writer) -> Lines:
    count, base = k.local("count"), k.local("base")
    counter, out = k.buffer("count", 1), k.buffer("out", k.room(k.count))
    staged = k.local("staged", k.size)
    k.claims += [f"{counter}[0] == {k.count}", f"{out}[0] == {k.values[k.takers[0]]}"]
    amount = k.slip(f"{count}[0]", "1", f"{count}[0] - (grp == {k.groups - 1})", f"{count}[0] + 1")
    reserve = when(
        k.pick("lid == 0", f"lid == {k.size - 1}", f"lid == 0 && {count}[0] > 0"),
        [f"{base}[0] = atomic_add({counter}, {amount});"],
    )
    direct = k.contending(
        [
            f"{out}[{base}[0] + {k.slip('t', 'lid', 't + 1', 't / 2', 't + grp')}] = w;",
            *k.trap(k.pick("t", f"{base}[0]", f"({base}[0] + t)"), list(range(k.count))),
        ]
    )
    end = k.slip(f"{count}[0]", f"{count}[0] + 1", str(k.size))
    copied = [
        f"for (uint i = lid; i < {end}; i += {k.size})",
        f"  {out}[{base}[0] + i] = {staged}[i];",
    ]
    is_staged = k.chance(0.4)
    return [
        "uint t = 0;" if k.chance(0.5) else "uint t;",
        *when("lid == 0", [f"{count}[0] = 0;"]),
        *k.barrier(),
        *k.contending([f"t = atomic_inc({count});", *[f"{staged}[t] = w;"] * is_staged]),
        *k.barrier(),
        *reserve,
        *k.barrier(),
        *(copied if is_staged else direct),
    ]


def reserve_by_scan(k: Writer) -> Lines:
    few_sub_groups = k.groups * -(-k.size // k.sub_group) <= 4
    scope = k.pick("sub_group", "sub_group", "work_group") if few_sub_groups else "work_group"
    lane = "get_sub_group_local_id()" if scope == "sub_group" else "lid"
    counter, out = k.buffer("count", 1), k.buffer("out", k.room(k.count))
    k.claims += [f"{counter}[0] == {k.count}", f"{out}[0] == {k.values[k.takers[0]]}"]
    leader = k.slip(f"{lane} == 0", "lid == 0", f"{lane} == 1", f"{lane} == 0 && (v & 1)")
    share = f"base = {scope}_broadcast(base, 0);"
    amount = k.slip("total", "1", "total - (gid == 0)", "total & 1")
    return [
        f"uint rank = {scope}_scan_{k.slip('exclusive', 'inclusive')}_add(v & 1);",
        f"uint total = {scope}_reduce_add(v & 1);",
        k.pick("uint base = 0;", "uint base;"),
        *when(leader + k.pick("", " && total"), [f"base = atomic_add({counter}, {amount});"]),
        *k.slip([k.pick(share, share, f"base = {scope}_reduce_max(base);")], []),
        *k.contending([f"{out}[base + rank] = w;", *k.trap("base", list(range(k.count)))]),
    ]


def tile_by_ticket(k: Writer) -> Lines:
    """A group takes its number from a counter, in place of its id."""
    counter, shared = k.buffer("count", 1), k.local("shared")
    out = k.buffer("out", k.room(k.items))
    k.claims += [f"{out}[0] == {k.values[0]}", f"{counter}[0] == {k.groups}"]
    at = k.slip(f"t * {k.size} + lid", f"t * {k.size - 1} + lid", "t + lid", "t + gid - grp")
    return [
        *when("lid == 0", [f"{shared}[0] = atomic_inc({counter});"]),
        *k.barrier(),
        f"uint t = {shared}[0];",
        f"{out}[{at}] = {k.pick('w', f'in[{at}]')};",
        *k.slip([], [f"{out}[gid] += 1;"]),
        *k.trap("t", list(range(k.groups))),
    ]


# Numbers that agree in the default order


def numberings(k: Writer) -> tuple[Lines, list[str]]:
    """Statements that all items run, and names for numbers that then equal `gid` in the default
    order. In every order, each gives all items different numbers."""
    counter, count, shared = k.buffer("count", 1), k.local("count"), k.local("shared")
    lane = "get_sub_group_local_id()"
    for_item = [f"uint t = atomic_inc({counter});"], ["t"]
    second = f"uint u = atomic_inc({k.buffer('count', 1)});"
    twice = [*for_item[0], second], ["t", "u"]
    step = k.pick(1, k.size)
    base = [
        *when("lid == 0", [f"{shared}[0] = atomic_add({counter}, {step});"]),
        "barrier(LOCAL);",
        f"uint base = {shared}[0] * {k.size // step};",
    ]
    rank = [*when("lid == 0", [f"{count}[0] = 0;"]), "barrier(LOCAL);"]
    rank += [f"uint rank = atomic_inc({count});"]
    in_group = "(gid - lid + rank)"
    for_sub_group = [
        "uint base = 0;",
        *when(f"{lane} == 0", [f"base = atomic_add({counter}, get_sub_group_size());"]),
        "base = sub_group_broadcast(base, 0);",
    ]
    choices = [(base, ["(base + lid)"])]
    if k.items <= 4:
        choices += [for_item, for_item, (for_sub_group, [f"(base + {lane})"])]
        choices += [(rank, [in_group]), (rank + base, ["(base + rank)", "(base + lid)", in_group])]
    if k.items <= 3 and k.idioms == 1:
        choices.append(twice)
    return k.pick(*choices)


def coincidence(k: Writer) -> Lines:
    """Each array is indexed by one numbering. With another, only the default order is clean."""
    lines, names = numberings(k)
    spaces = [k.pick("global", "global", "local", "private") for _ in range(2)]
    arrays = [
        {
            "global": k.buffer("out", k.items),
            "local": k.local("tile", k.items),
            "private": f"mine{i}",
        }[space]
        for i, space in enumerate(spaces)
    ]
    indices = [k.pick("gid", *names, *names) for _ in arrays]
    early = [f"uint mine0[{k.items}], mine1[{k.items}];"]
    for array, index in zip(arrays, indices, strict=True):
        if index == "gid" and k.chance(0.5):
            early.append(f"{array}[gid] = {k.pick('v', '1', 'gid')};")
        else:
            early += k.slip([], [f"{array}[gid] = 2;"])
            lines = [*lines, f"{array}[{index}] = {k.pick('v', '1', 'gid', names[0])};"]
    for _ in range(k.pick(1, 2, 3)):
        which = k.pick(0, 1)
        index = indices[which]
        others = [name for name in ["gid", *names] if name != index]
        other = k.pick(*others)
        wrong = [other, other, f"min({index}, {other})", f"({index} + {other}) / 2"]
        wrong += [f"2 * {index} - {other}", f"({index} == {other} ? {index} : 0)"]
        lines += use_cell(k, arrays[which], k.slip(index, *wrong), spaces[which])
    agreement = f"{k.pick(*names)} {k.pick('!=', '<', '>')} gid"
    return early + lines + k.slip([], block("", k.fault(agreement)))


def use_cell(k: Writer, array: str, at: str, space: str) -> Lines:
    cell, seen = f"{array}[{at}]", k.buffer("seen", k.items)
    k.claims.append(f"{seen}[0] == {k.pick(0, 1, k.values[0])}")
    beside = f"{array}[({at}) / {k.size} * {k.size} + ({at} + 1) % {k.size}]"
    barrier = k.barrier("LOCAL" if space == "local" else "GLOBAL")
    uses = [
        [f"{cell} = w;"],
        [f"{cell} += 1;"],
        [f"{seen}[gid] = {cell};"],
        [f"{seen}[{at}] = {cell};"],
        [f"w = {cell};"],
        [*barrier, f"{seen}[gid] = {cell};"],
        k.slip([f"{seen}[gid] = 1;"], [f"{seen}[{cell} % {k.items}] = 1;"]),
        [f"if ({cell} == {k.pick('v', '1', 'gid')})", f"  {seen}[gid] = 1;"],
    ]
    if space != "private":
        uses += [[*barrier, f"{seen}[gid] = {beside};", *barrier]] * 2
        uses += [[f"{seen}[gid] = atomic_add(&{cell}, 1);"]]
    return k.pick(*uses)


def rounds(k: Writer) -> Lines:
    """Each group compacts twice, with a counter that goes on or is reset."""
    n = min(k.count, 3 if k.idioms == 1 else 2)
    is_local, is_reset = k.chance(0.6), k.chance(0.6)
    count = k.local("count") if is_local else f"({k.buffer('counts', k.groups)} + grp)"
    flags = "LOCAL" if is_local else "GLOBAL"
    out = k.buffer("out", 2 * n * k.groups)
    row = f"grp * {2 * n}" + k.pick("", f" + round * {n}") * is_reset
    reset = when("lid == 0" + " && round == 0" * (not is_reset), [f"{count}[0] = 0;"])
    at = k.slip("t", "t + (round && t == 0 && lid)", "(round ? last : t)", "t + t - last")
    body = [f"t = atomic_inc({count});", "last = round ? last : t;", f"{out}[{row} + {at}] = w;"]
    turn = [*reset, *k.barrier("LOCAL | GLOBAL"), *k.at_most(n, body), *k.barrier(flags)]
    return ["uint t = 0, last = 0;", *block("for (uint round = 0; round < 2; round++)", turn)]


# Queues


def task(k: Writer, tasks: int, at: str, width: int = 1) -> tuple[Lines, Lines]:
    """The work on element `at` of a queue's task `t`, and what follows the loop."""
    length = tasks * width
    jobs = k.buffer("jobs", k.random.sample(range(length), length))
    out, sums = k.buffer("out", k.room(length)), k.buffer("sums", k.items)
    k.claims += [f"{out}[0] != 0", f"{sums}[0] == 0", f"{sums}[0] == {sum(range(length))}"]
    to = k.slip(at, f"({at}) / 2", "done", f"{at} + (done == 1)", f"({at} + gid) % {length}")
    work = k.pick(
        [f"{out}[{to}] = {jobs}[{at}] + 1;"],
        [f"{out}[{to}] = {jobs}[{at}] + 1;"],
        [f"{out}[{to}] = {k.pick('w', 'done + 1', 'sum + 1')};"],
        [f"{out}[{jobs}[{to}]] += 1;"],
        [f"if ({jobs}[{at}] & 1)", f"  {out}[{to}] = 1;"],
        [f"for (uint i = 0; i <= {jobs}[{at}]; i++)", f"  {out}[{to}] += i;"],
    )
    work += [f"sum += {jobs}[{at}];", "done++;", *k.trap(k.pick("t", "done"), list(range(tasks)))]
    after = k.pick(
        [],
        [],
        [f"atomic_add({sums}, sum);"],
        [f"{sums}[gid] = {k.pick('sum', 'done', 't', 'v')};"],
        [f"{sums}[gid] = 12 / (done + {k.slip('1', '0', '(gid == 0)', '(gid != 0)')});"],
        [f"uint log[{k.slip(tasks + 1, tasks)}];", "log[done] = 1;"],
        ["w = sum;"],
    )
    return work, after + k.trap(k.pick("t", "done"), list(range(tasks + 2)))


def item_queue(k: Writer) -> Lines:
    tasks, head = k.pick(1, 2, 3) if k.idioms == 1 else 2, k.buffer("head", 1)
    work, after = task(k, tasks, "t")
    pop = k.pick(f"atomic_inc({head})", f"take({head})", f"atomic_add({head}, 1)")
    more = k.slip(f"< {tasks}", f"<= {tasks}", f"< {tasks} + (v == {k.taker_value()})")
    work += k.slip([], when(f"v == {k.taker_value()}", ["break;"]), when("t == 0", ["break;"]))
    loop = k.pick(
        block(f"while ((t = {pop}) {more})", work),
        block(f"for (t = {pop}; t {more}; t = {pop})", work),
        block("for (;;)", [f"t = {pop};", f"if (!(t {more}))", "  break;", *work]),
        block("for (uint turn = 0; turn < 2; turn++)", [f"t = {pop};", *when(f"t {more}", work)]),
    )
    return k.at_most(3 if k.idioms == 1 else 2, ["uint t, sum = 0, done = 0;", *loop, *after])


def group_queue(k: Writer) -> Lines:
    tasks = 1 if k.groups > 3 else k.pick(2, 3) if k.groups < 3 else 2
    head, shared = k.buffer("head", 1), k.local("shared")
    step = k.pick(1, k.size)
    work, after = task(k, tasks, f"t * {k.size // step} + lid", k.size)
    pop = when("lid == 0", [f"{shared}[0] = atomic_add({head}, {k.slip(step, step + 1)});"])
    fetch = k.pick(
        [*pop, *k.barrier(), f"t = {shared}[0];", *k.barrier()],
        [*pop, f"t = work_group_broadcast(lid ? 0 : {shared}[0], 0);"],
    )
    more = k.slip(f"t < {tasks * step}", f"t + lid < {tasks * step}", f"t <= {tasks * step}")
    loop = k.pick(
        block("for (;;)", [*fetch, f"if (!({more}))", "  break;", *work]),
        [*fetch, *block(f"while ({more})", [*work, *fetch])],
    )
    return ["uint t, sum = 0, done = 0;", *loop, *after]


# The last to arrive


def by_luck(k: Writer, statement: str) -> Lines:
    """The statement, unless an atomic gives one of the items a certain result."""
    luck = k.buffer("luck", 1)
    result = k.pick(f"atomic_max({luck}, v)", f"atomic_xchg({luck}, v)", f"atomic_add({luck}, v)")
    return [f"if ({result} != {k.values[k.takers[-1]]})", f"  {statement}"]


def arrival(k: Writer, counter: str, last: str) -> tuple[Lines, Lines]:
    """Statements that set `last`, and those with which the last one starts."""
    fence = "atomic_work_item_fence({}, {});"
    before: Lines = []
    after: Lines = []
    order = k.slip(k.pick("acq_rel", "acq_rel", "seq_cst"), "release", "acquire", "relaxed")
    style = k.pick("update", "update", "fences", "acquire fence")
    if style != "update":
        acquire = fence.format(k.slip("GLOBAL", "LOCAL"), k.ordered("acquire"))
        after, order = k.slip([acquire], [], by_luck(k, acquire)), "release"
    if style == "fences":
        release = fence.format(k.slip("GLOBAL", "LOCAL"), k.ordered("release"))
        before, order = (
            k.slip([release], [], ["mem_fence(GLOBAL);"], by_luck(k, release)),
            "relaxed",
        )
    update = f"atomic_fetch_add_explicit(ATOMIC({counter}), 1, {k.ordered(order)})"
    test = k.slip(f"t == {last}", f"t + 1 >= {last}", f"t + 1 == {last}", f"gid + 1 == {k.items}")
    return [*before, f"t = {update};", f"last = {test};"], after


def last_item(k: Writer) -> Lines:
    done, sums, total = k.buffer("done", 1), k.buffer("sums", k.items), k.buffer("total", 1)
    arrive, acquire = arrival(k, done, str(k.count - 1))
    whole = sum(k.values[taker] for taker in k.takers)
    k.claims += [f"{total}[0] == {whole}", f"{total}[0] == {k.values[k.takers[-1]]}"]
    publish = [f"{sums}[gid] = w;"]
    finish = k.pick(
        [f"for (uint i = 0; i < {k.items}; i++)", f"  {total}[0] += {sums}[i];"],
        [f"{total}[0] = {sums}[{k.takers[0]}] + {k.pick('0', 'v', 'gid', 't')};"],
        [f"{total}[0] = {sums}[gid];", f"{sums}[{k.takers[0]}] = 0;"],
    )
    reset = k.pick([], [], [f"{done}[0] = 0;"], [f"atomic_xchg({done}, 0);"])
    late = [f"if (gid == {k.takers[-1]})", f"  {sums}[gid] += 1;"]
    body = [
        "uint t, last;",
        *k.slip(publish + arrive, arrive + publish, publish + arrive + late),
        *when("last", [*acquire, *finish, *reset, *k.trap("t", [k.count - 1])]),
        *k.slip([], [f"w = {total}[0];"], when(f"gid == {k.takers[-1]}", [f"w = {total}[0];"])),
    ]
    return k.contending(body)


def last_group(k: Writer) -> Lines:
    """All items publish, and the whole last group reads. There may be two counters."""
    span = 2 if k.groups == 4 and k.chance(0.6) else k.groups
    done, flag = k.buffer("done", 2), k.local("flag")
    sums, total = k.buffer("sums", k.items), k.buffer("total", k.items)
    arrive, acquire = arrival(k, f"&{done}[grp / {span}]", str(span - 1))
    k.claims += [f"{total}[0] == {sum(k.values[: span * k.size : k.size])}", f"{total}[0] != 0"]
    first = k.slip(f"grp / {span} * {span}", "0")
    to = k.pick(f"grp / {span} * {k.size} + lid", "gid")
    finish = [
        f"for (uint i = {first}; i < {first} + {span}; i++)",
        f"  {total}[{to}] += {sums}[i * {k.size} + lid];",
    ]
    late = when(f"gid == {k.items - 1}", [f"{sums}[gid] += 1;"])
    leader = ["uint t, last;", *arrive, *when("last", acquire), f"{flag}[0] = last;"]
    return [
        f"{sums}[gid] = w;",
        *k.barrier("GLOBAL"),
        *when(k.pick("lid == 0", f"lid == {k.size - 1}"), leader),
        *k.barrier("LOCAL | GLOBAL"),
        *when(k.slip(f"{flag}[0]", f"{flag}[0] || grp == {k.groups - 1}"), finish),
        *k.slip([], late),
    ]


# Claims and retry loops


def claim(k: Writer) -> Lines:
    places = k.pick(1, 2)
    owner, out = k.buffer("owner", places), k.buffer("out", k.room(places))
    won = k.buffer("won", k.items)
    k.claims += [f"{out}[0] == {k.values[k.takers[0]]}", f"{won}[{k.takers[-1]}] == 0"]
    cell, mark = f"&{owner}[key]", k.slip(k.pick("1", "v", "gid + 1"), "gid", "v / 2 % 2")
    wins = k.pick(
        f"atomic_cmpxchg({cell}, 0, {mark}) == 0",
        f"atomic_cmpxchg({cell}, 0, {mark}) == 0",
        f"atomic_xchg({cell}, {mark}) == 0",
        f"!(atomic_or({owner}, 1 << key) & {k.slip('1 << key', '1', '2 << key')})",
        f"atomic_inc({cell}) {k.slip('== 0', '<= 1', '!= 1')}",
        f"atomic_max({cell}, {mark}) == 0",
    )
    prize = k.pick(
        [f"{out}[key] = w;"],
        [f"{out}[key] = key + 1;"],
        [f"{out}[key] += 1;", f"{won}[gid] = 1;"],
        [f"{out}[atomic_inc({k.buffer('count', 1)})] = {k.pick('key', 'w')};"],
    )
    give_up = k.slip([], [f"atomic_xchg({cell}, 0);"], [f"{owner}[key] = 1;"])
    consolation = k.pick([], [f"{won}[gid] = 2;"], k.trap("1", [1]))
    return k.contending(
        [
            f"uint key = v / 2 % {places};",
            *when(wins, [*prize, *k.trap("1", [1]), *give_up]),
            *block("else", k.slip(consolation, [f"w = {out}[key];"], [f"{won}[0] = 1;"])),
        ]
    )


def hash_insert(k: Writer) -> Lines:
    slots = min(k.count, 4) + k.pick(0, 1, 2)
    keys, values = k.buffer("keys", slots), k.buffer("values", k.room(slots))
    k.claims += [f"{keys}[0] != 0", f"{values}[0] == 0"]
    are_distinct = k.chance(0.6)
    key = k.slip("v", "v / 8 + 1", "v / 8") if are_distinct else "v / 8 + 1"
    store = f"{values}[at] = w;"
    insert = k.pick(
        when("old == 0", [store, "break;"]) + when("old == key", ["break;"]),
        when("old == 0 || old == key", [f"atomic_add(&{values}[at], 1);", "break;"]),
        when("old == 0 || old == key", [store if are_distinct else ";", "break;"]),
    )
    probe = [
        f"uint old = atomic_cmpxchg(&{keys}[at], 0, key);",
        *k.trap(k.pick("at", "old"), [*range(slots), k.taker_value()]),
        *insert,
        *k.slip([], [f"w += {values}[at];"], [f"w += {keys}[at];"]),
        k.slip(f"at = (at + 1) % {slots};", "at++;", f"at = (at + 1) % {slots + 1};"),
    ]
    head = k.pick("for (;;)", f"for (uint tries = 0; tries < {k.pick(2, slots)}; tries++)")
    start = f"uint key = {key}, at = key / 2 % {k.pick(2, slots)};"
    return k.at_most(4, [start, *block(head, probe), *["w = at;"] * k.chance(0.2)])


def retry_loop(k: Writer) -> Lines:
    cell, out = k.buffer("cell", 1), k.buffer("out", k.items)
    crowd = 3 if k.idioms == 1 else 2
    amounts = [k.values[taker] for taker in k.takers[:crowd]]
    k.claims += [f"{cell}[0] == {value}" for value in (sum(amounts), max(amounts), len(amounts))]
    change = k.pick(
        "old + w",
        "old + 1",
        "old * 3 + w",
        "max(old, w)",
        "as_uint(as_float(old) + 0.1f * w)",
        f"old + 60 / (old + {k.slip('1', f'1 - {amounts[-1]}', '(gid != 0)')})",
    )
    load = f"atomic_load_explicit(ATOMIC({cell}), memory_order_relaxed)"
    first = k.slip(k.pick("0", load, f"atomic_add({cell}, 0)"), f"{cell}[0]")
    possible = [0, 1, 2, *amounts]
    turn = [*k.trap("old", possible), *k.slip([], ["tries++;"], [f"{out}[0] = old;"])]
    # A weak one may fail for ever, which has no end of executions if a failed turn does anything.
    strength = k.pick("strong", "strong" if turn else "weak")
    swap = (
        f"atomic_compare_exchange_{strength}_explicit(ATOMIC({cell}), &old, {change}, "
        f"memory_order_relaxed, {k.ordered('relaxed')})"
    )
    legacy = [
        k.slip("old = seen;", ";", "old = seen & ~2;"),
        *turn,
        f"seen = atomic_cmpxchg({cell}, old, {change});",
    ]
    raise_to = [f"seen = atomic_cmpxchg({cell}, old, w);", "if (seen == old)", "  break;"]
    loop = k.pick(
        [*block("do", legacy), "while (seen != old);"],
        [*block("do", legacy), "while (seen != old);"],
        [*block("do", legacy), f"while (seen != old && ++tries < {k.pick(1, 2, 3)});"],
        block(f"while (!{swap})", turn),
        block("while (old < w)", [*turn, *raise_to, "old = seen;"]),
        [f"old = add_float({cell}, {k.pick('0.1f * w', '1', 'w')});"],
    )
    after = k.pick(
        [],
        [],
        [f"{out}[gid] = {k.pick('old', 'tries')};"],
        [f"{out}[{k.slip('gid', f'old % {k.items}', f'gid + tries * {k.items}')}] = w;"],
        k.trap("old", possible),
        ["w = old;"],
    )
    return k.at_most(crowd, [f"uint seen = {first}, old = seen, tries = 0;", *loop, *after])


def extremum(k: Writer) -> Lines:
    operation, start, better = k.pick(("min", 99, "<"), ("max", 0, ">"))
    best, flags = k.buffer("best", [start]), k.buffer("flags", k.items)
    amounts = [k.values[taker] for taker in k.takers]
    k.claims += [f"{best}[0] == {min(amounts)}", f"{flags}[{k.takers[0]}] == 1", f"{flags}[0] != 0"]
    improved = k.pick(
        [f"{flags}[gid] = 1;"],
        [f"atomic_or({flags}, 1);"],
        [f"atomic_inc({flags});"],
        [f"{k.buffer('out', k.room(k.count))}[atomic_inc({flags})] = gid;"],
    )
    body = [
        f"uint old = atomic_{operation}({best}, w);",
        *when(f"w {better} old", k.slip(improved, [f"{flags}[0] = gid;"])),
        *k.trap("old", [start, *amounts]),
    ]
    return k.at_most(4, body)


def allowed_race(k: Writer) -> Lines:
    flag, other = k.buffer("flag", 2), k.buffer("out", k.items)
    k.allowances.append(f"data_race {k.slip(flag, other)}")
    k.claims += [f"{flag}[0] == 1", f"{flag}[0] == {k.values[k.takers[-1]]}", f"{flag}[0] != 0"]
    value = k.pick("1", "1", "w", "grp + 1")
    write = k.pick(
        [f"{flag}[0] = {value};"],
        [f"{flag}[0] = {value};"],
        [f"{flag}[v / 2 % 2] = {value};"],
        [f"if (v > {k.taker_value()})", f"  {flag}[0] = 1;", "else", f"  {flag}[0] = {value};"],
        [f"if (!{flag}[0])", f"  {flag}[0] = {value};"],
        [f"{flag}[0] += 1;"],
        [f"((global uchar *){flag})[v / 2 % 2] = {value};"],
    )
    possible = [0, 1, k.taker_value()]
    read = k.pick(
        [],
        [],
        [f"{other}[gid] = {flag}[0];"],
        [f"w = {flag}[0];"],
        k.trap(f"{flag}[0]", possible),
    )
    read = k.slip(
        read, [f"{other}[{flag}[0] % {k.items}] = 1;"], [f"{other}[gid] = 9 / {flag}[0];"]
    )
    if k.chance(0.3):
        return [*k.at_most(3, write), *k.barrier("GLOBAL"), *when("gid == 0", read)]
    return k.at_most(3 if k.idioms == 1 else 2, write + read)


IDIOMS: list[Callable[[Writer], Lines]] = [
    *[compaction, coincidence] * 5,
    *[read_back, varying_sizes, counting_sort, two_ended_list, two_tickets, barrier_under_ticket],
    *[reserve_for_group, reserve_by_scan, item_queue, group_queue, last_item, last_group] * 2,
    *[claim, hash_insert, retry_loop, allowed_race] * 2,
    *[tile_by_ticket, extremum, rounds, blind_updates],
    *[odd_range, lucky_branch] * 2,
]


def write(k: Writer, name: str) -> OrderedKernel:
    idioms = [k.pick(*IDIOMS) for _ in range(k.idioms)]
    body = [line for idiom in idioms for line in block("", idiom(k))]
    if k.chance(0.3):
        body.append(f"{k.buffer('last', k.items)}[gid] = w;")
    condition = None
    if k.claims and k.chance(0.35):
        condition = f"{k.pick('forall', 'forall', 'exists', 'not exists')} ({k.pick(*k.claims)})"
    directives = [
        f"// @Kernel: {name}",
        f"// @Launch: global={k.items} local={k.size} subgroup={k.sub_group}",
        f"// @Input: {', '.join(k.inputs)}",
        *(f"// @Allow: {allowance}" for allowance in k.allowances),
    ]
    start = [
        "uint gid = get_global_id(0), lid = get_local_id(0), grp = get_group_id(0);",
        "uint v = in[gid], w = v;",
    ]
    code = block(f"kernel void {name}({', '.join(k.parameters)})", k.locals + start + body)
    return OrderedKernel(name, directives, condition, code, k.cells)


def ordered_kernel(seed: int, most: int = 8) -> OrderedKernel:
    """The kernel `k<seed>`. One in ten or so has `most` contenders, if its launch is that large."""
    sound = Writer(seed, most, None)
    kernel = write(sound, f"k{seed}")
    if seed % 2 == 0:
        return kernel
    # Many slips are in a variant that was not picked, and change nothing.
    for slip_at in Random(f"slip {seed}").sample(range(sound.slips_met), sound.slips_met):
        slipped = write(Writer(seed, most, slip_at), kernel.name)
        if slipped != kernel:
            return slipped
    return kernel
