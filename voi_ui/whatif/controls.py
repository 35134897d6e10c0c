"""The inputs that the what-if pages share."""

from collections.abc import Collection, Sequence

import pandas as pd
import streamlit as st

from voi_core.analysis.parameters import KINDS, SPREAD, Parameter, parameter, parameters
from voi_core.model.diagram import Model
from voi_core.model.numbers import parse_optional
from voi_core.selection.best import select
from voi_core.value.question import Question
from voi_ui import jobs, state, widgets
from voi_ui.inputs import asked, kept
from voi_ui.whatif.effort import FEW_SENSORS, roomy
from voi_ui.whatif.findings import level

_MOST_OF_A_KIND = 5000
_HELP = (
    "Type to search. P(…) is a probability and U(…) a utility. A sensor's accuracy is the chance that it gives the "
    "right reading, averaged over the rows of its table."
)


def actions(question: Question) -> tuple[str, ...]:
    return question.model[str(question.before)].states


def set_picker(question: Question) -> list[str]:
    """The shared sensor picker, with a button that ticks the best set. Until sensors are chosen, that is ticked."""
    workspace = state.workspace()
    if workspace.sensors is None and roomy(question):
        first = jobs.run("Finding the best set to start from", select, question.model, **asked())
        workspace.sensors = first.sensors or None if first else None
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        chosen = widgets.sensor_picker(question.on_offer, "The set under study")
        wanted = st.button("Best set", size="small", help="Tick the set with the highest net value.")
    key = state.key("finding the best set")
    if wanted or st.session_state.get(key):
        best = jobs.run("Finding the best set", select, question.model, **asked())
        st.session_state[key] = best is None
        if best is not None:
            workspace.sensors = best.sensors
    return list(chosen)


def folded_table(label: str, frame: pd.DataFrame, name: str) -> None:
    with st.expander(label, icon=":material/table:"):
        widgets.table(frame, name)


def start_button(question: Question, sensors: Sequence[str]) -> str | None:
    """A job that may well take minutes waits for a click."""
    return "Run" if len(sensors) > FEW_SENSORS or (question.problem is None and not roomy(question)) else None


def range_boxes(varied: Parameter, *name: object) -> list[str]:
    """Two boxes for the ends of a range. An empty one stands for the usual end, which it shows in grey."""
    ends = (("From", varied.low), ("To", varied.high))
    return [
        st.text_input(end, placeholder=level(x, varied), width=110, **kept(*name, varied.label, end)) for end, x in ends
    ]


def over_typed(varied: Parameter, ends: Sequence[str]) -> Parameter:
    share = varied.limits[1] == 1
    return varied.over([parse_optional(end, varied.label, probability=share) for end in ends])


def choices(
    model: Model, sensors: Sequence[str], kinds: Collection[str] = KINDS, spread: float = SPREAD
) -> list[Parameter]:
    """The parameters that a list offers, kind by kind, with the many cells of the probability tables last."""
    ordered = sorted(kinds, key=lambda kind: kind == "probability")
    return [p for kind in ordered for p in parameters(model, sensors, [kind], spread, still=True, most=_MOST_OF_A_KIND)]


def parameter_picker(question: Question, label: str, kind: str, sensors: Sequence[str]) -> Parameter:
    """A parameter and its range. At first it is one of this `kind`, of these sensors if possible."""
    model, own = question.model, set(sensors)
    listed = choices(model, question.on_offer)
    first = min(range(len(listed)), key=lambda i: (listed[i].kind != kind, listed[i].name not in own))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(label, [p.label for p in listed], first, help=_HELP, width="stretch", **kept(label))
        varied = parameter(model, chosen)
        return over_typed(varied, range_boxes(varied, label))
