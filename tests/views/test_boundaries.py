"""Decision regions, against Proposition 1 and against the best action at random beliefs."""

import numpy as np
import pytest

from tests.support import case_model, guessing_game
from voi_core.errors import VoiError
from voi_core.model.diagram import Model
from voi_core.model.parts import Node
from voi_core.value.boundaries import boundaries


def choice(utility, **settings):
    """States h0, h1, ..., equally likely, and actions a0, a1, ..."""
    states, actions = np.shape(utility)
    hypothesis = Node("H", "chance", [f"h{i}" for i in range(states)], (), np.full(states, 1 / states))
    decision = Node("D", "decision", [f"a{i}" for i in range(actions)])
    return Model((hypothesis, decision, Node("U", "utility", (), ("H", "D"), utility)), **settings)


def area(polygon):
    """As a share of the whole triangle."""
    x, y = polygon[:, 0], polygon[:, 1]
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1))


def test_thresholds_follow_proposition_1():
    found = boundaries(choice([[100, 70, 0], [0, 60, 90]])).thresholds
    assert list(found) == ["a2", "a1", "a0"]
    assert np.array(list(found.values())) == pytest.approx(np.array([(0, 0.3), (0.3, 2 / 3), (2 / 3, 1)]))


def test_a_large_offset_does_not_move_the_threshold():
    assert boundaries(guessing_game(offset=1e9)).thresholds == {"b": (0, 0.5), "a": (0.5, 1)}


@pytest.mark.parametrize("states", [2, 3, 4, 7])
def test_each_kind_of_useless_action_is_named(states):
    bets, even = 10 * np.eye(states), 10 / states
    flat = [np.full(states, level) for level in (even - 0.1, even)]
    found = boundaries(choice(np.column_stack([bets, bets[0], bets[1] - 1, *flat])))
    assert [(region.standing, region.rival) for region in found.regions] == [
        *[("best somewhere", None)] * states,
        ("duplicate", "a0"),
        ("dominated", "a1"),
        ("dominated", f"a{states + 3}"),
        ("never best", None),
    ]
    assert len(found.never_best) == 4


@pytest.mark.parametrize("states", [2, 3, 5])
def test_a_sliver_beside_a_catastrophe_is_still_a_region(states):
    utility = np.column_stack([10 * np.eye(states), np.full(states, 10 / states + 0.01)])
    utility[0] *= 1e14
    assert boundaries(choice(utility)).never_best == ()


@pytest.mark.parametrize("seed", range(40))
def test_regions_agree_with_the_best_action_at_random_beliefs(seed):
    rng = np.random.default_rng(seed)
    states = 2 + seed % 5
    utility = rng.integers(0, 6, (states, 7)) if seed % 2 else rng.normal(size=(states, 7))
    found = boundaries(choice(utility))
    winners = set((rng.dirichlet(np.ones(states), 5000) @ utility).argmax(1))
    for action, region in enumerate(found.regions):
        if region.belief is None:
            assert action not in winners
        else:
            assert (region.belief @ utility).argmax() == action
    cut = found.section(held=0.3 if states > 3 else 0)
    shares = np.bincount((rng.dirichlet(np.ones(len(cut.states)), 20_000) @ cut.corners @ utility).argmax(1), None, 7)
    sizes = {action: area(shape) if states > 2 else np.ptp(shape[:, 0]) for action, shape in cut.shapes.items()}
    assert sum(sizes.values()) == pytest.approx(1)
    assert [sizes.get(f"a{i}", 0) for i in range(7)] == pytest.approx(shares / 20_000, abs=0.02)


def test_a_slice_holds_the_other_states_where_asked_and_measures_distance_from_it():
    cut = boundaries(choice(np.eye(5))).section(["h4", "h1", "h2"], {"h0": 0.4, "h3": 0.1})
    assert cut.corners[0] == pytest.approx([0.4, 0, 0, 0.1, 0.5])
    assert set(cut.shapes) == {"a0", "a1", "a2", "a4"}
    weights, distance = cut.place(np.array([[0.4, 0.1, 0.15, 0.1, 0.25], [0.1, 0, 0, 0.2, 0.7]]))
    assert weights == pytest.approx(np.array([[0.5, 0.2, 0.3], [1, 0, 0]]))
    assert distance == pytest.approx([0, 0.3])


def test_risk_aversion_moves_the_threshold_to_where_certainty_equivalents_meet():
    found = boundaries(choice([[100, 40], [0, 40]], risk_tolerance=50))
    p = (1 - np.exp(-40 / 50)) / (1 - np.exp(-100 / 50))
    assert found.thresholds["a0"] == pytest.approx((p, 1))
    assert found.worth(np.array([[p, 1 - p], [1, 0]])) == pytest.approx(np.array([[40, 40], [100, 40]]))


def test_impossible_states_are_left_out():
    model = case_model("zeros and a perfect sensor")
    assert boundaries(model).states == model["H"].states[:-1]


@pytest.mark.parametrize(
    ("states", "held", "words"),
    [
        (["h0"], 0, "two or three different"),
        (["h0", "h0", "h1"], 0, "two or three different"),
        (["h0", "x"], 0, "no state 'x'"),
        (None, 1, "under 1"),
        (None, "a lot", "under 1"),
        (None, {"h0": 0.2}, "both span"),
    ],
)
def test_a_bad_slice_is_refused_with_the_cause(states, held, words):
    with pytest.raises(VoiError, match=words):
        boundaries(choice(np.eye(4))).section(states, held)


def test_what_does_not_apply_says_why():
    with pytest.raises(VoiError, match="two states"):
        _ = boundaries(choice(np.eye(3))).thresholds
    with pytest.raises(VoiError, match="2 open decisions"):
        boundaries(case_model("when to look"))
