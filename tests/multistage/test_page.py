from streamlit.testing.v1 import AppTest

from voi_core.multistage import reading

TWO_RULES = """
from dataclasses import replace

from tests.support import guessing_game
from voi_core import solve
from voi_core.model import edits
from voi_ui.policies import show_policy

game = edits.add_arc(guessing_game(), "S", "Guess")
again = replace(game["Guess"], name="Again"), replace(game["Payoff"], name="Bonus", parents=("H", "Again"))
show_policy(solve(game.with_nodes(*again)).policy)
"""


def test_two_long_rules_over_one_reading_can_each_be_looked_up(monkeypatch):
    monkeypatch.setattr(reading, "MAX_CASES", 1)
    app = AppTest.from_string(TWO_RULES, default_timeout=120).run()
    assert not app.exception
    app.selectbox[1].set_value("b").run()
    assert [said.value for said in app.markdown if said.value.startswith("Choose **")] == [
        "Choose **a**.",
        "Choose **b**.",
    ]
