"""A kernel means the same whichever LLVM compiled it, and under SPIR-V's names for built-ins."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds
from support.paths import ROOT

COMPILED = ROOT / "tests/data/compiled"
INPUTS = (
    "cells = zeros(1), out = zeros(12) with {0: 1, 1: 2}, wide = zeros(2), given = {1, 0.25}, "
    "image = image(2, 2, CL_RGBA CL_FLOAT, iota), sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST"
)
CLAIM = (
    "forall (out[2] == 1 and wide[0].x > 5 and wide[0].y == 4 and wide[1].z == 3 and out[4] == 11)"
)


def assert_means_the_sample(phasecheck: Checker, *words: object) -> Json:
    """Gives the access that races when `clash` is set."""
    results = []
    for clash in 0, 1:
        stated = ["--global=2", "--local=2", "--subgroup=2", "--output", CLAIM, "--input"]
        document = phasecheck.document("check", *stated, f"{INPUTS}, clash = {clash}", *words)
        results += document["results"]
    clean, racy = results
    assert (clean["status"], clean["condition"]["holds"]) == ("pass", True), clean
    [race] = racy["findings"]
    assert (race["kind"], race["element"]) == ("data_race", "out[3]")
    access: Json = race["accesses"][0]
    return access


@pytest.mark.parametrize("name", ["sample.cl", "sample.bc", "sample.spv"])
def test_what_llvm_15_wrote_agrees_with_its_source(phasecheck: Checker, name: str) -> None:
    access = assert_means_the_sample(phasecheck, COMPILED / name)
    assert (Path(access["file"]).name, access["line"]) == ("sample.cl", 37)


def test_text_with_typed_pointers_and_no_debug_information(phasecheck: Checker) -> None:
    access = assert_means_the_sample(phasecheck, COMPILED / "sample.ll")
    line = Path(access["file"]).read_text().splitlines()[access["line"] - 1]
    assert line.startswith("  store i32 %") and "i32 addrspace(1)* %arrayidx" in line


def test_images_and_events_with_32_bit_addresses(phasecheck: Checker, tmp_path: Path) -> None:
    command = "clang-19 -target spir -cl-std=CL2.0 -g -O0 -w -S -emit-llvm"
    subprocess.run([*command.split(), COMPILED / "sample.cl"], cwd=tmp_path, check=True)
    assert assert_means_the_sample(phasecheck, tmp_path / "sample.ll")["line"] == 37


def test_clang_22(phasecheck: Checker, bin_dir: Path, tmp_path: Path) -> None:
    if not shutil.which("clang-22") or not (bin_dir / "phasecheck-llvm-22").exists():
        pytest.skip("clang 22 or its reader is not installed")
    source = COMPILED / "sample.cl"
    assert assert_means_the_sample(phasecheck, "--clang", "clang-22", source)["line"] == 37
    command = "clang-22 -target spir64 -cl-std=CL2.0 -cl-kernel-arg-info -w -S -emit-llvm"
    for flags in ["-O0"], ["-O2", "-g"]:
        subprocess.run([*command.split(), *flags, source], cwd=tmp_path, check=True)
        assert_means_the_sample(phasecheck, tmp_path / "sample.ll")


SPIRV_NAMES = """\
; @Launch: global=4 local=4
; @Input: out = zeros(6)
; @Output: forall (out[0] == 0 and out[3] == 6 and out[4] == 10 and out[5] == 255)
target triple = "spir64"
@__spirv_BuiltInLocalInvocationId = external addrspace(1) constant <3 x i64>
define spir_kernel void @k(ptr addrspace(1) %out) {
  %ids = load <3 x i64>, ptr addrspace(1) @__spirv_BuiltInLocalInvocationId
  %id = extractelement <3 x i64> %ids, i32 0
  %again = call i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)
  %small = trunc i64 %again to i32
  %sum = call i32 @_Z17__spirv_GroupIAddiii(i32 2, i32 1, i32 %small)
  %own = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %sum, ptr addrspace(1) %own
  call void @_Z22__spirv_ControlBarrieriii(i32 2, i32 2, i32 SEMANTICS)
  %first = getelementptr i32, ptr addrspace(1) %out, i64 2
  %seen = load i32, ptr addrspace(1) %first
  %most = call i32 @_Z17__spirv_ocl_u_minjj(i32 %seen, i32 %sum)
  %total = getelementptr i32, ptr addrspace(1) %out, i64 4
  %old = call i32 @_Z18__spirv_AtomicIAddPU3AS1iiii(ptr addrspace(1) %total, i32 1, i32 0, i32 %sum)
  %byte = call i8 @_Z30__spirv_ConvertFToU_Ruchar_satf(float 1000.0)
  %wide = zext i8 %byte to i32
  %last = getelementptr i32, ptr addrspace(1) %out, i64 5
  %both = or i32 %wide, %most
  %was = call i32 @_Z18__spirv_AtomicUMaxPU3AS1jiij(ptr addrspace(1) %last, i32 1, i32 0, i32 %both)
  ret void
}
declare i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)
declare i32 @_Z17__spirv_GroupIAddiii(i32, i32, i32)
declare void @_Z22__spirv_ControlBarrieriii(i32, i32, i32)
declare i32 @_Z17__spirv_ocl_u_minjj(i32, i32)
declare i32 @_Z18__spirv_AtomicIAddPU3AS1iiii(ptr addrspace(1), i32, i32, i32)
declare i8 @_Z30__spirv_ConvertFToU_Ruchar_satf(float)
declare i32 @_Z18__spirv_AtomicUMaxPU3AS1jiij(ptr addrspace(1), i32, i32, i32)
"""


def test_built_ins_under_the_names_of_spirv(phasecheck: Checker, tmp_path: Path) -> None:
    for name, semantics in ("global", 0x208), ("local", 0x108):
        (tmp_path / f"{name}.ll").write_text(SPIRV_NAMES.replace("SEMANTICS", str(semantics)))
    ordered, racy = phasecheck.document("check", "global.ll", "local.ll", cwd=tmp_path)["results"]
    assert (ordered["status"], ordered["condition"]["holds"]) == ("pass", True), ordered
    assert "data_race" in finding_kinds(racy)


def test_a_built_in_of_the_wrong_shape_is_an_error(phasecheck: Checker, tmp_path: Path) -> None:
    calls = [
        "<4 x float> @_Z5crossDv4_fS_(<2 x float> zeroinitializer, <4 x float> zeroinitializer)",
        "<4 x float> @_Z11read_imagef14ocl_image3d_roDv4_i(ptr null, i32 0)",
        "i32 @_Z10atomic_addPU3AS1Vii(i32 0, i32 0)",
        "<4 x i32> @_Z12convert_int4Dv4_f(float 0.0)",
        "i64 @_Z13get_global_idj()",
        "i32 @_Z99short(i32 0)",
    ]
    text = 'target triple = "spir64"\n'
    for number, call in enumerate(calls):
        text += f"declare {call.split('(')[0]}(...)\n"
        text += f"define spir_kernel void @k{number}() {{\n  %x = call {call}\n  ret void\n}}\n"
    (tmp_path / "k.ll").write_text(text)
    results = phasecheck.document("check", "--global=1", tmp_path / "k.ll")["results"]
    assert [result["error"]["line"] for result in results] == [4 + 5 * n for n in range(len(calls))]
