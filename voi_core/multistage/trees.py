"""The decision tree of a small diagram, rolled back under a policy."""

from dataclasses import dataclass, replace

import numpy as np

from voi_core.inference.engine import eliminate
from voi_core.inference.factors import Factor, total
from voi_core.inference.valuations import Viewpoint, certainty_equivalent
from voi_core.model.parts import Array
from voi_core.multistage.policy import Policy, check_policy
from voi_core.multistage.stages import Diagram, plan_stage

MAX_LEAVES = 48
_FULL_LEAVES = 24
_MAX_PATHS = 2**16
_MAX_WORK = 2**26


@dataclass(frozen=True)
class Branch:
    """The point reached once `node` has taken `state`; both are empty at the root.

    `value` is what the policy is worth from there, counting every payoff along the way. After an observation,
    `probability` is that of the state given the path before it. After a decision it is None, and `chosen` says whether
    the policy takes the action.
    """

    node: str
    state: str
    value: float
    probability: float | None = None
    chosen: bool = True
    branches: tuple["Branch", ...] = ()

    @property
    def leaves(self) -> int:
        return sum(branch.leaves for branch in self.branches) or 1


def decision_tree(policy: Policy) -> Branch | None:
    """The tree over the decisions and the observations that their rules use; None if it is too large to read.

    Readings that cannot happen are left out. In a larger tree, so is all that follows an action that is not chosen.
    """
    check_policy(policy)
    diagram = Diagram.of(policy.situation)
    used = {name for decision, rule in policy.items() for name in (decision, *rule.observes)}
    names = tuple(name for name in diagram.timeline if name in used)
    if not names or diagram.size(names) > _MAX_PATHS:
        return None
    scopes = [utility.scope for utility in diagram.utilities]
    stage = plan_stage(diagram, Viewpoint(diagram.network, names), None, scopes, _MAX_WORK)
    if stage.work > _MAX_WORK:
        return None
    shape = [diagram.network.sizes[name] for name in names]
    mass = np.broadcast_to(eliminate(diagram.network.above(names), names, rescale=True).table, shape)
    value = np.broadcast_to(total(stage.expected(diagram.utilities, diagram.risk)).along(names), shape)
    rolled = _RolledBack(policy, diagram, names, mass, value)
    root = Branch("", "", rolled.value(()))
    if np.count_nonzero(mass) <= _FULL_LEAVES:
        return replace(root, branches=rolled.branches((), whole=True))
    root = replace(root, branches=rolled.branches((), whole=False))
    return root if root.leaves <= MAX_LEAVES else None


class _RolledBack:
    """For each length of path: every path's weight and value and, where a decision comes next, its action."""

    def __init__(self, policy: Policy, diagram: Diagram, names: tuple[str, ...], mass: Array, value: Array) -> None:
        self.model, self.names, self.offset = policy.situation.model, names, diagram.offset
        self.masses, self.values, self.actions = {len(names): mass}, {len(names): value}, {}
        for depth, name in reversed(list(enumerate(names))):
            if name in policy:
                rule = policy.as_table(name)
                choice: np.ndarray = Factor(rule.observes, rule.choice).along(names[:depth])
                actions = np.broadcast_to(choice, mass.shape[:-1])
                mass, value = (np.take_along_axis(t, actions[..., None], -1)[..., 0] for t in (mass, value))
                self.actions[depth] = actions
            else:
                chance = mass / np.maximum(mass.sum(-1, keepdims=True), np.finfo(float).tiny)
                value = certainty_equivalent(chance, value, diagram.risk) if diagram.risk else (chance * value).sum(-1)
                mass = mass.sum(-1)
            self.masses[depth], self.values[depth] = mass, value

    def value(self, path: tuple[int, ...]) -> float:
        return self.offset + float(self.values[len(path)][path])

    def branches(self, path: tuple[int, ...], whole: bool) -> tuple[Branch, ...]:
        depth, found = len(path), []
        for name in self.names[depth : depth + 1]:
            for i, state in enumerate(self.model[name].states):
                onward = (*path, i)
                if depth in self.actions:
                    chance, chosen = None, bool(self.actions[depth][path] == i)
                else:
                    chance, chosen = float(self.masses[depth + 1][onward] / self.masses[depth][path]), True
                if chance != 0:
                    below = self.branches(onward, whole) if whole or chosen else ()
                    found.append(Branch(name, state, self.value(onward), chance, chosen, below))
        return tuple(found)
