"""Probabilistic sensitivity: all the numbers are drawn together, many times, and every set is valued in each draw.

Each row of a probability table is Dirichlet, with the row as its mean and a sample size as its weight. Zeros stay zero.
Utilities and costs are uniform over their ranges. Draw i depends only on the model, the seed and i.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np

from voi_core.analysis.cases import Cases
from voi_core.analysis.contenders import Basis, Settings, options_of, question_of, set_up
from voi_core.analysis.parameters import SPREAD, Parameter, parameters, resolve
from voi_core.analysis.study import Sensors
from voi_core.arguments import whole_number
from voi_core.errors import QuestionError
from voi_core.model.diagram import Model
from voi_core.model.parts import Array, number
from voi_core.progress import stage

if TYPE_CHECKING:
    import pandas as pd

SampleSize = float | Mapping[str, float] | None

SAMPLE_SIZE = 100
MAX_DRAWS = 100_000
_SCOUTED = 6


@dataclass(frozen=True, eq=False)
class Sampler:
    """`weights` holds the Dirichlet weights of each uncertain table; a row of zeros there is certain."""

    model: Model
    weights: Mapping[str, Array]
    ranged: Sequence[Parameter]
    seed: int

    def __call__(self, draws: Sequence[int]) -> Cases:
        cases = Cases(self.model, len(draws))
        weights = np.concatenate([np.empty(0), *(table.ravel() for table in self.weights.values())])
        logs, shares = np.empty((len(draws), len(weights))), np.empty((len(draws), len(self.ranged)))
        rate = 1 / np.maximum(weights, 1e-300)
        for row, draw in enumerate(draws):
            # Gamma(w) = Gamma(w + 1) · U^(1/w), kept as a logarithm because it underflows for small w.
            rng = np.random.default_rng([self.seed, draw])
            logs[row] = np.log(rng.standard_gamma(weights + 1)) - rng.standard_exponential(len(weights)) * rate
            shares[row] = rng.random(len(self.ranged))
        start = 0
        for name, table in self.weights.items():
            drawn = logs[:, start : start + table.size].reshape(-1, *table.shape)
            drawn = np.exp(drawn - drawn.max(-1, keepdims=True))
            rows = drawn / drawn.sum(-1, keepdims=True)
            cases.tables[name] = np.where(table.any(-1, keepdims=True), rows, self.model[name].table)
            start += table.size
        for parameter, share in zip(self.ranged, shares.T, strict=True):
            parameter.write(cases, slice(None), parameter.low + share * (parameter.high - parameter.low))
        return cases


@dataclass(frozen=True)
class Contender:
    """A set is the best in the share `wins` of the draws. Its `regret` is how far it is behind the best, on average."""

    sensors: Sensors
    wins: float
    net: float
    regret: float


@dataclass(frozen=True)
class Uncertainty:
    """`values` and `nets` are those of `basis.sensors` in each draw, and `value` and `net` in the model as it is.

    `interval` holds the middle 95% of the values, and `pays` is the share of draws with a net value above 0.
    `contenders` are the sets that ever win and the one under study, by highest mean net value. `sensors` gives how
    often each is in the best set, and `actions` how often each is the best without sensors. `from_counts` are the nodes
    whose uncertainty came from their counts.
    """

    basis: Basis
    value: float
    net: float
    mean: float
    deviation: float
    interval: tuple[float, float]
    pays: float
    contenders: tuple[Contender, ...]
    sensors: dict[str, float]
    actions: dict[str, float]
    from_counts: tuple[str, ...]
    values: Array
    nets: Array
    best_sets: tuple[Sensors | None, ...]

    def table(self) -> "pd.DataFrame":
        """A row for each draw."""
        import pandas as pd

        return pd.DataFrame({"value": self.values, "net": self.nets, "best_set": self.best_sets})


def uncertainty(
    model: Model,
    sensors: Iterable[str] | None = None,
    *,
    draws: int = 1000,
    sample_size: SampleSize = SAMPLE_SIZE,
    spread: float = SPREAD,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    **settings: Unpack[Settings],
) -> Uncertainty:
    """The spread of the value of `sensors` (None: the best set), and how often each set wins.

    `sample_size` is the number of cases that each row is worth, for the nodes without counts; None makes them certain.
    As {node: size} it applies to those nodes, counts or not. Utilities and costs vary by `spread` (see `parameters`)
    unless `ranges` gives {label: (low, high)} for them.
    """
    question_of(model, settings)
    whole_number(draws, "draws", 2, MAX_DRAWS)
    sampler = make_sampler(model, sample_size, spread, ranges, options_of(settings).seed)
    with stage(0, 0.1):
        study, basis = set_up(model, sensors, [], sampler(range(_SCOUTED)), settings)
    study.check_size(draws, draws)
    with stage(0.1, 1):
        outcomes = study.over(sampler, range(draws), "Valuing the draws", settings.get("executor"))
    column, now = study.sets.index(basis.sensors), study.at([()], "Valuing the model as it is")
    winners = study.winners(outcomes)
    if not (possible := winners >= 0).any():
        raise QuestionError("The evidence cannot happen in any draw. Use a larger sample size.")
    kept = outcomes[np.flatnonzero(possible).tolist()]
    wins = np.bincount(winners[possible], minlength=len(study.sets)) / possible.sum()
    values, means, best = kept.value[:, column], kept.net.mean(0), float(study.scores(kept).max(1).mean())
    shown = [i for i in np.argsort(-means, kind="stable") if wins[i] or i == column or means[i] == means.max()]
    low, high = np.quantile(values, [0.025, 0.975]).tolist()
    stated = sample_size if isinstance(sample_size, Mapping) else {}
    return Uncertainty(
        basis.after(outcomes),
        float(now.value[0, column]),
        float(now.net[0, column]),
        float(values.mean()),
        float(values.std()),
        (low, high),
        float((kept.net[:, column] > 0).mean()),
        tuple(Contender(study.sets[i], float(wins[i]), float(means[i]), best - float(means[i])) for i in shown),
        _shares((name for i in winners[possible] for name in study.sets[i]), len(values)),
        _shares(kept.action, len(values)),
        tuple(node.name for node in model.nodes if node.counts is not None and node.name not in stated),
        outcomes.value[:, column],
        outcomes.net[:, column],
        tuple(None if i < 0 else study.sets[i] for i in winners),
    )


def _shares(names: Iterable[str], draws: int) -> dict[str, float]:
    return {name: times / draws for name, times in Counter(names).most_common()}


def make_sampler(
    model: Model,
    sample_size: SampleSize = SAMPLE_SIZE,
    spread: float = SPREAD,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    seed: int = 0,
) -> Sampler:
    """What `uncertainty` draws from: `make_sampler(model)([i]).edited(0)` is the model of draw i."""
    stated = dict(sample_size) if isinstance(sample_size, Mapping) else {}
    usual = None if isinstance(sample_size, Mapping) else sample_size
    for name in stated:
        if model[name].kind != "chance":
            raise QuestionError(f"'{name}' is not a chance node, so it has no sample size.")
    for size in [*stated.values(), *([] if usual is None else [usual])]:
        if number(size, "sample_size") <= 0:
            raise QuestionError(f"sample_size must be above 0, not {size:g}.")
    weights = {}
    for node in model.of_kind("chance"):
        cases = np.array(stated.get(node.name, usual or 0.0))
        if node.counts is not None and node.name not in stated:
            cases = np.where((totals := node.counts.sum(-1, keepdims=True)) > 0, totals, cases)
        if cases.any():
            weights[node.name] = node.table * cases
    ranged = {p.label: p for p in parameters(model, None, ("utility", "cost"), spread)}
    for parameter in resolve(model, ranges or {}):
        if parameter.kind not in ("utility", "cost", "risk"):
            raise QuestionError(f"{parameter.label} takes a sample size, not a range.")
        ranged[parameter.label] = parameter
    return Sampler(model, weights, list(ranged.values()), seed)
