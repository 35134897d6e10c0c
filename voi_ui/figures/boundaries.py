"""Decision regions, where readings land among them, and how often each action follows."""

from collections.abc import Iterable, Sequence

import numpy as np
import plotly.graph_objects as go

from voi_core.model.parts import Array
from voi_core.value.boundaries import Boundaries, Section
from voi_core.value.landings import Cloud, Spread, log_odds
from voi_core.value.problem import Problem
from voi_ui.figures import theme
from voi_ui.figures.marks import band, upright
from voi_ui.text import number, percent, plot, with_unit

MOST_ROWS = 24
"""Hypothesis states in the chart of action probabilities: the likeliest."""

_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])
_PRIOR = {"color": theme.VALUE, "width": 2, "dash": "dot"}
_THRESHOLD = {"color": theme.NEUTRAL, "width": 1}


def utility_lines(found: Boundaries, unit: str) -> go.Figure:
    """For two states: each action's worth against the first state's probability, thick where it is the best."""
    problem, spans = found.problem, found.thresholds
    colours = theme.action_colours(problem.actions)
    grid = np.union1d(np.linspace(0, 1, 101), list(spans.values()))
    worth = found.worth(np.column_stack([grid, 1 - grid]))
    y = "Certainty equivalent" if problem.risk_tolerance else "Expected utility"
    drawn = theme.figure((), f"Probability of {_state(problem, 0)}", with_unit(y, unit), 380, showlegend=True)
    for action, line in zip(problem.actions, worth.T, strict=True):
        shared = {"mode": "lines", "legendgroup": plot(action), "name": plot(action)}
        thin = {"color": colours[action], "width": 1.5, "dash": "solid" if action in spans else "dash"}
        drawn.add_scatter(x=grid, y=line, line=thin, hovertemplate="%{y:.5g} at %{x:.3~p}", **shared)
        if action in spans:
            best = (spans[action][0] <= grid) & (grid <= spans[action][1])
            thick = thin | {"width": 5}
            drawn.add_scatter(x=grid[best], y=line[best], line=thick, showlegend=False, hoverinfo="skip", **shared)
    bands = [band(*span, theme.faded(colours[action], 0.1)) for action, span in spans.items()]
    cuts = [_upright(low, _THRESHOLD, percent(low)) for low, _ in list(spans.values())[1:]]
    prior = _upright(problem.prior[0], _PRIOR) | {"name": f"prior, {percent(problem.prior[0])}", "showlegend": True}
    return drawn.update_layout(shapes=[*bands, *cuts, prior], xaxis={"range": [0, 1], "tickformat": ".0%"})


def threshold_odds(found: Boundaries) -> list[float]:
    """The thresholds of a two-state problem as log odds."""
    ends = (shape[0] for shape in found.section().shapes.values())
    return sorted(float(log_odds(belief)) for belief in ends if belief.min() > 0)


def log_odds_spread(found: Boundaries, spread: Spread) -> go.Figure:
    """For two states: the true distribution of the log odds under each, by the action taken, and the normal curve."""
    problem, edges = found.problem, spread.edges
    width, fine = edges[1] - edges[0], np.linspace(edges[0], edges[-1], 301)
    x = f"Log odds of {_state(problem, 0)} after reading"
    drawn = theme.figure((), x, "Probability", 380, barmode="stack", bargap=0.05, showlegend=True)
    named = set()
    for t, axis in enumerate(("y2", "y")):
        for (action, colour), bars in zip(theme.action_colours(problem.actions).items(), spread.bars[t], strict=True):
            if bars.any():
                listed = {"name": plot(action), "legendgroup": plot(action), "showlegend": action not in named}
                centres = edges[:-1] + width / 2
                drawn.add_bar(x=centres, y=bars, yaxis=axis, marker_color=colour, hovertemplate="%{y:.3~p}", **listed)
                named.add(action)
        if spread.normal is not None and spread.normal[t, 2] > width / 10:
            mass, mean, deviation = spread.normal[t]
            curve = mass * width * np.exp(-(((fine - mean) / deviation) ** 2) / 2) / (deviation * np.sqrt(2 * np.pi))
            listed = {"name": "normal curve", "legendgroup": "normal curve", "showlegend": t == 0, "legendrank": 2000}
            drawn.add_scatter(x=fine, y=curve, yaxis=axis, line_color=theme.COST, hoverinfo="skip", **listed)
        proved = f"; proved outright in {percent(spread.settled[t])}" if spread.settled[t] else ""
        corner = {"xref": "paper", "x": 0, "yref": f"{axis} domain", "y": 1, "yanchor": "bottom", "xanchor": "left"}
        drawn.add_annotation(text=plot(f"If {_state(problem, t)}{proved}"), showarrow=False, **corner)
    lines = [_upright(cut, _THRESHOLD) for cut in threshold_odds(found)]
    panel = drawn.layout.yaxis.to_plotly_json() | {"tickformat": ".2~p", "rangemode": "tozero"}
    return drawn.update_layout(
        shapes=[*lines, _upright(float(log_odds(problem.prior)), _PRIOR)],
        xaxis={"zeroline": False, "showgrid": False, "range": [edges[0], edges[-1]]},
        yaxis=panel | {"domain": [0, 0.42]},
        yaxis2=panel | {"domain": [0.52, 0.94]},
        legend_traceorder="normal",
    )


def simplex(problem: Problem, section: Section, cloud: Cloud | None = None) -> go.Figure:
    """A triangle of beliefs with its regions, the prior if it lies there, and where readings land."""
    colours = theme.action_colours(problem.actions)
    hidden = {"visible": False}
    drawn = theme.figure(height=480, xaxis=hidden | {"range": [-0.12, 1.12]}, showlegend=True, margin_t=10)
    drawn.update_layout(yaxis=hidden | {"scaleanchor": "x", "range": [-0.09, 0.95]})
    mesh = np.array([point for line in _mesh() for point in (*line @ _TRIANGLE, (np.nan, np.nan))])
    grid = {"color": theme.faded(theme.NEUTRAL, 0.25), "width": 1}
    drawn.add_scatter(x=mesh[:, 0], y=mesh[:, 1], mode="lines", line=grid, hoverinfo="skip", showlegend=False)
    for action, polygon in section.shapes.items():
        x, y = (np.vstack([polygon, polygon[:1]]) @ _TRIANGLE).T
        look = {"fill": "toself", "fillcolor": theme.faded(colours[action], 0.2), "line_color": colours[action]}
        drawn.add_scatter(x=x, y=y, mode="lines", name=plot(action), line_width=1.5, hoverinfo="skip", **look)
    if cloud is not None and len(cloud.chances):
        largest = 30 if len(cloud.chances) < 100 else 20
        sizes = np.maximum(largest * np.sqrt(cloud.chances / cloud.chances.max()), 3)
        actions = [problem.actions[action] for action in cloud.actions]
        marker = {"size": sizes, "color": [colours[action] for action in actions], "opacity": 0.75, "line_width": 0}
        notes = [f"{plot(a)}, with probability {percent(p)}" for a, p in zip(actions, cloud.chances, strict=True)]
        drawn.add_trace(_points(section, cloud.places, notes, marker=marker, showlegend=False))
    place, distance = section.place(problem.prior[None])
    if place.any():
        inside = distance[0] < 0.01
        name = "prior" if inside else "prior, projected"
        star = {"symbol": "star", "size": 18, "color": theme.VALUE, "line": {"color": "#fff", "width": 1}}
        drawn.add_trace(_points(section, place, [name], marker=star | {"opacity": 1 if inside else 0.5}, name=name))
    share = section.corners.max(0) - section.corners.min(0)
    for state, (x, y) in zip(section.states, _TRIANGLE, strict=True):
        text = f"<b>{plot(state)}</b> {percent(share.max())}"
        drawn.add_annotation(text=text, x=x, y=y, yshift=14 if y else -16, showarrow=False)
    return drawn


def action_bars(problem: Problem, taken: Array) -> go.Figure:
    """The probability of each action under each hypothesis state, from `taken[state, action]`."""
    rows = np.sort(np.argsort(-problem.prior, kind="stable")[:MOST_ROWS])
    traces = [
        go.Bar(
            x=shares[rows],
            y=np.arange(len(rows)),
            orientation="h",
            name=plot(action),
            marker_color=colour,
            text=[f"{number(100 * share, 2)}%" if share >= 0.07 else "" for share in shares[rows]],
            textposition="inside",
            textangle=0,
            insidetextanchor="middle",
            hovertemplate="%{x:.4~p}",
        )
        for (action, colour), shares in zip(theme.action_colours(problem.actions).items(), taken.T, strict=True)
        if shares.any()
    ]
    height = 130 + 40 * len(rows)
    drawn = theme.figure(traces, "Probability of taking the action", "True state", height, barmode="stack")
    ticks = {"tickvals": np.arange(len(rows)), "ticktext": [plot(problem.labels[row]) for row in rows]}
    drawn.update_layout(xaxis={"range": [0, 1], "tickformat": ".0%"}, showlegend=True, legend_traceorder="normal")
    return drawn.update_yaxes(autorange="reversed", zeroline=False, showgrid=False, **ticks)


def _state(problem: Problem, row: int) -> str:
    return f"{problem.hypothesis[0]} = {problem.labels[row]}" if len(problem.hypothesis) == 1 else problem.labels[row]


def _upright(x: float, line: dict[str, object], text: str = "") -> dict[str, object]:
    label = {"text": text, "textangle": 0, "textposition": "start", "yanchor": "bottom", "padding": 4}
    label["xanchor"] = "left" if x < 0.75 else "right"
    return upright(x, line) | {"label": label}


def _mesh() -> Iterable[Array]:
    """Lines on which one state has 20, 40, 60 or 80% of the slice."""
    for corner in range(3):
        for share in (0.2, 0.4, 0.6, 0.8):
            yield np.roll([[share, 1 - share, 0], [share, 0, 1 - share]], corner, 1)


def _points(section: Section, places: Array, notes: Sequence[str], **look: object) -> go.Scatter:
    x, y = (places @ _TRIANGLE).T
    beliefs = "<br>".join(f"{plot(state)}: %{{customdata[{i}]:.1%}}" for i, state in enumerate(section.states))
    shares = places * (1 - section.corners.min(0).sum())
    hover = f"<b>%{{text}}</b><br>{beliefs}<extra></extra>"
    return go.Scatter(x=x, y=y, mode="markers", text=notes, customdata=shares, hovertemplate=hover, **look)
