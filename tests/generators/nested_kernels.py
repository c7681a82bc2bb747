"""Seeded random kernels that nest and interleave atomics, branches, barriers and accesses.

A kernel grows by small edits: a few statements go in at any depth, a run of statements goes under a
branch or a loop, a number changes, or a buffer shrinks. All statements share a few variables and
buffers. A caller that keeps only the edits after which a shortcut still settles the kernel reaches
the places where two of its rules meet, and the edge of each.
"""

import re
from dataclasses import dataclass, replace
from random import Random

from generators.ordered_kernels import Lines, OrderedKernel, braces

# Groups, items in a group, and items in a sub-group.
SHAPES = [(1, 2, 2), (1, 2, 1), (1, 3, 2), (1, 3, 4), (2, 1, 1), (2, 1, 1), (3, 1, 1), (2, 2, 2)]
SHAPES += [(1, 2, 2), (1, 2, 1), (2, 1, 1), (2, 2, 1), (1, 4, 2), (1, 5, 4)]

START = """\
local uint lc[2], lb[2], ls[8];
uint gid = get_global_id(0), lid = get_local_id(0), grp = get_group_id(0), v = in[gid];
uint a = 0, b = 1, c = v, u, ps[3];
ulong x = 0;
ps[0] = ps[1] = 0;
if (lid == 0) lc[0] = lc[1] = lb[0] = ls[0] = ls[1] = 0;
barrier(LOCAL);"""

# <name> is any choice of that rule. <Name> is chosen once for a whole statement. A ~ ends a line.
RULES = {
    "var": "a @ a @ b @ b @ c",
    "k": "0 @ 0 @ 1 @ 1 @ 2 @ 3 @ N - 1",
    "own": "gid @ lid @ grp @ v @ v @ (v & 1) @ (gid & 1)",
    "atom": "<var> @ <var> @ <var> @ <own> @ <own> @ <k>",
    "value": "<atom> @ <atom> @ <atom> @ <atom> @ (<atom> <op> <atom>) @ (<var> <op> <k>) @ <odd>"
    " @ (uint)-<k>",
    "odd": "(uint)x @ (uint)(x >> 32) @ min(<var>, (uint)<atom>) @ (<test> ? <atom> : <atom>)"
    " @ (uchar)<var> @ (uint)(<test>) @ 6 / (<var> - <k>) @ -<var> @ (uint)((int)<var> >> 1)",
    "op": "+ @ + @ + @ - @ * @ & @ ^ @ |",
    "is": "== @ == @ != @ < @ < @ <= @ > @ >=",
    "test": "<var> <is> <k> @ <var> <is> <k> @ <own> <is> <k> @ <var> <is> <atom> @ lid == 0"
    " @ (v & 1) @ gid != <k> @ (<test> && <test>) @ (<test> || <test>) @ (int)<value> <is> <k>",
    "index": "gid @ gid @ gid @ <var> @ <var> @ <var> @ <k> @ <var> + <k> @ <var> + <atom> @ lid"
    " @ (<value> & 1) @ 2 * <var> + <k> @ N - 1 - <var> @ x @ grp @ (int)<var> @ (gid + 1) % N",
    "out": "o @ p @ q",
    "cell": "<out>[<index>] @ <out>[<index>] @ <out>[gid] @ <out>[<var>] @ ls[<index>] @ ls[lid]"
    " @ ps[<value> & 1] @ ps[<k>] @ lb[0] @ *<counter> @ r[<k>] @ r[<index>] @ <part>",
    "part": "((global uchar *)<out>)[<index>] @ ((global ulong *)<out>)[<index>] @ y[0]",
    "global": "m @ m @ n @ n @ (m + 1) @ (n + (v & 1)) @ (m + grp % 2) @ ((global uint *)y)",
    "local": "lc @ lc @ (lc + 1)",
    "counter": "<global> @ <global> @ <local>",
    "target": "<counter> @ <counter> @ <counter> @ &<out>[<index>] @ r @ (n + (<var> & 1))",
    "size": "1 @ 2 @ v @ (v & 1) @ (1 + (v & 1))",
    "order": "memory_order_<how>, memory_scope_<scope>",
    "how": "relaxed @ acquire @ release @ acq_rel @ acq_rel @ acq_rel @ seq_cst",
    "scope": "device @ device @ device @ device @ work_group",
    "relaxed": "memory_order_relaxed",
    "ticket": "atomic_inc(<counter>) @ atomic_inc(<counter>) @ atomic_add(<counter>, <size>)"
    " @ atomic_fetch_add_explicit(ATOMIC(<global>), 1, <order>)",
    "update": "<ticket> @ atomic_<change>(<target>, <value>) @ atom_add(y, <size>)"
    " @ atomic_cmpxchg(<target>, <k>, <value>) @ atomic_dec(<counter>) @ <load>",
    "load": "atomic_load_explicit(ATOMIC(<global>), <reading>)",
    "reading": "<relaxed> @ memory_order_acquire",
    "change": "add @ add @ sub @ min @ max @ or @ and @ xor @ xchg",
    "flags": "LOCAL @ GLOBAL @ LOCAL | GLOBAL @ LOCAL | GLOBAL",
    "team": "sub_group @ work_group",
    "next": "<Var> + 1 @ <Var> + v @ <Var> + <atom> @ max(<Var>, v) @ <value>",
    "strength": "strong @ strong @ weak",
    "plain": "<cell> = <value>; @ <cell> = <value>; @ <out>[gid] = <var>; @ <var> = <cell>;"
    " @ <var> = <cell>; @ <cell> += <value>; @ <var> = <value>; @ <var> += <atom>; @ <update>;"
    " @ <var> = <update>; @ x = <value>; @ x += <var>; @ u = <value>; @ <out>[gid] = u; @ <sync>"
    " @ <head> {~<plain>~} @ if (<test>) {~<plain>~} else {~<plain>~} @ if (<test>) return;"
    " @ <sync> @ atomic_store_explicit(ATOMIC(<global>), <value>, <relaxed>); @ x = <update>;",
    "sync": "barrier(<flags>); @ barrier(<flags>); @ sub_group_barrier(<flags>);"
    " @ atomic_work_item_fence(<flags>, <order>); @ <var> = <team>_broadcast(<var>, 0);"
    " @ <var> = <team>_reduce_add(<atom>); @ <var> = <team>_scan_exclusive_add(<atom>);",
    "head": "if (<test>) @ if (<test>) @ if (<test>) @ for (uint i = 0; i < 2; i++)"
    " @ for (uint i = 0; i < (<own> & 3); i++) @ if (<update> <is> <k>)",
    "ordered": " @ ".join(
        [
            "<Var> = <ticket>;~<out>[<Var>] = <value>;",
            "<Var> = <ticket>;~if (<Var> <is> <k>) {~<plain>~}",
            "<Var> = atomic_inc(<local>);~ls[<Var>] = <value>;~barrier(LOCAL);~<var> = ls[lid];",
            "<Var> = atomic_add(<counter>, <Size>);~for (uint i = 0; i < <Size>; i++) {"
            "~<out>[<Var> + i] = <value>;~}",
            "<Var> = atomic_add(<Local>, <Size>);~barrier(LOCAL);~if (lid == 0) {"
            "~lb[0] = atomic_add(<global>, *<Local>);~}~barrier(LOCAL);~if (<Size>) {"
            "~<out>[lb[0] + <Var>] = <value>;~}",
            "if (lid == 0) {~lb[0] = <ticket>;~}~barrier(<flags>);~<Var> = lb[0];"
            "~<out>[<Var> * L + lid] = <value>;",
            "if (get_sub_group_local_id() == 0) {~<Var> = atomic_add(<counter>, 2);~}"
            "~<Var> = sub_group_broadcast(<Var>, 0);"
            "~<out>[<Var> + get_sub_group_local_id()] = <value>;",
            "while ((<Var> = atomic_inc(<counter>)) < 2) {~<out>[<Var>] = <value>;~}",
            "for (;;) {~if (lid == 0) {~lb[0] = atomic_inc(<Global>);~}~barrier(<flags>);"
            "~<Var> = lb[0];~barrier(<flags>);~if (<Var> >= 2) break;"
            "~<out>[<Var> * L + lid] = <value>;~}",
            "if (atomic_cmpxchg(<counter>, 0, <size>) == 0) {~<out>[<k>] = <value>;~}",
            "<Var> = atomic_<change>(<counter>, <value>);~if (<Var> <is> <atom>) {~<plain>~}",
            "<Out>[gid] = <value>;~<Var> = atomic_fetch_add_explicit(ATOMIC(<global>), 1, <order>);"
            "~if (<Var> == N - 1) {~<Out>[0] += <Out>[N - 1];~}",
            "<Out>[gid] = <value>;~barrier(GLOBAL);~if (lid == 0) {"
            "~lb[0] = atomic_fetch_add_explicit(ATOMIC(<global>), 1, <order>) == N / L - 1;~}"
            "~barrier(<flags>);~if (lb[0]) {~<Out>[lid] += <Out>[N - L + lid];~}",
            "for (;;) {~<Var> = atomic_add(<Counter>, 0);"
            "~if (atomic_cmpxchg(<Counter>, <Var>, <next>) == <Var>) break;~}",
            "do {~<Var> = r[0];~} while (atomic_cmpxchg(r, <Var>, <next>) != <Var>);",
            "x = atom_add(y, <size>);~<out>[x] = <value>;",
            "<Var> = <team>_reduce_add(lid == 0 ? atomic_add(<counter>, L) : 0);"
            "~<out>[<Var> + lid] = <value>;",
            "b = 0;~do {~a = b;~b = atomic_cmpxchg(<counter>, a, a + <atom>);~} while (a != b);",
            "<Var> = <k>;~while (!atomic_compare_exchange_<strength>_explicit(ATOMIC(<global>), "
            "&<Var>, <next>, <relaxed>, <relaxed>)) {~}",
            "<Var> = 0;~while (<Var> < v) {~u = atomic_cmpxchg(<counter>, <Var>, v);"
            "~if (u == <Var>) break;~<Var> = u;~}",
            "r[<k>] = <value>;~<var> = r[<k>];",
        ]
    ),
}


def expand(random: Random, text: str, chosen: dict[str, str]) -> str:
    def choose(match: re.Match[str]) -> str:
        name = match[1]
        choice = chosen.get(name) or expand(
            random, random.choice(RULES[name.lower()].split(" @ ")), chosen
        )
        return chosen.setdefault(name, choice) if name.istitle() else choice

    return re.sub(r"<(\w+)>", choose, text)


@dataclass(frozen=True)
class NestedKernel:
    shape: tuple[int, int, int]
    values: list[int]
    buffers: dict[str, list[int]]
    allowances: Lines
    body: Lines

    def named(self, name: str) -> OrderedKernel:
        groups, size, sub_group = self.shape
        text = "\n".join(self.body)
        text = re.sub(r"\bL\b", str(size), re.sub(r"\bN\b", str(groups * size), text))
        used = {key: cells for key, cells in self.buffers.items() if re.search(rf"\b{key}\b", text)}
        inputs = [f"{key} = {braces(cells)}" for key, cells in {"in": self.values, **used}.items()]
        directives = [
            f"// @Kernel: {name}",
            f"// @Launch: global={groups * size} local={size} subgroup={sub_group}",
            f"// @Input: {', '.join(inputs)}",
            *(f"// @Allow: {each}" for each in self.allowances if each.split()[1] in [*used, "ls"]),
        ]
        parameters = "".join(f", global {'ulong' if key == 'y' else 'uint'} *{key}" for key in used)
        code = [f"kernel void {name}(global const uint *in{parameters}) {{", START, text, "}"]
        cells = {key: [f"{key}[{i}]" for i in range(len(used[key]))] for key in used}
        return OrderedKernel(name, directives, None, code, cells)


def run_of_statements(random: Random, body: Lines) -> tuple[int, int]:
    """The start and end of some whole statements in one block. There may be none."""
    start = random.randrange(len(body))
    ends, depth = [], 0
    for at in range(start, len(body)):
        depth -= body[at].startswith("}")
        if depth < 0:
            break
        depth += body[at].endswith("{")
        if depth == 0:
            ends.append(at + 1)
    return start, random.choice(ends or [start])


def edited(random: Random, kernel: NestedKernel) -> NestedKernel:
    body, buffers = list(kernel.body), dict(kernel.buffers)
    kind = random.choices(
        ["plain", "ordered", "head", "move", "word", "shrink", "start"], [10, 4, 2, 3, 5, 2, 1]
    )[0]
    start, end = run_of_statements(random, body)
    key = random.choice([*kernel.named("k").cells])
    if kind in ("plain", "ordered"):
        at = random.randint(0, len(body))
        body[at:at] = expand(random, f"<{kind}>", {}).split("~")
    elif kind == "head":
        body[start:end] = [expand(random, "<head> {", {}), *body[start:end], "}"]
    elif kind == "move" and "break" not in "".join(body[start:end]):
        moved, body[start:end] = body[start:end], body[start:end] * random.randrange(2)
        at = random.randint(0, len(body))
        body[at:at] = moved
    elif kind == "shrink":
        buffers[key] = buffers[key][: -random.choice([1, 1, 2, 3])] or [0]
    elif kind == "start":
        buffers[key] = [random.choice([1, 2, 255, 2**31 - 1, 2**32 - 1]), *buffers[key][1:]]
    elif words := list(re.finditer(r"(?<![&(])\b([abcopq]|[glv]i?d?)\b(?! =)|\b\d\b", body[start])):
        word = random.choice(words)
        rule = "<k>" if word[0].isdigit() else "<out>" if word[0] in "opq" else "<var>"
        line = body[start]
        body[start] = line[: word.start()] + expand(random, rule, {}) + line[word.end() :]
    return replace(kernel, body=body, buffers=buffers)


def first_kernel(random: Random) -> NestedKernel:
    shape = random.choice(SHAPES)
    items = shape[0] * shape[1]
    buffers = {key: [0] * (items * random.choice([1, 2, 2, 3])) for key in "opq"}
    buffers |= {"m": [0, 0], "n": [0, 0], "r": [0] * items, "y": [0]}
    values = [random.choice([0, 1, 1, 2, 3]) for _ in range(items)]
    body = expand(random, "<ordered>~q[gid] = <atom>;", {}).split("~")
    more = ["data_race ls", "data_race m", "data_race o", "data_race y", "same_value p"]
    allowances = ["data_race r", *random.sample(more, random.choice([0, 1]))]
    return NestedKernel(shape, values, buffers, allowances, body)
