"""Changes to a probability table that keep every row summing to 1."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from voi_core.model.diagram import ROUND_OFF, Model
from voi_core.model.parts import Array, Node


def rebalanced(table: Array, fixed: NDArray[np.bool_]) -> Array:
    """Scale the cells outside `fixed` so that each row, the last axis, sums to 1 again.

    They keep their proportions, or share equally if all were 0. A row whose fixed cells exceed 1 becomes NaN.
    """
    free = np.where(fixed, 0.0, table)
    free = np.where(free.sum(-1, keepdims=True) > 0, free, ~fixed)
    total = free.sum(-1, keepdims=True)
    left = 1 - np.where(fixed, table, 0.0).sum(-1, keepdims=True)
    rows = np.where(fixed, table, free * (np.maximum(left, 0) / np.where(total > 0, total, 1)))
    return np.where(left < -ROUND_OFF, np.nan, rows)


def useless(table: Array) -> Array:
    """The sensor that says nothing: every row is the mean row."""
    return np.broadcast_to(table.reshape(-1, table.shape[-1]).mean(0), table.shape)


def perfect(table: Array) -> Array:
    """The sensor that never errs: each row is sure to give its right reading.

    A row's right reading is the one that points to it most strongly. No two rows share one if there are enough.
    """
    rows = table.reshape(-1, table.shape[-1])
    strength = rows / np.maximum(rows.sum(0), np.finfo(float).tiny)
    right = strength.argmax(1)
    if len(rows) <= rows.shape[1]:
        for _ in rows:
            row, reading = np.unravel_index(strength.argmax(), strength.shape)
            right[row] = reading
            strength[row], strength[:, reading] = -1, -1
    sure = np.zeros_like(rows)
    sure[np.arange(len(rows)), right] = 1
    return sure.reshape(table.shape)


def has_effects(model: Model, name: str) -> bool:
    """Whether a chance or utility node depends on this one, so that changing its table would change the world."""
    return any(model[child].kind != "decision" for child in model.children[name])


def with_readings(model: Model, sensors: Iterable[str]) -> tuple[Model, dict[str, str]]:
    """An equivalent model in which these sensors can be made noisy without changing anything else.

    A sensor with effects becomes an exact reading of a new node that takes over its table and its effects. The second
    result names the new node of each such sensor.
    """
    actual = {}
    for name in sensors:
        if has_effects(model, name):
            actual[name] = f"{name} (actual)"
            while actual[name] in model:
                actual[name] += "'"
    if not actual:
        return model, actual
    nodes: list[Node] = []
    for node in model.nodes:
        if node.kind != "decision" and not actual.keys().isdisjoint(node.parents):
            node = replace(node, parents=tuple(actual.get(parent, parent) for parent in node.parents))
        if node.name in actual:
            nodes.append(replace(node, name=actual[node.name], cost=None, label=""))
            node = replace(node, parents=(actual[node.name],), table=np.eye(len(node.states)), counts=None)
        nodes.append(node)
    return replace(model, nodes=tuple(nodes), scenarios=()), actual
