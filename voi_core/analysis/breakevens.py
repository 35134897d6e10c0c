"""Lines through one parameter each, and the points along them at which the answer changes.

Wherever two neighbouring points disagree, the gap is narrowed. Net values are piecewise linear in most parameters, so
the crossing of the two winners' chords is tried along with the middle, and usually closes the gap in a round or two.
All lines take each round together, as one batch.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from voi_core.analysis.parameters import Parameter
from voi_core.analysis.study import Outcomes, Sensors, Study
from voi_core.model.parts import Array
from voi_core.progress import stage

_PRECISION = {"action": 1e-9, "quick": 1e-6, "general": 1e-4}
"""How narrow a gap must become, at most, as a share of the parameter's range."""


@dataclass(frozen=True)
class BreakEven:
    """As `parameter` rises past `at`, the answer changes from `below` to `above`.

    `what` is `action` (the best action without sensors), `set` (the best set) or `pays` (the better of the set under
    study and no sensors).
    """

    parameter: str
    what: Literal["action", "set", "pays"]
    at: float
    below: str | Sensors
    above: str | Sensors


@dataclass(frozen=True)
class Line:
    """The outcomes at rising values of one parameter."""

    parameter: Parameter
    points: Array
    outcomes: Outcomes

    def of(self, study: Study, fewer: Study) -> "Line":
        """This line of `study`, cut down to the sets of a study of fewer."""
        columns, outcomes = [study.sets.index(chosen) for chosen in fewer.sets], self.outcomes
        return replace(
            self, outcomes=replace(outcomes, value=outcomes.value[:, columns], cost=outcomes.cost[:, columns])
        )


class _Probe(NamedTuple):
    """The answer at one point, None if the case cannot happen; for a set, its position and the scores of all sets."""

    at: float
    answer: Any
    scores: Array | None


def trace(
    study: Study, grids: Sequence[tuple[Parameter, Sequence[float]]], text: str, executor: Executor | None
) -> list[Line]:
    """The outcomes along each parameter's grid."""
    outcomes = study.at([((parameter, x),) for parameter, grid in grids for x in grid], text, executor)
    ends = np.cumsum([0, *(len(grid) for _, grid in grids)])
    return [Line(p, np.array(grid), outcomes[a:b]) for (p, grid), (a, b) in zip(grids, pairwise(ends), strict=True)]


def action_changes(study: Study, lines: Sequence[Line], executor: Executor | None) -> list[list[BreakEven]]:
    """For each line, where the best action changes."""

    def probes(line: Line) -> list[_Probe]:
        return [_Probe(x, action or None, None) for x, action in zip(line.points, line.outcomes.action, strict=True)]

    found = _narrow(study.only([]), lines, probes, _PRECISION["action"], executor)
    return [[BreakEven(line.parameter.label, "action", *change) for change in found[i]] for i, line in enumerate(lines)]


def set_changes(
    study: Study, lines: Sequence[Line], what: Literal["set", "pays"], executor: Executor | None
) -> list[list[BreakEven]]:
    """For each line, where the best of the study's sets changes."""

    def probes(line: Line) -> list[_Probe]:
        rows = zip(line.points, study.winners(line.outcomes).tolist(), study.scores(line.outcomes), strict=True)
        return [_Probe(x, None if best < 0 else best, scores) for x, best, scores in rows]

    found = _narrow(study, lines, probes, _PRECISION["quick" if study.quick else "general"], executor)
    return [
        [BreakEven(line.parameter.label, what, at, study.sets[a], study.sets[b]) for at, a, b in changes]
        for line, changes in zip(lines, found, strict=True)
    ]


def _narrow(
    study: Study,
    lines: Sequence[Line],
    probes: Callable[[Line], list[_Probe]],
    precision: float,
    executor: Executor | None,
) -> list[list[tuple[float, Any, Any]]]:
    steps = [partial(_step, line, precision) for line in lines]
    found: list[list[tuple[float, Any, Any]]] = [[] for _ in lines]
    runs, done = [(i, probes(line)) for i, line in enumerate(lines)], 0.0
    while True:
        gaps = []
        for i, run in runs:
            for a, b in pairwise(run):
                if a.answer == b.answer or a.answer is None or b.answer is None:
                    continue
                if b.at - a.at > 3 * steps[i](b.at):
                    gaps.append((i, a, b))
                else:
                    found[i].append((_crossing(a, b), a.answer, b.answer))
        if not gaps:
            return [_tidied(*parts) for parts in zip(found, lines, steps, strict=True)]
        with stage(done, done := (1 + 2 * done) / 3):
            grids = [(lines[i].parameter, _inside(a, b, steps[i])) for i, a, b in gaps]
            inner = trace(study, grids, "Finding break-even points", executor)
        runs = [(i, [a, *probes(line), b]) for (i, a, b), line in zip(gaps, inner, strict=True)]


def _step(line: Line, precision: float, x: float) -> float:
    """How finely to search near x. Close to a limit, as with a rare prior, the distance from it is the scale."""
    (least, most), base, span = line.parameter.limits, line.parameter.base, line.points[-1] - line.points[0]
    scale = max(min(x - least, most - x), min(base - least, most - base) or span)
    return float(max(precision * min(span, scale), 8 * np.spacing(abs(x))))


def _crossing(a: _Probe, b: _Probe) -> float:
    """Where the chords of the two winners cross, or failing that the middle."""
    if a.scores is not None and b.scores is not None:
        lead, lag = a.scores[a.answer] - a.scores[b.answer], b.scores[b.answer] - b.scores[a.answer]
        if 0 < lead + lag < math.inf:
            return float(a.at + (b.at - a.at) * np.clip(lead / (lead + lag), 0, 1))
    return float(a.at + b.at) / 2


def _inside(a: _Probe, b: _Probe, step_at: Callable[[float], float]) -> list[float]:
    guess, middle = _crossing(a, b), float(a.at + b.at) / 2
    step = step_at(guess)
    return sorted(x for x in ({middle} if guess == middle else {guess - step, middle, guess + step}) if a.at < x < b.at)


def _tidied(
    changes: list[tuple[float, Any, Any]], line: Line, step_at: Callable[[float], float]
) -> list[tuple[float, Any, Any]]:
    """In order, with changes at one place merged. A tie at the very end of the range is no change."""
    merged: list[tuple[float, Any, Any]] = []
    for at, below, above in sorted(changes, key=lambda change: change[0]):
        near = 3 * step_at(at)
        if merged and at - merged[-1][0] <= near:
            below = merged.pop()[1]
        if below != above and line.points[0] + near < at < line.points[-1] - near:
            merged.append((at, below, above))
    return merged
