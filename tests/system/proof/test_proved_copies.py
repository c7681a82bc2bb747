"""The prover follows asynchronous copies as the concrete search does.

Each kernel is proved for any number of groups and any `n`, and passes at stated ones. Each of its
twins, which differs in one place, fails both ways, and its kind of finding is not proved absent.
"""

from pathlib import Path
from typing import NamedTuple

import pytest

from support.checker_cli import Checker, finding_kinds

HEAD = """
#define COPY async_work_group_copy
#define STRIDED async_work_group_strided_copy
#define WAIT wait_group_events
#define SYNC barrier(CLK_LOCAL_MEM_FENCE);
"""
RACE, DIVERGES, OUTSIDE = "data_race", "barrier_divergence", "out_of_bounds"
UNWRITTEN, UNAWAITED = "uninitialized_read", "unawaited_copy"


class Pattern(NamedTuple):
    body: str
    twins: list[tuple[str, str, str]]  # a text, what replaces it, and the finding


PATTERNS = {
    "fetch": Pattern(
        "event_t e = COPY(a, in + 4 * g, 4, 0); WAIT(1, &e); out[4 * g + l] = a[3 - l];",
        [
            ("WAIT(1, &e);", "SYNC", UNAWAITED),
            ("WAIT(1, &e);", "SYNC out[4 * g + l] = a[l]; WAIT(1, &e);", RACE),
            ("WAIT(1, &e);", "if (l < 3) WAIT(1, &e);", DIVERGES),
            ("WAIT(1, &e);", "if (n != 3) WAIT(1, &e); else return;", UNAWAITED),
            ("in + 4 * g", "in + l", DIVERGES),
            ("4, 0", "3, 0", UNWRITTEN),
            ("4, 0", "9, 0", OUTSIDE),
            ("event_t e", "if (l == 0) a[0] = 1; event_t e", RACE),
        ],
    ),
    "export": Pattern(
        "a[l] = l; SYNC event_t e = COPY(out + 4 * g, a, 4, 0); WAIT(1, &e); a[l] = 0;",
        [
            ("SYNC", "barrier(CLK_GLOBAL_MEM_FENCE);", RACE),
            ("a[l] = l;", "if (l) a[l] = l;", UNWRITTEN),
            ("4 * g", "3 * g", RACE),
            ("WAIT(1, &e);", "SYNC a[l] = 0; WAIT(1, &e);", RACE),
        ],
    ),
    "strided": Pattern(
        """event_t e = STRIDED(a, in + g, 4, 5, 0); WAIT(1, &e);
        e = STRIDED(out + 8 * g, a, 4, 2, 0); out[8 * g + 2 * l + 1] = 0; WAIT(1, &e);""",
        [("2 * l + 1", "2 * l", RACE), ("4, 2, 0", "4, g == 1 ? 0 : 2, 0", "undefined_value")],
    ),
    "two_events": Pattern(
        """event_t e[2] = {COPY(a, in, 4, 0), COPY(a + 4, in, 4, 0)}; WAIT(2, e);
        out[4 * g + l] = a[2 * l];""",
        [("WAIT(2", "WAIT(1", UNAWAITED), ("a + 4", "a + 3", RACE)],
    ),
    "one_by_one": Pattern(
        """event_t e = COPY(a, in, 4, 0), f = COPY(b, in, 4, 0);
        WAIT(1, &e); int x = a[l]; WAIT(1, &f); out[4 * g + l] = x + b[l];""",
        [("x = a[l]", "x = b[l]", RACE)],
    ),
    "shared_event": Pattern(
        """event_t e = COPY(a, in, 4, 0); COPY(b, in, 4, e); WAIT(1, &e);
        out[4 * g + l] = a[l] + b[l];""",
        [("4, e", "4, 0", UNAWAITED), ("COPY(b", "COPY(a", RACE)],
    ),
    "tiles": Pattern(
        """int sum = 0;
        for (int k = 0; k < n; k++) {
            event_t e = COPY(a, in + 4 * k, 4, 0); WAIT(1, &e); sum += a[3 - l]; SYNC
        }
        out[4 * g + l] = sum;""",
        [("SYNC", "", RACE), ("WAIT(1, &e);", "if (k != 2) WAIT(1, &e);", UNAWAITED)],
    ),
    "rows": Pattern(
        """event_t e = 0;
        for (int k = 0; k < 4; k++) e = COPY(a + 2 * k, in + 16 * k, 2, e);
        WAIT(1, &e); out[4 * g + l] = a[2 * l + 1];""",
        [("2, e", "2, 0", UNAWAITED), ("2, e", "k < 3 ? 3 : 2, e", RACE)],
    ),
    "double_buffer": Pattern(
        """int sum = 0;
        event_t e = COPY(a, in, 4, 0);
        for (int k = 0; k < n; k++) {
            WAIT(1, &e);
            e = COPY(a + 4 * ((k + 1) & 1), in + 4 * (k + 1), 4, 0);
            sum += a[4 * (k & 1) + l]; SYNC
        }
        WAIT(1, &e); out[4 * g + l] = sum;""",
        [
            ("SYNC", "", RACE),
            ("((k + 1) & 1)", "(k & 1)", RACE),
            ("WAIT(1, &e); out", "out", UNAWAITED),
        ],
    ),
    "array_of_events": Pattern(
        """int sum = 0;
        event_t e[2];
        if (n < 1) return;
        e[0] = COPY(a, in, 4, 0);
        for (int k = 0; k < n; k++) {
            if (k + 1 < n) e[(k + 1) % 2] = COPY(a + 4 * ((k + 1) % 2), in + 4 * (k + 1), 4, 0);
            WAIT(1, &e[k % 2]); sum += a[4 * (k % 2) + l]; SYNC
        }
        out[4 * g + l] = sum;""",
        [("SYNC", "", RACE), ("&e[k % 2]", "&e[0]", UNAWAITED), ("k + 1 < n", "1", UNAWAITED)],
    ),
    "padded_vectors": Pattern(
        """local int3 v[4]; v[l] = l; SYNC
        event_t e = COPY((global int3 *)out + 4 * g, v, 4, 0); WAIT(1, &e);""",
        [("v[l] = l", "v[l].xy = l", UNWRITTEN)],
    ),
    "swapped_buffers": Pattern(
        """int sum = 0;
        local int *now = a, *next = b;
        event_t e = COPY(now, in, 4, 0);
        for (int k = 0; k < n; k++) {
            event_t f = COPY(next, in + 4 * (k + 1), 4, 0);
            WAIT(1, &e); sum += now[l]; SYNC
            local int *old = now; now = next; next = old; e = f;
        }
        WAIT(1, &e); out[4 * g + l] = sum;""",
        [("SYNC", "", RACE), ("now[l]", "next[l]", RACE), ("e = f;", "", UNAWAITED)],
    ),
}


def kernel(name: str, body: str, directives: str) -> str:
    return f"""// @Kernel: {name}\n{directives}
        kernel void {name}(global const int *in, global int *out, int n) {{
            local int a[8], b[8];
            int l = get_local_id(0), g = get_group_id(0);
            {body}
        }}\n"""


@pytest.mark.parametrize("name", PATTERNS)
def test_pattern_and_its_twins(phasecheck: Checker, tmp_path: Path, name: str) -> None:
    body, twins = PATTERNS[name]
    assert all(old in body for old, _, _ in twins)
    bodies = [body] + [body.replace(old, new, 1) for old, new, _ in twins]
    open_launch = "// @Launch: local=4"
    stated = "// @Launch: global=8 local=4\n// @Input: in = iota(64), out = zeros(32), n = 3"
    path = tmp_path / "copies.cl"
    path.write_text(
        HEAD
        + "".join(
            kernel(f"{way}{i}", each, directives)
            for way, directives in [("open", open_launch), ("stated", stated)]
            for i, each in enumerate(bodies)
        )
    )
    results = phasecheck.report("check", path)["results"]
    opened, concrete = results[: len(bodies)], results[len(bodies) :]
    assert (opened[0]["status"], concrete[0]["status"]) == ("pass", "pass")
    assert {RACE, DIVERGES, OUTSIDE, UNWRITTEN} <= set(opened[0]["proof"]["kinds"])
    for twin, proved, run in zip(twins, opened[1:], concrete[1:], strict=True):
        assert twin[2] in finding_kinds(run), twin
        assert proved["status"] == "fail", twin
        assert twin[2] not in proved["proof"]["kinds"], twin
