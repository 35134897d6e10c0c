"""Bounds against time, and the join graph."""

import math
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from voi_core.model.diagram import count
from voi_core.multistage.bounds import METHODS, Step
from voi_core.multistage.racing import Decomposition, Traces
from voi_ui.figures import theme
from voi_ui.text import names, plot, with_unit

MOST_CLUSTERS = 250
"""Clusters drawn. Past this many, those eliminated last are."""
_MOST_LABELLED = 16
_FIRST_MOMENT = 1e-3
_LINE = {"shape": "hv", "width": 2.5}


def interval_figure(trace: Sequence[Step], unit: str, until: float = 0) -> go.Figure:
    """Both ends closing in. The first lower end is only the worst case, so the axis does not reach down to it."""
    seconds, lower, upper = zip(*trace, (max(until, trace[-1].seconds), *trace[-1][1:]), strict=True)
    lines = [
        go.Scatter(x=seconds, y=upper, name="Upper bound", mode="lines", line=_LINE | {"color": theme.colour(0)}),
        go.Scatter(x=seconds, y=lower, name="Lower bound", mode="lines", line=_LINE | {"color": theme.VALUE}),
    ]
    lines[1].update(fill="tonexty", fillcolor=theme.faded(theme.VALUE, 0.12))
    span = upper[0] - lower[-1] or 1
    figure = theme.figure(lines, "Time (s)", with_unit("Value", unit), 280, hovermode="x unified")
    figure.update_layout(legend_traceorder="normal")
    return figure.update_yaxes(range=[lower[-1] - 0.4 * span, upper[0] + 0.08 * span])


def race_figure(traces: Traces, unit: str) -> go.Figure:
    """Each method's upper bound against its own running time, with a dot where it last improved."""
    end = 1.3 * max(_FIRST_MOMENT, *(trace[-1].seconds for trace in traces.values()))
    lines = []
    for method, trace in traces.items():
        seconds = [*(max(step.seconds, _FIRST_MOMENT) for step in trace), end]
        sizes = [0] * (len(trace) - 1) + [9, 0]
        look = {"line": _LINE | {"color": theme.colour(METHODS.index(method))}, "marker": {"size": sizes, "opacity": 1}}
        uppers = [step.upper for step in (*trace, trace[-1])]
        lines.append(go.Scatter(x=seconds, y=uppers, name=method, mode="lines+markers", **look))
    figure = theme.figure(lines, "Time (s)", with_unit("Upper bound", unit), 380, showlegend=True)
    first = next(iter(traces.values()))
    for level, label, side in ((first[0].upper, "Trivial bound", "top"), (first[-1].lower, "Lower bound", "bottom")):
        line = {"color": theme.NEUTRAL, "dash": "dot", "width": 1.5}
        figure.add_hline(level, line=line, annotation={"text": label}, annotation_position=f"{side} right")
    span = first[0].upper - first[-1].lower or 1
    figure.update_yaxes(range=[first[-1].lower - 0.12 * span, first[0].upper + 0.12 * span])
    return figure.update_xaxes(type="log", dtick=1)


def join_graph_figure(found: Decomposition) -> go.Figure:
    """Clusters as dots that grow with the logarithm of their entries, linked where they share variables."""
    graph = found.graph
    first = max(len(graph.scopes) - MOST_CLUSTERS, 0)
    scopes, entries = graph.scopes[first:], found.entries[first:]
    edges = [(a - first, b - first, shared) for a, b, shared in graph.edges if min(a, b) >= first]
    at = _positions(len(scopes), [(a, b) for a, b, _ in edges])
    path = np.array([[at[a], (at[a] + at[b]) / 2, at[b], [math.nan] * 2] for a, b, _ in edges]).reshape(-1, 2)
    said = [text for *_, shared in edges for text in (None, f"Shared: {plot(names(shared))}", None, None)]
    line = {"color": theme.faded(theme.NEUTRAL, 0.55), "width": 1}
    traces = [go.Scatter(x=path[:, 0], y=path[:, 1], mode="lines", line=line, hovertext=said, showlegend=False)]
    scale = min(1.0, 8 / math.sqrt(len(scopes)))
    for deciding, label, colour in (
        (True, "Holds a decision", theme.colour(1)),
        (False, "Chance only", theme.colour(0)),
    ):
        members = [i for i, scope in enumerate(scopes) if found.decisions.isdisjoint(scope) != deciding]
        sizes = [scale * min(8 + 2 * math.log2(entries[i]), 50) for i in members]
        traces.append(
            go.Scatter(
                x=at[members, 0],
                y=at[members, 1],
                name=label,
                mode="markers+text" if len(scopes) <= _MOST_LABELLED else "markers",
                marker={"size": sizes, "color": colour, "opacity": 0.9},
                text=["<br>".join(map(plot, _few(scopes[i]))) for i in members],
                textposition="top center",
                textfont={"size": 11},
                cliponaxis=False,
                hovertext=[f"{plot(names(scopes[i], 12))}<br>{count(entries[i])} entries" for i in members],
            )
        )
    figure = theme.figure(traces, height=min(200 + 20 * len(scopes), 420), showlegend=True).update_traces(
        hoverinfo="text"
    )
    return figure.update_xaxes(visible=False).update_yaxes(
        visible=False, range=[-1.15, 1.6 if len(scopes) <= _MOST_LABELLED else 1.15]
    )


def _few(scope: Sequence[str]) -> list[str]:
    return list(scope) if len(scope) <= 4 else [*scope[:3], f"and {len(scope) - 3} more"]


def _positions(many: int, edges: Sequence[tuple[int, int]]) -> np.ndarray:
    """Points whose distances follow the graph's, with its longest direction across the page, from −1 to 1."""
    import networkx as nx

    graph = nx.empty_graph(many)
    graph.add_edges_from(edges)
    parts = [min(part) for part in nx.connected_components(graph)]
    nx.add_path(graph, parts, weight=2)
    apart = nx.floyd_warshall_numpy(graph)
    centred = apart**2 - (apart**2).mean(0)
    at = np.linalg.eigh(centred - centred.mean(1, keepdims=True))[1][:, [0, min(1, many - 1)]] * np.sqrt(
        (apart**2).sum() / many / 2
    )
    at += np.random.default_rng(0).normal(0, 0.05, at.shape)
    pull = np.divide(1, apart**2, out=np.zeros_like(apart), where=apart > 0)
    # Stress majorisation, from the classical scaling above. NetworkX's own takes seconds at this size.
    for _ in range(100 if many > 1 else 0):
        x, y = at.T
        push = pull * apart / np.maximum(np.hypot(x - x[:, None], y - y[:, None]), 1e-9)
        at = (at + ((pull - push) @ at + push.sum(1)[:, None] * at) / pull.sum(1)[:, None]) / 2
    return (2 * at - at.min(0) - at.max(0)) / np.maximum(np.ptp(at, axis=0), 2)
