"""Holds the proofs of stated launches against the full search.

A launch that the search can finish is never put to the prover. So each kernel is checked twice on
a few tiny launches: as it is, by the search alone; and after many exchanges on a buffer of its own,
which make the search hopeless and change nothing else. If that is proved, the first must have no
finding, and one outcome for each buffer that is not said to vary.

    PYTHONPATH=tests python3 -m oracle.stated_proofs --kernels 200
"""

import argparse
import re
import sys
from pathlib import Path
from random import Random

from generators.drawing_kernels import drawing_kernel
from generators.open_kernels import HEADER, OpenKernel
from oracle.proofs import KERNELS_PER_FILE, Tally, check
from support.checker_cli import Checker, Json
from support.paths import ROOT

SECONDS = 0.2  # for each configuration
NOISE = "for (int again = 0; again < 1100; again++) atomic_xchg(noise, again);"
WRITTEN = ("count", "out0", "out1")


def directives(kernel: OpenKernel, random: Random) -> tuple[str, str]:
    """The launch with its inputs, and a condition that names every element that is written."""
    local, groups = random.choice([(2, 1), (2, 2), (2, 2), (1, 3), (3, 1)])
    local = 2 if "reqd_work_group_size" in kernel.source else local
    groups = min(groups, 4 // local)
    keys = random.choice([random.sample(range(1, 7), 4), random.choices(range(4), k=4)])
    lengths = {"count": 2, "out0": random.choice([2, 3, 4, 4, 8]), "out1": 4}
    inputs = {name: f"zeros({length})" for name, length in lengths.items()}
    inputs |= {"index": f"{{{', '.join(map(str, keys))}}}", "m": "0"}
    inputs |= {"n": str(random.choice([1, 2])), "w": str(random.choice([1, 2, 3]))}
    signature = re.findall(r"(\w+)[,)]", kernel.source.split("kernel void")[1].split("{")[0])
    stated = ", ".join(f"{name} = {inputs[name]}" for name in signature)
    terms = [
        f"{name}[{i}] == 99" for name in WRITTEN if name in signature for i in range(lengths[name])
    ]
    return (
        f"// @Kernel: {kernel.name}\n// @Launch: global={local * groups} local={local} subgroup=2\n"
        f"// @Input: {stated}",
        f"// @Output: ~exists ({' and '.join(terms)})\n" if terms else "",
    )


def with_noise(source: str) -> str:
    source = re.sub(r"(kernel void \w+\()", r"\1global int *noise, ", source)
    return source.replace("int r = 0;", f"int r = 0; {NOISE}")


def varying_buffers(searched: Json) -> set[str]:
    states = [outcome["state"] for outcome in searched["outcomes"]]
    return {
        term.split("[")[0] for state in states for term in state if state[term] != states[0][term]
    }


def contradiction(proved: Json, searched: Json) -> str | None:
    if searched["findings"]:
        return str(searched["findings"][0]["message"])
    missed = varying_buffers(searched) - {each["location"] for each in proved["varies"]}
    return f"{missed} may vary" if missed else None


def examine(checker: Checker, seeds: range, launch_count: int) -> Tally:
    tally, plain, noisy, cases = Tally(), HEADER, HEADER, []
    for kernel in map(drawing_kernel, seeds):
        random = Random(kernel.source)
        for launch, output in dict.fromkeys(
            directives(kernel, random) for _ in range(launch_count)
        ):
            plain += f"{launch}\n{output}"
            noisy += f"{launch}, noise = zeros(1)\n"
            cases.append(f"{launch}\n{kernel.source}")
        plain += kernel.source
        noisy += with_noise(kernel.source)
    searches = check(checker, plain, SECONDS * len(cases), "--engine", "explore", "--no-batches")
    proofs = check(checker, noisy, SECONDS * len(cases), "--no-batches")
    for case, searched, proved in zip(cases, searches, proofs, strict=True):
        assert "error" not in (searched["status"], proved["status"]), (case, searched, proved)
        if proved["status"] != "pass":
            tally.counts[f"launches not proved, whose search gives {searched['status']}"] += 1
            continue
        assert proved["proof"], case
        tally.counts["launches proved"] += 1
        if wrong := contradiction(proved, searched):
            tally.wrong.append(f"// proved, but {wrong}\n{HEADER}{case}")
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/phasecheck")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--kernels", type=int, default=100)
    parser.add_argument("--launches", type=int, default=3, help="for each kernel")
    options = parser.parse_args()
    seeds, total = range(options.first, options.first + options.kernels), Tally()
    for first in range(0, len(seeds), KERNELS_PER_FILE):
        batch = seeds[first : first + KERNELS_PER_FILE]
        total.add(examine(Checker(options.program), batch, options.launches))
    print("".join(f"{each}\n" for each in total.wrong), end="")
    for name, count in [*sorted(total.counts.items()), ("wrong proofs", len(total.wrong))]:
        print(f"{count:8} {name}")
    return 1 if total.wrong else 0


if __name__ == "__main__":
    sys.exit(main())
