"""Following a policy in random runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Protocol

import numpy as np

from voi_core.arguments import whole_number
from voi_core.errors import TooLargeError
from voi_core.inference.factors import Factor
from voi_core.inference.sampling import States, draw, generative, look_up
from voi_core.model.parts import Array
from voi_core.multistage.policy import Policy, check_policy
from voi_core.multistage.stages import Diagram
from voi_core.progress import report

BATCH_RUNS = 2**14
MAX_RUNS = 10**8
MAX_STATES = 2**29


class Acting(Protocol):
    """Whatever picks actions in a batch of runs."""

    @property
    def observes(self) -> tuple[str, ...]: ...

    def act(self, states: States, runs: int) -> States: ...


@dataclass(frozen=True)
class Runs:
    """Equally likely runs: the total payoff of each, and the position of each node's state."""

    payoffs: Array
    states: States


@dataclass(frozen=True, eq=False)
class Simulator:
    """Draws runs of a diagram, given its evidence, under any rules."""

    diagram: Diagram

    @cached_property
    def tables(self) -> dict[str, Factor]:
        return generative(self.diagram.network)

    def states(self, rules: Mapping[str, Acting], runs: int, rng: np.random.Generator) -> States:
        parents = {name: factor.scope[:-1] for name, factor in self.tables.items()}
        states: States = {}
        for name in TopologicalSorter(parents | {name: rule.observes for name, rule in rules.items()}).static_order():
            if name not in rules:
                states[name] = draw(self.tables[name], states, rng.random(runs))
            elif name not in states:
                states.update(rules[name].act(states, runs))
        return states

    def payoffs(self, states: States, runs: int) -> Array:
        """Each run's total, less the diagram's offset."""
        return sum((look_up(utility, states) for utility in self.diagram.utilities), np.zeros(runs))


def simulate(policy: Policy, runs: int, seed: int | np.random.Generator = 0, keep_states: bool = True) -> Runs:
    """Follow a policy in random runs that agree with the evidence."""
    check_policy(policy)
    runs = whole_number(runs, "runs", 1, MAX_RUNS)
    if keep_states and runs * len(policy.situation.model.sizes) > MAX_STATES:
        raise TooLargeError(f"The runs would hold over {MAX_STATES:,} states. Ask for fewer, or keep_states=False.")
    if not isinstance(seed, np.random.Generator):
        whole_number(seed, "seed")
    simulator, rng = Simulator(Diagram.of(policy.situation)), np.random.default_rng(seed)
    payoffs, batches = [], []
    for start in range(0, runs, BATCH_RUNS):
        report(start / runs, "Simulating the policy")
        size = min(BATCH_RUNS, runs - start)
        batch = simulator.states(policy.rules, size, rng)
        payoffs.append(simulator.payoffs(batch, size) + simulator.diagram.offset)
        if keep_states:
            batches.append(batch | {name: np.full(size, state) for name, state in policy.situation.findings.items()})
    states = {name: np.concatenate([batch[name] for batch in batches]) for name in (batches[0] if batches else ())}
    return Runs(np.concatenate(payoffs), states)
