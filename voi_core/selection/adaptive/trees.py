"""Growing a tree of readings a layer at a time, and cutting it back to the part that pays.

A node's payoff is what stopping there adds to the plan's expected utility, its probability and costs included. The
payoffs of a tree's leaves therefore add up to the exact value of following it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from voi_core.model.parts import Array
from voi_core.selection.adaptive.steps import Course, Step
from voi_core.selection.grid import Indices, add_up
from voi_core.selection.market import Market, Masks
from voi_core.selection.readers import Cases
from voi_core.value.problem import Problem

LARGEST_EXPONENT = 300


class Stops(NamedTuple):
    """For each case: its probability, the payoff and action of stopping, and the least lead that is not round-off."""

    chance: Array
    payoff: Array
    action: Indices
    slack: Array

    def at(self, cases: Indices | Masks) -> "Stops":
        return Stops(self.chance[cases], self.payoff[cases], self.action[cases], self.slack[cases])


class Scene(Protocol):
    """Where a tree grows. `sensors` are the market's, followed by those that the decision sees anyway."""

    @property
    def market(self) -> Market: ...

    @property
    def sensors(self) -> tuple[str, ...]: ...

    def blank(self) -> Cases: ...

    def read(self, cases: Cases, sensors: Indices, states: Indices) -> Cases: ...

    def stops(self, cases: Cases, costs: Array) -> Stops: ...

    def price(self, payoff: float) -> float:
        """The net value of a tree whose leaves' payoffs add up to this."""


Rule = Callable[[Cases, Masks, Stops], tuple[Indices, bool]]
"""The sensor to read in each case, or -1 to stop, and whether every case got the rule's full attention."""


def toll(problem: Problem) -> Array:
    """The weights on the hypothesis by which a cost takes away from the payoff."""
    return problem.prior * (-1.0 if problem.risk_tolerance is None else problem.floor)


def charged(problem: Problem, gains: Array, tolls: Array, costs: Array) -> Array:
    """Payoffs after finite costs. Under a risk tolerance R, a cost c multiplies utility by exp(c / R)."""
    if problem.risk_tolerance is None:
        return gains + tolls * costs
    return gains + (gains + tolls) * np.expm1(np.minimum(costs / problem.risk_tolerance, LARGEST_EXPONENT))


def best_sensors(market: Market, payoffs: Array, masks: Masks, stops: Stops) -> Indices:
    """For the payoffs [case, sensor] of reading on: -1 if stopping ties, else the cheapest, then first, of the best."""
    top = payoffs.max(1, initial=-np.inf)
    if not payoffs.size:
        return np.full(len(top), -1)
    # Under strong risk aversion, reading on can leave a loss far smaller than the round-off of stopping.
    good = payoffs >= (top - np.minimum(stops.slack, 1e-9 * np.abs(top)))[:, None]
    return np.where(
        top > stops.payoff + stops.slack, np.where(good, market.cost_with_each(masks), np.inf).argmin(1), -1
    )


@dataclass
class _Layer:
    """The nodes at one depth. Each came from the node `parent` of the layer above, by reading `state`."""

    parent: Indices
    state: Indices
    stops: Stops
    costs: Array
    sensor: Indices


def grow(scene: Scene, rule: Rule, prune: bool = True) -> Course:
    """The tree that the rule grows after what is seen anyway. With `prune`, it stops wherever going on does not pay."""
    market = scene.market
    sizes = np.array([market.question.model.sizes[name] for name in scene.sensors], np.intp)
    known = range(len(market.sensors), len(scene.sensors))
    cases, masks = scene.blank(), market.mask(())[None]
    parent, state = np.zeros((2, 1), np.intp)
    layers: list[_Layer] = []
    complete = True
    while True:
        costs = market.cost(masks)
        stops = scene.stops(cases, costs)
        if not (possible := stops.chance > 0).all():
            cases, stops = cases[:, possible], stops.at(possible)
            masks, costs, parent, state = masks[possible], costs[possible], parent[possible], state[possible]
        seen_anyway = len(layers) < len(known)
        sensor, whole = (np.full(len(masks), known[len(layers)]), True) if seen_anyway else rule(cases, masks, stops)
        complete &= whole
        layers.append(_Layer(parent, state, stops, costs, sensor))
        if (sensor < 0).all():
            break
        parent, state = fan_out(np.where(sensor < 0, 0, sizes[sensor]))
        cases, masks = scene.read(cases[:, parent], sensor[parent], state), masks[parent]
        if not seen_anyway:
            masks[np.arange(len(masks)), sensor[parent]] = True
    payoff, cost, readings = _roll_back(layers, len(known), prune)
    tree = _step(layers, scene.sensors, market, 0, {})
    return Course(tree, scene.price(payoff), cost, readings, complete)


def fan_out(counts: Indices) -> tuple[Indices, Indices]:
    """For items with these numbers of branches: each branch's item, and its number within that item."""
    item = np.repeat(np.arange(len(counts)), counts)
    return item, np.arange(len(item)) - (counts.cumsum() - counts)[item]


def _roll_back(layers: Sequence[_Layer], known: int, prune: bool) -> tuple[float, float, float]:
    """The tree's payoff, expected cost and expected number of readings."""
    onward = np.zeros((3, len(layers[-1].sensor)))
    for depth, layer in reversed(list(enumerate(layers))):
        chance, payoff, _, slack = layer.stops
        if prune and depth >= known:
            layer.sensor[onward[0] <= payoff + slack] = -1
        totals = np.where(layer.sensor < 0, [payoff, chance * layer.costs, chance * (depth - known)], onward)
        above = len(layers[depth - 1].sensor) if depth else 1
        onward = add_up(totals, layer.parent, above)
    return float(onward[0, 0]), float(onward[1, 0]), float(onward[2, 0])


def _step(
    layers: Sequence[_Layer], sensors: Sequence[str], market: Market, node: int, readings: dict[str, str]
) -> Step:
    question, layer = market.question, layers[len(readings)]
    action = layer.stops.action[node]
    return Step(
        readings,
        float(layer.stops.chance[node]),
        question.model[question.before].states[action] if question.before and action >= 0 else None,
        sensors[layer.sensor[node]] if layer.sensor[node] >= 0 else None,
        unfold=partial(_branches, layers, sensors, market, node),
    )


def _branches(layers: Sequence[_Layer], sensors: Sequence[str], market: Market, node: int, at: Step) -> dict[str, Step]:
    assert at.sensor
    below, states = layers[len(at.readings) + 1], market.question.model[at.sensor].states
    children = {states[below.state[child]]: child for child in range(*below.parent.searchsorted([node, node + 1]))}
    return {
        state: _step(layers, sensors, market, child, {**at.readings, at.sensor: state})
        for state, child in children.items()
    }
