"""Scenarios: named variations of the model, kept in its file and compared side by side."""

from typing import Any

import streamlit as st

from voi_core.analysis.scenarios import compare_scenarios
from voi_ui import inputs, jobs, widgets
from voi_ui.figures.risk import scenario_figure
from voi_ui.glossary import meu_term
from voi_ui.text import md
from voi_ui.whatif import controls, findings, frames
from voi_ui.whatif.editing import scenario_editor


def comparison() -> None:
    options: dict[str, Any] = inputs.asked() | {"time_limit": 3}
    found = jobs.run("Comparing the scenarios", compare_scenarios, model, sensors, **options)
    if found is None:
        return
    widgets.answer(findings.about_scenarios(found, model.unit))
    for result in found.results:
        if result.fault:
            st.warning(md(f"“{result.name}” cannot be answered. {result.fault}"))
    widgets.chart(scenario_figure(found, model.unit), "scenarios")
    widgets.table(frames.scenarios(found, model.unit, meu_term(model.risk_tolerance)), "scenarios")
    st.caption(md(findings.scenario_footing(found, model.unit)))
    if not (differing := frames.differences(found)).empty:
        st.subheader("What differs", anchor=False)
        widgets.table(differing, "what differs")
    widgets.show_python(f"print({widgets.call('voi.compare_scenarios', sensors, **options)}.table())")


widgets.heading("Scenarios", "What if things were different?")
question = widgets.question(sensors=False)
model = question.model
sensors = controls.set_picker(question) if question.on_offer else []
with st.container(), widgets.guard():
    if model.scenarios:
        comparison()
    else:
        st.info(
            "A scenario is a named variation: another prior, utility or cost, some evidence, another set of sensors, "
            "or a sensor that fails. Scenarios are saved with the model and compared with it side by side."
        )
st.subheader("Edit scenarios", anchor=False)
scenario_editor(sensors)
