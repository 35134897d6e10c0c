"""Bounds from one pass of messages through the mini-buckets."""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from voi_core.inference.factors import Factor, combine, remove, total
from voi_core.inference.valuations import Scope
from voi_core.multistage.stages import Diagram, requisite_observations
from voi_core.multistage.upper.joingraph import MiniBucket, Query, check_entries, mini_buckets
from voi_core.multistage.upper.search import Search
from voi_core.multistage.upper.translations import exp_or_inf, logarithm, pure
from voi_core.progress import report

MAX_ENTRIES = 2**25
"""Entries in all the mini-buckets: under 2 GB while one is worked on."""
_FLOOR = 1e-150
"""The least that an entry of a rescaled table may be, so that products of two cannot underflow to 0."""


def mini_bucket(diagram: Diagram, ibound: int, search: Search) -> None:
    """Mini-bucket elimination in the valuation algebra (Dechter 2000), which needs utilities of 0 or more.

    A valuation is a pair (P, V), with V = P·u. A chance variable is summed in its first mini-bucket and maximised in
    the others. A decision is maximised in all.
    """
    query = Query.of(diagram)
    chances = len(diagram.network.tables)
    messages: dict[int, tuple[Factor, Factor]] = {}
    log_scale = 0.0

    def rescaled(mass: Factor, worth: Factor) -> tuple[Factor, Factor]:
        nonlocal log_scale
        top = max(float(mass.table.max()), _FLOOR)
        log_scale += math.log(top)
        p, v = (Factor(scope, np.asarray(np.maximum(table / top, _FLOOR))) for scope, table in (mass, worth))
        return p, v

    for bucket in _buckets(query, ibound):
        for i, part in bucket:
            mass = combine([query.tables[j] for j in part.tables if j < chances])
            worth = combine([mass, total([query.tables[j] for j in part.tables if j >= chances])])
            for p, v in map(messages.pop, part.senders):
                mass, worth = rescaled(combine([mass, p]), total([combine([mass, v]), combine([p, worth])]))
            weight = float(i == bucket[0][0] and part.scope[0] not in query.maximised)
            mass = Factor(worth.scope, np.broadcast_to(mass.along(worth.scope), worth.table.shape))
            messages[i] = rescaled(remove(mass, part.scope[:1], weight), remove(worth, part.scope[:1], weight))
    search.offer(exp_or_inf(log_scale) * sum(float(worth.table) for _, worth in messages.values()))


def wmb(diagram: Diagram, ibound: int, search: Search) -> None:
    """Weighted mini-buckets on the pure translation."""
    query, unit = pure(diagram, requisite_observations(diagram))
    search.offer(unit * weighted_pass(query, ibound))


def weighted_pass(query: Query, ibound: int) -> float:
    """Weighted mini-bucket elimination with moment matching (Liu and Ihler 2011), in logarithms."""
    messages: dict[int, Factor] = {}
    for bucket in _buckets(query, ibound):
        name = bucket[0][1].scope[0]
        weight = 0.0 if name in query.maximised else 1 / len(bucket)
        logs = [
            total([*(logarithm(query.tables[j]) for j in part.tables), *map(messages.pop, part.senders)])
            for _, part in bucket
        ]
        beliefs = [_powered(log, tuple(other for other in log.scope if other != name), weight) for log in logs]
        agreed = Factor((name,), np.mean([belief.table for belief in beliefs], 0))
        for (i, _), log, belief in zip(bucket, logs, beliefs, strict=True):
            messages[i] = _powered(total([log, Factor((name,), agreed.table - belief.table)]), (name,), weight)
    return exp_or_inf(sum(float(message.table) for message in messages.values()))


def _powered(log: Factor, variables: Scope, weight: float) -> Factor:
    """The powered sum of a table of logarithms."""
    top = remove(log, variables, 0)
    if weight == 0:
        return top
    mass = remove(Factor(log.scope, np.exp((log.table - top.along(log.scope)) / weight)), variables)
    return Factor(top.scope, top.table + weight * np.log(mass.table))


def _buckets(query: Query, ibound: int) -> Iterator[list[tuple[int, MiniBucket]]]:
    """Each variable's mini-buckets with their positions."""
    parts = mini_buckets(query, ibound)
    check_entries(sum(query.size(part.scope) for part in parts), MAX_ENTRIES, ibound)
    for name, bucket in groupby(enumerate(parts), lambda entry: entry[1].scope[0]):
        report(0, f"Eliminating '{name}'")
        yield list(bucket)
