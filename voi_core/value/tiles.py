"""Readings with like likelihood ratios, gathered in boxes so that most pairs need no scoring."""

import math

import numpy as np

from voi_core.model.parts import Array
from voi_core.value.blocks import add_scores, grouped

TILE = 192
"""The fewest columns in a leaf."""
_FAN = 3
"""Halvings from one level of boxes to the next."""
_CHUNK = 2**13
"""Columns of `b` taken at once, which bounds the memory of the tests against boxes."""
_MARGIN = 1e-12
"""Boxes are widened by more than round-off, or tied actions could rule each other out in a ring."""


def log_ratios(table: Array) -> Array:
    """Each column's logarithms about their mean, a zero counting as very small."""
    logs = np.log(np.maximum(table, table.max(0) * 1e-12 + 1e-300))
    return logs - logs.mean(0)


def tile_order(points: Array, halvings: int) -> np.ndarray:
    """Column numbers such that each half, quarter, ... is compact. The last is repeated to make the tiles equal."""
    many = points.shape[1]
    order = np.minimum(np.arange(-(-many >> halvings) << halvings), many - 1)
    points = points.astype(np.float32)
    for level in range(halvings):
        tiles = order.reshape(1 << level, -1)
        step = max(1, tiles.shape[1] // 64) | 1
        widest = points[:, tiles[:, ::step]].var(2).argmax(0)
        keys = points.take(tiles + many * widest[:, None])
        order = np.take_along_axis(tiles, keys.argpartition(tiles.shape[1] // 2, axis=1), 1).ravel()
    return order


class Tiles:
    """A tree of boxes around the columns of `a`.

    For a column of `b`, an action is ruled out in a box if another beats it over the whole box. Where one action is
    left, the gain is linear in `a`. Other boxes are opened, and in a leaf only the actions that are left are scored.
    """

    def __init__(self, rivals: Array, a: Array) -> None:
        halvings, points = int(math.log2(a.shape[1] / TILE)), log_ratios(a)
        order = tile_order(points, halvings).reshape(1 << halvings, -1)
        self.leaves = a.take(order, 1)
        self.places = np.empty(a.shape[1], int)
        """Where each column of `a` stands among those of the leaves."""
        self.places[order.ravel()] = np.arange(order.size)
        scaled = self.leaves * (np.exp(points.max(0)) / np.maximum(a.max(0), 1e-290))[order]
        self._low, self._high = scaled.min(2) * (1 - _MARGIN), scaled.max(2) * (1 + _MARGIN)
        self._weights = weights = np.column_stack([np.zeros(len(a)), rivals])
        actions = weights.shape[1]
        self._leads = (weights.T[None] - weights.T[:, None])[~np.eye(actions, dtype=bool)]
        """For each action in turn, every other action's lead over it."""
        self._bits = (1 << np.arange(actions, dtype=np.uint16))[:, None]
        self._members = np.argsort(~np.arange(1 << actions) & self._bits, 0, kind="stable")
        """For each set of actions, written in bits, those actions first. The empty set starts with the zero action."""

    def add_gains(self, result: Array, first: int, b: Array, runs: np.ndarray) -> None:
        """Add to result[leaf, run, column], for the box of that many leaves that starts at `first`."""
        slopes = np.zeros((*result.shape[:2], len(b)))
        for j in range(0, b.shape[1], _CHUNK):
            self._open(result, slopes, first, b[:, j : j + _CHUNK], runs[j : j + _CHUNK])
        for leaf, (gains, slope) in enumerate(zip(result, slopes, strict=True), first):
            gains += slope @ self.leaves[:, leaf]

    def _open(self, result: Array, slopes: Array, first: int, b: Array, runs: np.ndarray) -> None:
        """Go through the boxes inside this one. What is linear in `a` goes to `slopes`, and the rest to `result`."""
        size = 1 << max(len(result).bit_length() - 2, 0) // _FAN * _FAN
        span, shape = slice(first, first + len(result)), (len(b), -1, size)
        low = self._low[:, span].reshape(shape).min(2).T[:, None]
        high = self._high[:, span].reshape(shape).max(2).T[:, None]
        starts = np.flatnonzero(np.diff(runs, prepend=-1))
        for box, least in enumerate(self._leads * np.where(self._leads > 0, low, high)):
            inside = slice(box * size, (box + 1) * size)
            base, others = self._contest(least @ b > 0)
            settled = self._weights.take(base if size == 1 else base * (others == 0), 1)
            slopes[inside, runs[starts]] += np.add.reduceat(settled * b, starts, 1).T
            if size == 1:
                self._score(result[box], self.leaves[:, first + box], b, runs, settled, others)
            elif len(left := np.flatnonzero(others)):
                self._open(result[inside], slopes[inside], first + inside.start, b.take(left, 1), runs[left])

    def _contest(self, beaten: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each column, an action that is left, and the others as bits.

        The first is nowhere below zero in the box, so that measuring the others against it costs no precision.
        """
        bits = self._bits
        beaten = beaten.reshape(len(bits), len(bits) - 1, -1)
        left = (bits * ~beaten.any(1)).sum(0, dtype=np.uint16)
        base = self._members[0].take(left & (bits[1:] * beaten[0]).sum(0, dtype=np.uint16))
        return base, left & ~bits[:, 0].take(base)

    def _score(self, result: Array, leaf: Array, b: Array, runs: np.ndarray, base: Array, others: np.ndarray) -> None:
        """Add what the `others` gain over the `base` weights, taking together the columns that have as many."""
        counts = np.bitwise_count(others)
        for many in range(1, counts.max() + 1):
            if len(alike := np.flatnonzero(counts == many)):
                columns, owners, alike = grouped(b, runs, alike)
                rivals = self._weights.take(self._members[:many].take(others[alike], 1), 1).swapaxes(0, 1)
                add_scores(result, rivals - base.take(alike, 1), leaf, columns, owners)
