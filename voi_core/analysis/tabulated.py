"""The quick route: with one open decision, many cases and many sensor sets are valued from one table.

For a cover C of sensors and what the decision knows anyway, K, one elimination with a batch axis gives

    score[d, k, c, case] = P(k, c, evidence) · E[utility | d, k, c, evidence]

A subset of C is valued by summing the other sensors out, taking the best action for each reading and adding up. Only
the tables that vary carry the batch axis, so whatever they do not touch is computed once for all the cases. With a
risk tolerance R the utility is -exp(-total / R), a product of one factor for each utility node. Unless R is small
beside the payoffs (`steep`), 1 is added to it, which keeps small differences precise.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from voi_core.analysis.actions import rule_in_words
from voi_core.analysis.cases import Cases
from voi_core.analysis.parameters import payoff_range
from voi_core.inference.engine import eliminate, plan_for
from voi_core.inference.factors import BATCH, Factor, combine, union
from voi_core.inference.situation import Situation
from voi_core.model.parts import Array
from voi_core.multistage.policy import Rule
from voi_core.value.question import Question

MAX_READINGS = 2**18
"""Joint readings of a cover, together with what is known."""
_LONE_READINGS = 2**14
"""Past this, asking again is quicker for a set whose subsets are not wanted too."""

_LARGEST = 2**22
_RAREST = 1e-60
"""Evidence less likely than this leaves too little room against underflow."""
_MERGED = 4096
"""Utility tables are added into one while it has at most this many entries."""
_STEEPEST = 500
"""Payoffs more than this many risk tolerances apart would underflow."""
_FLATTEST = 1e4
"""A risk tolerance this many times their range would drown their differences in round-off."""


@dataclass(frozen=True)
class Weighing:
    """The tables of a batch of cases at the evidence. Each of `terms` is a product to be weighed; the terms add up."""

    situation: Situation
    cases: Cases
    terms: list[list[Factor]]
    offset: Array
    risk: Array | None
    steep: bool = False
    precise: np.ndarray | bool = True

    def factors(self, names: Sequence[str]) -> list[Factor]:
        model = self.situation.model
        above = sorted(model.ancestors([*names, *self.situation.findings]), key=model.order.__getitem__)
        return [_factor(self.situation, self.cases, name) for name in above if model[name].kind == "chance"]

    def amount(self, total: Array, chance: Array) -> Array:
        """The expected payoff, or its certainty equivalent, less `offset`, from a sum of scores."""
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.risk is None:
                return total / chance
            return -self.risk * (np.log if self.steep else np.log1p)(-total / chance)


def weigh(situation: Situation, cases: Cases) -> Weighing | None:
    """Prepare a batch, or return None if its payoffs are too far apart for its risk tolerance."""
    model = situation.model
    utilities = [_factor(situation, cases, node.name) for node in model.of_kind("utility")]
    axes = [tuple(i for i, name in enumerate(factor.scope) if name != BATCH) for factor in utilities]
    risk = cases.risk_tolerance
    if risk is None and model.risk_tolerance is not None:
        risk = np.array([model.risk_tolerance])
    shifts = [(np.median if risk is None else np.min)(f.table, axis) for f, axis in zip(utilities, axes, strict=True)]
    shifted = [Factor(f.scope, np.asarray(f.table - shift)) for f, shift in zip(utilities, shifts, strict=True)]
    offset = sum(shifts, np.zeros(1))
    scope = union(factor.scope for factor in shifted)
    merge = math.prod(model.sizes.get(name, 1) for name in scope) <= _MERGED
    if risk is None:
        terms = [[combine(shifted, np.add)]] if merge else [[factor] for factor in shifted]
        return Weighing(situation, cases, terms, offset, None)
    spread = sum(factor.table.max() for factor in shifted)
    if spread > _STEEPEST * risk.min():
        return None
    rate = Factor((BATCH,), -1 / risk) if len(risk) > 1 else Factor((), np.array(-1 / risk[0]))
    if merge and spread <= risk.min():
        power = combine([combine(shifted, np.add), rate])
        return Weighing(situation, cases, [[Factor(power.scope, -np.expm1(power.table))]], offset, risk)
    powers = [combine([factor, rate]) for factor in shifted]
    term = [Factor((), np.array(-1.0)), *(Factor(power.scope, np.asarray(np.exp(power.table))) for power in powers)]
    return Weighing(situation, cases, [term], offset, risk, steep=True, precise=risk <= _FLATTEST * spread)


class Table:
    """The plans for the scores over a decision, what it knows and a cover of sensors. `largest` is their price."""

    def __init__(self, weighing: Weighing, decision: str, known: Sequence[str], cover: Sequence[str]) -> None:
        self.keep, self.cover = (decision, *known, *cover), tuple(cover)
        self.shape = tuple(weighing.situation.model.sizes[name] for name in self.keep)
        self._plans = [plan_for(factors, self.keep) for factors in self._products(weighing)]
        self.largest = max(math.prod(self.shape), *(plan.largest for plan in self._plans))

    def _products(self, weighing: Weighing) -> Iterator[list[Factor]]:
        for term in weighing.terms:
            named = [name for name in union([self.keep, *(factor.scope for factor in term)]) if name != BATCH]
            yield [*weighing.factors(named), *term]

    def scores(self, weighing: Weighing) -> Array:
        """The axes are those of `keep`, then the case. That last has length 1 if nothing here varies."""
        parts = zip(self._products(weighing), self._plans, strict=True)
        terms = [eliminate(factors, (*self.keep, BATCH), plan) for factors, plan in parts]
        table = combine(terms, np.add).table
        return np.broadcast_to(table, (*self.shape, table.shape[-1]))

    def totals(self, weighing: Weighing, reads: list[list[bool]]) -> Array:
        """For each set, the sum of the best scores. `reads[set][i]` says whether it has the cover's i-th sensor."""
        scores = self.scores(weighing)
        batch, sizes = scores.shape[-1], self.shape[len(self.shape) - len(self.cover) :]
        totals, floor = np.zeros((len(reads), batch)), -np.inf
        if not weighing.steep and len(reads) > 1 and len(scores) > 1:
            # Measured from the first action, there is one action fewer to carry along.
            totals += scores[0].reshape(-1, batch).sum(0)
            scores, floor = np.subtract(scores[1:], scores[0], order="C"), 0.0
        ones = np.ones(scores[0].size // batch)

        def visit(table: Array, depth: int, members: list[int]) -> None:
            """`table` is [action, readings kept so far, readings still to be kept or summed out and the case]."""
            if depth == len(sizes):
                totals[members[0]] += ones[: table.shape[1]] @ table.max(0, initial=floor)
                totals[members[1:]] = totals[members[0]]
                return
            split = table.reshape(len(table), table.shape[1], sizes[depth], -1)
            if keeping := [i for i in members if reads[i][depth]]:
                visit(split.reshape(len(table), -1, split.shape[-1]), depth + 1, keeping)
            if len(keeping) < len(members):
                visit(np.einsum("aksr->akr", split), depth + 1, [i for i in members if not reads[i][depth]])

        if reads:
            visit(scores.reshape(len(scores), -1, math.prod(sizes) * batch), 0, list(range(len(reads))))
        return totals


class Cover(NamedTuple):
    """A table, the positions of the sets that it values, and which of its sensors each of those reads."""

    table: Table
    columns: list[int]
    reads: list[list[bool]]


class Listed(NamedTuple):
    """`values` is [case, set] for each cover. A case that is not `sound` must take the general route."""

    values: list[Array]
    meu: Array
    actions: list[str]
    sound: np.ndarray


def applies(question: Question) -> bool:
    """Whether there is one open decision that sees little enough to be listed, and no tiny risk tolerance."""
    model = question.situation.model
    alone = question.before is not None and len(model.decisions) == 1
    alone = alone and payoff_range(model) <= _STEEPEST * (model.risk_tolerance or math.inf)
    return alone and math.prod(model.sizes[name] for name in question.known) <= MAX_READINGS


def covers(question: Question, sets: Sequence[tuple[str, ...]]) -> list[Cover]:
    """Tables for as many of the sets as can be listed. The first is the empty set's. None is known anyway."""
    weighing = weigh(question.situation, Cases(question.model, 1)) if applies(question) else None
    if weighing is None or question.before is None:
        return []
    sizes, found = question.model.sizes, [Cover(Table(weighing, question.before, question.known, ()), [], [])]
    if found[0].table.largest > _LARGEST:
        return []
    wanted = set(sets)
    for column, chosen in sorted(enumerate(sets), key=lambda entry: -len(entry[1])):
        cover = next((cover for cover in found if set(chosen).issubset(cover.table.cover)), None)
        whole = wanted.issuperset(combinations(chosen, max(len(chosen) - 1, 0)))
        readings = math.prod(sizes[name] for name in (*question.known, *chosen))
        if cover is None and readings <= (MAX_READINGS if whole else _LONE_READINGS):
            table = Table(weighing, question.before, question.known, chosen)
            if table.largest <= _LARGEST:
                found.append(cover := Cover(table, [], []))
        if cover is not None:
            cover.columns.append(column)
            cover.reads.append([name in chosen for name in cover.table.cover])
    return found


def evaluate(question: Question, found: Sequence[Cover], cases: Cases, noise: float) -> Listed | None:
    """The values of the covered sets, or None if no case can take this route. A value up to `noise` is 0."""
    if (weighing := weigh(question.situation, cases)) is None:
        return None
    chance = eliminate(weighing.factors(()), (BATCH,)).table
    scores = found[0].table.scores(weighing)
    base = weighing.amount(scores.max(0).reshape(-1, scores.shape[-1]).sum(0), chance)
    values = []
    for table, _, reads in found:
        value = (weighing.amount(table.totals(weighing, reads), chance) - base).T
        values.append(np.where(value <= noise, 0.0, value))
    sound = cases.possible & weighing.precise & (chance > _RAREST) & np.isfinite(base)
    meu = base + weighing.offset
    return Listed(values, np.where(np.abs(meu) <= noise, 0.0, meu), _actions(question, found[0].table, scores), sound)


def _actions(question: Question, table: Table, scores: Array) -> list[str]:
    """The best action in each case, or the rule that gives it. What cannot be seen takes a neighbour's action."""
    model, (decision, *known) = question.situation.model, table.keep
    size = np.abs(scores).max(0)
    choices = (scores >= scores.max(0) - 1e-12 * size).argmax(0)
    if not known:
        return [model[decision].states[i] for i in choices]
    choices = np.where(size > 0, choices, np.where(size > 0, choices, 0).max(tuple(range(len(known)))))
    return [rule_in_words(model, Rule(decision, tuple(known), choice)) for choice in np.moveaxis(choices, -1, 0)]


def _factor(situation: Situation, cases: Cases, name: str) -> Factor:
    if name not in cases.tables:
        return situation.factor(name)
    table = np.ascontiguousarray(np.moveaxis(cases.tables[name], 0, -1))
    return Factor((*situation.model[name].scope, BATCH), table).given(situation.findings)
