"""The exact plan: backward induction over a table with a cell for every state of knowledge.

The table has an axis for each sensor, with a place for each of its states and a last one for "not read".
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voi_core.model.parts import Array
from voi_core.multistage.solving import solve_situation
from voi_core.progress import report
from voi_core.selection.adaptive.steps import Course
from voi_core.selection.adaptive.trees import LARGEST_EXPONENT, Stops, best_sensors, charged, grow, toll
from voi_core.selection.grid import Indices
from voi_core.selection.market import Market, Masks
from voi_core.selection.readers import Cases
from voi_core.value.payoffs import belief
from voi_core.value.problem import TIE

MOST_CELLS = 2**24
"""Each cell takes about 50 bytes at the peak."""
MOST_SOLVED = 2**13
"""Cells of a table that needs a solution of the diagram for each."""

_SECONDS_PER_CELL = 1.5e-8
_CHECK_ABOVE = 2**15
_TEXT = "Planning"


@dataclass(frozen=True, eq=False)
class Table:
    """A scene whose cases are cell numbers. `payoff` is -inf where a limit is broken; `scale` is what is at stake."""

    market: Market
    sensors: tuple[str, ...]
    chance: Array
    payoff: Array
    action: np.ndarray
    scale: float
    price: Callable[[float], float]

    @cached_property
    def _sizes(self) -> Indices:
        return np.array([self.market.question.model.sizes[name] for name in self.sensors], np.intp)

    @cached_property
    def _strides(self) -> Indices:
        return self.payoff.size // (self._sizes + 1).cumprod()

    def blank(self) -> Cases:
        return np.array([[self.payoff.size - 1]])

    def read(self, cases: Cases, sensors: Indices, states: Indices) -> Cases:
        return cases - (self._sizes[sensors] - states) * self._strides[sensors]

    def stops(self, cases: Cases, costs: Array) -> Stops:
        chance, payoff = self.chance[cases[0]], self.payoff[cases[0]]
        return Stops(chance, payoff, self.action[cases[0]], TIE * (self.scale * chance + np.abs(payoff)))

    def optimal(self) -> Course:
        best = self.payoff.copy()
        _induct(best[:, None], self._sizes.tolist())
        return self._follow(best)

    def myopic(self) -> Course:
        return self._follow(self.payoff)

    def _follow(self, worth: Array) -> Course:
        """Read the sensor whose readings lead to the most `worth`."""

        def rule(cases: Cases, masks: Masks, stops: Stops) -> tuple[Indices, bool]:
            payoffs = np.full(masks.shape, -np.inf, order="F")
            for sensor, unread in enumerate(~masks.T):
                steps = self._strides[sensor] * np.arange(1, self._sizes[sensor] + 1)
                payoffs[unread, sensor] = worth[cases[0, unread] - steps[:, None]].sum(0)
            return best_sensors(self.market, payoffs, masks, stops), True

        return grow(self, rule, prune=False)


def cells(market: Market) -> int:
    sizes = market.question.model.sizes
    return math.prod(sizes[name] + 1 for name in (*market.sensors, *market.fixed))


def fits(market: Market, seconds: float) -> bool:
    """Whether the table is likely to be solved in about this time."""
    problem = market.question.problem
    if problem is None:
        return cells(market) <= MOST_SOLVED
    return cells(market) <= min(MOST_CELLS, max(seconds, 0.1) / _SECONDS_PER_CELL / (3 + len(problem.actions)))


def tabulate(market: Market) -> Table:
    sensors = (*market.sensors, *market.fixed)
    sizes = [market.question.model.sizes[name] for name in sensors]
    costs = _costs(market, sizes)
    allowed = np.isfinite(costs)
    costs[~allowed] = 0
    table = (_scored if market.question.problem else _solved)(market, sensors, sizes, costs, allowed)
    table.payoff[~allowed] = -np.inf
    return table


def _scored(market: Market, sensors: tuple[str, ...], sizes: list[int], costs: Array, _: Masks) -> Table:
    """With one decision, every cell's scores are sums over the joint table of all the sensors."""
    problem = market.question.problem
    assert problem
    likelihood = problem.likelihood(sensors)
    chance = _with_sums(problem.prior @ likelihood, sizes)
    gain, action = np.zeros_like(chance), np.full(len(chance), problem.best, np.min_scalar_type(len(problem.actions)))
    for rival in np.flatnonzero((problem.weights > 0).any(0)):
        report(0.0, _TEXT)
        score = _with_sums(problem.weights[:, rival] @ likelihood, sizes)
        for part in _blocks(len(chance)):
            action[part][score[part] * (1 - TIE) - gain[part] > TIE * problem.perfect * chance[part]] = rival
            np.maximum(gain[part], score[part], out=gain[part])
    tolls = None if problem.risk_tolerance is None else _with_sums(toll(problem) @ likelihood, sizes)
    for part in _blocks(len(chance)):
        gain[part] = charged(problem, gain[part], -chance[part] if tolls is None else tolls[part], costs[part])
    return Table(market, sensors, chance, gain, action, problem.perfect, lambda total: float(problem.price(total)))


def _solved(market: Market, sensors: tuple[str, ...], sizes: list[int], costs: Array, allowed: Masks) -> Table:
    """With later decisions to come, the diagram is solved once for each cell, with its readings as evidence."""
    question = market.question
    situation, risk = question.situation, question.model.risk_tolerance
    assert question.before
    chance = _with_sums(belief(situation, sensors).ravel(), sizes)
    base = solve_situation(situation).meu
    leads, action = np.zeros_like(chance), np.full(len(chance), -1)
    for cell, states in enumerate(np.ndindex(*(size + 1 for size in sizes))):
        found = {name: state for name, state, size in zip(sensors, states, sizes, strict=True) if state < size}
        if allowed[cell] and chance[cell] > 0 and found.keys() >= set(market.fixed):
            report(0.0, _TEXT)
            solution = solve_situation(replace(situation, findings=situation.findings | found))
            leads[cell] = solution.meu - base
            action[cell] = question.model[question.before].index(solution.policy.action(question.before, {}))
    scale = float(np.abs(leads).max()) + abs(base)
    if risk is None:
        return Table(market, sensors, chance, chance * (leads - costs), action, scale, float)
    payoff = -chance * np.exp(np.minimum((costs - leads) / risk, LARGEST_EXPONENT))
    return Table(market, sensors, chance, payoff, action, 0.0, lambda total: -risk * math.log(-total))


def _costs(market: Market, sizes: Sequence[int]) -> Array:
    """What has been spent in each cell; infinite where that breaks a limit."""
    many = len(market.sensors)
    masks = ~market.every_mask()[:, ::-1]
    costs = market.cost(masks)
    costs[~market.affords(costs) | (masks.sum(1) > market.room)] = np.inf
    costs = costs.reshape(-1, 1).repeat(math.prod(size + 1 for size in sizes[many:]), 1)
    for size in reversed(sizes[:many]):
        costs = costs.reshape(len(costs) // 2, 2, -1).repeat([size, 1], 1)
    return costs.ravel()


def _with_sums(joint: Array, sizes: Sequence[int]) -> Array:
    """The table with each axis one longer, to hold the sum along it."""
    table = np.empty([size + 1 for size in sizes])
    read = tuple(slice(size) for size in sizes)
    table[read] = joint.reshape(sizes)
    for axis in reversed(range(len(sizes))):
        first, *rest, total = (table[(*read[:axis], slice(i, i + 1))] for i in range(sizes[axis] + 1))
        np.add(first, rest[0] if rest else 0, out=total)
        for part in rest[1:]:
            total += part
    return table.ravel()


def _induct(table: Array, sizes: Sequence[int]) -> None:
    """Raise each cell of table[cell, batch] from the payoff of stopping to that of the best way on.

    The cells in which the first sensor is read are solved together, as a larger batch. Their sum is then one more
    choice for the cells in which it is not.
    """
    if not sizes:
        return
    if table.size > _CHECK_ABOVE:
        report(0.0, _TEXT)
    states, batch = sizes[0], table.shape[1]
    view = table.reshape(states + 1, -1, batch)
    if len(sizes) > 1:
        read = np.concatenate(view[:states], axis=1)
        _induct(read, sizes[1:])
        view[:states] = read.reshape(-1, states, batch).transpose(1, 0, 2)
    np.maximum(view[states], view[:states].sum(0), out=view[states])
    _induct(view[states], sizes[1:])


def _blocks(size: int) -> list[slice]:
    return [slice(start, start + _CHECK_ABOVE) for start in range(0, size, _CHECK_ABOVE)]
