"""The values of many subsets of some sensors, as a table."""

import itertools
import math
import random
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from voi_core.arguments import as_list, whole_number
from voi_core.batches import run_pieces
from voi_core.errors import QuestionError, TooLargeError
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model, count
from voi_core.progress import Deadline, stage
from voi_core.value.clt import MAX_GROUP, clt_gains
from voi_core.value.exact import ALWAYS_ALLOWED, plan_exact
from voi_core.value.problem import Problem
from voi_core.value.question import Question, ask
from voi_core.value.result import Options, Value
from voi_core.value.subsets import SubsetPlan
from voi_core.value.valuing import CLT_METHODS, check_method, value_of

MAX_ROWS = 2**16
COLUMNS = ["sensors", "size", "value", "lower", "upper", "guarantee", "method", "evpi", "cost", "net", "seconds"]

_PIECES = 32
_SET_SECONDS = 5e-4
"""About what it takes to value a small set on its own."""

Subset = tuple[int, ...]


def sweep(
    model: Model,
    sensors: Iterable[str] | None = None,
    method: str = "auto",
    sizes: Iterable[int] | None = None,
    sample: int | None = None,
    *,
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """A row for each subset of `sensors` (None: all on offer), smallest first.

    `sizes` keeps only subsets of those sizes. `sample` keeps that many, drawn with `seed` and spread evenly over the
    sizes. The rows share `time_limit`. `attrs["left_out"]` names the sensors on offer that cannot be read yet.
    """
    options = Options(tolerance, time_limit, seed)
    return sweep_of(ask(model, before, evidence), sensors, method, sizes, sample, options, executor)


def sweep_of(
    question: Question,
    sensors: Iterable[str] | None = None,
    method: str = "auto",
    sizes: Iterable[int] | None = None,
    sample: int | None = None,
    options: Options | None = None,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """`sweep` for a compiled question."""
    check_method(method)
    names, options = question.check(sensors), options or Options()
    subsets = choose_subsets(len(names), sizes, sample, options.seed)
    chosen = np.zeros((len(subsets), len(names)), bool)
    chosen[np.repeat(range(len(subsets)), list(map(len, subsets))), list(itertools.chain(*subsets))] = True
    sets = [tuple(names[i] for i in subset) for subset in subsets]
    start = time.perf_counter()
    values = _together(question, names, chosen, method, options)
    if values is None:
        table = pd.DataFrame(map(vars, _one_by_one(question, sets, method, options, executor)), columns=COLUMNS)
    else:
        table = pd.DataFrame({"sensors": sets, "value": values, "lower": values, "upper": values}, columns=COLUMNS)
        table["guarantee"], table["method"] = ("none", method) if method in CLT_METHODS else ("exact", "exact")
        table["evpi"], table["cost"] = question.require_problem("A sweep").evpi, _costs(question, names, chosen)
        table["net"], table["seconds"] = values - table["cost"], (time.perf_counter() - start) / len(sets)
    table["size"] = chosen.sum(1)
    table.attrs["left_out"] = question.left_out if sensors is None else ()
    return table


def choose_subsets(n: int, sizes: Iterable[int] | None, sample: int | None, seed: int) -> list[Subset]:
    """Subsets of range(n), by size and then in order."""
    listed = as_list(range(n + 1) if sizes is None else sizes, "sizes", "set sizes")
    wanted = [whole_number(size, "A set size", 0, n) for size in listed]
    if not wanted:
        raise QuestionError("sizes is empty. Name at least one set size, or leave it out for all.")
    sample = None if sample is None else whole_number(sample, "sample", 1)
    # Counts far past the limit are only compared with it, so they need not be worked out.
    many = {k: math.comb(n, k) if min(k, n - k) <= 20 else 10**11 for k in sorted(set(wanted))}
    if (rows := min(sum(many.values()), sample or math.inf)) > MAX_ROWS:
        least = 2**n if sizes is None and sample is None else int(rows)
        raise TooLargeError(
            f"This sweep of {n:,} sensors would list {count(least)} subsets or more; the limit is {MAX_ROWS:,}. "
            f"Narrow it with sizes or sample."
        )
    rng = random.Random(int(seed))
    return [subset for k, share in _shares(many, int(rows)).items() for subset in _draw(n, k, share, many[k], rng)]


def _shares(many: dict[int, int], rows: int) -> dict[int, int]:
    """How many subsets of each size, as evenly as their numbers allow."""
    if rows < len(many):
        return {list(many)[i]: 1 for i in np.linspace(0, len(many) - 1, rows).round().astype(int)}
    shares = {}
    for i, size in enumerate(sorted(many, key=many.__getitem__)):
        shares[size] = min(many[size], rows // (len(many) - i))
        rows -= shares[size]
    return dict(sorted(shares.items()))


def _draw(n: int, size: int, share: int, many: int, rng: random.Random) -> list[Subset]:
    if 2 * share >= many:
        every = list(itertools.combinations(range(n), size))
        return every if share == many else sorted(rng.sample(every, share))
    drawn: set[Subset] = set()
    while len(drawn) < share:
        drawn.add(tuple(sorted(rng.sample(range(n), size))))
    return sorted(drawn)


def _together(
    question: Question, names: tuple[str, ...], chosen: np.ndarray, method: str, options: Options
) -> np.ndarray | None:
    """All values from one shared computation, where there is one and it is the quicker way."""
    problem = question.problem
    if problem is None or method in ("certified", "sampled"):
        return None
    if not problem.evpi:
        return np.zeros(len(chosen))
    if method in CLT_METHODS:
        if any(group.size * len(problem.prior) > MAX_GROUP for group in problem.groups(names)):
            return None
        informed = chosen[:, np.isin(names, question.fresh(names))].any(1)
        return np.where(informed, problem.price(_clt_gains(problem, names, method, chosen)), 0.0)
    if len(names) > 22:
        return None
    plan = SubsetPlan(problem, names)
    alone = len(chosen) * (_SET_SECONDS + plan_exact(problem, np.array(names)[chosen[-1]].tolist()).seconds)
    if plan.seconds > min(alone, max(options.time_limit, ALWAYS_ALLOWED)):
        return None
    return problem.values(plan.gains()[chosen @ (1 << np.arange(len(names)))])


def _clt_gains(problem: Problem, names: tuple[str, ...], method: str, chosen: np.ndarray) -> np.ndarray:
    pieces = np.array_split(chosen, min(len(chosen), math.ceil(len(chosen) * len(problem.prior) ** 3 / 2**19)))
    return np.concatenate(run_pieces(partial(clt_gains, problem, names, method), pieces, "Normal approximation"))


def _costs(question: Question, names: tuple[str, ...], chosen: np.ndarray) -> np.ndarray:
    model, paid = question.model, chosen & np.isin(names, question.fresh(names))
    costs = paid @ np.array([model[name].cost or 0.0 for name in names])
    for shared in model.shared_costs:
        costs += shared.cost * paid[:, np.isin(names, shared.sensors)].any(1)
    return costs


def _one_by_one(
    question: Question, sets: list[tuple[str, ...]], method: str, options: Options, executor: Executor | None
) -> list[Value]:
    """Each set plans for an equal share of the time, so that its answer does not depend on where or when it runs."""
    if method == "exact" and question.problem is not None:
        _check_exact(question.problem, sets, options)
    pieces = min(len(sets), _PIECES)
    each = replace(options, planned=options.time_limit / len(sets) / 2)
    work = partial(_value_each, question, method, each, Deadline(options.time_limit) if executor is None else None)
    parts = run_pieces(work, [sets[i::pieces] for i in range(pieces)], f"Valuing {len(sets):,} sets", executor)
    return [parts[i % pieces][i // pieces] for i in range(len(sets))]


def _value_each(
    question: Question, method: str, options: Options, deadline: Deadline | None, sets: Sequence[tuple[str, ...]]
) -> list[Value]:
    deadline = deadline or Deadline(options.time_limit)
    values = []
    for i, sensors in enumerate(sets):
        left = options if method == "exact" else replace(options, time_limit=deadline.left)
        with stage(i / len(sets), (i + 1) / len(sets)):
            values.append(value_of(question, sensors, method, left))
    return values


def _check_exact(problem: Problem, sets: list[tuple[str, ...]], options: Options) -> None:
    """Refuse an exact sweep that would overrun, judging by one set of each size."""
    by_size = (list(same) for _, same in itertools.groupby(reversed(sets), len))
    seconds = 0.0
    for same in by_size:
        seconds += len(same) * plan_exact(problem, same[0]).seconds
        if seconds > max(options.time_limit, ALWAYS_ALLOWED):
            needs = "more memory than is allowed" if seconds == math.inf else f"{seconds:,.0f} s or more"
            raise TooLargeError(
                f"The exact values of these {len(sets):,} sets of up to {len(sets[-1])} sensors need {needs}; the time "
                f"limit is {options.time_limit:g} s. Use the method auto, or narrow the sweep with sizes or sample."
            )
