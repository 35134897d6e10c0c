"""Adaptive testing: each reading decides what to read next, or to stop and act."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from voi_core.errors import QuestionError, TooLargeError, listing
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.progress import Deadline, stage
from voi_core.selection.adaptive import tables
from voi_core.selection.adaptive.lookahead import Lookahead
from voi_core.selection.adaptive.sequence import sequential
from voi_core.selection.adaptive.steps import Course, Step
from voi_core.selection.appraisal import Appraiser
from voi_core.selection.best import Selection, select_from
from voi_core.selection.climbing import Climber
from voi_core.selection.goals import EQUAL, Goal
from voi_core.selection.market import Market, open_market
from voi_core.selection.readers import Independent
from voi_core.value.question import Question, ask
from voi_core.value.result import Guarantee, Options

_FIXED_SHARE = 0.25
_SHORTLIST_SECONDS = 0.3


@dataclass(frozen=True)
class Plan:
    """An adaptive policy at its true net value. `cost` and `readings` are averages, and `value` is `net` plus `cost`.

    `proven` says that no plan within the limits is better, and `method` how this one was found. `tree` is its first
    step. For comparison, `fixed` is the best set bought in advance, and `myopic` the policy that looks one reading
    ahead; it is None where it cannot be followed. `net` is exact unless the plan is the fixed set: see `guarantee`.
    """

    net: float
    value: float
    cost: float
    readings: float
    evpi: float
    proven: bool
    method: str
    guarantee: Guarantee
    tree: Step = field(repr=False)
    fixed: Selection
    myopic: Course | None
    seconds: float
    left_out: tuple[str, ...] = ()


def plan(
    model: Model,
    budget: float | None = None,
    max_sensors: int | None = None,
    *,
    sensors: Iterable[str] | None = None,
    excluded: Iterable[str] = (),
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
) -> Plan:
    """The policy with the highest net value. No run of readings costs more than `budget` or exceeds `max_sensors`."""
    options, deadline = Options(tolerance, time_limit, seed), Deadline(time_limit)
    question = ask(model, before, evidence)
    check_moment(question)
    market = open_market(question, budget, max_sensors, sensors, (), excluded).relevant()
    with stage(0, _FIXED_SHARE):
        fixed = select_from(market, replace(options, time_limit=_FIXED_SHARE * time_limit), runners_up=0)
    appraiser = Appraiser(market, options, deadline)
    best, myopic, method, proven = _exact(appraiser) or _approximate(appraiser, fixed)
    if best is None and not fixed.proven:  # The fixed set will be the answer, so it gets the time that is left.
        with stage(_FIXED_SHARE, 1):
            again = select_from(market, replace(options, time_limit=deadline.left), runners_up=0)
        fixed = max(again, fixed, key=lambda found: found.lower - found.cost)
    guarantee: Guarantee = "exact"
    if best is None or (not proven and best.net < fixed.lower - fixed.cost - EQUAL * fixed.evpi):
        action = question.problem.actions[question.problem.best] if question.problem and not market.fixed else None
        first = Step({}, 1.0, action, next(iter(fixed.sensors), None), fixed.sensors)
        best, method, guarantee = Course(first, fixed.net, fixed.cost, len(fixed.sensors)), "fixed set", fixed.guarantee
    if not (market.sensors and fixed.evpi):
        myopic, proven = best, True
    net = best.net if best.readings else 0.0
    return Plan(
        net,
        net + best.cost,
        best.cost,
        best.readings,
        fixed.evpi,
        proven,
        method,
        guarantee,
        best.tree,
        fixed,
        myopic,
        deadline.elapsed,
        question.left_out if sensors is None else (),
    )


def check_moment(question: Question) -> None:
    """Readings can stand as evidence only if every open decision sees them."""
    model = question.situation.model
    if question.before is None or len(model.decisions) == 1:
        return
    if model.memory == "limited":
        raise QuestionError(
            f"An adaptive plan needs perfect memory or one open decision. This model has limited memory and the "
            f"decisions {listing(model.decisions)}: fix all but one with evidence, or choose a fixed set."
        )
    if earlier := model.decisions[: model.decisions.index(question.before)]:
        raise QuestionError(
            f"An adaptive plan starts at the first open decision. To plan for '{question.before}', "
            f"fix {listing(earlier)} with evidence, or choose a fixed set."
        )


def _exact(appraiser: Appraiser) -> tuple[Course, Course, str, bool] | None:
    market = appraiser.market
    if market.question.before and tables.fits(market, 0.7 * appraiser.deadline.seconds):
        with _solving(appraiser, market, 0.85):
            table = tables.tabulate(market)
            return table.optimal(), table.myopic(), "exact", True
    return None


def _approximate(appraiser: Appraiser, fixed: Selection) -> tuple[Course | None, Course | None, str, bool]:
    """The best of several plans, each valued exactly. One that looks as far ahead as the limits allow is optimal."""
    reader, market = appraiser.reader, appraiser.market
    if reader is None or tables.cells(replace(market, sensors=())) > appraiser.most_cases:
        return None, None, "", False
    ranking = Climber(appraiser, Goal("net", appraiser.evpi), 1.0).ranking
    scene = Lookahead(appraiser, reader, ranking)
    myopic = scene.myopic(0.1, until=0.45)
    if scene.exhausts(0.3) and (best := scene.exhaustive(until=0.8)).complete:
        return best, myopic, "exact", True
    order = sorted(ranking.tolist(), key=lambda sensor: market.sensors[sensor] not in fixed.sensors)
    plans = {"myopic": myopic} | _candidates(appraiser, scene, order)
    method = max(plans, key=lambda name: plans[name].net)
    return plans[method], myopic, method, False


def _candidates(appraiser: Appraiser, scene: Lookahead, order: list[int]) -> dict[str, Course]:
    market = appraiser.market
    plans, reach = {}, market.prefixes(order)[-1]
    if isinstance(scene.reader, Independent) and (test := sequential(appraiser, scene.reader, reach, until=0.6)):
        plans["sequential test"] = test
    plans["look-ahead"] = scene.hopeful(0.25, until=0.8)
    shortlist, seconds = replace(market, sensors=()), min(_SHORTLIST_SECONDS, appraiser.deadline.left / 4)
    for size in range(1, len(order) + 1):
        longer = replace(market, sensors=tuple(market.sensors[i] for i in sorted(order[:size])))
        if not tables.fits(longer, seconds):
            break
        shortlist = longer
    with _solving(appraiser, shortlist, 0.95):
        plans["exact on a shortlist"] = tables.tabulate(shortlist).optimal()
    return plans


@contextmanager
def _solving(appraiser: Appraiser, market: Market, share: float) -> Iterator[None]:
    """Give up on a table that is too wide or too slow. One of a few cells is finished whatever the time limit."""
    small = market.question.problem and tables.cells(market) <= 2**16
    with suppress(TooLargeError), appraiser.until(math.inf if small else share):
        yield
