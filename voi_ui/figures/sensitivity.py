"""The tornado, one-way curves, two-way maps and the spread over draws."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import plotly.graph_objects as go

from voi_core.analysis.parameters import Parameter
from voi_core.analysis.sensitivity import Curve, Map, Requirement
from voi_core.analysis.tornadoes import Tornado
from voi_core.analysis.uncertain import Uncertainty
from voi_ui.figures import theme
from voi_ui.figures.marks import band, line, note, row_axis, swatch, upright, wrapped
from voi_ui.text import number, percent, plot, with_unit
from voi_ui.whatif.findings import extent, set_name, short_name

MOST_BARS = 12
MOST_SETS = 8
Colouring = Literal["Best set", "Best action", "Net value"]


def tornado_figure(
    found: Tornado, unit: str, measure: Literal["net", "value"] = "net", most: int = MOST_BARS
) -> go.Figure:
    """A pair of bars for each parameter, from the present amount to that at each end of its range."""
    shown = sorted(found.bars, key=lambda bar: -getattr(bar, measure).swing)[:most]
    now, spans, rows = getattr(found, measure), [getattr(bar, measure) for bar in shown], list(range(len(shown)))
    ticks = [
        f"{wrapped(bar.parameter.label, 58)}<br><span style='font-size:11px'>"
        f"{wrapped(f'{extent(bar.parameter)}; {bar.parameter.rule}', 84)}</span>"
        for bar in shown
    ]
    between = {
        "type": "bar",
        "name": "Reached in between",
        "orientation": "h",
        "y": rows,
        "width": 0.08,
        "offset": -0.04,
    }
    between |= {"base": [s.least for s in spans], "x": [s.swing for s in spans], "marker": {"color": theme.NEUTRAL}}
    traces: list[dict[str, Any]] = []
    for end, offset, colour in (("low", -0.3, theme.faded(theme.VALUE, 0.45)), ("high", 0, theme.VALUE)):
        amounts = [getattr(span, end) for span in spans]
        tips = [f"{bar.parameter.label} = {number(getattr(bar.parameter, end), 6)}" for bar in shown]
        traces.append(
            {"type": "bar", "name": f"Parameter {end}", "orientation": "h", "y": rows, "width": 0.3, "offset": offset}
            | {"base": now, "x": [x - now for x in amounts], "marker": {"color": colour}, "hoverinfo": "text"}
            | {
                "hovertext": [
                    f"{wrapped(tip, 70)}<br>gives {number(x, 6)}" for tip, x in zip(tips, amounts, strict=True)
                ]
            }
        )
    return theme.figure(
        [between | {"hoverinfo": "skip"}, *traces],
        x=with_unit("Net value" if measure == "net" else "Value of information", unit),
        height=120 + max(len(shown), 2) * (9 + 18 * max([2, *(tick.count("<br>") + 1 for tick in ticks)])),
        barmode="overlay",
        shapes=[upright(now)],
        annotations=[note(now, f"now {number(now)}")],
        legend={"y": 1, "yref": "container", "yanchor": "top"},
        margin={"t": 55},
        xaxis={"showgrid": True, "zerolinecolor": theme.COST},
        yaxis=row_axis(ticks),
    )


def curve_figure(found: Curve, unit: str, actions: Sequence[str], rivals: bool = True) -> go.Figure:
    """The set's value and net value, over bands in the colour of the best action without sensors."""
    varied = found.parameter
    lines = [("Value", found.value, theme.VALUE, "solid"), ("Net value", found.net, theme.COST, "solid")]
    lines += [("Net value of the best set", found.best_net, theme.NEUTRAL, "dot")] if rivals else []
    traces = [line(name, found.points, ys, colour, dash) for name, ys, colour, dash in lines]
    edges = [varied.low, *(c.at for c in found.break_evens if c.what == "action"), varied.high]
    turns = [c for c in found.break_evens if c.what == "action"]
    best = [str(turns[0].below), *(str(c.above) for c in turns)] if turns else [max(found.actions)]
    colours = theme.action_colours(dict.fromkeys([*actions, *best]))
    bands = [
        band(*ends, theme.faded(colours[action], 0.16)) for ends, action in zip(pairwise(edges), best, strict=True)
    ]
    traces += [
        swatch(f"Without sensors: {action}", theme.faded(colours[action], 0.5)) for action in dict.fromkeys(best)
    ]
    drawn = theme.figure(traces, y=with_unit("Value", unit), height=420, shapes=bands, hovermode="x unified")
    return drawn.update_xaxes(axis(varied, unit), range=on_axis(varied, [varied.low, varied.high]))


def mark_now(drawn: go.Figure, varied: Parameter) -> go.Figure:
    if varied.low <= varied.base <= varied.high:
        drawn.add_shape(upright(varied.base))
        drawn.add_annotation(note(on_axis(varied, [varied.base])[0], "now"), yanchor="top", xanchor="left")
    return drawn


def map_figure(found: Map, unit: str, actions: Sequence[str], colouring: Colouring = "Best set") -> go.Figure:
    names = [short_name(sensors, found.sets[0], "The first") for sensors in found.sets]
    names[:1] = [set_name(sensors, 8) for sensors in found.sets[:1]]
    tips = [[wrapped(set_name(None if i < 0 else found.sets[i]), 60) for i in row] for row in found.best]
    hover = "x %{x:.4~g}, y %{y:.4~g}<br>Best set: %{text}<br>Net value of the set under study: %{customdata:.4~g}"
    cells: dict[str, Any] = {"type": "heatmap", "x": found.xs, "y": found.ys, "text": tips, "customdata": found.net}
    cells |= {"hovertemplate": hover + "<extra></extra>", "hoverongaps": False}
    if colouring == "Net value":
        bar = {"title": {"text": plot(with_unit("Net value", unit)), "side": "right"}}
        traces = [cells | {"z": found.net, "colorscale": theme.SEQUENTIAL, "colorbar": bar}]
    elif colouring == "Best set":
        colours = [theme.colour(i) if sensors else theme.NEUTRAL for i, sensors in enumerate(found.sets[:MOST_SETS])]
        if len(names) > MOST_SETS:
            names[MOST_SETS:], colours = (
                [f"{len(names) - MOST_SETS} other sets"],
                [*colours, theme.colour(MOST_SETS + 1)],
            )
        traces = _regions(cells, np.minimum(found.best, MOST_SETS), list(zip(names, colours, strict=True)))
    else:
        palette = theme.action_colours(dict.fromkeys([*actions, *found.actions.flat]))
        present = [action for action in palette if action and (found.actions == action).any()]
        codes = np.array([[present.index(action) if action else -1 for action in row] for row in found.actions])
        traces = _regions(cells, codes, [(action, palette[action]) for action in present])
    dot = {"symbol": "circle", "size": 12, "color": "white", "line": {"width": 3, "color": "black"}}
    now = {"type": "scatter", "name": "Now", "mode": "markers", "x": [found.x.base], "y": [found.y.base], "marker": dot}
    side = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"} if colouring != "Net value" else {}
    drawn = theme.figure([*traces, now], height=500, legend=side, showlegend=True)
    drawn.update_xaxes(axis(found.x, unit), range=on_axis(found.x, found.xs[[0, -1]]))
    return drawn.update_yaxes(axis(found.y, unit), range=on_axis(found.y, found.ys[[0, -1]]))


def requirement_figure(found: Requirement, unit: str) -> go.Figure:
    """The most that the sensor may cost at each accuracy. It pays anywhere under the curve."""
    worth = line("It pays under this curve", found.accuracies, found.worths, theme.VALUE)
    cost = line("Its cost", found.accuracies[[0, -1]], [found.cost] * 2, theme.COST, "dash")
    marker = {"symbol": "diamond", "size": 13, "color": theme.COST}
    now = go.Scatter(
        name="Now", mode="markers", x=[found.accuracy.base], y=[found.cost], marker=marker, cliponaxis=False
    )
    traces = [worth | {"fill": "tozeroy", "fillcolor": theme.faded(theme.VALUE)}, cost, now]
    x = f"Accuracy of {found.sensor}: the chance of the right reading"
    return theme.figure(traces, x, with_unit("Cost", unit), 400, xaxis={"tickformat": ".3~%"})


def draws_figure(found: Uncertainty, unit: str) -> go.Figure:
    values = found.values[~np.isnan(found.values)]
    counts, edges = np.histogram(values, 40 if np.ptp(values) > 1e-9 * values.max() else 1)
    bars = {
        "type": "bar",
        "x": (edges[:-1] + edges[1:]) / 2,
        "y": counts / len(values),
        "marker": {"color": theme.VALUE},
    }
    return theme.figure(
        [bars | {"hovertemplate": "%{x:.4~g}: %{y:.1%}<extra></extra>"}],
        with_unit("Value of information", unit),
        "Share of draws",
        bargap=0.05,
        shapes=[upright(found.value)],
        annotations=[note(found.value, "model as it is")],
        yaxis={"tickformat": ".0%"},
    )


def wins_figure(found: Uncertainty) -> go.Figure:
    shown = sorted((c for c in found.contenders if c.wins), key=lambda contender: -contender.wins)[:MOST_SETS]
    labels = [set_name(shown[0].sensors, 8), *(short_name(c.sensors, shown[0].sensors, "The first") for c in shown[1:])]
    return _shares(labels, [contender.wins for contender in shown], "Share of draws in which the set is the best")


def membership_figure(found: Uncertainty) -> go.Figure:
    shown = dict(list(found.sensors.items())[:MOST_BARS])
    return _shares(list(shown), list(shown.values()), "Share of draws in the best set").update_layout(height=360)


def _shares(labels: Sequence[str], shares: Sequence[float], title: str) -> go.Figure:
    rows = list(range(len(labels)))
    texts = [percent(share) for share in shares]
    bars = go.Bar(orientation="h", y=rows, x=shares, text=texts, marker_color=theme.VALUE, width=0.6, hoverinfo="skip")
    return theme.figure(
        [bars],
        title,
        height=100 + 40 * max(len(rows), 2),
        xaxis={"tickformat": ".0%"},
        yaxis=row_axis([wrapped(label, 64) + " " for label in labels], 2),
    )


def axis(varied: Parameter, unit: str) -> dict[str, Any]:
    money = varied.kind in ("utility", "cost", "risk")
    title = (f"{varied.label}, in {unit}" if unit else varied.label) if money else f"{varied.label}; {varied.rule}"
    scale = {"type": "log", "dtick": "D2", "minorloglabels": "complete"} if varied.kind == "risk" else {}
    return {"title": {"text": wrapped(title, 76)}} | scale


def on_axis(varied: Parameter, values: Iterable[float]) -> list[float]:
    """Plotly wants the places of ranges and notes on a logarithmic axis as logarithms."""
    return [float(np.log10(x) if varied.kind == "risk" else x) for x in values]


def _regions(cells: dict[str, Any], codes: np.ndarray, legend: Sequence[tuple[str, str]]) -> list[dict[str, Any]]:
    steps = [((i + end) / len(legend), colour) for i, (_, colour) in enumerate(legend) for end in (0, 1)]
    scale = {"zmin": -0.5, "zmax": len(legend) - 0.5, "colorscale": steps or None, "showscale": False}
    return [cells | scale | {"z": np.where(codes < 0, np.nan, codes)}, *(swatch(*entry) for entry in legend)]
