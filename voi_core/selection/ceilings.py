"""Upper bounds on what a given outlay can buy.

Each sensor gets a whole-number weight: 1 where the count is the limit, else its cost in steps. The sets of one total
weight form a level. For each level there is a least cost and a most value, and together they bound the score of every
set on it.
"""

import math
from dataclasses import dataclass

import numpy as np

from voi_core.model.parts import Array
from voi_core.selection.appraisal import Appraiser
from voi_core.selection.grid import BeliefGrid, Indices
from voi_core.selection.information import information_limits, most_gain
from voi_core.selection.market import Market
from voi_core.selection.readers import Independent
from voi_core.value.exact import exact_values

_MOST_LEVELS = 400
_LEVELS_PER_SENSOR = 8
_TABLE = 2**24
"""Entries in the table of ceilings: 128 MB."""
_TABLE_PER_SECOND = 2**22
_TIME_SHARE = 0.5
_WHOLE_SET = 2**22


@dataclass(frozen=True)
class Levels:
    """Row i of `least_cost` and `fewest` is over the non-empty sets of the sensors from the i-th in `order` on."""

    order: Indices
    weights: Indices
    least_cost: Array
    fewest: Array

    @property
    def count(self) -> int:
        return self.least_cost.shape[1]


@dataclass(frozen=True)
class Ceilings:
    """`values[level]` bounds the value of every set on that level.

    Where there is a `grid`, `table[i, level, point]` bounds the gain from a point of it of reading the i-th sensor in
    order and then later ones of that total weight.
    """

    levels: Levels
    values: Array
    grid: BeliefGrid | None = None
    table: Array | None = None


def find_ceilings(appraiser: Appraiser, order: Indices, most_cost: float) -> Ceilings:
    """Ceilings for the sets that cost at most `most_cost`."""
    market, reader = appraiser.market, appraiser.reader
    grid, finest = None, _MOST_LEVELS
    if isinstance(reader, Independent) and BeliefGrid.suits(reader.stakes):
        grid = BeliefGrid(reader.stakes)
        entries = min(_TABLE, _TABLE_PER_SECOND * appraiser.deadline.seconds)
        fitting = int(entries // (len(order) * grid.size))
        grid, finest = (grid, min(finest, fitting)) if fitting > min(market.most(most_cost), 16) else (None, finest)
    levels = _levels(market, order, most_cost, finest)
    values = np.full(levels.count, appraiser.evpi)
    if reader is None:
        return Ceilings(levels, values)
    nats = information_limits(reader)
    most_nats = _least_sums(-nats[order], levels.weights, levels.count)[0]
    gains = most_gain(reader.problem, np.maximum(-most_nats, 0) + nats[list(reader.fixed)].sum())
    table = None
    if isinstance(reader, Independent) and grid and (tables := _look_back(appraiser, reader, grid, levels)):
        table, start = tables
        gains = np.minimum(gains, start)
    values = exact_values(reader.problem, gains)
    if (
        math.prod(reader.sizes.tolist()) <= _WHOLE_SET
        and (whole := appraiser.value(order.tolist())).guarantee == "exact"
    ):
        values = np.minimum(values, whole.value)
    return Ceilings(levels, values, None if table is None else grid, table)


def _levels(market: Market, order: Indices, most_cost: float, finest: int) -> Levels:
    costs = market.own_costs[order]
    spare = max(min(market.budget, most_cost) - market.base_cost, 0.0)
    most = market.most(most_cost)
    if most < finest and (most == market.room < len(order) or not np.ptp(costs) or not spare):
        weights = np.ones(len(order), np.intp)
    else:
        steps = max(min(finest - 1, _LEVELS_PER_SENSOR * most), 1)
        step = min(spare, np.sort(costs)[::-1][:most].sum()) / steps or 1.0
        weights = np.floor(np.minimum(costs / step, steps) + 1e-9).astype(np.intp)
        most = steps
    return Levels(
        order, weights, _least_sums(costs, weights, most + 1), _least_sums(np.ones(len(order)), weights, most + 1)
    )


def _least_sums(amounts: Array, weights: Indices, levels: int) -> Array:
    """[i, level]: the least total amount of a non-empty set of the items from i on with exactly that total weight."""
    least = np.full((len(amounts) + 1, levels), np.inf)
    for i in reversed(range(len(amounts))):
        rest = least[i + 1, : max(levels - weights[i], 0)].copy()
        rest[:1] = np.minimum(rest[:1], 0)
        least[i] = least[i + 1]
        np.minimum(least[i, weights[i] :], rest + amounts[i], out=least[i, weights[i] :])
    return least


def _look_back(
    appraiser: Appraiser, reader: Independent, grid: BeliefGrid, levels: Levels
) -> tuple[Array, Array] | None:
    """Backward induction for a buyer who meets the sensors in order and may take or skip each in view of the readings.

    No fixed set does better, and splitting every belief over the grid only adds to the result. Returns the table of
    `Ceilings` and each level's bound on the gain from the start, or None if time runs out.
    """
    from scipy.sparse import csr_array

    points = grid.points()

    def expected(sensor: int, later: Array) -> Array:
        cases = (points[:, :, None] * reader.tables[sensor][:, None]).reshape(len(points), -1)
        where, weights = (np.column_stack(part).ravel() for part in zip(*grid.corners(cases), strict=True))
        rows = np.arange(grid.size + 1) * (len(where) // grid.size)
        return csr_array((weights, where, rows), shape=(grid.size, grid.size)) @ later

    best = reader.own_gains(points)[:, None].repeat(levels.count, 1)
    table = np.empty((len(levels.order), levels.count, grid.size))
    for i in reversed(range(len(levels.order))):
        if appraiser.out_of_time(_TIME_SHARE):
            return None
        taken, weight = expected(levels.order[i], best), levels.weights[i]
        table[i] = taken.T
        np.maximum(best[:, weight:], taken[:, : max(levels.count - weight, 0)], out=best[:, weight:])
    for sensor in reader.fixed:
        best = expected(sensor, best)
    return table, grid.split(reader.blank()[:, None])[0] @ best
