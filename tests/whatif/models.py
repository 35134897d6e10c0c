"""A model whose every name is markup."""

from dataclasses import replace

from tests.support import guessing_game
from voi_core import Scenario
from voi_core.model import edits

MARKUP = "</script><img src=x onerror=document.title='run'><b>$a$ **b**"


def marked_up():
    model = guessing_game(0.45)
    for name in ("H", "T", "Guess"):
        model = edits.rename_node(edits.rename_state(model, name, "a", f"=a{MARKUP}"), name, f"={name}{MARKUP}")
    scenario = Scenario(MARKUP, MARKUP, costs={f"=T{MARKUP}": 4})
    return replace(model, name=MARKUP, description=MARKUP, unit="<i>", scenarios=(scenario,))
