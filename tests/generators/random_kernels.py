"""Seeded random OpenCL kernels that are small enough for the general search.

Each access is on a line of its own. An item folds what it reads into `r`, which it stores in `out`
at the end, so that outcomes tell executions apart.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

GLOBAL_WORDS = 3
LOCAL_WORDS = 2

# Items in all, in a work-group, and in a sub-group.
LAUNCHES = [(2, 1, 1), (2, 2, 1), (2, 2, 2), (3, 1, 1), (3, 3, 2), (3, 2, 2), (4, 2, 1), (4, 4, 2)]

LOAD_ORDERS = ["relaxed", "acquire", "seq_cst"]
STORE_ORDERS = ["relaxed", "release", "seq_cst"]
ALL_ORDERS = ["relaxed", "acquire", "release", "acq_rel", "seq_cst"]
SCOPES = ["sub_group", "work_group", "device", "all_svm_devices"]
GLOBAL, LOCAL = "CLK_GLOBAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE"
FLAGS = [GLOBAL, LOCAL, f"{GLOBAL} | {LOCAL}"]
UPDATES = ["fetch_add", "fetch_sub", "fetch_or", "fetch_xor", "fetch_max", "exchange"]

HEADER = """\
// @Options: -cl-std=CL2.0
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define G(i) ((global atomic_int *)&g[i])
#define L(i) ((local atomic_int *)&l[i])
"""

Lines = list[str]


@dataclass(frozen=True)
class Word:
    array: str
    index: str

    @property
    def plain(self) -> str:
        return f"{self.array}[{self.index}]"

    @property
    def atomic(self) -> str:
        return f"{self.array.upper()}({self.index})"

    def part(self, kind: str, index: int) -> str:
        space = "global" if self.array == "g" else "local"
        return f"(({space} {kind} *)&{self.plain})[{index}]"


class Writer:
    """Writes one kernel. Its style is chosen first, so that its statements tend to interact."""

    def __init__(self, seed: int) -> None:
        self.random = random = Random(f"kernel {seed}")
        self.items, self.group, self.sub_group = random.choice(LAUNCHES)
        words = [Word("g", str(i)) for i in range(GLOBAL_WORDS)]
        if self.group > 1:
            words += [Word("l", str(i)) for i in range(LOCAL_WORDS)]
        self.words = random.sample(words, random.choice([1, 2, 2, 2, 3]))
        self.usual_scope = random.choices(SCOPES, weights=(1, 3, 8, 1))[0]
        self.mixes_scopes = random.random() < 0.25
        self.strength = random.choice([None, None, None, 0, 1, 1, 2])
        self.plainness = random.choice([0, 0, 1, 1, 4])
        self.has_bytes = random.random() < 0.2
        self.loops_left = 2

    def word(self) -> Word:
        word = self.random.choice(self.words)
        index = self.random.choices([word.index, "r & 1", "id"], weights=(30, 1, 1))[0]
        return Word(word.array, index)

    def scope(self) -> str:
        scope = self.random.choice(SCOPES) if self.mixes_scopes else self.usual_scope
        return f"memory_scope_{scope}"

    def order(self, orders: list[str]) -> str:
        if self.strength is None:
            return f"memory_order_{self.random.choice(orders)}"
        return f"memory_order_{(orders[0], orders[-2], orders[-1])[self.strength]}"

    def value(self) -> str:
        return self.random.choices(["1", "2", "id + 1", "r + 1", "0"], weights=(5, 3, 3, 1, 1))[0]

    def plain_place(self) -> str:
        word = self.word()
        if not self.has_bytes or self.random.random() < 0.3:
            return word.plain
        kind, count = self.random.choice([("uchar", 4), ("uchar", 2), ("ushort", 2)])
        return word.part(kind, self.random.randrange(count))

    def loading(self, word: Word) -> str:
        return f"atomic_load_explicit({word.atomic}, {self.order(LOAD_ORDERS)}, {self.scope()})"

    def storing(self, word: Word, value: str) -> str:
        order = self.order(STORE_ORDERS)
        return f"atomic_store_explicit({word.atomic}, {value}, {order}, {self.scope()});"

    def updating(self, word: Word, operation: str, value: str) -> str:
        order = self.order(ALL_ORDERS)
        return f"atomic_{operation}_explicit({word.atomic}, {value}, {order}, {self.scope()})"

    def exchanging(self, word: Word, value: str) -> str:
        success = self.order(ALL_ORDERS)
        allowed = {"memory_order_seq_cst": 3, "memory_order_acq_rel": 2, "memory_order_acquire": 2}
        failure = self.random.choice(LOAD_ORDERS[: allowed.get(success, 1)])
        kind = self.random.choices(["strong", "weak"], weights=(4, 1))[0]
        return (
            f"atomic_compare_exchange_{kind}_explicit({word.atomic}, &e, {value}, {success}, "
            f"memory_order_{failure}, {self.scope()})"
        )

    def plain_read(self) -> Lines:
        return [f"r = r * 4 + {self.plain_place()};"]

    def plain_write(self) -> Lines:
        return [f"{self.plain_place()} = {self.value()};"]

    def load(self) -> Lines:
        return [f"r = r * 4 + {self.loading(self.word())};"]

    def store(self) -> Lines:
        return [self.storing(self.word(), self.value())]

    def update(self) -> Lines:
        operation = self.random.choice(["fetch_add", self.random.choice(UPDATES)])
        call = self.updating(self.word(), operation, self.value())
        return [self.random.choice([f"{call};", f"r = r * 4 + {call};"])]

    def compare_exchange(self) -> Lines:
        call = self.exchanging(self.word(), self.value())
        return [f"e = {self.random.choice([0, 0, 1])};", f"r = r * 4 + {call};", "r += 2 * e;"]

    def fence(self) -> Lines:
        flags, order = self.random.choice(FLAGS), self.order(ALL_ORDERS[1:])
        return [f"atomic_work_item_fence({flags}, {order}, {self.scope()});"]

    def branch(self) -> Lines:
        test = self.random.choice(["r", self.loading(self.word())])
        return [f"if ({test} {self.random.choice(['== 0', '== 1', '!= 0'])})", *self.block(1)]

    def loop(self) -> Lines:
        if self.loops_left == 0 or (self.has_bytes and self.items > 2):
            return self.load()
        self.loops_left -= 1
        word = self.random.choice(self.words)
        spin = f"while ({self.loading(word)} == 0)"
        release = self.storing(word, "0")
        take = f"while ({self.updating(word, 'exchange', '1')} != 0);"
        swap = ["do e = 0;", f"while (!{self.exchanging(word, '1')});"]
        return self.random.choice(
            [
                [spin + ";"],
                [spin + ";"],
                [spin, f"  e = {self.plain_place()};"],
                [take, *self.plain_write(), release],
                [*swap, *self.plain_read(), release],
                ["e = 0;", f"while (!{self.exchanging(word, 'e + 1')});"],
            ]
        )

    def statement(self) -> Lines:
        kinds: dict[Callable[[], Lines], float] = {
            self.plain_read: 2 * self.plainness,
            self.plain_write: 2 * self.plainness,
            self.load: 4,
            self.store: 4,
            self.update: 4,
            self.compare_exchange: 1.5,
            self.fence: 1.5,
            self.branch: 1.5,
            self.loop: 1.2,
        }
        return self.random.choices([*kinds], weights=[*kinds.values()])[0]()

    def block(self, count: int) -> Lines:
        return ["{", *(f"  {line}" for _ in range(count) for line in self.statement()), "}"]

    def message(self) -> Lines:
        """Plain data behind a flag, a pattern that random statements seldom form."""
        flag, data = self.words[0], self.words[-1]
        sender, receiver = self.random.sample(range(self.items), 2)
        before, after = (self.fence() if self.random.random() < 0.4 else [] for _ in range(2))
        signal = self.random.choice(
            [self.storing(flag, "1"), self.updating(flag, "fetch_add", "1") + ";"]
        )
        seen = self.loading(flag)
        wait = self.random.choice([f"if ({seen} != 0) {{", f"while ({seen} == 0); {{"])
        return [
            *[f"if (id == {sender}) {{", f"{data.plain} = 3;", *before, signal, "}"],
            *[f"if (id == {receiver}) {{", wait, *after, f"r = r * 4 + {data.plain};", "}}"],
        ]

    def copy(self) -> Lines:
        ends = self.random.choice(["l, g", "g, l"])
        start = f"{{ event_t done = async_work_group_copy({ends}, 1, 0);"
        between = self.phase(self.random.choice([0, 0, 1]))
        return [start, *between, "wait_group_events(1, &done); }"]

    def meeting(self) -> Lines:
        flags = self.random.choices([*FLAGS, "0"], weights=(3, 3, 5, 1))[0]
        call = self.random.choices(
            [
                f"barrier({flags});",
                f"work_group_barrier({flags}, memory_scope_device);",
                f"sub_group_barrier({flags});",
                "r = work_group_scan_inclusive_add(r);",
                "r = sub_group_broadcast(r, 0);",
            ],
            weights=(8, 1, 3, 1, 1),
        )[0]
        guard = self.random.choices(["", "if (r == 0) ", "if (id != 1) "], weights=(20, 1, 1))[0]
        return [guard + call]

    def phase(self, statements: int) -> Lines:
        style = self.random.random()
        if style < 0.2 and statements >= self.items:
            if self.items > 2:
                self.loops_left, self.has_bytes = 0, False
            return self.block(statements // self.items)
        lines = []
        if style > 0.75 and statements > 1 and len(self.words) > 1:
            lines, statements = self.message(), statements - 4
        owners = [item % self.items for item in range(statements)]
        self.random.shuffle(ids := list(range(self.items)))
        for owner in sorted(set(owners)):
            lines += [f"if (id == {ids[owner]})", *self.block(owners.count(owner))]
        return lines

    def body(self) -> Lines:
        lines = [f"local int l[{LOCAL_WORDS}];", "int id = get_global_id(0), r = 0, e = 0;"]
        if any(word.array == "l" for word in self.words) and self.random.random() < 0.85:
            lines += ["if (get_local_id(0) == 0)", "  l[0] = l[1] = 0;", f"barrier({LOCAL});"]
        phases = 1 if self.group == 1 else self.random.choice([1, 1, 2, 2, 3])
        for index in range(phases):
            lines += self.meeting() if index else []
            lines += self.copy() if index and self.random.random() < 0.08 else []
            lines += self.phase(self.random.randint(*[(4, 7), (2, 4), (2, 3)][phases - 1]))
        return [*lines, "out[id] = r;"]


def random_kernel(seed: int) -> str:
    """The kernel `k<seed>` with its directives. A file of them starts with HEADER."""
    writer = Writer(seed)
    terms = [f"out[{i}] == 0" for i in range(writer.items)]
    terms += [f"g[{i}] == 0" for i in range(GLOBAL_WORDS)]
    has_filter = writer.random.random() < 0.06
    lines = [
        f"// @Kernel: k{seed}",
        f"// @Launch: global={writer.items} local={writer.group} subgroup={writer.sub_group}",
        f"// @Input: g = zeros({GLOBAL_WORDS}), out = zeros({writer.items})",
        f"// @Output: exists ({' or '.join(terms)})",
        *(["// @Filter: out[1] == 0"] if has_filter else []),
        f"kernel void k{seed}(global int *g, global int *out) {{",
        *(f"  {line}" for line in writer.body()),
        "}\n",
    ]
    return "\n".join(lines)
