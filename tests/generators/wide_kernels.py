"""Seeded random kernels with many work-items, which branch, loop and meet at barriers.

Each is race-free by construction, apart from at most one change that may cause a race.
"""

from random import Random

LAUNCHES = [
    ("global=48 local=16", 48, 16),
    ("global=140 local=70", 140, 70),
    ("global=50 local=20", 50, 20),
    ("global=8,6 local=4,3", 48, 12),
    ("global=6 local=1", 6, 1),
    ("global=130 local=130", 130, 130),
]

HEADER = """\
// @Options: -cl-std=CL2.0
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
typedef struct { uint a, b; } Pair;
uint climb(uint x) {
  for (uint i = 0; i < 4; i++) { if (x % 5 == i) return x + i; x /= 3; }
  return x;
}
void meet(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
void meet_near(void) { sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
"""

Lines = list[str]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = Random(f"wide {seed}")
        self.launch, self.items, self.group = self.random.choice(LAUNCHES)
        self.may_slip = self.random.random() < 0.6

    def usually(self, right: str, *wrong: str) -> str:
        if self.may_slip and self.random.random() < 0.12:
            self.may_slip = False
            return self.random.choice(wrong)
        return right

    def value(self, depth: int = 2) -> str:
        pick = self.random.choice
        if depth == 0:
            return pick(["r", "r", "id", "gid", "in[gid]", "n", "3u", "8u", "own[r % 3]"])
        a, b = self.value(depth - 1), self.value(depth - 1)
        return pick(
            [
                f"({a} {pick('+-*^&|<>')} {b})",
                f"({a} {pick(['/', '%'])} {pick(['4u', '7u', f'({b} | 1)'])})",
                f"({a} {pick(['<<', '>>'])} {b})",
                f"(uint)((int){a} {pick(['>> 3', '/ 5', '% 4', '<= 9'])})",
                f"({a} & 1 ? {b} : r)",
                f"(uint)(char){a}",
                f"(uint)((ulong){a} * {b} >> 7)",
                f"(uint)(({a} & 255) * 0.37f + ({b} & 15))",
                f"min((uint){a}, (uint){b})",
                f"climb({a})",
            ]
        )

    def test(self) -> str:
        return self.random.choice(["id < 5", "id % 3", "gid >= 20", f"{self.value(1)} & 2"])

    def work(self, shared: Lines, depth: int = 2) -> Lines:
        """Statements of one item, among which are the accesses that this phase allows."""
        lines = []
        for _ in range(self.random.randint(1, 3)):
            kind = self.random.choice(["shared", "shared", "own", *["if", "for"][: 2 * depth]])
            if kind == "shared":
                lines.append(self.random.choice(shared).replace("VALUE", self.value(1)))
            elif kind == "own":
                place = self.usually("own[id % 3]", "own[id % 4]", "own[unset]")
                lines.append(f"{self.random.choice(['r', place])} += {self.value()};")
            elif kind == "if":
                lines += [f"if ({self.test()}) {{", *self.work(shared, depth - 1), "} else {"]
                lines += [*self.work(shared, 0), "}"]
            else:
                leave = self.random.choice(["break", "continue"])
                lines += ["for (uint i = r % 4; i < 4; i++) {", f"if ({self.test()}) {leave};"]
                lines += [*self.work(shared, depth - 1), "}"]
        return lines

    def accesses(self) -> Lines:
        mine = self.usually("id", "id / 2", "id + 1", "0")
        own = self.usually("gid", "id", "gid / 2", "gid + 1")
        other = "(id + r) % size"
        update = self.random.choice(["add", "sub", "or", "xor", "max", "min", "and"])
        second = self.usually(update, "add", "xor", "xchg")
        scope = self.usually("device", "work_group", "all_svm_devices")
        return self.random.choice(
            [
                [f"l[{mine}] = VALUE;", f"r += l[{self.usually('id', other)}];"],
                [f"((local uchar *)l)[{mine}] = VALUE;", f"r += ((local uchar *)l)[{mine}];"],
                [f"r += l[{other}];", f"r += ((local ushort *)l)[{other}];"],
                [f"out[{own}] = VALUE;", f"r += out[{self.usually('gid', 'id')}];"],
                [f"r += atomic_add(&out[{own}], VALUE);", f"r += atomic_xchg(&l[{mine}], VALUE);"],
                [f"pairs[{own}] = p;", "p = pairs[gid], r += p.b;", "p.b = VALUE;"],
                [f"atomic_{update}(&l[{other}], VALUE);", f"atomic_{second}(&l[0], VALUE);"],
                [
                    f"atomic_add(&sums[{self.usually('r % 2', 'r % 3')}], VALUE);",
                    "atomic_fetch_sub_explicit((global atomic_uint *)sums, VALUE, "
                    f"memory_order_relaxed, memory_scope_{scope});",
                    self.usually("atomic_max(&sums[2], VALUE);", "r += sums[0];"),
                ],
            ]
        )

    def meeting(self) -> Lines:
        barrier = self.usually(
            self.random.choice(["meet();", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"]),
            "barrier(CLK_LOCAL_MEM_FENCE);",
            "barrier(CLK_GLOBAL_MEM_FENCE);",
            "sub_group_barrier(CLK_LOCAL_MEM_FENCE);",
            "if (id != 3) meet();",
            "for (uint i = 0; i < 2; i++) if (i == id % 2) meet();",
            "",
        )
        collectives = [
            "r += work_group_scan_exclusive_add(r);",
            "r += work_group_reduce_max(r);",
            "r += sub_group_scan_inclusive_add(r);",
            "r += sub_group_broadcast(r, 1);",
        ]
        return [barrier, self.random.choice([*collectives, *[""] * 8])]

    def exchange(self) -> Lines:
        """Items pass values round their sub-group. The sub-groups do not keep in step."""
        cell = self.random.choice(
            ["l[%s]", "l[%s]" if "," in self.launch else "out[gid - id + %s]"]
        )
        region = "CLK_LOCAL_MEM_FENCE" if cell[0] == "l" else "CLK_GLOBAL_MEM_FENCE"
        near = self.usually("id / 4 * 4 + (id + t + 1) % get_sub_group_size()", "(id + 1) % size")

        def barrier() -> str:
            return self.usually(
                self.random.choice(["meet_near();", f"sub_group_barrier({region});"]),
                f"sub_group_barrier({region} ^ (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE));",
                f"sub_group_barrier({region}, memory_scope_work_item);",
                "if (id != 2) meet_near();",
                "if (id / 4 != 1) meet_near();",
                "for (uint i = 0; i < 2; i++) if (i == id % 2) meet_near();",
                "",
            )

        turns = self.random.choice(["2", "id / 4 % 3", "(id < 8)"])
        collective = self.random.choice(["r += sub_group_reduce_add(r);", ""])
        late = self.usually("", f"r += {cell % '0'};", f"if (id == size - 1) r += {cell % '0'};")
        turn = [f"{cell % 'id'} = r;", barrier(), f"r += {cell % near};", collective, barrier()]
        return [f"for (uint t = 0; t < {turns}; t++) {{", *turn, "}", late]

    def body(self) -> Lines:
        lines = [
            f"local uint l[{self.group}];",
            "uint id = get_local_linear_id(), gid = get_global_linear_id(), unset;",
            "uint size = get_local_size(0) * get_local_size(1), own[3] = {1, 2, 3};",
            "uint r = get_global_id(0) + get_local_id(1) + get_group_id(0);",
            "Pair p = {r, 1};",
            self.usually("l[id] = r;", "if (id) l[id] = r;"),
        ]
        for _ in range(self.random.randint(1, 4)):
            is_exchange = self.random.random() < 0.25
            phase = [
                *self.meeting(),
                *(self.exchange() if is_exchange else self.work(self.accesses())),
            ]
            repeats = self.random.random() < 0.25
            lines += ["for (uint t = 0; t < n; t++) {", *phase, "}"] if repeats else phase
        return [*lines, "result[gid] = r + own[id % 3];"]


def wide_kernel(seed: int) -> str:
    """The kernel `k<seed>` with its directives. A file of them starts with HEADER."""
    writer = Writer(seed)
    count = writer.items
    lines = [
        f"// @Kernel: k{seed}",
        f"// @Launch: {writer.launch} subgroup=4",
        f"// @Input: in = iota({count}), out = fill({count}, 5), pairs = zeros({count}), n = 2",
        f"// @Input: sums = fill(3, 7), result = zeros({count})",
        "// @Output: exists (sums[0] != 0 or sums[2] != 0 or result[1] != 0)",
        f"kernel void k{seed}(global const uint *in, global uint *out, global Pair *pairs, uint n,",
        "                     global uint *sums, global uint *result) {",
        *writer.body(),
        "}\n",
    ]
    return "\n".join(lines)
