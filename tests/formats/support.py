"""The typed diagram: A (2 states) and B (3) are parents of C, D sees C, and U depends on A and D."""

import io
from pathlib import Path

import openpyxl

from voi_core.formats.files import from_bytes, load

FILES = Path(__file__).parent / "files"
TYPED = load(FILES / "typed.json")
EVERY_FIELD = load(FILES / "format-1.json")


def cell(model, name, **states):
    node = model[name]
    return node.table[tuple(model[axis].index(states[axis]) for axis in node.scope)]


def edited(filename, *changes):
    """A stored file, read after replacing each old text by the new one that follows it."""
    text = (FILES / filename).read_text("utf-8")
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return from_bytes(text.encode(), filename)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def said(model, words):
    return any(words in notice for notice in model.notices)
