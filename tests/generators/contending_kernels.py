"""Seeded random kernels built from locks, counters and flags, which are right or nearly so.

Now and then an order or a scope is too weak, or a statement is outside its lock. So the stateful
search gets many kernels that it should prove clean, and many that it must not.
"""

from random import Random

HEADER = """\
// @Options: -cl-std=CL2.0
#define A(i) (&a[i])
"""

LAUNCHES = [(2, 1), (2, 2), (3, 1), (3, 1), (3, 3), (4, 2)]
WORDS = 8
FENCE = "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, {});"


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = Random(f"contenders {seed}")
        self.items, self.group = self.random.choice(LAUNCHES)
        self.sloppiness = self.random.choice([0, 0, 0.08, 0.2])
        self.uses_fences = self.random.random() < 0.25
        self.id = self.random.choice(["get_global_id(0)"] * 2 + ["get_group_id(0)", "0"])
        self.free_words = list(range(WORDS))

    def slips(self) -> bool:
        return self.random.random() < self.sloppiness

    def word(self) -> str:
        return f"A({self.free_words.pop(0)})"

    def exactly(self, order: str) -> str:
        scope = "work_group" if self.slips() and self.slips() else "device"
        return f"memory_order_{'relaxed' if self.slips() else order}, memory_scope_{scope}"

    def ordered(self, order: str) -> str:
        return self.exactly("relaxed" if self.uses_fences else order)

    def fence(self, order: str) -> list[str]:
        return [FENCE.format(self.exactly(order))] if self.uses_fences and not self.slips() else []

    def load(self, word: str, order: str) -> str:
        return f"atomic_load_explicit({word}, {self.ordered(order)})"

    def update(self, operation: str, word: str, value: object, order: str) -> str:
        return f"atomic_{operation}_explicit({word}, {value}, {self.ordered(order)})"

    def work(self) -> list[str]:
        return self.random.choice(
            [
                ["g[0] += 1;"],
                ["g[0] = g[0] * 3 + id + 1;"],
                ["if (g[1] == 0)", "  g[1] = id + 1;"],
                [f"g[1] = {self.update('fetch_add', f'A({WORDS})', 1, 'relaxed')} + id;"],
                [f"g[1] += {self.load(f'A({WORDS})', 'relaxed')};"],
                [f"{self.update('store', f'A({WORDS})', 'id + 1', 'relaxed')};"],
            ]
        )

    def guarded(self, enter: list[str], leave: str) -> list[str]:
        inside = [*self.fence("acquire"), *self.work(), *self.fence("release")]
        return [*enter, *inside, leave + ";", *(self.work() if self.slips() else [])]

    def spin_lock(self) -> list[str]:
        lock = self.word()
        success, scope = self.ordered("acquire").split(", ")
        swap = (
            f"atomic_compare_exchange_{self.random.choice(['strong', 'weak'])}_explicit"
            f"({lock}, &e, 1, {success}, memory_order_relaxed, {scope})"
        )
        enter = self.random.choice(
            [
                ["do e = 0;", f"while (!{swap});"],
                [f"while ({self.update('exchange', lock, 1, 'acquire')});"],
            ]
        )
        leave = self.random.choice([("store", 0), ("exchange", 0), ("fetch_sub", 1)])
        return self.guarded(enter, self.update(leave[0], lock, leave[1], "release"))

    def ticket_lock(self) -> list[str]:
        issued, serving = self.word(), self.word()
        enter = [
            f"e = {self.update('fetch_add', issued, 1, 'relaxed')};",
            f"while ({self.load(serving, 'acquire')} {self.random.choice(['!=', '<'])} e);",
        ]
        leave = self.random.choice([("store", "e + 1"), ("fetch_add", "1")])
        step = leave[1] + " + 1" * self.slips()
        return self.guarded(enter, self.update(leave[0], serving, step, "release"))

    def arrival(self) -> tuple[list[str], str, str]:
        count = self.word()
        before = ["g[2 + id] = id + 1;"] if self.id == "get_global_id(0)" else []
        return before + self.fence("release"), count, self.update("fetch_add", count, 1, "acq_rel")

    def grid_barrier(self) -> list[str]:
        before, count, arrive = self.arrival()
        goal = self.items + self.slips() * self.random.choice([-1, 1])
        wait = f"while ({self.load(count, 'acquire')} < {goal});"
        return [*before, arrive + ";", wait, *self.fence("acquire"), "e = g[2] + g[3];"]

    def last_one_out(self) -> list[str]:
        before, _, arrive = self.arrival()
        test = f"if ({arrive} == {self.items - 1 - self.slips()}) {{"
        return [*before, test, *self.fence("acquire"), "g[1] = g[2] + g[3] + id;", "}"]

    def body(self) -> list[str]:
        parts = [self.spin_lock, self.ticket_lock, self.grid_barrier, self.last_one_out]
        lines = [f"int id = {self.id}, e = 0;", *self.random.choice(parts)()]
        if self.items < 4 and self.random.random() < 0.5:
            lines += ["barrier(CLK_GLOBAL_MEM_FENCE);"] * (self.group > 1 and not self.slips())
            lines += self.random.choice(parts)()
        return lines


def contending_kernel(seed: int) -> str:
    """The kernel `k<seed>` with its directives. A file of them starts with HEADER."""
    writer = Writer(seed)
    lines = [
        f"// @Kernel: k{seed}",
        f"// @Launch: global={writer.items} local={writer.group}",
        f"// @Input: g = zeros(8), a = zeros({WORDS + 1})",
        f"// @Output: exists (g[0] == 0 or g[1] == 0 or a[{WORDS}] == 0)",
        f"kernel void k{seed}(global int *g, global atomic_int *a) {{",
        *(f"  {line}" for line in writer.body()),
        "}\n",
    ]
    return "\n".join(lines)
