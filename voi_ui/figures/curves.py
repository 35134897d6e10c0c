"""Plain line charts for the lessons."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from voi_ui.figures import marks, theme


def curves(table: pd.DataFrame, colours: Mapping[str, str], x: str, y: str, here: float) -> go.Figure:
    """A line for each column against the index, and an upright one at the reader's own setting."""
    lines = [marks.line(name, table.index, table[name], colours[name]) for name in table]
    return theme.figure(lines, x, y, 380, shapes=[marks.upright(here)], yaxis_rangemode="tozero")
