"""The reader of LLVM IR on what no compile of a source gives it."""

import random
import re

import pytest

from generators import integer_ir

WIDTHS = [1, 2, 7, 8, 16, 24, 31, 32, 33, 48, 64, 65, 100, 128]
SPIR = 'target triple = "spir64"\n'


def check(phasecheck, folder, text, *options):
    (folder / "k.ll").write_text(text)
    results = phasecheck.document("check", "k.ll", *options, cwd=folder)["results"]
    return {result["name"]: result for result in results}


def test_integers_of_any_width_compute_as_python_does(phasecheck, tmp_path):
    chance = random.Random(1)
    text, cases = SPIR + "; @Launch: global=1 local=1\n", {}
    for number, width in enumerate(WIDTHS * 6):
        values = [integer_ir.operand(chance, width) for _ in range(3)]
        code, chosen = integer_ir.kernel(f"k{number}", width, values)
        terms = " and ".join(f"out[{i}] == 1" for i in range(len(chosen)))
        text += f"; @Kernel: k{number}\n; @Input: out = zeros(99)\n; @Output: forall ({terms})\n"
        text += code
        cases[f"k{number}"] = (values, chosen)
    results = check(phasecheck, tmp_path, text)
    for name, (values, chosen) in cases.items():
        assert "error" not in results[name], results[name]["error"]
        [outcome] = results[name]["outcomes"]
        wrong = [case.text for i, case in enumerate(chosen) if outcome["state"][f"out[{i}]"] != 1]
        assert not wrong and results[name]["status"] == "pass", values


# In the form that LLVM 15 wrote: typed pointers, and kernels by their annotations.
FLAG = """
; @Launch: grid=2 block=1
; @Input: data = zeros(2), flag = zeros(1)
target triple = "nvptx64-nvidia-cuda"
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
define void @handover(float* %data, i32* %flag) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  switch i32 %block, label %reader [i32 0, label %writer]
writer:
  store float 1.0, float* %data
  %old = atomicrmw add i32* %flag, i32 1 SCOPE release
  ret void
reader:
  %seen = load atomic i32, i32* %flag SCOPE acquire, align 4
  %is_set = icmp ne i32 %seen, 0
  br i1 %is_set, label %use, label %done
use:
  %value = load float, float* %data
  %next = getelementptr float, float* %data, i64 1
  store float %value, float* %next
  br label %done
done:
  ret void
}
!nvvm.annotations = !{!0}
!0 = !{void (float*, i32*)* @handover, !"kernel", i32 1}
"""


@pytest.mark.parametrize(
    ("scope", "status"),
    [
        ("", "pass"),
        ('syncscope("device")', "pass"),
        ('syncscope("block")', "fail"),
        ('syncscope("planet")', "error"),
    ],
)
def test_an_atomic_has_the_scope_that_it_names(phasecheck, tmp_path, scope, status):
    result = check(phasecheck, tmp_path, FLAG.replace("SCOPE", scope))["handover"]
    assert result["status"] == status, result


def test_a_damaged_module_gets_a_result(phasecheck, tmp_path):
    """Each has one word of a good module in the place of another, so that many are still valid."""
    chance = random.Random(2)
    words = re.split(r"([\w.%@]+)", FLAG.replace("SCOPE", ""))
    places = range(words.index("target"), len(words), 2)
    for number in range(40):
        changed, place = words.copy(), chance.choice(places)
        changed[place] = chance.choice([words[i] for i in places if words[i][0] == words[place][0]])
        (tmp_path / f"{number}.ll").write_text("".join(changed))
    results = phasecheck.document("check", tmp_path)["results"]
    assert len(results) == 40 and {"pass", "error"} <= {result["status"] for result in results}
    assert not [each for each in results if "internal error" in str(each.get("error"))]
