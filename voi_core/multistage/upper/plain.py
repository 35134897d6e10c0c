"""The form of a diagram that the upper bounds work on."""

import math
from graphlib import TopologicalSorter
from itertools import groupby

import numpy as np

from voi_core.inference.factors import Factor
from voi_core.inference.network import Network
from voi_core.inference.sampling import generative
from voi_core.inference.valuations import Scope
from voi_core.multistage.stages import Diagram


def plain(diagram: Diagram) -> Diagram:
    """The diagram without evidence or a risk attitude, and with utility tables that start from 0.

    Its value under perfect recall is at least the original's: to forget never helps, and a certainty equivalent is at
    most the expected payoff (Jensen). The findings' ancestors get new tables that hold what the findings say.
    """
    network = diagram.network
    whole = Network(generative(network), network.sizes)
    needed = whole.ancestors([*diagram.timeline, *(name for scope, _ in diagram.utilities for name in scope)])
    return Diagram(
        Network({name: table for name, table in whole.tables.items() if name in needed}, network.sizes),
        tuple(Factor(scope, np.asarray(table - table.min())) for scope, table in diagram.utilities if np.ptp(table)),
        diagram.sees,
        math.fsum([diagram.offset, *(table.min() for _, table in diagram.utilities)]),
    )


def ceiling(diagram: Diagram) -> float:
    """The trivial bound, less the offset: every utility table at its largest entry."""
    return math.fsum(table.max() for _, table in diagram.utilities)


def blocks(diagram: Diagram) -> list[Scope]:
    """The runs of observations and of decisions, in order of time. Within a run the order does not matter."""
    return [tuple(run) for _, run in groupby(diagram.timeline, diagram.sees.__contains__)]


def decision_blocks(diagram: Diagram) -> list[Scope]:
    """The runs of decisions with nothing observed between them, last first."""
    return [block for block in reversed(blocks(diagram)) if block[0] in diagram.sees]


def causal_ranks(diagram: Diagram) -> dict[str, int]:
    """Every variable's place in an order in which it follows its parents and, if a decision, all that it knows."""
    parents = {name: [p for p in table.scope if p != name] for name, table in diagram.network.tables.items()}
    earlier: list[str] = []
    for decision, seen in diagram.sees.items():
        parents[decision], earlier = [*seen, *earlier], [decision]
    return {name: rank for rank, name in enumerate(TopologicalSorter(parents).static_order())}
