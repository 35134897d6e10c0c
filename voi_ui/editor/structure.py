"""One node's name, arcs and states."""

from functools import partial
from typing import Any

import streamlit as st

from voi_core.model import edits
from voi_core.model.parts import Node
from voi_ui import state
from voi_ui.editor import changes
from voi_ui.text import md
from voi_ui.widgets import field

LISTED_STATES = 12


def node_editor(name: str) -> None:
    model = state.workspace().model
    node = model[name]

    def describe(part: str, text: str) -> None:
        state.edit(f"Describe {name}", edits.describe_node, name, **{part: text.strip()})

    with st.container(horizontal=True):
        field(st.text_input, "Name", name, partial(changes.rename_node, name), key=name)
        shown = "Shown on the diagram in place of the name."
        field(st.text_input, "Label", node.label, partial(describe, "label"), key=name, help=shown)
    field(
        st.multiselect,
        "Known when deciding" if node.kind == "decision" else "Depends on",
        list(node.parents),
        partial(changes.set_parents, name),
        key=name,
        options=[other for other in model.sizes if other != name],
        placeholder="Nothing",
        select_all=False,
        help="The arcs into this node. A new one repeats the table for each state; removing one averages it.",
    )
    if node.states:
        _states(node)
    field(st.text_area, "Description", node.description, partial(describe, "description"), key=name, height=68)
    st.button(md(f"Delete {name}"), icon=":material/delete:", on_click=changes.delete_nodes, args=(name,))


def _states(node: Node) -> None:
    name, noun = node.name, "action" if node.kind == "decision" else "state"
    st.markdown(f"**{noun.capitalize()}s**")
    listed = list(range(len(node.states)))
    if len(listed) > LISTED_STATES:
        listed = [st.selectbox(f"The {noun} to change", listed, format_func=node.states.__getitem__)]
    with st.container(gap="xsmall"):
        for i in listed:
            with st.container(horizontal=True, gap="xsmall"):
                _state(node, i, noun)

        def add(typed: str) -> None:
            changes.restructure(f"Add {typed.strip()} to {name}", edits.add_state, name, typed.strip())

        prompt = f"Type a new {noun} and press Enter"
        field(st.text_input, f"New {noun}", "", add, key=name, placeholder=prompt, label_visibility="collapsed")


def _state(node: Node, i: int, noun: str) -> None:
    name, states = node.name, node.states
    rename = partial(changes.rename_state, name, states[i])
    field(st.text_input, f"{noun.capitalize()} {i + 1}", states[i], rename, key=name, label_visibility="collapsed")
    for label, to in (("Up", i - 1), ("Down", i + 1)):
        order = [other for other in states if other != states[i]]
        order.insert(to, states[i])
        arguments = (f"Reorder the {noun}s of {name}", edits.reorder_states, name, order)
        outside = not 0 <= to < len(states)
        st.button(label, key=f"state {i} {label}", disabled=outside, on_click=_restructure, args=arguments)
    removal = (f"Remove {states[i]} from {name}", edits.remove_state, name, states[i])
    st.button("Remove", key=f"state {i} Remove", disabled=len(states) == 1, on_click=_restructure, args=removal)


def _restructure(*arguments: Any) -> None:
    changes.restructure(*arguments)
