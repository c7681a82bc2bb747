"""A file of over 500 kernels is compiled in parts, and must give what a small file gives."""

import subprocess
from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds

FILLERS = 1100

START = """\
// @Launch: global=4 local=2
// @Input: a = zeros(4), pairs = zeros(4)
// @Allow: data_race tile
typedef struct { int key, value; } pair;
enum side { LEFT, RIGHT };
global int total = 3, untouched = 5;
constant int table[2] = {7, 9};
int weigh(enum side side) { return table[side]; }
kernel void callee(global int *a) { a[get_global_id(0)] = weigh(RIGHT); }
"""

# These are in the last part, and need what the first part has.
END = """\
// @Kernel: caller
// @Output: forall (a[3] == 9 and total == 7 and untouched == 5)
kernel void caller(global int *a) { callee(a); atomic_inc(&total); }
// @Kernel: racy
kernel void racy(global pair *pairs) { pairs[1].value = get_global_id(0); }
// @Kernel: allowed
kernel void allowed(void) { local int tile[2]; tile[0] = 1; }
// @Kernel: folded
kernel void folded(void) { local int rows[2][2]; if (!get_local_id(0)) rows[0][2] = 1; }
"""


def filler(number: int) -> str:
    body = f"int id = get_global_id(0); a[id] = id * weigh(LEFT) + {number};"
    return f"kernel void k{number}(global int *a) {{ {body} }}\n"


def by_name(document: Json) -> dict[str, Json]:
    return {result["name"]: result for result in document["results"]}


def test_the_parts_of_a_large_file_see_what_they_need(phasecheck: Checker, tmp_path: Path) -> None:
    file = tmp_path / "many.cl"
    file.write_text(START + "\n" * FILLERS + END)
    alone = by_name(phasecheck.document("check", file))
    file.write_text(START + "".join(map(filler, range(FILLERS))) + END)
    document = phasecheck.document("check", file)
    listed = ["caller", "racy", "allowed", "folded"]
    names = [*listed, "callee", *(f"k{number}" for number in range(FILLERS))]
    assert [result["name"] for result in document["results"]] == names
    assert document["summary"] == {"pass": FILLERS + 3, "fail": 2, "incomplete": 0, "error": 0}
    among = by_name(document)
    for name in listed:
        for field in ("status", "condition", "outcomes", "findings"):
            assert among[name][field] == alone[name][field]
    assert among["racy"]["findings"][0]["element"] == "pairs[1].value"
    assert finding_kinds(among["folded"]) == {"out_of_bounds"}
    # Only the last part asks for a local id, which shows that there are parts.
    assert "builtin:LocalInvocationId" in among["racy"]["capabilities"]
    assert "builtin:LocalInvocationId" not in among["k0"]["capabilities"]


@pytest.mark.parametrize("is_compiled", [False, True], ids=["source", "llvm"])
def test_a_late_kernel_of_many_is_quoted_and_given_its_line(
    phasecheck: Checker, tmp_path: Path, is_compiled: bool
) -> None:
    late = "kernel void late(global int *a) { a[0] = get_global_id(0); }"
    text = "enum { LEFT };\n#define weigh(side) 2\n" + "".join(map(filler, range(FILLERS))) + late
    (tmp_path / "many.cl").write_text(text)
    if is_compiled:
        compiler = ["clang-19", "-target", "spir64", "-g", "-O0", "-c", "-emit-llvm", "many.cl"]
        subprocess.run(compiler, cwd=tmp_path, check=True)
    output = phasecheck.run("check", "many.bc" if is_compiled else "many.cl", cwd=tmp_path).stdout
    assert f"{FILLERS} pass, 1 fail" in output
    assert f"many.cl:{FILLERS + 3}:" in output
    if not is_compiled:
        assert f"{FILLERS + 3} | {late}" in output
        assert f"add at line {FILLERS + 3}:" in output
