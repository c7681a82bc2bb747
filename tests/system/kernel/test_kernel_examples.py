"""The lines that a finding gives reproduce it, and no finding comes from our choice of them."""

import re
from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds
from support.expected import clean_kernels
from support.paths import KERNELS

PRELUDE = """#define I get_global_id(0)
#define L get_local_id(0)
typedef struct { int rows; float scale; } Shape;
"""
# Each races, and needs something else than buffers as long as the launch to show it.
RACY = """
kernel void halo(global int *in, global int *out) { out[I / 2] = in[I] + in[I + 40]; }
kernel void rare(global const int *in, global int *out) { if (in[I + 100] == 777) out[0] = I; }
kernel void gather(global const int *index, constant int *table, global int *out) {
    out[I / 2] = table[3 * index[I] + 1]; }
kernel void tiled(global int *out, local int *t) { t[L] = 1; t[L + 1] = 2; out[I] = 1; }
kernel void negative(global const float4 *in, global int *out) { if (in[I].y < 0) out[0] = I; }
kernel void large(global const float *in, global int *out) { if (in[I] > 50) out[0] = I; }
kernel void shaped(global float *out, Shape shape, char step) {
    if (shape.rows == 19 && step == -3) out[I / 2] = shape.scale; }
kernel void picture(read_only image2d_t in, sampler_t how, global float4 *out) {
    out[I / 2] = read_imagef(in, how, (int2)(I, 0)) + read_imagef(in, (int2)(2 * I, 1)); }
// @Kernel: permuted
// @Requires: distinct(index)
kernel void permuted(global const uint *index, global int *out) {
    if (index[I] < 50) out[index[I] / 2 + 2 * (index[I + 20] & 0)] = I; }
"""
SHADER = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer In { uint first; uint values[]; } source;
layout(binding = 1) buffer Out { uint sums[]; };
layout(push_constant) uniform Settings { uint count; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < count && source.first == 5) sums[i / 2] = source.values[2 * i + 1];
}
"""
# The prover follows no float, and these race or overrun with only some of their values.
INDEXED = """
kernel void binned(global const float *in, global int *out) { out[(int)in[I]] = I; }
kernel void looked_up(global const float *in, global int *out) {
    int table[2] = {4, 5}; out[I] = table[(int)in[I]]; }
kernel void moved(global int *to, global int *out) { out[to[I]] = I; to[I] = 0; }
"""


def check(phasecheck: Checker, path: Path, text: str, *options: str) -> list[Json]:
    path.write_text(text)
    results: list[Json] = phasecheck.document("check", path, *options)["results"]
    return results


def lines_of(result: Json) -> str:
    finding = result["findings"][0]
    return f"// @Launch: {finding['launch']}\n// @Input: {finding['input']}\n"


def test_pasted_lines_show_the_race_and_nothing_else(phasecheck: Checker, tmp_path: Path) -> None:
    results = check(phasecheck, tmp_path / "k.cl", PRELUDE + RACY)
    assert {each["name"]: finding_kinds(each) for each in results} == {
        name: {"data_race"} for name in re.findall(r"void (\w+)", RACY)
    }
    lines = "".join(
        f"// @Kernel: {each['name']}\n" * (each["name"] != "permuted") + lines_of(each)
        for each in results
    )
    again = check(phasecheck, tmp_path / "k.cl", PRELUDE + RACY + lines)
    assert [finding_kinds(each) for each in again] == [{"data_race"}] * len(results)
    assert not any(each["findings"][0].get("input") for each in again)
    assert max(map(len, lines.splitlines())) < 200


def test_a_shaders_blocks_and_constants_are_stated(phasecheck: Checker, tmp_path: Path) -> None:
    [result] = check(phasecheck, tmp_path / "k.comp", SHADER)
    [again] = check(phasecheck, tmp_path / "k.comp", SHADER + lines_of(result))
    assert finding_kinds(result) == finding_kinds(again) == {"data_race"}


def test_a_stated_launch_gets_only_an_input(phasecheck: Checker, tmp_path: Path) -> None:
    options = ("--kernel=halo", "--global=4", "--local=2")
    [result] = check(phasecheck, tmp_path / "k.cl", PRELUDE + RACY, *options)
    [finding] = result["findings"]
    assert (finding.get("launch"), finding["input"]) == (None, "in = zeros(44), out = zeros(2)")


def test_the_filling_of_an_index_is_no_fault(phasecheck: Checker, tmp_path: Path) -> None:
    results = check(phasecheck, tmp_path / "k.cl", PRELUDE + INDEXED)
    assert [(each["status"], each["findings"]) for each in results] == [("incomplete", [])] * 3


@pytest.mark.parametrize(
    ("value", "status"),
    [
        ("zeros(4) with {2: 7}", "pass"),
        ("iota(4) with {1: 0, 2: 7,}", "pass"),
        ("fill(4, 7) with {2: 0}", "fail"),
        ("zeros(4) with {4: 7}", "error"),
        ("zeros(4) with {2 7}", "error"),
    ],
)
def test_single_elements_can_differ(
    phasecheck: Checker, tmp_path: Path, value: str, status: str
) -> None:
    options = ("--global=1", f"--input=a = {value}", "--output=forall (a[1] == 0 and a[2] == 7)")
    [result] = check(phasecheck, tmp_path / "k.cl", "kernel void k(global int *a) {}", *options)
    assert result["status"] == status


@pytest.mark.not_under_tsan
def test_clean_kernels_without_their_directives(phasecheck: Checker, tmp_path: Path) -> None:
    # Two need their own launch, and the locks take long to search.
    left_out = {
        "last-group-total",
        "reusable-grid-barrier",
        "local-ticket-lock",
        "spin-lock-balance",
    }
    for name in {path.name for path in clean_kernels()} - {f"{each}-fixed.cl" for each in left_out}:
        text = (KERNELS / name).read_text()
        (tmp_path / name).write_text(re.sub(r"(?m)^// @(?!Options).*\n", "", text))
    results = phasecheck.document("check", ".", "--timeout=600", cwd=tmp_path)["results"]
    assert [each["file"] for each in results if each["status"] in ("fail", "error")] == []
