"""What makes one set better than another, and the best sets met so far."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cmp_to_key
from typing import Literal

import numpy as np

from voi_core.model.parts import Array
from voi_core.selection.market import COST_ROUND_OFF, Masks, Members
from voi_core.value.result import Value

Objective = Literal["net", "gross", "cheapest"]
OBJECTIVES = ("net", "gross", "cheapest")

EQUAL = 1e-10
"""Values that differ by less than this share of EVPI are equal."""


@dataclass(frozen=True)
class Goal:
    """A score that rises with value and falls with cost. `cheapest` must reach the value `target`.

    `dearest` is the cost of everything. A set that misses the target scores below its negative.
    """

    objective: Objective
    evpi: float
    target: float = 0.0
    dearest: float = 0.0

    @property
    def slack(self) -> float:
        """Scores this close are tied."""
        return COST_ROUND_OFF * self.dearest if self.objective == "cheapest" else EQUAL * self.evpi

    def score(self, values: Array | float, costs: Array | float) -> Array:
        """An infinite cost marks a set that is not allowed."""
        if self.objective == "net":
            return np.subtract(values, costs)
        if self.objective == "cheapest":
            missed = (self.dearest or 1.0) * (np.divide(values, self.target or 1.0) - 3)
            values = np.where(self.reaches(values), np.negative(costs), missed)
        return np.where(np.isfinite(costs), values, -np.inf)

    def reaches(self, values: Array | float) -> Masks:
        return np.greater_equal(values, self.target - EQUAL * self.evpi)

    def most_cost(self, score: float) -> float:
        """A set that costs more than this cannot have the score."""
        return {"net": self.evpi - score, "gross": math.inf, "cheapest": -score}[self.objective] + self.slack


class Standings(ABC):
    """The sets worth keeping. A search asks which others could join them."""

    def __init__(self) -> None:
        self.entered: dict[Members, Value] = {}

    def enter(self, members: Members, value: Value) -> None:
        if members not in self.entered:
            self.entered[members] = value
            self._place(members, value)

    @abstractmethod
    def _place(self, members: Members, value: Value) -> None: ...

    @abstractmethod
    def prospect(self, values: Array, costs: Array) -> Array:
        """A score for sets with at most these values and at least these costs."""

    @abstractmethod
    def promising(self, prospects: Array, costs: Array, size: int) -> Masks:
        """Which sets with at most these prospects, and at least these costs and this size, could be kept."""

    def sift(self, values: Array, costs: Array) -> Masks:
        """Which of these sets are not put out of the running by the others."""
        return np.ones(len(values), bool)

    @property
    def most_cost(self) -> float:
        return math.inf


class Podium(Standings):
    """The few sets with the highest scores. Ties go to the cheaper, then the smaller, then file order.

    A set whose interval is wider than the `tolerance` counts for no more than that above the interval's lower end.
    """

    def __init__(self, goal: Goal, places: int, tolerance: float) -> None:
        super().__init__()
        self.goal, self.places, self._trust = goal, places, tolerance * goal.evpi
        self.ranked: list[tuple[float, float, Members]] = []

    @property
    def best(self) -> Members:
        return self.ranked[0][2]

    @property
    def floor(self) -> float:
        """The score that a set needs for a place."""
        floor = self.ranked[-1][0] if len(self.ranked) == self.places else -math.inf
        reached = self.goal.objective == "cheapest" and self.goal.reaches(self.entered[self.best].value)
        return max(floor, -self.goal.dearest) if reached else floor

    @property
    def most_cost(self) -> float:
        return self.goal.most_cost(self.floor)

    def prospect(self, values: Array, costs: Array) -> Array:
        return self.goal.score(values, costs)

    def promising(self, prospects: Array, costs: Array, size: int) -> Masks:
        floor, slack = self.floor, self.goal.slack
        _, cost, members = self.ranked[-1]
        if floor != self.ranked[-1][0] or len(self.ranked) < self.places:
            return (prospects >= floor - slack) & (prospects > -np.inf)
        wins_tie = costs <= cost * (1 + COST_ROUND_OFF) if size <= len(members) else costs < cost * (1 - COST_ROUND_OFF)
        return (prospects > floor + slack) | ((prospects >= floor - slack) & wins_tie)

    def _place(self, members: Members, value: Value) -> None:
        worth = min(value.value, value.lower + self._trust)
        self.ranked.append((float(self.goal.score(worth, value.cost)), value.cost, members))
        self.ranked.sort(key=cmp_to_key(self._compare))
        del self.ranked[self.places :]

    def _compare(self, a: tuple[float, float, Members], b: tuple[float, float, Members]) -> int:
        if abs(a[0] - b[0]) > self.goal.slack:
            return -1 if a[0] > b[0] else 1
        return -1 if _wins_tie(*a[1:], *b[1:]) else 1


class Staircase(Standings):
    """The sets that no other beats in both value and cost, cheapest first."""

    def __init__(self, evpi: float) -> None:
        super().__init__()
        self._slack = EQUAL * evpi
        self.steps: list[Members] = []
        self._costs, self._values = np.zeros(0), np.array([-np.inf])

    def prospect(self, values: Array, costs: Array) -> Array:
        """The lead over the best known set at that cost. A tie with a set of the same cost counts as a small lead."""
        within = np.searchsorted(self._costs, costs * (1 + COST_ROUND_OFF), "right")
        cheaper = np.searchsorted(self._costs, costs * (1 - COST_ROUND_OFF), "left")
        lead = values - self._values[within] + np.where(within > cheaper, self._slack, -self._slack)
        return np.where(np.isfinite(costs), lead, -np.inf)

    def promising(self, prospects: Array, costs: Array, size: int) -> Masks:
        largest = max(map(len, self.steps))
        return prospects > (0 if size <= largest else 2 * self._slack)

    def sift(self, values: Array, costs: Array) -> Masks:
        order = np.lexsort((-values, costs))
        kept = np.empty(len(values), bool)
        kept[order] = values[order] >= np.maximum.accumulate(values[order]) - self._slack
        return kept

    def _place(self, members: Members, value: Value) -> None:
        if any(self._beats(step, members) for step in self.steps):
            return
        self.steps = [step for step in self.steps if not self._beats(members, step)]
        self.steps.insert(sum(self.entered[step].cost < value.cost for step in self.steps), members)
        self._costs = np.array([self.entered[step].cost for step in self.steps])
        self._values = np.array([-np.inf, *(self.entered[step].value for step in self.steps)])

    def _beats(self, a: Members, b: Members) -> bool:
        one, other = self.entered[a], self.entered[b]
        if one.cost > other.cost * (1 + COST_ROUND_OFF) or one.value < other.value - self._slack:
            return False
        return one.value > other.value + self._slack or _wins_tie(one.cost, a, other.cost, b)


def _wins_tie(cost: float, members: Members, other_cost: float, others: Members) -> bool:
    if abs(cost - other_cost) > COST_ROUND_OFF * cost:
        return cost < other_cost
    return (len(members), members) < (len(others), others)
