"""How likely each action is under each hypothesis, once the sensors are read."""

from collections.abc import Iterable

import numpy as np

from voi_core.errors import TooLargeError
from voi_core.model.diagram import count
from voi_core.model.parts import Array
from voi_core.progress import report
from voi_core.value.clt import clt_actions
from voi_core.value.exact import ExactPlan, plan_exact
from voi_core.value.problem import TIE, Problem
from voi_core.value.sampling import draw

MAX_READINGS = 2**26
_PROMPT_READINGS = 2**23
_DRAWS = 2**16


def action_probabilities(problem: Problem, sensors: Iterable[str], method: str = "auto", seed: int = 0) -> Array:
    """p(action | t), a row for each t: by the CLT methods, by `sampled`, or exactly, which `auto` does where prompt."""
    seen = problem.seen(sensors)
    if method in ("clt", "clt-joint"):
        return clt_actions(problem, seen, method)[0]
    plan = plan_exact(problem, seen)
    if method == "exact" and (plan.readings > MAX_READINGS or plan.seconds == np.inf):
        raise TooLargeError(
            f"Exact action probabilities take up to {MAX_READINGS:,} joint readings, not {count(plan.readings)}."
        )
    if method == "exact" or (method != "sampled" and plan.readings <= _PROMPT_READINGS and plan.seconds < 1):
        return _counted(plan)
    draws = draw(problem, seen, _DRAWS, seed)
    taken = np.zeros(problem.weights.shape)
    np.add.at(taken, (draws.rows, best_actions(problem, draws.posterior)), 1)
    return taken / taken.sum(1, keepdims=True)


def best_actions(problem: Problem, beliefs: Array) -> np.ndarray:
    """The action for each column of beliefs. A tie goes to the best without the sensors, then to the first listed."""
    return _first_best(problem, problem.advantage, beliefs)


def _first_best(problem: Problem, weights: Array, columns: Array) -> np.ndarray:
    order = problem.preference
    scores, slack = weights.T[order] @ columns, TIE * np.abs(weights.T[order]) @ columns
    return order[(scores + slack >= (scores - slack).max(0)).argmax(0)]


def _counted(plan: ExactPlan) -> Array:
    separation, (a, b) = plan.separation, plan.tables()
    taken = np.zeros(separation.weights.shape)
    step = max(1, 2**15 // b.shape[1])
    for start in range(0, a.shape[1], step):
        report(start / a.shape[1], "Counting actions")
        block = (a[:, start : start + step, None] * b[:, None]).reshape(len(a), -1)
        actions = _first_best(separation.problem, separation.weights, block)
        taken += block @ (actions[:, None] == np.arange(len(separation.problem.actions)))
    return separation.given_hypothesis @ taken if separation.cut else taken
