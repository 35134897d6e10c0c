"""Sums of small tables that stand in for functions too wide to tabulate, fitted on random runs."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voi_core.inference.engine import sum_out
from voi_core.inference.factors import BATCH, Factor, total, union
from voi_core.inference.sampling import States, rows_of
from voi_core.model.parts import Array

MAX_PULLED = 2**16
"""Entries in a table that is pulled back, not counting its batch axis."""
MAX_FEATURES = 600
_RUNS_A_ROW = 30
_FAINT = 0.03
"""A variable whose effect is below this share of a target's spread is left out of its fit."""


def merged(tables: Iterable[Factor]) -> list[Factor]:
    """The same sum in fewer tables: each is added into one whose scope holds its own."""
    groups: list[tuple[set[str], list[Factor]]] = []
    for table in sorted(tables, key=lambda table: -len(table.scope)):
        home = next((members for scope, members in groups if scope.issuperset(table.scope)), None)
        if home is None:
            groups.append((set(table.scope), [table]))
        else:
            home.append(table)
    return [total(members) for _, members in groups]


@dataclass(frozen=True, eq=False)
class Sample:
    """Random runs, with `states` in an order that puts parents before children."""

    states: States
    sizes: Mapping[str, int]
    runs: int

    @cached_property
    def frequencies(self) -> dict[str, Factor]:
        return {
            name: Factor((name,), np.bincount(states, minlength=self.sizes[name]) / self.runs)
            for name, states in self.states.items()
        }

    def pull_back(self, tables: Sequence[Factor], through: Mapping[str, Factor]) -> list[Factor]:
        """Replace each variable of `through` by its parents, children first, taking expectations under its table.

        Where that would grow too wide, the variable keeps only its own effect, apart from the rest of the table.
        """
        tables = list(tables)
        for name in (name for name in reversed(self.states) if name in through):
            holding = [table for table in tables if name in table.scope]
            if not holding:
                continue
            tables, narrow = [table for table in tables if name not in table.scope], []
            for table in holding:
                if math.prod(self.sizes.get(n, 1) for n in union([table.scope, through[name].scope])) <= MAX_PULLED:
                    narrow.append(table)
                else:
                    effect = self._averaged(table, set(table.scope) - {name, BATCH})
                    mean = self._averaged(effect, [name])
                    narrow += [effect, Factor(mean.scope, -mean.table)]
                    tables.append(self._averaged(table, [name]))
            tables += [sum_out([t, through[name]], name) if name in t.scope else t for t in merged(narrow)]
        return merged(tables)

    def _averaged(self, table: Factor, names: Collection[str]) -> Factor:
        for name in [name for name in table.scope if name in names]:
            table = sum_out([table, self.frequencies[name]], name)
        return table

    def regress(self, targets: Array, names: Sequence[str], interact: bool = False) -> list[list[Factor]]:
        """For each row of `targets`, tables over single variables whose sum is nearest to it in the runs.

        If the names are too many, the first are used. With `interact`, one more table spans those that matter most.
        """
        names = [name for name in names if self.frequencies[name].table.max() < 1]
        ends = np.cumsum([self.sizes[name] - 1 for name in names])
        names = names[: np.searchsorted(ends, min(MAX_FEATURES, self.runs // 8), "right")]
        means = targets.mean(1)
        fits = [[Factor((), np.asarray(mean))] for mean in means]
        if not names:
            return fits
        features = np.concatenate([self.states[n] == np.arange(1, self.sizes[n])[:, None] for n in names], dtype="f4")
        features -= features.mean(1, keepdims=True)
        centred = targets - means[:, None]
        weights = np.linalg.solve(features @ features.T + np.eye(len(features)), features @ centred.T)
        effects = {}
        for name, end in zip(names, ends, strict=False):
            effect = np.vstack([np.zeros(len(targets)), weights[end - self.sizes[name] + 1 : end]])
            effects[name] = effect - self.frequencies[name].table @ effect
        spreads = np.sqrt([self.frequencies[name].table @ effects[name] ** 2 for name in names]).T
        for i, (fit, spread, residual) in enumerate(zip(fits, spreads, centred, strict=True)):
            strong = [names[j] for j in np.argsort(-spread, kind="stable") if spread[j] > _FAINT * math.hypot(*spread)]
            for name in strong:
                fit.append(Factor((name,), effects[name][:, i]))
                residual -= fit[-1].table[self.states[name]]
            if interact and len(scope := fitting_in(strong, self.sizes, self.runs // _RUNS_A_ROW)) > 1:
                fit += self._cell_means(residual, scope)
        return fits

    def _cell_means(self, target: Array, scope: tuple[str, ...]) -> list[Factor]:
        """The target's mean in each cell, shrunk towards 0 for its noise; nothing if it could all be noise."""
        shape = tuple(self.sizes[name] for name in scope)
        rows = rows_of(scope, shape, self.states)
        counts, sums = (np.bincount(rows, weights, math.prod(shape)) for weights in (None, target))
        noise, cells = target.var(), np.count_nonzero(counts)
        excess = (sums**2 / np.maximum(counts, 1)).sum() - noise * cells
        if excess <= 3 * noise * math.sqrt(2 * cells):
            return []
        return [Factor(scope, (sums / (counts + noise * self.runs / excess)).reshape(shape))]


def fitting_in(names: Iterable[str], sizes: Mapping[str, int], rows: int) -> tuple[str, ...]:
    """The first of the names, skipping each that would take their table past this many rows."""
    taken, size = [], 1
    for name in names:
        if 1 < sizes[name] <= rows // size:
            taken.append(name)
            size *= sizes[name]
    return tuple(taken)
