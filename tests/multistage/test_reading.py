import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from tests.multistage.brute import joint_under, monitored, some_evidence
from tests.support import ROOT, case_model, guessing_game, random_diagram
from voi_core import Node, QuestionError, load, solve, value_of_information
from voi_core.inference.situation import situate
from voi_core.multistage import lower, reading
from voi_core.multistage.lower import lower_bounds
from voi_core.multistage.paid_tests import as_sensor, paid_tests
from voi_core.multistage.reading import read_policy
from voi_core.multistage.trees import decision_tree
from voi_core.progress import Deadline
from voi_core.value.staged import observing
from voi_ui.cli import main

DRILLING = load(ROOT / "sample_models" / "test-then-drill.json")


def test_rows_cover_every_case_once_with_the_rule_s_action_and_the_right_chance():
    for seed in range(40):
        model = random_diagram(seed, 5, 3) if seed % 2 else monitored(3, seed=seed)
        evidence = some_evidence(model, seed)
        policy = solve(model, evidence).policy
        names, p, _ = joint_under(model, policy, evidence)
        for decision, read in read_policy(policy).items():
            assert sum(row.probability for row in read.rows) == pytest.approx(1)
            for row in read.rows:
                case = {**row.when, decision: row.action}
                chance = p[tuple(model[n].index(case[n]) if n in case else slice(None) for n in names)].sum()
                assert (row.probability, row.reachable) == (pytest.approx(chance), chance > 0), seed


def test_known_fault_a_reading_that_cannot_happen_is_an_unreachable_row():
    sensor = Node("S", "chance", ("a", "b", "c"), ["H"], [[0.9, 0.1, 0], [0.3, 0.7, 0]])
    solution = solve(observing(guessing_game().with_nodes(sensor), ["S"]))
    rows = read_policy(solution.policy)["Guess"].rows
    assert solution.meu == pytest.approx(8)
    assert [(row.when["S"], row.reachable) for row in rows] == [("a", True), ("b", True), ("c", False)]


def test_an_observation_that_only_tells_impossible_cases_apart_is_not_shown():
    drill = read_policy(solve(DRILLING).policy)["Drill"]
    assert drill.observes == ("Seismic",)
    assert [row.action for row in drill.rows] == ["no", "yes", "yes", "yes"]


def test_a_long_rule_shows_its_commonest_cases(monkeypatch):
    monkeypatch.setattr(reading, "MAX_CASES", 2)
    policy = solve(observing(guessing_game(0.9), ["S", "T"])).policy
    read = read_policy(policy)["Guess"]
    assert not read.complete and read.rows[0].when == {"S": "a", "T": "a"}
    assert read.rows[0].probability == pytest.approx(0.654, abs=0.02)


def test_a_scorecard_s_listed_points_give_its_actions(monkeypatch):
    monkeypatch.setattr(lower, "FIT_RUNS", [2**12])
    monkeypatch.setattr(lower, "MAX_RUNS", 1)
    model = observing(load(ROOT / "sample_models" / "plant-monitoring.json"), None)
    policy = next(bound.policy for bound in lower_bounds(situate(model), Deadline(np.inf)) if bound.runs)
    ((decision, read),) = read_policy(policy).items()
    rng = np.random.default_rng(0)
    assert read.complete
    for _ in range(30):
        seen = {name: rng.choice(model[name].states) for name in read.observes}
        scores = dict.fromkeys([read.default, *model[decision].states], 0)
        for line in read.points:
            scores[line.option[decision]] += line.points * (line.when.items() <= seen.items())
        assert policy.action(decision, seen) == max(scores, key=scores.get)


def test_the_tree_is_the_textbook_s():
    tree = decision_tree(solve(DRILLING).policy)
    test, skip = tree.branches
    assert [tree.value, test.value, skip.value] == pytest.approx([22.5, 22.5, 20]) and not skip.chosen
    assert [branch.probability for branch in test.branches] == pytest.approx([0.41, 0.35, 0.24])
    assert [branch.value for branch in test.branches[2].branches] == pytest.approx([77.5, -10])


@pytest.mark.parametrize("memory", ["perfect", "limited"])
@pytest.mark.parametrize("risk", [None, 30.0])
def test_the_tree_rolls_back_to_the_meu(memory, risk):
    for seed in range(1, 30):
        model = random_diagram(seed, 5, 2, memory=memory, risk_tolerance=risk)
        solution = solve(model, some_evidence(model, seed))
        assert decision_tree(solution.policy).value == pytest.approx(solution.meu)
    assert decision_tree(solve(observing(load(ROOT / "sample_models" / "stress.json"), None)).policy) is None


@pytest.mark.parametrize("risk", [None, 200.0])
@pytest.mark.parametrize(
    "model",
    [
        DRILLING,
        case_model("Drill a well, with an optional paid sounding"),
        case_model("Second-hand car with a warranty and a paid informant", memory="limited"),
    ],
)
def test_a_test_turned_into_a_sensor_keeps_the_answer(model, risk):
    model = replace(model, risk_tolerance=risk)
    (test,) = paid_tests(model)
    converted = as_sensor(model, test.decision)
    net = value_of_information(converted, [test.sensor], before=test.before).net
    assert solve(converted).meu + max(net, 0) == pytest.approx(solve(model).meu)
    assert test.decision not in converted and converted[test.sensor].cost == test.cost > 0


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (replace(DRILLING["Test"], parents=["Nearby well"]), "after seeing 'Nearby well'"),
        (Node("Test fee", "utility", (), ["Oil", "Test"], [[-5, 0], [-10, 0], [-10, 0]]), "not a fixed fee"),
        (replace(DRILLING["Test fee"], table=[10, 0]), "earns money"),
        (Node("Bonus", "utility", (), ["Seismic"], [0, 0, 5, 0]), "affect nothing else"),
        (Node("Leak", "chance", ["yes", "no"], ["Test"], np.eye(2)), "one chance node"),
    ],
)
def test_a_test_whose_conversion_would_change_answers_is_left_alone(change, why):
    model = DRILLING.with_nodes(change)
    assert paid_tests(model) == []
    with pytest.raises(QuestionError, match=why):
        as_sensor(model, "Test")


def voi_solve(*arguments):
    return CliRunner().invoke(main, ["solve", *map(str, arguments)])


def test_the_command_prints_rules_and_json():
    printed = voi_solve("test-then-drill")
    assert "22.5 k$" in printed.stdout and "unreachable" in printed.stdout and "--tests-as-sensors" in printed.stderr
    result = json.loads(voi_solve("pig-farm", "--json", "--evidence", "Inject 1=no").stdout)
    assert (result["meu"], result["guarantee"]) == (pytest.approx(726.8121), "exact")
    assert [row["action"] for row in result["policy"]["Inject 2"]["rows"]] == ["yes", "no"]
    assert json.loads(voi_solve("oil-wildcatter", "--sensors", "Seismic", "--json").stdout)["meu"] == pytest.approx(
        32.5
    )


def test_the_command_times_sensors():
    assert "buy before Test" in voi_solve("test-then-drill", "--timing").stdout
    rows = json.loads(voi_solve("pig-farm", "--timing", "--json", "--sensors", "Health 3").stdout)
    assert [row["value"] is None for row in rows] == [True, True, False]


def test_the_command_saves_tests_as_sensors_and_overwrites_nothing(tmp_path):
    file = tmp_path / "sensors.json"
    assert voi_solve("test-then-drill", "--tests-as-sensors", file).exit_code == 0
    assert value_of_information(load(file), ["Seismic"]).net == pytest.approx(2.5)
    again = voi_solve("test-then-drill", "--tests-as-sensors", file)
    assert again.exit_code and "exists already" in again.stderr
