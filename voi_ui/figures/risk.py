"""Payoff distributions, the buying price against risk tolerance, and scenarios side by side."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from voi_core.analysis.risk import Prices, RiskProfile
from voi_core.analysis.scenarios import ScenarioComparison
from voi_ui.figures import theme
from voi_ui.figures.marks import line, row_axis, wrapped
from voi_ui.figures.sensitivity import curve_figure
from voi_ui.text import number, with_unit

_NAMES = ("Without sensors", "With the set, after its cost")
_COLOURS = (theme.NEUTRAL, theme.VALUE)
_MOST_STEMS, _MOST_STEPS = 60, 1000


def payoff_figure(found: RiskProfile, unit: str) -> go.Figure:
    """A stem for each possible total or, when there are many, for each narrow band of them."""
    parts = found.without, found.informed
    edges = np.histogram_bin_edges(np.concatenate([part.totals for part in parts]), _MOST_STEMS // 2)
    traces = []
    for part, name, colour, symbol in zip(parts, _NAMES, _COLOURS, ("square", "circle"), strict=True):
        totals, chances = part.totals, part.chances
        if max(len(other.totals) for other in parts) > _MOST_STEMS:
            totals, chances = (edges[:-1] + edges[1:]) / 2, np.histogram(totals, edges, weights=chances)[0]
        stems = {"array": 0 * chances, "arrayminus": chances, "symmetric": False, "width": 0, "color": colour}
        traces.append(
            {"type": "scatter", "mode": "markers", "name": name, "x": totals, "y": chances, "error_y": stems}
            | {"marker": {"color": colour, "size": 9, "symbol": symbol}, "hovertemplate": "%{x:,.6~g}: %{y:.3~%}"}
        )
    axis = {"tickformat": ".0%", "rangemode": "tozero"}
    return theme.figure(traces, with_unit("Total payoff", unit), "Chance", yaxis=axis, xaxis={"zeroline": False})


def cumulative_figure(found: RiskProfile, unit: str) -> go.Figure:
    parts = found.without, found.informed
    least, most = min(part.totals[0] for part in parts), max(part.totals[-1] for part in parts)
    margin, traces = (most - least) / 20 or 1, []
    for part, name, colour in zip(parts, _NAMES, _COLOURS, strict=True):
        below = part.chances.cumsum()
        steps = np.unique((below * _MOST_STEPS).round(), return_index=True)[1]
        xs, ys = [least - margin, *part.totals[steps], most + margin], [0, *below[steps], 1]
        traces.append(line(name, xs, ys, colour) | {"line_shape": "hv", "yhoverformat": ".3~%"})
    title = "Chance of this much or less"
    return theme.figure(
        traces, with_unit("Total payoff", unit), title, yaxis={"tickformat": ".0%"}, xaxis={"zeroline": False}
    )


def price_figure(found: Prices, unit: str, actions: Sequence[str]) -> go.Figure:
    curve = found.curve
    drawn = curve_figure(curve, unit, actions, rivals=False)
    drawn.update_traces({"name": "Buying price"}, {"name": "Value"})
    drawn.update_traces({"name": "Cost", "y": curve.value - curve.net}, {"name": "Net value"})
    drawn.add_trace(
        line("Price if neutral to risk", curve.points, [found.neutral] * len(curve.points), theme.NEUTRAL, "dot")
    )
    return drawn.update_yaxes(title_text=wrapped(with_unit("Price", unit), 40), rangemode="tozero")


def scenario_figure(found: ScenarioComparison, unit: str) -> go.Figure:
    shown = [(result, result.value) for result in found.results if result.value is not None]
    rows = list(range(len(shown)))
    series = [
        ("The set under study", [value.net for _, value in shown], theme.VALUE),
        ("That scenario's best set", [result.best_net for result, _ in shown], theme.NEUTRAL),
    ]
    traces = [
        {"type": "bar", "orientation": "h", "name": name, "y": rows, "x": nets, "marker": {"color": colour}}
        | {"text": [number(net) for net in nets], "textposition": "outside", "cliponaxis": False, "hoverinfo": "skip"}
        for name, nets, colour in series
    ]
    axis = row_axis([wrapped(result.name, 32) + " " for result, _ in shown])
    return theme.figure(traces, with_unit("Net value", unit), height=110 + 56 * len(rows), yaxis=axis, margin={"r": 50})
