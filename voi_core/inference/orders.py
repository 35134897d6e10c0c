"""Elimination orders, and what they will cost before any table is built."""

import heapq
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

_HUB = 40
"""A variable with more neighbours than this is put off without counting its fill, which keeps planning linear."""


@dataclass(frozen=True)
class Plan:
    """An elimination order with its price: the entries of the largest bucket, and of all buckets together."""

    order: tuple[str, ...]
    largest: int
    work: int

    @cached_property
    def _rank(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.order)}

    def bucket(self, scope: Iterable[str]) -> int:
        """The turn at which a table over this scope is first needed; one past the last if all of it is kept."""
        rank, last = self._rank, len(self.order)
        return min((rank.get(name, last) for name in scope), default=last)


def plan_elimination(
    scopes: Iterable[Collection[str]],
    sizes: Mapping[str, int],
    keep: Collection[str] = (),
    blocks: Sequence[Collection[str]] = (),
    give_up: float = math.inf,
) -> Plan:
    """A min-fill order for every variable outside `keep`.

    Variables of an earlier block go before those of a later one, and variables in no block go first. Planning stops at
    the first bucket larger than `give_up`; that plan is good only for its price.
    """
    near: dict[str, set[str]] = {}
    for scope in scopes:
        for name in scope:
            near.setdefault(name, set()).update(scope)
    for name, others in near.items():
        others.discard(name)
    kept = set(keep)
    turn = {name: i for i, block in enumerate(blocks, 1) for name in block}

    def score(name: str) -> tuple[int, float, int, str]:
        others = near[name]
        if len(others) > _HUB:
            return turn.get(name, 0), math.inf, len(others), name
        fill = sum(len(others - near[other]) - 1 for other in others)
        return turn.get(name, 0), fill, sizes[name] * math.prod(sizes[other] for other in others), name

    scores = {name: score(name) for name in near if name not in kept}
    heap = sorted(scores.values())
    order: list[str] = []
    largest = work = math.prod(sizes[name] for name in kept)
    while heap and largest <= give_up:
        best = heapq.heappop(heap)
        name = best[-1]
        if scores.get(name) != best:
            continue
        del scores[name]
        order.append(name)
        others = near.pop(name)
        bucket = sizes[name] * math.prod(sizes[other] for other in others)
        largest, work = max(largest, bucket), work + bucket
        touched = set(others)
        for other in others:
            near[other].discard(name)
            for joined in others - near[other] - {other}:
                touched |= near[other] & near[joined]
                near[other].add(joined)
        for other in touched & scores.keys():
            if (new := score(other)) != scores[other]:
                scores[other] = new
                heapq.heappush(heap, new)
    return Plan(tuple(order), largest, work)
