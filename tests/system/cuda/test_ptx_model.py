"""The memory model of CUDA kernels: PTX's orders and scopes, load buffering, and assertions."""

from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds, races

PRELUDE = """
#include <cassert>
#include <cuda/atomic>
#include <cuda_fp16.h>
#define T threadIdx.x
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define AT(place, scope) cuda::atomic_ref<int, cuda::thread_scope_##scope>(place)
#define LOAD(place) AT(place, device).load(cuda::memory_order_relaxed)
#define STORE(place, value) AT(place, device).store(value, cuda::memory_order_relaxed)
#define SEND(place, scope) AT(place, scope).store(1, cuda::memory_order_release)
#define GOT(place, scope) AT(place, scope).load(cuda::memory_order_acquire)
"""

# Each is for two blocks of two threads, with the cause of its race, if it has one.
RULES = {
    "shared_flag_publishes_global_data": (
        "if (T == 0) { g[blockIdx.x] = 1; SEND(s, block); }"
        "else if (GOT(s, block)) g[blockIdx.x]++;",
        None,
    ),
    "order_passes_through_both_memories": (
        "if (ID == 0) { g[0] = 1; SEND(s, block); }"
        "if (ID == 1 && GOT(s, block)) SEND(g[1], device);"
        "if (ID == 2 && GOT(g[1], system)) g[0]++;",
        None,
    ),
    "scopes_need_not_be_equal": (
        "if (ID == 0) atomicAdd_block(g, 1); if (ID == 1) atomicAdd_system(g, 1);",
        None,
    ),
    "scopes_must_include_both": (
        "if (ID == 0) atomicAdd_block(g, 1); if (ID == 2) atomicAdd(g, 1);",
        "narrow_scope",
    ),
    "narrow_fence": (
        "if (ID == 0) { g[0] = 1; __threadfence_block(); STORE(g[1], 1); }"
        "if (ID == 2 && GOT(g[1], device)) g[0]++;",
        "narrow_scope",
    ),
    "atomic_add_is_relaxed": (
        "if (ID == 0) { g[0] = 1; atomicAdd(g + 1, 1); }"
        "if (ID == 2 && atomicAdd(g + 1, 0)) g[0]++;",
        "relaxed_order",
    ),
    "observed_updates_come_first": ("if (atomicAdd(g, 1) == 3) g[0] = 0;", None),
    "unobserved_updates_do_not": ("if (atomicAdd(g, 1) == 2) g[0] = 0;", "no_barrier"),
    "release_reaches_a_later_store": (
        "if (ID == 0) { g[0] = 1; SEND(g[1], device); STORE(g[1], 2); }"
        "if (ID == 2 && GOT(g[1], device) == 2) g[0]++;",
        None,
    ),
    "fences_order_a_store_that_was_missed": (
        "if (ID == 0) { g[0] = 1; __threadfence(); if (!LOAD(g[1])) STORE(g[2], 1); }"
        "if (ID == 2) { STORE(g[1], 1); __threadfence(); if (LOAD(g[2])) g[0]++; }",
        None,
    ),
}

LAST_BLOCK = """
    __shared__ bool is_last;
    if (T == 1) g[1 + blockIdx.x] = 1;
    __syncthreads();
    if (T == 0) {
        __threadfence();
        is_last = atomicInc((unsigned *)g, gridDim.x) == gridDim.x - 1;
        ACQUIRE
    }
    __syncthreads();
    for (int i = T; is_last && i < gridDim.x; i += blockDim.x) atomicAdd(g + 1000, g[1 + i]);
    if (is_last && T == 0) g[0] = 0;"""
BUFFERING = """
    if (ID == 0) { int r = g[2] = LOAD(g[0]); STORE(g[1], 1); }
    if (ID == 2) { int r = g[3] = LOAD(g[1]); STORE(g[0], 1); }"""


def kernel(name: str, body: str, *directives: str, launch: str = "grid=2 block=2") -> str:
    lines = [f"Kernel: {name}", f"Launch: {launch}", "Input: g = zeros(20000)", *directives]
    return "".join(f"// @{line}\n" for line in lines) + (
        f"__global__ void {name}(int *g) {{\n"
        f"__shared__ int s; if (T == 0) s = 0; __syncthreads();\n{body}\n}}\n"
    )


@pytest.fixture
def check(phasecheck: Checker, tmp_path: Path):
    def run(kernels: list[str], *options: str) -> dict[str, Json]:
        (tmp_path / "k.cu").write_text(PRELUDE + "".join(kernels))
        report = phasecheck.document("check", "--timeout=3000", *options, "k.cu", cwd=tmp_path)
        return {each["name"]: each for each in report["results"]}

    return run


@pytest.mark.parametrize("options", [(), ("--engine", "enumerate"), ("--model", "ptx-6.0")])
def test_rules(check, options: tuple[str, ...]) -> None:
    results = check([kernel(name, body) for name, (body, _) in RULES.items()], *options)
    assert {name: each["status"] for name, each in results.items()} == {
        name: "fail" if cause else "pass" for name, (_, cause) in RULES.items()
    }
    for name, (_, cause) in RULES.items():
        assert not cause or cause in {each["cause"] for each in races(results[name])}, name


def test_other_models_keep_their_own_rules(check) -> None:
    names = ["shared_flag_publishes_global_data", "scopes_need_not_be_equal"]
    results = check([kernel(name, RULES[name][0]) for name in names], "--model", "opencl-phased")
    assert [races(results[name])[0]["cause"] for name in names] == [
        "other_region",
        "unequal_scopes",
    ]


def test_idioms_keep_their_shortcut(check) -> None:
    large = "grid=128 block=128"
    results = check(
        [
            kernel("last", LAST_BLOCK.replace("ACQUIRE", "__threadfence();"),
                   "Output: forall (g[1000] == 128 && g[0] == 0)", launch=large),
            kernel("kept", "if (T % 2) g[1 + atomicInc((unsigned *)g, 1 << 20)] = ID;",
                   launch=large),
            kernel("queue", "for (int t; (t = atomicAdd(g, 1)) < 999;)"
                   "g[2 + t] = 1, atomicAdd(g + 1, 1);", launch=large),
            kernel("unfenced", LAST_BLOCK.replace("ACQUIRE", ""), launch="grid=3 block=8"),
            kernel("tiny", LAST_BLOCK.replace("ACQUIRE", "")),
        ]
    )  # fmt: skip
    for name in ("unfenced", "tiny"):
        race = races(results.pop(name))[0]
        assert "does not acquire" in race["why"] and "__threadfence()" in race["fix"]
    assert {(each["status"], each["shortcut"]) for each in results.values()} == {
        ("pass", "batches")
    }


def test_a_barrier_may_lie_between_a_fence_and_its_atomic(check) -> None:
    last = """__shared__ bool is_last; g[1 + ID] = 1; RELEASE __syncthreads();
        if (T == 0) is_last = atomicInc((unsigned *)g, gridDim.x) == gridDim.x - 1;
        __syncthreads();
        if (is_last) { ACQUIRE g[1000 + T] = g[1 + T] + g[65 + T]; }"""
    lock = """if (T == 0) while (atomicCAS(g, 0, 1)) {}
        __syncthreads(); ACQUIRE g[1 + T]++; RELEASE __syncthreads();
        if (T == 0) atomicExch(g, 0);"""
    chain = """if (T == 0 && blockIdx.x) while (!LOAD(g[blockIdx.x - 1])) {}
        __syncthreads(); ACQUIRE g[164 + ID] = g[100 + ID] + 1; RELEASE __syncthreads();
        if (T == 0) STORE(g[blockIdx.x], 1);"""
    fence = "__threadfence();"
    weak = "cuda::atomic_thread_fence(cuda::memory_order_acq_rel, cuda::thread_scope_device);"
    forms = {
        "right": (fence, fence),
        "not_all_release": (f"if (T != 9) {fence}", fence),
        "not_all_acquire": (fence, f"if (T != 9) {fence}"),
        "narrow": ("__threadfence_block();", fence),
        "weak_release": (weak, fence),
        "weak_acquire": (fence, weak),
    }
    results = check(
        [
            kernel(f"{idiom}_{form}", body.replace("RELEASE", release).replace("ACQUIRE", acquire),
                   launch=f"grid={12 if form == 'right' else 2} block=64")
            for idiom, body in {"last": last, "lock": lock, "chain": chain}.items()
            for form, (release, acquire) in forms.items()
        ]
    )  # fmt: skip
    assert {name: each["status"] for name, each in results.items()} == {
        name: "pass" if name.endswith("right") else "fail" for name in results
    }


def test_the_order_of_fences_counts_in_a_larger_launch(check) -> None:
    body = RULES["fences_order_a_store_that_was_missed"][0].replace("ID == 2", "ID == 32")
    bodies = {"ordered": body, "narrow": body.replace("fence()", "fence_block()", 1)}
    results = check([kernel(name, text, launch="grid=2 block=32") for name, text in bodies.items()])
    assert (results["ordered"]["status"], results["narrow"]["status"]) == ("pass", "fail")


def test_an_observed_store_orders_no_earlier_one_of_its_loop(check) -> None:
    body = """for (int i = 1; ID == 0 && i < 3 + g[9]; i++) STORE(g[0], i);
        if (ID == 2 && LOAD(g[0]) == 2) g[0] = 0;"""
    assert finding_kinds(check([kernel("twice", body)])["twice"]) == {"data_race"}


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
def test_no_fence_acquires_through_a_reduction(check, engine: str) -> None:
    body = """if (ID == 0) { STORE(g[0], 1); SEND(g[1], device); }
        if (ID == 2) { int old; asm volatile("UPDATE [%1], 2;" : "=r"(old) : "l"(g + 1));
            asm volatile("fence.acq_rel.gpu;"); g[2] = LOAD(g[0]); }"""
    claim = "Output: not exists (g[1] == 3 && g[2] == 0)"
    forms = {"red": "red.add.u32", "atom": "atom.add.u32 %0,"}
    kernels = [kernel(name, body.replace("UPDATE", form), claim) for name, form in forms.items()]
    results = check(kernels, "--engine", engine)
    assert (results["red"]["status"], results["atom"]["status"]) == ("fail", "pass")


def test_a_lock_of_one_block_may_mix_scopes(check) -> None:
    body = """while (atomicCAS(&s, 0, 1)) {}
        __threadfence_block(); g[0] += T; __threadfence_block(); atomicExch(&s, 0);"""
    result = check([kernel("lock", body, launch="grid=1 block=10")])["lock"]
    assert (result["status"], result["shortcut"]) == ("pass", "merged_states")


def test_load_buffering(check) -> None:
    claim = "Output: not exists (g[2] == 1 && g[3] == 1)"
    bodies = {
        "free": BUFFERING,
        "dependent": BUFFERING.replace("STORE", "if (r) STORE"),
        "fenced": BUFFERING.replace("STORE", "__threadfence(); STORE"),
    }
    kernels = [kernel(name, body, claim) for name, body in bodies.items()]
    kernels += [
        kernel(f"large_{name}", body, claim, launch="grid=20 block=2")
        for name, body in bodies.items()
    ]
    results = check(kernels)
    assert results.pop("free")["status"] == results.pop("large_free")["status"] == "fail"
    assert {(each["status"], each["engine"]) for each in results.values()} == {("pass", "explore")}


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
def test_values_and_assertions(check, engine: str) -> None:
    results = check(
        [
            kernel("wraps", "atomicInc((unsigned *)g, 2); atomicDec((unsigned *)g + 1, 6);",
                   "Output: forall (g[0] == 1 && g[1] == 3)"),
            kernel("floats", "if (T) return; atomicAdd((double *)g, 0.5);"
                   "atomicAdd((__half *)(g + 2), 1); atomicAdd((float *)g + 3, 2);",
                   "Output: forall (g[1] == 0x3ff00000 && g[2] == 0x4000 && g[3] == 0x40800000)"),
            kernel("holds", "assert(ID < 4);"),
            kernel("fails", "assert(ID != 3); __syncthreads();"),
            kernel("in_one_order", "if (atomicAdd(g, 1) == 0) assert(ID != 2);"),
            kernel("traps", "if (ID == 1) __trap();"),
            kernel("allowed", "assert(ID != 3);", "Allow: assertion_failure"),
        ],
        "--engine",
        engine,
    )  # fmt: skip
    failing = {"fails", "in_one_order", "traps"}
    assert {name for name, each in results.items() if each["status"] != "pass"} == failing
    assert all(finding_kinds(results[name]) == {"assertion_failure"} for name in failing)
    assert "fails the assertion `ID != 3`" in results["fails"]["findings"][0]["message"]


def test_a_guessed_input_fails_no_assertion(check) -> None:
    bodies = {
        "asserts": "assert(g[T] == 77);",
        "traps": "if (!T) s = g[0]; __syncthreads(); if (s < 5) __trap();",
    }
    results = check([kernel(name, body).replace("@Input", "") for name, body in bodies.items()])
    assert {each["status"] for each in results.values()} == {"incomplete"}


def test_checks_can_leave_out_assertions(check) -> None:
    results = check([kernel("fails", "assert(ID != 3);")], "--checks", "data_race")
    assert (results["fails"]["status"], finding_kinds(results["fails"])) == ("pass", set())
