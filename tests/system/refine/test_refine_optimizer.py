"""What LLVM's passes produce is read right: integers of any width, and random kernels' loops."""

from random import Random

import pytest

from generators.looping_kernels import HEADER, looping_kernel

PAIRS = 8


def signed(value, width):
    return value - (value >> (width - 1) << width)


# In LLVM's words, and on Python's integers. A shift's count is below the width.
OPERATIONS = {
    "add T %a, %b": lambda a, b, w: a + b,
    "sub T %a, %b": lambda a, b, w: a - b,
    "mul T %a, %b": lambda a, b, w: a * b,
    "xor T %a, %b": lambda a, b, w: a ^ b,
    "shl T %a, %n": lambda a, b, w: a << b % 256 % w,
    "lshr T %a, %n": lambda a, b, w: a >> b % 256 % w,
    "ashr T %a, %n": lambda a, b, w: signed(a, w) >> b % 256 % w,
    "select B %slt, T %a, T %b": lambda a, b, w: min(signed(a, w), signed(b, w)),
    "select B %uge, T %a, T %b": lambda a, b, w: max(a, b),
    "sext B %eq to T": lambda a, b, w: -(a == b),
    "sub T %a, CONSTANT": lambda a, b, w: a - (1 << (w - 1)) - 1,
}
NARROW_OPERATIONS = {
    "udiv T %a, %odd": lambda a, b, w: a // (b | 1),
    "call T @llvm.ctpop.S(T %a)": lambda a, b, w: a.bit_count(),
    "call T @llvm.ctlz.S(T %a, i1 false)": lambda a, b, w: w - a.bit_length(),
    "call T @llvm.cttz.S(T %a, i1 false)": lambda a, b, w: (a & -a or 1 << w).bit_length() - 1,
    "call T @llvm.abs.S(T %a, i1 false)": lambda a, b, w: abs(signed(a, w)),
    "call T @llvm.bitreverse.S(T %a)": lambda a, b, w: int(f"{a:0{w}b}"[::-1], 2),
}

PROLOGUE = """\
target triple = "spir64"
!opencl.ocl.version = !{!0}
!0 = !{i32 2, i32 0}
declare spir_func i64 @_Z13get_global_idj(i32)
declare T @llvm.ctpop.S(T)
declare T @llvm.bitreverse.S(T)
declare T @llvm.ctlz.S(T, i1)
declare T @llvm.cttz.S(T, i1)
declare T @llvm.abs.S(T, i1)
define spir_kernel void @k(M* %left, M* %right, M* %out) {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %a.at = getelementptr <4 x i64>, M* %left, i64 %id
  %b.at = getelementptr <4 x i64>, M* %right, i64 %id
  %a.words = load <4 x i64>, M* %a.at
  %b.words = load <4 x i64>, M* %b.at
  %a.low = shufflevector <4 x i64> %a.words, <4 x i64> undef, <2 x i32> <i32 0, i32 2>
  %a.high = shufflevector <4 x i64> %a.words, <4 x i64> undef, <2 x i32> <i32 1, i32 3>
  %b.low = shufflevector <4 x i64> %b.words, <4 x i64> undef, <2 x i32> <i32 0, i32 2>
  %b.high = shufflevector <4 x i64> %b.words, <4 x i64> undef, <2 x i32> <i32 1, i32 3>
"""
OPERAND = """\
  %X.0 = zext <2 x i64> %X.low to W
  %X.1 = zext <2 x i64> %X.high to W
  %X.2 = shl W %X.1, <i128 64, i128 64>
  %X.3 = or W %X.0, %X.2
  %X = trunc W %X.3 to T
"""
HELPERS = """\
  %byte = trunc <2 x i64> %b.low to <2 x i8>
  %count = urem <2 x i8> %byte, <i8 WIDTH, i8 WIDTH>
  %wide = zext <2 x i8> %count to W
  %n = trunc W %wide to T
  %odd = or T %b, <E 1, E 1>
  %slt = icmp slt T %a, %b
  %uge = icmp uge T %a, %b
  %eq = icmp eq T %a, %b
"""
RESULT = """\
  %r# = OPERATION
  %swapped# = shufflevector T %r#, T undef, <2 x i32> <i32 1, i32 0>
  %whole# = sext T %swapped# to W
  %first# = extractelement W %whole#, i32 1
  %second# = extractelement W %whole#, i32 0
  %head# = bitcast i128 %first# to <2 x i64>
  %tail# = bitcast i128 %second# to <2 x i64>
  %words# = shufflevector <2 x i64> %head#, <2 x i64> %tail#, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %index# = add i64 %id, START
  %at# = getelementptr <4 x i64>, M* %out, i64 %index#
  store <4 x i64> %words#, M* %at#
"""


def module_for(width, operations):
    text = PROLOGUE + OPERAND.replace("X", "a") + OPERAND.replace("X", "b") + HELPERS
    for i, operation in enumerate(operations):
        step = RESULT.replace("OPERATION", operation).replace("START", str(i * PAIRS))
        text += step.replace("#", str(i))
    constant = f"E {(1 << (width - 1)) + 1}"
    words = {"CONSTANT": f"<{constant}, {constant}>", "WIDTH": str(width), "E": f"i{width}"}
    words |= {"T": f"<2 x i{width}>", "S": f"v2i{width}", "B": "<2 x i1>", "W": "<2 x i128>"}
    for word, meaning in (words | {"M": "<4 x i64> addrspace(1)"}).items():
        text = text.replace(word, meaning)
    return text + "  ret void\n}\n"


def buffer_of(numbers):
    words = [str(number >> shift & (2**64 - 1)) for number in numbers for shift in (0, 64)]
    vectors = ("{" + ", ".join(words[i : i + 4]) + "}" for i in range(0, len(words), 4))
    return "{" + ", ".join(vectors) + "}"


@pytest.mark.parametrize("width", [3, 9, 33, 63, 65, 67, 127])
def test_vectors_of_odd_integers_compute_as_python_does(phasecheck, tmp_path, width):
    random = Random(width)
    edges = [0, 1, (1 << width) - 1, 1 << (width - 1), (2**64 - 1) % (1 << width)]
    left = edges + [random.getrandbits(width) for _ in range(2 * PAIRS - len(edges))]
    right = [*random.sample(left, len(left) - 1), left[-1]]
    operations = OPERATIONS | (NARROW_OPERATIONS if width < 64 else {})
    (tmp_path / "k.ll").write_text(module_for(width, operations))
    inputs = f"left = {buffer_of(left)}, right = {buffer_of(right)}, "
    inputs += f"out = zeros({PAIRS * len(operations)})"
    launch = ("--global", PAIRS, "--local", PAIRS, "--input", inputs)
    [result] = phasecheck.report("check", "--buffers", *launch, tmp_path / "k.ll")["results"]
    assert result["status"] == "pass", result.get("error")
    out = bytes.fromhex(result["buffers"]["out"])
    found = (int.from_bytes(out[i : i + 16], "little", signed=True) for i in range(0, len(out), 16))
    for name, operation in operations.items():
        for a, b in zip(left, right, strict=True):
            assert next(found) == signed(operation(a, b, width) % (1 << width), width), (name, a, b)


def test_a_vector_of_tests_is_cast_to_one_bit_each(phasecheck, tmp_path):
    (tmp_path / "k.ll").write_text("""\
; @Launch: global=1 local=1
; @Input: in = {{0, 5, 0, 0, 1, 0, 0, 9}}, out = zeros(1)
; @Output: forall (out[0] == 0x92)
target triple = "spir64"
define spir_kernel void @k(<8 x i32> addrspace(1)* %in, i32 addrspace(1)* %out) {
  %values = load <8 x i32>, <8 x i32> addrspace(1)* %in
  %tests = icmp ne <8 x i32> %values, zeroinitializer
  %mask = bitcast <8 x i1> %tests to i8
  %word = zext i8 %mask to i32
  store i32 %word, i32 addrspace(1)* %out
  ret void
}
""")
    assert phasecheck.run("check", tmp_path / "k.ll").returncode == 0


@pytest.mark.parametrize("level", [1, 2, 3])
def test_random_loops_pass_when_optimised(phasecheck, tmp_path, level):
    seeds = range(40 * level, 40 * level + 40)
    (tmp_path / "k.cl").write_text(HEADER + "".join(map(looping_kernel, seeds)))
    results = phasecheck.document("refine", "--optimize", level, tmp_path / "k.cl")["results"]
    assert {each["name"]: each["status"] for each in results} == {f"k{n}": "pass" for n in seeds}


PARTLY_WRITTEN = """\
// @Launch: global=2 local=2
// @Input: out = fill(2, -1)
typedef struct { char a; int b; } padded;
typedef union { char c; long l; } either;
kernel void short_copy(global padded *out)
{
    local padded tile[2];
    int id = get_local_id(0);
    tile[id] = (padded){id, 5};
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = tile[1 - id];
}
kernel void one_member(global either *out) { either e; e.c = 1; out[get_local_id(0)] = e; }
"""


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
def test_bytes_that_the_source_never_wrote_are_not_the_compilers_fault(
    phasecheck, tmp_path, engine
):
    (tmp_path / "k.cl").write_text(PARTLY_WRITTEN)
    document = phasecheck.document("refine", "--optimize", 2, "--engine", engine, tmp_path / "k.cl")
    assert [each["status"] for each in document["results"]] == ["pass", "incomplete"]
