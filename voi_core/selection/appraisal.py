"""The values of a market's sets: true ones singly, and quick ones for all additions to a set at once."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voi_core.model.parts import Array
from voi_core.progress import Deadline, report, stage
from voi_core.selection.goals import Standings
from voi_core.selection.grid import BeliefGrid, Indices
from voi_core.selection.market import Market, Masks, Members, members_of
from voi_core.selection.readers import Cases, Independent, Reader, open_reader
from voi_core.value.exact import exact_values, plan_exact
from voi_core.value.result import Estimate, Options, Value
from voi_core.value.valuing import as_value, value_of

_STEP_WORK = 2**24
"""Multiplications for the quick values of one set's additions."""
_MERGED_STATES = 3
"""With more states at stake, samples follow a large set better than merged cases do."""
_EXACT_SHARE = 0.05
"""A set is counted exactly if that takes no more than this share of the time limit."""
_HOPELESS = 2**48
_TEXT = "Comparing sets of sensors"


class Additions(NamedTuple):
    """The value of a set, and of the set with each sensor added. A sensor that cannot be added leaves it unchanged."""

    own: float
    values: Array
    exact: bool


class Appraiser:
    """Values sets within one time limit, and remembers them."""

    def __init__(self, market: Market, options: Options, deadline: Deadline) -> None:
        self.market, self.options, self.deadline = market, options, deadline
        self.reader = open_reader(market)
        self._values: dict[Members, Value] = {}
        self._additions: dict[Members, Additions] = {}
        self._chains: tuple[list[tuple[int, Cases]], ...] = ([], [])

    @cached_property
    def evpi(self) -> float:
        problem = self.market.question.problem
        return problem.evpi if problem else self.value(()).evpi

    def out_of_time(self, share: float) -> bool:
        """Report progress, and tell whether this share of the time limit has gone."""
        report(self._done, _TEXT)
        return self._done >= share

    def value(self, members: Iterable[int]) -> Value:
        """A set's true value: exact where that is quick, else an interval."""
        key = tuple(sorted(members))
        if key not in self._values:
            self._values[key] = self._true_value(self.market.names(key))
        return self._values[key]

    def enter(self, standings: Standings, members: Iterable[int]) -> None:
        key = tuple(sorted(members))
        standings.enter(key, self.value(key))

    def offer(
        self, standings: Standings, masks: Masks, values: Array, costs: Array, exact: bool, share: float
    ) -> float:
        """Enter the promising ones among sets of one size, whose `values` are exact or else upper bounds.

        Returns the best prospect of those that were left unvalued when `share` of the time had gone.
        """
        size = int(masks[:1].sum())
        waiting = np.arange(len(masks))
        while len(waiting):
            prospects = standings.prospect(values[waiting], costs[waiting])
            hopeful = standings.promising(prospects, costs[waiting], size)
            waiting = waiting[hopeful][np.lexsort((costs[waiting][hopeful], -prospects[hopeful]))]
            if len(waiting) and (len(waiting) > 64 or not exact) and self.out_of_time(share):
                if exact:
                    self._enter_exact(standings, members_of(masks[waiting[0]]), values[waiting[0]])
                return float(prospects.max())
            batch, waiting = np.split(waiting, [8 if exact else 1])
            for i in batch:
                if exact:
                    self._enter_exact(standings, members_of(masks[i]), values[i])
                else:
                    self.enter(standings, members_of(masks[i]))
        return -math.inf

    def additions(self, members: Members, share: float) -> Additions:
        """Quick values, or true ones until `share` of the time has gone. Sets that start alike reuse work."""
        key = tuple(sorted(members))
        if key in self._additions:
            return self._additions[key]
        allowed = np.isfinite(self.market.cost_with_each(self.market.mask(members)))
        if self.reader is None:
            values = np.full(len(allowed), own := self.value(members).value)
            for sensor in np.flatnonzero(allowed):
                if self.out_of_time(share):
                    return Additions(own, values, False)
                values[sensor] = self.value((*members, int(sensor))).value
            return Additions(own, values, False)
        reader, read = self.reader, (*self.reader.fixed, *members)
        exact = math.prod(reader.sizes[list(read)].tolist()) <= self.most_cases
        cases, weights = (self._cases(read, not exact), None) if exact or self._grid else self._samples.cases(read)
        own_gains = reader.own_gains(cases)
        gains = np.full(len(allowed) + 1, own_gains.sum() if weights is None else own_gains @ weights)
        if allowed.any():
            gains[:-1][allowed] = reader.gains(cases[:, None], np.flatnonzero(allowed), weights)[0]
        values = exact_values(reader.problem, gains)
        self._additions[key] = Additions(float(values[-1]), values[:-1], exact)
        return self._additions[key]

    @cached_property
    def most_cases(self) -> int:
        assert self.reader
        return int(np.clip(_STEP_WORK // (self.reader.work * max(self.reader.rivals.shape[1], 1)), 256, 2**14))

    def _enter_exact(self, standings: Standings, members: Members, value: float) -> None:
        if members not in self._values or self._values[members].guarantee != "exact":
            estimate = Estimate(float(value), float(value), float(value), "exact", "exact", self.evpi)
            self._values[members] = as_value(self.market.question, self.market.names(members), estimate, 0.0)
        standings.enter(members, self._values[members])

    def _true_value(self, sensors: tuple[str, ...]) -> Value:
        question, limit = self.market.question, self.deadline.seconds
        method, seconds = "auto", min(self.deadline.left / 2, limit / 10)
        problem, listable = question.problem, math.prod(question.model.sizes[name] for name in sensors) < _HOPELESS
        if problem and listable and plan_exact(problem, sensors).seconds < min(_EXACT_SHARE * limit, seconds):
            method, seconds = "exact", limit
        with stage(self._done, self._done, _TEXT):
            return value_of(question, sensors, method, replace(self.options, time_limit=seconds))

    @property
    def _done(self) -> float:
        return self.deadline.elapsed / self.deadline.seconds if self.deadline.seconds else 1.0

    @cached_property
    def _grid(self) -> BeliefGrid | None:
        if not isinstance(self.reader, Independent):
            return None
        stakes = np.abs(self.reader.rivals).max(1)
        return BeliefGrid(stakes, finer=2) if np.count_nonzero(stakes) <= _MERGED_STATES else None

    @cached_property
    def _samples(self) -> "_Samples":
        assert self.reader
        return _Samples(self.reader, self.most_cases, self.options.seed)

    def _cases(self, read: Members, merged: bool) -> Cases:
        """The joint readings, built on from the longest start that they share with the last set asked for."""
        assert self.reader
        chain = self._chains[merged]
        same = next((i for i, (link, sensor) in enumerate(zip(chain, read, strict=False)) if link[0] != sensor), None)
        del chain[len(read) if same is None else same :]
        cases = chain[-1][1] if chain else self.reader.blank()
        for sensor in read[len(chain) :]:
            cases = self.reader.every_case([sensor], cases)
            if merged and self._grid and cases.shape[1] > self._grid.size:
                cases = self._grid.merge(cases)
            chain.append((sensor, cases))
        return cases


class _Samples:
    """Joint readings drawn under the states in which acting otherwise pays, a sensor at a time as they are needed.

    Every set is judged on the same draws, so the differences between sets are far more precise than their values.
    """

    def __init__(self, reader: Reader, size: int, seed: int) -> None:
        self._reader, self._rng = reader, np.random.default_rng(seed)
        self._column = reader.problem.weights.max(1, keepdims=True) / reader.problem.perfect
        self._blank = self._joint = reader.blank().repeat(size, 1)
        self._drawn: dict[int, Indices] = {}

    def cases(self, sensors: Members) -> tuple[Cases, Array]:
        """The drawn cases of these sensors, and the weights that make their gains an unbiased estimate."""
        cases = self._blank
        for sensor in sensors:
            if sensor not in self._drawn:
                self._draw(sensor)
            cases = self._reader.read(cases, self._drawn[sensor])
        chances = self._reader.own_scores(cases, self._column)[0]
        return cases, np.divide(1 / len(chances), chances, out=np.zeros_like(chances), where=chances > 1e-290)

    def _draw(self, sensor: int) -> None:
        (scores,) = self._reader.scores(self._joint, np.array([sensor]), self._column)
        size, below = scores.shape[1], scores.cumsum(0)
        spread = (self._rng.random() + np.arange(size) * (math.sqrt(5) - 1) / 2) % 1
        uniform = np.empty(size)
        uniform[np.lexsort([self._rng.random(size), *reversed(self._drawn.values())])] = spread
        self._drawn[sensor] = self._reader.firsts[sensor] + (below[:-1] < uniform * below[-1]).sum(0)
        self._joint = self._reader.read(self._joint, self._drawn[sensor])
