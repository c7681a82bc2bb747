"""Large searches count the executions that a closed form, or the other search, gives."""

from pathlib import Path
from random import Random

import pytest

from bench.workloads import litmus_file, stated_executions
from support.checker_cli import Checker


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("name", ["inc-4", "cowr-4", "sb-10", "readers-12"])
def test_every_execution_is_counted_once(phasecheck: Checker, name: str, threads: int) -> None:
    [result] = phasecheck.report("check", "--threads", threads, litmus_file(name))["results"]

    assert (result["status"], result["complete"]) == ("pass", True)
    assert result["executions"] == stated_executions(name)
    assert sum(outcome["executions"] for outcome in result["outcomes"]) == result["executions"]


def test_threads_that_share_one_search_give_the_same_result(phasecheck: Checker) -> None:
    """This test lasts long enough for the other threads to take work from the first."""
    name = "readers-21"
    alone, shared = (
        phasecheck.report("check", "--threads", threads, "--timeout", 600, litmus_file(name))
        for threads in (1, 4)
    )

    assert alone["results"][0]["executions"] == stated_executions(name)
    assert shared == alone


@pytest.mark.parametrize(
    ("axioms", "executions"),
    [
        ("empty rmw", 120 * 5**5),
        ("irreflexive po; rf^-1; co", 120 * 120),
        ("irreflexive po; rf^-1; co^-1", 120 * 120),
        ("irreflexive po; rf^-1; co; co", 120 * 5 * 5 * 4 * 3 * 2),
        ("~empty rf & ext", 120 * (5**5 - 1)),
    ],
)
def test_a_long_walk_assumes_nothing_of_the_model(
    phasecheck: Checker, tmp_path: Path, axioms: str, executions: int
) -> None:
    """Five threads each write and read back. The walk is long enough to learn nogoods."""
    threads = "".join(
        f"P{i} (atomic_int* x) {{ atomic_store(x, {i + 1}); int r0 = atomic_load(x); }}\n"
        for i in range(5)
    )
    (tmp_path / "five.litmus").write_text(f"C five\n{{ [x] = 0; }}\n{threads}exists (0:r0=2)\n")
    (tmp_path / "odd.cat").write_text(f'"odd"\n{axioms}\n')
    [result] = phasecheck.report("check", "--model", "odd.cat", ".", cwd=tmp_path)["results"]
    assert result["executions"] == executions


def crowded_test(seed: int) -> str:
    """Many accesses to few locations, for thousands of executions."""
    random = Random(seed)
    threads = []
    for thread in range(4):
        lines = []
        for step in range(random.choice([2, 2, 3])):
            where, value = random.choice("xxy"), 3 * thread + step + 1
            kind, orders = random.choice(
                [
                    (f"int r{step} = atomic_load_explicit({where}", ["acquire"]),
                    (f"atomic_store_explicit({where}, {value}", ["release"]),
                    (f"int r{step} = atomic_exchange_explicit({where}, {value}", ["acq_rel"]),
                ]
            )
            lines.append(f"{kind}, memory_order_{random.choice([*orders, 'relaxed', 'seq_cst'])});")
        threads.append(f"P{thread} (atomic_int* x, atomic_int* y) {{ {' '.join(lines)} }}\n")
    return f"C crowd-{seed}\n{{ [x] = 0; [y] = 0; }}\n{''.join(threads)}exists (x=1 /\\ y=2)\n"


@pytest.mark.not_under_tsan
def test_long_walks_count_what_the_fast_search_counts(phasecheck: Checker, tmp_path: Path) -> None:
    for seed in range(40):
        (tmp_path / f"{seed}.litmus").write_text(crowded_test(seed))
    general, fast = (
        phasecheck.report("check", "--engine", engine, "--timeout", 600, tmp_path)["results"]
        for engine in ("enumerate", "explore")
    )
    assert [each["outcomes"] for each in general] == [each["outcomes"] for each in fast]
    assert sum(each["executions"] > 2000 for each in general) >= 5
