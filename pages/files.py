"""Files: open a model from another program, bring in spreadsheets, and export."""

import numpy as np
import pandas as pd
import streamlit as st

from voi_core.analysis.learning import learn
from voi_core.formats.files import FORMATS, to_bytes
from voi_core.formats.labels import quote
from voi_core.formats.sensor_list import add_sensors, list_template
from voi_core.formats.sheets import csv_bytes
from voi_core.model.diagram import Model
from voi_core.model.parts import Node
from voi_ui import importing, state, widgets
from voi_ui.text import counted, file_stem, md, with_unit

WRITABLE = {f"{kind.title} ({kind.extensions[0]})": kind for kind in FORMATS if kind.writable}
CENTRES = {"Equal chances": "uniform", "The present tables": "model"}


def open_model(model: Model) -> None:
    st.markdown(
        "Open a file from **GeNIe**, **Netica**, **Hugin**, **OpenMarkov** or **aGrUM**, a BIF, XMLBIF or UAI file, "
        "an Excel workbook, or a list of sensors. You see what it holds before it replaces the open model."
    )
    importing.upload_box(diagram=True)


def export(model: Model) -> None:
    kind = WRITABLE[st.radio("Format", WRITABLE, horizontal=True)]
    filename, workspace = file_stem(model.name) + kind.extensions[0], state.workspace()
    written = importing.of_open_model("Writing the file", to_bytes, filename)
    if written is None:
        return
    data, losses = written
    importing.show_notices(losses, "What this file changes or leaves out")
    if not losses:
        st.markdown("This file holds the whole model.")
    importing.download(
        f"Download {kind.extensions[0]}",
        filename,
        data,
        type="primary",
        on_click="ignore" if losses else workspace.mark_saved,
        args=(model,),
    )
    widgets.show_python(widgets.call("voi.save", f"copy-of-{filename}"))


def one_table(model: Model) -> None:
    tables = [node.name for node in model.nodes if node.kind != "decision"]
    if not tables:
        raise widgets.NotApplicable("This model has no tables yet.", "model")
    importing.table_transfer(st.selectbox("Node", tables, key=state.key("table node"), width=420))


def sensor_list(model: Model) -> None:
    st.markdown(
        "Add hundreds of sensors in one step. Give each a **name** and a **cost**, and either its **sensitivity** "
        "(the chance that it reads positive when the state it detects holds) and **specificity** (the chance that it "
        "reads negative otherwise), or a row for each **reading** with its probability under each state."
    )
    paid_on = {parent for node in model.of_kind("utility") for parent in node.parents}
    choices = sorted((node.name for node in chance_nodes(model)), key=lambda name: name not in paid_on)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hypothesis = st.selectbox("The sensors read", choices, key=state.key("hypothesis"), width=320)
        states, key = model[hypothesis].states, state.key("positive", hypothesis)
        positive = st.pills("Yes/no sensors detect", states, format_func=md, key=key)
        importing.download("Example list", "sensor-list.csv", csv_bytes(list_template(model[hypothesis])))
    source = importing.sheet_box("Sensor list", "sensor list", "A CSV or Excel file. The example shows both layouts.")
    if source and (changed := importing.preview_of("Reading the list", add_sensors, source, hypothesis, positive)):
        sensors = importing.changed_nodes(changed)
        widgets.answer(f"The list has {counted(len(sensors), 'sensor')} of {hypothesis}.")
        importing.apply_button("Add these sensors", changed, f"Add {counted(len(sensors), 'sensor')}", "sensor list")
        columns = ["Sensor", with_unit("Cost", model.unit), "Reading", *(f"P if {s}" for s in model[hypothesis].states)]
        rows = [
            [n.name, n.cost, reading, *column]
            for n in sensors
            for reading, column in zip(n.states, n.table.T, strict=True)
        ]
        widgets.table(pd.DataFrame(rows, columns=columns), "sensor list")
        widgets.show_python("model = " + widgets.call("voi.add_sensors", source[0], hypothesis, positive))


def case_data(model: Model) -> None:
    chance_nodes(model)
    st.markdown(
        "Estimate probabilities from records: a column for each node, a row for each case, and states in the cells. "
        "Cells may be empty. The counts are kept, so that Sensitivity can show how much their uncertainty matters."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        prior = st.number_input(
            "Prior cases per cell",
            0.0,
            value=1.0,
            step=0.5,
            help="The Dirichlet prior: imaginary cases that keep a rare state from getting probability 0.",
        )
        centre = CENTRES[st.selectbox("The prior expects", CENTRES)]
        importing.download("Empty sheet", "cases.csv", csv_bytes([list(map(quote, model.sizes))]))
    source = importing.sheet_box("Cases", "cases", "A CSV or Excel file. A column named count weighs each row.")
    if source and (changed := importing.preview_of("Estimating", learn, source, prior, centre)):
        nodes = importing.changed_nodes(changed)
        importing.apply_button("Use these estimates", changed, f"Estimate {counted(len(nodes), 'table')}", "cases")
        rows = [[node.name, *evidence_for(node), np.abs(node.table - model[node.name].table).max()] for node in nodes]
        columns = ["Node", "Cases, with the prior", "Cases in its thinnest row", "Largest change in a probability"]
        widgets.table(pd.DataFrame(rows, columns=columns), "estimates")
        importing.show_table(changed, st.selectbox("Estimated table", [node.name for node in nodes], width=420))
        widgets.show_python("model = " + widgets.call("voi.learn", source[0], prior=prior, centre=centre))


def chance_nodes(model: Model) -> tuple[Node, ...]:
    if not model.of_kind("chance"):
        raise widgets.NotApplicable("This model has no chance node yet.", "model")
    return model.of_kind("chance")


def evidence_for(node: Node) -> tuple[float, float]:
    assert node.counts is not None
    return node.counts.sum(), node.counts.sum(-1).min()


TASKS = {
    "Open a model": open_model,
    "Export": export,
    "One table": one_table,
    "Sensor list": sensor_list,
    "Case data": case_data,
}

widgets.heading("Files", "Bring your own model and data, and take your work elsewhere.")
task = st.segmented_control("Task", TASKS, default="Open a model", required=True, label_visibility="collapsed")
TASKS[task](state.workspace().model)
