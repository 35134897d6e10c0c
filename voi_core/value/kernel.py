"""The sum at the heart of exact VOI, for two independent halves with likelihoods a[t, i] and b[t, j]:

    gains[r, i] = Σ over j in run r of  max over d of  Σ over t of  weights[t, d] · a[t, i] · b[t, j]

`weights` has a column of zeros: the action that is best without the readings. No table over (i, j) is ever held.
"""

import math
from collections.abc import Sequence

import numpy as np

from voi_core.batches import WORTH_SHARING, on_cores, run_pieces
from voi_core.model.parts import Array
from voi_core.value.blocks import add_scores, grouped
from voi_core.value.tiles import TILE, Tiles

_PRUNED_ROWS, _PRUNED_ACTIONS = 6, 12
_PIECE_SECONDS = 0.2
_SHARED = 0.6
"""What two cores leave of the time to score every pair. Pruning takes steps too short to gain from a second core."""


def gains(weights: Array, a: Array, tables: Sequence[Array]) -> Array:
    """A row for each of the `tables`, which are the runs of b. It is quickest with the larger half as `a`."""
    rivals = contenders(weights)
    if not rivals.shape[1]:
        return np.zeros((len(tables), a.shape[1]))
    sizes = [table.shape[1] for table in tables]
    if _is_searched(len(weights), sum(sizes), len(tables)):
        return _searched(rivals, a, tables)
    b, runs = np.hstack(tables), np.repeat(np.arange(len(tables)), sizes)
    every, pruned = _times(len(rivals), rivals.shape[1], a.shape[1], b.shape[1])
    if pruned < every * (1 if every < WORTH_SHARING else _SHARED):
        return _pruned(rivals, a, b, runs, pruned)
    return _scored(rivals, a, b, runs, every)


def seconds(rows: int, actions: int, a: int, b: int, runs: int = 1) -> float:
    """About how long `gains` takes on one core of an ordinary machine."""
    if max(a, b) > 2**40:
        return math.inf
    rivals = max(actions - 1, 1)
    if _is_searched(rows, b, runs):
        return 5e-8 * a + 1e-7 * b + runs * (1e-4 + 1.5e-8 * (1 + rivals) * a)
    return min(_times(rows, rivals, a, b)) + 5e-9 * runs * a


def _is_searched(rows: int, b: int, runs: int) -> bool:
    return rows == 2 and b > 16 * runs


def _times(rows: int, rivals: int, a: int, b: int) -> tuple[float, float]:
    """The seconds to score every pair, and to score only those in the tiles that a boundary crosses."""
    every = 3e-5 + a * b * rivals * (5e-10 + 3e-11 * rows) + 2e-9 * rows * rivals * (a + b)
    if not 2 < rows <= _PRUNED_ROWS or rivals >= _PRUNED_ACTIONS or a < 8 * TILE:
        return every, math.inf
    crossed = 1.5 * (TILE / a) ** (1 / (rows - 1))
    return every, crossed * every + 8e-7 * a


def _scored(rivals: Array, a: Array, b: Array, runs: np.ndarray, seconds: float) -> Array:
    pieces = 1 if seconds < WORTH_SHARING else 2 * math.ceil(seconds / _PIECE_SECONDS / 2)
    result, width = np.zeros((runs[-1] + 1, a.shape[1])), max(math.ceil(a.shape[1] / pieces), 64)
    b, runs, _ = grouped(b, runs, np.arange(len(runs)))
    alike = np.broadcast_to(rivals.T[:, :, None], (*rivals.T.shape, b.shape[1]))

    def score(first: int) -> None:
        add_scores(result[:, first : first + width], alike, a[:, first : first + width], b, runs)

    on_cores(score, range(0, a.shape[1], width), seconds, "Exact value")
    return result


def _pruned(rivals: Array, a: Array, b: Array, runs: np.ndarray, seconds: float) -> Array:
    tiles = Tiles(rivals, a)
    leaves, length = tiles.leaves.shape[1:]
    result = np.zeros((runs[-1] + 1, leaves, length))
    width = max(leaves >> int(seconds / _PIECE_SECONDS).bit_length(), 1)

    def score(first: int) -> None:
        tiles.add_gains(result[:, first : first + width].swapaxes(0, 1), first, b, runs)

    run_pieces(score, range(0, leaves, width), "Exact value")
    return result.reshape(len(result), -1).take(tiles.places, 1)


def contenders(weights: Array) -> Array:
    """The columns that beat zero in some row and that no other column matches or beats in all."""
    useful = weights[:, (weights > 0).any(0)]
    if useful.size * useful.shape[1] > 2**22:
        return useful
    covers = np.asarray((useful[:, :, None] >= useful[:, None, :]).all(0))
    return useful[:, ~((covers & ~covers.T) | np.triu(covers, 1)).any(0)]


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


def _searched(rivals: Array, a: Array, tables: Sequence[Array]) -> Array:
    """Two rows: sort each table by likelihood ratio, and each action takes a stretch of it."""
    weights = np.column_stack([np.zeros(2), rivals])
    order, breaks = envelope(weights)
    home = order.index(0) if 0 in order else 0
    result = np.empty((len(tables), a.shape[1]))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        inverse = a[1] / a[0]
        asked = np.argsort(inverse)
        a, thresholds = a.take(asked, 1), np.outer(breaks, inverse[asked])
        ratios = [b[0] / b[1] for b in tables]
    for run, (b, ratio) in enumerate(zip(tables, ratios, strict=True)):
        # Actions past the zero column take the top of the order and those before it the bottom. Summing each from its
        # own end keeps a tiny tail exact beside a huge weight.
        rising = np.argsort(ratio)
        b, (below, above) = b.take(rising, 1), np.zeros((2, 2, b.shape[1] + 1))
        np.cumsum(b, 1, out=below[:, 1:])
        np.cumsum(b[:, ::-1], 1, out=above[:, -2::-1])
        total = (weights[:, order[home]] * above[:, 0]) @ a
        for k, cut in enumerate(np.searchsorted(ratio[rising], thresholds)):
            step = weights[:, order[k + 1]] - weights[:, order[k]]
            total += step @ (above.take(cut, 1) * a) if k >= home else -step @ (below.take(cut, 1) * a)
        result[run, asked] = total
    return result
