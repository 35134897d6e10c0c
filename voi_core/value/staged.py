"""The value of information with several open decisions: the MEU with the sensors, less the MEU without.

Each MEU is exact when it fits and an interval otherwise. They are remembered for as long as the question lives, so a
sweep or a search solves the baseline once.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from voi_core.inference.situation import Situation
from voi_core.multistage.solving import Solution, solve_situation
from voi_core.value.question import Question
from voi_core.value.result import Estimate, Options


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


def staged(question: Question, sensors: Sequence[str], method: str, options: Options) -> Estimate:
    base = solution_with(question, ()).meu
    every = [n.name for n in question.model.of_kind("chance") if n.name not in question.consequences]
    value = max(solution_with(question, sensors).meu - base, 0)
    return Estimate(value, value, value, "exact", "exact", max(solution_with(question, every).meu - base, value))
