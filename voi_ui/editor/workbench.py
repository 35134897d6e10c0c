"""The two halves of the Model page: the drawing, and the panel that edits what is picked in it."""

import streamlit as st

from voi_core.errors import VoiError
from voi_core.model.parts import KINDS
from voi_core.multistage.marginals import marginals
from voi_ui import jobs, state, widgets
from voi_ui.editor import changes
from voi_ui.editor.canvas import drawing_board
from voi_ui.editor.costs import cost_editor
from voi_ui.editor.decision import decision_form
from voi_ui.editor.settings import settings_editor
from voi_ui.editor.structure import node_editor
from voi_ui.editor.table import table_editor
from voi_ui.text import md, names
from voi_ui.widgets import field

HEIGHT, HEIGHT_WITH_BELIEFS, LARGE_HEIGHT = 310, 420, 660


def view_options() -> tuple[bool, bool]:
    """Whether to show beliefs on the nodes, and whether to draw large."""
    meaning = "The probability of each state, given the evidence and the best policy. Click a state to observe it."
    with st.container(horizontal=True, horizontal_alignment="right"):
        beliefs = st.toggle("Beliefs", key="show beliefs", help=meaning, persist_state="session")
        return beliefs, st.toggle("Large diagram", key="large diagram", persist_state="session")


def drawing(show_beliefs: bool, large: bool) -> None:
    workspace = state.workspace()
    board, beliefs = st.container(), None
    if show_beliefs:
        try:
            beliefs = jobs.run("Working out the beliefs", marginals, workspace.model, workspace.evidence)
        except VoiError as error:
            st.warning(md(f"The beliefs cannot be shown. {error}"))
    with board:
        drawing_board(
            workspace.model,
            key=f"board {workspace.id}",
            handle=changes.handle,
            selected=changes.selected(),
            evidence=workspace.evidence,
            beliefs=(beliefs or {}) if show_beliefs else None,
            unfinished=workspace.drafts,
            height=LARGE_HEIGHT if large else HEIGHT_WITH_BELIEFS if show_beliefs else HEIGHT,
        )


def chooser() -> None:
    """What to edit: a part of the model, and the node."""
    model, name = state.workspace().model, changes.selected()
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        options = {"options": changes.sections(), "required": True, "label_visibility": "collapsed"}
        field(st.segmented_control, "Edit", changes.section(), changes.turn_to, **options)
        if name:
            nodes = [node.name for node in model.nodes]
            field(st.selectbox, "Node", name, changes.select, options=nodes, label_visibility="collapsed")
        with st.popover("New node"), st.form("new node", clear_on_submit=True, border=False):
            st.text_input("Name of the new node", key="new node name")
            st.radio("Kind", KINDS, key="new node kind", horizontal=True)
            st.form_submit_button("Add node", on_click=_add_node)


def panel() -> None:
    workspace, section, name = state.workspace(), changes.section(), changes.selected()
    on_show = None
    if section == changes.DECISION:
        decision_form()
    elif section == changes.COSTS:
        cost_editor()
    elif section == changes.SETTINGS:
        settings_editor()
    elif name is None:
        st.info("The model is empty. Choose + Chance and click the diagram, or let the wizard ask three questions.")
        widgets.page_link("wizard", "Start with the wizard")
    elif section == changes.NODE or workspace.model[name].kind == "decision":
        node_editor(name)
    else:
        table_editor(on_show := name)
    if elsewhere := [other for other in workspace.drafts if other != on_show]:
        st.warning(md(f"Unfinished rows in {names(elsewhere)} are kept, but not used in any result."))


def _add_node() -> None:
    changes.add_node(st.session_state["new node name"], st.session_state["new node kind"])
