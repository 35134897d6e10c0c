"""Rows of cells to CSV, written so that a spreadsheet takes no text for a formula."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")


def csv_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    """A CSV file that Excel opens as UTF-8. Numbers stay numbers; None and NaN are empty; lists are joined.

    Text that a spreadsheet would run as a formula gets an apostrophe in front, which the readers here take off again.
    """
    out = io.StringIO()
    csv.writer(out).writerows(map(_guarded, row) for row in rows)
    return out.getvalue().encode("utf-8-sig", errors="backslashreplace")


def _guarded(cell: Any) -> Any:
    if isinstance(cell, list | tuple):
        cell = ", ".join(map(str, cell))
    if isinstance(cell, str):
        return "'" + cell if _FORMULA.match(cell) else cell
    return None if isinstance(cell, float) and cell != cell else cell
