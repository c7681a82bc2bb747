"""Times commands, repeating the short ones."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

Command = Sequence[str | Path]

FEWEST_RUNS = 5
FEWEST_SECONDS = 2.0
LONG_RUN_SECONDS = 8.0  # one run of this length is steady enough
PEER_MEMORY_BYTES = 12 << 30
ANSWERED = (0, 1)  # phasecheck exits with 1 when it finds a race, as it does in the sweep.
INCOMPLETE = 3


class BenchmarkError(Exception):
    """Something could not be measured."""


@dataclass(frozen=True)
class Timing:
    cpu_seconds: float  # user and system, the start of the process included
    wall_seconds: float


@dataclass(frozen=True)
class Measurement:
    output: str
    peak_mib: float
    timings: list[Timing]

    @property
    def cpu_seconds(self) -> float:
        return median(timing.cpu_seconds for timing in self.timings)

    @property
    def wall_seconds(self) -> float:
        return median(timing.wall_seconds for timing in self.timings)


def measure(
    *commands: Command,
    keeps_output: bool = True,
    exits: Sequence[int] = ANSWERED,
    fewest_runs: int = FEWEST_RUNS,
) -> list[Measurement]:
    """The commands take turns, so that a change in the machine's speed touches them alike."""
    with tempfile.TemporaryDirectory() as scratch:
        log, peak = Path(scratch, "log"), Path(scratch, "peak")
        measurements = []
        for command in commands:
            timing = run_once([*peak_memory_wrapper(peak), *command], log, exits)
            peak_mib = int(peak.read_text().split()[-1]) / 1024
            measurements.append(
                Measurement(log.read_text() if keeps_output else "", peak_mib, [timing])
            )
        if all(first.wall_seconds >= LONG_RUN_SECONDS for first in measurements):
            return measurements

        # The first run of a short command warmed the caches and paid for the wrapper.
        for measurement in measurements:
            measurement.timings.clear()
        enough = time.monotonic() + FEWEST_SECONDS
        while len(measurements[0].timings) < fewest_runs or time.monotonic() < enough:
            for command, measurement in zip(commands, measurements, strict=True):
                measurement.timings.append(run_once(command, log, exits))
        return measurements


def seconds_within(command: Command, limit: float) -> float | None:
    """How long a run takes to succeed, or None if it does not within the time and the memory."""
    start = time.perf_counter()
    capped = ["prlimit", f"--as={PEER_MEMORY_BYTES}", *command]
    try:
        done = subprocess.run(capped, capture_output=True, timeout=limit, check=False)
    except subprocess.TimeoutExpired:
        return None
    return time.perf_counter() - start if done.returncode == 0 else None


def peak_memory_wrapper(report: Path) -> Command:
    # Linux counts a parent's memory in its child's peak, so the parent must be smaller than Python.
    gnu_time = shutil.which("time")
    if not gnu_time:
        raise BenchmarkError("peak memory is measured with GNU time: install the package `time`")
    return [gnu_time, "--format=%M", f"--output={report}"]


def run_once(command: Command, log: Path, exits: Sequence[int] = ANSWERED) -> Timing:
    with log.open("w") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall_seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in exits:
            errors.seek(0)
            words = " ".join(map(str, command))
            raise BenchmarkError(f"`{words}` exited with {child.returncode}\n{errors.read()}")
    return Timing(usage.ru_utime + usage.ru_stime, wall_seconds)
