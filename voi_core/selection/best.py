"""The best set of sensors to buy."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from voi_core.errors import QuestionError, listing
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.model.parts import number
from voi_core.progress import Deadline
from voi_core.selection.appraisal import Appraiser
from voi_core.selection.ceilings import find_ceilings
from voi_core.selection.climbing import Climber
from voi_core.selection.goals import OBJECTIVES, Goal, Objective, Podium
from voi_core.selection.market import Market, open_market, whole_number
from voi_core.selection.search import Search
from voi_core.selection.strategies import greedy, heckerman, myopic
from voi_core.value.question import ask
from voi_core.value.result import Options, Value

_RIVALS = {"greedy": greedy, "myopic": myopic, "heckerman": heckerman}
STRATEGIES = ("optimal", *_RIVALS)

_CLIMB_SHARE, _SEARCH_SHARE, _VAST_SHARE = 0.3, 0.8, 0.6
"""When each stage must end, as shares of the time limit. A search of a vast number of sets ends sooner."""
_VAST = 10**10
_SHAKES = 16


@dataclass(frozen=True, kw_only=True)
class Selection(Value):
    """A chosen set at its true value.

    `proven` says that no allowed set is better. `bound` is the most that any allowed set can reach: its net value, its
    gross value, or for `cheapest` the least cost. Only the optimal strategy has a bound and runners-up. `left_out` are
    the sensors on offer that cannot be read at this moment.
    """

    strategy: str
    objective: Objective
    proven: bool = False
    bound: float | None = None
    runners_up: tuple[Value, ...] = ()
    left_out: tuple[str, ...] = ()


def select(
    model: Model,
    budget: float | None = None,
    max_sensors: int | None = None,
    strategy: str = "optimal",
    *,
    objective: Objective | None = None,
    share: float | None = None,
    sensors: Iterable[str] | None = None,
    required: Iterable[str] = (),
    excluded: Iterable[str] = (),
    runners_up: int = 3,
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
) -> Selection:
    """The best set of `sensors` (None: all on offer) within the budget and the count.

    The `objective` is the highest `net` value (the default), the highest `gross` value, or the `cheapest` set that is
    worth a given `share` of EVPI (the default with a share).
    """
    options = Options(tolerance, time_limit, seed)
    if not isinstance(strategy, str) or strategy not in STRATEGIES:
        raise QuestionError(f"There is no strategy {strategy!r:.40}. The strategies are {listing(STRATEGIES)}.")
    objective, runners_up = _check_objective(objective, share), whole_number(runners_up, "runners_up")
    question = ask(model, before, evidence)
    if strategy == "heckerman" and question.before:
        question.require_problem("The heckerman strategy")
    market = open_market(question, budget, max_sensors, sensors, required, excluded).relevant()
    chosen = select_from(market, options, strategy, objective, share or 0.0, runners_up)
    return replace(chosen, left_out=question.left_out if sensors is None else ())


def select_from(
    market: Market,
    options: Options,
    strategy: str = "optimal",
    objective: Objective = "net",
    share: float = 0.0,
    runners_up: int = 0,
) -> Selection:
    """`select` for a market of relevant sensors."""
    deadline = Deadline(options.time_limit)
    appraiser = Appraiser(market, options, deadline)
    goal = Goal(objective, appraiser.evpi, share * appraiser.evpi, float(market.cost(~market.mask(()))))
    choice = bool(market.sensors and goal.evpi)
    if strategy != "optimal":
        chosen = appraiser.value(_RIVALS[strategy](appraiser, goal) if choice else ())
        return Selection(**vars(replace(chosen, seconds=deadline.elapsed)), strategy=strategy, objective=objective)
    podium = Podium(goal, 1 + runners_up)
    appraiser.enter(podium, ())
    if choice and _all_is_best(appraiser, goal):
        whole = _without_idle(appraiser, goal)
        proven, bound, best, others = True, float(goal.score(whole.upper, whole.cost)), whole, []
    else:
        proven, bound = _judge(podium, _search(appraiser, podium)) if choice else (True, podium.ranked[0][0])
        best, *others = (podium.entered[members] for _, _, members in podium.ranked)
    if objective == "cheapest":
        _check_reached(goal, best, proven)
        others, bound = [value for value in others if goal.reaches(value.value)], max(-bound, market.base_cost)
    found = vars(replace(best, seconds=deadline.elapsed))
    return Selection(**found, strategy=strategy, objective=objective, proven=proven, bound=bound, runners_up=(*others,))


def _check_objective(objective: Objective | None, share: float | None) -> Objective:
    if objective is None:
        objective = "net" if share is None else "cheapest"
    if not isinstance(objective, str) or objective not in OBJECTIVES:
        raise QuestionError(f"There is no objective {objective!r:.40}. The objectives are {listing(OBJECTIVES)}.")
    if (objective == "cheapest") == (share is None):
        raise QuestionError("The objective 'cheapest' and a share of EVPI go together: give both or neither.")
    if share is not None and not 0 <= number(share, "share") <= 1:
        raise QuestionError(f"share is a share of EVPI, from 0 to 1, not {share:g}.")
    return objective


def _all_is_best(appraiser: Appraiser, goal: Goal) -> bool:
    """More sensors are never worth less, so a large market that can be had whole at no loss needs no search."""
    market = appraiser.market
    free = goal.objective == "net" and goal.dearest == market.base_cost
    within = len(market.sensors) <= market.room and goal.dearest <= market.budget
    return within and (free or goal.objective == "gross") and math.prod(market.sizes) > _VAST


def _without_idle(appraiser: Appraiser, goal: Goal) -> Value:
    """The whole market, less the sensors that can be shown to add nothing, the dearest and last first."""
    market = appraiser.market
    kept = set(range(len(market.sensors)))
    whole = appraiser.value(kept)
    alone = appraiser.additions((), _SEARCH_SHARE).values >= goal.evpi - goal.slack
    if alone.any():
        return appraiser.value([int(np.where(alone, market.cost_with_each(market.mask(())), np.inf).argmin())])
    for sensor in sorted(kept, key=lambda sensor: (market.own_costs[sensor], sensor), reverse=True):
        if whole.guarantee != "exact" or appraiser.out_of_time(_VAST_SHARE):
            break
        if (rest := appraiser.value(kept - {sensor})).guarantee == "exact" and rest.value >= whole.value - goal.slack:
            kept.remove(sensor)
    return appraiser.value(kept)


def _search(appraiser: Appraiser, podium: Podium) -> float:
    """Fill the podium. Returns the best score that a set which was neither valued nor ruled out could have."""
    if appraiser.offer_every_set(podium, appraiser.search_seconds()):
        return -math.inf
    market, climber = appraiser.market, Climber(appraiser, podium.goal, _CLIMB_SHARE)
    starts = [climber.best_of(climber.path(by_merit=True)), climber.best_of(climber.path()), climber.greedy()]
    best = climber.best_of([climber.improve(start) for start in dict.fromkeys([climber.best_of(starts), *starts])])
    vast = math.comb(len(market.sensors), min(len(best), len(market.sensors) // 2)) > _VAST
    if vast:
        climber.shake(best, _SHAKES, appraiser.options.seed)
    climber.enter_best(podium, 12 if vast else 5, _CLIMB_SHARE + 0.15)
    search = Search(appraiser, podium, find_ceilings(appraiser, climber.ranking, podium.most_cost))
    return search.run(_VAST_SHARE if vast else _SEARCH_SHARE)


def _judge(podium: Podium, unseen: float) -> tuple[bool, float]:
    """Whether the winner is proven, and the highest score that any set can have."""
    goal, winner = podium.goal, podium.entered[podium.best]
    sure = ("exact", "certified")
    tops = {
        members: float(goal.score(value.upper if value.guarantee in sure else goal.evpi, value.cost))
        for members, value in podium.entered.items()
    }
    top = tops.pop(podium.best)
    rivals = max([unseen, podium.floor, *tops.values()])
    least = float(goal.score(winner.lower if winner.guarantee in sure else 0.0, winner.cost))
    return bool(rivals <= least + goal.slack), max(top, rivals)


def _check_reached(goal: Goal, best: Value, proven: bool) -> None:
    if not goal.reaches(best.value):
        found = "No allowed set is" if proven else "No set found within the time limit is"
        wanted, most = (f"{100 * value / goal.evpi:.4g}%" for value in (goal.target, best.value))
        raise QuestionError(f"{found} worth {wanted} of EVPI. The most is {most}.")
