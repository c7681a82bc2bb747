"""Seeded random kernels in which each tile waits for earlier ones. They are right or nearly so.

About half have one mutation, such as a missing fence or a flag that is set before its data. So the
chained search gets many kernels that it should prove clean, and many that it must not.
"""

from random import Random

HEADER = """\
// @Options: -cl-std=CL2.0
#define FLAG(i) ((global atomic_int *)&flags[i])
"""
MUTATIONS = [
    "no release",
    "no acquire",
    "narrow release",
    "narrow acquire",
    "narrow flag",
    "local fence",
    "flag first",
    "data rewritten",
    "no wait",
    "waits for a later tile",
    "no barrier",
    "local barrier",
    "leaks what it saw",
    "shares a sum",
    "second ticket",
    "reads the counter",
    "ticket and id",
    "plain look at a flag",
    "flag goes back",
]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random = Random(f"tiles {seed}")
        self.tiles, self.width = random.choice([(2, 1), (2, 2), (3, 1), (3, 2), (3, 2)])
        self.mutation = random.choice(MUTATIONS) if random.random() < 0.55 else ""
        if self.mutation and self.tiles == 3 and "barrier" not in self.mutation:
            self.width = 1  # since a race makes many more executions
        self.uses_fences = random.random() < 0.5
        self.polls_by_update = self.tiles == 2 and random.random() < 0.3
        self.leader = random.choice([0, self.width - 1])

    def how(self, order: str, scope: str = "device") -> str:
        if self.mutation == f"narrow {order}":
            scope = "work_group"
        if self.mutation == f"no {order}":
            order = "relaxed"
        return f"memory_order_{order}, memory_scope_{scope}"

    def fence(self, order: str) -> list[str]:
        region = "LOCAL" if self.mutation == "local fence" else "GLOBAL"
        fence = f"atomic_work_item_fence(CLK_{region}_MEM_FENCE, {self.how(order)});"
        return [fence] if self.uses_fences and self.mutation != f"no {order}" else []

    def barrier(self, region: str = "LOCAL") -> str:
        if self.mutation == "no barrier" and self.random.random() < 0.6:
            return ""
        return f"barrier(CLK_{'LOCAL' if self.mutation == 'local barrier' else region}_MEM_FENCE);"

    def set_flag(self, value: str) -> list[str]:
        scope = "work_group" if self.mutation == "narrow flag" else "device"
        how = self.how("relaxed" if self.uses_fences else "release", scope)
        operation = self.random.choice(["store", "store", "exchange"])
        lines = [*self.fence("release"), f"atomic_{operation}_explicit(FLAG(t), {value}, {how});"]
        if self.mutation == "flag goes back" and self.random.random() < 0.6:
            lines.append(f"atomic_store_explicit(FLAG(t), 0, {how});")
        if self.mutation == "plain look at a flag":
            lines.append(f"sum += flags[{self.random.choice(['t', '0'])}] * 0;")
        return lines

    def publish(self, data: str, value: str) -> list[str]:
        if self.mutation == "flag first" and self.random.random() < 0.7:
            return [*self.set_flag(value), data]
        again = [data] if self.mutation == "data rewritten" and self.random.random() < 0.7 else []
        return [data, *self.set_flag(value), *again]

    def wait(self, tile: str) -> list[str]:
        if self.mutation == "waits for a later tile":
            tile = f"({tile} + 2) % {self.tiles}"
        how = self.how("relaxed" if self.uses_fences else "acquire")
        read = f"atomic_load_explicit(FLAG({tile}), {how})"
        if self.polls_by_update:
            read = f"atomic_fetch_or_explicit(FLAG({tile}), 0, {how})"
        loop = f"while ((seen = {read}) == 0);"
        if self.mutation == "no wait":
            loop = f"seen = {read};"
        elif not self.polls_by_update and self.random.random() < 0.2:
            loop += f" seen = {read};"
        return [loop, *self.fence("acquire")]

    def by_leader(self, lines: list[str]) -> list[str]:
        return [f"if (lid == {self.leader}) {{", *lines, "}"]

    def look_back(self) -> list[str]:
        return self.by_leader(
            [
                *self.publish("own[t] = sum;", "1"),
                "for (int u = t - 1; u >= 0 && seen != 2; u--) {",
                *self.wait("u"),
                "behind += seen == 2 ? all[u] : own[u];",
                "}",
                *self.publish("all[t] = behind + sum;", "2"),
            ]
        )

    def packed(self) -> list[str]:
        return self.by_leader(
            [
                *self.set_flag("sum * 4 + 1"),
                "for (int u = t - 1; u >= 0 && (seen & 3) != 2; u--) {",
                *self.wait("u"),
                "behind += seen / 4;",
                "}",
                *self.set_flag("(behind + sum) * 4 + 2"),
            ]
        )

    def look_back_together(self) -> list[str]:
        return [
            *self.by_leader(self.publish("own[t] = sum;", "1")),
            "for (int u = t - 1; u >= 0; u--) {",
            *self.by_leader([*self.wait("u"), "state = seen;"]),
            self.barrier("GLOBAL_MEM_FENCE | CLK_LOCAL"),
            "int found = state;",
            "behind += found == 2 ? all[u] : own[u];",
            self.barrier(),
            "if (found == 2) break;",
            "}",
            *self.by_leader(self.publish("all[t] = behind + sum;", "2")),
        ]

    def chain(self) -> list[str]:
        """A tile waits for the one before it, and reads what all of the earlier ones wrote."""
        reach = self.random.choice(["t - 1", "0"])
        return [
            *self.by_leader(["if (t > 0) {", *self.wait("t - 1"), "}"]),
            self.barrier("GLOBAL"),
            f"if (t > 0) behind = cells[({reach}) * {self.width} + {self.width - 1} - lid];",
            f"cells[t * {self.width} + lid] = behind + sum;",
            self.barrier("GLOBAL"),
            *self.by_leader(self.publish("own[t] = sum;", "1")),
        ]

    def tile_number(self) -> list[str]:
        if self.mutation != "ticket and id" and self.random.random() < 0.4:
            return ["int t = get_group_id(0);"]
        relaxed = "memory_order_relaxed, memory_scope_device"
        take = f"atomic_fetch_add_explicit(counter, 1, {relaxed});"
        lines = [f"ticket = {take}"]
        if self.mutation == "second ticket":
            lines.append(f"if (ticket == 0) own[{self.tiles}] = {take}")
        elif self.mutation == "reads the counter":
            lines.append(
                f"if (!ticket) own[{self.tiles}] = atomic_load_explicit(counter, {relaxed});"
            )
        elif self.mutation == "ticket and id":
            lines.append(f"if (ticket == 0) own[{self.tiles}] = get_group_id(0);")
        elif self.random.random() < 0.3:
            lines.append(
                f"if (ticket == {self.tiles - 1}) atomic_store_explicit(counter, 0, {relaxed});"
            )
        return ["if (lid == 0) {", *lines, "}", "barrier(CLK_LOCAL_MEM_FENCE);", "int t = ticket;"]

    def ending(self) -> list[str]:
        lines = self.by_leader(["earlier = behind;"])
        lines += [self.barrier(), f"out[t * {self.width} + lid] = earlier + sum;"]
        if self.mutation == "leaks what it saw":
            lines += self.by_leader([f"if (t == 1) own[{self.tiles}] = seen;"])
        if self.mutation == "shares a sum":
            lines += self.by_leader([f"all[{self.tiles}] += 1;"])
        elif self.random.random() < 0.2:
            lines.append(f"atomic_add(&all[{self.tiles}], sum);")
        return lines

    def text(self, name: str) -> str:
        items = self.tiles * self.width
        scheme = self.random.choice(
            [self.look_back, self.packed, self.look_back_together, self.chain]
        )
        scan = self.random.choice(["work_group_scan_inclusive_add", "work_group_reduce_add", ""])
        terms = [f"out[{i}]" for i in range(items)] + [f"own[{self.tiles}]", f"all[{self.tiles}]"]
        buffers = ["out", "own", "all", "cells", "flags"]
        lines = [
            f"// @Kernel: {name}",
            f"// @Launch: global={items} local={self.width}",
            "// @Input: counter = zeros(1)",
            *(f"// @Input: {buffer} = zeros({items + 1})" for buffer in buffers),
            f"// @Output: ~exists ({' && '.join(f'{term} == -1' for term in terms)})",
            f"kernel void {name}(global atomic_int *counter,",
            f"{', '.join(f'global int *{b}' for b in buffers)})",
            "{",
            "local int ticket, earlier, state;",
            "int lid = get_local_id(0), behind = 0, seen = 0;",
            *self.tile_number(),
            f"int sum = {scan}(t * 3 + lid + 1);",
            *scheme(),
            *self.ending(),
            "}\n",
        ]
        return "\n".join(lines)


def chained_kernel(seed: int) -> str:
    return Writer(seed).text(f"k{seed}")
