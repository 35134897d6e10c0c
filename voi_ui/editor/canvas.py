"""The diagram on screen: a vis-network canvas to look at (`diagram`) or to draw on (`drawing_board`)."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import streamlit as st

from voi_core.model import layout
from voi_core.model.diagram import Model

Event = dict[str, Any]
"""A gesture: `do` names it (select, move, add, rename, arc, delete, observe, layout), the rest says to what."""

MOST_NODES = 3000
MOST_BARS = 8


def diagram(
    model: Model, *, key: str, colours: Mapping[str, str] | None = None, marked: Iterable[str] = (), height: int = 420
) -> None:
    """Show the model with pan, zoom and search. `colours` fills nodes (`#rrggbb`), and `marked` nodes are outlined."""
    extras: dict[str, dict[str, Any]] = {name: {"colour": colour} for name, colour in (colours or {}).items()}
    for name in marked:
        extras.setdefault(name, {})["marked"] = True
    _mount(model, key, extras, {"height": height, "editable": False}, lambda: None)


def drawing_board(
    model: Model,
    *,
    key: str,
    handle: Callable[[Event], None],
    selected: str | None,
    evidence: Mapping[str, str],
    beliefs: Mapping[str, Mapping[str, float]] | None,
    unfinished: Iterable[str],
    height: int,
) -> None:
    """Show the model with drawing tools. `handle` gets each event once, in order, before the page runs again.

    Unless `beliefs` is None, nodes list their states, each with its probability if that is known.

    The browser numbers its events and sends them all again until it is told the last one that was handled.
    """
    handled = f"{key}.handled"

    def receive() -> None:
        for event in st.session_state[key].get("events") or ():
            if event["number"] > st.session_state.get(handled, 0):
                st.session_state[handled] = event["number"]
                handle(event)

    extras: dict[str, dict[str, Any]] = {node.name: {"observed": evidence.get(node.name)} for node in model.nodes}
    if beliefs is not None:
        for name, size in model.sizes.items():
            bars = [(state, beliefs.get(name, {}).get(state)) for state in model[name].states[:MOST_BARS]]
            extras[name] |= {"bars": bars, "more": size - MOST_BARS}
    for name in extras.keys() & unfinished:
        extras[name]["unfinished"] = True
    data = {"height": height, "editable": True, "selected": selected, "handled": st.session_state.get(handled, 0)}
    _mount(model, key, extras, data, receive)


def _mount(
    model: Model, key: str, extras: Mapping[str, Mapping[str, Any]], data: dict[str, Any], receive: Callable[[], None]
) -> None:
    if len(model.nodes) > MOST_NODES:
        st.info(f"The diagram is drawn for up to {MOST_NODES:,} nodes, and this model has {len(model.nodes):,}.")
        return
    at = layout.positions(model)
    nodes = [
        {
            "id": node.name,
            "text": node.label or node.name,
            "about": node.description,
            "kind": node.kind,
            "parents": node.parents,
            "sensor": node.cost is not None,
            "at": at[node.name],
            **extras.get(node.name, {}),
        }
        for node in model.nodes
    ]
    library, canvas = (st.components.v2.component(name, **parts) for name, parts in _sources().items())
    with st.container(gap=None):
        canvas(key=key, data={"nodes": nodes, "longest": layout.LONGEST_LABEL, **data}, on_events_change=receive)
        library(key=f"{key}.library")


@cache
def _sources() -> dict[str, dict[str, Any]]:
    """vis-network is a component apart: it never changes, so it is sent once."""
    spec = find_spec("pyvis")
    assert spec and spec.origin
    vis = (Path(spec.origin).parent / "lib" / "vis-9.1.2" / "vis-network.min.js").read_text("utf-8")
    html, css, painting, script = (
        Path(__file__).with_name(name).read_text("utf-8")
        for name in ("canvas.html", "canvas.css", "painting.js", "canvas.js")
    )
    loader = (
        f"if (!window.vis) {{\n{vis}\n}}\nwindow.dispatchEvent(new Event('vis-ready'));\nexport default () => {{}};"
    )
    return {"vis_network": {"js": loader}, "diagram": {"html": html, "css": css, "js": painting + script}}
