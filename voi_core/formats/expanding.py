"""Compact definitions written out as plain tables: noisy-MAX gates, and utilities made of other utilities."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from voi_core.errors import TooLargeError
from voi_core.formats.draft import Draft, Entry
from voi_core.model.diagram import ROUND_OFF, ROW_TOLERANCE
from voi_core.model.parts import Array

MAX_COMBINATIONS = 1_000
MAX_PRODUCT_WORK = 2**29
"""The parts of a product times the entries of its table."""


def noisy_gate(draft: Draft, entry: Entry, effects: Iterable[Array], *, first_wins: bool) -> Array:
    """The table of a node that takes the first (or last) listed state among those that independent causes produce.

    Each effect is one cause's distribution over the node's states, and broadcasts against the table. With the first
    winning, P(state >= k) is the product of each cause's P(effect >= k).
    """
    step = -1 if first_wins else 1
    cumulative = np.ones(draft.shape(entry))
    for effect in effects:
        if effect.min() < 0 or not np.abs(effect.sum(-1) - 1).max() <= ROW_TOLERANCE + ROUND_OFF:
            raise entry.fault("has noisy parameters that are not probabilities summing to 1")
        cumulative *= (effect / effect.sum(-1, keepdims=True))[..., ::step].cumsum(-1)
    draft.note("The noisy gates of {} were expanded to full tables.", entry.name)
    return np.diff(cumulative, prepend=0)[..., ::step].clip(0)


@dataclass(frozen=True)
class Combination:
    """A utility that stands in for others: their weighted sum, or their product."""

    parts: Sequence[tuple[str, float]]
    product: bool = False


def combine(draft: Draft, combinations: Mapping[str, Combination], scales: Mapping[str, float] | None = None) -> None:
    """Leave only utilities that add up to the same total. `scales` then multiplies those that remain.

    A sum passes its weights down to its parts. A product becomes one table over all that its parts depend on.
    """
    if len(combinations) > MAX_COMBINATIONS:
        raise TooLargeError(f"The file has more than the limit of {MAX_COMBINATIONS:,} combining utilities.")
    utilities = [entry for entry in draft.entries.values() if entry.kind == "utility"]
    sums = {entry.name: {entry.name: 1.0} for entry in utilities}
    for name in _parts_first(draft, combinations):
        entry, combination = draft.entries[name], combinations[name]
        parts = [(sums[part], weight) for part, weight in combination.parts]
        sums[name] = _multiply(draft, entry, [part for part, _ in parts]) if combination.product else _add(parts)
    used = {part for combination in combinations.values() for part, _ in combination.parts}
    weights = _add([(terms, 1.0) for name, terms in sums.items() if name not in used])
    for entry in utilities:
        if entry.name not in weights:
            del draft.entries[entry.name]
            draft.note("The utilities {} were folded into the others; the total is the same.", entry.name)
        elif (weight := weights[entry.name] * (scales or {}).get(entry.name, 1.0)) != 1 and entry.table is not None:
            entry.table = entry.table * weight + 0.0
            draft.note("Utilities were multiplied by their weights: {}.", f"{entry.name} × {weight:g}")


def _parts_first(draft: Draft, combinations: Mapping[str, Combination]) -> list[str]:
    graph = {name: [part for part, _ in combination.parts] for name, combination in combinations.items()}
    for name, parts in graph.items():
        for part in (draft.find(part, draft.entries[name].place) for part in parts):
            if part.kind != "utility":
                raise draft.entries[name].fault(f"combines '{part.name}', which is not a utility")
            if part.table is None and part.name not in graph:
                raise part.fault("has no table")
    try:
        return [name for name in TopologicalSorter(graph).static_order() if name in graph]
    except CycleError as error:
        raise draft.entries[error.args[1][0]].fault("is a part of itself") from None


def _add(parts: Iterable[tuple[dict[str, float], float]]) -> dict[str, float]:
    total: dict[str, float] = defaultdict(float)
    for terms, weight in parts:
        for name, share in terms.items():
            total[name] += weight * share
    return total


def _multiply(draft: Draft, entry: Entry, factors: Sequence[dict[str, float]]) -> dict[str, float]:
    """A product as a weighted sum. Constants only scale it, so that a sum times a constant stays a sum."""

    def value(terms: dict[str, float]) -> Array:
        tables = ((draft.entries[name], weight) for name, weight in terms.items())
        return np.asarray(sum(draft.arrange(entry, np.asarray(t.table), t.parents) * w for t, w in tables))

    varying = [terms for terms in factors if any(draft.entries[name].parents for name in terms)]
    if len(varying) == 1:
        return _add([(varying[0], math.prod(float(value(terms)) for terms in factors if terms is not varying[0]))])
    entry.parents = list(dict.fromkeys(p for terms in varying for name in terms for p in draft.entries[name].parents))
    if sum(map(len, factors)) * math.prod(draft.shape(entry)) > MAX_PRODUCT_WORK:
        raise TooLargeError(f"{entry.where} is a product too large to write out as a table.")
    entry.table = math.prod(map(value, factors), start=np.ones(draft.shape(entry)))
    return {entry.name: 1.0}
