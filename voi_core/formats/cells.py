"""CSV files and Excel workbooks as rows of cells, read as people save them. Every fault names its cell."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import PurePath
from typing import Any

from voi_core.errors import FormatError, TooLargeError, VoiError, listing
from voi_core.formats.decoding import decode
from voi_core.formats.labels import Labels, fold, unquote
from voi_core.formats.sheets import FORMULA, MAX_COLUMNS, MAX_WORKBOOK_CELLS
from voi_core.model.numbers import parse_number
from voi_core.model.parts import number
from voi_core.progress import report

EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx")
MAX_CSV_CELLS = 5_000_000
MAX_ROWS = 1_048_576
MAX_UNPACKED = 64 * 2**20
TITLE_ROWS = 30
"""How far down a header is looked for."""

_DELIMITERS = "\t;,|"
_THOUSANDS = re.compile(r"\D{0,3}([1-9]\d{0,2})\.(\d{3})\D{0,3}")
_DECIMAL = re.compile(r"\D{0,3}(?:[\d. ]*\d(,)|\d+(\.))(?:\d{1,2}|\d{4,})\D{0,3}|-?0(?:(,)|(\.))\d+")


@dataclass(eq=False, slots=True)
class Row:
    """A row that is not blank. A cell is a number, or text without the spaces around it."""

    sheet: "Sheet"
    line: int
    cells: list[str | float]

    def __getitem__(self, column: int | None) -> str | float:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def place(self) -> str:
        return f"Sheet '{self.sheet.name}', row {self.line}" if self.sheet.name else f"Row {self.line}"

    @property
    def is_remark(self) -> bool:
        """Whether the row is a single piece of text, such as a title or a footnote."""
        filled = [cell for cell in self.cells if cell != ""]
        return len(filled) == 1 and isinstance(filled[0], str)

    @property
    def is_aside(self) -> bool:
        """Whether a row among rows of numbers is a remark, a row of units or a row of totals."""
        if self.cells[0] == "" and not any(c.isdigit() for column in range(len(self.cells)) for c in self.raw(column)):
            return True
        return self.is_remark or fold(self.raw(0)) in ("total", "totals", "sum")

    def where(self, column: int) -> str:
        letters, column = "", column + 1
        while column:
            column, letter = divmod(column - 1, 26)
            letters = chr(65 + letter) + letters
        return (f"Sheet '{self.sheet.name}', cell " if self.sheet.name else "Cell ") + f"{letters}{self.line}"

    def raw(self, column: int | None) -> str:
        cell = self[column]
        return cell if isinstance(cell, str) else f"{cell:.15g}"

    def text(self, column: int | None) -> str:
        return unquote(self.raw(column))

    def texts(self) -> list[str]:
        return [self.text(column) for column in range(len(self.cells))]

    def number(self, column: int, *, probability: bool = False) -> float:
        cell, where = self[column], self.where(column)
        if not isinstance(cell, str):
            return number(cell, where)
        if not cell:
            raise FormatError(f"{where} is empty, but needs a number.")
        if not probability and (parts := _THOUSANDS.fullmatch(cell)) and self.sheet.decimal_commas:
            whole = parts[1] + parts[2]
            raise FormatError(f"{where}: '{cell}' could mean {whole} or {parts[1]},{parts[2]}0. Write one of those.")
        return parse_number(cell, where, probability=probability)

    def optional_number(self, column: int | None) -> float | None:
        return None if column is None or self[column] == "" else self.number(column)

    def choice(self, column: int, labels: Labels, what: str) -> int:
        """The position among `labels` of the name in a cell. `what` completes "is not ..." in an error."""
        found = labels.find(self.text(column))
        if found is None:
            typed = f": '{self.text(column):.60}' is not" if self[column] != "" else " is empty, but needs"
            raise FormatError(f"{self.where(column)}{typed} {what} ({listing(labels.names)}).")
        return found

    def check_width(self, header: "Row") -> None:
        """Cells past the header mean that the row has slipped, as when a decimal comma splits a number."""
        if len(self.cells) > len(header.cells):
            column = len(self.cells) - 1
            raise FormatError(f"{self.where(column)}: '{self.raw(column):.40}' is in a column with no heading.")


@dataclass(eq=False)
class Sheet:
    name: str
    delimiter: str = ""
    rows: list[Row] = field(default_factory=list)

    @cached_property
    def decimal_commas(self) -> bool:
        """Whether a point may be a thousands mark here, going by the other numbers and then by the delimiter."""
        texts = (cell for row in self.rows for cell in row.cells if isinstance(cell, str) and len(cell) < 40)
        marks = {mark for match in filter(None, map(_DECIMAL.fullmatch, texts)) for mark in match.groups()}
        return "," in marks or (self.delimiter == ";" and "." not in marks)

    def records(self, titles: Mapping[str, str], needed: Collection[str]) -> tuple[Row, dict[str, int], list[Row]]:
        """The header, the column of each key, and the rows below. `titles` maps a heading in lower case to its key."""
        for start, header in enumerate(self.rows[:TITLE_ROWS], 1):
            keys = [titles.get(fold(re.sub(r"[(\[%].*", "", text))) for text in header.texts()]
            if set(needed) <= set(keys) and not (header.is_remark and len(needed) > 1):
                for key, times in Counter(filter(None, keys)).items():
                    if times > 1:
                        raise FormatError(f"{header.place}: {times} columns give the {key}.")
                for row in self.rows[start:]:
                    row.check_width(header)
                return header, {key: column for column, key in enumerate(keys) if key}, self.rows[start:]
        where = f"Sheet '{self.name}'" if self.name else "The file"
        raise FormatError(f"{where} has no header row with the columns {listing(needed)}.")


def read_sheets(filename: str, data: bytes) -> list[Sheet]:
    """The sheets that hold anything. A CSV file is one sheet with no name."""
    extension = PurePath(filename).suffix.lower()
    if extension not in EXTENSIONS:
        raise FormatError(f"The extension must be one of {', '.join(EXTENSIONS)}.")
    sheets = [sheet for sheet in (_workbook(data) if extension == ".xlsx" else [_csv(data)]) if sheet.rows]
    if not sheets:
        raise FormatError("The file has no filled cells.")
    return sheets


def only_sheet(sheets: Sequence[Sheet], fits: Callable[[Sheet], object], what: str) -> Sheet:
    """The sheet that `fits` can read without a fault. If there is none, the first, so that its fault is told."""
    fitting = []
    for sheet in sheets:
        with suppress(FormatError):
            fits(sheet)
            fitting.append(sheet)
    if len(fitting) > 1:
        raise FormatError(f"The sheets {listing(sheet.name for sheet in fitting)} could each be {what}. Keep only one.")
    return (fitting or sheets)[0]


def _csv(data: bytes) -> Sheet:
    text = decode(data)
    try:
        sheet = Sheet("", max(_DELIMITERS, key=lambda delimiter: _even_rows(text[:100_000], delimiter)))
    except csv.Error as error:
        raise FormatError(f"The CSV is damaged ({error}).") from None
    lines = max(text.count("\n"), text.count("\r"))
    if lines > MAX_ROWS or text.count(sheet.delimiter) + lines > MAX_CSV_CELLS:
        raise TooLargeError(f"The file has more than the limit of {MAX_ROWS:,} rows or {MAX_CSV_CELLS:,} cells.")
    reader, seen = _reader(text, sheet.delimiter), _Cleaned()
    try:
        _fill(sheet, (list(map(seen.__getitem__, cells)) for cells in reader), lines + 1)
    except csv.Error as error:
        raise FormatError(f"Line {reader.line_num}: the CSV is damaged ({error}).") from None
    return sheet


class _Cleaned(dict[str, str]):
    """Each distinct cell is cleaned, and stored, once."""

    def __missing__(self, cell: str) -> str:
        text = cell.strip()
        self[cell] = text[1:] if text[:1] == "'" and FORMULA.match(text) else text
        return self[cell]


def _reader(text: str, delimiter: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _even_rows(sample: str, delimiter: str) -> int:
    """How many rows the delimiter cuts into the same number of cells. Titles and decimal commas give uneven rows."""
    widths = Counter(len(cells) for cells in islice(_reader(sample, delimiter), 200) if len(cells) > 1)
    return max(widths.values(), default=0)


def _fill(sheet: Sheet, rows: Iterable[list[Any]], expected: int) -> None:
    for line, cells in enumerate(rows, 1):
        while cells and cells[-1] == "":
            cells.pop()
        if len(cells) > MAX_COLUMNS:
            raise TooLargeError(f"Row {line} has more than the limit of {MAX_COLUMNS:,} columns.")
        if cells:
            sheet.rows.append(Row(sheet, line, cells))
        if line % 1000 == 0:
            report(line / expected, "Reading the file")


def _workbook(data: bytes) -> list[Sheet]:
    """openpyxl refuses XML entities because defusedxml is installed."""
    import openpyxl

    room = 4 * MAX_WORKBOOK_CELLS + MAX_ROWS

    def rows(source: Any) -> Iterator[list[str | float]]:
        nonlocal room
        source.reset_dimensions()
        for values in source.iter_rows(values_only=True):
            if (room := room - len(values) - 1) < 0:
                raise _too_many_cells()
            yield [_cell(value) for value in values]

    try:
        _check_unpacked(zipfile.ZipFile(io.BytesIO(data)))
        with warnings.catch_warnings(action="ignore"):
            sources = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            sheets = [Sheet(source.title) for source in sources.worksheets]
            for sheet, source in zip(sheets, sources.worksheets, strict=True):
                expected = source.max_row or MAX_ROWS
                _fill(sheet, rows(source), expected)
    except VoiError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged archive or its XML raises
        raise FormatError(f"This is not a whole Excel workbook ({str(error) or type(error).__name__:.80}).") from None
    return sheets


def _check_unpacked(archive: zipfile.ZipFile) -> None:
    """Refuse a workbook that is small only while it is zipped. A cell takes up to four tags."""
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED or len(archive.infolist()) > 5_000:
        raise TooLargeError(f"The workbook unpacks to more than the limit of {MAX_UNPACKED // 2**20} MB.")
    tags = Counter[bool]()
    for part in archive.infolist():
        if part.filename.endswith((".xml", ".rels")):
            with archive.open(part) as file:
                contents = file.read(MAX_UNPACKED)
            holds_cells = part.filename.startswith(("xl/worksheets/", "xl/sharedStrings", "xl/calcChain"))
            tags[holds_cells] += contents.count(b"<") - contents.count(b"</")
    if tags[True] > 4 * MAX_WORKBOOK_CELLS or tags[False] > MAX_WORKBOOK_CELLS // 2:
        raise _too_many_cells()


def _too_many_cells() -> TooLargeError:
    return TooLargeError(f"The workbook has more than the limit of {MAX_WORKBOOK_CELLS:,} cells.")


def _cell(value: Any) -> str | float:
    return float(value) if type(value) in (int, float) else "" if value is None else str(value).strip()
