"""Expected utility given what is seen, by elimination in the valuation algebra.

A valuation is a pair (P, u) of a probability and a utility table. Pairs combine as (P₁·P₂, u₁ + u₂), and summing out x
leaves (Σₓ P, Σₓ P·u / Σₓ P). So u is always an expectation in the model's own unit, and P may be rescaled freely. With
exponential utility the expectation becomes a certainty equivalent, which also passes through sums.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voi_core.inference.engine import gather, sum_out
from voi_core.inference.factors import Factor, combine, divide, scaled, total, union
from voi_core.inference.network import Network
from voi_core.inference.orders import Plan, plan_elimination
from voi_core.model.diagram import reachable
from voi_core.model.parts import Array
from voi_core.progress import report

Scope = tuple[str, ...]

_LONG = 2**20
"""A job with more entries than this can be cancelled between its steps."""


@dataclass(frozen=True, eq=False)
class Expectation:
    """The priced job of averaging some utility tables over what is hidden.

    `tables` names the probability tables needed, and `scope` the seen variables on which the result can depend.
    """

    network: Network
    tables: tuple[str, ...]
    scope: Scope
    plan: Plan

    def of(self, utilities: Sequence[Factor], risk: float | None = None) -> Factor:
        """The expected sum of tables with the planned scopes or, with a risk tolerance, its certainty equivalent.

        Where what is seen cannot happen, the result is finite and means nothing.
        """
        last = len(self.plan.order)
        chances: list[list[Factor]] = [[] for _ in range(last + 1)]
        payoffs: list[list[Factor]] = [[] for _ in range(last + 1)]

        def place(buckets: list[list[Factor]], factor: Factor) -> None:
            buckets[self.plan.bucket(factor.scope)].append(factor)

        for name in self.tables:
            place(chances, self.network.tables[name])
        for utility in utilities:
            place(payoffs, utility)
        for name, chance, payoff in zip(self.plan.order, chances, payoffs, strict=False):
            if self.plan.work > _LONG:
                report(0, "Taking expectations")
            sums_to_one = len(chance) == 1 and chance[0] is self.network.tables[name]
            mass, mean = _sum_out_valuation(name, chance, total(payoff) if payoff else None, risk, sums_to_one)
            if mass is not None:
                place(chances, mass)
            if mean is not None:
                place(payoffs, mean)
            chance.clear()
            payoff.clear()
        return total(payoffs[last])


class Viewpoint:
    """A network as it looks to someone who has seen the variables in `seen`, every open decision among them."""

    def __init__(self, network: Network, seen: Iterable[str]) -> None:
        self.network = network
        self.seen = {*seen, *network.found}

    @cached_property
    def _past(self) -> set[str]:
        return self.network.ancestors(self.seen)

    def requisite(self, scopes: Iterable[Scope]) -> tuple[list[str], set[str]]:
        """The tables that bear on these scopes, and the hidden variables in them.

        They are the tables of ancestors, of the scopes or of what is seen, that a path of hidden variables reaches.
        """
        start = [name for scope in scopes for name in scope if name not in self.seen]
        if not start:
            return [], set()
        network, past = self.network, self._past
        above = network.ancestors(start, past)
        owners: set[str] = set()

        def step(name: str) -> list[str]:
            new = [o for o in network.mentions[name] if o not in owners and (o in past or o in above)]
            owners.update(new)
            return [other for owner in new for other in network.tables[owner].scope if other not in self.seen]

        hidden = reachable(start, step)
        return sorted(owners), hidden

    def mentioned(self, scopes: Sequence[Scope]) -> Scope:
        """Every variable of these scopes and of the tables that bear on them."""
        return union([*scopes, *(self.network.tables[name].scope for name in self.requisite(scopes)[0])])

    def expectation(self, scopes: Sequence[Scope], give_up: float = math.inf) -> Expectation:
        """Plan the expectation of a sum of tables with these scopes. See `plan_elimination` for `give_up`."""
        owners, hidden = self.requisite(scopes)
        every = [*scopes, *(self.network.tables[name].scope for name in owners)]
        scope = tuple(name for name in union(every) if name not in hidden)
        plan = plan_elimination(every, self.network.sizes, scope, (), give_up)
        return Expectation(self.network, tuple(owners), scope, plan)

    def dependent(self, scopes: Sequence[Scope]) -> list[list[int]]:
        """The positions of the scopes, in groups that are independent of each other given what is seen."""
        groups: list[tuple[list[int], set[str]]] = []
        for i, scope in enumerate(scopes):
            members, hidden = [i], self.requisite([scope])[1]
            for joined in [group for group in groups if not hidden.isdisjoint(group[1])]:
                groups.remove(joined)
                members, hidden = joined[0] + members, joined[1] | hidden
            groups.append((members, hidden))
        return [members for members, _ in groups]


def certainty_equivalent(chance: Array, payoff: Array, risk: float, axis: int = -1) -> Array:
    """−risk·log Σ chance·exp(−payoff/risk) along an axis on which `chance` sums to 1; 0 where it is all zero.

    Payoffs are measured from the worst possible one, so nothing overflows at any tolerance.
    """
    worst = np.where(chance > 0, payoff, np.inf).min(axis, keepdims=True)
    worst[np.isinf(worst)] = 0
    with np.errstate(over="ignore"):
        exponent = np.minimum(worst - payoff, 0) / risk
    shortfall = (chance * np.expm1(exponent)).sum(axis)
    mean = (chance * np.exp(exponent)).sum(axis)
    near_one = shortfall > -0.5
    logarithm = np.where(near_one, np.log1p(np.maximum(shortfall, -0.5)), np.log(np.where(near_one, 1, mean)))
    return worst.squeeze(axis) - risk * logarithm


def _sum_out_valuation(
    name: str, chance: list[Factor], payoff: Factor | None, risk: float | None, sums_to_one: bool
) -> tuple[Factor | None, Factor | None]:
    """One bucket's probability and utility messages. None stands for a probability of 1 or a utility of 0."""
    chance = gather(chance)
    mass = None if sums_to_one else sum_out(chance, name)
    mean = None
    if payoff is not None and risk is None:
        mean = sum_out([*chance, payoff], name)
        mean = mean if mass is None else divide(mean, mass)
    elif payoff is not None and risk is not None:
        given = combine(chance) if mass is None else divide(combine(chance), mass)
        scope = union([(name,), given.scope, payoff.scope])
        mean = Factor(scope[1:], np.asarray(certainty_equivalent(given.along(scope), payoff.along(scope), risk, 0)))
    return None if mass is None else scaled(mass), mean
