"""The graph of joined sensors, as one HTML page that needs no network."""

import math
from collections.abc import Sequence
from functools import cache

from jinja2 import ChoiceLoader, DictLoader, Environment

from voi_core.analysis.grouping import Grouping
from voi_core.model import layout
from voi_core.model.diagram import Model
from voi_ui.figures import theme

MOST_NODES = 1000

_LINE = 32
_GAP = 30

# pyvis's own template fetches Bootstrap, and turns tooltips into live HTML if one of them holds "href".
_TEMPLATE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{{ heading|e }}</title>
<style>
html, body, #graph { height: 100%; margin: 0; overflow: hidden; }
.vis-tooltip { position: absolute; visibility: hidden; max-width: 18em; padding: 6px 10px; border-radius: 6px;
  background: #262730; color: #fff; font: 13px sans-serif; pointer-events: none; }
</style>
<script>{% include 'lib/vis-9.1.2/vis-network.min.js' %}</script></head>
<body><div id="graph" role="img" aria-label="{{ heading|e }}"></div>
<script>
const nodes = {{ nodes|tojson }}, edges = {{ edges|tojson }};
const network = new vis.Network(document.getElementById("graph"), {nodes, edges}, {{ options|safe }});
network.on("resize", () => network.fit());
</script></body></html>"""

_OPTIONS = """{
  "physics": {"enabled": false}, "layout": {"improvedLayout": false},
  "interaction": {"hover": true, "tooltipDelay": 100},
  "nodes": {"margin": 7, "borderWidth": 2, "scaling": {"label": {"drawThreshold": 1}}},
  "edges": {"smooth": false, "selectionWidth": 3, "hoverWidth": 2}
}"""


def group_colours(groups: Sequence[Sequence[str]]) -> dict[str, str]:
    """Each sensor's colour. When there are more groups than colours, those that stand alone are grey."""
    coloured = groups if len(groups) <= len(theme.PALETTE) else [group for group in groups if len(group) > 1]
    grey = {name: theme.NEUTRAL for group in groups for name in group}
    return grey | {name: theme.colour(i) for i, group in enumerate(coloured) for name in group}


def sensor_graph(model: Model, found: Grouping) -> str:
    """A node for each sensor and an edge for each joined pair, with the reason as its tooltip."""
    from pyvis.network import Network

    network = Network(directed=True, heading=f"{model.name}: sensor groups")
    network.templateEnv = _environment()
    network.set_options(_OPTIONS)
    colours = group_colours(found.groups)
    labels = {name: (model[name].label or name)[: layout.LONGEST_LABEL] for name in colours}
    places = _places(found.groups, labels)
    for number, group in enumerate(found.groups, 1):
        for name in group:
            x, y = places[name]
            title, font = f"{name}: group {number}", {"color": _ink(colours[name])}
            network.add_node(name, labels[name], "box", colours[name], x=x, y=y, title=title, font=font)
    opacity = 0.9 if len(found.links) < 30 else 0.35
    for link in found.links:
        colour = colours[link.path[0]]
        shades = {"color": theme.faded(colour, opacity), "highlight": colour, "hover": colour}
        network.add_edge(*link.sensors, title=link.reason, color=shades, width=1.5, arrows="")
    return network.generate_html()


def _ink(background: str) -> str:
    red, green, blue = bytes.fromhex(background[1:])
    return "#000" if 0.3 * red + 0.59 * green + 0.11 * blue > 125 else "#fff"


@cache
def _environment() -> Environment:
    from pyvis.network import Network

    stock = Network()
    return Environment(loader=ChoiceLoader([DictLoader({stock.path: _TEMPLATE}), stock.templateEnv.loader]))


def _places(groups: Sequence[Sequence[str]], labels: dict[str, str]) -> dict[str, layout.Point]:
    """Each group as a ring, and the rings in rows, largest first."""
    rings = [_ring(group, max(layout.width(labels[name]) for name in group)) for group in groups]
    rings.sort(key=lambda ring: -ring[2])
    row_width = 1.3 * math.sqrt(sum((width + _GAP) * (height + _GAP) for _, width, height in rings))
    places: dict[str, layout.Point] = {}
    left = top = bottom = 0.0
    for ring, width, height in rings:
        if left and left + width > row_width:
            left, top = 0.0, bottom
        places |= {name: (left + width / 2 + x, top + y) for name, (x, y) in ring.items()}
        left, bottom = left + width + _GAP, max(bottom, top + height + _GAP)
    return places


def _ring(group: Sequence[str], label_width: float) -> tuple[dict[str, layout.Point], float, float]:
    """Places on an oval, a line apart so that labels cannot overlap, with the oval's width and height."""
    if len(group) <= 2:
        return {name: (0, 2 * _LINE * i) for i, name in enumerate(group)}, label_width, _LINE * (2 * len(group) - 1)
    lines = len(group) // 2 + 1
    step = _LINE * (2 if lines == 2 else 1)
    radius = max(0.7 * label_width, _LINE * lines / 2.5)
    places: dict[str, layout.Point] = {}
    for i, name in enumerate(group):
        line = (i + 1) // 2
        alone = i == 0 or (i == len(group) - 1 and i % 2)
        bulge = math.sqrt(1 - (2 * (line + 0.5) / lines - 1) ** 2)
        places[name] = (0 if alone else (-1) ** i * max(radius * bulge, 0.6 * label_width), step * line)
    return places, 2 * radius + label_width, step * (lines - 1) + _LINE
