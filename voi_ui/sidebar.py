"""What stands beside every page: the open model, undo and redo, download, and the question being asked."""

import streamlit as st

from voi_core.formats.files import to_bytes
from voi_ui import links, state
from voi_ui.glossary import TERMS
from voi_ui.text import file_stem, md
from voi_ui.widgets import field
from voi_ui.workspace import Workspace


def show(page: str) -> None:
    workspace = state.workspace()
    status = " :orange-badge[not downloaded]" if workspace.unsaved else ""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.markdown(f"**{md(workspace.model.name) or 'Untitled'}**{status}", width="stretch")
        if address := links.link(page):
            with st.popover("Link", type="tertiary", size="small"):
                st.caption("Opens this sample on this page, with the chosen sensors and evidence.")
                st.code(address, language=None, wrap_lines=True)
    _toolbar(workspace)
    _evidence(workspace)
    _before(workspace)


def _toolbar(workspace: Workspace) -> None:
    model = workspace.model
    with st.container(horizontal=True, gap="xsmall"):
        for verb, label, step in (
            ("Undo", workspace.undo_label, workspace.undo),
            ("Redo", workspace.redo_label, workspace.redo),
        ):
            tip = md(f"{verb}: {label}") if label else None
            st.button(verb, key=verb, on_click=step, disabled=label is None, help=tip, size="small")
        st.download_button(
            "Download",
            lambda: to_bytes(model, "model.json")[0],
            f"{file_stem(model.name)}.json",
            "application/json",
            key="download-model",
            on_click=workspace.mark_saved,
            args=(model,),
            size="small",
        )


def _evidence(workspace: Workspace) -> None:
    findings = {f"{node.name} = {name}": (node.name, name) for node in workspace.model.nodes for name in node.states}
    chosen = [f"{node} = {finding}" for node, finding in workspace.evidence.items()]

    def take(picked: list[str]) -> None:
        workspace.evidence = dict(findings[finding] for finding in picked if finding in findings)

    looks = {"placeholder": "Nothing known yet", "help": TERMS["Evidence"], "select_all": False}
    field(st.multiselect, "Evidence", chosen, take, options=list(findings), **looks)


def _before(workspace: Workspace) -> None:
    decisions = [name for name in workspace.model.decisions if name not in workspace.evidence]
    if workspace.before not in decisions:
        workspace.before = None

    def take(picked: str) -> None:
        workspace.before = None if picked == decisions[0] else picked

    if len(decisions) > 1:
        later = "Later decisions see the readings too, unless memory is limited."
        field(
            st.selectbox,
            "Sensors are read before",
            workspace.before or decisions[0],
            take,
            options=decisions,
            help=later,
        )
