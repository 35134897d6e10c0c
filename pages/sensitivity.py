"""Sensitivity: whether the choice of sensors survives the model's numbers being wrong."""

import streamlit as st

from voi_core.model.numbers import parse_number
from voi_ui import widgets
from voi_ui.whatif import controls
from voi_ui.whatif.effort import roomy
from voi_ui.whatif.views import VIEWS

widgets.heading("Sensitivity", "Does the choice survive the numbers being wrong?")
question = widgets.question()
sensors = controls.set_picker(question)

with st.container(horizontal=True, vertical_alignment="center"):
    view = st.segmented_control(
        "Analysis", VIEWS, default="Tornado", required=True, label_visibility="collapsed", **controls.kept("view")
    )
    with st.popover("Rivals", help="The sets that compete with yours to be the best."):
        rivals = st.toggle("Let other sets compete", roomy(question), **controls.kept("rivals"))
        budget = st.text_input("Budget", placeholder="No limit", **controls.kept("budget"))

settings = controls.asked() | {
    "among": None if rivals else [],
    "budget": parse_number(budget, "Budget") if budget.strip() else None,
}
VIEWS[view](question, sensors, settings)
