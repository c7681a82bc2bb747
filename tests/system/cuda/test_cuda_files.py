"""A CUDA or HIP file as a whole: its launches, names, variables, options and mistakes."""

import json

import pytest

from support.checker_cli import finding_kinds
from support.cli_samples import write_files
from support.paths import EXAMPLES
from support.service import tar_gz


@pytest.fixture
def check(phasecheck, tmp_path):
    def run(text, *options, name="k.cu"):
        (tmp_path / name).write_bytes(text.encode())
        return phasecheck.document("check", name, *options, cwd=tmp_path)["results"]

    return run


def statuses(results):
    return [(each["name"], each["status"]) for each in results]


def launches(results):
    """For each kernel, the sizes that each of its results took from the host code."""
    found = {}
    for each in results:
        taken = [text for text in each["assumes"] if "host code" in text]
        sizes = taken[0].removeprefix("the launch has ").split(", as in")[0] if taken else None
        found.setdefault(each["name"], set()).add(sizes)
    return found


HOST = """
#include <vector>
#define KERNEL(name) __global__ void name(int *a) { a[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
KERNEL(plain) KERNEL(twice) KERNEL(block_only) KERNEL(covered) KERNEL(escapes) KERNEL(unlaunched)
KERNEL(asked_about) KERNEL(chosen) KERNEL(in_loop) KERNEL(huge) KERNEL(first) KERNEL(second)
KERNEL(by_address) KERNEL(cooperative) KERNEL(switched)
template <int N> __global__ void flat(int *a) {
    extern __shared__ int s[];
    s[threadIdx.y * N + threadIdx.x] = 1;
}
static int blocks(int n, int size) { return (n + size - 1) / size; }
const int THREADS = 64;
void keep(const void *);
void run(int *a, int n, std::vector<int> &sizes) {
    plain<<<blocks(200, THREADS), THREADS>>>(n ? a : a + 1);
    twice<<<1, 8>>>(a);
    twice<<<2, 16>>>(a);
    twice<<<1, 8>>>(a);
    block_only<<<blocks(n, 32), 32>>>(a);
    covered<<<4, 32>>>(a);
    covered<<<n, 32>>>(a);
    escapes<<<1, 1>>>(a);
    keep((const void *)escapes);
    FUNC_SET((const void *)asked_about, ATTRIBUTE, 0);
    asked_about<<<1, 2>>>(a);
    chosen<<<1, n ? 4 : sizes[0]>>>(a);
    for (int size = 2; size < n; size *= 2)
        in_loop<<<1, size>>>(a);
    huge<<<1 << 20, 256>>>(a);
    LAUNCH((void *)by_address, dim3(3), dim3(16), nullptr, 0, 0);
    LAUNCH_TOGETHER(cooperative, dim3(n), dim3(8), nullptr, 0, 0);
#ifndef __HIP__
    void (*either)(int *) = sizes[1] ? first : second;
    if (either != first || n)
        either<<<2, 4>>>(a);
#endif
    dim3 threads(n);
    switch (n) {
    case 16: switched<<<1, threads>>>(a); break;
    case 5: keep(a);
    }
    dim3 block(4, 2);
    block.y = 3;
    flat<4><<<dim3(2), block, block.x * block.y * sizeof(int)>>>(a);
}
"""


@pytest.mark.parametrize("runtime", ["cuda", "hip"])
def test_constant_sizes_of_the_files_own_launches_are_used(check, runtime):
    head = f"""
        #include <{"hip/hip" if runtime == "hip" else "cuda"}_runtime.h>
        #define FUNC_SET {runtime}FuncSetAttribute
        #define LAUNCH {runtime}LaunchKernel
        #define LAUNCH_TOGETHER {runtime}LaunchCooperativeKernel
        #define ATTRIBUTE {runtime}FuncAttributeMaxDynamicSharedMemorySize
    """
    results = check(head + HOST, name="k.hip" if runtime == "hip" else "k.cu")
    assert launches(results) == {
        "plain": {"grid=4 block=64"},
        "twice": {"grid=1 block=8", "grid=2 block=16"},
        "block_only": {"block=32"},
        "covered": {"block=32"},
        "escapes": {None},
        "unlaunched": {None},
        "asked_about": {"grid=1 block=2"},
        "chosen": {"gridDim.x == 1"},
        "in_loop": {"gridDim.x == 1"},
        "huge": {"block=256"},
        "by_address": {"grid=3 block=16"},
        "switched": {"grid=1 block=16"},
        "cooperative": {"block=8"},
        "first": {"grid=2 block=4" if runtime == "cuda" else None},
        "second": {"grid=2 block=4" if runtime == "cuda" else None},
        "flat<4>": {"grid=2 block=4,3 shared=48"},
    }
    assert len(results) == 17 and {each["status"] for each in results} == {"pass"}


def test_a_harmless_launch_hides_no_other(check):
    results = check("""
        #define KERNEL(name) __global__ void name(int *a) { a[threadIdx.x % 32] = threadIdx.x; }
        KERNEL(steered) KERNEL(passed_on)
        __global__ void rows(int *a) { a[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x; }
        __global__ void bytes(int *a) { extern __shared__ int s[]; s[threadIdx.x] = 1; }
        __managed__ int is_large;
        void launchAtFullOccupancy(void (*)(int *), const cudaDeviceProp &), keep(void (*)(int *));
        void run(int *a, int n, const cudaDeviceProp &device) {
            passed_on<<<1, 32>>>(a);
            launchAtFullOccupancy(passed_on, device);
            rows<<<1, dim3(4, 2)>>>(a);
            keep(rows);
            bytes<<<1, 8, 16>>>(a);
            bytes<<<1, 8, n>>>(a);
            steered<<<1, 32>>>(a);
        }
        void run_large(int *a) {
            if (is_large)
                steered<<<1, 64>>>(a);
        }
    """)
    failed = {each["name"] for each in results if each["status"] == "fail"}
    assert failed == {"steered", "rows", "bytes"}
    assert launches(results)["passed_on"] == {None}


def test_each_launch_has_its_own_verdict_and_stated_sizes_win(check):
    text = """
        __global__ void k(int *a) { a[threadIdx.x % 32] = threadIdx.x; }
        void run(int *a) { k<<<1, 32>>>(a); k<<<1, 64>>>(a); }
    """
    assert sorted(statuses(check(text))) == [("k", "fail"), ("k", "pass")]
    assert statuses(check(text, "--grid=1", "--block=16")) == [("k", "pass")]
    assert statuses(check("// @Launch: grid=2 block=16" + "\n" + text)) == [("k", "fail")]


TEMPLATES = """
constexpr int WIDE = 64;
namespace sums {
template <class T, int N, int STEP = 1> __global__ void fill(T *a) {
    a[threadIdx.x % N * STEP] = threadIdx.x;
}
template __global__ void fill<int, 8>(int *);
template __global__ void fill<int, 32>(int *);
}
extern "C" __global__ void other(int *a) { a[threadIdx.x] = 0; }
"""


def test_kernels_go_by_their_source_names(check):
    def named(*names):
        words = [f"--kernel={name}" for name in names]
        return statuses(check("// @Launch: grid=1 block=32\n" + TEMPLATES, *words))

    both = [("sums::fill<int, 8, 1>", "fail"), ("sums::fill<int, 32, 1>", "pass")]
    assert sorted(named()) == sorted([*both, ("other", "pass")])
    assert sorted(named("fill")) == sorted(both)
    assert named("sums::fill<float,WIDE>", "sums::fill<int, 32, 0>") == [
        ("sums::fill<float,WIDE>", "pass"),
        ("sums::fill<int, 32, 0>", "fail"),
    ]
    [result] = check(TEMPLATES, "--kernel=sums::fill<nothing, 1>")
    assert "cannot be instantiated" in result["error"]["message"]


@pytest.mark.parametrize("name", ["fill", "_ZN4sums4fillIiLi32ELi1EEEvPT_"])
def test_a_short_name_or_a_linkage_name_counts_as_a_match(phasecheck, tmp_path, name):
    (tmp_path / "k.cu").write_text("// @Launch: grid=1 block=8\n" + TEMPLATES)
    document = phasecheck.document("check", "k.cu", f"--kernel={name}", cwd=tmp_path)
    assert document["summary"]["pass"] > 0 and not document.get("errors")


def test_a_directive_can_name_a_template_or_an_instance(check):
    head = """
        // @Kernel: sums::fill<short, 4>
        // @Launch: grid=1 block=4
        // @Kernel: other
        // @Launch: grid=2 block=4
    """
    found = dict(statuses(check(head + TEMPLATES)))
    assert (found["sums::fill<short, 4>"], found["other"], len(found)) == ("pass", "fail", 4)
    scoped = "--requires=sums::fill<int, 8, 1>: blockDim.x == 8 and gridDim.x == 1"
    found = dict(statuses(check(TEMPLATES, scoped)))
    assert found["sums::fill<int, 8, 1>"] == "pass" != found["sums::fill<int, 32, 1>"]


def test_variables_that_the_host_sets_are_open(check):
    text = """
        // @Launch: grid=1 block=4
        // @Input: a = zeros(64)
        __constant__ int unset;
        __constant__ int table[4] = {0, 1, 2, 3};
        __device__ int copied = 1, filled = 1, count = 0;
        __global__ void reads_unset(int *a) { if (unset) a[0] = threadIdx.x; }
        __global__ void reads_table(int *a) { a[table[threadIdx.x]] = threadIdx.x; }
        __global__ void reads_copied(int *a) { a[threadIdx.x * copied % 64u] = threadIdx.x; }
        __global__ void fills(int *a) { if (threadIdx.x == 0) filled = a[0]; }
        __global__ void reads_filled(int *a) { a[threadIdx.x * filled % 64u] = threadIdx.x; }
        __global__ void counts(int *a) { a[atomicAdd(&count, 1)] = 1; }
        void set(int value) { cudaMemcpyToSymbol(copied, &value, sizeof value); }
    """
    passing = {name for name, status in statuses(check(text)) if status == "pass"}
    assert passing == {"reads_table", "fills", "counts"}
    stated = check(text, "--input=unset = 0, copied = 2, filled = 3, table = {0, 0, 1, 2}")
    assert [name for name, status in statuses(stated) if status != "pass"] == ["reads_table"]


def test_dynamic_shared_memory_has_the_stated_bytes(check):
    text = """
        // @Launch: grid=1 block=4
        // @Kernel: fits
        // @Launch: shared=16
        // @Kernel: fits
        // @Launch: shared=15
        // @Kernel: fits
        // @Launch: shared=0
        __device__ char *bytes() { extern __shared__ char all[]; return all; }
        __global__ void fits() { extern __shared__ int s[]; s[threadIdx.x] = 1; }
        __global__ void overlaps() {
            extern __shared__ int words[];
            words[threadIdx.x] = 1;
            bytes()[threadIdx.x] = 2;
        }
    """
    assert [finding_kinds(each) for each in check(text)] == [
        set(),
        {"out_of_bounds"},
        {"out_of_bounds"},
        {"data_race"},
    ]


def test_a_struct_with_pointers_is_stated_by_its_members(check):
    text = """
        // @Launch: grid=2,2 block=2
        // @Input: m.width = 4, m.rows[0] = zeros(8), m.rows[1] = iota(8), width = 1
        // @Output: forall (m.rows[0][7] == 8)
        struct Matrix { int width; int *rows[2]; };
        __global__ void k(Matrix m, int width) {
            int i = blockIdx.y * m.width + blockIdx.x * 2 + threadIdx.x;
            m.rows[0][i] = m.rows[1][i] + width;
        }
    """
    assert statuses(check(text)) == [("k", "pass")]


@pytest.mark.parametrize(
    ("text", "words", "line"),
    [
        ("// @Launch: grid=4\n__global__ void k() {}", "needs the size of its blocks", 1),
        ("// @Launch: block=64\n__global__ void __launch_bounds__(32) k() {}", "at most 32", 1),
        ("// @Options: -O2\n__global__ void k() {}", "'-O2' is not allowed", 0),
        ("template <int N> __global__ void k() {}", "name an instance", 0),
        ('\n#include "/etc/passwd"', "file not found", 2),
        ("\n#include <../../etc/passwd>", "file not found", 2),
        ("\n\n#include <cub/cub.cuh>", "PTX", 3),
        ("\n__global__ void __cluster_dims__(2, 1, 1) k() {}", "clusters of blocks", 2),
        ("__global__ void c() {}\n__global__ void k() { c<<<1, 1>>>(); }", "from device code", 2),
        ("__global__ void k() {}\nint main() { return é; }", "undeclared identifier", 2),
    ],
)
def test_a_mistake_is_an_error_at_its_line(check, text, words, line):
    [result] = check(text)
    assert words in result["error"]["message"]
    assert (result["error"]["file"], result["error"]["line"] or 0) == ("k.cu", line)


def test_a_file_as_windows_saves_it_has_the_same_findings(check):
    text = (EXAMPLES / "warp-sum.cu").read_text()
    [plain] = check(text, name="K.CU")
    [saved] = check("\ufeff" + text.replace("\n", "\r\n"), name="K.CU")
    assert finding_kinds(plain) == {"data_race"}
    assert saved["findings"] == plain["findings"]


BUILT = {
    "src/k.cu": '#include "size.h"\n#include <again.h>\n// @Launch: grid=1 block=4\n'
    "__global__ void k(int *a) { a[threadIdx.x % SIZE * STEP] = threadIdx.x; }",
    "src/k.cl": '#include "size.h"\n// @Launch: global=4 local=4\n'
    "kernel void k(global int *a) { a[get_local_id(0) % SIZE * STEP] = get_local_id(0); }",
    "src/free.cl": "// @Launch: global=1\n#ifndef STEP\nkernel void k() {}\n#endif",
    "my include/size.h": "#pragma once\nenum { SIZE = 4 };",
    "my include/again.h": '#include "size.h"',
    "build/includes.rsp": '-I"../my include"\n',
}


def test_a_compilation_database_gives_each_file_its_options(phasecheck, server, tmp_path):
    write_files(tmp_path, BUILT)
    commands = [
        ("k.cu", "nvcc --options-file includes.rsp -DSTEP=1 -isystem /usr/include -O3 -c k.cu"),
        ("k.cu", f"nvcc -D STEP=0 '-I{tmp_path}/my include' -std=c++20 -c k.cu"),
        ("gone.cpp", "c++ -include x.h"),
    ]
    entries = [{"file": f"../src/{name}", "command": words} for name, words in commands]
    entries += [
        {"file": f"{tmp_path}/src/k.cl", "arguments": ["cc", "-I", "../my include", "-DSTEP=2"]}
    ]
    database = [each | {"directory": f"{tmp_path}/build"} for each in entries]
    (tmp_path / "build/compile_commands.json").write_text("\ufeff" + json.dumps(database))
    (tmp_path / "phasecheck.ini").write_text("compile-commands = build\n[src]\n")
    direct = ["src", "--compile-commands=build/compile_commands.json"]
    for words in (direct, [], [*direct, "--server", f"http://{server.address}"]):
        done = phasecheck.run("check", *words, "--format=json", cwd=tmp_path)
        assert [(each["file"], each["status"]) for each in json.loads(done.stdout)["results"]] == [
            ("src/free.cl", "pass"),
            ("src/k.cl", "pass"),
            ("src/k.cu", "pass"),
            ("src/k.cu", "fail"),
        ]
        assert "src/free.cl: warning" in done.stderr
    (tmp_path / "build/compile_commands.json").write_text('[\n  {"file" 1}]')
    assert "compile_commands.json:2:11: error" in phasecheck.run("check", cwd=tmp_path).stderr


def test_the_service_gives_the_same_answers(phasecheck, server):
    names = ["handover.ptx", "warp-sum.cu", "wavefront-count.hip"]
    job = server.run({"all.tgz": tar_gz({name: (EXAMPLES / name).read_text() for name in names})})
    served = server.get(f"/v1/jobs/{job['id']}/report")["results"]
    local = phasecheck.document("check", *names, cwd=EXAMPLES)["results"]
    assert [each["status"] for each in served] == ["fail", "fail", "pass"]
    assert [each["findings"] for each in served] == [each["findings"] for each in local]
