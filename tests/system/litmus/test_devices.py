"""Litmus tests on PoCL, here and as jobs. No test depends on a weak outcome showing."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support.cli_samples import PASSING, message_passing, write_files
from support.paths import ROOT
from support.service import Lab, eventually

# The sanitizers would report on the driver's own code.
pytestmark = pytest.mark.release_only

STORE_BUFFERING = (ROOT / "tests/bench/store-buffering.litmus").read_text()
PHASES = """OPENCL phases
{ int a[2] = {3, 4}; n = 5; e = 7; }
P0@wg 0, dev 0 (local int* n, global int* a, global int* e, global atomic_int* f) {
  *n = *n + 1;
  B: barrier(CLK_LOCAL_MEM_FENCE);
  int r = atomic_fetch_add_explicit(n, 1, memory_order_relaxed, memory_scope_work_group);
  int won = atomic_compare_exchange_strong(f, e, 2);
}
P1@wg 0, dev 0 (local int* n, global int* a) {
  int i = 0;
  while (i < 2) { a[i] = a[i] * 2; i = i + 1; }
  B: barrier(CLK_LOCAL_MEM_FENCE);
  int r = atomic_fetch_sub_explicit(n, 3, memory_order_relaxed, memory_scope_work_group);
}
P2@wg 1, dev 0 (global atomic_int* f) { int r = atomic_exchange(f, 7); }
locations [0:r; 0:won; 1:r; 2:r; n; a; e; f;]
"""
# No load may read another thread's store.
ISOLATION = '"isolation"\nempty [~IW]; rfe as Isolation\n'


@pytest.fixture
def run(phasecheck, tmp_path):
    def one(text, *options):
        write_files(tmp_path, {"t.litmus": text, "isolation.cat": ISOLATION})
        words = ["run", "--runs", 20000, *options, "t.litmus"]
        [result] = phasecheck.document(*words, cwd=tmp_path)["results"]
        return result

    return one


@pytest.mark.parametrize("placement", ["same-sub-group", "same-group", "separate-groups"])
def test_observed_outcomes_lie_within_the_models(run, placement):
    result = run(STORE_BUFFERING, "--placement", placement)
    rows = result["observed"]["outcomes"]
    assert (result["status"], result["observed"]["placement"]) == ("pass", placement)
    assert [row["state"] for row in rows] == [each["state"] for each in result["outcomes"]]
    assert sum(row["runs"] for row in rows) == 20000


def test_barriers_local_memory_arrays_and_loops(run):
    result = run(PHASES, "--bound", 3, "--model", "opencl-phased")
    assert (result["status"], result["observed"]["unfinished"]) == ("pass", 0)


@pytest.mark.parametrize(("standard", "atomics"), [("CL3.0", "explicit"), ("CL1.2", "legacy")])
def test_each_update_computes_what_the_model_does(run, standard, atomics):
    steps = {"exchange": 6, "fetch_add": 9, "fetch_sub": 2, "fetch_xor": 7, "fetch_or": 3}
    body = "".join(
        f"int r{i} = atomic_{name}_explicit(x, {operand}, memory_order_relaxed);\n"
        for i, (name, operand) in enumerate((steps | {"fetch_and": 14}).items())
    )
    terms = "locations [0:r1; 0:r2; 0:r3; 0:r4; 0:r5; x;]"
    text = f"OPENCL t\nP0@wg 0, dev 0 (global atomic_int* x) {{\n{body}}}\n{terms}\n"
    observed = run(text, "--cl-std", standard)["observed"]
    [row] = observed["outcomes"]
    assert (observed["atomics"], row["runs"]) == (atomics, 20000)
    assert list(row["state"].values()) == [6, 15, 13, 10, 11, 10]


def test_a_forbidden_outcome_fails(run):
    result = run(STORE_BUFFERING, "--model", "isolation.cat", "--placement", "same-group")
    [finding] = result["findings"]
    rows = result["observed"]["outcomes"]
    assert (result["status"], finding["kind"]) == ("fail", "forbidden_outcome")
    assert finding["count"] == sum(row["runs"] for row in rows if row["allowed"] is False) > 0


def test_a_race_or_an_endless_wait_is_no_pass(run):
    racy = run(STORE_BUFFERING.replace("atomic_load_explicit(y, memory_order_relaxed)", "*y"))
    assert (racy["status"], racy["limit"]["kind"]) == ("incomplete", "race")
    waits = "OPENCL t\nP0@wg 0, dev 0 (global atomic_int* f) { while (atomic_load(f) == 0) {} }\n"
    endless = run(waits)
    assert (endless["status"], endless["observed"]["unfinished"]) == ("incomplete", 20000)


def test_legacy_atomics_are_only_relaxed(run):
    relaxed = run(STORE_BUFFERING, "--cl-std", "CL1.2")
    assert (relaxed["status"], relaxed["observed"]["atomics"]) == ("pass", "legacy")
    ordered = run(message_passing("release"), "--cl-std", "CL1.2")
    assert "cannot express memory_order_" in ordered["error"]["message"]


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("C t\nP0 (int* x) { *x = 1; }\n", [], "translate --to opencl"),
        (PHASES, ["--placement", "separate-groups"], "that two work-groups use"),
        (PHASES.replace("B: b", "if (1) B: b"), [], "a barrier in a branch"),
        (STORE_BUFFERING, ["--device", "no such thing"], "no OpenCL device is"),
    ],
    ids=["dialect", "local", "barrier", "device"],
)
def test_what_cannot_run_is_named(run, text, options, words):
    assert words in run(text, *options)["error"]["message"]


def test_a_machine_with_no_driver_says_so(run, monkeypatch, tmp_path):
    (tmp_path / "vendors").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "vendors"))
    assert "has no OpenCL device" in run(STORE_BUFFERING)["error"]["message"]


def test_a_task_goes_to_a_worker_that_can_run_it(lab, phasecheck, tmp_path):
    server = lab.server("--workers", 0)
    files = {"sb.litmus": STORE_BUFFERING}
    lab.worker(server, env={"PHASECHECK_DEVICES": "none"})
    waiting = server.submit(files, device="any", runs=100)
    eventually(lambda: [each["need"] for each in server.job(waiting)["waiting_for"]] == ["device"])

    lab.worker(server, env={"PHASECHECK_DEVICES": ""})
    [able] = eventually(
        lambda: [each for each in server.get("/v1/workers")["workers"] if each["devices"]] or None
    )
    assert {"clang", "glslang", "device"} <= set(able["abilities"])
    assert server.wait(waiting)["status"] == "pass"
    many = {f"{number}.litmus": STORE_BUFFERING for number in range(4)}
    for _ in range(2):
        results = server.results(server.run(many, device="any", runs=1000))
        assert [(each["status"], each["cached"]) for each in results] == [("pass", False)] * 4
        assert results[0]["observed"]["device"] in able["devices"]
    assert server.run({"plain.litmus": PASSING})["status"] == "pass"

    write_files(tmp_path, files)
    words = ["run", "--runs", 1000, "sb.litmus", "--server", f"http://{server.address}"]
    assert "1000 runs on " in phasecheck.run(*words, cwd=tmp_path).stdout


def test_a_named_device_goes_to_the_worker_that_has_it(lab):
    server = lab.server("--workers", 0, "--max-worker-wait", 0)
    for drivers in ("basic", "pthread pthread"):
        lab.worker(server, env={"PHASECHECK_DEVICES": "", "POCL_DEVICES": drivers})
    eventually(lambda: len(server.get("/v1/workers")["workers"]) == 2 or None)
    many = {f"{number}.litmus": STORE_BUFFERING for number in range(4)}

    for wanted, driver in (("BASIC", "basic"), ("pthread", "pthread"), ("1", "pthread")):
        results = server.results(server.run(many, device=wanted, runs=100))
        assert [each["observed"]["device"].split("-")[0] for each in results] == [driver] * 4
    for wanted in ("2", "9" * 30, "it's 100%"):
        refused = server.results(server.run(many, device=wanted))
        assert {each["error"]["message"].split(", and")[0] for each in refused} == {
            f"no connected worker can run this: it needs an OpenCL device that is '{wanted}'"
        }


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start another user's process")
def test_a_worker_that_is_not_root_and_has_no_home_keeps_its_device(lab, bin_dir):
    lab.admin("key", "create", "nodes", "--out", lab.folder / "worker.key")
    server = lab.server("--workers", 0)
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        for path in (bin_dir / "phasecheck-worker", lab.folder / "worker.key"):
            shutil.chown(shutil.copy(path, folder), "nobody")
        shutil.chown(folder, "nobody")
        before = set(folder.iterdir())
        theirs = Lab(folder, lab.folder / "nobody")
        theirs.folder.mkdir()
        with theirs.cleanup:
            env = {"PHASECHECK_DEVICES": "", "HOME": "/nonexistent", "TMPDIR": name}
            key = ("--key", folder / "worker.key")
            theirs.worker(server, 1, *key, env=env, user="nobody", cwd="/")
            [worker] = eventually(lambda: server.get("/v1/workers")["workers"])
            assert "device" in worker["abilities"]
            job = server.run({"sb.litmus": STORE_BUFFERING}, device="any", runs=100)
            assert job["status"] == "pass"
        assert set(folder.iterdir()) == before


def test_a_worker_with_no_device_says_why(lab, tmp_path):
    (tmp_path / "vendors").mkdir()
    env = {"PHASECHECK_DEVICES": "", "OCL_ICD_VENDORS": str(tmp_path / "vendors")}
    server = lab.server(env=env)
    eventually(lambda: server.get("/v1/workers")["workers"])
    assert "takes no device jobs: this machine has no OpenCL device" in server.log()
