"""Every curve, map and bar is checked against editing the model by hand and asking brute force."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from tests import oracle
from tests.support import case_model, guessing_game, random_diagram
from voi_core import QuestionError, SharedCost, TooLargeError, value_of_information, watching
from voi_core.analysis import tabulated
from voi_core.analysis.parameters import Probability, Utility, parameter, parameters
from voi_core.analysis.points import with_parameters
from voi_core.analysis.sensitivity import one_way, sensor_requirement, two_way
from voi_core.analysis.tornadoes import tornado
from voi_core.errors import Cancelled
from voi_core.value.question import ask

PARTY = "Where to hold the party (risk neutral)"


def edited(model, varied, x):
    """The model with one parameter changed, without the library's arithmetic where it is a cell or a cost."""
    if isinstance(varied, Probability | Utility):
        table = model[varied.name].table.copy()
        if isinstance(varied, Probability):
            table[varied.cell[:-1]] *= (1 - x) / (1 - varied.base)
        table[varied.cell] = x
        return model.with_nodes(replace(model[varied.name], table=table))
    if varied.label.startswith("cost"):
        return model.with_nodes(replace(model[varied.name], cost=x))
    return with_parameters(model, {varied.label: x})


def nets(model, **question):
    asked = ask(model, **question)
    subsets = (s for size in range(len(asked.on_offer) + 1) for s in combinations(asked.on_offer, size))
    return {s: oracle.voi(model, s, **question) - asked.cost(s) for s in subsets}


def some_evidence(model, seed):
    name = next(node.name for node in model.of_kind("chance"))
    return {name: model[name].states[model[name].table.argmax()]} if seed % 2 else None


@pytest.fixture(params=["quick", "general"])
def route(request, monkeypatch):
    if request.param == "general":
        monkeypatch.setattr(tabulated, "covers", lambda question, sets: [])


@pytest.mark.parametrize("risk", [None, 30.0])
@pytest.mark.parametrize(("seed", "decisions"), [*((seed, 1) for seed in range(10)), (1, 2), (2, 2)])
def test_every_bar_matches_editing_the_model(seed, decisions, risk):
    model = random_diagram(seed, chance=5, decisions=decisions, risk_tolerance=risk)
    question = {"evidence": some_evidence(model, seed), "before": model.decisions[-1]}
    asked = ask(model, **question)
    sensors = asked.on_offer[-3:]
    labels = [p.label for p in parameters(model, asked.fresh(sensors))][:: 3 * decisions]
    bars = tornado(model, sensors, labels, spread=0.9, among=[], **question).bars
    assert len(bars) == len(labels)
    for bar in bars:
        for end in ("low", "high"):
            changed = edited(model, bar.parameter, getattr(bar.parameter, end))
            value = oracle.voi(changed, sensors, **question)
            assert getattr(bar.value, end) == pytest.approx(value, abs=1e-8), bar.parameter.label
            assert getattr(bar.net, end) == pytest.approx(value - ask(changed, **question).cost(sensors), abs=1e-8)
    assert [bar.net.swing for bar in bars] == sorted((bar.net.swing for bar in bars), reverse=True)


@pytest.mark.parametrize("risk", [None, 40.0])
@pytest.mark.parametrize("seed", range(8))
def test_curves_and_their_break_even_points_match_brute_force(seed, risk):
    model = random_diagram(seed, chance=4, risk_tolerance=risk)
    evidence = some_evidence(model, seed)
    for varied in parameters(model, ask(model).on_offer)[seed % 5 :: 9]:
        curve = one_way(model, ask(model).on_offer[:2], varied.label, points=5, evidence=evidence)
        for i in np.flatnonzero(~np.isnan(curve.value)):
            changed = edited(model, varied, curve.points[i])
            truth = nets(changed, evidence=evidence)
            assert curve.net[i] == pytest.approx(truth[curve.basis.sensors], abs=1e-8)
            assert curve.meu[i] == pytest.approx(oracle.meu(changed, evidence=evidence))
            assert [truth[curve.best_sets[i]], curve.best_net[i]] == pytest.approx([max(truth.values())] * 2, abs=1e-8)
        for change in (change for change in curve.break_evens if change.what == "set"):
            truth = nets(edited(model, varied, change.at), evidence=evidence)
            assert [truth[change.below], truth[change.above]] == pytest.approx([max(truth.values())] * 2, abs=1e-3)


def test_known_fault_a_bar_names_its_parameter_range_and_rebalancing(route):
    (bar,) = tornado(guessing_game(), ["S"], [], ranges={"P(H = a)": (0.5, 0.9)}).bars
    assert (bar.value.low, bar.value.high) == pytest.approx((3, 0))
    assert (bar.parameter.label, bar.parameter.low, bar.parameter.high) == ("P(H = a)", 0.5, 0.9)
    assert bar.parameter.rule == "'b' takes the rest"


def test_break_even_points_by_hand(route):
    curve = one_way(guessing_game(), ["S"], "p(h=a)", points=8)
    found = {(c.what, c.below, c.above): c.at for c in curve.break_evens}
    assert found["action", "b", "a"] == pytest.approx(0.5, abs=1e-8)
    # S earns 7 + 2p, against 10·max(p, 1 - p), and costs 1. T earns 8 and costs 0.5.
    assert found["pays", (), ("S",)] == pytest.approx(1 / 3)
    assert found["pays", ("S",), ()] == pytest.approx(0.75)
    assert found["set", (), ("T",)] == pytest.approx(0.25)


def test_a_bar_reaches_a_peak_inside_its_range():
    (bar,) = tornado(guessing_game(0.4), ["T"], [], ranges={"P(H = a)": (0.3, 0.7)}).bars
    assert (bar.value.low, bar.value.high, bar.value.most) == pytest.approx((1, 1, 3))


def test_break_even_points_of_a_rare_prior_are_found_on_the_whole_range():
    game = guessing_game(2e-8)
    model = game.with_nodes(replace(game["Payoff"], table=[[0, -1e9], [-10, 0]]))
    found = one_way(model, ["T"], "P(H = a)", among=[]).break_evens
    assert [(c.what, c.at) for c in found if c.what != "set"] == [
        (what, pytest.approx(at, rel=1e-3, abs=0))
        for what, at in [("pays", 2.5 / 8e8), ("action", 1e-8), ("pays", 7.5 / 2e8)]
    ]


def test_a_large_offset_changes_no_bar():
    plain, shifted = (
        tornado(guessing_game(0.45, offset), ["S", "T"], kinds=["prior", "accuracy"]) for offset in (0, 1e9)
    )
    assert [bar.net.swing for bar in shifted.bars] == pytest.approx([bar.net.swing for bar in plain.bars], abs=1e-9)


@pytest.mark.parametrize(
    ("x", "y"),
    [("P(H = a)", "cost(S)"), ("accuracy(T)", "P(T = a | H = b)"), ("cost(T)", "U(Payoff | H = a, Guess = b)")],
)
def test_a_map_matches_brute_force(x, y, route):
    model = guessing_game()
    found = two_way(model, ["S", "T"], x, y, points=4)
    for row, column in np.ndindex(4, 4):
        changed = edited(model, found.x, found.xs[column])
        truth = nets(edited(changed, parameter(changed, y), found.ys[row]) if "accuracy" not in x else
                     with_parameters(model, {x: found.xs[column], y: found.ys[row]}))  # fmt: skip
        assert found.net[row, column] == pytest.approx(truth["S", "T"])
        assert truth[found.sets[found.best[row, column]]] == pytest.approx(max(truth.values()))
    assert len(found.table()) == 16


def test_two_probabilities_of_one_row_leave_the_impossible_corner_empty(route):
    model = case_model("Three places to put savings")
    found = two_way(model, ["Market"], "P(Market = rises)", "P(Market = falls)", points=5)
    assert (np.isnan(found.value) == (found.xs + found.ys[:, None] > 1)).all()
    assert ((found.best < 0) == np.isnan(found.value)).all()
    changed = model.with_nodes(replace(model["Market"], table=[0.5, 0.25, 0.25]))
    assert found.value[1, 2] == pytest.approx(oracle.voi(changed, ["Market"]))


def test_impossible_evidence_leaves_a_gap(route):
    curve = one_way(guessing_game(), ["S"], "P(H = a)", points=3, evidence={"H": "a"})
    assert np.isnan(curve.value[0]) and curve.best_sets == (None, (), ())


def test_accuracy_is_the_chance_of_the_right_reading():
    model = case_model(PARTY)
    assert parameter(model, "accuracy(Detector)").limits == (0.5, 1)
    for x in (0.5, 0.6, 0.8, 0.95, 1):
        table = with_parameters(model, {"accuracy(Detector)": x})["Detector"].table
        assert table == pytest.approx(np.array([[x, 1 - x], [1 - x, x]]))


def test_a_noisy_reading_of_a_cause_leaves_the_world_alone():
    model = case_model(PARTY)
    found = two_way(model, ["Weather"], "accuracy(Weather)", "P(Weather = sun)", (0.8, 1), (0.4, 0.5), points=2)
    assert found.value[0] == pytest.approx([11.2, 22])
    assert found.value[1, 1] == pytest.approx(20)


def test_how_good_or_cheap_a_sensor_must_be(route):
    needed = sensor_requirement(guessing_game(), "T")
    assert (needed.worth, needed.cost, needed.least_accuracy) == pytest.approx((3, 0.5, 0.55))
    assert needed.pays and needed.worths == pytest.approx(10 * needed.accuracies - 5)
    added = sensor_requirement(guessing_game(), "T", ["S"])
    assert added.worth == pytest.approx(0.3) and not added.pays
    better = with_parameters(guessing_game(), {"accuracy(T)": added.least_accuracy})
    assert oracle.voi(better, ["S", "T"]) - 3 == pytest.approx(0.5, abs=1e-4)
    assert sensor_requirement(with_parameters(guessing_game(), {"cost(T)": 6}), "T").least_accuracy is None


def test_shared_costs_and_the_budget():
    model = replace(guessing_game(), shared_costs=(SharedCost("Visit", 1, ("S", "T")),))
    curve = one_way(model, ["S", "T"], "shared cost(Visit)", 0, 4, points=5)
    assert curve.net == pytest.approx(1.8 - curve.points)
    assert [c.at for c in curve.break_evens if c.what == "set"] == pytest.approx([2.5])
    tight = one_way(model, ["S", "T"], "shared cost(Visit)", 0, 4, points=5, budget=2)
    assert [c.at for c in tight.break_evens if c.what == "set"] == pytest.approx([1.5], abs=1e-4)


def test_the_best_action_is_a_rule_when_something_is_known(route):
    game = guessing_game()
    curve = one_way(
        game.with_nodes(replace(game["Guess"], parents=("T",))), ["S", "T"], "P(H = a)", 0.01, 0.99, points=7
    )
    changes = [c for c in curve.break_evens if c.what == "action"]
    assert [c.at for c in changes] == pytest.approx([0.2, 0.8])
    assert [c.above for c in changes] == ["a if T = a, else b", "a"]
    assert curve.net == pytest.approx(curve.value - 1)


def test_a_set_too_large_to_list_is_valued_with_progress():
    game = guessing_game()
    model = game.with_nodes(*(replace(game["T"], name=f"T{i}", cost=0.1) for i in range(20)))
    seen = []
    with watching(lambda fraction, text: seen.append(fraction)):
        curve = one_way(model, model.sensors, "P(H = a)", 0.1, 0.4, points=3, among=[])
    for x, value in zip(curve.points, curve.value, strict=True):
        assert value == pytest.approx(value_of_information(edited(model, curve.parameter, x), model.sensors).value)
    assert len(seen) > 3 and 0.5 < max(seen) <= 1


def test_a_search_nominates_sets_outside_the_one_under_study():
    game = guessing_game()
    weak = [replace(game["T"], name=f"W{i}", table=[[0.55, 0.45], [0.45, 0.55]]) for i in range(8)]
    curve = one_way(game.with_nodes(*weak), ["W0"], "cost(T)", 0, 3, points=4)
    assert (curve.best_sets[0], curve.best_sets[-1]) == (("T",), ("S",))
    assert "shortlisted" in curve.basis.among and not curve.basis.complete
    every = one_way(game.with_nodes(*weak), ["W0"], "cost(T)", 0, 3, points=4, among="all")
    assert every.basis.complete and every.best_sets == curve.best_sets


def test_a_job_can_be_cancelled_and_a_huge_one_is_refused():
    def stop(fraction, text):
        raise Cancelled("Stopped.")

    with watching(stop), pytest.raises(Cancelled):
        tornado(guessing_game(), ["S"])
    with pytest.raises(TooLargeError, match="variations would take"):
        two_way(guessing_game(), ["S"], "P(H = a)", "cost(S)", max_seconds=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: one_way(m, ["S"], "P(H = c)"), "Did you mean 'P\\(H = "),
        (lambda m: one_way(m, ["S"], "zzz"), "Labels look like"),
        (lambda m: one_way(m, ["S"], "risk tolerance"), "risk neutral"),
        (lambda m: one_way(m, ["S"], "P(H = a)", 0.5, 1.2), "from 0 to 1"),
        (lambda m: one_way(m, ["S"], "cost(S)", 2, 1), "backwards"),
        (lambda m: one_way(m, ["S"], "cost(S)", points=1), "points must be"),
        (lambda m: one_way(m, ["S"], "cost(S)", budgt=1), "no option 'budgt'"),
        (lambda m: two_way(m, ["S"], "cost(S)", "cost(S)"), "two different"),
        (lambda m: two_way(m, ["S"], "P(H = a)", "P(H = b)"), "add up to 1"),
        (lambda m: tornado(m, ["S"], "cost(S)"), "list of labels"),
        (lambda m: tornado(m, ["S"], ranges={"cost(S)": 3}), "must be \\(low, high\\)"),
        (lambda m: tornado(m, ["S"], kinds=["costs"]), "kinds must be"),
        (lambda m: tornado(m, ["S"], among="S"), "among must be"),
        (lambda m: tornado(m, ["S"], spread=2), "spread must be"),
        (lambda m: sensor_requirement(m, "S", evidence={"S": "a"}), "known anyway"),
    ],
)
def test_a_wrong_question_names_its_cause(call, message):
    with pytest.raises(QuestionError, match=message):
        call(guessing_game())
