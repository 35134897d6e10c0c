import itertools
import math

import numpy as np
import pytest

from tests import oracle
from tests.selection.cases import PATIENT, mixed, naive, paired
from tests.support import case_model, guessing_game
from voi_core.analysis.explanation import explain, interactions, why_zero
from voi_core.value.question import ask
from voi_core.value.valuing import value_of_information
from voi_ui.samples import sample


def test_known_fault_a_number_with_no_reason():
    found = explain(guessing_game(0.9), ["S", "T"])
    assert [(part.alone, part.added) for part in found.contributions] == [(0, pytest.approx(0.38))] * 2
    (switch,) = found.switches
    assert (switch.readings, switch.action) == ({"S": "b", "T": "b"}, "b")
    assert switch.probability == found.change == pytest.approx(0.9 * 0.1 * 0.2 + 0.1 * 0.7 * 0.8)
    text = " ".join(found.sentences)
    assert "only when S = b and T = b" in text and "each is worth nothing alone" in text
    assert "from 10% to 30.8%, and 'b' is better only from 50%" in text


@pytest.mark.parametrize(
    ("model", "sensor", "reason"),
    [
        (paired(0), "Key0", "cut off in the graph"),
        (paired(0), "Lock0", "by itself changes the belief"),
        (case_model("already known"), "A", "known anyway"),
        (guessing_game(1.0), "S", "Not even perfect information"),
        (guessing_game(0.95), "T", "too weak to cross a boundary"),
    ],
)
def test_why_a_value_is_zero(model, sensor, reason):
    assert reason in why_zero(ask(model), sensor)


@pytest.mark.parametrize("seed", range(25))
def test_figures_match_brute_force(seed):
    model = mixed(seed)
    question = ask(model)
    sensors = question.on_offer[:4]
    found, pairs = explain(model, sensors, **PATIENT), interactions(model, sensors, **PATIENT)
    for part in found.contributions:
        rest = [name for name in sensors if name != part.sensor]
        assert part.alone == pytest.approx(oracle.voi(model, [part.sensor]), abs=1e-8)
        assert part.added == pytest.approx(oracle.voi(model, sensors) - oracle.voi(model, rest), abs=1e-8)
        assert bool(part.reason) == (min(part.alone, part.added) < 1e-9)
    for (i, a), (j, b) in itertools.combinations(enumerate(sensors), 2):
        together = pairs.synergy[j, i] + pairs.alone[i] + pairs.alone[j]
        assert together == pytest.approx(oracle.voi(model, [a, b]), abs=1e-8)
    assert sum(switch.probability for switch in found.switches) == pytest.approx(found.change)
    for switch in found.switches[:3]:
        acting = switch.readings | {question.before: switch.action}
        assert oracle.joint(model, acting)[1].sum() == pytest.approx(switch.probability)
        assert oracle.meu(model, evidence=acting) == pytest.approx(oracle.meu(model, sensors, evidence=switch.readings))


def test_a_large_set_is_explained_by_estimates():
    model = naive(18, 2, 1, strength=0.5)
    found = explain(model, None, **PATIENT)
    whole = value_of_information(model, None, "exact").value
    added = [whole - value_of_information(model, set(model.sensors) - {n}, "exact").value for n in model.sensors[:3]]
    assert found.estimated and not found.switches and 0 < found.change < 1
    assert np.allclose([part.added for part in found.contributions[:3]], added, rtol=0.02)


def test_several_decisions_get_contributions_only():
    found = explain(case_model("when to look"), ["Survey"])
    assert found.contributions[0].added == pytest.approx(25.8) and found.change is None


def test_no_conclusion_is_drawn_from_wide_bounds():
    found = explain(sample("maintenance"), None, time_limit=0)
    assert all(math.isnan(part.alone) and math.isnan(part.added) for part in found.contributions)
    assert not any(word in " ".join(found.sentences) for word in ("strengthen", "repeat", "adds most", "No reading"))
