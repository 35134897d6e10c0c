"""Each group of sensors as a short menu. Any of its subsets tells no more than an item of at most its weight."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np

from voi_core.errors import TooLargeError
from voi_core.model.parts import Array
from voi_core.value.groups import Group
from voi_core.value.problem import Problem

_MOST_READINGS = 256
_MOST_LISTED = 4
"""A group with more optional sensors has its larger subsets replaced by one purchase that tells at least as much."""


class Purchase(NamedTuple):
    """The likelihoods of some readings, and the total weight of the optional sensors among them."""

    weight: int
    likelihood: Array


def menu(problem: Problem, group: Group, weights: Mapping[str, int]) -> list[Purchase]:
    """The purchases from one group. Sensors without a weight are read in any case."""
    if len(group.sensors) == 1:
        return [Purchase(weights.get(group.sensors[0], 0), group.likelihood(problem.rows))]
    fixed = [name for name in group.sensors if name not in weights]
    return list(_purchases(problem, fixed, {name: weights[name] for name in group.sensors if name in weights}))


def _purchases(problem: Problem, fixed: Sequence[str], weights: Mapping[str, int]) -> Iterator[Purchase]:
    listed = len(weights) if len(weights) <= _MOST_LISTED else 1
    for size in range(0 if fixed else 1, listed + 1):
        for bought in combinations(weights, size):
            yield Purchase(sum(weights[name] for name in bought), _at_least(problem, [*fixed, *bought]))
    if listed < len(weights):
        yield Purchase(sum(sorted(weights.values())[:2]), _at_least(problem, [*fixed, *weights]))


def _at_least(problem: Problem, sensors: Sequence[str]) -> Array:
    """The likelihoods of the sensors if they are few, else of the nodes that they read, else of the hypothesis."""
    situation = problem.situation
    above = situation.model.ancestors([*problem.hypothesis, *situation.findings])
    sources = (
        name for sensor in sensors for name in ((sensor,) if sensor in above else situation.factor(sensor).scope[:-1])
    )
    for names in (sensors, list(dict.fromkeys(sources))):
        if math.prod(situation.model.sizes[name] for name in names) <= _MOST_READINGS:
            with suppress(TooLargeError):
                return problem.likelihood(names)
    return np.eye(len(problem.prior))
