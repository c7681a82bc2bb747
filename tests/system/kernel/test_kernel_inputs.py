"""Every kind of kernel file is read, keeps its source positions, and includes only job files."""

import json
import subprocess
import zipfile
from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds
from support.cli_samples import write_files

LAUNCH = "@Launch: global=2 local=2"
CLEAN = f"// {LAUNCH}\nkernel void k(global int *out) {{ out[get_global_id(0)] = 1; }}\n"
RACY = f"// {LAUNCH}\nkernel void k(global int *out) {{\n\t/* été */ *out = get_global_id(0);\n}}\n"
ASSEMBLY = """\
; @Launch: global=2 local=2
; @Input: %17 = zeros(1)
OpCapability Kernel
OpCapability Addresses
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
OpSourceExtension "%k ; OpNop"
%void = OpTypeVoid
%int = OpTypeInt 32 0
%one = OpConstant %int 1
%pointer = OpTypePointer CrossWorkgroup %int
%type = OpTypeFunction %void %pointer
%k = OpFunction %void None %type
%17 = OpFunctionParameter %pointer
%entry = OpLabel ; OpNop
OpStore %17 %one
OpReturn
OpFunctionEnd
"""


def check(phasecheck: Checker, folder: Path, *args: object) -> Json:
    (result,) = phasecheck.report("check", *args, cwd=folder)["results"]
    assert isinstance(result, dict)
    return result


def race_places(result: Json) -> set[tuple[str, int]]:
    assert finding_kinds(result) == {"data_race"}, result
    return {(access["file"], access["line"]) for access in result["findings"][0]["accesses"]}


def error_place(result: Json) -> tuple[str, int, int]:
    return result["error"]["file"], result["error"]["line"], result["error"]["column"]


def clang(folder: Path, *args: str) -> None:
    subprocess.run(["clang-19", "-emit-llvm", *args], cwd=folder, check=True)


@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_positions_are_the_editors(
    phasecheck: Checker, tmp_path: Path, mark: str, ending: str
) -> None:
    name = 'mes "noyaux"/É.CL'
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_bytes((mark + RACY.replace("\n", ending)).encode())
    result = check(phasecheck, tmp_path, name)
    assert race_places(result) == {(name, 3)}
    assert result["findings"][0]["accesses"][0]["column"] == len("\t/* été */ *out =")
    (tmp_path / name).write_bytes((mark + "/* é */ nonsense x;" + ending).encode())
    assert error_place(check(phasecheck, tmp_path, name)) == (name, 1, 9)


@pytest.mark.parametrize("packed", [False, True])
def test_headers_are_found_as_a_compiler_finds_them(
    phasecheck: Checker, tmp_path: Path, packed: bool
) -> None:
    files: dict[str, str | bytes] = {
        "p/src/k.cl": f'// {LAUNCH}\n#include "../lib/first.h"\n'
        "kernel void k(global int *out) { put(out); }\n",
        "p/lib/first.h": '#pragma once\n#include "first.h"\n#include "near.h"\n'
        "#define TEXT(x) #x\n#define HEADER(x) TEXT(x.h)\n#include HEADER(WHICH)\n",
        "p/lib/near.h": "#if !__has_include(<put.h>)\n#error hidden\n#endif\n",
        "p/include/near.h": "#error the one beside the including file comes first\n",
        "p/include/put.h": "",
        "p/include/chosen.h": "\ninline void put(global int *out) { *out = get_global_id(0); }\n",
    }
    if packed:
        with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
    else:
        write_files(tmp_path, files)
    path = "p.zip" if packed else "p"
    result = check(phasecheck, tmp_path, path, "-I", "p/include", "-D", "WHICH=chosen")
    assert race_places(result) == {("p/include/chosen.h", 2)}


def test_an_error_in_a_header_names_the_header(phasecheck: Checker, tmp_path: Path) -> None:
    write_files(tmp_path, {"k.cl": '#include "h/a.h"\n' + CLEAN, "h/a.h": "\n  nonsense x;\n"})
    assert error_place(check(phasecheck, tmp_path, "k.cl")) == ("h/a.h", 2, 3)
    result = check(phasecheck, tmp_path, tmp_path / "k.cl")
    assert error_place(result) == (str(tmp_path / "h/a.h"), 2, 3)


@pytest.mark.parametrize(
    "start",
    [
        "int flow(int pipe) { return pipe; }",
        "global atomic_int total; half twice(half *x) { return *x + *x; }",
        "// @Options: -cl-std=CL3.0\n#if __OPENCL_VERSION__ != 300\n#error\n#endif",
        "// @Options: -cl-std=CL1.2\n#if __OPENCL_C_VERSION__ != 120\n#error\n#endif",
    ],
)
def test_each_language_compiles(phasecheck: Checker, tmp_path: Path, start: str) -> None:
    write_files(tmp_path, {"k.cl": f"{start}\n{CLEAN}"})
    assert check(phasecheck, tmp_path, "k.cl")["status"] == "pass"


@pytest.mark.parametrize(("region", "status"), [("GLOBAL", "pass"), ("LOCAL", "fail")])
@pytest.mark.parametrize("call", ["barrier(flags)", "work_group_barrier(flags, scope)"])
def test_a_barrier_takes_its_operands_from_parameters(
    phasecheck: Checker, tmp_path: Path, call: str, region: str, status: str
) -> None:
    source = f"""// {LAUNCH}
        void meet(cl_mem_fence_flags flags, memory_scope scope) {{ {call}; }}
        kernel void k(global int *out) {{
            out[get_global_id(0)] = 1;
            meet(CLK_{region}_MEM_FENCE, memory_scope_work_group);
            out[1 - get_global_id(0)] = 2;
        }}"""
    write_files(tmp_path, {"k.cl": source})
    assert check(phasecheck, tmp_path, "k.cl")["status"] == status


@pytest.mark.parametrize(
    "attempt",
    [
        '#include "SECRET"',
        '#include "../secret.h"',
        "#define NAME <SECRET>\n%:include NAME",
        '#include "' + "../" * 40 + 'SECRET"',
        '__asm__(".include \\"SECRET\\"");',
        "// @Options: -include SECRET",
        "// @Options: -I FOLDER\n#include <secret.h>",
    ],
)
def test_a_submitted_source_cannot_read_a_file_outside_its_job(
    phasecheck: Checker, tmp_path: Path, attempt: str
) -> None:
    write_files(tmp_path, {"secret.h": "#error swordfish\n", "job/README": ""})
    attempt = attempt.replace("SECRET", str(tmp_path / "secret.h")).replace("FOLDER", str(tmp_path))
    with zipfile.ZipFile(tmp_path / "job/k.zip", "w") as archive:
        archive.writestr("k.cl", f"{attempt}\n{CLEAN}")
    result = check(phasecheck, tmp_path / "job", "k.zip")
    assert result["status"] == "error"
    assert "swordfish" not in json.dumps(result)


@pytest.mark.parametrize(("limit", "word"), [("--timeout=0.3", "time"), ("--memory=32", "memory")])
def test_a_compile_that_never_ends_is_cut(
    phasecheck: Checker, tmp_path: Path, limit: str, word: str
) -> None:
    macros = "".join(f"#define M{i + 1}(x) M{i}(M{i}(x))\n" for i in range(8))
    write_files(tmp_path, {"k.cl": f"#define M0(x) x x\n{macros}M8(;)\n{CLEAN}"})
    result = check(phasecheck, tmp_path, "k.cl", *limit.split("="))
    assert result["status"] == "incomplete"
    assert word in json.dumps(result)


def test_spirv_needs_no_compiler(
    phasecheck: Checker, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    write_files(tmp_path, {"k.cl": CLEAN, "k.spvasm": "\ufeff" + ASSEMBLY.replace("\n", "\r\n")})
    subprocess.run(
        ["spirv-as", "-o", "k.spv", "-"], input=ASSEMBLY.encode(), cwd=tmp_path, check=True
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "install clang-19" in check(phasecheck, tmp_path, "k.cl")["error"]["message"]
    result = check(phasecheck, tmp_path, "k.spvasm")
    assert race_places(result) == {("k.spvasm", 16)}
    assert "%17" in result["findings"][0]["location"]
    result = check(phasecheck, tmp_path, "k.spv", "--global=2", "--local=2")
    assert finding_kinds(result) == {"data_race"}


def test_an_error_in_assembly_has_its_position(phasecheck: Checker, tmp_path: Path) -> None:
    write_files(tmp_path, {"k.spvasm": ASSEMBLY.replace("OpReturn", "  OpNonsense")})
    assert error_place(check(phasecheck, tmp_path, "k.spvasm")) == ("k.spvasm", 17, 3)


@pytest.mark.parametrize(("target", "level"), [("spir64", "-O0"), ("spir-unknown-unknown", "-O2")])
def test_llvm_text_and_bitcode(
    phasecheck: Checker, tmp_path: Path, target: str, level: str
) -> None:
    write_files(tmp_path, {"k.cl": RACY})
    clang(tmp_path, "-target", target, level, "-g", "-fdebug-compilation-dir=", "-c", "k.cl")
    ((name, line),) = race_places(check(phasecheck, tmp_path, "k.bc"))
    assert (Path(name).name, line) == ("k.cl", 3)
    clang(tmp_path, "-target", target, level, "-S", "k.cl")
    ((name, line),) = race_places(check(phasecheck, tmp_path, "k.ll"))
    assert name == "k.ll"
    assert (tmp_path / name).read_text().splitlines()[line - 1].startswith("  store i32 %")


def test_what_optimisers_add_keeps_its_meaning(phasecheck: Checker, tmp_path: Path) -> None:
    integers = {"add": 11, "mul": -210, "or": -1, "and": 0, "xor": -3, "smax": 7, "smin": -3}
    integers |= {"umax": -3, "umin": 2}
    body = "%v = freeze <4 x i32> <i32 5, i32 -3, i32 7, i32 2>\n"
    body += "%f = sitofp <4 x i32> %v to <4 x float>\n"
    declarations = ""
    for name in integers:
        body += f"%{name} = call i32 @llvm.vector.reduce.{name}.v4i32(<4 x i32> %v)\n"
        declarations += f"declare i32 @llvm.vector.reduce.{name}.v4i32(<4 x i32>)\n"
    floats = {"fadd": 13, "fmul": -420, "fmax": 7, "fmin": -3}
    for name in floats:
        start, start_type = ("float 2.0, ", "float, ") if name in ("fadd", "fmul") else ("", "")
        function = f"float @llvm.vector.reduce.{name}.v4f32"
        body += f"%r{name} = call {function}({start}<4 x float> %f)\n"
        body += f"%{name} = fptosi float %r{name} to i32\n"
        declarations += f"declare {function}({start_type}<4 x float>)\n"
    claims = []
    for i, (name, value) in enumerate((integers | floats).items()):
        body += f"%p{i} = getelementptr i32, i32 addrspace(1)* %out, i64 {i}\n"
        body += f"%frozen{i} = freeze i32 %{name}\nstore i32 %frozen{i}, i32 addrspace(1)* %p{i}\n"
        claims.append(f"out[{i}] == {value}")
    text = "; @Launch: global=1 local=1\n; @Input: out = zeros(16)\n"
    text += f'; @Output: forall ({" and ".join(claims)})\ntarget triple = "spir64"\n'
    text += f"define spir_kernel void @k(i32 addrspace(1)* %out) {{\n{body}ret void\n}}\n"
    write_files(tmp_path, {"k.ll": text + declarations})
    result = check(phasecheck, tmp_path, "k.ll")
    assert result["status"] == "pass", result
    assert result["condition"]["holds"]


def test_llvm_for_another_target_names_those_that_are_read(
    phasecheck: Checker, tmp_path: Path
) -> None:
    write_files(tmp_path, {"k.cl": "kernel void k(global int *a) { *a = vload4(1, a).x; }"})
    clang(tmp_path, "-target", "x86_64-linux", "-c", "k.cl")
    assert "spir64" in check(phasecheck, tmp_path, "k.bc")["error"]["message"]


def test_empty_and_damaged_files_are_errors(phasecheck: Checker, tmp_path: Path) -> None:
    contents = [b"", b"BC\xc0\xde\x35\x14\0\0", b"\x03\x02\x23\x07\0", CLEAN.encode("utf-16")]
    for i, content in enumerate(contents):
        for extension in ["cl", "ll", "bc", "spv", "spvasm"]:
            (tmp_path / f"{i}.{extension}").write_bytes(content)
    results = phasecheck.report("check", *sorted(tmp_path.iterdir()))["results"]
    assert [result["status"] for result in results] == ["error"] * 20


def test_assembly_that_was_copied_from_a_web_page(phasecheck: Checker, tmp_path: Path) -> None:
    text = """OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %type = OpTypeFunction %void
        %k = OpFunction %void None %type
        %entry = OpLabel
        OpReturn
        OpFunctionEnd"""
    (tmp_path / "k.spvasm").write_text(text.replace(" ", "\N{NO-BREAK SPACE}"))
    assert phasecheck.report("check", tmp_path / "k.spvasm", "--global=1")["summary"]["pass"] == 1
