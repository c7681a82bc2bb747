"""Runs a kernel on PoCL with the launch and inputs of its directives.

Each run is a process of its own, since a broken kernel may crash or never end.
"""

import json
import os
import re
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pyopencl as cl

from support.checker_cli import Checker
from support.paths import ROOT
from support.pocl_peer import Pocl

SCALARS = {"int": np.int32, "uint": np.uint32, "float": np.float32}
SPARE_BYTES = 4096  # after each buffer, for a kernel that overruns it
HANG_SECONDS = 60


@dataclass(frozen=True)
class Launch:
    kernel: str
    sizes: list[list[int]]  # global, then local
    buffers: dict[str, str]  # in hexadecimal
    scalars: dict[str, str]


def launches_of(phasecheck: Checker, source: str, folder: Path) -> list[Launch]:
    """Gets each launch's input bytes by checking a copy of the kernel that returns at once."""
    path = folder / "idle.cl"
    idle = re.sub(r"(kernel void [^{]*\{)", r"\1 return;", source)
    path.write_text(re.sub(r"\bconstant (\w+ \*)", r"global \1", idle))
    found = re.search(r"@Launch: global=([\d,]+) local=([\d,]+)", source)
    assert found
    sizes = [[int(size) for size in each.split(",")] for each in found.groups()]
    inputs = " ".join(re.findall(r"@Input:(.*)", source))
    scalars = dict(re.findall(r"(\w+) = (-?[\d.]+)", inputs))
    results = phasecheck.document("check", "--buffers", path)["results"]
    return [Launch(each["name"], sizes, each["buffers"], scalars) for each in results]


def run_on_pocl(source: str, launches: list[Launch]) -> str | None:
    """All that the launches leave in their buffers, or None if PoCL does not finish them."""
    request = json.dumps({"source": source, "launches": [asdict(each) for each in launches]})
    try:
        done = subprocess.run(
            [sys.executable, "-m", __name__],
            cwd=ROOT / "tests",
            input=request,
            env=os.environ | {"POCL_MAX_PTHREAD_COUNT": "1"},  # so that groups run in one order
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return None
    return done.stdout if done.returncode == 0 else None


def run_launch(pocl: Pocl, program: cl.Program, launch: Launch) -> dict[str, str]:
    kernel = cl.Kernel(program, launch.kernel)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    contents = {
        name: np.frombuffer(bytes.fromhex(text) + bytes(SPARE_BYTES), np.uint8).copy()
        for name, text in launch.buffers.items()
    }
    buffers = {name: cl.Buffer(pocl.context, flags, hostbuf=raw) for name, raw in contents.items()}
    for i in range(kernel.num_args):
        name = kernel.get_arg_info(i, cl.kernel_arg_info.NAME).removeprefix("_cl_")
        kind = kernel.get_arg_info(i, cl.kernel_arg_info.TYPE_NAME)
        if name in launch.scalars:
            kernel.set_arg(i, SCALARS[kind](launch.scalars[name]))
        else:
            kernel.set_arg(i, buffers[name] if name in buffers else cl.LocalMemory(SPARE_BYTES))
    cl.enqueue_nd_range_kernel(pocl.queue, kernel, *launch.sizes)
    for name, buffer in buffers.items():
        cl.enqueue_copy(pocl.queue, contents[name], buffer)
    return {name: raw.tobytes().hex() for name, raw in contents.items()}


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    peer = Pocl()
    options = ["-w", "-cl-opt-disable", "-cl-kernel-arg-info", "-cl-std=CL3.0"]
    built = cl.Program(peer.context, asked["source"]).build(options, cache_dir=False)
    print(json.dumps([run_launch(peer, built, Launch(**each)) for each in asked["launches"]]))
