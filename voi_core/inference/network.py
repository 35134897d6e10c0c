"""The probability tables of a diagram at the evidence, and which of them bear on a question."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voi_core.inference.factors import Factor
from voi_core.model.diagram import reachable


@dataclass(frozen=True, eq=False)
class Network:
    """`tables` gives each chance node's table, and that of each decision whose rule is settled.

    The nodes in `found` have evidence and are sliced out of every scope, their own included. A variable without a table
    is an open decision.
    """

    tables: Mapping[str, Factor]
    sizes: Mapping[str, int]
    found: Collection[str] = ()

    def with_tables(self, tables: Mapping[str, Factor]) -> "Network":
        return replace(self, tables={**self.tables, **tables})

    def with_arcs(self, sees: Mapping[str, tuple[str, ...]]) -> "Network":
        """For questions about the graph alone: these decisions get their parents, and tables without entries."""
        return self.with_tables({name: Factor((*parents, name), np.empty(0)) for name, parents in sees.items()})

    def at_random(self, decisions: Iterable[str]) -> "Network":
        """The network in which these decisions take any action with equal chance."""
        return self.with_tables({d: Factor((d,), np.full(self.sizes[d], 1 / self.sizes[d])) for d in decisions})

    def without(self, name: str) -> "Network":
        """The network in which this decision is open again."""
        return replace(self, tables={other: table for other, table in self.tables.items() if other != name})

    @cached_property
    def mentions(self) -> dict[str, list[str]]:
        """For each variable, the nodes whose tables hold it: itself and its children."""
        mentions: dict[str, list[str]] = {name: [] for name in self.sizes}
        for owner, factor in self.tables.items():
            for name in factor.scope:
                mentions[name].append(owner)
        return mentions

    def ancestors(self, names: Iterable[str], beyond: Collection[str] = ()) -> set[str]:
        """These nodes and all above them, going no further than the nodes in `beyond`."""
        tables = self.tables
        return reachable(names, lambda name: tables[name].scope if name in tables and name not in beyond else ())

    def descendants(self, names: Iterable[str]) -> set[str]:
        """These nodes and all below them."""
        return reachable(names, self.mentions.__getitem__)

    def above(self, names: Iterable[str]) -> list[Factor]:
        """The tables whose product is proportional to the joint distribution of these nodes and their ancestors."""
        return [self.tables[name] for name in sorted(self.ancestors([*names, *self.found])) if name in self.tables]
