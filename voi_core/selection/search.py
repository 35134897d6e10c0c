"""Branch and bound over sets, a batch of them at a time.

A set branches into those with one more sensor, later in a fixed order. Its readings are listed while they are few,
which gives the exact values of all its branches at once. Past that they are split over a grid of beliefs, which gives
upper bounds; without a grid the branches are valued one by one. A branch is dropped when no set below it could be kept.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from voi_core.errors import TooLargeError
from voi_core.model.parts import Array
from voi_core.selection.appraisal import QUICK_READINGS, Appraiser
from voi_core.selection.ceilings import Ceilings
from voi_core.selection.goals import Standings
from voi_core.selection.grid import Indices
from voi_core.selection.market import Masks, members_of
from voi_core.selection.readers import Cases, Independent

_BATCH_WORK = 2**25
_BATCH_ENTRIES = 2**19
_SET_WORK = 2**27
"""A set whose listed readings would take more multiplications than this is not listed."""


@dataclass
class _Sets:
    """Sets of one size. `last` is each one's latest sensor as a place in the order. `cases` is [·, set, case]."""

    masks: Masks
    last: Indices
    cases: Cases | None
    exact: bool


@dataclass
class _Branches:
    """The sets `rows` of `parents`, each with the sensor at one of `places`. What lies below them is not yet seen."""

    parents: _Sets
    rows: Indices
    places: Indices
    prospects: Array
    costs: Array
    size: int

    def at(self, some: Indices | Masks) -> "_Branches":
        return _Branches(
            self.parents, self.rows[some], self.places[some], self.prospects[some], self.costs[some], self.size
        )


@dataclass
class Search:
    appraiser: Appraiser
    standings: Standings
    ceilings: Ceilings
    _open: list[_Branches] = field(default_factory=list)
    _unvalued: float = -math.inf

    def __post_init__(self) -> None:
        self._market, self._reader, self._order = self.appraiser.market, self.appraiser.reader, self.ceilings.order
        self._twins = self._find_twins()

    def run(self, share: float) -> float:
        """Search until `share` of the time has gone. Returns the best prospect among the sets not ruled out."""
        if self.appraiser.out_of_time(share):
            return self.ceilings.best_prospect(self.standings)
        self._expand(self._root(), share)
        while self._open and self._unvalued == -math.inf and not self.appraiser.out_of_time(share):
            if sets := self._grow(self._open.pop()):
                self._expand(sets, share)
        left = max([self._unvalued, *(float(branches.prospects.max()) for branches in self._open)])
        return min(left, self.ceilings.best_prospect(self.standings))

    def _root(self) -> _Sets:
        reader, cases, exact = self._reader, None, bool(self._reader)
        if reader:
            cases = reader.blank()[:, None]
            for sensor in reader.fixed:
                cases, exact = self._read(cases, np.array([sensor]), exact)
        return _Sets(self._market.mask(())[None], np.array([-1]), cases, exact)

    def _grow(self, branches: _Branches) -> _Sets | None:
        hopeful = self.standings.promising(branches.prospects, branches.costs, branches.size + 1)
        if not hopeful.any():
            return None
        parents, rows, places = branches.parents, branches.rows[hopeful], branches.places[hopeful]
        masks, sensors = parents.masks[rows], self._order[places]
        masks[np.arange(len(rows)), sensors] = True
        cases = None if parents.cases is None else parents.cases[:, rows]
        return _Sets(masks, places, *self._read(cases, sensors, parents.exact))

    def _read(self, cases: Cases | None, sensors: Indices, exact: bool) -> tuple[Cases | None, bool]:
        reader, grid = self._reader, self.ceilings.grid
        if cases is None or reader is None:
            return None, False
        each = cases.shape[2] * int(reader.sizes[sensors[0]])
        if each * max(reader.work, 16 * len(cases)) > _SET_WORK:
            return None, False
        cases = reader.branch(cases, sensors)
        if grid and each > 4 * grid.size:
            return grid.points()[:, None] * grid.split(cases), False
        return cases, exact

    def _expand(self, sets: _Sets, share: float) -> None:
        """Value the branches of these sets, and queue those with something promising below."""
        places = np.arange(sets.last.min() + 1, len(self._order))
        sensors, size = self._order[places], int(sets.masks[0].sum()) + 1
        costs = self._market.cost_with_each(sets.masks)[:, sensors]
        has_twin = (self._twins[sensors] < 0) | sets.masks[:, self._twins[sensors]]
        costs[(places <= sets.last[:, None]) | ~has_twin] = np.inf
        wanted = np.isfinite(costs).any(0)
        if not wanted.any():
            return
        places, sensors, costs = places[wanted], sensors[wanted], costs[:, wanted]
        rows, columns = np.nonzero(np.isfinite(costs))
        if sets.cases is None or self._reader is None:
            cap = self._superset_value(sets)
            values = np.full(len(rows), cap)
        else:
            cap = self.ceilings.values.max()
            values = self._reader.problem.values(self._reader.gains(sets.cases, sensors)[rows, columns])
        costs = costs[rows, columns]
        good = self.standings.promising(self.standings.prospect(values, costs), costs, size)
        masks = sets.masks[rows[good]]
        masks[np.arange(len(masks)), sensors[columns[good]]] = True
        self._unvalued = self.appraiser.offer(self.standings, masks, values[good], costs[good], sets.exact, share)
        if size < self._market.room:
            self._queue(self._below(_Branches(sets, rows, places[columns], values, costs, size), cap))

    def _below(self, branches: _Branches, cap: float) -> _Branches:
        """The branches with the best prospect and the least cost of the sets strictly below each."""
        ceilings, market, sets = self.ceilings, self._market, branches.parents
        rows, places, size = branches.rows, branches.places, branches.size
        costs = branches.costs[:, None] + ceilings.least_cost[places + 1]
        costs[~market.affords(costs) | (size + ceilings.fewest[places + 1] > market.room)] = np.inf
        costs[costs > self.standings.most_cost] = np.inf
        spent = (sets.masks[:, self._order] @ ceilings.weights)[rows] + ceilings.weights[places]
        reach = np.flatnonzero(np.isfinite(costs).any(0)).max(initial=0) + 1
        costs, total = costs[:, :reach], spent[:, None] + np.arange(reach)
        costs[total >= len(ceilings.values)] = np.inf
        values = np.minimum(ceilings.values.take(total, mode="clip"), cap)
        grid, table = ceilings.grid, ceilings.table
        if grid and table is not None and self._reader and sets.cases is not None and np.isfinite(costs).any():
            first = places.min()
            gains = table[first:, :reach] @ grid.split(sets.cases).T
            values = np.minimum(values, self._reader.problem.values(gains[places - first, :, rows]))
        return _Branches(sets, rows, places, self.standings.prospect(values, costs).max(1), costs.min(1), size)

    def _queue(self, branches: _Branches) -> None:
        """Stack the promising branches in batches whose new sensors have one size, earliest in the order on top."""
        hopeful = np.flatnonzero(self.standings.promising(branches.prospects, branches.costs, branches.size + 1))
        hopeful = hopeful[np.argsort(branches.places[hopeful], kind="stable")]
        sizes = np.array(self._market.sizes)[self._order[branches.places[hopeful]]]
        batches = []
        for states in np.unique(sizes):
            alike, step = hopeful[sizes == states], self._batch(branches.parents, int(states))
            batches += [alike[i : i + step] for i in range(0, len(alike), step)]
        for batch in sorted(batches, key=lambda batch: -branches.places[batch[0]]):
            self._open.append(branches.at(batch))

    def _batch(self, parents: _Sets, states: int) -> int:
        if parents.cases is None or self._reader is None:
            return 1
        height, _, each = parents.cases.shape
        grid, ceilings = self.ceilings.grid, self.ceilings
        entries = max(height * each * states, len(ceilings.values) * len(self._order), grid.size if grid else 0)
        work = each * states * self._reader.work
        return 1 if work > _SET_WORK else max(min(_BATCH_WORK // work, _BATCH_ENTRIES // entries), 1)

    def _superset_value(self, sets: _Sets) -> float:
        """More sensors are never worth less, so the set with all later sensors bounds those between."""
        cap = float(self.ceilings.values.max())
        members = (*members_of(sets.masks.max(0)), *self._order[sets.last.min() + 1 :].tolist())
        if math.prod(self._market.sizes[i] for i in set(members)) > QUICK_READINGS:
            return cap
        try:
            superset = self.appraiser.value(set(members))
        except TooLargeError:
            return cap
        return min(cap, superset.upper) if superset.guarantee in ("exact", "certified") else cap

    def _find_twins(self) -> Indices:
        """For each sensor, the last one before it that is the same in all but a lower cost or an earlier place.

        Among independent sensors a set is never better for holding a sensor without its twin. -1 stands for none.
        """
        twins = np.full(len(self._order), -1)
        if isinstance(self._reader, Independent):
            latest: dict[bytes, int] = {}
            costs, (_, triggers) = self._market.own_costs, self._market.shared
            for sensor in self._order:
                key = self._reader.tables[sensor].tobytes() + triggers[:, sensor].tobytes()
                if (twin := latest.get(key)) is not None and (costs[twin], twin) < (costs[sensor], sensor):
                    twins[sensor] = twin
                latest[key] = sensor
        return twins
