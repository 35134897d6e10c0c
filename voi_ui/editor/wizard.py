"""Three questions that make a first model: the uncertainty, the choice, and what could be observed."""

from typing import Any

import streamlit as st

from voi_core.model import edits
from voi_core.model.diagram import Model
from voi_core.model.parts import Node
from voi_ui.editor.form import Form
from voi_ui.editor.grid import Column
from voi_ui.editor.table import TYPING_HELP
from voi_ui.text import md
from voi_ui.widgets import NotApplicable

MOST_SENSORS = 12


def interview() -> Model:
    """Ask the questions, starting from an illustrative example, and return the model that the answers make."""
    form = Form("wizard")
    st.subheader("1. What are you unsure about?", anchor=False)
    with st.container(horizontal=True):
        unknown = form.word("The unknown", "Machine")
        states = form.words("What it could be", "faulty, sound")
    st.caption(f"How likely is each, before any test? {TYPING_HELP}")
    prior = form.table("Prior", ("", ["Probability"]), states, [["20%", "80%"]], probability=True)

    st.subheader("2. What can you do?", anchor=False)
    with st.container(horizontal=True):
        actions = form.words("Your options", "repair, keep running")
        unit = form.ask(st.text_input, "Unit", "$", width=110).strip()
    st.caption("What does each option pay in each case? Higher is better, so a loss is negative.")
    utility = form.table("Payoffs", (unknown, states), actions, [["-300", "-1000"], ["-300", "0"]])

    st.subheader("3. What could you find out first?", anchor=False)
    count = form.get("count", 1)
    sensors = [_sensor(form, (unknown, states), i) for i in range(count)]
    with st.container(horizontal=True):
        st.button(
            "Add another test",
            disabled=count == MOST_SENSORS,
            on_click=form.put,
            args=("count", count + 1),
        )
        st.button("Remove the last test", disabled=count == 1, on_click=form.put, args=("count", count - 1))
    if form.faults:
        raise NotApplicable(f"The answer appears here when all is filled in. {form.faults[0]}")
    nodes = (Node(unknown, "chance", tuple(states), (), prior[0]), *(Node(**sensor) for sensor in sensors))
    return edits.add_decision(Model(nodes, unknown, unit=unit), unknown, actions, utility)


def _sensor(form: Form, hypothesis: Column, i: int) -> dict[str, Any]:
    key = f" {i + 1}" if i else ""
    with st.container(horizontal=True):
        name = form.word(f"The test{key}", f"Test{key}" if i else "Inspection")
        readings = form.words(f"What it could say{key}", "positive, negative" if i else "alarm, clear")
        cost = form.number(f"Its cost{key}", "0" if i else "25")
    st.caption(md(f"How often does it say each, when {hypothesis[0]} is in each state?"))
    example = [] if i else [["90%", "10%"], ["15%", "85%"]]
    table = form.table(name, hypothesis, readings, example, probability=True, key=f"sensor{key}")
    return {
        "name": name,
        "kind": "chance",
        "states": readings,
        "parents": [hypothesis[0]],
        "table": table,
        "cost": cost,
    }
