"""Mini-buckets, and the join graph that they make (Mateescu, Kask, Gogate and Dechter 2010)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from voi_core.errors import TooLargeError
from voi_core.inference.factors import Factor, union
from voi_core.inference.orders import plan_elimination
from voi_core.inference.valuations import Scope
from voi_core.model.diagram import count
from voi_core.multistage.stages import Diagram
from voi_core.multistage.upper.plain import blocks, causal_ranks
from voi_core.progress import report

_HOPELESS = 2**64
"""Past a bucket of this many entries, min-fill is slow and says little about mini-buckets."""


@dataclass(frozen=True, eq=False)
class Query:
    """Tables, and the order in which their variables go: by the maximum if `maximised`, and otherwise by the sum."""

    tables: tuple[Factor, ...]
    sizes: Mapping[str, int]
    order: tuple[str, ...]
    maximised: frozenset[str]

    @classmethod
    def of(cls, diagram: Diagram) -> "Query":
        """The probability tables and then the utility tables, in an order that runs backwards in time."""
        tables, sizes = (*diagram.network.tables.values(), *diagram.utilities), diagram.network.sizes
        order = elimination_order([table.scope for table in tables], sizes, diagram, blocks(diagram)[::-1])
        return cls(tables, sizes, order, frozenset(diagram.sees))

    def size(self, scope: Scope) -> int:
        return math.prod(self.sizes[name] for name in scope)


@dataclass
class MiniBucket:
    """Some of the tables and messages that hold a variable, which is first in `scope`. The rest is its message's scope.

    `tables` are positions in the query, and `senders` the positions of earlier mini-buckets.
    """

    scope: Scope
    tables: list[int] = field(default_factory=list)
    senders: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class JoinGraph:
    """Clusters with their scopes in elimination order and their tables, and edges (cluster, cluster, separator)."""

    scopes: tuple[Scope, ...]
    tables: tuple[tuple[int, ...], ...]
    edges: tuple[tuple[int, int, Scope], ...]


def elimination_order(
    scopes: Sequence[Scope], sizes: Mapping[str, int], diagram: Diagram, turns: Sequence[Scope] = ()
) -> Scope:
    """Variables in no turn go first, then each turn's. The order is min-fill while that helps, then latest first."""
    first = plan_elimination(scopes, sizes, (), turns, _HOPELESS).order
    turn, ranks = {name: i for i, names in enumerate(turns, 1) for name in names}, causal_ranks(diagram)
    return union([first, sorted(union(scopes), key=lambda name: (turn.get(name, 0), -ranks.get(name, -1)))])


def mini_buckets(query: Query, ibound: int) -> list[MiniBucket]:
    """Each variable's bucket in turn, packed widest first into parts of at most `ibound` + 1 variables.

    A table that is wider than that gets a part of its own, which it shares only with its subsets.
    """
    rank = {name: i for i, name in enumerate(query.order)}
    waiting: list[list[tuple[Scope, bool, int]]] = [[] for _ in query.order]

    def place(scope: Scope, is_message: bool, source: int) -> None:
        if scope:
            waiting[min(map(rank.__getitem__, scope))].append((scope, is_message, source))

    for i, table in enumerate(query.tables):
        place(table.scope, False, i)
    done: list[MiniBucket] = []
    for entries in waiting:
        report(0, "Building the join graph")
        parts: list[MiniBucket] = []
        for scope, is_message, source in sorted(entries, key=lambda entry: -len(entry[0])):
            part = next((p for p in parts if len({*p.scope, *scope}) <= max(ibound + 1, len(p.scope))), None)
            if part is None:
                parts.append(part := MiniBucket(()))
            part.scope = tuple(sorted({*part.scope, *scope}, key=rank.__getitem__))
            (part.senders if is_message else part.tables).append(source)
        for part in parts:
            place(part.scope[1:], True, len(done))
            done.append(part)
    return done


def covers_width(query: Query, ibound: int) -> bool:
    """Whether no bucket is split, so that one pass of messages is exact."""
    return len(mini_buckets(query, ibound)) == len(query.order)


def join_graph(query: Query, ibound: int) -> JoinGraph:
    """Link each mini-bucket to its senders and to the next of its bucket; merge any that a neighbour contains."""
    parts = mini_buckets(query, ibound)
    links: list[dict[int, set[str]]] = [{} for _ in parts]

    def link(a: int, b: int, separator: Sequence[str] | set[str]) -> None:
        links[a][b] = links[b][a] = {*links[a].get(b, ()), *separator}

    for i, part in enumerate(parts):
        for sender in part.senders:
            link(i, sender, parts[sender].scope[1:])
        if i and parts[i - 1].scope[0] == part.scope[0]:
            link(i, i - 1, part.scope[:1])
    kept = {i: part.tables for i, part in enumerate(parts)}
    for i in reversed(range(len(parts))):
        host = next((j for j in links[i] if set(parts[i].scope) <= set(parts[j].scope)), None)
        if host is not None:
            kept[host] += kept.pop(i)
            for other, separator in links[i].items():
                del links[other][i]
                if other != host:
                    link(host, other, separator)
    place = {i: position for position, i in enumerate(kept)}
    edges = [
        (place[a], place[b], tuple(name for name in parts[a].scope if name in separator))
        for a in kept
        for b, separator in links[a].items()
        if a < b
    ]
    return JoinGraph(tuple(parts[i].scope for i in kept), tuple(map(tuple, kept.values())), tuple(edges))


def check_entries(entries: int, limit: int, ibound: int) -> None:
    if entries > limit:
        advice = "Choose a lower i-bound" if ibound > 1 else "Use the method 'auto'"
        raise TooLargeError(
            f"At i-bound {ibound} this method needs {count(entries)} table entries; its limit is {limit:,}. {advice}."
        )
