"""Errors and times of the methods over many sets of sensors, as Liao and Ji's Figs. 9 and 11 show them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from typing import TypeVar

import numpy as np
import pandas as pd

from voi_core.analysis.comparison import ROUND_OFF, checked, timed_value
from voi_core.errors import QuestionError, TooLargeError
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.progress import report, stage
from voi_core.selection.sweeps import sweep_of
from voi_core.value.question import Question, ask
from voi_core.value.result import Options

Item = TypeVar("Item")

APPROXIMATE = ("clt", "clt-joint", "certified", "sampled")

TIMED_SIZES = 12
TIMED_SETS = 3
SLOW_SECONDS = 0.5
"""A method is timed on no larger sets once one has taken this long."""

_TRIAL = ["method", "sensors", "size", "value", "lower", "upper", "guarantee", "evpi"]


@dataclass(frozen=True, eq=False)
class SubsetComparison:
    """`reference` is the sweep by `auto`, and `sweeps` has the same sets by each other method.

    `times` has the median `seconds` of single calls by `method` and `size`: a sweep shares work between its sets, so
    its own times would not show how a method grows.
    """

    reference: pd.DataFrame
    sweeps: dict[str, pd.DataFrame]
    refusals: dict[str, str]
    times: pd.DataFrame

    @property
    def exact(self) -> bool:
        return bool((self.reference["guarantee"] == "exact").all())

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each method and set, with its errors."""
        truths = {"truth": self.reference["value"], "truth_lower": self.reference["lower"]}
        parts = [frame[_TRIAL].assign(method=method, **truths) for method, frame in self.sweeps.items()]
        return with_errors(pd.concat(parts or [self.reference[_TRIAL].assign(**truths)[:0]], ignore_index=True))

    @cached_property
    def by_size(self) -> pd.DataFrame:
        """Errors and times for each method and set size."""
        errors = summarise(self.trials.query("size > 0"), ["method", "size"])
        return errors.merge(self.times, "outer", ["method", "size"])

    def to_frame(self) -> pd.DataFrame:
        """A row for each set: the reference, then each method's value, interval if it has one, and error."""
        table = self.reference[["sensors", "size", "value", "cost", "net", "lower", "upper", "guarantee"]].copy()
        for method, trials in self.trials.groupby("method", sort=False):
            ends = ["lower", "upper"] if method in ("certified", "sampled") else []
            table[method] = trials["value"].to_numpy()
            for column in (*ends, "error"):
                table[f"{method} {column}"] = trials[column].to_numpy()
        return table


def compare_subsets(
    model: Model,
    sensors: Iterable[str] | None = None,
    methods: Iterable[str] = ("clt", "clt-joint"),
    sizes: Iterable[int] | None = None,
    sample: int | None = None,
    *,
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
) -> SubsetComparison:
    """Sweep the same subsets by `auto` and by each method. `sizes` and `sample` narrow them as in `sweep`."""
    question, options, chosen = ask(model, before, evidence), Options(tolerance, time_limit, seed), checked(methods)
    names, sizes = question.check(sensors), list(sizes) if isinstance(sizes, Iterator) else sizes
    step = 1 / (len(chosen) + 2)
    with stage(0, step, "the best answer for each set"):
        reference = sweep_of(question, names, "auto", sizes, sample, options)
    sweeps, refusals = {}, {}
    for i, method in enumerate(chosen, 1):
        with stage(i * step, (i + 1) * step, method):
            try:
                sweeps[method] = sweep_of(question, names, method, sizes, sample, options)
            except (QuestionError, TooLargeError) as error:
                refusals[method] = str(error)
    timed = ["exact", *sweeps] if (reference["guarantee"] == "exact").all() else ["exact", "auto", *sweeps]
    with stage(1 - step, 1, "timing single sets"):
        times = _times(question, list(reference["sensors"]), checked(timed), options)
    return SubsetComparison(reference, sweeps, refusals, times)


def with_errors(trials: pd.DataFrame) -> pd.DataFrame:
    """Add each `value`'s `error` against `truth`, and its size as a share of the truth and of `evpi`.

    As in the paper, there is no relative error where the truth is 0, or may be: `truth_lower` tells.
    """
    slack = ROUND_OFF * trials["evpi"]
    error = trials["value"] - trials["truth"]
    error = error.where(error.abs() > slack, 0.0)
    return trials.assign(
        error=error,
        relative_error=error.abs() / trials["truth"].where(trials["truth_lower"] > slack),
        evpi_error=error.abs() / trials["evpi"].where(trials["evpi"] > 0),
        out_of_range=(trials["value"] < -slack) | (trials["value"] > trials["evpi"] + slack),
    )


def summarise(trials: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Errors averaged over trials that agree on the columns `by`, with their times and distances if they have any."""
    extras = {"seconds": ("seconds", "median"), "distance": ("distance", "mean")}
    return trials.groupby(list(by), sort=False, as_index=False).agg(
        sets=("value", "size"),
        mean_error=("relative_error", "mean"),
        median_error=("relative_error", "median"),
        evpi_error=("evpi_error", "mean"),
        out_of_range=("out_of_range", "sum"),
        **{name: how for name, how in extras.items() if name in trials},
    )


def _times(
    question: Question, sets: Sequence[tuple[str, ...]], methods: Sequence[str], options: Options
) -> pd.DataFrame:
    by_size: dict[int, list[tuple[str, ...]]] = {}
    for chosen in filter(None, sets):
        by_size.setdefault(len(chosen), []).append(chosen)
    timed = _spread(sorted(by_size), TIMED_SIZES)
    options = replace(options, time_limit=min(options.time_limit, 4 * SLOW_SECONDS))
    rows = []
    for i, method in enumerate(methods):
        for j, size in enumerate(timed):
            report((i + j / len(timed)) / len(methods), "")
            seconds = _median_time(question, _spread(by_size[size], TIMED_SETS), method, options)
            if seconds < options.time_limit:
                rows.append((method, size, seconds))
            if seconds > SLOW_SECONDS:
                break
    return pd.DataFrame(rows, columns=["method", "size", "seconds"]).astype({"size": int, "seconds": float})


def _median_time(question: Question, sets: Sequence[tuple[str, ...]], method: str, options: Options) -> float:
    """Infinite if the method refuses."""
    seconds: list[float] = []
    try:
        for chosen in islice(cycle(sets), TIMED_SETS):
            if sum(seconds) < SLOW_SECONDS / 10:
                seconds.append(timed_value(question, chosen, method, options).seconds)
    except (QuestionError, TooLargeError):
        return math.inf
    return float(np.median(seconds))


def _spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many items, evenly spaced from the first to the last."""
    return [items[i] for i in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]
