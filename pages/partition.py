"""Partition: the sensors in groups that are independent given the hypothesis, and why."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import pandas as pd
import streamlit as st

from voi_core.analysis.grouping import Grouping, explain_pair, grouping
from voi_core.model.diagram import count
from voi_core.value.question import Question
from voi_ui import inputs, jobs, state, widgets
from voi_ui.editor.canvas import diagram
from voi_ui.figures.partition import MOST_NODES, group_colours, sensor_graph
from voi_ui.glossary import TERMS
from voi_ui.text import counted, file_stem, md, names

HEIGHT = 420

workspace = state.workspace()
model = workspace.model


def summary(found: Grouping, sensors: Sequence[str]) -> None:
    given = names([*found.hypothesis, *(["the evidence"] if workspace.evidence else [])], 4, "the hypothesis")
    if len(sensors) == 1:
        finding = "one sensor is a group of its own"
    elif len(found.groups) == 1:
        finding = f"all {len(sensors):,} sensors stay dependent: they form one group"
    else:
        finding = f"the {len(sensors):,} sensors fall into {len(found.groups):,} independent groups"
    widgets.answer(f"Given {given}, {finding}.")
    saving = round(Fraction(found.joint_readings, found.grouped_readings))
    widgets.metrics(
        {
            "Largest group": counted(max(map(len, found.groups)), "sensor"),
            "Readings, all at once": count(found.joint_readings),
            "Readings, by group": count(found.grouped_readings),
            "Work saved": f"{count(saving)}×" if saving > 1 else "None",
        }
    )


def pick_pair(found: Grouping, sensors: Sequence[str]) -> tuple[str, str]:
    start = found.links[0].sensors if found.links else sensors[:2]
    with st.container(horizontal=True):
        first = st.selectbox("First sensor", sensors, sensors.index(start[0]))
        others = [name for name in sensors if name != first]
        second = st.selectbox("Second sensor", others, others.index(start[1]) if start[1] in others else 0)
    return first, second


def route(path: Sequence[str]) -> str:
    """A path with its arcs: `A ← Hidden → B`."""
    steps = (f" {'→' if last in model[name].parents else '←'} {name}" for last, name in pairwise(path))
    return path[0] + "".join(steps)


def why(question: Question, found: Grouping, sensors: Sequence[str]) -> tuple[str, ...]:
    st.subheader("Why are two sensors joined?", anchor=False)
    link = explain_pair(question, found.groups, *pick_pair(found, sensors))
    st.markdown(md(link.reason))
    if link.path:
        st.markdown(f"The open path, outlined in the diagram: **{md(route(link.path))}**")
    return link.path


def graph(found: Grouping, sensors: Sequence[str]) -> None:
    st.markdown("**Which sensors are joined**", help=TERMS["Partition"])
    if len(sensors) > MOST_NODES:
        st.info(f"The graph is drawn for up to {MOST_NODES:,} sensors. The table below lists every group.")
        return
    page = sensor_graph(model, found)
    st.iframe(page, height=HEIGHT)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption("Point at a line for its reason. Scroll to zoom.")
        file = f"{file_stem(model.name)}-partition.html"
        st.download_button("HTML", page, file, "text/html", on_click="ignore", icon=":material/download:", size="small")


def tables(found: Grouping) -> None:
    groups, pairs = st.tabs(["Groups", "Joined pairs"])
    with groups:
        rows = zip(map(", ".join, found.groups), map(len, found.groups), map(count, found.readings), strict=True)
        numbered = [(number, *row) for number, row in enumerate(rows, 1)]
        widgets.table(pd.DataFrame(numbered, columns=["Group", "Sensors", "Size", "Joint readings"]), "groups")
    with pairs:
        if not found.complete:
            st.caption(f"The first {len(found.links):,} pairs are listed and drawn. Any pair can be asked about above.")
        reasons = [(*link.sensors, link.reason, route(link.path)) for link in found.links]
        widgets.table(pd.DataFrame(reasons, columns=["First", "Second", "Why", "Open path"]), "joined pairs")


def show() -> None:
    question = widgets.question()
    sensors = widgets.sensor_picker(question.on_offer)
    if not sensors:
        raise widgets.NotApplicable("Tick some sensors to see how they group.")
    found = jobs.run("Partitioning", grouping, question, sensors)
    if found is None:
        return
    summary(found, sensors)
    left, right = st.columns([3, 2])
    path = why(question, found, sensors) if len(sensors) > 1 else ()
    with left:
        st.markdown("**The diagram, coloured by group**")
        diagram(model, key="partition", colours=group_colours(found.groups), marked=path, height=HEIGHT)
    with right:
        graph(found, sensors)
    tables(found)
    asked = widgets.call("voi.partition", list(sensors), **inputs.asked())
    widgets.show_python(f"print({asked})")


widgets.heading("Partition", "Which sensors tell the same story?")
show()
