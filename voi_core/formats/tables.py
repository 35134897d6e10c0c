"""One node's table to and from a spreadsheet, matched by label.

A table has a column of states for each axis but one, headed by that node's name, and a column of numbers for each
state of the remaining axis. With a column of states for every axis, there is one column of numbers. So a CPT, its
transpose, a payoff matrix and a long list are all read by the same rule, with rows and columns in any order.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import PurePath
from typing import Any

import numpy as np

from voi_core.arguments import check_model
from voi_core.errors import FormatError, listing
from voi_core.formats.cells import TITLE_ROWS, Row, only_sheet, read_sheets
from voi_core.formats.draft import Draft, Entry
from voi_core.formats.files import FilePath, Source, opened, write_file
from voi_core.formats.labels import Labels, fold, quote
from voi_core.formats.sheets import Heading, csv_bytes, xlsx_bytes
from voi_core.model.diagram import Model
from voi_core.model.edits import set_table
from voi_core.model.parts import Array, Node

_VALUE_TITLES = ("value", "utility", "payoff", "probability", "p")


@dataclass(frozen=True)
class Layout:
    """`labels` gives the column of states of each axis. `values` are the columns of numbers, by state of `across`."""

    labels: Mapping[str, int]
    across: str | None
    values: Sequence[int]


def load_table(model: Model, name: str, source: Source) -> Model:
    """The model with one node's table read from a CSV or Excel file. Its notices are those of this import."""
    node, draft = _with_table(model, name), Draft.of(model)
    entry = draft.entries[name]
    with opened(source) as (filename, data):
        sheets = read_sheets(filename, data)
        sheets = [sheet for sheet in sheets if fold(sheet.name) == fold(name)] or sheets
        sheet = only_sheet(sheets, lambda sheet: _header(entry, _states(draft, entry), sheet.rows), f"'{name}'")
        entry.table = read_table(draft, entry, sheet.rows, probability=node.kind == "chance")
        checked = draft.into(model, [entry])
        return set_table(checked.with_nodes(node), name, checked[name].table)


def save_table(model: Model, name: str, path: FilePath) -> None:
    """Write one node's table as .csv or .xlsx."""
    write_file(path, table_bytes(model, name, str(path)))


def table_bytes(model: Model, name: str, filename: str) -> bytes:
    node, extension = _with_table(model, name), PurePath(filename).suffix.lower()
    if extension not in (".csv", ".xlsx"):
        raise FormatError(f"{filename}: a table is written as .csv or .xlsx.")
    rows = table_rows(model, node, node.table)
    return csv_bytes(rows) if extension == ".csv" else xlsx_bytes({"Table": rows})


def table_rows(model: Model, node: Node, values: Array) -> Iterator[list[Any]]:
    """A header, and a row for each combination of the parents' states."""
    columns = node.states or [node.name]
    yield Heading(map(quote, [*node.parents, *columns]))
    combinations = product(*([quote(state) for state in model[parent].states] for parent in node.parents))
    for labels, numbers in zip(combinations, values.reshape(-1, len(columns)), strict=True):
        yield [*labels, *numbers.tolist()]


def read_table(draft: Draft, entry: Entry, rows: Sequence[Row], *, probability: bool) -> Array:
    """The numbers in `rows`, shaped like the node's table. Each cell must be given exactly once."""
    shape = draft.shape(entry)
    states = _states(draft, entry)
    start, layout = _header(entry, states, rows)
    header, table = rows[start], np.full(shape, np.nan)
    for column in set(range(len(header.cells))) - {*layout.labels.values(), *layout.values}:
        if header[column] != "":
            draft.note("Columns that are not part of the table were ignored: {}.", header.text(column))
    at: dict[str, int] = {}
    for row in rows[start + 1 :]:
        labelled = any(states[name].find(row.text(column)) is not None for name, column in layout.labels.items())
        if not labelled and row.is_aside and (layout.labels or not np.isnan(table).any()):
            continue
        row.check_width(header)
        for name, column in layout.labels.items():
            if row[column] != "" or name not in at:  # merged cells leave a repeated state blank
                at[name] = row.choice(column, states[name], f"a state of '{name}'")
        cells = tuple(at.get(name, slice(None)) for name in entry.scope)
        numbers = [row.number(column, probability=probability) for column in layout.values]
        if not np.isnan(table[cells]).all():
            raise FormatError(f"{row.place}: '{entry.name}' already has {_row_name(at, states)}.")
        table[cells] = numbers if layout.across else numbers[0]
    if np.isnan(table).any():
        gap = dict(zip(entry.scope, map(int, np.unravel_index(np.isnan(table).argmax(), shape)), strict=True))
        missing = _row_name({name: gap[name] for name in layout.labels}, states)
        raise FormatError(f"{header.place}: the table of '{entry.name}' lacks {missing}.")
    return table


def _states(draft: Draft, entry: Entry) -> dict[str, Labels]:
    return {name: Labels(draft.entries[name].states) for name in entry.scope}


def _with_table(model: Model, name: str) -> Node:
    check_model(model)
    if model[name].kind == "decision":
        raise FormatError(f"'{name}' is a decision, which has no table.")
    return model[name]


def _row_name(at: Mapping[str, int], states: Mapping[str, Labels]) -> str:
    named = ", ".join(f"{name} = {states[name].names[i]}" for name, i in at.items())
    return f"the row for {named}" if named else "its row of numbers"


def _header(entry: Entry, states: Mapping[str, Labels], rows: Sequence[Row]) -> tuple[int, Layout]:
    for start, row in enumerate(rows[:TITLE_ROWS]):
        if layout := _layout(entry, states, row, rows[start + 1 :][:1]):
            return start, layout
    wanted = listing([*entry.parents, *(entry.states or [entry.name])], 20)
    raise FormatError(f"{rows[0].place}: the table of '{entry.name}' needs a header row with the columns {wanted}.")


def _layout(entry: Entry, states: Mapping[str, Labels], header: Row, below: Sequence[Row]) -> Layout | None:
    titles, axes = header.texts(), Labels(entry.scope)
    named: dict[str, int] = {}
    for column, title in enumerate(titles):
        if (axis := axes.find(title)) is not None:
            named.setdefault(entry.scope[axis], column)
    unnamed = [name for name in entry.scope if name not in named]
    for across in unnamed or ([entry.name] if entry.kind == "chance" else []):
        labels = {name: column for name, column in named.items() if name != across}
        values = _columns(states[across], header, labels)
        if values and len(unnamed) <= 1:
            return Layout(labels, across, values)
        if values and len(unnamed) == 2 and (corner := _corner(states, unnamed, across, values, header, below)):
            return Layout(labels | corner, across, values)
    rest = [column for column, title in enumerate(titles) if title and column not in named.values()]
    titled = [column for column in rest if fold(titles[column]) in (fold(entry.name), *_VALUE_TITLES)]
    chosen = [column for column in titled if titles[column] == entry.name] or titled or (rest if named else [])
    return Layout(named, None, chosen) if not unnamed and len(chosen) == 1 else None


def _columns(states: Labels, header: Row, labels: Mapping[str, int]) -> list[int]:
    """The column of each state, if all are there."""
    columns: dict[int, list[int]] = {}
    for column, title in enumerate(header.texts()):
        if column not in labels.values() and (state := states.find(title)) is not None:
            columns.setdefault(state, []).append(column)
    if len(columns) < len(states.names):
        return []
    for twice in (found for found in columns.values() if len(found) > 1):
        raise FormatError(f"{header.where(twice[1])}: a second column is headed '{header.text(twice[1])}'.")
    return [columns[state][0] for state in range(len(columns))]


def _corner(
    states: Mapping[str, Labels], pair: list[str], across: str, values: list[int], header: Row, below: Sequence[Row]
) -> dict[str, int]:
    """The axis down the side of a matrix whose corner cell does not name it."""
    side, column = pair[pair[0] == across], min(values) - 1
    if column < 0 or not below or states[side].find(below[0].text(column)) is None:
        return {}
    if set(map(fold, states[side].names)) == set(map(fold, states[across].names)):
        raise FormatError(
            f"{header.where(column)} must name the node down the side: {listing(pair)} have the same states."
        )
    return {side: column}
