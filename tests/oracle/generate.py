"""Seeded random litmus tests, in both dialects."""

from random import Random

from oracle import syntax as s
from oracle.pieces import Pieces
from oracle.shapes import LOCATIONS, RECIPES, Body, free_form, one_expression
from oracle.style import Style


def random_program(seed: int) -> s.Program:
    rng = Random(seed)
    dialect = rng.choice(["OPENCL", "OPENCL", "C"])
    shape, draw_style = rng.choice(RECIPES)
    style = draw_style(rng)
    if shape is one_expression:
        dialect = rng.choice(["OPENCL", "C", "C", "C"])
    is_free = shape in (free_form, one_expression)
    names = LOCATIONS[:2] if is_free else LOCATIONS
    initial = {name: initial_values(rng, 0.25 if is_free else 0.05) for name in names}
    bodies = shape(rng, lambda: Pieces(rng, style, dialect, initial))

    initial = {name: initial[name] for name in names if name in pointers_in(bodies)} or {"x": [0]}
    regions = {name: rng.choice(style.location_regions) for name in initial}
    threads = [
        random_thread(rng, style, dialect, number, body, regions)
        for number, body in enumerate(bodies)
    ]

    quantifier = rng.choice(["exists", "exists", "~exists", "forall"])
    placeholder = s.Comparison("x", True, 0)
    program = s.Program(f"seed-{seed}", dialect, initial, threads, quantifier, placeholder, [])
    terms = observable_terms(program)
    program.proposition = random_proposition(rng, terms, depth=rng.randrange(3))
    # Showing everything tests most, but then no two executions ever share an outcome.
    program.shown = terms if rng.random() < 0.7 else rng.sample(terms, rng.randrange(2))
    return program


def initial_values(rng: Random, array_chance: float) -> list[int]:
    size = rng.choice([2, 2, 3]) if rng.random() < array_chance else 1
    return [rng.choice([0] * 8 + [1, 5]) for _ in range(size)]


def pointers_in(node: object) -> set[str]:
    return {below.name for below in s.walk(node) if isinstance(below, s.Pointer)}


def random_thread(
    rng: Random, style: Style, dialect: str, number: int, body: Body, regions: dict[str, list[str]]
) -> s.Thread:
    parameters = []
    for name, choices in regions.items():
        # A parameter that the thread never uses still gives its location a type and a region.
        if name in pointers_in(body) or number == 0 or rng.random() < 0.2:
            region = choices[number % len(choices)] if choices and dialect == "OPENCL" else None
            parameters.append(s.Parameter(name, rng.random() >= style.plain_types, region))
    work_group, device = rng.choice(style.placements) if dialect == "OPENCL" else (number, 0)
    return s.Thread(parameters, body, work_group, device)


def observable_terms(program: s.Program) -> list[str]:
    registers = {
        f"{number}:{node.register}"
        for number, thread in enumerate(program.threads)
        for node in s.walk(thread)
        if isinstance(node, s.Evaluate) and node.register
    }
    return sorted(registers) + [cell for name in program.initial for cell in program.cells(name)]


def random_proposition(rng: Random, terms: list[str], depth: int) -> s.Proposition:
    if depth == 0:
        return s.Comparison(
            rng.choice(terms), rng.random() < 0.8, rng.choice([0, 0, 1, 1, 2, -1, 7])
        )
    if rng.random() < 0.15:
        return s.Negation(random_proposition(rng, terms, depth - 1))
    sides = [random_proposition(rng, terms, rng.randrange(depth)) for _ in range(2)]
    return s.Connective(rng.random() < 0.6, *sides)
