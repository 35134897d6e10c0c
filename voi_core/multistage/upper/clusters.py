"""A join graph's clusters in flat arrays, so that an evaluation takes few NumPy calls however many there are.

For a table t₀ of logarithms over x₁ … xₖ, the powered sum is tₖ, where tⱼ = wⱼ·log Σ exp(tⱼ₋₁ / wⱼ) over xⱼ. With
qⱼ = exp((tⱼ₋₁ − tⱼ) / wⱼ), its gradient is Π qⱼ for t₀, and the mean entropy of qⱼ for wⱼ.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from voi_core.inference.factors import Factor
from voi_core.model.parts import Array
from voi_core.multistage.upper.joingraph import JoinGraph, Query

LEAST_WEIGHT = 1e-13
"""Stands for a weight of 0. A larger weight only raises a powered sum."""

Pullback = Callable[[Array], tuple[Array, Array]]


class _Step(NamedTuple):
    """One variable removed from each of several clusters. `source` has a row for each state, and a column for each
    entry of the results, which lie at `target`. `slot` says which weight an entry takes."""

    source: np.ndarray
    target: slice
    slot: np.ndarray


class Clusters:
    """A *slot* is one variable in one cluster, and has a weight. A *shift* is a table over an edge's separator.

    `shifts` is the matrix that adds each shift to the entries of one cluster and takes it from those of the other.
    """

    def __init__(self, query: Query, graph: JoinGraph) -> None:
        self._query, self._graph = query, graph
        self._shapes = [tuple(query.sizes[name] for name in scope) for scope in graph.scopes]
        self.sizes = np.array([query.size(scope) for scope in graph.scopes])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.entries = int(self.sizes.sum())
        self.slots = [(cluster, name) for cluster, scope in enumerate(graph.scopes) for name in scope]
        rank = {name: i for i, name in enumerate(query.order)}
        self._variable = np.array([rank[name] for _, name in self.slots])
        self._summed = np.array([name not in query.maximised for _, name in self.slots])
        self.shifts = self._shift_matrix()
        self._plan_steps()

    def spread(self, tables: Sequence[Factor | None]) -> Array:
        """Each cluster's sum of its tables. These stand in for the query's, with None for a table of zeros."""
        flat = np.zeros(self.entries)
        for cluster, held in enumerate(self._graph.tables):
            for table in filter(None, (tables[i] for i in held)):
                flat[self.starts[cluster] :][: self.sizes[cluster]] += self._over(cluster, table)
        return flat

    def weights(self, logits: Array, smoothing: float) -> tuple[Array, Callable[[Array], Array]]:
        """Weights that sum to 1 for each summed variable and are `smoothing` for the others, and their pullback."""
        top = np.full(len(self._query.order), -np.inf)
        np.maximum.at(top, self._variable, logits)
        shares = np.exp(logits - top[self._variable])
        shares *= self._summed / np.bincount(self._variable, shares)[self._variable]

        def pullback(slopes: Array) -> Array:
            return shares * (slopes - np.bincount(self._variable, shares * slopes)[self._variable])

        return np.where(self._summed, shares, smoothing) + LEAST_WEIGHT, pullback

    def powered_sums(self, logs: Array, weights: Array) -> tuple[Array, Pullback]:
        """The logarithm of each cluster's powered sum.

        The pullback takes a slope for each of them and gives the slopes for `logs` and for `weights`.
        """
        values = np.empty(self._length)
        values[: self.entries] = logs
        saved = []
        for step in self._steps:
            weight, exponents = weights[step.slot], values[step.source]
            top = exponents.max(0)
            exponents -= top
            exponents /= weight
            shares = np.exp(np.maximum(exponents, -200, out=exponents))
            mass = shares.sum(0)
            log_mass = np.log(mass)
            values[step.target] = top + weight * log_mass
            shares /= mass
            saved.append((shares, log_mass - np.einsum("ij,ij->j", shares, exponents)))

        def pullback(slopes: Array) -> tuple[Array, Array]:
            by_value, by_weight = np.empty(self._length), np.zeros(len(weights))
            by_value[self._results] = slopes
            for step, (shares, entropy) in zip(reversed(self._steps), reversed(saved), strict=True):
                by_value[step.source] = shares * by_value[step.target]
                by_weight += np.bincount(step.slot, entropy * by_value[step.target], len(weights))
            return by_value[: self.entries], by_weight

        return values[self._results], pullback

    def _over(self, cluster: int, table: Factor) -> np.ndarray:
        return np.broadcast_to(table.along(self._graph.scopes[cluster]), self._shapes[cluster]).ravel()

    def _shift_matrix(self) -> sparse.csr_array:
        rows, columns, signs = [np.empty(0, int)], [np.empty(0, int)], [np.empty(0)]
        width = 0
        for a, b, separator in self._graph.edges:
            size = self._query.size(separator)
            cells = np.arange(width, width + size).reshape([self._query.sizes[name] for name in separator])
            width += size
            for cluster, sign in ((a, 1.0), (b, -1.0)):
                rows.append(self.starts[cluster] + np.arange(self.sizes[cluster]))
                columns.append(self._over(cluster, Factor(separator, cells.astype(float))).astype(int))
                signs.append(np.full(self.sizes[cluster], sign))
        at = np.concatenate(rows), np.concatenate(columns)
        return sparse.csr_array((np.concatenate(signs), at), shape=(self.entries, width))

    def _plan_steps(self) -> None:
        """Remove every cluster's first variable, then its second, and so on: one step for each number of states."""
        widths = np.array([len(shape) for shape in self._shapes])
        first_slot = np.cumsum(widths) - widths
        at, left = self.starts.copy(), self.sizes.copy()
        self._steps: list[_Step] = []
        self._length = self.entries
        for level in range(widths.max()):
            states = np.array([shape[level] if level < len(shape) else 0 for shape in self._shapes])
            for many in np.unique(states[states > 0]):
                members = np.flatnonzero(states == many)
                left[members] //= many
                owner = np.repeat(members, left[members])
                begins = np.cumsum(left[members]) - left[members]
                within = np.arange(len(owner)) - np.repeat(begins, left[members])
                source = at[owner] + within + np.arange(many)[:, None] * left[owner]
                target = slice(self._length, self._length + len(owner))
                self._steps.append(_Step(source, target, first_slot[owner] + level))
                at[members], self._length = target.start + begins, target.stop
        self._results = at
