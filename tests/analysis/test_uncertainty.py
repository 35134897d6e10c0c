from dataclasses import replace

import numpy as np
import pytest

from tests import oracle
from tests.support import guessing_game, random_diagram
from voi_core import QuestionError
from voi_core.analysis.uncertain import make_sampler, uncertainty
from voi_core.value.question import ask


@pytest.mark.parametrize(
    ("seed", "decisions", "risk"), [(0, 1, None), (3, 1, 40), (4, 1, None), (5, 2, None), (6, 2, 40)]
)
def test_each_draw_matches_its_own_model(seed, decisions, risk):
    model = random_diagram(seed, chance=5, decisions=decisions, risk_tolerance=risk)
    sensors = ask(model).on_offer[:2]
    found = uncertainty(model, sensors, draws=5, sample_size=8, seed=seed)
    for draw in range(5):
        drawn = make_sampler(model, 8, seed=seed)([draw]).edited(0)
        assert found.values[draw] == pytest.approx(oracle.voi(drawn, sensors), abs=1e-8)
        assert found.nets[draw] == pytest.approx(found.values[draw] - ask(drawn).cost(sensors))
        best = found.best_sets[draw]
        assert oracle.voi(drawn, best) - ask(drawn).cost(best) >= max(found.nets[draw], 0) - 1e-8


def test_rows_are_dirichlet_from_counts_or_the_sample_size():
    game = guessing_game()
    model = game.with_nodes(
        replace(game["S"], counts=[[18, 2], [0, 0]]), replace(game["T"], table=[[1, 0], [1e-9, 1 - 1e-9]])
    )
    tables = make_sampler(model, 4)(range(4000)).tables
    for cells, mean, size in [
        (tables["S"][:, 0, 0], 0.9, 20),
        (tables["S"][:, 1, 0], 0.3, 4),
        (tables["H"][:, 0], 0.5, 4),
    ]:
        assert cells.mean() == pytest.approx(mean, abs=0.015)
        assert cells.var() == pytest.approx(mean * (1 - mean) / (size + 1), rel=0.12)
    assert (tables["T"][:, 0, 1] == 0).all() and tables["T"].sum(-1) == pytest.approx(1)
    assert set(make_sampler(model, None)([0]).tables) == {"S", "Payoff"}
    assert uncertainty(model, ["S"], draws=2).from_counts == ("S",)


def test_how_often_each_set_wins_when_one_cost_is_uncertain():
    found = uncertainty(guessing_game(), ["S"], draws=2000, sample_size=None, spread=0, ranges={"cost(T)": (0.5, 2.5)})
    assert found.interval == pytest.approx((3, 3)) and found.pays == 1
    assert {c.sensors: c.wins for c in found.contenders} == pytest.approx({("S",): 0.75, ("T",): 0.25}, abs=0.03)
    assert found.contenders[0].sensors == ("S",) and found.contenders[0].regret == pytest.approx(1 / 16, abs=0.01)


def test_the_seed_fixes_the_draws_whatever_is_compared():
    first, again, other = (
        uncertainty(guessing_game(), ["S"], draws=draws, seed=seed, among=among).values
        for draws, seed, among in [(300, 1, None), (20, 1, []), (20, 2, [])]
    )
    assert first[:20] == pytest.approx(again) and not np.allclose(again, other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draws": 1}, "draws must be"),
        ({"sample_size": 0}, "above 0"),
        ({"sample_size": {"Guess": 5}}, "not a chance node"),
        ({"ranges": {"P(H = a)": (0, 1)}}, "takes a sample size"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(QuestionError, match=message):
        uncertainty(guessing_game(), ["S"], **options)
