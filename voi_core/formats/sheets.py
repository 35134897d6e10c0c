"""Rows of cells to CSV and Excel, written so that a spreadsheet takes no text for a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

from voi_core.errors import TooLargeError

MAX_WORKBOOK_CELLS = 500_000
MAX_COLUMNS = 16_384
MAX_CELL_TEXT = 32_767

FORMULA = re.compile(r"'*+(?:\s*+[=+\-@]|[\t\r])")

Rows = Iterable[Iterable[Any]]


class Heading(list[Any]):
    """A row that a workbook shows in bold."""


def csv_bytes(rows: Rows) -> bytes:
    """A CSV file that Excel opens as UTF-8. Numbers stay numbers; None and NaN are empty; lists are joined.

    Text that a spreadsheet would run as a formula gets an apostrophe in front, which the readers here take off again.
    """
    out = io.StringIO()
    csv.writer(out).writerows(map(_guarded, row) for row in rows)
    return out.getvalue().encode("utf-8-sig", errors="backslashreplace")


def xlsx_bytes(sheets: Mapping[str, Rows]) -> bytes:
    """An Excel workbook of {sheet name: rows}. Text is stored as text, and numbers with all their digits."""
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book, bold, cells = Workbook(), Font(bold=True), 0
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_format.defaultColWidth = 18
        for number, row in enumerate(rows, 1):
            for column, value in enumerate(row, 1):
                _check_room(cells := cells + 1, column, value)
                if value is None or value == "":
                    continue
                cell = sheet.cell(number, column, value if isinstance(value, str) else repr(float(value)))
                cell.data_type = "s" if isinstance(value, str) else "n"
                if isinstance(value, str) and FORMULA.match(value):
                    cell.quotePrefix = True
                if isinstance(row, Heading):
                    cell.font = bold
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _check_room(cells: int, column: int, value: Any) -> None:
    if cells > MAX_WORKBOOK_CELLS or column > MAX_COLUMNS:
        limits = f"{MAX_WORKBOOK_CELLS:,} cells or {MAX_COLUMNS:,} columns"
        raise TooLargeError(f"The workbook would pass the limit of {limits}. Save the model as .json.")
    if isinstance(value, str) and len(value) > MAX_CELL_TEXT:
        raise TooLargeError(f"'{value:.40}...' is past Excel's limit of {MAX_CELL_TEXT:,} characters in a cell.")


def _guarded(cell: Any) -> Any:
    if isinstance(cell, list | tuple):
        cell = ", ".join(map(str, cell))
    if isinstance(cell, str):
        return "'" + cell if FORMULA.match(cell) else cell
    return None if isinstance(cell, float) and cell != cell else cell
