"""The sets and relations that one path per thread fixes, before `rf` and `co` are chosen."""

from collections.abc import Callable

from oracle import syntax as s
from oracle.events import Event
from oracle.paths import Path
from oracle.relations import Relation, identity, inverse, total_order

Pairs = Relation[Event]


class Frame:
    """The names are those of the models' definitions."""

    def __init__(self, program: s.Program, initial: list[Event], paths: tuple[Path, ...]) -> None:
        self.program = program
        self.paths = paths
        self.events = initial + [event for path in paths for event in path.events]

        self.all = set(self.events)
        self.IW = set(initial)
        self.R = self.those(lambda e: e.kind == "read")
        self.W = self.those(lambda e: e.kind == "write")
        self.F = self.those(lambda e: e.kind == "fence")
        self.A = self.those(lambda e: e.order is not None) - self.F
        self.NA = (self.R | self.W) - self.A - self.IW
        self.NAL = self.those(lambda e: e.on_plain_location)
        self.RMW = self.those(lambda e: e.update_of is not None)
        self.G = self.those(lambda e: s.GLOBAL in e.regions)
        self.L = self.those(lambda e: s.LOCAL in e.regions)
        self.SC = self.those(lambda e: e.order == "seq_cst")
        self.Rel = self.those(lambda e: e.order in ("release", "acq_rel", "seq_cst")) - self.R
        self.Acq = self.those(lambda e: e.order in ("acquire", "acq_rel", "seq_cst")) - self.W

        self.id = identity(self.events)
        self.sb = {pair for path in paths for pair in total_order(path.events) - path.unsequenced}
        self.unsequenced = {pair for path in paths for pair in path.unsequenced}
        self.unsequenced |= inverse(self.unsequenced)
        self.rmw = {(e.update_of, e) for e in self.events if e.update_of}
        self.wi = self.id | self.pairs(lambda a, b: a.thread is not None and a.thread == b.thread)
        self.loc = self.pairs(lambda a, b: a.location is not None and a.location == b.location)
        self.bar = self.pairs(lambda a, b: bool(a.meeting) and a.meeting == b.meeting) - self.wi

        self.each_scope_holds_both = self.pairs(lambda a, b: self.holds(a, b) and self.holds(b, a))
        self.same_scope_holds_both = {
            (a, b) for a, b in self.each_scope_holds_both if a.scope == b.scope
        }
        self.conflicts = {
            (a, b) for a, b in self.loc - self.wi if self.W & {a, b} and not self.IW & {a, b}
        }

    def those(self, test: Callable[[Event], bool]) -> set[Event]:
        return set(filter(test, self.events))

    def pairs(self, test: Callable[[Event, Event], bool]) -> Pairs:
        return {(a, b) for a in self.events for b in self.events if test(a, b)}

    def holds(self, scoped: Event, other: Event) -> bool:
        """Whether the scope of one event contains the thread of another."""
        if scoped.thread is None or other.thread is None:
            return False
        here, there = self.program.threads[scoped.thread], self.program.threads[other.thread]
        same_device = here.device == there.device
        if scoped.scope == "work_group":
            return same_device and here.work_group == there.work_group
        if scoped.scope == "device":
            return same_device
        return scoped.scope == "all_svm_devices"
