"""Model: draw the diagram and edit its numbers, with the value of information beside them."""

import streamlit as st

from voi_ui import widgets
from voi_ui.editor import workbench
from voi_ui.editor.grid import watch_pastes
from voi_ui.editor.results import results

title, options = st.columns([3, 2], vertical_alignment="bottom")
with title:
    widgets.heading("Model", "What depends on what, and by how much?")
with options:
    beliefs, large = workbench.view_options()
workbench.drawing(beliefs, large)
workbench.chooser()
editing, answers = st.columns([8, 5], gap="medium")
with answers, widgets.guard():  # First, because it is what the visitor is waiting for after an edit.
    results()
with editing:
    workbench.panel()
watch_pastes()
