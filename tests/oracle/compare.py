"""Holds the checker's JSON against the slow enumerator's verdicts."""

from collections.abc import Iterator

from oracle import syntax as s
from oracle.cases import Case
from oracle.verdicts import Verdict, condition_holds, mixed_locations, satisfies, state_of
from oracle.witness import shows_one_of
from support.checker_cli import Json, finding_kinds

# What is compared, what the enumerator says, and what the checker says.
Comparison = tuple[str, object, object]


def disagreements(case: Case, results: list[Json], diffs: list[Json]) -> list[str]:
    """`results` and `diffs` are the checker's, for the case's file."""
    if errors := [result["error"] for result in results if result["status"] == "error"]:
        return [f"the checker refused it: {errors[0]}"]
    by_model = {result["model"]: result for result in results}
    subjects = {model: compare_result(case, result) for model, result in by_model.items()}
    subjects |= {" against ".join(d["models"]): compare_diff(case, d, by_model) for d in diffs}
    return [
        f"{subject}: {what} should be {expected}, not {actual}"
        for subject, comparisons in subjects.items()
        for what, expected, actual in comparisons
        if expected != actual
    ]


def compare_result(case: Case, result: Json) -> Iterator[Comparison]:
    verdict, complete = case.verdicts[result["model"]], result["complete"]
    outcomes = [(state_of(o["state"]), o["executions"]) for o in result["outcomes"]]
    yield "outcomes", sorted(verdict.outcomes.items()), sorted(outcomes)
    yield "executions", verdict.executions, result["executions"]
    yield "unfinished", verdict.unfinished, result["unfinished"]
    yield from compare_completeness(case, result)
    yield from compare_findings(verdict, result)
    yield from compare_phases(case.program, verdict, result)

    holds = condition_holds(case.program, verdict.outcomes)
    yield "condition", holds, result["condition"]["holds"]
    positive = sum(n for o, n in verdict.outcomes.items() if satisfies(case.program.proposition, o))
    yield "positive executions", positive, result["condition"]["positive"]
    yield "negative executions", verdict.executions - positive, result["condition"]["negative"]

    claim_is_false = not holds and case.program.quantifier != "exists"
    fails = claim_is_false or expected_kinds(verdict, complete)
    yield "status", "fail" if fails else "pass" if complete else "incomplete", result["status"]


def compare_completeness(case: Case, result: Json) -> Iterator[Comparison]:
    """Which loops are mere waits is for the checker to prove; only clear cases are fixed here."""
    verdict = case.verdicts[result["model"]]
    # Under Visibility, even a loop that only reads can allow an outcome by what it acquires.
    has_visibility = result["model"] in ("opencl", "opencl-paa", "ropencl")
    if all(only_reads(loop) and not has_visibility for loop in verdict.cut_loops):
        yield "complete", True, result["complete"]
    if not result["complete"]:
        yield "limit", "bound", result["limit"]["kind"]
    elif case.deeper:
        deeper = case.deeper[result["model"]]
        lost_outcomes = deeper.outcomes.keys() - verdict.outcomes.keys()
        yield "outcomes that a complete search lost to the bound", set(), lost_outcomes
        lost_kinds = expected_kinds(deeper, False) - expected_kinds(verdict, False)
        yield "findings that a complete search lost to the bound", set(), lost_kinds


def only_reads(loop: s.While) -> bool:
    updates = any(isinstance(node, s.Update | s.CompareExchange) for node in s.walk(loop.guard))
    return not loop.body and not updates


def compare_findings(verdict: Verdict, result: Json) -> Iterator[Comparison]:
    yield "kinds of finding", expected_kinds(verdict, result["complete"]), finding_kinds(result)

    racing_lines = set()
    for race in (finding for finding in result["findings"] if finding["kind"] == "data_race"):
        first, second = sorted(access["line"] for access in race["accesses"])
        racing_lines.add((first, second))
        real = shows_one_of(race["witness"], verdict.races.get((first, second), []))
        yield f"whether the witness has the race of lines {first} and {second}", True, real
    yield "racing lines", set(verdict.races), racing_lines

    stray_lines = {
        finding["accesses"][0]["line"]
        for finding in result["findings"]
        if finding["kind"] == "out_of_bounds"
    }
    yield "lines that index out of bounds", verdict.out_of_bounds_lines, stray_lines


def expected_kinds(verdict: Verdict, complete: bool) -> set[str]:
    found = {
        "data_race": verdict.races,
        "out_of_bounds": verdict.out_of_bounds_lines,
        "no_execution": complete and not verdict.executions,
    }
    return {kind for kind, present in found.items() if present}


def compare_phases(program: s.Program, verdict: Verdict, result: Json) -> Iterator[Comparison]:
    """A location of which only dead code has both kinds of access may be listed or left out."""
    phased = {entry["location"]: entry["phased"] for entry in result["phases"]}
    locations = verdict.plainly_accessed & verdict.atomically_accessed
    locations |= mixed_locations(program) & phased.keys()
    otherwise = True if result["complete"] and verdict.executions + verdict.unfinished else None
    expected = {x: False if x in verdict.unphased_locations else otherwise for x in locations}
    yield "phases", expected, phased


def compare_diff(case: Case, diff: Json, by_model: dict[str, Json]) -> Iterator[Comparison]:
    first, second = diff["models"]
    complete = by_model[first]["complete"] and by_model[second]["complete"]
    kinds, only = {}, {}
    for model, other in ((first, second), (second, first)):
        verdict = case.verdicts[model]
        kinds[model] = expected_kinds(verdict, by_model[model]["complete"])
        yield f"findings under {model}", sorted(kinds[model]), sorted(diff["findings"][model])

        states = verdict.outcomes.keys() - case.verdicts[other].outcomes.keys() if complete else ()
        only[model] = [(state, sorted(verdict.forbidden_by[state, other])) for state in states]
        listed = [(state_of(o["state"]), sorted(o["forbidden_by"])) for o in diff["only"][model]]
        yield f"outcomes only under {model}", sorted(only[model]), sorted(listed)

    same = kinds[first] == kinds[second] and not any(only.values())
    yield "same", same if complete else None, diff["same"]
