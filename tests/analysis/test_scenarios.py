from dataclasses import replace

import numpy as np
import pytest

from tests import oracle
from tests.support import case_model, guessing_game
from voi_core import ModelError, QuestionError, Scenario, Setting, load, save
from voi_core.analysis.scenarios import (
    apply_scenario,
    compare_scenarios,
    differences,
    remove_scenario,
    save_scenario,
    without_difference,
)

EVERYTHING = Scenario(
    "Everything",
    settings=(Setting("H", {"H": "a"}, 0.6), Setting("Payoff", {"Guess": "b"}, 4)),
    costs={"S": 0.25},
    reliability={"T": 0.5},
    evidence={"S": "b"},
    sensors=("T",),
)


def test_a_scenario_is_the_model_edited_by_hand():
    game = guessing_game()
    by_hand = game.with_nodes(
        replace(game["H"], table=[0.6, 0.4]),
        replace(game["Payoff"], table=[[10, 4], [0, 4]]),
        replace(game["S"], cost=0.25),
        replace(game["T"], table=[[0.65, 0.35], [0.35, 0.65]]),
    )
    varied = apply_scenario(game, EVERYTHING)
    for node in by_hand.nodes:
        assert varied[node.name].table == pytest.approx(node.table) and varied[node.name].cost == node.cost
    result = compare_scenarios(game, ["S"], [EVERYTHING])["Everything"]
    assert result.value.sensors == ("T",) and result.action == "b"
    assert result.value.value == pytest.approx(oracle.voi(by_hand, ["T"], evidence={"S": "b"}))
    assert result.meu == pytest.approx(oracle.meu(by_hand, evidence={"S": "b"}))


def test_cells_that_are_not_set_keep_their_proportions():
    model = case_model("Three places to put savings")
    for settings, row in [({"rises": 0.8}, [0.8, 0.12, 0.08]), ({"rises": 0.1, "falls": 0.1}, [0.1, 0.8, 0.1])]:
        scenario = Scenario("x", settings=[Setting("Market", {"Market": s}, p) for s, p in settings.items()])
        assert apply_scenario(model, scenario)["Market"].table == pytest.approx(np.array(row))


@pytest.mark.parametrize("values", [(0.7, 0.7), (0.2, 0.2)])
def test_a_row_that_cannot_add_up_is_refused_by_name(values):
    settings = [Setting("S", {"H": "b", "S": state}, p) for state, p in zip("ab", values, strict=True)]
    scenario = Scenario("Odd", settings=settings)
    with pytest.raises(ModelError, match=r"Odd.*'S' for H = b add up to"):
        save_scenario(guessing_game(), scenario)
    base, odd = compare_scenarios(guessing_game(), ["S"], [scenario]).results
    assert base.value.value == pytest.approx(3) and "add up to" in odd.fault


def test_a_failed_sensor_says_nothing_and_changes_nothing_else():
    model = case_model("Second-hand car with two dependent inspections")
    failed = apply_scenario(model, Scenario("x", reliability={"First": 0, "Car": 0}))
    assert [oracle.voi(failed, [name]) for name in ("First", "Car", "Second")] == pytest.approx([0, 0, 7.2])
    assert oracle.meu(failed) == pytest.approx(28)


def test_the_comparison_starts_from_the_best_set_and_shows_what_differs():
    model = save_scenario(guessing_game(), Scenario("T fails", reliability={"T": 0}))
    base, failed = (comparison := compare_scenarios(model)).results
    assert (base.best_set, base.best_net, base.differences) == (("T",), pytest.approx(2.5), ())
    assert (failed.best_set, failed.value.net) == (("S",), pytest.approx(-0.5))
    assert [(d.what, d.base, d.scenario) for d in failed.differences] == [("T works", "always", "never")]
    assert list(comparison.table()["scenario"]) == ["Base case", "T fails"]


def test_scenarios_with_several_decisions_and_risk():
    model = case_model("Drill a well, with an optional paid sounding", risk_tolerance=400)
    scenario = Scenario("Drier", settings=[Setting("Oil", {"Oil": "dry"}, 0.6)])
    result = compare_scenarios(model, ["Oil"], [scenario], before="Drill")["Drier"]
    by_hand = model.with_nodes(replace(model["Oil"], table=[0.6, 0.24, 0.16]))
    assert result.value.value == pytest.approx(oracle.voi(by_hand, ["Oil"], "Drill"))


def test_scenarios_are_edited_and_kept_in_the_file(tmp_path):
    model = save_scenario(guessing_game(), EVERYTHING)
    save(model, tmp_path / "m.json")
    assert load(tmp_path / "m.json").scenarios == (EVERYTHING,)
    every = differences(model, EVERYTHING)
    for i in range(len(every)):
        assert differences(model, without_difference(EVERYTHING, i)) == every[:i] + every[i + 1 :]
    assert save_scenario(model, Scenario("New"), "Everything").scenarios == (Scenario("New"),)
    assert remove_scenario(model, "Everything").scenarios == ()
    with pytest.raises(QuestionError, match="no scenario 'Nope'"):
        apply_scenario(model, "Nope")
    with pytest.raises(ModelError, match="Two scenarios"):
        save_scenario(model, EVERYTHING)
