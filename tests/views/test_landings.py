"""Where readings land, against brute force."""

import numpy as np
import pytest

from tests import oracle
from tests.support import case_model, guessing_game, random_diagram
from tests.views.test_samples import sample
from voi_core.errors import VoiError
from voi_core.model import edits
from voi_core.value import landings as module
from voi_core.value.boundaries import boundaries
from voi_core.value.landings import landings
from voi_core.value.question import ask


def test_each_reading_has_its_bayesian_posterior_and_action():
    landed = landings(guessing_game(), ["S"])
    assert landed.exact
    assert landed.chances == pytest.approx([0.6, 0.4])
    assert landed.beliefs[0] == pytest.approx([0.75, 0.125])
    assert landed.action_probabilities == pytest.approx(np.array([[0.9, 0.1], [0.3, 0.7]]))
    assert landed.change == pytest.approx(0.4)


@pytest.mark.parametrize("seed", range(40))
def test_the_actions_taken_earn_the_brute_force_value(seed):
    model = random_diagram(seed, risk_tolerance=80 if seed % 4 == 0 else None)
    sensors = ask(model).on_offer[-3:]
    landed = landings(model, sensors)
    problem = landed.problem
    assert landed.beliefs @ landed.chances == pytest.approx(problem.prior)
    gain = (landed.action_probabilities * problem.weights).sum()
    assert problem.price(gain) == pytest.approx(oracle.voi(model, sensors), abs=1e-8)


def test_sampled_readings_are_seeded_and_close_to_the_listed_ones(monkeypatch):
    model = sample("stress")
    listed = landings(model, None)
    monkeypatch.setattr(module, "LISTED", 2**16)
    drawn = landings(model, None)
    assert (listed.exact, drawn.exact) == (True, False)
    assert drawn.action_probabilities == pytest.approx(listed.action_probabilities, abs=0.015)
    assert np.array_equal(drawn.beliefs, landings(model, None).beliefs)
    assert not np.array_equal(drawn.beliefs, landings(model, None, seed=1).beliefs)


def test_the_normal_curve_has_the_moments_of_the_true_log_odds():
    landed = landings(sample("myopic-trap"), None)
    odds, spread = np.log(landed.beliefs[0] / landed.beliefs[1]), landed.spread()
    for likelihood, curve in zip(landed.likelihood, spread.normal, strict=True):
        mean = likelihood @ odds
        assert curve == pytest.approx([1, mean, np.sqrt(likelihood @ (odds - mean) ** 2)])
    assert spread.bars.sum(2) == pytest.approx(landed.action_probabilities)


def test_readings_that_prove_a_state_are_kept_apart_from_the_bars():
    game = guessing_game()
    spread = landings(edits.set_table(game, "S", [[0.6, 0.4], [0, 1]]), ["S", "T"]).spread()
    assert spread.settled == pytest.approx([0.6, 0])
    assert spread.bars.sum((1, 2)) == pytest.approx([0.4, 1])
    assert landings(game, ["H"]).spread().settled == pytest.approx([1, 1])


def test_a_cloud_keeps_the_probability_and_the_mean_belief():
    model = sample("stress")
    landed = landings(model, None)
    cloud = landed.cloud(boundaries(model).section())
    assert len(cloud.chances) < 1500
    assert cloud.chances @ cloud.places == pytest.approx(landed.problem.prior)


def test_a_slice_shows_only_the_readings_near_it():
    model = sample("gearbox-fault")
    landed = landings(model, None)
    cloud = landed.cloud(boundaries(model).section(held=0.5))
    assert cloud.chances.sum() == pytest.approx(landed.chances[abs(landed.beliefs[3] - 0.5) <= 0.1].sum())


def test_what_the_decision_sees_anyway_is_part_of_the_reading():
    assert len(landings(case_model("already known"), []).chances) == 2


def test_log_odds_need_two_states():
    with pytest.raises(VoiError, match="two states"):
        landings(sample("oil-wildcatter"), None).spread()
