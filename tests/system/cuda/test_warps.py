"""What CUDA's and HIP's barriers, masks and exits mean, in each search."""

from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds

RACE, DIVERGES, UNDEFINED = {"data_race"}, {"barrier_divergence"}, {"undefined_value"}
CLEAN: set[str] = set()

# Each is the body of a kernel for one block of four threads, with its findings.
RULES = {
    "syncwarp_orders": ("s[t] = 1; __syncwarp(); r = s[t ^ 1];", CLEAN),
    "syncwarp_orders_global": ("g[t] = 1; __syncwarp(); r = g[t ^ 1];", CLEAN),
    "shuffle_orders_nothing": ("g[t] = 1; r = __shfl_sync(ALL, t, 0); r = g[t ^ 1];", RACE),
    "ballot_orders_nothing": ("g[t] = 1; r = __ballot_sync(ALL, t); r = g[t ^ 1];", RACE),
    "block_vote_orders": ("g[t] = 1; r = __syncthreads_or(t); r = g[t ^ 1];", CLEAN),
    "pairs_meet_apart": ("g[t] = 1; __syncwarp(PAIR); r = g[t ^ 1];", CLEAN),
    "pairs_order_no_others": ("g[t] = 1; __syncwarp(PAIR); r = g[t ^ 2];", RACE),
    "order_passes_through_a_lane": (
        "if (t == 0) g[0] = 1; __syncwarp(PAIR); __syncwarp(t & 1 ? 10 : 5); if (t == 3) r = g[0];",
        CLEAN,
    ),
    "both_sides_meet": (
        "if (t & 1) { g[t] = 1; __syncwarp(); } else { __syncwarp(); r = g[t ^ 1]; }",
        CLEAN,
    ),
    "both_sides_shuffle": (
        "if (t & 1) r = __shfl_xor_sync(ALL, 5, 1); else r = __shfl_xor_sync(ALL, 7, 1);"
        "g[r == (t & 1 ? 7 : 5) ? t : 0] = 1;",
        CLEAN,
    ),
    "turns_may_differ": ("for (int i = 0; i < 2; i++) if (i == (t & 1)) __syncwarp();", CLEAN),
    "outside_own_mask": ("__syncwarp(3);", DIVERGES),
    "masks_differ": ("__syncwarp(t == 0 ? 15 : ALL);", DIVERGES),
    "kinds_differ": ("if (t) __syncwarp(); else r = __ballot_sync(ALL, 1);", DIVERGES),
    "vote_is_no_reduction": ("r = t ? __any_sync(ALL, 1) : __reduce_or_sync(ALL, 1);", DIVERGES),
    "votes_differ": ("r = t ? __all_sync(ALL, 1) : __uni_sync(ALL, 1);", DIVERGES),
    "matches_differ": (
        "r = t ? __match_any_sync(ALL, 1) : __match_all_sync(ALL, 1, &r);",
        DIVERGES,
    ),
    "modes_differ": (
        "if (t) r = __shfl_up_sync(ALL, t, 0); else r = __shfl_down_sync(ALL, t, 0);",
        DIVERGES,
    ),
    "lane_is_at_the_block": ("if (t) __syncwarp(); __syncthreads();", DIVERGES),
    "lane_spins": (
        "if (t == 0) while (!atomicAdd(g, 0)) {} __syncwarp(); if (t == 1) atomicExch(g, 1);",
        DIVERGES | {"deadlock"},
    ),
    "lane_comes_late": (
        "if (t == 0) while (!atomicAdd(g, 0)) {} if (t == 1) atomicExch(g, 1); __syncwarp();",
        CLEAN,
    ),
    "exit_before_a_shuffle": ("if (t >= 2) return; r = __shfl_xor_sync(ALL, t, 1);", CLEAN),
    "skip_and_then_exit": ("if (t < 2) r = __shfl_xor_sync(ALL, t, 1);", CLEAN),
    "source_has_exited": ("if (t == 3) return; r = __shfl_xor_sync(ALL, t, 1);", UNDEFINED),
    "source_is_outside_the_mask": ("r = __shfl_xor_sync(PAIR, t, 2);", UNDEFINED),
    "source_does_not_exist": ("r = __shfl_down_sync(ALL, t, 1);", UNDEFINED),
    "undefined_is_not_used": ("int v = __shfl_down_sync(ALL, t, 1); if (t < 3) r = v;", CLEAN),
    "mask_is_unwritten": ("if (t == 0) __syncwarp(s[0] | 1);", {"uninitialized_read"}),
    "exit_before_a_barrier": (
        "if (t >= 2) return; s[t] = 1; __syncthreads(); r = s[t ^ 1];",
        CLEAN,
    ),
    "exit_orders_nothing": ("g[t] = 1; if (t >= 2) return; __syncthreads(); r = g[t ^ 2];", RACE),
    "exit_orders_no_read": ("r = g[t]; if (t >= 2) return; __syncthreads(); g[t ^ 2] = 1;", RACE),
    "exit_orders_nothing_in_a_warp": (
        "g[t] = 1; if (t >= 2) return; __syncwarp(); r = g[t ^ 2];",
        RACE,
    ),
    "exit_leaves_the_others_ordered": (
        "g[t] = 1; if (t >= 2) return; __syncthreads(); r = g[t ^ 1];",
        CLEAN,
    ),
    "exit_after_syncwarp": (
        "g[t] = 1; __syncwarp(); if (t >= 2) return; __syncthreads(); r = g[t ^ 2];",
        CLEAN,
    ),
    "exited_threads_do_not_vote": (
        "if (t == 0) return;"
        "g[__syncthreads_count(1) == 3 && __ballot_sync(ALL, 1) == 14 ? t : 0] = 1;",
        CLEAN,
    ),
    "aligned_barriers_differ": ("if (t) __syncthreads(); else __syncthreads();", DIVERGES),
    "aligned_turns_differ": (
        "for (int i = 0; i < 2; i++) if (i == (t & 1)) __syncthreads();",
        DIVERGES,
    ),
    "unaligned_barriers_meet": (
        "if (t & 1) { g[t] = 1; __nvvm_barrier_sync(0); }"
        "else { __nvvm_barrier_sync(0); r = g[t ^ 1]; }",
        CLEAN,
    ),
    "all_that_are_left_match": (
        "if (t == 3) return; if (__match_all_sync(ALL, 1, &r) != 7) g[0] = t;",
        CLEAN,
    ),
    "active_lanes_agree": (
        "unsigned m = __activemask(); g[__ballot_sync(m, 1) == m && m >> t & 1 ? t : t ^ 1] = 1;",
        CLEAN,
    ),
    "active_lanes_may_be_alone": ("if (t == __ffs(__activemask()) - 1) g[0] = t;", RACE),
    "active_lanes_may_be_any": ("if (__activemask() == 9) g[0] = t;", RACE),
}


def kernel(name: str, body: str, launch: str, items: int) -> str:
    return (
        f"// @Kernel: {name}\n// @Launch: {launch}\n"
        f"// @Input: g = zeros({items}), out = zeros({items})\n"
        f"__global__ void {name}(int *g, int *out) {{\n"
        "  __shared__ int s[128];\n"
        "  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;\n"
        f"  int r = 0;\n  {body}\n  out[i] = r;\n}}\n"
    )


def write(path: Path, bodies: dict[str, str], launch: str, items: int) -> Path:
    head = "#define ALL 0xffffffffu\n#define PAIR (3u << (t & 30))\n"
    if path.suffix == ".hip":
        head += "#include <hip/hip_runtime.h>\n"
    path.write_text(head + "".join(kernel(*each, launch, items) for each in bodies.items()))
    return path


def by_name(document: Json) -> dict[str, Json]:
    return {result["name"]: result for result in document["results"]}


def kinds_by_name(document: Json) -> dict[str, set[str]]:
    results = by_name(document)
    assert {each["status"] for each in results.values()} <= {"pass", "fail"}
    return {name: finding_kinds(each) for name, each in results.items()}


def bodies_of(cases: dict[str, tuple[str, set[str]]]) -> dict[str, str]:
    return {name: body for name, (body, _) in cases.items()}


def findings_of(cases: dict[str, tuple[str, set[str]]]) -> dict[str, set[str]]:
    return {name: kinds for name, (_, kinds) in cases.items()}


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
def test_rules(phasecheck: Checker, tmp_path: Path, engine: str) -> None:
    path = write(tmp_path / "k.cu", bodies_of(RULES), "grid=1 block=4", 4)
    document = phasecheck.report("check", "--engine", engine, path)
    assert kinds_by_name(document) == findings_of(RULES)
    messages = {
        name: each["message"]
        for name, result in by_name(document).items()
        for each in result["findings"]
        if each["kind"] == "barrier_divergence"
    }
    whys = {
        name: each["findings"][0]["why"]
        for name, each in by_name(document).items()
        if each["findings"]
    }
    assert "an exit orders nothing" in whys["exit_orders_nothing"]
    assert "an exit orders nothing" in whys["exit_orders_nothing_in_a_warp"]
    assert "only the lanes of its mask" in whys["pairs_order_no_others"]
    assert engine == "enumerate" or "do not all run together" in whys["active_lanes_may_be_alone"]
    assert "is lane 2 of its warp" in messages["outside_own_mask"]
    assert "mask 0x00000003" in messages["outside_own_mask"]
    assert "mask 0x0000000f" in messages["masks_differ"]
    assert "waits there with the mask 0xffffffff" in messages["masks_differ"]
    assert "(lane 0) waits at the block barrier" in messages["lane_is_at_the_block"]
    assert "(lane 0) waits for ever in the loop" in messages["lane_spins"]
    assert "another turn of a loop" in messages["aligned_turns_differ"]
    assert any(
        "__activemask()" in each for each in by_name(document)["active_lanes_agree"]["assumes"]
    )


# `late` is 0 throughout, or 1 in the last block. Each body is clean until it is 1.
COMMON = {
    "full_masks": (
        "r = t; for (int d = 4; d; d /= 2) r += __shfl_xor_sync(ALL, r, d);"
        "s[t] = r; if (!late) __syncwarp(); r = s[t ^ 5];",
        RACE,
    ),
    "halves": (
        "s[t] = 1; __syncwarp(0xffffu << (t & 16)); r = s[t < 64 ? t ^ (8 << late) : t];",
        RACE,
    ),
    "tiles_before_a_sum_of_floats": (
        "s[t] = 1; __syncwarp(255u << (t & 24));"
        "atomicAdd((float *)g, s[t < 64 ? t ^ (4 << late) : t]);",
        RACE,
    ),
    "tiles_reuse_a_cell": (
        "unsigned m = 15u << (t & 28); for (int k = 0; k < 3; k++) { if (t % 4 == k) s[t / 4] = k;"
        "__syncwarp(m); r += s[t / 4]; if (!late) __syncwarp(m); }",
        RACE,
    ),
    "tiles_take_tickets": (
        "unsigned m = 15u << (t & 28); int *filled = &s[96 + t / 4]; if (t % 4 == 0) *filled = 0;"
        "__syncwarp(m); s[(t & ~3) + atomicAdd(filled, 1)] = t;"
        "__syncwarp(late ? 1u << t % 32 : m); r = s[t];",
        RACE,
    ),
    "two_tiles_take_tickets": (
        "int *filled = &s[96 + t / (4 << late)]; if (t % 4 == 0) s[96 + t / 4] = 0;"
        "__syncthreads(); s[(t & -(4 << late)) + atomicAdd(filled, 1)] = t;"
        "__syncwarp(15u << (t & 28)); r = s[t];",
        RACE,
    ),
    "other_tile_reads_too": (
        "if (t % 32 == 0) s[t] = 1; __syncwarp(15u << (t & 28));"
        "if (t % 32 < 4) r = s[t & 96]; if (late && t == 4) r = s[0];",
        RACE,
    ),
    "masks_shrink": (
        "s[t] = t; __syncthreads(); for (int d = 16; d; d /= 2) if (t < d) { s[t] += s[t + d];"
        "__syncwarp(late && d == 4 ? 1u << t : (1u << d) - 1); }",
        RACE,
    ),
    "mask_from_a_ballot": (
        "unsigned m = __ballot_sync(ALL, t % 3 == 0); if (t % 3 == 0) { s[t] = t;"
        "__syncwarp(late ? 1u << t % 32 : m);"
        "r = s[(t & 96) + __ffs(m) - 1] + __reduce_add_sync(m, t); }",
        RACE,
    ),
    "ballot_in_a_loop": (
        "for (int k = 0; k < 4; k++) { unsigned m = __ballot_sync(ALL, t >> k & 1);"
        "if (t >> k & 1) r += __shfl_sync(m, t, __ffs(m) - 1 - late); }",
        UNDEFINED,
    ),
    "early_return": (
        "if (t >= 70) return; s[t] = 1; __syncthreads();"
        "r = __shfl_xor_sync(ALL, s[69 - t], 1 << late);",
        UNDEFINED,
    ),
    "return_after_stores": (
        "s[t] = g[i] = 1; if (t >= 70) return; __syncthreads(); r = s[69 - t + late];",
        RACE,
    ),
    "return_long_before": (
        "s[t] = 1; if (t == 1) return; for (int k = 0; k < (blockIdx.x % 32 == 31 ? 2100 : 1); k++)"
        "__syncthreads(); r = s[late];",
        RACE,
    ),
    "guarded_to_the_end": (
        "if (t < 70) { r = __any_sync(ALL, t == 3); r += __match_any_sync(ALL, t / 4); }"
        "if (late) __syncthreads();",
        DIVERGES,
    ),
    "aggregated_atomics": (
        "if (t % 3) { unsigned m = __activemask(); int first = __ffs(m) - 1, base = 0;"
        "if (t % 32 == first) base = atomicAdd(&out[0], __popc(m));"
        "g[__shfl_sync(m, base, first) + (late ? 0 : __popc(m & ((1u << t % 32) - 1)))] = t;"
        "} return;",
        RACE,
    ),
    "active_lanes_change": (
        "unsigned m = __activemask(); if (late && __activemask() != m) g[0] = t;",
        RACE,
    ),
    "active_lanes_have_gaps": (
        "unsigned m = __activemask(), run = m >> (__ffs(m) - 1);"
        "if (late && run & (run + 1)) g[0] = t;",
        RACE,
    ),
}
BLOCKS, BLOCK = 32, 72


def write_common(path: Path, late: str) -> Path:
    bodies = {name: f"int late = {late}; {body}" for name, (body, _) in COMMON.items()}
    return write(path, bodies, f"grid={BLOCKS} block={BLOCK}", BLOCKS * BLOCK)


def test_common_forms_take_one_run(phasecheck: Checker, tmp_path: Path) -> None:
    path = write_common(tmp_path / "k.cu", f"blockIdx.x == {BLOCKS}")
    results = by_name(phasecheck.document("check", path))
    found = {name: (each["status"], each.get("shortcut")) for name, each in results.items()}
    assert found == dict.fromkeys(COMMON, ("pass", "batches"))


def test_a_fault_of_the_last_block_is_found(phasecheck: Checker, tmp_path: Path) -> None:
    path = write_common(tmp_path / "k.cu", f"blockIdx.x == {BLOCKS - 1}")
    found = kinds_by_name(phasecheck.document("check", path))
    assert {name: kinds - {"uninitialized_read"} for name, kinds in found.items()} == findings_of(
        COMMON
    )


LOCK = "while (atomicCAS(g, 0, 1)) {} __threadfence(); g[1]++; __threadfence(); atomicExch(g, 0);"
AROUND_A_LOCK = {
    "exits_first": (f"if (t == 0) return; s[t] = 1; __syncthreads(); r = s[1]; {LOCK}", CLEAN),
    "writes_first": (f"g[2 + t] = 1; if (t == 0) return; __syncthreads(); r = g[2]; {LOCK}", RACE),
}


def test_states_are_merged_around_exits(phasecheck: Checker, tmp_path: Path) -> None:
    path = write(tmp_path / "k.cu", bodies_of(AROUND_A_LOCK), "grid=1 block=4", 8)
    document = phasecheck.document("check", "--merge-states", "always", path)
    assert kinds_by_name(document) == findings_of(AROUND_A_LOCK)
    assert by_name(document)["exits_first"]["shortcut"] == "merged_states"


# Each block waits for the total of the one before it, and its warp passes that on.
CHAIN = """
  if (t == 0 && blockIdx.x > 0) {
    while (!atomicAdd(&g[blockIdx.x - 1], 0)) {}
    __threadfence();
    r = out[i - 1];
  }
  out[i] = __shfl_sync(MASK, r, 0) + 1;
  __syncwarp();
  if (t == 0) { __threadfence(); atomicExch(&g[blockIdx.x], 1); }
  return;
"""


def test_a_chain_of_blocks_may_use_its_warps(phasecheck: Checker, tmp_path: Path) -> None:
    cases = {
        "whole": (CHAIN.replace("MASK", "ALL"), CLEAN),
        "halves": (CHAIN.replace("MASK", "PAIR"), UNDEFINED),
        "unsynchronised": (CHAIN.replace("MASK", "ALL").replace("__syncwarp();", ""), RACE),
    }
    path = write(tmp_path / "k.cu", bodies_of(cases), "grid=3 block=4", 12)
    document = phasecheck.document("check", "--merge-states", "always", path)
    assert kinds_by_name(document) == findings_of(cases)
    assert by_name(document)["whole"]["shortcut"] == "merged_states"


CONVERGED = {
    "one_leader": ("if (t % 3 && t == __ffsll((long long)__activemask()) - 1) g[0] = t;", CLEAN),
    "leader_in_each_turn": (
        "for (int k = 0; k < 3; k++)"
        "if (t > k && t == __ffsll((long long)__activemask()) - 1) g[k] = t;",
        CLEAN,
    ),
}
NEIGHBOURS = "s[t] = 1; r = s[t ^ 1];"


@pytest.mark.parametrize("shortcuts", [[], ["--no-batches"]], ids=["batches", "stateless"])
def test_lanes_converge_in_lock_step(
    phasecheck: Checker, tmp_path: Path, shortcuts: list[str]
) -> None:
    cases = CONVERGED | {"neighbours": (f"if (t >= 30) return; {NEIGHBOURS}", CLEAN)}
    path = write(tmp_path / "k.cu", bodies_of(cases), "grid=1 block=32", 32)
    document = phasecheck.document("check", "--lock-step", *shortcuts, path)
    assert kinds_by_name(document) == findings_of(cases)
    assert not any("__activemask()" in each for each in document["results"][0]["assumes"])


def test_a_wavefront_converges_but_orders_nothing(phasecheck: Checker, tmp_path: Path) -> None:
    cases = CONVERGED | {
        "neighbours": (f"s[t] = 0; __syncthreads(); {NEIGHBOURS}", RACE),
        "both_sides": (
            "if (t & 1) r = __any_sync(~0ull, 1); else r = __any_sync(~0ull, 0);",
            DIVERGES,
        ),
    }
    path = write(tmp_path / "k.hip", bodies_of(cases), "grid=1 block=32", 32)
    assert kinds_by_name(phasecheck.report("check", path)) == findings_of(cases)


def test_wavefronts_have_both_sizes(phasecheck: Checker, tmp_path: Path) -> None:
    body = "g[warpSize == 64 ? t : 0] = t;"
    path = write(tmp_path / "k.hip", {"k": body}, "grid=1 block=4", 4)

    def status(*options: object) -> str:
        return str(phasecheck.document("check", *options, path)["results"][0]["status"])

    assert status() == "incomplete"
    assert status("--subgroup", 32) == "fail"
    assert status("--subgroup", 64) == "pass"
    assert (
        "a wavefront has 32 or 64 lanes" in phasecheck.run("check", "--subgroup", 16, path).stdout
    )


def test_a_warp_has_32_lanes(phasecheck: Checker, tmp_path: Path) -> None:
    path = write(tmp_path / "k.cu", {"k": ""}, "grid=1 block=4 subgroup=64", 4)
    [result] = phasecheck.document("check", path)["results"]
    assert result["error"]["message"] == "a warp has 32 lanes"
