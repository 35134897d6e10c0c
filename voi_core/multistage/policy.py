"""Policies: for each decision, a rule that turns what has been seen into an action."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from voi_core.errors import QuestionError, listing
from voi_core.inference.factors import Factor
from voi_core.inference.network import Network
from voi_core.inference.situation import Situation


@dataclass(frozen=True, eq=False)
class Rule:
    """`choice` holds the position of the action to take, with one axis for each node that the rule `observes`."""

    decision: str
    observes: tuple[str, ...]
    choice: np.ndarray

    def table(self, actions: int) -> Factor:
        """The rule as a probability table that is sure of its action."""
        return Factor((*self.observes, self.decision), np.eye(actions)[self.choice])

    def trimmed(self) -> "Rule":
        """The same rule without the observations that never change its action."""
        observes, choice = list(self.observes), self.choice
        for axis in reversed(range(choice.ndim)):
            if (choice == choice.take([0], axis)).all():
                choice = np.asarray(choice.take(0, axis))
                del observes[axis]
        return Rule(self.decision, tuple(observes), choice)


@dataclass(frozen=True, eq=False, repr=False)
class Policy(Mapping[str, Rule]):
    """A rule for each open decision of a situation, in the order taken."""

    situation: Situation
    rules: Mapping[str, Rule]

    def __getitem__(self, decision: str) -> Rule:
        return self.rules[decision]

    def __iter__(self) -> Iterator[str]:
        return iter(self.situation.model.decisions)

    def __len__(self) -> int:
        return len(self.rules)

    def __repr__(self) -> str:
        return f"<Policy for {listing(self) or 'no decision'}>"

    @property
    def network(self) -> Network:
        """The situation's network with every decision following its rule."""
        network = self.situation.network
        return network.with_tables({name: rule.table(network.sizes[name]) for name, rule in self.rules.items()})

    def action(self, decision: str, seen: Mapping[str, str] | None = None) -> str:
        """What to do at a decision, having seen {node: state}."""
        model, seen = self.situation.model, seen or {}
        if model[decision].name not in self.rules:
            raise QuestionError(f"'{decision}' is not an open decision.")
        rule = self.rules[decision]
        if missing := [name for name in rule.observes if name not in seen]:
            raise QuestionError(f"The rule for '{decision}' needs the state of {listing(missing)}.")
        return model[decision].states[rule.choice[tuple(model[name].index(seen[name]) for name in rule.observes)]]
