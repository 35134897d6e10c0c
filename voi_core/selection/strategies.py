"""The usual ways to choose sensors, for comparison with the best set."""

import numpy as np

from voi_core.selection.appraisal import Appraiser
from voi_core.selection.climbing import Climber
from voi_core.selection.goals import Goal
from voi_core.selection.market import Members
from voi_core.value.valuing import value_of

_TIME_SHARE = 0.8


def greedy(appraiser: Appraiser, goal: Goal) -> Members:
    """Add the sensor that helps most, given those already chosen, while one helps."""
    return Climber(appraiser, goal, _TIME_SHARE).greedy(careful=True)


def myopic(appraiser: Appraiser, goal: Goal) -> Members:
    """Go down the ranking of single sensors and take each that helps by itself and still fits."""
    ranking, leads = _rank_singles(appraiser, goal)
    prefixes = appraiser.market.prefixes([sensor for sensor in ranking if leads[sensor] > goal.slack])
    if goal.objective == "cheapest":
        for members in prefixes:
            if appraiser.out_of_time(_TIME_SHARE) or goal.reaches(appraiser.value(members).value):
                return members
    return prefixes[-1]


def heckerman(appraiser: Appraiser, goal: Goal) -> Members:
    """Rank the sensors singly, value each start of the ranking by the central limit theorem, and take the best.

    After Heckerman, Horvitz and Middleton (1993). The empty start and the first sensor are valued exactly.
    """
    market = appraiser.market
    best: Members = ()
    top = -np.inf
    for members in market.prefixes(_rank_singles(appraiser, goal)[0]):
        if len(members) < 2:
            value = appraiser.value(members)
        else:
            value = value_of(market.question, market.names(members), "clt", appraiser.options)
        if (score := float(goal.score(value.value, value.cost))) > top + goal.slack:
            best, top = members, score
        if appraiser.out_of_time(_TIME_SHARE):
            break
    return best


def _rank_singles(appraiser: Appraiser, goal: Goal) -> tuple[list[int], list[float]]:
    """The sensors by what each adds alone to the score, and those amounts. For `cheapest` it is value for cost."""
    market = appraiser.market
    own, values, _ = appraiser.additions((), _TIME_SHARE)
    costs = market.cost_with_each(market.mask(())) - market.base_cost
    leads = values - own - (costs if goal.objective == "net" else 0)
    rates = leads / np.maximum(costs, 1e-9 * goal.evpi) if goal.objective == "cheapest" else leads
    return np.lexsort((costs, -np.round(rates / goal.evpi, 10))).tolist(), leads.tolist()
