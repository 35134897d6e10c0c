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

_LARGEST_HALF = 2**25
_BATCH_RESULTS = 2**22


@dataclass(frozen=True, eq=False)
class SubsetPlan:
    """All subsets of `sensors`. One half is held with its extra readings; the other is visited subset by subset."""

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

    @cached_property
    def seconds(self) -> float:
        """The estimated time; infinite if it would not fit in memory."""
        rank, known = self._plan.separation.rank, self.problem.known
        visited, held = (math.prod(size + (name not in known) for name, size in axes.items()) for axes in self._axes)
        if self._plan.seconds == math.inf or rank * held > _LARGEST_HALF:
            return math.inf
        visits = 2 ** len(self._axes[0].keys() - set(known))
        batches = math.ceil(visits / _batch(held))
        each = kernel.seconds(rank, len(self.problem.actions), held, visited // batches, visits // batches)
        return self._plan.seconds + batches * each + visits * (2e-5 + 5e-9 * held)

    def gains(self) -> Array:
        """Entry m is the gain of the sensors whose bits are set in m, the first sensor being the lowest bit."""
        known, weights = self.problem.known, self._plan.separation.weights
        visited, held = (
            table.reshape(-1, *axes.values()) for table, axes in zip(self._plan.tables(), self._axes, strict=True)
        )
        for axis, name in enumerate(self._axes[1], 1):
            if name not in known:
                held = np.concatenate([held.sum(axis, keepdims=True), held], axis)
        choices = [[True] if name in known else [False, True] for name in self._axes[0]]
        visits, rows = list(itertools.product(*choices)), len(weights)

        def visit(batch: list[tuple[bool, ...]]) -> Array:
            unread = (tuple(axis for axis, on in enumerate(read, 1) if not on) for read in batch)
            tables = [visited.sum(axes).reshape(rows, -1) for axes in unread]
            found = kernel.gains(weights, held.reshape(rows, -1), tables).reshape(-1, *held.shape[1:])
            for axis, name in enumerate(self._axes[1], 1):
                skipped, read_states = np.split(found, [0 if name in known else 1], axis)
                found = np.concatenate([skipped, read_states.sum(axis, keepdims=True)], axis)
            return found

        step = _batch(held.size // rows)
        batches = [visits[i : i + step] for i in range(0, len(visits), step)]
        found = np.concatenate(run_pieces(visit, batches, "Exact values of all subsets"))
        names = [name for axes in self._axes for name in axes if name not in known]
        masks, place = np.arange(2 ** len(self.sensors)), {name: bit for bit, name in enumerate(self.sensors)}
        index = sum((masks >> place[name] & 1) << bit for bit, name in enumerate(reversed(names)))
        return found.ravel()[index + np.zeros_like(masks)]


def _batch(held: int) -> int:
    """How many subsets of the visited half are taken at once."""
    return max(_BATCH_RESULTS // held, 1)
