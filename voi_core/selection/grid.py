"""A grid of beliefs, for sets with too many readings to list.

A case is a vector of likelihoods, one for each state of the hypothesis. The value of acting on a case is convex and
homogeneous in that vector, so splitting a case over the grid points around it can only raise a value, and merging cases
can only lower it.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from voi_core.model.parts import Array

Indices = NDArray[np.intp]

_POINTS = {1: 1, 2: 320, 3: 1200, 4: 2048, 5: 3125, 6: 6144}
"""The usual size of a grid, by the number of states at stake."""


def add_up(table: Array, bins: Indices, many: int = 0) -> Array:
    """The sums of a table's columns by their bin."""
    return np.array([np.bincount(bins, row, many) for row in table], float)


class BeliefGrid:
    """Points on the faces of a cube: a case is scaled by the stakes, then divided by its largest entry.

    Scaling puts the decision boundaries near the middle. The knots are the squares of even steps from 0 to 1, so a
    state that is ruled out lies on the grid too. States with nothing at stake are ignored.
    """

    def __init__(self, stakes: Array, points: int | None = None) -> None:
        self._states = np.flatnonzero(stakes)
        self._scale = stakes[self._states, None] / stakes.max()
        self._height = len(stakes)
        faces = len(self._states)
        self._steps = max(round(((points or _POINTS[faces]) / faces) ** (1 / max(faces - 1, 1))) - 1, 1)
        self._strides = (self._steps + 1) ** np.arange(faces - 1)[::-1]
        self._face = (self._steps + 1) ** (faces - 1)
        self.size = faces * self._face
        self._others = (np.arange(faces) + np.arange(1, faces)[:, None]) % faces

    @staticmethod
    def suits(stakes: Array) -> bool:
        return np.count_nonzero(stakes) in _POINTS

    def points(self) -> Array:
        """Each grid point as a case: [state, point]."""
        faces = len(self._states)
        knots = np.arange(self._face) // self._strides[:, None] % (self._steps + 1)
        face = np.vstack([np.ones(self._face), (knots / self._steps) ** 2])
        points = np.zeros((self._height, self.size))
        points[self._states] = np.hstack([np.roll(face, top, axis=0) for top in range(faces)]) / self._scale
        return points

    def corners(self, cases: Array) -> Iterator[tuple[Indices, Array]]:
        """The points around each case, with weights that add them up to the case: Kuhn's simplex in its cell."""
        top, mass, ratios = self._project(cases)
        cell = np.minimum(np.floor(np.sqrt(ratios) * self._steps), self._steps - 1)
        within = np.clip((ratios * self._steps**2 - cell * cell) / (2 * cell + 1), 0, 1)
        ordered = list(within)
        for end in range(len(ordered) - 1, 0, -1):
            for i in range(end):
                ordered[i : i + 2] = np.maximum(*ordered[i : i + 2]), np.minimum(*ordered[i : i + 2])
        strides = self._strides.astype(float)
        base = top * self._face + strides @ cell
        for high, low in zip([1.0, *ordered], [*ordered, 0.0], strict=True):
            yield (base + strides @ (within >= high)).astype(np.intp), (high - low) * mass

    def split(self, cases: Array) -> Array:
        """The mass on each point, [set, point], of cases given as [state, set, case]."""
        _, sets, each = cases.shape
        offset = np.repeat(np.arange(sets) * self.size, each)
        points, weights = zip(*self.corners(cases.reshape(self._height, -1)), strict=True)
        where = (np.array(points) + offset).ravel()
        return np.asarray(np.bincount(where, np.concatenate(weights), sets * self.size), float).reshape(sets, -1)

    def nearest(self, cases: Array) -> Indices:
        top, _, ratios = self._project(cases)
        return (top * self._face + self._strides @ np.rint(np.sqrt(ratios) * self._steps)).astype(np.intp)

    def merge(self, cases: Array) -> Array:
        """The sums of the cases that are nearest to each point."""
        cells = self.nearest(cases)
        return add_up(cases, cells)[:, np.bincount(cells) > 0]

    def _project(self, cases: Array) -> tuple[Indices, Array, Array]:
        """Each case's face, its largest scaled entry, and the other entries as shares of that."""
        scaled = cases[self._states] * self._scale
        mass = scaled.max(0)
        top = np.zeros(len(mass), np.intp)
        for state in range(1, len(scaled)):
            np.putmask(top, scaled[state] == mass, state)
        others = np.take_along_axis(scaled, self._others[:, top], 0)
        return top, mass, others / np.where(mass > 0, mass, 1)
