"""Seeded random kernels with no stated launch or inputs, for the prover.

Most are built from idioms that are clean, with at most one slip that may make them faulty. The
rest are random statements, of which a good share are clean by chance. `x`, `u`, `c`, `h` and the
elements of `in` may hold any value, and never decide how long a loop or a buffer is.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

T = TypeVar("T")

HEADER = """\
// @Options: -cl-std=CL2.0
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define LOCAL CLK_LOCAL_MEM_FENCE
#define GLOBAL CLK_GLOBAL_MEM_FENCE
void meet(void) { barrier(LOCAL | GLOBAL); }
void meet_if(int test) { if (test) barrier(LOCAL | GLOBAL); }
void put(global int *to, long at, int value) { to[at] = value; }
int first_above(int limit, int step) {
  for (int i = 0; i < 12; i += step) if (i > limit) return i;
  return 12;
}
int kept(int keeps, int at) { int own[2]; if (keeps) own[at & 1] = 1; return own[at & 1]; }
"""

PARAMETERS = [
    *("global const int *in", "global const uint *index", "global uint *count"),
    *("global int *out0", "global int *out1", "local int *scratch"),
    *("int n", "int m", "uint w", "int x", "uint u", "uchar c", "short h"),
]
IDS = {
    "l": "get_local_id(0)",
    "L": "get_local_size(0)",
    "g": "get_global_id(0)",
    "G": "get_global_size(0)",
    "group": "get_group_id(0)",
    "ly": "get_local_id(1)",
    "Ly": "get_local_size(1)",
    "gy": "get_global_id(1)",
    "lane": "get_sub_group_local_id()",
    "part": "get_sub_group_id()",
}
ANY_VALUE = frozenset({"x", "u", "c", "h", "in"})
EDGES = {
    "x": [0, 1, -1, -7, 127, 128, -129, 65536, 2**31 - 1, -(2**31)],
    "u": [0, 1, 5, 255, 256, 65535, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1],
    "c": [0, 1, 7, 127, 128, 254, 255],
    "h": [0, 1, -1, 255, -256, 32767, -32768],
    "n": [-1, 0, 1, 2, 5, 8, 13],
}
TYPES = ["int", "int", "uint", "uint", "long", "ulong", "short", "ushort", "char", "uchar"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


@dataclass
class OpenKernel:
    name: str
    source: str
    requires: list[str] = field(default_factory=list)
    # Values of arguments without which its interesting branch is hardly ever taken.
    likely: dict[str, int] = field(default_factory=dict)


class Writer:
    def __init__(self, seed: int, slip: int | None = None) -> None:
        self.random = Random(f"open {seed}")
        self.kernel = OpenKernel(f"k{seed}", "")
        self.slips = Random(f"slip {seed} {slip}")
        self.slip = slip  # the number of the choice that goes wrong
        self.choices = 0
        self.size = self.pick(None, None, 2, 4, 8, 8, 6, 16)  # of a group, if it is fixed
        self.rows = 1
        self.declared: list[str] = []
        self.counters: list[str] = []
        self.out = "out0"

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def usually(self, right: T, *wrong: T) -> T:
        self.choices += 1
        return self.slips.choice(wrong) if self.choices - 1 == self.slip else right

    def may_require(self, clause: str, *wrong: str) -> None:
        if self.random.random() < 0.5:
            self.kernel.requires.append(self.usually(clause, *wrong) if wrong else clause)

    def local_array(self, length: object) -> str:
        name = f"t{len(self.declared)}"
        self.declared.append(f"local int {name}[{length}];")
        return name

    def tile(self, factor: int = 1, extra: int = 0) -> str:
        """Local memory with `factor` cells for each item, and `extra` more."""
        if self.size is None and self.out == "out0" and self.random.random() < 0.6:
            return "scratch"
        return self.local_array((self.size or 8) * factor + extra - self.usually(0, 1))

    def barrier(self, region: str = "LOCAL") -> str:
        other = "GLOBAL" if region == "LOCAL" else "LOCAL"
        return self.usually(
            self.pick(f"barrier({region});", f"barrier({region});", "meet();", "meet_if(1);"),
            *("", f"barrier({other});", "barrier(0);", f"mem_fence({region});"),
            *("meet_if(n > 0);", "meet_if(l < 3);", f"sub_group_barrier({region});"),
        )

    def less(self) -> str:
        return self.usually("<", "<=")

    def data_test(self) -> str:
        return self.pick("in[g] > 0", "in[g] & 1", "in[g] == x", "(char)in[g] < h", "g < n")

    def count_to(self, name: str, limit: object, body: str) -> str:
        """A loop in which `name` takes each value from 0 to below `limit`."""
        less, start = self.less(), self.usually(0, 1, -1)
        return self.pick(
            f"for (int {name} = {start}; {name} {less} {limit}; {name}++) {{ {body} }}",
            f"for (int {name} = {start}; {name} {less} {limit}; {name}++) {{ {body} }}",
            f"for (int {name} = {limit} - 1; {name} >= {start}; {name}--) {{ {body} }}",
            f"for (long {name} = {start};; {name}++) {{"
            f" if (!({name} {less} {limit})) break; {body} }}",
            f"{{ int {name} = {start}; if ({self.usually(f'{limit} > 0', '1')})"
            f" do {{ {body} }} while (++{name} {less} {limit}); }}",
        )

    # Idioms.

    def own_cell(self) -> str:
        own = self.usually("g", "l", "g / 2", "(uchar)g", "(g & 7)", "(g | 1)", "g % 5", "group")
        cell = self.pick(
            *(own, f"{own} + 3", f"({own}) ^ 1", f"G - 1 - {own}", "group * L + (L - 1 - l)"),
            f"2 * ({own}) + (in[g] & {self.usually(1, 2, 3)})",
            f"4 * ({own}) + {self.usually('u % 4', 'in[g] % 4', '(uint)in[g] % 5')}",
            f"(({own}) << 2) | (c >> {self.usually(6, 5)})",
            f"l * get_num_groups(0) + {self.usually('group', 'group / 2')}",
        )
        store = self.pick(f"{self.out}[{cell}] += 1;", f"put({self.out}, {cell}, r);")
        neighbour = self.usually("g", "g + 1", "g - 1")
        self.may_require("length(in) == n", "length(in) == n - 1")
        return self.pick(
            f"if (g {self.less()} n && n > 0) {{ r += in[{neighbour}]; {store} }}",
            f"if (n <= 0 || g >= n) return; if ({self.data_test()}) {store}",
        )

    def own_row(self) -> str:
        width = self.pick("m", "m", 3, 4)
        pitch = self.usually(width, f"({width} - 1)", "n")
        cell = self.pick(f"g * {pitch} + i", f"i * {self.usually('G', 'L', 'n')} + g")
        skip = self.pick("", "", "if (in[i] & 1) continue;", "if (in[i] > x) break;")
        return self.count_to("i", width, f"{skip} {self.out}[{cell}] += 1;")

    def strided(self) -> str:
        kind, step = (
            self.pick("int", "uint", "long", "size_t"),
            self.usually("G", "L", "4", "G - 1"),
        )
        self.may_require(f"length({self.out}) >= n", f"length({self.out}) >= n - 1")
        self.kernel.requires.append("n >= 0 and global_size(0) > 1")
        return self.pick(
            f"for ({kind} i = g; i {self.less()} n; i += {step}) {self.out}[i] += 1;",
            f"for ({kind} i = 2 * g; i + 1 < n; i += {self.usually(2, 1, 3)} * G)"
            f" {self.out}[i] = {self.out}[i + 1];",
            f"int each = (n + G - 1) / G; for (int i = g * each;"
            f" i {self.less()} min((int)(g + 1) * each, n); i++) {self.out}[i] = 1;",
        )

    def rows_and_columns(self) -> str:
        self.may_require("m >= n", "m >= n - 1", "m > 0")
        pitch, limit = self.pick("n", "m"), self.usually("(int)g < n", "(int)g <= n", "(int)gy < n")
        self.rows = 2
        return f"if ({limit} && gy < w) {self.out}[gy * {pitch} + g] += 1;"

    def neighbour(self) -> str:
        return self.pick(
            f"(l + 1) % {self.usually('L', '(L + 1)')}",
            f"L - {self.usually(1, 0)} - l",
            f"l > {self.usually(0, -1)} ? l - 1 : 0",
            f"min((int)l + 2, (int)L - {self.usually(1, 0)})",
            self.usually("(uint)in[g] % L", "in[g] % (int)L"),
            *("l ^ 1", "l / 2", "0"),
        )

    def exchange(self) -> str:
        tile, region, base = self.tile(), "LOCAL", ""
        if self.random.random() < 0.3:
            tile, region, base = self.out, "GLOBAL", self.usually("group * L + ", "", "group + ")
        guard = self.usually("", "if (l > 0) ", "if (g < n) ", "if (in[g]) ")
        body = (
            f"{guard}{tile}[{base}l] = r; {self.barrier(region)}"
            f" r += {tile}[{base}({self.neighbour()})]; {self.barrier(region)}"
        )
        if self.random.random() < 0.5:
            body = self.count_to("i", self.usually(self.pick("n", 2), "(int)l", "in[g] % 3"), body)
        return body + (f" {self.out}[g] = r;" if region == "LOCAL" else "")

    def tree(self) -> str:
        tile, kind = self.tile(), self.pick("int", "uint")
        start = self.usually("L / 2", "L", "(L + 1) / 2")
        halve, double = self.pick("s /= 2", "s >>= 1"), self.pick("s *= 2", "s <<= 1", "s += s")
        self.may_require("power_of_two(local_size(0))" if self.size != 6 else "n > 0")
        loop = self.pick(
            f"for ({kind} s = {start}; s > 0; {halve}) {{"
            f" if (l {self.less()} s) {tile}[l] += {tile}[l + s]; {self.barrier()} }}",
            f"for ({kind} s = 1; s < L; {double}) {{ if (l % ({self.usually(2, 1)} * s) == 0"
            f" && l + s {self.less()} L) {tile}[l] += {tile}[l + s]; {self.barrier()} }}",
            f"for ({kind} s = 1; s < L; {double}) {{ int at = 2 * s * l;"
            f" if (at + s {self.less()} L) {tile}[at] += {tile}[at + s]; {self.barrier()} }}",
            f"for ({kind} s = 1; s < L; {double}) {{"
            f" int v = l >= s - {self.usually(0, 1)} ? {tile}[l - s] : 0;"
            f" {self.barrier()} {tile}[l] += v; {self.barrier()} }}",
        )
        fill = self.pick(
            f"{tile}[l] = in[g];",
            f"if (g < n) {tile}[l] = in[g]; {self.usually(f'else {tile}[l] = 0;', '')}",
            f"int v{self.usually(' = 0', '')}; if (g < n) v = in[g]; {tile}[l] = v;",
        )
        leader = self.usually("l == 0", "l < 2", "l % 4 == 0")
        return f"{fill} {self.barrier()} {loop} if ({leader}) {self.out}[group] = {tile}[0];"

    def shared_table(self) -> str:
        length = self.pick(5, 8, 12)
        table, step = self.local_array(length), self.usually("L", "4", "2 * L")
        fill = self.pick(
            f"for (int i = l; i < {length - self.usually(0, 1)}; i += {step}) {table}[i] = i;",
            f"for (int i = 0; i < {length}; i += {step})"
            f" if (i + l {self.less()} {length}) {table}[i + l] = i;",
            f"if (l == {self.usually(0, 3)}) " + self.count_to("i", length, f"{table}[i] = i;"),
            f"event_t done = async_work_group_copy({table}, in, {length - self.usually(0, 1)}, 0);"
            + self.usually(" wait_group_events(1, &done);", ""),
        )
        cell = self.pick(f"u % {length}", f"clamp(x, 0, {length - self.usually(1, 0)})", "c & 3")
        return f"{fill} {self.barrier()} {self.out}[g] = {table}[{cell}];"

    def halo(self) -> str:
        tile = self.tile(extra=2)
        left, right = self.usually("l == 0", "g == 0"), self.usually("l == L - 1", "l == 3")
        return (
            f"{tile}[l + 1] = in[g]; if ({left}) {tile}[0] = 0; if ({right}) {tile}[l + 2] = 0;"
            f" {self.barrier()}"
            + self.count_to("i", 3, f"r += {tile}[l + i];")
            + f" {self.out}[g] = r;"
        )

    def transpose(self) -> str:
        self.size, self.rows = self.pick(None, 2, 4), self.pick(2, 4)
        tile = self.local_array(24)
        row = self.pick("L", "(L + 1)", 4, 5)
        read = self.pick(f"l * {row} + ly", f"(Ly - 1 - ly) * {row} + l", f"ly * {row} + u % L")
        return (
            f"{tile}[ly * {self.usually(row, 3, 'Ly')} + l] = r; {self.barrier()}"
            f" {self.out}[gy * G + g] = {tile}[{read}];"
        )

    def double_buffer(self) -> str:
        tile, ahead = self.tile(factor=2), self.usually("i + 1", "i", "i + 2")
        more = self.usually(self.pick("1", "i + 1 < n"), "i + 2 < n", "i > 0")
        return (
            f"{tile}[l] = 0; for (int i = 0; i < n; i++) {{ {self.barrier()}"
            f" r += {tile}[i % 2 * L + ({self.neighbour()})];"
            f" if ({more}) {tile}[({ahead}) % 2 * L + l] = r; }} {self.out}[g] = r;"
        )

    def accumulators(self) -> str:
        length = self.pick(3, 4, 40)
        skip = self.usually("", "if (i == x) break;", "if (in[i] < 0) break;")
        used = self.pick(length, f"min(n, {length})")
        clear = self.count_to("i", self.usually(used, "min(m, 3)"), f"{skip} own[i] = 0;")
        add = self.count_to("j", "m", self.count_to("i", used, "own[i] += in[j];"))
        total = self.count_to("i", used, "r += own[i];")
        wide = self.pick("", "", f"if (n > 0) r += ((char *)own)[{self.usually(3, 4, 13)}];")
        return f"int own[{length}]; {clear} {add} {total} {wide} {self.out}[g] = r;"

    def tickets(self) -> str:
        self.size = self.pick(None, 2)
        take = self.usually(
            self.pick("atomic_inc(count)", "atomic_add(count, 2)"),
            *("atomic_add(count, in[g] & 1)", "atomic_inc(count + (g & 1))", "atomic_or(count, 1)"),
            *("atomic_inc(count) / 2", "atomic_inc(count + group)", "atomic_xchg(count, g)"),
        )
        after = self.usually("", "atomic_dec(count);", "atomic_xchg(count, 0);", "r = *count;")
        self.may_require("count[0] == 0")
        return (
            f"if ({self.data_test()}) {{ uint at = {take};"
            f" {self.out}[at] = 1; {self.out}[at + {self.usually(0, 1)}] += 1; {after} }}"
        )

    def local_counter(self) -> str:
        self.size = self.pick(None, 2)
        cell, slots = self.local_array(2), self.tile()
        clear = self.pick(f"{cell}[0] = 0;", f"atomic_xchg({cell}, {self.usually(0, 1)});")
        add = f"atomic_inc({cell} + {self.usually(0, '(l & 1)')})"
        return (
            f"if (l == {self.usually(0, 1)}) {clear} {self.barrier()}"
            + self.pick(f" {add};", f" if ({self.data_test()}) {slots}[{add}] = 1;")
            + f" {self.barrier()} {self.out}[g] = {cell}[0];"
        )

    def sub_groups(self) -> str:
        tile = self.tile()
        leader = self.usually("lane == 0", "lane < 2", "lane == 3")
        meet = self.usually("sub_group_barrier(LOCAL);", "", "sub_group_barrier(GLOBAL);")
        passed = self.pick(
            f"sub_group_broadcast(v, {self.usually(0, 1, 2)})",
            f"work_group_broadcast(v, {self.usually(0, 1)})",
            f"sub_group_scan_{self.usually('exclusive', 'inclusive')}_add(v)",
        )
        return self.pick(
            f"int v; if (lane {self.less()} 1) v = in[g]; r = {passed};"
            f" if (lane < {self.pick(1, 2, 3)}) {self.out}[g] = r;",
            f"r = sub_group_reduce_add(in[g]); if ({leader}) {tile}[part] = r; {self.barrier()}"
            f" if (l {self.less()} get_num_sub_groups()) {self.out}[g] = {tile}[l];",
            f"{tile}[l] = r; {meet} {self.out}[g] = {tile}[{self.usually('l - lane', 0, 1)}];",
            f"if ({self.usually('part == 0', 'l < 2', 'lane == 0')}) r = sub_group_reduce_max(r);"
            f" {self.out}[g] = sub_group_broadcast(r, {self.usually(0, 3, 'lane')});",
        )

    def indirect(self) -> str:
        if self.random.random() < 0.5:
            self.may_require("distinct(index)", "increasing(index)")
            self.may_require(f"each(index) < length({self.out})", "each(index) < 9")
            own = self.usually("index[g]", "index[l]", "index[g] / 2", "index[g] + g")
            return f"{self.out}[{own}] += 1;"
        self.may_require("increasing(index)", "distinct(index)")
        return (
            f"for (uint i = index[g]; i {self.less()} index[g + {self.usually(1, 2)}]; i++)"
            f" {self.out}[i] = 1;"
        )

    # Random statements.

    def statements(self, simple: Callable[[], str], test: Callable[[], str], depth: int) -> str:
        made = []
        for _ in range(self.random.randint(1, 3)):
            form = self.random.random() if depth else 1
            if form < 0.2:
                other = f" else {{ {self.statements(simple, test, 0)} }}"
                body = self.statements(simple, test, depth - 1)
                made.append(f"if ({test()}) {{ {body} }}{self.pick('', '', other)}")
            elif form < 0.45:
                made.append(self.loop(lambda: self.statements(simple, test, depth - 1)))
            elif form < 0.55:
                leave = self.pick("break", "continue") if self.counters else "return"
                made.append(f"if ({test()}) {leave};")
            else:
                made.append(simple())
        return " ".join(made)

    def loop(self, body: Callable[[], str]) -> str:
        i = f"i{len(self.counters)}"
        limit = self.pick("n", "n", 2, 3, 4, *self.counters)
        head = self.pick(
            *[f"int {i} = 0; {i} < {limit}; {i}++"] * 3,
            f"int {i} = {self.pick(0, 1)}; {i} <= {limit}; {i} += {self.pick(2, 3)}",
            f"int {i} = {limit}; {i} > 0; {self.pick(f'{i}--', f'{i} /= 2', f'{i} >>= 1')}",
            f"int {i} = 1; {i} < {limit}; {i} *= {self.pick(2, 2, 3)}",
            f"uchar {i} = 254; {i} != {self.pick(0, 2)}; {i}++",
        )
        self.counters.append(i)
        text = body()
        self.counters.pop()
        return f"for ({head}) {{ {text} }}"

    def uniform_test(self) -> str:
        value = self.pick("n", "m", "group", *self.counters * 2)
        return self.usually(
            self.pick(f"{value} {self.pick(*COMPARISONS)} {self.pick(0, 1, 2)}", f"{value} & 1"),
            *("l < 2", "in[g] > 0", "g < n", "l / 8 == 0", "r & 1"),
        )

    def random_barriers(self) -> str:
        self.size = self.size or 4
        tile = self.local_array(2 * self.size)

        def simple() -> str:
            half = self.pick(0, 0, *(f"({i} & 1) * L" for i in self.counters))
            write, read = f"{tile}[{half} + l] = r;", f"r += {tile}[{half} + (l + 1) % L];"
            meet = "barrier(LOCAL);"
            return self.pick(
                meet, write, read, f"{meet} {write}", f"{write} {meet}", f"{meet} {read}"
            )

        body = self.statements(simple, self.uniform_test, 2)
        return f"{tile}[l] = {tile}[l + L] = 0; barrier(LOCAL); {body} {self.out}[g] = r;"

    def random_writes(self) -> str:
        """Reads, writes and copies of cells that may be unwritten."""
        is_local = self.random.random() < 0.4
        self.size = self.pick(self.size, 4)
        cells = self.local_array(4) if is_local else "own"

        def cell() -> str:
            return f"{cells}[{self.pick(0, 0, 1, 'u & 1', *(f'{i} & 3' for i in self.counters))}]"

        def simple() -> str:
            store = f"{self.pick(cell(), cell(), 'v')} {self.pick('=', '=', '=', '+=')}"
            store += f" {self.pick(1, 1, 1, 'v', cell())};"
            if is_local and cells in store:
                store = self.pick(
                    f"if (l == {self.pick(0, 0, 1)}) {store}", f"if (l < 4) {cells}[l] = 1;"
                )
                store = f"barrier(LOCAL); {store} barrier(LOCAL);"
            fresh = f"{{ int z[2]; if ({self.uniform_test()}) z[u & 1] = 1; v = z[u & 1]; }}"
            use = f"r += {self.pick(cell(), cell(), 'v')};"
            return self.pick(*[store] * 5, use, use, fresh, f"v = kept({self.pick(1, 'n')}, x);")

        start = "" if is_local else "int own[4];"
        if self.random.random() < 0.6:
            first = f"{cells}[0] = {cells}[1] = 0;"
            start += f" if (l == 0) {first} barrier(LOCAL);" if is_local else first
        body = self.statements(simple, self.uniform_test, 2)
        return f"int v{self.pick('', ' = 0')}; {start} {body} {self.out}[g] = r + {cell()};"

    def value(self, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.15:
            number = self.pick(1, 2, 3, 7, 8, 100, 255, 256, -1, -5, 65535, "0x80000000u", "3L")
            return str(self.pick(number, number, *"xuchnab", "a", "b", *self.counters))
        a, b, shift = self.value(depth - 1), self.value(depth - 1), self.random.randrange(1, 32)
        return self.pick(
            *[f"({a} {self.pick(*'++--*')} {b})"] * 4,
            f"({a} {self.pick(*'&|^')} {b})",
            f"({a} & {self.pick(1, 6, 15, 0xF0, -4, 0x5555)})",
            f"({a} {self.pick('<<', '>>')} {self.pick(shift, shift % 4, f'({b} & 7)', b)})",
            f"({a} {self.pick(*'/%')} {self.pick(2, 3, 8, '8u', -3, f'(({b} & 7) + 1)')})",
            *[f"(({self.pick(*TYPES)}){a})"] * 2,
            f"({a} {self.pick(*COMPARISONS)} {b} ? {self.value(0)} : {self.value(0)})",
            f"({self.pick(*'-~!')}({a}))",
            self.call(a, b),
        )

    def call(self, a: str, b: str) -> str:
        kind = self.pick(*TYPES)
        two = self.pick("min", "max", "mul_hi", "add_sat", "sub_sat", "hadd", "rotate", "abs_diff")
        return self.pick(
            f"{two}(({kind}){a}, ({kind}){b})",
            f"{self.pick('abs', 'clz', 'popcount', 'convert_uchar_sat')}(({kind}){a})",
            f"first_above({a}, {self.pick(1, 5)})",
        )

    def arithmetic(self) -> str:
        """A fault behind a test of a computed value, at one point or in a narrow range of the
        inputs. It is there or not by chance, so a wrong value soon gives a wrong proof."""

        def simple() -> str:
            name = self.pick("a", "b")
            step = self.pick("+= 3", "-= 2", "*= 2", "/= 2", ">>= 1", "<<= 1", "+= n", "+= c")
            return f"{name} {self.pick(step, f'= {self.value()}', f'+= {self.value(1)}')};"

        def test() -> str:
            return f"{self.value(1)} {self.pick(*COMPARISONS)} {self.value(0)}"

        starts = [re.sub(r"\b[ab]\b", "x", self.value(depth)) for depth in (2, 1)]
        body = f"{self.pick(*TYPES)} a = {starts[0]}; {self.pick(*TYPES)} b = {starts[1]}; "
        body += self.statements(simple, test, self.pick(0, 1, 1, 2))
        result = self.pick(*["((long)a % 7 + (long)b % 5)"] * 2, f"({self.value(1)} % 7)")
        tests = [f"({result} & 1) == {self.pick(0, 1)}"]
        for name, edges in EDGES.items():
            if not re.search(rf"\b{name}\b", body + result):
                continue
            value = self.kernel.likely[name] = self.pick(*edges)
            if self.random.random() < 0.6:
                tests.append(f"{name} == {value}L")
            else:
                self.kernel.requires.append(f"{name} >= {value - self.pick(0, 1)}")
                self.kernel.requires.append(f"{name} <= {value + self.pick(0, 0, 1)}")
        fault = self.pick(f"{self.out}[0] = 1;", "{ int one[1]; one[l + 1] = 0; }", "meet_if(l);")
        return f"{body} if ({' && '.join(f'({each})' for each in tests)}) {fault}"

    def body(self) -> str:
        idioms = [
            *(self.own_cell, self.own_row, self.strided, self.exchange, self.exchange, self.tree),
            *(self.tree, self.shared_table, self.halo, self.double_buffer, self.accumulators),
            *(self.sub_groups, self.indirect),
        ]
        alone = [
            *(self.rows_and_columns, self.transpose, self.tickets, self.local_counter),
            *[self.random_barriers] * 3,
            *[self.random_writes] * 3,
            *[self.arithmetic] * 6,
        ]
        first = self.pick(*idioms, *alone)
        blocks = [first()]
        if first in idioms and self.random.random() < 0.2:
            self.out = self.usually("out1", "out0")
            blocks.append(self.pick(*idioms)())
        return "".join(f"  {{ {block} }}\n" for block in blocks)

    def write(self) -> OpenKernel:
        body = self.body()
        kind = self.pick("int", "int", "uint", "size_t")
        words = set(re.findall(r"\w+", body))
        ids = [f"{kind} {name} = {query};" for name, query in IDS.items() if name in words]
        words.update(re.findall(r"\w+", " ".join(self.kernel.requires)))
        parameters = [each for each in PARAMETERS if re.findall(r"\w+", each)[-1] in words]
        attribute = f"__attribute__((reqd_work_group_size({self.size}, {self.rows}, 1)))\n"
        self.kernel.source = (
            f"{attribute if self.size else ''}"
            f"kernel void {self.kernel.name}({', '.join(parameters)}) {{\n"
            f"  {' '.join([*self.declared, *ids])} int r = 0;\n{body}}}\n"
        )
        return self.kernel


def with_slip(kind: type[Writer], seed: int) -> OpenKernel:
    """Two in three have a slip. Many choices leave no trace, so it tries until one does."""
    writer = kind(seed)
    right = writer.write()
    slips = writer.slips.sample(range(writer.choices), writer.choices if seed % 3 else 0)
    others = (kind(seed, slip).write() for slip in slips)
    return next((kernel for kernel in others if kernel != right), right)


def open_kernel(seed: int) -> OpenKernel:
    return with_slip(Writer, seed)
