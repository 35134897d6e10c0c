import copy
import pickle
from dataclasses import replace

import pytest

from tests.support import CASES, guessing_game
from voi_core import Model, ModelError, Scenario, Setting, SharedCost


def changed(name, /, **fields):
    document = guessing_game().to_dict()
    next(node for node in document["nodes"] if node["name"] == name).update(fields)
    return document


@pytest.mark.parametrize("name", CASES)
def test_a_document_comes_back_as_it_went_in(name):
    assert Model.from_dict(CASES[name]["model"]).to_dict() == CASES[name]["model"]


def test_scenarios_and_shared_costs_survive_the_document_and_pickling():
    scenario = Scenario("Worn", "Old", (Setting("H", {"H": "a"}, 0.9),), {"S": 2}, {"T": 0}, {"S": "a"}, ())
    model = replace(guessing_game(), scenarios=(scenario,), shared_costs=(SharedCost("Visit", 3, ("S", "T")),))
    assert Model.from_dict(model.to_dict()).scenarios == (scenario,)
    assert pickle.loads(pickle.dumps(model)) == copy.deepcopy(model) == model
    assert [model.cost_of(s) for s in ([], ["S"], ["S", "T"])] == [0, 4, 4.5]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (changed("S", table=[[0.9, 0.1], [0.6, 0.6]]), "'S': the row for H = b sums to 1.2"),
        (changed("S", table=[[1.1, -0.1], [0.5, 0.5]]), "H = a has a negative probability"),
        (changed("S", table=[[0.9, 0.1], [0.5, None]]), "'S': the table: row 2 must be a finite number"),
        (changed("S", table=[[0.9, 0.1], [1]]), "different lengths"),
        (changed("S", table=[0.9, 0.1]), "shape is 2, but must be 2 × 2"),
        (changed("S", parents=["Nowhere"]), "'Nowhere' is not in the model"),
        (changed("S", states=["a", "a"]), "'a' is listed twice"),
        (changed("S", cost=-1), "cannot be negative"),
        (changed("S", name="T"), "Two nodes are named 'T'"),
        (changed("H", parents=["S"]), "cycle: (H → S → H|S → H → S)"),
        (changed("Guess", parents=["Payoff"]), "is a utility"),
        ({"format": 2, "nodes": []}, "format 2"),
        ({"format": 1}, "has no 'nodes'"),
    ],
)
def test_an_invalid_model_is_refused_by_name(document, message):
    with pytest.raises(ModelError, match=message):
        Model.from_dict(document)


def test_rounded_rows_are_rescaled_with_a_notice_only_when_it_matters():
    rough = Model.from_dict(changed("H", table=[0.495, 0.495]))
    assert rough["H"].table.tolist() == [0.5, 0.5]
    assert "summed to 0.99" in rough.notices[0]
    assert Model.from_dict(changed("H", table=[0.499999, 0.5])).notices == ()


def test_tables_cannot_be_changed_in_place():
    with pytest.raises(ValueError, match="read-only"):
        guessing_game()["H"].table[0] = 1
