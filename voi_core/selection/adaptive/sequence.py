"""A sequential test for many weak, independent sensors: read them in a set order, and stop when the belief allows.

Its tree would be far too large, so the readings that lead to about the same belief share a node. Going backwards, each
node gets its expected payoff under every state of the hypothesis, which makes the value exact for this very policy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from voi_core.model.parts import Array
from voi_core.selection.adaptive.steps import Course, Step
from voi_core.selection.adaptive.trees import charged, toll
from voi_core.selection.appraisal import Appraiser
from voi_core.selection.grid import BeliefGrid, Indices, add_up
from voi_core.selection.market import Market
from voi_core.selection.readers import Independent
from voi_core.value.actions import best_actions
from voi_core.value.problem import TIE

_MOST_NODES = 2**21
_POINTS = 2**14


@dataclass
class _Stage:
    """The nodes before one sensor is read: their summed likelihoods, and the node that each reading leads to."""

    cases: Array
    cost: float
    action: Indices
    stop: np.ndarray
    leads_to: Indices


def sequential(appraiser: Appraiser, reader: Independent, order: Sequence[int], until: float) -> Course | None:
    """The test that reads `order`, a set within the limits. None if the hypothesis has too many states for a grid."""
    problem, market = reader.problem, appraiser.market
    if not BeliefGrid.suits(reader.stakes):
        return None
    grid, known = BeliefGrid(reader.stakes, min(32**reader.states_at_stake, _POINTS)), len(reader.fixed)
    sensors, cases = [*reader.fixed, *order], reader.blank()
    stages: list[_Stage] = []
    while True:
        depth, nodes = len(stages), cases.shape[1]
        action = best_actions(problem, problem.prior[:, None] * cases)
        cost = float(market.cost(market.mask(sensors[known:depth])))
        stages.append(_Stage(cases, cost, action, np.ones(nodes, bool), np.empty((0, nodes), np.intp)))
        full = depth >= known and (depth * nodes > _MOST_NODES or appraiser.out_of_time(until))
        if depth == len(sensors) or full:
            break
        cases = reader.every_case([sensors[depth]], cases)
        leads_to = np.unique(grid.nearest(cases), return_inverse=True)[1]
        stages[-1].leads_to, cases = leads_to.reshape(-1, nodes), add_up(cases, leads_to)
    onward = np.zeros((3, *cases.shape))
    for depth, stage in reversed(list(enumerate(stages))):
        payoff = charged(problem, problem.weights[:, stage.action], toll(problem)[:, None], np.array(stage.cost))
        chance = np.broadcast_to(problem.prior[:, None], payoff.shape)
        here = np.array([payoff, chance * stage.cost, chance * (depth - known)])
        if stage.leads_to.size:
            onward = np.einsum("qtsn,ts->qtn", onward[:, :, stage.leads_to], reader.tables[sensors[depth]])
            lead = ((onward[0] - payoff) * stage.cases).sum(0)
            stage.stop = (lead <= TIE * problem.perfect * problem.prior @ stage.cases) & (depth >= known)
        onward = np.where(stage.stop, here, onward)
    payoff, cost, readings = onward.sum((1, 2)).tolist()
    tree = _Walk(market, reader, sensors, stages).step(0, problem.prior, {})
    return Course(tree, float(problem.price(payoff)), cost, readings)


@dataclass(frozen=True)
class _Walk:
    market: Market
    reader: Independent
    sensors: Sequence[int]
    stages: Sequence[_Stage]

    def step(self, node: int, joint: Array, readings: dict[str, str]) -> Step:
        stage = self.stages[len(readings)]
        sensor = None if stage.stop[node] else self.reader.sensors[self.sensors[len(readings)]]
        action = self.reader.problem.actions[stage.action[node]]
        return Step(readings, float(joint.sum()), action, sensor, unfold=partial(self._branches, node, joint))

    def _branches(self, node: int, joint: Array, at: Step) -> dict[str, Step]:
        assert at.sensor
        depth, states = len(at.readings), self.market.question.model[at.sensor].states
        joints = self.reader.tables[self.sensors[depth]].T * joint
        return {
            state: self.step(child, after, {**at.readings, at.sensor: state})
            for state, child, after in zip(states, self.stages[depth].leads_to[:, node], joints, strict=True)
            if after.any()
        }
