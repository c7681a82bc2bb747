"""The integer dot products give the values that their specifications define."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from support.checker_cli import Checker, finding_kinds

WORDS = [0, 0x01020304, 0x7F7F7F7F, 0x80808080, 0xFFFFFFFF, 0x80FF017F]
ACCUMULATORS = [5, 0x7FFFFF00, 0x80000100, 0xFFFFFF00]


def integer(bits: int, width: int, sign: str) -> int:
    bits %= 1 << width
    return bits - (1 << width) if sign == "s" and bits >> width - 1 else bits


def saturated(value: int, width: int, sign: str) -> int:
    least = -(1 << width - 1) if sign == "s" else 0
    return max(least, min(value, least + (1 << width) - 1)) % (1 << width)


def dot(a: int, b: int, signs: str, lane: int = 8) -> int:
    return sum(
        integer(a >> at, lane, signs[0]) * integer(b >> at, lane, signs[1])
        for at in range(0, 32, lane)
    )


def test_each_function_of_opencl_c(phasecheck: Checker, tmp_path: Path) -> None:
    cases = list(product(WORDS, WORDS, ACCUMULATORS))
    calls, expected = [], []
    for signs in ["uu", "ss", "us", "su"]:
        sign, result = ("u", "uint") if signs == "uu" else ("s", "int")
        a, b = ("as_uchar4" if each == "u" else "as_char4" for each in signs)
        calls += [
            f"dot({a}(a), {b}(b))",
            f"dot_4x8packed_{signs}_{result}(a, b)",
            f"dot_acc_sat({a}(a), {b}(b), as_{result}(c))",
            f"dot_acc_sat_4x8packed_{signs}_{result}(a, b, as_{result}(c))",
        ]
        plain = [dot(x, y, signs) % (1 << 32) for x, y, _ in cases]
        summed = [saturated(dot(x, y, signs) + integer(z, 32, sign), 32, sign) for x, y, z in cases]
        expected += [plain, plain, summed, summed]
    stores = "".join(f"out[{i * len(cases)} + id] = {call};\n" for i, call in enumerate(calls))
    path = tmp_path / "dot.cl"
    path.write_text(f"""// @Launch: global={len(cases)} local=1
        // @Input: out = zeros({len(calls) * len(cases)})
        constant uint cases[][3] = {{{", ".join(f"{{{a}u, {b}u, {c}u}}" for a, b, c in cases)}}};
        kernel void dots(global uint *out) {{
            int id = get_global_id(0);
            uint a = cases[id][0], b = cases[id][1], c = cases[id][2];
            {stores}
        }}""")
    (report,) = phasecheck.report("check", "--buffers", path)["results"]
    assert report["status"] == "pass"
    found = np.frombuffer(bytes.fromhex(report["buffers"]["out"]), np.uint32)
    assert dict(zip(calls, found.reshape(len(calls), -1).tolist(), strict=True)) == dict(
        zip(calls, expected, strict=True)
    )


MODULE = """; @Launch: global=1 local=1
; @Input: out = zeros(1)
OpCapability Addresses
OpCapability Kernel
OpCapability Int16
OpCapability Int64
OpCapability DotProduct
OpCapability DotProductInputAll
OpCapability DotProductInput4x8BitPacked
OpExtension "SPV_KHR_integer_dot_product"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "dots"
OpName %out "out"
%void = OpTypeVoid
%i16 = OpTypeInt 16 0
%i32 = OpTypeInt 32 0
%i64 = OpTypeInt 64 0
%pair = OpTypeVector %i16 2
%pointer = OpTypePointer CrossWorkgroup %i{width}
%signature = OpTypeFunction %void %pointer
%a8 = OpConstant %i32 {a}
%b8 = OpConstant %i32 {b}
%accumulator = OpConstant %i{width} {accumulator}
%main = OpFunction %void None %signature
%out = OpFunctionParameter %pointer
%entry = OpLabel
%a16 = OpBitcast %pair %a8
%b16 = OpBitcast %pair %b8
%sum = {opcode} %i{width} %a{lane} %b{lane} {rest}
OpStore %out %sum
OpReturn
OpFunctionEnd
"""


@pytest.mark.parametrize(
    ("signs", "lane", "width", "a", "b", "accumulator", "overflows"),
    [
        ("ss", 16, 16, 0x80007FFF, 0x12345678, None, False),
        ("su", 8, 16, 0x80FF017F, 0xFF80FF02, None, False),
        ("su", 8, 64, 0x80FF017F, 0xFF80FF02, 1 << 63, False),
        ("uu", 16, 32, 0x0001FFFF, 0x0002FFFF, 1 << 20, False),
        ("su", 16, 16, 0x0000FFFF, 0x00008000, 0xFFFF, False),
        ("su", 16, 16, 0x00000001, 0x00008000, 0, True),
        ("ss", 16, 32, 0x80008000, 0x80008000, 0, True),
        ("uu", 16, 16, 0x00000100, 0x00000100, 0, True),
    ],
)
def test_other_widths_of_spirv(
    phasecheck: Checker,
    tmp_path: Path,
    signs: str,
    lane: int,
    width: int,
    a: int,
    b: int,
    accumulator: int | None,
    overflows: bool,
) -> None:
    opcode = {"ss": "OpSDot", "uu": "OpUDot", "su": "OpSUDot"}[signs]
    rest = "PackedVectorFormat4x8Bit" if lane == 8 else ""
    value = dot(a, b, signs, lane)
    if accumulator is not None:
        opcode, rest = opcode + "AccSat", "%accumulator " + rest
        value = saturated(value + integer(accumulator, width, signs[0]), width, signs[0])
    path = tmp_path / "dot.spvasm"
    path.write_text(
        MODULE.format(
            opcode=opcode, lane=lane, width=width, a=a, b=b, accumulator=accumulator or 0, rest=rest
        )
    )
    (report,) = phasecheck.report("check", "--buffers", path)["results"]
    assert finding_kinds(report) == ({"undefined_value"} if overflows else set())
    if not overflows:
        found = int.from_bytes(bytes.fromhex(report["buffers"]["out"]), "little")
        assert found == value % (1 << width)
