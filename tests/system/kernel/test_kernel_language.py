"""OpenCL C, feature by feature: what small kernels compute, and which bytes they touch."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds

PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define ID ((int)get_global_id(0))
#define ATOMIC(p) ((global atomic_int *)(p))
typedef struct { char tag; int pair[2]; float3 at; } Item;
typedef struct __attribute__((packed)) { char tag; int value; } Packed;
typedef union { uint whole; uchar bytes[4]; } Word;
typedef struct Node { global struct Node *next; int value; } Node;
global Node last = {0, 7};
global Node first = {&last, 5};
constant int primes[] = {2, 3, 5, 7};
constant int *constant third = &primes[2];
constant sampler_t clamping = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
Item retagged(Item item) { item.tag++; return item; }
int2 swapped(int2 v) { return v.yx; }
void bump(int *p) { ++*p; }
int where(int *p) { return to_global(p) ? 1 : to_local(p) ? 2 : to_private(p) ? 3 : 0; }
void publish(global int *p, memory_order order, memory_scope scope)
{ atomic_store_explicit(ATOMIC(p), 1, order, scope); }
int observe(global int *p, memory_order order, memory_scope scope)
{ return atomic_load_explicit(ATOMIC(p), order, scope); }
"""


@dataclass(frozen=True)
class Case:
    """A kernel's body. It has `out`, which starts as zeros, and `in`, which holds 0 to 15."""

    body: str
    out: tuple[int, ...] = ()
    launch: str = "global=1 local=1"
    findings: tuple[str, ...] = ()
    parameters: str = ""
    inputs: str = ""


PAIR = "global=2 local=2"
APART = "global=2 local=1"
FOUR = "global=4 local=4 subgroup=2"
RACE = ("data_race",)
UNWRITTEN = ("uninitialized_read",)


def handover(order: str, scope: str) -> str:
    return (
        f"if (ID) {{ in[1] = 9; publish(in, memory_order_{order}, memory_scope_{scope}); }}"
        f"else if (observe(in, memory_order_acquire, memory_scope_{scope})) out[0] = in[1] - 9;"
    )


CASES = {
    "barrier_before_break": Case(
        "for (int i = 0; i < 2; i++) if (i == ID) { barrier(CLK_LOCAL_MEM_FENCE); break; }",
        launch=PAIR,
        findings=("barrier_divergence",),
    ),
    "barrier_after_break": Case(
        "for (int i = 0;; i++) { if (i == ID) break; if (i > 9) barrier(CLK_LOCAL_MEM_FENCE); }"
        "barrier(CLK_LOCAL_MEM_FENCE);",
        launch=PAIR,
    ),
    "unwritten_member_copied": Case(
        "Item item; item.tag = 1; item.pair[0] = 2; item.at = 0; *to = item;",
        findings=UNWRITTEN,
        parameters=", global Item *to",
        inputs=", to = zeros(1)",
    ),
    "unwritten_padding_copied": Case(
        "Item item; item.tag = item.pair[0] = item.pair[1] = 2; item.at = 0; *to = item;"
        "Word word; word.bytes[0] = 1; *words = word;",
        parameters=", global Item *to, global Word *words",
        inputs=", to = zeros(1), words = zeros(1)",
    ),
    "image_read_outside": Case(
        "read_imagef(picture, (int2)(2, 0));",
        findings=("out_of_bounds",),
        parameters=", read_only image2d_t picture",
        inputs=", picture = image(2, 2, r32f, 0)",
    ),
    "integer_widths": Case(
        "char c = in[15] * 17; uchar u = c; short s = u << 8; ulong l = (uint)c;"
        "out[0] = c; out[1] = u; out[2] = s; out[3] = (l + 1) >> 32; out[4] = ~in[1];",
        (-1, 255, -256, 1, -2),
    ),
    "signs": Case(
        "int m = -in[7]; out[0] = m / 2; out[1] = m % 4; out[2] = m >> 1; out[3] = (uint)m >> 28;"
        "out[4] = m < in[1]; out[5] = (uint)m < in[1]; out[6] = m >= -7; out[7] = !m;",
        (-3, -3, -4, 15, 1, 0, 1, 0),
    ),
    "floats": Case(
        "half h = in[3]; double d = in[1]; out[0] = h * h; out[1] = (d + 1e-12 > d);"
        "out[2] = ((float)d + 1e-12f > d); out[3] = -in[7] * 0.5f + 1;",
        (9, 1, 0, -2),
    ),
    "conversions": Case(
        "float f = in[5] * 0.5f; out[0] = convert_int_rte(f); out[1] = convert_int_rtp(f);"
        "out[2] = convert_uchar_sat(in[3] * 100);"
        "out[3] = convert_char2_sat((int2)(-in[2] * 99)).y;"
        "out[4] = convert_char_sat((uint)-in[1]); out[5] = convert_uint_sat((char)-in[1]);",
        (2, 3, 255, -128, 127, 0),
    ),
    "reinterpretation": Case(
        "out[0] = as_int((uchar4)(in[1], 2, 0, 0)); out[1] = as_short2(in[3] << 16).y;"
        "out[2] = as_int((float)in[1]) >> 23; out[3] = as_int2(as_long((int2)(-1, in[4]))).y;",
        (513, 3, 127, 4),
    ),
    "swizzles": Case(
        "int4 v = vload4(0, in); v.xw = v.wx; v.lo += v.hi; v[in[2]] = 9;"
        "vstore4(v, 0, out); out[4] = swapped(v.even).x; out[5] = v[in[1]];",
        (5, 1, 9, 0, 9, 1),
    ),
    "three_vectors": Case(
        "int3 v = vload3(1, in), w = v; vstore3(w + 1, 1, out); out[0] = sizeof v;",
        (16, 0, 0, 4, 5, 6, 0),
    ),
    "halves": Case(
        "ushort h[8]; vstorea_half3((float3)(1, 2, in[3]), 1, (half *)h);"
        "vstore_half_rtp(2049.0f, 0, (half *)h); out[0] = vload_half(0, (half *)h);"
        "out[1] = vload_half(6, (half *)h); out[2] = vloada_half3(1, (half *)h).y;",
        (2050, 3, 2),
    ),
    "relational": Case(
        "int2 t = vload2(0, in) < 1; out[0] = t.x; out[1] = any(t) + 2 * all(t);"
        "out[2] = select((int2)4, (int2)5, (int2)(1, -1)).x; out[3] = select(4, 5, in[1]);"
        "out[4] = bitselect(12, 3, in[5]); out[5] = isnan((float2)(0, NAN)).y;"
        "out[6] = (t ? (int2)7 : (int2)8).y;",
        (-1, 1, 4, 5, 9, -1, 8),
    ),
    "shuffles": Case(
        "int4 a = vload4(0, in), b = vload4(1, in); vstore2(shuffle(b, (uint2)(3, 4)), 0, out);"
        "vstore2(shuffle2(a, b, (uint2)(6, in[9])), 1, out);",
        (7, 4, 6, 1),
    ),
    "geometry": Case(
        "float3 a = (float3)(in[3], 4, 0), z = (float3)(0, 0, 1); out[0] = dot(a, a);"
        "out[1] = length(a); out[2] = distance(a, 3 * a); out[3] = cross(a, z).y;"
        "out[4] = round(10 * normalize(a).x); out[5] = normalize(a - a).x;",
        (25, 5, 10, -3, 6, 0),
    ),
    "library": Case(
        "float whole; int e; out[0] = 4 * fract(in[9] / 4.0f, &whole); out[1] = whole;"
        "frexp((float)in[8], &e); out[2] = e; out[3] = clamp((int2)in[9], 1, 4).y;"
        "out[4] = mad24(in[2], 3, 4); out[5] = fmax((float2)in[1], 6.0f).y;"
        "out[6] = popcount(in[7]);",
        (1, 2, 4, 4, 10, 6, 3),
    ),
    "structs": Case(
        "Item a = {1, {2, 3}}, b = retagged(a); b.pair[in[1]] = 8; out[0] = a.tag; out[1] = b.tag;"
        "out[2] = b.pair[0] + b.pair[1]; out[3] = (char *)&a.at - (char *)&a;",
        (1, 2, 10, 16),
    ),
    "struct_argument": Case(
        "item.tag += ID; out[ID] = item.tag + item.pair[1] + item.at.z + scale.y;",
        (30, 31),
        PAIR,
        parameters=", Item item, short2 scale",
        inputs=", item = {1, {2, 3}, {4, 5, 6}}, scale = {10, 20}",
    ),
    "packed_and_union": Case(
        "out[0] = ((global Packed *)in)->value >> 24; Word w; w.whole = 0x0102; w.bytes[0] = in[3];"
        "out[1] = w.whole;",
        (1, 259),
    ),
    "arrays": Case(
        "int zeros[40] = {0}, grid[2][3] = {{1, 2, 3}, {4, 5, 6}}; zeros[in[9]] = 1;"
        "out[0] = zeros[9] + zeros[39]; out[1] = grid[in[1]][in[2]];",
        (1, 6),
    ),
    "program_scope": Case(
        "out[0] = first.next->value; out[1] = *third + third[1]; first.value++;"
        "out[2] = first.value; out[3] = last.next == 0;",
        (7, 12, 6, 1),
    ),
    "pointers": Case(
        "global int *p = (global int *)((size_t)in + 8); out[0] = p[-1]; out[1] = &in[5] - p;"
        "out[2] = p > in; out[3] = *(global char *)(p + 1); out[4] = (size_t)p % 4;",
        (1, 3, 1, 3, 0),
    ),
    "generic_pointers": Case(
        "local int l; int p = 4; l = 2; bump(&l); bump(&p); bump(out); out[1] = l; out[2] = p;"
        "out[3] = 100 * where(out) + 10 * where(&l) + where(&p);"
        "out[4] = get_fence((int *)&l) == CLK_LOCAL_MEM_FENCE;",
        (1, 3, 5, 123, 1),
    ),
    "control": Case(
        "for (int i = 0; i < 6; i++) { if (i == 1 || (i > 3 && i < 5)) continue;"
        "  switch ((long)in[i] << 32) { case 0: out[0]++; case 2L << 32: out[1]++; break;"
        "  case 5L << 32: goto end; default: out[2] = i ? i : 9; } } out[3] = 1; end:;",
        (1, 2, 3, 0),
    ),
    "swapping_loop": Case(
        "int a = 0, b = 1; for (int i = 0; i < in[9]; i++) { int t = a; a = b; b = t + b; }"
        "out[0] = a++; out[1] = a; out[2] = b;",
        (34, 35, 55),
    ),
    "dimensions": Case(
        "out[get_global_linear_id()] = 100 * get_group_id(in[1]) + 10 * get_global_id(2)"
        "  + get_local_id(0) + get_work_dim() - get_num_groups(1) - get_global_size(0) + 1;",
        (0, 1, 100, 101, 10, 11, 110, 111),
        "global=2,2,2 local=2,1,1",
    ),
    "printing": Case('out[0] = 1 + printf("%d %v2d %s", in[1], vload2(0, in), "x");', (1,)),
    "legacy_atomics": Case(
        "atomic_inc(out); atomic_sub(out + 1, 3); atomic_max(out + 2, ID - 5); atomic_dec(out + 3);"
        "atomic_max((global uint *)out + 4, ID - 1); atomic_or(out + 5, 1 << ID);"
        "atomic_cmpxchg(out + 6, 0, 7); atomic_xchg(out + 7, 4);",
        (2, -6, 0, -2, -1, 3, 7, 4),
        APART,
    ),
    "wide_atomics": Case("atom_add((global long *)out, 0x80000000L);", (0, 1), APART),
    "flag_lock": Case(
        "global atomic_flag *lock = (global atomic_flag *)in;"
        "while (atomic_flag_test_and_set(lock)); out[0]++; atomic_flag_clear(lock);",
        (2,),
        APART,
    ),
    "weak_exchange_loop": Case(
        "int seen = 0; while (!atomic_compare_exchange_weak(ATOMIC(out), &seen, seen + 1));",
        (2,),
        APART,
    ),
    "successful_exchange_only_reads_expected": Case(
        "atomic_compare_exchange_strong(ATOMIC(out + ID), in, 5);", (5, 5), APART
    ),
    "explicit_group_scope_stays": Case(
        "atomic_fetch_add_explicit(ATOMIC(out), 1, memory_order_relaxed, memory_scope_work_group);",
        launch=APART,
        findings=RACE,
    ),
    "run_time_order": Case(handover("release", "device"), (0,), APART),
    "run_time_order_too_weak": Case(handover("relaxed", "device"), launch=APART, findings=RACE),
    "run_time_scope_too_narrow": Case(
        handover("release", "work_group"), launch=APART, findings=RACE
    ),
    "legacy_fences": Case(
        "if (ID) { in[1] = 9; write_mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_inc(in); }"
        "else if (atomic_or(in, 0)) { read_mem_fence(CLK_GLOBAL_MEM_FENCE); out[0] = in[1] - 9; }",
        (0,),
        PAIR,
    ),
    "barrier_of_other_region": Case(
        "in[ID] = 1; barrier(CLK_LOCAL_MEM_FENCE); out[ID] = in[1 - ID];", (), PAIR, RACE
    ),
    "barrier_of_sub_group": Case(
        "in[ID] *= 2; sub_group_barrier(CLK_GLOBAL_MEM_FENCE); out[ID] = in[ID ^ 1];",
        (2, 0, 6, 4),
        FOUR,
    ),
    "collectives": Case(
        "out[ID] = work_group_scan_exclusive_add(ID) + 10 * work_group_reduce_max((float)ID)"
        "  + 100 * work_group_broadcast(ID + 1, 1) + 1000 * work_group_any(ID == 3);",
        (1230, 1230, 1231, 1233),
        FOUR,
    ),
    "broadcast_in_two_dimensions": Case(
        "int id = get_local_linear_id(); out[id] = work_group_broadcast(id, 0, 1);",
        (2, 2, 2, 2),
        "global=2,2 local=2,2",
    ),
    "sub_group_collectives": Case(
        "out[ID] = sub_group_reduce_add(ID) + 10 * sub_group_shuffle_xor(ID, 1)"
        "  + 100 * sub_group_all(ID < 3) + 1000 * get_enqueued_num_sub_groups();",
        (2111, 2101, 2035, 2025),
        FOUR,
    ),
    "asynchronous_copies": Case(
        "local int tile[4]; event_t events[2];"
        "events[0] = async_work_group_copy(tile, in + 1, 2, 0);"
        "events[1] = async_work_group_strided_copy(tile + 2, in + 4, 2, 3, 0);"
        "wait_group_events(2, events); out[ID] = tile[ID];",
        (1, 2, 4, 7),
        FOUR,
    ),
    "images": Case(
        "write_imagei(picture, (int2)(1, 0), (int4)(1, 2, 3, in[4]));"
        "atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);"
        "out[0] = read_imagei(picture, (int2)(1, 0)).w; out[1] = get_image_dim(picture).x;"
        "out[2] = read_imagef(source, clamping, (float2)(0.5f, 0.5f)).x;"
        "out[3] = read_imagef(source, clamping, (int2)(-1, 0)).x;"
        "out[4] = get_image_channel_data_type(source) == CLK_FLOAT;",
        (4, 3, 6, 0, 1),
        parameters=", read_write image2d_t picture, read_only image2d_t source",
        inputs=", picture = image(3, 2, CL_SIGNED_INT32, 0), source = image(2, 2, CL_FLOAT, 6)",
    ),
    "separate_components": Case(
        "global int4 *v = (global int4 *)out;"
        "if (ID == 0) v->x = 1; else if (ID == 1) v->yz += 2; else (*v)[in[3]] = 4;",
        (1, 2, 2, 4),
        "global=3 local=1",
    ),
    "whole_vector_is_read": Case(
        "global int4 *v = (global int4 *)in; if (ID) v->y = 1; else { int4 t = *v; out[0] = t.x; }",
        launch=APART,
        findings=RACE,
    ),
    "same_component": Case("((global int4 *)out)->y = ID;", launch=APART, findings=RACE),
    "padding_of_three_vector": Case(
        "if (ID) out[3] = 4; else *(global int3 *)out = (int3)(1, 2, 3);",
        launch=APART,
        findings=RACE,
    ),
    "partly_written_values": Case(
        "int2 v; v.x = 1; Item a, b; a.tag = 2; b = a; out[0] = v.x + b.tag;", (3,)
    ),
    "unwritten_variable": Case("int x; if (in[0]) x = 1; out[0] = x;", findings=UNWRITTEN),
    "declared_again_in_loop": Case(
        "for (int i = 0; i < 2; i++) { int x; if (!i) x = 1; out[i] = x; }", findings=UNWRITTEN
    ),
    "private_bounds": Case("int a[2] = {1, 2}; a[in[2]] = 3;", findings=("out_of_bounds",)),
}


def kernel_text(name: str, case: Case) -> str:
    claim = " and ".join(f"out[{i}] == {value}" for i, value in enumerate(case.out))
    return (
        f"// @Kernel: {name}\n// @Launch: {case.launch}\n"
        f"// @Input: out = zeros(8), in = iota(16){case.inputs}\n"
        + (f"// @Output: forall ({claim})\n" if claim else "")
        + f"kernel void {name}(global int *out, global int *in{case.parameters})\n"
        f"{{ {case.body} }}\n"
    )


def check(phasecheck: Checker, path: Path, text: str, *options: str) -> dict[str, Json]:
    path.write_text(text)
    return {each["name"]: each for each in phasecheck.report("check", path, *options)["results"]}


@pytest.fixture(scope="module")
def results(phasecheck: Checker, tmp_path_factory: pytest.TempPathFactory) -> dict[str, Json]:
    text = PRELUDE + "".join(kernel_text(name, case) for name, case in CASES.items())
    return check(phasecheck, tmp_path_factory.mktemp("language") / "all.cl", text)


def assert_as_expected(result: Json, case: Case) -> None:
    assert "error" not in result, result["error"]
    assert finding_kinds(result) == set(case.findings), result["findings"]
    assert result["status"] == ("fail" if case.findings else "pass"), result.get("outcomes")


@pytest.mark.parametrize("name", CASES)
def test_feature(results: dict[str, Json], name: str) -> None:
    assert_as_expected(results[name], CASES[name])


def test_an_unwritten_variable_is_named(results: dict[str, Json]) -> None:
    assert results["unwritten_variable"]["findings"][0]["location"] == "x"


def compile_elsewhere(folder: Path, names: list[str], output: str, *flags: str) -> str:
    """The cases as another compiler would leave them, as LLVM text with their directives."""
    text = PRELUDE + "".join(kernel_text(name, CASES[name]) for name in names)
    (folder / "source.cl").write_text(text)
    command = "clang-19 -cc1 -cl-std=CL2.0 -finclude-default-header"
    command += " -fdeclare-opencl-builtins -cl-kernel-arg-info -emit-llvm -w source.cl -o"
    subprocess.run([*command.split(), output, *flags], cwd=folder, check=True)
    directives = "".join(f"; {line}\n" for line in re.findall(r"@[A-Z]\w+:.*", text))
    return directives + (folder / output).read_text()


SEQUENTIAL = [name for name, case in CASES.items() if case.launch == Case.launch and case.out]


def test_optimised_code_computes_the_same(phasecheck: Checker, tmp_path: Path) -> None:
    text = compile_elsewhere(tmp_path, SEQUENTIAL, "fast.ll", "-triple", "spir64", "-O2")
    results = check(phasecheck, tmp_path / "fast.ll", text)
    for name in SEQUENTIAL:
        assert_as_expected(results[name], CASES[name])


def test_pointers_survive_32_bit_addresses(phasecheck: Checker, tmp_path: Path) -> None:
    names = ["pointers", "generic_pointers", "program_scope", "structs", "dimensions"]
    text = compile_elsewhere(tmp_path, names, "short.ll", "-triple", "spir", "-O0")
    results = check(phasecheck, tmp_path / "short.ll", text)
    for name in names:
        assert_as_expected(results[name], CASES[name])


def test_a_pointer_too_far_for_32_bits_is_explained(phasecheck: Checker, tmp_path: Path) -> None:
    text = """; @Launch: global=1
        target triple = "spir"
        define spir_kernel void @far(i32 addrspace(1)* %p) {
          %q = getelementptr i32, i32 addrspace(1)* %p, i32 100000000
          %n = ptrtoint i32 addrspace(1)* %q to i32
          store i32 %n, i32 addrspace(1)* %p
          ret void
        }"""
    result = check(phasecheck, tmp_path / "far.ll", text, "--engine", "enumerate")["far"]
    assert "compile for spir64" in result["error"]["message"]


def test_a_condition_in_a_block_comment_is_refused(phasecheck: Checker, tmp_path: Path) -> None:
    text = "/**\n * @Output: forall (out[0] == 1)\n */\nkernel void k(global int *out) {}"
    (result,) = check(phasecheck, tmp_path / "block.cl", text).values()
    assert (result["error"]["line"], result["error"]["column"]) == (2, 4)


def test_a_weak_exchange_may_fail_with_the_right_value(phasecheck: Checker, tmp_path: Path) -> None:
    body = "int seen = 0; out[0] = atomic_compare_exchange_weak(ATOMIC(in), &seen, 1);"
    text = PRELUDE + kernel_text("weak", Case(body, (1,)))
    outcomes = check(phasecheck, tmp_path / "weak.cl", text)["weak"]["outcomes"]
    assert sorted(each["state"]["out[0]"] for each in outcomes) == [0, 1]


@pytest.mark.parametrize("standard", ["CL1.2", "CL3.0"])
def test_legacy_atomics_reach_the_device(
    phasecheck: Checker, tmp_path: Path, standard: str
) -> None:
    names = ["legacy_atomics"] + ["explicit_group_scope_stays"] * (standard == "CL3.0")
    text = "".join(re.findall("#define.*\n", PRELUDE)) + f"// @Options: -cl-std={standard}\n"
    text += "".join(kernel_text(name, CASES[name]) for name in names)
    results = check(phasecheck, tmp_path / "old.cl", text)
    for name in names:
        assert_as_expected(results[name], CASES[name])


def test_a_problem_stops_only_the_kernels_that_reach_it(
    phasecheck: Checker, tmp_path: Path
) -> None:
    text = """int elsewhere(int n);
        int down(int n) { return n ? down(n - 1) : 0; }
        kernel void recursive(global int *out) { *out = down(2); }
        kernel void undefined(global int *out) { *out = elsewhere(2); }
        kernel void votes(global int *out) { *out = sub_group_elect(); }
        kernel void sound(global int *out) { out[get_global_id(0)] = 1; }"""
    results = check(phasecheck, tmp_path / "mixed.cl", text, "--global=4", "--local=2")
    assert results["sound"]["status"] == "pass"
    for name, line, words in [
        ("recursive", 2, "down is recursive"),
        ("undefined", 4, "elsewhere"),
        ("votes", 5, "sub_group_elect"),
    ]:
        assert results[name]["error"]["line"] == line
        assert words in results[name]["error"]["message"]


def test_orders_that_a_wrapper_is_never_given_are_not_missed(
    phasecheck: Checker, tmp_path: Path
) -> None:
    text = PRELUDE + (
        "kernel void wrapped(global int *flag)"
        "{ if (!ID) publish(flag, memory_order_release, memory_scope_device); }"
    )
    result = check(phasecheck, tmp_path / "open.cl", text, "--global=2", "--local=2")["wrapped"]
    assert (result["status"], result["warnings"]) == ("pass", [])


def test_llvm_keeps_an_explicit_scope_on_a_global_pointer(
    phasecheck: Checker, tmp_path: Path
) -> None:
    add = "@_Z25atomic_fetch_add_explicitPU3AS1VU7_Atomicii12memory_order12memory_scope"
    text = f"""; @Launch: {APART}
        target triple = "spir64"
        declare spir_func i32 {add}(i32 addrspace(1)*, i32, i32, i32)
        define spir_kernel void @narrow(i32 addrspace(1)* %count) {{
          call spir_func i32 {add}(i32 addrspace(1)* %count, i32 1, i32 0, i32 1)
          ret void
        }}
        !opencl.ocl.version = !{{!0}}
        !0 = !{{i32 3, i32 0}}"""
    assert finding_kinds(check(phasecheck, tmp_path / "narrow.ll", text)["narrow"]) == {"data_race"}


def test_floats_are_exchanged_and_added(phasecheck: Checker, tmp_path: Path) -> None:
    case = Case(
        "global atomic_float *sum = (global atomic_float *)out; float seen = atomic_load(sum);"
        "while (!atomic_compare_exchange_strong(sum, &seen, seen + 1)); double zero = 0;"
        "atomic_fetch_add(sum + 1, 0.5f); atomic_compare_exchange_strong_explicit("
        "(global atomic_double *)out + 1, &zero, 2, memory_order_relaxed, memory_order_relaxed);",
        (0x40000000, 0x3F800000, 0, 0x40000000),
        APART,
    )
    text = PRELUDE + kernel_text("floats", case)
    assert_as_expected(check(phasecheck, tmp_path / "floats.cl", text)["floats"], case)


def test_private_accesses_do_not_count_as_unreached(phasecheck: Checker, tmp_path: Path) -> None:
    text = """kernel void staged(global int *out) {
        int few[2] = {0}; size_t id = get_global_id(0);
        out[id] = 1; if (id > 9) few[id % 2] = 2; out[id] = few[1]; }"""
    result = check(phasecheck, tmp_path / "open.cl", text, "--global=2", "--local=2")["staged"]
    assert (result["status"], result["warnings"]) == ("pass", [])


TRAPS = {
    "k.cl": "kernel void k(void) { if (get_global_id(0) == 1) __builtin_trap(); }\n",
    "k.ll": 'target triple = "spir64"\ndeclare void @llvm.trap()\n'
    "define spir_kernel void @k() {\n  call void @llvm.trap()\n  ret void\n}\n",
}


@pytest.mark.parametrize("name", TRAPS)
def test_an_item_does_not_run_on_after_a_trap(phasecheck, tmp_path, name):
    (tmp_path / name).write_text(TRAPS[name])
    [result] = phasecheck.document("check", tmp_path / name, "--global=2", "--local=2")["results"]
    assert result["status"] == "error" and "unreachable" in result["error"]["message"]
