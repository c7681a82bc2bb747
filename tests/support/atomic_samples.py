"""Kernels that use the results of atomics, as bodies for one list of parameters.

`N` is the number of items, and the stated buffers are sized by it. `in` counts up from 0, `odd` has
distinct keys in no such order, and `twice` has one key twice.
"""

import re
from dataclasses import dataclass

HEADER = """\
// @Options: -cl-std=CL2.0
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define EMPTY 0xffffffffu
#define MEET barrier(CLK_LOCAL_MEM_FENCE)
#define RELAXED memory_order_relaxed
typedef struct { uint key, value; } entry;
uint hash(uint key) { key ^= key >> 16; key *= 0x85ebca6bu; return key ^ key >> 13; }
int claim(global uint *keys, uint key, uint size) {
  for (uint i = 0; i < size; i++) {
    uint slot = (hash(key) + i) % size;
    if (atomic_cmpxchg(&keys[slot], EMPTY, key) == EMPTY) return slot;
  }
  return -1;
}
"""

# A parameter's declaration, and its input for N items.
PARAMETERS = {
    "in": ("global const uint *in", "iota({n})"),
    "odd": ("global const uint *odd", "iota({n}) with {{3: 4000000000, 7: 3}}"),
    "twice": ("global const uint *twice", "iota({n}) with {{{last}: 3}}"),
    "marked": ("global const uint *marked", "iota({n}) with {{{last}: 4294967295}}"),
    "keys": ("global uint *keys", "fill({size}, 4294967295)"),
    "cells": ("global atomic_uint *cells", "fill({size}, 4294967295)"),
    "table": ("global entry *table", "zeros({size})"),
    "values": ("global uint *values", "zeros({size})"),
    "flags": ("global uint *flags", "zeros({n})"),
    "out": ("global uint *out", "zeros({n})"),
    "half": ("global uint *half_out", "zeros({half})"),
    "head": ("global uint *head", "zeros(1)"),
    "count": ("global uint *count", "zeros(1)"),
    "total": ("global uint *total", "zeros(1)"),
    "n": ("uint n", "{n}"),
    "size": ("uint size", "{size}"),
}
IDS = {
    "g": "get_global_id(0)",
    "l": "get_local_id(0)",
    "L": "get_local_size(0)",
    "lane": "get_sub_group_local_id()",
}


@dataclass(frozen=True)
class Launch:
    items: int
    local: int
    sub_group: int = 8


def kernel(name: str, body: str, launch: Launch | None, *lines: str) -> str:
    """Local variables come first in the body, up to a `|`."""
    declared, _, body = body.rpartition(" | ") if body.startswith("local") else ("", "", body)
    body = body.replace("half[", "half_out[")
    words = set(re.findall(r"\w+", body.replace("half_out", "half")))
    used = [each for word, each in PARAMETERS.items() if word in words]
    directives = [f"@Kernel: {name}", *lines]
    if launch:
        n = launch.items
        inputs = ", ".join(
            re.findall(r"\w+", declaration)[-1]
            + " = "
            + value.format(n=n, size=2 * n, half=n // 2, last=n - 1)
            for declaration, value in used
        )
        directives += [
            f"@Launch: global={n} local={launch.local} subgroup={launch.sub_group}",
            f"@Input: {inputs}",
        ]
    ids = " ".join(f"uint {word} = {query};" for word, query in IDS.items() if word in words)
    return (
        "".join(f"// {line}\n" for line in directives)
        + f"kernel void {name}({', '.join(declaration for declaration, _ in used)}) {{\n"
        + f"  {declared} {ids}\n  {body}\n}}\n"
    )


def insert(key: str, test: str, then: str = "values[slot] = g;") -> str:
    return (
        f"uint key = {key}, slot = hash(key) & (size - 1); for (;;) {{"
        f" uint old = atomic_cmpxchg(&keys[slot], EMPTY, key); if ({test}) {{ {then} break; }}"
        " slot = (slot + 1) & (size - 1); }"
    )


def reserve(store: str, amount: str = "taken", declared: str = "") -> str:
    """Each odd item takes a local ticket, and the first item reserves the group's slots."""
    return (
        f"local uint taken, base{declared}; | uint v = in[g], t = 0; if (l == 0) taken = 0; MEET;"
        f" if (v & 1) {{ t = atomic_inc(&taken); {'tile[t] = v;' if declared else ''} }} MEET;"
        f" if (l == 0) base = atomic_add(count, {amount}); MEET; {store}"
    )


def group_queue(work: str, declared: str = "", step: int = 1, after: str = "") -> str:
    return (
        f"local uint next{declared}; | uint mine = 0; for (;;) {{"
        f" if (l == 0) next = atomic_add(head, {step}); MEET; uint i = next; MEET;"
        f" if (i >= {'n' if step > 1 else 'n / 64'}) break; {work} }} {after}"
    )


def local_table(is_taken: str) -> str:
    """Only the slots that are claimed get a value."""
    return (
        "local uint k[128], v[128]; | for (uint i = l; i < 128; i += L) k[i] = EMPTY; MEET;"
        " uint key = in[g], slot = hash(key) % 128;"
        " while (atomic_cmpxchg(&k[slot], EMPTY, key) != EMPTY) slot = (slot + 1) % 128;"
        " v[slot] = g; MEET; for (uint i = l; i < 128; i += L)"
        f" if ({is_taken}) values[get_group_id(0) * 128 + i] = v[i];"
    )


WON, OWNED = "old == EMPTY", "old == EMPTY || old == key"

# Clean for groups of 64, and if the items are a power of two.
CLEAN = {
    "linear": insert("twice[g]", WON),
    "owned": insert("odd[g]", OWNED),
    "computed_keys": insert("3 * g + 1", OWNED),
    "counts": insert("in[g] / 4", OWNED, "atomic_inc(&values[slot]);"),
    "quadratic": "uint key = odd[g]; for (uint i = 0; ; i++) {"
    " uint slot = (hash(key) + i * (i + 1) / 2) % size;"
    " uint old = atomic_cmpxchg(&keys[slot], EMPTY, key);"
    f" if ({OWNED}) {{ values[slot] = g; return; }} }}",
    "double_hashing": "uint key = in[g], slot = hash(key) % size, step = hash(~key) % size | 1;"
    " while (atomic_cmpxchg(&keys[slot], EMPTY, key) != EMPTY) slot = (slot + step) % size;"
    " values[slot] = g;",
    "wrapped_by_hand": "uint key = in[g], slot = hash(key) % size;"
    " while (atomic_cmpxchg(&keys[slot], EMPTY, key) != EMPTY) if (++slot == size) slot = 0;"
    " values[slot] = g;",
    "done_flag": "uint key = in[g], slot = hash(key) % size; bool done = false; while (!done) {"
    " if (atomic_cmpxchg(&keys[slot], EMPTY, key) == EMPTY) done = true;"
    " else slot = (slot + 1) % size; } values[slot] = g;",
    "helper": "int slot = claim(keys, twice[g], size); if (slot >= 0) values[slot] = g;",
    "explicit_atomics": "uint key = odd[g], slot = hash(key) % size; for (;;) { uint old = EMPTY;"
    " if (atomic_compare_exchange_strong_explicit(&cells[slot], &old, key, RELAXED, RELAXED)"
    " || old == key) break; slot = (slot + 1) % size; } values[slot] = g;",
    "weak": "uint key = in[g], slot = hash(key) % size; for (;;) { uint old = EMPTY;"
    " if (atomic_compare_exchange_weak_explicit(&cells[slot], &old, key, RELAXED, RELAXED)) break;"
    " if (old != EMPTY) slot = (slot + 1) % size; } values[slot] = g;",
    "look_first": "uint key = odd[g], slot = hash(key) % size; for (;;) {"
    " uint old = atomic_load_explicit(&cells[slot], RELAXED); if (old == EMPTY &&"
    " atomic_compare_exchange_strong_explicit(&cells[slot], &old, key, RELAXED, RELAXED)) break;"
    " if (old == key) break; slot = (slot + 1) % size; } values[slot] = g;",
    "look_by_update": "uint key = odd[g], slot = hash(key) % size; for (;;) {"
    " uint old = atomic_or(&keys[slot], 0);"
    " if (old == EMPTY) old = atomic_cmpxchg(&keys[slot], EMPTY, key);"
    f" if ({OWNED}) break; slot = (slot + 1) % size; }} values[slot] = g;",
    "entries": "uint key = in[g] + 1, slot = hash(key) % size; for (;;) {"
    " uint old = atomic_cmpxchg(&table[slot].key, 0, key);"
    " if (old == 0 || old == key) { table[slot].value = g; return; } slot = (slot + 1) % size; }",
    "local_table": "local uint k[128], v[128]; | for (uint i = l; i < 128; i += L)"
    " { k[i] = EMPTY; v[i] = 0; } MEET; uint key = in[g], slot = hash(key) % 128;"
    " while (atomic_cmpxchg(&k[slot], EMPTY, key) != EMPTY) slot = (slot + 1) % 128;"
    " v[slot] = g; MEET; for (uint i = l; i < 128; i += L)"
    " if (k[i] != EMPTY) values[get_group_id(0) * 128 + i] = v[i];",
    "local_values": local_table("k[i] != EMPTY"),
    "exchange": "uint v = in[g] / 4; if (atomic_xchg(&flags[v], 1) == 0) out[v] = g;",
    "owner": "uint v = in[g] / 4; if (atomic_xchg(&flags[v], g + 1) == 0) out[v] = g;",
    "bit": "uint v = in[g] / 4, bit = 1u << (v & 31);"
    " if (!(atomic_or(&flags[v >> 5], bit) & bit)) out[v] = g;",
    "numbered_keys": insert("in[g] / 2", WON, "out[atomic_inc(count)] = key;"),
    "queue": "uint i; while ((i = atomic_inc(head)) < n) out[i] = in[i] + 1;",
    "rotated_queue": "for (uint i = atomic_inc(head); i < n; i = atomic_inc(head)) out[i] = g;",
    "chunks": "uint mine = 0; for (;;) { uint first = atomic_add(head, 4); if (first >= n) break;"
    " for (uint i = first; i < min(first + 4, n); i++) { out[i] = g; mine += in[i]; } }"
    " atomic_add(total, mine); flags[g] = mine;",
    "queue_that_keeps": "uint i; while ((i = atomic_inc(head)) < n)"
    " if (in[i] & 1) out[atomic_inc(count)] = i;",
    "queue_that_inserts": "uint i; while ((i = atomic_inc(head)) < n) {"
    + insert("in[i]", WON)
    + "}",
    "group_queue": group_queue("out[i * 64 + l] = in[i * 64 + l];"),
    "group_chunks": group_queue(
        "for (uint j = i + l; j < i + 128 && j < n; j += L) { out[j] = g; mine += in[j]; }",
        step=128,
        after="flags[g] = mine;",
    ),
    "group_tiles": group_queue(
        "tile[l] = in[i * 64 + l]; MEET; out[i * 64 + l] = tile[63 - l];", ", tile[64]"
    ),
    "rotated_group_queue": "local uint next; | if (l == 0) next = atomic_inc(head); MEET;"
    " while (next < n / 64) { out[next * 64 + l] = g; MEET;"
    " if (l == 0) next = atomic_inc(head); MEET; }",
    "broadcast_queue": "for (;;) { uint i = 0; if (l == 0) i = atomic_inc(head);"
    " i = work_group_broadcast(i, 0); if (i >= n / 64) break; out[i * 64 + l] = g; }",
    "ticket": "if (in[g] & 1) half[atomic_inc(count)] = g;",
    "capacity": "uint slot = atomic_inc(count); if (slot < n / 2) half[slot] = g;",
    "taken_back": "int slot = atomic_inc(count); if (slot < 100) half[slot] = g;"
    " else atomic_dec(count);",
    "unsigned_taken_back": "uint slot = atomic_inc(count); if (slot < n / 2) half[slot] = g;"
    " else atomic_dec(count);",
    "local_ticket": reserve("if (v & 1) half[base + t] = v;"),
    "staged": reserve("if (l < taken) half[base + l] = tile[l];", declared=", tile[64]"),
    "staged_loop": reserve(
        "for (uint i = l; i < taken; i += L) half[base + i] = tile[i];", declared=", tile[64]"
    ),
    "explicit_local": "local atomic_uint taken; local uint base; | uint v = in[g], t = 0;"
    " if (l == 0) atomic_store(&taken, 0); MEET; if (v & 1) t = atomic_fetch_add(&taken, 1); MEET;"
    " if (l == 0) { uint all = atomic_load(&taken); if (all) base = atomic_add(count, all);"
    " else base = 0; } MEET; if (v & 1) half[base + t] = v;",
    "group_scan": "local uint base; | uint keep = in[g] & 1,"
    " at = work_group_scan_exclusive_add(keep);"
    " if (l == L - 1) base = atomic_add(count, at + keep); MEET; if (keep) half[base + at] = g;",
    "sub_group_scan": "uint keep = in[g] & 1, at = sub_group_scan_exclusive_add(keep), base = 0;"
    " uint all = sub_group_reduce_add(keep); if (lane == 0) base = atomic_add(count, all);"
    " base = sub_group_broadcast(base, 0); if (keep) half[base + at] = g;",
    "last_lane": "uint parts = in[g] % 3, end = sub_group_scan_inclusive_add(parts), base;"
    " uint last = get_sub_group_size() - 1; if (lane == last) base = atomic_add(count, end);"
    " base = sub_group_broadcast(base, last);"
    " for (uint i = 0; i < parts; i++) out[base + end - parts + i] = g;",
    "whole_sub_group": "uint base = 0; if (lane == 0) base = atomic_add(count, 8);"
    " out[sub_group_broadcast(base, 0) + lane] = g;",
}

# Each has a finding in some order.
FAULTY = {
    "key_twice": insert("twice[g]", OWNED),
    "key_is_empty": "uint key = marked[g], slot = key == EMPTY ? 0 : key;"
    " if (atomic_cmpxchg(&keys[slot], EMPTY, key) == EMPTY) values[slot] = g;",
    "plain_read": "uint key = in[g], slot = hash(key) % size; for (;; slot = (slot + 1) % size)"
    " if (keys[slot] == EMPTY && atomic_cmpxchg(&keys[slot], EMPTY, key) == EMPTY) break;"
    " values[slot] = g;",
    "freed": insert("in[g] / 2", WON, "values[slot] = g; atomic_xchg(&keys[slot], EMPTY);"),
    "loser_writes": "uint key = in[g], slot = key / 2;"
    " if (atomic_cmpxchg(&keys[slot], EMPTY, key) != key) values[slot] = g;",
    "free_slot_has_no_value": local_table("k[i] != 0"),
    "taken_back_too_soon": "uint slot = atomic_inc(count); if (slot < 100) half[slot] = g;"
    " if (slot >= 99) atomic_dec(count);",
    "exchange_of_zero": "uint v = in[g] / 4; if (atomic_xchg(&flags[v], g) == 0) out[v] = g;",
    "other_bit": "uint v = in[g] / 4, bit = 1u << (g & 31);"
    " if (!(atomic_or(&flags[v >> 5], bit) & bit)) out[v] = g;",
    "queue_too_far": "uint i; while ((i = atomic_inc(head)) <= n) out[i] = g;",
    "chunks_overlap": "uint i; while ((i = atomic_add(head, 2)) < n - 2) out[i] = out[i + 2] = g;",
    "queue_of_nothing": "uint i; while ((i = atomic_add(head, g & 1)) < n) out[i] = g;",
    "counter_wraps": "uint slot = atomic_add(count, 1u << 28); if (slot < n) out[slot] = g;",
    "group_chunks_overlap": group_queue("if (i + l < n) out[i + l] = g;", step=63),
    "one_slot_short": "if (in[g] & 1 || g == 0) half[atomic_inc(count)] = g;",
    "reserves_too_few": reserve("if (v & 1) out[base + t] = v;", "taken - 1"),
    "staged_too_far": reserve(
        "if (l <= taken) out[base + l] = tile[l];", "taken + 1", ", tile[64]"
    ),
    "inclusive_for_exclusive": "local uint base; | uint keep = in[g] & 1,"
    " at = work_group_scan_exclusive_add(keep);"
    " if (l == L - 1) base = atomic_add(count, at); MEET; if (keep) out[base + at] = g;",
    "wrong_lane": "uint base = 0; if (lane == 0) base = atomic_add(count, 8);"
    " out[sub_group_broadcast(base, 1) + lane] = g;",
    "count_that_varies": "uint t = atomic_inc(head); if (t != g) half[atomic_inc(count)] = g;",
}
