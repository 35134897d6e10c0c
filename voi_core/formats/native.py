"""VOI Studio's own JSON file. It holds the whole model, written with a node or a table row per line."""

import json
from typing import Any

from voi_core.formats.decoding import parse_json
from voi_core.model.diagram import Model

WIDTH = 120

_compact = json.JSONEncoder(ensure_ascii=False).encode


def read(data: bytes, name: str) -> Model:
    document = parse_json(data)
    return Model.from_dict({"name": name} | document if isinstance(document, dict) else document)


def write(model: Model) -> tuple[bytes, list[str]]:
    fields = []
    for key, value in model.to_dict().items():
        listed = value and isinstance(value, list)
        fields.append(f' "{key}": ' + (_lines(map(_part, value), 2) + "\n ]" if listed else _compact(value)))
    return ("{\n" + ",\n".join(fields) + "\n}\n").encode(errors="backslashreplace"), []


def _part(part: dict[str, Any]) -> str:
    """A node, shared cost or scenario: on one line if it fits, else with a line for each row of its tables."""
    long = {key: part[key] for key in ("table", "counts", "settings") if _has_rows(part.get(key))}
    if not long or len(line := _compact(part)) <= WIDTH:
        return line if long else _compact(part)
    head = _compact({key: value for key, value in part.items() if key not in long})[:-1]
    return head + "".join(f',\n   "{key}": {_rows(value, 4)}' for key, value in long.items()) + "}"


def _has_rows(value: Any) -> bool:
    return isinstance(value, list) and isinstance(value[0], list | dict)


def _rows(value: Any, indent: int, new_line: bool = True) -> str:
    if not _has_rows(value):
        return _compact(value)
    rows = (",\n" + " " * indent).join(_rows(row, indent + 1, False) for row in value)
    return "[" + ("\n" + " " * indent if new_line else "") + rows + "]"


def _lines(items: Any, indent: int) -> str:
    return "[" + ",".join(f"\n{' ' * indent}{item}" for item in items)
