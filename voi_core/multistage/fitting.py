"""Scorecards for diagrams of any width, by approximate backward induction on random runs.

Decisions with nothing new seen between them form a block and are chosen together. Going from the last block to the
first, what lies ahead is kept as a sum of small tables. Each option is scored by what it adds to that sum, given what
is seen. None of this needs to be accurate to be safe: the policy is real, and it is valued afterwards.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voi_core.inference.factors import BATCH, Factor, union
from voi_core.inference.sampling import States, draw, look_up
from voi_core.multistage.policy import Option, Scorecard
from voi_core.multistage.projection import Sample, merged
from voi_core.multistage.running import Simulator
from voi_core.multistage.stages import TIE, Diagram, requisite_observations
from voi_core.progress import Deadline, report

MAX_JOINT = 64
"""A block with up to this many joint actions has an option for each. A larger one changes one decision an option."""
EXPLORE = 0.2
"""The share of runs that try a random option, so that the fit also sees what the policy would not do."""


@dataclass(frozen=True)
class Block:
    """Decisions taken together, and the observations that can matter to them, newest first."""

    decisions: tuple[str, ...]
    seen: tuple[str, ...]


def blocks_of(diagram: Diagram) -> list[Block]:
    if diagram.limited:
        return [Block((decision,), seen[::-1]) for decision, seen in diagram.sees.items()]
    matters, blocks = requisite_observations(diagram), []
    for deciding, run in itertools.groupby(diagram.timeline, diagram.sees.__contains__):
        if deciding:
            decisions = tuple(run)
            seen = set(union(matters[name] for name in decisions)) - set(decisions)
            blocks.append(Block(decisions, tuple(sorted(seen, key=diagram.timeline.__getitem__, reverse=True))))
    return blocks


def blank_card(diagram: Diagram, block: Block, last: bool = False) -> Scorecard:
    """A block's options, without points. The default is each decision's first action, or its last."""
    sizes = {name: diagram.network.sizes[name] for name in block.decisions}
    default = {name: size - 1 if last else 0 for name, size in sizes.items()}
    if diagram.size(sizes) <= MAX_JOINT:
        changes = [dict(zip(sizes, joint, strict=True)) for joint in itertools.product(*map(range, sizes.values()))]
    else:
        changes = [{name: action} for name, size in sizes.items() for action in range(size)]
    return Scorecard(default, tuple(Option(c, ()) for c in changes if not c.items() <= default.items()))


@dataclass(frozen=True)
class _Exploring:
    """A scorecard that gives way to a random option, or to the default, in a share of the runs."""

    card: Scorecard
    share: float
    rng: np.random.Generator

    @property
    def observes(self) -> tuple[str, ...]:
        return self.card.observes

    def act(self, states: States, runs: int) -> States:
        scores, straying = self.card.scores(states, runs), self.rng.random(runs) < self.share
        scores[:, straying] = np.arange(len(scores))[:, None] == self.rng.integers(len(scores) + 1, size=straying.sum())
        return self.card.pick(scores)


def fit_scorecards(
    simulator: Simulator,
    blocks: Sequence[Block],
    previous: Mapping[str, Scorecard] | None,
    runs: int,
    rng: np.random.Generator,
    deadline: Deadline,
) -> dict[str, Scorecard] | None:
    """Each decision's scorecard, fitted on runs of the previous ones or of random options; None if time runs out."""
    diagram = simulator.diagram
    acting: dict[str, _Exploring] = {}
    for block in blocks:
        card = previous[block.decisions[0]] if previous else blank_card(diagram, block)
        acting |= dict.fromkeys(block.decisions, _Exploring(card, EXPLORE if previous else 1, rng))
    sample = Sample(simulator.states(acting, runs, rng), diagram.network.sizes, runs)
    ahead = list(diagram.utilities)
    cards: dict[str, Scorecard] = {}
    for i, block in enumerate(reversed(blocks)):
        if deadline.passed:
            return None
        report(i / len(blocks), f"Fitting a rule for '{block.decisions[0]}'")
        below = diagram.network.descendants(block.decisions)
        affected = [table for table in ahead if not below.isdisjoint(table.scope)]
        card, left = _Step(simulator, sample, block, affected).fit()
        ahead = [table for table in ahead if below.isdisjoint(table.scope)] + left
        cards |= dict.fromkeys(block.decisions, card)
    return cards


class _Step:
    """One block's part of the induction. `tables` are those that it can affect."""

    def __init__(self, simulator: Simulator, sample: Sample, block: Block, tables: list[Factor]) -> None:
        self.diagram, self.sample, self.block, self.tables = simulator.diagram, sample, block, tables
        network = self.diagram.network
        past = network.ancestors([*block.seen, *network.found])
        needed = network.ancestors(union(table.scope for table in tables), past) - past
        self.future = {n: simulator.tables[n] for n in sample.states if n in needed and n in simulator.tables}

    def fit(self) -> tuple[Scorecard, list[Factor]]:
        """The scorecard, and tables for what lies ahead of the block once it is followed."""
        card = blank_card(self.diagram, self.block)
        apart = self.diagram.size(self.block.decisions) > MAX_JOINT
        if apart:
            card = max(card, blank_card(self.diagram, self.block, last=True), key=self._trial)
        worth = self._worth(card)
        card, gains = self._scored(card, worth)
        if apart:
            card = self._with_best_limit(card)
        return card, self._ahead(card, worth, gains)

    def _worth(self, card: Scorecard) -> list[Factor]:
        """The tables as functions of the past, with a batch axis for the default and then each option."""
        choices = [card.default, *({**card.default, **option.actions} for option in card.options)]
        fixed = {name: np.array([choice[name] for choice in choices]) for name in card.default}
        through = {}
        for name, table in self.future.items():
            sliced = table.given_each(fixed)
            if sliced.scope == (name, BATCH) and (sliced.table.max(0) == 1).all():
                fixed[name] = sliced.table.argmax(0)
            else:
                through[name] = sliced
        return self.sample.pull_back([table.given_each(fixed) for table in self.tables], through)

    def _scored(self, card: Scorecard, worth: list[Factor]) -> tuple[Scorecard, np.ndarray]:
        """The card with its points, and each option's gain over the default in each run."""
        seen, states = set(self.block.seen), self.sample.states
        points: list[list[Factor]] = [[] for _ in card.options]
        gains, hidden = np.zeros((2, len(points), self.sample.runs))
        for factor in (factor for factor in worth if BATCH in factor.scope):
            scope = tuple(name for name in factor.scope if name != BATCH)
            default, *options = table = factor.along((BATCH, *scope))
            noise = TIE * np.abs(table[0]).max()
            for i, option in enumerate(options):
                gain = Factor(scope, np.asarray(option - default))
                if np.abs(gain.table).max() <= noise:
                    continue
                if np.ptp(gain.table) <= noise:
                    gain = Factor((), np.asarray(gain.table.mean()))
                if seen.issuperset(gain.scope):
                    points[i].append(gain)
                (gains if seen.issuperset(gain.scope) else hidden)[i] += look_up(gain, states)
        if hidden.any():
            for own, fitted in zip(points, self.sample.regress(hidden, self.block.seen, interact=True), strict=True):
                own += fitted
        scored = (Option(option.actions, tuple(merged(own))) for option, own in zip(card.options, points, strict=True))
        return replace(card, options=tuple(scored)), gains + hidden

    def _trial(self, card: Scorecard) -> float:
        """The mean of the tables when the card is followed. Every trial draws the same random numbers."""
        runs, rng = min(self.sample.runs, 2048), np.random.default_rng(0)
        states = {name: states[:runs] for name, states in self.sample.states.items()}
        states |= card.act(states, runs)
        for name, table in self.future.items():
            states[name] = draw(table, states, rng.random(runs))
        return sum(float(look_up(table, states).mean()) for table in self.tables)

    def _with_best_limit(self, card: Scorecard) -> Scorecard:
        """Options that are each worth taking may not be so together, as when they share a budget."""
        best, most = self._trial(card), len(self.block.decisions)
        while card.limit < most:
            bolder = replace(card, limit=min(card.limit + 1 + card.limit // 6, most))
            if (value := self._trial(bolder)) <= best:
                break
            card, best = bolder, value
        return card

    def _ahead(self, card: Scorecard, worth: list[Factor], gains: np.ndarray) -> list[Factor]:
        """Tables no wider than the model's own utilities are kept. The rest, and the options' gains, are fitted."""
        states, runs = self.sample.states, self.sample.runs
        actions, target = card.act(states, runs), np.zeros(runs)
        for option, gain in zip(card.options, gains, strict=True):
            target += gain * np.all([actions[name] == action for name, action in option.actions.items()], axis=0)
        utilities, kept = [set(utility.scope) for utility in self.diagram.utilities], []
        for table in (factor.given({BATCH: 0}) for factor in worth):
            if any(scope.issuperset(table.scope) for scope in utilities):
                kept.append(table)
            else:
                target += look_up(table, states)
        names = [name for name in union([*(table.scope for table in worth), card.observes]) if name != BATCH]
        return merged([*kept, *self.sample.regress(target[None], names)[0]])
