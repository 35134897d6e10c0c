"""Every variable's distribution from one elimination and one pass back."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from voi_core.errors import TooLargeError, listing
from voi_core.inference.engine import MAX_TABLE, check_plan, eliminate, gather, plan_for
from voi_core.inference.factors import BATCH, Factor, combine, divide, remove, scaled
from voi_core.inference.network import Network
from voi_core.inference.orders import Plan
from voi_core.model.diagram import count
from voi_core.model.parts import Array
from voi_core.progress import report

_EASY = 2**22
"""Up to this many entries in all, the two passes are quick whatever else could be done."""
_OVERHEAD = 10_000
"""What handling one table costs, counted in entries."""


def beliefs(network: Network) -> dict[str, Array]:
    """The distribution of each variable without evidence. Every decision needs a table.

    A network that is too wide as a whole is taken one childless node at a time, with only that node's ancestors.
    """
    factors = list(network.tables.values())
    plan = plan_for(factors)
    if plan.work <= _EASY:
        return _two_passes(factors, plan)
    leaves = [name for name, owners in network.mentions.items() if len(owners) <= 1]
    parts: list[tuple[list[Factor], Plan]] = []
    work = 0
    for i, leaf in enumerate(leaves):
        report(0, f"Planning inference, {i + 1:,} of {len(leaves):,}")
        part = network.above([leaf])
        parts.append((part, plan_for(part)))
        work += parts[-1][1].work + _OVERHEAD * len(part)
        if work > plan.work and plan.largest <= MAX_TABLE:
            return _two_passes(factors, plan)
        check_plan(parts[-1][1])
    return {name: belief for part in parts for name, belief in _two_passes(*part).items()}


def joint(network: Network, names: Sequence[str], most: float = math.inf) -> Array:
    """The joint distribution of variables without evidence. A job of more than `most` entries is refused."""
    factors = network.above(names)
    plan = plan_for(factors, names)
    if plan.work > most:
        raise TooLargeError(f"The joint distribution of {listing(names)} needs {count(plan.work)} entries or more.")
    table = eliminate(factors, names, plan, rescale=True).table
    return np.asarray(table / table.sum())


def conditionals(factors: Sequence[Factor], plan: Plan) -> list[Factor]:
    """For each variable of the plan, which keeps none, its distribution given those eliminated after it."""
    check_plan(plan)
    buckets: list[list[Factor]] = [[] for _ in range(len(plan.order) + 1)]
    for factor in factors:
        buckets[plan.bucket(factor.scope)].append(factor)
    tables = []
    for i, name in enumerate(plan.order):
        report(i / len(plan.order) / 2, "Working out probabilities")
        product = combine(gather(buckets[i]))
        buckets[i].clear()
        message = remove(product, (name,))
        tables.append(divide(product, message))
        buckets[plan.bucket(message.scope)].append(scaled(message))
    return tables


def bucket_joints(factors: Sequence[Factor], plan: Plan) -> list[Factor]:
    """For each variable of the plan, which keeps none, the joint distribution of all the variables in its bucket.

    Going back down, each conditional meets the distribution of its conditions, which an earlier joint holds.
    """
    tables = conditionals(factors, plan)
    for i, name in reversed(list(enumerate(plan.order))):
        report(1 - i / len(tables) / 2, "Working out probabilities")
        if given := set(tables[i].scope) - {name, BATCH}:
            tables[i] = combine([tables[i], marginal(tables, plan, given)])
    return tables


def marginal(joints: Sequence[Factor], plan: Plan, names: Collection[str]) -> Factor:
    """From `bucket_joints`, the distribution of variables that share a table, in each case of the batch."""
    holder = joints[plan.bucket(names)]
    return remove(holder, set(holder.scope) - {*names, BATCH})


def _two_passes(factors: Sequence[Factor], plan: Plan) -> dict[str, Array]:
    joints = bucket_joints(factors, plan)
    return {name: marginal(joints, plan, [name]).table for name in reversed(plan.order)}
