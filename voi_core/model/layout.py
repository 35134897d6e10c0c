"""Automatic layout: parents above children, in rows ordered to keep arcs short.

This is Sugiyama's scheme without dummy nodes, so the work grows with the number of arcs, not with their length.
"""

import math
from collections.abc import Iterable
from statistics import fmean

from voi_core.model.diagram import Model

Point = tuple[float, float]

ROW_GAP = 84.0
COLUMN_GAP = 24.0
SWEEPS = 4
LETTER_WIDTH = 7.6
LONGEST_LABEL = 26
"""The canvas cuts a name short after this many letters."""


def positions(model: Model) -> dict[str, Point]:
    """A place for every node: its own if it has one, else in a row below the others or, if none has, by `layered`."""
    placed = {node.name: node.position for node in model.nodes if node.position is not None}
    if len(placed) == len(model.nodes):
        return placed
    if not placed:
        return layered(model)
    loose = {name: at for name, at in layered(model).items() if name not in placed}
    levels = {y: level for level, y in enumerate(sorted({y for _, y in loose.values()}), 1)}
    shift = fmean(x for x, _ in placed.values()) - fmean(x for x, _ in loose.values())
    bottom = max(y for _, y in placed.values())
    return placed | {name: (round(x + shift), bottom + ROW_GAP * levels[y]) for name, (x, y) in loose.items()}


def layered(model: Model) -> dict[str, Point]:
    """A fresh place for every node, with all arcs pointing down and no two nodes overlapping."""
    rows = _rows(model)
    widths = {node.name: width(node.label or node.name) + COLUMN_GAP for node in model.nodes}
    x: dict[str, float] = {}
    for row in rows:
        x |= _spaced(dict.fromkeys(row, 0.0), widths)
    for sweep in range(2 * SWEEPS + 1):
        upwards = sweep % 2 == 1
        for row in reversed(rows) if upwards else rows:
            pulls = {name: model.children[name] if upwards else model[name].parents for name in row}
            x |= _spaced({name: fmean([x[other] for other in pulls[name] or [name]]) for name in row}, widths)
    return {name: (float(round(x[name])), level * ROW_GAP) for level, row in enumerate(rows) for name in row}


def width(label: str) -> float:
    """About how wide the canvas draws a node."""
    return 40 + LETTER_WIDTH * min(max(len(label), 4), LONGEST_LABEL)


def _rows(model: Model) -> list[list[str]]:
    """Each node one layer below its lowest parent, a root just above its highest child. Long layers are folded."""
    depth: dict[str, int] = {}
    for name in model.order:
        depth[name] = 1 + max((depth[parent] for parent in model[name].parents), default=-1)
    for node in model.nodes:
        if not node.parents:
            depth[node.name] = min((depth[child] for child in model.children[node.name]), default=1) - 1
    layers: dict[int, list[str]] = {}
    for node in model.nodes:
        layers.setdefault(depth[node.name], []).append(node.name)
    longest = max(6, round(1.6 * math.sqrt(len(model.nodes))))
    return [row for _, layer in sorted(layers.items()) for row in _folded(model, layer, longest)]


def _folded(model: Model, layer: list[str], longest: int) -> Iterable[list[str]]:
    """A layer as rows of at most `longest`, with the nodes that have children lowest, nearest to them."""
    layer = sorted(layer, key=lambda name: bool(model.children[name]))
    size = math.ceil(len(layer) / math.ceil(len(layer) / longest))
    return (layer[start : start + size] for start in range(0, len(layer), size))


def _spaced(wanted: dict[str, float], widths: dict[str, float]) -> dict[str, float]:
    """The centres nearest to those wanted, in least squares, at which the nodes of a row do not overlap.

    Taking away each node's offset in a tightly packed row leaves an isotonic regression: pool adjacent violators.
    """
    row = sorted(wanted, key=wanted.__getitem__)
    offsets, edge = [], 0.0
    pools: list[tuple[float, int]] = []
    for name in row:
        offsets.append(edge + widths[name] / 2)
        edge += widths[name]
        total, size = wanted[name] - offsets[-1], 1
        while pools and pools[-1][0] / pools[-1][1] > total / size:
            earlier = pools.pop()
            total, size = total + earlier[0], size + earlier[1]
        pools.append((total, size))
    shifts = (total / size for total, size in pools for _ in range(size))
    return {name: shift + offset for name, shift, offset in zip(row, shifts, offsets, strict=True)}
