"""Seeded random OpenCL kernels with loops, for an optimiser to work on.

Each has one defined outcome: an item writes only its own elements, and signed arithmetic is on
values too small to overflow. So whatever `refine --optimize` reports on one is a mistake of LLVM's
or of ours.
"""

from collections.abc import Callable
from random import Random

HEADER = """\
// @Launch: global=4 local=4
// @Input: in = {5, 0, 3, 200, 7, 0xfffffff9, 70000, 1, 0x80000000, 12, 255, 2, 9, 65535, 4, 31}
// @Input: out = zeros(128)
typedef struct { uchar a, b, c; } three;
typedef struct { uint a; ushort b; uchar c[6]; } twelve;
"""

TYPES = ["uint", "uint", "uint", "ulong", "ulong", "ushort", "uchar"]
CONSTANTS = [0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 15, 16, 24, 31, 32, 255, 256, 65535, 0x80000000]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
VARIABLES = 4

Lines = list[str]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random = Random(f"loops {seed}")
        usual = random.choice(TYPES)
        self.types = [random.choice([usual, random.choice(TYPES)]) for _ in range(VARIABLES)]
        self.lanes = random.choice([2, 3, 4, 8])
        self.element = random.choice(["uint", "uint", "ushort", "uchar", "ulong"])
        self.counters: list[str] = []

    def variable(self) -> str:
        return f"v{self.random.randrange(VARIABLES)}"

    def counter(self) -> str:
        return self.random.choice(self.counters or ["id"])

    def leaf(self) -> str:
        """Unsigned, and at least as wide as `int`, so that C promotes nothing to a signed type."""
        choices = [
            f"{self.random.choice(CONSTANTS)}u",
            f"({self.variable()} + 0u)",
            f"({self.counter()} + 0u)",
            "id",
            f"in[({self.counter()} + {self.random.randrange(4)}) & 15]",
            f"(a[{self.counter()} & 7] + 0u)",
            f"(w.s{self.random.randrange(self.lanes)} + 0u)",
        ]
        return self.random.choices(choices, weights=(4, 4, 6, 2, 2, 1, 1))[0]

    def test(self, depth: int = 1) -> str:
        cast = self.random.choices(["", "(int)", "(short)", "(char)"], weights=(6, 2, 1, 1))[0]
        sign = self.random.choice(COMPARISONS)
        return f"({cast}{self.value(depth)} {sign} {cast}{self.value(depth)})"

    def value(self, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.2:
            return self.leaf()
        a, b, pick = self.value(depth - 1), self.value(depth - 1), self.random.choice
        count = self.random.randrange(1, 32)
        forms: dict[Callable[[], str], float] = {
            lambda: f"({a} {pick('+-**')} {b})": 10,
            lambda: f"({a} {pick('&|^')} {b})": 3,
            lambda: f"({a} {pick(['<<', '>>'])} {pick([count, f'({b} & 31)'])})": 3,
            lambda: f"({a} {pick('/%')} {pick([f'{count}u', f'({b} | 1)'])})": 2,
            lambda: f"(({pick(TYPES)}){a} + 0u)": 2,
            lambda: f"((uint)((char){a} {pick('+-*')} (short){b}))": 1,
            lambda: f"((uint)((short){a} {pick(['/', '%', '>>'])} {count}))": 1,
            lambda: f"({self.test(0)} ? {a} : {b})": 2,
            lambda: f"({a} < {b} ? {a} : {b})": 1,
            lambda: f"({a} > {b} ? {a} - {b} : 0u)": 0.5,
            lambda: f"((uint){a} << {count} | (uint){pick([a, b])} >> {32 - count})": 0.5,
            lambda: f"((uint){self.test(0)})": 1,
            lambda: f"{pick(['min', 'max', 'mul_hi', 'rotate'])}((uint){a}, (uint){b})": 1,
        }
        return self.random.choices([*forms], weights=[*forms.values()])[0]()

    def assignment(self) -> Lines:
        name = self.variable()
        sign = self.random.choice("+++-^|*")
        return [f"{name} = ({name} + 0u) {sign} {self.value()};"]

    def polynomial(self) -> Lines:
        """A sum that has a closed form, which LLVM computes in a few bits more."""
        factors = [f"({self.counter()} + 0u)" for _ in range(self.random.randint(1, 3))]
        return [f"{self.variable()} += {' * '.join(factors)};"]

    def vector(self) -> Lines:
        kind = f"{self.element}{self.lanes}"
        other = f"({kind})(({self.element}){self.value(1)})"
        return [
            self.random.choice(
                [
                    f"w {self.random.choice('+-^*')}= {other};",
                    f"w.s{self.random.randrange(self.lanes)} += {self.value(1)};",
                    f"w = w {self.random.choice(COMPARISONS)} {other} ? w : {other};",
                    f"w = w << {self.random.randrange(8)} | w >> {self.random.randrange(8)};",
                    f"{self.variable()} += any(w > {other});",
                    f"{self.variable()} += {' + '.join(f'w.s{i}' for i in range(self.lanes))};",
                    f"w.s01 = w.s{self.lanes - 1}0;",
                ]
            )
        ]

    def memory(self) -> Lines:
        index = f"({self.counter()} + {self.random.randrange(3)}) & 7"
        return [
            self.random.choice(
                [
                    f"a[{index}] {self.random.choice(['=', '+='])} {self.value(1)};",
                    f"a[{index}] = a[{self.counter()} & 7];",
                    f"mine[16 + ({index})] {self.random.choice(['=', '+='])} {self.value(1)};",
                    f"{{ three t = ((global three *)in)[{index}]; t.b += {self.leaf()}; "
                    f"((global three *)(mine + 24))[{index}] = t; }}",
                    f"{{ twelve t = ((global twelve *)in)[id]; t.c[1] = {self.leaf()}; "
                    f"{self.variable()} += t.a + t.b + t.c[1] + t.c[5]; }}",
                ]
            )
        ]

    def real(self) -> Lines:
        operand = f"(float)(ushort){self.value(1)}"
        return [
            self.random.choice(
                [
                    f"f = f * 0.75f {self.random.choice('+-')} {operand};",
                    f"f = f < {operand} ? -f : f / 3;",
                    f"{self.variable()} += f > {operand};",
                ]
            )
        ]

    def branch(self) -> Lines:
        lines = [f"if {self.test()}", *self.block(1)]
        return lines + (["else", *self.block(1)] if self.random.random() < 0.4 else [])

    def leave(self) -> Lines:
        if not self.counters:
            return self.assignment()
        return [f"if {self.test()} {self.random.choice(['break', 'continue'])};"]

    def switch(self) -> Lines:
        mask, name = self.random.choice([3, 7]), self.variable()
        lines = [f"switch ({self.value(1)} & {mask}) {{"]
        for case in sorted(self.random.sample(range(mask + 1), self.random.randint(2, 4))):
            result = self.random.choice([f"{self.random.choice(CONSTANTS)}u", self.value(1)])
            ending = " break;" if self.random.random() < 0.85 else ""
            lines.append(f"case {case}: {name} = {result};{ending}")
        return [*lines, "}"]

    def loop(self) -> Lines:
        if len(self.counters) == 3:
            return self.polynomial()
        name = "ijk"[len(self.counters)]
        kind = self.random.choice([*TYPES, "int", "int", "long"])
        ends = ["id", "id + 3", "(in[id] & 15)", "n", str(self.random.choice([3, 4, 8, 16]))]
        end = self.random.choice(ends + self.counters)
        step = self.random.choice([1, 1, 1, 1, 2, 3])
        head = self.random.choices(
            [
                f"{name} = {self.random.choice([0, 0, 1])}; {name} < {end}; {name} += {step}",
                f"{name} = 0; {name} <= {end}; {name}++",
                f"{name} = {end}; {name} > 0; {name}--",
                f"{name} = {end}; {name} > 0; {name} >>= 1",
                f"{name} = 1; {name} < {end}; {name} *= 2",
            ],
            weights=(10, 2, 2, 1, 1),
        )[0]
        self.counters.append(name)
        body = self.block(self.random.choice([1, 1, 2, 2, 3]))
        self.counters.pop()
        return [f"for ({kind} {head})", *body]

    def exchange(self) -> Lines:
        name, barrier = self.variable(), "barrier(CLK_LOCAL_MEM_FENCE);"
        return [
            f"for (uint i = 0; i < {self.random.choice(['2', 'n'])}; i++) {{",
            f"  tile[id] = {name}; {barrier} {name} += tile[(id + i) & 3]; {barrier}",
            "}",
        ]

    def statement(self) -> Lines:
        kinds: dict[Callable[[], Lines], float] = {
            self.assignment: 5,
            self.polynomial: 6,
            self.vector: 1.5,
            self.memory: 2,
            self.real: 0.7,
            self.branch: 1.5,
            self.leave: 0.7,
            self.switch: 0.7,
            self.loop: 2,
        }
        return self.random.choices([*kinds], weights=[*kinds.values()])[0]()

    def block(self, count: int) -> Lines:
        return ["{", *(f"  {line}" for _ in range(count) for line in self.statement()), "}"]

    def body(self) -> Lines:
        starts = ["0", "0", "1", "id", "in[id + 4]"]
        lines = [
            "local uint tile[4];",
            "uint id = get_local_id(0), n = in[0] & 7;",
            "global uint *mine = out + 32 * id;",
            *(f"{kind} v{i} = {self.random.choice(starts)};" for i, kind in enumerate(self.types)),
            f"{self.element} a[8] = {{1, 2, 3}};",
            f"{self.element}{self.lanes} w = in[id];",
            "float f = id;",
        ]
        for _ in range(self.random.randint(1, 3)):
            part = self.random.choices([self.loop, self.statement, self.exchange], (8, 2, 1))[0]
            lines += part()
        results = [f"v{i}" for i in range(VARIABLES)]
        results += [f"(ulong)v{i} >> 32" for i in range(VARIABLES)]
        results += ["a[id]", "a[id + 4]", "w.s0", f"w.s{self.lanes - 1}", "as_uint(f)"]
        return lines + [f"mine[{i}] = {result};" for i, result in enumerate(results)]


def looping_kernel(seed: int) -> str:
    """The kernel `k<seed>`. A file of them starts with HEADER."""
    body = "".join(f"  {line}\n" for line in Writer(seed).body())
    return f"kernel void k{seed}(global const uint *in, global uint *out) {{\n{body}}}\n"
