from itertools import combinations

import pytest

from tests.support import guessing_game, random_diagram
from voi_core import Model
from voi_core.model import edits, layout


@pytest.mark.parametrize(("seed", "size"), [(0, 6), (1, 20), (2, 60), (3, 500)])
def test_arcs_point_down_and_nodes_do_not_overlap(seed, size):
    model = random_diagram(seed, chance=size, decisions=2)
    at = layout.layered(model)
    assert all(at[parent][1] < at[node.name][1] for node in model.nodes for parent in node.parents)
    for a, b in combinations(at, 2):
        assert at[a][1] != at[b][1] or abs(at[a][0] - at[b][0]) >= (layout.width(a) + layout.width(b)) / 2


def test_placed_nodes_stay_and_the_others_go_below():
    model = edits.move_nodes(guessing_game(), {"H": (500, 40), "S": (300, 200)})
    at = layout.positions(model)
    assert (at["H"], at["S"]) == ((500, 40), (300, 200))
    assert min(at[name][1] for name in ("T", "Guess", "Payoff")) > 200
    assert len(set(at.values())) == 5


def test_an_empty_model_has_an_empty_layout():
    assert layout.layered(Model(())) == layout.positions(Model(())) == {}
