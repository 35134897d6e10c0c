"""Sensitivity: whether the choice of sensors survives the model's numbers being wrong."""

import streamlit as st

from voi_core.analysis.contenders import MAX_ALL
from voi_core.model.numbers import parse_optional
from voi_ui import inputs, widgets
from voi_ui.inputs import kept
from voi_ui.whatif import controls
from voi_ui.whatif.effort import roomy
from voi_ui.whatif.views import VIEWS

RIVALS: dict[str, object] = {"None": [], "All if that is quick, else a shortlist": None, "All, however slow": "all"}

widgets.heading("Sensitivity", "Does the choice survive the numbers being wrong?")
question = widgets.question()
sensors = controls.set_picker(question)

with st.container(horizontal=True, vertical_alignment="center"):
    view = st.segmented_control(
        "Analysis", VIEWS, default="Tornado", required=True, label_visibility="collapsed", **kept("view")
    )
    with st.popover("Rivals", help="The sets that compete with yours to be the best."):
        choices = list(RIVALS)[: 3 if len(question.on_offer) <= MAX_ALL else 2]
        rivals = st.radio("Other sets that compete", choices, int(roomy(question)), **kept("rivals"))
        budget = st.text_input("Budget", placeholder="No limit", **kept("budget"))

settings = inputs.asked() | {
    "among": RIVALS[rivals],
    "budget": parse_optional(budget, "Budget"),
}
VIEWS[view](question, sensors, settings)
