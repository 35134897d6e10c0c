"""Good sets without proof: greedy growth, then drops, additions and swaps."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voi_core.model.parts import Array
from voi_core.selection.appraisal import QUICK_READINGS, Additions, Appraiser
from voi_core.selection.goals import EQUAL, Goal, Standings
from voi_core.selection.grid import Indices
from voi_core.selection.information import information
from voi_core.selection.market import Masks, Members

_SMALL = 12
"""A set of up to this many sensors tries every move and takes the best. A larger one takes good moves as it meets them,
and draws on a pool of likely sensors."""
_POOL, _POOL_LASTS = 24, 8
"""The pool holds so many by gain and so many by gain for cost, until the set has changed by so many sensors."""
_CHECKED = 6
_NOISE = 1e-6
"""An estimated gain below this share of EVPI is no reason to move."""


class _View(NamedTuple):
    """From one set: its score, and the score and cost of the set with each sensor added."""

    score: float
    scores: Array
    costs: Array
    additions: Additions


@dataclass
class Climber:
    """Climbs until `share` of the time has gone. `met` holds every set seen, with its estimated score."""

    appraiser: Appraiser
    goal: Goal
    share: float

    def __post_init__(self) -> None:
        self._market = self.appraiser.market
        self._pool = self._pooled_for = self._market.mask(())
        self.met: dict[Members, float] = {}

    @cached_property
    def ranking(self) -> Indices:
        """The sensors by how much each tells, for its cost where cost is what limits a set.

        Information on the states, weighted by their stakes, ranks even the sensors that are worth nothing alone.
        """
        market, reader, costs = self._market, self.appraiser.reader, self._market.own_costs
        if reader is None:
            merit = self.appraiser.additions((), self.share).values
        else:
            merit = information(reader, reader.stakes / reader.stakes.sum())[: len(costs)]
        counted = self.goal.objective != "cheapest" and market.most() == market.room < len(costs)
        return np.lexsort((costs, -merit if counted or not costs.any() else -merit / (costs + 1e-9 * costs.max())))

    def greedy(self, careful: bool = False) -> Members:
        """Add the sensor that raises the score most, while one does. A `careful` climb checks its estimates."""
        members: Members = ()
        while not self.appraiser.out_of_time(self.share):
            view = self._checked(members, self._view(members)) if careful else self._pooled_view(members)
            best = self._pick(view)
            if view.scores[best] <= view.score + self.goal.slack:
                break
            members = (*members, best)
        return members

    def by_rate(self, members: Members = (), barred: Members = ()) -> list[Members]:
        """Sets that grow by the most value for the cost, through steps that do not pay by themselves."""
        path, best = [members], -math.inf
        while (self.appraiser.reader and len(path) == 1) or not self.appraiser.out_of_time(self.share):
            view = self._pooled_view(members)
            best = max(best, view.score)
            allowed = np.isfinite(view.costs) & (view.costs <= self.goal.most_cost(best)) & ~self._market.mask(barred)
            if not allowed.any() or view.additions.own >= (1 - EQUAL) * self.goal.evpi:
                break
            rates = np.where(allowed, self._rates(members, view), 0.0)
            members = (*members, int(rates.argmax() if rates.any() else self.ranking[allowed[self.ranking].argmax()]))
            path.append(members)
        return path

    def by_rank(self, members: Members = (), barred: Members = ()) -> list[Members]:
        """Sets that grow down the ranking, in ever longer strides."""
        unused = self.ranking[~self._market.mask([*members, *barred])[self.ranking]]
        prefixes = self._market.prefixes([*members, *unused.tolist()])
        path, best, size = [members], -math.inf, len(members)
        while size < len(prefixes) - 1 and not self.appraiser.out_of_time(self.share):
            size = min(size + 1 + size // _SMALL, len(prefixes) - 1)
            mask = self._market.mask(prefixes[size])
            if self._market.cost(mask) > self.goal.most_cost(best):
                break
            best = max(best, self._view(prefixes[size], mask).score)
            path.append(prefixes[size])
        return path

    def score(self, members: Members) -> float:
        return self.met.get(tuple(sorted(members)), -math.inf)

    def best_of(self, sets: list[Members]) -> Members:
        return max(sets, key=self.score)

    def improve(self, members: Members) -> Members:
        """Drop, add or swap one sensor at a time until that no longer raises the score."""
        seen = set()
        while frozenset(members) not in seen and not self.appraiser.out_of_time(self.share):
            seen.add(frozenset(members))
            lead, better = self._best_move(members, None)
            for dropped in members:
                if self.appraiser.out_of_time(self.share):
                    break
                if len(members) > _SMALL:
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
            refilled = self.best_of((self.by_rate if rng.integers(2) else self.by_rank)(rest, dropped))
            members = self.best_of([members, self.improve(refilled)])
        return members

    def enter_best(self, standings: Standings, many: int, share: float) -> None:
        """Enter the most promising sets met, at their true values. The first is entered even if time has run out."""
        for rank, members in enumerate(sorted(self.met, key=self.met.__getitem__, reverse=True)[:many]):
            if rank and self.appraiser.out_of_time(share):
                return
            self.appraiser.enter(standings, members)

    def _best_move(self, members: Members, dropped: int | None) -> tuple[float, Members]:
        """The best way on from `members` that drops this sensor, and its lead. All are judged from the same rest."""
        rest = tuple(sensor for sensor in members if sensor != dropped)
        view = self._pooled_view(rest, dropped)
        now, best = view.score if dropped is None else view.scores[dropped], self._pick(view)
        score, moved = (view.score, rest) if view.score >= view.scores[best] else (view.scores[best], (*rest, best))
        sharp = view.additions.exact or self.goal.objective == "cheapest"
        return (
            (score - now, moved)
            if score > now + (self.goal.slack if sharp else _NOISE * self.goal.evpi)
            else (0, members)
        )

    def _view(self, members: Members, among: Masks | None = None) -> _View:
        mask = self._market.mask(members)
        additions, costs = self.appraiser.additions(members, self.share, among), self._market.cost_with_each(mask)
        score = float(self.goal.score(additions.own, self._market.cost(mask)))
        scores = np.where(True if among is None else among, self.goal.score(additions.values, costs), -np.inf)
        self.met[tuple(sorted(members))] = score
        for sensor in np.argsort(-scores, kind="stable")[:4].tolist():
            if scores[sensor] > -math.inf:
                self.met.setdefault(tuple(sorted((*members, sensor))), float(scores[sensor]))
        return _View(score, scores, costs, additions)

    def _pooled_view(self, members: Members, also: int | None = None) -> _View:
        """The view of the likely additions, and `also` of one more."""
        mask = self._market.mask(members)
        if len(members) < _SMALL:
            return self._view(members)
        if np.count_nonzero(mask ^ self._pooled_for) < _POOL_LASTS:
            return self._view(
                members, self._pool | self._pooled_for | self._market.mask([] if also is None else [also])
            )
        view = self._view(members)
        likely = [*np.argsort(-view.scores)[:_POOL], *np.argsort(-self._rates(members, view))[:_POOL]]
        unused = self.ranking[~mask[self.ranking]]
        self._pool, self._pooled_for = self._market.mask([*likely, *unused[:_POOL]]), mask
        return view

    def _rates(self, members: Members, view: _View) -> Array:
        """Each sensor's gain for its cost."""
        gains, costs = (
            view.additions.values - view.additions.own,
            view.costs - self._market.cost(self._market.mask(members)),
        )
        return np.where(gains > _NOISE * self.goal.evpi, gains, 0.0) / np.maximum(costs, 1e-9 * self.goal.evpi)

    def _checked(self, members: Members, view: _View) -> _View:
        """The view with exact scores, of the likeliest additions only, where those are quick to count."""
        if view.additions.exact or math.prod(self._market.sizes[sensor] for sensor in members) > QUICK_READINGS:
            return view
        likeliest = [
            sensor for sensor in np.argsort(-view.scores)[:_CHECKED].tolist() if view.scores[sensor] > -math.inf
        ]
        values = [self.appraiser.value(members), *(self.appraiser.value((*members, sensor)) for sensor in likeliest)]
        if self.appraiser.reader is None or any(value.guarantee != "exact" for value in values):
            return view
        scores = np.full(len(view.scores), -np.inf)
        score, *scores[likeliest] = (float(self.goal.score(value.value, value.cost)) for value in values)
        return view._replace(score=score, scores=scores)

    def _pick(self, view: _View) -> int:
        """The best addition; among ties the cheapest, then the first."""
        return int(np.where(view.scores >= view.scores.max() - self.goal.slack, view.costs, np.inf).argmin())
