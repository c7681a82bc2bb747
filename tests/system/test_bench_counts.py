"""The benchmark's tests have the executions that their closed forms give."""

import pytest

from bench.workloads import litmus_file, stated_executions
from checker_cli import Checker


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("name", ["inc-4", "cowr-4", "sb-10", "readers-12"])
def test_every_execution_is_counted_once(phasecheck: Checker, name: str, threads: int) -> None:
    [result] = phasecheck.report("check", "--threads", threads, litmus_file(name))["results"]

    assert (result["status"], result["complete"]) == ("pass", True)
    assert result["executions"] == stated_executions(name)
    assert sum(outcome["executions"] for outcome in result["outcomes"]) == result["executions"]


def test_threads_that_share_one_search_give_the_same_result(phasecheck: Checker) -> None:
    """This test lasts long enough for the other threads to take work from the first."""
    name = "cowr-6"
    alone, shared = (
        phasecheck.report("check", "--threads", threads, "--timeout", 600, litmus_file(name))
        for threads in (1, 4)
    )

    assert alone["results"][0]["executions"] == stated_executions(name)
    assert shared == alone
