"""The answer at a glance: what to do with no sensor, and what each sensor is worth alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from voi_core.errors import TooLargeError
from voi_core.progress import Deadline, stage
from voi_core.value.question import Question
from voi_core.value.result import Options, Value
from voi_core.value.staged import solution_with
from voi_core.value.valuing import value_of
from voi_ui.text import amount, names, number

SECONDS = 6.0
"""The time shared among values that cannot be exact."""


@dataclass(frozen=True)
class Overview:
    """`action` is the best one at `decision` with no sensor, or None where that depends on what is `seen` there.

    `meu` is None, and `action` too, when the diagram is too wide to solve. `alone` values each sensor by itself.
    `last` is false when another open decision follows.
    """

    decision: str
    action: str | None
    seen: tuple[str, ...]
    meu: float | None
    evpi: float
    alone: tuple[Value, ...]
    last: bool

    @property
    def exact(self) -> bool:
        return all(value.guarantee == "exact" for value in self.alone)

    def baseline(self, unit: str) -> str:
        """The decision with no sensor, in words."""
        if self.meu is None:
            return "This diagram is too wide to solve exactly, so its values are intervals."
        if self.action is None:
            return f"With no sensor, the best action at {self.decision} depends on {names(self.seen, 3)}."
        return f"With no sensor, the best action at {self.decision} is “{self.action}”, worth {amount(self.meu, unit)}."

    def verdict(self, unit: str) -> str:
        """Whether a single sensor pays, in words."""
        if self.evpi == 0 and self.last:
            return "No information can improve on that."
        if self.evpi == 0:
            return f"Nothing read before {self.decision} can improve on that. Policy shows if a later reading pays."
        if not self.alone:
            return f"Perfect information would add {amount(self.evpi, unit)}."
        best = max(self.alone, key=lambda value: value.lower - value.cost)
        pays = best.lower > best.cost
        if not pays and any(value.upper > value.cost for value in self.alone):
            return "The intervals are too wide to say whether a sensor pays."
        if len(self.alone) == 1:
            return f"{best.sensors[0]} is {terms(best, unit)}, so it {'pays' if pays else 'does not pay'}."
        if pays:
            return f"The best single sensor, {best.sensors[0]}, is {terms(best, unit)}."
        return "No sensor pays alone, but several together may."


def terms(value: Value, unit: str) -> str:
    """`worth 12.5 and costs 10`, with the interval or `about` where the value is not exact."""
    worth = f"{'about ' * (value.guarantee == 'none')}{amount(value.value, unit)}"
    if value.lower < value.upper:
        worth = f"{number(value.lower)} to {amount(value.upper, unit)}"
    return f"worth {worth} and costs {amount(value.cost, unit)}"


def overview(question: Question, sensors: Sequence[str] | None = None) -> Overview:
    """For a question with an open decision, and these sensors (None: all on offer)."""
    deadline, sensors = Deadline(SECONDS), question.check(sensors)
    baseline = value_of(question, (), options=Options(time_limit=SECONDS / 2))
    alone = []
    for i, sensor in enumerate(sensors):
        with stage(i / len(sensors), (i + 1) / len(sensors), sensor):
            alone.append(value_of(question, [sensor], options=Options(time_limit=deadline.left / (len(sensors) - i))))
    evpi = min(value.evpi for value in (baseline, *alone))
    last = question.before in question.situation.model.decisions[-1:]
    return Overview(str(question.before), *_without_sensors(question), evpi, tuple(alone), last)


def _without_sensors(question: Question) -> tuple[str | None, tuple[str, ...], float | None]:
    if problem := question.problem:
        return None if problem.base > 0 else problem.actions[problem.best], problem.known, problem.meu
    try:
        solution = solution_with(question, ())
        rule = solution.policy.as_table(str(question.before)).trimmed()
    except TooLargeError:
        return None, (), None
    return None if rule.observes else solution.policy.action(rule.decision), rule.observes, solution.meu
