"""Random runs of a network, a whole batch at a time."""

from collections.abc import Mapping

import numpy as np

from voi_core.inference.beliefs import conditionals
from voi_core.inference.engine import plan_for
from voi_core.inference.factors import Factor
from voi_core.inference.network import Network

States = dict[str, np.ndarray]
"""The position of each variable's state in every run."""


def rows_of(scope: tuple[str, ...], shape: tuple[int, ...], states: Mapping[str, np.ndarray]) -> np.ndarray:
    """Each run's position in a flattened table."""
    if not scope:
        return np.zeros((), np.intp)
    rows = states[scope[0]].astype(np.int32)
    for name, size in zip(scope[1:], shape[1:], strict=False):
        rows *= size
        rows += states[name]
    return rows


def look_up(factor: Factor, states: Mapping[str, np.ndarray]) -> np.ndarray:
    """The factor's entry in each run."""
    return factor.table.take(rows_of(factor.scope, factor.table.shape, states))


def draw(factor: Factor, states: Mapping[str, np.ndarray], uniform: np.ndarray) -> np.ndarray:
    """The state of a probability table's last variable in each run, given the others and a number from [0, 1)."""
    size = factor.table.shape[-1]
    rows = rows_of(factor.scope[:-1], factor.table.shape, states)
    drawn = np.zeros(len(uniform), np.min_scalar_type(size))
    for edge in factor.table.reshape(-1, size).cumsum(1).T[:-1]:
        drawn += uniform >= edge.take(rows)
    return drawn


def generative(network: Network) -> dict[str, Factor]:
    """A table to draw each variable from, with the evidence taken in, so that no run is rejected or weighted.

    The ancestors of the evidence get the conditionals of an elimination. All other tables stay as they are.
    """
    factors = network.above(())
    plan = plan_for(factors)
    tables = {name: factor for name, factor in network.tables.items() if name not in network.found}
    for name, factor in zip(plan.order, conditionals(factors, plan), strict=True):
        scope = (*(other for other in factor.scope if other != name), name)
        tables[name] = Factor(scope, factor.along(scope))
    return tables
