"""Single policy updating: improve one rule at a time with the others held, until none improves."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from voi_core.inference.factors import Factor
from voi_core.inference.network import Network
from voi_core.inference.valuations import Scope, Viewpoint
from voi_core.multistage.policy import Rule
from voi_core.multistage.stages import TIE, Diagram, Schedule, plan_stage, schedule


def at_random(network: Network, sees: Mapping[str, Scope]) -> Network:
    """The network in which these decisions look at what they see and then pick any action with equal chance."""
    sizes = network.sizes
    scopes = {decision: (*seen, decision) for decision, seen in sees.items()}
    return network.with_tables(
        {
            d: Factor(scope, np.broadcast_to(1 / sizes[d], [sizes[name] for name in scope]))
            for d, scope in scopes.items()
        }
    )


def best_of_restarts(diagram: Diagram) -> tuple[float, dict[str, Rule]]:
    network = at_random(diagram.network, diagram.sees)
    scopes = [u.scope for u in diagram.utilities]
    rules, value = {}, -math.inf
    while True:
        for d in reversed(list(diagram.sees)):
            stage = plan_stage(diagram, Viewpoint(network.without(d), (*diagram.sees[d], d)), d, scopes)
            Schedule(diagram, (stage,)).check()
            rules[d] = diagram.choose(d, stage.expected(diagram.utilities, diagram.risk))[0]
            network = network.with_tables({d: rules[d].table(network.sizes[d])})
        new = schedule(replace(diagram, network=network, sees={})).run()[0]
        if new <= value + TIE * abs(new):
            return new, rules
        value = new
