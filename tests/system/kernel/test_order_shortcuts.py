"""The shortcuts for kernels that depend on the order of atomics agree with the exhaustive search.

PHASECHECK_ORDER_COUNT says how many random kernels to try (default 300). As a script, this prints
each disagreement as a file, and the share of the kernels that a shortcut settled:

    PYTHONPATH=tests python3 tests/system/kernel/test_order_shortcuts.py --count 5000
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from generators.ordered_kernels import HEADER, OrderedKernel, ordered_kernel
from support.checker_cli import Checker, Json, answer, finding_places
from support.order_comparison import EXHAUSTIVE, Comparison, varying_buffers
from support.paths import ROOT

COUNT = int(os.environ.get("PHASECHECK_ORDER_COUNT", "300"))
KERNELS_PER_FILE = 100


def details(result: Json) -> tuple[object, ...]:
    """What else two complete searches must agree on."""
    phases = [(entry["location"], entry["phased"]) for entry in result["phases"]]
    return phases, [outcome["state"] for outcome in result["outcomes"]]


def ran_out(result: Json) -> bool:
    return bool(result["limit"]) and result["limit"]["kind"] == "timeout"


def agrees(ours: Json, theirs: Json) -> bool:
    if theirs["complete"] and not ran_out(ours):
        return answer(ours) == answer(theirs)
    # What a search saw before it was cut is real.
    return not ours["complete"] or (
        finding_places(theirs) <= finding_places(ours)
        and (theirs["status"], ours["status"]) != ("fail", "pass")
    )


def check(phasecheck: Checker, file: Path, kernels: list[str], *options: object) -> list[Json]:
    file.write_text(HEADER + "".join(kernels))
    results: list[Json] = phasecheck.document("check", file, "--timeout", 30, *options)["results"]
    for result in results:
        assert result["status"] != "error", result["error"]
    return results


def compare(phasecheck: Checker, file: Path, kernels: list[OrderedKernel]) -> Comparison:
    found = Comparison()
    texts = [kernel.text(kernel.condition) for kernel in kernels]
    usual, exhaustive = check(phasecheck, file, texts), check(phasecheck, file, texts, *EXHAUSTIVE)
    listed = []
    for kernel, ours, theirs in zip(kernels, usual, exhaustive, strict=True):
        found.counts[theirs["status"]] += 1
        found.counts["cut"] += ran_out(ours) or ran_out(theirs)
        found.counts["settled"] += ours.get("shortcut") == "batches"
        if not agrees(ours, theirs):
            found.disagree(kernel, f"by default: {answer(ours)}", f"exhaustive: {answer(theirs)}")
        elif ours["complete"] and theirs["complete"] and details(ours) != details(theirs):
            found.disagree(kernel, f"by default: {details(ours)}", f"exhaustive: {details(theirs)}")
        elif ours.get("varies") is not None:
            listed.append((kernel, {entry["location"] for entry in ours["varies"]}))
    texts = [kernel.observing_everything() for kernel, _ in listed]
    observed = check(phasecheck, file, texts, *EXHAUSTIVE) if listed else []
    for (kernel, varies), result in zip(listed, observed, strict=True):
        if missed := varying_buffers(kernel, result) - varies:
            found.disagree(kernel, f"these vary, and are not listed: {sorted(missed)}")
    return found


@pytest.mark.parametrize("first", range(0, COUNT, KERNELS_PER_FILE))
def test_random_kernels_that_depend_on_order(
    phasecheck: Checker, tmp_path: Path, first: int
) -> None:
    # Eight contenders have 40,320 orders, which only a longer run has the time for.
    most = 5 if first < 300 else 8
    kernels = [ordered_kernel(first + i, most) for i in range(KERNELS_PER_FILE)]
    found = compare(phasecheck, tmp_path / "random.cl", kernels)
    assert not found.disagreements, "\n".join(found.disagreements.values())
    assert min(found.counts[each] for each in ("pass", "fail", "settled")) > KERNELS_PER_FILE / 5


def main() -> int:
    parser = argparse.ArgumentParser(description="Holds the shortcuts against the full search.")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=COUNT)
    parser.add_argument("--most", type=int, default=8, help="the most contenders")
    parser.add_argument("--out", type=Path, help="a folder for the files, in place of printing")
    options = parser.parse_args()
    phasecheck = Checker(ROOT / os.environ.get("PHASECHECK_BIN", "build/bin") / "phasecheck")
    seeds = range(options.first, options.first + options.count)
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, len(seeds), KERNELS_PER_FILE):
            some = seeds[start : start + KERNELS_PER_FILE]
            kernels = [ordered_kernel(seed, options.most) for seed in some]
            found = compare(phasecheck, Path(folder) / "random.cl", kernels)
            counts += found.counts + Counter(disagree=len(found.disagreements))
            for name, text in found.disagreements.items():
                if options.out:
                    (options.out / f"{name}.cl").write_text(text)
                else:
                    print(f"// {name}.cl\n{text}", flush=True)
    print(
        f"{len(seeds)} kernels: {counts['pass']} pass, {counts['fail']} fail, "
        f"{counts['cut']} ran out of time, {counts['disagree']} disagree. "
        f"A shortcut settled {counts['settled']}, or {counts['settled'] / len(seeds):.0%}."
    )
    return 1 if counts["disagree"] else 0


if __name__ == "__main__":
    sys.exit(main())
