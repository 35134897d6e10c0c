"""`exact`: every joint reading counted, as two halves whose product is never held."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from voi_core.errors import TooLargeError
from voi_core.inference.engine import MAX_TABLE
from voi_core.model.diagram import count
from voi_core.model.parts import Array
from voi_core.value import kernel
from voi_core.value.groups import Group, pair_up
from voi_core.value.problem import Problem
from voi_core.value.result import Estimate, Options
from voi_core.value.separation import Separation, separations

ALWAYS_ALLOWED = 0.25
"""An exact job of this many seconds runs whatever the time limit."""

_LARGEST_HALF = 2**25
_HOPELESS = 2**52
_WORTH_CUTTING = 5e-3


@dataclass(frozen=True, eq=False)
class ExactPlan:
    """The groups dealt into two halves, with the price of running them."""

    separation: Separation
    halves: tuple[Sequence[Group], Sequence[Group]]

    @cached_property
    def sizes(self) -> list[int]:
        return [math.prod(group.size for group in half) for half in self.halves]

    @property
    def readings(self) -> int:
        return math.prod(self.sizes)

    @cached_property
    def seconds(self) -> float:
        """The estimated time; infinite if it would not fit in memory."""
        rank = self.separation.rank
        if rank * max(self.sizes) > _LARGEST_HALF:
            return math.inf
        plans = [group.plan for group in self.separation.groups if len(group.factors) > 1]
        if any(plan.largest > MAX_TABLE for plan in plans):
            return math.inf
        tables = 4e-9 * (sum(plan.work for plan in plans) + rank * sum(self.sizes))
        return tables + kernel.seconds(rank, len(self.separation.problem.actions), *reversed(self.sizes))

    def tables(self) -> list[Array]:
        """Each half's likelihoods."""
        rows, ones = self.separation.rows, np.ones((len(self.separation.weights), 1))
        return [
            reduce(lambda later, group: pair_up(group.likelihood(rows), later), reversed(half), ones)
            for half in self.halves
        ]

    def gain(self) -> float:
        if not self.separation.groups:
            return 0.0
        smaller, larger = self.tables()
        return float(kernel.gains(self.separation.weights, larger, [smaller]).sum())


def plan_exact(problem: Problem, sensors: Iterable[str]) -> ExactPlan:
    """The quickest way found to count every reading of the sensors and of what is known."""
    return plan_groups(problem, problem.groups(sensors))


def plan_groups(problem: Problem, groups: Sequence[Group]) -> ExactPlan:
    plan = _halved(Separation(problem, groups))
    if plan.readings > _HOPELESS or plan.seconds < _WORTH_CUTTING or max(g.size for g in groups) ** 2 <= plan.readings:
        return plan
    return min([plan, *map(_halved, separations(problem, groups))], key=lambda plan: plan.seconds)


def exact(problem: Problem, sensors: Sequence[str], options: Options) -> Estimate:
    plan = plan_exact(problem, sensors)
    if plan.seconds > max(options.time_limit, ALWAYS_ALLOWED) or plan.seconds == math.inf:
        needs = "more memory than is allowed"
        if plan.seconds < math.inf:
            needs = f"about {plan.seconds:,.1f} s, and the time limit is {options.time_limit:g} s"
        raise TooLargeError(
            f"The exact value of these {len(sensors):,} sensors runs over {count(plan.readings)} joint readings. "
            f"That needs {needs}. Use the method auto, certified or sampled."
        )
    return exact_estimate(problem, plan.gain(), f"Counted all {count(plan.readings)} joint readings.")


def exact_estimate(problem: Problem, gain: float, reason: str) -> Estimate:
    value = float(problem.values(np.array(gain)))
    return Estimate(value, value, value, "exact", "exact", problem.evpi, reason)


def _halved(separation: Separation) -> ExactPlan:
    """Deal the groups, largest first, to the half with fewer readings. The second half ends up the larger."""
    halves: list[list[Group]] = [[], []]
    bits = [0.0, 0.0]
    for group in sorted(separation.groups, key=lambda group: -group.size):
        smaller = int(bits[1] <= bits[0])
        halves[smaller].append(group)
        bits[smaller] += math.log2(group.size)
    larger = int(bits[1] >= bits[0])
    return ExactPlan(separation, (halves[1 - larger], halves[larger]))
