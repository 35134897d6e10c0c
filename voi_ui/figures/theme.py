"""The look that all figures share. Every colour reads on a light and on a dark background."""

from collections.abc import Iterable
from typing import Any

import plotly.graph_objects as go

from voi_ui.text import plot

# Okabe and Ito's colour-blind-safe palette, then three of Paul Tol's.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#B8A800", "#AA4499", "#44AA99", "#999933")

VALUE = "#6F63C9"
"""Value of information. No action has this colour."""
COST = "#C2555F"
NEUTRAL = "#8591A0"
"""Baselines, reference lines and whatever is not chosen."""
SEQUENTIAL = "Viridis"


def colour(index: int) -> str:
    """The colour of a category: a group, a method, a set."""
    return PALETTE[index % len(PALETTE)]


def action_colours(actions: Iterable[str]) -> dict[str, str]:
    """The colour of each action, given all of a decision's states in order."""
    return {action: colour(i) for i, action in enumerate(actions)}


def faded(hex_colour: str, opacity: float = 0.25) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def figure(traces: Iterable[Any] = (), x: str = "", y: str = "", height: int = 360, **layout: Any) -> go.Figure:
    """A figure in the house style. The axis titles `x` and `y` are escaped here; `layout` is Plotly's own."""
    font = {"size": 14}
    axis = {
        "automargin": True,
        "tickfont": font,
        "gridcolor": faded(NEUTRAL, 0.2),
        "zerolinecolor": faded(NEUTRAL, 0.6),
    }
    house = {
        "template": {"layout": {"hoverlabel": {"namelength": -1}}},
        "colorway": PALETTE,
        "height": height,
        "font": font,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": font},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "xaxis": axis | {"title": {"text": plot(x)}},
        "yaxis": axis | {"title": {"text": plot(y)}},
    }
    drawn = go.Figure(list(traces), house)
    return drawn.update_layout(layout) if layout else drawn
