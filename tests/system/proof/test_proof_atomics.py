"""Proofs of claims, queues and reserved ranges, for stated launches and for open ones."""

from pathlib import Path

import pytest

from support.atomic_samples import CLEAN, FAULTY, HEADER, OWNED, WON, Launch, insert, kernel
from support.checker_cli import Checker, Json, finding_kinds

HOPELESS = Launch(2048, 64)


def check(phasecheck: Checker, tmp_path: Path, *kernels: str) -> list[Json]:
    """Without the lock-step search, which settles the simpler ones by itself."""
    (tmp_path / "atomics.cl").write_text(HEADER + "".join(kernels))
    arguments = ("check", tmp_path / "atomics.cl", "--no-batches", "--timeout", 600)
    results: list[Json] = phasecheck.document(*arguments)["results"]
    assert len(results) == len(kernels), results
    return results


def check_each(
    phasecheck: Checker, tmp_path: Path, bodies: dict[str, str], launch: Launch | None
) -> dict[str, Json]:
    kernels = [kernel(f"k_{name}", body, launch) for name, body in bodies.items()]
    return dict(zip(bodies, check(phasecheck, tmp_path, *kernels), strict=True))


def varying(result: Json) -> dict[str, str]:
    return {each["location"]: each["cause"] for each in result["varies"]}


@pytest.mark.release_only
def test_a_stated_launch_is_proved(phasecheck: Checker, tmp_path: Path) -> None:
    results = check_each(phasecheck, tmp_path, CLEAN, HOPELESS)
    for name, result in results.items():
        assert (result["status"], result["proof"]["requires"]) == ("pass", []), name
        assert not any("2^31" in each for each in result["assumes"]), name
    assert any("probe" in each for each in results["linear"]["assumes"])
    assert not any("loops" in each for each in results["group_queue"]["assumes"])


def test_the_stated_inputs_meet_what_a_proof_needs(phasecheck: Checker, tmp_path: Path) -> None:
    bodies = {name: CLEAN[name] for name in ("owned", "staged")}
    for name, result in check_each(phasecheck, tmp_path, bodies, HOPELESS).items():
        assert (result["status"], result["proof"]["requires"]) == ("pass", []), name


@pytest.mark.release_only
def test_keys_that_the_kernel_scrambles_are_evaluated(phasecheck: Checker, tmp_path: Path) -> None:
    # Item 7 has the faulty key, but uses its slot only in an order that no run tries.
    rarely = "if (atomic_inc(head) == 1000 || g != 7) values[slot] = g;"
    bodies = {
        "distinct": insert("hash(in[g]) * 2654435761u", OWNED),
        "twice": insert("hash(g == 7 ? 1000 : g)", OWNED, rarely),
        "free": insert("~hash(g ^ 7)", WON, rarely),
    }
    results = check_each(phasecheck, tmp_path, bodies, HOPELESS)
    assert [name for name in results if results[name]["status"] == "pass"] == ["distinct"]


@pytest.mark.release_only
def test_a_lane_draws_for_its_sub_group_in_lock_step(phasecheck: Checker, tmp_path: Path) -> None:
    def queue(name: str, end: str) -> str:
        body = (
            "local uint next[8]; | for (;;) { if (l % 8 == 0) next[l / 8] = atomic_add(head, 8);"
            f" uint i = next[l >> 3]; if ({end}) break; out[i + (l & 7)] = 1; }}"
        )
        return kernel(name, body, HOPELESS, "@Launch: lock-step")

    clean, too_far = check(phasecheck, tmp_path, queue("clean", "i >= n"), queue("far", "i > n"))
    assert (clean["status"], clean["proof"]["requires"]) == ("pass", [])
    assert finding_kinds(too_far) == {"out_of_bounds"}


def test_an_open_kernel_is_proved(phasecheck: Checker, tmp_path: Path) -> None:
    results = check_each(phasecheck, tmp_path, CLEAN, None)
    for name, result in results.items():
        assert result["status"] == "pass" or result["limit"]["kind"] == "contract", name
    assert results["owned"]["proof"]["requires"] == ["each(odd) != 4294967295", "distinct(odd)"]
    assert results["linear"]["proof"]["requires"] == ["each(twice) != 4294967295"]
    assert results["staged"]["proof"]["requires"] == ["local_size(0) <= 64"]
    for name in ("exchange", "bit", "chunks", "group_chunks", "local_ticket", "sub_group_scan"):
        assert results[name]["status"] == "pass", name


@pytest.mark.release_only
def test_a_faulty_launch_is_not_proved(phasecheck: Checker, tmp_path: Path) -> None:
    for name, result in check_each(phasecheck, tmp_path, FAULTY, HOPELESS).items():
        assert result["status"] == "fail", name
        assert finding_kinds(result) <= {"data_race", "out_of_bounds", "uninitialized_read"}, name


EDGES = {
    "leader_starts_again": "local uint next, first, second; | if (l == 0) { next = 0;"
    " first = atomic_inc(&next); next = 0; second = atomic_inc(&next); } MEET;"
    " if (l == 0) out[2 * get_group_id(0) + first % 2] = 1;"
    " if (l == 1 && first == second) out[2 * get_group_id(0) + second % 2] = 2;",
    "local_counter_wraps": "local int taken; | if (l == 0) taken = INT_MAX; MEET;"
    " int t = atomic_inc(&taken); MEET; if (t >= taken) out[0] = g;",
}


def test_faults_at_the_edge_of_the_rules(phasecheck: Checker, tmp_path: Path) -> None:
    for name, result in check_each(phasecheck, tmp_path, EDGES, None).items():
        assert "data_race" not in (result["proof"] or {}).get("kinds", []), name


WAITS = {
    "semaphore": "while ((int)atomic_dec(head) <= 0) atomic_inc(head);",
    "lock_by_count": "while (atomic_inc(head) != 0) atomic_dec(head);",
    "lock_by_reset": "while (atomic_inc(head) != 0); if (g != 5) atomic_xchg(head, 0);",
    "look_by_exchange": "uint seen = 0; while (seen != 1) seen = atomic_cmpxchg(head, seen, seen);",
    "lock_bit": "for (uint seen = 0, old; ; seen = old) {"
    " old = atomic_cmpxchg(head, seen, seen | 1); if (old == seen && !(old & 1)) break; }",
}
NO_WAITS = {
    "count_down": "int i; while ((i = atomic_dec(head)) > 0) out[i] = 1;",
    "taken_back": "for (;;) { int t = atomic_inc(count);"
    " if (t >= 100) { atomic_dec(count); break; } out[t] = 1; }",
    "retry": "uint seen = 0, old;"
    " while ((old = atomic_cmpxchg(head, seen, hash(seen))) != seen) seen = old;",
    "retry_by_flag": "uint seen = 0; for (bool done = false; !done;) {"
    " uint old = atomic_cmpxchg(head, seen, hash(seen)); done = old == seen; seen = old; }",
    "reload": "uint seen; do seen = atomic_load(cells);"
    " while (!atomic_compare_exchange_weak(cells, &seen, seen * 3));",
}


def test_a_loop_that_counts_or_retries_is_no_wait(phasecheck: Checker, tmp_path: Path) -> None:
    for name, result in check_each(phasecheck, tmp_path, NO_WAITS, None).items():
        assert result["status"] == "pass", name


def test_a_wait_may_count_or_retry(phasecheck: Checker, tmp_path: Path) -> None:
    # No guess reaches the wait, which keeps the searches short.
    kernels = [
        kernel(name, f"if (hash(in[g]) == 7) {{ {body} }}", None, "@Launch: global=2 local=1")
        for name, body in WAITS.items()
    ]
    for name, result in zip(WAITS, check(phasecheck, tmp_path, *kernels), strict=True):
        assert result["status"] != "pass" and "deadlock" not in result["proof"]["kinds"], name


@pytest.mark.release_only
def test_an_assumption_must_hold_in_every_order(phasecheck: Checker, tmp_path: Path) -> None:
    body = "uint t = atomic_inc(head); if (g == 7) __builtin_assume(t != 1000);"
    [result] = check(phasecheck, tmp_path, kernel("k", body, HOPELESS))
    assert "an assumption that some order may break" in result["limit"]["message"]


@pytest.mark.release_only
def test_a_proof_ends_a_search_that_has_broken_the_claim(
    phasecheck: Checker, tmp_path: Path
) -> None:
    source = kernel("k", CLEAN["capacity"], Launch(32, 1, 1), "@Output: forall (count[0] == 1)")
    [result] = check(phasecheck, tmp_path, source)
    assert (result["status"], result["limit"]) == ("fail", None)


def test_a_small_launch_keeps_its_search(phasecheck: Checker, tmp_path: Path) -> None:
    source = kernel("k", CLEAN["ticket"], Launch(8, 4), "@Output: exists (half_out[0] == 7)")
    [result] = check(phasecheck, tmp_path, source)
    assert (result["status"], result["proof"], result["executions"]) == ("pass", None, 24)


@pytest.mark.release_only
def test_one_run_decides_only_what_does_not_vary(phasecheck: Checker, tmp_path: Path) -> None:
    conditions = [
        "forall (count[0] == 1024)",
        "forall (count[0] == 1023)",
        "exists (count[0] == 1023)",
        "forall (half_out[0] == 0)",
        "forall (half_out[0] != 0)",
    ]
    steady, wrong, absent, broken, doubtful = check(
        phasecheck,
        tmp_path,
        *(
            kernel(f"k{i}", CLEAN["ticket"], HOPELESS, f"@Output: {each}")
            for i, each in enumerate(conditions)
        ),
    )
    assert (steady["status"], steady["condition"]["holds"]) == ("pass", True)
    assert varying(steady) == {"half_out": "ticket"}
    assert [each["status"] for each in (wrong, absent, broken)] == ["fail"] * 3
    assert (doubtful["status"], doubtful["limit"]["kind"]) == ("incomplete", "order")
    assert doubtful["condition"]["holds"] is None
    assert "half_out[0]" in doubtful["limit"]["message"]


@pytest.mark.release_only
def test_a_launch_with_no_proof_names_what_is_in_the_way(
    phasecheck: Checker, tmp_path: Path
) -> None:
    body = "uint t = atomic_inc(count); out[(uint)(float)t % n] = g;"
    [result] = check(phasecheck, tmp_path, kernel("k", body, HOPELESS))
    assert (result["status"], result["limit"]["kind"]) == ("incomplete", "size")
    assert "data_race on `out`" in result["limit"]["message"]


def test_a_table_that_is_too_small_does_not_pass(phasecheck: Checker, tmp_path: Path) -> None:
    source = kernel("k", CLEAN["counts"], HOPELESS).replace("size = 4096", "size = 256")
    (tmp_path / "full.cl").write_text(HEADER + source)
    [result] = phasecheck.document("check", tmp_path / "full.cl", "--timeout", 2)["results"]
    assert result["status"] in ("incomplete", "fail")


VARIES = {
    "sums": ("atomic_add(total, in[g]); atomic_max(count, in[g]); out[g] = in[g];", {}),
    "two_operations": ("atomic_add(total, 1); atomic_max(total, g);", {"total": "order"}),
    "two_cells": ("atomic_add(flags, 1); atomic_max(flags + 1, g);", {}),
    "one_flag": ("if (in[g]) atomic_xchg(total, 1);", {}),
    "last_writer": ("atomic_xchg(total, g);", {"total": "order"}),
    "data": ("out[g] = atomic_inc(count);", {"out": "ticket"}),
    "control": (
        "uint first = 0; if (atomic_inc(count) == 0) first = 1; out[g] = first; flags[g] = 1;",
        {"out": "ticket"},
    ),
    "call": ("out[g] = hash(atomic_inc(count)); flags[g] = hash(g);", {"out": "ticket"}),
    "private_array": (
        "uint own[2] = {0, 0}; own[atomic_inc(count) & 1] = 1; out[g] = own[0];",
        {"out": "ticket"},
    ),
    "after_a_barrier": (
        "local atomic_uint all; | if (l == 0) atomic_store(&all, 0); MEET;"
        " atomic_fetch_add(&all, l); MEET; out[g] = atomic_load(&all);",
        {},
    ),
    "with_no_barrier": (
        "local atomic_uint all; | if (l == 0) atomic_store(&all, 0); MEET;"
        " atomic_fetch_add(&all, l); out[g] = atomic_load(&all);",
        {"out": "ticket"},
    ),
}


def test_what_varies_in_a_proved_kernel(phasecheck: Checker, tmp_path: Path) -> None:
    bodies = {name: body for name, (body, _) in VARIES.items()}
    for name, result in check_each(phasecheck, tmp_path, bodies, None).items():
        assert (result["status"], varying(result)) == ("pass", VARIES[name][1]), name


def test_an_allowed_race_varies(phasecheck: Checker, tmp_path: Path) -> None:
    source = kernel("k", "total[0] = g; out[g] = 1;", None, "@Allow: data_race total")
    [result] = check(phasecheck, tmp_path, source)
    assert (result["status"], varying(result)) == ("pass", {"total": "race"})
