"""Wizard: from nothing to a valued sensor, or from a network to a decision problem."""

import streamlit as st

from voi_core.value.question import ask
from voi_ui import jobs, state, widgets
from voi_ui.editor import wizard
from voi_ui.editor.decision import decision_form
from voi_ui.editor.grid import watch_pastes
from voi_ui.editor.results import bars
from voi_ui.overview import overview
from voi_ui.text import md

NETWORK, NOTHING = "Add a decision to the open network", "Start from nothing"

widgets.heading("Wizard", "Is a test worth its price?")
opened = state.workspace().model
lacks_decision = bool(opened.of_kind("chance")) and not opened.decisions
if lacks_decision and st.radio("Task", (NETWORK, NOTHING), horizontal=True, label_visibility="collapsed") == NETWORK:
    if decision_form():
        st.switch_page(widgets.page_path("model"))
else:
    st.caption("Type over this illustrative example. The answer follows as you go.")
    questions, answers = st.columns([8, 5], gap="medium")
    st.html("<style>.st-key-answer > * { position: sticky; top: 4rem; }</style>")
    with answers, st.container(key="answer", height="stretch"), st.container(), widgets.guard():
        with questions:
            model = wizard.interview()
        if found := jobs.run("Valuing each test", overview, ask(model)):
            widgets.answer(found.verdict(model.unit))
            st.markdown(md(found.baseline(model.unit)))
            bars(found.alone, model.unit)
        if st.button("Open this model", type="primary", help="Go on with it on every page."):
            typed = dict(state.workspace().forms)
            state.open_model(model, saved=False)
            state.workspace().forms = typed
            st.switch_page(widgets.page_path("model"))
watch_pastes()
