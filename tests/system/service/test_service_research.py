"""Refinements, laws and generated suites as jobs: the service says what the command line says."""

import pytest

from support.cli_samples import message_passing, write_files
from support.paths import ROOT

RESTRICT = ROOT / "docs/examples/restrict-across-barrier.cl"
KERNEL = """#include "n.h"
// @Launch: global=2 local=2
// @Input: out = zeros(2)
kernel void k(global int *out) { out[get_global_id(0)] = N; }
"""
TREE = {
    "old/mp.litmus": message_passing("release"),
    "new/mp.litmus": message_passing("relaxed"),
    "old/k.cl": KERNEL,
    "new/k.cl": KERNEL,
    "old/n.h": "#define N 1\n",
    "new/n.h": "#define N 2\n",
    "restrict.cl": RESTRICT.read_text(),
    "mine.cat": "acyclic po | rf\n",
}


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("refine old new", 1),
        ("refine new/mp.litmus old/mp.litmus --model opencl-paa,sc", 0),
        ("refine restrict.cl --passes mem2reg,gvn", 1),
        ("laws --model opencl,mine.cat --law soundness --size 2 --count 100", 1),
        ("diff --search --model sc,rc11 --size 2 --count 100", 1),
        ("check --generator mixed --seed 3 --first 20 --count 30 --model opencl-phased,sc", 1),
    ],
)
def test_a_job_reports_what_a_local_run_does(server, phasecheck, tmp_path, command, code):
    write_files(tmp_path, TREE)
    for form in ("text", "json"):
        words = [*command.split(), "--format", form]
        local = phasecheck.run(*words, cwd=tmp_path)
        remote = phasecheck.run(*words, "--server", f"http://{server.address}", cwd=tmp_path)
        assert (local.returncode, remote.returncode) == (code, code), remote.stderr
        assert remote.stdout.replace('"cached": true', '"cached": false') == local.stdout


def test_a_range_of_generated_tests_needs_no_file(server, phasecheck, tmp_path):
    options = {"generator": "cycles", "seed": 5, "first": 10, "count": 20}
    job = server.request("POST", "/v1/jobs", {"options": options}).expect(202)
    assert server.wait(job["id"])["tasks"] == 20
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    phasecheck.run("generate", "--out", tmp_path, *words)
    files = server.get(f"/v1/jobs/{job['id']}/files", detail="sources")["files"]
    assert {each["file"]: each["content"] for each in files} == {
        path.name: path.read_text() for path in tmp_path.iterdir()
    }


def test_the_cache_knows_the_earlier_version(server):
    def status_against(before):
        files = {"a.litmus": before, "b.litmus": TREE["new/mp.litmus"]}
        return server.run(files, before="a.litmus")["status"]

    assert status_against(TREE["new/mp.litmus"]) == "pass"
    assert status_against(TREE["old/mp.litmus"]) == "fail"


@pytest.mark.parametrize(
    ("files", "options", "words"),
    [
        ({"a.litmus": ""}, {"generator": "random"}, "take no input file"),
        ({"a.litmus": ""}, {"device": "any", "optimize": 2}, "only a litmus test can be run"),
        ({"a.litmus": ""}, {"before": "b.litmus"}, "b.litmus"),
        ({}, {"law": "nonsense", "model": "sc"}, "no law 'nonsense'"),
        ({}, {"generator": "random", "count": 10**8}, "max-files"),
    ],
)
def test_a_job_that_makes_no_sense_is_refused(server, files, options, words):
    answer = server.upload(files, **options)
    assert answer.status in (400, 413)
    assert words in answer.json["detail"]


@pytest.mark.release_only
@pytest.mark.parametrize("asked", [{"law": "drf-sc"}, {"search": "true"}])
def test_laws_that_their_time_cuts_keep_what_they_covered(server, asked):
    """At this size the listing of programs goes for long stretches without finding one."""
    job = server.run({}, model="opencl-phased,rc11", size=8, timeout=2, **asked)
    laws = [result["law"] for result in server.results(job)]
    assert any(law["holds"] is None and law["searched"]["small"] > 0 for law in laws)
    assert "killed" not in server.log()
