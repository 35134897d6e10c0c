"""The frontier of value against cost."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.progress import Deadline
from voi_core.selection.appraisal import QUICK_READINGS, Appraiser
from voi_core.selection.ceilings import plain_ceilings, search_ceilings
from voi_core.selection.climbing import Climber
from voi_core.selection.goals import Goal, Staircase
from voi_core.selection.market import Members, open_market
from voi_core.selection.optimal import is_vast
from voi_core.selection.search import Search
from voi_core.value.question import ask
from voi_core.value.result import Options, Value

_SMALL = 4
_SEEDS = 24
"""Sets taken from each greedy path before the search starts."""


@dataclass(frozen=True)
class Frontier:
    """`points` are the sets that no other beats in both value and cost, cheapest first, each at its true value.

    Unless `proven`, they are the best found, and others may lie between or above them.
    """

    points: tuple[Value, ...]
    proven: bool
    evpi: float
    left_out: tuple[str, ...] = ()


def frontier(
    model: Model,
    budget: float | None = None,
    max_sensors: int | None = None,
    *,
    sensors: Iterable[str] | None = None,
    required: Iterable[str] = (),
    excluded: Iterable[str] = (),
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
) -> Frontier:
    """The most value that each outlay can buy, up to the budget."""
    options, deadline = Options(tolerance, time_limit, seed), Deadline(time_limit)
    question = ask(model, before, evidence)
    market = open_market(question, budget, max_sensors, sensors, required, excluded).relevant()
    appraiser = Appraiser(market, options, deadline)
    stairs = Staircase(appraiser.evpi)
    appraiser.enter(stairs, ())
    finished = _search(appraiser, stairs) if market.sensors and appraiser.evpi else True
    exact = all(value.guarantee == "exact" for value in stairs.entered.values())
    points = tuple(stairs.entered[step] for step in stairs.steps)
    return Frontier(points, finished and exact, appraiser.evpi, question.left_out if sensors is None else ())


def _search(appraiser: Appraiser, stairs: Staircase) -> bool:
    """Fill the staircase, and tell whether every set was valued or ruled out."""
    if appraiser.offer_every_set(stairs, every_cost=True):
        return True
    market, climber = appraiser.market, Climber(appraiser, Goal("gross", appraiser.evpi), 0.35)
    # The smallest sets are quick to search in full, and greedy paths are at their worst there.
    for room in range(2, min(market.most(), _SMALL + 1)):
        few = Appraiser(replace(market, room=room), appraiser.options, appraiser.deadline)
        if not few.reader or Search(few, stairs, plain_ceilings(few, climber.ranking, math.inf)).run(0.15) > 0:
            break
    paths = [climber.by_rank(), replace(climber, share=0.5).by_rate()]
    seeds = _coarse_to_fine(paths)
    # Sets that can be counted in a moment go before those that take a tenth of the time each.
    for members in sorted(seeds, key=lambda members: math.prod(market.sizes[i] for i in members) > QUICK_READINGS):
        appraiser.enter(stairs, members)
        if appraiser.out_of_time(0.8):
            break
    if is_vast(market, market.most()):
        return False
    return Search(appraiser, stairs, search_ceilings(appraiser, climber.ranking, math.inf)).run(0.9) <= 0


def _coarse_to_fine(paths: list[list[Members]]) -> list[Members]:
    """Evenly spaced sets of the paths, in an order that covers their whole length however early it is cut off."""
    spreads = (np.linspace(0, 1, many + 1) for many in (1, 2, _SEEDS // 4, _SEEDS // 2, _SEEDS))
    picked = (path[round(at * (len(path) - 1))] for spread in spreads for at in spread for path in paths)
    return list(dict.fromkeys(picked))
