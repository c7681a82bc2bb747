"""The six memory models, each as a function from a candidate to a judgement.

The lines follow the definitions one for one. `r?` is spelt `r | f.id` and `[S]` is `identity(S)`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from oracle.candidates import Candidate
from oracle.events import Event
from oracle.frame import Frame, Pairs
from oracle.relations import acyclic, cross, identity, inverse, irreflexive, plus, seq


@dataclass
class Judgement:
    axioms: dict[str, bool]
    hb: Pairs
    exempt_from_races: Pairs

    @property
    def broken(self) -> set[str]:
        return {name for name, holds in self.axioms.items() if not holds}


def opencl(c: Candidate) -> Judgement:
    return published_opencl(c, plain=c.frame.NAL)


def opencl_paa(c: Candidate) -> Judgement:
    return published_opencl(c, plain=c.frame.NA)


def published_opencl(c: Candidate, plain: set[Event]) -> Judgement:
    f = c.frame
    mo = c.co - cross(plain, plain)
    rb = seq(inverse(c.rf), mo)
    incl = f.same_scope_holds_both
    hb_global, hb_local = hb_per_region(c, release_sequence(f, mo), incl)
    hb = hb_global | hb_local
    scp = seq(from_fence(f), rb | mo | hb, to_fence(f))
    axioms = {
        "Coherence": coherence(c, mo, hb),
        "No-future-read": irreflexive(seq(c.rf, hb)),
        "Visibility": seq(c.rf, identity(plain & f.G)) <= visible(f, hb_global)
        and seq(c.rf, identity(plain & f.L)) <= visible(f, hb_local),
        "Atomicity": atomicity(c),
        "SC": acyclic(scp & cross(f.SC, f.SC) & incl),
    }
    return Judgement(axioms, hb, incl)


def ropencl(c: Candidate) -> Judgement:
    f = c.frame
    incl = f.each_scope_holds_both
    hb_global, hb_local = hb_per_region(c, release_sequence(f, c.co), incl)
    hb = hb_global | hb_local
    axioms = {
        "Coherence": coherence(c, c.co, hb),
        "No-future-read": irreflexive(seq(c.rf, hb)),
        "Visibility": seq(c.rf, identity(f.NA & f.G)) <= hb_global
        and seq(c.rf, identity(f.NA & f.L)) <= hb_local,
        "Atomicity": atomicity(c),
        "SC": acyclic(psc(c, hb) & incl),
        "No-thin-air": acyclic(f.sb | c.rf),
    }
    return Judgement(axioms, hb, incl)


def opencl_phased(c: Candidate) -> Judgement:
    f = c.frame
    incl = f.same_scope_holds_both
    hb_global, hb_local = hb_per_region(c, plus(seq(c.rf, f.rmw)), incl)
    hb = hb_global | hb_local
    axioms = {
        "Coherence": coherence(c, c.co, hb),
        "No-future-read": irreflexive(seq(c.rf, hb)),
        "Atomicity": atomicity(c),
        "SC": acyclic(psc(c, hb) & incl),
        "No-thin-air": acyclic(f.sb | seq(f.bar, f.sb) | c.rf),
    }
    return Judgement(axioms, hb, incl)


def sc(c: Candidate) -> Judgement:
    f = c.frame
    incl = f.same_scope_holds_both
    hb_global, hb_local = hb_per_region(c, release_sequence(f, c.co), incl)
    axioms = {
        "Atomicity": atomicity(c),
        "SC": acyclic(f.sb | seq(f.bar, f.sb) | c.rf | c.co | seq(inverse(c.rf), c.co)),
    }
    return Judgement(axioms, hb_global | hb_local, incl)


def rc11(c: Candidate) -> Judgement:
    f = c.frame
    rb = seq(inverse(c.rf), c.co) - f.id
    eco = plus(c.rf | c.co | rb)
    updates = plus(seq(c.rf, f.rmw)) | f.id
    rs = seq(identity(f.W), (f.sb & f.loc) | f.id, identity(f.W & f.A), updates)
    sw = seq(
        identity(f.Rel), from_fence(f), rs, c.rf, identity(f.R & f.A), to_fence(f), identity(f.Acq)
    )
    hb = plus(f.sb | sw)
    axioms = {
        "Coherence": irreflexive(seq(hb, eco | f.id)),
        "Atomicity": not f.rmw & seq(rb, c.co),
        "SC": acyclic(psc(c, hb)),
        "No-thin-air": acyclic(f.sb | c.rf),
    }
    return Judgement(axioms, hb, cross(f.A, f.A))


MODELS: dict[str, Callable[[Candidate], Judgement]] = {
    "opencl": opencl,
    "opencl-paa": opencl_paa,
    "ropencl": ropencl,
    "opencl-phased": opencl_phased,
    "rc11": rc11,
    "sc": sc,
}


def from_fence(f: Frame) -> Pairs:
    return seq(identity(f.F), f.sb) | f.id


def to_fence(f: Frame) -> Pairs:
    return seq(f.sb, identity(f.F)) | f.id


def release_sequence(f: Frame, mo: Pairs) -> Pairs:
    more = f.wi | cross(f.W, f.RMW)
    return (mo & more) - seq(mo - more, mo)


def hb_per_region(c: Candidate, rs: Pairs, incl: Pairs) -> tuple[Pairs, Pairs]:
    f = c.frame

    def ra(x: set[Event]) -> Pairs:
        release = seq(identity(f.Rel & x), from_fence(f), identity(f.W & f.A), rs | f.id)
        both = seq(
            release, identity(x), c.rf, identity(f.R & f.A), to_fence(f), identity(f.Acq & x)
        )
        return (both & incl) - f.wi

    def hb(x: set[Event], ra_here: Pairs, ra_elsewhere: Pairs) -> Pairs:
        bridge = cross(f.SC, f.SC) | cross(f.G & f.L, f.G & f.L)
        sw = ra_here | (bridge & ra_elsewhere) | (f.bar & cross(x, x))
        return plus(((f.sb | cross(f.IW, f.all - f.IW)) & cross(x, x)) | sw) - f.id

    ra_global, ra_local = ra(f.G), ra(f.L)
    return hb(f.G, ra_global, ra_local), hb(f.L, ra_local, ra_global)


def visible(f: Frame, hb: Pairs) -> Pairs:
    return (hb & f.loc & cross(f.W, f.R)) - seq(hb & f.loc, identity(f.W), hb)


def coherence(c: Candidate, mo: Pairs, hb: Pairs) -> bool:
    return irreflexive(seq(inverse(c.rf) | c.frame.id, mo, c.rf | c.frame.id, hb))


def atomicity(c: Candidate) -> bool:
    f = c.frame
    return not f.rmw & seq(seq(inverse(c.rf), c.co) - f.wi, c.co - f.wi)


def psc(c: Candidate, hb: Pairs) -> Pairs:
    f = c.frame
    rb = seq(inverse(c.rf), c.co)
    scb = f.sb | seq(f.sb - f.loc, hb, f.sb - f.loc) | (hb & f.loc) | c.co | rb
    sc_fence = identity(f.F & f.SC)
    before = identity(f.SC) | seq(sc_fence, hb | f.id)
    after = identity(f.SC) | seq(hb | f.id, sc_fence)
    between_fences = hb | seq(hb, plus(c.rf | c.co | rb), hb)
    return seq(before, scb, after) | seq(sc_fence, between_fences, sc_fence)
