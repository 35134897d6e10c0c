"""The form that gives a network a decision."""

import streamlit as st

from voi_core.model import edits
from voi_core.model.diagram import Model
from voi_ui import state
from voi_ui.editor import changes
from voi_ui.editor.form import Form
from voi_ui.editor.table import TYPING_HELP
from voi_ui.glossary import TERMS
from voi_ui.text import md


def decision_form() -> bool:
    """Ask for the hypothesis, actions, utilities and sensors. True once the decision has been added."""
    model, form = state.workspace().model, Form("decision")
    chance = [node.name for node in model.of_kind("chance")]
    with st.container(horizontal=True):
        choices = {"options": ["", *chance], "format_func": lambda name: name or "Pick a node"}
        hypothesis = form.ask(st.selectbox, "Hypothesis", "", help=TERMS["Hypothesis"], **choices)
        actions = form.words("Actions", "act, wait")
    if not hypothesis:
        st.caption("Information has value only to a decision. Pick the hypothesis that yours depends on.")
        return False
    st.caption(f"The payoff of each action in each state of {md(hypothesis)}; higher is better. {TYPING_HELP}")
    utility = form.table("Utilities", (hypothesis, model[hypothesis].states), actions, key=hypothesis)
    with st.container(horizontal=True):
        leaves = "What could be observed. The nodes without children are suggested."
        sensors = form.ask(
            st.multiselect, "Sensors", _likely_sensors(model, hypothesis), options=chance, help=leaves, wrap=False
        )
        cost = form.number("Cost of each", "0")
    st.caption("Sensors that have a cost keep it. Each cost can be changed afterwards, under Sensors and costs.")
    if not st.button("Add the decision", type="primary"):
        return False
    if form.faults:
        st.error(md(form.faults[0]))
        return False
    costs = dict.fromkeys(model.sensors) | {
        name: cost if model[name].cost is None else model[name].cost for name in sensors
    }
    if added := changes.restructure("Add a decision", edits.add_decision, hypothesis, actions, utility, costs):
        changes.select(state.workspace().model.nodes[-1].name)
    return added


def _likely_sensors(model: Model, hypothesis: str) -> list[str]:
    leaves = (node.name for node in model.of_kind("chance") if not model.children[node.name])
    return [name for name in model.sensors or leaves if name != hypothesis]
