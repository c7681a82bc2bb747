"""`phasecheck submit` and /report must say what `phasecheck check` says."""

import json
import os
import re
import signal
import subprocess

import pytest
import yaml

from oracle.generate import random_program
from oracle.render import render
from support.checker_cli import SANITIZER_REPORT
from support.cli_samples import (
    BROKEN,
    LOOPING,
    PASSING,
    RACY,
    STORE_BUFFERING,
    readers,
    write_files,
)
from support.paths import ROOT
from support.service import HANG_SECONDS, eventually, tar_gz

FORMATS = ["text", "json", "herd", "junit", "sarif", "csv", "dot"]

NUMBERS = """// @Launch: global=1
// @Input: f = zeros(3), u = zeros(1)
// @Output: forall (f[0] == 0.1 and f[1] > 0 and f[2] == 2 and u[0] == 0)
kernel void numbers(global float *f, global ulong *u) {
    f[0] = 0.1f; f[1] = INFINITY; f[2] = 2; u[0] = -1;
}
kernel void idle(global float *f, global ulong *u) {}
"""
TREE = {
    'suite/é "quoted".litmus': RACY,
    "suite/broken.litmus": BROKEN,
    "suite/loop.litmus": LOOPING,
    "suite/sb.litmus": STORE_BUFFERING,
    "suite/notes.txt": "skipped",
    "suite/numbers.cl": NUMBERS,
    "suite/helpers.cl": "int twice(int n) { return 2 * n; }\n",
    "suite/k.cl": (
        '#include "put.inc"\n// @Launch: global=2 local=2\n'
        "kernel void k(global int *a) { put(a); }\n"
    ),
    "include/put.inc": (
        '#include "deep/n.h"\nvoid put(global int *a) { *a = N + get_global_id(0); }\n'
    ),
    "include/deep/n.h": "#define N 1\n",
    "models/mine.cat": 'include "parts/order.cat"\nacyclic order as Order\n',
    "models/parts/order.cat": "let order = po | rf | co | fr\n",
    "models/wrong.cat": "acyclic nonsense\n",
    "outside.litmus": PASSING,
}


def steady(text):
    """The output without what varies between runs: times, and whether a result was reused."""
    return re.sub(r'time="[\d.]+"|(?m:^(Time .*) [\d.]+$)|"cached": \w+', "", text)


def url_of(server):
    return f"http://{server.address}"


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tree")
    write_files(folder, TREE)
    (folder / "suite/latin1.litmus").write_bytes(
        RACY.replace("= 1;", "= 1; // é").encode("latin-1")
    )
    (folder / "random.tgz").write_bytes(
        tar_gz({f"{n}.litmus": render(random_program(n)) for n in range(60)})
    )
    return folder


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_is_the_same_through_a_server(server, phasecheck, tree, form):
    paths = [
        "../outside.litmus",
        ".",
        tree / "random.tgz",
        "absent.litmus",
        "-I",
        "../include",
        "--buffers",
    ]
    words = [*paths, "--format", form, "--model", "opencl-phased,../models/mine.cat,opencl"]
    local = phasecheck.run("check", *words, cwd=tree / "suite")
    remote = phasecheck.run("submit", "--server", url_of(server), *words, cwd=tree / "suite")
    assert (remote.returncode, remote.stderr) == (local.returncode, local.stderr)
    assert steady(remote.stdout) == steady(local.stdout)
    assert "put.inc" in local.stdout or form in ("herd", "csv", "dot")
    [job] = server.get("/v1/jobs", limit=1)["jobs"]
    served = server.get(f"/v1/jobs/{job['id']}/report", format=form)
    if form in ("json", "sarif"):
        assert served == json.loads(remote.stdout)
    else:
        assert steady(served.replace("\r\n", "\n")) == steady(local.stdout)


@pytest.mark.parametrize(
    "words",
    [
        "check --model models/wrong.cat,rc11 outside.litmus",
        "diff --model rc11,sc suite/sb.litmus outside.litmus",
        "check suite/loop.litmus",
        "check suite/helpers.cl",
        "check models",
    ],
)
def test_mistakes_and_exit_statuses_are_the_same(server, phasecheck, tree, words):
    local = phasecheck.run(*words.split(), cwd=tree)
    remote = phasecheck.run(*words.split(), "--server", url_of(server), cwd=tree)
    assert local.returncode != 0
    assert (remote.returncode, remote.stdout, remote.stderr) == (
        local.returncode,
        local.stdout,
        local.stderr,
    )


def test_a_detached_job_can_be_listed_awaited_fetched_and_cancelled(
    lab, database, phasecheck, tree, monkeypatch
):
    token = lab.admin("--database", database, "token", "create", "ci")
    service = lab.server("--database", database, "--workers", 0)
    monkeypatch.setenv("PHASECHECK_SERVER", url_of(service) + "/")
    assert "PHASECHECK_TOKEN" in phasecheck.run("jobs").stderr
    monkeypatch.setenv("PHASECHECK_TOKEN", token + "\n")
    kept, dropped = (
        phasecheck.run(
            "submit", "--detach", "--label", f"branch={name}", "outside.litmus", cwd=tree
        ).stdout.strip()
        for name in ("main", "a & b")
    )
    [line] = phasecheck.run("jobs", "--label", "branch=a & b").stdout.splitlines()
    assert line.startswith(dropped) and "queued" in line
    early = phasecheck.run("fetch", kept)
    assert (early.returncode, early.stdout) == (2, "") and "has not ended" in early.stderr
    assert "cancelled" in phasecheck.run("cancel", dropped).stdout
    for form, words in [("junit", 'errors="1"'), ("text", "cancelled before")]:
        report = phasecheck.run("fetch", dropped, "--format", form)
        assert report.returncode == 3 and words in report.stdout
    key = lab.folder / "key"
    lab.admin("--database", database, "key", "create", "w", "--out", key)
    lab.worker(service, 1, "--key", key)
    assert (
        phasecheck.run("wait", kept).stdout
        == phasecheck.run("check", "outside.litmus", cwd=tree).stdout
    )
    assert phasecheck.run("submit", "--baseline", kept, "suite/sb.litmus", cwd=tree).returncode == 1
    assert phasecheck.run("submit", "--baseline", kept, "outside.litmus", cwd=tree).returncode == 0


def start_client(bin_dir, service, *words):
    command = [bin_dir / "phasecheck", "submit", "--server", url_of(service), *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_client_rides_out_restarts_and_makes_one_job(lab, database, bin_dir, tree):
    service = lab.server("--database", database, "--workers", 0)
    flags = ("--database", database, "--listen", service.address)
    service.kill()
    client = start_client(bin_dir, service, "--patience", HANG_SECONDS, tree / "outside.litmus")
    assert "trying again" in client.stderr.readline()
    service = lab.server(*flags, "--workers", 0)
    eventually(lambda: service.get("/v1/jobs")["jobs"])
    service.kill()
    service = lab.server(*flags)
    output, complaints = client.communicate()
    assert client.returncode == 0 and "1 pass" in output and not SANITIZER_REPORT.search(complaints)
    assert len(service.get("/v1/jobs")["jobs"]) == 1


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_the_job(server, bin_dir, tmp_path, sent):
    (tmp_path / "a.litmus").write_text(readers(40))
    client = start_client(bin_dir, server, "--timeout", 600, tmp_path / "a.litmus")
    [job] = eventually(lambda: server.get("/v1/jobs", state="running")["jobs"])
    client.send_signal(sent)
    assert "is cancelled" in client.communicate()[1] and client.returncode == 128 + sent
    assert server.job(job["id"])["state"] == "cancelled"


REVERSE = """kernel void reverse(global const int *in, global int *out)
{
    local int tile[TILE];
    tile[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[TILE - 1 - get_local_id(0)];
}
"""


def test_the_pipelines_of_the_manual(lab, database, bin_dir, tmp_path):
    """A clean commit passes, a racy one fails on its lines, and an absent server is an error."""
    docs = ROOT / "docs"
    manual = (docs / "guide/ci.md").read_text()
    [project] = re.findall(r"```ini\n(.*?)```", manual, re.DOTALL)
    [submit] = re.findall(r"(?m)^phasecheck submit .*", manual)
    [gitlab] = yaml.safe_load((docs / "ci/gitlab.yml").read_text())["phasecheck"]["script"]
    fields = "-F D=TILE=64 -F global=256 -F local=64 -F 'input=in = iota(256), out = zeros(256)'"
    token = lab.admin("--database", database, "token", "create", "ci")
    service = lab.server("--database", database)
    environment = os.environ | {
        "PATH": f"{bin_dir}:{os.environ['PATH']}",
        "PHASECHECK_SERVER": url_of(service),
        "PHASECHECK_TOKEN": token,
    }
    repository = tmp_path / "repository"

    def run(script):
        return subprocess.run(["sh", "-c", script], cwd=repository, env=environment).returncode

    def commit(kernel):
        author = "-c user.name=t -c user.email=t@localhost"
        write_files(repository, {"phasecheck.ini": project, "kernels/reverse.cl": kernel})
        assert run(f"git init -q && git add . && git {author} commit -qm t") == 0

    def marked_lines():
        [sarif] = json.loads((repository / "phasecheck.sarif").read_text())["runs"]
        races = [result for result in sarif["results"] if result["ruleId"] == "data_race"]
        places = [
            place["physicalLocation"]
            for race in races
            for place in race["locations"] + race["relatedLocations"]
        ]
        return {
            (place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in places
        }

    scripts = [submit, f"{docs}/ci/with-curl.sh kernels {fields}"]
    for kernel, status, lines in [(REVERSE, 0, []), (re.sub(r"barrier.*", "", REVERSE), 1, [4, 6])]:
        commit(kernel)
        assert run("phasecheck check") == run(gitlab) == status
        for script in scripts:
            assert run(script) == status
            assert marked_lines() == {("kernels/reverse.cl", line) for line in lines}
    commit(REVERSE)
    service.stop()
    assert run(f"{submit} --patience 0") == run(f"{scripts[1]} --retry 0") == 2
