"""Recognises the checker's picture of an execution among the slow enumerator's executions."""

from oracle.candidates import Candidate
from oracle.events import Event, evaluate
from oracle.relations import plus
from support.checker_cli import Json

# An event is named by its thread and its position there, an initial write by its location.
Name = tuple[str, object]
Picture = tuple[dict[Name, tuple[object, ...]], set[tuple[Name, Name]], set[tuple[Name, Name]]]


def shows_one_of(witness: Json, executions: list[Candidate]) -> bool:
    return picture_of_witness(witness) in map(picture_of_execution, executions)


def picture_of_witness(witness: Json) -> Picture:
    names: list[Name] = []
    events: dict[Name, tuple[object, ...]] = {}
    for event in witness["events"]:
        thread = event["thread"]
        if thread == "init":
            names.append((thread, event["location"]))
        else:
            names.append((thread, sum(earlier == thread for earlier, _ in names)))
            events[names[-1]] = (event["line"], event.get("location"), event.get("value"))

    def edges(kind: str) -> set[tuple[Name, Name]]:
        return {(names[e["from"]], names[e["to"]]) for e in witness["edges"] if e["kind"] == kind}

    return events, edges("rf"), plus(edges("co"))


def picture_of_execution(execution: Candidate) -> Picture:
    names: dict[Event, Name] = {write: ("init", write.location) for write in execution.frame.IW}
    events: dict[Name, tuple[object, ...]] = {}
    for number, path in enumerate(execution.frame.paths):
        for position, event in enumerate(path.events):
            names[event] = (f"P{number}", position)
            carried = event if event.kind == "read" else event.written
            value = evaluate(carried, execution.returned) if event.location else None
            events[names[event]] = (event.line, event.location, value)
    rf, co = ({(names[a], names[b]) for a, b in pairs} for pairs in (execution.rf, execution.co))
    return events, rf, co
