"""VOI Studio's own JSON file. It holds the whole model, written with a node or a table row per line."""

import json
from typing import Any

from voi_core.errors import FormatError
from voi_core.formats.decoding import parse_json
from voi_core.formats.labels import Labels, fold
from voi_core.model.diagram import Model
from voi_core.model.numbers import parse_number
from voi_core.model.parts import number

WIDTH = 120

_NUMERIC = ("format", "risk_tolerance", "cost", "table", "counts", "position", "value", "costs", "reliability")
_compact = json.JSONEncoder(ensure_ascii=False).encode


def read(data: bytes, name: str) -> Model:
    document = parse_json(data)
    return Model.from_dict({"name": name} | _tidy(document) if isinstance(document, dict) else document)


def write(model: Model) -> tuple[bytes, list[str]]:
    fields = []
    for key, value in model.to_dict().items():
        listed = value and isinstance(value, list)
        text = "[" + ",".join(f"\n  {_part(part)}" for part in value) + "\n ]" if listed else _compact(value)
        fields.append(f' "{key}": {text}')
    return ("{\n" + ",\n".join(fields) + "\n}\n").encode(errors="backslashreplace"), []


def _tidy(document: dict[str, Any]) -> dict[str, Any]:
    """A file typed by hand, as if it were clean: letter case, stray spaces, and numbers in quotes such as "12,5 %"."""
    document = _tidy_fields(document, "The model")
    nodes = document.get("nodes")
    if isinstance(nodes, list) and all(isinstance(node, dict) for node in nodes):
        names = Labels(node["name"] for node in nodes if isinstance(node.get("name"), str))
        for node in nodes:
            if isinstance(node.get("parents"), list):
                node["parents"] = [names.spelling(name) if isinstance(name, str) else name for name in node["parents"]]
    return document


def _tidy_fields(typed: dict[str, Any], where: str) -> dict[str, Any]:
    fields = {fold(key).replace(" ", "_"): value for key, value in typed.items()}
    if len(fields) < len(typed):
        raise FormatError(f"{where} gives a field twice, in different letter case.")
    if isinstance(fields.get("name"), str) and "kind" in fields:
        where = f"Node '{fields['name']}'"
    for key in fields.keys() & {"nodes", "shared_costs", "scenarios", "settings"}:
        if isinstance(parts := fields[key], list):
            fields[key] = [_tidy_fields(p, f"An entry of '{key}'") if isinstance(p, dict) else p for p in parts]
    for key in fields.keys() & {"kind", "memory"}:
        fields[key] = fold(fields[key]) if isinstance(fields[key], str) else fields[key]
    for key in filter(fields.__contains__, _NUMERIC):
        fields[key] = _numbers(fields[key], f"{where}: the {key}", key == "table" and fields.get("kind") == "chance")
    return fields


def _numbers(value: Any, where: str, probability: bool) -> Any:
    """`value` with its text read as numbers, at any depth."""
    if isinstance(value, dict):
        return {key: _numbers(item, f"{where} of '{key}'", probability) for key, item in value.items()}
    if isinstance(value, list):
        for i, item in enumerate(value):
            if type(item) not in (float, int):
                cell = f"{where}, entry {i + 1}"
                value[i] = _numbers(item, cell, probability) if isinstance(item, list | str) else number(item, cell)
    return parse_number(value, where, probability=probability) if isinstance(value, str) else value


def _part(part: dict[str, Any]) -> str:
    """A node, shared cost or scenario: on one line if it fits, else with a line for each row of its tables."""
    long = {key: part[key] for key in ("table", "counts", "settings") if _has_rows(part.get(key))}
    head = _compact({key: value for key, value in part.items() if key not in long})[:-1]
    tables = "".join(f',\n   "{key}": [\n    {_rows(value, 4)}]' for key, value in long.items())
    return _compact(part) if len(head + tables) <= WIDTH else head + tables + "}"


def _has_rows(value: Any) -> bool:
    return isinstance(value, list) and isinstance(value[0], list | dict)


def _rows(rows: list[Any], indent: int) -> str:
    lines = (f"[{_rows(row, indent + 1)}]" if _has_rows(row) else _compact(row) for row in rows)
    return (",\n" + " " * indent).join(lines)
