"""The habits of one random program.

If every order, scope and region were drawn afresh, two threads would almost never synchronise. So
each program first draws a style, which makes most of its accesses agree.
"""

from dataclasses import dataclass
from random import Random

from oracle.syntax import GLOBAL, LOCAL

ORDERS = ["relaxed", "acquire", "release", "acq_rel", "seq_cst"]
SCOPES = ["work_item", "work_group", "device", "all_svm_devices"]
LOCATION_REGIONS: list[list[list[str]]] = [
    [[GLOBAL]],
    [[GLOBAL]],
    [[LOCAL]],
    [[GLOBAL], [LOCAL]],
    [[GLOBAL], [LOCAL], [GLOBAL, LOCAL]],
    [[GLOBAL], [LOCAL], [GLOBAL, LOCAL], []],
]


@dataclass(frozen=True)
class Style:
    plain_accesses: float  # each number is a probability
    plain_types: float
    orders: list[str]  # each list is drawn from evenly
    scopes: list[str]
    placements: list[tuple[int, int]]  # work-group and device
    location_regions: list[list[str]]
    fence_regions: list[list[str]]


def random_style(rng: Random) -> Style:
    location_regions = rng.choice(LOCATION_REGIONS)
    any_flags = [[GLOBAL], [LOCAL], [GLOBAL, LOCAL]]
    return Style(
        plain_accesses=rng.choice([0, 0, 0.2, 0.5]),
        plain_types=rng.choice([0, 0, 0.3, 1]),
        orders=rng.choice(
            [
                ORDERS,
                ORDERS,
                ["relaxed"],
                ["seq_cst"],
                ["acq_rel"],
                ["relaxed", "acq_rel"],
                ["seq_cst", "seq_cst", "acq_rel", "relaxed"],
            ]
        ),
        scopes=rng.choice([["device"], ["device"], [rng.choice(SCOPES[1:])], SCOPES[1:], SCOPES]),
        placements=rng.choice(
            [[(0, 0)], [(0, 0)], [(0, 0), (1, 0)], [(0, 0), (0, 0), (1, 0), (0, 1)]]
        ),
        location_regions=location_regions,
        fence_regions=rng.choice(
            [any_flags, [[GLOBAL, LOCAL]], [r for r in location_regions if r]]
        ),
    )


def synchronising_style(rng: Random) -> Style:
    """Strong atomics of one scope, so that only regions and the shape decide what is ordered."""
    location_regions = rng.choice([[[GLOBAL]], [[GLOBAL], [LOCAL]]])
    return Style(
        plain_accesses=0,
        plain_types=0,
        orders=rng.choice([["acq_rel"], ["acq_rel"], ["seq_cst"]]),
        scopes=["device"],
        placements=[(0, 0), (1, 0)],
        location_regions=location_regions,
        fence_regions=rng.choice([[[GLOBAL, LOCAL]], [rng.choice(location_regions)]]),
    )
