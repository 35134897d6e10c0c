"""Random diagrams built to the description of Liao and Ji's experiment (their section 4 and Table 3).

There are ten structures of 11 sensors, whose largest groups have 5, 5, 4, 4, 4, 3, 3, 3, 2 and 1 sensors, with no path
to or from the hypothesis longer than five arcs. Every other node, and the decision, has four states. The paper draws
neither its structures nor its distributions; here rows are uniform on the simplex and utilities uniform on [0, 100].
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np

from voi_core.model.diagram import Model
from voi_core.model.parts import Node

Motif = Literal["causes", "chain", "hidden", "deep"]
"""How a group hangs on the hypothesis: as its parents, each sensor below the last, under one hidden node, or spread
along a chain of three hidden nodes."""

SENSORS = tuple(f"O{i}" for i in range(1, 12))

STRUCTURES: tuple[tuple[tuple[Motif, int], ...], ...] = (
    (("hidden", 5), ("chain", 2)),
    (("deep", 5), ("causes", 2), ("hidden", 2)),
    (("hidden", 4), ("hidden", 3)),
    (("chain", 4), ("causes", 2)),
    (("deep", 4), ("hidden", 2), ("chain", 2)),
    (("hidden", 3), ("causes", 2), ("chain", 2)),
    (("causes", 3), ("hidden", 3)),
    (("deep", 3), ("chain", 3), ("hidden", 2)),
    (("hidden", 2), ("chain", 2), ("causes", 2)),
    (),
)
"""The groups of each structure. The sensors left over read the hypothesis directly."""


def random_case(structure: int, states: int, rng: np.random.Generator) -> Model:
    """One structure with fresh tables. Utilities are redrawn while one action is best in every state."""
    parents = _arcs(structure)
    sizes = dict.fromkeys(parents, 4) | {"H": states}
    nodes = [
        Node(
            name,
            "chance",
            tuple(f"s{i + 1}" for i in range(sizes[name])),
            above,
            rng.dirichlet(np.ones(sizes[name]), [sizes[parent] for parent in above]),
            cost=0.0 if name in SENSORS else None,
        )
        for name, above in parents.items()
    ]
    utility = np.zeros((states, 4))
    while np.ptp(utility.argmax(1)) == 0:
        utility = rng.uniform(0, 100, (states, 4))
    choice = (Node("D", "decision", ("d1", "d2", "d3", "d4")), Node("U", "utility", (), ("H", "D"), utility))
    return Model((*nodes, *choice), f"Structure {structure + 1}")


def _arcs(structure: int) -> dict[str, tuple[str, ...]]:
    """The parents of each chance node."""
    parents: dict[str, tuple[str, ...]] = {"H": ()}
    unused: Iterator[str] = iter(SENSORS)
    for group, (motif, size) in enumerate(STRUCTURES[structure], 1):
        sensors = [next(unused) for _ in range(size)]
        if motif == "causes":
            parents |= dict.fromkeys(sensors, ()) | {"H": tuple(sensors)}
            continue
        hidden = [f"Z{group}{level}" for level in {"chain": "", "hidden": "a", "deep": "abc"}[motif]]
        parents |= {child: (parent,) for parent, child in pairwise(["H", *(hidden or sensors)])}
        if hidden:
            parents |= {sensor: (hidden[i % len(hidden)],) for i, sensor in enumerate(sensors)}
    return parents | dict.fromkeys(unused, ("H",))
