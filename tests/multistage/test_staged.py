from dataclasses import replace

import numpy as np
import pytest

from tests import oracle
from tests.multistage.brute import best_limited, monitored, some_evidence
from tests.support import CASES, case_model, random_diagram
from voi_core import QuestionError, TooLargeError, solve, value_of_information
from voi_core.multistage import limited, stages
from voi_core.value import staged
from voi_core.value.question import ask
from voi_core.value.staged import observing
from voi_core.value.timing import timing
from voi_core.value.valuing import value_of

CHECKS = [(name, check) for name in CASES if len(case_model(name).decisions) > 1 for check in CASES[name]["checks"]]


@pytest.mark.parametrize(("name", "check"), CHECKS)
def test_published_values(name, check):
    model = case_model(name, memory=check.get("memory", "perfect"))
    value = value_of_information(model, check["sensors"], before=check["before"])
    assert (value.value, value.guarantee) == (pytest.approx(check["voi"], abs=1e-6), "exact")


@pytest.mark.parametrize("risk", [None, 30.0])
def test_value_and_evpi_before_any_decision_match_brute_force(risk):
    for seed in range(80):
        model = random_diagram(seed, 5, 2 + seed % 2, 1 + seed % 3, risk_tolerance=risk)
        evidence = some_evidence(model, seed)
        for before in (name for name in model.decisions if name not in evidence):
            question = ask(model, before, evidence)
            value = value_of(question, question.on_offer[seed % 2 :: 2])
            expected = [oracle.voi(model, read, before, evidence) for read in (value.sensors, question.on_offer)]
            assert [value.value, value.evpi] == pytest.approx(expected, abs=1e-7), seed


def test_with_limited_memory_only_that_decision_sees_the_sensor():
    for seed in range(10):
        model = monitored(3, "limited", seed)
        informed = model.with_nodes(replace(model["D1"], parents=("O1.0", "S0")))
        expected = best_limited(informed) - best_limited(model)
        assert value_of_information(model, ["S0"], before="D1").value == pytest.approx(expected, abs=1e-9)


def test_known_fault_a_large_offset_costs_no_precision():
    model = case_model("when to look")
    model = model.with_nodes(replace(model["Payoff"], table=model["Payoff"].table + 1e9))
    assert value_of_information(model, ["Survey"]).value == pytest.approx(25.8, abs=1e-11)


def test_a_consequence_of_the_decision_is_refused_in_those_words():
    with pytest.raises(QuestionError, match="consequence of the decision"):
        value_of_information(monitored(3), ["S2"], before="D1")


def test_the_baseline_and_the_evpi_are_solved_once(monkeypatch):
    solved = []
    monkeypatch.setattr(staged, "optimum", lambda *args, real=staged.optimum: solved.append(1) or real(*args))
    question = ask(monitored(3), "D1")
    for sensors in (["S0"], ["S1"], ["S0", "S1"], ["S1", "S0"], []):
        value_of(question, sensors)
    assert len(solved) == 2 + 3


@pytest.mark.parametrize("method", ["auto", "certified"])
def test_an_interval_holds_the_value_when_exact_does_not_fit(method, monkeypatch):
    model = monitored(4, seed=3, readings=2)
    exact = value_of_information(model, ["S0"])
    monkeypatch.setattr(stages, "MAX_ENTRIES", 2**8)
    value = value_of_information(model, ["S0"], method, time_limit=1.5)
    assert value.lower - 1e-9 <= exact.value <= value.upper + 1e-9 and value.evpi >= exact.evpi - 1e-9
    assert value.lower <= value.value <= value.upper
    assert value.guarantee in ("exact", "certified", "statistical")[: 2 if method == "certified" else 3]
    with pytest.raises(TooLargeError):
        value_of_information(model, ["S0"], "exact")


def test_local_optima_are_labelled_and_auto_gives_an_interval_instead(monkeypatch):
    model = monitored(3, "limited", seed=1)
    exact = value_of_information(model, ["S0"], before="D1").value
    monkeypatch.setattr(limited, "SEARCH_SECONDS", 0)
    assert value_of_information(model, ["S0"], "exact", before="D1").guarantee == "none"
    value = value_of_information(model, ["S0"], before="D1", time_limit=1)
    assert value.guarantee != "none" and value.lower - 1e-9 <= exact <= value.upper + 1e-9


def test_a_sensor_that_cannot_matter_is_worth_exactly_nothing_however_wide_the_diagram():
    model = monitored(20)
    model = model.with_nodes(replace(model["S0"], name="Apart"))
    value = value_of_information(model, ["Apart"], time_limit=0)
    assert (value.value, value.upper, value.guarantee) == (0, 0, "exact")


def test_the_timing_table():
    table = timing(case_model("Raising a pig for four months"), ["Health2", "Swab2"], time_limit=600).set_index(
        ["sensor", "before"]
    )
    assert table["status"].tolist() == ["too early", "open", "open", "too early", "known", "known"]
    assert table.loc[("Health2", "Inject2"), "value"] == pytest.approx(5.607)
    assert np.isnan(table["value"].iloc[0]) and table["value"].iloc[4] == 0


def test_a_timing_table_stops_at_its_time_limit(monkeypatch):
    monkeypatch.setattr("voi_core.value.timing._GRACE", -1)
    assert set(timing(monitored(3), time_limit=0)["status"]) == {"out of time"}


def test_observing_adds_the_arcs():
    model = case_model("when to look")
    assert solve(observing(model, ["Survey"], "Expand")).meu == pytest.approx(15 + 18.9)
