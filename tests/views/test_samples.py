"""Each sample's story is true."""

from itertools import combinations

import pytest

import voi_core as voi
from tests import oracle
from tests.support import ROOT

NAMES = ("oil-wildcatter", "stress", "sensor-groups", "myopic-trap", "gearbox-fault", "plant-monitoring")


def sample(name):
    return voi.load(ROOT / "sample_models" / f"{name}.json")


def best_set(model):
    sets = [chosen for size in range(len(model.sensors) + 1) for chosen in combinations(model.sensors, size)]
    return max(sets, key=lambda chosen: oracle.voi(model, chosen) - model.cost_of(chosen))


@pytest.mark.parametrize("name", NAMES)
def test_a_sample_loads_cleanly_with_a_story_and_a_layout(name):
    model = sample(name)
    assert not model.notices
    assert model.unit
    assert "illustrative" in model.description or "Raiffa" in model.description
    assert len({node.position for node in model.nodes} - {None}) == len(model.nodes)


def test_the_seismic_sounding_just_pays():
    answer = voi.value_of_information(sample("oil-wildcatter"), ["Seismic"])
    assert (answer.value, answer.net, answer.evpi) == pytest.approx((12.5, 2.5, 35))


def test_stress_has_three_state_nodes_with_causes_above_and_eleven_sensors_below():
    model = sample("stress")
    assert {len(node.states) for node in model.of_kind("chance")} == {3}
    assert len(model["Stress"].parents) == 4
    assert len(model.sensors) == 11
    assert set(model.sensors) < model.descendants(["Stress"])
    assert sorted(map(len, voi.partition(model, model.sensors))) == [1, 1, 2, 2, 2, 3]


def test_sensor_groups_are_those_of_the_papers_figure_5():
    model = sample("sensor-groups")
    assert voi.partition(model, model.sensors) == [["O1", "O2"], ["O3", "O4", "O5"], ["O6"], ["O7"], ["O8", "O9"]]


def test_in_the_myopic_trap_no_test_is_worth_anything_alone_but_several_pay_well():
    model = sample("myopic-trap")
    assert [oracle.voi(model, [test]) for test in model.sensors] == pytest.approx([0] * 6, abs=1e-9)
    best = best_set(model)
    assert 1 < len(best) < len(model.sensors)
    assert oracle.voi(model, best) > 3 * model.cost_of(best)


def test_the_gearbox_has_four_states_a_shared_cost_and_two_scenarios():
    model = sample("gearbox-fault")
    assert (len(model["Fault"].states), len(model.scenarios)) == (4, 2)
    oil = ["ParticleCount", "Spectrometry"]
    assert model.cost_of(oil) == pytest.approx(sum(model.cost_of([test]) for test in oil) - 0.8)


def test_the_plants_sensors_are_weak_alone_and_worth_about_half_of_evpi_together():
    model = sample("plant-monitoring")
    together = voi.value_of_information(model, None)
    assert len(together.sensors) == 200
    assert 0.4 < together.lower / together.evpi <= together.upper / together.evpi < 0.6
    assert voi.sweep(model, sizes=[1])["value"].max() < 0.02 * together.evpi
