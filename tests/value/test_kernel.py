"""Each way of summing over pairs of readings, against the plain sum."""

import itertools
import math

import numpy as np
import pytest

from voi_core.value import kernel


@pytest.fixture(params=["its own", "scored", "scored on two cores", "pruned", "pruned in pieces"])
def route(request, monkeypatch):
    times = [None, (0, math.inf), (1, math.inf), (math.inf, 0), (math.inf, 1)][request.param_index]
    if times:
        monkeypatch.setattr(kernel, "_times", lambda *sizes: times)


def check(weights, a, b, cuts=()):
    tables = np.split(b, cuts, axis=1)
    expected = [(weights.T[:, None] * table.T @ a).max(0).sum(0) for table in tables]
    np.testing.assert_allclose(kernel.gains(weights, a, tables), expected, rtol=1e-9, atol=1e-9)


def readings(rng, rows, many, zeros=0.0):
    return np.exp(rng.normal(0, 2, (rows, many))) * (rng.random((rows, many)) >= zeros)


@pytest.mark.parametrize("cuts", [(), (1, 3, 20, 290)])
@pytest.mark.parametrize(("rows", "zeros"), list(itertools.product([2, 3, 4, 5, 8], [0, 0.2])))
def test_every_route_matches_the_plain_sum(route, rows, zeros, cuts):
    rng = np.random.default_rng(rows)
    weights = np.column_stack([np.zeros(rows), rng.normal(size=(rows, 5))])
    weights[:, 2] = weights[:, 1]
    check(weights, readings(rng, rows, 4999, zeros), readings(rng, rows, 301, zeros), cuts)


def test_a_long_half_is_taken_in_chunks(route):
    rng = np.random.default_rng(0)
    check(np.column_stack([np.zeros(3), np.eye(3) - 0.4]), readings(rng, 3, 400), readings(rng, 3, 9000), (5, 8500))


@pytest.mark.parametrize("seed", range(5))
def test_actions_that_tie_over_a_whole_box_are_not_all_ruled_out(route, seed):
    rng = np.random.default_rng(seed)
    rivals = np.array(list(itertools.permutations(rng.normal(1, 0.3, 3)))).T
    check(np.column_stack([np.zeros(3), rivals]), np.full((3, 1600), 0.1), np.tile(rng.random(200), (3, 1)))


def test_a_ruinous_action_costs_the_others_no_precision(route):
    rng = np.random.default_rng(0)
    weights = np.array([[0, 3, 1], [0, 3, 2], [0, -1e30, 1]])
    check(weights, readings(rng, 3, 2000, 0.2), readings(rng, 3, 200, 0.2))
