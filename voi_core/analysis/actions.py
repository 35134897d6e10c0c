"""The best action without further sensors, in words."""

import math

import numpy as np

from voi_core.errors import TooLargeError
from voi_core.model.diagram import Model
from voi_core.multistage.policy import Rule
from voi_core.multistage.solving import solve_situation
from voi_core.value.question import Question

_LONGEST_RULE = 12


def best_action(question: Question) -> tuple[float, str]:
    """The MEU and the best action at the decision in question; NaN and `unknown` if it is too wide to solve."""
    try:
        solution = solve_situation(question.situation)
    except TooLargeError:
        return math.nan, "unknown"
    if question.before is None:
        return solution.meu, "fixed by the evidence"
    return solution.meu, rule_in_words(question.situation.model, solution.policy.as_table(question.before))


def rule_in_words(model: Model, rule: Rule) -> str:
    """An action's name, or `yes if Test = open, else no`. A long rule is named by what it looks at."""
    rule, actions = rule.trimmed(), model[rule.decision].states
    if rule.choice.size > _LONGEST_RULE:
        return f"depends on {', '.join(rule.observes)}"
    rows: dict[str, list[str]] = {}
    for row in np.ndindex(rule.choice.shape):
        seen = (f"{name} = {model[name].states[i]}" for name, i in zip(rule.observes, row, strict=True))
        rows.setdefault(actions[rule.choice[row]], []).append(" and ".join(seen))
    *rarer, usual = sorted(rows, key=lambda action: len(rows[action]))
    return ", else ".join([*(f"{action} if {' or '.join(rows[action])}" for action in rarer), usual])
