import json

import pytest

from tests.support import guessing_game
from voi_core import value_of_information
from voi_core.model import edits
from voi_core.value.valuing import value_of
from voi_ui import workspace as module
from voi_ui.state import Desk
from voi_ui.workspace import Workspace


@pytest.fixture
def work():
    return Workspace(guessing_game())


def set_prior(work, p):
    work.commit(edits.set_table(work.model, "H", [p, 1 - p]), f"prior {p}")


def test_known_fault_undo_loses_tables(work):
    work.commit(edits.delete_nodes(work.model, "H"), "delete H")
    work.undo()
    value = value_of_information(work.model, ["S", "T"])
    assert (value.value, value.cost) == pytest.approx((3.3, 1.5))


def test_known_fault_stale_answer_after_an_edit(work):
    assert work.question.problem.meu == pytest.approx(5)
    work.commit(edits.add_arc(work.model, "H", "Guess"), "arc")
    assert work.question.problem.meu == pytest.approx(10)


def test_the_question_follows_the_evidence(work):
    assert value_of(work.question, ["T"]).value == pytest.approx(3)
    work.evidence["S"] = "a"
    assert value_of(work.question, ["T"]).value == pytest.approx(0.5)


def test_undo_and_redo_walk_the_history_and_a_new_edit_ends_the_future(work):
    for p in (0.6, 0.7):
        set_prior(work, p)
    work.undo()
    assert (work.model["H"].table[0], work.undo_label, work.redo_label) == (0.6, "prior 0.6", "prior 0.7")
    work.redo()
    assert work.model["H"].table[0] == 0.7
    for _ in range(3):
        work.undo()
    assert (work.model["H"].table[0], work.undo_label, work.unsaved) == (0.5, None, False)
    set_prior(work, 0.8)
    assert work.redo_label is None


def test_drafts_are_unsaved_work_and_can_be_undone(work):
    work.commit(work.model, "half a row", drafts={"H": ["0.3", "0.5"]})
    work.mark_saved()
    assert work.unsaved
    work.commit(edits.set_cost(work.model, "S", 2), "cost")
    assert work.drafts == {"H": ["0.3", "0.5"]}
    work.undo()
    work.undo()
    assert not work.drafts


def test_the_question_follows_a_rename_both_ways_and_forgets_what_is_deleted(work):
    work.sensors, work.evidence = ("S",), {"S": "a"}
    work.commit(edits.rename_node(work.model, "S", "R"), "rename", renamed={"S": "R"})
    assert (work.sensors, work.evidence) == (("R",), {"R": "a"})
    work.undo()
    assert (work.sensors, work.evidence) == (("S",), {"S": "a"})
    work.commit(edits.delete_nodes(work.model, "S"), "delete")
    assert work.evidence == {}


def test_the_history_is_bounded_by_memory(work, monkeypatch):
    monkeypatch.setattr(module, "UNDO_CELLS", 10)
    for i in range(50):
        set_prior(work, i / 100)
    steps = 0
    while work.undo_label is not None:
        work.undo()
        steps += 1
    assert steps == 4


def test_a_record_holds_the_work_and_the_question(work):
    set_prior(work, 1 / 3)
    work.commit(work.model, "half a row", drafts={"S": [["x"]]})
    work.sensors, work.evidence, work.forms = ("T",), {"S": "b"}, {"step": 2}
    back = Workspace.from_record(json.loads(json.dumps(work.to_record())))
    assert back.model == work.model
    assert (back.id, back.sensors, back.evidence, back.forms) == (work.id, ("T",), {"S": "b"}, {"step": 2})
    assert back.unsaved and back.drafts == {"S": [["x"]]}


def test_opening_another_model_sets_only_unsaved_work_aside(work):
    desk = Desk(Workspace(guessing_game()))
    desk.switch_to(work)
    assert not desk.aside and not desk.news
    set_prior(work, 0.9)
    desk.switch_to(Workspace(guessing_game()))
    assert list(desk.aside.values()) == [work]
    assert "Guessing game" in desk.news[0]
