"""Bounds on the regret that is left after many independent groups are read.

With regrets[t, d] >= 0, a table of likelihoods leaves the regret Σ_o min_d Σ_t regrets[t, d] · table[t, o]. That is
concave and homogeneous in each column, and rises with every entry. So:

- merging columns can only raise it, and splitting a column into parts that add up to it can only lower it;
- lowering entries can only lower it, and by at most the lost mass times the row's worst regret.

Two tables are multiplied by putting their columns' log ratios on a lattice, where the product is a convolution. `MERGE`
moves each column to the nearest point. `SPLIT` shares it among the corners of its cell; columns at one point are then
proportional, so adding them changes nothing. Tables are multiplied in a balanced tree, on a fresh lattice at each step.

Tails are cut, and round-off is removed, only by lowering entries. The convolution's far tails wrap around, which merges
columns: harmless for `MERGE`, while `SPLIT` pays the worst regret for all that wrapped.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache

import numpy as np

from voi_core.model.parts import Array
from voi_core.value.groups import pair_up
from voi_core.value.tiles import log_ratios, tile_order

MAX_ROWS = 4
"""Hypothesis states up to which a lattice is practical."""

_EPS = float(np.finfo(float).eps)
_FFT_ERROR = 32 * _EPS
"""A convolution's entries are off by less than this times log2(cells) times the inputs' Euclidean norms."""
_SPLIT_ERROR = 1e-12
_CONVOLUTION_SECONDS, _ENTRY_SECONDS = 2e-4, 3.2e-8

Tick = Callable[[float], None]
"""Called with the estimated seconds of each convolution before it runs."""


class Rounding(Enum):
    MERGE = "loses information, for a lower bound on value"
    SPLIT = "adds information, for an upper bound on value"


@dataclass
class Pass:
    """One multiplication of all tables. The last lattice is `side` points wide; cut tails cost about `slack` regret."""

    regrets: Array
    rounding: Rounding
    side: float
    slack: float
    tick: Tick
    _wrapped: float = 0.0

    def regret(self, tables: Sequence[Array]) -> float:
        """An upper bound on the regret for `MERGE`, and a lower bound for `SPLIT`."""
        table = self._product(tables, 1)
        regret = float((self.regrets.T @ table).min(0).sum())
        round_off = 8 * _EPS * (len(tables) + math.log2(table.size + 2))
        if self.rounding is Rounding.SPLIT:
            return regret * (1 - round_off) - self._wrapped * (1 + 1e-9)
        lost = np.maximum(1 - table.sum(1), 0) + round_off
        return regret + float(lost @ self.regrets.max(1))

    def _product(self, tables: Sequence[Array], peers: int) -> Array:
        """The product of one of `peers` equal shares of the tables."""
        if len(tables) == 1:
            return tables[0]
        a, b = (self._product(part, 2 * peers) for part in _halves(tables))
        rows = len(a)
        side = _side(self.side, rows, peers)
        if a.shape[1] * b.shape[1] <= _cells(side, rows):
            return pair_up(a, b)
        self.tick(_seconds(side, rows))
        if rows > MAX_ROWS:
            return pair_up(_clustered(a, side), _clustered(b, side))
        stakes, budget = self.regrets.max(1), self.slack / (16 * peers)
        a, b = _trimmed(a, stakes, budget), _trimmed(b, stakes, budget)
        parts, certain = [], np.zeros(rows)
        for (in_a, of_a), (in_b, of_b) in itertools.product(_by_support(a), _by_support(b)):
            both = np.flatnonzero(in_a & in_b)
            if len(both) == 1:
                certain[both] += of_a[both].sum() * of_b[both].sum()
            elif len(both) > 1:
                product = self._convolved(of_a[both], of_b[both], side, stakes[both], budget)
                parts.append(np.zeros((rows, product.shape[1])))
                parts[-1][both] = product
        return np.hstack([*parts, np.diag(certain)])

    def _convolved(self, a: Array, b: Array, side: float, stakes: Array, budget: float) -> Array:
        """The product of two tables without zeros. Tails worth `budget` in regret may wrap around."""
        ratios = [np.log(table[:-1] / table[-1]) for table in (a, b)]
        step = max(float(np.add(*(np.ptp(logs, axis=1) for logs in ratios)).max()) / side, 1e-9)
        snap = _merged if self.rounding is Rounding.MERGE else _split
        a, b = (snap(table, logs, step) for table, logs in zip((a, b), ratios, strict=True))
        axes = range(1, a.ndim)
        windows = [_window(a, b, axis, stakes, budget) for axis in axes]
        padded = [_fast_length(size) for size, _ in windows]
        self._wrapped += sum(outside for _, outside in windows)
        spectrum = np.fft.rfftn(a, padded, axes)
        spectrum *= np.fft.rfftn(b, padded, axes)
        product = np.fft.irfftn(spectrum, padded, axes).reshape(len(a), -1)
        norms = math.prod(np.linalg.norm(grid.reshape(len(grid), -1), axis=1, keepdims=True) for grid in (a, b))
        product -= _FFT_ERROR * math.log2(product.shape[1] + 1) * norms
        return np.maximum(product.compress((product > 0).any(0), 1), 0)


def seconds(rows: int, sizes: Sequence[int], side: float) -> float:
    """About how long one pass takes over tables with these numbers of columns."""

    @cache
    def visit(sizes: tuple[int, ...], peers: int) -> tuple[float, float]:
        if len(sizes) == 1:
            return sizes[0], _ENTRY_SECONDS * rows * sizes[0]
        (a, first), (b, second) = (visit(part, 2 * peers) for part in _halves(sizes))
        here = _side(side, rows, peers)
        if a * b <= _cells(here, rows):
            return a * b, first + second + 1e-5 + _ENTRY_SECONDS * rows * a * b
        return _cells(here, rows) / 2, first + second + _seconds(here, rows)

    return visit(tuple(sizes), 1)[1]


def widest(rows: int) -> float:
    """The widest lattice that stays within about 500 MB."""
    return (2**23 / rows) ** (1 / _dimensions(rows))


def _halves(items: Sequence) -> tuple[Sequence, Sequence]:
    return items[: len(items) // 2], items[len(items) // 2 :]


def _dimensions(rows: int) -> int:
    return max(rows - 1, 1) if rows <= MAX_ROWS else 2


def _side(side: float, rows: int, peers: int) -> float:
    """Every level of the tree adds about as much error, so the many steps of a low level get coarser lattices."""
    return max(side * peers ** (-1 / (_dimensions(rows) + 2)), 4)


def _cells(side: float, rows: int) -> float:
    return float(side ** _dimensions(rows))


def _seconds(side: float, rows: int) -> float:
    return _CONVOLUTION_SECONDS * rows + _ENTRY_SECONDS * rows * _cells(side, rows)


def _trimmed(table: Array, stakes: Array, budget: float) -> Array:
    """Without the least columns, and the entries far below those, as far as `budget` in regret allows."""
    scores = stakes @ table
    exponents = np.maximum(np.frexp(scores)[1], -900) + 900
    least = 2.0 ** (np.searchsorted(np.cumsum(np.bincount(exponents, scores)), budget, "right") - 901)
    table = table.compress(scores >= min(least, budget), 1)
    faint = max(min(least * 1e-3, budget / len(scores)), stakes.max() * 1e-200)
    return np.where(table * stakes[:, None] >= faint, table, 0)


def _window(a: Array, b: Array, axis: int, stakes: Array, budget: float) -> tuple[int, float]:
    """A length along one axis that holds all of the convolution but its tails, and the regret at stake in those."""
    whole = a.shape[axis] + b.shape[axis] - 1
    if a.ndim == 2:
        return whole, 0.0
    others = tuple(other for other in range(1, a.ndim) if other != axis)
    along = stakes @ np.array([np.convolve(x, y) for x, y in zip(a.sum(others), b.sum(others), strict=True)])
    tails = [tail[tail <= budget / 2] for tail in (np.cumsum(along), np.cumsum(along[::-1]))]
    length = max(whole - len(tails[0]) - len(tails[1]), a.shape[axis], b.shape[axis])
    return length, float(sum(tail.max(initial=0) for tail in tails))


def _fast_length(least: int) -> int:
    """A length from `least` up with only small prime factors. SciPy has one, but takes longer to import than most
    jobs."""
    return min(odd << ((least - 1) // odd).bit_length() for odd in (1, 3, 5, 9, 15, 25, 27, 45))


def _by_support(table: Array) -> Iterator[tuple[np.ndarray, Array]]:
    """The columns, grouped by the rows that they leave possible."""
    bits = 1 << np.arange(len(table))
    codes = (table > 0).T.astype(np.uint8) @ bits.astype(np.uint8)
    for code in np.flatnonzero(np.bincount(codes)):
        yield code & bits > 0, table.compress(codes == code, 1)


def _merged(table: Array, logs: Array, step: float) -> Array:
    points = np.rint((logs - logs.min(1, keepdims=True)) / step).astype(np.intp)
    shape = tuple(points.max(1) + 1)
    cells = np.ravel_multi_index(tuple(points), shape)
    return np.stack([np.bincount(cells, row, math.prod(shape)).reshape(shape) for row in table])


def _split(table: Array, logs: Array, step: float) -> Array:
    """Weights are linear in the ratio, not in its logarithm, so that the parts add up in every row."""
    origin = logs.min(1, keepdims=True)
    offsets = logs - origin
    points = (offsets / step).astype(np.intp)
    upward = np.clip(np.expm1(offsets - points * step) / math.expm1(step), 0, 1)
    shape = tuple(points.max(1) + 2)
    corners = [(np.ravel_multi_index(tuple(points), shape), table[-1] * (1 - _SPLIT_ERROR))]
    for axis, up in enumerate(upward):
        stride = math.prod(shape[axis + 1 :])
        corners = [part for cells, mass in corners for part in ((cells, mass * (1 - up)), (cells + stride, mass * up))]
    last = sum(np.bincount(cells, mass, math.prod(shape)) for cells, mass in corners)
    last = np.reshape(last, shape)
    rays = (np.exp(start + step * index) for start, index in zip(origin, np.indices(shape, sparse=True), strict=True))
    return np.stack([*(last * ray for ray in rays), last])


def _clustered(table: Array, columns: float) -> Array:
    """Similar columns merged until about `columns` are left. This needs no lattice, so it suits any number of rows."""
    if table.shape[1] <= columns:
        return table
    halvings = int(math.log2(columns))
    order = tile_order(log_ratios(table), halvings)
    merged = table.take(order, 1)
    merged[:, np.flatnonzero(order == table.shape[1] - 1)[1:]] = 0
    return merged.reshape(len(table), 1 << halvings, -1).sum(2)
