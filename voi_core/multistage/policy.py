"""Policies: for each decision, a rule that turns what has been seen into an action."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voi_core.errors import QuestionError, TooLargeError, listing
from voi_core.inference.engine import MAX_TABLE
from voi_core.inference.factors import Factor, union
from voi_core.inference.network import Network
from voi_core.inference.sampling import States, look_up
from voi_core.inference.situation import Situation
from voi_core.model.diagram import count

_MAX_SCORED_ROWS = 2**16


@dataclass(frozen=True, eq=False)
class Rule:
    """`choice` holds the position of the action to take, with one axis for each node that the rule `observes`."""

    decision: str
    observes: tuple[str, ...]
    choice: np.ndarray

    def table(self, actions: int) -> Factor:
        """The rule as a probability table that is sure of its action."""
        return Factor((*self.observes, self.decision), np.eye(actions)[self.choice])

    def act(self, states: States, runs: int) -> States:
        """The action in each of a batch of runs."""
        return {self.decision: np.broadcast_to(look_up(Factor(self.observes, self.choice), states), runs)}

    def trimmed(self) -> "Rule":
        """The same rule without the observations that never change its action."""
        observes, choice = list(self.observes), self.choice
        for axis in reversed(range(choice.ndim)):
            slices = np.moveaxis(choice, axis, 0)
            if (slices[1:] == slices[0]).all():
                choice = np.array(slices[0])
                del observes[axis]
        return Rule(self.decision, tuple(observes), choice)


@dataclass(frozen=True, eq=False)
class Option:
    """A departure from a scorecard's default actions. Its score is the sum of the tables of `points`."""

    actions: Mapping[str, int]
    points: tuple[Factor, ...]


@dataclass(frozen=True, eq=False)
class Scorecard:
    """A rule for one or more decisions that see too much for a table.

    Score every option, and take up to `limit` of those above 0, the highest first, skipping any whose decision is
    already taken. The other decisions take their `default`.
    """

    default: Mapping[str, int]
    options: tuple[Option, ...]
    limit: int = 1

    @cached_property
    def observes(self) -> tuple[str, ...]:
        return union(table.scope for option in self.options for table in option.points)

    def scores(self, states: States, runs: int) -> np.ndarray:
        """Each option's score in each run."""
        scores = np.zeros((len(self.options), runs))
        for row, option in zip(scores, self.options, strict=True):
            for table in option.points:
                row += look_up(table, states)
        return scores

    def act(self, states: States, runs: int) -> States:
        """The actions in each of a batch of runs."""
        return self.pick(self.scores(states, runs))

    def pick(self, scores: np.ndarray) -> States:
        """The actions that these scores call for. They are used up."""
        actions = {name: np.full(scores.shape[1], action, np.int32) for name, action in self.default.items()}
        for _ in range(self.limit if self.options else 0):
            best = np.where(scores.max(0) > 0, scores.argmax(0), -1)
            for i in np.unique(best[best >= 0]):
                runs = np.flatnonzero(best == i)
                for name, action in self.options[i].actions.items():
                    actions[name][runs] = action
                scores[self._rivals[i][:, None], runs] = 0
        return actions

    @cached_property
    def _rivals(self) -> list[np.ndarray]:
        """For each option, those that share a decision with it."""
        named = [option.actions.keys() for option in self.options]
        return [np.flatnonzero([not own.isdisjoint(other) for other in named]) for own in named]


AnyRule = Rule | Scorecard


class _NoRule(QuestionError, KeyError):
    """A fault for the user that also lets a policy behave as a mapping."""

    __str__ = QuestionError.__str__


@dataclass(frozen=True, eq=False, repr=False)
class Policy(Mapping[str, AnyRule]):
    """A rule for each open decision of a situation, in the order taken."""

    situation: Situation
    rules: Mapping[str, AnyRule]

    def __getitem__(self, decision: str) -> AnyRule:
        if not isinstance(decision, str) or decision not in self.rules:
            raise _NoRule(f"{decision!r} is not an open decision. Those are: {listing(self) or 'none'}.")
        return self.rules[decision]

    def __iter__(self) -> Iterator[str]:
        return iter(self.situation.model.decisions)

    def __len__(self) -> int:
        return len(self.rules)

    def __repr__(self) -> str:
        return f"<Policy for {listing(self) or 'no decision'}>"

    @cached_property
    def network(self) -> Network:
        """The situation's network with every decision following its rule."""
        network = self.situation.network
        return network.with_tables({name: self.as_table(name).table(network.sizes[name]) for name in self})

    def cases_of(self, decision: str) -> int:
        """The combinations of readings that a decision's rule tells apart."""
        return math.prod(self.situation.model.sizes[name] for name in self[decision].observes)

    @property
    def cases(self) -> int:
        """The cases of the largest rule."""
        return max(map(self.cases_of, self), default=1)

    def as_table(self, decision: str) -> Rule:
        """A decision's rule with a row for everything that it can see."""
        rule, sizes = self[decision], self.situation.model.sizes
        shape = [sizes[name] for name in rule.observes]
        rows = self.cases_of(decision)
        most = MAX_TABLE // sizes[decision] if isinstance(rule, Rule) else _MAX_SCORED_ROWS
        if rows > most:
            raise TooLargeError(f"The rule for '{decision}' has {count(rows)} rows; the limit for a table is {most:,}.")
        if isinstance(rule, Rule):
            return rule
        states = dict(zip(rule.observes, np.indices(shape).reshape(-1, rows), strict=True))
        return Rule(decision, rule.observes, rule.act(states, rows)[decision].reshape(shape)).trimmed()

    def action(self, decision: str, seen: Mapping[str, str] | None = None) -> str:
        """What to do at a decision, having seen {node: state}."""
        model, rule, seen = self.situation.model, self[decision], seen or {}
        if missing := [name for name in rule.observes if name not in seen]:
            raise QuestionError(f"The rule for '{decision}' needs the state of {listing(missing)}.")
        states = {name: np.array([model[name].index(seen[name])]) for name in rule.observes}
        return model[decision].states[rule.act(states, 1)[decision][0]]


def check_policy(policy: object) -> None:
    if not isinstance(policy, Policy):
        raise QuestionError(f"Expected a policy, such as solve(model).policy, not {policy!r:.40}.")
