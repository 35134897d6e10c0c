"""Report: one offline HTML file for someone who will never open this tool."""

import streamlit as st

from voi_core.model.numbers import parse_optional
from voi_ui import inputs, jobs, state, widgets
from voi_ui.inputs import kept
from voi_ui.report.contents import OPTIONAL
from voi_ui.report.rendering import report_at
from voi_ui.report.subject import Request
from voi_ui.text import file_stem, md
from voi_ui.whatif.effort import roomy

widgets.heading("Report", "What do I hand over?")
question = widgets.question(sensors=False)
model, asked = question.model, inputs.asked()

with st.container(horizontal=True, vertical_alignment="bottom"):
    about = st.segmented_control(
        "Report on", ["The best set", "My set"], default="The best set", required=True, **kept("report on")
    )
    typed = st.text_input("Budget", placeholder="No limit", width=140, **kept("budget"))
    included = st.pills(
        "Include",
        OPTIONAL,
        selection_mode="multi",
        default=list(OPTIONAL),
        format_func=str.title,
        **kept("parts"),
    )
sensors = list(widgets.sensor_picker(question.on_offer)) if about == "My set" and question.on_offer else None
budget = parse_optional(typed, "Budget")
request = Request(sensors, budget, without=[name for name in OPTIONAL if name not in included], **asked)

button = None if roomy(question) else "Build the report"
revision = state.key(state.workspace().revision)
if report := jobs.run("Building the report", report_at, revision, model, request, button=button):
    widgets.answer(report.summary)
    for reason in report.left_out:
        st.warning(md(reason))
    with st.container(horizontal=True, vertical_alignment="center"):
        file = f"{file_stem(model.name)}-report.html"
        st.download_button(
            "Download the report",
            report.encoded,
            file,
            "text/html",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
        )
        st.caption("One file that opens in any browser, with no connection. It holds the whole model.")
    st.code(report.command, language="bash", wrap_lines=True)
    if st.toggle("Preview", **kept("preview")):
        st.iframe(report.html, height=900)
    widgets.show_python(
        "from voi_ui.report.rendering import make_report",
        "from voi_ui.report.subject import Request",
        "",
        f"report = make_report(model, {request!r})",
        "print(report.value)  # report.html is the file's text",
    )
