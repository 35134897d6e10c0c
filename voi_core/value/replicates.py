"""Quasi-random points in independent replicates, and the 95% interval that their spread gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voi_core.model.parts import Array
from voi_core.progress import Deadline, report

REPLICATES = 16
SPAN = 2**32
"""A point's coordinate is a whole number below this."""

_SPREADS = 2.35
"""Standard errors in a half-width: Student's 2.13 for 16 replicates, and a margin for stopping on the result."""
_UNSEEN = 3.0
"""An event that n samples never met has, with 95% confidence, a probability below this over n."""
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71)
_STEPS = [np.uint32(int(math.sqrt(prime) % 1 * SPAN) | 1) for prime in _PRIMES]


class Points:
    """Points `start` to `start + each` of every replicate, handed out one coordinate at a time.

    The first coordinates follow a Kronecker sequence, which each replicate shifts at random; the rest are
    pseudo-random.
    """

    def __init__(self, seed: int, start: int, each: int, replicates: int = REPLICATES) -> None:
        self.size = replicates * each
        self._index = np.arange(start, start + each, dtype=np.uint32)
        shifts = np.random.default_rng([seed, 0]).integers(SPAN, size=(len(_STEPS), replicates, 1), dtype=np.uint32)
        self._lattice = zip(_STEPS, shifts, strict=True)
        self._rng = np.random.default_rng([seed, 1, start])

    def whole(self) -> np.ndarray:
        """The next coordinate of every point, replicate after replicate."""
        for step, shift in self._lattice:
            return (self._index * step + shift).ravel()
        return self._rng.integers(SPAN, size=self.size, dtype=np.uint32)

    def uniform(self) -> Array:
        """The next coordinate, strictly between 0 and 1."""
        return (self.whole() + 0.5) / SPAN


@dataclass(frozen=True)
class Means:
    """Estimates of several quantities from the same samples, with the half-widths of their 95% intervals."""

    mean: Array
    half: Array
    samples: int


def converge(
    score: Callable[[Points], Array],
    span: float,
    shortfall: Callable[[Means], float],
    *,
    batch: int,
    most: float,
    deadline: Deadline,
    seed: int,
) -> Means:
    """Average `score`, which gives a row for each quantity and values that differ by at most `span`.

    `shortfall` says how many times too wide the interval still is. Sampling ends when that is at most 1, after `most`
    samples, or at the deadline. A small first batch keeps even a short time limit.
    """
    done, check = 0, 0.0
    totals: Array | float = 0.0
    while True:
        each = max(1, min(batch // REPLICATES, max(done, 64)))
        totals = totals + score(Points(seed, done, each)).reshape(-1, REPLICATES, each).sum(2)
        done += each
        samples, means = done * REPLICATES, np.asarray(totals) / done
        half = _SPREADS * means.std(1, ddof=1) / math.sqrt(REPLICATES) + _UNSEEN * span / samples
        result = Means(means.mean(1), half, samples)
        short = shortfall(result)
        if deadline.passed or samples >= min(most, SPAN) or (done >= check and short <= 1):
            return result
        if done >= check:
            check = 1.4 * done
        report(max(max(short, 1) ** -2, samples / most, deadline.elapsed / deadline.seconds), "Sampling readings")


def samples_for(half_width: float) -> float:
    """About how many samples bring a score in [0, 1] within this half-width."""
    return (0.2 * _SPREADS / half_width) ** 2 if half_width > 1e-12 else math.inf
