"""Measures phasecheck beside herd7 and prints Markdown tables. Run it on a quiet machine.

environment:
  PHASECHECK_BIN           the folder of an optimised build (default: build/bin)
  PHASECHECK_CORPUS        the folder that holds c11-sweep.tar.gz; without it, no sweep
  PHASECHECK_HERD7         the herd7 program; without it, no comparison
  PHASECHECK_HERD7_LIBDIR  the folder of herd7's rc11.cat (default: what `herd7 -libdir` says)

The exit status is 0 if every answer is right and every measured target is met, 1 if not, and 2 if
something could not be run.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from bench.experiments import Experiments
from bench.measure import BenchmarkError
from bench.programs import Herd, Phasecheck
from bench.report import Report

ROOT = Path(__file__).resolve().parents[2]

WORKLOADS: dict[str, Callable[[Experiments, str], object]] = {
    "sweep": Experiments.sweep,
    "sb-10": Experiments.beside_herd,
    "readers-12": Experiments.beside_herd,
    "cowr-4": Experiments.beside_herd,
    "readers-21": Experiments.two_threads,
    "sb-20": Experiments.alone,
    "inc-9": Experiments.alone,
    "cowr-6": Experiments.alone,
    "histogram": Experiments.large_kernel,
    "reduction": Experiments.large_kernel,
    "transpose": Experiments.large_kernel,
    "phased-histogram": Experiments.small_kernel,
    "claim-then-publish": Experiments.small_kernel,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "workload", nargs="*", help=f"some of {', '.join(WORKLOADS)} (default: all)"
    )
    names = parser.parse_args().workload or list(WORKLOADS)
    if unknown := set(names) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")

    try:
        experiments = from_environment()
        for name in names:
            print(f"measuring {name}", file=sys.stderr)
            WORKLOADS[name](experiments, name)
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    print(experiments.report.markdown())
    return 0 if experiments.report.all_well else 1


def from_environment() -> Experiments:
    phasecheck = Phasecheck(ROOT / (os.environ.get("PHASECHECK_BIN") or "build/bin") / "phasecheck")
    corpus = os.environ.get("PHASECHECK_CORPUS")
    peer = os.environ.get("PHASECHECK_HERD7")
    herd = Herd.at(peer, os.environ.get("PHASECHECK_HERD7_LIBDIR")) if peer else None
    notes = [
        f"{phasecheck.version()} on {machine()}.",
        f"The peer is {herd.version()}." if herd else "herd7 was skipped: set PHASECHECK_HERD7.",
        "Times are medians and include starting the process. One thread is used unless a row says "
        "otherwise.",
    ]
    return Experiments(phasecheck, herd, ROOT / corpus if corpus else None, Report(notes=notes))


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"load average {os.getloadavg()[0]:.2f} at the start"
    )
