"""C++ in device code, as each installed clang compiles it for CUDA and for HIP."""

import os
import re
import shutil
import subprocess

import pytest

from support.paths import ROOT

DATA = ROOT / "tests/data/cuda"


@pytest.fixture(params=[19, 22])
def check(request, phasecheck, bin_dir, tmp_path, monkeypatch):
    clang = f"clang-{request.param}"
    if not shutil.which(clang) or not (bin_dir / f"phasecheck-llvm-{request.param}").exists():
        pytest.skip(f"needs {clang} and the headers of its LLVM")
    monkeypatch.setenv("PHASECHECK_CLANG", clang)

    def run(name, text):
        (tmp_path / name).write_text(text)
        results = phasecheck.document("check", name, cwd=tmp_path)["results"]
        return {result["name"]: result for result in results}

    return run


@pytest.mark.parametrize("name", ["k.cu", "k.hip"])
def test_each_kernel_computes_what_the_language_says(check, name):
    text = (DATA / "language.cu").read_text()
    results = check(name, text)
    assert list(results) == re.findall(r"@Kernel: (\w+)", text)
    for result in results.values():
        assert result["status"] == "pass", result
        assert result["condition"]["holds"]


def test_a_fault_is_found_at_the_users_line(check):
    text = (DATA / "language_faults.cu").read_text()
    results = check("k.cu", text)
    for line, content in enumerate(text.splitlines(), 1):
        if not (mark := re.search(r"; // (\w+): (\w+) ?(.*)", content)):
            continue
        name, kind, detail = mark.groups()
        result = results.pop(name)
        if kind == "error":
            assert detail in result["error"]["message"] and result["error"]["line"] == line
            continue
        [finding] = result["findings"]
        assert finding["kind"] == kind and (finding["location"] or "").startswith(detail), result
        assert line in [access["line"] for access in finding["accesses"]], result
    assert {name: each["status"] for name, each in results.items()} == {"ordered_builtin": "pass"}


NAMES = """
// @Launch: grid=1 block=1
enum class Way { up, down };
template <class T> struct Box {};
namespace outer { namespace { template <unsigned N, Way W, class T> __global__ void walk() {} } }
template __global__ void outer::walk<256, Way::down, Box<Box<int>>>();
__global__ void fill(float *) {}
__global__ void fill(int *, char) {}
extern "C" __global__ void plain() {}
"""


def test_kernels_are_named_as_a_user_would_type_them(check):
    assert set(check("k.cu", NAMES)) == {
        "outer::walk<256, (Way)1, Box<Box<int>>>",
        "fill(float*)",
        "fill(int*, char)",
        "plain",
    }


WITHOUT_HEADERS = """
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
__device__ inline void *operator new(unsigned long, void *place) { return place; }
__device__ void operator delete(void *) noexcept;
__device__ void operator delete(void *, unsigned long) noexcept;
"""


def test_optimised_ir_computes_the_same(check):
    text = (DATA / "language.cu").read_text()
    clang = [os.environ["PHASECHECK_CLANG"], "-cc1", "-triple", "amdgcn-amd-amdhsa", "-x", "hip"]
    module = subprocess.run(
        [*clang, "-fcuda-is-device", "-O3", "-w", "-debug-info-kind=standalone", "-emit-llvm"],
        input=WITHOUT_HEADERS + text.replace("#include <new>", ""),
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    directives = "".join(f"; {line}\n" for line in re.findall(r"^// (@.*)", text, re.MULTILINE))
    statuses = {name: each["status"] for name, each in check("k.ll", directives + module).items()}
    assert statuses == dict.fromkeys(re.findall(r"@Kernel: (\w+)", text), "pass")
