"""Where readings land: the beliefs that a set of sensors can lead to, and the actions that follow."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from math import prod

import numpy as np

from voi_core.errors import QuestionError, TooLargeError
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.model.parts import Array
from voi_core.value.actions import action_probabilities, best_actions
from voi_core.value.boundaries import Section
from voi_core.value.clt import log_odds_normals
from voi_core.value.groups import normalised, pair_up
from voi_core.value.problem import Problem
from voi_core.value.question import ask
from voi_core.value.result import Options
from voi_core.value.sampling import draw

MAX_STATES = 256
LISTED = 2**20
"""Readings are listed while their likelihood table has at most this many entries, and sampled after that."""
DRAWS = 2**15
NEAR = 0.1
"""A belief counts as lying in a slice if moving this much probability would take it there."""


@dataclass(frozen=True, eq=False)
class Spread:
    """The log odds of the first of two states after reading, binned between `edges`.

    `bars[t, action, bin]` is the chance of that bin and action when t is true. `settled[t]` is the chance of a reading
    that proves t, whose log odds are infinite. `normal[t]` is the CLT's mass, mean and standard deviation for the rest.
    """

    edges: Array
    bars: Array
    settled: Array
    normal: Array | None


@dataclass(frozen=True, eq=False)
class Cloud:
    """Beliefs in a slice, merged where they lie close: weights on the corners, probability and action for each."""

    places: Array
    chances: Array
    actions: np.ndarray


@dataclass(frozen=True, eq=False)
class Landings:
    """Reading i has the chance `likelihood[t, i]` under state t and leads to `beliefs[:, i]` and to `actions[i]`.

    Unless they are `exact`, the readings are seeded draws, each counted under the state that it was drawn from. What
    the decision sees anyway is part of every reading. Where the CLT methods apply, `approximate` has their
    p(action | t), and for two states `normal` has their curves, as in `Spread`.
    """

    problem: Problem
    sensors: tuple[str, ...]
    likelihood: Array
    beliefs: Array
    actions: np.ndarray
    exact: bool
    approximate: dict[str, Array]
    normal: Array | None

    @property
    def chances(self) -> Array:
        """The probability of each reading."""
        return self.problem.prior @ self.likelihood

    @property
    def action_probabilities(self) -> Array:
        """p(action | t), a row for each t."""
        return _totals(self.actions, self.likelihood, len(self.problem.actions))

    @property
    def change(self) -> float:
        """The probability that the readings lead to another action than the best one on the prior."""
        return float(self.chances[self.actions != self.problem.best].sum())

    def spread(self, include: Iterable[float] = (), bins: int = 40) -> Spread:
        """The distribution of the log odds. The bins cover all but its far tails, and the points in `include`."""
        if len(self.beliefs) != 2:
            raise QuestionError(f"Log odds need a hypothesis of two states; this one has {len(self.beliefs)}.")
        open_, normal = self.beliefs.min(0) > 0, self.normal
        odds, likelihood = log_odds(self.beliefs[:, open_]), self.likelihood[:, open_]
        ends = [*include, float(log_odds(self.problem.prior))]
        if len(odds):
            ends += list(np.quantile(odds, [2e-4, 1 - 2e-4], weights=likelihood.sum(0), method="inverted_cdf"))
        if normal is not None:
            ends += [mean + side * 2.5 * deviation for mass, mean, deviation in normal if mass for side in (-1, 1)]
        margin = max(np.ptp(ends) / 25, 0.25)
        edges = np.linspace(min(ends) - margin, max(ends) + margin, bins + 1)
        cells = self.actions[open_] * bins + np.digitize(odds, edges[1:-1])
        bars = _totals(cells, likelihood, len(self.problem.actions) * bins)
        return Spread(edges, bars.reshape(2, -1, bins), self.likelihood[:, ~open_].sum(1), normal)

    def cloud(self, section: Section, cells: int = 48) -> Cloud:
        """The beliefs within `NEAR` of a slice, merged by action on a grid with so many cells along each side."""
        places, distance = section.place(self.beliefs.T)
        near = (distance <= NEAR) & places.any(1) & (self.chances > 0)
        places, chances, actions = places[near], self.chances[near], self.actions[near]
        keys = actions + len(self.problem.actions) * (np.rint(places[:, :2] * cells) @ [1, cells + 1])
        _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
        centres = _totals(merged, chances * places.T, len(first)).T
        return Cloud(normalised(centres), centres.sum(1), actions[first])


def landings(
    model: Model, sensors: Iterable[str] | None, *, before: str | None = None, evidence: Evidence = None, seed: int = 0
) -> Landings:
    """Every possible reading of the sensors while they fit in a table, and a seeded sample after that."""
    question, seed = ask(model, before, evidence), Options(seed=seed).seed
    problem, chosen = question.require_problem("Showing where readings land"), question.check(sensors)
    if (states := len(problem.prior)) > MAX_STATES:
        raise TooLargeError(f"Readings are placed among up to {MAX_STATES} hypothesis states; there are {states:,}.")
    groups = problem.groups(chosen)
    if exact := states * prod(group.size for group in groups) <= LISTED:
        likelihood = reduce(pair_up, (group.likelihood(problem.rows) for group in groups), np.ones((states, 1)))
        likelihood = likelihood[:, likelihood.any(0)]
        beliefs = normalised(likelihood * problem.prior[:, None], 0)
    else:
        draws = draw(problem, chosen, min(DRAWS, LISTED // states), seed)
        likelihood, beliefs = normalised(draws.rows == np.arange(states)[:, None]), draws.posterior
    actions, seen = best_actions(problem, beliefs), problem.seen(chosen)
    clt = _approximate(problem, seen), _normal(problem, seen)
    return Landings(problem, chosen, likelihood, beliefs, actions, exact, *clt)


def _approximate(problem: Problem, seen: tuple[str, ...]) -> dict[str, Array]:
    """With two states the CLT methods are the same."""
    methods = ("clt", "clt-joint") if len(problem.prior) > 2 else ("clt",)
    with suppress(TooLargeError):
        return {method: action_probabilities(problem, seen, method) for method in methods}
    return {}


def _normal(problem: Problem, seen: tuple[str, ...]) -> Array | None:
    with suppress(TooLargeError):
        for part in log_odds_normals(problem, seen) if len(problem.prior) == 2 else ():
            if len(part.rows) == 2:
                mean = part.mean[0, :, 0] + log_odds(problem.prior)
                return np.column_stack([part.mass[0], mean, np.sqrt(part.covariance[0, :, 0, 0])])
    return None


def _totals(cells: np.ndarray, weights: Array, size: int) -> Array:
    """Each row of weights added up by cell."""
    return np.array([np.bincount(cells, row, size) for row in weights], float)


def log_odds(beliefs: Array) -> Array:
    """Of the first row against the second."""
    return np.log(beliefs[0]) - np.log(beliefs[1])
