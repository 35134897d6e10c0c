"""Figures for choosing sensors: the frontier, what each sensor adds, pairs, beliefs and the tree of a plan."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from voi_core.analysis.explanation import Explanation, Interactions
from voi_core.selection.adaptive.steps import Step
from voi_core.selection.frontier import Frontier
from voi_core.value.result import Value
from voi_ui import advice
from voi_ui.figures import theme
from voi_ui.figures.marks import shortened
from voi_ui.text import assignments, names, percent, plot, with_unit

MOST_BARS = 15
MOST_STEPS = 20
_LONGEST_LABEL = 26


def frontier_figure(
    frontier: Frontier, unit: str, chosen: Value | None = None, budget: float | None = None, *, counting: bool = False
) -> go.Figure:
    """Value against cost, or against the number of sensors. The points are the first trace, `chosen` the second."""

    def marks(values: Sequence[Value]) -> dict[str, Any]:
        return {
            "type": "scatter",
            "x": [len(value.sensors) if counting else value.cost for value in values],
            "y": [value.value for value in values],
            "hovertext": [plot(names(value.sensors, empty="No sensor")) for value in values],
            "hovertemplate": "%{hovertext}<br>Value %{y:,.4~g} for %{x:,.4~g}<extra></extra>",
            "unselected": {"marker": {"opacity": 1}},
            "cliponaxis": False,
        }

    points = marks(frontier.points) | {
        "name": "Best for its cost" if frontier.proven else "Best found for its cost",
        "mode": "lines+markers",
        "line": {"shape": "hv" if frontier.proven else "linear", "color": theme.faded(theme.VALUE, 0.5)},
        "marker": {"size": 9 if len(frontier.points) < 50 else 7, "color": theme.VALUE},
    }
    star = {"symbol": "star", "size": 19, "color": theme.colour(1), "line": {"width": 1, "color": "white"}}
    traces = [points, marks([chosen] if chosen else []) | {"name": "Recommended", "mode": "markers", "marker": star}]
    if not counting and (even := min(frontier.evpi, max(points["x"]))):
        traces.append(
            {"type": "scatter", "name": "Value = cost", "mode": "lines", "x": [0, even], "y": [0, even]}
            | {"line": {"color": theme.COST, "dash": "dot", "width": 1.5}, "hoverinfo": "skip"}
        )
    x = "Number of sensors" if counting else with_unit("Cost", unit)
    figure = theme.figure(traces, x, with_unit("Value of information", unit), 380, dragmode=False)
    rule = {"line": {"color": theme.NEUTRAL, "dash": "dash", "width": 1}, "annotation_font_color": theme.NEUTRAL}
    figure.add_hline(frontier.evpi, annotation_text="EVPI", annotation_position="bottom left", **rule)
    if budget is not None:
        figure.add_vline(budget, annotation_text="Budget", annotation_position="bottom right", **rule)
    return figure.update_yaxes(range=[0, 1.04 * frontier.evpi or 1])


def contributions_figure(explanation: Explanation, unit: str) -> go.Figure:
    """What each sensor is worth alone and what it adds to the others, beside its cost. The largest come first."""
    parts = sorted(explanation.contributions, key=lambda part: -np.nan_to_num(part.added))[:MOST_BARS]
    rows = {"y": [plot(part.sensor) for part in parts], "hovertemplate": "%{y}: %{x:,.4~g}"}
    bar = rows | {"type": "bar", "orientation": "h"}
    diamond = {"symbol": "diamond", "size": 11, "color": theme.COST, "line": {"width": 1, "color": "white"}}
    traces = [
        bar | {"name": "Added to the others", "x": [part.added for part in parts], "marker": {"color": theme.VALUE}},
        bar | {"name": "Alone", "x": [part.alone for part in parts], "marker": {"color": theme.NEUTRAL}},
        rows | {"type": "scatter", "mode": "markers", "name": "Cost", "x": [p.cost for p in parts], "marker": diamond},
    ]
    return _by_row(traces, with_unit("Value of information and cost", unit), len(parts))


def belief_figure(now: Mapping[str, float], start: Mapping[str, float]) -> go.Figure:
    """The chance of the likeliest states of the hypothesis, now and, if `start` has them, before any reading."""
    likeliest = set(sorted(now, key=now.__getitem__)[-MOST_BARS:])
    states = [state for state in start if state in likeliest or len(start) <= MOST_BARS] or [
        *filter(likeliest.__contains__, now)
    ]
    traces = [
        {"type": "bar", "orientation": "h", "name": name, "marker": {"color": colour}}
        | {"y": [plot(state) for state in states], "x": [belief.get(state, 0.0) for state in states]}
        | {"texttemplate": "%{x:.3~p}", "textposition": "outside", "hovertemplate": "%{y}: %{x:.4~p}"}
        for name, belief, colour in (("Now", now, theme.VALUE), ("Before any reading", start, theme.NEUTRAL))
        if belief
    ]
    return _by_row(traces, "Probability", len(states)).update_xaxes(range=[0, 1.12], tickformat=".0%", dtick=0.25)


def interactions_figure(found: Interactions, unit: str) -> go.Figure:
    """Each pair's joint value less its two single values."""
    labels = [plot(name) for name in found.sensors]
    synergy = np.where(np.eye(len(labels), dtype=bool), np.nan, found.synergy)
    reach = float(np.abs(np.nan_to_num(synergy)).max(initial=0)) or 1.0
    cells = {
        "type": "heatmap",
        "x": labels,
        "y": labels,
        "z": synergy,
        "zmin": -reach,
        "zmax": reach,
        "xgap": 1,
        "ygap": 1,
        "colorscale": [[0, theme.COST], [0.5, theme.faded(theme.NEUTRAL, 0.1)], [1, theme.VALUE]],
        "colorbar": {"title": {"text": plot(with_unit("← repeat · help →", unit)), "side": "right"}},
        "hovertemplate": "%{y} with %{x}: %{z:+,.4~g}<extra></extra>",
        "hoverongaps": False,
    }
    axis = {"type": "category", "showgrid": False, "dtick": 1}
    return theme.figure(
        [cells], height=220 + 22 * max(len(labels), 4), xaxis=axis, yaxis=axis | {"autorange": "reversed"}
    )


def plan_figure(tree: Step, actions: Sequence[str], most: int = MOST_STEPS) -> go.Figure:
    """The likeliest steps of a plan, left to right. A line's width is the chance of passing along it."""
    steps, colours = tree.likeliest(most), theme.action_colours(actions)
    depth = {step: len(step.readings) - len(tree.readings) for step in steps}
    opened = {step for step, following in pairwise(steps) if depth[following] > depth[step]}
    row: dict[Step, float] = {step: i for i, step in enumerate(step for step in steps if step not in opened)}
    leaves, lines, notes = len(row), [], []
    for step in reversed(steps):
        if step in opened:
            row[step] = float(np.mean([row[branch] for branch in step.branches.values()]))
    for step in steps:
        x, y = depth[step], row[step]
        for state, branch in step.branches.items() if step in opened else ():
            line = {"color": theme.faded(theme.NEUTRAL, 0.55), "width": 1 + 6 * branch.probability / tree.probability}
            path = f"M {x},{y} L {x + 0.06},{y} L {x + 0.06},{row[branch]} L {x + 1},{row[branch]}"
            lines.append({"type": "path", "path": path, "line": line, "layer": "below"})
            said = f"{plot(shortened(state, _LONGEST_LABEL))} · {percent(branch.probability / step.probability, 2)}"
            notes.append({"x": x + 1, "y": row[branch], "text": said, "yanchor": "bottom", "yshift": 10})
        unlisted = step.sensor and not step.together and step not in opened
        colour = theme.VALUE if step.sensor else colours.get(step.action or "", theme.NEUTRAL)
        box = {"bgcolor": colour, "borderpad": 3, "font": {"color": "white", "size": 12}}
        told = (assignments(step.readings) or "Start", advice.instruction(step))
        hover = "<br>".join([*map(plot, told), f"Chance of getting here: {percent(step.probability)}"])
        text = plot(shortened(advice.instruction(step), _LONGEST_LABEL)) + (" …" if unlisted else "")
        notes.append({"x": x, "y": y, "text": text, "hovertext": hover} | box)
    return theme.figure(
        height=50 + 43 * leaves,
        shapes=lines,
        annotations=[{"showarrow": False, "xanchor": "right", "font": {"size": 11}} | note for note in notes],
        xaxis={"visible": False, "range": [-0.9, max(*depth.values(), 3) + 0.05]},
        yaxis={"visible": False, "range": [leaves - 0.4, -0.9]},
        margin={"t": 10},
    )


def _by_row(traces: Sequence[dict[str, Any]], x: str, rows: int) -> go.Figure:
    yaxis = {"type": "category", "autorange": "reversed", "showgrid": False}
    return theme.figure(traces, x, height=120 + 38 * max(rows, 2), xaxis={"rangemode": "tozero"}, yaxis=yaxis)
