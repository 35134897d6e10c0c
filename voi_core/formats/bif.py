"""The Bayesian Interchange Format (.bif). It holds chance nodes only."""

import math
import re

import numpy as np

from voi_core.formats.blocks import C_COMMENT, STRING, Block, parse_blocks, unexpected, words
from voi_core.formats.draft import Draft, Entry, point
from voi_core.model.diagram import Model

_VERBATIM = rf'{STRING}|\bproperty\s(?:[^;"\n]++|{STRING})*+'
_HEADING = re.compile(r"(network|variable|probability)\b(.*)", re.DOTALL | re.IGNORECASE)
_DISCRETE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,6})\s*\]", re.IGNORECASE)
_POSITION = re.compile(r'property\s+"?position\s*=(.*)', re.DOTALL)
_ROW = re.compile(r"\((.*)\)([^)]*+)|(table|default|property)\b(.*)", re.DOTALL | re.IGNORECASE)


def read(data: bytes, name: str) -> Model:
    draft = Draft(name)
    tables = []
    for block in parse_blocks(data, C_COMMENT, _VERBATIM):
        if not (heading := _HEADING.fullmatch(block.heading)):
            raise unexpected(block.heading, block.line)
        keyword, names = heading[1].lower(), words(heading[2])
        if keyword == "variable":
            _variable(draft, " ".join(names), block)
        elif keyword == "probability":
            tables.append((names or [""], block))
        elif names not in ([], ["unknown"]):
            draft.settings["name"] = " ".join(names)
    for (child, *parents), block in tables:
        entry = draft.find(child, block.place)
        entry.parents, entry.place = parents, block.place
        if entry.table is not None:
            raise entry.fault("has two tables")
        _table(draft, entry, block)
    return draft.build()


def _variable(draft: Draft, name: str, block: Block) -> None:
    types = [(int(match[1]), inner) for inner in block.blocks if (match := _DISCRETE.fullmatch(inner.heading))]
    if len(types) != 1:
        raise Entry(name, "chance", (), block.place).fault("is not of type discrete, with a list of states")
    size, listed = types[0]
    entry = draft.add(name, "chance", _states(" ".join(text for text, _ in listed.statements), size), block.place)
    if len(entry.states) != size:
        raise entry.fault(f"declares {size} states, but lists {len(entry.states)}")
    for statement, _ in block.statements:
        if position := _POSITION.match(statement):
            entry.position = point(position[1])


def _states(text: str, expected: int) -> list[str]:
    """Commas between states are optional. Where they are used, a state may hold spaces and brackets."""
    if '"' in text or text.count(",") != expected - 1:
        return words(text)
    return [state.strip() for state in text.split(",")]


def _table(draft: Draft, entry: Entry, block: Block) -> None:
    """A flat `table` has the child slowest. Rows keyed by states override it, and `default` fills the rest."""
    *sizes, width = draft.shape(entry)
    indexes = [{state: i for i, state in enumerate(draft.entries[parent].states)} for parent in entry.parents]
    rows: dict[int, np.ndarray] = {}
    table, default = None, np.full(width, np.nan)
    for statement, line in block.statements:
        if not (match := _ROW.fullmatch(statement)):
            raise unexpected(statement, line)
        keyword, entry.place = (match[3] or "").lower(), f"Line {line}"
        if keyword == "property":
            continue
        values = entry.numbers(match[4] if keyword else match[2])
        if keyword == "table":
            table = draft.arrange(entry, values, [entry.name, *entry.parents]).reshape(-1, width)
        elif values.size != width:
            raise entry.fault(f"needs {width} numbers in each row, but this one has {values.size}")
        elif keyword == "default":
            default = values
        elif (row := _row(entry, _states(match[1], len(indexes)), indexes)) in rows:
            raise entry.fault(f"has the row ({match[1]:.60}) twice")
        else:
            rows[row] = values
    entry.place = block.place
    if table is None:
        table = np.tile(default, (math.prod(sizes), 1))
    if rows:
        table[list(rows)] = list(rows.values())
    if np.isnan(table).any():
        missing = zip(indexes, np.unravel_index(np.isnan(table).any(-1).argmax(), sizes), strict=True)
        raise entry.fault(f"has no numbers for the row ({', '.join(list(index)[i] for index, i in missing)})")
    draft.fill(entry, table)


def _row(entry: Entry, states: list[str], indexes: list[dict[str, int]]) -> int:
    row = 0
    try:
        for state, index in zip(states, indexes, strict=True):
            row = row * len(index) + index[state]
    except (KeyError, ValueError):
        raise entry.fault(f"has the row ({', '.join(states):.60}), which is not states of its parents") from None
    return row
