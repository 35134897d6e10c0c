"""What belongs to one visitor: the open workspace, unsaved ones set aside, and messages waiting to be shown."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from voi_core.errors import VoiError
from voi_core.model.diagram import Model
from voi_ui import samples
from voi_ui.workspace import Workspace


@dataclass
class Desk:
    """`discarded` holds the ids of workspaces thrown away. `faults` move to `shown_faults` after one run."""

    current: Workspace
    aside: dict[str, Workspace] = field(default_factory=dict)
    restored: bool = False
    storage_failure: str = ""
    discarded: list[str] = field(default_factory=list)
    news: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    shown_faults: list[str] = field(default_factory=list)

    def switch_to(self, workspace: Workspace) -> None:
        """Unsaved work is set aside, never dropped."""
        old, self.current = self.current, workspace
        self.aside.pop(workspace.id, None)
        if old.unsaved:
            self.aside[old.id] = old
            self.news.append(f"Your unsaved work on {old.model.name} is kept. Reopen it from Start.")

    def discard(self, workspace: Workspace) -> None:
        self.aside.pop(workspace.id, None)
        self.discarded.append(workspace.id)


def desk() -> Desk:
    if "desk" not in st.session_state:
        st.session_state["desk"] = Desk(Workspace(samples.sample(samples.DEFAULT), samples.DEFAULT))
    return st.session_state["desk"]


def workspace() -> Workspace:
    """The visitor's open model and question."""
    return desk().current


def open_model(model: Model, source: str = "", *, saved: bool = True) -> None:
    """Open another model. `source` is its file's name; one that is in no file yet is not `saved`."""
    desk().switch_to(Workspace(model, source, saved=saved))


def open_sample(name: str) -> None:
    open_model(samples.sample(name), name)


def edit(label: str, change: Callable[..., Model], /, *args: Any, **kwargs: Any) -> bool:
    """Commit `change(model, *args, **kwargs)`, or tell the visitor why it was refused. Made for callbacks."""
    try:
        workspace().commit(change(workspace().model, *args, **kwargs), label)
    except VoiError as error:
        complain(str(error))
        return False
    return True


def say(message: str) -> None:
    """Show plain text briefly. It outlasts a rerun or a page switch, so callbacks can use it."""
    desk().news.append(message)


def complain(message: str) -> None:
    """Show plain text as an error over the page, until the next click."""
    desk().faults.append(message)


def key(*parts: object) -> str:
    """A widget key that belongs to the open model, so that nothing typed for one model shows up in another."""
    return repr((workspace().id, *parts))


def in_browser() -> bool:
    """False under Streamlit's `AppTest`, where nothing polls and nothing is stored."""
    return st.context.url is not None
