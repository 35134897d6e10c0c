from dataclasses import replace

import pytest

from tests.support import guessing_game
from voi_core.model import edits
from voi_core.value.question import ask
from voi_ui.overview import overview
from voi_ui.samples import sample


def test_known_fault_unstated_baseline():
    found = overview(ask(sample("test-then-drill")))
    assert (found.meu, found.evpi) == pytest.approx((22.5, 32.5))
    assert "With no sensor" in found.baseline("") and "22.5" in found.baseline("")


def test_the_action_depends_on_what_the_decision_sees():
    found = overview(ask(edits.add_arc(guessing_game(), "S", "Guess")))
    assert (found.action, found.meu) == (None, pytest.approx(8))
    assert "depends on S" in found.baseline("")


def test_the_verdict_names_the_best_net_value_or_the_trap():
    assert "T, is worth 3 and costs 0.5" in overview(ask(guessing_game())).verdict("")
    assert "No sensor pays alone" in overview(ask(guessing_game(prior=0.9))).verdict("")


def test_an_interval_that_straddles_the_cost_recommends_nothing():
    found = overview(ask(guessing_game()))
    vague = tuple(replace(value, lower=0, upper=4, guarantee="certified") for value in found.alone)
    assert "too wide" in replace(found, alone=vague).verdict("")


def test_worthless_readings_now_do_not_rule_out_later_ones():
    farm = sample("pig-farm")
    assert "Nothing read before Inject 1" in overview(ask(farm)).verdict("")
    assert "Blood test 3, is worth 10.94" in overview(ask(farm, "Inject 3")).verdict("")
    assert "No information can" in overview(ask(guessing_game(prior=1.0))).verdict("")
