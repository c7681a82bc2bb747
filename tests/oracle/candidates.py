"""Every candidate execution of a program: paths, sources, values and coherence orders."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product

from oracle import syntax as s
from oracle.events import Event, Meeting, Value, evaluate, mentioned_reads
from oracle.frame import Frame, Pairs
from oracle.paths import Path, is_plain_location, paths_of, regions_of
from oracle.relations import plus, total_order


class TooLargeError(Exception):
    """The program has more candidates than the caller will wait for."""


@dataclass
class Budget:
    """Counts steps, not seconds, so that a seed gives the same programs on every machine."""

    steps: float

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise TooLargeError


# Judging a candidate under every model costs about this many guesses at sources or values.
STEPS_PER_CANDIDATE = 50


@dataclass
class Candidate:
    frame: Frame
    rf: Pairs
    co: Pairs
    returned: dict[Event, int]

    def final_state(self) -> dict[str, int]:
        values: dict[str, Value] = {}
        for number, path in enumerate(self.frame.paths):
            values |= {f"{number}:{name}": value for name, value in path.registers.items()}
        for write in self.frame.W - {earlier for earlier, _ in self.co}:
            values[str(write.location)] = write.written
        terms = self.frame.program.terms()
        return {term: evaluate(values.get(term, 0), self.returned) for term in terms}


def candidates_of(program: s.Program, bound: int, budget: Budget) -> Iterator[Candidate]:
    initial = initial_writes(program)
    domain = thin_air_domain(program)
    threads = [paths_of(program, number, bound) for number in range(len(program.threads))]
    for paths in product(*threads):
        budget.spend()
        if not barriers_agree(program, paths):
            continue
        budget.spend(STEPS_PER_CANDIDATE // 5)
        frame = Frame(program, initial, paths)
        reads = [event for event in frame.events if event in frame.R]
        for sources in product(*(sources_of(frame, read) for read in reads)):
            source = dict(zip(reads, sources, strict=True))
            rf = {(write, read) for read, write in source.items()}
            for returned in solutions(source, domain, budget):
                if not follows(paths, returned):
                    continue
                for co in coherence_orders(frame, budget):
                    budget.spend(STEPS_PER_CANDIDATE)
                    if not splits_update(frame, source, co):
                        yield Candidate(frame, rf, co, returned)


def initial_writes(program: s.Program) -> list[Event]:
    return [
        Event(
            "write",
            thread=None,
            regions=regions_of(program, name),
            location=cell,
            on_plain_location=is_plain_location(program, name),
            written=value,
        )
        for name, values in program.initial.items()
        for cell, value in zip(program.cells(name), values, strict=True)
    ]


def thin_air_domain(program: s.Program) -> list[int]:
    literals = {0, *(value for values in program.initial.values() for value in values)}
    literals |= {n.value for n in s.walk(program) if isinstance(n, s.Literal | s.Comparison)}
    return [*sorted(literals), max(literals) + 1]


def barriers_agree(program: s.Program, paths: tuple[Path, ...]) -> bool:
    """If all participants arrive at a barrier, all pass. Otherwise none does."""
    passed = [{event.meeting for event in path.events if event.meeting} for path in paths]
    blocked = {path.blocked_at for path in paths if path.blocked_at}
    for meeting in blocked.union(*passed):
        passers = {number for number, meetings in enumerate(passed) if meeting in meetings}
        waiters = {number for number, path in enumerate(paths) if path.blocked_at == meeting}
        everyone = participants(program, meeting)
        if passers != (everyone if passers | waiters == everyone else set()):
            return False
    return True


def participants(program: s.Program, meeting: Meeting) -> set[int]:
    return {
        number
        for number, thread in enumerate(program.threads)
        if (thread.device, thread.work_group) == (meeting.device, meeting.work_group)
        and any(isinstance(n, s.Barrier) and n.label == meeting.label for n in s.walk(thread))
    }


def sources_of(frame: Frame, read: Event) -> list[Event]:
    writes = [e for e in frame.events if e in frame.W and e.location == read.location]
    earlier = [write for write in writes if (write, read) in frame.sb]
    last = [a for a in earlier if not any((a, b) in frame.sb for b in earlier)]
    others = [
        write
        for write in writes
        if write.thread not in (None, read.thread) or (write, read) in frame.unsequenced
    ]
    return [*(last or frame.IW.intersection(writes)), *others]


def splits_update(frame: Frame, source: dict[Event, Event], co: Pairs) -> bool:
    """Whether a write comes between the two halves of an update that it is unsequenced with."""
    return any(
        update.update_of and (source[update.update_of], write) in co and (write, update) in co
        for write, update in frame.unsequenced
    )


def solutions(
    source: dict[Event, Event], domain: list[int], budget: Budget
) -> Iterator[dict[Event, int]]:
    """Each way for all reads to return what their sources write."""
    needs = {read: mentioned_reads(write.written) for read, write in source.items()}
    flow = plus({(earlier, read) for read in source for earlier in needs[read]})
    on_cycle = [read for read in source if (read, read) in flow]
    for guess in product(domain, repeat=len(on_cycle)):
        budget.spend()
        returned = dict(zip(on_cycle, guess, strict=True))
        while len(returned) < len(source):
            for read, write in source.items():
                if read not in returned and needs[read] <= returned.keys():
                    returned[read] = evaluate(write.written, returned)
        if all(returned[read] == evaluate(source[read].written, returned) for read in on_cycle):
            yield returned


def follows(paths: tuple[Path, ...], returned: dict[Event, int]) -> bool:
    return all(
        (evaluate(guard, returned) != 0) == truth for path in paths for guard, truth in path.guards
    )


def coherence_orders(frame: Frame, budget: Budget) -> Iterator[Pairs]:
    per_location = []
    for first in frame.IW:
        later = [write for write in frame.W - frame.IW if write.location == first.location]
        orders = []
        for permutation in permutations(later):
            budget.spend()
            order = total_order([first, *permutation])
            if not any((b, a) in frame.sb for a, b in order):
                orders.append(order)
        per_location.append(orders)
    for choice in product(*per_location):
        yield {pair for order in choice for pair in order}
