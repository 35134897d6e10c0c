"""`certified`: true lower and upper bounds, refined until the tolerance or the time limit."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from voi_core.batches import on_cores
from voi_core.inference.factors import union
from voi_core.model.parts import Array
from voi_core.progress import Deadline, report
from voi_core.value import lattice
from voi_core.value.exact import plan_exact, plan_groups
from voi_core.value.groups import Group, find_groups
from voi_core.value.lattice import MAX_ROWS, Pass, Rounding
from voi_core.value.problem import Problem
from voi_core.value.result import Estimate, Options
from voi_core.value.separation import Separation, separations

_LISTED = 2**22
"""Entries in the largest likelihood table of one group."""
_COUNTING_SECONDS = 0.02
"""Up to here, counting every reading is quicker than any lattice."""
_FIRST_SIDE = {2: 4096, 3: 64, 4: 20}
_TRIED = 64
"""Sensors of a group too large to list among which a subset is chosen."""
_ROUND_OFF = 1e-11


class _OutOfTime(Exception):
    pass


def certified(problem: Problem, sensors: Sequence[str], options: Options) -> Estimate:
    deadline, groups = Deadline(options.time_limit), problem.groups(sensors)
    plan, bracket = plan_groups(problem, groups), Bracket(problem, groups)
    if plan.seconds > _COUNTING_SECONDS:
        patience = plan.seconds if plan.seconds <= options.effort / 2 else math.inf
        if bracket.refine(options, deadline, patience) or patience == math.inf:
            return bracket.estimate
    bracket.narrow(*(plan.gain() + _ROUND_OFF * problem.perfect * np.array([-1, 1])))
    return bracket.estimate._replace(reason="Counted every joint reading, so only round-off is left.")


class Bracket:
    """The tightest bounds found so far on the gain of some groups."""

    def __init__(self, problem: Problem, groups: Sequence[Group]) -> None:
        self.problem, self._groups = problem, groups
        self.lower, self.upper = problem.base, problem.perfect
        self._side = 0.0

    @cached_property
    def _separation(self) -> Separation | None:
        """The groups, cut at hidden nodes if that is needed to list them or leaves few enough rows for a lattice."""
        whole = Separation(self.problem, self._groups)
        if _listable(whole):
            return whole
        return min(filter(_listable, separations(self.problem, self._groups)), key=lambda cut: cut.rank, default=None)

    @property
    def converges(self) -> bool:
        """Whether finer lattices close the gap."""
        return self._separation is not None and self._separation.rank <= MAX_ROWS

    @property
    def estimate(self) -> Estimate:
        lower, upper = self.problem.values(np.array([self.lower, self.upper])).tolist()
        if not self._side:
            reason = "The time was too short to improve on 0 and EVPI."
        elif self._separation is None:
            reason = "The sensors depend on each other too much for a lattice: the bounds are wide."
        elif self.converges:
            reason = f"Bounded on a lattice of likelihood ratios {self._side:,.0f} points wide."
        else:
            reason = (
                f"With more than {MAX_ROWS} hypothesis states the bounds are wide; sampled gives a narrow interval."
            )
        return Estimate((lower + upper) / 2, lower, upper, "certified", "certified", self.problem.evpi, reason)

    def narrow(self, lower: float, upper: float) -> None:
        self.lower, self.upper = max(self.lower, lower), min(self.upper, upper)

    def refine(self, options: Options, deadline: Deadline, patience: float = math.inf) -> bool:
        """Try ever finer lattices, and say whether the tolerance was met.

        The gap falls with the square of the side, which predicts the lattice needed. If that would take more than
        `patience` seconds, it is not tried.
        """
        if self._separation is None:
            sensors = union(group.sensors for group in self._groups)
            self.narrow(0, blanket_gain(self.problem, sensors, options.effort / 2))
        separation = self._separation or Separation(self.problem, list(self._shrunk()))
        weights, tables = separation.weights, [group.likelihood(separation.rows) for group in separation.groups]
        rows, sizes = len(weights), [table.shape[1] for table in tables]
        wanted = max(options.tolerance, _ROUND_OFF) * self.problem.evpi
        side, effort = float(_FIRST_SIDE.get(rows, 32)), options.effort
        while tables and (short := self.estimate.half_width / wanted) > 1:
            if self._side:
                side = self._side * max(1.25, 1.08 * math.sqrt(short))
                if 2 * lattice.seconds(rows, sizes, side) > patience:
                    return False
                # A prediction from afar is rough, so a long step stops first where the lattice is still cheap.
                side = min(side / 3.5 if side > 7 * self._side else side, 12 * self._side, lattice.widest(rows))
            while (cost := 2 * lattice.seconds(rows, sizes, side)) > min(effort, deadline.left) and side > 8:
                side /= 1.25
            if side < 1.2 * self._side or (self._side and not self.converges and side > 600):
                return False
            slack = 0.2 * min(options.tolerance, 1e-2) * (self.problem.perfect - self.problem.base)
            try:
                self._bound(weights, tables, side, slack + _ROUND_OFF * self.problem.perfect, deadline, cost)
            except _OutOfTime:
                return False
            self._side, effort = side, effort - cost
        return self.estimate.half_width <= wanted

    def _bound(
        self, weights: Array, tables: list[Array], side: float, slack: float, deadline: Deadline, cost: float
    ) -> None:
        spent = 0.0

        def tick(seconds: float) -> None:
            nonlocal spent
            spent += seconds
            report(spent / cost, "Bounding on a lattice")
            if deadline.passed:
                raise _OutOfTime

        lower, upper = gain_bounds(weights, tables, side, slack, tick)
        self.narrow(lower, upper if self._separation else math.inf)

    def _shrunk(self) -> Iterator[Group]:
        """The groups with their least telling sensors left unread until each can be listed."""
        problem = self.problem
        for group in self._groups:
            if _listable(Separation(problem, [group])):
                yield group
                continue
            nearest = sorted(group.sensors, key=problem.situation.model.order.__getitem__)[:_TRIED]
            telling = {name: float(problem.likelihood([name]).std(0).sum()) for name in nearest}
            kept: list[Group] = []
            for name in sorted(telling, key=telling.__getitem__, reverse=True):
                more = find_groups(problem.situation, [*union(part.sensors for part in kept), name], problem.rows)
                if not _listable(Separation(problem, more), _LISTED // 8):
                    break
                kept = more
            yield from (part for part in kept if part.boundary)


def blanket_gain(problem: Problem, sensors: Sequence[str], seconds: float) -> float:
    """An upper bound on the gain of the sensors: that of the hypothesis's Markov blanket, through which they inform.

    It is the gain of perfect information if a sensor is in the hypothesis, or the blanket takes over `seconds` to
    count.
    """
    seen, hypothesis = problem.seen(sensors), set(problem.hypothesis)
    tables = problem.situation.factors([*seen, *hypothesis])
    blanket = union(table.scope for table in tables if not hypothesis.isdisjoint(table.scope))
    plan = plan_exact(problem, (name for name in blanket if name not in hypothesis))
    if plan.seconds > seconds or not hypothesis.isdisjoint(seen):
        return problem.perfect
    return plan.gain() + _ROUND_OFF * problem.perfect


def gain_bounds(
    weights: Array, tables: Sequence[Array], side: float, slack: float, tick: lattice.Tick = lambda seconds: None
) -> tuple[float, float]:
    """Bounds on the gain of independent groups with these likelihoods, from lattices up to `side` points wide.

    `slack` is the gain that may be given up to cut tails. Past `MAX_ROWS` states, the upper bound is that of also being
    told which three of them hold the truth.
    """
    regrets = weights.max(1, keepdims=True) - weights
    perfect, rows = float(weights.max(1).sum()), np.flatnonzero(regrets.any(1))

    def regret(job: tuple[Rounding, np.ndarray]) -> float:
        rounding, rows = job
        return Pass(regrets[rows], rounding, side, slack, tick).regret([table[rows] for table in tables])

    blocks = [rows] if len(rows) <= MAX_ROWS else np.array_split(rows, math.ceil(len(rows) / 3))
    jobs = [(Rounding.MERGE, rows), *((Rounding.SPLIT, block) for block in blocks)]
    large = side ** min(len(rows) - 1, 3) > 2**15
    most, *least = on_cores(regret, jobs, math.inf if large else 0, "Bounding on a lattice")
    return perfect * (1 - _ROUND_OFF) - most, perfect * (1 + _ROUND_OFF) - sum(least)


def _listable(separation: Separation, most: int = _LISTED) -> bool:
    return all(
        group.size * separation.rank <= most and (len(group.factors) < 2 or group.plan.largest <= 4 * most)
        for group in separation.groups
    )
