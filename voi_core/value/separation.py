"""Hidden nodes that, added to the hypothesis, cut a large group of sensors into small ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voi_core.inference.engine import plan_for
from voi_core.inference.factors import union
from voi_core.model.parts import Array
from voi_core.value.groups import Group, Rows, find_groups
from voi_core.value.payoffs import belief
from voi_core.value.problem import MAX_HYPOTHESIS, Problem

_MOST_CUTS = 48


@dataclass(frozen=True, eq=False)
class Separation:
    """Groups that are independent given a row.

    Without a `cut` the rows are the problem's. With one, they are the joint states of the nodes that the groups touch,
    and the hypothesis is averaged into the weights.
    """

    problem: Problem
    groups: Sequence[Group]
    cut: tuple[str, ...] = ()

    @cached_property
    def rank(self) -> int:
        """The number of rows, at most."""
        sizes = self.problem.situation.model.sizes
        return math.prod(sizes[name] for name in self._touched) if self.cut else len(self.problem.prior)

    @property
    def rows(self) -> Rows:
        return self._mixing[0] if self.cut else self.problem.rows

    @property
    def given_hypothesis(self) -> Array:
        """p(row | t)."""
        return self._mixing[1] if self.cut else np.eye(self.rank)

    @cached_property
    def weights(self) -> Array:
        return self.given_hypothesis.T @ self.problem.weights if self.cut else self.problem.weights

    @cached_property
    def _touched(self) -> tuple[str, ...]:
        return union(group.boundary for group in self.groups)

    @cached_property
    def _mixing(self) -> tuple[Rows, Array]:
        problem = self.problem
        extra = tuple(name for name in self._touched if name not in problem.hypothesis)
        joint = belief(problem.situation, (*problem.hypothesis, *extra))[tuple(problem.rows.values())]
        t, *states = np.nonzero(joint)
        cases = {name: at[t] for name, at in problem.rows.items()} | dict(zip(extra, states, strict=True))
        distinct, row = np.unique([cases[name] for name in self._touched], axis=1, return_inverse=True)
        table = np.zeros((len(problem.prior), distinct.shape[1]))
        np.add.at(table, (t, row.ravel()), joint[(t, *states)] / problem.prior[t])
        return dict(zip(self._touched, distinct, strict=True)), table


def separations(problem: Problem, groups: Sequence[Group], most_rows: int = MAX_HYPOTHESIS) -> Iterator[Separation]:
    """Ways to cut the largest group, by the buckets of an elimination order and by their messages."""
    largest = max(groups, key=lambda group: group.size)
    sizes = problem.situation.model.sizes
    scopes = [set(factor.scope) - set(largest.boundary) for factor in largest.factors]
    order = plan_for(largest.factors, largest.boundary).order
    rank = {name: i for i, name in enumerate(order)}
    buckets: dict[str, list[set[str]]] = {name: [] for name in order}
    cuts: dict[tuple[str, ...], None] = {}
    for scope in scopes:
        if scope <= rank.keys():
            buckets[min(scope, key=rank.__getitem__)].append(scope)
    for name, bucket in buckets.items():
        scope = set().union(*bucket)
        message = scope - {name}
        if message and message <= rank.keys():
            buckets[min(message, key=rank.__getitem__)].append(message)
        cuts.update({tuple(sorted(cut)): None for cut in (message, scope if len(bucket) > 1 else ()) if cut})
    fitting = [cut for cut in cuts if math.prod(sizes[name] for name in cut) * len(problem.prior) <= MAX_HYPOTHESIS]
    others = [group for group in groups if group is not largest]
    for cut in [cut for cut in fitting if math.prod(sizes[name] for name in cut) <= most_rows][-_MOST_CUTS:]:
        parts = find_groups(problem.situation, largest.sensors, {*problem.hypothesis, *cut})
        separation = Separation(problem, [*others, *(part for part in parts if part.boundary)], cut)
        if separation.rank <= most_rows:
            yield separation
