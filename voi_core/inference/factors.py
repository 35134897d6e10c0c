"""Tables over named variables, and the operations that elimination is made of.

A batch of cases is one more variable, `BATCH`, which is never eliminated and is kept as the last axis so that NumPy's
inner loops run over it.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from voi_core.model.parts import Array

BATCH = ""
"""The batch variable. No node can have this name."""

_SMALL = 2048
"""Below this many entries a plain product and sum beats arranging a matrix product."""


class Factor(NamedTuple):
    """A table with one axis for each variable of `scope`."""

    scope: tuple[str, ...]
    table: Array

    def along(self, scope: Sequence[str]) -> Array:
        """A view of the table that broadcasts over `scope`, which holds every variable of this factor."""
        if self.scope == scope:
            return self.table
        axes = [self.scope.index(name) for name in scope if name in self.scope]
        return self.table.transpose(axes)[tuple(slice(None) if name in self.scope else None for name in scope)]

    def given(self, findings: Mapping[str, int]) -> "Factor":
        """The slice at the found states."""
        if not any(name in findings for name in self.scope):
            return self
        at = tuple(findings.get(name, slice(None)) for name in self.scope)
        return Factor(tuple(name for name in self.scope if name not in findings), np.asarray(self.table[at]))

    def given_each(self, findings: Mapping[str, np.ndarray]) -> "Factor":
        """The slices for a batch of cases, where `findings` holds each found variable's state in every case."""
        found = [name for name in self.scope if name in findings]
        if not found:
            return self
        rest = tuple(name for name in self.scope if name not in findings)
        table = self.along((*rest, *found))
        cases = np.ravel_multi_index([findings[name] for name in found], table.shape[len(rest) :])
        return Factor((*rest, BATCH), table.reshape(*table.shape[: len(rest)], -1).take(cases, axis=-1))


def union(scopes: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """All the variables in order of first mention, the batch last."""
    names = dict.fromkeys(name for scope in scopes for name in scope)
    if BATCH in names:
        names[BATCH] = names.pop(BATCH)
    return tuple(names)


def combine(factors: Sequence[Factor], operation: np.ufunc = np.multiply) -> Factor:
    """The product of the factors or, with `np.add`, their sum."""
    if not factors:
        return Factor((), np.array(float(operation.identity)))
    scope = union(factor.scope for factor in factors)
    return Factor(scope, np.asarray(reduce(operation, (factor.along(scope) for factor in factors))))


def total(factors: Sequence[Factor]) -> Factor:
    """The sum of the factors. The smallest go first, which keeps the running sum small for as long as can be."""
    return combine(sorted(factors, key=lambda factor: factor.table.size), np.add)


def divide(a: Factor, b: Factor) -> Factor:
    """The quotient by a factor over some of `a`'s variables, where `a` is 0 wherever `b` is. There it stays 0."""
    below = b.along(a.scope)
    return Factor(a.scope, np.asarray(a.table / np.where(below > 0, below, 1)))


def scaled(factor: Factor) -> Factor:
    """The factor with its largest entry brought to 1, in each case of the batch."""
    top = factor.table.max(tuple(axis for axis, name in enumerate(factor.scope) if name != BATCH), keepdims=True)
    return Factor(factor.scope, np.asarray(factor.table / np.where(top > 0, top, 1)))


def remove(factor: Factor, variables: Collection[str], weight: float = 1.0) -> Factor:
    """The powered sum (Σ f^(1/weight))^weight over `variables`: the sum at weight 1, the maximum at weight 0."""
    axes = tuple(axis for axis, name in enumerate(factor.scope) if name in variables)
    if weight == 1:
        table = factor.table.sum(axes)
    elif weight == 0:
        table = factor.table.max(axes)
    else:
        top = factor.table.max(axes, keepdims=True)
        table = top.squeeze(axes) * ((factor.table / np.where(top > 0, top, 1)) ** (1 / weight)).sum(axes) ** weight
    return Factor(tuple(name for name in factor.scope if name not in variables), np.asarray(table))


def contract(a: Factor, b: Factor, variables: Collection[str]) -> Factor:
    """The product of two factors summed over `variables`, which both hold, without forming the product."""
    if a.table.size * b.table.size <= _SMALL:
        return remove(combine([a, b]), variables)
    if BATCH in a.scope and BATCH in b.scope:
        axis = {name: i for i, name in enumerate(union([a.scope, b.scope]))}
        scope = tuple(name for name in axis if name not in variables)
        of_a, of_b, kept = ([axis[name] for name in names] for names in (a.scope, b.scope, scope))
        return Factor(scope, np.einsum(a.table, of_a, b.table, of_b, kept))  # type: ignore[arg-type]
    if BATCH in a.scope:
        a, b = b, a
    size = dict(zip((*a.scope, *b.scope), (*a.table.shape, *b.table.shape), strict=True))
    shared = [name for name in b.scope if name in a.scope and name not in variables]
    summed = [name for name in b.scope if name in variables]
    rows = [name for name in a.scope if name not in b.scope]
    columns = [name for name in b.scope if name not in a.scope]

    def stacked(factor: Factor, *parts: list[str]) -> Array:
        table = factor.along([name for part in parts for name in part])
        return table.reshape([math.prod(size[name] for name in part) for part in parts])

    scope = (*shared, *rows, *columns)
    table = stacked(a, shared, rows, summed) @ stacked(b, shared, summed, columns)
    return Factor(scope, table.reshape([size[name] for name in scope]))
