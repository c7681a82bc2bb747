"""Kernels through a real server: the command line's results, and headers from the upload alone."""

import json

from support.cli_samples import PASSING, write_files
from support.service import tar_gz

TWO_KERNELS = """\
// @Launch: global=2 local=2
// @Input: x = zeros(2)
#include "value.h"
#include "helper.cl"
kernel void own(global int *x) { x[get_local_id(0)] = twice(VALUE); }
kernel void mixed(global int *x) { if (get_local_id(0)) x[0] = 1; else atomic_inc(x); }
"""
PROJECT = {
    "src/helper.cl": "int twice(int x) { return 2 * x; }\n",
    "src/k.cl": TWO_KERNELS,
    "include/value.h": "#define VALUE (BASE + 1)\n",
    "src/wrong.cl": "kernel void k() {\n  oops;\n}\n",
    "t.litmus": PASSING,
}


def test_a_project_gives_what_the_command_line_gives(server, phasecheck, tmp_path):
    files = {"project.tar.gz": tar_gz(PROJECT)}
    models = "opencl-phased,opencl"
    job = server.run(files, model=models, I="include", D="BASE=2", output="forall (x[1] < 7)")
    write_files(tmp_path, files)
    options = ("--model", models, "-Iinclude", "-DBASE=2", "--output=forall (x[1] < 7)")
    done = phasecheck.run("check", "--format=json", *options, *files, cwd=tmp_path)
    report = server.report(job)
    assert report == json.loads(done.stdout)
    assert [diff["name"] for diff in report["diffs"]][:3] == ["own", "mixed", None]
    assert report["results"][0]["outcomes"][0]["state"] == {"x[1]": 6}
    assert (job["skipped"], job["exit_code"]) == (2, done.returncode)
    assert server.results(job, limit=1) == report["results"]
    assert [diff["name"] for diff in server.diffs(job, finding="mixed_atomicity")] == ["mixed"]


def test_a_result_is_reused_only_with_the_same_headers(server):
    def run(value):
        files = {
            "k.cl": TWO_KERNELS,
            "helper.cl": PROJECT["src/helper.cl"],
            "value.h": f"#define VALUE {value}\n",
        }
        body = {
            "files": [{"name": name, "content": text} for name, text in files.items()],
            "options": {"kernel": "own", "global": [2], "input": ["x = {0, 0}"], "buffers": True},
        }
        job = server.wait(server.request("POST", "/v1/jobs", body).expect(202)["id"])
        [result] = server.results(job)
        assert (job["status"], job["skipped"]) == ("pass", 2)
        return result["buffers"]["x"][:2], result["cached"]

    assert [run(1), run(2), run(1)] == [("02", False), ("04", False), ("02", True)]


def test_a_contract_and_the_checks_reach_the_worker_and_the_cache_key(server):
    def run(**options):
        body = {
            "files": [{"name": "k.cl", "content": "kernel void k(int n) {}"}],
            "options": {"global": [1], "local": [1], "input": "n = 4", **options},
        }
        job = server.wait(server.request("POST", "/v1/jobs", body).expect(202)["id"])
        [result] = server.results(job)
        return result["status"] == "error" and result["error"]["kind"], result["cached"]

    assert run(requires="n > 0") == (False, False)
    assert run(requires=["n > 0", "n > 4"]) == ("contract", False)
    assert run(requires="n > 0", checks=["data_race", "deadlock"]) == (False, False)
    assert run(requires="n > 0", checks="deadlock,data_race") == (False, True)


def test_resident_groups_reach_the_worker_the_store_and_the_cache_key(server):
    text = """kernel void k(global int *n) { atomic_inc(n); while (atomic_or(n, 0) < 2); }"""

    def run(**options):
        launch = {"global": [2], "local": [1], "input": "n = {0}"}
        body = {"files": [{"name": "k.cl", "content": text}], "options": launch | options}
        job = server.wait(server.request("POST", "/v1/jobs", body).expect(202)["id"])
        [result] = server.results(job)
        return result["status"], result["resident"]["groups"], result["cached"]

    assert run() == ("pass", 2, False)
    assert [run(resident=1), run(resident=1)] == [("fail", 2, False), ("fail", 2, True)]


def test_lock_step_reaches_the_worker_the_store_and_the_cache_key(server):
    text = "kernel void k(global int *a) { a[get_local_id(0)] = a[1 - get_local_id(0)]; }"

    def run(**options):
        launch = {"global": [2], "local": [2], "subgroup": 2, "input": "a = {1, 2}"}
        body = {"files": [{"name": "k.cl", "content": text}], "options": launch | options}
        job = server.wait(server.request("POST", "/v1/jobs", body).expect(202)["id"])
        [result] = server.results(job)
        return result["status"], result["cached"]

    assumed = {"lock-step": True}
    assert [run(), run(**assumed), run(**assumed)] == [
        ("fail", False),
        ("pass", False),
        ("pass", True),
    ]


def test_a_report_has_the_notes_of_stored_results(server):
    text = """// @Launch: global=2 local=1
    // @Input: n = {0}, kept = zeros(2)
    kernel void pick(global int *n, global int *kept) { kept[atomic_inc(n)] = get_global_id(0); }
    kernel void meet(global int *n) { atomic_inc(n); while (atomic_or(n, 0) < 2); }"""
    job = server.run({"k.cl": text})
    report = server.request("GET", f"/v1/jobs/{job['id']}/report?format=text").expect(200)
    assert "kept may differ from run to run: which item gets which result of the atomic" in report
    assert "  2 work-groups must be resident at once" in report


def test_a_kernel_sees_only_its_upload(server, tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE 1\n")
    text = '#include "value.h"\nkernel void k(global int *x) { x[0] = VALUE; }\n'
    [result] = server.results(server.run({"k.cl": text}, I=tmp_path))
    assert (result["status"], result["error"]["line"]) == ("error", 1)


def test_a_job_with_no_kernel_at_all_is_no_pass(server):
    job = server.run({"a.tar.gz": tar_gz({"helper.cl": PROJECT["src/helper.cl"]})})
    assert (job["status"], job["skipped"], server.results(job)) == ("error", 1, [])
