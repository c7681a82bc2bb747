"""The general search on kernels, where it has no other search to agree with."""

from pathlib import Path

import pytest

from support.checker_cli import Checker, Json, finding_kinds
from support.litmus_text import states

MODELS = ["opencl", "opencl-paa", "ropencl", "opencl-phased", "sc"]

HISTOGRAM = """\
// @Launch: global=4 local=2
// @Input: values = {0, 1, 1, 1}, bins = zeros(2)
// @Output: forall (bins[0] == 1 and bins[1] == 3)
kernel void histogram(global const uint *values, global uint *bins) {
  local uint counts[2];
  size_t id = get_local_id(0);
  counts[id] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&counts[values[get_global_id(0)]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&bins[id], counts[id]);
}
"""


class Bench:
    def __init__(self, phasecheck: Checker, folder: Path) -> None:
        self.phasecheck = phasecheck
        self.file = folder / "kernel.cl"

    def report(self, command: str, text: str, *args: object) -> Json:
        self.file.write_text(text)
        return self.phasecheck.report(command, "--engine", "enumerate", *args, self.file)

    def check(self, body: str, *args: object, launch: str = "global=2 local=2") -> Json:
        """Checks a kernel that has `g` and `id`. Its outcomes are g[0] and g[1]."""
        text = (
            f"// @Options: -cl-std=CL2.0\n// @Launch: {launch}\n// @Input: g = zeros(4)\n"
            "// @Output: exists (g[0] == 0 or g[1] == 0 or g[0] != 0)\n"
            f"kernel void k(global int *g) {{ int id = get_global_id(0);\n{body}\n}}\n"
        )
        result: Json = self.report("check", text, *args)["results"][0]
        return result


@pytest.fixture
def bench(phasecheck: Checker, tmp_path: Path) -> Bench:
    return Bench(phasecheck, tmp_path)


def test_phases_have_a_meaning_only_with_atomicity_per_access(bench: Bench) -> None:
    report = bench.report("check", HISTOGRAM, "--model", ",".join(MODELS))
    per_location, *others = report["results"]
    (finding,) = per_location["findings"]
    assert (finding["kind"], finding["location"]) == ("mixed_atomicity", "counts")
    assert [access["line"] for access in finding["accesses"]] == [7, 9]
    for result in others:
        assert result["status"] == "pass"
        (entry,) = result["phases"]
        assert (entry["location"], entry["phased"]) == ("counts", True)
        assert [phase["kind"] for phase in entry["phases"]] == ["plain", "atomic", "plain"]


def test_a_diff_names_the_axioms(bench: Bench) -> None:
    (diff,) = bench.report("diff", HISTOGRAM, "--model", "opencl,opencl-paa")["diffs"]
    assert diff["same"] is False
    assert diff["findings"] == {"opencl": ["mixed_atomicity"], "opencl-paa": []}
    (only,) = diff["only"]["opencl-paa"]
    assert only["state"] == {"bins[0]": 1, "bins[1]": 3}
    assert only["forbidden_by"] == ["Visibility"]


@pytest.mark.parametrize(("model", "allowed"), [("opencl", True), ("opencl-phased", False)])
def test_load_buffering_is_up_to_the_model(bench: Bench, model: str, allowed: bool) -> None:
    body = """global atomic_int *x = (global atomic_int *)g + 2;
        g[id] = atomic_load_explicit(x + id, memory_order_relaxed);
        atomic_store_explicit(x + !id, 1, memory_order_relaxed);"""
    assert ((1, 1) in states(bench.check(body, "--model", model))) == allowed


def test_a_users_model_flags_and_sees_dependencies(bench: Bench, tmp_path: Path) -> None:
    model = tmp_path / "flows.cat"
    model.write_text('"Flows"\nacyclic po | rf | co | fr as SC\nflag ~empty data as flows\n')
    result = bench.check("if (id) g[0] = 1;\nelse g[1] = min(g[0], 5);", "--model", model)
    assert [(f["kind"], f["name"], f["location"]) for f in result["findings"]] == [
        ("flag", "flows", "g")
    ]


def test_a_race_names_items_elements_and_calls(bench: Bench) -> None:
    text = """\
// @Launch: global=1,2 local=1,2
// @Input: cells = zeros(2)
// @Allow: data_race cells
typedef struct { int key; int count; } cell;
void mark(global cell *c) { c->count = 7; }
kernel void k(global cell *cells) {
  mark(cells + 1);
}
"""
    (result,) = bench.report("check", text)["results"]
    (race,) = result["findings"]
    assert result["status"] == "pass"
    assert (race["location"], race["element"]) == ("cells", "cells[1].count")
    assert race["allowed"] and race["same_value"] and race["same_sub_group"]
    assert [access["thread"] for access in race["accesses"]] == ["item (0,0)", "item (0,1)"]
    stack = race["accesses"][0]["stack"]
    assert [(frame["function"], frame["line"]) for frame in stack] == [("mark", 5), ("k", 7)]


def test_an_atomic_stays_whole_where_bytes_split_it(bench: Bench) -> None:
    body = """((global uchar *)g)[id] = 0xff;
        barrier(CLK_GLOBAL_MEM_FENCE);
        int old = atomic_add(g, id + 1);
        if (id) g[1] = old;"""
    result = bench.check(body)
    assert (result["status"], states(result)) == ("pass", {(0x10002, 0xFFFF), (0x10002, 0x10000)})


def test_a_loop_on_shared_values_needs_no_bound(bench: Bench) -> None:
    body = """if (id == 0) g[0] = 9;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (id == 1) for (int i = 0; i < g[0]; i++) g[1] += i;"""
    result = bench.check(body)
    assert (result["status"], states(result)) == ("pass", {(9, 36)})


def test_a_loop_that_can_always_go_on_is_incomplete_and_keeps_its_race(bench: Bench) -> None:
    body = """g[1] = id;
        int turns = 0;
        if (id) atomic_xchg(g, 1);
        else while (atomic_load((global atomic_int *)g) == 0) turns++;
        g[2 + id] = turns;"""
    result = bench.check(body, "--max-events", 24)
    assert (result["complete"], result["limit"]["kind"]) == (False, "size")
    assert finding_kinds(result) == {"data_race"}


def test_a_race_that_needs_a_failed_turn_and_what_follows(bench: Bench) -> None:
    body = """global atomic_int *flags = (global atomic_int *)g;
        if (id) {
          while (!atomic_load_explicit(flags, memory_order_relaxed)) id = 1 | g[2] & 0;
          atomic_store_explicit(flags + 1, 1, memory_order_relaxed);
        } else {
          atomic_store_explicit(flags, 1, memory_order_relaxed);
          if (atomic_load_explicit(flags + 1, memory_order_relaxed)) g[2] = 1;
        }"""
    result = bench.check(body)
    assert (result["complete"], finding_kinds(result)) == (True, {"data_race"})


@pytest.mark.parametrize(
    ("body", "kind", "location"),
    [
        ("while (atomic_or(g, 0) == 0);", "deadlock", "g"),
        ("while (1);", "deadlock", None),
        ("for (int i = 0; i < 2; i++) if (i == id) barrier(0);", "barrier_divergence", None),
        ("g[3 + atomic_inc(g)] = 1;", "out_of_bounds", "g"),
        ("int p[2]; p[0] = 1; g[id] = p[atomic_inc(g + 3)];", "uninitialized_read", "p"),
        (
            "local int l[2]; if (id) l[1] = 1; barrier(CLK_LOCAL_MEM_FENCE); g[id] = l[id];",
            "uninitialized_read",
            "l",
        ),
    ],
)
def test_faults(bench: Bench, body: str, kind: str, location: str | None) -> None:
    result = bench.check(body, "--model", "opencl-paa")
    assert result["complete"]
    assert [(f["kind"], f["location"]) for f in result["findings"]] == [(kind, location)]


@pytest.mark.parametrize("waits", [True, False])
def test_only_a_wait_orders_a_copy(bench: Bench, waits: bool) -> None:
    body = f"""local int row[2];
        row[id] = id + 5;
        barrier(CLK_LOCAL_MEM_FENCE);
        event_t done = async_work_group_copy(g, row, 2, 0);
        if ({int(waits)}) wait_group_events(1, &done);
        g[2 + id] = g[!id];"""
    result = bench.check(body, "--model", "opencl-paa")
    assert states(result) == {(5, 6)}
    assert finding_kinds(result) == (set() if waits else {"data_race", "unawaited_copy"})


def test_images(bench: Bench) -> None:
    text = """\
// @Options: -cl-std=CL2.0
// @Launch: global=2 local=2
// @Input: picture = image(2, 1, rgba32i, 3), out = zeros(2)
// @Output: forall (out[0] == 4 and out[1] == 3)
kernel void k(read_write image2d_t picture, global int *out) {
  int id = get_global_id(0);
  write_imagei(picture, (int2)(id, 0), read_imagei(picture, (int2)(id, 0)) + id);
  barrier(CLK_IMAGE_MEM_FENCE);
  out[id] = read_imagei(picture, (int2)(!id, 0)).z;
}
"""
    assert bench.report("check", text, "--model", "opencl")["results"][0]["status"] == "pass"
    racy = text.replace("barrier(CLK_IMAGE_MEM_FENCE);", "")
    assert finding_kinds(bench.report("check", racy)["results"][0]) == {"data_race"}


@pytest.mark.parametrize(
    ("statement", "status"),
    [
        ("if (id) g[2] = g[0] + 1;", "pass"),
        ("if (g[!id] == 777) g[2] = 1;", "incomplete"),
        ("atomic_cmpxchg(g + 2, g[!id], 5);", "incomplete"),
    ],
)
def test_a_guess_is_followed_through_shared_memory(
    bench: Bench, statement: str, status: str
) -> None:
    text = f"""\
// @Launch: global=2 local=2
// @Input: g = zeros(4)
// @Output: forall (g[3] == 0)
kernel void k(global int *g, int guessed) {{
  int id = get_global_id(0);
  g[id] = guessed;
  barrier(CLK_GLOBAL_MEM_FENCE);
  {statement}
}}
"""
    assert bench.report("check", text)["results"][0]["status"] == status


def test_a_large_launch_points_to_the_fast_search(bench: Bench) -> None:
    result = bench.check("atomic_inc(g);", "--model", "opencl", launch="global=4096 local=64")
    assert (result["status"], result["limit"]["kind"]) == ("incomplete", "size")
    assert "opencl-phased" in result["limit"]["message"]


def test_threads_do_not_change_the_report(bench: Bench) -> None:
    body = "int t = atomic_inc(g); g[1 + t / 2] = id; atomic_max(g + 3, t);"
    one, three = (bench.check(body, "--threads", n, launch="global=4 local=2") for n in (1, 3))
    assert one["complete"] and one["findings"]
    assert one == three
