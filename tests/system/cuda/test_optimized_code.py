"""What the optimizer makes of C++, and what it must keep."""

import re
from pathlib import Path

from support.checker_cli import Checker, Json, finding_kinds

HELPERS = """
struct Padded { char tag; int value; };
struct Pair { int first, second; __device__ int sum() const { return first + second; } };
union Halves { unsigned whole; unsigned short half[2]; };
template <class F> __device__ void each(int n, F f) { for (int i = 0; i < n; i++) f(i); }
__device__ Pair make(int a) { Pair p; p.first = a; p.second = 1; return p; }
__device__ void put(int *at) { *at = threadIdx.x; }
__device__ void put_through(int *at) { put(at); }
__device__ void meet() { __syncthreads(); }
__device__ int look(const int *row, int at) { return row[at]; }
__device__ const int &lesser(const int &a, const int &b) { return b < a ? b : a; }
"""
FIRST_LINE = HELPERS.count("\n") + 1

# Bodies in which no private memory and no call need remain.
PLAIN = {
    "methods": "g[t] = make(t).sum();",
    "lambda": "int sum = 0; each(t, [&](int i) { sum += i; }); g[t] = sum;",
    "vector": "int2 v = ((int2 *)g)[t]; v.x += v.y; ((int2 *)g)[t] = v;",
    "index": "dim3 at = threadIdx; g[at.x] = 1;",
    "union": "Halves h; h.half[0] = t; h.half[1] = 1; g[t] = h.whole;",
    "memcpy": "float f = t; int bits; memcpy(&bits, &f, 4); g[t] = bits;",
    "table": "const int row[] = {1, 2, 3}; g[t] = look(row, 2);",
    "chosen_reference": "int n = 1; g[t] = lesser(lesser(t, n), 3);",
}

# Bodies, with their findings and the variable that those name.
FAULTS = {
    "unwritten_member": ("Pair p; p.first = 1; g[t] = p.sum();", "uninitialized_read", "p"),
    "unwritten_half": ("Halves h; h.half[0] = 1; g[t] = h.whole;", "uninitialized_read", "h"),
    "written_half": ("Halves h; h.half[0] = 1; g[t] = h.whole & 0xffff;", None, None),
    "copied_member": ("Pair p; p.first = 1; ((Pair *)g)[t] = p;", "uninitialized_read", "p"),
    "copied_padding": ("Padded p; p.tag = 1; p.value = 2; ((Padded *)g)[t] = p;", None, None),
    "next_turn": (
        "for (int i = 0; i < 2; i++) { Pair p; if (!i) p = make(1); g[t] = p.sum(); }",
        "uninitialized_read",
        "p",
    ),
    "past_the_end": ("int row[2] = {1, 2}; g[t] = look(row, 2);", "out_of_bounds", "row"),
    "misaligned": (
        "int row[2] = {1, 2}; g[t] = *(int *)((char *)row + 2);",
        "misaligned_access",
        "row",
    ),
    "dead_load": ("g[2 * t] = 1; Pair p = ((Pair *)g)[1 - t];", "data_race", "g"),
    "wide_shift": ("int by = make(32).first; g[t] = 1 << by;", "undefined_value", None),
    "unwritten_choice": (
        "int a = 1, b; g[t] = (t ? lesser(a, a) : lesser(b, b));",
        "uninitialized_read",
        "b",
    ),
}


def write_kernels(folder: Path, bodies: dict[str, str]) -> Path:
    """Each kernel has one line, in the order of the bodies, and the directives come last."""
    kernels = [
        f"__global__ void k_{name}(int *g) {{ int t = threadIdx.x; {body} }}\n"
        for name, body in bodies.items()
    ]
    path = folder / "kernels.cu"
    path.write_text(HELPERS + "".join(kernels))
    return path


def check(phasecheck: Checker, folder: Path, bodies: dict[str, str]) -> dict[str, Json]:
    path = write_kernels(folder, bodies)
    report = phasecheck.report("check", path, "--grid", 1, "--block", 2, "--input", "g = zeros(4)")
    return {result["name"].removeprefix("k_"): result for result in report["results"]}


def test_small_objects_and_their_calls_are_gone(phasecheck: Checker, tmp_path: Path) -> None:
    listing = phasecheck.run("check", "--dump-ir", write_kernels(tmp_path, PLAIN)).stdout
    assert len(re.findall("^function ", listing, re.MULTILINE)) == len(PLAIN)
    assert not re.findall(
        r"^ *\d+  .*\b(?:private\.ptr|call|copy\.i\d+)\b.*", listing, re.MULTILINE
    )
    results = check(phasecheck, tmp_path, PLAIN)
    assert {name: each["status"] for name, each in results.items()} == dict.fromkeys(PLAIN, "pass")


def test_every_fault_stays(phasecheck: Checker, tmp_path: Path) -> None:
    results = check(phasecheck, tmp_path, {name: row[0] for name, row in FAULTS.items()})
    for name, (_, kind, variable) in FAULTS.items():
        assert finding_kinds(results[name]) == ({kind} if kind else set()), name
        assert {each["location"] for each in results[name]["findings"]} <= {variable}, name


def test_inlined_calls_keep_their_stacks_and_barriers(phasecheck: Checker, tmp_path: Path) -> None:
    bodies = {
        "stack": "put_through(g);",
        "library": "if (t) g[0] = 1; else atomicAdd(g, 1);",
        "barriers": "if (t) meet(); else meet();",
    }
    results = check(phasecheck, tmp_path, bodies)

    def stack_of(access: Json) -> list[tuple[str, int]]:
        return [(frame["function"], frame["line"]) for frame in access["stack"]]

    assert stack_of(results["stack"]["findings"][0]["accesses"][0]) == [
        ("put", 7),
        ("put_through", 8),
        ("k_stack", FIRST_LINE),
    ]
    for access in results["library"]["findings"][0]["accesses"]:
        assert stack_of(access) == [("k_library", FIRST_LINE + 1)]
    assert "reaches it through another call" in results["barriers"]["findings"][0]["message"]


def test_a_launch_has_only_the_dimensions_that_are_used(
    phasecheck: Checker, tmp_path: Path
) -> None:
    bodies = {
        "one": "dim3 at = threadIdx; g[at.x / 2] = t;",
        "two": "dim3 at = threadIdx; g[at.x / 2 + at.y] = t;",
    }
    one, two = phasecheck.report("check", write_kernels(tmp_path, bodies))["results"]
    assert re.fullmatch(r"grid=\d+ block=\d+", one["findings"][0]["launch"])
    assert re.fullmatch(r"grid=\d+,\d+ block=\d+,\d+", two["findings"][0]["launch"])


def test_a_problem_counts_only_where_it_can_be_reached(phasecheck: Checker, tmp_path: Path) -> None:
    path = tmp_path / "problem.cu"
    path.write_text(
        '__device__ void odd() { asm volatile("no.such.instruction;"); }\n'
        "__device__ void maybe(bool calls) { if (calls) odd(); }\n"
        "__global__ void spared() { maybe(false); }\n"
        "__global__ void stopped() { maybe(true); }\n"
    )
    spared, stopped = phasecheck.report("check", path)["results"]
    assert spared["status"] == "pass"
    assert (stopped["status"], stopped["error"]["line"]) == ("error", 1)


SHORT_ADDRESSES = r"""
__device__ unsigned fetch(unsigned at) {
    unsigned value;
    asm volatile("ld.shared.u32 %0, [%1];" : "=r"(value) : "r"(at));
    return value;
}
// @Launch: block=32
template <int Turns> __global__ void sum(unsigned *g) {
    __shared__ unsigned tile[64];
    tile[threadIdx.x] = tile[threadIdx.x + 32] = 1;
    __syncthreads();
    unsigned at = __cvta_generic_to_shared(&tile[threadIdx.x]), total = 0;
    for (int i = 0; i < Turns; i++, at += 128)
        total += fetch(at);
    g[blockIdx.x * blockDim.x + threadIdx.x] = total;
}
template __global__ void sum<2>(unsigned *);
template __global__ void sum<3>(unsigned *);
"""


def test_short_addresses_can_be_followed_by_the_prover(phasecheck: Checker, tmp_path: Path) -> None:
    path = tmp_path / "short.cu"
    path.write_text(SHORT_ADDRESSES)
    within, beyond = phasecheck.report("check", path)["results"]
    assert within["status"] == "pass"
    assert "out_of_bounds" in finding_kinds(beyond)
