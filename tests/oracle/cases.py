"""Random programs that are small enough for the slow enumerator, with its verdicts on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from oracle import syntax as s
from oracle.candidates import Budget, TooLargeError
from oracle.generate import random_program
from oracle.models import MODELS
from oracle.render import render
from oracle.verdicts import Verdict, verdicts_of

BOUNDS = (1, 2, 3)


@dataclass
class Case:
    program: s.Program
    text: str
    bound: int
    verdicts: dict[str, Verdict]
    # With one more pass of each loop; None if no loop was cut, or if that is too large.
    deeper: dict[str, Verdict] | None


def random_cases(seeds: range, steps: int) -> Iterator[Case]:
    """One case for each seed whose program takes at most that many steps."""
    for seed in seeds:
        program = random_program(seed)
        text = render(program)
        bound = Random(f"bound {seed}").choices(BOUNDS, weights=(5, 4, 1))[0]
        if verdicts := verdicts_within(program, bound, steps):
            cut = any(verdict.cut_loops for verdict in verdicts.values())
            deeper = verdicts_within(program, bound + 1, steps) if cut else None
            yield Case(program, text, bound, verdicts, deeper)


def verdicts_within(program: s.Program, bound: int, steps: int) -> dict[str, Verdict] | None:
    try:
        return verdicts_of(program, MODELS, bound, Budget(steps))
    except TooLargeError:
        return None
