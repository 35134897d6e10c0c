"""What a page takes from the visitor beside the model: the sidebar's question, and controls that keep their value."""

from typing import Any

from voi_ui import state


def asked() -> dict[str, Any]:
    """The sidebar's part of the question, as keywords of a library call."""
    workspace = state.workspace()
    return {"before": workspace.before, "evidence": dict(workspace.evidence)}


def kept(*name: object) -> dict[str, Any]:
    """The options of a widget that keeps its value for as long as the model is open. Namesakes share one value."""
    return {"key": state.key("kept", *name), "persist_state": "session"}
