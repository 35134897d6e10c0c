"""Everything downstream of a single decision, folded into tables over what lies upstream and the action."""

import math

import numpy as np

from voi_core.errors import TooLargeError
from voi_core.inference.engine import eliminate
from voi_core.inference.factors import Factor, combine, union
from voi_core.inference.situation import Situation
from voi_core.model.diagram import reachable

_LARGEST_EXPONENT = 600


class Payoffs:
    """The utility nodes of a situation, where `below` holds the decision and its descendants.

    Each table is shifted so that its maximum is 0, which keeps large offsets out of the arithmetic; `offset` is the sum
    of the shifts. `moved` are the utilities that the decision can change, and `fixed` the others.
    """

    def __init__(self, situation: Situation, below: set[str]) -> None:
        self.situation, self._below = situation, below
        tables = {node.name: situation.factor(node.name) for node in situation.model.of_kind("utility")}
        self.offset = math.fsum(float(factor.table.max()) for factor in tables.values())
        self._shifted = {
            name: Factor(scope, np.asarray(table - table.max())) for name, (scope, table) in tables.items()
        }
        self.moved = [name for name in tables if name in self._below]
        self.fixed = [name for name in tables if name not in self._below]

    def expected(self, name: str) -> Factor:
        """A utility's expectation given the action and the upstream nodes that feed it."""
        return self._fold([self._shifted[name]])

    def mean(self, name: str) -> float:
        """The expectation of a utility that the decision cannot change."""
        scope, table = self._shifted[name]
        return float((belief(self.situation, scope) * table).sum())

    def log_loss(self, risk_tolerance: float) -> list[Factor]:
        """Tables that add up to log E[exp(-total / risk_tolerance)] given the action and the upstream nodes."""
        exponents = [Factor(scope, np.asarray(-table / risk_tolerance)) for scope, table in self._shifted.values()]
        direct = [factor for factor in exponents if not self._outcomes([factor])]
        indirect = [factor for factor in exponents if self._outcomes([factor])]
        if sum(factor.table.max() for factor in indirect) > _LARGEST_EXPONENT:
            raise TooLargeError("The risk tolerance is tiny beside the spread of the payoffs.")
        folded = self._fold([Factor(scope, np.exp(table)) for scope, table in indirect])
        return [*direct, Factor(folded.scope, np.log(folded.table))]

    def tabulate(self, terms: list[Factor], hypothesis: tuple[str, ...], decision: str) -> np.ndarray:
        """The sum of the terms, with a row for each joint state of the hypothesis and a column for each action."""
        scope = (*hypothesis, decision)
        shape = [self.situation.model.sizes[name] for name in scope]
        return np.broadcast_to(combine(terms, np.add).along(scope), shape).reshape(-1, shape[-1])

    def feeding(self) -> tuple[str, ...]:
        """The hypothesis: the upstream nodes without evidence that feed a utility that matters, in file order.

        Under a risk tolerance every utility matters, as wealth changes the attitude to a gamble.
        """
        model = self.situation.model
        tables = [self._shifted[name] for name in (self._shifted if model.risk_tolerance else self.moved)]
        tables += map(self.situation.factor, self._outcomes(tables))
        mentioned = set(union(table.scope for table in tables)) - self._below
        return tuple(name for name in model.sizes if name in mentioned)

    def _outcomes(self, factors: list[Factor]) -> list[str]:
        """The chance nodes between the decision and these tables."""
        model = self.situation.model

        def above(name: str) -> list[str]:
            return [parent for parent in model[name].parents if parent in self._below and model[name].kind == "chance"]

        between = reachable((name for factor in factors for name in factor.scope if name in self._below), above)
        return sorted((name for name in between if model[name].kind == "chance"), key=model.order.__getitem__)

    def _fold(self, factors: list[Factor]) -> Factor:
        outcomes = self._outcomes(factors)
        if not outcomes:
            return combine(factors)
        tables = [*factors, *map(self.situation.factor, outcomes)]
        return eliminate(tables, [name for name in union(table.scope for table in tables) if name not in outcomes])


def belief(situation: Situation, names: tuple[str, ...]) -> np.ndarray:
    """The joint distribution of nodes upstream of every open decision, given the findings."""
    joint = eliminate(situation.factors(names), names, rescale=True).table
    return joint / joint.sum()
