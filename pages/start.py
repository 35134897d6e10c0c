"""Start: the open model's answer at a glance, and the ways to open another."""

from dataclasses import asdict

import pandas as pd
import streamlit as st

from voi_core.model.diagram import Model
from voi_core.value.question import Question
from voi_core.value.result import Options
from voi_core.value.valuing import value_of
from voi_ui import inputs, jobs, samples, state, widgets
from voi_ui.figures.overview import MOST_BARS, sensor_bars
from voi_ui.glossary import meu_term
from voi_ui.importing import upload_box
from voi_ui.overview import Overview, overview, terms
from voi_ui.text import amount, counted, md
from voi_ui.workspace import Workspace

SOON = Options(time_limit=2)

model = state.workspace().model


def glance() -> None:
    question = widgets.question(sensors=False)
    found = jobs.run("Valuing each sensor", overview, question)
    if found is None:
        return
    widgets.answer(f"{found.baseline(model.unit)} {found.verdict(model.unit)}")
    figures: dict[str, float | str] = {}
    if found.meu is not None:
        figures["Best action now"] = found.action or "It depends"
        figures[meu_term(model.risk_tolerance)] = found.meu
    widgets.metrics(figures | {"EVPI" if found.meu is not None else "EVPI, at most": found.evpi})
    baseline = "the best plan with no sensor" + ("" if found.meu is None else f" ({amount(found.meu, model.unit)})")
    st.caption(md(f"EVPI and each sensor's value are gains over {baseline}, for readings before {found.decision}."))
    if model.order_notice:
        st.caption(md(model.order_notice))
    each_sensor(widgets.question(), found)


def each_sensor(question: Question, found: Overview) -> None:
    cut = f": the best {MOST_BARS} of {len(found.alone):,}" if len(found.alone) > MOST_BARS else ""
    st.subheader(f"Each sensor alone{cut}", anchor=False)
    widgets.chart(sensor_bars(found.alone, model.unit), "each sensor")
    with st.container():
        if len(found.alone) > 1 and (every := jobs.run("Valuing all together", value_of, question, None, options=SOON)):
            st.markdown(md(f"Reading all {len(found.alone):,} together is {terms(every, model.unit)}."))
    with st.container(horizontal=True):
        widgets.page_link("choose", "Choose the best set")
        widgets.page_link("compare", "Value a set")
        widgets.page_link("model", "Edit the model")
    columns = ["sensor", "value", "cost", "net"] + ([] if found.exact else ["lower", "upper", "guarantee"])
    with st.expander("As a table", icon=":material/table:"):
        rows = [asdict(value) | {"sensor": value.sensors[0]} for value in found.alone]
        widgets.table(pd.DataFrame(rows, columns=columns), "each sensor")
    asked = widgets.call("voi.sweep", sizes=[1], **inputs.asked())
    widgets.show_python(f"print({asked})")


def set_aside(work: Workspace) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.button(
            md(work.model.name) or "Untitled",
            key=f"reopen {work.id}",
            on_click=desk.switch_to,
            args=(work,),
            help=counted(len(work.model.nodes), "node"),
            width="stretch",
        )
        with st.popover("Discard", key=f"ask {work.id}"):
            st.button("Discard for good", key=f"discard {work.id}", on_click=desk.discard, args=(work,))


widgets.heading("Start", "Which information is worth buying?")
answer, others = st.columns([5, 2], gap="medium")
desk = state.desk()

with others:
    if desk.aside:
        st.markdown("**Your unsaved work**")
        for work in reversed(desk.aside.values()):
            set_aside(work)
    st.markdown("**Your own model**")
    with st.container(horizontal=True, gap="xsmall"):
        if st.button("New model", icon=":material/add:"):
            state.open_model(Model((), "New model"))
            st.switch_page(widgets.page_path("model"))
        if st.button("Wizard", icon=":material/auto_fix_high:", help="From nothing to a valued sensor, step by step."):
            st.switch_page(widgets.page_path("wizard"))
    upload_box()
    st.markdown("**Samples**")
    with st.container(gap="xsmall", key="samples"):
        for name in samples.names():
            sample = samples.sample(name)
            st.button(
                f"{md(sample.name)} :gray[· {counted(len(sample.sensors), 'sensor')}]",
                key=f"sample {name}",
                on_click=state.open_sample,
                args=(name,),
                width="stretch",
                size="small",
            )

with answer:
    st.caption(f"**{md(model.name) or 'Untitled'}.** {md(model.description)}")
    if model.notices:
        with st.expander(f"{counted(len(model.notices), 'notice')} from loading", icon=":material/info:"):
            st.text("\n".join(model.notices))
    with widgets.guard():
        glance()
