"""The directives that a result suggests are right: pasted into the kernel, they give `pass`."""

import re
from pathlib import Path

import pytest

from support.checker_cli import Checker, Json
from support.expected import clean_kernels
from support.paths import KERNELS

# Each needs something else than buffers as long as the launch.
OPENCL = """#define I get_global_id(0)
#define L get_local_id(0)
typedef struct { int rows; float scale; } Shape;
kernel void halo(global int *in, global int *out) { out[I] = in[I] + in[I + 2]; }
kernel void rows(global float *m, global float *out, int n) {
    for (int i = 0; i < n; i++) out[I] += m[I * n + i]; }
kernel void gather(global int *index, constant int *table, global int *out) {
    out[I] = table[3 * index[I] + 1]; }
kernel void tiled(global int *out, local int *t) {
    t[2 * L] = t[2 * L + 1] = 1; barrier(CLK_LOCAL_MEM_FENCE); out[I] = t[L]; }
kernel void small_table(global int *in, global int *out) {
    int table[2] = {4, 5}; out[I] = table[in[I]]; }
kernel void wide_load(global float *in, global float4 *out) { out[I] = vload4(I, in); }
kernel void shaped(global float *out, Shape shape, char step) {
    out[I * shape.rows] = shape.scale * step; }
kernel void picture(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
    int2 at = (int2)(I, get_global_id(1));
    write_imagef(out, at, read_imagef(in, how, at) + read_imagef(in, 2 * at)); }
kernel void lanes(global int *sums) {
    int sum = sub_group_reduce_add(1);
    if (!get_sub_group_local_id())
        sums[get_group_id(0) * get_num_sub_groups() + get_sub_group_id()] = sum; }
kernel void one_group(global int *out) { out[L] = 1; }
"""
SHADER = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer In { uint first; uint values[]; } source;
layout(binding = 1) buffer Out { uint sums[]; };
layout(push_constant) uniform Settings { uint count; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < count) sums[i] = source.first + source.values[2 * i + 1];
}
"""


def suggested(result: Json) -> str:
    lines = re.findall(r"`(@\w+: [^`]*)`", result["limit"]["message"])
    return "".join(f"// {line}\n" for line in lines)


def check_with_advice(phasecheck: Checker, folder: Path, *options: str) -> list[Json]:
    """Checks a folder, adds to each file the lines that its results suggest, and checks again."""
    for result in phasecheck.document("check", ".", *options, cwd=folder)["results"]:
        with (folder / result["file"]).open("a") as source:
            source.write(suggested(result))
    results: list[Json] = phasecheck.document("check", ".", *options, cwd=folder)["results"]
    return results


def test_lengths_follow_the_accesses(phasecheck: Checker, tmp_path: Path) -> None:
    (tmp_path / "k.cl").write_text(OPENCL)
    (tmp_path / "k.comp").write_text(SHADER)
    results = check_with_advice(phasecheck, tmp_path)
    assert [(each["status"], each["warnings"]) for each in results] == [("pass", [])] * 11
    text = (tmp_path / "k.cl").read_text()
    assert "in = iota(10), out = zeros(8)" in text and "table = iota(23)" in text
    assert "t = local(8)" in text and "subgroup" not in text


def test_the_general_search_measures_lengths_too(phasecheck: Checker, tmp_path: Path) -> None:
    (tmp_path / "k.cl").write_text("\n".join(OPENCL.splitlines()[:4]) + "\n")
    [result] = check_with_advice(phasecheck, tmp_path, "--model=opencl-paa")
    assert result["status"] == "pass" and "in = iota(6)" in (tmp_path / "k.cl").read_text()


def test_a_fault_gets_no_values_that_hide_it(phasecheck: Checker, tmp_path: Path) -> None:
    (tmp_path / "k.cl").write_text("kernel void k(global int *a) { a[get_global_id(0) / 2]++; }")
    [result] = phasecheck.document("check", tmp_path / "k.cl")["results"]
    assert (result["status"], suggested(result)) == ("fail", "")


@pytest.mark.not_under_tsan
def test_clean_kernels_without_their_directives(phasecheck: Checker, tmp_path: Path) -> None:
    # These two race with every launch that is guessed.
    needs_its_launch = {"interval-endpoints.cl", "reusable-grid-barrier-fixed.cl"}
    clean = {path.name for path in clean_kernels()} - needs_its_launch
    for name in clean:
        text = (KERNELS / name).read_text()
        (tmp_path / name).write_text(re.sub(r"(?m)^// @(?!Options).*\n", "", text))
    results = check_with_advice(phasecheck, tmp_path, "--timeout=600")
    statuses = {Path(each["file"]).name: each["status"] for each in results}
    assert statuses == dict.fromkeys(clean, "pass")
