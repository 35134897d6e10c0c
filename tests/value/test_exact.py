import numpy as np
import pytest

import voi_core as voi
from benchmarks.common import document, names
from tests import oracle
from tests.support import CASES, case_model, guessing_game, random_diagram
from voi_core.value.exact import plan_exact
from voi_core.value.question import ask
from voi_core.value.separation import separations

SINGLE = [name for name in CASES if len(case_model(name).decisions) == 1]


@pytest.mark.parametrize("name", SINGLE)
def test_worked_cases(name):
    model = case_model(name)
    assert ask(model).problem.meu == pytest.approx(CASES[name]["meu"], abs=1e-6)
    for check in CASES[name]["checks"]:
        question = {"sensors": check["sensors"], "before": check.get("before"), "evidence": check.get("evidence")}
        if "error" in check:
            with pytest.raises(voi.VoiError, match=check["error"]):
                voi.value_of_information(model, **question)
        else:
            assert voi.value_of_information(model, method="exact", **question).value == pytest.approx(
                check["voi"], abs=1e-6
            )


@pytest.mark.parametrize("seed", range(120))
def test_random_diagrams_match_brute_force(seed):
    model = random_diagram(seed, chance=7, risk_tolerance=[None, None, 30, 4][seed % 4])
    readable = ask(model).on_offer
    evidence = {}
    if seed % 3 == 0:
        _, p, _ = oracle.joint(model)
        found = readable[-1]
        evidence = {
            found: model[found].states[
                np.moveaxis(p, list(model.sizes).index(found), 0).reshape(model.sizes[found], -1).sum(1).argmax()
            ]
        }
    question = ask(model, evidence=evidence)
    if question.problem:
        assert question.problem.meu == pytest.approx(oracle.meu(model, evidence=evidence), abs=1e-8)
    evpi, before = oracle.voi(model, readable, evidence=evidence), 0
    for size in range(len(readable) + 1):
        sensors = readable[::-1][:size]
        result = voi.value_of_information(model, sensors, "exact", evidence=evidence)
        assert result.value == pytest.approx(oracle.voi(model, sensors, evidence=evidence), abs=1e-7)
        assert result.evpi == pytest.approx(evpi, abs=1e-7)
        assert before - 1e-9 <= result.value <= result.evpi
        before = result.value


@pytest.mark.parametrize("seed", range(30))
def test_every_cut_gives_the_same_gain(seed):
    from voi_core.value.exact import _halved

    question = ask(random_diagram(seed, chance=10, utilities=1))
    problem, sensors = question.problem, question.on_offer[1:]
    expected = problem.base + oracle.voi(question.model, sensors)
    groups = problem.groups(sensors)
    for separation in separations(problem, groups) if groups else ():
        assert _halved(separation).gain() == pytest.approx(expected, abs=1e-9)


def test_sensors_under_one_hidden_cause_are_cut_at_it():
    problem = ask(voi.Model.from_dict(document(10, 3, seed=1, hidden=1))).problem
    plan = plan_exact(problem, names(10))
    assert plan.sizes == [4**5, 4**5]
    assert plan.gain() == pytest.approx((problem.weights.T @ problem.likelihood(names(10))).max(0).sum())


def test_known_fault_too_large_is_refused_with_its_size_and_the_way_out():
    with pytest.raises(voi.TooLargeError, match=r"1.2e18 joint readings.*auto"):
        voi.value_of_information(voi.Model.from_dict(document(30, seed=0)), None, "exact")


def test_known_fault_cancellation():
    assert voi.value_of_information(guessing_game(offset=1e9), ["S"]).value == pytest.approx(3, abs=1e-12)


def test_known_fault_a_utility_difference_is_no_price():
    party = case_model("Where to hold the party (risk neutral)", risk_tolerance=72.13475)
    result = voi.value_of_information(party, ["Detector"])
    assert (ask(party).problem.meu, result.evpi, result.value) == pytest.approx((45.83, 20.26, 8.82), abs=0.005)
