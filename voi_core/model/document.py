"""A model as plain dictionaries and lists: the shape of the JSON model file.

The keys are the field names of `Model` and its parts. Fields left at their defaults are not written.
"""

from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass, replace
from typing import Any

import numpy as np

from voi_core.errors import ModelError, listing
from voi_core.model.diagram import Model
from voi_core.model.parts import Node, Scenario, Setting, SharedCost

FORMAT = 1

_LISTS = {"nodes": Node, "shared_costs": SharedCost, "scenarios": Scenario, "settings": Setting}
_STORED = {
    part: [field for field in fields(part) if field.init and field.name != "notices"]
    for part in (Model, *_LISTS.values())
}
_DEFAULT = ("memory", "perfect")
_ALWAYS_WRITTEN = {"name", "nodes", "parents", "at", "sensors"}


def read_document(document: Any) -> Model:
    if not isinstance(document, Mapping):
        raise ModelError("A model must be an object with a list of nodes.")
    check_format(document.get("format", FORMAT))
    ignored: dict[str, None] = {}
    model = _read(Model, {key: value for key, value in document.items() if key != "format"}, "The model", ignored)
    if ignored:
        return replace(model, notices=(*model.notices, f"Unknown fields were ignored: {listing(ignored)}."))
    return model


def check_format(version: Any) -> None:
    if version != FORMAT:
        raise ModelError(f"The model is in format {version!r:.40}; this release of VOI Studio reads format {FORMAT}.")


def write_document(model: Model) -> dict[str, Any]:
    written = _write(model)
    nodes = written.pop("nodes")
    return {"format": FORMAT, **written, "nodes": nodes}


def _read(part: Any, source: Any, where: str, ignored: dict[str, None]) -> Any:
    if not isinstance(source, Mapping):
        raise ModelError(f"{where} must be an object, not {source!r:.40}.")
    given = {}
    for field in _STORED[part]:
        key, value = field.name, source.get(field.name)
        if value is None:
            if field.default is MISSING and field.default_factory is MISSING:
                named = f" ('{source['name']}')" if isinstance(source.get("name"), str) else ""
                raise ModelError(f"{where}{named} has no '{key}'.")
        elif key not in _LISTS:
            given[key] = value
        elif isinstance(value, list | tuple):
            given[key] = [_read(_LISTS[key], v, f"Entry {i} of '{key}'", ignored) for i, v in enumerate(value, 1)]
        else:
            raise ModelError(f"{where}: '{key}' must be a list, not {value!r:.40}.")
    ignored.update((key, None) for key, value in source.items() if key not in given and value is not None)
    return part(**given)


def _write(value: Any) -> Any:
    if is_dataclass(value):
        written = {field.name: _write(getattr(value, field.name)) for field in _STORED[type(value)]}
        return {
            key: item
            for key, item in written.items()
            if item is not None and (key in _ALWAYS_WRITTEN or (item not in ("", [], {}) and (key, item) != _DEFAULT))
        }
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return [_write(item) for item in value] if isinstance(value, tuple) else value
