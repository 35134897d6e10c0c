"""Methods side by side: on one set, and over many sets."""

import math

import pandas as pd
import plotly.graph_objects as go

from voi_core.analysis.comparison import MethodComparison
from voi_ui.figures import theme
from voi_ui.text import names, plot, with_unit

METHOD_COLOURS = {
    "auto": theme.NEUTRAL,
    "exact": theme.VALUE,
    "clt": "#D55E00",
    "clt-joint": "#44AA99",
    "certified": "#B8A800",
    "sampled": "#AA4499",
}

MEASURES = {
    "mean_error": "Mean relative error",
    "median_error": "Median relative error",
    "evpi_error": "Mean error as a share of EVPI",
    "distance": "Distance between action probabilities",
    "seconds": "Time for one set (ms)",
}
"""What `by_size` can draw, with each one's axis title."""

MOST_POINTS = 4096

_GUIDE = {"color": theme.NEUTRAL, "width": 1, "dash": "dash"}


def method_intervals(found: MethodComparison, unit: str) -> go.Figure:
    """Each method's value and interval on one axis. A cross marks an answer that is known to be off."""
    traces = [
        go.Scatter(
            x=[value.value],
            y=[method],
            mode="markers",
            marker={"size": 11, "color": METHOD_COLOURS[method], "symbol": "x" if found.flags(method) else "circle"},
            error_x=_bars([value.upper - value.value], [value.value - value.lower], METHOD_COLOURS[method], 8),
            hovertemplate=f"{method}: %{{x:.7g}}<br>{value.lower:.7g} to {value.upper:.7g}<extra></extra>",
        )
        for method, value in found.values.items()
    ]
    height = 90 + 30 * len(traces)
    drawn = theme.figure(traces, with_unit("VOI", unit), "", height, showlegend=False, yaxis_autorange="reversed")
    if reference := found.reference:
        drawn.add_vline(reference.value, line=_GUIDE, layer="below")
        drawn.update_xaxes(autorangeoptions_include=[reference.value + side * reference.evpi / 500 for side in (-1, 1)])
    return drawn.update_layout(margin_t=10)


def against_truth(trials: pd.DataFrame, unit: str, truth: str = "Exact VOI") -> go.Figure:
    """Each set's approximate value against its true one. Without error, the points would lie on the dashed line."""
    top = trials["truth"].max()
    traces = [go.Scatter(x=[0, top], y=[0, top], mode="lines", line=_GUIDE, hoverinfo="skip", showlegend=False)]
    for method, rows in trials.groupby("method", sort=False):
        rows, colour = _thinned(rows), METHOD_COLOURS[str(method)]
        traces.append(
            go.Scatter(
                x=rows["truth"].to_numpy(),
                y=rows["value"].to_numpy(),
                name=method,
                mode="markers",
                marker={"size": 4 if len(rows) > 300 else 8, "color": theme.faded(colour, 0.6)},
                error_y=_intervals(rows, colour),
                text=_set_names(rows),
                hovertemplate="%{text}<br>%{y:.5g} against %{x:.5g}",
            )
        )
    x, y = with_unit(truth, unit), with_unit("Approximate VOI", unit)
    return theme.figure(traces, x, y, showlegend=True, legend_itemsizing="constant")


def values_by_size(reference: pd.DataFrame, unit: str) -> go.Figure:
    """The gross and net value of each set against its size, with intervals, under the line of EVPI."""
    rows = _thinned(reference)
    traces = [
        go.Scatter(
            x=rows["size"].to_numpy() + shift,
            y=rows[column].to_numpy(),
            name=name,
            mode="markers",
            marker={"size": 5 if len(rows) > 300 else 8, "color": theme.faded(colour, 0.6)},
            error_y=_intervals(rows, colour),
            text=_set_names(rows),
            hovertemplate="%{text}<br>%{y:.5g}",
        )
        for column, name, colour, shift in (("value", "gross", theme.VALUE, -0.1), ("net", "net", theme.COST, 0.1))
        if column == "value" or rows["cost"].any()
    ]
    drawn = theme.figure(traces, "Sensors in the set", with_unit("VOI", unit), legend_itemsizing="constant")
    drawn.add_hline(rows["evpi"].max(), line=_GUIDE, annotation={"text": "EVPI"}, annotation_position="bottom left")
    return _whole_sizes(drawn, rows["size"])


def by_size(summary: pd.DataFrame, measure: str, log: bool = False) -> go.Figure:
    """One of `MEASURES` against set size, with a line for each method."""
    drawn = theme.figure(_lines(summary, measure), "Sensors in the set", MEASURES[measure], showlegend=True)
    return _scaled(drawn, summary, measure, log)


def by_size_and_states(summary: pd.DataFrame, measure: str) -> go.Figure:
    """`by_size` on a log scale, with a panel for each number of hypothesis states."""
    panels = list(summary.groupby("states"))
    drawn = theme.figure((), "", MEASURES[measure], 320, showlegend=True)
    axis, share = drawn.layout.xaxis.to_plotly_json(), 1 / len(panels)
    for i, (states, rows) in enumerate(panels):
        drawn.add_traces([line.update(xaxis=f"x{i + 1}", showlegend=i == 0) for line in _lines(rows, measure)])
        title = {"text": f"Sensors, with {states} hypothesis states"}
        drawn.layout[f"xaxis{i + 1}"] = axis | {"domain": [i * share, (i + 0.92) * share], "title": title}
    return _scaled(drawn, summary, measure, log=True)


def _lines(summary: pd.DataFrame, measure: str) -> list[go.Scatter]:
    """Methods without any error get no line."""
    factor, lines = 1000 if measure == "seconds" else 1, []
    for method, colour in METHOD_COLOURS.items():
        rows = summary[summary["method"] == method].dropna(subset=measure).sort_values("size")
        if rows[measure].any():
            lines.append(
                go.Scatter(
                    x=rows["size"].to_numpy(),
                    y=rows[measure].to_numpy() * factor,
                    name=method,
                    legendgroup=method,
                    mode="lines+markers",
                    line={"color": colour, "dash": "dot" if method in ("auto", "clt-joint") else "solid"},
                    hovertemplate=f"%{{x}} sensors: %{{y:{_format(measure)}}}",
                )
            )
    return lines


def _format(measure: str) -> str:
    return ",.3~p" if measure.endswith("error") else ",.3~r"


def _scaled(drawn: go.Figure, summary: pd.DataFrame, measure: str, log: bool) -> go.Figure:
    scale = {"type": "log", "dtick": 1 if _decades(summary[measure]) > 2 else "D2"} if log else {"rangemode": "tozero"}
    return _whole_sizes(drawn.update_yaxes(tickformat=_format(measure), **scale), summary["size"])


def _decades(values: pd.Series) -> float:
    positive = values[values > 0]
    return math.log10(positive.max() / positive.min()) if len(positive) else 0.0


def _whole_sizes(drawn: go.Figure, sizes: pd.Series) -> go.Figure:
    return drawn.update_xaxes(dtick=1 if sizes.max() - sizes.min() <= 12 else None, zeroline=False)


def _thinned(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(MOST_POINTS, random_state=0) if len(rows) > MOST_POINTS else rows


def _set_names(rows: pd.DataFrame) -> list[str]:
    return [plot(names(chosen, 6, "No sensors")) for chosen in rows["sensors"]]


def _intervals(rows: pd.DataFrame, colour: str) -> dict[str, object] | None:
    above, below = (rows["upper"] - rows["value"]).to_numpy(), (rows["value"] - rows["lower"]).to_numpy()
    return _bars(above, below, colour, 0) if (above + below).any() else None


def _bars(above: object, below: object, colour: str, caps: int) -> dict[str, object]:
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 1.5, "width": caps}
