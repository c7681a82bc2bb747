"""What a model says of a whole program, gathered from its judgement of each candidate."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from oracle import syntax as s
from oracle.candidates import Budget, Candidate, candidates_of
from oracle.models import MODELS, Judgement
from oracle.relations import inverse

State = tuple[tuple[str, int], ...]


def state_of(values: dict[str, int]) -> State:
    return tuple(sorted(values.items()))


@dataclass
class Verdict:
    outcomes: Counter[State] = field(default_factory=Counter)
    unfinished: int = 0
    # Each pair of source lines that race, with the executions in which they do.
    races: dict[tuple[int, int], list[Candidate]] = field(default_factory=dict)
    out_of_bounds_lines: set[int] = field(default_factory=set)
    plainly_accessed: set[str] = field(default_factory=set)
    atomically_accessed: set[str] = field(default_factory=set)
    unphased_locations: set[str] = field(default_factory=set)
    cut_loops: list[s.While] = field(default_factory=list)
    deciding_axioms: set[str] = field(default_factory=set)  # each alone rejects some candidate
    # For an outcome and another model: its axioms that the outcome's executions here break.
    forbidden_by: dict[tuple[State, str], set[str]] = field(
        default_factory=lambda: defaultdict(set)
    )

    @property
    def executions(self) -> int:
        return sum(self.outcomes.values())

    def add(self, execution: Candidate, own: Judgement, every: dict[str, Judgement]) -> None:
        frame = execution.frame
        if all(path.finished for path in frame.paths):
            state = state_of(execution.final_state())
            self.outcomes[state] += 1
            for model, judgement in every.items():
                self.forbidden_by[state, model] |= judgement.broken
        else:
            self.unfinished += 1
        self.out_of_bounds_lines |= {
            path.out_of_bounds_line for path in frame.paths if path.out_of_bounds_line
        }
        self.cut_loops += [path.cut_loop for path in frame.paths if path.cut_loop]

        unordered = frame.conflicts - own.hb - inverse(own.hb)
        for lines in {(a.line, b.line) for a, b in unordered - own.exempt_from_races}:
            if lines[0] < lines[1]:
                self.races.setdefault(lines, []).append(execution)
        self.plainly_accessed |= {str(access.location) for access in frame.NA}
        self.atomically_accessed |= {str(access.location) for access in frame.A}
        self.unphased_locations |= {
            str(a.location) for a, b in unordered if a in frame.NA and b in frame.A
        }


def verdicts_of(
    program: s.Program, models: Iterable[str], bound: int, budget: Budget
) -> dict[str, Verdict]:
    verdicts = {model: Verdict() for model in models}
    # All are listed first so that a program that is too large is given up before any is judged.
    for candidate in list(candidates_of(program, bound, budget)):
        judgements = {model: MODELS[model](candidate) for model in verdicts}
        for model, judgement in judgements.items():
            if not judgement.broken:
                verdicts[model].add(candidate, judgement, judgements)
            elif len(judgement.broken) == 1:
                verdicts[model].deciding_axioms |= judgement.broken
    return verdicts


def satisfies(proposition: s.Proposition, state: State) -> bool:
    match proposition:
        case s.Comparison(term, equal, value):
            return (dict(state)[term] == value) == equal
        case s.Negation(operand):
            return not satisfies(operand, state)
        case s.Connective(conjunction, left, right):
            sides = (satisfies(left, state), satisfies(right, state))
            return all(sides) if conjunction else any(sides)


def condition_holds(program: s.Program, outcomes: Iterable[State]) -> bool:
    answers = [satisfies(program.proposition, state) for state in outcomes]
    if program.quantifier == "forall":
        return all(answers)
    return any(answers) == (program.quantifier == "exists")


def mixed_locations(program: s.Program) -> set[str]:
    """Those to which the text has both a plain and an atomic access."""
    plain: set[str] = set()
    atomic: set[str] = set()
    for node in s.walk(program):
        if isinstance(node, s.Load | s.Store | s.Update | s.CompareExchange):
            (atomic if node.mode else plain).update(reachable_cells(program, node.pointer))
        if isinstance(node, s.CompareExchange):
            plain.update(reachable_cells(program, node.expected))
    return plain & atomic


def reachable_cells(program: s.Program, pointer: s.Pointer) -> list[str]:
    cells = program.cells(pointer.name)
    index = pointer.index or s.Literal(0)
    if isinstance(index, s.Literal):
        return [cell for position, cell in enumerate(cells) if position == index.value]
    return cells
