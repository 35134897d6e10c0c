"""Scoring every pair of two halves' readings, a block at a time."""

import threading

import numpy as np

from voi_core.model.parts import Array

_BLOCK = 2**16
"""Pairs scored at once: few enough to stay in the cache, and enough that two threads seldom wait for each other."""
_GROUP = 8
"""Rows that are added up before their runs are told apart, which is slower."""
_ONES = np.ones(_BLOCK)


class _Workspace(threading.local):
    """Three blocks for each thread, the last all zeros. Starting on a cache line halves the time of a maximum."""

    def __init__(self) -> None:
        memory = np.zeros(3 * _BLOCK + 8)
        self.blocks = memory[-memory.ctypes.data % 64 // 8 :][: 3 * _BLOCK].reshape(3, -1)


_workspace = _Workspace()


def grouped(b: Array, runs: np.ndarray, columns: np.ndarray) -> tuple[Array, np.ndarray, np.ndarray]:
    """Those `columns` of b, their runs and their numbers, with zero columns added so that no group spans two runs."""
    runs = runs.take(columns)
    if runs[0] == runs[-1]:
        return b.take(columns, 1), runs, columns
    counts = np.bincount(runs)
    added = -counts % _GROUP
    filled = np.repeat(np.arange(len(counts)), counts + added)
    chosen = np.full(len(filled), -1)
    chosen[np.arange(len(runs)) + (added.cumsum() - added).take(runs)] = columns
    return b.take(chosen, 1) * (chosen >= 0), filled, chosen


def add_scores(result: Array, rivals: Array, a: Array, b: Array, runs: np.ndarray) -> None:
    """Add to result[runs[j], i] the best of 0 and each rival's Σ over t of rivals[rival, t, j] · a[t, i] · b[t, j].

    `runs` never falls, and is `grouped`.
    """
    width, blocks = min(a.shape[1], max(_BLOCK // b.shape[1] // 8 * 8, 1024), _BLOCK // _GROUP), _workspace.blocks
    height = _BLOCK // width // _GROUP * _GROUP
    for j in range(0, b.shape[1], height):
        first, *rest = (rivals[:, :, j : j + height] * b[:, j : j + height]).swapaxes(1, 2)
        owners = runs[j : j + height : _GROUP]
        low, high = int(owners[0]), int(owners[-1]) + 1
        members = (np.arange(low, high)[:, None] == owners).astype(float) if high - low > 1 else None
        for i in range(0, a.shape[1], width):
            columns = a[:, i : i + width]
            top, score, zero = blocks[:, : len(first) * columns.shape[1]].reshape(3, len(first), -1)
            np.maximum(np.matmul(first, columns, out=top), zero, out=top)
            for rival in rest:
                np.maximum(top, np.matmul(rival, columns, out=score), out=top)
            if members is None:
                result[low, i : i + width] += _ONES[: len(top)] @ top
            else:
                result[low:high, i : i + width] += members @ top.reshape(len(owners), _GROUP, -1).sum(1)
