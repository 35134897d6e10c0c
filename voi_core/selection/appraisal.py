"""The values of a market's sets: true ones singly, and quick ones for all additions to a set at once."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voi_core.model.parts import Array
from voi_core.progress import Deadline, report, stage, watching
from voi_core.selection.goals import Standings
from voi_core.selection.grid import BeliefGrid
from voi_core.selection.market import Market, Masks, Members, members_of
from voi_core.selection.readers import Cases, Independent, open_reader
from voi_core.value.exact import plan_exact
from voi_core.value.result import Estimate, Options, Value
from voi_core.value.sampling import Draws, draw
from voi_core.value.subsets import SubsetPlan
from voi_core.value.valuing import as_value, value_of

QUICK_READINGS = 2**22
"""A set with no more joint readings than this is valued exactly in a moment."""

_STEP_WORK = 2**24
"""Multiplications for the quick values of one set's additions."""
_MERGED_POINTS = {2: 640, 3: 4800}
"""By the number of states at stake. With more, samples follow a large set better than merged cases do."""
_INSTANT = 0.005
_QUICK_SWEEP = 0.1
"""Seconds in which valuing every subset beats any search."""
_MOST_SWEPT, _MOST_COUNTED = 20, 64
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

    @contextmanager
    def until(self, share: float) -> Iterator[None]:
        """Leave the block at its first report of progress after this share of the time limit."""
        outside = copy_context()

        def watch(fraction: float, text: str) -> None:
            if outside.run(self.out_of_time, share):
                raise TimeoutError

        with suppress(TimeoutError), watching(watch):
            yield

    def value(self, members: Iterable[int]) -> Value:
        """A set's true value: exact where that is quick, else an interval."""
        key = tuple(sorted(members))
        if key not in self._values:
            self._values[key] = self._true_value(key, min(self.deadline.left / 2, self.deadline.seconds / 10))
        return self._values[key]

    def refined(self, members: Members) -> Value:
        """`value`, given more of the time that is left if it misses the tolerance."""
        value, seconds = self.value(members), min(0.6 * self.deadline.left, 0.3 * self.deadline.seconds)
        if value.upper - value.lower <= 2 * self.options.tolerance * value.evpi or seconds < 2 * value.seconds:
            return value
        return min(self._true_value(members, seconds), value, key=lambda value: value.upper - value.lower)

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

    def offer_every_set(self, standings: Standings, every_cost: bool = False) -> bool:
        """Value all subsets at once if that fits the time and beats a search. Tells whether it did.

        The grid's tight bounds make a search quick, unless it wants the best set at `every_cost`.
        """
        market, problem = self.market, self.market.question.problem
        swept = (*market.sensors, *market.question.fresh(market.required))
        if problem is None or len(swept) > _MOST_SWEPT:
            return False
        sweep, gains = SubsetPlan(problem, swept), None
        searching = 0.0 if self._grid and not every_cost else self.listing_seconds()
        patience = min(max(searching, _QUICK_SWEEP), max(self.deadline.seconds / 3, _INSTANT))
        if sweep.seconds + 2e-8 * len(swept) * 2 ** len(swept) > patience:
            return False
        with self.until(0.7 if sweep.seconds > _INSTANT else math.inf):
            gains = sweep.gains()[-(2 ** len(market.sensors)) :]
        if gains is None:
            return False
        masks = market.every_mask()
        values, costs, sizes = problem.values(gains), market.cost(masks), masks.sum(1)
        kept = market.affords(costs) & (sizes <= market.room)
        kept[kept] = standings.sift(values[kept], costs[kept])
        for size in range(1, len(market.sensors) + 1):
            alike = kept & (sizes == size)
            self.offer(standings, masks[alike], values[alike], costs[alike], True, math.inf)
        return True

    def listing_seconds(self) -> float:
        """About how long a search takes if it drops no branch."""
        if self.reader is None:
            return math.inf
        cases = np.ones(1)
        for size in self.market.sizes[:_MOST_COUNTED]:
            cases = np.convolve(cases, [1, size])[: max(self.market.most(), 1)]
        return 5e-10 * float(cases.sum()) * self.reader.work * self.reader.rivals.shape[1]

    def additions(self, members: Members, share: float, among: Masks | None = None) -> Additions:
        """Quick values, or true ones until `share` of the time has gone. Only sensors `among` those given are tried."""
        key = tuple(sorted(members))
        if key in self._additions:
            return self._additions[key]
        allowed = np.isfinite(self.market.cost_with_each(self.market.mask(members)))
        allowed &= True if among is None else among
        if self.reader is None:
            values = np.full(len(allowed), own := self.value(members).value)
            for sensor in np.flatnonzero(allowed):
                if self.out_of_time(share):
                    return Additions(own, values, False)
                values[sensor] = self.value((*members, int(sensor))).value
            return Additions(own, values, False)
        reader, read = self.reader, (*self.reader.fixed, *members)
        exact = math.prod(reader.sizes[list(read)].tolist()) <= self.most_cases
        cases, weights = (self._cases(read, not exact), None) if exact or self._grid else self._sampled(read)
        own_gains = reader.own_gains(cases)
        gains = np.full(len(allowed) + 1, own_gains.sum() if weights is None else own_gains @ weights)
        if allowed.any():
            gains[:-1][allowed] = reader.gains(cases[:, None], np.flatnonzero(allowed), weights)[0]
        values = reader.problem.values(gains)
        found = Additions(float(values[-1]), values[:-1], exact)
        return self._additions.setdefault(key, found) if among is None else found

    @cached_property
    def most_cases(self) -> int:
        assert self.reader
        cases = np.clip(_STEP_WORK // (self.reader.work * max(self.reader.rivals.shape[1], 1)), 256, 2**14)
        return int(cases * np.clip(self.deadline.seconds / 10, 1, 4))

    def _enter_exact(self, standings: Standings, members: Members, value: float) -> None:
        if members not in self._values or self._values[members].guarantee != "exact":
            estimate = Estimate(float(value), float(value), float(value), "exact", "exact", self.evpi)
            self._values[members] = as_value(self.market.question, self.market.names(members), estimate, 0.0)
        standings.enter(members, self._values[members])

    def _true_value(self, members: Members, seconds: float) -> Value:
        question, sensors = self.market.question, self.market.names(members)
        problem, listable = question.problem, math.prod(question.model.sizes[name] for name in sensors) < _HOPELESS
        if problem and listable and plan_exact(problem, sensors).seconds < max(seconds / 2, _INSTANT):
            with self.until(max(self._done + 0.2, 0.9) if seconds > _INSTANT else math.inf):
                return value_of(question, sensors, "exact", self.options)
        with stage(self._done, self._done, _TEXT):
            return value_of(question, sensors, "auto", replace(self.options, time_limit=seconds))

    @property
    def _done(self) -> float:
        return self.deadline.elapsed / self.deadline.seconds if self.deadline.seconds else 1.0

    @cached_property
    def _grid(self) -> BeliefGrid | None:
        if isinstance(self.reader, Independent) and self.reader.states_at_stake in _MERGED_POINTS:
            return BeliefGrid(self.reader.stakes, _MERGED_POINTS[self.reader.states_at_stake])
        return None

    @cached_property
    def _draws(self) -> Draws:
        assert self.reader
        return draw(self.reader.problem, self.reader.sensors, self.most_cases, self.options.seed)

    def _sampled(self, read: Members) -> tuple[Cases, Array]:
        """Drawn cases, and the weights that make their gains an unbiased estimate.

        Every set is judged on the same draws, so the differences between sets are more precise than their values.
        """
        assert self.reader
        reader, many = self.reader, len(self._draws.rows)
        cases = reader.blank().repeat(many, 1)
        for sensor in read:
            cases = reader.read(cases, reader.firsts[sensor] + self._draws.readings[reader.sensors[sensor]])
        states = len(reader.problem.prior)
        counts = reader.own_scores(cases, np.full((states, 1), many / states))[0]
        return cases, np.divide(1, counts, out=np.zeros(many), where=counts > 1e-290)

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
