"""Faults that the way from a source to bytecode could lose, each beside its fixed twin."""

import pytest

from support.checker_cli import finding_kinds


@pytest.fixture
def check(phasecheck, tmp_path):
    def run(text, *options, name="k.cu"):
        (tmp_path / name).write_text(text)
        return phasecheck.document("check", name, *options, cwd=tmp_path)["results"]

    return run


def verdict(result):
    if result["status"] == "error":
        return result["error"]["message"]
    return " ".join(sorted(finding_kinds(result))) or result["status"]


def verdicts(results):
    return {each["name"]: verdict(each) for each in results}


def assuming(results, words):
    """For each kernel, its assumption that has these words."""
    return {r["name"]: text for r in results for text in r["assumes"] if words in text}


def test_a_launch_has_the_dimensions_that_its_kernel_does_not_ask_about(check):
    results = check("""
        #define ID (blockIdx.x * blockDim.x + threadIdx.x)
        #define KERNEL(name) __global__ void name(int *a) { a[ID] = ID; }
        KERNEL(flat) KERNEL(tall) KERNEL(huge) KERNEL(thick) KERNEL(computed) KERNEL(opaque)
        void run(int *a, int n, int m, dim3 grid) {
            flat<<<n, 32>>>(a);
            tall<<<dim3(n, 2), 32>>>(a);
            huge<<<dim3(60000, 60000), 32>>>(a);
            thick<<<2, dim3(n, 2)>>>(a);
            computed<<<dim3(n, m), 32>>>(a);
            opaque<<<grid, 32>>>(a);
        }""")
    found = verdicts(results)
    assert {name for name in found if found[name] == "pass"} == {"flat", "opaque"}
    assert found["tall"] == found["thick"] == "data_race"
    assert "gridDim.y == 2" in assuming(results, "gridDim")["tall"]


def test_a_launch_in_an_argument_does_not_lend_its_sizes(check):
    results = check("""
        __global__ void inner(int *a) { a[threadIdx.x] = 0; }
        __global__ void outer(int *a) { a[threadIdx.x % 32] = threadIdx.x; }
        static int *cleared(int *a) { inner<<<1, 8>>>(a); return a; }
        void run(int *a) { outer<<<1, 64>>>(cleared(a)); }""")
    assert set(assuming(results, "host code")) == {"inner"}
    assert verdicts(results) == {"inner": "pass", "outer": "incomplete"}


def test_a_declared_value_is_an_assumption(check):
    text = """// @Launch: grid=1 block=4
        __device__ int step = 1, unused = 1, unset;
        __constant__ int start[1] = {2};
        __global__ void k(int *a) { a[start[0] + threadIdx.x * step] = unset; }"""
    lead = "these variables start as they are declared: "
    assert assuming(check(text), lead) == {"k": lead + "step, start"}
    assert assuming(check(text, "--input=step = 2"), lead) == {"k": lead + "start"}


SURFACES = """
// @Launch: grid=1 block=2
#define KERNEL(name) __global__ void name(cudaSurfaceObject_t s)
KERNEL(overlap) { if (threadIdx.x) surf1Dwrite(1.f, s, 4); else surf1Dwrite((char)1, s, 7); }
KERNEL(apart) { if (threadIdx.x) surf1Dwrite(1.f, s, 4); else surf1Dwrite((char)1, s, 1); }
KERNEL(wide) { if (threadIdx.x) surf1Dwrite(int2{}, s, 0); else surf1Dread<int>(s, 4); }
KERNEL(counts_pixels) { surf1Dread<float>(s, threadIdx.x); }
KERNEL(votes) {
    surf1Dwrite(1, s, 4 * threadIdx.x);
    __syncthreads_or(1);
    surf1Dwrite(2, s, 4 - 4 * threadIdx.x);
}
"""


@pytest.mark.parametrize("options", [(), ("--input=s = image(4, r32f, 0)",)])
def test_surfaces_are_compared_by_their_bytes(check, options):
    assert verdicts(check(SURFACES, *options)) == {
        "overlap": "data_race",
        "apart": "pass",
        "wide": "data_race",
        "counts_pixels": "assertion_failure",
        "votes": "pass",
    }


def test_a_surface_gives_its_bytes_in_any_format(check):
    results = check("""
        // @Launch: grid=1 block=1
        // @Input: s = image(3, 2, r32f, iota), out = zeros(3)
        // @Kernel: reads
        // @Output: forall (out[0] == 0x40400000 and out[1] == -128 and out[2] == 0x40a0)
        __global__ void reads(cudaSurfaceObject_t s, int *out) {
            out[0] = surf2Dread<int>(s, 0, 1);
            out[1] = surf2Dread<char4>(s, 4, 0).z;
            out[2] = surf2Dread<short>(s, 100, 1, cudaBoundaryModeClamp);
        }
        __global__ void past(cudaSurfaceObject_t s) { surf2Dwrite(int2{}, s, 8, 0); }""")
    assert verdicts(results) == {"reads": "pass", "past": "out_of_bounds"}


def test_a_proof_says_that_it_takes_operands_to_fit_24_bits(check):
    results = check("""
        __global__ void open(int *a) { a[__umul24(blockIdx.x, blockDim.x) + threadIdx.x] = 1; }
        // @Kernel: wraps
        // @Launch: grid=2 block=1
        __global__ void wraps(int *a) { a[__umul24(blockIdx.x << 24, 1)] = blockIdx.x; }""")
    assert verdicts(results) == {"open": "pass", "wraps": "data_race"}
    assert set(assuming(results, "24 bits")) == {"open"}


def test_each_tile_has_a_barrier_of_its_own(check):
    results = check("""#include <cooperative_groups.h>
        using namespace cooperative_groups;
        // @Launch: grid=1 block=384
        // @Input: a = zeros(384)
        template <int PARTNER> __global__ void k(int *a) {
            __shared__ int s[384];
            int t = threadIdx.x;
            s[t] = 1;
            tiled_partition<64>(this_thread_block()).sync();
            a[t] = s[t ^ PARTNER];
            if (t < 256)
                tiled_partition<256>(this_thread_block()).sync();
            else
                asm volatile("bar.sync 1, 128;");
        }
        template __global__ void k<32>(int *);
        template __global__ void k<64>(int *);""")
    assert verdicts(results) == {"k<32>": "pass", "k<64>": "data_race"}


def test_a_bfloat16_is_stated_as_a_number(check):
    [result] = check("""#include <cuda_bf16.h>
        // @Launch: grid=1 block=2
        // @Input: a = {1.5, -257}, b = iota(4), scale = 0.1
        // @Output: forall (a[0] == 0.15 and a[1] < -25.5 and a[1] > -25.7 and b[3].y == 3)
        __global__ void k(nv_bfloat16 *a, nv_bfloat162 *b, nv_bfloat16 scale) {
            a[threadIdx.x] *= scale;
        }""")
    assert verdict(result) == "pass"
    assert result["outcomes"][0]["state"]["a[1]"] == -25.625


def test_builtin_atomics_have_their_orders_and_scopes(check):
    results = check("""
        // @Launch: grid=2 block=1
        // @Input: flag = zeros(1), a = zeros(2)
        template <int ORDER, int SCOPE> __global__ void k(int *flag, float *a) {
            if (blockIdx.x == 0) {
                a[0] = 1;
                __nv_atomic_store_n(flag, 1, ORDER, SCOPE);
            } else if (__nv_atomic_load_n(flag, __NV_ATOMIC_ACQUIRE) == 1) {
                a[1] = a[0];
            }
        }
        template __global__ void k<__NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE>(int *, float *);
        template __global__ void k<__NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE>(int *, float *);
        template __global__ void k<__NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_BLOCK>(int *, float *);
        // @Kernel: updates
        // @Output: forall (a[0] == 3 and flag[0] == 7)
        __global__ void updates(unsigned *flag, float *a) {
            unsigned seen = 0, five = 5;
            __nv_atomic_add(a, 1.5f, __NV_ATOMIC_RELAXED);
            __nv_atomic_compare_exchange(flag, &seen, &five, false, 0, 0);
            __nv_atomic_fetch_max(flag, 7, __NV_ATOMIC_SEQ_CST);
            __nv_atomic_thread_fence(__NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_BLOCK);
        }""")
    found = verdicts(results)
    assert {name for name in found if found[name] == "pass"} == {"k<3, 3>", "updates"}
    assert found["k<0, 3>"] == "data_race" and "race" in found["k<3, 1>"]


def test_a_shuffles_width_is_a_power_of_two(check):
    results = check("""// @Launch: grid=1 block=32
        enum class Shape { ROUND };
        __global__ void even(int *a) { a[threadIdx.x] = __shfl_sync(~0u, 1, 0, 8); }
        __global__ void odd(int *a) { a[threadIdx.x] = __shfl_sync(~0u, 1, 0, 12); }
        __global__ void prints() { printf("%d %p", Shape::ROUND, nullptr); }""")
    assert verdicts(results) == {"even": "pass", "odd": "undefined_value", "prints": "pass"}


def test_the_options_choose_the_architecture(check):
    text = """// @Launch: grid=1 block=2
        __global__ void k(int *a) {
        #if __CUDA_ARCH__ >= 800
            atomicAdd(a, 1);
        #else
            ++*a;
        #endif
        }"""
    assert verdicts(check(text)) == {"k": "pass"}
    assert verdicts(check("// @Options: -arch=sm_70\n" + text)) == {"k": "data_race"}


@pytest.mark.parametrize("size", ["__AMDGCN_WAVEFRONT_SIZE", "warpSize"])
def test_hip_with_a_constant_wavefront_is_compiled_for_each_size(check, size):
    text = f"""#include <hip/hip_runtime.h>
        constexpr int WAVE = {size};
        __global__ void leaders(int *a) {{ if (__lane_id() == 0) a[threadIdx.x / WAVE] = 1; }}
        __global__ void short_only(int *a) {{ a[WAVE == 32 ? 0 : threadIdx.x] = threadIdx.x; }}
        void run(int *a) {{
            leaders<<<1, 128, 0, hipStreamDefault>>>(a);
            short_only<<<1, 2>>>(a);
        }}"""

    def found(*options):
        results = check(text, *options, name="k.hip")
        return {
            (r["name"], assuming([r], "compiled for")[r["name"]][-2:]): verdict(r) for r in results
        }

    short = {("leaders", "32"): "pass", ("short_only", "32"): "data_race"}
    assert found() == {("leaders", "64"): "pass", ("short_only", "64"): "pass", **short}
    assert found("--subgroup=32") == short


def test_a_compare_exchange_that_fails_has_its_failure_order(check):
    results = check("""#include <cuda/atomic>
        // @Launch: grid=2 block=1
        // @Input: a = zeros(3)
        #define KERNEL(order) __global__ void order(int *a) { pass(a, cuda::memory_order_##order); }
        __device__ void pass(int *a, cuda::memory_order failure) {
            cuda::atomic_ref<int> flag(a[0]);
            int seen = 0;
            if (blockIdx.x == 0)
                a[1] = 1, flag.store(1, cuda::memory_order_release);
            else if (!flag.compare_exchange_strong(seen, 2, cuda::memory_order_acquire, failure))
                a[2] = a[1];
        }
        KERNEL(relaxed) KERNEL(acquire)""")
    assert verdicts(results) == {"relaxed": "data_race", "acquire": "pass"}


def test_a_pointer_of_the_device_is_stated_as_a_buffer(check):
    text = """// @Launch: grid=1 block=4
        __device__ int *data;
        __global__ void own() { data[threadIdx.x] += 1; }
        __global__ void shared() { data[0] = threadIdx.x; }
        __global__ void past() { data[threadIdx.x + 1] = 1; }"""
    stated = verdicts(check(text, "--input=data = iota(4)", "--output=forall (data[0] < 9)"))
    assert stated == {"own": "pass", "shared": "data_race", "past": "out_of_bounds"}
    left_open = verdicts(check(text))
    assert left_open["own"] == left_open["past"] == "pass" != left_open["shared"]


def test_ptx_compares_surfaces_by_their_bytes(check):
    results = check("""// @Launch: grid=1 block=2
        // @Input: s = image(4, r32f, 0)
        template <int X> __global__ void k(cudaSurfaceObject_t s) {
            short part = 0;
            if (threadIdx.x)
                asm("sust.b.1d.b32.trap [%0, {%1}], {%1};" :: "l"(s), "r"(4));
            else
                asm volatile("suld.b.1d.b16.zero {%0}, [%1, {%2}];" : "=h"(part) : "l"(s), "r"(X));
        }
        template __global__ void k<2>(cudaSurfaceObject_t);
        template __global__ void k<6>(cudaSurfaceObject_t);
        template __global__ void k<16>(cudaSurfaceObject_t);""")
    assert verdicts(results) == {"k<2>": "pass", "k<6>": "data_race", "k<16>": "pass"}
