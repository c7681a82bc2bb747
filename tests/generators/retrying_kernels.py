"""Seeded random kernels whose items retry a compare-exchange, in the usual spellings.

Some have a fault or an outcome that only a failed try shows, and some have a neighbour that also
touches the location. So the search must often keep the failed tries that it would like to drop.
"""

from random import Random

HEADER = """\
// @Options: -cl-std=CL2.0
#define AT ((global atomic_int *)t)
#define DEVICE memory_scope_device
int step(int seen, int v) { return seen * 2 + v; }
"""
ORDERS = [
    ("relaxed", "relaxed"),
    ("relaxed", "relaxed"),
    ("acq_rel", "relaxed"),
    ("acq_rel", "acquire"),
    ("release", "relaxed"),
    ("seq_cst", "seq_cst"),
]
UPDATES = [
    "e + v",
    "e + v",
    "step(e, v)",
    "e ^ 1",
    "max(e, v)",
    "v",
    "as_int(as_float(e) + v)",
    "e + in[id]",
    "e + share",
    "e + g[1]",
    "e + in[e]",
]
AFTER_FAILURE = [
    "tries++;",
    "leaked = e;",
    "g[2] = 1;",
    "leaked += in[e + 2] * 0;",
    "if (g[3]) v = 0;",
    "if (e == 3) break;",
    "if (++tries == 2) break;",
    "if (e == 3) v = 5;",
    "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, DEVICE);",
]
NEIGHBOURS = [
    "t[0] = 2;",
    "g[1] = 1;",
    "g[3] = 1;",
    "g[0] = t[0];",
    "atomic_store_explicit(AT, 1, memory_order_relaxed, DEVICE);",
    "atomic_fetch_add_explicit(AT, 1, memory_order_relaxed, DEVICE);",
    "atomic_fetch_add_explicit(AT, 1, memory_order_relaxed, memory_scope_work_group);",
    "g[0] = atomic_load_explicit(AT, memory_order_acquire, DEVICE);",
    "g[1] = 1; atomic_fetch_add_explicit(AT, 1, memory_order_release, DEVICE);",
    "t[0] = 2; atomic_fetch_add_explicit(AT, 1, memory_order_release, DEVICE);",
    "while (atomic_load_explicit(AT, memory_order_relaxed, DEVICE) == 0);",
]


def first_value(random: Random) -> str:
    order = random.choice(["relaxed", "relaxed", "acquire", "seq_cst"])
    load = f"atomic_load_explicit(AT, memory_order_{order}, DEVICE)"
    return random.choice([load, load, load, "0", "t[0]"])


def loop(random: Random) -> list[str]:
    update = random.choice(UPDATES)
    slip = random.choice(AFTER_FAILURE) if random.random() < 0.35 else ""
    guard = random.choice(["1", "1", "1", "e < v", "e < 3"])
    first = first_value(random)
    counts = "tries" in slip
    again = f"e = {first};" if "load" in first and not counts and random.random() < 0.25 else ""
    if random.random() < 0.35:
        test = f"(got = atomic_cmpxchg(t, e, {update})) != e"
        again = again or "e = got;"
    else:
        strength = "strong" if counts or "g[2]" in slip else random.choice(["strong", "weak"])
        orders = ", ".join(f"memory_order_{each}" for each in random.choice(ORDERS))
        test = f"!atomic_compare_exchange_{strength}_explicit(AT, &e, {update}, {orders}, DEVICE)"
    return [f"e = {first};", f"while ({guard} && {test}) {{", again, slip, "}"]


def retrying_kernel(seed: int) -> str:
    random = Random(f"retries {seed}")
    items, group = random.choice([(2, 1), (2, 2), (3, 1), (3, 1), (3, 3)])
    body = loop(random)
    body += random.choice([[], [], ["out[id] = e;"], ["if (e > 0)", "g[0] = g[1];"]])
    if items == 2 and random.random() < 0.4:
        body += loop(random)
    if random.random() < 0.5:
        body = ["if (id == 0) {", random.choice(NEIGHBOURS), "} else {", *body, "}"]
        body[0] = f"if (id == {random.randrange(items)}) {{"
    terms = ["t[0]", "g[0]", *(f"out[{i}]" for i in range(2 * items))]
    lines = [
        f"// @Kernel: k{seed}",
        f"// @Launch: global={items} local={group}",
        "// @Input: t = zeros(1), g = zeros(4), in = {1, 2, 1, 3, 1}, out = zeros(6)",
        f"// @Output: exists ({' && '.join(f'{term} == 0' for term in terms)} || t[0] != 0)",
        f"kernel void k{seed}(global int *t, global int *g, global const int *in, global int *out)",
        "{",
        "local int share;",
        "int id = get_global_id(0), v = id + 1, e, got, tries = 0, leaked = 0;",
        "if (get_local_id(0) == 0) share = 2;",
        "barrier(CLK_LOCAL_MEM_FENCE);",
        *body,
        *([f"out[{items} + id] = tries + leaked;"] if random.random() < 0.9 else []),
        "}\n",
    ]
    return "\n".join(lines)
