"""Plans for markets too large to tabulate: each reading is chosen by looking a few readings ahead."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from voi_core.model.parts import Array
from voi_core.selection.adaptive.steps import Course
from voi_core.selection.adaptive.trees import Stops, best_sensors, charged, fan_out, grow, toll
from voi_core.selection.appraisal import Appraiser
from voi_core.selection.grid import Indices
from voi_core.selection.market import Masks
from voi_core.selection.readers import Cases, Reader
from voi_core.value.problem import TIE

_WORK_PER_SECOND = 1e8
_WORK_PER_SENSOR = 8
"""The bookkeeping of costs and payoffs, as multiplications."""
_MOST_SECONDS = 2.0
_LAYERS = 12
"""A layer gets this fraction of a tree's work."""
_WIDTH = 4
_ENTRIES = 2**18


@dataclass
class Lookahead:
    """A scene whose cases are a reader's. `ranking` orders the sensors where looking ahead cannot tell them apart."""

    appraiser: Appraiser
    reader: Reader
    ranking: Indices

    def __post_init__(self) -> None:
        self.market, self.sensors = self.appraiser.market, self.reader.sensors
        self._problem = problem = self.reader.problem
        self._columns = np.column_stack([problem.weights, problem.prior, toll(problem), problem.weights.max(1)])
        self._offered = np.arange(len(self.market.sensors))
        self._work = self.reader.work * max(self.reader.rivals.shape[1], 1) + _WORK_PER_SENSOR * len(self._offered)

    def blank(self) -> Cases:
        return self.reader.blank()

    def read(self, cases: Cases, sensors: Indices, states: Indices) -> Cases:
        return self.reader.read(cases, self.reader.firsts[sensors] + states)

    def stops(self, cases: Cases, costs: Array) -> Stops:
        return self._assess(cases, costs)[0]

    def price(self, payoff: float) -> float:
        return float(self._problem.price(payoff))

    def exhausts(self, share: float) -> bool:
        """Whether looking as far ahead as the limits allow is likely to fit in this share of the time."""
        known = float(np.prod(self.reader.sizes[list(self.reader.fixed)], dtype=float))
        ahead = np.cumsum(np.sort(self.market.sizes))[::-1][: self.market.most() - 1]
        cases = known * np.exp(min(np.log(ahead).sum(), 200))
        return cases * self._work <= _WORK_PER_SECOND * max(share * self.appraiser.deadline.seconds, 0.05)

    def exhaustive(self, until: float) -> Course:
        """The best plan, if it comes back complete."""
        return grow(self, partial(self._rule, depth=self.market.most(), width=len(self._offered), until=until))

    def myopic(self, share: float, until: float) -> Course:
        """Read the sensor that pays most as if it were the last, until none pays."""
        return grow(self, partial(self._rule, depth=1, width=1, until=until, most=self._nodes(share)), prune=False)

    def hopeful(self, share: float, until: float) -> Course:
        """Look two readings ahead, read on wherever there is still enough to learn, and cut back what did not pay."""
        most = self._nodes(share) // (1 + _WIDTH * int(np.mean(self.market.sizes)))
        return grow(self, partial(self._rule, depth=2, width=_WIDTH, until=until, most=max(most, 4), hopeful=True))

    def _nodes(self, share: float) -> int:
        seconds = min(share * self.appraiser.deadline.seconds, _MOST_SECONDS)
        return max(int(_WORK_PER_SECOND * seconds / _LAYERS / self._work), 4)

    def _rule(
        self,
        cases: Cases,
        masks: Masks,
        stops: Stops,
        *,
        depth: int,
        width: int,
        until: float,
        most: int | None = None,
        hopeful: bool = False,
    ) -> tuple[Indices, bool]:
        """Only the `most` cases with the most left to learn go on."""
        _, left = self._left_to_learn(cases, masks)
        open_cases = np.argsort(-left, kind="stable")[: np.count_nonzero(left > stops.slack)]
        chosen, sensor = open_cases[:most], np.full(len(masks), -1)
        try:
            payoffs = self._onward(cases[:, chosen], masks[chosen], depth, width, until)
        except TimeoutError:
            return sensor, False
        sensor[chosen] = best_sensors(self.market, payoffs, masks[chosen], stops.at(chosen))
        if hopeful and len(unpaid := chosen[sensor[chosen] < 0]):
            allowed = np.isfinite(self.market.cost_with_each(masks[unpaid]))
            sensor[unpaid] = self.ranking[allowed[:, self.ranking].argmax(1)]
        return sensor, len(chosen) == len(open_cases)

    def _onward(self, cases: Cases, masks: Masks, depth: int, width: int, until: float) -> Array:
        """The payoffs [case, sensor] of reading each sensor, looking `depth` readings ahead for the `width` best."""
        payoffs = np.empty(masks.shape)
        step = max(min(_ENTRIES // int(self.reader.sizes.sum()), 2**24 // self._work), 1)
        for start in range(0, len(masks), step):
            if self.appraiser.out_of_time(until):
                raise TimeoutError
            part = slice(start, start + step)
            payoffs[part] = self._one_ahead(cases[:, part], masks[part])
            if depth > 1:
                self._deepen(
                    cases[:, part],
                    masks[part],
                    payoffs[part],
                    partial(self._onward, depth=depth - 1, width=width, until=until),
                    width,
                )
        return payoffs

    def _one_ahead(self, cases: Cases, masks: Masks) -> Array:
        costs = self.market.cost_with_each(masks)
        allowed = np.isfinite(costs)
        gains = self.reader.gains(cases[:, :, None], self._offered)
        tolls = self.reader.own_scores(cases, self._columns[:, -2:-1]).T
        return np.where(allowed, charged(self._problem, gains, tolls, np.where(allowed, costs, 0)), -np.inf)

    def _deepen(
        self, cases: Cases, masks: Masks, payoffs: Array, onward: Callable[[Cases, Masks], Array], width: int
    ) -> None:
        """Add to the best `payoffs` what reading on after each of their readings would bring."""
        picks = np.argsort(-payoffs, axis=1, kind="stable")[:, :width]
        if width < len(self._offered):
            picks[:, -1] = self.ranking[np.isfinite(payoffs)[:, self.ranking].argmax(1)]
        tried = np.zeros_like(masks)
        np.put_along_axis(tried, picks, True, 1)
        rows, sensors = np.nonzero(tried & np.isfinite(payoffs))
        step = max(_ENTRIES // (len(cases) + masks.shape[1]), 1)
        for start in range(0, len(rows), step):
            row, sensor = rows[start : start + step], sensors[start : start + step]
            pair, state = fan_out(self.reader.sizes[sensor])
            after, read = self.read(cases[:, row[pair]], sensor[pair], state), masks[row[pair]]
            read[np.arange(len(read)), sensor[pair]] = True
            stops, left = self._left_to_learn(after, read)
            going = left > stops.slack
            leads = np.maximum(onward(after[:, going], read[going]).max(1) - stops.payoff[going], 0)
            payoffs[row, sensor] += np.bincount(pair[going], leads, len(row))

    def _left_to_learn(self, cases: Cases, masks: Masks) -> tuple[Stops, Array]:
        """The most that reading on could add: perfect information at the price of the cheapest sensor."""
        stops, tolls, perfect = self._assess(cases, self.market.cost(masks))
        least = self.market.cost_with_each(masks).min(1)
        best = charged(self._problem, perfect, tolls, np.where(np.isfinite(least), least, 0))
        return stops, np.where(np.isfinite(least), best - stops.payoff, 0)

    def _assess(self, cases: Cases, costs: Array) -> tuple[Stops, Array, Array]:
        scores = self.reader.own_scores(cases, self._columns)
        actions, (chance, tolls, perfect) = scores[:-3], scores[-3:]
        payoff, slack = charged(self._problem, actions.max(0), tolls, costs), TIE * self._problem.perfect * chance
        order = self._problem.preference
        action = order[(actions[order] >= actions.max(0) * (1 - TIE) - slack).argmax(0)]
        return Stops(chance, payoff, action, slack + TIE * np.abs(payoff)), tolls, perfect
