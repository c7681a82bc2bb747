"""Seeded random kernels for the prover that use the results of atomics: claims, queues and
reserved ranges. Like those of `open_kernels.py`, two in three have a slip.

`out1` is a table whose free slots are 0, `index` has the keys, and `count` has two counters.
"""

from generators.open_kernels import OpenKernel, Writer, with_slip


class DrawingWriter(Writer):
    def leader(self) -> str:
        return self.usually(
            self.pick("l == 0", "l == 0", "l == L - 1"), "l < 2", "l == 1", "g == 0"
        )

    def insert(self) -> str:
        key = self.usually(self.pick("index[g]", "index[g] + 1", "g + 1"), "index[l]", "g", "l + 1")
        table, values, start, end = "out1", "out0", "", ""
        if self.random.random() < 0.3:
            table, values = self.local_array(4), self.local_array(4)
            start = f"if (l == 0) for (int i = 0; i < 4; i++) {table}[i] = 0; {self.barrier()}"
            is_taken = self.usually(f"{table}[j] != 0", f"{table}[j] != 1", f"{table}[j / 2] != 0")
            end = f"{self.barrier()} for (int j = 0; j < 4; j++) if ({is_taken}) r += {values}[j];"
            end += " out0[g] = r;"
        free = self.usually("0", "1", "key", "l")
        claim = f"atomic_cmpxchg(&{table}[slot], {free}, {self.usually('key', '0', 'key & 2')})"
        old = self.usually(
            self.pick(
                claim,
                f"atomic_or(&{table}[slot], 0) ?: {claim}",
                f"atomic_load((atomic_int *){table} + slot) ?: {claim}",
            ),
            *(f"{table}[slot] ?: {claim}", f"atomic_xchg(&{table}[slot], key)"),
        )
        won = self.usually(self.pick("old == 0", "old == 0 || old == key"), "old != key", "old < 2")
        store = f"{values}[{self.usually('slot', 'slot / 2', '(slot + i) % 4')}] = 1;"
        store += self.usually(
            "", f"atomic_xchg(&{table}[slot], 0);", f"atomic_cmpxchg(&{table}[slot], key, 0);"
        )
        step = self.pick("(slot + 1) % 4", "(slot + i + 1) & 3", "(slot + (key | 1)) % 4")
        probe = self.pick(
            f" for (; i < 4; i++) {{ uint old = {old};"
            f" if ({won}) {{ {store} break; }} slot = {step}; }}",
            f" for (; i < 4; i++) {{ uint old = {old}; if ({won}) break; slot = {step}; }}"
            f" if (i {self.less()} 4) {{ {store} }}",
            f" bool done = false; for (; !done && i < 4; i++) {{ uint old = {old}; done = {won};"
            f" if ({self.usually('!done', '1')}) slot = {step}; }} if (done) {{ {store} }}",
        )
        first = f"key * 7 % {self.pick(1, 2, 4)}"
        return f"{start} uint key = {key}, slot = {first}, i = 0; {probe} {end}"

    def first_visit(self) -> str:
        bit = self.usually("1u << (v & 1)", "1u << (g & 1)", "v & 1", "(g & 1) + 1")
        cell = self.usually("v", "v + (g & 1)")
        test = self.pick(
            f"atomic_xchg(&out1[{cell}], {self.usually(self.pick(1, 'g + 1'), 'g', 0)}) == 0",
            f"atomic_xchg(&out1[{cell}], n) != {self.usually('n', 'm', 'g')}",
            f"!(atomic_{self.usually('or', 'xor')}(&out1[v / 2], bit) & bit)",
            f"atomic_and(&out1[v / 2], {self.usually('~bit', 'bit')}) & bit",
        )
        undo = self.usually("", "atomic_and(&out1[v], 0);", "atomic_xchg(&out1[v], 0);")
        return f"uint v = index[g] % 4, bit = {bit}; if ({test}) {{ out0[v] = 1; {undo} }}"

    def draw(self, amount: object) -> str:
        return self.usually(
            f"atomic_add(count, {amount})",
            *(f"atomic_add(count + (group & 1), {amount})", f"atomic_add(count, {amount} - 1)"),
            *(f"atomic_add(count, {amount}) / 2", f"atomic_add(count, ({amount}) << 30)"),
        )

    def work(self, cell: str) -> str:
        return self.pick(
            *[f"out0[{cell}] = 1;"] * 2,
            f"out0[{cell}] = g; r++;",
            f"if (index[({cell}) % 2] & 1) out0[atomic_inc(count + 1)] = 1;",
        )

    def item_queue(self) -> str:
        chunk = self.pick(1, 1, 2)
        draw, less = self.draw(chunk), self.less()
        work = f"for (uint j = i; j {self.less()} i + {chunk} && j < w; j++) {{ {self.work('j')} }}"
        work += self.usually("", "if (i == 1) atomic_cmpxchg(count, 2, 1);")
        return self.pick(
            f"uint i; while ((i = {draw}) {less} w) {{ {work} }}",
            f"for (uint i = {draw}; i {less} w; i = {self.draw(chunk)}) {{ {work} }}",
        ) + self.pick("", " out1[g] = r;", " atomic_add(out1, r);")

    def group_queue(self) -> str:
        self.size = self.pick(None, 2)
        cell = f"{self.local_array(1)}[0]"
        draw = f"if ({self.leader()}) {cell} = {self.draw('L')};"
        work = f"if (i + l {self.less()} w) {{ {self.work(self.usually('i + l', 'i', 'l'))} }}"
        return self.pick(
            f"for (;;) {{ {draw} {self.barrier()} uint i = {cell}; {self.barrier()}"
            f" if (i >= w) break; {work} }}",
            f"{draw} {self.barrier()} while ((uint){cell} < w) {{ uint i = {cell}; {work}"
            f" {self.barrier()} {self.usually(draw, f'if (i < 2) {{ {draw} }} else break;')}"
            f" {self.barrier()} }}",
        )

    def local_tickets(self) -> str:
        self.size = self.pick(None, 2)
        taken, base = f"{self.local_array(1)}[0]", f"{self.local_array(1)}[0]"
        tile, keep = self.local_array(4), self.pick("index[g] & 1", "1", "g != 1")
        take = self.usually(
            f"atomic_inc(&{taken})", f"atomic_add(&{taken}, 2)", f"atomic_add(&{taken}, l)"
        )
        stage = self.usually(f"{tile}[t] = 1;", f"if (l) {tile}[t] = 1;", f"{tile}[t + 1] = 1;")
        stage, store = self.pick(
            ("", f"if (keep) out0[{base} + t] = 1;"),
            (stage, f"if (l {self.less()} {taken}) out0[{base} + l] = {tile}[l];"),
            (stage, f"for (int j = l; j < {taken}; j += L) out0[{base} + j] = {tile}[j];"),
        )
        clear = self.usually(f"{taken} = 0;", f"{taken} = 1;", f"if (round == 0) {taken} = 0;")
        early = self.usually("", f"if (l == 0) {taken} = 0; barrier(LOCAL);")
        return (
            f"for (int round = 0; round < {self.pick(1, 1, 2, 'n')}; round++) {{"
            f" int keep = {keep}, t = 0; if ({self.leader()}) {{ {clear} }} {self.barrier()}"
            f" if (keep) {{ t = {take}; {stage} }} {self.barrier()} {early}"
            f" if ({self.leader()}) {base} = {self.draw(taken)}; {self.barrier()} {store}"
            f" {self.barrier()} }}"
        )

    def scan(self) -> str:
        unit, own, size = self.pick(
            ("work_group", "l", "L"), ("sub_group", "lane", "get_sub_group_size()")
        )
        amount = self.pick("index[g] & 1", "index[g] % 3")
        scanned = self.usually("parts", "parts & 1", "1")
        at = f"{unit}_scan_{self.usually('exclusive', 'inclusive')}_add({scanned})"
        who, total = self.pick(
            ("0", f"{unit}_reduce_{self.usually('add', 'max')}(parts)"),
            (self.usually(f"{size} - 1", "0"), self.usually("at + parts", "at")),
        )
        return (
            f"uint parts = {amount}, at = {at}, all = {total}, base = 0;"
            f" if ({own} == {who}) base = {self.draw('all')};"
            f" base = {unit}_broadcast(base, {self.usually(who, 0, f'{size} / 2')});"
            f" for (uint j = 0; j {self.less()} parts; j++) out0[base + at + j] = 1;"
        )

    def capacity(self) -> str:
        keep = self.usually(self.pick("index[g] & 1", "1"), "atomic_inc(count + 1) != g")
        full = self.usually(
            self.pick("", "else atomic_dec(count);", "else out1[g] = 1;"),
            *("atomic_dec(count);", "else atomic_sub(count, 2);", "else atomic_xchg(count, 0);"),
        )
        guard = self.pick(f"at {self.less()} w", f"at {self.less()} 2", "1")
        return f"if ({keep}) {{ uint at = {self.draw(1)}; if ({guard}) out0[at] = g; {full} }}"

    def body(self) -> str:
        idiom = self.pick(
            *(self.insert, self.insert, self.first_visit, self.item_queue, self.group_queue),
            *(self.local_tickets, self.local_tickets, self.scan, self.capacity),
        )
        self.size = self.pick(None, 2)
        return f"  {{ {idiom()} }}\n"


def drawing_kernel(seed: int) -> OpenKernel:
    return with_slip(DrawingWriter, seed)
