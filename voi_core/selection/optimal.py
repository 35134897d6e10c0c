"""The optimal strategy: find good sets, search the rest, and judge whether the winner is proven."""

import math
from typing import NamedTuple

import numpy as np

from voi_core.selection.appraisal import QUICK_READINGS, Appraiser
from voi_core.selection.ceilings import fine_ceilings, search_ceilings
from voi_core.selection.climbing import Climber
from voi_core.selection.goals import Goal, Podium
from voi_core.selection.market import Market, Members
from voi_core.selection.readers import Independent
from voi_core.selection.search import Search
from voi_core.value.result import Value

_VAST = 10**9
_CLIMB_SHARE, _ENTRY_SHARE, _VAST_SHARE, _SEARCH_SHARE = 0.3, 0.45, 0.6, 0.85
"""When each stage must end, as shares of the time limit."""
_SHAKES = 16
_FINALISTS = 12
_PROVABLE_READINGS = 2**32
_SURE = ("exact", "certified")


class Verdict(NamedTuple):
    """The best sets found, best first. No allowed set scores above `bound`."""

    sets: list[Value]
    proven: bool
    bound: float


def optimal(appraiser: Appraiser, goal: Goal, places: int) -> Verdict:
    podium = Podium(goal, places, appraiser.options.tolerance)
    appraiser.enter(podium, ())
    if not (appraiser.market.sensors and goal.evpi):
        return _undisputed(goal, appraiser.value(()))
    all_is_best = _all_is_best(appraiser.market, goal)
    swept = appraiser.offer_every_set(podium, every_cost=all_is_best)
    if all_is_best and not swept and math.prod(appraiser.market.sizes) > QUICK_READINGS:
        return _undisputed(goal, appraiser.refined(_without_idle(appraiser, goal)))
    unseen, ceiling = (-math.inf, math.inf) if swept else _search(appraiser, podium)
    podium.entered[podium.best] = appraiser.refined(podium.best)
    return _judge(podium, unseen, ceiling)


def is_vast(market: Market, size: int) -> bool:
    """Whether there are too many sets of up to this size to hope for a finished search."""
    return math.comb(len(market.sensors), min(size, len(market.sensors) // 2)) > _VAST


def _undisputed(goal: Goal, value: Value) -> Verdict:
    return Verdict([value], True, float(goal.score(value.upper, value.cost)))


def _all_is_best(market: Market, goal: Goal) -> bool:
    """More sensors are never worth less, so nothing beats a market that can be had whole at no loss."""
    free = goal.objective == "net" and goal.dearest == market.base_cost
    return len(market.sensors) <= market.room and goal.dearest <= market.budget and (free or goal.objective == "gross")


def _without_idle(appraiser: Appraiser, goal: Goal) -> Members:
    """The whole market, less the sensors that can be shown to add nothing, the dearest and last first."""
    market = appraiser.market
    perfect = appraiser.additions((), _CLIMB_SHARE).values >= goal.evpi - goal.slack
    if perfect.any():
        return (int(np.where(perfect, market.cost_with_each(market.mask(())), np.inf).argmin()),)
    kept = set(range(len(market.sensors)))
    whole = appraiser.value(kept)
    for sensor in sorted(kept, key=lambda sensor: (market.own_costs[sensor], sensor), reverse=True):
        if whole.guarantee != "exact" or appraiser.out_of_time(_VAST_SHARE):
            break
        if (rest := appraiser.value(kept - {sensor})).guarantee == "exact" and rest.value >= whole.value - goal.slack:
            kept.remove(sensor)
    return tuple(kept)


def _search(appraiser: Appraiser, podium: Podium) -> tuple[float, float]:
    """Fill the podium. Returns the best score that is possible for the sets not looked at, and for any set."""
    market, climber = appraiser.market, Climber(appraiser, podium.goal, _CLIMB_SHARE)
    starts = [climber.best_of(climber.by_rank()), climber.best_of(climber.by_rate()), climber.greedy()]
    best = climber.best_of([climber.improve(start) for start in dict.fromkeys([climber.best_of(starts), *starts])])
    bounded = isinstance(appraiser.reader, Independent)  # Without tight bounds the search meets larger sets too.
    vast = is_vast(market, len(best) if bounded else market.most(podium.goal.most_cost(climber.score(best))))
    if vast:
        best = climber.shake(best, _SHAKES, appraiser.options.seed)
    # A winner that cannot be valued exactly cannot be told from its neighbours, so the time goes to the bound.
    if vast and math.prod(market.sizes[sensor] for sensor in best) > _PROVABLE_READINGS:
        appraiser.enter(podium, best)
        ceiling = fine_ceilings(appraiser, climber.ranking, podium.most_cost).best_prospect(podium)
        climber.enter_best(podium, podium.places, _VAST_SHARE)
        return ceiling, ceiling
    climber.enter_best(podium, _FINALISTS if vast else podium.places, _ENTRY_SHARE)
    ceilings = search_ceilings(appraiser, climber.ranking, podium.most_cost)
    unseen = Search(appraiser, podium, ceilings).run(_VAST_SHARE if vast else _SEARCH_SHARE)
    return unseen, ceilings.best_prospect(podium)


def _judge(podium: Podium, unseen: float, ceiling: float) -> Verdict:
    """A proof rests on certain bounds alone. The sets that the search dropped score at most the podium's floor."""
    goal, winner = podium.goal, podium.entered[podium.best]

    def most(members: Members, value: Value) -> float:
        score = float(goal.score(value.upper if value.guarantee in _SURE else goal.evpi, value.cost))
        return min(score, max(ceiling, podium.floor)) if members and value.guarantee != "exact" else score

    tops = {members: most(members, value) for members, value in podium.entered.items()}
    score = float(goal.score(winner.value, winner.cost))
    top = max(tops.pop(podium.best), score)
    rivals = max([unseen, podium.floor, *tops.values()])
    least = float(goal.score(winner.lower if winner.guarantee in _SURE else 0.0, winner.cost))
    # A set that looks better only through a wide interval is neither the winner nor a runner-up.
    placed = (podium.entered[members] for _, _, members in podium.ranked)
    sets = [value for value in placed if goal.score(value.value, value.cost) <= score + goal.slack]
    return Verdict(sets, bool(rivals <= least + goal.slack), max(top, rivals))
