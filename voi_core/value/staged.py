"""The value of information with several open decisions: the MEU with the sensors, less the MEU without.

Each MEU is exact when that fits the time, and an interval from the bounds otherwise. They are remembered for as long
as the question lives, so a sweep or a search solves the baseline once.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from voi_core.errors import TooLargeError
from voi_core.inference.situation import Situation
from voi_core.model.diagram import Model
from voi_core.multistage.policy import Policy
from voi_core.multistage.solving import Solution, optimum, solve_situation
from voi_core.multistage.stages import INSTANT, TIE, Diagram, requisite_observations
from voi_core.progress import Deadline, stage
from voi_core.value.exact import ALWAYS_ALLOWED
from voi_core.value.question import Question, ask
from voi_core.value.result import Estimate, Guarantee, Options


class _Meu(NamedTuple):
    """An MEU less the diagram's offset. `found` is the worth of the best policy found, in the `seconds` allowed."""

    found: float
    lower: float
    upper: float
    guarantee: Guarantee
    seconds: float = math.inf


_Key = tuple[str | None, frozenset[str]]
"""A decision, and the sensors read ahead of it."""


@dataclass
class _Memory:
    """What is known about one situation. A bound is also keyed by whether it may be simulated, and by its seed."""

    diagram: Diagram
    solved: dict[_Key, _Meu] = field(default_factory=dict)
    bounded: dict[tuple[_Key, bool, int], _Meu] = field(default_factory=dict)


_memories: WeakKeyDictionary[Situation, _Memory] = WeakKeyDictionary()


def observing(model: Model, sensors: Iterable[str] | None, before: str | None = None) -> Model:
    """The model in which the sensors (None: all on offer) are read ahead of a decision, by default the first."""
    question = ask(model, before)
    return informed(question, question.check(sensors)).model


def informed(question: Question, sensors: Iterable[str]) -> Situation:
    """The question's situation with the sensors read ahead of its decision."""
    situation, fresh = question.situation, question.fresh(sensors)
    if question.before is None or not fresh:
        return situation
    decision = situation.model[question.before]
    return replace(situation, model=situation.model.with_nodes(replace(decision, parents=(*decision.parents, *fresh))))


def solution_with(question: Question, sensors: Iterable[str]) -> Solution:
    """The best policy when the sensors are read, with its value before their cost."""
    return solve_situation(informed(question, question.check(sensors)), question.model.order_notice)


def policy_for(question: Question, sensors: Iterable[str], time_limit: float = 10) -> Policy:
    """The best policy when the sensors are read or, if that does not fit the time, a good one."""
    from voi_core.multistage.lower import lower_bound

    return lower_bound(informed(question, question.check(sensors)), Deadline(time_limit)).policy


def staged(question: Question, sensors: Sequence[str], method: str, options: Options) -> Estimate:
    """The value of sensors that can be read and are not known anyway.

    The method `exact` refuses a solution that is too wide, or forecast to take longer than the time limit.
    """
    clock, own, simulated = Deadline(options.time_limit), options.planned or math.inf, method != "certified"
    most = max(options.time_limit, ALWAYS_ALLOWED)
    bounded = partial(_meu, question, simulated=simulated, seed=options.seed)
    with stage(0, 0.3):
        base = _solved(question, (), most) if method == "exact" else bounded((), 0.3 * clock.left, clock.left)
    irrelevant = not sensors or (base.guarantee != "exact" and not _can_matter(question, sensors))
    with stage(0.3, 0.8):
        if irrelevant:
            read = base
        elif method == "exact":
            read = _solved(question, sensors, most)
        else:
            read = bounded(sensors, min(0.7 * clock.left, own), min(clock.left, 2 * own))
    with stage(0.8, 1):
        perfect = bounded(_readable(question), min(0.15 * clock.seconds, clock.left), clock.left)
    evpi = _gain(question, perfect.upper, base.lower)
    note = "" if base.guarantee == perfect.guarantee == "exact" else " The EVPI is an upper bound."
    if irrelevant or (evpi == 0 and "none" not in (base.guarantee, read.guarantee)):
        return Estimate(0.0, 0.0, 0.0, "exact", "exact", evpi, f"No reading can change a decision.{note}")
    value, guarantees = min(_gain(question, read.found, base.found), evpi), {base.guarantee, read.guarantee}
    if guarantees == {"exact"}:
        return Estimate(value, value, value, "exact", "exact", evpi, f"Solved with and without the sensors.{note}")
    if "none" in guarantees:
        reason = "There are too many policies to search, so this is a difference of two local optima."
        return Estimate(value, value, value, "none", "policy updating", evpi, reason + note)
    upper = min(_gain(question, read.upper, base.lower), evpi)
    lower = min(_gain(question, read.lower, base.upper), upper)
    reason = (
        "An exact solution does not fit the time. The interval comes from bounds on the MEU with and without the "
        f"sensors, and the value from the best policies found.{note}"
    )
    guarantee: Guarantee = "statistical" if "statistical" in guarantees else "certified"
    return Estimate(min(max(value, lower), upper), lower, upper, guarantee, "bounds", evpi, reason)


def _readable(question: Question) -> tuple[str, ...]:
    chance = question.situation.model.of_kind("chance")
    return question.fresh(node.name for node in chance if node.name not in question.consequences)


def _memory(question: Question) -> _Memory:
    if question.situation not in _memories:
        _memories[question.situation] = _Memory(Diagram.of(question.situation))
    return _memories[question.situation]


def _diagram(question: Question, sensors: Sequence[str]) -> Diagram:
    diagram, before = _memory(question).diagram, question.before
    if before is None or not sensors:
        return diagram
    return replace(diagram, sees={**diagram.sees, before: (*diagram.sees[before], *sensors)})


def _gain(question: Question, after: float, before: float) -> float:
    """The rise from one MEU to another; 0 if there is none beyond rounding."""
    return after - before if after - before > TIE * (abs(before) + _memory(question).diagram.grain) / 100 else 0.0


def _can_matter(question: Question, sensors: Sequence[str]) -> bool:
    """False if the arcs alone show that no decision would look at the sensors."""
    diagram = _diagram(question, sensors)
    return diagram.limited or any(set(sensors).intersection(seen) for seen in requisite_observations(diagram).values())


def _key(question: Question, sensors: Sequence[str]) -> _Key:
    return question.before if sensors else None, frozenset(sensors)


def _solved(question: Question, sensors: Sequence[str], seconds: float) -> _Meu:
    """The exact MEU or, with limited memory, perhaps a local optimum. Refused if forecast to take longer."""
    solved, key = _memory(question).solved, _key(question, sensors)
    if key not in solved or solved[key].seconds < seconds / 2:
        value, _, proven = optimum(_diagram(question, sensors), seconds)
        solved[key] = _Meu(value, value, value, "exact") if proven else _Meu(value, value, math.inf, "none", seconds)
    return solved[key]


def _meu(question: Question, sensors: Sequence[str], seconds: float, most: float, simulated: bool, seed: int) -> _Meu:
    """Exact if that takes at `most` so long, and otherwise bounded in `seconds`."""
    memory, key, deadline = _memory(question), (_key(question, sensors), simulated, seed), Deadline(seconds)
    known = memory.solved.get(key[0])
    if known and known.guarantee == "exact":
        return known
    if key in memory.bounded and memory.bounded[key].seconds >= seconds / 2:
        return memory.bounded[key]
    with suppress(TooLargeError):
        if (exact := _solved(question, sensors, max(most, INSTANT))).guarantee == "exact":
            return exact
    from voi_core.multistage.bounds import bound_situation

    found = bound_situation(informed(question, sensors), deadline, seed=seed, simulated=simulated)
    estimate, lower, upper = (end - memory.diagram.offset for end in (found.estimate, found.lower, found.upper))
    memory.bounded[key] = _Meu(estimate, lower, upper, found.guarantee, seconds)
    return memory.bounded[key]
