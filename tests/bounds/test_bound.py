import pytest

import voi_core as voi
from tests import oracle
from tests.bounds.sides import case
from tests.multistage.brute import best_limited, value_under
from tests.support import CASES, ROOT, case_model, guessing_game, random_diagram
from voi_core.inference.situation import situate
from voi_core.multistage.bounds import METHODS, bound_situation
from voi_core.progress import Deadline


@pytest.fixture(scope="module")
def wide():
    return voi.load(ROOT / "sample_models" / "maintenance.json")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(4))
def test_the_interval_holds_the_meu_and_the_policy_earns_its_lower_end(method, seed):
    model, evidence = case(seed)
    found, meu = voi.bound(model, method, time_limit=0.2, evidence=evidence), oracle.meu(model, evidence=evidence)
    assert found.lower - 1e-9 <= value_under(model, found.policy, evidence) <= meu + 1e-9 <= found.upper + 2e-9
    assert found.upper <= found.trivial + 1e-9
    assert found.trace[-1][1:] == (found.lower, found.upper)


@pytest.mark.parametrize("name", CASES)
def test_auto_is_exact_on_the_textbook_and_edge_cases(name):
    model = case_model(name)
    found = voi.bound(model, time_limit=60)
    assert found.guarantee == "exact"
    assert found.lower == found.upper == pytest.approx(voi.solve(model).meu)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("settings", [{"risk_tolerance": 20}, {"memory": "limited"}])
def test_risk_aversion_and_limited_memory_stay_inside(method, settings):
    model = random_diagram(5, 4, 2, **settings)
    truth = best_limited(model) if model.memory == "limited" else oracle.meu(model)
    found = voi.bound(model, method, time_limit=0.2)
    assert found.lower - 1e-9 <= truth <= found.upper + 1e-9


@pytest.mark.parametrize("method", METHODS)
def test_diagrams_with_nothing_to_decide_or_to_gain(method):
    game = guessing_game()
    assert voi.bound(voi.Model(game.nodes[:4]), method).upper == 0
    assert voi.bound(voi.Model(()), method).guarantee == "exact"
    assert voi.bound(game, method, evidence={"Guess": "a", "S": "a"}, time_limit=0.2).upper >= 7.5 - 1e-9


@pytest.mark.parametrize("method", METHODS)
def test_known_fault_cancellation(method):
    found = voi.bound(guessing_game(offset=1e9), method, time_limit=0.2)
    assert found.lower <= 1e9 + 5 <= found.upper <= 1e9 + 10


def test_a_wide_diagram_gets_an_interval_even_with_no_time(wide):
    hurried, found = voi.bound(wide, time_limit=0), voi.bound(wide, time_limit=2)
    assert found.guarantee != "exact"
    assert max(hurried.lower, found.lower) < min(hurried.upper, found.upper)
    uppers = [step.upper for step in found.trace]
    assert uppers == sorted(uppers, reverse=True)


@pytest.mark.parametrize(("method", "during"), [("auto", "Averaging"), ("jgdid", "Shifting")])
def test_a_watcher_can_cancel(wide, method, during):
    def cancel(fraction, text):
        assert 0 <= fraction <= 1
        if text.startswith(during):
            raise voi.Cancelled

    start = voi.bound(wide, time_limit=0)
    with voi.watching(cancel), pytest.raises(voi.Cancelled):
        bound_situation(situate(wide), Deadline(600), method, start=start)


def test_a_translation_that_is_too_large_gives_the_trivial_bound_and_says_so(wide):
    found = voi.bound(wide, "wmb", time_limit=0.5)
    assert found.upper == found.trivial and "trivial" in " ".join(found.notices)


@pytest.mark.parametrize("method", ["jgdid", "mini-bucket"])
def test_known_fault_an_ibound_too_high_is_refused_with_its_size(wide, method):
    with pytest.raises(voi.TooLargeError, match=r"i-bound 40 .* entries.*lower i-bound"):
        voi.bound(wide, method, 40, time_limit=600)


@pytest.mark.parametrize(
    "wrong", [{"method": "best"}, {"ibound": 0}, {"ibound": 1.5}, {"ibound": True}, {"time_limit": -1}, {"seed": -1}]
)
def test_wrong_arguments_are_named(wrong):
    with pytest.raises(voi.QuestionError, match=next(iter(wrong))):
        voi.bound(guessing_game(), **wrong)
