"""Every method on one set of sensors: values, errors against the best answer, times, and refusals."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from voi_core.analysis.structures import SENSORS, STRUCTURES, random_case
from voi_core.arguments import as_list
from voi_core.errors import QuestionError, TooLargeError
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.progress import stage
from voi_core.value.question import Question, ask
from voi_core.value.result import Options, Value
from voi_core.value.valuing import METHODS, check_method, value_of

if TYPE_CHECKING:
    import pandas as pd

ROUND_OFF = 1e-9
"""A difference below this share of EVPI counts as none."""

_COLUMNS = ("method", "value", "lower", "upper", "guarantee", "error", "relative_error", "seconds", "cost", "net")


@dataclass(frozen=True)
class MethodComparison:
    """Each method's answer, or its reason for giving none."""

    sensors: tuple[str, ...]
    values: dict[str, Value]
    refusals: dict[str, str]

    @property
    def reference(self) -> Value | None:
        """What errors are measured against: the exact value, or else the answer with the narrowest interval."""
        guaranteed = [value for value in self.values.values() if value.guarantee != "none"]
        return min(guaranteed, key=lambda value: (value.guarantee != "exact", value.upper - value.lower), default=None)

    def error(self, method: str) -> float:
        """The method's value less the reference's; NaN without a reference."""
        if (reference := self.reference) is None:
            return math.nan
        error = self.values[method].value - reference.value
        return error if abs(error) > ROUND_OFF * reference.evpi else 0.0

    def relative_error(self, method: str) -> float:
        """The error as a share of the reference; NaN if that may be 0."""
        reference = self.reference
        return self.error(method) / reference.value if reference and reference.lower > 0 else math.nan

    def flags(self, method: str) -> list[str]:
        """What is known to be wrong with an answer, in words."""
        own = self.values[method]
        slack = ROUND_OFF * own.evpi
        flags = ["below 0"] if own.value < -slack else ["above EVPI"] if own.value > own.evpi + slack else []
        apart = {
            other.method: other.guarantee
            for other in self.values.values()
            if own.upper < other.lower - slack or own.lower > other.upper + slack
        }
        missed = [name for name, guarantee in apart.items() if guarantee in ("certified", "statistical")]
        if own.guarantee == "none" and missed:
            flags.append(f"outside the {' and '.join(sorted(missed))} interval{'s' * (len(missed) > 1)}")
        if own.guarantee == "statistical" and {"exact", "certified"} & set(apart.values()):
            flags.append("a miss, as 1 in 20 such intervals may be")
        return flags

    def to_frame(self) -> "pd.DataFrame":
        """A row for each method. One that refused has only its `note`."""
        import pandas as pd

        rows = [
            vars(value)
            | {"method": method, "error": self.error(method), "relative_error": self.relative_error(method)}
            | {"flags": "; ".join(self.flags(method)), "note": value.reason}
            for method, value in self.values.items()
        ]
        rows += [{"method": method, "guarantee": "refused", "note": why} for method, why in self.refusals.items()]
        return pd.DataFrame(rows, columns=[*_COLUMNS, "flags", "note"]).fillna({"flags": ""})


def compare_methods(
    model: Model,
    sensors: Iterable[str] | None,
    methods: Iterable[str] = METHODS,
    *,
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
    so_far: Callable[[MethodComparison], object] | None = None,
) -> MethodComparison:
    """Value one set by each method in turn, each within `time_limit`. `so_far` gets the comparison after each one."""
    question, options, chosen = ask(model, before, evidence), Options(tolerance, time_limit, seed), checked(methods)
    found = MethodComparison(question.check(sensors), {}, {})
    for i, method in enumerate(chosen):
        with stage(i / len(chosen), (i + 1) / len(chosen), method):
            try:
                value = timed_value(question, found.sensors, method, options)
                found = MethodComparison(found.sensors, found.values | {method: value}, found.refusals)
            except (QuestionError, TooLargeError) as error:
                found = MethodComparison(found.sensors, found.values, found.refusals | {method: str(error)})
        if so_far:
            so_far(found)
    return found


def checked(methods: Iterable[str]) -> tuple[str, ...]:
    """The named methods, each once."""
    named = as_list(methods, "methods")
    for method in named:
        check_method(method)
    return tuple(dict.fromkeys(named))


def timed_value(question: Question, sensors: Iterable[str], method: str, options: Options) -> Value:
    """`value_of`, with the costs that all methods share or pay only once kept off its clock."""
    if question.problem is None:  # Solved diagrams are remembered by situation, which would favour later methods.
        question = replace(question, situation=replace(question.situation))
    else:
        _warm_up(method, min(max(len(question.problem.prior), 2), 4))
    return value_of(question, sensors, method, options)


@cache
def _warm_up(method: str, states: int) -> None:
    """A first call imports parts of SciPy, which takes far longer than a small job."""
    model = random_case(len(STRUCTURES) - 1, states, np.random.default_rng(0))
    with suppress(QuestionError, TooLargeError):
        value_of(ask(model), SENSORS[:4], method, Options(tolerance=0.1))
