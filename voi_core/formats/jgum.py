"""aGrUM's JSON (.jgum). In its tables the node's own state is fastest, and then the first parent."""

import re
from itertools import pairwise
from typing import Any

import numpy as np

from voi_core.errors import FormatError, TooLargeError
from voi_core.formats.decoding import find_all, parse_json
from voi_core.formats.draft import Draft, is_number
from voi_core.model.diagram import Model
from voi_core.model.parts import Kind

MAX_STATES = 1_000_000
"""States in all variables together. `A[1000]` spells many in a few bytes."""

_LISTS: dict[str, Kind] = {"nodes": "chance", "chance": "chance", "decision": "decision", "utility": "utility"}
_VARIABLE = re.compile(r"([^\[{]++)(?:\{(.*)\}|\[(.*)\])?", re.DOTALL)
_LABEL = re.compile(r"[^|]+")
_BOUND = re.compile(r"[^,\s]+")
_RANGE = re.compile(r"(?:(-?\d{1,12}),)?(-?\d{1,12})")


def read(data: bytes, name: str) -> Model:
    document = parse_json(data)
    if not isinstance(document, dict) or document.get("type") not in ("ID", "BN"):
        raise FormatError("Only aGrUM files of type ID (influence diagram) and BN (Bayesian network) can be read.")
    draft = Draft(str(_part(document, "properties", dict).get("name") or name))
    room = MAX_STATES
    for key, kind in _LISTS.items():
        for spelled in _names(_part(document, key, list), key):
            if not (match := _VARIABLE.fullmatch(spelled)):
                raise FormatError(f"'{spelled:.60}' in '{key}' is not a variable such as A[2] or A{{x|y}}.")
            states = find_all(_LABEL, match[2]) if match[2] else _numbered(spelled, match[3] or "2", room)
            room -= len(states)
            draft.add(match[1], kind, states, "")
    for child, parents in _part(document, "parents", dict).items():
        draft.find(child, "'parents'").parents = _names(parents, f"parents of {child}")
    for key in ("cpt", "reward"):
        for child, values in _part(document, key, dict).items():
            entry = draft.find(child, f"'{key}'")
            if not isinstance(values, list) or not all(type(v) in (int, float) and abs(v) < 1e300 for v in values):
                raise entry.fault("has a table that is not a list of numbers")
            draft.fill(entry, np.array(values, float), [*entry.parents[::-1], *entry.scope[len(entry.parents) :]])
    return draft.build(memory_stated=False)


def _numbered(spelled: str, inside: str, room: int) -> list[str]:
    """The states of `[count]`, `[first,last]` or `[bound,bound,bound]`."""
    if whole := _RANGE.fullmatch(inside.replace(" ", "")):
        numbers = range(int(whole[1]), int(whole[2]) + 1) if whole[1] else range(int(whole[2]))
        if len(numbers) > room:
            raise TooLargeError(f"With '{spelled:.60}' the file has more than the limit of {MAX_STATES:,} states.")
        return list(map(str, numbers))
    bounds = find_all(_BOUND, inside)
    if len(bounds) < 2 or not all(is_number(bound) or bound.lstrip("+-") == "inf" for bound in bounds):
        raise FormatError(f"The states of '{spelled:.60}' are not a count, a range or a list of bounds.")
    return [f"[{low};{high}{']' if high == bounds[-1] else '['}" for low, high in pairwise(bounds)]


def _part(document: dict[str, Any], key: str, kind: type) -> Any:
    part = document.get(key) or kind()
    if not isinstance(part, kind):
        raise FormatError(f"'{key}' must be {'a list' if kind is list else 'an object'}, not {part!r:.40}.")
    return part


def _names(values: Any, what: str) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise FormatError(f"'{what:.60}' must be a list of names, not {values!r:.40}.")
    return values
