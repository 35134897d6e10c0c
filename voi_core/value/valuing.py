"""The value of one sensor set, by the method asked for."""

import time
from collections.abc import Iterable, Sequence

from voi_core.errors import QuestionError, listing
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.value.exact import exact
from voi_core.value.question import Question, ask
from voi_core.value.result import Estimate, Options, Value

METHODS = ("auto", "exact", "certified", "sampled", "clt", "clt-joint")


def value_of_information(
    model: Model,
    sensors: Iterable[str] | None,
    method: str = "auto",
    *,
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
) -> Value:
    """What it is worth to read `sensors` (None: all on offer) ahead of the decision `before`, given the evidence."""
    return value_of(ask(model, before, evidence), sensors, method, Options(tolerance, time_limit, seed))


def value_of(
    question: Question, sensors: Iterable[str] | None, method: str = "auto", options: Options | None = None
) -> Value:
    """`value_of_information` for a compiled question."""
    start = time.perf_counter()
    check_method(method)
    chosen = question.check(sensors)
    estimate = _estimate(question, question.fresh(chosen), method, options or Options())
    return as_value(question, chosen, estimate, time.perf_counter() - start)


def check_method(method: str) -> None:
    if not isinstance(method, str) or method not in METHODS:
        raise QuestionError(f"There is no method {method!r:.40}. The methods are {listing(METHODS)}.")


def as_value(question: Question, sensors: tuple[str, ...], estimate: Estimate, seconds: float) -> Value:
    cost = question.cost(sensors)
    notices = [question.model.order_notice] if question.model.order_notice else []
    value, lower, upper, guarantee, method, evpi, reason = estimate
    return Value(
        sensors, value, lower, upper, guarantee, method, evpi, cost, value - cost, seconds, reason, (*notices,)
    )


def _estimate(question: Question, sensors: Sequence[str], method: str, options: Options) -> Estimate:
    if question.before is None:
        return Estimate(0.0, 0.0, 0.0, "exact", "exact", 0.0, "The evidence fixes the decision.")
    if question.problem is None:
        from voi_core.value.staged import staged

        return staged(question, sensors, method, options)
    return exact(question.problem, sensors, options)
