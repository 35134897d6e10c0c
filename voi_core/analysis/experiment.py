"""Liao and Ji's two experiments, run on every method: random diagrams (their Fig. 9) and one model's subsets (Fig. 11).

Each returns trials: a table with a row for each set and method, which `accuracy.summarise` averages.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from voi_core.analysis.accuracy import with_errors
from voi_core.analysis.comparison import checked, timed_value
from voi_core.analysis.structures import SENSORS, STRUCTURES, random_case
from voi_core.arguments import whole_number
from voi_core.errors import QuestionError
from voi_core.model.diagram import Model
from voi_core.progress import stage
from voi_core.selection.sweeps import choose_subsets
from voi_core.value.actions import action_probabilities
from voi_core.value.question import Question, ask
from voi_core.value.result import Options
from voi_core.value.valuing import METHODS

STATES = (2, 3, 4)
SIZES = range(3, 12)

Trial = dict[str, Any]


def random_trials(
    cases: int = 50,
    methods: Iterable[str] = METHODS,
    options: Options | None = None,
    so_far: Callable[[pd.DataFrame], object] | None = None,
) -> pd.DataFrame:
    """Value sets of 3 to 11 sensors in `cases` draws of each structure, for 2, 3 and 4 hypothesis states.

    The paper has 50 cases, or 1,500 models. Each model's sets are the first 3, 4, ... sensors of a random order.
    """
    cases = whole_number(cases, "cases", 1)
    chosen, options = checked(methods), options or Options()
    models = cases * len(STRUCTURES) * len(STATES)
    trials: list[Trial] = []
    for i, (case, back, column) in enumerate(np.ndindex(cases, len(STRUCTURES), len(STATES))):
        structure, states = len(STRUCTURES) - 1 - back, STATES[column]
        rng = np.random.default_rng([options.seed, case, structure, states])
        question, order = ask(random_case(structure, states, rng)), rng.permutation(SENSORS).tolist()
        about = {"structure": structure + 1, "dependent": bool(STRUCTURES[structure]), "states": states, "case": case}
        with stage(i / models, (i + 1) / models, f"model {i + 1:,} of {models:,}"):
            trials += [about | trial for size in SIZES for trial in _trials(question, order[:size], chosen, options)]
        if so_far and states == STATES[-1] and (case == 0 or structure == 0):
            so_far(with_errors(pd.DataFrame(trials)))
    return with_errors(pd.DataFrame(trials))


def subset_trials(
    model: Model, sample: int | None = None, methods: Iterable[str] = METHODS, options: Options | None = None
) -> pd.DataFrame:
    """Value every non-empty subset of a model's sensors, or a `sample` of them, one at a time.

    For the CLT methods, `distance` is the Euclidean distance between their p(action | hypothesis) and the true one.
    """
    question, chosen, options = ask(model), checked(methods), options or Options()
    problem, names = question.require_problem("This experiment"), question.on_offer
    if not names:
        raise QuestionError("This experiment needs sensors on offer. Give a chance node a cost.")
    subsets = choose_subsets(len(names), range(1, len(names) + 1), sample, options.seed)
    trials = []
    for i, subset in enumerate(subsets):
        sensors = [names[j] for j in subset]
        with stage(i / len(subsets), (i + 1) / len(subsets), f"set {i + 1:,} of {len(subsets):,}"):
            true = action_probabilities(problem, sensors, "exact")
            for trial in _trials(question, sensors, chosen, options):
                approximate = trial["guarantee"] == "none"
                taken = action_probabilities(problem, sensors, trial["method"]) if approximate else np.nan
                trials.append(trial | {"distance": float(np.linalg.norm(taken - true))})
    return with_errors(pd.DataFrame(trials))


def _trials(question: Question, sensors: Sequence[str], methods: Sequence[str], options: Options) -> list[Trial]:
    """A trial for `exact`, which gives the truth and so has no time limit, and one for each other method."""
    truth = timed_value(question, sensors, "exact", Options(time_limit=np.inf))
    values = {"exact": truth} | {m: timed_value(question, sensors, m, options) for m in methods if m != "exact"}
    shared = {"sensors": truth.sensors, "size": len(sensors), "truth": truth.value, "truth_lower": truth.value}
    fields = ("value", "lower", "upper", "guarantee", "evpi", "seconds")
    return [{"method": m} | shared | {name: getattr(value, name) for name in fields} for m, value in values.items()]
