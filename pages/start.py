"""Start: the open model's answer at a glance, and the ways to open another."""

import streamlit as st

from voi_core.value.valuing import value_of
from voi_ui import jobs, widgets

widgets.heading("Start", "Which information is worth buying?")
question = widgets.question()
sensors = widgets.sensor_picker(question.on_offer)
if value := jobs.run("Valuing the sensors", value_of, question, sensors):
    widgets.metrics({"VOI": value.value, "EVPI": value.evpi})
    st.write("")
