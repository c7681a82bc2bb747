"""Holds the prover against the concrete search.

Each kernel is checked with nothing stated. If any kind of finding is proved absent, the kernel is
run on many stated launches and inputs that meet its contract, where it must have no such finding.
Compiling costs most, so a file holds many kernels, and many configurations of each.

    PYTHONPATH=tests python3 -m oracle.proofs --kernels 1000 --launches 100 FOLDER...

The folders have further kernels, whose barrier and index mutants are checked if they are proved.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from generators.drawing_kernels import drawing_kernel
from generators.kernel_mutants import mutants, without_directives
from generators.open_kernels import HEADER, OpenKernel, open_kernel
from generators.open_warp_kernels import open_warp_kernel
from oracle.launches import Launches
from support.checker_cli import Checker, Json
from support.paths import ROOT

KERNELS_PER_FILE = 25
SLIPS = {"drop a barrier", "narrow a flag", "change an index", "change an id", "swap operands"}
# For each configuration of a file. They share their time, so a slow one gets much more.
PROOF_SECONDS = 5
RUN_SECONDS = 0.01
KERNEL = re.compile(
    r"(?ms)^(?:__attribute__[^\n]*?\)\)\)\s*)?(?:__)?kernel\s[^{]*?(\w+)\s*\([^()]*\)\s*\{.*?^\}\n?"
)


@dataclass
class Batch:
    """Kernels that share the text before them."""

    header: str
    kernels: list[OpenKernel]


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    wrong: list[str] = field(default_factory=list)  # for each, a file that shows it

    def add(self, other: "Tally") -> None:
        self.counts += other.counts
        self.wrong += other.wrong


def check(checker: Checker, text: str, seconds: float, *options: str) -> list[Json]:
    with tempfile.TemporaryDirectory() as folder:
        name = "kernels.cu" if "__global__" in text else "kernels.cl"
        (path := Path(folder) / name).write_text(text)
        document = checker.document(
            "check", "--threads", 1, "--timeout", 10 + seconds, *options, path
        )
    results: list[Json] = document["results"]
    return results


def heading(kernel: OpenKernel) -> str:
    lines = [f"@Kernel: {kernel.name}", *(f"@Requires: {line}" for line in kernel.requires)]
    return "".join(f"// {line}\n" for line in lines)


def prove(checker: Checker, batch: Batch) -> list[Json]:
    """A result for each kernel. A file that does not compile is split."""
    text = batch.header + "".join(heading(kernel) + kernel.source for kernel in batch.kernels)
    results = check(checker, text, PROOF_SECONDS * len(batch.kernels))
    if len(batch.kernels) == 1 or any(result["status"] != "error" for result in results):
        assert len(results) == len(batch.kernels), text
        return results
    half = len(batch.kernels) // 2
    parts = batch.kernels[:half], batch.kernels[half:]
    return [result for part in parts for result in prove(checker, Batch(batch.header, part))]


def answer(result: Json) -> str:
    if result["status"] == "pass":
        return "proved"
    if (result["limit"] or {}).get("kind") == "contract":
        return "proved under a contract"
    if result["status"] == "error":
        return "error"
    return "proved in part" if (result["proof"] or {}).get("kinds") else "not proved"


def is_assumed_away(finding: Json, proved: Json, launches: Launches) -> bool:
    """Whether the finding shows that the launch breaks what the proof lists as assumed."""
    assumes = " ".join(proved["assumes"])
    if finding["kind"] == "undefined_value":
        return finding["cause"].startswith("division") and "divisor" in assumes
    buffer = launches.parameters.get(finding["location"])
    if finding["kind"] != "out_of_bounds" or not buffer or not buffer.is_buffer:
        return False
    if re.search(r"\[(-|\d{10})", finding.get("element") or ""):
        return "below" in assumes and "negative" in assumes
    return not launches.has_length(buffer.name)


def judge(tally: Tally, proved: Json, launches: Launches, run: Json) -> list[Json]:
    """Counts a pair, and gives the findings that contradict the proof."""
    if run["status"] == "error":
        tally.counts[f"launches refused: {run['error']['message']}"] += 1
        return []
    assert not run["proof"], "the launch is not stated in full"
    findings = [finding for finding in run["findings"] if not finding["allowed"]]
    if any(is_assumed_away(finding, proved, launches) for finding in findings):
        tally.counts["launches outside the assumptions"] += 1
        return []
    is_cut = run["status"] == "incomplete"
    tally.counts["launches cut short" if is_cut else f"pairs {answer(proved)}"] += 1
    if answer(proved) == "proved in part":
        return [finding for finding in findings if finding["kind"] in proved["proof"]["kinds"]]
    return findings


def refute(checker: Checker, launch_count: int, batch: Batch, results: list[Json]) -> Tally:
    """Tries to contradict the prover's result for each kernel."""
    tally, text, expected = Tally(), batch.header, []
    for kernel, proved in zip(batch.kernels, results, strict=True):
        tally.counts[f"kernels {answer(proved)}"] += 1
        if not answer(proved).startswith("proved") or not proved["proof"]:
            continue
        lengths = {each["buffer"]: each["elements"] for each in proved["proof"]["lengths"]}
        launches = Launches(kernel, proved["proof"]["requires"], lengths)
        # A faulty kernel takes the concrete search far longer.
        stated = launches.some(launch_count // (5 if answer(proved) == "proved in part" else 1))
        tally.counts["kernels with no launch"] += not stated
        if stated:
            text += "".join(f"// @Kernel: {kernel.name}\n{lines}" for lines in stated)
            text += kernel.source
            expected += [(kernel, proved, launches, lines) for lines in stated]
    runs = (
        check(checker, text, RUN_SECONDS * len(expected), "--engine", "explore") if expected else []
    )
    blamed = set()
    assert len(runs) == len(expected), runs[0]
    for (kernel, proved, launches, lines), run in zip(expected, runs, strict=True):
        findings = judge(tally, proved, launches, run)
        if findings and kernel.name not in blamed:
            blamed.add(kernel.name)
            proof = {key: proved["proof"][key] for key in ("kinds", "requires", "lengths")}
            tally.wrong.append(
                f"// {answer(proved)}: {proof}\n"
                f"// but {findings[0]['kind']}: {findings[0]['message']}\n"
                f"{batch.header}{heading(kernel)}// @Kernel: {kernel.name}\n{lines}{kernel.source}"
            )
    return tally


def examine(checker: Checker, launch_count: int, batch: Batch) -> Tally:
    return refute(checker, launch_count, batch, prove(checker, batch))


def random_batches(
    seeds: range, make: Callable[[int], OpenKernel] = open_kernel, header: str = HEADER
) -> list[Batch]:
    return [
        Batch(header, [*map(make, seeds[first : first + KERNELS_PER_FILE])])
        for first in range(0, len(seeds), KERNELS_PER_FILE)
    ]


def mutant_batches(checker: Checker, path: Path) -> list[Batch]:
    """Each kernel of the file that is proved with nothing stated, with its mutants."""
    text = path.read_text()
    requires = re.findall(r"// @Requires: (.*)", text)
    header = KERNEL.sub("", code := without_directives(text))
    batches = []
    for found in KERNEL.finditer(code):
        name, source = found[1], found[0]
        for macro, number in re.findall(r"#define (\w+) (\d+)\n", header):
            source = re.sub(rf"\b{macro}\b", number, source)
        original = Batch(header, [OpenKernel(name, source, requires)])
        if re.search(r"image\dd|sampler_t", source) or re.search(
            r"\bkernel\s+void|get_\w+_id", header
        ):
            continue  # Launches knows neither images, nor the dimensions that other code asks for.
        if answer(prove(checker, original)[0]) not in ("proved", "proved under a contract"):
            continue
        sources = dict.fromkeys(each.source for each in mutants(source) if each.slip in SLIPS)
        kernels = original.kernels + [
            OpenKernel(f"{name}_{i}", re.sub(rf"\b{name}(?=\s*\()", f"{name}_{i}", each), requires)
            for i, each in enumerate(sources)
        ]
        batches.append(Batch(header, kernels))
    return batches


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/phasecheck")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--kernels", type=int, default=100, help="the number of random ones")
    parser.add_argument("--drawing", type=int, default=0, help="likewise, of claims and queues")
    parser.add_argument("--warps", type=int, default=0, help="likewise, in CUDA")
    parser.add_argument("--launches", type=int, default=100, help="for each proved kernel")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    checker, total = Checker(options.program), Tally()
    files = [path for folder in options.folders for path in sorted(folder.rglob("*.cl"))]
    batches = random_batches(range(options.first, options.first + options.kernels))
    batches += random_batches(range(options.first, options.first + options.drawing), drawing_kernel)
    batches += random_batches(
        range(options.first, options.first + options.warps), open_warp_kernel, ""
    )
    with ProcessPoolExecutor(options.jobs) as pool:
        for more in pool.map(partial(mutant_batches, checker), files):
            batches += more
        for tally in pool.map(partial(examine, checker, options.launches), batches):
            total.add(tally)
            print("".join(f"{each}\n" for each in tally.wrong), end="", flush=True)
    pairs = sum(count for name, count in total.counts.items() if name.startswith("pairs"))
    for name, count in [*sorted(total.counts.items()), ("pairs in all", pairs)]:
        print(f"{count:8} {name}")
    print(f"{len(total.wrong):8} wrong proofs")
    return 1 if total.wrong else 0


if __name__ == "__main__":
    sys.exit(main())
