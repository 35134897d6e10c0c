"""Every view of every what-if page answers or says why not, and the Python that it shows runs."""

import pytest
from streamlit.testing.v1 import AppTest

import voi_core as voi
from tests.support import ROOT, case_model, guessing_game
from tests.whatif.models import marked_up
from voi_core.model import edits
from voi_ui.state import Desk
from voi_ui.whatif.views import VIEWS
from voi_ui.workspace import Workspace

MODELS = {
    "markup": marked_up(),
    "two decisions": edits.set_cost(case_model("Second-hand car with a warranty and a paid informant"), "Car", 5),
    "no sensors": case_model("Three places to put savings"),
    "no decision": edits.delete_nodes(guessing_game(), "Guess", "Payoff"),
    "nothing at stake": edits.set_table(guessing_game(), "Payoff", [[1, 1], [1, 1]]),
}


def opened(model, page, **question):
    at = AppTest.from_string("from voi_ui.shell import main\nmain()", default_timeout=300)
    workspace = Workspace(model)
    vars(workspace).update(question)
    at.session_state["desk"] = Desk(workspace)
    return at.run().switch_page(str(ROOT / "pages" / f"{page}.py")).run()


def check(at, model):
    assert not at.exception and not at.error, [found.value for found in (*at.exception, *at.error)]
    programs = [code.value for code in at.main.code if code.language == "python"]
    assert programs or at.info
    for program in programs:
        exec(program.split("\n", 3)[3], {"voi": voi, "model": model})


@pytest.mark.parametrize("page", ["scenarios", "risk", "report"])
@pytest.mark.parametrize("name", MODELS)
def test_a_page_answers(name, page):
    check(opened(MODELS[name], page), MODELS[name])


@pytest.mark.parametrize(
    ("name", "question"),
    [*((name, {}) for name in MODELS), ("markup", {"sensors": ()}), ("markup", {"evidence": {"S": "a"}})],
)
def test_each_view_of_sensitivity_answers(name, question):
    at = opened(MODELS[name], "sensitivity", **question)
    for view in VIEWS:
        for picker in (group for group in at.button_group if group.label == "Analysis"):
            picker.set_value(view).run()
        check(at, MODELS[name])
