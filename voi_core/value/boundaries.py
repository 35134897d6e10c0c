"""Decision regions: which action is best at which belief about the hypothesis.

Expected utility is linear in the belief, so each action is best on one convex part of the simplex of beliefs: an
interval for two states (Liao and Ji's Proposition 1), a polygon for three, and a polytope above that, which is drawn in
slices. Actions with the same utilities share a region, and the first listed holds it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Literal

import numpy as np

from voi_core.errors import QuestionError, listing
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.model.parts import Array
from voi_core.progress import report
from voi_core.value.groups import normalised
from voi_core.value.problem import Problem
from voi_core.value.question import ask

Standing = Literal["best somewhere", "duplicate", "dominated", "never best"]

TIE = 1e-11
"""A lead below this share of what is at stake is a tie."""


@dataclass(frozen=True, eq=False)
class Region:
    """Where one action is best.

    `belief` is a point inside, or None if there is no inside. Then `standing` says why: the action is a `duplicate` of
    `rival`, `dominated` by it, or `never best` although no one action always beats it.
    """

    action: str
    standing: Standing
    belief: Array | None = None
    rival: str | None = None


@dataclass(frozen=True, eq=False)
class Section:
    """A line or triangle of beliefs, cut into the actions' regions.

    Each row of `corners` is a belief, and puts all that is not held fixed on one of `states`. `shapes[action]` has a
    row for each end of its interval, or each vertex of its polygon in order, as weights on the corners.
    """

    states: tuple[str, ...]
    corners: Array
    shapes: dict[str, Array]

    def place(self, beliefs: Array) -> tuple[Array, Array]:
        """Each row's weights on the corners, and its distance: the probability to move to reach the slice."""
        held, free = self.corners.min(0), self.corners.max(0) > self.corners.min(0)
        inside = beliefs[:, np.argmax(self.corners - held, axis=1)]
        off = (beliefs - held)[:, ~free]
        return normalised(inside), (np.abs(off).sum(1) + np.abs(off.sum(1))) / 2


@dataclass(frozen=True, eq=False)
class Boundaries:
    """A region for each action of a single-decision problem. A risk tolerance moves the edges but keeps them flat."""

    problem: Problem
    regions: tuple[Region, ...]

    @property
    def states(self) -> tuple[str, ...]:
        return self.problem.labels

    @property
    def never_best(self) -> tuple[str, ...]:
        """The actions that can be dropped without loss, whatever is learned."""
        return tuple(region.action for region in self.regions if region.belief is None)

    @cached_property
    def thresholds(self) -> dict[str, tuple[float, float]]:
        """For two states: the range of the first one's probability in which each action is best, lowest first."""
        if len(self.states) != 2:
            raise QuestionError(f"Thresholds need a hypothesis of two states; this one has {len(self.states)}.")
        spans = {action: (float(ends[0, 0]), float(ends[1, 0])) for action, ends in self.section().shapes.items()}
        return dict(sorted(spans.items(), key=lambda entry: entry[1]))

    def section(self, states: Sequence[str] | None = None, held: Mapping[str, float] | float = 0.0) -> Section:
        """The regions as belief moves among two or three `states`, by default the first ones.

        The others are `held` fixed: {state: probability}, or their total, which they share as in the prior.
        """
        states = self.states[:3] if states is None else tuple(states)
        free = [self._index(state) for state in states]
        if len(set(free)) != len(free) or len(free) not in (2, 3):
            raise QuestionError(f"A slice needs two or three different states, not {listing(states) or 'none'}.")
        fixed = self._fixed(free, held)
        corners = np.tile(fixed, (len(free), 1))
        corners[range(len(free)), free] = 1 - fixed.sum()
        shapes = _shapes(corners @ self.problem.advantage)
        return Section(states, corners, {self.problem.actions[action]: shape for action, shape in shapes.items()})

    def _index(self, state: str) -> int:
        if state not in self.states:
            raise QuestionError(f"The hypothesis has no state {state!r}. Its states are {listing(self.states)}.")
        return self.states.index(state)

    def _fixed(self, free: list[int], held: Mapping[str, float] | float) -> Array:
        shares = list(held.values()) if isinstance(held, Mapping) else [held]
        if not all(isinstance(share, Real) and share >= 0 for share in shares) or not sum(shares) < 1:
            raise QuestionError(f"The probabilities held fixed must be 0 or more and total under 1, not {held!r:.60}.")
        fixed = np.zeros(len(self.states))
        if isinstance(held, Mapping):
            fixed[[self._index(state) for state in held]] = shares
        elif held:
            others = np.delete(self.problem.prior, free).sum()
            if not others:
                raise QuestionError("No possible state lies outside the slice, so none can be held fixed.")
            fixed = self.problem.prior * (held / others)
            fixed[free] = 0
        if fixed[free].any():
            raise QuestionError("A state cannot both span the slice and be held fixed.")
        return fixed

    def worth(self, beliefs: Array) -> Array:
        """Each action's expected utility, or certainty equivalent, at each row of `beliefs`."""
        means, risk = beliefs @ self.problem.utility, self.problem.risk_tolerance
        return means if risk is None else self.problem.level - risk * np.log(np.maximum(-means, np.finfo(float).tiny))


def boundaries(model: Model, *, before: str | None = None, evidence: Evidence = None) -> Boundaries:
    """The decision regions over the hypothesis states that the evidence leaves possible."""
    problem = ask(model, before, evidence).require_problem("Finding decision regions")
    regions = find_regions(problem.advantage, problem.actions)
    return Boundaries(problem, regions)


def find_regions(utility: Array, actions: Sequence[str]) -> tuple[Region, ...]:
    """Each action's standing under `utility[state, action]`."""
    regret, stakes = _balanced(utility)
    regions = []
    for action, name in enumerate(actions):
        report(action / len(actions), "Finding each action's region")
        at_least, better = _rivals(regret, action)
        if better.any():
            regions.append(Region(name, "dominated", rival=actions[int(better.argmax())]))
        elif at_least.argmax() < action:
            regions.append(Region(name, "duplicate", rival=actions[int(at_least.argmax())]))
        elif (inside := _inside(regret[:, [action]] - regret[:, ~at_least])) is None:
            regions.append(Region(name, "never best"))
        else:
            regions.append(Region(name, "best somewhere", inside / stakes / (inside / stakes).sum()))
    return tuple(regions)


def _balanced(utility: Array) -> tuple[Array, Array]:
    """Regrets with each state's scaled to [-1, 0], and the scales.

    Scaling a state's stakes up and its probability down keeps every choice, so a region that is a sliver only because
    one state is catastrophic gets a width that can be told from round-off.
    """
    regret = utility - utility.max(1, keepdims=True)
    stakes = -regret.min(1)
    stakes[stakes == 0] = stakes.max() or 1.0
    return regret / stakes[:, None], stakes


def _distinct(regret: Array) -> list[int]:
    """The actions that are not dominated, and only the first of each set of equal ones."""
    kept = []
    for action in range(regret.shape[1]):
        at_least, better = _rivals(regret, action)
        if not better.any() and at_least.argmax() == action:
            kept.append(action)
    return kept


def _rivals(regret: Array, action: int) -> tuple[np.ndarray, np.ndarray]:
    """Which actions are as good as this one in every state, and which of those are better in some."""
    lead = regret[:, [action]] - regret
    at_least = lead.max(0) <= TIE
    return at_least, at_least & (lead.min(0) < -TIE)


def _inside(lead: Array) -> Array | None:
    """A belief at which every column of `lead[state, rival]` has a positive mean, if there is one."""
    sure = lead.min(1, initial=1.0)
    if sure.max() > TIE:
        return np.eye(1, len(lead), sure.argmax())[0]
    lead = lead / np.abs(lead).max(0)
    belief = _widest_lead(lead) if len(lead) > 3 else _middle(_clip(lead))
    return belief if belief is not None and (belief @ lead).min() > TIE else None


def _widest_lead(lead: Array) -> Array:
    """Maximise m over beliefs p, subject to p @ lead >= m."""
    from scipy.optimize import linprog

    states, rivals = lead.shape
    margin = np.r_[np.zeros(states), 1.0]
    bounds = [(0, None)] * states + [(None, None)]
    solved = linprog(-margin, np.c_[-lead.T, np.ones(rivals)], np.zeros(rivals), [1 - margin], [1.0], bounds)
    return np.maximum(solved.x[:-1], 0)


def _shapes(utility: Array) -> dict[int, Array]:
    """The vertices of each region that has an inside, for two or three states."""
    regret, stakes = _balanced(utility)
    distinct = _distinct(regret)
    shapes = {}
    for action in distinct:
        lead = regret[:, [action]] - regret[:, [other for other in distinct if other != action]]
        if _inside(lead) is not None:
            vertices = _clip(lead) / stakes
            vertices /= vertices.sum(1, keepdims=True)
            ends = [vertices[:, 0].argmin(), vertices[:, 0].argmax()]
            shapes[action] = vertices if len(utility) == 3 else vertices[ends]
    return shapes


def _clip(lead: Array) -> Array:
    """The vertices, in order, of the part of the simplex where no column of `lead` has a negative mean."""
    polygon = np.eye(len(lead))
    for column in lead.T:
        heights = polygon @ column
        kept = []
        for i, (vertex, height) in enumerate(zip(polygon, heights, strict=True)):
            last, last_height = polygon[i - 1], heights[i - 1]
            if min(height, last_height) < 0 < max(height, last_height):
                kept.append((last * height - vertex * last_height) / (height - last_height))
            if height >= 0:
                kept.append(vertex)
        polygon = np.reshape(kept, (-1, len(lead)))
    return polygon


def _middle(vertices: Array) -> Array | None:
    return vertices.mean(0) if len(vertices) else None
