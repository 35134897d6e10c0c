"""The exact gain of every subset of some sensors at once.

Each sensor gets one more reading, "not read", whose likelihood is the sum of the others. One run of the exact kernel
then covers all subsets, and its results are added up by which sensors were read.
"""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voi_core.batches import run_pieces
from voi_core.model.parts import Array
from voi_core.value import kernel
from voi_core.value.exact import ExactPlan, plan_exact
from voi_core.value.problem import Problem

_LARGEST_PART = 2**21
"""Likelihoods that are held at once with their extra readings."""
_BATCH_RESULTS = 2**22
_DOING = "Exact values of all subsets"


@dataclass(frozen=True, eq=False)
class SubsetPlan:
    """All subsets of `sensors`. One half is held with its extra readings; the other is visited subset by subset.

    A half too large to hold is taken in parts, one for each joint reading of its first sensors.
    """

    problem: Problem
    sensors: tuple[str, ...]

    @cached_property
    def _plan(self) -> ExactPlan:
        return plan_exact(self.problem, self.sensors)

    @cached_property
    def _axes(self) -> list[dict[str, int]]:
        """The sensors of each half with their numbers of states."""
        return [
            {name: size for group in half for name, size in zip(group.sensors, group.shape, strict=True)}
            for half in self._plan.halves
        ]

    def _readings(self, half: int) -> list[int]:
        return [size + (name not in self.problem.known) for name, size in self._axes[half].items()]

    @cached_property
    def _outer(self) -> int:
        """How many of the held half's sensors divide it into parts."""
        sizes, rank = self._readings(1), self._plan.separation.rank
        return next((i for i in range(len(sizes)) if rank * math.prod(sizes[i:]) <= _LARGEST_PART), len(sizes))

    @cached_property
    def seconds(self) -> float:
        """The estimated time; infinite if it would not fit in memory."""
        if self._plan.seconds == math.inf:
            return math.inf
        rank, visited = self._plan.separation.rank, math.prod(self._readings(0))
        parts, held = math.prod(self._readings(1)[: self._outer]), math.prod(self._readings(1)[self._outer :])
        visits = 2 ** len(self._axes[0].keys() - set(self.problem.known))
        batches = math.ceil(visits / _batch(held))
        each = kernel.seconds(rank, len(self.problem.actions), held, visited // batches, visits // batches)
        return self._plan.seconds + parts * (batches * each + visits * (2e-5 + 5e-9 * held) + 4e-9 * rank * held)

    def gains(self) -> Array:
        """Entry m is the gain of the sensors whose bits are set in m, the first sensor being the lowest bit."""
        known, outer = self.problem.known, list(self._axes[1].items())[: self._outer]
        visited, held = (
            table.reshape(-1, *axes.values()) for table, axes in zip(self._plan.tables(), self._axes, strict=True)
        )
        summed = itertools.product(*([False] if name in known else [True, False] for name in self._axes[0]))
        tables = [visited.sum(tuple(1 + np.flatnonzero(unread))).reshape(len(visited), -1) for unread in summed]
        order = [name for name in (*dict(outer), *self._axes[0], *self._axes[1]) if name not in known]
        place = {name: bit for bit, name in enumerate(reversed(dict.fromkeys(order)))}
        found = np.zeros(2 ** len(place)).reshape(*(1 if name in known else 2 for name, _ in outer), -1)

        def add(readings: tuple[int | None, ...]) -> None:
            """None is "not read"."""
            part = held[:, *(slice(None) if state is None else slice(state, state + 1) for state in readings)]
            part = part.sum(tuple(range(1, 1 + len(readings))))
            found[*(0 if state is None else -1 for state in readings)] += self._part(tables, part)

        choices = [[None] * (name not in known) + list(range(size)) for name, size in outer]
        run_pieces(add, list(itertools.product(*choices)), _DOING)
        masks = np.arange(2 ** len(self.sensors))
        index = sum((masks >> bit & 1) << place[name] for bit, name in enumerate(self.sensors) if name in place)
        return found.ravel()[index + np.zeros_like(masks)]

    def _part(self, tables: list[Array], held: Array) -> Array:
        """The gains by which sensors are read, of the visited half's `tables` and then of this part of the held one."""
        known, weights = self.problem.known, self._plan.separation.weights
        optional = [axis for axis, name in enumerate(list(self._axes[1])[self._outer :], 1) if name not in known]
        certain = tuple(axis for axis in range(1, held.ndim) if axis not in optional)
        for axis in reversed(optional):
            held = np.concatenate([held.sum(axis, keepdims=True), held], axis)

        def visit(batch: list[Array]) -> Array:
            found = kernel.gains(weights, held.reshape(len(weights), -1), batch).reshape(-1, *held.shape[1:])
            for axis in optional:
                skipped, read = np.split(found, [1], axis)
                found = np.concatenate([skipped, read.sum(axis, keepdims=True)], axis)
            return found.sum(certain).ravel()

        step = _batch(held[0].size)
        return np.concatenate(run_pieces(visit, [tables[i : i + step] for i in range(0, len(tables), step)], _DOING))


def _batch(held: int) -> int:
    """How many subsets of the visited half are taken at once."""
    return max(_BATCH_RESULTS // held, 1)
