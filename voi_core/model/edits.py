"""Edits. Each takes a model and returns a new, valid one, or raises a `VoiError` and changes nothing.

Tables and counts are reshaped to fit, and shared costs and scenarios follow a node or state that is renamed or removed.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voi_core.errors import ModelError, listing
from voi_core.model import reshaping
from voi_core.model.diagram import Model, check_size
from voi_core.model.parts import Kind, Node, SharedCost
from voi_core.model.references import Renaming, rebuilt

SETTINGS = ("name", "description", "unit", "memory", "risk_tolerance")
MAX_AXES = 60
"""NumPy's arrays have at most 64 axes. Only parents with a single state can come near this."""


def set_table(model: Model, name: str, table: ArrayLike) -> Model:
    """Replace a node's probabilities or utilities. A changed row keeps the number of cases behind it."""
    old = model[name]
    edited = model.with_nodes(replace(old, table=table, counts=None))  # type: ignore[arg-type]
    if old.counts is None:
        return edited
    new = edited[name]
    same = (new.table == old.table).all(-1, keepdims=True)
    counts = np.where(same, old.counts, new.table * old.counts.sum(-1, keepdims=True))
    return edited.with_nodes(replace(new, counts=counts))


def set_cost(model: Model, name: str, cost: float | None) -> Model:
    """Offer a chance node as a sensor at this cost, or withdraw it with None."""
    return model.with_nodes(replace(model[name], cost=cost))


def set_costs(model: Model, costs: Mapping[str, float | None]) -> Model:
    """`set_cost` for many nodes at once."""
    return model.with_nodes(*(replace(model[name], cost=cost) for name, cost in _by_node(costs, "costs").items()))


def set_shared_cost(model: Model, name: str, cost: float, sensors: Sequence[str]) -> Model:
    """Add or replace a cost that is paid once if any of `sensors` is read."""
    new = SharedCost(name, cost, sensors)  # type: ignore[arg-type]
    return replace(model, shared_costs=tuple({shared.name: shared for shared in (*model.shared_costs, new)}.values()))


def remove_shared_cost(model: Model, name: str) -> Model:
    kept = tuple(shared for shared in model.shared_costs if shared.name != name)
    if len(kept) == len(model.shared_costs):
        raise ModelError(f"There is no shared cost {name!r}.")
    return replace(model, shared_costs=kept)


def set_settings(model: Model, **settings: Any) -> Model:
    """Change any of the model's `name`, `description`, `unit`, `memory` and `risk_tolerance`."""
    if unknown := [key for key in settings if key not in SETTINGS]:
        raise ModelError(f"A model has no setting {listing(unknown)}. Its settings are {listing(SETTINGS)}.")
    return replace(model, **settings)


def describe_node(model: Model, name: str, *, label: str | None = None, description: str | None = None) -> Model:
    """Change the words shown for a node. What is not given stays."""
    node = model[name]
    label = node.label if label is None else label
    description = node.description if description is None else description
    return model.with_nodes(replace(node, label=label, description=description))


def add_decision(
    model: Model,
    hypothesis: str | Sequence[str],
    actions: Sequence[str],
    utility: ArrayLike,
    costs: Mapping[str, float | None] | None = None,
    *,
    name: str | None = None,
    utility_name: str | None = None,
) -> Model:
    """Give a network a decision among `actions`, and a utility that depends on it and on the hypothesis.

    `utility` has a row for each state of the hypothesis and a column for each action; several hypothesis nodes take
    an axis each. `costs` puts sensors on offer: {node: cost}.
    """
    name = free_name(model, "Decision") if name is None else name
    model = add_node(model, name, "decision", actions)
    parents: list[Any] = [*hypothesis, name] if isinstance(hypothesis, list | tuple) else [hypothesis, name]
    utility_name = free_name(model, "Utility") if utility_name is None else utility_name
    model = add_node(model, utility_name, "utility", parents=parents, table=utility)
    return model if costs is None else set_costs(model, costs)


def add_node(
    model: Model,
    name: str,
    kind: Kind = "chance",
    states: Sequence[str] | None = None,
    parents: Sequence[str] = (),
    table: ArrayLike | None = None,
    *,
    cost: float | None = None,
    position: tuple[float, float] | None = None,
) -> Model:
    """Add a node. Unless given, its states are yes and no, its probabilities uniform and its utilities 0."""
    _check_free(model, name)
    if states is None:
        states = () if kind == "utility" else ("yes", "no")
    blank = np.empty(0) if kind == "decision" else np.zeros(())
    node = Node(name, kind, states, parents, blank, cost, position=position)  # type: ignore[arg-type]
    shape = [len(_variable(model, parent).states) for parent in node.parents] + [len(node.states)] * (kind == "chance")
    if table is None and kind != "decision":
        _check_room(model, name, len(shape), math.prod(shape))
        table = np.full(shape, 1 / len(node.states) if kind == "chance" else 0.0)
    return model.with_nodes(node if table is None else replace(node, table=table))  # type: ignore[arg-type]


def rename_node(model: Model, name: str, new_name: str) -> Model:
    renamed = replace(model[name], name=new_name)
    if new_name != name:
        _check_free(model, new_name)
    renaming = Renaming({name: new_name})
    children = {
        child: replace(model[child], parents=renaming.names(model[child].parents)) for child in model.children[name]
    }
    return _changed(model, children | {name: renamed}, renaming)


def move_nodes(model: Model, positions: Mapping[str, tuple[float, float] | None]) -> Model:
    """Place nodes on the canvas: {node: (x, y)}. `voi_core.model.layout.layered` works out a place for each."""
    moves = _by_node(positions, "positions").items()
    return model.with_nodes(*(replace(model[name], position=at) for name, at in moves if model[name].position != at))


def delete_nodes(model: Model, *names: str) -> Model:
    """Delete nodes with their arcs. Their children's tables are averaged over the states that go."""
    renaming = Renaming({model[name].name: None for name in names})
    kept = []
    for node in model.nodes:
        if node.name not in renaming.nodes:
            for parent in [parent for parent in node.parents if parent in renaming.nodes]:
                node = reshaping.without_parent(node, parent)
            kept.append(node)
    return rebuilt(model, kept, renaming)


def add_arc(model: Model, parent: str, child: str) -> Model:
    """Make `child` depend on `parent`, or, for a decision, know it. The child's table is repeated for each state."""
    source, target = _variable(model, parent), model[child]
    if parent in target.parents:
        raise ModelError(f"There is already an arc from '{parent}' to '{child}'.")
    if path := _path(model, child, parent):
        raise ModelError(f"An arc from '{parent}' to '{child}' would close a cycle: {' → '.join([parent, *path])}.")
    _check_room(model, child, target.table.ndim + 1, target.table.size * (len(source.states) - 1))
    return model.with_nodes(reshaping.with_parent(target, source))


def remove_arc(model: Model, parent: str, child: str) -> Model:
    """Remove an arc. The child's table is averaged over the parent's states."""
    if model[parent].name not in model[child].parents:
        raise ModelError(f"There is no arc from '{parent}' to '{child}'.")
    return _changed(model, {child: reshaping.without_parent(model[child], parent)}, Renaming())


def add_state(model: Model, name: str, state: str) -> Model:
    """Add a last state or action. It has probability 0 and copies the one before it, so no value changes yet."""
    return _set_states(model, name, (*_variable(model, name).states, state))


def rename_state(model: Model, name: str, state: str, new_state: str) -> Model:
    node = _variable(model, name)
    states = list(node.states)
    states[node.index(state)] = new_state
    return _changed(model, {name: replace(node, states=tuple(states))}, Renaming(states={(name, state): new_state}))


def reorder_states(model: Model, name: str, states: Sequence[str]) -> Model:
    """List a node's states in another order. Every number stays with its state."""
    node = _variable(model, name)
    if not isinstance(states, list | tuple) or sorted(map(node.index, states)) != list(range(len(node.states))):
        raise ModelError(f"A new order for '{name}' must list each of {listing(node.states)} once.")
    return _set_states(model, name, states)


def remove_state(model: Model, name: str, state: str) -> Model:
    """Remove a state or action. The other states share its probability in their old proportions."""
    node = _variable(model, name)
    states = list(node.states)
    del states[node.index(state)]
    if not states:
        raise ModelError(f"'{state}' is the only state of '{name}'. Delete the node instead.")
    return _set_states(model, name, states)


def free_name(taken: Model | Iterable[str], stem: str) -> str:
    """`stem`, or else the first of `stem 2`, `stem 3`, ... that is not taken."""
    used = taken if isinstance(taken, Model) else set(taken)
    return next(name for i in count(1) if (name := stem if i == 1 else f"{stem} {i}") not in used)


def _set_states(model: Model, name: str, states: Sequence[str]) -> Model:
    node = model[name]
    Node(name, "decision", tuple(states))  # checks the names before any table is built
    touched = [node, *(model[child] for child in model.children[name])]
    cells = sum(other.table.size for other in touched) // len(node.states)
    _check_room(model, name, 0, cells * (len(states) - len(node.states)))
    gone = Renaming(states={(name, state): None for state in node.states if state not in states})
    return _changed(model, {other.name: reshaping.with_states(other, node, states) for other in touched}, gone)


def _changed(model: Model, nodes: Mapping[str, Node], renaming: Renaming) -> Model:
    return rebuilt(model, (nodes.get(node.name, node) for node in model.nodes), renaming)


def _variable(model: Model, name: str) -> Node:
    if model[name].kind == "utility":
        raise ModelError(f"'{name}' is a utility, which has no states and cannot have children.")
    return model[name]


def _by_node(given: Any, what: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise ModelError(f"The {what} must be keyed by node name, not {given!r:.40}.")
    return given


def _check_free(model: Model, name: str) -> None:
    if name in model:
        raise ModelError(f"There is already a node named '{name}'.")


def _check_room(model: Model, name: str, axes: int, more_cells: int) -> None:
    check_size(len(model.nodes), sum(node.table.size for node in model.nodes) + more_cells)
    if axes > MAX_AXES:
        raise ModelError(f"The table of '{name}' would have {axes} axes; the limit is {MAX_AXES}.")


def _path(model: Model, start: str, end: str) -> list[str]:
    """The nodes along some chain of arcs from `start` to `end`, or none if there is no such chain."""
    above = model.ancestors([end])
    path = [start] if start in above else []
    while path and path[-1] != end:
        path.append(max((child for child in model.children[path[-1]] if child in above), key=model.order.__getitem__))
    return path
