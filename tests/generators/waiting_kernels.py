"""Seeded random kernels whose work-groups wait for each other, and what they do on a small device.

Every write is an update, and a load only waits for a counter that never falls. So the memory model
adds nothing to the interleavings, and a search of those is a complete reference.
"""

import math
import random
from dataclasses import dataclass

HEADER = """#define ORDER memory_order_relaxed, memory_scope_device
#define ADD(i, n) atomic_fetch_add_explicit(&a[i], n, ORDER)
#define ACQUIRE(i, n) atomic_exchange_explicit(&a[i], n, memory_order_acq_rel, memory_scope_device)
#define SWAP(i, e, n) \\
  atomic_compare_exchange_strong_explicit(&a[i], &e, n, memory_order_relaxed, ORDER)
"""
COUNTERS, INSIDE, LOCK = (0, 1), 2, 3
MOST_ORDERS = 40


@dataclass(frozen=True)
class Guard:
    """Whether the group's id, or its last ticket, equals a number."""

    subject: str
    number: int
    is_equal: bool

    def holds(self, group: int, ticket: int) -> bool:
        return ((ticket if self.subject == "t" else group) == self.number) == self.is_equal

    def __str__(self) -> str:
        return f"if ({self.subject} {'==' if self.is_equal else '!='} {self.number}) "


@dataclass(frozen=True)
class Step:
    """`number` is what is added, or what a counter must reach. With none, that is the ticket."""

    kind: str
    guard: Guard | None
    place: int = 0
    number: int | None = None
    compares: bool = False

    def __str__(self) -> str:
        bound = "t" if self.number is None else self.number
        texts = {
            "add": f"ADD({self.place}, {self.number});",
            "ticket": f"t = ADD({self.place}, 1);",
            "load": f"for (int n = {bound}; atomic_load_explicit(&a[{self.place}], ORDER) < n;);",
            "poll": f"for (int n = {bound}; ADD({self.place}, 0) < n;);",
            "lock": f"while (ACQUIRE({LOCK}, 1));",
            "unlock": f"ACQUIRE({LOCK}, 0);",
            "fault": "out[1] = 1;",
        }
        if self.compares:
            texts["lock"] = f"for (int e = 0; !SWAP({LOCK}, e, 1); e = 0);"
            texts["ticket"] = f"{{ int e = 0; while (!SWAP({self.place}, e, e + 1)); t = e; }}"
        return f"{self.guard or ''}{texts[self.kind]}"


@dataclass(frozen=True)
class WaitingKernel:
    name: str
    groups: int
    items: int
    steps: tuple[Step, ...]

    def __str__(self) -> str:
        """With two items in a group, they take the steps in turn."""
        body = [str(step) for step in self.steps]
        start = "int t = 0;"
        if self.items > 1:
            meet = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
            start = f"local int t; if (get_local_id(0) == 0) t = 0; {meet}"
            body = [f"if (get_local_id(0) == {i % 2}) {s} {meet}" for i, s in enumerate(body)]
        return "\n".join(
            [
                f"// @Kernel: {self.name}",
                f"// @Launch: global={self.groups * self.items} local={self.items}",
                "// @Input: a = zeros(4), out = zeros(1)",
                f"kernel void {self.name}(global atomic_int *a, global int *out) {{ {start}",
                *body,
                "}\n",
            ]
        )


def count_orders(kernel: WaitingKernel) -> int:
    """An estimate of the orders of its updates."""
    orders = math.factorial(kernel.groups) ** sum(step.kind == "lock" for step in kernel.steps)
    for place in (*COUNTERS, INSIDE):
        updates = [
            s for s in kernel.steps if s.place == place and s.kind in ("add", "ticket", "poll")
        ]
        counts = [
            sum(not s.guard or s.guard.holds(g, g) for s in updates) for g in range(kernel.groups)
        ]
        orders *= math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))
    return int(orders)


def waiting_kernel(seed: int) -> WaitingKernel:
    dice = random.Random(seed)
    while count_orders(kernel := draw_kernel(f"k{seed}", dice)) > MOST_ORDERS:
        pass
    return kernel


def draw_kernel(name: str, dice: random.Random) -> WaitingKernel:
    groups = dice.choice([2, 3, 3, 3, 3, 4, 4, 4])
    subjects = dice.choice([["t"], ["get_group_id(0)"], ["t", "get_group_id(0)"]])

    def guard(chance: float) -> Guard | None:
        made = Guard(dice.choice(subjects), dice.randrange(groups), dice.random() < 0.6)
        return made if dice.random() < chance else None

    def part() -> list[Step]:
        counter, wait = dice.choice(COUNTERS), dice.choice(["load", "load", "poll"])
        arrival = Step("add", guard(0.3), counter, 1)
        bound = dice.randint(1, groups - (arrival.guard is not None))
        owner, compares = guard(0.3), dice.random() < 0.4
        overlap = [Step("ticket", None, INSIDE), Step("add", None, INSIDE, -1)]
        signal = Step("add", Guard("get_group_id(0)", dice.randrange(groups), True), counter, 1)
        parts = [
            [arrival, Step(wait, guard(0.6), counter, bound)],
            [Step(wait, guard(1), counter, dice.randint(1, 2)), arrival],
            [
                Step("ticket", None, 1 - counter, compares=compares),
                Step(wait, None, counter),
                arrival,
            ],
            [Step("lock", owner, compares=compares), Step("unlock", owner)],
            overlap,
            [*overlap, signal, Step("load", Guard("t", dice.randint(0, 2), True), counter, 1)],
        ]
        return dice.choice(parts)

    steps = part()
    place = dice.choice([0, len(steps), len(steps), 1])
    steps[place:place] = part() if dice.random() < 0.7 else []
    if dice.random() < 0.3:
        steps.append(Step("fault", Guard("t", dice.randrange(groups), True)))
    return WaitingKernel(name, groups, dice.choice([1, 1, 2]), tuple(steps))


# For each group, its next step and its ticket, or None before it starts; and then the memory.
State = tuple[tuple[tuple[int, int] | None, ...], tuple[int, ...]]


def take_step(kernel: WaitingKernel, state: State, group: int, kinds: set[str]) -> State | None:
    """None if the group waits."""
    places, memory = list(state[0]), list(state[1])
    index, ticket = places[group] or (0, 0)
    step = kernel.steps[index]
    kind = step.kind if not step.guard or step.guard.holds(group, ticket) else "nothing"
    bound = ticket if step.number is None else step.number
    if (kind in ("load", "poll") and memory[step.place] < bound) or (
        kind == "lock" and memory[LOCK]
    ):
        return None
    if kind == "ticket":
        ticket, bound = memory[step.place], 1
    if kind in ("ticket", "add"):
        memory[step.place] += bound
    elif kind in ("lock", "unlock"):
        memory[LOCK] = int(kind == "lock")
    elif kind == "fault":
        kinds.add("out_of_bounds")
    places[group] = (index + 1, ticket)
    return tuple(places), tuple(memory)


def faults_with(kernel: WaitingKernel, slots: int) -> set[str]:
    """The kinds of finding in any interleaving and order of starts, with this many slots."""
    kinds: set[str] = set()
    pending: list[State] = [((None,) * kernel.groups, (0, 0, 0, 0))]
    seen = set(pending)
    while pending:
        places, memory = state = pending.pop()
        resident = [g for g, at in enumerate(places) if at and at[0] < len(kernel.steps)]
        moves = [move for g in resident if (move := take_step(kernel, state, g, kinds))]
        for g, at in enumerate(places):
            if at is None and len(resident) < slots:
                moves.append(((*places[:g], (0, 0), *places[g + 1 :]), memory))
        if resident and not moves:
            kinds.add("deadlock")
        pending += set(moves) - seen
        seen.update(moves)
    return kinds
