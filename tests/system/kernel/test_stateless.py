"""The stateless search: each shortcut with a kernel that breaks it, and what findings say."""

import pytest

from support.checker_cli import Json, finding_kinds, races
from support.litmus_text import Desk, states

RELAXED = "memory_order_relaxed, memory_scope_device"
ACQUIRE = "memory_order_acquire, memory_scope_device"
RELEASE = "memory_order_release, memory_scope_device"


def check(
    desk: Desk, launch: str, body: str, *options: object, output: str = "", head: str = ""
) -> Json:
    """The body starts on line 7."""
    source = (
        f"// @Launch: {launch}\n"
        "// @Input: a = zeros(4), d = zeros(4096), out = zeros(4096)\n"
        f"// {'@Output: ' + output if output else ''}\n"
        f"{head}\n"
        "kernel void k(global atomic_int *a, global int *d, global int *out) {\n"
        "  int id = get_global_id(0), lid = get_local_id(0);\n"
        f"{body}\n}}\n"
    )
    (result,) = desk.report(desk.save("k.cl", source), *options)["results"]
    assert result["status"] != "error", result["error"]
    return result


def test_unobserved_updates_are_explored_in_one_order(desk: Desk) -> None:
    body = f"atomic_fetch_add_explicit(a, id, {RELAXED});"
    result = check(desk, "global=4096 local=64", body, output="forall (a[0] == 8386560)")
    assert (result["status"], result["executions"]) == ("pass", 1)


@pytest.mark.parametrize("launch", ["global=2 local=2", "global=2 local=1"])
@pytest.mark.parametrize(
    ("second", "term", "values"),
    [
        (f"atomic_fetch_xor_explicit(a, 3, {RELAXED});", "a[0]", {2, 4}),
        (f"out[0] = atomic_load_explicit(a, {RELAXED});", "out[0]", {0, 1}),
        (f"out[0] = atomic_fetch_add_explicit(a, 1, {RELAXED});", "out[0]", {0, 1}),
        (f"atomic_store_explicit(a, 5, {RELAXED});", "a[0]", {5, 6}),
    ],
)
def test_updates_whose_order_shows_are_not_merged(
    desk: Desk, launch: str, second: str, term: str, values: set[int]
) -> None:
    body = f"if (id == 0) atomic_fetch_add_explicit(a, 1, {RELAXED}); else {second}"
    result = check(desk, launch, body, output=f"forall ({term} >= 0)")
    assert result["status"] == "pass"
    assert states(result) == {(value,) for value in values}


def test_a_race_is_confirmed_without_commuting_updates(desk: Desk) -> None:
    """In one order of the updates the fences synchronise, and in the other they do not."""
    fence = (
        "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);"
    )
    update = f"atomic_fetch_add_explicit(a, 1, {RELAXED});"
    body = f"d[id] = 1; {fence} {update} {fence} out[id] = d[1 - id];"
    result = check(desk, "global=2 local=1", body, output="forall (out[0] == 1 or out[1] == 1)")
    assert races(result)
    assert result["condition"]["holds"] is True


def test_outcomes_of_independent_groups_multiply(desk: Desk) -> None:
    body = """local int next; if (lid == 0) next = 0; barrier(CLK_LOCAL_MEM_FENCE);
              int ticket = atomic_inc(&next); out[id] = ticket;
              if (lid == 0) atomic_add(d, ticket);"""
    result = check(desk, "global=40 local=2", body, output="forall (d[0] <= 20 and out[0] <= 1)")
    assert (result["status"], result["executions"]) == ("pass", 2**20)
    assert len(result["outcomes"]) == 40


def test_a_race_between_the_first_and_last_of_many_groups_is_found(desk: Desk) -> None:
    body = "out[id] = id; if (id == 4095) d[0] = out[0];"
    one, several = (check(desk, "global=4096 local=16", body, "--threads", n) for n in (1, 4))
    assert [race["cause"] for race in races(one)] == ["different_work_groups"]
    assert one == several


def test_a_buffer_that_only_the_last_item_writes_is_watched(desk: Desk) -> None:
    result = check(desk, "global=256 local=64", "out[id] = d[0]; if (id == 255) d[0] = 1;")
    assert [race["element"] for race in races(result)] == ["d[0]"]


def test_neighbouring_bytes_are_separate_until_they_overlap(desk: Desk) -> None:
    own_byte = "((global char *)d)[id] = id + 1;"
    result = check(desk, "global=4 local=2", own_byte, output="forall (d[0] == 0x04030201)")
    assert result["status"] == "pass"
    assert races(check(desk, "global=4 local=2", own_byte + " out[id] = d[0];"))


def test_a_racy_read_takes_every_source(desk: Desk) -> None:
    body = "if (id == 0) { d[0] = 1; d[0] = 2; } else out[0] = d[0];"
    result = check(desk, "global=2 local=2", body, output="forall (out[0] >= 0)")
    assert (result["complete"], states(result)) == (True, {(0,), (1,), (2,)})


def test_this_search_alone_never_passes_an_allowed_race_in_a_large_launch(desk: Desk) -> None:
    alone = ("--engine", "explore", "--no-batches")
    small, large = (
        check(desk, launch, "d[0] = 1;", *alone, head="// @Allow: data_race d")
        for launch in ("global=3 local=3", "global=1024 local=64")
    )
    assert (small["status"], large["status"]) == ("pass", "incomplete")
    assert races(small)[0]["same_value"] and races(small)[0]["same_sub_group"]


def test_many_items_may_wait_for_one_flag(desk: Desk) -> None:
    body = f"""if (id == 99) {{ d[0] = 7; atomic_store_explicit(a, 1, {RELEASE}); }}
               while (atomic_load_explicit(a, {ACQUIRE}) == 0) {{}}
               out[id] = d[0];"""
    result = check(desk, "global=100 local=10", body, output="forall (out[0] == 7)")
    assert (result["status"], result["executions"]) == ("pass", 1)


@pytest.mark.parametrize(
    "take",
    [
        f"while (atomic_exchange_explicit(a, 1, {ACQUIRE})) {{}}",
        "for (int e = 0; !atomic_compare_exchange_weak_explicit(a, &e, 1, memory_order_acquire,"
        f" {RELAXED}); e = 0) {{}}",
        f"do while (atomic_load_explicit(a, {RELAXED})) {{}}"
        f" while (atomic_exchange_explicit(a, 1, {ACQUIRE}));",
    ],
)
def test_locks_need_no_bound(desk: Desk, take: str) -> None:
    body = f"{take} d[0] += 1; atomic_store_explicit(a, 0, {RELEASE});"
    assert check(desk, "global=3 local=1", body, output="forall (d[0] == 3)")["status"] == "pass"
    never_released = check(desk, "global=2 local=1", f"{take} d[0] += 1;")
    assert finding_kinds(never_released) == {"deadlock"}


def test_a_race_in_a_failed_turn_is_found(desk: Desk) -> None:
    body = f"""if (id == 0) {{ d[0] = 1; atomic_store_explicit(a, 1, {RELEASE}); }}
               else {{ int seen = 0; while (!atomic_load_explicit(a, {ACQUIRE})) seen = d[0]; }}"""
    assert finding_kinds(check(desk, "global=2 local=1", body)) == {"data_race"}


def test_a_failed_turn_that_writes_races_with_what_follows_the_loop(desk: Desk) -> None:
    body = f"""volatile global int *flag = d;
        if (id == 0) {{ while (!atomic_cmpxchg(flag, 0, 0)) {{}}
                        atomic_store_explicit(a, 1, {RELAXED}); }}
        else if (id == 1) {{ atomic_xchg(flag, 1); atomic_store_explicit(a + 1, 1, {RELEASE}); }}
        else if (atomic_load_explicit(a + 1, {ACQUIRE}) && atomic_load_explicit(a, {RELAXED}))
            d[1] = *flag;"""
    assert finding_kinds(check(desk, "global=3 local=1", body)) == {"data_race"}


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
def test_a_filter_keeps_the_race_of_a_failed_turn(desk: Desk, engine: str) -> None:
    body = f"""if (id == 0) {{ *(volatile global int *)a = 0;
                               atomic_store_explicit(a, 1, {RELEASE}); }}
               else {{ while (!atomic_load_explicit(a, {ACQUIRE})) {{}} d[0] = 1; }}"""
    launch = "global=2 local=1\n// @Filter: d[0] == 1"
    assert finding_kinds(check(desk, launch, body, "--engine", engine)) == {"data_race"}


def test_polling_a_plain_flag_is_a_race_and_no_deadlock(desk: Desk) -> None:
    body = "if (id == 1) d[0] = 1; else while (((volatile global int *)d)[0] == 0) {}"
    assert finding_kinds(check(desk, "global=2 local=1", body)) == {"data_race"}


def test_a_loop_that_counts_while_it_polls_is_incomplete(desk: Desk) -> None:
    body = f"""if (id == 1) atomic_store_explicit(a, 1, {RELAXED});
               else {{ int n = 0; while (!atomic_load_explicit(a, {RELAXED})) n++; out[0] = n; }}"""
    assert check(desk, "global=2 local=1", body, "--timeout", 1)["status"] == "incomplete"


@pytest.mark.parametrize(("order", "outcomes"), [("seq_cst", 3), ("relaxed", 4)])
def test_store_buffering(desk: Desk, order: str, outcomes: int) -> None:
    body = f"""atomic_store_explicit(a + id, 1, memory_order_{order});
               out[id] = atomic_load_explicit(a + 1 - id, memory_order_{order});"""
    result = check(desk, "global=2 local=1", body, output="forall (out[0] <= 1 and out[1] <= 1)")
    assert len(result["outcomes"]) == outcomes


def test_two_atomics_with_the_same_registers_are_no_wait(desk: Desk) -> None:
    """The states at the two differ only in their places and in the kind of access."""
    source = """// @Launch: global=2 local=2
// @Input: keys = zeros(2)
kernel void k(global const uint *keys) {
  local int table[4];
  uint l = get_local_id(0), g = get_global_id(0);
  if (l == 0) for (int i = 0; i < 4; i++) table[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint key = keys[g], slot = key * 7 % 1;
  for (uint i = 0; i < 4; i++) {
    if ((atomic_or(&table[slot], 0) ?: atomic_cmpxchg(&table[slot], 0, key)) == 0) break;
    slot = (slot + i + 1) & 3;
  }
}
"""
    (result,) = desk.report(desk.save("k.cl", source), "--no-batches")["results"]
    assert result["status"] == "pass"


@pytest.mark.not_under_tsan
def test_too_many_executions_are_said_so_with_a_launch_that_finishes(desk: Desk) -> None:
    options = ("--engine", "explore", "--no-batches", "--timeout", 20)
    result = check(desk, "global=1000 local=100", "out[atomic_inc(d)] = id;", *options)
    assert result["status"] == "incomplete"
    assert "random schedules" in result["limit"]["message"]
    assert "--global" in result["limit"]["message"]


def test_a_race_that_needs_a_distant_schedule_is_found_among_too_many(desk: Desk) -> None:
    body = "if (atomic_inc(d) < 500 && id >= 900) out[0] = id;"
    assert races(check(desk, "global=1000 local=100", body))


def flag_passing(release: str, acquire: str) -> str:
    return f"""if (id == 0) {{ d[0] = 1; atomic_store_explicit(a, 1, {release}); }}
               if (id == 1 && atomic_load_explicit(a, {acquire})) out[0] = d[0];"""


@pytest.mark.parametrize(
    ("launch", "body", "cause"),
    [
        ("global=2 local=2", "d[id] = 1; out[id] = d[1 - id];", "no_barrier"),
        (
            "global=2 local=2",
            "d[id] = 1; barrier(CLK_LOCAL_MEM_FENCE); out[id] = d[1 - id];",
            "barrier_region",
        ),
        (
            "global=2 local=1",
            "d[id] = 1; barrier(CLK_GLOBAL_MEM_FENCE); out[id] = d[1 - id];",
            "different_work_groups",
        ),
        (
            "global=2 local=2 subgroup=1",
            "d[id] = 1; sub_group_barrier(CLK_GLOBAL_MEM_FENCE); out[id] = d[1 - id];",
            "narrow_scope",
        ),
        ("global=2 local=1", flag_passing(RELEASE, RELAXED), "relaxed_order"),
        (
            "global=2 local=1",
            flag_passing("memory_order_release, memory_scope_work_group", ACQUIRE),
            "narrow_scope",
        ),
    ],
)
def test_a_race_says_why(desk: Desk, launch: str, body: str, cause: str) -> None:
    on_data = [race for race in races(check(desk, launch, body)) if race["location"] == "d"]
    assert {race["cause"] for race in on_data} == {cause}
    assert all(race["why"] and race["fix"] and race["witness"]["edges"] for race in on_data)


def test_barriers_reached_through_different_calls_diverge(desk: Desk) -> None:
    head = "void meet(void) { barrier(CLK_LOCAL_MEM_FENCE); }"
    result = check(desk, "global=2 local=2", "if (id) meet();\nelse meet();", head=head)
    assert finding_kinds(result) == {"barrier_divergence"}


def test_updates_between_fences_order_other_atomics(desk: Desk) -> None:
    fence = (
        "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);"
    )
    body = f"""atomic_store_explicit(a + id, 1, {RELAXED}); {fence}
               atomic_fetch_add_explicit(a + 2, 1, {RELAXED}); {fence}
               out[id] = atomic_load_explicit(a + 1 - id, {RELAXED});"""
    result = check(desk, "global=2 local=1", body, output="forall (out[0] == 1 or out[1] == 1)")
    assert result["status"] == "pass"


def test_a_failed_turn_races_with_what_follows_the_loop(desk: Desk) -> None:
    body = f"""int seen = 0;
               if (id == 0) {{ atomic_store_explicit(a, 1, {RELAXED});
                               if (atomic_load_explicit(a + 1, {RELAXED})) d[0] = 1; }}
               else {{ while (!atomic_load_explicit(a, {RELAXED})) seen = d[0];
                       atomic_store_explicit(a + 1, 1, {RELAXED}); }}"""
    assert finding_kinds(check(desk, "global=2 local=2", body)) == {"data_race"}


def test_a_read_that_is_put_off_races_with_a_plain_write(desk: Desk) -> None:
    body = """if (id == 0) out[0] = atomic_fetch_max(a, 1);
              else { while (atomic_exchange(a, 1)) {} *(global int *)a = 1; }"""
    assert finding_kinds(check(desk, "global=2 local=2", body)) == {"data_race", "deadlock"}
