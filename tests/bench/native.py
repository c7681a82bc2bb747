"""Runs the matrix product on PoCL, unchecked and on one thread, and times it without its compile.

It has a process of its own, so that the CPU time is the driver's alone.
"""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

from bench.measure import FEWEST_RUNS, BenchmarkError, Measurement, Timing

SIDE, TILE = 512, 16
ABSENT = 77


def measure_matrix_product(kernel: Path) -> tuple[str, Measurement] | None:
    """PoCL's version and its measurement, or None if it or pyopencl is not installed."""
    done = subprocess.run(
        [sys.executable, "-m", __name__, kernel],
        cwd=Path(__file__).resolve().parents[1],
        env=os.environ | {"POCL_MAX_PTHREAD_COUNT": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode == ABSENT:
        return None
    if done.returncode != 0:
        raise BenchmarkError(f"PoCL did not run {kernel.name}\n{done.stderr}")
    version, peak_mib, timings = json.loads(done.stdout)
    return version, Measurement("", peak_mib, [Timing(*each) for each in timings])


def main(kernel: Path) -> int:
    try:
        import numpy as np
        import pyopencl as cl
    except ImportError:
        return ABSENT
    try:
        [platform] = [each for each in cl.get_platforms() if "Portable Computing" in each.name]
    except (cl.Error, ValueError):
        return ABSENT
    context = cl.Context(platform.get_devices(cl.device_type.CPU)[:1])
    queue = cl.CommandQueue(context)
    product = cl.Program(context, kernel.read_text()).build().matrix_product
    matrices = [np.full(SIDE * SIDE, value, np.float32) for value in (1, 2, 0)]
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=each) for each in matrices]
    timings = []
    for _ in range(1 + FEWEST_RUNS):
        cpu, wall = time.process_time(), time.perf_counter()
        product(queue, (SIDE, SIDE), (TILE, TILE), *buffers, np.int32(SIDE)).wait()
        timings.append((time.process_time() - cpu, time.perf_counter() - wall))
    cl.enqueue_copy(queue, matrices[2], buffers[2])
    if (matrices[2] != 2 * SIDE).any():
        sys.exit("the product is wrong")
    peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    # PoCL finishes its compile in the first launch.
    print(json.dumps([" ".join(platform.version.split()[2:4]), peak_mib, timings[1:]]))
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
