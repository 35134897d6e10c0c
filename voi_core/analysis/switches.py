"""Which readings change the action, as a few short rules."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from voi_core.model.parts import Array
from voi_core.value.actions import best_actions
from voi_core.value.problem import Problem

MOST_READINGS = 2**16
_MOST_ENTRIES = 2**22
_MOST_RULES = 200
_UNCHANGED, _IMPOSSIBLE = -1, -2


@dataclass(frozen=True)
class Switch:
    """After `readings`, whatever the other sensors say, the best action changes to `action`.

    Switches do not overlap. `probability` is the chance of these readings.
    """

    readings: dict[str, str]
    action: str
    probability: float


def listable(problem: Problem, sensors: Sequence[str]) -> bool:
    readings = math.prod(problem.situation.model.sizes[name] for name in problem.seen(sensors))
    return readings <= MOST_READINGS and readings * len(problem.prior) <= _MOST_ENTRIES


def find_switches(problem: Problem, sensors: Sequence[str]) -> tuple[tuple[Switch, ...], float]:
    """The likeliest switches, and the chance of any change. What the decision sees anyway counts among the readings."""
    model, seen = problem.situation.model, problem.seen([*problem.known, *sensors])
    shape = [model.sizes[name] for name in seen]
    joint = problem.prior[:, None] * problem.likelihood(seen)
    by_known = joint.reshape(len(joint), math.prod(shape[: len(problem.known)]), -1)
    usual = best_actions(problem, by_known.sum(2)).repeat(by_known.shape[2])
    chosen, chance = best_actions(problem, joint), joint.sum(0)
    outcome = np.where(chance > 0, np.where(chosen == usual, _UNCHANGED, chosen), _IMPOSSIBLE)
    rules = _rules(outcome.reshape(shape), chance.reshape(shape))
    switches = tuple(
        Switch({seen[axis]: model[seen[axis]].states[at[axis]] for axis in sorted(at)}, problem.actions[action], share)
        for at, action, share in rules
    )
    return switches, float(chance[outcome >= 0].sum())


def _rules(outcome: np.ndarray, chance: Array) -> list[tuple[dict[int, int], int, float]]:
    """Split the table, the part likeliest to hold a change first, until parts agree on the new action."""
    tickets = count()
    rules: list[tuple[dict[int, int], int, float]] = []
    heap: list[tuple[float, int, dict[int, int]]] = [(0.0, next(tickets), {})]
    while heap and len(rules) < _MOST_RULES:
        at = heapq.heappop(heap)[2]
        index = (*(at.get(axis, slice(None)) for axis in range(outcome.ndim)), ...)
        part, shares = outcome[index], chance[index]
        found = np.unique(part[part != _IMPOSSIBLE])
        if len(found) == 1:
            rules += [(at, int(found[0]), float(shares.sum()))] if found[0] >= 0 else []
            continue
        layers = np.array([(part == kind) * shares for kind in found])
        margins = [
            np.moveaxis(layers, i, 1).reshape(len(found), size, -1).sum(2) for i, size in enumerate(part.shape, 1)
        ]
        purest = int(np.argmax([(margin**2 / np.maximum(margin.sum(0), 1e-300)).sum() for margin in margins]))
        axis = [axis for axis in range(outcome.ndim) if axis not in at][purest]
        for state, changed in enumerate(margins[purest][found >= 0].sum(0)):
            if changed > 0:
                heapq.heappush(heap, (-changed, next(tickets), at | {axis: state}))
    return sorted(rules, key=lambda rule: -rule[2])
