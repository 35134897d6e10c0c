"""Damaged and oversized files end in a `VoiError`, and in no other exception."""

import contextlib
import io
import random
import re
import tracemalloc
import zipfile

import pytest

import voi_core as voi
from tests.formats.support import EVERY_FIELD, FILES, TYPED, edited, workbook
from voi_core.analysis.learning import learn
from voi_core.formats.files import MAX_BYTES, from_bytes, to_bytes
from voi_core.formats.sensor_list import add_sensors, list_template
from voi_core.formats.sheets import csv_bytes
from voi_core.formats.tables import load_table, table_bytes

STORED = {path.name: path.read_bytes() for path in sorted(FILES.iterdir())}
WRITTEN = {name: to_bytes(EVERY_FIELD, name)[0] for name in ("m.xdsl", "m.net", "m.bifxml")}
LIST = csv_bytes(list_template(TYPED["A"]))
SHEETS = {
    "table": (table_bytes(TYPED, "C", "t.csv"), lambda data: load_table(TYPED, "C", ("t.csv", data))),
    "list": (LIST, lambda data: add_sensors(TYPED, ("t.csv", data), "A", "a0")),
    "list alone": (LIST, lambda data: from_bytes(data, "t.csv")),
    "cases": (b"A,B,C,count\na0,b1,c0,2\na1,,c1,1\na1,b2,,3\n", lambda data: learn(TYPED, ("t.csv", data))),
}
SPLICES = (
    b'0 -1 1e999 1e-320 nan 99999999999999999999 null true [] {} "" ( ) { } [ ] < > " ; , | = # % \xff \0 \n'.split(
        b" "
    )
)


def mutate(data, rng):
    """Cut the file short, or drop, repeat, swap or replace a few of its tokens or lines."""
    if rng.random() < 0.1:
        return data[: rng.randrange(len(data))]
    pieces = rng.choice(
        [
            data.splitlines(True),
            *[re.findall(rb"[\w.]+|.", data, re.DOTALL)] * 2,
            re.findall(rb'"[^"]*"|<[^>]*>|.', data, re.DOTALL),
        ]
    )
    for _ in range(rng.randint(1, 3)):
        other = rng.choice(pieces)
        i = rng.choice([i for i, piece in enumerate(pieces) if piece[:1].isalnum() == other[:1].isalnum()])
        pieces[i] = rng.choice([b"", pieces[i] * 2, other, other, rng.choice(SPLICES)])
    return b"".join(pieces)


def survive(read, data, tries, seed=0):
    rng, outcomes = random.Random(seed), set()
    for _ in range(tries):
        damaged = mutate(data, rng)
        try:
            outcomes.add(type(read(damaged)))
        except voi.VoiError:
            outcomes.add(voi.VoiError)
    assert voi.VoiError in outcomes and outcomes <= {voi.Model, voi.VoiError}


def repacked(data, part, change):
    source, out = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)) if name == part else source.read(name))
    return out.getvalue()


@pytest.mark.parametrize("name", STORED | WRITTEN)
def test_mutated_model_files(name):
    survive(lambda data: from_bytes(data, name), (STORED | WRITTEN)[name], 250)


@pytest.mark.parametrize("name", SHEETS)
def test_mutated_spreadsheets(name):
    data, read = SHEETS[name]
    survive(read, data, 200)


@pytest.mark.parametrize("part", ["", "xl/sharedStrings.xml", *(f"xl/worksheets/sheet{i}.xml" for i in (2, 3, 5))])
def test_mutated_workbooks(part):
    book = to_bytes(EVERY_FIELD, "m.xlsx")[0]
    inner = (
        zipfile.ZipFile(io.BytesIO(book)).read(part) if part in zipfile.ZipFile(io.BytesIO(book)).namelist() else book
    )
    survive(
        lambda data: from_bytes(data if inner is book else repacked(book, part, lambda _: data), "m.xlsx"), inner, 20
    )


@pytest.mark.parametrize("name", STORED)
def test_a_file_cut_short_is_never_another_model(name):
    whole = from_bytes(STORED[name], name)
    for end in range(0, len(STORED[name]), 7):
        with contextlib.suppress(voi.VoiError):
            assert from_bytes(STORED[name][:end], name) == whole


def many_parents(size):
    names = [f"P{i}" for i in range(size)]
    text = "".join(f"variable {name} {{ type discrete[2] {{a, b}}; }}" for name in ("C", *names))
    return f"{text} probability (C | {', '.join(names)}) {{ default 0.5 0.5; }}".encode()


def sheet_with(rows):
    return repacked(
        workbook(Nodes=[["x"]]),
        "xl/worksheets/sheet1.xml",
        lambda xml: xml.replace(b"</sheetData>", rows + b"</sheetData>"),
    )


LAUGHS = b'<!DOCTYPE smile [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;">]><smile>&b;</smile>'
OVERSIZED = {
    "entities.xdsl": (lambda: LAUGHS, "entities"),
    "entities.xlsx": (lambda: repacked(sheet_with(b""), "xl/workbook.xml", lambda xml: LAUGHS), "not a whole"),
    "deep.xdsl": (lambda: b"<smile>" * 100_000, "nested"),
    "deep.json": (lambda: b"[" * 100_000, "nested"),
    "deep.net": (lambda: b"net {" * 100_000, "nested"),
    "lists.json": (lambda: b"[" + b"[]," * 7_000_000 + b"[]]", "limit"),
    "table.bif": (lambda: many_parents(29), "'C' is too large"),
    "parents.bif": (lambda: many_parents(80), "80 parents"),
    "states.jgum": (lambda: b'{"type": "BN", "nodes": ["A[999999999999]"]}', "limit"),
    "bytes.json": (lambda: bytes(MAX_BYTES + 1), "64 MB"),
    "zipped.xlsx": (lambda: sheet_with(b" " * 70_000_000), "unpacks"),
    "sparse.xlsx": (lambda: sheet_with(b'<row><c r="XFD2"><v>1</v></c></row>' * 5_000), "limit"),
}


@pytest.mark.parametrize("name", OVERSIZED)
def test_what_would_expand_is_refused_in_little_memory(name):
    make, message = OVERSIZED[name]
    data = make()
    tracemalloc.start()
    try:
        with pytest.raises(voi.VoiError, match=message):
            from_bytes(data, name)
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()


def test_a_table_nested_past_numpys_limit():
    with pytest.raises(voi.VoiError, match="'A'"):
        edited("typed.json", "[0.3, 0.7]", "[" * 100 + "1.0" + "]" * 100)
