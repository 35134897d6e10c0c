"""The peer of the Model page: plain Streamlit with the same grid, figures and chart, computing nothing."""

import sys

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from voi_core.value.question import ask
from voi_ui.editor.results import BARS
from voi_ui.editor.sheet import Sheet
from voi_ui.figures.overview import sensor_bars
from voi_ui.overview import overview
from voi_ui.samples import sample


def utility_sheet(model):
    return Sheet.of(model, model.of_kind("utility")[0].name, {})


@st.cache_resource
def contents(name):
    model = sample(name)
    sheet = utility_sheet(model)
    rows = sheet.rows({}, 0, 2000)
    cells = pd.DataFrame([sheet.texts(row) for row in rows], columns=sheet.columns)
    question = ask(model)
    chart = sensor_bars(overview(question, question.on_offer[:BARS]).alone, model.unit, BARS).to_dict()
    return pd.DataFrame(sheet.labels(rows)), cells, chart


def page():
    st.set_page_config(layout="wide")
    labels, cells, chart = contents(st.query_params["sample"])
    left, right = st.columns([8, 5])
    edited = left.data_editor(pd.concat([labels, cells], axis=1), disabled=labels.columns, hide_index=True, key="grid")
    change = (edited[cells.columns].astype(float) - cells.astype(float)).sum().sum()
    right.metric("VOI", change)
    right.metric("EVPI", change)
    figure = go.Figure(chart)
    figure.data[0].x = [x + abs(change) for x in figure.data[0].x]
    right.plotly_chart(figure, key="chart")


if st.runtime.exists():
    page()
elif __name__ == "__main__":
    from streamlit.web import cli

    flags = "server.address=127.0.0.1 server.headless=true browser.gatherUsageStats=false runner.postScriptGC=false"
    cli.main(["run", __file__, f"--server.port={sys.argv[-1]}", *(f"--{flag}" for flag in flags.split())])
