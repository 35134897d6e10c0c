"""The edits that the Model page makes to the workspace, and what each gesture on the canvas means."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from voi_core.errors import ModelError, VoiError
from voi_core.model import edits, layout
from voi_core.model.diagram import Model
from voi_core.model.references import Renaming
from voi_ui import state
from voi_ui.editor.canvas import Event
from voi_ui.text import names

TABLE, NODE, COSTS, SETTINGS, DECISION = "Table", "States and arcs", "Sensors and costs", "Settings", "Add a decision"


def selected() -> str | None:
    """The node being edited: the one last picked, or else the first with a draft, or else the first sensor."""
    workspace = state.workspace()
    model = workspace.model
    choices = [st.session_state.get(state.key("selected")), *workspace.drafts, *model.sensors[:1], *model.order]
    st.session_state[state.key("selected")] = name = next((name for name in choices if name in model), None)
    return name


def select(name: str) -> None:
    """Pick a node, and turn to its table unless its states are already on show."""
    st.session_state[state.key("selected")] = name
    if section() != NODE:
        turn_to(TABLE)


def sections() -> list[str]:
    model = state.workspace().model
    return [DECISION] * bool(model.of_kind("chance") and not model.decisions) + [TABLE, NODE, COSTS, SETTINGS]


def section() -> str:
    chosen = st.session_state.get(state.key("section"))
    return chosen if chosen in sections() else sections()[0]


def turn_to(name: str) -> None:
    st.session_state[state.key("section")] = name


def restructure(label: str, change: Callable[..., Model], /, *args: Any, renaming: Renaming | None = None) -> bool:
    """`state.edit` for changes to nodes, arcs and states. Nodes stay where they are, and no draft loses its meaning."""
    workspace = state.workspace()
    old, follow = workspace.model, renaming or Renaming()
    try:
        new = change(edits.move_nodes(old, layout.positions(old)), *args)
        drafts = {name: draft for name, draft in follow.keys(workspace.drafts).items() if name in new}
        if not renaming and (reshaped := [name for name in drafts if _axes(old, name) != _axes(new, name)]):
            raise ModelError(f"That would reshape unfinished rows in {names(reshaped)}. Finish or discard them first.")
    except VoiError as error:
        state.complain(str(error))
        return False
    workspace.evidence = Renaming(states=follow.states).findings(workspace.evidence)
    workspace.commit(new, label, drafts=drafts, renamed={was: now for was, now in follow.nodes.items() if now})
    return True


def add_node(name: str, kind: str, position: tuple[float, float] | None = None) -> None:
    name = name.strip() or edits.free_name(state.workspace().model, kind.capitalize())
    if restructure(f"Add {name}", lambda model: edits.add_node(model, name, kind, position=position)):  # type: ignore[arg-type]
        select(name)


def rename_node(name: str, typed: str) -> None:
    new = typed.strip()
    if new != name and restructure(f"Rename {name}", edits.rename_node, name, new, renaming=Renaming({name: new})):
        st.session_state[state.key("selected")] = new


def rename_state(name: str, old: str, typed: str) -> None:
    renaming = Renaming(states={(name, old): typed.strip()})
    restructure(f"Rename a state of {name}", edits.rename_state, name, old, typed.strip(), renaming=renaming)


def set_parents(name: str, parents: list[str]) -> None:
    def change(model: Model) -> Model:
        old = model[name].parents
        model = _without_arcs(model, [(parent, name) for parent in old if parent not in parents])
        for parent in parents:
            model = model if parent in old else edits.add_arc(model, parent, name)
        return model

    restructure(f"Change the arcs into {name}", change)


def delete_nodes(*gone: str) -> None:
    if restructure(f"Delete {names(gone, 3)}", edits.delete_nodes, *gone):
        state.say(f"Deleted {names(gone, 3)}. Undo brings back the tables too.")


def handle(event: Event) -> None:
    workspace = state.workspace()
    model = workspace.model
    match event:
        case {"node": name} if name not in model:
            pass
        case {"do": "select", "node": name}:
            select(name)
        case {"do": "observe", "node": name, "state": seen}:
            others = {node: value for node, value in workspace.evidence.items() if node != name}
            fresh = seen in model[name].states and workspace.evidence.get(name) != seen
            workspace.evidence = others | ({name: seen} if fresh else {})
        case {"do": "move", "to": places}:
            restructure(f"Move {names(dict(places), 3)}", edits.move_nodes, dict(places))
        case {"do": "layout"}:
            restructure("Arrange the diagram", edits.move_nodes, layout.layered(model))
        case {"do": "add", "name": name, "kind": kind, "at": at}:
            add_node(name, kind, at)
        case {"do": "rename", "node": name, "name": label} if model[name].label:
            state.edit(f"Relabel {name}", edits.describe_node, name, label=label)
        case {"do": "rename", "node": name, "name": new}:
            rename_node(name, new)
        case {"do": "arc", "parent": parent, "child": child}:
            if restructure(f"Add the arc {parent} → {child}", edits.add_arc, parent, child):
                select(child)
        case {"do": "delete", "nodes": [], "arcs": arcs}:
            restructure(f"Delete the arc {names(map(' → '.join, arcs), 3)}", _without_arcs, arcs)
        case {"do": "delete", "nodes": gone}:
            delete_nodes(*gone)


def _without_arcs(model: Model, arcs: list[tuple[str, str]]) -> Model:
    for parent, child in arcs:
        model = edits.remove_arc(model, parent, child)
    return model


def _axes(model: Model, name: str) -> list[tuple[str, tuple[str, ...]]]:
    return [(axis, model[axis].states) for axis in model[name].scope]
