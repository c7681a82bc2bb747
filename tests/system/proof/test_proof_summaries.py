"""What the prover follows of a kernel. Each row is a kernel that it proves, and a faulty twin."""

import re

from support.checker_cli import Json, finding_kinds
from support.litmus_text import Desk

PRELUDE = """
#define G get_global_id(0)
#define N get_global_size(0)
#define L get_local_id(0)
#define S get_local_size(0)
#define LANE get_sub_group_local_id()
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define OF(n) __attribute__((reqd_work_group_size(n, 1, 1)))
#define WAVE __attribute__((intel_reqd_sub_group_size(8)))
typedef struct { int first; char tag; int step; } shape;
void split(int i, int w, int *row, int *column) { *row = i / w; *column = i - *row * w; }
"""

RACE, BOUNDS, DIVERGENCE = "data_race", "out_of_bounds", "barrier_divergence"

# In `<:a ~ b:>`, the clean kernel has `a` and its twin `b`. The twin has that kind of finding, or
# with None is at least not proved.
TWINS: dict[str, tuple[str | None, str]] = {
    "narrowing": (RACE, "(global int *v) { <:uint ~ ushort:> i = G; v[i] = G; }"),
    "wide_step": (None, "(global int *v) { v[(uint)G * <:4u ~ 65536u:> / <:4u ~ 65536u:>] = G; }"),
    "below_zero": (
        RACE,
        "(global int *v) { uint i = G; if (i - 1 > i <:~ || i == 1:>) v[0] = i; }",
    ),
    "sentinel": (
        RACE,
        "(global int *v, uint n) { v[G] = n; if (n == UINT_MAX <:&& n < 9 ~:>) v[0] = 1; }",
    ),
    "carry": (
        RACE,
        """(global int *v, global const uint *in) {
            if (in[G] <:/ 2 ~:> + 1 == 0) v[0] = G;
        }""",
    ),
    "halo": (
        BOUNDS,
        "(global int *v, global const int *in) { <:if (G > 0) ~:> v[G] = in[G - 1]; }",
    ),
    "count_down": (
        BOUNDS,
        """(global int *v, global const int *in, uint n) {
            for (uint i = n; i > 0; i--) v[G] += in[i - <:1 ~ 2:>];
        }""",
    ),
    "until_equal": (
        RACE,
        """(global int *v, uint n) {
            for (uint i = 0; i != n <:~ + 1:>; i++) v[G * n + i] = 1;
        }""",
    ),
    "moving_pointer": (
        RACE,
        """(global int *v, uint n) {
            v += G;
            for (uint i = 0; i < n; i++, v += <:N ~ 1:>) *v = G;
        }""",
    ),
    "after_break": (
        RACE,
        """(global int *v, global const int *in) {
            int i = 0;
            for (; i < <:7 ~ 8:>; i++) if (in[G * 8 + i]) break;
            v[G * 8 + i] = G;
        }""",
    ),
    "kept_count": (
        RACE,
        """(global int *v, global const int *in) {
            int kept = <:0 ~ 1:>;
            for (int i = 0; i < 100; i++) if (in[G * 100 + i] > 0) v[G * 100 + kept++] = i;
            <:~ v[G * 100] = kept;:>
        }""",
    ),
    "open_tree": (
        RACE,
        """(global int *v, local int *t) {
            t[L] = v[G];
            SYNC;
            for (uint s = S / 2; s > 0; s /= 2) { if (L < s) t[L] += t[L + s]; <:SYNC; ~:> }
            if (L == 0) v[G] = t[0];
        }""",
    ),
    "open_scan": (
        RACE,
        """(global int *v, local int *t) {
            t[L] = v[G];
            for (uint d = 1; d < S; d *= 2) {
                SYNC;
                int x = L >= d ? t[L - d] : 0;
                <:SYNC; ~:>
                t[L] += x;
            }
            v[G] = t[L];
        }""",
    ),
    "swapped_tiles": (
        RACE,
        """OF(16) (global int *v, int n) {
            local int a[16], b[16];
            local int *from = a, *to = b;
            a[L] = b[L] = v[G];
            for (int i = 0; i < n; i++) {
                <:SYNC; ~ if (i == 0) SYNC;:>
                to[L] = from[15 - L];
                local int *was = from;
                from = to, to = was;
            }
            v[G] = from[L];
        }""",
    ),
    "toggled_halves": (
        RACE,
        """OF(16) (global int *v, int n) {
            local int t[32];
            int side = 0;
            t[L] = t[16 + L] = v[G];
            for (int i = 0; i < n; i++, side <:^= 1 ~ |= 1:>) {
                t[16 * side + L] = i;
                SYNC;
                v[G] += t[16 * side + 15 - L];
            }
        }""",
    ),
    "no_trips": (
        RACE,
        """OF(16) (global int *v, uint n) {
            local int t[16];
            t[L] = 1;
            for (uint i = 0; i < n % 4 <:+ 1 ~:>; i++) SYNC;
            v[G] = t[15 - L];
        }""",
    ),
    "other_region": (
        RACE,
        """OF(16) (global int *v, global int *w) {
            v[G] = 1;
            barrier(<:CLK_GLOBAL_MEM_FENCE ~ CLK_LOCAL_MEM_FENCE:>);
            w[G] = v[G ^ 1];
        }""",
    ),
    "shared_flag": (
        DIVERGENCE,
        """OF(16) (global int *v) {
            local int t[16];
            t[L] = v[G];
            SYNC;
            if (t[<:0 ~ L:>]) SYNC;
        }""",
    ),
    "own_trips": (
        DIVERGENCE,
        "OF(16) (global const int *in) { for (int i = 0; i < in[G / <:16 ~ 8:>]; i++) SYNC; }",
    ),
    "results_by_pointer": (
        RACE,
        """(global int *v) {
            int row, column;
            split(G, 12, &row, &column);
            v[row * <:12 ~ 11:> + column] = G;
        }""",
    ),
    "members": (
        RACE,
        """(global int *v, shape s) {
            shape t = s;
            t.step = <:2 ~ 1:>;
            if (t.first >= 0) v[t.first + G * t.step] = v[t.first + G * t.step + 1];
        }""",
    ),
    "tickets": (
        RACE,
        """(global int *v, global uint *next) {
            uint at = atomic_add(next, <:2 ~ 1:>);
            v[at] = v[at + 1] = G;
        }""",
    ),
    "queue": (
        RACE,
        """(global int *v, global uint *head, uint n) {
            for (uint i; (i = atomic_inc(head)) < n;) v[i <:~ / 2:>] = G;
        }""",
    ),
    "scope": (
        RACE,
        """(global atomic_int *v) {
            atomic_fetch_add_explicit(v, G, memory_order_relaxed,
                                      <:memory_scope_device ~ memory_scope_work_group:>);
        }""",
    ),
    "sub_group_barrier": (
        RACE,
        """OF(32) WAVE (global int *v) {
            local int t[32];
            t[L] = 1;
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            v[G] = t[L ^ <:7 ~ 8:>];
        }""",
    ),
    "broadcast": (
        "uninitialized_read",
        """OF(16) WAVE (global int *v) {
            int x;
            if (LANE < 4) x = v[G];
            v[G] = sub_group_broadcast(x, <:3 ~ 4:>);
        }""",
    ),
    "optional_buffer": (
        None,
        """(global int *v, global const int *bias, int has) {
            global const int *p = has ? bias : 0;
            v[G] = <:p ~ v:> ? p[G] : 0;
        }""",
    ),
    "retry": (
        None,
        """(global int *v) {
            int old = 0;
            <:for (int seen; (seen = atomic_cmpxchg(v, old, old + 2)) != old;) old = seen; ~
              while (atomic_cmpxchg(v, 0, 1) != 0);:>
        }""",
    ),
    "endless": (
        None,
        "(global int *v) { for (uint i = G + 8; i <:< 99 ~ >= 8:>; i += 4096);"
        " v[G <:~ / 2:>] = 1; }",
    ),
}


def check_side(desk: Desk, side: int) -> dict[str, Json]:
    text = PRELUDE
    for name, (_, template) in TWINS.items():
        body = re.sub(r"<:(.*?)~(.*?):>", rf"\{side}", template, flags=re.S)
        text += re.sub(r"^((?:OF\(\d+\) |WAVE )*)", rf"\1kernel void k_{name}", body) + "\n"
    return dict(zip(TWINS, desk.report(desk.save("k.cl", text))["results"], strict=True))


def test_clean_kernels_are_proved(desk: Desk) -> None:
    results = check_side(desk, 1)
    assert [name for name, result in results.items() if result["status"] != "pass"] == []


def test_their_twins_are_not(desk: Desk) -> None:
    for name, result in check_side(desk, 2).items():
        kind = TWINS[name][0]
        assert result["status"] in {"fail", "incomplete"}, name
        assert kind is None or kind in finding_kinds(result) or result["proof"]["requires"], name
