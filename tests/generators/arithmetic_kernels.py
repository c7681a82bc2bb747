"""Seeded random kernels that compute with ids, loop counters and data, in every scalar type.

No two items share a cell that is written, so all are clean. They exercise the forms in which the
lock-step search holds values, and what it leaves out when only one buffer is asked about.
"""

from random import Random

LAUNCHES = [
    ("global=96 local=32", 96),
    ("global=16,8 local=8,4", 128),
    ("global=32,6 local=16,2", 192),
    ("global=9,5,2 local=4,3,2", 90),
    ("global=150 local=70", 150),
]
INTEGERS = ["int", "int", "uint", "uint", "long", "ulong", "char", "uchar", "short", "ushort"]
NUMBERS = ["0", "1", "2", "3", "7", "8", "16", "31", "40", "100", "-1", "-8", "-33", "0x7ffffff0"]
PLACES = [
    "get_local_id(0)",
    "get_local_id(1)",
    "get_global_id(0)",
    "get_global_id(1)",
    "get_group_id(0)",
    "get_sub_group_local_id()",
    "get_sub_group_id()",
    "gid",
    "gid",
    "t",
]

HEADER = """\
// @Options: -cl-std=CL2.0
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
constant uint odd[] = {0, 0x80000000, 0x7f800000, 0xff800000, 0x7fc00000, 77, 0x4f32d05e,
                       0xcf32d05e, 0x3f000000, 0xc0200000};
constant ushort halves[] = {0, 0x8001, 0x3ff, 0x3c00, 0xfbff, 0x7c00, 0x7e01};
long early(long x, long y) { if (x & 2) return y; return x + 1; }
void keep(long *place, long x) { *place ^= x; }
long bits(double x) { return isnan(x) ? 1 : as_long(x); }
"""


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = Random(f"arithmetic {seed}")
        self.launch, self.items = self.random.choice(LAUNCHES)

    def leaf(self) -> str:
        data = ["in[gid]", "u", "v", "own[t % 3]", "bytes[gid % 5]", "in[gid / 16]"]
        return self.random.choice(self.random.choice([PLACES, PLACES, NUMBERS, data]))

    def integer(self, depth: int, kind: str = "") -> str:
        pick = self.random.choice
        kind = kind or pick(INTEGERS)
        if depth == 0:
            return f"({kind})({self.leaf()})"
        a = self.integer(depth - 1, kind)
        b = pick([f"({kind})({pick(NUMBERS)})", self.integer(depth - 1, kind)])
        forms = [
            f"{a} {pick('+-*')} {b}",
            f"{a} {pick('+-*')} {b}",
            f"{a} {pick('&|^')} {b}",
            f"{a} {pick(['<<', '>>'])} {b}",
            f"{a} {pick('/%')} {pick(['3', '8', '20', '1000', '-7', f'({b} & 63 | 1)'])}",
            f"{a} {pick(['<', '<=', '>', '>=', '==', '!='])} {b}",
            f"{pick(['min', 'max', 'rotate'])}({a}, {b})",
            f"clamp({a}, ({kind})3, ({kind})50)",
            f"select({a}, {b}, {self.integer(depth - 1, kind)})",
            f"{pick(['~', '-', '!', 'abs'])}({a})",
            f"mad24((int){a} & 255, {pick(NUMBERS[:10])}, (int){b})",
            f"early({a}, {b})",
            self.integer(depth - 1),
        ]
        return f"({kind})({pick(forms)})"

    def real(self, depth: int, kind: str) -> str:
        pick = self.random.choice
        if depth == 0:
            leaves = [
                f"as_float(odd[(gid + {pick('0123')}) / {pick('123')} % 10])",
                "vload_half(gid % 7, (constant half *)halves)",
                f"({kind}){self.integer(1)} * 0.25f",
                f"({kind}){self.integer(1)}",
            ]
            return f"({kind})({pick(leaves)})"
        a, b, c = (self.real(depth - 1, kind) for _ in range(3))
        forms = [
            f"{a} {pick('+-*/')} {b}",
            f"{pick(['-', 'sqrt', 'rsqrt', 'fabs', 'floor', 'ceil', 'exp'])}({a})",
            f"{pick(['fmin', 'fmax'])}({a}, {b})",
            f"{pick(['fma', 'mix'])}({a}, {b}, {c})",
            f"clamp({a}, ({kind})-1, ({kind})9)",
            f"{a} {pick(['<', '<=', '>', '>=', '==', '!='])} {b}",
            f"convert_{pick(['int', 'uint'])}({a})",
            self.real(depth - 1, pick(["float", "double"])),
        ]
        return f"({kind})({pick(forms)})"

    def value(self) -> str:
        if self.random.random() < 0.25:
            return f"bits({self.real(2, self.random.choice(['float', 'float', 'double']))})"
        return self.integer(self.random.randint(1, 3))

    def statement(self, depth: int) -> str:
        pick = self.random.choice
        kind = pick(["set", "set", "store", "private", *["if", "if", "for"][: 3 * depth]])
        if kind == "set":
            return f"{pick('uv')} = {self.value()};"
        if kind == "store":
            buffer = pick(["first", "second"])
            return f"{buffer}[gid] = {buffer}[gid] * 31 + {self.value()};"
        if kind == "private":
            index = pick(["1", "t % 3", "gid % 3"])
            return pick([f"own[{index}] = {self.value()};", f"keep(&kept, {self.value()});"])
        body = " ".join(self.statement(depth - 1) for _ in range(2))
        test = pick(["gid % 3", "get_local_id(0) >= 2", "gid < 40", f"{self.integer(2)} & 1"])
        if kind == "if":
            return f"if ({test}) {{ {body} }} else {{ {pick(['', self.statement(0)])} }}"
        return f"for (int t = 0; t < {pick(['3', 'gid % 4'])}; t++) {{ {body} }}"


def arithmetic_kernel(seed: int) -> str:
    """The kernel `k<seed>` with its directives. A file of them starts with HEADER."""
    writer = Writer(seed)
    count = writer.items
    terms = " or ".join(f"first[{index}] != 1" for index in (0, 37, count - 1))
    lines = [
        f"// @Kernel: k{seed}",
        f"// @Launch: {writer.launch} subgroup=8",
        f"// @Input: in = iota({count}), bytes = iota(5), first = iota({count})",
        f"// @Input: second = zeros({count})",
        f"// @Output: exists ({terms})",
        f"kernel void k{seed}(global const int *in, global const char *bytes, global long *first,",
        "                     global int *second) {",
        "int gid = get_global_linear_id(), t = 1, u = gid, own[3] = {1, 2, 3};",
        "long v = 5, kept = 0;",
        *(writer.statement(2) for _ in range(4)),
        f"first[gid] += {writer.random.choice(['u', 'v', 'kept', 'own[1]', 'second[gid]'])};",
        "second[gid] ^= u + v + (v >> 32) + kept + own[gid % 3];",
        "}\n",
    ]
    return "\n".join(lines)
