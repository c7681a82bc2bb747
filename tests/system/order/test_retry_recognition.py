"""Which loops count as retry loops, and as which update, as `--dump-ir` lists them."""

import re
from pathlib import Path

from support.checker_cli import Checker
from support.cli_samples import write_files

PRELUDE = """#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define CAS atomic_cmpxchg
#define STRONG(p, e, d) atomic_compare_exchange_strong_explicit(p, e, d, RELAXED, RELAXED)
#define WEAK atomic_compare_exchange_weak
#define RELAXED memory_order_relaxed
#define PARAMETERS global int *p, global uint *u, global ulong *l, global atomic_int *a, \\
    global atomic_float *f, global int *other, int v, uint w, float x
void add_float(volatile global float *at, float x) {
    union { uint bits; float real; } next, expected, seen;
    seen.real = *at;
    do {
        expected.real = seen.real;
        next.real = expected.real + x;
        seen.bits = CAS((volatile global uint *)at, expected.bits, next.bits);
    } while (seen.bits != expected.bits);
}
"""


def legacy(desired: str, again: str = "o != e", before: str = "", at: str = "p") -> str:
    return f"int o = *p, e; do {{ e = o; {before} o = CAS({at}, e, {desired}); }} while ({again});"


def explicit(desired: str, guard: str = "1", body: str = "", first: str = "atomic_load(a)") -> str:
    return f"int e = {first}; while ({guard} && !WEAK(a, &e, {desired})) {{ {body} }}"


RETRY, NONE = "retry", "none"
LOOPS = [
    (RETRY, "add_float((global float *)p, x);"),
    (RETRY, legacy("as_int(as_float(e) + x)")),
    (RETRY, legacy("as_int(fmin(as_float(e), x))", before="if (as_float(e) <= x) break;")),
    (RETRY, legacy("as_int(as_float(e) + x)", at="&p[other[v]]")),
    (RETRY, legacy("as_int(as_float(e) + x)", "(long)o != (long)e")),
    (RETRY, legacy("e + 1", "o != e && --v > 0")),
    (RETRY, legacy("e + v++")),
    (RETRY, legacy("e + e")),
    (RETRY, legacy("v - e")),
    (RETRY, legacy("e * v")),
    (RETRY, legacy("v")),
    (RETRY, legacy("e + 1", before="if (e >= v) break;")),
    (RETRY, legacy("e + other[0]")),
    (RETRY, legacy("max(e, v)", before="if (e <= v) break;")),
    (RETRY, legacy("max(e, v)", before="if (x > 0) break;")),
    (RETRY, explicit("v", "e < v", first="7")),
    (RETRY, explicit("v", "e < v", first="other[0]")),
    (RETRY, explicit("v", "e < v + 1")),
    (RETRY, "float e = atomic_load(f); while (!WEAK(f, &e, e + x));"),
    (RETRY, "float e = atomic_load(f); while (e < x && !STRONG(f, &e, x));"),
    (RETRY, "for (;;) { int e = *p; if (CAS(p, e, e + 1) == e) { other[e] = v; break; } }"),
    (
        RETRY,
        "union { ulong bits; double real; } e, d; do { e.real = *(global double *)l;"
        " d.real = e.real + x; } while (atom_cmpxchg(l, e.bits, d.bits) != e.bits);",
    ),
    (
        RETRY,
        "union { uint bits; float real; uchar bytes[4]; } e; e.bytes[v] = 1;"
        " do e.real = *(global float *)u; while (CAS(u, e.bits, as_uint(e.real + x)) != e.bits);",
    ),
    ("add", legacy("e + v")),
    ("add", legacy("e - v * 2")),
    ("add", explicit("v + e")),
    ("add", explicit("e + 1", first="0")),
    ("add", explicit("e + 1", body="e = atomic_load(a);")),
    ("add", "int e[2] = {0}; e[v] = 0; while (!STRONG(a, e, e[0] + 1));"),
    ("and", legacy("e & v")),
    ("or", legacy("e | 1 << v")),
    ("xor", explicit("e ^ v")),
    ("min", legacy("min(v, e)")),
    ("min", legacy("e < v ? e : v")),
    ("min", explicit("v", "e > v")),
    ("max", explicit("v", "e < v")),
    ("max", legacy("v", before="if (e >= v) break;")),
    ("max", legacy("max(e, v)", before="if (max(e, v) == e) break;")),
    (
        "max",
        "int o = *p; bool done = false;"
        " while (!done) { int e = o; o = CAS(p, e, max(e, v)); done = o == e; }",
    ),
    ("unsigned_min", "uint e; do e = *u; while (CAS(u, e, min(e, w)) != e);"),
    ("unsigned_max", "uint e; do e = *u; while (w > e && CAS(u, e, w) != e);"),
    (NONE, "while (CAS(p, 0, 1) != 0);"),
    (NONE, explicit("1", first="0", body="e = 0;")),
    (NONE, "int e; do e = *p; while (e != 0 || CAS(p, e, 1) != e);"),
    (NONE, "int e; do e = *p & ~1; while (CAS(p, e, e | 1) != e);"),
    (NONE, "int e; do e = other[0]; while (CAS(p, e, e + 1) != e);"),
    (NONE, "int e = *p; while (CAS(p, e, e + 1) != e);"),
    (NONE, legacy("as_int(as_float(e) + x)", "as_float(o) != as_float(e)")),
    (NONE, legacy("e + 1", "o == e")),
    (NONE, legacy("e + 1", "o != e || o < v")),
    (NONE, legacy("e + 1", "o != v")),
    (NONE, legacy("e + 1", at="p++")),
    (NONE, legacy("e + 1", at="&p[e]")),
    (NONE, legacy("e + 1", before="other[0] = e + 1;")),
    (NONE, legacy("e + 1", before="barrier(CLK_LOCAL_MEM_FENCE);")),
    (NONE, legacy("e + 1", before="while (other[0]);")),
    (NONE, "int e[2] = {0}; while (!STRONG(a, e, e[0] + 1)) e[v] = 0;"),
]


def verdict(listing: str) -> str:
    found = re.search(r"retry loop around \d+(?: commutes_as=(\w+))?", listing)
    return (found[1] or RETRY) if found else NONE


def test_the_spellings_of_opencl(phasecheck: Checker, tmp_path: Path) -> None:
    kernels = [f"kernel void k{i}(PARAMETERS) {{ {body} }}" for i, (_, body) in enumerate(LOOPS)]
    write_files(tmp_path, {"k.cl": PRELUDE + "\n".join(kernels)})
    done = phasecheck.run("check", "--dump-ir", "k.cl", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    listings = done.stdout.strip().split("\n\n")
    assert [(verdict(each), body) for each, (_, body) in zip(listings, LOOPS, strict=True)] == LOOPS


SHADER = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Totals { uint totals[4]; float share; };
void add(uint index, float x) {
    uint seen = totals[index], expected;
    do {
        expected = seen;
        seen = atomicCompSwap(totals[index], expected, floatBitsToUint(uintBitsToFloat(seen) + x));
    } while (seen != expected);
}
void main() { add(gl_LocalInvocationID.x, share); }
"""


def test_a_shader_passes_its_arguments_in_private_memory(
    phasecheck: Checker, tmp_path: Path
) -> None:
    write_files(tmp_path, {"k.comp": SHADER})
    assert verdict(phasecheck.run("check", "--dump-ir", "k.comp", cwd=tmp_path).stdout) == RETRY
