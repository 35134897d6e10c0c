"""Bucket elimination: the one engine under marginals, likelihoods, policies and bounds."""

from collections.abc import Mapping, Sequence

import numpy as np

from voi_core.errors import TooLargeError
from voi_core.inference.factors import BATCH, Factor, combine, contract, remove, scaled, total
from voi_core.inference.orders import Plan, plan_elimination
from voi_core.model.diagram import count

MAX_TABLE = 2**26
"""Entries in the largest table that elimination may build: 512 MB."""

_RESCALE_AFTER = 12
"""How many probabilities may be multiplied before a product is rescaled against underflow."""
_LOGS_AFTER = 128
"""Among more tables than this, a long run can favour one state so far that rescaling loses the others."""


def plan_for(factors: Sequence[Factor], keep: Sequence[str] = ()) -> Plan:
    """The plan for one case of the batch."""
    sizes = {name: size for scope, table in factors for name, size in zip(scope, table.shape, strict=True)}
    scopes = ([name for name in factor.scope if name != BATCH] for factor in factors)
    return plan_elimination(scopes, sizes, [name for name in keep if name != BATCH and name in sizes], (), MAX_TABLE)


def check_plan(plan: Plan) -> None:
    """Refuse a plan whose largest table is past the limit."""
    if plan.largest > MAX_TABLE:
        raise TooLargeError(
            f"Exact inference needs a table of {count(plan.largest)} entries or more; the limit is {MAX_TABLE:,}."
        )


def eliminate(
    factors: Sequence[Factor],
    keep: Sequence[str] = (),
    plan: Plan | None = None,
    *,
    weights: Mapping[str, float] | None = None,
    rescale: bool = False,
) -> Factor:
    """Multiply the factors and remove every variable outside `keep`.

    The result's axes follow `keep`; one that no factor mentions has length 1. Name `BATCH` last in `keep` if a factor
    has it. Variables are summed unless `weights` gives them another weight (see `remove`). With `rescale` the result is
    right only up to a positive constant for each case of the batch, and cannot underflow.
    """
    plan = plan or plan_for(factors, keep)
    check_plan(plan)
    last = len(plan.order)
    buckets: list[list[tuple[Factor, int]]] = [[] for _ in range(last + 1)]

    def place(factor: Factor, depth: int) -> None:
        buckets[plan.bucket(factor.scope)].append((factor, depth))

    for factor in factors:
        place(factor, 1)
    for name, bucket in zip(plan.order, buckets, strict=False):
        weight = weights.get(name, 1.0) if weights else 1.0
        bucket.sort(key=lambda entry: entry[0].table.size)
        if weight == 1 and len(bucket) > 1:
            (smaller, depth), (largest, more) = _multiply(bucket[:-1], rescale), bucket[-1]
            place(*_guard(contract(smaller, largest, (name,)), depth + more, rescale))
        else:
            product, depth = _multiply(bucket, rescale)
            place(remove(product, (name,), weight), depth)
        bucket.clear()
    result, _ = _multiply(sorted(buckets[last], key=lambda entry: entry[0].table.size), rescale)
    return Factor(tuple(keep), result.along(tuple(keep)))


def sum_out(factors: Sequence[Factor], name: str) -> Factor:
    """The product of factors that all hold a variable, summed over it."""
    *smaller, largest = sorted(factors, key=lambda factor: factor.table.size)
    return contract(combine(smaller), largest, (name,)) if smaller else remove(largest, (name,))


def gather(factors: list[Factor]) -> list[Factor]:
    """A few factors with the same product up to a constant. Many are multiplied in logarithms, against underflow."""
    if len(factors) < _RESCALE_AFTER:
        return factors
    with np.errstate(divide="ignore"):
        scope, logs = total([Factor(scope, np.log(table)) for scope, table in factors])
    top = logs.max(tuple(axis for axis, name in enumerate(scope) if name != BATCH), keepdims=True)
    return [Factor(scope, np.asarray(np.exp(logs - np.where(np.isfinite(top), top, 0))))]


def _multiply(entries: Sequence[tuple[Factor, int]], rescale: bool) -> tuple[Factor, int]:
    """The product of factors, each given with the number of tables multiplied into it since it was last rescaled."""
    if rescale and len(entries) > _LOGS_AFTER:
        return gather([factor for factor, _ in entries])[0], 1
    product, depth = entries[0] if entries else (combine([]), 0)
    for factor, more in entries[1:]:
        product, depth = _guard(combine([product, factor]), depth + more, rescale)
    return product, depth


def _guard(factor: Factor, depth: int, rescale: bool) -> tuple[Factor, int]:
    return (scaled(factor), 1) if rescale and depth >= _RESCALE_AFTER else (factor, depth)
