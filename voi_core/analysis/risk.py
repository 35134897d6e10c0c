"""The distribution of the payoff with and without a set of sensors, and the set's price as risk tolerance varies."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from voi_core.analysis.contenders import Settings, options_of, question_of
from voi_core.analysis.parameters import RISK_TOLERANCE, payoff_range
from voi_core.analysis.sensitivity import Curve, check_count, one_way
from voi_core.analysis.study import Sensors
from voi_core.errors import TooLargeError
from voi_core.inference.beliefs import joint
from voi_core.inference.engine import eliminate, plan_for
from voi_core.inference.factors import BATCH, total, union
from voi_core.inference.sampling import States
from voi_core.inference.situation import Evidence
from voi_core.inference.valuations import certainty_equivalent
from voi_core.model.diagram import Model
from voi_core.model.parts import Array
from voi_core.multistage.policy import Policy
from voi_core.multistage.running import simulate
from voi_core.multistage.stages import Diagram
from voi_core.progress import stage
from voi_core.value.problem import TIE, Problem
from voi_core.value.question import Question, ask
from voi_core.value.result import Options, Value
from voi_core.value.staged import informed, policy_for
from voi_core.value.valuing import value_of

if TYPE_CHECKING:
    import pandas as pd

RUNS = 50_000
_LISTED = 2**20
"""Entries in the largest table built for an exact distribution."""
_BATCH = 2**20


@dataclass(frozen=True)
class Payoffs:
    """Each possible total, rising, with its chance. `runs` is the number of simulated runs, or None if it is exact."""

    totals: Array
    chances: Array
    mean: float
    deviation: float
    certainty_equivalent: float
    runs: int | None

    def quantile(self, share: float) -> float:
        """The least total that the payoff stays at or below with this chance."""
        return float(self.totals[min(np.searchsorted(self.chances.cumsum(), share - 1e-12), len(self.totals) - 1)])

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
    runs: int = RUNS,
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
) -> RiskProfile:
    """How reading `sensors` (None: all on offer) changes the payoff. What cannot be listed is simulated."""
    question, options = ask(model, before, evidence), Options(tolerance, time_limit, seed)
    check_count(runs, "runs", 100, 10**7)
    with stage(0, 0.2):
        value = value_of(question, sensors, options=options)
    with stage(0.2, 0.4):
        without = _payoffs(_policy(question, (), options), 0.0, runs, seed)
    with stage(0.4, 1):
        return RiskProfile(value, without, _payoffs(_policy(question, value.sensors, options), value.cost, runs, seed))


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


@dataclass(frozen=True)
class _Inferring:
    """The best rule of a single decision, worked out for each run because it has too many rows to list."""

    problem: Problem
    observes: Sensors

    def act(self, states: States, runs: int) -> States:
        problem = self.problem
        hidden = [name for name in problem.hypothesis if name not in self.observes]
        tables = problem.situation.factors([*self.observes, *hidden])
        chosen, step, plan = np.empty(runs, np.intp), 1, None
        start = 0
        while start < runs:
            seen = {name: states[name][start : start + step] for name in self.observes}
            factors = [table.given_each(seen) for table in tables]
            plan = plan or plan_for(factors, hidden)
            belief = eliminate(factors, (*hidden, BATCH), plan, rescale=True).table
            belief = belief[tuple(problem.rows[name] for name in hidden)] * np.ones((len(problem.prior), 1))
            for name in seen.keys() & problem.rows.keys():
                belief = belief * (problem.rows[name][:, None] == seen[name])
            gains = problem.advantage.T @ belief
            better = gains.max(0) > TIE * np.abs(gains).max(0)
            chosen[start : start + step] = np.where(better, gains.argmax(0), problem.best)
            start, step = start + step, max(_BATCH // max(plan.largest, len(problem.prior)), 1)
        return {problem.decision: chosen}


def _policy(question: Question, sensors: Sensors, options: Options) -> Policy:
    if (problem := question.problem) is not None:
        seen = problem.seen(sensors)
        if math.prod(question.model.sizes[name] for name in seen) * problem.weights.size > 4 * _LISTED:
            rule: Any = _Inferring(problem, seen)
            return Policy(informed(question, sensors), {problem.decision: rule})
    return policy_for(question, sensors, options.time_limit)


def _payoffs(policy: Policy, cost: float, runs: int, seed: int) -> Payoffs:
    diagram = Diagram.of(policy.situation)
    with suppress(TooLargeError):
        return _summed(*_listed(policy, diagram), diagram.offset - cost, diagram.risk, None)
    totals = simulate(policy, runs, seed, keep_states=False).payoffs - diagram.offset
    return _summed(totals, np.full(runs, 1 / runs), diagram.offset - cost, diagram.risk, runs)


def _listed(policy: Policy, diagram: Diagram) -> tuple[Array, Array]:
    """Every outcome's total, less the diagram's offset, and its chance."""
    network, scope = policy.network, union(utility.scope for utility in diagram.utilities)
    if plan_for(network.above(scope), scope).largest > 16 * _LISTED:
        raise TooLargeError("There are too many outcomes to list.")
    chances = joint(network, scope)
    return np.broadcast_to(total(diagram.utilities).along(scope), chances.shape).ravel(), chances.ravel()


def _summed(totals: Array, chances: Array, offset: float, risk: float | None, runs: int | None) -> Payoffs:
    """Merge the outcomes whose totals differ only by round-off."""
    order = np.argsort(totals, kind="stable")
    order = order[chances[order] > 0]
    totals, chances = totals[order], chances[order]
    starts = np.flatnonzero(np.diff(totals, prepend=-np.inf) > TIE * np.abs(totals).max())
    totals, chances = totals[starts], np.add.reduceat(chances, starts)
    mean = float(chances @ totals)
    sure = mean if risk is None else float(certainty_equivalent(chances, totals, risk))
    deviation = math.sqrt(chances @ (totals - mean) ** 2)
    return Payoffs(totals + offset, chances, mean + offset, deviation, sure + offset, runs)
