"""What to reveal to a decision: nodes that it cannot affect and does not see. More information never lowers the MEU."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto

from voi_core.inference.factors import union
from voi_core.inference.valuations import Scope, Viewpoint
from voi_core.multistage.stages import Diagram
from voi_core.multistage.upper.plain import decision_blocks
from voi_core.progress import report


class Hiding(Enum):
    """Which revealed node to hide next: the one nearest the utilities, or the one that least widens the tables."""

    NEAREST = auto()
    NARROWEST = auto()


def hide_in_turn(
    diagram: Diagram, scopes: Sequence[Scope], seen: set[str], past: set[str], way: Hiding, ranks: Mapping[str, int]
) -> Iterator[tuple[str, set[str]]]:
    """Start with all the `past` revealed and hide its nodes one by one, for as long as that changes anything.

    Each node comes with all that then bears on the scopes. Ties go to the latest node.
    """
    network = diagram.network
    relevant = seen | past | network.ancestors(union(scopes), seen | past)
    distance = dict.fromkeys(Viewpoint(network, seen | past).mentioned(scopes), 0)
    border = set(distance)

    def added(name: str) -> set[str]:
        tables = (network.tables[owner].scope for owner in network.mentions[name] if owner in relevant)
        return {other for other in union(tables) if other not in distance and (other in seen or other in past)}

    def price(name: str) -> tuple[float, int]:
        first = distance[name] if way is Hiding.NEAREST else diagram.size(added(name)) // network.sizes[name]
        return first, -ranks[name]

    while revealed := border & past:
        report(0, "Choosing what to reveal")
        name = min(revealed, key=price)
        new = added(name)
        distance.update(dict.fromkeys(new, distance[name] + 1))
        border = (border | new) - {name}
        yield name, border


def with_sufficient_information(diagram: Diagram) -> Diagram:
    """Let each decision see a smallest set that separates its history from its utilities (Yuan, Wu and Hansen 2010)."""
    scopes, sees = [utility.scope for utility in diagram.utilities], dict(diagram.sees)
    for block in decision_blocks(diagram):
        report(0, "Finding sufficient information")
        below = diagram.network.descendants(block)
        affected = [scope for scope in scopes if not below.isdisjoint(scope)]
        separator = _smallest_separator(diagram, diagram.history(block[0])[:-1], affected, block)
        sees[block[0]] = union([sees[block[0]], separator])
        scopes = [*(scope for scope in scopes if below.isdisjoint(scope)), separator]
    return replace(diagram, sees=sees)


def _smallest_separator(diagram: Diagram, history: Sequence[str], scopes: Sequence[Scope], block: Scope) -> Scope:
    """A minimum cut in the graph of variables and their tables, among nodes that the block cannot affect."""
    import networkx as nx

    network, below = diagram.network, diagram.network.descendants(block)
    names = sorted(network.ancestors([*history, *union(scopes)]) - set(block))
    graph = nx.DiGraph()
    graph.add_nodes_from(["history", "utilities"])
    for name in names:
        graph.add_edge(("in", name), ("out", name), **({} if name in below else {"capacity": 1}))
        for other in network.tables[name].scope if name in network.tables else ():
            graph.add_edges_from([(("out", other), ("table", name)), (("table", name), ("in", other))])
    graph.add_edges_from(("history", ("in", name)) for name in history)
    graph.add_edges_from((("out", name), "utilities") for name in union(scopes))
    near, _ = nx.minimum_cut(graph, "history", "utilities")[1]
    return tuple(name for name in names if ("in", name) in near and ("out", name) not in near)
