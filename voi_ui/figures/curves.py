"""Plain line charts for the lessons."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from voi_ui.figures import theme


def curves(table: pd.DataFrame, colours: Mapping[str, str], x: str, y: str, here: float) -> go.Figure:
    """A line for each column against the index, and an upright one at the reader's own setting."""
    lines = [
        go.Scatter(x=table.index, y=table[name], name=name, mode="lines", line={"color": colours[name], "width": 3})
        for name in table
    ]
    upright = {"type": "line", "x0": here, "x1": here, "yref": "paper", "y0": 0, "y1": 1}
    mark = upright | {"line": {"color": theme.NEUTRAL, "dash": "dot"}}
    return theme.figure(lines, x, y, 380, shapes=[mark], yaxis_rangemode="tozero")
