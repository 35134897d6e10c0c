"""What each sensor is worth alone, beside its cost."""

from collections.abc import Sequence

import plotly.graph_objects as go

from voi_core.value.result import Value
from voi_ui.figures import marks, theme
from voi_ui.text import names, number, plot, with_unit

MOST_BARS = 12


def sensor_bars(values: Sequence[Value], unit: str, most: int = MOST_BARS) -> go.Figure:
    """A bar for the value of each set and a mark for its cost, for the `most` that pay best or come nearest."""
    shown = sorted(values, key=lambda value: (-max(value.net, 0), -value.value, value.cost))[:most]
    shown.sort(key=lambda value: -value.value)
    rows = list(range(len(shown)))
    labels = [plot(names(value.sensors, 3)) for value in shown]
    common = {"y": rows, "hovertext": labels, "hovertemplate": "%{hovertext}: %{x:,.6~g}"}
    bars = {
        "type": "bar",
        "name": "Value",
        "orientation": "h",
        "x": [value.value for value in shown],
        "marker": {"color": theme.VALUE},
        "width": 0.6,
    }
    if any(value.lower < value.upper for value in shown):
        above, below = [v.upper - v.value for v in shown], [v.value - v.lower for v in shown]
        bars["error_x"] = {"array": above, "arrayminus": below, "color": theme.NEUTRAL}
    costs = {
        "type": "scatter",
        "name": "Cost",
        "mode": "markers",
        "x": [value.cost for value in shown],
        "marker": {"symbol": "diamond", "size": 11, "color": theme.COST, "line": {"width": 1, "color": "white"}},
        "cliponaxis": False,
    }
    ticks = [f"{label}: <b>{_figure(value)}</b> " for label, value in zip(labels, shown, strict=True)]
    return theme.figure(
        [bars | common, costs | common],
        x=with_unit("Value of information and cost", unit),
        height=110 + 27 * max(len(shown), 2),
        xaxis={"rangemode": "tozero", "showgrid": True},
        yaxis=marks.row_axis(ticks),
    )


def _figure(value: Value) -> str:
    """The value, or its interval if that is wide."""
    wide = value.upper - value.lower > 0.1 * value.upper
    return f"{number(value.lower, 3)} to {number(value.upper, 3)}" if wide else number(value.value, 3)
