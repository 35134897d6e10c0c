import json

import numpy as np
import pytest

from tests.support import guessing_game, random_diagram
from voi_core import Model, Node
from voi_core.model import edits
from voi_ui.editor.sheet import Sheet


def sheet(name="S", model=None):
    return Sheet.of(model or guessing_game(), name, {})


def three_states(row=(0.5, 0.3, 0.2)):
    return sheet("X", Model((Node("X", "chance", ("a", "b", "c"), (), row),)))


def row(*texts):
    return {(0, column): text for column, text in enumerate(texts) if text is not None}


@pytest.mark.parametrize("texts", [("0,25", "0,75"), ("25 %", "75%"), ("1/4", ".75"), ("2.5e-1", " 0,750 ")])
def test_numbers_are_read_as_people_type_them(texts):
    typed = sheet().typed(row(*texts))
    assert (typed.node.table.tolist(), typed.drafted) == ([[0.25, 0.75], [0.3, 0.7]], {})


@pytest.mark.parametrize(
    ("texts", "fault"),
    [
        (("0.85",), "Sums to 0.95, not 1."),
        (("0.899",), "Sums to 0.999, not 1."),
        (("",), "'a' is blank."),
        (("1.5", "-0.5"), "'b' is negative."),
        (("most",), "'most' is not a number"),
    ],
)
def test_a_half_edited_row_is_kept_and_the_model_is_untouched(texts, fault):
    before = sheet()
    typed = before.typed(row(*texts))
    kept = Sheet.of(typed.model, "S", json.loads(json.dumps(typed.stored_in({}))))
    assert kept.model is before.model
    assert kept.texts(0)[: len(texts)] == list(texts)
    assert fault in kept.fault(0)
    assert kept.discarded().stored_in(typed.stored_in({"T": "other"})) == {"T": "other"}


def test_complete_rows_go_in_while_others_wait():
    typed = sheet().typed({(0, 0): "0.85", (1, 0): "0.4", (1, 1): "0.6"})
    assert (typed.node.table.tolist(), list(typed.drafted)) == ([[0.9, 0.1], [0.4, 0.6]], [0])
    assert typed.typed({(0, 1): "15%"}).node.table.tolist() == [[0.85, 0.15], [0.4, 0.6]]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (("0.75",), [0.75, 0.15, 0.1]),
        (("0.1", "", None), [0.1, 0.7, 0.2]),
        (("0.1", "0.1", "0.1"), [0.1, 0.1, 0.8]),
        ((None, "1"), [0, 1, 0]),
    ],
)
def test_complement(texts, expected):
    assert three_states().typed(row(*texts)).complemented().node.table == pytest.approx(expected, abs=1e-15)


def test_normalise_turns_counts_into_probabilities():
    assert three_states().typed(row("30", "10", "60")).normalised().node.table == pytest.approx([0.3, 0.1, 0.6])


def test_rows_that_cannot_be_mended_stay_drafts():
    assert three_states().typed(row("0.8", "0.7")).complemented().drafted
    for texts in (("0", "0", "0"), ("1,250", "750", "0"), ("-1", "3")):
        assert three_states().typed(row(*texts)).normalised().drafted


def test_known_fault_shown_rounding_is_never_stored():
    thirds = three_states(np.full(3, 1 / 3))
    assert thirds.texts(0) == ["0.33333333"] * 3
    assert thirds.typed(row("1/6", "1/2")).node.table.tolist() == [1 / 6, 1 / 2, 1 / 3]
    assert thirds.typed(row("0.6", "0.3", "0.6")).fault(0) == "Sums to 1.5, not 1."
    assert sheet("Payoff", guessing_game(offset=1e9)).texts(0) == ["1000000010", "1000000000"]


def test_a_utility_that_could_mean_two_things_waits():
    typed = sheet("Payoff").typed(row("1,250"))
    assert "1250 or 1.250" in typed.fault(0)
    assert typed.typed(row("-1 250,5")).node.table.tolist() == [[-1250.5, 0], [0, 10]]


@pytest.mark.parametrize("seed", range(15))
def test_each_cell_is_the_one_its_labels_name(seed):
    model = edits.add_node(random_diagram(seed, decisions=2), "Fixed", "utility", table=3)
    for node in (*model.of_kind("chance"), *model.of_kind("utility")):
        shown = sheet(node.name, model)
        where = {name: model[name].states[-1] for name in shown.down[:1]}
        rows = shown.rows(where, 0, 1000)
        assert len(set(rows)) == shown.count(where)
        assert rows[1:3] == shown.rows(where, 1, 2)
        for i, number in enumerate(rows):
            for j, column in enumerate(shown.columns):
                at = {name: states[i] for name, states in shown.labels(rows).items()} | {shown.across: column}
                index = tuple(model[name].index(at[name]) for name in node.scope)
                assert where.items() <= at.items()
                assert float(shown.texts(number)[j]) == pytest.approx(node.table[index])
                if node.kind == "utility":
                    changed = shown.typed({(number, j): "777"}).node.table
                    assert (changed[index], (changed != node.table).sum()) == (777, 1)
