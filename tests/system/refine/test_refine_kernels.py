"""`refine` on two versions of a kernel, and on what LLVM's passes make of one."""

import re
import subprocess

import pytest

from support.checker_cli import finding_kinds
from support.cli_samples import write_files
from support.expected import clean_kernels
from support.paths import DATA, EXAMPLES

RESTRICT = EXAMPLES / "restrict-across-barrier.cl"

MACROS = """#define I get_global_id(0)
#define BARRIER barrier(CLK_GLOBAL_MEM_FENCE)
#define FLAG ((global atomic_int *)in)
#define RAISE atomic_store_explicit(FLAG, 1, memory_order_release, memory_scope_device)
#define SEEN atomic_load_explicit(FLAG, memory_order_acquire, memory_scope_device)
#define F(i) (in[i] + 0.1f)
"""
LAUNCH = "// @Launch: global=2 local=2\n// @Input: in = {0, 7, 3}, out = zeros(4)\n"
PUBLISH = "if (I == 0) { out[0] = 5; RAISE; return; } "
TICKET = "out[I] = atomic_inc(in);"
UNFUSED = "float p = F(1) * F(1); out[I] = as_int(p - 50.4f);"

# Before, after, and the cause of the new behaviour or the status.
PAIRS = {
    "same_sum": ("out[I] = in[1] * 2;", "out[I] = in[1] + in[1];", "pass"),
    "other_value": ("out[I] = in[I];", "out[I] = in[1];", "outcome"),
    "dropped_store": ("out[I] = 1;", "", "outcome"),
    "changed_input": ("out[I] = 1;", "out[I] = in[I] = 1;", "outcome"),
    "fewer_orders": (TICKET, "out[I] = I; atomic_inc(in);", "pass"),
    "more_orders": ("out[I] = I; atomic_inc(in);", TICKET, "outcome"),
    "lost_barrier": (
        "int v = in[1 - I]; BARRIER; in[I] = 1; if (v) out[I] = v;",
        "int v = in[1 - I]; in[I] = 1; if (v) out[I] = v;",
        "data_race",
    ),
    "lost_bound": ("if (I < 1) out[I + 3] = 1;", "out[I + 3] = 1;", "out_of_bounds"),
    "kept_fault": ("out[I + 3] = 1;", "out[3 + I] = 1;", "incomplete"),
    "diverges": ("BARRIER;", "if (I) BARRIER;", "barrier_divergence"),
    "was_racy": ("out[0] = I;", "out[I] = 0;", "incomplete"),
    "hoisted": (
        PUBLISH + "out[1] = SEEN ? out[0] : -1;",
        PUBLISH + "int s = SEEN, v = out[0]; out[1] = s ? v : -1;",
        "pass",
    ),
    "hoisted_and_used": (
        PUBLISH + "out[1] = SEEN ? out[0] : 0;",
        PUBLISH + "int s = SEEN, v = out[0]; out[1] = s ? v : v / 9;",
        "data_race",
    ),
    "contracted": (UNFUSED, "out[I] = as_int(fma(F(1), F(1), -50.4f));", "pass"),
    "miscontracted": (UNFUSED, "out[I] = as_int(fma(F(1), F(1), -50.5f));", "outcome"),
    "unfused": ("out[I] = as_int(fma(F(1), F(1), -50.4f));", UNFUSED, "outcome"),
}


def kernels(bodies, launch=""):
    template = "kernel void {}(global int *in, global int *out) {{ {} }}\n"
    return launch + MACROS + "".join(template.format(*each) for each in bodies.items())


def by_name(document):
    return {result["name"]: result for result in document["results"]}


def verdict_of(result):
    return result["findings"][0]["cause"] if result["status"] == "fail" else result["status"]


@pytest.mark.parametrize("model", ["opencl-phased", "opencl-paa"])
def test_pairs_of_kernels(phasecheck, tmp_path, model):
    before = kernels({name: pair[0] for name, pair in PAIRS.items()}, LAUNCH)
    after = kernels({name: pair[1] for name, pair in reversed(PAIRS.items())})
    write_files(tmp_path, {"a.cl": before, "b.cl": after})
    results = by_name(phasecheck.document("refine", "a.cl", "b.cl", "--model", model, cwd=tmp_path))
    assert {name: verdict_of(result) for name, result in results.items()} == {
        name: pair[2] for name, pair in PAIRS.items()
    }
    assert "never used" in results["hoisted"]["warnings"][0]["message"]
    assert "contracted" in results["contracted"]["warnings"][0]["message"]
    [finding] = results["other_value"]["findings"]
    assert (finding["kind"], finding["element"]) == ("new_behaviour", "out[0]")
    assert [(each["file"], each["value"]) for each in finding["accesses"]] == [("b.cl", 7)]


@pytest.mark.parametrize("writer", [0, 1])
def test_a_racing_load_that_changes_the_waits_is_not_excused(phasecheck, tmp_path, writer):
    """Once `v` is tracked, the first failed turn is no wait, so replays make other choices."""
    start = f"if (I == {writer}) {{ out[0] = 0; RAISE; return; }} int v = 0; while (!SEEN)"
    end = "out[1] = atomic_load(FLAG + 1) == 7 ? 1 : v;"
    turns = {"a.cl": ";", "b.cl": "v = ((volatile global int *)out)[0];"}
    texts = {name: kernels({"k": f"{start} {turn} {end}"}, LAUNCH) for name, turn in turns.items()}
    write_files(tmp_path, texts)
    [result] = phasecheck.document("refine", "a.cl", "b.cl", cwd=tmp_path)["results"]
    assert verdict_of(result) == "data_race"


def test_without_directives_several_inputs_and_far_elements_count(phasecheck, tmp_path):
    pairs = {
        "same": ("out[I] = in[I] * 2;", "out[I] = in[I] << 1;"),
        "negative": ("out[I] = in[I] / 2;", "out[I] = in[I] >> 1;"),
        "far": ("out[I * 200] = 1;", "out[I * 200] = I < 40;"),
    }
    for side in (0, 1):
        text = kernels({name: pair[side] for name, pair in pairs.items()})
        (tmp_path / f"{side}.cl").write_text(text)
    results = by_name(phasecheck.document("refine", "0.cl", "1.cl", cwd=tmp_path))
    verdicts = [verdict_of(result) for result in results.values()]
    assert verdicts == ["incomplete", "outcome", "outcome"]


def test_kernels_that_cannot_be_paired_are_errors(phasecheck, tmp_path):
    after = "kernel void wide(global int *in, long out) {}\nkernel void few(global int *in) {}\n"
    write_files(tmp_path, {"a.cl": kernels({"wide": "", "few": "", "gone": ""}), "b.cl": after})
    results = phasecheck.document("refine", "a.cl", "b.cl", cwd=tmp_path)["results"]
    for result, words in zip(results, ["argument 2", "takes 1", "no kernel `gone`"], strict=True):
        assert words in result["error"]["message"]


def compile_to(path, source, level):
    words = ["-target", "spir64", "-cl-std=CL2.0", "-g", "-S", "-emit-llvm", level]
    words.append("-fno-discard-value-names")
    subprocess.run(["clang-19", *words, source, "-o", path], check=True)
    return path


def test_a_source_is_held_against_compiled_code(phasecheck, tmp_path):
    for level, code in [("-O0", 0), ("-O2", 1)]:
        compiled = compile_to(tmp_path / "k.ll", RESTRICT, level)
        assert phasecheck.run("refine", RESTRICT, compiled).returncode == code


def test_the_pass_that_breaks_a_kernel_is_named_with_its_line(phasecheck):
    [result] = phasecheck.document("refine", "--optimize", 2, RESTRICT)["results"]
    [finding] = result["findings"]
    assert (finding["kind"], finding["element"]) == ("new_behaviour", "out[1]")
    assert "out[1] = 20" in finding["message"]
    assert "barrier" in [event["operation"] for event in finding["witness"]["events"]]
    held = result["refinement"]
    assert (held["pipeline"], held["pass"], held["line"]) == ("-O2", "EarlyCSEPass", 14)


def test_without_restrict_the_same_kernel_passes(phasecheck, tmp_path):
    (tmp_path / "k.cl").write_text(RESTRICT.read_text().replace("*restrict ", "*"))
    assert phasecheck.run("refine", "--optimize", 2, tmp_path / "k.cl").returncode == 0


def test_a_pipeline_of_ones_own_runs_on_unoptimised_ir(phasecheck, tmp_path):
    path = compile_to(tmp_path / "k.ll", RESTRICT, "-O0")
    launch = [
        "--global",
        2,
        "--local",
        2,
        "--input",
        "in = {1, 2}, out = zeros(2), tile = local(2)",
    ]
    text = phasecheck.run("refine", "--passes", "mem2reg,dce,gvn,adce", path, *launch).stdout
    assert re.search(r"restrict-across-barrier.cl:14:\d+: note: .* GVNPass", text)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--passes", "nonsense"], "unknown pass name 'nonsense'"),
        (["--optimize", 1, "--opt", "/bin/false"], "no older than clang"),
        (["--optimize", 1, "--opt", "/no/such/opt"], "cannot find /no/such/opt"),
    ],
)
def test_tools_that_cannot_do_it_are_named(phasecheck, options, words):
    [result] = phasecheck.document("refine", RESTRICT, *options)["results"]
    assert words in result["error"]["message"]


def test_mixed_access_has_no_reading_under_opencl(phasecheck):
    words = ("refine", "--optimize", 2, "--model", "opencl", EXAMPLES / "phased-histogram.cl")
    [result] = phasecheck.document(*words)["results"]
    assert (result["status"], finding_kinds(result)) == ("incomplete", {"mixed_atomicity"})
    assert "the compiled code has no faithful reading" in result["limit"]["message"]


def test_what_the_optimiser_makes_of_common_idioms_is_read_right(phasecheck):
    report = phasecheck.document("refine", "--optimize", 3, DATA / "idioms.cl")
    assert report["summary"] == {"pass": 35, "fail": 0, "incomplete": 0, "error": 0}


@pytest.mark.release_only
@pytest.mark.parametrize("level", [1, 2, 3])
def test_clean_kernels_stay_clean_when_optimised(phasecheck, level):
    paths = clean_kernels()
    summary = phasecheck.document("refine", "--optimize", level, *paths)["summary"]
    assert summary == {"pass": len(paths), "fail": 0, "incomplete": 0, "error": 0}
