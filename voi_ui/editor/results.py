"""What the sensors are worth, shown beside the edit."""

from collections.abc import Sequence

import streamlit as st

from voi_core.value.question import Question
from voi_core.value.result import Options, Value
from voi_core.value.valuing import value_of
from voi_ui import inputs, jobs, state, widgets
from voi_ui.editor import changes
from voi_ui.figures.overview import sensor_bars
from voi_ui.glossary import TERMS
from voi_ui.overview import overview
from voi_ui.text import amount, md, names, number, plot, with_unit

BARS = 6
QUICKLY = Options(time_limit=2)


def results() -> None:
    """The value of the chosen sensors and how the last edit changed it, then each sensor alone."""
    model = state.workspace().model
    if not model.decisions or not model.of_kind("utility"):
        st.info("The value of information appears here once the model has a decision and a utility.")
        return
    question = widgets.question(sensors=False)
    sensors = widgets.chosen_sensors(question.on_offer)
    with st.container(gap="xsmall"):
        value = jobs.run("Valuing the chosen sensors", value_of, question, sensors, options=QUICKLY)
        if value:
            _headline(question, value)
    picked = list({changes.selected()}.intersection(question.on_offer))
    found = jobs.run("Valuing each sensor", overview, question, tuple(dict.fromkeys([*sensors, *picked])))
    if found is None:
        return
    if found.alone:
        bars(sorted(found.alone, key=lambda value: (list(value.sensors) != picked, -value.net))[:BARS], model.unit)
    shown = "Each alone: the best chosen sensors, and any being edited. " if len(found.alone) > BARS else ""
    st.caption(md(f"{shown}{found.baseline(model.unit)}"))
    if not model.sensors:
        st.info("There are no sensors yet. Tick some under Sensors and costs.")
    asked = widgets.call("voi.value_of_information", list(sensors), **inputs.asked())
    widgets.show_python(f"print({asked})")


def bars(values: Sequence[Value], unit: str) -> None:
    """Each sensor's value beside its cost, for a narrow column."""
    figure = sensor_bars(values, unit)
    figure.layout.xaxis.title.text = plot(with_unit("Value and cost", unit))
    widgets.chart(figure, "each sensor")


def _headline(question: Question, value: Value) -> None:
    unit = question.model.unit
    with st.container(horizontal=True):
        if value.sensors:
            change = _change(question, value)
            delta = f"{'+' * (change > 0)}{number(change, 3)}" if change else None
            st.metric("VOI", md(amount(value.value, unit)), delta, help=TERMS["VOI"], height=100)
        bounded = question.problem is None and value.guarantee != "exact"
        st.metric("EVPI, at most" if bounded else "EVPI", md(amount(value.evpi, unit)), help=TERMS["EVPI"])
    if value.sensors:
        many, offered = len(value.sensors), len(question.on_offer)
        share = f"all {many:,}" if many == offered else f"{many:,} of the {offered:,}"
        which = names(value.sensors) if many < 4 else f"{share} sensors"
        sure = "" if value.guarantee == "exact" else f", between {number(value.lower)} and {number(value.upper)}"
        sure = ", an estimate" if value.guarantee == "none" else sure
        st.caption(md(f"VOI of {which}{sure}, at a cost of {amount(value.cost, unit)}. Choose others on Compare."))


def _change(question: Question, value: Value) -> float:
    """How far the last change to the model moved the value of these sensors, if that is clear of any error."""
    key = state.key("last values", value.sensors, question.before, sorted(state.workspace().evidence.items()))
    seen: dict[str, Value] = st.session_state.get(key, {})
    earlier = [item for item in seen.items() if item[0] != question.model.fingerprint][-1:]
    st.session_state[key] = dict([*earlier, (question.model.fingerprint, value)])
    for _, old in earlier:
        if max(value.lower - old.upper, old.lower - value.upper) > 1e-9 * value.evpi:
            return value.value - old.value
    return 0.0
