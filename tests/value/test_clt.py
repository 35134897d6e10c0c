"""The CLT methods against the paper's equations written out, and the action probabilities."""

import itertools

import numpy as np
import pytest
from scipy.stats import norm

import voi_core as voi
from benchmarks.common import document
from tests.support import CASES, case_model, guessing_game
from tests.value.models import awkward
from voi_core.value.actions import action_probabilities
from voi_core.value.question import ask


def moments(model):
    """Equations 19 to 22: the mean and covariance of the summed log ratios under each hypothesis."""
    mean = covariance = 0
    for name in model.sensors:
        table = model[name].table
        ratios = np.log(table[:-1] / table[-1])
        mean = mean + table @ ratios.T
        covariance = covariance + np.array([np.atleast_2d(np.cov(ratios, aweights=row, ddof=0)) for row in table])
    return mean, covariance


def test_two_states_follow_the_normal_integral():
    model = guessing_game(prior=0.7)
    mean, variance = (part.ravel() for part in moments(model))
    guess_a = norm.sf(0, mean + np.log(0.7 / 0.3), np.sqrt(variance))
    for method in ("clt", "clt-joint"):
        result = voi.value_of_information(model, None, method)
        assert result.value == pytest.approx(7 * guess_a[0] + 3 * (1 - guess_a[1]) - 7)
        assert result.guarantee == "none"


@pytest.mark.parametrize(("method", "states", "seed"), list(itertools.product(["clt", "clt-joint"], [3, 4], range(4))))
def test_more_states_match_simulation_of_the_normals(method, states, seed):
    model = voi.Model.from_dict(document(5, states, seed))
    rng, weights = np.random.default_rng(0), model["H"].table[:, None] * model["U"].table
    expected = []
    for mean, covariance in zip(*moments(model), strict=True):
        logs = rng.multivariate_normal(
            mean, covariance if method == "clt-joint" else np.diag(np.diag(covariance)), 10**5
        )
        expected.append(np.bincount((np.exp(logs) @ weights[:-1] + weights[-1]).argmax(1), minlength=4) / 10**5)
    assert action_probabilities(ask(model).problem, model.sensors, method) == pytest.approx(
        np.array(expected), abs=8e-3
    )


@pytest.mark.parametrize("method", ["clt", "clt-joint"])
def test_zeros_give_finite_answers_and_probabilities_that_add_up(method):
    models = [awkward(seed) for seed in range(60)] + [case_model(name) for name in list(CASES)[:12]]
    for model in models:
        question = ask(model)
        sensors = [n.name for n in model.of_kind("chance") if n.name not in {*question.consequences, "H"}]
        assert np.isfinite(voi.value_of_information(model, sensors, method).value)
        assert action_probabilities(question.problem, sensors, method).sum(1) == pytest.approx(1)


@pytest.mark.parametrize("method", ["clt", "clt-joint"])
def test_a_perfect_sensor_is_worth_evpi_and_a_flat_one_nothing(method):
    model = case_model("zeros and a perfect sensor")
    values = [voi.value_of_information(model, sensors, method).value for sensors in (["H", "A"], ["Flat"], [])]
    assert values == pytest.approx([17, 0, 0])


def test_an_estimate_below_zero_is_kept_and_flagged():
    results = [voi.value_of_information(awkward(seed), ["S0"], "clt") for seed in range(20)]
    result = min(results, key=lambda result: result.value)
    assert result.value < 0
    assert "below 0" in result.notices[0]


@pytest.mark.parametrize("seed", range(20))
def test_action_probabilities_give_back_the_value(seed):
    model = awkward(seed)
    problem = ask(model).problem
    exact = action_probabilities(problem, model.sensors, "exact")
    assert (exact * problem.weights).sum() == pytest.approx(voi.value_of_information(model, None).value, abs=1e-6)
    assert action_probabilities(problem, model.sensors, "sampled") == pytest.approx(exact, abs=0.015)
