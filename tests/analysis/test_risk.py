from dataclasses import replace

import numpy as np
import pytest

import voi_core as voi
from tests import oracle
from tests.support import case_model, guessing_game, random_diagram
from voi_core.analysis import risk
from voi_core.analysis.risk import buying_prices, risk_profile
from voi_core.value.question import ask
from voi_core.value.valuing import METHODS

TOLERANCE = 72.13475


def party(**settings):
    return case_model("Where to hold the party (risk neutral)", **settings)


def test_known_fault_a_utility_difference_is_not_a_price():
    model = party(risk_tolerance=TOLERANCE)
    assert risk_profile(model, ["Detector"]).without.certainty_equivalent == pytest.approx(45.83, abs=0.005)
    for sensor, price, neutral in [("Weather", 20.26, 22), ("Detector", 8.82, 11.2)]:
        prices = buying_prices(model, [sensor])
        assert prices.curve.value[prices.curve.points == TOLERANCE] == pytest.approx([price], abs=0.005)
        assert prices.neutral == pytest.approx(neutral)


def test_known_fault_cancellation_in_the_standard_deviation():
    profile = risk_profile(guessing_game(offset=1e9), ["S"])
    assert (profile.without.deviation, profile.informed.deviation) == pytest.approx((5, 4), rel=1e-12)


def test_the_distribution_by_hand():
    profile = risk_profile(guessing_game(), ["S"])
    assert list(profile.informed.totals) == [-1, 9] and profile.informed.chances == pytest.approx([0.2, 0.8])
    assert (profile.informed.quantile(0.2), profile.informed.quantile(0.21)) == (-1, 9)
    assert profile.without.chance_below(10) == 0.5 and profile.informed.exact
    assert list(profile.table()["payoff"]) == [-1, 0, 9, 10]


@pytest.mark.parametrize("tolerance", [None, 35.0])
@pytest.mark.parametrize("seed", range(8))
def test_distributions_have_the_value_that_brute_force_finds(seed, tolerance, monkeypatch):
    model = random_diagram(seed, decisions=1 + seed // 6, risk_tolerance=tolerance)
    evidence = {"C0": model["C0"].states[model["C0"].table.argmax()]} if seed % 2 else None
    question = ask(model, evidence=evidence)
    sensors = question.on_offer[1:4]
    profile = risk_profile(model, sensors, evidence=evidence)
    expected = oracle.meu(model, sensors, evidence=evidence) - question.cost(sensors)
    assert profile.informed.certainty_equivalent == pytest.approx(expected)
    assert profile.without.certainty_equivalent == pytest.approx(oracle.meu(model, evidence=evidence))
    monkeypatch.setattr(risk, "_LISTED", 0)
    monkeypatch.setattr(risk, "RUNS", 20_000)
    simulated = risk_profile(model, sensors, evidence=evidence).informed
    assert not simulated.exact
    assert simulated.mean == pytest.approx(profile.informed.mean, abs=1e-9 + 5 * profile.informed.deviation / 140)


def test_a_payoff_that_ignores_the_decision_still_moves_with_the_readings():
    game = guessing_game()
    profile = risk_profile(game.with_nodes(voi.Node("Bonus", "utility", (), ("S",), [100, 0])), ["S"])
    assert list(profile.informed.totals) == [-1, 9, 99, 109]
    assert profile.informed.chances == pytest.approx([0.05, 0.35, 0.15, 0.45])


def test_a_set_too_large_to_list_is_simulated_under_its_best_policy():
    game = guessing_game()
    weak = [replace(game["T"], name=f"W{i}", table=[[0.6, 0.4], [0.4, 0.6]], cost=0) for i in range(31)]
    informed = risk_profile(game.with_nodes(*weak), [node.name for node in weak]).informed
    assert informed.mean == pytest.approx(8.716, abs=0.05)  # The chance that 16 or more of 31 are right.


def test_prices_match_editing_the_tolerance_even_when_it_is_tiny_or_huge():
    curve = buying_prices(party(), ["Detector"], 0.1, 1e14, points=16).curve
    for tolerance, price in zip(curve.points, curve.value, strict=True):
        asked = voi.value_of_information(party(risk_tolerance=tolerance), ["Detector"])
        assert price == pytest.approx(asked.value, abs=1e-6)
        if 1 < tolerance < 1e6:
            assert price == pytest.approx(oracle.voi(party(risk_tolerance=tolerance), ["Detector"]), abs=1e-6)
    assert [(c.below, c.above) for c in curve.break_evens if c.what == "action"] == [("inside", "porch")]


def test_a_huge_risk_tolerance_gives_the_neutral_tornado():
    averse, neutral = (
        voi.tornado(party(**own), ["Detector"], kinds=["prior"]) for own in ({"risk_tolerance": 1e14}, {})
    )
    assert vars(averse.bars[0].value) == pytest.approx(vars(neutral.bars[0].value), abs=1e-6)


def test_a_whole_number_tolerance_varies_like_any_other():
    whole, real = (buying_prices(replace(party(), risk_tolerance=own), ["Detector"], 0.5, 9) for own in (5, 5.0))
    assert whole.curve.value == pytest.approx(real.curve.value)


def averse(seed):
    """A small diagram whose values the risk tolerance changes markedly."""
    rng = np.random.default_rng(seed)
    game = guessing_game(0.45)
    sensors = [replace(game["T"], name=f"W{i}", table=rng.dirichlet([2, 2], 2), cost=0.05 * (i + 1)) for i in range(3)]
    side = voi.Node("Side", "utility", (), ("H",), [0, 6])
    return replace(game.with_nodes(*sensors, side), risk_tolerance=5.0)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_honours_the_risk_tolerance(method):
    model = averse(0)
    truth, neutral = (oracle.voi(m, model.sensors) for m in (model, replace(model, risk_tolerance=None)))
    found = voi.value_of_information(model, model.sensors, method)
    assert abs(found.value - truth) < abs(neutral - truth) / (2 if found.guarantee == "none" else 50)
    table = voi.sweep(model, method=method, sizes=[len(model.sensors)])
    assert table["value"].iloc[-1] == pytest.approx(found.value, abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_select_plan_and_solve_honour_the_risk_tolerance(seed):
    model = averse(seed)
    assert voi.solve(model).meu == pytest.approx(oracle.meu(model))
    subsets = [[name for i, name in enumerate(model.sensors) if mask >> i & 1] for mask in range(32)]
    assert voi.select(model).net == pytest.approx(max(oracle.voi(model, s) - model.cost_of(s) for s in subsets))

    def best(evidence):
        """The certainty equivalent of reading on as well as possible."""
        options = [oracle.meu(model, evidence=evidence)]
        for name in set(model.sensors) - set(evidence):
            chances = np.array([oracle.joint(model, evidence | {name: state})[1].sum() for state in "ab"])
            after = np.array([best(evidence | {name: state}) for state in "ab"]) - model[name].cost
            options.append(-5 * np.log(chances @ np.exp(-after / 5) / chances.sum()))
        return max(options)

    model = replace(model, nodes=tuple(node for node in model.nodes if node.name != "W2"))
    assert voi.plan(model).net == pytest.approx(best({}) - oracle.meu(model))
