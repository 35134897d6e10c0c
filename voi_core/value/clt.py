"""`clt` and `clt-joint`: Liao and Ji's approximation, which takes the sum of the groups' log ratios to be normal.

`clt` follows the paper: ratios are against the last possible state and are treated as independent of each other.
`clt-joint` keeps their covariance. The paper assumes no zeros. Here readings are told apart by the states that they
leave possible, and each such support gets a normal of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np

from voi_core.errors import TooLargeError, listing
from voi_core.model.diagram import count
from voi_core.model.parts import Array
from voi_core.progress import report
from voi_core.value.groups import Group
from voi_core.value.problem import Problem
from voi_core.value.result import Estimate

MAX_STATES = 62
MAX_GROUP = 2**25
"""Entries in the likelihood table of the largest group."""
_MAX_MOMENTS = 2**26
_MAX_SUPPORTS = 1024

Moments = dict[int, Array]
"""For each support, as a bit mask: E[z zᵀ; that support | t] for a batch of sets, where z is the log likelihoods
followed by 1. The axes are set, t, z, z."""


@dataclass(frozen=True)
class Normals:
    """The approximation for readings that leave exactly `rows` possible.

    Under `rows[i]`, in set b, they have the probability `mass[b, i]`, and their log likelihood ratios against the last
    of `rows` have `mean[b, i]` and `covariance[b, i]`.
    """

    rows: np.ndarray
    mass: Array
    mean: Array
    covariance: Array


def clt(problem: Problem, sensors: Sequence[str], method: str) -> Estimate:
    value = float(problem.price(clt_gains(problem, sensors, method)[0]))
    return Estimate(value, value, value, "none", method, problem.evpi, "A normal approximation, with no error bound.")


def clt_gains(problem: Problem, sensors: Sequence[str], method: str, chosen: np.ndarray | None = None) -> Array:
    """The approximate gain of each set. `chosen` has a row for each, marking its sensors; by default, one of all."""
    return np.einsum("btd,td->b", clt_actions(problem, sensors, method, chosen), problem.weights)


def clt_actions(problem: Problem, sensors: Sequence[str], method: str, chosen: np.ndarray | None = None) -> Array:
    """The approximate p(action | t) of each set."""
    from voi_core.value.normals import region_probabilities

    actions = problem.preference
    result = np.zeros((1 if chosen is None else len(chosen), *problem.weights.shape))
    for part in log_odds_normals(problem, sensors, chosen):
        sets, rows = np.nonzero(part.mass)
        covariance = part.covariance[sets, rows] * (1 if method == "clt-joint" else np.eye(len(part.rows) - 1))
        regions = region_probabilities(problem.weights[part.rows][:, actions], part.mean[sets, rows], covariance)
        result[sets[:, None], part.rows[rows, None], actions] += part.mass[sets, rows, None] * regions
    return result


def log_odds_normals(problem: Problem, sensors: Sequence[str], chosen: np.ndarray | None = None) -> list[Normals]:
    """The normals of each set, a `Normals` for each support that can occur."""
    h = len(problem.prior)
    if h > MAX_STATES:
        raise TooLargeError(
            f"The CLT methods take up to {MAX_STATES} hypothesis states, and there are {h:,}. Use auto."
        )
    chosen = np.ones((1, len(sensors)), bool) if chosen is None else chosen
    read = dict(zip(sensors, chosen.T, strict=True)) | dict.fromkeys(problem.known, np.ones(len(chosen), bool))
    groups = problem.groups(sensors)
    for group in groups:
        if group.size * h > MAX_GROUP:
            raise TooLargeError(
                f"The CLT methods list each group's readings, and the group of {listing(group.sensors, 3)} has "
                f"{count(group.size)}; the limit here is {MAX_GROUP // h:,}. Use auto or sampled."
            )
    nothing = {support: np.repeat(part[None], len(chosen), 0) for support, part in _moments(np.ones((h, 1))).items()}
    total = reduce(_add, (_of_group(group, problem, read) for group in groups), nothing)
    return [_normals(support, moments) for support, moments in total.items() if support]


def _of_group(group: Group, problem: Problem, read: dict[str, np.ndarray]) -> Moments:
    """The moments of the part of one group that each set reads."""
    table = group.likelihood(problem.rows).reshape(-1, *group.shape)

    @lru_cache(maxsize=2 * len(group.shape))
    def marginal(unread: tuple[int, ...]) -> Array:
        return marginal(unread[:-1]).sum(unread[-1] + 1, keepdims=True) if unread else table

    codes = sum(read[name].astype(np.int64) << i for i, name in enumerate(reversed(group.sensors)))
    _, first, which = np.unique(codes, return_index=True, return_inverse=True)
    parts = []
    for i, row in enumerate(first):
        report(i / len(first), "Normal approximation")
        unread = tuple(axis for axis, name in enumerate(group.sensors) if not read[name][row])
        parts.append(_moments(marginal(unread).reshape(len(table), -1)))
    none = np.zeros_like(next(iter(parts[0].values())))
    return {support: np.array([part.get(support, none) for part in parts])[which] for support in set().union(*parts)}


def _moments(table: Array) -> Moments:
    """The moments of one table, without the axis of sets."""
    h = len(table)
    if table.min() > 0:
        by_support = {(1 << h) - 1: table}
    else:
        codes = (1 << np.arange(h)) @ (table > 0)
        by_support = {int(code): table[:, codes == code] for code in np.unique(codes) if code}
    result = {}
    for support, columns in by_support.items():
        z = np.ones((h + 1, columns.shape[1]))
        np.log(columns / columns.max(0), out=z[:h], where=columns > 0)
        result[support] = np.array([(z * row) @ z.T for row in columns])
    return result


def _add(left: Moments, right: Moments) -> Moments:
    """The moments of the sum of two independent terms. Their supports intersect."""
    total: Moments = {}
    for in_a, a in left.items():
        for in_b, b in right.items():
            # With z = (x, 1) and (y, 1), the sum is (x, 1) + (y, 0).
            y = b[..., -1:].copy()
            y[..., -1, :] = 0
            square = b * a[..., -1:, -1:]
            square[..., -1, :] = square[..., -1] = 0
            cross = y * a[..., -1:, :]
            part = a * b[..., -1:, -1:] + cross + cross.swapaxes(-1, -2) + square
            total[in_a & in_b] = total.get(in_a & in_b, 0) + part
        if len(total) > _MAX_SUPPORTS or len(total) * a.size > _MAX_MOMENTS:
            raise TooLargeError("These sensors rule out hypothesis states in too many ways for the CLT. Use auto.")
    return total


def _normals(support: int, moments: Array) -> Normals:
    rows = np.flatnonzero(support >> np.arange(moments.shape[1]) & 1)
    against_last = np.eye(moments.shape[-1])[rows[:-1]] - np.eye(moments.shape[-1])[rows[-1]]
    mass = moments[:, rows, -1, -1]
    scaled = moments[:, rows] / np.where(mass > 0, mass, 1)[..., None, None]
    mean = scaled[..., -1] @ against_last.T
    covariance = against_last @ scaled @ against_last.T - mean[..., None] * mean[..., None, :]
    diagonal = np.arange(len(rows) - 1)
    covariance[..., diagonal, diagonal] = np.maximum(covariance[..., diagonal, diagonal], 0)
    return Normals(rows, mass, mean, covariance)
