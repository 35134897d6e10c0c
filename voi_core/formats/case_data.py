"""A spreadsheet of cases: a column for each node, a row for each case, and states in the cells."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voi_core.errors import FormatError, listing
from voi_core.formats.cells import TITLE_ROWS, Row, read_sheets
from voi_core.formats.files import Source, opened
from voi_core.formats.labels import Labels, fold
from voi_core.model.diagram import Model
from voi_core.model.parts import Array, Node

UNKNOWN = -1

_UNKNOWN_MARKS = ("", "*", "?", "-", ".", "na", "n/a", "#n/a", "nan", "null")
_WEIGHT_TITLES = ("cases", "count", "numcases")


@dataclass(frozen=True)
class CaseData:
    """`states` gives each node's state in every row, or `UNKNOWN`. `weights` is how many cases each row stands for."""

    states: Mapping[str, NDArray[np.int32]]
    weights: Array
    notices: tuple[str, ...]


def read_cases(model: Model, source: Source) -> CaseData:
    """The cases in a CSV file or on the sheet that fits best. A column is headed by a node's name or label."""
    with opened(source) as (filename, data):
        tops = (row for sheet in read_sheets(filename, data) for row in sheet.rows[:TITLE_ROWS])
        header, columns = max(((row, _columns(model, row)) for row in tops), key=lambda pair: len(pair[1]))
        if not columns:
            raise FormatError(f"No header row names any of the model's nodes ({listing(model.sizes)}).")
        rows = [row for row in header.sheet.rows if row.line > header.line]
        if not rows:
            raise FormatError(f"{header.place}: there are no cases under the header.")
        max(rows, key=lambda row: len(row.cells)).check_width(header)
        others = {column: title for column, title in enumerate(header.texts()) if title and column not in columns}
        weight = next((column for column, title in others.items() if fold(title) in _WEIGHT_TITLES), None)
        notices = [] if weight is None else [f"The column '{others.pop(weight)}' gave the number of cases in each row."]
        notices += [f"Columns that match no node were ignored: {listing(others.values())}."] if others else []
        notices += [f"The cases were read from the sheet '{header.sheet.name}'."] if header.sheet.name else []
        weights = np.ones(len(rows)) if weight is None else np.array([_weight(row, weight) for row in rows])
        states = {}
        for column, name in columns.items():
            if name in states:
                raise FormatError(f"{header.where(column)}: a second column is headed '{name}'.")
            states[name] = _states(model[name], rows, column)
        return CaseData(states, weights, tuple(notices))


def _columns(model: Model, header: Row) -> dict[int, str]:
    names = Labels(model.sizes)
    labels = Labels(model[name].label or name for name in names.names)
    found = ((names.find(title), labels.find(title)) for title in header.texts())
    matches = enumerate(by_label if by_name is None else by_name for by_name, by_label in found)
    return {column: names.names[i] for column, i in matches if i is not None}


def _states(node: Node, rows: list[Row], column: int) -> NDArray[np.int32]:
    cells, labels = [row[column] for row in rows], Labels(node.states)
    codes = {}
    for cell, row in dict(zip(reversed(cells), reversed(rows), strict=True)).items():
        typed = row.text(column)
        found = next((i for i in map(labels.find, (typed, typed.removesuffix(".0"))) if i is not None), None)
        if found is None and fold(typed) not in _UNKNOWN_MARKS:
            row.choice(column, labels, f"a state of '{node.name}'")
        codes[cell] = UNKNOWN if found is None else found
    return np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))


def _weight(row: Row, column: int) -> float:
    if not 0 <= (weight := row.number(column)) <= 1e15:
        raise FormatError(f"{row.where(column)}: the number of cases must be from 0 to 1e15.")
    return weight
