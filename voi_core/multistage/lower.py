"""Lower bounds on the maximum expected utility: the value of a real policy, as good as the time allows.

Scorecards are fitted first and valued by simulation. They also show which observations matter most, and rules over
more and more of those are then improved by policy updating and valued exactly, for as long as that fits.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from voi_core.errors import TooLargeError
from voi_core.inference.situation import Situation
from voi_core.inference.valuations import certainty_equivalent
from voi_core.model.parts import Array
from voi_core.multistage.fitting import MAX_JOINT, Block, blocks_of, fit_scorecards
from voi_core.multistage.policy import Policy, Rule, Scorecard
from voi_core.multistage.projection import fitting_in
from voi_core.multistage.running import BATCH_RUNS, Simulator
from voi_core.multistage.solving import optimum
from voi_core.multistage.stages import INSTANT, Diagram
from voi_core.multistage.updating import plan_updating
from voi_core.progress import Deadline, report, stage

FIT_RUNS = (2**11, 2**13, 2**14, 2**15)
MAX_RUNS = 2**19
ROWS = (1, 4, 16, 64, 256, 1024, 4096, 16384)
"""The sizes of rule that are tried in turn."""
_MAX_ENTRIES = 2**23


@dataclass(frozen=True)
class LowerBound:
    """`policy` is worth at least `value`: surely if `certified`, with 95% confidence or more if `statistical`.

    `estimate` is the best guess of its worth, from `runs` simulated runs if there were any. It is `optimal` if no
    policy does better.
    """

    value: float
    estimate: float
    guarantee: Literal["certified", "statistical"]
    policy: Policy
    runs: int = 0
    optimal: bool = False


def lower_bound(situation: Situation, deadline: Deadline, seed: int = 0, simulated: bool = True) -> LowerBound:
    """The best bound found in the time. Without `simulated`, only certified ones count."""
    return best_of(list(lower_bounds(situation, deadline, seed, simulated)))


def good_policies(situation: Situation, time_limit: float = 10) -> list[LowerBound]:
    """Policies found in the time, from simple to elaborate, each worth more than the simpler ones."""
    floor, *found = lower_bounds(situation, Deadline(time_limit))
    kept: list[LowerBound] = []
    for bound in sorted(found, key=lambda bound: (bound.policy.cases, -bound.value)):
        if not kept or bound.value > kept[-1].value:
            kept.append(bound)
    return kept or [floor]


def simplest_good(policies: Sequence[LowerBound]) -> LowerBound:
    """Of `good_policies`, the simplest that has nine tenths of what the best gains over the simplest of all."""
    enough = policies[-1].value - 0.1 * (policies[-1].value - policies[0].value)
    return next(bound for bound in policies if bound.value >= enough)


def best_of(bounds: Sequence[LowerBound]) -> LowerBound:
    """The highest bound, unless a certified one is within a simulation's margin of it."""
    margin = max(bound.estimate - bound.value for bound in bounds)
    return max(bounds, key=lambda bound: (bound.optimal, bound.value + margin * (bound.guarantee == "certified")))


def lower_bounds(
    situation: Situation, deadline: Deadline, seed: int = 0, simulated: bool = True
) -> Iterator[LowerBound]:
    """Bounds as they are found, at least one. Each certified one is higher than the certified ones before it."""
    diagram = Diagram.of(situation)
    worst = diagram.offset + _worst(diagram)
    first_actions = {name: Rule(name, (), np.zeros((), np.uint8)) for name in diagram.sees}
    best = LowerBound(worst, worst, "certified", Policy(situation, first_actions))
    yield best
    if solved := _solved(situation, diagram, max(deadline.left / 2, INSTANT)):
        yield solved
        return
    simulator, rng, blocks = Simulator(diagram), np.random.default_rng(seed), blocks_of(diagram)
    tabular = all(_small(diagram, block) for block in blocks)
    with stage(0, 0.4):
        cards = _best_scorecards(simulator, blocks, rng, Deadline(deadline.left * (0.3 if tabular else 0.65)))
    if cards and simulated:
        with stage(0.4, 0.5):
            share = Deadline(deadline.left * (0.2 if tabular else 0.9))
            bound = _simulated(simulator, Policy(situation, cards), rng, share)
        yield bound
    for value, rules in _updated(diagram, blocks, cards, deadline) if tabular or not simulated else ():
        if (value := diagram.offset + value) > best.value:
            best = LowerBound(value, value, "certified", Policy(situation, rules))
            yield best


def _small(diagram: Diagram, block: Block) -> bool:
    """Whether each decision of the block can afford to look at the ones before it."""
    return diagram.size(block.decisions[:-1]) <= MAX_JOINT


def _worst(diagram: Diagram) -> float:
    return math.fsum(float(utility.table.min()) for utility in diagram.utilities)


def _solved(situation: Situation, diagram: Diagram, seconds: float) -> LowerBound | None:
    try:
        value, rules, proven = optimum(diagram, seconds)
    except TooLargeError:
        return None
    value += diagram.offset
    return LowerBound(value, value, "certified", Policy(situation, rules), optimal=proven)


def _best_scorecards(
    simulator: Simulator, blocks: Sequence[Block], rng: np.random.Generator, deadline: Deadline
) -> dict[str, Scorecard] | None:
    """Each fit learns from runs of the one before. They are compared on the same random numbers."""
    cards, best, highest, took = None, None, -math.inf, 0.0
    for runs in FIT_RUNS:
        if 1.5 * took > deadline.left:
            break
        start = deadline.elapsed
        if (cards := fit_scorecards(simulator, blocks, cards, runs, rng, deadline)) is None:
            break
        payoffs = simulator.payoffs(simulator.states(cards, 2**13, np.random.default_rng(0)), 2**13)
        if (value := _worth(payoffs, simulator.diagram.risk)) > highest:
            best, highest = cards, value
        took = deadline.elapsed - start
    return best


def _worth(payoffs: Array, risk: float | None) -> float:
    chance = np.full(len(payoffs), 1 / len(payoffs))
    return float(certainty_equivalent(chance, payoffs, risk) if risk else payoffs.mean())


def _simulated(simulator: Simulator, policy: Policy, rng: np.random.Generator, deadline: Deadline) -> LowerBound:
    """The mean of fresh runs, less four standard errors, less what an outcome too rare to be met could cost.

    An outcome that n runs all miss has a chance below 3/n, with 95% confidence. It is taken to be the worst.
    """
    diagram, batches = simulator.diagram, list[Array]()
    while not batches or (len(batches) * BATCH_RUNS < MAX_RUNS and deadline.left * len(batches) > deadline.elapsed):
        report(len(batches) * BATCH_RUNS / MAX_RUNS, "Simulating the policy")
        batches.append(simulator.payoffs(simulator.states(policy.rules, BATCH_RUNS, rng), BATCH_RUNS))
    payoffs, worst, risk = np.concatenate(batches), _worst(diagram), diagram.risk
    runs = len(payoffs)
    utilities = -np.expm1((worst - payoffs) / risk) if risk else payoffs - worst
    low = max(utilities.mean() * (1 - 3 / runs) - 4 * utilities.std() / math.sqrt(runs), 0)
    value = worst + (-risk * math.log1p(-low) if risk else low)
    return LowerBound(diagram.offset + value, diagram.offset + _worth(payoffs, risk), "statistical", policy, runs)


def _updated(
    diagram: Diagram, blocks: Sequence[Block], cards: Mapping[str, Scorecard] | None, deadline: Deadline
) -> Iterator[tuple[float, dict[str, Rule]]]:
    """Policy updating over ever larger rules: afresh, and then from the best smaller rules if that was no better."""
    sizes, tried = diagram.network.sizes, None
    ranked = [_by_weight(block, cards[block.decisions[0]]) if cards else block.seen for block in blocks]
    best: tuple[float, dict[str, Rule]] = (-math.inf, {})
    for rows in ROWS:
        sees = {
            decision: (*fitting_in(names, sizes, rows), *(block.decisions[:i] if _small(diagram, block) else ()))
            for block, names in zip(blocks, ranked, strict=True)
            for i, decision in enumerate(block.decisions)
        }
        for name, seen in sees.items():
            kept = {*seen, *(best[1][name].observes if best[1] else ())}
            sees[name] = tuple(sorted(kept, key=diagram.timeline.__getitem__))
        if sees == tried:
            continue
        tried, before = sees, best
        updating = plan_updating(replace(diagram, sees=sees), _MAX_ENTRIES, deadline)
        if updating is None or updating.schedule.largest > _MAX_ENTRIES or updating.schedule.seconds > deadline.left:
            return
        for start in (None, before[1]):
            for found in updating.sweeps(start, deadline):
                if found[0] > best[0]:
                    best = found
                    yield found
            if best is not before:
                break


def _by_weight(block: Block, card: Scorecard) -> list[str]:
    """The block's observations, those that move its scores most first, and then the newest."""
    weight: Counter[str] = Counter()
    for scope, table in (table for option in card.options for table in option.points):
        weight.update({name: table.var(axis).mean() for axis, name in enumerate(scope)})
    return sorted(block.seen, key=lambda name: -weight[name])
