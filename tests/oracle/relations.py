"""Binary relations as sets of pairs. Python's own `|`, `&` and `-` do the rest."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")
Relation = set[tuple[T, T]]


def identity(members: Iterable[T]) -> Relation[T]:
    return {(member, member) for member in members}


def cross(left: set[T], right: set[T]) -> Relation[T]:
    return {(a, b) for a in left for b in right}


def inverse(relation: Relation[T]) -> Relation[T]:
    return {(b, a) for a, b in relation}


def seq(first: Relation[T], *others: Relation[T]) -> Relation[T]:
    """The composition `first;others[0];others[1]...`."""
    result = first
    for relation in others:
        if not result:
            break
        successors: dict[T, list[T]] = {}
        for b, c in relation:
            successors.setdefault(b, []).append(c)
        result = {(a, c) for a, b in result for c in successors.get(b, ())}
    return result


def plus(relation: Relation[T]) -> Relation[T]:
    """The transitive closure."""
    closure = set(relation)
    while longer := seq(closure, relation) - closure:
        closure |= longer
    return closure


def irreflexive(relation: Relation[T]) -> bool:
    return all(a != b for a, b in relation)


def acyclic(relation: Relation[T]) -> bool:
    return irreflexive(plus(relation))


def total_order(members: Iterable[T]) -> Relation[T]:
    ordered = list(members)
    return {(a, b) for position, a in enumerate(ordered) for b in ordered[position + 1 :]}
