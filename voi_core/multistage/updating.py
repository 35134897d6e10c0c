"""Single policy updating: improve one rule at a time with the others held, until none improves."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from voi_core.inference.valuations import Viewpoint
from voi_core.multistage.policy import Rule
from voi_core.multistage.stages import MAX_ENTRIES, TIE, Diagram, Schedule, Stage, plan_stage
from voi_core.progress import Deadline, report

RESTARTS = 12
_SWEEPS = 3
"""How many sweeps it usually takes to settle."""
_RESTART_SECONDS = 2
"""Restarts stop once their forecast time adds up to this."""


@dataclass(frozen=True)
class Updating:
    """The planned work of one sweep, last decision first, over rules that observe what `diagram.sees` lists.

    The schedule's last stage evaluates the policy.
    """

    schedule: Schedule

    def sweeps(
        self, start: Mapping[str, Rule] | None = None, deadline: Deadline | None = None
    ) -> Iterator[tuple[float, dict[str, Rule]]]:
        """The exact value, less the diagram's offset, and the rules after each sweep that gains something.

        Decisions that have no rule in `start` begin by acting at random. A sweep that the deadline cuts is lost.
        """
        self.schedule.check()
        diagram, sizes = self.schedule.diagram, self.schedule.diagram.network.sizes
        network = diagram.network.at_random(diagram.sees)
        network = network.with_tables({name: rule.table(sizes[name]) for name, rule in (start or {}).items()})
        best = -math.inf
        while True:
            rules = {}
            for i, stage in enumerate(self.schedule.stages):
                if deadline and deadline.passed:
                    return
                report(i / len(self.schedule.stages), "Improving the policy")
                expected = stage.on(network).expected(diagram.utilities, diagram.risk)
                if (name := stage.decision) is not None:
                    rules[name] = diagram.choose(name, expected)[0].trimmed()
                    network = network.with_tables({name: rules[name].table(sizes[name])})
            value = math.fsum(float(factor.table) for factor in expected)
            if value <= best + TIE * (abs(value) + diagram.grain):
                return
            best = value
            yield value, rules


def plan_updating(diagram: Diagram, give_up: float = MAX_ENTRIES, deadline: Deadline | None = None) -> Updating | None:
    """Plan a sweep. Planning stops at a stage past `give_up`; at the deadline, the answer is None."""
    network, scopes = diagram.network.with_arcs(diagram.sees), [utility.scope for utility in diagram.utilities]
    stages: list[Stage] = []
    for name in [None, *diagram.sees]:
        if deadline and deadline.passed:
            return None
        report(0, "Sizing the policy")
        viewpoint = Viewpoint(network.without(name), (*diagram.sees[name], name)) if name else Viewpoint(network, ())
        stages.append(plan_stage(diagram, viewpoint, name, scopes, give_up, jointly=True))
        if stages[-1].largest > give_up:
            return Updating(Schedule(diagram, tuple(stages)))
    return Updating(Schedule(diagram, tuple(reversed(stages))))


def best_of_restarts(diagram: Diagram, seconds: float) -> tuple[float, dict[str, Rule]]:
    """The best local optimum from random action and from a few seeded random policies."""
    updating, rng, sizes = plan_updating(diagram), np.random.default_rng(0), diagram.network.sizes
    assert updating is not None
    updating.schedule.within(seconds / _SWEEPS)
    *_, best = updating.sweeps()
    for _ in range(min(RESTARTS, int(min(seconds, _RESTART_SECONDS) / (_SWEEPS * updating.schedule.seconds)))):
        start = {
            name: Rule(name, seen, rng.integers(sizes[name], size=[sizes[other] for other in seen]))
            for name, seen in diagram.sees.items()
        }
        best = max(best, *updating.sweeps(start), key=lambda found: found[0])
    return best
