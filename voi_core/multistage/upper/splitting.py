"""Two ways to replace a table that is too large by smaller ones whose sum is nowhere lower.

Both put a price on each state of a variable. Any prices are valid. Good ones make the sum tight where the process
really goes, so they are fitted to sampled runs of a good policy.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import partial

import numpy as np

from voi_core.inference.factors import BATCH, Factor, remove, total
from voi_core.inference.sampling import States
from voi_core.model.parts import Array
from voi_core.progress import report

_FIT_ENTRIES = 2**17
"""About how many table entries the prices of one maximum are fitted to."""
_LEAST_ROWS = 32
"""Sampled rows that a group gets even past its share of those entries, up to this many times its share."""
_MOST_CHOICES = 2**10
_SMOOTHINGS = (0.3, 0.03)
"""How far the maximum is softened while fitting, as shares of the usual lead of the best action."""


def split_table(table: Factor, name: str, runs: States) -> tuple[Factor, Factor]:
    """V(x, y) ≤ g(y) + maxᵧ [V(x, y) − g(y)]: the table without the variable, and the variable's prices g."""
    prices, _ = _table_prices(table, name, runs)
    return remove(total([table, Factor((name,), -prices)]), (name,), 0), Factor((name,), prices)


def split_loss(table: Factor, name: str, runs: States) -> float:
    """By how much `split_table` would raise the table, on average over the runs."""
    return _table_prices(table, name, runs)[1]


def _table_prices(table: Factor, name: str, runs: States) -> tuple[Array, float]:
    """At the best prices each state is the maximiser as often as it occurs. A quantile gives that for one state."""
    states = runs[name]
    values = table.given_each({other: runs[other] for other in table.scope if other != name}).along((name, BATCH))
    values = np.broadcast_to(values, (len(values), len(states)))
    prices = values.mean(1)
    ranks = np.minimum(np.bincount(states, minlength=len(values)), len(states) - 1)
    for state in [*range(1, len(values)), *range(len(values) if len(values) > 2 else 0)]:
        lead = values[state] - np.delete(values - prices[:, None], state, 0).max(0)
        prices[state] = -np.partition(-lead, ranks[state])[ranks[state]]
    net = values - prices[:, None]
    return prices, float(np.mean(net.max(0) - net[states, np.arange(len(states))]))


def split_maximum(groups: Sequence[Factor], choices: Collection[str], runs: States) -> list[Factor]:
    """max Σ q ≤ Σ max (q + δ) over the choices, where each choice's prices δ sum to 0 over the groups that hold it."""
    shared = [name for name in choices if sum(name in group.scope for group in groups) > 1]
    groups = [remove(group, set(choices) - set(shared), 0) for group in groups]
    groups = [part for group in groups for part in _with_few_choices(group, shared, runs)]
    linked = [group for group in groups if any(name in shared for name in group.scope)]
    priced = zip(linked, _maximum_prices(linked, shared, runs), strict=True) if linked else ()
    return [
        *(group for group in groups if not any(name in shared for name in group.scope)),
        *(remove(total([total(prices), group]), shared, 0) for group, prices in priced),
    ]


def _with_few_choices(group: Factor, shared: Sequence[str], runs: States) -> Iterator[Factor]:
    """The group, with choices split off while it has too many joint ones to price."""
    while True:
        own = {name: size for name, size in zip(group.scope, group.table.shape, strict=True) if name in shared}
        if len(own) < 2 or math.prod(own.values()) <= _MOST_CHOICES:
            yield group
            return
        report(0, "Pricing shared decisions")
        group, prices = split_table(group, min(own, key=partial(split_loss, group, runs=runs)), runs)
        yield prices


def _maximum_prices(groups: Sequence[Factor], shared: Sequence[str], runs: States) -> list[list[Factor]]:
    """Minimise the mean of the softened maxima, which is convex in the prices.

    A *row* is one group at one sampled state of its other variables, and has an entry for each joint choice.
    """
    from scipy import sparse
    from scipy.optimize import minimize

    cells: dict[tuple[int, str], np.ndarray] = {}
    width, blocks, shares, pointers = 0, [], [], []
    for i, group in enumerate(groups):
        own = [name for name in group.scope if name in shared]
        rows, share = _sampled_rows(group, own, runs, _FIT_ENTRIES // len(groups))
        for name, size in zip(own, rows.shape[1:], strict=True):
            cells[i, name], width = np.arange(width, width + size), width + size
        joint = np.indices(rows.shape[1:]).reshape(len(own), -1)
        pointers.append(np.stack([cells[i, name][states] for name, states in zip(own, joint, strict=True)], 1))
        blocks.append(rows.reshape(len(rows), -1))
        shares.append(share)
    # `charge` adds up the prices of each joint choice, and `column` is each entry's joint choice.
    ends = np.cumsum([0, *(choice.shape[1] for choice in pointers for _ in choice)])
    charge = sparse.csr_array((np.ones(ends[-1]), np.concatenate(pointers, None), ends), shape=(len(ends) - 1, width))
    firsts = np.cumsum([0, *map(len, pointers)])
    column = np.concatenate([first + np.indices(b.shape)[1] for first, b in zip(firsts, blocks, strict=False)], None)
    lengths = np.concatenate([np.full(len(block), block.shape[1]) for block in blocks])
    values, share, starts = np.concatenate(blocks, None), np.concatenate(shares), np.cumsum(lengths) - lengths
    labels = [(shared.index(name), state) for (_, name), at in cells.items() for state in range(len(at))]
    kind = np.unique(labels, axis=0, return_inverse=True)[1].ravel()

    def balanced(prices: Array) -> Array:
        return prices - (np.bincount(kind, prices) / np.bincount(kind))[kind]

    behind = np.repeat(np.maximum.reduceat(values, starts), lengths) - values
    leads = np.minimum.reduceat(np.where(behind > 0, behind, np.inf), starts)
    finite = np.isfinite(leads)
    unit = np.quantile(leads[finite], 0.5, weights=share[finite], method="inverted_cdf") if finite.any() else 1.0
    values = -behind / unit

    def objective(prices: Array, smoothing: float) -> tuple[float, Array]:
        report(0, "Pricing shared decisions")
        net = values + (charge @ balanced(prices))[column]
        top = np.maximum.reduceat(net, starts)
        odds = np.exp(np.maximum((net - np.repeat(top, lengths)) / smoothing, -50))
        mass = np.add.reduceat(odds, starts)
        taken = np.bincount(column, odds * np.repeat(share / mass, lengths))
        return float(share @ (top + smoothing * np.log(mass))), balanced(taken @ charge)

    prices = np.zeros(width)
    for smoothing in _SMOOTHINGS:
        options = {"maxiter": 60, "maxfun": 100, "ftol": 1e-5}
        prices = minimize(objective, prices, (smoothing,), "L-BFGS-B", jac=True, options=options).x
    prices = unit * balanced(prices)
    return [[Factor((n,), prices[cells[i, n]]) for n in g.scope if n in shared] for i, g in enumerate(groups)]


def _sampled_rows(group: Factor, own: Sequence[str], runs: States, entries: int) -> tuple[Array, Array]:
    """The group's tables over its `own` choices at the distinct states of the first runs, and how common each is."""
    rest = [name for name in group.scope if name not in own]
    table = group.along((*rest, *own))
    if not rest:
        return table[None], np.ones(1)
    shape = table.shape[: len(rest)]
    visited = np.ravel_multi_index([runs[name] for name in rest], shape)
    affordable = entries / table[(0,) * len(rest)].size
    most = math.ceil(max(affordable, _LEAST_ROWS * min(affordable, 1), 1))
    first_visits = np.sort(np.unique(visited, return_index=True)[1])
    states, times = np.unique(visited[: first_visits[most] if most < len(first_visits) else None], return_counts=True)
    return table[np.unravel_index(states, shape)], times / times.sum()
