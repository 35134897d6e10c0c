"""Drawing the readings of any sensor set given the hypothesis, with their likelihoods.

Small groups are multiplied into tables and drawn by inversion. A group too large to list is drawn node by node, and its
likelihood comes from one elimination for the whole batch.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from voi_core.inference import sampling
from voi_core.inference.beliefs import conditionals
from voi_core.inference.engine import check_plan, eliminate, plan_for
from voi_core.inference.factors import BATCH, Factor
from voi_core.model.parts import Array
from voi_core.value.groups import Group, Rows, normalised, pair_up
from voi_core.value.problem import Problem
from voi_core.value.replicates import REPLICATES, SPAN, Points
from voi_core.value.tiles import log_ratios, tile_order

Readings = dict[str, np.ndarray]

_LISTED = 2**16
"""Entries in the largest likelihood table that is drawn from directly."""
_BATCH_ENTRIES = 2**21


class Inversion:
    """Draws a column from given rows of a table of distributions. A guide table answers most draws without a search."""

    def __init__(self, table: Array) -> None:
        rows, self.columns = table.shape
        self._bits = min(math.ceil(math.log2(self.columns)) + 2, 20)
        edges: np.ndarray = np.rint(np.cumsum(normalised(table), 1) * SPAN).astype(np.int64)
        edges[:, -1] = SPAN
        self._edges = (edges + SPAN * np.arange(rows)[:, None]).ravel()
        cell = 32 - self._bits
        ended = np.bincount((self._edges + (1 << cell) - 1) >> cell, minlength=rows << self._bits)
        self._guide = np.cumsum(ended, dtype=np.int32)

    def draw(self, rows: np.ndarray | int, coordinate: np.ndarray) -> np.ndarray:
        keys = coordinate + np.int64(SPAN) * rows
        found = self._guide.take(keys >> (32 - self._bits)).astype(np.intp)
        past = np.flatnonzero(self._edges.take(found) <= keys)
        found[past] = np.searchsorted(self._edges, keys[past], "right")
        return found - self.columns * rows


class NetworkSampler:
    """Draws every variable of some tables but those `given`, last eliminated first."""

    def __init__(self, factors: Sequence[Factor], given: Sequence[str] = ()) -> None:
        plan = plan_for(factors, given)
        self._tables = []
        for name, table in zip(plan.order, conditionals(factors, plan), strict=True):
            scope = (*(other for other in table.scope if other != name), name)
            self._tables.append(Factor(scope, table.along(scope)))

    def draw(self, given: Rows, points: Points) -> Readings:
        states = dict(given)
        for table in reversed(self._tables):
            states[table.scope[-1]] = sampling.draw(table, states, points.uniform())
        return states


class _Listed:
    """Small groups multiplied into one table. Similar readings lie side by side, which quasi-random points reward."""

    def __init__(self, groups: Sequence[Group], rows: Rows, arrange: bool) -> None:
        self._groups = groups
        table = reduce(pair_up, (group.likelihood(rows) for group in groups))
        self._order = np.arange(table.shape[1])
        if arrange and (halvings := int(math.log2(table.shape[1])) - 1) > 0:
            order = tile_order(log_ratios(table), halvings)
            self._order = np.delete(order, np.flatnonzero(order == table.shape[1] - 1)[1:])
            table = table.take(self._order, 1)
        self._inversion = Inversion(table)
        self._likelihood = normalised(table, 0)

    def draw(self, t: np.ndarray, points: Points, readings: Readings | None) -> Array:
        columns = self._inversion.draw(t, points.whole())
        if readings is not None:
            states = np.unravel_index(self._order[columns], [size for group in self._groups for size in group.shape])
            readings.update(zip((name for group in self._groups for name in group.sensors), states, strict=True))
        return self._likelihood.take(columns, 1)


class _Eliminated:
    """A group too large to list."""

    def __init__(self, group: Group, rows: Rows) -> None:
        self._group, self._rows = group, {name: rows[name] for name in group.boundary}
        unread = dict.fromkeys(group.sensors, 0)
        self.plan = plan_for([factor.given(unread) for factor in group.factors], group.boundary)
        check_plan(self.plan)

    @cached_property
    def _sampler(self) -> NetworkSampler:
        return NetworkSampler(self._group.factors, self._group.boundary)

    @cached_property
    def _total(self) -> Array:
        """The tables' sum for each row, which is not 1 where they hold causes of the hypothesis or findings."""
        total = eliminate(self._group.factors, self._group.boundary, rescale=True).table[tuple(self._rows.values())]
        return np.where(total > 0, total, 1)[:, None]

    def draw(self, t: np.ndarray, points: Points, readings: Readings | None) -> Array:
        states = self._sampler.draw({name: at.take(t) for name, at in self._rows.items()}, points)
        read = {name: states[name] for name in self._group.sensors}
        if readings is not None:
            readings.update(read)
        factors = [factor.given_each(read) for factor in self._group.factors]
        joint = eliminate(factors, (*self._group.boundary, BATCH), self.plan, rescale=True).table
        return normalised(joint[tuple(self._rows.values())] / self._total, 0)


class Sampler:
    """Draws the readings of independent groups. `seconds` estimates one draw, and `batch` says how many fit at once."""

    def __init__(self, problem: Problem, groups: Sequence[Group]) -> None:
        self._rows, self._h = problem.rows, len(problem.prior)
        listed = {group for group in groups if len(group.sensors) == 1 or group.size * self._h <= _LISTED}
        self._small = [group for group in groups if group in listed]
        self._large = [_Eliminated(group, problem.rows) for group in groups if group not in listed]
        self._few = sum(math.log2(group.size) for group in self._small) <= 48
        self._bundles = list(_bundles(self._small, min(4096 if self._few else 256, _LISTED // self._h)))
        tables = sum(len(group.factors) for group in groups if group not in listed)
        work = sum(part.plan.work for part in self._large)
        self.seconds = (len(self._bundles) + 2) * (1.2e-8 + 2.5e-9 * self._h) + 4e-8 * tables + 2e-9 * work
        widest = max([8 * self._h, tables, *(part.plan.largest for part in self._large)])
        self.batch = int(np.clip(min(_BATCH_ENTRIES / widest, 0.05 / self.seconds), REPLICATES, 2**14))

    @cached_property
    def _parts(self) -> list[_Listed | _Eliminated]:
        return [*(_Listed(bundle, self._rows, self._few) for bundle in self._bundles), *self._large]

    def draw(self, t: np.ndarray, points: Points, readings: Readings | None = None) -> Array:
        """Readings given the rows `t`, as likelihoods scaled by column. `readings` is filled with their states."""
        likelihood = np.ones((self._h, len(t)))
        for i, part in enumerate(self._parts, 1):
            likelihood *= part.draw(t, points, readings)
            if i % 8 == 0:
                likelihood /= likelihood.max(0)
        return likelihood


@dataclass(frozen=True)
class Draws:
    """Draw i came from the row `rows[i]`, has the states `readings[name][i]` and leads to `posterior[:, i]`."""

    rows: np.ndarray
    posterior: Array
    readings: Readings


def draw(problem: Problem, sensors: Iterable[str], n: int, seed: int = 0) -> Draws:
    """About `n` seeded draws of the sensors that bear on the hypothesis, equally many from each of its states."""
    sampler, h = Sampler(problem, problem.groups(sensors)), len(problem.prior)
    each, step = max(1, n // (REPLICATES * h)) * h, sampler.batch // REPLICATES
    parts = []
    for start in range(0, each, step):
        points = Points(seed, start, min(step, each - start))
        rows, readings = np.tile(np.arange(start, min(start + step, each)) % h, REPLICATES), Readings()
        parts.append(Draws(rows, sampler.draw(rows, points, readings) * problem.prior[:, None], readings))
    return Draws(
        np.concatenate([part.rows for part in parts]),
        normalised(np.hstack([part.posterior for part in parts]), 0),
        {name: np.concatenate([part.readings[name] for part in parts]) for name in parts[0].readings},
    )


def _bundles(groups: Sequence[Group], most: int) -> Iterator[list[Group]]:
    """Runs of groups with at most `most` joint readings, or single groups."""
    bundle: list[Group] = []
    for group in groups:
        if bundle and group.size * math.prod(member.size for member in bundle) > most:
            yield bundle
            bundle = []
        bundle.append(group)
    if bundle:
        yield bundle
