"""What holds for the whole model: its name, unit, attitude to risk and memory."""

from functools import partial

import streamlit as st

from voi_core.model import edits
from voi_core.model.diagram import Model
from voi_core.model.numbers import parse_optional
from voi_ui import state
from voi_ui.editor.sheet import shown
from voi_ui.glossary import TERMS
from voi_ui.widgets import field

MEMORY = {
    "perfect": "Perfect: each decision knows all that earlier ones knew and did",
    "limited": "Limited: each decision knows only its own parents",
}


def settings_editor() -> None:
    model = state.workspace().model
    field(st.text_input, "Model name", model.name, partial(_edit, "name"))
    with st.container(horizontal=True):
        unit = "What utilities and costs are measured in. Both must use the same unit."
        field(st.text_input, "Unit", model.unit, partial(_edit, "unit"), placeholder="$, k€, QALY", help=unit)
        field(
            st.text_input,
            "Risk tolerance",
            "" if model.risk_tolerance is None else shown(model.risk_tolerance),
            partial(_edit, "risk_tolerance"),
            placeholder="None: risk neutral",
            help=TERMS["Risk tolerance"],
        )
    field(st.radio, "Memory", model.memory, partial(_edit, "memory"), options=list(MEMORY), format_func=MEMORY.get)
    field(st.text_area, "Model description", model.description, partial(_edit, "description"))


def _edit(setting: str, typed: str) -> None:
    def change(model: Model) -> Model:
        if setting != "risk_tolerance":
            return edits.set_settings(model, **{setting: typed.strip()})
        return edits.set_settings(model, risk_tolerance=parse_optional(typed, "Risk tolerance"))

    state.edit(f"Change the {setting.replace('_', ' ')}", change)
