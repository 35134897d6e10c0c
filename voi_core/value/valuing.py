"""The value of one sensor set, by the method asked for."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from voi_core.errors import QuestionError, TooLargeError, listing
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.value.auto import auto
from voi_core.value.exact import exact
from voi_core.value.question import Question, ask
from voi_core.value.result import Estimate, Options, Value

CLT_METHODS = ("clt", "clt-joint")
METHODS = ("auto", "exact", "certified", "sampled", *CLT_METHODS)

_MANY_STATES = 512
"""A joint hypothesis larger than this is often quicker to take one utility at a time."""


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
    if guarantee == "none" and not -1e-9 * evpi <= value <= (1 + 1e-9) * evpi:
        notices.append(f"This estimate is {'below 0' if value < 0 else 'above EVPI'}, which no true value can be.")
    return Value(
        sensors, value, lower, upper, guarantee, method, evpi, cost, value - cost, seconds, reason, (*notices,)
    )


def _estimate(question: Question, sensors: Sequence[str], method: str, options: Options) -> Estimate:
    """A method's module is imported when it is first used, which keeps a small exact job quick to start."""
    if question.before is None:
        return Estimate(0.0, 0.0, 0.0, "exact", "exact", 0.0, "The evidence fixes the decision.")
    if question.problem is None and method not in CLT_METHODS:
        return _unreduced(question, sensors, method, options)
    problem = question.require_problem(f"The method {method}")
    if not sensors or not problem.evpi:
        why = "Nothing new is read." if problem.evpi else "No information can change the best action: EVPI is 0."
        return Estimate(0.0, 0.0, 0.0, "exact", "exact" if method == "auto" else method, problem.evpi, why)
    if method in CLT_METHODS:
        from voi_core.value.clt import clt

        return clt(problem, sensors, method)
    if method == "certified":
        from voi_core.value.certified import certified

        return certified(problem, sensors, options)
    if method == "sampled":
        from voi_core.value.sampled import sampled

        return sampled(problem, sensors, options)
    if len(problem.prior) > _MANY_STATES and (solved := _solved(question, sensors, options)):
        return solved
    return (exact if method == "exact" else auto)(problem, sensors, options)


def _unreduced(question: Question, sensors: Sequence[str], method: str, options: Options) -> Estimate:
    """Solve the whole diagram with and without the sensors; one decision too wide for that is sampled."""
    from voi_core.value.staged import staged

    several = len(question.situation.model.decisions) > 1
    if several or question.model.risk_tolerance is not None or method in ("exact", "certified"):
        return staged(question, sensors, method, options)
    from voi_core.value.wide import sampled_wide

    solved = _solved(question, sensors, options) if method == "auto" or not sensors else None
    return solved or sampled_wide(question, sensors, options)


def _solved(question: Question, sensors: Sequence[str], options: Options) -> Estimate | None:
    """The exact value by eliminating each utility on its own, if that is prompt."""
    from voi_core.value.staged import staged

    try:
        return staged(question, sensors, "exact", replace(options, time_limit=options.time_limit / 4))
    except TooLargeError:
        return None
