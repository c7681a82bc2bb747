"""The proof that no unwritten or undefined value is used, whatever the launch and the inputs.

Each case is a clean kernel, in which `«right|wrong»` gives a twin that does use such a value.
"""

import re
from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds

SIGNATURE = "(global const int *in, global int *out, local int *cells, int n, uint u)"
HEADER = """\
// @Options: -cl-std=CL2.0
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define l ((int)get_local_id(0))
#define L ((int)get_local_size(0))
#define ly ((int)get_local_id(1))
#define Ly ((int)get_local_size(1))
#define g get_global_id(0)
#define result out[g]
#define result2 out[get_global_id(1) * get_global_size(0) + g]
#define meet barrier(CLK_LOCAL_MEM_FENCE)
"""

# The size of a group if it is fixed, and the body.
CASES = {
    "reverse": (None, "«|if (l > 0)» cells[l] = 1; meet; result = cells[L - 1 - l];"),
    "leader": (None, "if (l == 0) cells[«0|1»] = n; meet; result = cells[0];"),
    "both_branches": (
        None,
        "if (in[g] > 0) cells[l] = 1; «else cells[l] = 0;|» meet; result = cells[0];",
    ),
    "several_stores_in_both_branches": (
        (16, 1),
        "local int t[64]; for (int i = 0; i < 2; i++) { int at = (l % 4 * 4 + i) * 4 + l / 4;"
        " if (l / 4 < n) { t[at] = 1; t[at + 8] = 1; } else { t[at] = 0; «t[at + 8] = 0;|» } }"
        " meet; result = t[u % 64];",
    ),
    "strided_fill": (
        None,
        "local int t[40]; for (int i = l; i < «40|39»; i += L) t[i] = i; meet; result = t[u % 40];",
    ),
    "rows_of_a_strided_fill": (
        None,
        "local int t[5][7]; for (int i = l; i < «30|29»; i += L) t[i / 6][i % 6] = i; meet;"
        " result = t[u % 5][5];",
    ),
    "halo": (
        None,
        "cells[l + 1] = 1; if (l == 0) cells[0] = 0; if (l == L - 1) cells[L + «1|2»] = 0; meet;"
        " result = cells[l] + cells[l + 1] + cells[l + 2];",
    ),
    "open_tile": (
        None,
        "cells[ly * (L + 1) + l] = 1; meet; int s = 0;"
        " for (int k = 0; k «<|<=» L; k++) s += cells[(Ly - 1 - ly) * (L + 1) + k]; result2 = s;",
    ),
    "padded_transpose": (
        (16, 16),
        "local int t[16][17]; t[ly][l] = 1; meet; result2 = t[l][ly«| + 1»];",
    ),
    "swizzle": (
        (64, 1),
        "local int t[64]; «|if (l < 63)» t[l ^ (l >> 3)] = 1; meet; result = t[u % 64];",
    ),
    "tree": (
        (64, 1),
        "local int t[64]; «|if (g < n)» t[l] = g < n ? in[g] : 0; for (int s = 32; s > 0; s /= 2)"
        " { meet; if (l < s) t[l] += t[l + s]; } if (l == 0) out[get_group_id(0)] = t[0];",
    ),
    "scan": (
        None,
        "«|if (g < n)» cells[l] = in[g]; for (int s = 1; s < L; s *= 2) { meet;"
        " int v = l >= s ? cells[l - s] : 0; meet; cells[l] += v; } result = cells[l];",
    ),
    "double_buffer": (
        (8, 1),
        "local int t[2][8]; t[0][l] = 0; int s = 0; for (int i = 0; i < n; i++)"
        " { meet; s += t[i & 1][7 - l]; if (i + «1|2» < n) t[(i + 1) & 1][l] = s; } result = s;",
    ),
    "each_sub_group": (
        (32, 1),
        "local int t[8]; if (get_sub_group_local_id() == 0 «|&& l > 0») t[get_sub_group_id()] = 1;"
        " meet; if (l < get_num_sub_groups()) result = t[l];",
    ),
    "wide_write": (None, "((local «int4|int2» *)cells)[l] = 1; meet; result = cells[4 * L - 1];"),
    "narrow_writes": (
        None,
        "for (int i = 0; i < «4|3»; i++) ((local char *)cells)[4 * l + i] = 1; meet;"
        " result = cells[0];",
    ),
    "accumulators": (
        None,
        "int a[40][2]; int m = min(n, 40); for (int i = «0|1»; i < m; i++) for (int j = 0; j < 2;"
        " j++) a[i][j] = 0; for (uint k = 0; k < u % 8; k++) for (int i = 0; i < m; i++)"
        " a[i][k & 1] += in[k]; if (m > 0) result = a[0][1] + a[m - 1][0];",
    ),
    "growing_array": (
        None,
        "int a[64]; a[0] = 1; for (int i = 1; i < 64; i++) a[i] = a[i«| + 1 - i / 63» - 1] + 1;"
        " result = a[u % 64];",
    ),
    "declared_again": (
        None,
        "«int a[2];|» for (int i = 0; i < n; i++) { «|int a[2];» if (i == 0) a[u & 1] = 1;"
        " result = a[u & 1]; }",
    ),
    "early_exit": (
        None,
        "int a[64]; for (int i = 0; i < 64; i++) { a[i] = 0; «|if (in[i] == 0) break;» }"
        " result = a[u % 64];",
    ),
    "copied_but_not_used": (
        None,
        "int v; if (l < n) v = 1; cells[l] = v; meet; if (L - 1 - l «<|<=» n)"
        " result = cells[L - 1 - l];",
    ),
    "spoilt_by_a_copy": (
        None,
        "int v; cells[l] = 1; if (u == 7) v = 1; if (u «== 7|< 9») cells[l] = v; meet;"
        " result = cells[0];",
    ),
    "update_is_no_write": (
        (2, 1),
        "«if (l == 0) cells[0] = 0;|» meet; atomic_inc(cells); meet; result = cells[0];",
    ),
    "atomics_are_unordered": (
        (2, 1),
        "if (l == 0) atomic_xchg(cells, 0); «meet;|» result = atomic_or(cells, 0);",
    ),
}


def kernel(name: str, size: tuple[int, int] | None, body: str) -> str:
    fixed = f"__attribute__((reqd_work_group_size({size[0]}, {size[1]}, 1))) " if size else ""
    return f"{fixed}kernel void {name}{SIGNATURE} {{\n  {body}\n}}\n"


@pytest.fixture(scope="module")
def results(phasecheck: Checker, tmp_path_factory: pytest.TempPathFactory) -> dict[str, Json]:
    path = tmp_path_factory.mktemp("values") / "twins.cl"
    path.write_text(
        HEADER
        + "".join(
            kernel(name + suffix, size, re.sub(r"«(.*?)\|(.*?)»", side, body))
            for name, (size, body) in CASES.items()
            for suffix, side in (("", r"\1"), ("_twin", r"\2"))
        )
    )
    return {result["name"]: result for result in phasecheck.document("check", path)["results"]}


@pytest.mark.parametrize("name", CASES)
def test_only_the_clean_twin_is_proved(results: dict[str, Json], name: str) -> None:
    clean, faulty = results[name], results[f"{name}_twin"]
    assert clean["status"] == "pass", clean["limit"]
    assert "uninitialized_read" in clean["proof"]["kinds"]
    if (faulty["limit"] or {}).get("kind") != "contract":
        assert (faulty["status"], finding_kinds(faulty)) == ("fail", {"uninitialized_read"})


def check(phasecheck: Checker, folder: Path, directive: str, body: str) -> Json:
    (folder / "one.cl").write_text(f"{HEADER}// {directive}\n{kernel('one', None, body)}")
    [result] = phasecheck.document("check", folder / "one.cl")["results"]
    return result


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("result = cells[l];", "pass"),
        ("if (cells[l]) result = 1;", "incomplete"),
        ("result = in[cells[l] & 1];", "incomplete"),
        ("result = cells[l]; if (result) result = 1;", "incomplete"),
        ("int a[2]; result = cells[l] + a[u & 1];", "fail"),
    ],
)
def test_an_allow_excuses_only_a_store(
    phasecheck: Checker, tmp_path: Path, body: str, status: str
) -> None:
    assert check(phasecheck, tmp_path, "@Allow: uninitialized_read cells", body)["status"] == status


def test_an_allowed_race_orders_no_write(phasecheck: Checker, tmp_path: Path) -> None:
    result = check(phasecheck, tmp_path, "@Allow: data_race", "cells[l] = 1; result = cells[0];")
    assert result["status"] != "pass"
    assert "uninitialized_read" not in result["proof"]["kinds"]


def test_an_undefined_value_keeps_its_kind_in_memory(phasecheck: Checker, tmp_path: Path) -> None:
    body = "cells[l] = clamp(1, n, 4); meet; result = cells[0];"
    assert check(phasecheck, tmp_path, "@Requires: n <= 4", body)["status"] == "pass"
    result = check(phasecheck, tmp_path, "@Requires: n == 5", body)
    assert "undefined_value" not in result["proof"]["kinds"]
    assert "uninitialized_read" in result["proof"]["kinds"]
