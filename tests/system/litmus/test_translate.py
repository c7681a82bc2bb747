"""Translations keep a test's meaning, and `refine` finds what a target adds."""

import pytest

from support.cli_samples import message_passing, write_files
from support.paths import ROOT

ADDED = ROOT / "tests/data/translation"
EVERYTHING = """OPENCL everything
{ x = 1; e = 1; 1:t0 = 7; }
P0@wg 0, dev 0 (global atomic_int* x, global int* e, global atomic_int* f) {
  int won = atomic_compare_exchange_strong_explicit(x, e, 5, memory_order_acq_rel,
                                                    memory_order_acquire);
  int r = 0;
  if (won && *e < 2) { r = atomic_fetch_sub_explicit(x, 2, memory_order_relaxed) * -3; }
  else { if (!won || r) r = *e >= 3; else r = 9; }
  atomic_store_explicit(f, 1, memory_order_release);
}
P1@wg 0, dev 0 (global atomic_int* x, global atomic_int* f) {
  int r = atomic_exchange_explicit(x, t0 ^ 4, memory_order_relaxed);
  while (atomic_load_explicit(f, memory_order_acquire) == 0) {}
  int s = atomic_load_explicit(x, memory_order_relaxed) + t0;
}
locations [0:won; 0:r; 1:r; 1:s; x; e;]
exists (x = 3)
"""


def translate(phasecheck, source, target, folder, name=None):
    done = phasecheck.run("translate", "--to", target, source, cwd=folder)
    assert done.returncode == 0, done.stderr
    (folder / (name or f"{target}.litmus")).write_text(done.stdout)
    return name or f"{target}.litmus"


def states(result):
    return [outcome["state"] for outcome in result["outcomes"]]


@pytest.mark.parametrize("first", ["ptx", "vulkan", "c"])
@pytest.mark.parametrize("second", ["ptx", "vulkan", "c", "opencl"])
def test_two_translations_keep_the_interleavings(phasecheck, tmp_path, first, second):
    write_files(tmp_path, {"t.litmus": EVERYTHING})
    once = translate(phasecheck, "t.litmus", first, tmp_path)
    twice = translate(phasecheck, once, second, tmp_path, "twice.litmus")
    words = ["check", "--model", "sc", "t.litmus", once, twice]
    original, *others = phasecheck.report(*words, cwd=tmp_path)["results"]
    assert len(states(original)) > 2
    assert [states(each) for each in others] == [states(original)] * 2


@pytest.mark.parametrize("target", ["ptx", "vulkan", "c"])
def test_generated_tests_keep_their_interleavings(phasecheck, tmp_path, target):
    phasecheck.run("generate", "--count", 150, "--out", tmp_path / "old")
    counts = phasecheck.document("translate", "--to", target, "old", "--out", "new", cwd=tmp_path)
    results = phasecheck.report("check", "--model", "sc", "old", "new", cwd=tmp_path)["results"]
    found = {result["file"]: states(result) for result in results}
    made = [name for name in found if name.startswith("new/")]
    assert len(made) == counts["tests"] == 150 - counts["refused"] > 30
    assert [name for name in made if found[name] != found[name.replace("new/", "old/")]] == []


@pytest.mark.parametrize(
    ("target", "strong", "weak"),
    [
        ("ptx", "st.release", "st.relaxed"),
        ("ptx", "ld.acquire.gpu", "ld.acquire.cta"),
        ("vulkan", "semsc0", "semsc1"),
    ],
)
def test_a_weakened_mapping_is_caught(phasecheck, tmp_path, target, strong, weak):
    text = (ADDED / "release-sequence.litmus").read_text().replace("r0 == 2", "r0 == 1")
    write_files(tmp_path, {"t.litmus": text.replace("r0 = 2", "r0 = 1")})
    made = tmp_path / translate(phasecheck, "t.litmus", target, tmp_path)
    assert phasecheck.run("refine", "t.litmus", made, cwd=tmp_path).returncode == 0
    made.write_text(made.read_text().replace(strong, weak))
    [result] = phasecheck.report("refine", "t.litmus", made, cwd=tmp_path)["results"]
    assert {finding["kind"] for finding in result["findings"]} == {"new_behaviour"}


@pytest.mark.parametrize(
    ("name", "model", "adders"),
    [
        ("load-buffering", "opencl-phased", {"ptx", "vulkan"}),
        ("load-buffering", "opencl-paa", set()),
        ("thin-air-race", "opencl-phased", {"vulkan"}),
        ("thin-air-race", "opencl-paa", {"vulkan"}),
        ("hidden-race", "opencl-paa", {"ptx", "vulkan"}),
        ("release-sequence", "opencl-paa", {"vulkan"}),
        ("seq-cst-order", "opencl-paa", {"ptx"}),
        ("seq-cst-order", "opencl-phased", set()),
    ],
)
def test_what_the_manual_says_that_targets_add(phasecheck, tmp_path, name, model, adders):
    source = ADDED / f"{name}.litmus"
    targets = {"ptx": "ptx-7.5"} | ({} if "seq_cst" in source.read_text() else {"vulkan": "vulkan"})
    for target, its_model in targets.items():
        made = translate(phasecheck, source, target, tmp_path)
        done = phasecheck.run(
            "refine", "--model", f"{model},{its_model}", source, made, cwd=tmp_path
        )
        assert done.returncode == (target in adders), target


@pytest.mark.parametrize(
    ("text", "target", "words"),
    [
        (message_passing("seq_cst"), "vulkan", "cannot say seq_cst"),
        ("OPENCL t\nP0@wg 0, dev 0 () { barrier(0); }\n", "c", "cannot say a barrier"),
        ("C t\n{ int a[2]; }\nP0 (int* a) { a[1] = 1; }\n", "ptx", "an index into `a`"),
        ("PTX t\n{}\nP0@cta 0, gpu 0;\ntld.weak r0, x;\n", "opencl", "cannot say a proxy"),
        (
            "PTX t\n{}\nP0@cta 0, gpu 0;\nbeq r, 0, A;\nbeq r, 1, B;\nA: ld r, 2;\nB:;\n",
            "c",
            "does not nest",
        ),
    ],
)
def test_what_a_target_cannot_say_is_refused_by_name(phasecheck, tmp_path, text, target, words):
    write_files(tmp_path, {"t.litmus": text})
    done = phasecheck.run("translate", "--to", target, "t.litmus", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_a_folder_is_never_translated_onto_itself(phasecheck, tmp_path):
    write_files(tmp_path, {"tests/deep/t.litmus": EVERYTHING})
    done = phasecheck.run("translate", "--to", "ptx", "tests/", "--out", "tests", cwd=tmp_path)
    assert "would replace" in done.stderr
    assert (tmp_path / "tests/deep/t.litmus").read_text() == EVERYTHING
