"""A node's table as rows and columns of text, together with the rows that are still being typed.

A row goes into the model only when it is complete: every cell a number and, for probabilities, a sum of 1. Until then
what was typed is kept in a draft, and the model keeps the row as it was. Nothing here needs Streamlit.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from voi_core.errors import ModelError
from voi_core.model import edits
from voi_core.model.diagram import Model
from voi_core.model.numbers import parse_number
from voi_core.model.parts import Array, Node, number
from voi_core.model.reshaping import normalised

Typed = Mapping[int, str]
"""What was typed in one row, by column."""

SUM_TOLERANCE = 1.001e-6
"""Thirds typed to six places add up to 1. Anything coarser waits for Normalise."""


def shown(value: float, probability: bool = False) -> str:
    """A number as a cell shows it. The stored number is never read back from this."""
    return f"{value + 0.0:.{8 if probability else 15}g}"


def respelled(text: str, probability: bool = False) -> str:
    """Typed text as a cell would show its number: `25 %` is `0.25`. Anything else comes back as it is."""
    with suppress(ModelError):
        return shown(parse_number(text, "", probability=probability), probability)
    return text


def read_cell(text: str, where: str, probability: bool = False) -> float:
    if not text.strip():
        raise ModelError(f"{where} is blank.")
    value = number(parse_number(text, where, probability=probability), where)
    if probability and value < 0:
        raise ModelError(f"{where} is negative.")
    return value


def check_sum(row: Sequence[float] | Array) -> None:
    if abs((total := math.fsum(row)) - 1) > SUM_TOLERANCE:
        raise ModelError(f"Sums to {shown(total, True)}, not 1.")


@dataclass(frozen=True)
class Sheet:
    """The table of node `name`. The columns are its own states or, for a utility, those of its last decision."""

    model: Model
    name: str
    drafted: Mapping[int, Typed]

    @classmethod
    def of(cls, model: Model, name: str, drafts: Mapping[str, Any]) -> "Sheet":
        draft = drafts.get(name)
        fits = draft and draft["shape"] == list(model[name].table.shape)
        return cls(model, name, {row: dict(cells) for row, cells in draft["rows"]} if draft and fits else {})

    def stored_in(self, drafts: Mapping[str, Any]) -> dict[str, Any]:
        """The workspace's drafts with this sheet's own brought up to date."""
        rows = [[row, [list(cell) for cell in typed.items()]] for row, typed in self.drafted.items()]
        own = {self.name: {"shape": list(self.node.table.shape), "rows": rows}} if rows else {}
        return {name: draft for name, draft in drafts.items() if name != self.name} | own

    @property
    def node(self) -> Node:
        return self.model[self.name]

    @property
    def probability(self) -> bool:
        return self.node.kind == "chance"

    @cached_property
    def across(self) -> str | None:
        """The node whose states are the columns."""
        decisions = [name for name in self.node.parents if self.model[name].kind == "decision"]
        return self.name if self.probability else decisions[-1] if decisions else None

    @cached_property
    def down(self) -> tuple[str, ...]:
        """The nodes whose states label the rows, the last changing fastest."""
        return tuple(name for name in self.node.scope if name != self.across)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.model[self.across].states if self.across else (self.name,)

    @cached_property
    def values(self) -> Array:
        return self._turned(self.node.table).reshape(-1, len(self.columns))

    def count(self, where: Mapping[str, str]) -> int:
        """How many rows have these parent states."""
        return math.prod(self.model.sizes[name] for name in self.down if name not in where)

    def rows(self, where: Mapping[str, str], start: int, most: int) -> list[int]:
        """Some of the rows that have these parent states."""
        rest = np.arange(start, min(start + most, self.count(where)))
        rows, stride = np.zeros_like(rest), 1
        for name in reversed(self.down):
            size = self.model.sizes[name]
            rest, state = (rest, self.model[name].index(where[name])) if name in where else divmod(rest, size)
            rows, stride = rows + stride * state, stride * size
        return rows.tolist()

    def labels(self, rows: Sequence[int]) -> dict[str, list[str]]:
        """Each parent's state in each of these rows."""
        at = np.unravel_index(rows, [self.model.sizes[name] for name in self.down]) if self.down else ()
        return {
            name: np.array(self.model[name].states, object)[i].tolist() for name, i in zip(self.down, at, strict=True)
        }

    def texts(self, row: int) -> list[str]:
        typed, probability = self.drafted.get(row, {}), self.probability
        return [typed.get(column, shown(value, probability)) for column, value in enumerate(self.values[row].tolist())]

    def fault(self, row: int) -> str:
        """Why a row is still a draft; nothing if it is not."""
        try:
            self._complete(row, self.drafted.get(row, {}))
        except ModelError as error:
            return str(error)
        return ""

    def typed(self, cells: Mapping[tuple[int, int], str]) -> "Sheet":
        """The sheet once these (row, column) cells have been typed."""
        drafted = dict(self.drafted)
        for (row, column), text in cells.items():
            drafted[row] = {**drafted.get(row, {}), column: text}
        return replace(self, drafted=drafted)._settled(self._complete)

    def normalised(self) -> "Sheet":
        """Each drafted row that can be, scaled to sum to 1."""

        def scale(row: int, typed: Typed) -> Array:
            # These may be counts, so `1,250` is not taken for 1.25.
            values = self._read(row, typed, False)
            if values.min() < 0 or not values.any():
                raise ModelError("The row cannot be scaled.")
            return normalised(values)

        return self._settled(scale)

    def complemented(self) -> "Sheet":
        """What each drafted row lacks of 1 goes to its blank cells, or else those not typed, or else the last."""

        def fill(row: int, typed: Typed) -> Array:
            blank = [column for column, text in typed.items() if not text.strip()]
            free = blank or [column for column in range(len(self.columns)) if column not in typed] or [max(typed)]
            values = self._read(row, {column: text for column, text in typed.items() if column not in free}, True)
            rest = 1 - math.fsum(np.delete(values, free))
            values[free] = max(round(rest, 15), 0) * normalised(values[free])
            check_sum(values)
            return values

        return self._settled(fill)

    def discarded(self) -> "Sheet":
        return replace(self, drafted={})

    def _read(self, row: int, typed: Typed, probability: bool) -> Array:
        values = self.values[row].copy()
        for column, text in typed.items():
            values[column] = read_cell(text, f"'{self.columns[column]}'", probability)
        return values

    def _complete(self, row: int, typed: Typed) -> Array:
        values = self._read(row, typed, self.probability)
        if self.probability:
            check_sum(values)
        return values

    def _settled(self, finish: Callable[[int, Typed], Array]) -> "Sheet":
        """Move into the model each drafted row that `finish` can turn into numbers."""
        done = {}
        for row, typed in self.drafted.items():
            with suppress(ModelError):
                done[row] = finish(row, typed)
        model, left = self.model, {row: typed for row, typed in self.drafted.items() if row not in done}
        if any((values != self.values[row]).any() for row, values in done.items()):
            table, rows = self.node.table.copy(), self.values.copy()
            rows[list(done)] = list(done.values())
            self._turned(table)[...] = rows.reshape(self._turned(table).shape)
            model = edits.set_table(model, self.name, table)
        return Sheet(model, self.name, left)

    def _turned(self, table: Array) -> Array:
        """A view of the table with the columns' axis last."""
        return np.moveaxis(table, self.node.scope.index(self.across), -1) if self.across else table
