"""What a page takes from the visitor beside the model: the sidebar's question, and controls that keep their value."""

from typing import Any

from voi_ui import state


def asked() -> dict[str, Any]:
    """The sidebar's part of the question, as keywords of a library call."""
    workspace = state.workspace()
    return {"before": workspace.before, "evidence": dict(workspace.evidence)}


def search_seconds(usual: int) -> int:
    """The time for a search of sets or plans. A diagram that must be bounded needs longer to show that any pays."""
    return usual if state.workspace().question.problem else 30


def kept(*name: object) -> dict[str, Any]:
    """The options of a widget that keeps its value for as long as the model is open. Namesakes share one value."""
    return {"key": state.key("kept", *name), "persist_state": "session"}
