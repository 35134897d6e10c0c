"""How one node's table and counts change when an axis comes, goes or changes its states."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voi_core.model.parts import Array, Node


def with_parent(node: Node, parent: Node) -> Node:
    """Every state of the new, last parent starts from the old table. The cases behind it are shared evenly."""
    parents, size = (*node.parents, parent.name), len(parent.states)
    if node.kind == "decision":
        return replace(node, parents=parents)

    def spread(array: Array) -> Array:
        return np.stack([array] * size, len(node.parents))

    counts = None if node.counts is None else spread(node.counts / size)
    return replace(node, parents=parents, table=spread(node.table), counts=counts)


def without_parent(node: Node, parent: str) -> Node:
    """The table is averaged over the parent's states, in proportion to the cases behind them if there are counts."""
    parents, axis = tuple(name for name in node.parents if name != parent), node.parents.index(parent)
    if node.kind == "decision":
        return replace(node, parents=parents)
    cases = np.ones(node.table.shape) if node.counts is None else node.counts.sum(-1, keepdims=True)
    weights = np.moveaxis(normalised(np.moveaxis(cases, axis, -1)), -1, axis)
    # Averaging the differences from the first slice gives equal slices back exactly.
    first = node.table.take([0], axis)
    table = (first + (weights * (node.table - first)).sum(axis, keepdims=True)).squeeze(axis)
    counts = None if node.counts is None else node.counts.sum(axis)
    return replace(node, parents=parents, table=table.clip(0) if node.kind == "chance" else table, counts=counts)


def with_states(node: Node, changed: Node, states: Sequence[str]) -> Node:
    """`node`, which is `changed` or a child of it, once `changed` has these states, matched to the old ones by name.

    A new state has probability 0 and, as a parent's state, copies the last old one. A row that loses a state shares
    that state's probability among the others.
    """
    own = node.name == changed.name
    if node.kind == "decision":
        return replace(node, states=tuple(states)) if own else node
    axis, old = node.scope.index(changed.name), {state: i for i, state in enumerate(changed.states)}
    sources = [old.get(state, -1) for state in states]
    new = (slice(None),) * axis + (np.equal(sources, -1),)
    table = node.table.take(sources, axis)
    counts = None if node.counts is None else node.counts.take(sources, axis)
    if own:
        table[new] = 0
    if counts is not None:
        counts[new] = table[new]
    if own and not old.keys() <= set(states):
        table = normalised(table)
    return replace(node, states=tuple(states) if own else node.states, table=table, counts=counts)


def normalised(rows: Array) -> Array:
    """Rows scaled to sum to 1. A row of zeros becomes uniform."""
    filled = np.where(rows.any(-1, keepdims=True), rows, 1.0)
    return filled / filled.sum(-1, keepdims=True)
