"""`--lock-step`: what it orders, what still races, and the deadlock that it adds."""

from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds

REDUCTION = """\
kernel void reduce(global const int *in, global int *out) {
  QUALIFIER local int s[128];
  int i = get_local_id(0);
  s[i] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < 64) s[i] += s[i + 64];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < 32) {
    s[i] += s[i + 32]; s[i] += s[i + 16]; s[i] += s[i + 8];
    s[i] += s[i + 4]; s[i] += s[i + 2]; s[i] += s[i + 1];
  }
  if (i == 0) out[get_group_id(0)] = s[0];
}
"""
SUMS = """\
// @Launch: global=256 local=128
// @Input: in = iota(256), out = zeros(2)
// @Output: forall (out[0] == 8128 and out[1] == 24512)
"""
LOCKS = """\
#define SCOPE memory_scope_device
bool try_lock(global atomic_int *m) {
  int free = 0;
  return atomic_compare_exchange_strong_explicit(m, &free, 1, memory_order_acquire,
                                                 memory_order_relaxed, SCOPE);
}
void unlock(global atomic_int *m) { atomic_store_explicit(m, 0, memory_order_release, SCOPE); }
void swap_back(global atomic_int *m) {
  atomic_exchange_explicit(m, 0, memory_order_release, SCOPE);
}
void set(global atomic_int *m) { atomic_store_explicit(m, 1, memory_order_release, SCOPE); }
bool is_set(global atomic_int *m) { return atomic_load_explicit(m, memory_order_acquire, SCOPE); }
"""


def check(phasecheck: Checker, folder: Path, source: str, *options: object) -> Json:
    (folder / "k.cl").write_text(source)
    # The lock-step search takes a while to give up on a spinloop.
    if "(m)" in source.partition("kernel void")[2]:
        options += ("--no-batches",)
    [result] = phasecheck.report("check", "--timeout", 60, *options, folder / "k.cl")["results"]
    return result


def small(body: str, sizes: str = "global=4 local=4 subgroup=4", claim: str = "true") -> str:
    return (
        f"// @Launch: {sizes}\n// @Input: out = zeros(64), m = zeros(2)\n"
        f"// @Output: forall ({claim})\n"
        f"{LOCKS}kernel void k(global int *out, global atomic_int *m) {{\n  {body}\n}}\n"
    ).replace("LANE", "(int)get_local_id(0)")


@pytest.mark.parametrize("qualifier", ["", "volatile"])
def test_an_unrolled_reduction_passes(phasecheck: Checker, tmp_path: Path, qualifier: str) -> None:
    source = SUMS + REDUCTION.replace("QUALIFIER", qualifier)
    result = check(phasecheck, tmp_path, source, "--lock-step", "--subgroup", 32)
    assert (result["status"], result["shortcut"]) == ("pass", "batches")
    assert any(line.startswith("lock-step:") for line in result["assumes"])


def test_without_the_option_the_advice_names_it(phasecheck: Checker, tmp_path: Path) -> None:
    (tmp_path / "k.cl").write_text(SUMS + REDUCTION.replace("QUALIFIER", "volatile"))
    done = phasecheck.run("check", tmp_path / "k.cl")
    assert done.returncode == 1 and "--lock-step" in done.stdout


def test_an_open_size_gives_the_sizes_that_the_code_needs(
    phasecheck: Checker, tmp_path: Path
) -> None:
    result = check(phasecheck, tmp_path, SUMS + REDUCTION.replace("QUALIFIER", ""), "--lock-step")
    assert result["status"] == "incomplete" and not result["findings"]
    assert "relies on sub-groups of 32, 64 or 128" in result["limit"]["message"]


def test_an_open_kernel_is_proved(phasecheck: Checker, tmp_path: Path) -> None:
    source = "// @Launch: local=128 lock-step\n" + REDUCTION.replace("QUALIFIER", "")
    result = check(phasecheck, tmp_path, source)
    assert result["proof"]["requires"] == ["sub_group_size() >= 32"]
    assert check(phasecheck, tmp_path, source, "--subgroup", 32)["status"] == "pass"
    assert finding_kinds(check(phasecheck, tmp_path, source, "--subgroup", 16)) == {"data_race"}


@pytest.mark.parametrize(
    ("body", "claim"),
    [
        ("out[LANE] = LANE; out[LANE] = out[(LANE + 1) % 4];", "out[0] == 1 and out[3] == 0"),
        (
            "out[LANE] = 1;"
            "for (int o = 1; o < 4; o *= 2) if (LANE >= o) out[LANE] += out[LANE - o];",
            "out[2] == 3 and out[3] == 4",
        ),
        ("if (LANE == 3) out[0] = 7; if (LANE != 3) out[LANE + 1] = out[0];", "out[1] == 7"),
        ("for (int t = 0; t < 4; t++) if (t == LANE) out[0] = out[0] * 10 + t;", "out[0] == 123"),
        (
            "for (int t = 0; t < LANE; t++) out[LANE]++; out[4 + LANE] = out[3 - LANE];",
            "out[4] == 3",
        ),
        (
            "if (LANE == 0 || LANE == 2) { out[LANE] = 5; out[LANE + 1] = out[2 - LANE]; }",
            "out[1] == 5",
        ),
        (
            "if (LANE < 2) { out[LANE] = 4 + sub_group_shuffle(LANE, 1 - LANE); }"
            "out[4 + LANE] = out[0];",
            "out[7] == 5",
        ),
    ],
)
def test_lanes_see_what_earlier_instructions_stored(
    phasecheck: Checker, tmp_path: Path, body: str, claim: str
) -> None:
    assert check(phasecheck, tmp_path, small(body, claim=claim), "--lock-step")["status"] == "pass"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("out[LANE / 2] = LANE;", "same_instruction"),
        ("if (LANE < 2) vstore2((int2)(1, 2), 0, out + LANE);", "same_instruction"),
        ("if (LANE == 0) out[0] = 1; else if (LANE == 1) out[1] = out[0];", "divergent_branch"),
        (
            "if (LANE == 0) { out[0] = 1; return; } if (LANE == 1) out[1] = out[0];",
            "divergent_branch",
        ),
        (
            "if (LANE < 2) for (int t = 0; t < 4; t++) if (t == LANE) { out[0]++; break; }",
            "divergent_branch",
        ),
        ("if (LANE == 3) out[0] = 1; if (LANE == 4) out[1] = out[0];", "no_barrier"),
    ],
)
def test_what_lock_step_does_not_order_races(
    phasecheck: Checker, tmp_path: Path, body: str, cause: str
) -> None:
    result = check(phasecheck, tmp_path, small(body, "global=5 local=5 subgroup=4"), "--lock-step")
    assert {(each["kind"], each["cause"]) for each in result["findings"]} == {("data_race", cause)}


def test_a_proof_tells_a_copy_from_an_earlier_load(phasecheck: Checker, tmp_path: Path) -> None:
    source = (
        "typedef struct { int a, b; } pair;\nkernel void k(global pair *p, global int *out) {\n"
        "  int i = get_local_id(0); pair next = p[i + 1]; p[i] = p[i + 1]; out[i] = next.a;\n}\n"
    )
    sizes = ("--global", 4, "--local", 4, "--subgroup", 4)
    result = check(phasecheck, tmp_path, source, "--lock-step", *sizes)
    assert "data_race" not in (result["proof"] or {}).get("kinds", [])
    assert [each["cause"] for each in result["findings"]] == ["same_instruction"]


def test_lock_step_composes_with_release_and_acquire(phasecheck: Checker, tmp_path: Path) -> None:
    body = (
        "if (get_group_id(0) == 1) { if (LANE == 1) out[8] = 5; if (LANE == 0) set(m); }"
        "else { if (LANE == 2) while (!is_set(m)); if (LANE == 3) out[0] = out[8]; }"
    )
    source = small(body, "global=8 local=4 subgroup=4", "out[0] == 5")
    assert check(phasecheck, tmp_path, source, "--lock-step")["status"] == "pass"
    assert finding_kinds(check(phasecheck, tmp_path, source)) == {"data_race"}


def test_a_sub_group_may_wait_for_another(phasecheck: Checker, tmp_path: Path) -> None:
    body = (
        "if (LANE < 32) { while (!is_set(m)); out[LANE] = out[63]; }"
        "else if (LANE == 40) { out[63] = 5; set(m); }"
    )
    source = small(body, "global=64 local=64 subgroup=32", "out[31] == 5")
    assert check(phasecheck, tmp_path, source, "--lock-step")["status"] == "pass"


def test_a_whole_sub_group_may_wait_for_a_group_that_is_not_resident(
    phasecheck: Checker, tmp_path: Path
) -> None:
    body = "if (get_group_id(0) == 0) while (!is_set(m)); else if (LANE == 0) set(m);"
    source = small(body, "global=8 local=4 subgroup=4")
    assert check(phasecheck, tmp_path, source, "--lock-step", "--resident", 2)["status"] == "pass"
    [finding] = check(phasecheck, tmp_path, source, "--lock-step", "--resident", 1)["findings"]
    assert (finding["kind"], finding["cause"]) == ("deadlock", "not_resident")


@pytest.mark.parametrize(
    "body",
    [
        "while (!try_lock(m)); out[0]++; unlock(m);",
        "while (!try_lock(m)); out[0]++; swap_back(m);",
        "for (;;) if (try_lock(m)) { out[0]++; unlock(m); break; }",
        "bool has = false; for (int j = 0; j < 2; j++) for (bool done = false; !done;)"
        "  if (has) { unlock(m); done = true; } else done = has = try_lock(m);",
        "if (LANE == 0) set(m); else while (!is_set(m));",
        "if (LANE != 0) while (!is_set(m)); else set(m);",
        "if (LANE < 2) { if (LANE) out[0] = 1; if (LANE) out[0] = 2; else while (!is_set(m)); }"
        "else set(m);",
        "if (LANE == 1) while (!is_set(m)); if (LANE == 0) set(m);",
    ],
)
def test_a_lane_that_waits_for_its_own_sub_group_is_a_deadlock(
    phasecheck: Checker, tmp_path: Path, body: str
) -> None:
    source = small(body, "global=3 local=3 subgroup=4")
    assert check(phasecheck, tmp_path, source)["status"] == "pass"
    result = check(phasecheck, tmp_path, source, "--lock-step", "--merge-states", "always")
    [finding] = result["findings"]
    assert (finding["kind"], finding["cause"], finding["location"]) == (
        "deadlock",
        "lock_step",
        "m",
    )
    assert "inside the loop" in finding["fix"] and finding["witness"]["events"]
    assert check(phasecheck, tmp_path, source, "--lock-step", "--subgroup", 1)["status"] == "pass"


@pytest.mark.parametrize("release", ["unlock", "swap_back"])
@pytest.mark.parametrize(("items", "width", "merges"), [(3, 2, "never"), (64, 32, "auto")])
def test_a_critical_section_inside_the_loop_passes(
    phasecheck: Checker, tmp_path: Path, release: str, items: int, width: int, merges: str
) -> None:
    body = (
        "for (bool done = false; !done;)"
        f"  if (try_lock(m)) {{ out[0]++; {release}(m); done = true; }}"
    )
    source = small(body, f"global={items} local={items} subgroup={width}", f"out[0] == {items}")
    assert (
        check(phasecheck, tmp_path, source, "--lock-step", "--merge-states", merges)["status"]
        == "pass"
    )


def test_divergence_is_found_as_without_it(phasecheck: Checker, tmp_path: Path) -> None:
    body = "if (LANE == 0) { out[0] = 1; barrier(CLK_GLOBAL_MEM_FENCE); } out[1 + LANE] = out[0];"
    assert finding_kinds(check(phasecheck, tmp_path, small(body), "--lock-step")) == {
        "barrier_divergence"
    }


@pytest.mark.release_only
def test_a_race_in_the_last_of_many_groups_is_found(phasecheck: Checker, tmp_path: Path) -> None:
    source = (
        "// @Launch: global=262144 local=128 subgroup=32 lock-step\n"
        "// @Input: in = zeros(262144), out = zeros(2048)\n"
        + REDUCTION.replace("QUALIFIER", "").replace("i < 32", "i < 32 + (get_group_id(0) == 2047)")
    )
    assert finding_kinds(check(phasecheck, tmp_path, source)) == {"data_race"}


ROTATION = small("out[LANE] = out[(LANE + 1) % 4];")


def test_a_directive_and_a_project_line_state_it(phasecheck: Checker, tmp_path: Path) -> None:
    assert check(phasecheck, tmp_path, "// @Launch: lock-step\n" + ROTATION)["status"] == "pass"
    assert check(phasecheck, tmp_path, ROTATION)["status"] == "fail"
    (tmp_path / "phasecheck.ini").write_text("[k.cl]\nlock-step = true\n")
    [result] = phasecheck.document("check", cwd=tmp_path)["results"]
    assert result["status"] == "pass"


@pytest.mark.parametrize(
    "line",
    [
        "@LockStep",
        "@Lock-step: true",
        "@lock_step",
        "@Assume: lock-step",
        "@Launch: lockstep",
        "@Launch: lock-step=1",
    ],
)
def test_a_near_miss_gives_the_form(phasecheck: Checker, tmp_path: Path, line: str) -> None:
    result = check(phasecheck, tmp_path, f"// {line}\n{ROTATION}")
    assert result["status"] == "error" and result["error"]["line"] == 1
    assert "lock-step`" in result["error"]["message"]


@pytest.mark.parametrize(
    ("source", "options", "named"),
    [
        (ROTATION, ["--model", "opencl"], "the model opencl"),
        (ROTATION, ["--engine", "enumerate"], "--engine enumerate"),
        (
            small("if (LANE) goto in; for (;;) { out[LANE]++; in: if (out[LANE]) break; }"),
            [],
            "a jump into",
        ),
    ],
)
def test_what_is_not_supported_is_an_error(
    phasecheck: Checker, tmp_path: Path, source: str, options: list[str], named: str
) -> None:
    result = check(phasecheck, tmp_path, source, "--lock-step", *options)
    assert result["status"] == "error"
    assert (
        "lock-step is not supported" in result["error"]["message"]
        and named in result["error"]["message"]
    )


def test_an_open_launch_with_a_spinlock_is_refuted(phasecheck: Checker, tmp_path: Path) -> None:
    source = f"{LOCKS}kernel void k(global atomic_int *m) {{ while (!try_lock(m)); unlock(m); }}\n"
    [finding] = check(phasecheck, tmp_path, source, "--lock-step")["findings"]
    assert (finding["kind"], finding["cause"]) == ("deadlock", "lock_step")


def test_a_hang_that_needs_every_group_to_wait_first_is_found(
    phasecheck: Checker, tmp_path: Path
) -> None:
    source = small(
        "if (LANE == 0) set(m); else while (!is_set(m));", "global=1024 local=32 subgroup=32"
    )
    assert finding_kinds(check(phasecheck, tmp_path, source, "--lock-step")) == {"deadlock"}


def test_a_compiled_kernel_keeps_the_assumption(phasecheck: Checker, tmp_path: Path) -> None:
    (tmp_path / "k.cl").write_text(SUMS + REDUCTION.replace("QUALIFIER", "volatile"))
    options = ("--optimize", 2, "--lock-step", "--subgroup", 32)
    [result] = phasecheck.document("refine", *options, tmp_path / "k.cl")["results"]
    assert result["status"] == "pass"
    assert any(line.startswith("lock-step:") for line in result["assumes"])


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("s[i] = i; total[i] = s[(i + 1) % 4];", "pass"),
        ("s[i / 2] = i; total[i] = 1;", "fail"),
        (
            "total[i] = atomicLoad(s[0], gl_ScopeWorkgroup,"
            " gl_StorageSemanticsShared, gl_SemanticsAcquire);",
            "error",
        ),
    ],
)
def test_shaders(phasecheck: Checker, tmp_path: Path, body: str, status: str) -> None:
    (tmp_path / "k.comp").write_text(
        "#version 450\n#pragma use_vulkan_memory_model\n"
        "#extension GL_KHR_memory_scope_semantics : require\n"
        "// @Launch: global=4 subgroup=4 lock-step\n// @Input: total = zeros(4)\n"
        "// @Output: forall (total[0] == 1)\n"
        "layout(local_size_x = 4) in;\nlayout(binding = 0) buffer Out { uint total[]; };\n"
        f"shared uint s[4];\nvoid main() {{ uint i = gl_LocalInvocationID.x; {body} }}\n"
    )
    [result] = phasecheck.report("check", tmp_path / "k.comp")["results"]
    assert result["status"] == status
    assert status != "error" or "lock-step is not supported" in result["error"]["message"]
