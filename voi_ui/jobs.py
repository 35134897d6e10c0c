"""How a page gets an answer: remembered per visitor, computed in a worker thread, with progress and Cancel."""

import hashlib
import os
import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from enum import Enum
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
import streamlit as st

from voi_core.errors import Cancelled
from voi_core.model.diagram import Model
from voi_ui import state
from voi_ui.text import md
from voi_ui.workers import Job, Server
from voi_ui.workers import publish as publish

Result = TypeVar("Result")

PATIENCE = 0.8
"""Seconds that one run of a page waits for answers before it shows progress bars instead."""
POLL_SECONDS = 0.4
REMEMBERED = 48


@dataclass
class _Entry:
    job: Job
    label: str
    page: str
    run: int


@dataclass
class _Visitor:
    """A visitor's jobs, least recently asked for first."""

    entries: dict[Hashable, _Entry] = field(default_factory=dict)
    page: str = ""
    run: int = 0
    waited: float = 0.0

    def drop(self, unwanted: Callable[[_Entry], bool]) -> None:
        for key, entry in list(self.entries.items()):
            if unwanted(entry):
                entry.job.cancel()
                self.entries.pop(key, None)

    def superseded(self, entry: _Entry) -> bool:
        return entry.page == self.page and entry.run != self.run and not entry.job.finished.is_set()


def run(
    label: str,
    function: Callable[..., Result],
    /,
    *args: Any,
    live: Any = None,
    button: Any = None,
    **kwargs: Any,
) -> Result | None:
    """`function(*args, **kwargs)`, or None while it runs or once it is cancelled. Its errors are raised here.

    In place of a missing answer the page shows `label` with progress and Cancel, and reruns when the answer is ready.
    The function `live` draws whatever the job last passed to `publish`. With a `button` label, it starts on a click.
    The answer is remembered by the arguments, a model by its fingerprint, so do not change it in place.
    """
    visitor, key = _visitor(), _frozen((function, args, kwargs))
    entry = visitor.entries.get(key)
    if entry is None:
        if button and not st.button(button, key=f"start {label}", type="primary"):
            return None
        visitor.drop(lambda other: other.label == label and visitor.superseded(other))
        entry = _Entry(Job(partial(function, *args, **kwargs), visitor, _server()), label, visitor.page, visitor.run)
        patience = max(PATIENCE - visitor.waited, 0.1)
    else:
        patience = 0.0
    entry.page, entry.run = visitor.page, visitor.run
    visitor.entries.pop(key, None)
    visitor.entries[key], job = entry, entry.job
    start = time.monotonic()
    job.finished.wait(patience if state.in_browser() else None)
    visitor.waited += time.monotonic() - start
    if job.cancelled or isinstance(job.error, Cancelled):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(md(f"{label}: {job.error or 'Cancelled.'}"))
            st.button("Run again", key=f"again {hash(key)}", on_click=_restart, args=(key, function, args, kwargs))
        if live and job.partial is not None:
            live(job.partial)
    elif not job.finished.is_set():
        _follow(job, label, f"cancel {hash(key)}", live)
    elif job.error:
        raise job.error
    else:
        return job.result
    return None


def begin_run(page: str) -> None:
    visitor = _visitor()
    visitor.page, visitor.run, visitor.waited = page, visitor.run + 1, 0.0


def end_run() -> None:
    """Cancel what this page no longer asks for. Of the jobs left running on other pages, the latest goes on."""
    visitor = _visitor()
    earlier = [entry for entry in list(visitor.entries.values()) if entry.run != visitor.run]
    elsewhere = [entry for entry in earlier if entry.page != visitor.page and not entry.job.finished.is_set()]
    forgotten = earlier if _server().out_of_memory else earlier[:-REMEMBERED] + elsewhere[:-1]
    visitor.drop(lambda entry: visitor.superseded(entry) or any(entry is other for other in forgotten))


@st.fragment(run_every=POLL_SECONDS)
def _follow(job: Job, label: str, key: str, live: Callable[[Any], object] | None) -> None:
    if job.finished.is_set() or job.cancelled:
        state.desk().faults += state.desk().shown_faults  # The visitor has not clicked, so may still be reading them.
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(max(job.fraction, 0.0), md(f"{label}: {job.text}" if job.text not in ("", label) else label))
        st.button("Cancel", key=key, on_click=job.cancel)
    if live and job.partial is not None:
        live(job.partial)


def _restart(key: Hashable, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    visitor = _visitor()
    if entry := visitor.entries.get(key):
        entry.job = Job(partial(function, *args, **kwargs), visitor, _server())


@st.cache_resource(scope="session", show_spinner=False, on_release=lambda visitor: visitor.drop(lambda entry: True))
def _visitor() -> _Visitor:
    """Released, and its jobs with it, when the visitor's connection closes."""
    return _Visitor()


@cache
def _server() -> Server:
    return Server(int(os.environ.get("VOI_HEAVY_JOBS", 0)), float(os.environ.get("VOI_MEMORY_GB", 0)))


def _frozen(value: Any) -> Hashable:
    """A key that is equal only for arguments that give the same answer."""
    if value is None or isinstance(value, str | int | float | range | Enum | np.generic):
        return value if value == value else "nan"
    if isinstance(value, Model):
        return value.fingerprint
    if isinstance(value, Mapping):
        return tuple((_frozen(key), _frozen(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    if isinstance(value, set | frozenset):
        return frozenset(map(_frozen, value))
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, _frozen(value.tobytes())
    if isinstance(value, bytes):
        return hashlib.blake2b(value).digest()
    if is_dataclass(value) and not isinstance(value, type):
        return type(value), tuple(_frozen(getattr(value, part.name)) for part in fields(value))
    if isinstance(value, partial):
        return _frozen((value.func, value.args, value.keywords))
    if hasattr(value, "__func__"):
        return _frozen((value.__func__, value.__self__))
    if callable(value) and "<" not in getattr(value, "__qualname__", "<") and value.__module__ != "__main__":
        return value
    raise TypeError(f"A job cannot be remembered by {value!r:.80}. Pass data, and functions imported from a module.")
