"""`certified`, `sampled` and `auto` against exact and closed-form values."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

import voi_core as voi
from benchmarks.common import document
from tests import oracle
from tests.support import SHARED, needs_shared, random_diagram
from tests.value.models import awkward, repeated
from voi_core.value import sampling
from voi_core.value.certified import blanket_gain, gain_bounds
from voi_core.value.exact import plan_exact
from voi_core.value.question import ask
from voi_core.value.result import Options
from voi_core.value.wide import sampled_wide

PATIENT = {"time_limit": 300}


def binomial_value(n, accuracy, prior):
    k = np.arange(n + 1)
    best = np.maximum(prior * binom.pmf(k, n, accuracy), (1 - prior) * binom.pmf(k, n, 1 - accuracy))
    return best.sum() - max(prior, 1 - prior)


@pytest.mark.parametrize("seed", range(200))
def test_lattice_bounds_hold_on_coarse_and_fine_lattices(seed):
    model = awkward(seed, states=6 if seed % 20 == 0 else None)
    problem = ask(model).problem
    truth = plan_exact(problem, model.sensors).gain()
    tables = [group.likelihood(problem.rows) for group in problem.groups(model.sensors)]
    for side, slack in ((5, 1e-1), (14, 1e-4)):
        lower, upper = gain_bounds(problem.weights, tables, side, slack * problem.perfect)
        assert lower <= truth <= upper


@pytest.mark.parametrize(("states", "sensors"), [(2, 18), (3, 13), (4, 12)])
def test_the_gap_closes_as_the_lattice_gets_finer(states, sensors):
    model = voi.Model.from_dict(document(sensors, states, seed=3, strength=0.5))
    problem = ask(model).problem
    tables = [group.likelihood(problem.rows) for group in problem.groups(model.sensors)]
    coarse, fine = (gain_bounds(problem.weights, tables, side, 1e-6 * problem.perfect) for side in (20, 60))
    assert fine[0] <= plan_exact(problem, model.sensors).gain() <= fine[1]
    assert fine[1] - fine[0] < (coarse[1] - coarse[0]) / 4


@pytest.mark.parametrize("method", ["certified", "sampled", "auto"])
@pytest.mark.parametrize(("n", "accuracy", "prior"), [(301, 0.52, 0.4), (60, 0.8, 1e-6), (400, 0.9, 0.5)])
def test_hundreds_of_equal_sensors_match_the_binomial_sum(method, n, accuracy, prior):
    result = voi.value_of_information(repeated(n, accuracy, prior), None, method, tolerance=3e-3, **PATIENT)
    assert result.lower - 1e-13 <= binomial_value(n, accuracy, prior) <= result.upper + 1e-13
    assert result.upper - result.lower <= 2 * 3e-3 * result.evpi
    assert result.guarantee == ("statistical" if method == "sampled" else "certified")


@pytest.mark.parametrize("listed", [2**16, 1])
def test_statistical_intervals_cover_the_truth(listed, monkeypatch):
    monkeypatch.setattr(sampling, "_LISTED", listed)
    monkeypatch.setattr("voi_core.value.sampled._SPARE_SECONDS", 0)
    covered = []
    for seed in range(150):
        model = awkward(seed) if seed % 2 else random_diagram(seed, chance=8)
        sensors = ask(model).on_offer[2:]
        truth = voi.value_of_information(model, sensors, "exact").value
        result = voi.value_of_information(model, sensors, "sampled", tolerance=0.02, seed=seed, **PATIENT)
        covered.append(result.lower - 1e-12 <= truth <= result.upper + 1e-12)
        assert abs(result.value - truth) <= 0.05 * result.evpi
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize("method", ["certified", "sampled"])
@pytest.mark.parametrize("seed", range(8))
def test_risk_tolerance_and_things_known_are_honoured(method, seed):
    model = random_diagram(seed, chance=7, risk_tolerance=40)
    sensors = ask(model).on_offer[1:]
    result = voi.value_of_information(model, sensors, method, **PATIENT)
    assert result.value == pytest.approx(oracle.voi(model, sensors), abs=3e-3 * result.evpi + 1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_no_set_is_worth_more_than_the_markov_blanket(seed):
    question = ask(random_diagram(seed, chance=9, utilities=1))
    sensors = [name for name in question.on_offer[2:] if name not in question.problem.hypothesis or seed % 5 == 0]
    ceiling = question.problem.price(blanket_gain(question.problem, sensors, 1))
    assert ceiling >= oracle.voi(question.model, sensors) - 1e-9


def test_many_sensors_under_one_hidden_cause_are_certified():
    model = voi.Model.from_dict(document(24, 2, seed=5, strength=0.3, hidden=1))
    certified, sampled = (voi.value_of_information(model, None, m, tolerance=0.02) for m in ("certified", "sampled"))
    assert max(certified.lower, sampled.lower) <= min(certified.upper, sampled.upper)
    assert "lattice of likelihood ratios" in certified.reason


def test_auto_says_what_it_chose_and_repeats_itself():
    few, many = (voi.Model.from_dict(document(n, 7, seed=1, strength=0.3)) for n in (6, 40))
    assert voi.value_of_information(few, None).reason.startswith("Exact")
    first, again = (voi.value_of_information(many, None, tolerance=0.01, **PATIENT) for _ in range(2))
    assert first.reason.startswith("Sampled, as 1.2e24 joint readings")
    assert replace(first, seconds=0) == replace(again, seconds=0)


@pytest.mark.parametrize("method", ["certified", "sampled", "auto"])
def test_no_time_at_all_still_gives_a_valid_interval(method):
    result = voi.value_of_information(repeated(301, 0.52, 0.4), None, method, time_limit=0)
    assert result.lower <= binomial_value(301, 0.52, 0.4) <= result.upper <= result.evpi


@pytest.mark.parametrize("method", ["certified", "sampled"])
def test_a_watcher_can_cancel(method):
    def stop(fraction, text):
        raise voi.Cancelled

    with voi.watching(stop), pytest.raises(voi.Cancelled):
        voi.value_of_information(repeated(301), None, method)


@pytest.mark.parametrize("seed", range(12))
def test_sampling_whole_cases_matches_brute_force(seed):
    question = ask(random_diagram(seed, chance=8, utilities=3))
    sensors = question.fresh(question.on_offer[2:])
    result = sampled_wide(question, sensors, Options(0, 300, planned=0.02))
    assert abs(result.value - oracle.voi(question.model, sensors)) <= result.upper - result.lower


def test_a_fleet_too_large_to_tabulate_is_sampled():
    ab, nodes = ("bad", "good"), [voi.Node("Overhaul", "decision", ("yes", "no"))]
    for i in range(41):
        nodes += [
            voi.Node(f"Unit{i}", "chance", ab, (), [0.5, 0.5]),
            voi.Node(f"Probe{i}", "chance", ab, (f"Unit{i}",), [[0.8, 0.2], [0.2, 0.8]], cost=0),
            voi.Node(f"Loss{i}", "utility", (), (f"Unit{i}", "Overhaul"), [[1, 0], [-1, 0]]),
        ]
    result = voi.value_of_information(voi.Model(tuple(nodes)), None, tolerance=0.02, **PATIENT)
    surplus = binom.pmf(np.arange(42), 41, 0.5) @ np.maximum(2 * np.arange(42) - 41, 0)
    assert (result.value, result.evpi) == pytest.approx((0.6 * surplus, surplus), rel=0.06)


def test_a_decision_that_already_sees_many_sensors():
    model = repeated(81, 0.55)
    model = model.with_nodes(replace(model["D"], parents=model.sensors[:61]))
    result = voi.value_of_information(model, None, tolerance=0.01, **PATIENT)
    truth = binomial_value(81, 0.55, 0.5) - binomial_value(61, 0.55, 0.5)
    assert result.value == pytest.approx(truth, abs=0.02 * result.evpi)


@needs_shared
@pytest.mark.parametrize("index", range(3))
def test_real_networks(index):
    case = json.loads((SHARED / "cases" / "real-networks.json").read_text())[index]
    network = voi.load(SHARED / "cases" / case["file"])
    model = voi.add_decision(network, case["hypothesis"], case["actions"], case["utility"])
    first = voi.value_of_information(model, case["sensors"][:11], "exact")
    assert (first.value, first.evpi) == pytest.approx((case["first_11_sensors"], case["evpi"]), abs=1e-5)
    if "all_sensors" in case:
        every = voi.value_of_information(model, case["sensors"], tolerance=0.01, **PATIENT)
        assert every.value == pytest.approx(case["all_sensors"]["voi"], abs=0.015 * first.evpi)
        bounds = voi.value_of_information(model, case["sensors"], "certified", time_limit=2)
        assert bounds.lower <= case["all_sensors"]["voi"] <= bounds.upper
