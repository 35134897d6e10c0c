"""The tornado: every parameter varied in turn, with all the others as they are."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np

from voi_core.analysis.breakevens import BreakEven, Line
from voi_core.analysis.contenders import Basis, Settings, question_of, set_up
from voi_core.analysis.parameters import KINDS, SPREAD, Parameter, parameters, resolve
from voi_core.analysis.sensitivity import follow
from voi_core.analysis.study import Sensors, Study
from voi_core.model.diagram import Model
from voi_core.progress import stage

if TYPE_CHECKING:
    import pandas as pd

SEARCHED_SLOWLY = 10
"""On the general route, changes of the best set are sought along this many of the longest bars."""


@dataclass(frozen=True)
class Span:
    """An amount at a range's `low` and `high` ends, and the `least` and `most` seen along it.

    A value peaks where the best action changes, which can be inside the range.
    """

    low: float
    high: float
    least: float
    most: float

    @property
    def swing(self) -> float:
        return float(np.nan_to_num(self.most - self.least))


@dataclass(frozen=True)
class Bar:
    """`regret` is the most that the best set gains over the set under study at the points valued along the range."""

    parameter: Parameter
    value: Span
    net: Span
    regret: float
    break_evens: tuple[BreakEven, ...]


@dataclass(frozen=True)
class Tornado:
    """`bars` are longest first by net value. The other fields are those of the model as it is.

    Changes of the best set were sought along the first `searched` bars, and those of the best action along all.
    """

    basis: Basis
    value: float
    net: float
    action: str
    best_set: Sensors
    bars: tuple[Bar, ...]
    searched: int

    @property
    def break_evens(self) -> list[BreakEven]:
        return [change for bar in self.bars for change in bar.break_evens]

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            (p.label, p.kind, p.base, p.low, p.high, v.low, v.high, n.low, n.high, n.least, n.most, regret, p.rule)
            for p, v, n, regret in ((bar.parameter, bar.value, bar.net, bar.regret) for bar in self.bars)
        ]
        amounts = ["value_low", "value_high", "net_low", "net_high", "net_least", "net_most", "regret"]
        return pd.DataFrame(rows, columns=["parameter", "kind", "base", "low", "high", *amounts, "rule"])


def tornado(
    model: Model,
    sensors: Iterable[str] | None = None,
    only: Sequence[str] | None = None,
    *,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    spread: float = SPREAD,
    kinds: Collection[str] = KINDS,
    **settings: Unpack[Settings],
) -> Tornado:
    """Vary each parameter in turn and follow `sensors` (None: the best set).

    All that `parameters` lists for these `kinds` and this `spread` are varied, or `only` those with the given labels.
    `ranges`, {label: (low, high)}, replaces the usual range of a parameter or adds one to the list.
    """
    question, executor = question_of(model, settings), settings.get("executor")
    with stage(0, 0.1):
        study, basis = set_up(model, sensors, [], [], settings)
    if only is None:
        competing = {
            name for rival in (study.sets if study.quick else [basis.sensors]) for name in question.fresh(rival)
        }
        varied = parameters(model, competing, kinds, spread)
    else:
        varied = resolve(model, only, spread)
    varied = list({p.label: p for p in [*varied, *resolve(model, ranges or {}, spread)]}.values())
    study, _ = set_up(model, basis.sensors, varied, [], settings | {"among": study.sets})
    column, now = study.sets.index(basis.sensors), study.at([()], "Valuing the model as it is")
    searched = len(varied) if study.quick else min(len(varied), SEARCHED_SLOWLY)
    grids = [(p, sorted({p.low, min(max(p.base, p.low), p.high), p.high})) for p in varied]
    study.check_size(3 * len(varied), 2 * sum(p.kind != "cost" for p in varied))
    with stage(0.1, 1):
        lines, changes = follow(study, basis.sensors, grids, executor, searched) if grids else ([], [])
    bars = [_bar(study, line, column, found) for line, found in zip(lines, changes, strict=True)]
    return Tornado(
        basis.after(now, *(line.outcomes for line in lines)),
        float(now.value[0, column]),
        float(now.net[0, column]),
        now.action[0],
        study.sets[study.winners(now)[0]],
        tuple(sorted(bars, key=lambda bar: -bar.net.swing)),
        searched,
    )


def _bar(study: Study, line: Line, column: int, changes: tuple[BreakEven, ...]) -> Bar:
    def span(amounts: np.ndarray) -> Span:
        return Span(*map(float, (amounts[0], amounts[-1], np.fmin.reduce(amounts), np.fmax.reduce(amounts))))

    value, net = line.outcomes.value[:, column], line.outcomes.net[:, column]
    regret = np.fmax.reduce(study.scores(line.outcomes).max(1) - net, initial=0)
    return Bar(line.parameter, span(value), span(net), float(regret), changes)
