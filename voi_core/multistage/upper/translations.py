"""A plain diagram as sums and maxima of one product of tables: a marginal MAP problem."""

import math
from collections.abc import Iterable

import numpy as np

from voi_core.errors import TooLargeError
from voi_core.inference.factors import Factor
from voi_core.inference.valuations import Scope
from voi_core.model.diagram import count
from voi_core.multistage.stages import Diagram
from voi_core.multistage.upper.joingraph import Query, elimination_order
from voi_core.multistage.upper.plain import blocks

MAX_ENTRIES = 2**22
"""Entries in all the tables that a translation adds."""
FLOOR = 1e-30
"""Stands for 0 under a logarithm. Raising an entry of a product only raises the bound."""


def logarithm(factor: Factor) -> Factor:
    return Factor(factor.scope, np.log(np.maximum(factor.table, FLOOR)))


def exp_or_inf(log: float) -> float:
    return math.exp(log) if log < 700 else math.inf


def interleaved(diagram: Diagram) -> tuple[Query, float]:
    """The query whose value, times the unit that comes with it, is the MEU. Sums and maxima alternate as in time."""
    tables, sizes, unit = _product(diagram)
    order = elimination_order([table.scope for table in tables], sizes, diagram, blocks(diagram)[::-1])
    return Query(tuple(tables), sizes, order, frozenset(diagram.sees)), unit


def pure(diagram: Diagram, observes: dict[str, Scope]) -> tuple[Query, float]:
    """The same with all the maxima outermost (Mauá 2016), for rules over what each decision `observes`.

    Each row of each rule is a maximised variable, with a table that is 0 where the row applies and is not followed.
    """
    tables, sizes, unit = _product(diagram)
    _check(sum((diagram.size(seen) * sizes[decision]) ** 2 for decision, seen in observes.items()), "pure")
    order = elimination_order(
        [*(t.scope for t in tables), *((*seen, d) for d, seen in observes.items())], sizes, diagram
    )
    rows: list[str] = []
    stem = _unused_name(sizes)
    for decision, seen in observes.items():
        shape, actions = [sizes[name] for name in seen], sizes[decision]
        for row in np.ndindex(*shape):
            rows.append(f"{stem}{len(rows)}")
            sizes[rows[-1]] = actions
            table = np.ones([*shape, actions, actions])
            table[row] = np.eye(actions)
            tables.append(Factor((*seen, decision, rows[-1]), table))
    return Query(tuple(tables), sizes, (*order, *rows), frozenset(rows)), unit


def _product(diagram: Diagram) -> tuple[list[Factor], dict[str, int], float]:
    """Σ uⱼ is the sum, over a selector z, of the product of tables that are uⱼ where z = j and 1 elsewhere."""
    many, selector = len(diagram.utilities), _unused_name(diagram.network.sizes)
    _check(many * sum(table.size for _, table in diagram.utilities), "interleaved")
    unit = float(np.mean([table.mean() for _, table in diagram.utilities]))
    tables = list(diagram.network.tables.values())
    for j, (scope, table) in enumerate(diagram.utilities):
        selected = np.ones((many, *table.shape))
        selected[j] = table / unit
        tables.append(Factor((selector, *scope), selected))
    return tables, {**diagram.network.sizes, selector: many}, unit


def _unused_name(names: Iterable[str]) -> str:
    return "z" * (max(map(len, names)) + 1)


def _check(entries: int, name: str) -> None:
    if entries > MAX_ENTRIES:
        raise TranslationTooLarge(
            f"The {name} translation would need {count(entries)} table entries; the limit is {MAX_ENTRIES:,}."
        )


class TranslationTooLarge(TooLargeError):
    """The method cannot be applied to this diagram at any i-bound."""
