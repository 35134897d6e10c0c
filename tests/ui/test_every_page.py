"""Every page works, or says in a sentence why it does not apply, on every sample and on unfinished models."""

from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

from tests.support import guessing_game
from voi_core.model import edits
from voi_core.model.diagram import Model
from voi_core.progress import Deadline
from voi_ui import samples
from voi_ui.shell import PAGES
from voi_ui.state import Desk
from voi_ui.widgets import page_path
from voi_ui.workspace import Workspace

GAME = guessing_game()
UNUSUAL = {
    "empty": Workspace(Model(())),
    "no decision": Workspace(edits.delete_nodes(GAME, "Guess", "Payoff")),
    "no utility": Workspace(edits.delete_nodes(GAME, "Payoff")),
    "no sensors": Workspace(edits.set_costs(GAME, {"S": None, "T": None})),
    "risk averse": Workspace(replace(GAME, risk_tolerance=5)),
    "sees a sensor": Workspace(edits.add_arc(GAME, "S", "Guess")),
    "none chosen": Workspace(GAME),
    "hypothesis known": Workspace(GAME),
    "decision fixed": Workspace(GAME),
}
UNUSUAL["none chosen"].sensors = ()
UNUSUAL["hypothesis known"].evidence = {"H": "a"}
UNUSUAL["decision fixed"].evidence = {"Guess": "a"}


@pytest.fixture(autouse=True)
def short_time_limits(monkeypatch):
    """Whatever would refine its answer for many seconds returns what it has."""
    start = Deadline.__init__
    monkeypatch.setattr(Deadline, "__init__", lambda self, seconds: start(self, min(seconds, 0.5)))


@pytest.mark.parametrize("case", [*samples.names(), *UNUSUAL])
def test_every_page_answers_or_says_why_not(case):
    app = AppTest.from_string("from voi_ui.shell import main\nmain()", default_timeout=600)
    app.session_state["desk"] = Desk(UNUSUAL.get(case) or Workspace(samples.sample(case), case))
    app.run()
    faults = {}
    for page in (page for group in PAGES.values() for page in group):
        app.switch_page(str(page_path(page))).run()
        if shown := [f"{fault.value} {fault.stack_trace[-1:]}" for fault in app.exception] + app.error.values:
            faults[page] = shown
        elif app.title.values != [page.title()]:
            faults[page] = f"The title is {app.title.values}."
    assert not faults
