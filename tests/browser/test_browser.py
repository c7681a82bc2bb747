"""Sets up servers with jobs of each kind, and has the scripts here drive Chromium against them."""

import base64
import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from generators.large_inputs import buffering_pairs
from oracle.generate import random_program
from oracle.render import render
from support.cli_samples import BROKEN, LOOPING, PASSING, RACY, message_passing, readers
from support.paths import EXAMPLES, ROOT
from support.proof_samples import SHADER, pitched, proved, racy
from support.service import Lab, tar_gz

HERE = Path(__file__).parent
RESTRICT = EXAMPLES / "restrict-across-barrier.cl"
FINDING_KINDS = re.findall(
    r'X\(FINDING_\w+, "(\w+)"', (ROOT / "common/options/finding_kinds.h").read_text()
)
MARKUP = "<img src=x onerror=alert(1)>"

KERNELS = """// @Kernel: clean
// @Launch: global=2 local=2
// @Kernel: clean
// @Launch: global=4 local=2
// @Kernel: racy
// @Launch: global=2 local=2
kernel void clean(global int *out) { out[get_global_id(0)] = 1; }
kernel void racy(global int *out) { out[0] = get_global_id(0); }
"""
UNPROVED = """kernel void fill(global int *out)
{
    out[(int)(get_global_id(0) * 2.0f)] = 1;
}
"""
DIVIDE = """// @Launch: global=1 local=1
// @Input: out = zeros(1), n = 0
kernel void divide(global int *out, int n) { out[0] = 8 / n; }
"""
ASSEMBLY = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 2 1 1
%void = OpTypeVoid
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%start = OpLabel
OpReturn
OpFunctionEnd
"""
SAMPLES = {
    "passing": PASSING,
    "racy": RACY,
    "broken": BROKEN,
    "looping": LOOPING,
    "endless": readers(40),
    "kernels": KERNELS,
    "unproved": UNPROVED,
}


def submit_jobs(server, archive):
    names = ["store-buffering.litmus", "phased-counter.litmus", "narrow-scope.litmus"]
    kernel = (EXAMPLES / "phased-histogram.cl").read_text()
    broken = kernel.replace("barrier(CLK_LOCAL_MEM_FENCE);", "", 1)
    hostile = RACY.replace("*x = 1;", f"*x = 1; // </div>{MARKUP}<script>alert(2)</script>")
    for commit, text in [("4f1c9a2", kernel), ("b7e03d5", broken)]:
        labels = json.dumps({"repository": "demo", "commit": commit})
        server.run({"histogram.cl": text, "a.litmus": PASSING}, labels=labels)
    for _ in range(52):
        server.submit({"a.litmus": PASSING}, label="batch=many")
    mixed = {"unproved.cl": UNPROVED, "helpers.cl": "int one() { return 1; }", "divide.cl": DIVIDE}
    jobs = {
        "long": server.run({"pairs.litmus": buffering_pairs(5)}, model="rc11,sc"),
        "kernels": server.run({"kernels.cl": KERNELS}),
        "mixed": server.run({"mixed.tar.gz": tar_gz(mixed | {"kernels.cl": KERNELS})}),
        "untested": server.run({}, model="rc11", law="cross-barrier", size=2, count=50),
        "sweep": server.run({"suite.tar.gz": archive.read_bytes()}, model="opencl,opencl-paa,sc"),
        "examples": server.run(
            {name: (EXAMPLES / name).read_text() for name in names}, model="opencl-paa,sc"
        ),
        "laws": server.run({}, model="opencl,sc", law="has-execution,drf-sc", size=2, count=50),
        "compiled": server.run({RESTRICT.name: RESTRICT.read_text()}, optimize=2),
        "refined": server.run(
            {"old.litmus": message_passing("release"), "new.litmus": message_passing("relaxed")},
            before="old.litmus",
            model="sc,opencl-paa",
        ),
        "device": server.run(
            {"mp.litmus": message_passing("relaxed")},
            device="any",
            runs=1000,
            model="opencl-paa,sc",
        ),
        "markup": server.run(
            {f"{MARKUP}.litmus": hostile, "b.litmus": PASSING}, label=f"note={MARKUP}"
        ),
    }
    return {name: job["id"] for name, job in jobs.items()}


def tls_flags(folder):
    cert, key = folder / "cert.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    subprocess.run(
        [*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    return ["--tls-cert", cert, "--tls-key", key]


def describe(lab, server, jobs):
    module = subprocess.check_output(
        ["spirv-as", "--target-env", "vulkan1.1", "-", "-o", "-"], input=ASSEMBLY.encode()
    )
    return {
        "url": f"http://{server.address}/",
        "token": server.token,
        "pid": server.pid,
        "admin": [str(lab.bin_dir / "phasecheck-server"), "--data", str(server.data)],
        "chromiumPath": os.environ.get("PHASECHECK_CHROMIUM") or shutil.which("chromium"),
        "jobs": jobs,
        "samples": SAMPLES | {"module": base64.b64encode(module).decode()},
        "findingKinds": FINDING_KINDS,
        "archive": str(lab.folder / "suite.tar.gz"),
        "folder": str(lab.folder),
        "markup": MARKUP,
    }


def make_scene(lab, is_deployed):
    """A server as a newcomer starts it, or one with tokens, behind a base path with TLS."""
    archive = lab.folder / "suite.tar.gz"
    archive.write_bytes(
        tar_gz({f"random/{n:03}.litmus": render(random_program(n)) for n in range(250)})
    )
    token = lab.admin("token", "create", "ci") if is_deployed else None
    server = lab.server("--threads", 2, env={"PHASECHECK_DEVICES": ""}).using(token)
    jobs = submit_jobs(server, archive)
    if not is_deployed:
        return describe(lab, server, jobs)
    server.stop()
    flags = ["--threads", 2, "--base-path", "/tools/pc", *tls_flags(lab.folder)]
    server = lab.server(*flags).using(token)
    return describe(lab, server, jobs) | {"url": f"https://{server.address}/tools/pc/"}


@pytest.fixture(scope="module")
def scenes(bin_dir, tmp_path_factory):
    with contextlib.ExitStack() as cleanup:

        @functools.cache
        def scene_of(kind):
            lab = Lab(bin_dir, tmp_path_factory.mktemp(kind))
            cleanup.enter_context(lab.cleanup)
            return make_scene(lab, kind == "deployed")

        yield scene_of


def drive(script, scene):
    environment = os.environ | {"PHASECHECK_SCENE": json.dumps(scene)}
    assert subprocess.run(["node", HERE / f"{script}.js"], env=environment).returncode == 0


def test_views(scenes):
    drive("views", scenes("deployed"))


@pytest.mark.parametrize("script", ["drafts", "truth", "place"])
@pytest.mark.parametrize("kind", ["deployed", "local"])
def test_faults(scenes, kind, script):
    drive(script, scenes(kind))


def test_proofs(bin_dir, tmp_path):
    (tmp_path / "a.comp").write_text(SHADER)
    compile_it = "glslangValidator --quiet -V a.comp -o a.spv"
    subprocess.run(compile_it.split(), cwd=tmp_path, check=True)
    lab = Lab(bin_dir, tmp_path)
    with lab.cleanup:
        scene = describe(lab, lab.server("--threads", 1), {})
        scene["samples"] = {
            "three": proved() + pitched() + racy(),
            "pitched": pitched(),
            "shader": SHADER,
            "shaderAssembly": subprocess.check_output(["spirv-dis", tmp_path / "a.spv"], text=True),
            "shaderModule": base64.b64encode((tmp_path / "a.spv").read_bytes()).decode(),
        }
        drive("proofs", scene)


def test_access(bin_dir, tmp_path):
    lab = Lab(bin_dir, tmp_path)
    with lab.cleanup:
        server = lab.server("--threads", 1)
        drive("access", describe(lab, server, {"only": server.run({"a.litmus": PASSING})["id"]}))
