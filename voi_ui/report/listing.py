"""The model as a report shows it: a drawing, a list of nodes and every table."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from voi_core.model import layout
from voi_core.model.diagram import Model
from voi_core.model.parts import Node
from voi_ui.figures.marks import shortened
from voi_ui.text import with_unit

MOST_DRAWN = 300
MOST_CELLS = 50_000
"""Entries listed over all the tables. The model file that the report holds has the rest."""
_HALF_HEIGHT, _MARGIN = 19, 12


class Shape(NamedTuple):
    label: str
    kind: str
    chosen: bool
    x: float
    y: float
    half_width: float


@dataclass(frozen=True)
class Drawing:
    """`arcs` are (x, y, x, y) from edge to edge, and `box` is (left, top, width, height)."""

    shapes: list[Shape]
    arcs: list[tuple[float, ...]]
    box: tuple[float, float, float, float]
    half_height: float = _HALF_HEIGHT


def drawing(model: Model, chosen: tuple[str, ...]) -> Drawing | None:
    if len(model.nodes) > MOST_DRAWN:
        return None
    places, shapes = layout.positions(model), {}
    for node in model.nodes:
        label = shortened(node.label or node.name, layout.LONGEST_LABEL)
        kind = "sensor" if node.cost is not None else node.kind
        shapes[node.name] = Shape(label, kind, node.name in chosen, *places[node.name], layout.width(label) / 2)
    pairs = [(shapes[parent], shapes[node.name]) for node in model.nodes for parent in node.parents]
    left, top = min(s.x - s.half_width for s in shapes.values()), min(s.y for s in shapes.values()) - _HALF_HEIGHT
    right, bottom = max(s.x + s.half_width for s in shapes.values()), max(s.y for s in shapes.values()) + _HALF_HEIGHT
    box = (left - _MARGIN, top - _MARGIN, right - left + 2 * _MARGIN, bottom - top + 2 * _MARGIN)
    return Drawing(list(shapes.values()), [(*_edge(a, b), *_edge(b, a)) for a, b in pairs], box)


def _edge(shape: Shape, towards: Shape) -> tuple[float, float]:
    """Where the line to another node leaves this one."""
    dx, dy = towards.x - shape.x, towards.y - shape.y
    across, down = abs(dx) / shape.half_width, abs(dy) / _HALF_HEIGHT
    reach = (max(across, down) if shape.kind in ("decision", "utility") else math.hypot(across, down)) or 1
    return round(shape.x + dx / reach, 1), round(shape.y + dy / reach, 1)


def model_tables(model: Model) -> dict[str, pd.DataFrame]:
    """The nodes, the shared costs, and as many of the nodes' tables as fit."""
    rows = [(n.name, n.kind, ", ".join(n.states), ", ".join(n.parents), n.cost, n.description) for n in model.nodes]
    cost = with_unit("Cost", model.unit)
    tables = {"Nodes": pd.DataFrame(rows, columns=["Node", "Kind", "States", "Parents", cost, "Description"])}
    if model.shared_costs:
        shared = [(part.name, part.cost, ", ".join(part.sensors)) for part in model.shared_costs]
        tables["Shared costs"] = pd.DataFrame(shared, columns=["Name", cost, "Paid once for"])
    room = MOST_CELLS
    for node in model.nodes:
        if 0 < node.table.size <= room:
            room -= node.table.size
            tables[f"{'Utilities' if node.kind == 'utility' else 'Probabilities'} of {node.name}"] = _table(model, node)
    return tables


def _table(model: Model, node: Node) -> pd.DataFrame:
    cells = node.table if node.kind == "chance" else node.table[..., None]
    rows = [
        [*(model[parent].states[i] for parent, i in zip(node.parents, row, strict=True)), *cells[row].tolist()]
        for row in np.ndindex(cells.shape[:-1])
    ]
    return pd.DataFrame(rows, columns=[*node.parents, *(node.states or [with_unit("Utility", model.unit)])])
