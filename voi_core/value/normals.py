"""The probability of each action when the log likelihood ratios are normal.

With x the log ratios against the last row, action d scores Σ_t weights[t, d] · exp(x_t), and the first of the highest
is taken. Everything here runs over a batch of normal distributions at once.
"""

import itertools

import numpy as np
from scipy.special import ndtr, ndtri

from voi_core.model.parts import Array
from voi_core.progress import report
from voi_core.value.kernel import envelope
from voi_core.value.replicates import Points

_LEAST_SPREAD = 1e-6
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(24)
_POLYGON_ACTIONS = 24
_POINTS = 8192


def region_probabilities(weights: Array, mean: Array, covariance: Array) -> Array:
    """A row of action probabilities for each normal. `mean` has one column fewer than `weights` has rows."""
    if len(weights) == 1:
        return np.eye(weights.shape[1])[np.full(len(mean), weights[0].argmax())]
    covariance = covariance + _LEAST_SPREAD**2 * np.eye(mean.shape[1])
    if len(weights) == 2:
        order, breaks = envelope(weights)
        below = ndtr((np.log(breaks) - mean) / np.sqrt(covariance[:, 0]))
        result = np.zeros((len(mean), weights.shape[1]))
        result[:, order] = np.diff(below, prepend=0, append=1)
        return result
    if len(weights) == 3 and weights.shape[1] <= _POLYGON_ACTIONS:
        return _over_polygons(weights, mean, covariance)
    return _by_points(weights, mean, covariance)


def _over_polygons(weights: Array, mean: Array, covariance: Array) -> Array:
    """Cut the plane into strips at the polygons' corners; integrate across a strip by quadrature, along it exactly."""
    spread = np.sqrt(covariance[:, 0, :1])
    slope = covariance[:, 0, 1:] / spread
    rest = np.sqrt(np.maximum(covariance[:, 1, 1:] - slope**2, _LEAST_SPREAD**2))
    edges, orders = _strips(weights)
    with np.errstate(divide="ignore"):
        cuts = np.clip((np.log(edges) - mean[:, :1]) / spread, -30, 30)
    result = np.zeros((len(mean), weights.shape[1]))
    for order, left, right in zip(orders, cuts.T, cuts.T[1:], strict=False):
        low, high = np.maximum(left, np.minimum(right, 0) - 5.5), np.minimum(right, np.maximum(left, 0) + 5.5)
        z = (low + high)[:, None] / 2 + (high - low)[:, None] / 2 * _NODES
        density = np.exp(-z * z / 2) * _NODE_WEIGHTS
        density /= density.sum(1, keepdims=True)
        ratio, centre = np.exp(np.clip(mean[:, :1] + spread * z, -400, 400)), mean[:, 1:] + slope * z
        below = np.empty((len(mean), len(order) - 1))
        for k, step in enumerate(np.diff(weights[:, order]).T):
            line = np.maximum(-(step[0] * ratio + step[2]) / step[1], 1e-300)
            below[:, k] = np.einsum("bn,bn->b", density, ndtr((np.log(line) - centre) / rest))
        result[:, order] += (ndtr(right) - ndtr(left))[:, None] * np.diff(below, prepend=0, append=1)
    return result


def _strips(weights: Array) -> tuple[list[float], list[list[int]]]:
    """Ranges of the first ratio within which the same actions follow each other as the second ratio grows."""
    lines = [weights[:, d] - weights[:, e] for d, e in itertools.combinations(range(weights.shape[1]), 2)]
    walls = np.array([[0.0, 1.0, 0.0], *lines])
    corners = np.cross(walls[:, None], walls[None]).reshape(-1, 3)
    corners = corners[np.sign(corners[:, 0]) * np.sign(corners[:, 2]) > 0]
    upright = walls[np.sign(walls[:, 0]) * np.sign(walls[:, 2]) < 0]
    points = [0.0, *np.unique([*(corners[:, 0] / corners[:, 2]), *(-upright[:, 2] / upright[:, 0])]), np.inf]
    edges, orders = [], list[list[int]]()
    for left, right in itertools.pairwise(points):
        inside = 2 * left + 1 if right == np.inf else (left + right) / 2
        order, _ = envelope(np.array([weights[1], weights[0] * inside + weights[2]]))
        if right > left * (1 + 1e-9) and order not in orders[-1:]:
            edges.append(left)
            orders.append(order)
    return [*edges, np.inf], orders


def _by_points(weights: Array, mean: Array, covariance: Array) -> Array:
    """Quasi-Monte Carlo, with the same points for every normal."""
    points = Points(0, 0, _POINTS, replicates=1)
    normal = np.array([ndtri(points.uniform()) for _ in range(mean.shape[1])])
    variances, axes = np.linalg.eigh(covariance)
    roots = (axes * np.sqrt(np.maximum(variances, 0))[:, None])[:, :, ::-1]
    result = np.empty((len(mean), weights.shape[1]))
    logs = np.zeros((len(weights), _POINTS))
    for i, (centre, root) in enumerate(zip(mean, roots, strict=True)):
        if i % 256 == 0:
            report(i / len(mean), "Integrating over the decision regions")
        np.add(root @ normal, centre[:, None], out=logs[:-1])
        scores = weights.T @ np.exp(logs - logs.max(0))
        top, open_points = scores.max(0), np.ones(_POINTS, bool)
        for d, score in enumerate(scores):
            wins = (score == top) & open_points
            result[i, d] = np.count_nonzero(wins) / _POINTS
            open_points ^= wins
    return result
