"""A policy's rules as rows that a person can read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voi_core.arguments import as_list
from voi_core.errors import TooLargeError
from voi_core.inference.beliefs import joint
from voi_core.inference.factors import union
from voi_core.inference.network import Network
from voi_core.inference.sampling import States, rows_of
from voi_core.model.parts import Array
from voi_core.multistage.policy import Policy, Rule, Scorecard, check_policy
from voi_core.multistage.running import simulate
from voi_core.progress import stage

MAX_CASES = 2**14
"""A rule with more combinations of readings than this is not listed in full."""
COMMONEST = 200
"""The cases that are then shown."""
MAX_POINTS = 10_000
RUNS = 20_000
_ROWS_IN_ORDER = 100
"""A longer rule is listed likeliest row first."""
_MAX_WORK = 2**23


@dataclass(frozen=True)
class Row:
    """Take `action` when the nodes in `when` have these states, whatever the others have.

    `reachable` is False if that cannot happen under the policy, and None if it merely never did in simulated runs.
    """

    when: Mapping[str, str]
    action: str
    probability: float
    reachable: bool | None


@dataclass(frozen=True)
class Points:
    """A scorecard gives the `option`, {decision: action}, these points when the nodes in `when` have these states."""

    option: Mapping[str, str]
    when: Mapping[str, str]
    points: float


@dataclass(frozen=True)
class Reading:
    """One decision's rule over the nodes that it `observes`, and the `shares` of the time that it takes each action.

    The rule is given as `rows` or, if it is a scorecard, as `points` with the `default` action and the `limit` on
    options taken at once. Either is cut short unless `complete`. Probabilities are exact unless `simulated`.
    """

    decision: str
    observes: tuple[str, ...]
    shares: Mapping[str, float]
    rows: tuple[Row, ...] = ()
    complete: bool = True
    simulated: bool = False
    points: tuple[Points, ...] = ()
    default: str | None = None
    limit: int | None = None


def read_policy(policy: Policy, decisions: Sequence[str] | None = None) -> dict[str, Reading]:
    """The rules of these open decisions, or of all, in names and states."""
    check_policy(policy)
    reader, readings, wanted = _Reader(policy), {}, as_list(policy if decisions is None else decisions, "decisions")
    for i, decision in enumerate(wanted):
        with stage(i / len(wanted), (i + 1) / len(wanted), f"Writing out the rule for '{decision}'"):
            readings[decision] = reader.read(decision)
    return readings


class _Reader:
    def __init__(self, policy: Policy) -> None:
        self.policy, self.model = policy, policy.situation.model

    @cached_property
    def runs(self) -> States:
        return simulate(self.policy, RUNS).states

    @cached_property
    def network(self) -> Network | None:
        """The network under the policy, unless its rules are too large to make inference quick."""
        policy = self.policy
        most = {name: _MAX_WORK // 16 if isinstance(rule, Rule) else MAX_CASES for name, rule in policy.items()}
        return policy.network if all(policy.cases_of(name) <= most[name] for name in policy) else None

    def read(self, decision: str) -> Reading:
        rule = self.policy[decision]
        if self.policy.cases_of(decision) <= MAX_CASES:
            return self._in_full(self.policy.as_table(decision))
        return self._commonest(rule) if isinstance(rule, Rule) else self._scored(decision, rule)

    def _in_full(self, rule: Rule) -> Reading:
        chance = _joint_if_quick(self.network, rule.observes)
        simulated = chance is None
        if chance is None:
            cases = np.broadcast_to(rows_of(rule.observes, rule.choice.shape, self.runs), RUNS)
            chance = np.bincount(cases, minlength=rule.choice.size).reshape(rule.choice.shape) / RUNS
        network = self.policy.situation.network
        possible = None if simulated else _joint_if_quick(network.at_random(self.policy), rule.observes)
        actions, rows = self.model[rule.decision].states, []
        matters = np.ones(chance.shape, bool) if possible is None else possible > 0
        for path, action in _condensed(rule.choice, matters, {}):
            when = self._states({rule.observes[axis]: state for axis, state in path.items()})
            share = float(_block(chance, path).sum())
            rows.append(Row(when, actions[action], share, share > 0 or (None if simulated else False)))
        used = union(row.when for row in rows)
        if len(rows) > _ROWS_IN_ORDER:
            rows.sort(key=lambda row: -row.probability)
        shares = np.bincount(rule.choice.ravel(), chance.ravel(), len(actions)).tolist()
        return Reading(rule.decision, used, dict(zip(actions, shares, strict=True)), (*rows,), True, simulated)

    def _commonest(self, rule: Rule) -> Reading:
        cases, counts = np.unique(rows_of(rule.observes, rule.choice.shape, self.runs), return_counts=True)
        actions, rows = self.model[rule.decision].states, []
        for i in np.argsort(-counts, kind="stable")[:COMMONEST]:
            at = np.unravel_index(cases[i], rule.choice.shape)
            when = self._states(dict(zip(rule.observes, map(int, at), strict=True)))
            rows.append(Row(when, actions[rule.choice[at]], float(counts[i] / RUNS), True))
        return Reading(rule.decision, rule.observes, self._shares(rule.decision), (*rows,), False, True)

    def _scored(self, decision: str, card: Scorecard) -> Reading:
        options = [option for option in card.options if decision in option.actions]
        tables = sorted(
            ((option, table) for option in options for table in option.points), key=lambda pair: pair[1].table.size
        )
        listed: list[Points] = []
        complete = True
        for option, (scope, table) in tables:
            if not (complete := len(listed) + table.size <= MAX_POINTS):
                break
            taken = self._states(option.actions)
            for at, points in np.ndenumerate(table):
                listed.append(Points(taken, self._states(dict(zip(scope, at, strict=True))), float(points)))
        listed.sort(key=lambda points: tuple(points.option.items()))
        observes = union(table.scope for _, table in tables)
        default = self.model[decision].states[card.default[decision]]
        return Reading(decision, observes, self._shares(decision), (), complete, True, (*listed,), default, card.limit)

    def _shares(self, decision: str) -> dict[str, float]:
        actions = self.model[decision].states
        return dict(zip(actions, (np.bincount(self.runs[decision], None, len(actions)) / RUNS).tolist(), strict=True))

    def _states(self, positions: Mapping[str, int]) -> dict[str, str]:
        return {name: self.model[name].states[i] for name, i in positions.items()}


def _joint_if_quick(network: Network | None, names: tuple[str, ...]) -> Array | None:
    try:
        return None if network is None else joint(network, names, _MAX_WORK) if names else np.ones(())
    except TooLargeError:
        return None


def _block(table: np.ndarray, path: Mapping[int, int]) -> np.ndarray:
    return np.asarray(table[tuple(path.get(axis, slice(None)) for axis in range(table.ndim))])


def _condensed(choice: np.ndarray, matters: np.ndarray, path: dict[int, int]) -> Iterator[tuple[dict[int, int], int]]:
    """Blocks of a rule, as {axis: state}, that have one action wherever it matters, with that action.

    Each split is on the axis that sorts the actions best.
    """
    part, counted = _block(choice, path), _block(matters, path)
    actions = np.unique(part[counted])
    if len(actions) <= 1:
        yield path, int(actions[0] if len(actions) else part.flat[0])
        return
    takes = (part[..., None] == actions) & counted[..., None]

    def purity(axis: int) -> float:
        counts = takes.sum(tuple(other for other in range(part.ndim) if other != axis))
        return float(((counts**2).sum(1) / np.maximum(counts.sum(1), 1)).sum())

    free = [axis for axis in range(choice.ndim) if axis not in path]
    axis = free[max(reversed(range(part.ndim)), key=purity)]
    for state in range(choice.shape[axis]):
        yield from _condensed(choice, matters, path | {axis: state})
