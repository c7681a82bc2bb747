"""A verdict depends on neither the order of a file's searches nor the machine's speed."""

import time
from pathlib import Path

import pytest

from support.checker_cli import Checker

STATED = "// @Launch: global=2 local=2\n// @Input: a = zeros(2)\n"
ENDLESS = "kernel void endless(global int *a) { for (ulong i = 1; i; i++) a[get_local_id(0)]; }\n"
QUICK = "".join(
    f"kernel void quick{n}(global int *a) {{ a[get_local_id(0)] = {n}; }}\n" for n in range(20)
)


@pytest.mark.parametrize("kernels", [ENDLESS + QUICK, QUICK + ENDLESS], ids=["first", "last"])
def test_an_endless_kernel_gets_all_the_time_that_the_others_leave(
    phasecheck: Checker, tmp_path: Path, kernels: str
) -> None:
    (tmp_path / "k.cl").write_text(STATED + kernels)
    start = time.monotonic()
    results = phasecheck.document("check", tmp_path / "k.cl", "--timeout", 4)["results"]
    assert time.monotonic() - start >= 4
    cut = {each["name"]: each["limit"]["kind"] for each in results if each["status"] != "pass"}
    assert (len(results), cut) == (21, {"endless": "timeout"})


# Neither has a proof. The first never ends with some fillings, and the second has a lock.
GUESSED = """kernel void counts(global int *out, global const float *step) {
    int turns = 0;
    for (float x = 0; x != 7; x += step[get_global_id(0)]) turns++;
    out[get_global_id(0) + turns] = 1; }
kernel void locked(global atomic_int *lock, global int *out) {
    while (atomic_exchange(lock, 1)) {}
    ++*out;
    atomic_store(lock, 0); }
"""


@pytest.mark.parametrize("engine", ["explore", "enumerate"])
def test_steps_run_out_alike_whatever_the_threads_and_the_time(
    phasecheck: Checker, tmp_path: Path, engine: str
) -> None:
    (tmp_path / "k.cl").write_text(GUESSED)
    alone, helped = (
        phasecheck.document("check", tmp_path / "k.cl", "--engine", engine, *options)["results"]
        for options in (["--threads=1", "--timeout=3000"], ["--threads=2", "--timeout=90000"])
    )
    assert alone == helped
    assert [each["limit"]["kind"] for each in alone] == ["guess", "guess"]
