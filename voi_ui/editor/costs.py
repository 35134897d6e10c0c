"""Which nodes are sensors, what each costs, and the costs that several share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from voi_core.errors import VoiError
from voi_core.model import edits
from voi_core.model.diagram import Model
from voi_core.model.parts import Node
from voi_ui import state, widgets
from voi_ui.editor.grid import Cells, grid
from voi_ui.editor.sheet import read_cell, respelled, shown
from voi_ui.text import with_unit
from voi_ui.widgets import field


def cost_editor() -> None:
    model = state.workspace().model
    nodes = model.of_kind("chance")
    if not nodes:
        st.info("Only a chance node can be a sensor. Add one to the diagram first.")
        return
    st.caption("Tick what can be observed before deciding, and type or paste what each costs. 0 is allowed.")
    grid(
        state.key("costs"),
        [("Node", [node.name for node in nodes])],
        [
            ("Sensor", [node.cost is not None for node in nodes]),
            (with_unit("Cost", model.unit), ["" if node.cost is None else shown(node.cost) for node in nodes]),
        ],
        partial(_typed, nodes),
        respell=respelled,
    )
    costs = pd.DataFrame([(name, model[name].cost) for name in model.sensors], columns=["sensor", "cost"])
    widgets.download_csv(costs, "costs")
    st.markdown("**Shared costs**", help="Paid once if any of its sensors is read: one blood draw, many assays.")
    for i in range(len(model.shared_costs)):
        _shared_cost(model, i)
    st.button("Add a shared cost", on_click=_add_shared_cost)


def _add_shared_cost() -> None:
    name = edits.free_name((shared.name for shared in state.workspace().model.shared_costs), "Shared cost")
    state.edit("Add a shared cost", edits.set_shared_cost, name, 0, ())


def _typed(nodes: Sequence[Node], cells: Cells) -> None:
    """Take every cost that can be read, and name those that cannot."""
    costs: dict[str, float | None] = {}
    faults = []
    for (row, column), cell in sorted(cells.items()):
        node = nodes[row]
        try:
            if column == 0:
                costs[node.name] = 0.0 if cell else None
            else:
                cost = read_cell(cell, f"The cost of {node.name}") if cell.strip() else None
                costs[node.name] = replace(node, cost=cost).cost
        except VoiError as error:
            faults.append(str(error))
    if faults:
        state.complain(
            " ".join(
                [*faults[:3], "That was not used." if len(faults) == 1 else f"{len(faults):,} costs were not used."]
            )
        )
    if costs:
        state.edit("Edit the costs", edits.set_costs, costs)


def _shared_cost(model: Model, i: int) -> None:
    shared = model.shared_costs[i]

    def changed(model: Model, part: str, value: Any) -> Model:
        value = read_cell(value, f"The cost of {shared.name}") if part == "cost" else value
        costs = list(model.shared_costs)
        costs[i] = replace(costs[i], **{part: value})
        return replace(model, shared_costs=tuple(costs))

    def remove() -> None:
        state.edit(f"Remove {shared.name}", edits.remove_shared_cost, shared.name)

    edit = partial(state.edit, f"Edit {shared.name}", changed)
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            field(st.text_input, "What is paid for", shared.name, partial(edit, "name"), key=i)
            field(st.text_input, "Cost", shown(shared.cost), partial(edit, "cost"), key=i, width=110)
            st.button("Remove", key=f"shared cost {i}", on_click=remove)
        options = list(dict.fromkeys([*model.sensors, *shared.sensors]))
        field(st.multiselect, "Needed by", list(shared.sensors), partial(edit, "sensors"), key=i, options=options)
