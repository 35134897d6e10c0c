"""Upper bounds on what a given outlay can buy.

Each sensor gets a whole-number weight: 1 where the count is the limit, else its cost in steps. The sets of one total
weight form a level. For each level there is a least cost and a most value, and together they bound the score of every
set on it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from voi_core.model.parts import Array
from voi_core.selection.appraisal import QUICK_READINGS, Appraiser
from voi_core.selection.goals import Standings
from voi_core.selection.grid import BeliefGrid, Indices
from voi_core.selection.information import information_limits, most_gain
from voi_core.selection.market import Market
from voi_core.selection.menus import Purchase, menu
from voi_core.selection.readers import Independent, Reader
from voi_core.value.certified import blanket_gain

_MOST_LEVELS, _FINE_GRID_LEVELS = 400, 160
_LEVELS_PER_SENSOR = 8
_TABLE = 2**24
"""Entries in the table of ceilings: 128 MB."""
_TABLE_PER_SECOND = 2**22
_SPLIT_SECONDS, _LEVEL_SECONDS = 3e-8, 5e-10
"""The time to find one corner around one belief, and to use it on one level."""
_FINE_GRID_SHARE, _TIME_SHARE = 0.15, 0.8
_FINEST = {2: 1000, 3: 2500}
"""Points beyond which a grid gains next to nothing, by the number of states at stake."""
_QUICK_SEARCH = 1.0
_BLANKET_SHARE = 0.02


@dataclass(frozen=True)
class Ceilings:
    """`values[level]` bounds the value of every set on that level.

    Row i of `least_cost` and `fewest` is over the non-empty sets of the sensors from the i-th in `order` on. Where
    there is a `grid`, `table[i, level, point]` bounds the gain from a point of it of reading the i-th sensor and then
    later ones of that total weight.
    """

    market: Market
    order: Indices
    weights: Indices
    least_cost: Array
    fewest: Array
    values: Array
    grid: BeliefGrid | None = None
    table: Array | None = None

    def best_prospect(self, standings: Standings) -> float:
        """The best that any set with an optional sensor could do."""
        costs = self.market.base_cost + self.least_cost[0]
        fits = self.market.affords(costs) & (self.fewest[0] <= self.market.room)
        return float(standings.prospect(self.values, np.where(fits, costs, np.inf)).max())


def search_ceilings(appraiser: Appraiser, order: Indices, most_cost: float) -> Ceilings:
    """Ceilings for the sets that cost at most `most_cost`, with a table for a search where that fits."""
    reader = appraiser.reader
    if isinstance(reader, Independent) and BeliefGrid.suits(reader.stakes):
        grid = BeliefGrid(reader.stakes)
        fitting = int(min(_TABLE, _TABLE_PER_SECOND * appraiser.deadline.seconds) // (len(order) * grid.size))
        if fitting > min(appraiser.market.most(most_cost), 16):
            ceilings = plain_ceilings(appraiser, order, most_cost, min(fitting, _MOST_LEVELS))
            menus = [[Purchase(weight, reader.tables[i])] for i, weight in zip(order, ceilings.weights, strict=True)]
            fixed = [[Purchase(0, reader.tables[i])] for i in reader.fixed]
            table = np.empty((len(order), len(ceilings.values), grid.size))
            return _look_back(appraiser, reader, ceilings, grid, [*fixed, *menus], table)
    if appraiser.listing_seconds() < _QUICK_SEARCH:
        return plain_ceilings(appraiser, order, most_cost)
    return fine_ceilings(appraiser, order, most_cost)


def fine_ceilings(appraiser: Appraiser, order: Indices, most_cost: float) -> Ceilings:
    """Ceilings without a table, from as fine a grid as the time allows. Many weak readings need one."""
    market, reader = appraiser.market, appraiser.reader
    if reader is None or not BeliefGrid.suits(reader.stakes):
        return plain_ceilings(appraiser, order, most_cost)
    states = reader.states_at_stake
    ceilings = plain_ceilings(appraiser, order, most_cost, _MOST_LEVELS if states == 2 else _FINE_GRID_LEVELS)
    weights = {market.sensors[sensor]: int(weight) for sensor, weight in zip(order, ceilings.weights, strict=True)}
    menus = []
    for group in market.groups:
        if appraiser.out_of_time(_TIME_SHARE):
            return ceilings
        menus.append(menu(reader.problem, group, weights))
    levels, readings = len(ceilings.values), [purchase.likelihood.shape[1] for offer in menus for purchase in offer]
    each = states * sum(readings) * (_SPLIT_SECONDS + _LEVEL_SECONDS * levels)
    fitting = min(_FINE_GRID_SHARE * appraiser.deadline.seconds / each, _TABLE / 2 / max(levels, 8 * max(readings)))
    grid = BeliefGrid(reader.stakes, int(min(fitting, _FINEST.get(states, math.inf))))
    return _look_back(appraiser, reader, ceilings, grid, menus)


def plain_ceilings(appraiser: Appraiser, order: Indices, most_cost: float, finest: int = _MOST_LEVELS) -> Ceilings:
    """From EVPI, the information that each level can hold, and the value of all the sensors or of a blanket."""
    market, reader = appraiser.market, appraiser.reader
    weights, levels = _weigh(market, order, most_cost, finest)
    values = np.full(levels, appraiser.evpi)
    if reader:
        nats = information_limits(reader)
        most_nats = np.maximum(-_least_sums(-nats[order], weights, levels)[0], 0) + nats[list(reader.fixed)].sum()
        values = reader.problem.values(most_gain(reader.problem, most_nats))
        if math.prod(reader.sizes.tolist()) <= QUICK_READINGS:
            whole = appraiser.value(order.tolist())
            values = np.minimum(values, whole.upper if whole.guarantee in ("exact", "certified") else np.inf)
        elif not isinstance(reader, Independent):
            every = (*market.sensors, *market.required)
            blanket = blanket_gain(reader.problem, every, _BLANKET_SHARE * appraiser.deadline.left)
            values = np.minimum(values, reader.problem.values(np.array(blanket)))
    least_cost, fewest = (_least_sums(each, weights, levels) for each in (market.own_costs[order], np.ones(len(order))))
    return Ceilings(market, order, weights, least_cost, fewest, values)


def _weigh(market: Market, order: Indices, most_cost: float, finest: int) -> tuple[Indices, int]:
    """The sensors' weights, and a number of levels that holds every set within the limits."""
    costs, most = market.own_costs[order], market.most(most_cost)
    spare = max(min(market.budget, most_cost) - market.base_cost, 0.0)
    if most < finest and (most == market.room < len(order) or not np.ptp(costs) or not spare):
        return np.ones(len(order), np.intp), most + 1
    steps = max(min(finest - 1, _LEVELS_PER_SENSOR * most), 1)
    step = min(spare, np.sort(costs)[::-1][:most].sum()) / steps or 1.0
    return np.floor(np.minimum(costs / step, steps) + 1e-9).astype(np.intp), steps + 1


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
    appraiser: Appraiser,
    reader: Reader,
    ceilings: Ceilings,
    grid: BeliefGrid,
    menus: Sequence[Sequence[Purchase]],
    table: Array | None = None,
) -> Ceilings:
    """Lower the ceilings to the gain of a buyer who meets the menus in turn and adapts the picks to the readings.

    No fixed set does better, and splitting every belief over the grid only adds to the result. `table` is filled from
    the last menus, which then hold one purchase each. If time runs out, the ceilings come back as they were.
    """
    from scipy.sparse import csr_array

    points, levels = grid.points(), len(ceilings.values)

    def expected(likelihood: Array, later: Array) -> Array:
        cases = (points[:, :, None] * likelihood[:, None]).reshape(len(points), -1)
        where, weights = (np.column_stack(part).ravel() for part in zip(*grid.corners(cases), strict=True))
        rows = np.arange(grid.size + 1) * (len(where) // grid.size)
        return csr_array((weights, where, rows), shape=(grid.size, grid.size)) @ later

    best = (reader.rivals.T @ points).max(0, initial=0.0)[:, None].repeat(levels, 1)
    for back, purchases in enumerate(reversed(menus), 1):
        later = best.copy() if len(purchases) > 1 else best
        for weight, likelihood in purchases:
            if appraiser.out_of_time(_TIME_SHARE):
                return ceilings
            taken = expected(likelihood, later)
            np.maximum(best[:, weight:], taken[:, : max(levels - weight, 0)], out=best[:, weight:])
        if table is not None and back <= len(table):
            table[-back] = taken.T
    gains = grid.split(np.ones((len(points), 1, 1)))[0] @ best
    values = np.minimum(ceilings.values, reader.problem.values(gains))
    return replace(ceilings, values=values, grid=None if table is None else grid, table=table)
