"""Sets up a study: the set whose value is followed, and the sets that compete to be the best."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal, Self, TypedDict

from voi_core.analysis import tabulated
from voi_core.analysis.cases import Cases
from voi_core.analysis.parameters import Parameter
from voi_core.analysis.points import Point, cases_at, made_ready
from voi_core.analysis.study import GUARANTEES, Outcomes, Sensors, Study
from voi_core.errors import QuestionError, TooLargeError
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.model.parts import number
from voi_core.progress import Deadline, stage
from voi_core.selection.best import select
from voi_core.value.question import Question, ask
from voi_core.value.result import Guarantee, Options

MAX_SECONDS = 3600
MAX_ALL = 12

_POOL, _POOL_CELLS, _ASKED_POOL = 9, 2**17, 3
"""All subsets of a pool compete if it has at most so many sensors and, on the quick route, readings of subsets."""
_RUNNERS_UP = 3


class Settings(TypedDict, total=False):
    """What every sensitivity analysis also takes. `tolerance` and `time_limit` (default 1 s) apply to each value.

    `among` says which sets compete for best beside the set under study and the empty one: a list of sets, `"all"`, or
    by default all if that is quick and else a shortlist. `among=[]` follows the set's value alone. A set that costs
    more than `budget` is never the best. A job expected to take more than `max_seconds` on one core is refused; the
    default is an hour, or no limit with an `executor`.
    """

    before: str | None
    evidence: Evidence
    among: Iterable[Iterable[str]] | Literal["all"] | None
    budget: float | None
    tolerance: float
    time_limit: float
    seed: int
    executor: Executor | None
    max_seconds: float


@dataclass(frozen=True)
class Basis:
    """What a result rests on: the `sensors` under study, the sets that competed, and the worst value's error.

    `complete` says that every possible set competed.
    """

    sensors: Sensors
    among: str
    complete: bool
    guarantee: Guarantee = "exact"
    error: float = 0.0

    def after(self, *outcomes: Outcomes) -> Self:
        guarantee = GUARANTEES[max(part.guarantee.max() for part in outcomes)]
        return replace(self, guarantee=guarantee, error=float(max(part.error.max() for part in outcomes)))


def question_of(model: Model, settings: Settings) -> Question:
    if unknown := settings.keys() - Settings.__annotations__.keys():
        raise QuestionError(f"There is no option '{min(unknown)}'. Try {', '.join(Settings.__annotations__)}.")
    return ask(model, settings.get("before"), settings.get("evidence"))


def options_of(settings: Settings) -> Options:
    return Options(settings.get("tolerance", 1e-3), settings.get("time_limit", 1), settings.get("seed", 0))


def set_up(
    model: Model,
    sensors: Iterable[str] | None,
    varied: Sequence[Parameter],
    scouted: Sequence[Point] | Cases,
    settings: Settings,
) -> tuple[Study, Basis]:
    """A study of `sensors`, or of the best set if None, in which these parameters can vary.

    When there are too many sensors for all their subsets to compete, `select` nominates the contenders: it searches the
    model as it is and at each of the `scouted` points.
    """
    question, among, budget = question_of(model, settings), settings.get("among"), settings.get("budget")
    options = options_of(settings)
    if budget is not None and number(budget, "budget") < 0:
        raise QuestionError(f"budget cannot be negative, but is {budget:g}.")
    if (isinstance(among, str) and among != "all") or not isinstance(among, Iterable | None):
        raise QuestionError(f"among must be 'all' or a list of sensor sets, not {among!r:.40}.")
    ready, actual = made_ready(model, varied)
    rank = {node.name: i for i, node in enumerate(model.nodes)}

    def tidy(chosen: Iterable[str]) -> Sensors:
        return tuple(sorted(question.check(chosen), key=rank.__getitem__))

    def search(variation: Model, runners_up: int = _RUNNERS_UP) -> list[Sensors]:
        asked: dict[str, Any] = {"before": settings.get("before"), "evidence": settings.get("evidence")}
        asked |= {"tolerance": options.tolerance, "time_limit": options.time_limit, "seed": options.seed}
        best = select(variation, budget, runners_up=runners_up, **asked)
        return [tidy(found.sensors) for found in (best, *best.runners_up)]

    def shortlist() -> list[Sensors]:
        first, *runners_up = leaders or search(model)
        cases, found = scouted if isinstance(scouted, Cases) else cases_at(ready, actual, scouted), [first]
        for i in range(cases.size):
            # A case that cannot happen nominates nothing.
            with stage(i / cases.size, (i + 1) / cases.size, "Looking for contenders"), suppress(QuestionError):
                found += search(cases.edited(i), 0)
        pool: Sensors = ()
        for rival in (*found, *runners_up, question.fresh(chosen)):
            pool = wider if _all_compete(question, wider := tidy([*pool, *rival])) else pool
        return [*found, *runners_up, *_subsets(pool)]

    leaders = search(model) if sensors is None else []
    chosen = leaders[0] if sensors is None else tidy(sensors)
    offered = tidy(question.fresh([*chosen, *question.on_offer]))
    if among is None and not _all_compete(question, offered):
        sets, words = shortlist(), "{} sets shortlisted by searches of all the sensors on offer"
    elif among is None or isinstance(among, str):
        if len(offered) > MAX_ALL:
            raise TooLargeError(
                f"Every set can compete only for up to {MAX_ALL} sensors, and there are {len(offered)}."
            )
        sets, words = _subsets(offered), "all {} possible sets"
    else:
        sets = [tidy(rival) for rival in among]
        words = "the {} sets compared" if sets else "the set under study and no sensors at all"
    order = sorted({(), chosen, *sets}, key=lambda rival: (question.cost(rival), len(rival), [rank[n] for n in rival]))
    question = question if ready is model else question_of(ready, settings)
    longest = Deadline(settings.get("max_seconds", math.inf if settings.get("executor") else MAX_SECONDS)).seconds
    study = Study(question, settings.get("before"), tuple(order), options, budget, actual, longest)
    return study, Basis(
        chosen, words.format(f"{len(order):,}"), len({question.fresh(rival) for rival in order}) == 2 ** len(offered)
    )


def _all_compete(question: Question, pool: Sensors) -> bool:
    sizes = question.model.sizes
    cells = math.prod(sizes[name] + 1 for name in pool) * math.prod(sizes[name] for name in question.known)
    return len(pool) <= _ASKED_POOL or (tabulated.applies(question) and len(pool) <= _POOL and cells <= _POOL_CELLS)


def _subsets(pool: Sensors) -> list[Sensors]:
    return [subset for size in range(len(pool) + 1) for subset in combinations(pool, size)]
