"""Good sets without proof: greedy growth, then drops, additions and swaps."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voi_core.model.parts import Array
from voi_core.selection.appraisal import Appraiser
from voi_core.selection.goals import EQUAL, Goal, Standings
from voi_core.selection.grid import Indices
from voi_core.selection.information import information
from voi_core.selection.market import Members

_STEEPEST = 12
"""A set of up to this many sensors takes the best swap of all. A larger one takes each good swap as it is met."""
_NOISE = 1e-6
"""An estimated gain below this share of EVPI is no reason to move."""


@dataclass
class Climber:
    """Climbs until `share` of the time has gone. `met` holds every set seen, with its estimated score."""

    appraiser: Appraiser
    goal: Goal
    share: float

    def __post_init__(self) -> None:
        self._market = self.appraiser.market
        self.met: dict[Members, float] = {}

    @cached_property
    def merit(self) -> Array:
        """How much each sensor tells, with the states weighted by their stakes. Unlike VOI it is rarely zero."""
        if (reader := self.appraiser.reader) is None:
            return self.appraiser.additions((), self.share).values
        return information(reader, reader.stakes / reader.stakes.sum())[: len(self._market.sensors)]

    @cached_property
    def ranking(self) -> Indices:
        """The sensors by merit, for their cost where cost is what limits a set."""
        market, costs = self._market, self._market.own_costs
        counted = self.goal.objective != "cheapest" and market.most() == market.room < len(costs)
        rates = self.merit if counted or not costs.any() else self.merit / (costs + 1e-9 * costs.max())
        return np.lexsort((costs, -rates))

    def greedy(self) -> Members:
        """Add the sensor that raises the score most, while one does."""
        members: Members = ()
        while not self.appraiser.out_of_time(self.share):
            own, scores = self._scores(members)
            best = self._pick(members, scores)
            if scores[best] <= own + self.goal.slack:
                break
            members = (*members, best)
        return members

    def path(self, members: Members = (), by_merit: bool = False, barred: Members = ()) -> list[Members]:
        """Sets that grow by the most value for the cost, or by merit, through steps that do not pay by themselves."""
        path, best = [members], -math.inf
        while not self.appraiser.out_of_time(self.share):
            mask = self._market.mask(members)
            cost, costs = self._market.cost(mask), self._market.cost_with_each(mask)
            own, values, _ = self.appraiser.additions(members, self.share)
            best = max(best, self._scores(members)[0])
            allowed = np.isfinite(costs) & (costs <= self.goal.most_cost(best)) & ~self._market.mask(barred)
            if not allowed.any() or own >= (1 - EQUAL) * self.goal.evpi:
                break
            gains = np.where(allowed & (values - own > _NOISE * self.goal.evpi), values - own, 0.0)
            if by_merit or not gains.any():
                sensor = self.ranking[allowed[self.ranking].argmax()]
            else:
                sensor = (gains / np.maximum(costs - cost, 1e-9 * self.goal.evpi)).argmax()
            members = (*members, int(sensor))
            path.append(members)
        return path

    def best_of(self, sets: list[Members]) -> Members:
        return max(sets, key=lambda members: self.met.get(tuple(sorted(members)), -math.inf))

    def improve(self, members: Members) -> Members:
        """Drop, add or swap one sensor at a time until that no longer raises the score."""
        seen = set()
        while frozenset(members) not in seen and not self.appraiser.out_of_time(self.share):
            seen.add(frozenset(members))
            lead, better = self._best_move(members, None)
            for dropped in members:
                if self.appraiser.out_of_time(self.share):
                    break
                if len(members) > _STEEPEST:
                    better = self._best_move(better, dropped)[1]
                elif (move := self._best_move(members, dropped))[0] > lead:
                    lead, better = move
            members = better
        return members

    def shake(self, members: Members, rounds: int, seed: int) -> Members:
        """Drop a few sensors at random, fill up with others and improve, keeping what turns out better."""
        rng = np.random.default_rng(seed)
        for _ in range(rounds if members else 0):
            dropped = tuple(rng.permutation(members)[: rng.integers(1, 4)].tolist())
            rest = tuple(sensor for sensor in members if sensor not in dropped)
            refilled = self.best_of(self.path(rest, bool(rng.integers(2)), dropped))
            members = self.best_of([members, self.improve(refilled)])
        return members

    def enter_best(self, standings: Standings, many: int, share: float) -> None:
        """Enter the most promising sets met, at their true values. The first is entered even if time has run out."""
        for members in sorted(self.met, key=self.met.__getitem__, reverse=True)[:many]:
            self.appraiser.enter(standings, members)
            if self.appraiser.out_of_time(share):
                return

    def _best_move(self, members: Members, dropped: int | None) -> tuple[float, Members]:
        """The best way on from `members` that drops this sensor, and its lead. All are judged from the same rest."""
        rest = tuple(sensor for sensor in members if sensor != dropped)
        own, scores = self._scores(rest)
        now, best = own if dropped is None else scores[dropped], self._pick(rest, scores)
        exact = self.appraiser.additions(rest, self.share).exact or self.goal.objective == "cheapest"
        lead, moved = (own - now, rest) if own >= scores[best] else (scores[best] - now, (*rest, best))
        return (lead, moved) if lead > (self.goal.slack if exact else _NOISE * self.goal.evpi) else (0.0, members)

    def _scores(self, members: Members) -> tuple[float, Array]:
        """The score of a set, and of the set with each sensor added."""
        mask = self._market.mask(members)
        own, values, _ = self.appraiser.additions(members, self.share)
        score = float(self.goal.score(own, self._market.cost(mask)))
        scores = self.goal.score(values, self._market.cost_with_each(mask))
        self.met[tuple(sorted(members))] = score
        for sensor in np.argsort(-scores, kind="stable")[:4].tolist():
            if scores[sensor] > -math.inf:
                self.met.setdefault(tuple(sorted((*members, sensor))), float(scores[sensor]))
        return score, scores

    def _pick(self, members: Members, scores: Array) -> int:
        """The best addition; among ties the cheapest, then the first."""
        costs = self._market.cost_with_each(self._market.mask(members))
        return int(np.where(scores >= scores.max() - self.goal.slack, costs, np.inf).argmin())
