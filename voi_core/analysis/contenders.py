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
_PATIENCE = 10
"""How many times `time_limit` the search for the set under study may take."""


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
    if (executor := settings.get("executor")) is not None and not hasattr(executor, "submit"):
        raise QuestionError(f"executor must be a concurrent.futures.Executor, not {executor!r:.40}.")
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
    question, options, budget = question_of(model, settings), options_of(settings), settings.get("budget")
    if budget is not None and number(budget, "budget") < 0:
        raise QuestionError(f"budget cannot be negative, but is {budget:g}.")
    longest = Deadline(settings.get("max_seconds", math.inf if settings.get("executor") else MAX_SECONDS)).seconds
    ready, actual = made_ready(model, varied)
    field = _Field(question, settings)
    leaders = field.search(model, _RUNNERS_UP, _PATIENCE * options.time_limit) if sensors is None else []
    chosen = leaders[0] if sensors is None else field.tidy(sensors)
    offered = field.tidy(question.fresh([*chosen, *question.on_offer]))
    if settings.get("among") is None and not _all_compete(question, offered):
        cases = scouted if isinstance(scouted, Cases) else cases_at(ready, actual, scouted)
        sets = field.shortlist(chosen, leaders or field.search(model, _RUNNERS_UP, options.time_limit), cases)
        words = "{} sets shortlisted by searches of all the sensors on offer"
    else:
        sets, words = field.stated(offered)
    order = field.ordered({(), chosen, *sets})
    complete = len({question.fresh(rival) for rival in order}) == 2 ** len(offered)
    question = question if ready is model else question_of(ready, settings)
    study = Study(question, settings.get("before"), order, options, budget, actual, longest)
    return study, Basis(chosen, words.format(f"{len(order):,}"), complete)


class _Field:
    """The ways of naming the sets that compete. Each set is in file order."""

    def __init__(self, question: Question, settings: Settings) -> None:
        self.question, self.settings, self.options = question, settings, options_of(settings)
        self.rank = {node.name: i for i, node in enumerate(question.model.nodes)}

    def tidy(self, sensors: Iterable[str]) -> Sensors:
        return tuple(sorted(self.question.check(sensors), key=self.rank.__getitem__))

    def ordered(self, sets: Iterable[Sensors]) -> tuple[Sensors, ...]:
        """As ties are settled: the cheaper, the smaller, then file order."""
        return tuple(sorted(sets, key=lambda s: (self.question.cost(s), len(s), [self.rank[name] for name in s])))

    def search(self, model: Model, runners_up: int, seconds: float) -> list[Sensors]:
        asked: dict[str, Any] = {key: self.settings.get(key) for key in ("budget", "before", "evidence")}
        asked |= {"tolerance": self.options.tolerance, "time_limit": seconds, "seed": self.options.seed}
        best = select(model, runners_up=runners_up, **asked)
        return [self.tidy(found.sensors) for found in (best, *best.runners_up)]

    def shortlist(self, chosen: Sensors, leaders: list[Sensors], cases: Cases) -> list[Sensors]:
        """The leaders, the best set of each case, and all the subsets of as many of their sensors as fit."""
        found = leaders[:1]
        for i in range(cases.size):
            # A case that cannot happen nominates nothing.
            with stage(i / cases.size, (i + 1) / cases.size, "Looking for contenders"), suppress(QuestionError):
                found += self.search(cases.edited(i), 0, self.options.time_limit)
        pool: Sensors = ()
        for rival in (*found, *leaders, self.question.fresh(chosen)):
            pool = wider if _all_compete(self.question, wider := self.tidy([*pool, *rival])) else pool
        return [*found, *leaders, *_subsets(pool)]

    def stated(self, offered: Sensors) -> tuple[list[Sensors], str]:
        """The sets that `among` names, and words for them with a gap for their number."""
        among = self.settings.get("among")
        if among is None or (isinstance(among, str) and among == "all"):
            if len(offered) > MAX_ALL:
                raise TooLargeError(f"Every set can compete for up to {MAX_ALL} sensors, not for {len(offered)}.")
            return _subsets(offered), "all {} possible sets"
        if isinstance(among, str) or not isinstance(among, Iterable):
            raise QuestionError(f"among must be 'all' or a list of sensor sets, not {among!r:.40}.")
        sets = [self.tidy(rival) for rival in among]
        return sets, "the {} sets compared" if sets else "the set under study and no sensors at all"


def _all_compete(question: Question, pool: Sensors) -> bool:
    sizes = question.model.sizes
    cells = math.prod(sizes[name] + 1 for name in pool) * math.prod(sizes[name] for name in question.known)
    return len(pool) <= _ASKED_POOL or (tabulated.applies(question) and len(pool) <= _POOL and cells <= _POOL_CELLS)


def _subsets(pool: Sensors) -> list[Sensors]:
    return [subset for size in range(len(pool) + 1) for subset in combinations(pool, size)]
