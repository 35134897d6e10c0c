"""What may be bought: the sensors to choose from, their costs and the limits."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from voi_core.arguments import as_list, whole_number
from voi_core.errors import QuestionError, listing
from voi_core.model.parts import Array
from voi_core.value.groups import Group
from voi_core.value.question import Question

Masks = NDArray[np.bool_]
"""Sets of a market's sensors, which lie along the last axis."""
Members = tuple[int, ...]
"""One set, as positions among a market's sensors."""

COST_ROUND_OFF = 1e-12
"""Costs that differ by less than this share are equal, so 0.1 + 0.2 fits a budget of 0.3."""


@dataclass(frozen=True, eq=False)
class Market:
    """Every set holds `required`, adds at most `room` of `sensors`, and costs at most `budget` in all.

    `sensors` are in file order, and none of them is known anyway.
    """

    question: Question
    sensors: tuple[str, ...]
    required: tuple[str, ...]
    budget: float
    room: int

    @cached_property
    def own_costs(self) -> Array:
        return np.array([self.question.model[name].cost or 0.0 for name in self.sensors])

    @cached_property
    def base_cost(self) -> float:
        return self.question.cost(self.required)

    @cached_property
    def shared(self) -> tuple[Array, Array]:
        """The shared costs that the required sensors leave unpaid, and who triggers each: [cost, sensor]."""
        paid = set(self.question.fresh(self.required))
        unpaid = [shared for shared in self.question.model.shared_costs if paid.isdisjoint(shared.sensors)]
        triggers = np.array([np.isin(self.sensors, shared.sensors) for shared in unpaid], float)
        return np.array([shared.cost for shared in unpaid]), triggers.reshape(len(unpaid), len(self.sensors))

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return tuple(self.question.model.sizes[name] for name in self.sensors)

    def cost(self, masks: Masks) -> Array:
        fees, triggers = self.shared
        return self.base_cost + masks @ self.own_costs + (masks @ triggers.T > 0) @ fees

    def cost_with_each(self, masks: Masks) -> Array:
        """What each set would cost with each further sensor; infinite if it is a member or breaks a limit."""
        fees, triggers = self.shared
        costs = self.cost(masks)[..., None] + self.own_costs + ((masks @ triggers.T == 0) * fees) @ triggers
        return np.where(~masks & self.affords(costs) & (masks.sum(-1, keepdims=True) < self.room), costs, np.inf)

    def affords(self, costs: Array) -> Masks:
        return (costs <= self.budget * (1 + COST_ROUND_OFF)) & (costs < np.inf)

    def most(self, budget: float = math.inf) -> int:
        """No allowed set that costs at most `budget` adds more sensors than this."""
        totals = self.base_cost + np.sort(self.own_costs).cumsum()
        return min(self.room, int((totals <= min(budget, self.budget) * (1 + COST_ROUND_OFF)).sum()))

    def mask(self, members: Iterable[int]) -> Masks:
        mask = np.zeros(len(self.sensors), bool)
        mask[list(members)] = True
        return mask

    def every_mask(self) -> Masks:
        """All sets, numbered by their bits with the first sensor lowest."""
        numbers = np.arange(2 ** len(self.sensors), dtype="<u4")[:, None]
        return np.unpackbits(numbers.view(np.uint8), 1, len(self.sensors), "little").view(bool)

    def names(self, members: Iterable[int]) -> tuple[str, ...]:
        """The whole set, required sensors included, in file order."""
        return tuple(sorted([*self.required, *(self.sensors[i] for i in members)], key=self._rank.__getitem__))

    def prefixes(self, ranking: Iterable[int]) -> list[Members]:
        """The starts of a ranking, passing over any sensor that no longer fits."""
        prefixes: list[Members] = [()]
        mask = self.mask(())
        for sensor in ranking:
            mask[sensor] = len(prefixes) <= self.room
            if mask[sensor] and self.affords(self.cost(mask)):
                prefixes.append((*prefixes[-1], sensor))
            else:
                mask[sensor] = False
        return prefixes

    @cached_property
    def groups(self) -> list[Group]:
        """The sensors, required or not, and what is seen anyway, where they bear on the hypothesis."""
        problem = self.question.problem
        return problem.groups([*self.sensors, *self.required]) if problem else []

    @cached_property
    def fixed(self) -> tuple[str, ...]:
        """What is read in any case, because it is required or seen anyway."""
        return self._linked(dict.fromkeys([*self.question.known, *self.question.fresh(self.required)]))

    def relevant(self) -> "Market":
        """Without the sensors that the graph cuts off from the hypothesis, whatever else is read."""
        linked = self._linked(self.sensors)
        return self if linked == self.sensors else replace(self, sensors=linked)

    def _linked(self, names: Iterable[str]) -> tuple[str, ...]:
        linked = {name for group in self.groups for name in group.sensors}
        return tuple(name for name in names if name in linked or not self.question.problem)

    @cached_property
    def _rank(self) -> dict[str, int]:
        return {node.name: i for i, node in enumerate(self.question.model.nodes)}


def open_market(
    question: Question,
    budget: float | None = None,
    max_sensors: int | None = None,
    sensors: Iterable[str] | None = None,
    required: Iterable[str] = (),
    excluded: Iterable[str] = (),
) -> Market:
    """Check the limits, and keep the sensors that fit them."""
    most = len(question.model.nodes) if max_sensors is None else whole_number(max_sensors, "max_sensors")
    needed, barred = question.check(required or ()), _barred(question, excluded or ())
    if both := [name for name in needed if name in barred]:
        raise QuestionError(f"{listing(both)} cannot be both required and excluded.")
    offered = set(question.fresh(question.check(sensors))) - barred - set(needed)
    names = tuple(node.name for node in question.model.nodes if node.name in offered)
    market = Market(question, names, needed, check_budget(budget), most - len(needed))
    if market.room < 0:
        raise QuestionError(f"max_sensors is {most}, but {len(needed)} are required: {listing(needed)}.")
    if not market.affords(np.array(market.base_cost)):
        raise QuestionError(
            f"The required sensors ({listing(needed)}) cost {market.base_cost:g}, and the budget is {market.budget:g}."
        )
    fits = np.isfinite(market.cost_with_each(market.mask(())))
    return replace(market, sensors=tuple(name for name, fit in zip(names, fits, strict=True) if fit))


def check_budget(budget: float | None) -> float:
    if budget is not None and (isinstance(budget, bool) or not isinstance(budget, Real) or not float(budget) >= 0):
        raise QuestionError(f"budget must be a number, 0 or more, not {budget!r:.40}.")
    return math.inf if budget is None else float(budget)


def members_of(mask: Masks) -> Members:
    return tuple(np.flatnonzero(mask).tolist())


def _barred(question: Question, excluded: Iterable[str]) -> set[str]:
    return {question.model[name].name for name in as_list(excluded, "excluded")}
