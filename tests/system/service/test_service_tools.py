"""Tasks wait for a worker that has their compiler, and a result is reused only with the same."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.cli_samples import PASSING, write_files
from support.service import HANG_SECONDS, children, eventually

KERNEL = """// @Launch: global=2 local=2
// @Input: x = zeros(2)
kernel void k(global int *x) { x[get_global_id(0)] = 1; }
"""
SHADER = """#version 450
// @Launch: global=1
layout(local_size_x = 1) in;
void main() {}
"""
NO_CLANG = {"PHASECHECK_CLANG": "/nonexistent"}
NO_GLSLANG = {"PHASECHECK_GLSLANG": "/nonexistent"}

# The setting, the real program, and a job that needs it.
TOOLS = {
    "glslang": ("PHASECHECK_GLSLANG", "glslangValidator", {"s.comp": SHADER}, {}),
    "opt": ("PHASECHECK_OPT", "opt-19", {"k.cl": KERNEL}, {"passes": "mem2reg"}),
}


@pytest.fixture
def service(lab, database):
    return lab.server("--database", database, "--workers", 0)


def needs(server, job_id):
    return {each["need"]: each["tasks"] for each in server.job(job_id)["waiting_for"]}


def workers(server):
    return server.get("/v1/workers")["workers"]


def join(lab, server, env=None):
    worker = lab.worker(server, env=env or {})
    eventually(lambda: worker.pid in [each["pid"] for each in workers(server)])
    return worker


def install(path, script):
    """Installs a script by renaming, as a package manager does. It can read no other test file."""
    new = path.with_suffix(".new")
    new.write_text(f"#!/bin/sh\n{script}\n")
    new.chmod(0o755)
    new.rename(path)


def calling(program):
    return f'exec {os.path.realpath(shutil.which(program))} "$@"'


def test_kernels_outlast_a_restart_of_the_only_worker_with_clang(lab, service):
    files = {f"{n}.cl": KERNEL for n in range(5)} | {"s.comp": SHADER, "t.litmus": PASSING}
    join(lab, service).stop()
    eventually(lambda: not workers(service))
    job_id = service.submit(files)
    assert service.job(job_id)["waiting_for"] == [
        {"need": "worker", "description": "a worker", "tasks": 7, "since": None, "until": None}
    ]
    join(lab, service, NO_CLANG | NO_GLSLANG)
    eventually(lambda: needs(service, job_id) == {"clang": 5, "glslang": 1})
    eventually(lambda: service.job(job_id)["done"] == 1)
    assert service.run({"other.litmus": PASSING})["status"] == "pass"
    assert service.job(job_id)["summary"]["error"] == 0

    join(lab, service, NO_GLSLANG)
    eventually(lambda: service.job(job_id)["done"] == 6)
    assert needs(service, job_id) == {"glslang": 1}
    join(lab, service, NO_CLANG)
    job = service.wait(job_id)
    assert (job["summary"]["pass"], job["waiting_for"]) == (7, [])


def test_a_pair_in_two_languages_waits_for_one_worker_with_both(lab, service):
    join(lab, service, NO_CLANG)
    join(lab, service, NO_GLSLANG)
    job_id = service.submit({"k.cl": KERNEL, "s.comp": SHADER}, before="k.cl")
    eventually(lambda: needs(service, job_id) == {"clang+glslang": 1})
    assert service.request("POST", f"/v1/jobs/{job_id}/cancel").expect(200)["waiting_for"] == []


def test_submit_says_what_it_waits_for(lab, service, bin_dir, tmp_path):
    join(lab, service, NO_CLANG)
    write_files(tmp_path, {"k.cl": KERNEL})
    command = [bin_dir / "phasecheck", "submit", "--server", f"http://{service.address}", "k.cl"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as client:
        try:
            line = client.stderr.readline()
            assert line.startswith("phasecheck: 1 task waits for a worker with clang-19")
            assert ", until 2" in line
            lab.worker(service)
            assert client.wait(HANG_SECONDS) == 0 and client.stderr.read() == ""
        finally:
            client.kill()


def test_only_the_set_wait_ends_a_task_and_its_error_is_not_reused(lab, database):
    server = lab.server("--database", database, "--workers", 0, "--max-worker-wait", 1)
    job_id = server.submit({"k.cl": KERNEL})
    lab.worker(server, env=NO_CLANG)
    [result] = server.results(server.wait(job_id))
    assert all(words in result["error"]["message"] for words in ("clang-19", "max-worker-wait"))
    join(lab, server)
    assert server.run({"k.cl": KERNEL})["status"] == "pass"


@pytest.mark.parametrize("tool", TOOLS)
def test_a_result_is_reused_only_with_the_same_tool(lab, service, tmp_path, tool):
    setting, program, files, options = TOOLS[tool]
    others = {"k.cl": KERNEL}
    install(tmp_path / "tool", calling(program))
    join(lab, service, {setting: str(tmp_path / "tool")})

    def outcome():
        job = service.run(files, **options)
        return job["status"], job["cached"]

    assert [outcome(), outcome()] == [("pass", 0), ("pass", 1)]
    service.run(others)
    [before] = workers(service)
    install(tmp_path / "tool", f'[ "$1" = --version ] && echo 99.0 && exit\n{calling(program)}')
    eventually(lambda: "99.0" in workers(service)[0]["compilers"])
    assert "99.0" not in before["compilers"]
    assert [outcome(), outcome()] == [("pass", 0), ("pass", 1)]
    assert service.run(others)["cached"] == 1, "a task that does not use the tool is still reused"


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("fault", ["exit 1", "kill -SEGV $$", "echo 'ERROR: bad'"])
def test_an_error_from_a_broken_tool_is_never_reused(lab, service, tmp_path, tool, fault):
    setting, _, files, options = TOOLS[tool]
    install(tmp_path / "tool", fault)
    join(lab, service, {setting: str(tmp_path / "tool")})
    for _ in range(2):
        job = service.run(files, **options)
        assert (job["status"], job["cached"]) == ("error", 0)


def test_a_kernel_is_not_reused_under_another_solver(lab, service, tmp_path):
    install(tmp_path / "tool", calling("z3"))
    join(lab, service, {"PHASECHECK_Z3": str(tmp_path / "tool")})
    assert [service.run({"k.cl": KERNEL})["cached"] for _ in range(2)] == [0, 1]
    install(tmp_path / "tool", f'[ "$1" = --version ] && echo 99.0 && exit\n{calling("z3")}')
    eventually(lambda: "99.0" in workers(service)[0]["compilers"])
    assert service.run({"k.cl": KERNEL})["cached"] == 0


def test_a_kernel_that_lacked_the_solver_is_not_reused(lab, service):
    join(lab, service, {"PHASECHECK_Z3": "/nonexistent"})
    files = {"k.cl": "kernel void k(global int *a) { a[get_global_id(0)] = 1; }"}
    jobs = [service.run(files) for _ in range(2)]
    assert [(job["status"], job["cached"]) for job in jobs] == [("incomplete", 0)] * 2


def test_a_mistake_in_the_source_is_reused(server):
    files = {"k.cl": KERNEL.replace("= 1", "= oops"), "s.comp": SHADER.replace("{}", "{ oops; }")}
    jobs = [server.run(files) for _ in range(2)]
    assert [(job["summary"]["error"], job["cached"]) for job in jobs] == [(2, 0), (2, 2)]


def test_a_tool_that_cannot_start_is_waited_for_until_it_is_mended(lab, service, tmp_path):
    install(tmp_path / "tool", "exec /nonexistent")
    worker = join(lab, service, {"PHASECHECK_GLSLANG": str(tmp_path / "tool")})
    assert service.run({"t.litmus": PASSING})["status"] == "pass"
    job_id = service.submit({"s.comp": SHADER})
    eventually(lambda: needs(service, job_id) == {"glslang": 1})
    assert worker.log().count("takes no task that needs it") == 1
    install(tmp_path / "tool", calling("glslangValidator"))
    assert service.wait(job_id)["status"] == "pass"


def test_a_tool_that_is_replaced_in_mid_task_leaves_no_error(lab, service, tmp_path):
    install(tmp_path / "tool", '[ "$1" = --version ] || exec sleep 9999')
    worker = join(lab, service, {"PHASECHECK_GLSLANG": str(tmp_path / "tool")})
    job_id = service.submit({f"{n}.comp": SHADER for n in range(3)}, timeout=3000)
    eventually(lambda: any(map(children, children(worker.pid))))
    (tmp_path / "tool").unlink()
    eventually(lambda: needs(service, job_id) == {"glslang": 3})
    install(tmp_path / "tool", calling("glslangValidator"))
    assert service.wait(job_id)["summary"]["pass"] == 3
    assert "leases ran out" not in service.log()


@pytest.fixture
def own_clang(tmp_path):
    """A copy of clang and its header. It loads the libraries in its `lib` before the system's."""
    program = Path(shutil.which("clang-19")).resolve()
    [header, *_] = program.parent.parent.glob("lib/clang/19*/include/opencl-c-base.h")
    for each in program, header:
        copy = tmp_path / "llvm" / each.relative_to(program.parent.parent)
        copy.parent.mkdir(parents=True)
        shutil.copy(each, copy)
    return tmp_path / "llvm/bin" / program.name, copy


def test_an_error_from_a_damaged_built_in_header_is_not_reused(lab, service, own_clang):
    program, header = own_clang
    files = {"k.cl": KERNEL.replace("= 1", "= CHAR_BIT")}
    whole = header.read_text()
    header.write_text(whole + "#undef CHAR_BIT\n")
    join(lab, service, {"PHASECHECK_CLANG": str(program)})
    assert service.results(service.run(files))[0]["error"]["line"] == 3
    [before] = workers(service)
    header.write_text(whole)
    eventually(lambda: workers(service)[0]["compilers"] != before["compilers"])
    assert service.run(files)["status"] == "pass"


def test_kernels_wait_while_a_library_of_the_compiler_is_broken(lab, service, own_clang):
    program, _ = own_clang
    loaded = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    [original] = [Path(word) for word in loaded.split() if "/libstdc++.so" in word]
    library = program.parent.parent / "lib" / original.name
    join(lab, service, {"PHASECHECK_CLANG": str(program)})
    # The first takes the place of the system's library, and the second is written over in place.
    for number in range(2):
        library.write_text("half")
        job_id = service.submit({f"{number}-{n}.cl": KERNEL for n in range(2)})
        eventually(lambda job_id=job_id: needs(service, job_id) == {"clang": 2})
        shutil.copy(original, library)
        assert service.wait(job_id)["summary"]["pass"] == 2
