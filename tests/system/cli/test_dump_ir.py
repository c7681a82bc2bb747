"""`check --dump-ir` prints the bytecode of each kernel, and checks nothing."""

import re

import pytest

from support.cli_samples import PASSING, write_files

HEADER = "float twice(float x) {\n    return 2 * sqrt(x);\n}\n"
RACY = """#include "twice.h"
kernel void racy(global float *out, global int *count) {
    local int tile[4];
    tile[0] = atomic_inc(count);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = twice(tile[0]);
}
kernel void idle(void) {}
"""
SHADER = """#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Out { uint cells[]; };
void main() { cells[0] = 1; }
"""


def test_a_kernel_is_listed_with_its_source_lines_callees_and_objects(phasecheck, tmp_path):
    write_files(tmp_path, {"k.cl": RACY, "twice.h": HEADER})
    done = phasecheck.run("check", "--dump-ir", "k.cl", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    racy, idle = done.stdout.strip().split("\n\n")
    for pattern in (
        r"^kernel racy in k\.cl runs #0\(racy\)\n  parameter out in r0\n  parameter count in r1",
        r"; k\.cl:4: +tile\[0\] = atomic_inc\(count\);\n.* = update\.i32 r1, r\d+ add relaxed",
        r"barrier acq_rel scope=work_group group=work_group regions=local\n",
        r"= call r\d+ (#\d+\(twice\))\n(.*\n)*function \1",
        r"; twice\.h:2: +return 2 \* sqrt\(x\);\n.* = function\.f32 .* Sqrt from=f32",
        r"object @0\(tile\), local, 16 bytes",
    ):
        assert re.search(pattern, racy), pattern
    assert idle.startswith("kernel idle") and "twice" not in idle and "tile" not in idle


def test_a_folder_gives_its_chosen_kernels_and_shaders(phasecheck, tmp_path):
    write_files(tmp_path, {"k.cl": RACY, "twice.h": HEADER, "s.comp": SHADER, "t.litmus": PASSING})
    options = ("--kernel", "idle", "--kernel", "main")
    done = phasecheck.run("check", "--dump-ir", ".", *options, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"^kernel (\w+)", done.stdout, re.MULTILINE) == ["idle", "main"]
    assert "parameter cells in @" in done.stdout


def test_a_kernel_that_cannot_be_lowered_is_an_error_beside_the_others(phasecheck, tmp_path):
    source = "int f(int);\nkernel void bad(global int *a) { *a = f(1); }\nkernel void good() {}\n"
    write_files(tmp_path, {"k.cl": source})
    done = phasecheck.run("check", "--dump-ir", "k.cl", cwd=tmp_path)
    assert done.returncode == 2 and re.search(r"k\.cl:2:\d+: error", done.stderr)
    assert re.findall(r"^kernel (\w+)", done.stdout, re.MULTILINE) == ["good"]


@pytest.mark.parametrize("words", [("refine", "--optimize=2"), ("check", "--format=json")])
def test_it_is_refused_where_a_report_is_expected(phasecheck, words):
    done = phasecheck.run(*words, "--dump-ir", "k.cl")
    assert done.returncode == 2 and "--dump-ir is for check" in done.stderr
