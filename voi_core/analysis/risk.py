"""The distribution of the payoff with and without a set of sensors, and the set's price as risk tolerance varies."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from voi_core.analysis.contenders import Settings, options_of, question_of
from voi_core.analysis.parameters import RISK_TOLERANCE, payoff_range
from voi_core.analysis.sensitivity import Curve, one_way
from voi_core.analysis.study import Sensors
from voi_core.errors import TooLargeError
from voi_core.inference.beliefs import joint
from voi_core.inference.engine import plan_for
from voi_core.inference.factors import Factor, total, union
from voi_core.inference.network import Network
from voi_core.inference.situation import Evidence
from voi_core.inference.valuations import certainty_equivalent
from voi_core.model.diagram import Model
from voi_core.model.parts import Array
from voi_core.multistage.running import simulate
from voi_core.multistage.stages import Diagram
from voi_core.progress import stage
from voi_core.value.actions import action_probabilities
from voi_core.value.exact import plan_exact
from voi_core.value.payoffs import belief
from voi_core.value.problem import TIE, Problem
from voi_core.value.question import Question, ask
from voi_core.value.result import Options, Value
from voi_core.value.staged import policy_for
from voi_core.value.valuing import value_of

if TYPE_CHECKING:
    import pandas as pd

RUNS = 200_000
_WIDEST = 2**12
_LISTED = 2**23
"""The most readings, and the largest table, for an exact distribution."""


@dataclass(frozen=True)
class Payoffs:
    """Each possible total, rising, with its chance. Unless it is `exact`, the chances come from random runs."""

    totals: Array
    chances: Array
    mean: float
    deviation: float
    certainty_equivalent: float
    exact: bool

    def quantile(self, share: float) -> float:
        """The least total that the payoff stays at or below with this chance."""
        return float(self.totals[np.searchsorted(self.chances.cumsum()[:-1], share - 1e-12)])

    def chance_below(self, amount: float) -> float:
        return float(self.chances[self.totals < amount].sum())


@dataclass(frozen=True)
class RiskProfile:
    """The payoff under the best policy `without` the sensors, and `informed` by them after paying their cost."""

    value: Value
    without: Payoffs
    informed: Payoffs

    def table(self) -> "pd.DataFrame":
        """A row for each possible total, with its chance in both distributions."""
        import pandas as pd

        parts = {"without": self.without, "informed": self.informed}
        frame = pd.DataFrame({name: pd.Series(part.chances, part.totals) for name, part in parts.items()})
        return frame.fillna(0.0).sort_index().rename_axis("payoff").reset_index()


@dataclass(frozen=True)
class Prices:
    """`curve.value` is the set's buying price at each risk tolerance, and `neutral` its limit as that grows."""

    curve: Curve
    neutral: float

    def table(self) -> "pd.DataFrame":
        titles = {RISK_TOLERANCE: "risk_tolerance", "value": "price", "meu": "certainty_equivalent", "action": "action"}
        return self.curve.table()[list(titles)].rename(columns=titles)


def risk_profile(
    model: Model,
    sensors: Iterable[str] | None,
    *,
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
) -> RiskProfile:
    """How reading `sensors` (None: all on offer) changes the payoff. What cannot be listed is simulated."""
    question, options = ask(model, before, evidence), Options(tolerance, time_limit, seed)
    options = replace(options, time_limit=time_limit / 3)
    with stage(0, 0.2):
        value = value_of(question, sensors, options=options)
    with stage(0.2, 0.4):
        without = _payoffs(question, (), 0.0, options)
    with stage(0.4, 1):
        return RiskProfile(value, without, _payoffs(question, value.sensors, value.cost, options))


def buying_prices(
    model: Model,
    sensors: Iterable[str] | None,
    low: float | None = None,
    high: float | None = None,
    *,
    points: int = 41,
    **settings: Unpack[Settings],
) -> Prices:
    """The most that is worth paying for `sensors` (None: all on offer) at risk tolerances from `low` to `high`.

    By default they run from a twentieth of the payoffs' range to twenty times it, and take in the model's own.
    """
    chosen = question_of(model, settings).check(sensors)
    spread = payoff_range(model) or 1.0
    own = model.risk_tolerance or spread
    low, high = min(spread / 20, own) if low is None else low, max(spread * 20, own) if high is None else high
    averse = replace(model, risk_tolerance=own, scenarios=())
    with stage(0, 0.95):
        curve = one_way(averse, chosen, RISK_TOLERANCE, low, high, points=points, **{"among": []} | settings)
    neutral = question_of(replace(averse, risk_tolerance=None), settings)
    return Prices(curve, value_of(neutral, chosen, options=options_of(settings)).value)


def _payoffs(question: Question, sensors: Sensors, cost: float, options: Options) -> Payoffs:
    diagram = Diagram.of(question.situation)
    scope = union(utility.scope for utility in diagram.utilities)
    summed = partial(_summed, diagram.offset - cost, diagram.risk)
    if problem := question.problem and _widened(question.problem, scope):
        plan = plan_exact(problem, problem.seen(sensors))
        exact = plan.readings <= _LISTED and plan.seconds < 1
        taken = action_probabilities(problem, sensors, "exact" if exact else "sampled", options.seed)
        with suppress(TooLargeError):
            return summed(*_listed(diagram, scope, _acting(problem, taken)), exact)
    policy = policy_for(question, sensors, options.time_limit)
    with suppress(TooLargeError):
        return summed(*_listed(diagram, scope, policy.network), True)
    totals = simulate(policy, RUNS, options.seed, keep_states=False).payoffs - diagram.offset
    return summed(totals, np.full(RUNS, 1 / RUNS), False)


def _widened(problem: Problem, scope: Sequence[str]) -> Problem | None:
    """The problem over a hypothesis that holds every node of `scope` upstream of the decision, if that can be listed.

    A utility that the decision cannot change may be missing from the hypothesis, yet move together with the readings.
    """
    model = problem.situation.model
    below = model.descendants([problem.decision])
    names = union([problem.hypothesis, [name for name in scope if name not in below]])
    if names == problem.hypothesis:
        return problem
    if math.prod(model.sizes[name] for name in names) > _WIDEST:
        return None
    chances = belief(problem.situation, names)
    rows = dict(zip(names, np.nonzero(chances), strict=True))
    position = np.zeros(chances.shape[: len(problem.hypothesis)], np.intp)
    position[tuple(problem.rows.values())] = np.arange(len(problem.prior)) if problem.rows else 0
    old = np.broadcast_to(position[tuple(rows[name] for name in problem.hypothesis)], int(np.count_nonzero(chances)))
    wider: dict[str, Any] = {
        "prior": chances[chances > 0],
        "advantage": problem.advantage[old],
        "floor": problem.floor[old],
    }
    return replace(problem, hypothesis=names, rows=rows, **wider)


def _acting(problem: Problem, taken: Array) -> Network:
    """The network in which the decision follows p(action | hypothesis)."""
    network, scope = problem.situation.network, (*problem.hypothesis, problem.decision)
    table = np.zeros([network.sizes[name] for name in scope])
    table[tuple(problem.rows[name] for name in problem.hypothesis)] = taken if problem.rows else taken[0]
    return network.with_tables({problem.decision: Factor(scope, table)})


def _listed(diagram: Diagram, scope: Sequence[str], network: Network) -> tuple[Array, Array]:
    """Every outcome's total, less the diagram's offset, and its chance."""
    if plan_for(network.above(scope), scope).largest > _LISTED:
        raise TooLargeError("There are too many outcomes to list.")
    chances = joint(network, scope)
    return np.broadcast_to(total(diagram.utilities).along(scope), chances.shape).ravel(), chances.ravel()


def _summed(offset: float, risk: float | None, totals: Array, chances: Array, exact: bool) -> Payoffs:
    """Merge the outcomes whose totals differ only by round-off."""
    order = np.argsort(totals, kind="stable")
    order = order[chances[order] > 0]
    totals, chances = totals[order], chances[order]
    starts = np.flatnonzero(np.diff(totals, prepend=-np.inf) > TIE * np.abs(totals).max())
    totals, chances = totals[starts], np.add.reduceat(chances, starts)
    mean = float(chances @ totals)
    sure = mean if risk is None else float(certainty_equivalent(chances, totals, risk))
    deviation = math.sqrt(chances @ (totals - mean) ** 2)
    return Payoffs(totals + offset, chances, mean + offset, deviation, sure + offset, exact)
