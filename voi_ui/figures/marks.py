"""The pieces that several figures are made of, as Plotly's plain dictionaries."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from voi_ui.figures import theme
from voi_ui.text import plot

_DASHED = {"color": theme.NEUTRAL, "width": 1.5, "dash": "dash"}


def shortened(text: str, letters: int) -> str:
    """Not escaped."""
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def wrapped(text: str, width: int) -> str:
    """Escaped, on up to three lines."""
    return "<br>".join(map(plot, textwrap.wrap(text, width, max_lines=3, placeholder=" …")))


def line(name: str, xs: Iterable[float], ys: Iterable[float], colour: str, dash: str = "solid") -> dict[str, Any]:
    style = {"color": colour, "dash": dash, "width": 2.5}
    return {"type": "scatter", "mode": "lines", "name": name, "x": xs, "y": ys, "line": style, "yhoverformat": ",.5~g"}


def swatch(name: str, colour: str) -> dict[str, Any]:
    """An entry of the legend with nothing drawn."""
    marker = {"symbol": "square", "size": 14, "color": colour}
    return {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "name": wrapped(name, 44), "marker": marker}


def upright(x: float, style: Mapping[str, object] = _DASHED) -> dict[str, Any]:
    """A line across the whole height."""
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": style}


def band(low: float, high: float, fill: str) -> dict[str, Any]:
    """A strip across the whole height, behind the traces."""
    place = {"x0": low, "x1": high, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    return {"type": "rect", "fillcolor": fill, "line": {"width": 0}} | place


def note(x: float, text: str) -> dict[str, Any]:
    return {"x": x, "yref": "paper", "y": 1, "yanchor": "bottom", "text": plot(text), "showarrow": False}


def row_axis(ticks: Sequence[str], least: int = 0) -> dict[str, Any]:
    """The y axis of bars drawn at 0, 1, ... from the top, with room for at `least` so many. `ticks` come escaped."""
    labels = {"tickvals": list(range(len(ticks))), "ticktext": ticks}
    return labels | {"range": [max(len(ticks), least) - 0.5, -0.5], "showgrid": False, "zeroline": False}
