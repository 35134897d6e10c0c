"""Work that outlives a refresh and a restart. The visitor's browser keeps it; the server stores nothing."""

import os
import uuid
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from voi_core.errors import VoiError
from voi_core.model.diagram import Model
from voi_ui import samples, state
from voi_ui.workspace import Workspace

KEPT_CELLS = 1_000_000
"""Table entries in the largest model that is sent to the browser after each edit."""

_LAUNCH = uuid.uuid4().hex
_SCRIPT = Path(__file__).with_suffix(".js").read_text("utf-8")


def restore() -> bool:
    """Whether the visitor's earlier work has been read back. Until it has, nothing may be shown or written."""
    desk = state.desk()
    if not desk.restored:
        if state.in_browser():
            _mount({"ask": uuid.uuid4().hex})
        else:
            _take({"records": [], "launch": None})
    return desk.restored


def keep() -> None:
    """Hand the open workspace to the browser, and the one last set aside, which may have changed on its way there."""
    desk = state.desk()
    recent = [desk.current, *list(desk.aside.values())[-1:]]
    failure = desk.storage_failure if _fits(desk.current) else "the model is too large"
    if state.in_browser():
        records = [workspace.to_record() for workspace in recent if _fits(workspace)]
        _mount({"records": records, "discarded": desk.discarded, "launch": _LAUNCH, "failed": bool(failure)})
    if failure and desk.current.unsaved:
        st.warning(f"This browser cannot keep your changes ({failure}). Download the model before you leave.")


def _fits(workspace: Workspace) -> bool:
    return sum(node.table.size for node in workspace.model.nodes) <= KEPT_CELLS


def _mount(data: dict[str, Any]) -> None:
    component = st.components.v2.component("voi_keeper", js=_SCRIPT)
    component(key="keeper", data=data, on_answer_change=lambda: _take(st.session_state["keeper"].get("answer") or {}))


def _take(answer: Mapping[str, Any]) -> None:
    desk = state.desk()
    if "failure" in answer:
        desk.storage_failure = "its storage is full" if "Quota" in answer["failure"] else "its storage is blocked"
    if desk.restored or not answer:
        return
    desk.restored = True
    for i, record in reversed(list(enumerate(answer.get("records", [])))):
        try:
            workspace = Workspace.from_record(record)
        except (VoiError, LookupError, TypeError, ValueError) as error:
            state.complain(f"Some work kept in this browser could not be read, and was left there: {error}")
            continue
        if i == 0:
            desk.current = workspace
        else:
            desk.aside[workspace.id] = workspace
    if (source := os.environ.get("VOI_MODEL")) and answer.get("launch") != _LAUNCH:
        model, current = _launched(source), desk.current
        if not (current.unsaved and current.origin == model.fingerprint):
            state.open_model(model, source if source in samples.names() else Path(source).name)


@cache
def _launched(source: str) -> Model:
    """The model named on the command line, as it was when first asked for."""
    return samples.file_or_sample(source)
