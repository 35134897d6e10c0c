"""The sum at the heart of exact VOI, for two independent halves with likelihoods a[t, i] and b[t, j]:

    gains[i] = Σ over j of  max over d of  Σ over t of  weights[t, d] · a[t, i] · b[t, j]

`weights` has a column of zeros: the action that is best without the readings. No table over (i, j) is ever held.
"""

import math
import threading
from functools import partial

import numpy as np

from voi_core.batches import WORTH_SHARING, on_cores
from voi_core.model.parts import Array

_BLOCK = 2**15
"""Pairs scored at once: two such blocks stay in a core's cache."""
_CHUNK = 2**15
"""Columns of `a` taken at once, which bounds the memory of the tests against tiles."""
_TILE = 128
_FAN = 3
"""Halvings from one level of tiles to the next."""
_PRUNED_ROWS, _PRUNED_ACTIONS = 6, 12


def gains(weights: Array, a: Array, b: Array) -> Array:
    """Each column of `a`'s share of the gain."""
    rivals = contenders(weights)
    if not rivals.shape[1]:
        return np.zeros(a.shape[1])
    if len(weights) == 2 and b.shape[1] > 16:
        return _searched(rivals, a, b)
    every, pruned = _times(len(rivals), rivals.shape[1], a.shape[1], b.shape[1])
    work = _Tiles(rivals, b).gains if pruned < every else partial(_scored, rivals, b=b)
    if every < WORTH_SHARING:
        return work(a)
    pieces = max(2 * math.ceil(min(every, pruned) / 0.4), math.ceil(a.shape[1] / _CHUNK))
    parts = np.array_split(a, min(pieces, math.ceil(a.shape[1] / (2048 if pruned < every else 64))), axis=1)
    return np.concatenate(on_cores(work, list(map(np.ascontiguousarray, parts)), min(every, pruned), "Exact value"))


def seconds(rows: int, actions: int, a: int, b: int) -> float:
    """About how long `gains` takes on one core of an ordinary machine."""
    if max(a, b) > 2**40:
        return math.inf
    rivals = max(actions - 1, 1)
    if rows == 2 and b > 16:
        return 1e-4 + 1e-7 * b + 3e-8 * (1 + rivals) * a
    return min(_times(rows, rivals, a, b))


def _times(rows: int, rivals: int, a: int, b: int) -> tuple[float, float]:
    """The seconds to score every pair, and to score only those in the tiles that a boundary crosses."""
    every = 3e-5 + a * b * rivals * (5e-10 + 3e-11 * rows) + 2e-9 * rows * rivals * (a + b)
    if not 2 < rows <= _PRUNED_ROWS or rivals >= _PRUNED_ACTIONS or b < 8 * _TILE:
        return every, math.inf
    return every, every * 2.5 * (_TILE / b) ** (1 / (rows - 1)) + 5e-7 * b * (1 + math.ceil(a / 4096))


def contenders(weights: Array) -> Array:
    """The columns that beat zero in some row and that no other column matches or beats in all."""
    useful = weights[:, (weights > 0).any(0)]
    if useful.size * useful.shape[1] > 2**22:
        return useful
    covers = np.asarray((useful[:, :, None] >= useful[:, None, :]).all(0))
    return useful[:, ~((covers & ~covers.T) | np.triu(covers, 1)).any(0)]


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


class _Workspace(threading.local):
    """Three blocks for each thread, the last all zeros. Starting on a cache line halves the time of a maximum."""

    def __init__(self) -> None:
        memory = np.zeros(3 * _BLOCK + 8)
        self.blocks = memory[-memory.ctypes.data % 64 // 8 :][: 3 * _BLOCK].reshape(3, -1)
        self.ones = np.ones(_BLOCK)


_workspace = _Workspace()


def _scored(rivals: Array, a: Array, b: Array) -> Array:
    """Score every pair, a block at a time."""
    width = min(a.shape[1], max(_BLOCK // b.shape[1] // 8 * 8, 256))
    height = min(b.shape[1], _BLOCK // width)
    result, blocks = np.zeros(a.shape[1]), _workspace.blocks
    for j in range(0, b.shape[1], height):
        first, *rest = (rivals.T[:, :, None] * b[:, j : j + height]).swapaxes(1, 2)
        ones = _workspace.ones[: len(first)]
        for i in range(0, a.shape[1], width):
            columns = a[:, i : i + width]
            top, score, zero = blocks[:, : len(first) * columns.shape[1]].reshape(3, len(first), -1)
            np.maximum(np.matmul(first, columns, out=top), zero, out=top)
            for rival in rest:
                np.maximum(top, np.matmul(rival, columns, out=score), out=top)
            result[i : i + width] += ones @ top
    return result


def envelope(weights: Array) -> tuple[list[int], Array]:
    """For two rows: the actions that are best as the ratio p(o | row 0) / p(o | row 1) grows, and its break points."""
    slopes, heights = weights.tolist()
    order: list[int] = []
    breaks: list[float] = []
    for d in sorted(range(len(slopes)), key=lambda d: (slopes[d], -heights[d])):
        if order and slopes[d] == slopes[order[-1]]:
            continue
        while order and (cross := (heights[order[-1]] - heights[d]) / (slopes[d] - slopes[order[-1]])) <= breaks[-1]:
            order.pop()
            breaks.pop()
        breaks.append(cross if order else 0.0)
        order.append(d)
    return order, np.array(breaks[1:])


def _searched(rivals: Array, a: Array, b: Array) -> Array:
    """Two rows: sort `b` by likelihood ratio, and each action takes a run of it."""
    weights = np.column_stack([np.zeros(2), rivals])
    order, breaks = envelope(weights)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratios, inverse = b[0] / b[1], a[1] / a[0]
        rising, asked = np.argsort(ratios), np.argsort(inverse)
        ratios, inverse = ratios[rising], inverse[asked]
        cuts = [np.searchsorted(ratios, point * inverse) for point in breaks]
    # Actions past the zero column take the top of the order and those before it the bottom. Summing each from its own
    # end keeps a tiny tail exact beside a huge weight.
    b, a = b.take(rising, 1), a.take(asked, 1)
    home = order.index(0) if 0 in order else 0
    below, above = np.zeros((2, 2, b.shape[1] + 1))
    np.cumsum(b, 1, out=below[:, 1:])
    np.cumsum(b[:, ::-1], 1, out=above[:, -2::-1])
    total = (weights[:, order[home]] * above[:, 0]) @ a
    for k, cut in enumerate(cuts):
        step = weights[:, order[k + 1]] - weights[:, order[k]]
        total += step @ (above.take(cut, 1) * a) if k >= home else -step @ (below.take(cut, 1) * a)
    result = np.empty_like(total)
    result[asked] = total
    return result


class _Tiles:
    """A tree of boxes around the columns of `b`.

    If one action wins over a whole box for a column of `a`, that pair is worth one product with the box's sum. Only the
    boxes that straddle a decision boundary are opened.
    """

    def __init__(self, rivals: Array, b: Array) -> None:
        self.rivals = rivals
        self.weights = np.column_stack([np.zeros(len(b)), rivals])
        self.halvings = int(math.log2(b.shape[1] / _TILE))
        points = log_ratios(b)
        order = tile_order(points, self.halvings)
        self.b = b.take(order, 1)
        scale = np.exp(points.max(0)) / np.maximum(b.max(0), 1e-290)
        leaves = (self.b * scale[order]).reshape(len(b), 1 << self.halvings, -1)
        self.low, self.high = leaves.min(2), leaves.max(2)
        self.b[:, np.flatnonzero(order == b.shape[1] - 1)[1:]] = 0
        self.b = self.b.reshape(leaves.shape)
        self.sums = self.b.sum(2)
        actions = self.weights.shape[1]
        leads = self.weights.T[:, None] - self.weights.T[None]
        self.leads = leads[~np.eye(actions, dtype=bool)].reshape(actions, actions - 1, -1)

    def gains(self, a: Array, first: int = 0, halvings: int | None = None) -> Array:
        """The gains against the 2**halvings leaves from `first` on."""
        halvings = self.halvings if halvings is None else halvings
        if not halvings:
            return _scored(self.rivals, a, self.b[:, first])
        rest = (halvings - 1) // _FAN * _FAN
        span, shape = slice(first, first + (1 << halvings)), (len(a), -1, 1 << rest)
        low = self.low[:, span].reshape(shape).min(2).T[:, None, None]
        high = self.high[:, span].reshape(shape).max(2).T[:, None, None]
        worth = self.weights.T * self.sums[:, span].reshape(shape).sum(2).T[:, None]
        least = np.where(self.leads > 0, self.leads * low, self.leads * high)
        result = np.zeros(a.shape[1])
        for box in range(len(least)):
            wins = (least[box].reshape(-1, len(a)) @ a > 0).reshape(*self.leads.shape[:2], -1).all(1)
            result += np.einsum("di,di->i", worth[box, 1:] @ a, wins[1:])
            if len(undecided := np.flatnonzero(~wins.any(0))):
                result[undecided] += self.gains(a.take(undecided, 1), first + (box << rest), rest)
        return result
