"""Groups of sensors that are independent of each other once some nodes, usually the hypothesis, are given.

This is d-separation by moralising: take the tables of all ancestors of the sensors, the given nodes and the findings,
delete the given and found nodes, and see which tables still share a node.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voi_core.inference.engine import eliminate, plan_for
from voi_core.inference.factors import Factor, union
from voi_core.inference.orders import Plan
from voi_core.inference.situation import Situation
from voi_core.model.parts import Array

Rows = Mapping[str, np.ndarray]
"""Joint states of several nodes: each node's state in every row."""


@dataclass(frozen=True, eq=False)
class Group:
    """Sensors with their numbers of states, the tables that join them, and the given nodes that those tables touch."""

    sensors: tuple[str, ...]
    shape: tuple[int, ...]
    factors: tuple[Factor, ...]
    boundary: tuple[str, ...]

    @property
    def size(self) -> int:
        """The number of joint readings."""
        return math.prod(self.shape)

    @cached_property
    def plan(self) -> Plan:
        return plan_for(self.factors, (*self.boundary, *self.sensors))

    def likelihood(self, rows: Rows) -> Array:
        """p(readings | row), with the joint readings in C order. Without a boundary there is a single row."""
        if not self.factors:
            return np.eye(self.size)[rows[self.sensors[0]]]
        keep = (*self.boundary, *self.sensors)
        if len(self.factors) == 1 and len(self.factors[0].scope) == len(keep):
            joint = self.factors[0].along(keep)
        else:
            joint = eliminate(self.factors, keep, self.plan, rescale=True).table
        return normalised(joint[tuple(rows[name] for name in self.boundary)].reshape(-1, self.size))


def find_groups(situation: Situation, sensors: Sequence[str], given: Collection[str]) -> list[Group]:
    """The groups, in order of their first sensor. A sensor that is itself given is a group of its own.

    No sensor may have evidence on it.
    """
    factors = situation.factors([*sensors, *given])
    lead = connected([factor.scope for factor in factors], given)
    members: dict[str, list[str]] = {}
    for name in sensors:
        members.setdefault(lead(name), []).append(name)
    tables: dict[str, list[Factor]] = {key: [] for key in members}
    for factor in factors:
        free = [name for name in factor.scope if name not in given]
        if free and (key := lead(free[0])) in tables:
            tables[key].append(factor)
    sizes = situation.model.sizes
    return [
        Group(
            tuple(names),
            tuple(sizes[name] for name in names),
            tuple(tables[key]),
            tuple(name for name in union([names, *(factor.scope for factor in tables[key])]) if name in given),
        )
        for key, names in members.items()
    ]


def connected(scopes: Iterable[Sequence[str]], given: Collection[str]) -> Callable[[str], str]:
    """A function that names each variable's component, where scopes join the variables that are not given."""
    leader: dict[str, str] = {}

    def lead(name: str) -> str:
        while (above := leader.get(name, name)) != name:
            leader[name] = leader.get(above, above)
            name = leader[name]
        return name

    for scope in scopes:
        free = [name for name in scope if name not in given]
        for name in free[1:]:
            leader[lead(name)] = lead(free[0])
    return lead


def normalised(table: Array, axis: int = -1) -> Array:
    """The table scaled to sum to 1 along an axis. A slice of zeros stays zero."""
    sums = table.sum(axis, keepdims=True)
    return table / np.where(sums > 0, sums, 1)


def pair_up(a: Array, b: Array) -> Array:
    """The likelihoods of two independent groups as one, `a`'s readings varying slowest."""
    return (a[:, :, None] * b[:, None, :]).reshape(max(len(a), len(b)), -1)
