from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import voi_core as voi
from benchmarks.common import document
from tests import oracle
from tests.support import case_model, guessing_game, random_diagram
from tests.value.models import awkward
from voi_core.value import subsets
from voi_core.value.question import ask


@pytest.mark.parametrize("seed", range(30))
def test_every_subset_matches_brute_force(seed):
    model = random_diagram(seed, chance=7, decisions=1 + (seed % 6 == 0), risk_tolerance=50 if seed % 4 == 0 else None)
    table = voi.sweep(model)
    assert len(table) == 2 ** (len(model.sensors) - len(table.attrs["left_out"]))
    assert list(table.value) == pytest.approx([oracle.voi(model, sensors) for sensors in table.sensors], abs=1e-8)


@pytest.mark.parametrize("method", ["exact", "clt", "clt-joint"])
@pytest.mark.parametrize("seed", range(8))
def test_a_sweep_equals_its_sets_valued_one_by_one(method, seed):
    model = awkward(seed, sensors=5) if seed % 2 else random_diagram(seed)
    for row in voi.sweep(model, method=method).itertuples():
        alone = voi.value_of_information(model, row.sensors, method)
        assert (row.value, row.cost, row.net) == pytest.approx(
            (alone.value, alone.cost, alone.net), abs=2e-3 * row.evpi + 1e-9
        )


@pytest.mark.parametrize("largest", [1, 60])
@pytest.mark.parametrize("seed", range(15))
def test_a_half_taken_in_parts_matches_brute_force(seed, largest, monkeypatch):
    monkeypatch.setattr(subsets, "_LARGEST_PART", largest)
    monkeypatch.setattr(subsets, "_BATCH_RESULTS", largest)
    question = ask(model := random_diagram(seed, chance=7))
    sensors = question.on_offer[::-1]
    sets = [[name for bit, name in enumerate(sensors) if mask >> bit & 1] for mask in range(2 ** len(sensors))]
    values = question.problem.values(subsets.SubsetPlan(question.problem, sensors).gains())
    assert list(values) == pytest.approx([oracle.voi(model, chosen) for chosen in sets], abs=1e-8)


def test_sixteen_sensors_in_one_group_are_swept_together():
    rng = np.random.default_rng(0)
    chain = [
        voi.Node(f"C{i}", "chance", ("a", "b"), ("H", f"C{i - 1}" if i else "S"), rng.dirichlet([1, 1], (2, 2)))
        for i in range(16)
    ]
    problem = ask(guessing_game().with_nodes(*chain)).problem
    assert subsets.SubsetPlan(problem, tuple(node.name for node in chain)).seconds < 10


def test_a_group_cut_at_its_hidden_cause_is_swept():
    model = voi.Model.from_dict(document(10, 3, seed=2, hidden=1))
    for row in voi.sweep(model, method="exact", time_limit=300).iloc[::97].itertuples():
        assert row.value == pytest.approx(voi.value_of_information(model, row.sensors).value)


def test_rows_come_smallest_first_with_shared_costs_paid_once():
    table = voi.sweep(replace(guessing_game(), shared_costs=(voi.SharedCost("Visit", 2, ("S", "T")),)))
    assert list(table.sensors) == [(), ("S",), ("T",), ("S", "T")]
    assert list(table["size"]) == [0, 1, 1, 2]
    assert list(table.net) == pytest.approx([0, 0, 0.5, -0.2])


def test_a_large_sweep_is_refused_unless_narrowed():
    model = voi.Model.from_dict(document(40, seed=0, strength=0.3))
    with pytest.raises(voi.TooLargeError, match="sizes or sample"):
        voi.sweep(model)
    with pytest.raises(voi.TooLargeError, match="method auto"):
        voi.sweep(model, method="exact", sample=50)
    assert len(voi.sweep(model, sizes=[1, 2])) == 40 + 780
    here = voi.sweep(model, sample=20, tolerance=0.01, time_limit=300)
    with ThreadPoolExecutor(2) as pool:
        there = voi.sweep(model, sample=20, tolerance=0.01, time_limit=300, executor=pool)
    assert here.drop(columns="seconds").equals(there.drop(columns="seconds"))
    assert here.sensors.nunique() == 20
    assert set(here.guarantee) == {"exact", "certified"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sizes": [3]}, "from 0 to 2"),
        ({"sizes": 1}, "list of set sizes"),
        ({"sample": 0}, "1 or more"),
        ({"method": "best"}, "no method 'best'"),
        ({"sensors": "S"}, "list of names"),
        ({"sensors": ["Guess"]}, "Only a chance node"),
        ({"sensors": ["s"]}, "Did you mean 'S'"),
        ({"tolerance": -1}, "tolerance"),
        ({"time_limit": "soon"}, "time_limit"),
        ({"before": "H"}, "must name a decision"),
    ],
)
def test_wrong_arguments_are_named(arguments, message):
    with pytest.raises(voi.VoiError, match=message):
        voi.sweep(guessing_game(), **arguments)


def test_a_consequence_on_offer_is_left_out_and_listed():
    model = case_model("the action moves the outcome")
    table = voi.sweep(model.with_nodes(*(replace(model[name], cost=1) for name in ("Test", "Recovers"))))
    assert (list(table.sensors), table.attrs["left_out"]) == ([(), ("Test",)], ("Recovers",))
