"""Serial runs reach the end of a launch with too many executions, and find faults there."""

import pytest

from support.checker_cli import Json, finding_kinds, races
from support.litmus_text import Desk

HEAD = """
#define AT(order) memory_order_##order, memory_scope_device
#define TICKET(order) atomic_fetch_add_explicit(a, 1, AT(order))
#define LOAD(p, order) atomic_load_explicit(p, AT(order))
#define STORE(p, value, order) atomic_store_explicit(p, value, AT(order))
#define FENCE(order) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, AT(order))
#define COUNTER ((global int *)a)
"""
ITEMS = 4096


def check(desk: Desk, body: str, *options: object, items: int = ITEMS, head: str = "") -> Json:
    source = (
        f"// @Launch: global={items} local={64 if items == ITEMS else 256}\n"
        f"// @Input: a = zeros({items}), d = zeros({items}), out = zeros(4)\n"
        f"{head}\n{HEAD}"
        "kernel void k(global atomic_int *a, global int *d, global int *out) {\n"
        "  int id = get_global_id(0), lid = get_local_id(0), n = get_global_size(0);\n"
        "  int group = get_group_id(0), groups = get_num_groups(0);\n"
        f"{body}\n}}\n"
    )
    file = desk.save("k.cl", source)
    (result,) = desk.checker.document("check", file, *options, cwd=desk.folder)["results"]
    assert result["status"] != "error", result["error"]
    return result


def faults(result: Json) -> set[tuple[str, str]]:
    return {(f["kind"], f["location"]) for f in result["findings"] if not f.get("allowed")}


SUM = "for (int i = 0; i < n; i++) out[0] += d[i];"
RETRY = """int seen = FIRST, old;
           do { old = seen; seen = atomic_cmpxchg(COUNTER, old, old + 1); } while (seen != old);"""
LATE = {
    "last ticket": ("d[TICKET(relaxed) + 1] = 1;", "out_of_bounds", "d"),
    "shared ticket": ("d[min(TICKET(relaxed), n - 2)] = 1;", "data_race", "d"),
    "one release is missing": (
        f"d[id] = 1; if ((id == n - 9 ? TICKET(acquire) : TICKET(acq_rel)) == n - 1) {SUM}",
        "data_race",
        "d",
    ),
    "read past the sums": (
        "d[id] = 1; if (TICKET(acq_rel) == n - 1) for (int i = 0; i <= n; i++) out[0] += d[i];",
        "out_of_bounds",
        "d",
    ),
    "plain read beside a retry": (
        RETRY.replace("FIRST", "0") + "if (id == n - 1) out[0] = *COUNTER;",
        "data_race",
        "a",
    ),
    "plain first read": (RETRY.replace("FIRST", "id == n - 1 ? *COUNTER : 0"), "data_race", "a"),
    "queue past its end": (
        "for (int i; (i = TICKET(relaxed)) <= n;) d[i] = 1;",
        "out_of_bounds",
        "d",
    ),
    "two tasks of a queue": (
        "for (int i; (i = TICKET(relaxed)) < n;) d[min(i, n - 2)] = 1;",
        "data_race",
        "d",
    ),
    "one key twice": (
        """int key = id == n - 1 ? 1 : id + 1, slot = (key - 1) / 2 * 2;
           for (int old; (old = atomic_cmpxchg(COUNTER + slot, 0, key)) && old != key;)
             slot = (slot + 1) % n;
           d[slot] = id;""",
        "data_race",
        "d",
    ),
    "last group first": (
        "if (TICKET(relaxed) == 0 && id == n - 1) d[n] = 1;",
        "out_of_bounds",
        "d",
    ),
    "lock that is kept": (
        """while (atomic_exchange_explicit(a, 1, AT(acquire))) {}
           if (++out[0] < n - 1) STORE(a, 0, release);""",
        "deadlock",
        "a",
    ),
}


@pytest.mark.parametrize("name", LATE)
def test_a_fault_that_shows_late_is_found(desk: Desk, name: str) -> None:
    body, kind, location = LATE[name]
    result = check(desk, body, *(["--no-batches"] if kind == "deadlock" else []))
    assert (result["status"], faults(result)) == ("fail", {(kind, location)})


@pytest.mark.release_only
@pytest.mark.parametrize("name", ["read past the sums", "plain first read"])
def test_a_million_contending_atomics_fit_in_a_gibibyte(desk: Desk, name: str) -> None:
    body, kind, location = LATE[name]
    result = check(desk, body, "--memory", 1024, "--timeout", 600, items=1 << 20)
    assert (faults(result), result["limit"]["kind"]) == ({(kind, location)}, "race")


ORDERED = {
    "updates": f"d[id] = 1; if (TICKET(acq_rel) == n - 1) {SUM}",
    "fences": "d[id] = 1; FENCE(release);"
    f"if (TICKET(relaxed) == n - 1) {{ FENCE(acquire); {SUM} }}",
    "two counters": f"""d[id] = 1;
        if (atomic_fetch_add_explicit(a + 1 + group, 1, AT(acq_rel)) == n / groups - 1 &&
            TICKET(acq_rel) == groups - 1) {SUM}""",
    "barrier": f"""d[id] = 1; atomic_fetch_add_explicit(a + 1, LOAD(a + 1, relaxed), AT(relaxed));
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (lid == 0 && TICKET(acq_rel) == groups - 1) {SUM}""",
    "lock": """while (atomic_exchange_explicit(a, 1, AT(acquire))) {}
        out[0]++; STORE(a, 0, release);""",
    "relay": """int t = TICKET(relaxed);
        while (t > 0 && !LOAD(a + t, acquire)) {}
        out[0]++;
        if (t < n - 1) STORE(a + t + 1, 1, release);""",
}


@pytest.mark.parametrize("name", ORDERED)
def test_accesses_that_are_ordered_do_not_race(desk: Desk, name: str) -> None:
    """The false condition ends the search, and shows that a run came to its end."""
    head = f"// @Output: forall (out[0] != {ITEMS})"
    result = check(desk, ORDERED[name], "--no-batches", "--merge-states", "never", head=head)
    assert (result["status"], finding_kinds(result)) == ("fail", set())
    assert [outcome["state"] for outcome in result["outcomes"]] == [{"out[0]": ITEMS}]


def test_a_table_that_is_one_slot_short_is_a_deadlock(desk: Desk) -> None:
    body = """int slot = id % (n - 1);
    while (atomic_cmpxchg(&COUNTER[slot], 0, id + 1) != 0)
      slot = (slot + 1) % (n - 1);"""
    assert faults(check(desk, body)) == {("deadlock", "a")}


def test_a_lost_update_refutes_the_condition(desk: Desk) -> None:
    head = f"// @Output: forall (a[0] == {ITEMS})"
    result = check(desk, "STORE(a, LOAD(a, relaxed) + 1, relaxed);", head=head)
    assert (result["status"], result["condition"]["holds"]) == ("fail", False)


def test_a_late_race_keeps_its_cause(desk: Desk) -> None:
    body = f"d[id] = 1; if (TICKET(relaxed) == n - 1) {SUM}"
    one, several = (check(desk, body, "--threads", count) for count in (1, 4))
    assert "memory_order_acq_rel" in races(one)[0]["fix"]
    assert one == several


def test_an_allowed_race_hides_no_other(desk: Desk) -> None:
    body = "out[0] = 1; d[min(TICKET(relaxed), n - 2)] = 1;"
    result = check(desk, body, head="// @Allow: data_race out")
    assert {(race["location"], race.get("allowed", False)) for race in races(result)} == {
        ("out", True),
        ("d", False),
    }


@pytest.mark.parametrize(
    ("condition", "status", "holds"),
    [
        ("forall (d[0] >= 0)", "incomplete", None),
        ("forall (d[0] == 0)", "fail", False),
        (f"exists (d[0] == {ITEMS - 1})", "incomplete", True),
    ],
)
def test_only_an_execution_settles_a_condition_that_varies(
    desk: Desk, condition: str, status: str, holds: bool | None
) -> None:
    result = check(desk, "d[TICKET(relaxed)] = id;", head=f"// @Output: {condition}")
    assert (result["status"], result["condition"]["holds"]) == (status, holds)
    assert result["limit"]["kind"] == "order" and "d[0]" in result["limit"]["message"]
    assert "d" in {entry["location"] for entry in result["varies"]}


def test_a_small_launch_gets_every_outcome_of_a_term_that_varies(desk: Desk) -> None:
    body = "if (id < 3) d[TICKET(relaxed)] = id;"
    result = check(desk, body, head="// @Output: forall (d[0] < 3)")
    assert (result["status"], len(result["outcomes"])) == ("pass", 3)
