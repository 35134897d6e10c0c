"""The tightest upper bound that the time allows: relaxed elimination with ever larger tables."""

import math
from dataclasses import replace

import numpy as np

from voi_core.inference.sampling import States
from voi_core.multistage.policy import Policy
from voi_core.multistage.running import Simulator, simulate
from voi_core.multistage.stages import Diagram, schedule
from voi_core.multistage.upper.relaxing import Relaxation
from voi_core.multistage.upper.revealing import Hiding, with_sufficient_information
from voi_core.multistage.upper.search import Search

LIMITS = (2**10, 2**14, 2**17, 2**20, 2**23, 2**25, 2**26)
"""The largest step of each round."""
_RUNS = 1000
_EXPLORE_EVERY = 5
_FIRST_COSTLY = 2**20
_ALWAYS_TRIED = 2**23
_STALLED = 0.02
"""Two rounds that close less than this share of the gap end the search."""


def guiding_runs(diagram: Diagram, policy: Policy, seed: int) -> States:
    """Runs to fit prices to. Most follow the policy, but some act at random.

    An action that no run takes would get a price so high that the relaxed decision then takes it for the price alone.
    """
    rng, network = np.random.default_rng(seed), diagram.network.at_random(diagram.sees)
    followed = simulate(policy, _RUNS, rng).states
    explored = Simulator(replace(diagram, network=network, sees={})).states({}, _RUNS, rng)
    exploring = np.arange(_RUNS) % _EXPLORE_EVERY == 0
    return {name: np.where(exploring, states, followed[name]) for name, states in explored.items()}


def tighten(diagram: Diagram, runs: States, search: Search) -> None:
    """Offer the bound of each round that there is time for. A way of hiding is dropped if it makes no difference."""
    deadline, ways = search.deadline, list(Hiding)
    bests, took = list[float](), 0.0
    for limit in LIMITS:
        if limit > _ALWAYS_TRIED and bests[-3] - bests[-1] < _STALLED * (bests[-1] - search.floor):
            return
        if limit == _FIRST_COSTLY and not search.settled:
            # With enough revealed a diagram may have an exact value, which loses nothing to splits.
            offer_exact(with_sufficient_information(diagram), search, deadline.left / 3)
        values = {}
        for way in ways:
            if search.settled or 1.5 * took > deadline.left:
                return
            start = deadline.elapsed
            values[way] = Relaxation(diagram, runs, limit, way).value()
            search.offer(values[way])
            took = deadline.elapsed - start
        ways.sort(key=values.__getitem__)
        if limit >= _FIRST_COSTLY and len(set(values.values())) == 1:
            del ways[1:]
        bests.append(min(*values.values(), *bests, math.inf))


def offer_exact(diagram: Diagram, search: Search, seconds: float) -> bool:
    """Offer the value under perfect recall if it is forecast to take no longer than this, and say whether it was."""
    plan = schedule(diagram)
    if quick := plan.fits and plan.seconds <= seconds:
        search.offer(plan.run()[0])
    return quick
