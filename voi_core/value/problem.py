"""One decision reduced to a hypothesis and a table of weights.

The hypothesis t is the joint state of the nodes upstream of the decision that feed a utility or a consequence. With
`best` the best action on the evidence alone,

    weights[t, d] = p(t) · (u[t, d] − u[t, best])
    gain(O)       = Σ over readings o of  max over d of  Σ over t of  weights[t, d] · p(o | t)

What the decision sees anyway joins O, and `price` turns that gain into the value of O.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from voi_core.errors import TooLargeError
from voi_core.inference.engine import MAX_TABLE
from voi_core.inference.situation import Situation
from voi_core.model.diagram import count
from voi_core.model.parts import Array
from voi_core.value.groups import Group, Rows, find_groups, pair_up
from voi_core.value.payoffs import Payoffs, belief

MAX_HYPOTHESIS = 2**14
"""Joint states of a hypothesis that is still tabulated."""
TIE = 1e-12
"""Expected utilities that differ by less than this share of what is at stake are equal."""

_KNOWN_SECONDS = 2.0
_LEAST_LOSS_LEFT = 1e-7
_LARGEST_EXPONENT = 200


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows are the possible joint states of `hypothesis`, in C order; columns are the actions.

    `advantage` is u[t, d] − u[t, best]. Under a risk tolerance R, u is −exp(−total / R), scaled so that `best` has the
    expectation −1. `level` is the expected total of `best` or its certainty equivalent, and `floor` is u[t, best].
    `base` is the gain of `known`, the nodes that the decision sees anyway.
    """

    situation: Situation
    decision: str
    hypothesis: tuple[str, ...]
    rows: Rows
    prior: Array
    advantage: Array
    floor: Array
    best: int
    level: float
    known: tuple[str, ...]
    base: float = 0.0

    @property
    def actions(self) -> tuple[str, ...]:
        return self.situation.model[self.decision].states

    @property
    def preference(self) -> np.ndarray:
        """The actions in the order that settles ties: `best`, then as listed."""
        return np.array([self.best, *(d for d in range(len(self.actions)) if d != self.best)])

    @property
    def risk_tolerance(self) -> float | None:
        return self.situation.model.risk_tolerance

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each row in words: the state alone for a single node, else `Price = low, Yield = high`."""
        model, single = self.situation.model, len(self.hypothesis) == 1
        columns = [
            [("" if single else f"{name} = ") + model[name].states[i] for i in self.rows[name]]
            for name in self.hypothesis
        ]
        return tuple(map(", ".join, zip(*columns, strict=True))) or ("certain",)

    @property
    def utility(self) -> Array:
        """u[t, d]. A utility node that the decision cannot change counts at its mean, unless there is risk aversion."""
        return self.floor[:, None] + self.advantage

    @cached_property
    def weights(self) -> Array:
        return self.prior[:, None] * self.advantage

    @cached_property
    def perfect(self) -> float:
        """The gain of seeing the hypothesis."""
        return float(self.weights.max(1).sum())

    @cached_property
    def evpi(self) -> float:
        return float(self.price(self.perfect)) if self.perfect - self.base > TIE * self.perfect else 0.0

    @property
    def meu(self) -> float:
        """The maximum expected utility without further sensors, or its certainty equivalent."""
        return self.level - float(self.price(0.0))

    def price(self, gain: float | Array) -> float | Array:
        """The value of sensors that, together with what is known, have this gain. It rises with the gain."""
        if self.risk_tolerance is None:
            return gain - self.base
        return self.risk_tolerance * (math.log1p(-self.base) - np.log1p(-np.minimum(gain, 1 - _LEAST_LOSS_LEFT / 2)))

    def values(self, gains: Array) -> Array:
        """`price` within [0, EVPI], with round-off taken out at both ends."""
        return np.where(gains - self.base > TIE * self.perfect, np.minimum(self.price(gains), self.evpi), 0.0)

    def seen(self, sensors: Iterable[str]) -> tuple[str, ...]:
        """All that the decision sees with these sensors: they and what is known, less the evidence."""
        return tuple(name for name in dict.fromkeys([*sensors, *self.known]) if name not in self.situation.findings)

    def groups(self, sensors: Iterable[str]) -> list[Group]:
        """The groups of `seen(sensors)` that say anything about the hypothesis. They are independent given it."""
        return [group for group in find_groups(self.situation, self.seen(sensors), self.rows) if group.boundary]

    def likelihood(self, sensors: Sequence[str]) -> Array:
        """p(readings | t) for exactly these nodes, none with evidence: a column for each joint reading, in C order."""
        sizes = self.situation.model.sizes
        if (size := len(self.prior) * math.prod(sizes[name] for name in sensors)) > MAX_TABLE:
            raise TooLargeError(f"These sensors need a table of {count(size)} entries; the limit is {MAX_TABLE:,}.")
        groups = find_groups(self.situation, sensors, self.rows)
        table = reduce(pair_up, (group.likelihood(self.rows) for group in groups), np.ones((len(self.prior), 1)))
        order = [name for group in groups for name in group.sensors]
        table = table.reshape(-1, *(sizes[name] for name in order))
        return table.transpose(0, *(order.index(name) + 1 for name in sensors)).reshape(len(table), -1)


def reduce_to_problem(situation: Situation, decision: str, known: tuple[str, ...]) -> Problem:
    """Reduce a situation with one open decision. Raises `TooLargeError` where that cannot be done soundly."""
    model, risk = situation.model, situation.model.risk_tolerance
    payoffs = Payoffs(situation, model.descendants([decision]))
    hypothesis = payoffs.feeding()
    if (states := math.prod(model.sizes[name] for name in hypothesis)) > MAX_HYPOTHESIS:
        raise TooLargeError(
            f"The utilities depend on {len(hypothesis)} uncertain nodes with {count(states)} joint states; "
            f"the limit for one table is {MAX_HYPOTHESIS:,}."
        )
    terms = [payoffs.expected(name) for name in payoffs.moved] if risk is None else payoffs.log_loss(risk)
    joint = belief(situation, hypothesis)
    possible = np.flatnonzero(joint)
    rows = dict(zip(hypothesis, np.unravel_index(possible, joint.shape), strict=True)) if hypothesis else {}
    prior, table = joint.ravel()[possible], payoffs.tabulate(terms, hypothesis, decision)[possible]
    if risk is None:
        offset = payoffs.offset + sum(map(payoffs.mean, payoffs.fixed))
        best = first_best(prior, table)
        floor, advantage = table[:, best] + offset, table - table[:, [best]]
        level = float(prior @ table[:, best]) + offset
    else:
        losses = np.logaddexp.reduce(table + np.log(prior)[:, None])
        best = first_best(prior, -np.exp(np.minimum(table - losses.min(), _LARGEST_EXPONENT)))
        floor = -np.exp(table[:, best] - losses[best])
        advantage = floor[:, None] * np.expm1(np.minimum(table - table[:, [best]], 1))
        far = -np.exp(np.minimum(table - losses[best], _LARGEST_EXPONENT)) - floor[:, None]
        advantage = np.where(table - table[:, [best]] < 1, advantage, far)
        level = payoffs.offset - risk * float(losses[best])
    problem = Problem(situation, decision, hypothesis, rows, prior, advantage, floor, best, level, known)
    if risk is not None and 1 - problem.perfect < _LEAST_LOSS_LEFT:
        raise TooLargeError("The risk tolerance is tiny beside the spread of the payoffs.")
    return replace(problem, base=_known_gain(problem)) if known else problem


def first_best(prior: Array, utility: Array) -> int:
    """The first action with the highest expected utility, up to round-off."""
    top = int((prior @ utility).argmax())
    behind = utility[:, [top]] - utility
    return int(np.argmax(prior @ behind <= TIE * (prior @ np.abs(behind))))


def _known_gain(problem: Problem) -> float:
    from voi_core.value.exact import plan_exact

    plan = plan_exact(problem, ())
    if plan.seconds > _KNOWN_SECONDS:
        raise TooLargeError(f"The decision already sees {count(plan.readings)} joint readings, too many to list.")
    return plan.gain()
