"""What the languages leave undefined. Most cases have a clean twin; all run in both searches."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.checker_cli import Checker, Json

PRELUDE = """\
#define ID ((int)get_global_id(0))
#define LANE ((int)get_sub_group_local_id())
#define ATOMIC(p) ((global atomic_int *)(p))
#define LOAD(p) atomic_load_explicit(ATOMIC(p), memory_order_relaxed)
#define STORE(p, v) atomic_store_explicit(ATOMIC(p), v, memory_order_relaxed)
#define PIXEL(x) (int2)(x, 0)
#define FENCE(flags, s) atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_##s)
typedef struct { int a[2][2]; int after; } Grid;
typedef struct { int length; int rest[1]; } Open;
typedef struct __attribute__((packed)) { char tag; int value; } Packed;
typedef struct { char a; short b; long c; } Gapped;
typedef struct { int x, y; } Pair;
Pair pair_of(int n) { Pair p; p.x = 1; if (!n) p.y = 1; return p; }
constant sampler_t linear = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
constant sampler_t repeating = CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
int larger(int a, int b) { if (a > b) return a; return b; }
int from_next(int x) { return sub_group_shuffle_xor(x, 1); }
"""


@dataclass(frozen=True)
class Case:
    """A body with `out`, 16 zeros, and `in`, 0 to 15. `found` has each kind, with any `:cause`."""

    body: str
    found: str = ""
    launch: str = "global=2 local=2 subgroup=2"
    parameters: str = ""
    inputs: str = ""
    directives: str = ""
    status: str = ""


ONE = "global=1 local=1 subgroup=1"
FOUR = "global=4 local=4 subgroup=4"
HALVES = "global=4 local=4 subgroup=2"
SINGLES = "global=2 local=2 subgroup=1"
GRID = {"parameters": ", global Grid *grid", "inputs": ", grid = zeros(2)", "launch": ONE}
PICTURE = {"parameters": ", read_write image2d_t im", "inputs": ", im = image(4, 1, r32i, 0)"}
INTEGERS = {"parameters": ", read_only image2d_t im", "inputs": ", im = image(4, 1, r32i, 0)"}
FLOATS = {"parameters": ", read_only image2d_t im", "inputs": ", im = image(4, 1, r32f, 0)"}
OPEN_N = {"parameters": ", int n"}
UNBOUNDED = {"parameters": ", global int *any"}
COPY_IN = "local int t[4]; event_t e = async_work_group_copy(t, in, 4, 0);"
WAIT = "wait_group_events(1, &e);"


def undefined(cause: str) -> str:
    return f"undefined_value:{cause}"


def across(barrier: str, partner: str) -> str:
    return f"in[ID] = 1; {barrier}; out[ID] = in[{partner}];"


def across_image(barrier: str) -> str:
    return (
        f"write_imagei(im, PIXEL(ID), (int4)1); {barrier}; out[ID] = read_imagei(im, PIXEL(!ID)).x;"
    )


def own_pixel(between: str) -> str:
    return (
        f"write_imagei(im, PIXEL(ID), (int4)1); {between}; out[ID] = read_imagei(im, PIXEL(ID)).x;"
    )


def handover(barrier: str) -> str:
    return (
        f"if (!ID) {{ in[1] = 5; {barrier}; STORE(in, 1); }}"
        f"else if (LOAD(in)) {{ {barrier}; out[0] = in[1]; }}"
    )


RACE = "data_race"
DIVERGENCE = "barrier_divergence"
UNWRITTEN = "uninitialized_read"
OUTSIDE = "out_of_bounds"
MISALIGNED = "misaligned_access"
BY_ZERO = undefined("division_by_zero")
INACTIVE = undefined("inactive_item")
BAD_ID = undefined("id_outside_group")
FOURTH = undefined("fourth_component")
NO_VALUE = undefined("undefined_expression")

CASES = {
    "quotient_stored": Case("out[ID] = 7 / in[ID];", BY_ZERO),
    "remainder_in_branch": Case("if (7u % in[ID]) out[ID] = 1;", BY_ZERO),
    "quotient_unused": Case("int q = 7 / in[ID]; out[ID] = in[ID] ? q : 0;"),
    "quotient_through_local": Case(
        "local int t[2]; t[ID] = 7 / ID; barrier(CLK_LOCAL_MEM_FENCE); out[ID] = t[!ID];", BY_ZERO
    ),
    "quotient_by_shared_value": Case(
        "if (ID) STORE(out, 1); else out[1] = 7 / LOAD(out);", BY_ZERO
    ),
    "one_lane_of_quotient": Case("out[ID] = ((int2)7 / (int2)(1, in[0])).x;"),
    "quotient_overflows": Case("out[ID] = INT_MIN / -in[1];", undefined("division_overflow")),
    "open_divisor": Case("out[ID] = 7 / n;", **OPEN_N),
    "open_divisor_always_zero": Case("out[ID] = 7 / (n * ID);", status="incomplete", **OPEN_N),
    "wide_shift_is_defined": Case("out[ID] = (1 << (in[8] * 5)) + rotate(1, in[0]);"),
    "open_shift": Case("out[ID] = 1 << n;", **OPEN_N),
    "clamp_reversed": Case("out[ID] = clamp(ID, in[3], in[1]);", undefined("clamp_bounds")),
    "clamp_open_bound": Case("out[ID] = clamp(ID, 0, n);", status="incomplete", **OPEN_N),
    "open_choice_of_unwritten": Case(
        "int u; out[ID] = select(1, u, n == 12345);", UNWRITTEN, **OPEN_N
    ),
    "exchange_on_unwritten": Case("local int t; atomic_cmpxchg(&t, 0, 1);", UNWRITTEN),
    "cleared_atomically": Case("local int t; atomic_and(&t, 0); out[ID] = atomic_or(&t, 1);"),
    "partly_cleared_atomically": Case(
        "local int t; atomic_and(&t, 1); out[ID] = atomic_or(&t, 2);", UNWRITTEN
    ),
    "member_after_padding": Case(
        "Gapped g; g.a = 1; g.c = 2; *to = g;",
        UNWRITTEN,
        ONE,
        ", global Gapped *to",
        ", to = zeros(1)",
    ),
    "constants_divided": Case("out[ID] = 7 / 0;", NO_VALUE),
    "returned_twice": Case("for (int i = 0; i < 2; i++) out[ID] = pair_of(i).y;", UNWRITTEN),
    "bits_not_selected": Case("int u; out[ID] = bitselect(u, 5, -in[1]);"),
    "bit_selected": Case("int u; out[ID] = bitselect(u, 5, -in[2]);", UNWRITTEN),
    "open_factor": Case("int u; out[ID] = u * (n > 999);", status="incomplete", **OPEN_N),
    "open_mask": Case("int u; out[ID] = u & n >> 20;", status="incomplete", **OPEN_N),
    "open_mask_of_shared": Case(
        "local int t[2]; t[ID] = 7 / ID; barrier(CLK_LOCAL_MEM_FENCE);"
        "out[ID] = t[!ID] | -(n < 999);",
        status="incomplete",
        **OPEN_N,
    ),
    "open_distance": Case(
        "uint u; out[ID] = (u & 0xff000000) >> (n > 999) * 24 & 0xff;",
        status="incomplete",
        **OPEN_N,
    ),
    "open_bits_inserted": Case("int u; u = u << 16 | n & 0xffff; out[ID] = u & 0xffff;", **OPEN_N),
    # Copies of structs to memory that is declared otherwise.
    "struct_into_words": Case("Pair p; p.x = 1; ((global Pair *)out)[ID] = p;", UNWRITTEN),
    "quotient_in_struct": Case("Pair p = {1, 7 / ID}; ((global Pair *)out)[ID] = p;", BY_ZERO),
    "struct_between_words": Case(
        "local int t[4]; t[2 * ID] = 1; ((global Pair *)out)[ID] = ((local Pair *)t)[ID];",
        UNWRITTEN,
    ),
    "padding_into_words": Case(
        "Gapped g; g.a = g.b = g.c = 1; local long t[4]; ((local Gapped *)t)[ID] = g;"
        "((global Gapped *)out)[ID] = g; ((global Gapped *)in)[ID] = ((local Gapped *)t)[ID];"
    ),
    # Vectors of three.
    "three_bytes_as_word": Case("uchar3 v = 1; out[ID] = as_int(v);", NO_VALUE),
    "odd_components_of_three": Case("int3 v = 1; out[ID] = v.odd.y;", NO_VALUE),
    "fourth_lane_read": Case("*(global int3 *)in = 1; out[0] = in[3];", FOURTH, ONE),
    "fourth_lane_claimed": Case(
        "*(global int3 *)out = 1;", FOURTH, ONE, directives="// @Output: forall (out[3] == 0)"
    ),
    "fourth_lane_left_alone": Case(
        "((global int3 *)out)[ID] = 1;", directives="// @Output: forall (out[2] == 1)"
    ),
    "fourth_lane_overruns": Case(
        "*(global int3 *)few = 1;", OUTSIDE, ONE, ", global int *few", ", few = zeros(3)"
    ),
    "components_of_three": Case(
        "global int3 *v = (global int3 *)out; if (ID) v->x = 1; else v->yz += 2; "
        "if (ID) out[3] = 1;"
    ),
    "vstore3": Case("vstore3((int3)1, ID, out);"),
    # Alignment.
    "vector_load": Case("out[ID] = ((global int4 *)(in + 1))->y;", MISALIGNED),
    "vector_store_to_local": Case("local int t[8]; *(local int2 *)(t + 1) = 1;", MISALIGNED, ONE),
    "word_of_private_bytes": Case("char c[8] = {0}; out[ID] = *(int *)(c + in[1]);", MISALIGNED),
    "atomic": Case("atomic_inc((global int *)((global char *)out + 2));", MISALIGNED, ONE),
    "vload_of_bytes": Case(
        "out[ID] = vload2(0, (global int *)((global char *)in + 1)).x;", MISALIGNED
    ),
    "aligned_halves": Case("out[ID] = vloada_half4(0, (global half *)in + 1).x;", MISALIGNED),
    "vload_needs_one_component": Case("out[ID] = vload4(0, in + 1).y + ((global int4 *)in)[1].z;"),
    "pair_in_registers": Case(
        "int a[4]; a[1] = a[2] = 1; int2 v = *(int2 *)(a + 1); out[ID] = v.x;", MISALIGNED
    ),
    "packed_member": Case("out[ID] = ((global Packed *)in)[ID].value;"),
    "struct_copy": Case("Gapped g = *(global Gapped *)(in + 1); out[ID] = g.a;", MISALIGNED),
    # Subscripts.
    "inner_subscript": Case("grid->a[0][in[2]] = 1;", OUTSIDE, **GRID),
    "outer_subscript": Case("out[0] = grid->a[in[2]][0];", OUTSIDE, **GRID),
    "negative_subscript": Case("grid[1].a[1][-in[1]] = 1;", OUTSIDE, **GRID),
    "atomic_subscript": Case("atomic_inc(&grid->a[0][in[2]]);", OUTSIDE, **GRID),
    "subscript_in_registers": Case("Grid g = {0}; g.a[1][2] = 1; out[0] = g.after;", OUTSIDE, ONE),
    "subscript_of_local": Case("local int t[2][2]; t[0][in[2] + ID] = 1;", OUTSIDE),
    "subscript_through_pointer": Case(
        "global int *p = &grid->a[1][in[2]]; *p = 1;", OUTSIDE, **GRID
    ),
    "vector_subscript": Case("int2 v = 1; out[ID] = v[in[2]];", OUTSIDE),
    "pointer_walks_nested_array": Case(
        "global int *p = &grid->a[0][0];"
        "for (int i = 0; i < 4; i++) p[i] = (&grid->a[0][0])[3 - i];",
        **GRID,
    ),
    "pointer_back_from_the_end": Case(
        "global int *p = &grid->a[1][in[2]]; p[-1] = 1; while (p != grid->a[0]) *--p = 2;", **GRID
    ),
    "array_of_one_ends_struct": Case("out[ID] = ((global Open *)in)->rest[in[5]];"),
    "constant_subscripts": Case("local int t[2][2]; t[0][2] = 1;", OUTSIDE, ONE),
    "constant_subscripts_of_three": Case(
        "local Pair t[3][2][2]; t[0][3][in[1]].y = 1;", OUTSIDE, ONE
    ),
    "constant_subscripts_of_table": Case(
        "constant int t[3][2] = {{1, 2}, {3, 4}}; out[ID] = t[0][3];", OUTSIDE
    ),
    "constant_subscripts_not_run": Case(
        "local int t[2][2]; t[1][1] = 1; (&t[0][2])[-1] = 1; if (in[0]) t[0][2] = 1;", launch=ONE
    ),
    "constant_subscript_below": Case("local int t[2][2]; t[1][-1] = 1;", OUTSIDE, ONE),
    "constant_subscript_of_member": Case("local Grid g; g.a[2][0] = 1;", OUTSIDE, ONE),
    "constant_walk_through_struct": Case(
        "local Grid g; ((local int *)&g)[4] = 1; vstore2((int2)1, 0, (local int *)&g + 2);"
        "local struct { int a[2], b; } s; ((local int *)&s)[2] = 1;",
        launch=ONE,
    ),
    "rows_of_one": Case("local int t[2][1]; t[0][in[1]] = 1;", OUTSIDE, ONE),
    "array_of_one_starts_struct": Case(
        "struct { int a[1], b; } s = {0}; out[ID] = s.a[in[1]];", OUTSIDE
    ),
    "subscript_of_vload": Case("out[0] = vload2(0, &grid->a[0][in[2]]).x;", OUTSIDE, **GRID),
    "subscript_of_second_result": Case("frexp(1.f, &grid->a[0][in[2]]);", OUTSIDE, **GRID),
    "left_of_any_image": Case(
        "out[ID] = read_imagef(im, PIXEL(ID - 1)).x;", OUTSIDE, parameters=", image2d_t im"
    ),
    "left_of_image_by_open_input": Case(
        "out[ID] = read_imagef(im, PIXEL(ID - n)).x;",
        parameters=", image2d_t im, int n",
        status="incomplete",
    ),
    "above_any_image": Case(
        "write_imagef(im, (int2)(ID, -1), (float4)1);",
        OUTSIDE,
        parameters=", write_only image2d_t im",
    ),
    "below_any_buffer": Case("out[ID] = any[ID - 1];", OUTSIDE, **UNBOUNDED),
    "wraps_below_any_buffer": Case("any[(uint)ID - 1] = 1;", OUTSIDE, **UNBOUNDED),
    "below_by_open_input": Case(
        "out[ID] = any[ID - n];", parameters=", global int *any, int n", status="incomplete"
    ),
    "below_by_any_input": Case(
        "if (ID < n) out[ID] = any[(int)ID * n - 1];",
        OUTSIDE,
        parameters=", global int *any, int n",
    ),
    # Collectives.
    "broadcast_outside": Case("out[ID] = sub_group_broadcast(ID, 2);", BAD_ID),
    "broadcast_unequal": Case("out[ID] = work_group_broadcast(ID, ID);", undefined("unequal_ids")),
    "broadcast_outside_its_row": Case(
        "out[get_local_linear_id()] = work_group_broadcast(1, 2, 0);",
        BAD_ID,
        "global=2,2 local=2,2",
    ),
    "broadcast_by_linear_id": Case(
        "out[get_local_linear_id()] = work_group_broadcast(1, 3);", BAD_ID, "global=2,2 local=2,2"
    ),
    "broadcast_in_loop": Case(
        "for (int i = 0; i < 2; i++) out[ID] += work_group_broadcast(ID, i);"
    ),
    "broadcast_by_some": Case("if (ID) out[ID] = sub_group_broadcast(ID, 1);", DIVERGENCE),
    "shuffle_outside": Case("out[ID] = sub_group_shuffle_up(ID, 1);", BAD_ID),
    "shuffle_reduction": Case(
        "int v = ID; for (int d = 2; d; d /= 2) v += sub_group_shuffle_down(v, d);"
        "if (!LANE) out[0] = v;",
        launch=FOUR,
        directives="// @Output: forall (out[0] == 6)",
    ),
    **{
        f"shuffle_maximum_{form}_{use}": Case(
            "int v = in[ID] * 5 % 4, at = ID; for (int d = 2; d; d /= 2) {"
            "int u = sub_group_shuffle_down(v, d), from = sub_group_shuffle_down(at, d);"
            f"{choice} }} {store}",
            found,
            FOUR,
        )
        for form, choice in {
            "operator": "at = u > v ? from : at; v = u > v ? u : v;",
            "statement": "if (u > v) { v = u; at = from; }",
            "nested": "if (u > v) { v = u; at = from; } else if (u == v) at = min(at, from);",
            "call": "at = larger(u, v) == v ? at : from; v = larger(u, v);",
        }.items()
        for use, store, found in [
            ("of_first_lane", "if (!LANE) out[v == 3 && at == 3 ? 0 : 99] = v;", ""),
            ("of_each_lane", "out[ID] = at;", BAD_ID),
        ]
    },
    "shuffle_decides_a_store": Case(
        "if (sub_group_shuffle_down(ID, 1) > 0) out[ID] = 1;", BAD_ID, FOUR
    ),
    "shuffle_from_absent": Case("if (LANE < 3) out[ID] = from_next(ID);", INACTIVE, FOUR),
    "shuffle_in_each_branch": Case(
        "out[ID] = LANE & 1 ? from_next(1) : from_next(2);", INACTIVE, FOUR
    ),
    "shuffles_reconverge": Case(
        "int v = ID; if (LANE < 2) v = from_next(v); out[ID] = sub_group_shuffle_xor(v, 2);"
        "barrier(CLK_LOCAL_MEM_FENCE);",
        launch=FOUR,
        directives="// @Output: forall (out[0] == 2 and out[2] == 1 and out[3] == 0)",
    ),
    "shuffles_after_loop": Case(
        "int v = ID; for (int i = 0; i <= LANE / 2; i++) v = from_next(v);"
        "out[ID] = sub_group_shuffle_xor(v, 2);",
        launch=FOUR,
        directives="// @Output: forall (out[0] == 2 and out[2] == 1)",
    ),
    "shuffle_after_put_off_read": Case(
        "if (ID == 0) in[1] = LOAD(in); if (ID == 2) STORE(in, 1); out[ID] = from_next(ID);",
        launch=HALVES,
        directives="// @Output: exists (in[1] == 1)",
    ),
    "shuffle_before_awaited_write": Case(
        "if (ID == 0) while (!LOAD(in));"
        "else if (ID > 1) { out[ID] = from_next(ID); STORE(in, 1); }",
        launch=FOUR,
    ),
    "shuffle_by_open_id": Case(
        "out[ID] = sub_group_shuffle(ID, n & 3);", status="incomplete", **OPEN_N
    ),
    "past_last_dimension": Case(
        "out[ID] = get_local_size(3) + get_num_groups(in[7])"
        "+ get_group_id(in[3]) + get_local_id(9);",
        directives="// @Output: forall (out[1] == 2)",
    ),
    # Scopes and regions.
    "barrier_scope_too_narrow": Case(
        across("work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group)", "ID ^ 2"),
        "data_race:narrow_scope",
        HALVES,
    ),
    "barrier_scope_wide_enough": Case(
        across("work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group)", "ID ^ 1"),
        launch=HALVES,
    ),
    "barrier_scope_of_one_item": Case(
        across("sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_work_item)", "!ID"), RACE
    ),
    "local_memory_ignores_scope": Case(
        "local int t[2]; t[ID] = 1;"
        "work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_sub_group);"
        "out[ID] = t[!ID];",
        launch=SINGLES,
    ),
    "sub_group_barrier_default": Case(
        handover("sub_group_barrier(CLK_GLOBAL_MEM_FENCE)"), RACE, SINGLES
    ),
    "sub_group_barrier_widened": Case(
        handover("sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_work_group)"), launch=SINGLES
    ),
    "image_barrier": Case(across_image("barrier(CLK_IMAGE_MEM_FENCE)"), **PICTURE),
    "image_sub_group_barrier": Case(
        across_image("sub_group_barrier(CLK_IMAGE_MEM_FENCE)"), **PICTURE
    ),
    "image_under_global_flag": Case(
        across_image("barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE)"),
        "data_race:barrier_region",
        **PICTURE,
    ),
    "buffer_under_image_flag": Case(across("barrier(CLK_IMAGE_MEM_FENCE)", "!ID"), RACE),
    "image_behind_atomics": Case(
        "if (!ID) { write_imagei(im, PIXEL(0), (int4)1); FENCE(7, device); STORE(in, 1); }"
        "else if (LOAD(in)) { FENCE(7, device); out[0] = read_imagei(im, PIXEL(0)).x; }",
        "data_race:image_region",
        **PICTURE,
    ),
    "own_pixel": Case(
        own_pixel("mem_fence(CLK_GLOBAL_MEM_FENCE)"), undefined("unfenced_pixel"), **PICTURE
    ),
    "own_pixel_fenced": Case(own_pixel("FENCE(CLK_IMAGE_MEM_FENCE, work_item)"), **PICTURE),
    "own_pixel_after_barrier": Case(own_pixel("barrier(CLK_IMAGE_MEM_FENCE)"), **PICTURE),
    "pixel_updated": Case(
        "write_imagei(im, PIXEL(ID), read_imagei(im, PIXEL(ID)) + 1);", **PICTURE
    ),
    "floats_from_integers": Case(
        "out[ID] = read_imagef(im, PIXEL(0)).x;", undefined("image_format"), **INTEGERS
    ),
    "floats_to_integers": Case(
        "write_imagef(im, PIXEL(ID), (float4)1);", undefined("image_format"), **PICTURE
    ),
    "filtered_integers": Case(
        "out[ID] = read_imagei(im, linear, (float2)1).x;", undefined("sampler"), **INTEGERS
    ),
    "unnormalised_repeat": Case(
        "out[ID] = read_imagef(im, repeating, (float2)1).x;", undefined("sampler"), **FLOATS
    ),
    "filtered_floats": Case("out[ID] = read_imagef(im, linear, (float2)1).x;", **FLOATS),
    # Asynchronous copies.
    "copy_awaited": Case(COPY_IN + WAIT + "out[ID] = t[ID];"),
    "copy_counts_differ": Case(
        "local int t[4]; event_t e = async_work_group_copy(t, in, 1 + ID, 0);" + WAIT, DIVERGENCE
    ),
    "copy_awaited_by_one": Case(COPY_IN + "if (ID)" + WAIT, DIVERGENCE + " unawaited_copy?"),
    "copies_awaited_apart": Case(
        "local int t[2]; event_t e[2]; e[0] = async_work_group_copy(t, in, 1, 0);"
        "e[1] = async_work_group_copy(t + 1, in, 1, 0);"
        "wait_group_events(1, e + ID); wait_group_events(1, e + !ID);",
        DIVERGENCE,
    ),
    "second_copy_not_awaited": Case(
        COPY_IN + WAIT + "e = async_work_group_copy(out, t, 4, 0);", "unawaited_copy"
    ),
    "copies_share_an_event": Case(
        "local int t[2]; event_t e = async_work_group_copy(t, in, 1, 0);"
        "async_work_group_copy(t + 1, in, 1, e);" + WAIT
    ),
    "copy_of_unwritten": Case(
        "local int t[1]; event_t e = async_work_group_copy(out, t, 1, 0);" + WAIT, UNWRITTEN
    ),
    "copy_of_three_vectors": Case(
        "local int3 t[2]; t[ID] = 1; barrier(CLK_LOCAL_MEM_FENCE);"
        "event_t e = async_work_group_copy(to, t, 2, 0);" + WAIT,
        parameters=", global int3 *to",
        inputs=", to = zeros(2)",
    ),
    "three_vectors_into_words": Case(
        "local int3 t[2]; t[ID] = 1; barrier(CLK_LOCAL_MEM_FENCE);"
        "event_t e = async_work_group_copy((global int3 *)out, t, 2, 0);" + WAIT
    ),
    "third_lane_into_words": Case(
        "local int3 t[2]; t[ID].xy = 1; barrier(CLK_LOCAL_MEM_FENCE);"
        "event_t e = async_work_group_copy((global int3 *)out, t, 2, 0);" + WAIT,
        UNWRITTEN,
    ),
    "empty_wait_by_one": Case("event_t e; if (ID) wait_group_events(0, &e);", DIVERGENCE),
    "copy_with_no_stride": Case(
        "local int t[2]; event_t e = async_work_group_strided_copy(t, in, 2, in[0], 0);" + WAIT,
        undefined("zero_stride"),
    ),
    # What an @Allow may excuse.
    "allowed_store": Case("int u; out[ID] = u;", UNWRITTEN, directives=f"// @Allow: {UNWRITTEN}"),
    "allowed_store_read_back": Case(
        "int u; in[ID] = u; barrier(CLK_GLOBAL_MEM_FENCE); if (in[!ID]) out[0] = ID;",
        UNWRITTEN + " " + undefined("allowed_fault"),
        directives=f"// @Allow: {UNWRITTEN}",
        status="incomplete",
    ),
    "allowed_store_claimed": Case(
        "out[ID] = 1 / ID;",
        BY_ZERO + " " + undefined("allowed_fault"),
        directives="// @Allow: undefined_value\n// @Output: forall (out[0] == 0)",
        status="incomplete",
    ),
    "allowed_overrun": Case("out[ID] = in[99];", OUTSIDE, directives=f"// @Allow: {OUTSIDE} in"),
    "allowed_overrun_steers": Case(
        "if (in[99]) out[0] = ID;",
        OUTSIDE + " " + undefined("allowed_fault"),
        directives=f"// @Allow: {OUTSIDE} in",
        status="incomplete",
    ),
    "allowed_overrun_compared": Case(
        "if (atomic_cmpxchg(in + 99, 0, 1)) out[0] = ID;",
        OUTSIDE + " " + undefined("allowed_fault"),
        directives=f"// @Allow: {OUTSIDE} in",
        status="incomplete",
    ),
    "allowed_variable_beside_another": Case(
        "int u, v; out[ID] = u + v;",
        UNWRITTEN,
        directives=f"// @Allow: {UNWRITTEN} u",
        status="fail",
    ),
    "allowed_variables_together": Case(
        "local int t[2]; int u, v[2]; out[ID] = u + v[ID] + t[ID];",
        UNWRITTEN,
        directives="\n".join(f"// @Allow: {UNWRITTEN} {name}" for name in "uvt"),
    ),
    "allowed_variable_beside_quotient": Case(
        "local int t[2]; out[ID] = t[ID] + 7 / ID;",
        f"{UNWRITTEN} {BY_ZERO}",
        directives=f"// @Allow: {UNWRITTEN}",
        status="fail",
    ),
    "allowed_results_beside_variable": Case(
        "int u; out[ID] = 7 / in[0] + sub_group_shuffle(1, 9) + u;",
        f"{UNWRITTEN} {BY_ZERO}",
        directives="// @Allow: undefined_value",
        status="fail",
    ),
    "allowed_shuffle_beside_variable": Case(
        "int u; if (ID) out[ID] = from_next(1) + u;",
        f"{UNWRITTEN} {INACTIVE}",
        directives="// @Allow: undefined_value",
        status="fail",
    ),
    "allowed_overrun_beside_variable": Case(
        "int u, a[2]; a[ID] = u; a[!ID] = in[99]; out[ID] = in[99] + a[ID];",
        f"{OUTSIDE} {UNWRITTEN}",
        directives=f"// @Allow: {OUTSIDE} in",
        status="fail",
    ),
    "allowed_deadlock": Case(
        "while (!LOAD(in)); out[0] = ID;",
        "deadlock",
        directives="// @Allow: deadlock",
        status="incomplete",
    ),
}


def kernel_text(name: str, case: Case) -> str:
    return (
        f"// @Kernel: {name}_\n// @Launch: {case.launch}\n"
        f"// @Input: out = zeros(16), in = iota(16){case.inputs}\n{case.directives}\n"
        f"kernel void {name}_(global int *out, global int *in{case.parameters})\n"
        f"{{ {case.body} }}\n"
    )


def check_findings(result: Json, found: str, status: str) -> None:
    """A kind that ends in `?` may be there or not."""
    wanted = {word for word in found.split() if not word.endswith("?")}
    optional = {word[:-1] for word in found.split() if word.endswith("?")}
    seen = set()
    for finding in result["findings"]:
        with_cause = f"{finding['kind']}:{finding.get('cause')}"
        seen.add(with_cause if with_cause in wanted else finding["kind"])
    assert (seen - optional, result["status"]) == (wanted, status), result


@pytest.fixture(scope="module", params=["explore", "enumerate"])
def results(
    phasecheck: Checker, tmp_path_factory: pytest.TempPathFactory, request: pytest.FixtureRequest
) -> dict[str, Json]:
    path = tmp_path_factory.mktemp("undefined") / "all.cl"
    path.write_text(PRELUDE + "".join(kernel_text(name, case) for name, case in CASES.items()))
    report = phasecheck.report("check", path, "--engine", request.param, "--timeout=600")
    return {result["name"]: result for result in report["results"]}


@pytest.mark.parametrize("name", CASES)
def test_opencl(results: dict[str, Json], name: str) -> None:
    case = CASES[name]
    fails = case.found and "@Allow" not in case.directives
    check_findings(results[f"{name}_"], case.found, case.status or ("fail" if fails else "pass"))


@pytest.mark.parametrize("model", ["opencl", "opencl-paa", "ropencl", "sc"])
def test_every_model_has_the_image_region(phasecheck: Checker, tmp_path: Path, model: str) -> None:
    names = ["image_barrier", "image_under_global_flag", "buffer_under_image_flag", "pixel_updated"]
    path = tmp_path / "images.cl"
    path.write_text(PRELUDE + "".join(kernel_text(name, CASES[name]) for name in names))
    results = phasecheck.report("check", path, "--model", model)["results"]
    assert [result["status"] for result in results] == ["pass", "fail", "fail", "pass"]


@pytest.mark.parametrize(
    "name",
    [
        "sub_group_barrier_default",
        "inner_subscript",
        "vector_load",
        "member_after_padding",
        "quotient_in_struct",
    ],
)
def test_llvm_has_the_same_meaning(phasecheck: Checker, tmp_path: Path, name: str) -> None:
    case = CASES[name]
    text = kernel_text(name, case)
    command = "clang-19 -cc1 -triple spir64 -x cl -cl-std=CL2.0 -finclude-default-header"
    command += " -fdeclare-opencl-builtins -O0 -emit-llvm -o -"
    compiled = subprocess.run(
        command.split(), input=PRELUDE + text, capture_output=True, text=True, check=True
    )
    directives = [f";{line[2:]}\n" for line in text.splitlines() if line.startswith("// @")]
    path = tmp_path / "kernel.ll"
    path.write_text("".join(directives) + compiled.stdout)
    check_findings(phasecheck.report("check", path)["results"][0], case.found, "fail")


SHADER = """\
// @Launch: global=2
// @Input: o = zeros(8), i = iota(8), rows = zeros(2)
#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer O { int o[]; };
layout(binding = 1) buffer I { int i[]; };
struct Row { int cells[2]; int after; };
layout(binding = 2) buffer R { Row rows[]; };
layout(push_constant) uniform P { int open; };
layout(binding = 3) buffer List { int head; int tail[]; };
layout(constant_id = 0) const int ZERO = 0;
const bool IS_LARGE = 8 / ZERO > 1, FITS = ZERO > 0 && IS_LARGE;
void main() { uint g = gl_GlobalInvocationID.x; BODY }
"""

SHADER_CASES = {
    "o[g] = 1 << (i[4] * 8);": undefined("wide_shift"),
    "o[g] = 1 >> -i[1];": undefined("wide_shift"),
    "o[g] = (1 << (i[4] * 8 - 1)) + (1 << (open & 31));": "",
    "o[g] = 1 << open;": "incomplete",
    "o[g] = i[1] / i[g];": BY_ZERO,
    "o[g] = -i[3] % 2;": undefined("negative_remainder"),
    "o[g] = bitfieldExtract(i[1], i[7] * 4, 5);": undefined("bit_field"),
    "o[g] = bitfieldExtract(i[1], i[7] * 4, 4) + i[3] % 2;": "",
    "o[g] = int(uint(float(-i[2])));": undefined("conversion"),
    "o[g] = int(uint(float(-i[1]) / 4.0)) + int(float(-i[2]));": "",
    "rows[g].cells[i[2]] = 1;": OUTSIDE,
    "ivec2 v = ivec2(1); o[g] = v[i[2]];": OUTSIDE,
    "o[g] = int(gl_LocalInvocationID[i[3]]);": OUTSIDE,
    "o[g] = int(gl_LocalInvocationID[ZERO + 3]);": OUTSIDE,
    "tail[g - 1u] = 1;": OUTSIDE,
    "tail[g] = head;": "",
    "tail[int(g) - open] = 1;": "incomplete",
    "o[g] = 8 / ZERO + 1;": BY_ZERO,
    "o[g] = i[8 / ZERO & 1];": BY_ZERO,
    "const ivec2 v = ivec2(1, 8 / ZERO); o[g] = v[g];": BY_ZERO,
    "o[g] = 1 << (ZERO + 32);": undefined("wide_shift"),
    "o[g] = (ZERO - 4) % 3;": undefined("negative_remainder"),
    "o[g] = (ZERO > 0 ? 8 / ZERO : 1) + int(FITS);": "",
    "rows[g].cells[i[1]] = int(gl_WorkGroupID[i[2]]);": "",
}


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
def test_shaders(phasecheck: Checker, tmp_path: Path, engine: str) -> None:
    for number, body in enumerate(SHADER_CASES):
        (tmp_path / f"{number:02}.comp").write_text(SHADER.replace("BODY", body))
    results = phasecheck.report("check", tmp_path, "--engine", engine)["results"]
    for found, result in zip(SHADER_CASES.values(), results, strict=True):
        if found == "incomplete":
            check_findings(result, "", found)
        else:
            check_findings(result, found, "fail" if found else "pass")


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
@pytest.mark.parametrize(("launch", "size"), [("subgroup=32", 32), ("", 4)])
def test_a_small_group_sees_the_whole_sub_group(
    phasecheck: Checker, tmp_path: Path, engine: str, launch: str, size: int
) -> None:
    path = tmp_path / "size.comp"
    path.write_text(
        SHADER.replace("global=2", f"global=2 {launch}\n// @Output: forall (o[1] == {size})")
        .replace("450", "450\n#extension GL_KHR_shader_subgroup_basic : require")
        .replace("BODY", "subgroupBarrier(); o[g] = int(gl_SubgroupSize * gl_NumSubgroups);")
    )
    check_findings(phasecheck.report("check", path, "--engine", engine)["results"][0], "", "pass")


def test_shared_blocks_overlap_in_glsl(phasecheck: Checker, tmp_path: Path) -> None:
    path = tmp_path / "blocks.comp"
    path.write_text(
        SHADER.replace("450", "450\n#extension GL_EXT_shared_memory_block : require")
        .replace("void main", "shared A { int a; }; shared B { int b; };\nvoid main")
        .replace("BODY", "if (g == 0) a = 1; else b = 2;")
    )
    check_findings(phasecheck.report("check", path)["results"][0], RACE, "fail")
