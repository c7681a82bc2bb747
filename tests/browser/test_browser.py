"""Sets up a server with jobs of each kind, and has dashboard.js drive Chromium against it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from cli_samples import PASSING, RACY, message_passing, readers
from oracle.generate import random_program
from oracle.render import render
from service import Lab, tar_gz

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "docs/examples"
RESTRICT = EXAMPLES / "restrict-across-barrier.cl"
MARKUP = "<img src=x onerror=alert(1)>"


def submit_jobs(server, archive):
    names = ["store-buffering.litmus", "phased-counter.litmus", "narrow-scope.litmus"]
    kernel = (EXAMPLES / "phased-histogram.cl").read_text()
    broken = kernel.replace("barrier(CLK_LOCAL_MEM_FENCE);", "", 1)
    hostile = RACY.replace("*x = 1;", f"*x = 1; // </div>{MARKUP}<script>alert(2)</script>")
    for commit, text in [("4f1c9a2", kernel), ("b7e03d5", broken)]:
        labels = json.dumps({"repository": "demo", "commit": commit})
        server.run({"histogram.cl": text, "a.litmus": PASSING}, labels=labels)
    jobs = {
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
    server.submit({"endless.litmus": readers(40)}, timeout=3600, priority=-1, memory=256)
    return {name: job["id"] for name, job in jobs.items()}


def test_the_dashboard(bin_dir, tmp_path):
    archive = tmp_path / "suite.tar.gz"
    archive.write_bytes(
        tar_gz({f"random/{n:03}.litmus": render(random_program(n)) for n in range(150)})
    )
    lab = Lab(bin_dir, tmp_path)
    with lab.cleanup:
        token = lab.admin("token", "create", "ci")
        server = lab.server(
            "--base-path", "/tools/pc", "--threads", 2, env={"PHASECHECK_DEVICES": ""}
        ).using(token)
        scene = {
            "url": f"http://{server.address}/tools/pc/",
            "token": token,
            "chromiumPath": os.environ.get("PHASECHECK_CHROMIUM") or shutil.which("chromium"),
            "jobs": submit_jobs(server, archive),
            "archive": str(archive),
            "markup": MARKUP,
        }
        environment = os.environ | {"PHASECHECK_SCENE": json.dumps(scene)}
        assert subprocess.run(["node", HERE / "dashboard.js"], env=environment).returncode == 0
