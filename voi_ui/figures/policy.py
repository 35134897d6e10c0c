"""The decision tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import plotly.graph_objects as go

from voi_core.model.diagram import Model
from voi_core.multistage.trees import Branch
from voi_ui.figures import theme
from voi_ui.figures.marks import shortened
from voi_ui.text import amount, number, percent, plot, with_unit

_ROW = 42
_CLEAR = 0.08
"""The share of a row between a line and its text."""
_FORK = 0.14
"""The share of a column over which branches fan out."""


@dataclass(frozen=True)
class _Placed:
    """A branch that ends at (depth, y). It is `followed` if the policy can get there."""

    branch: Branch
    depth: int
    y: float
    followed: bool
    below: tuple["_Placed", ...]

    def all(self) -> Iterator["_Placed"]:
        yield self
        for child in self.below:
            yield from child.all()


def _placed(branch: Branch, depth: int, followed: bool, rows: Iterator[int]) -> _Placed:
    below = tuple(_placed(child, depth + 1, followed and child.chosen, rows) for child in branch.branches)
    return _Placed(branch, depth, (below[0].y + below[-1].y) / 2 if below else next(rows), followed, below)


def tree_figure(tree: Branch, model: Model) -> go.Figure:
    """Squares are decisions and circles observations. The policy's actions are thick, in their own colours."""
    points = list(_placed(tree, 0, True, count()).all())
    columns = {point.depth - 1: point.branch.node for point in points[1:]}
    letters = max(110 // len(columns) - 12, 8)
    traces = [_line(point, child, model) for point in points for child in point.below]
    inner, ends = [p for p in points if p.below], [p for p in points if not p.below]
    traces += [
        _texts([(p.depth - 1 + _FORK, p.y - _CLEAR, _label(p.branch, letters)) for p in points[1:]], "top right"),
        _texts([(p.depth - 0.04, p.y + _CLEAR, number(p.branch.value)) for p in inner], "bottom left"),
        _texts([(p.depth + 0.06, p.y, number(p.branch.value)) for p in ends], "middle right"),
        _markers(points, model),
    ]
    titles = [*(shortened(name, letters + 8) for name in columns.values()), with_unit("Worth", model.unit)]
    heads = {"tickvals": list(range(len(titles))), "ticktext": [f"<b>{plot(title)}</b>" for title in titles]}
    return theme.figure(
        traces,
        height=_ROW * tree.leaves + 70,
        showlegend=False,
        dragmode=False,
        xaxis=heads | {"side": "top", "showgrid": False, "zeroline": False, "range": [-0.4, len(columns) * 1.06 + 0.2]},
        yaxis={"visible": False, "range": [tree.leaves - 0.5, -0.8]},
    )


def _line(start: _Placed, end: _Placed, model: Model) -> go.Scatter:
    branch, taken = end.branch, end.followed and end.branch.probability is None
    colour = theme.action_colours(model[branch.node].states)[branch.state] if taken else theme.NEUTRAL
    width = 4 if taken else 2 if end.followed else 1
    return go.Scatter(
        x=[start.depth, start.depth + _FORK, end.depth],
        y=[start.y, end.y, end.y],
        mode="lines",
        line={"color": colour, "width": width, "dash": "solid" if branch.chosen else "dot"},
        hoverinfo="skip",
    )


def _texts(labels: list[tuple[float, float, str]], position: str) -> go.Scatter:
    return go.Scatter(
        x=[x for x, _, _ in labels],
        y=[y for _, y, _ in labels],
        text=[plot(text) for _, _, text in labels],
        mode="text",
        textposition=position,
        cliponaxis=False,
        hoverinfo="skip",
    )


def _markers(points: list[_Placed], model: Model) -> go.Scatter:
    def symbol(point: _Placed) -> str:
        if not point.below:
            return "triangle-left"
        return "square" if point.below[0].branch.probability is None else "circle"

    def hover(branch: Branch) -> str:
        where = f"After {branch.node} = {branch.state}" if branch.node else "At the start"
        return plot(f"{where}: {amount(branch.value, model.unit, 7)}")

    return go.Scatter(
        x=[point.depth for point in points],
        y=[point.y for point in points],
        mode="markers",
        marker={"symbol": list(map(symbol, points)), "size": 13, "color": theme.NEUTRAL},
        hovertext=[hover(point.branch) for point in points],
        hoverinfo="text",
    )


def _label(branch: Branch, letters: int) -> str:
    state = shortened(branch.state, letters)
    return state if branch.probability is None else f"{state} · {percent(branch.probability)}"
