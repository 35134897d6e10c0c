"""The Model page's forms, without a browser."""

import pytest
from streamlit.testing.v1 import AppTest

from tests.support import guessing_game
from voi_core import Model
from voi_core.model import edits
from voi_ui import samples
from voi_ui.editor import changes
from voi_ui.editor.sheet import Sheet
from voi_ui.widgets import page_path
from voi_ui.workspace import Workspace


class Page:
    def __init__(self, model, name="model"):
        self.app = AppTest.from_string("from voi_ui.shell import main\nmain()", default_timeout=120).run()
        self.work = Workspace(model)
        self.app.session_state["desk"].switch_to(self.work)
        self.run(self.app.switch_page(str(page_path(name))))

    def run(self, step):
        step.run()
        assert not self.app.exception
        return self

    def widget(self, kind, label, index=0):
        return [widget for widget in getattr(self.app, kind) if widget.label == label][index]

    def set(self, kind, label, value):
        return self.run(self.widget(kind, label).set_value(value))

    def click(self, label, index=0):
        return self.run(self.widget("button", label, index).click())

    def show(self, section):
        return self.set("button_group", "Edit", section)

    @property
    def errors(self):
        return " ".join(error.value for error in self.app.error).replace("\\", "")


def network():
    return edits.delete_nodes(guessing_game(), "Guess", "Payoff")


@pytest.mark.parametrize("name", [*samples.names(), "no decision", "no sensors", "empty"])
def test_every_part_shows_every_model_and_changes_nothing(name):
    odd = {
        "no decision": network(),
        "no sensors": edits.set_costs(guessing_game(), {"S": None, "T": None}),
        "empty": Model(()),
    }
    page = Page(odd[name] if name in odd else samples.sample(name))
    for section in (changes.NODE, changes.COSTS, changes.SETTINGS, changes.TABLE):
        assert not page.show(section).errors
    assert not page.work.unsaved


def test_states_are_added_renamed_moved_and_removed_with_undo():
    page = Page(guessing_game()).show(changes.NODE)
    page.work.evidence, page.work.sensors = {"S": "a"}, ("S",)
    page.set("text_input", "New state", "c").set("text_input", "State 1", "high").click("Down")
    page.set("text_input", "Name", "Scan")
    assert page.work.model["Scan"].states == ("b", "high", "c")
    assert page.work.model["Scan"].table.tolist() == [[0.1, 0.9, 0], [0.7, 0.3, 0]]
    assert (page.work.evidence, page.work.sensors) == ({"Scan": "high"}, ("Scan",))
    assert "listed twice" in page.set("text_input", "State 1", "c").errors
    assert page.widget("text_input", "State 1").value == "b"
    assert page.click("Remove", 2).work.model["Scan"].states == ("b", "high")
    for _ in range(5):
        page.click("Undo")
    assert page.work.model == guessing_game()


def test_known_fault_a_state_of_probability_zero_changes_no_value():
    page = Page(guessing_game()).show(changes.NODE).set("text_input", "New state", "c")
    assert page.widget("metric", "VOI").value.replace("\\", "") == "3.3"


def test_unfinished_rows_follow_a_rename_and_block_a_reshaping():
    page = Page(guessing_game())
    drafts = Sheet.of(page.work.model, "S", {}).typed({(0, 0): "0.5"}).stored_in({})
    page.work.commit(page.work.model, "Type", drafts=drafts)
    page.show(changes.NODE).set("text_input", "Name", "Scan")
    assert "unfinished rows in Scan" in page.click("Down").errors
    assert "unfinished rows in Scan" in page.set("multiselect", "Depends on", ["H", "T"]).errors
    assert page.show(changes.TABLE).click("Complement").work.model["Scan"].table[0].tolist() == [0.5, 0.5]


def test_settings_and_shared_costs_are_read_as_typed():
    page = Page(guessing_game()).show(changes.SETTINGS)
    page.set("text_input", "Risk tolerance", "72,5").set("text_input", "Unit", "€").set("radio", "Memory", "limited")
    assert "must be above 0" in page.set("text_input", "Risk tolerance", "0").errors
    page.show(changes.COSTS).click("Add a shared cost").set("text_input", "Cost", "1/4")
    model = page.set("multiselect", "Needed by", ["S", "T"]).work.model
    assert (model.risk_tolerance, model.unit, model.memory, model.cost_of(["S", "T"])) == (72.5, "€", "limited", 1.75)


def test_a_long_table_is_shown_a_page_at_a_time():
    model = Model(())
    for name in "ABCDEF":
        model = edits.add_node(model, name, states=list("pqrstu"))
    page = Page(edits.add_node(model, "X", parents=list("ABCDEF"), cost=0)).show(changes.TABLE)
    assert len(page.app.dataframe[0].value) == 2000
    page.set("selectbox", "A", "q").set("selectbox", "F", "u")
    shown = page.app.dataframe[0].value
    assert (len(shown), set(shown["label 0"]), set(shown["label 5"])) == (6**4, {"q"}, {"u"})


def test_a_decision_is_not_added_until_its_utilities_are_filled_in():
    page = Page(network(), "wizard").set("selectbox", "Hypothesis", "H").click("Add the decision")
    assert "'act' is blank" in page.errors
    assert not page.work.model.decisions
