"""Names in spreadsheet cells: matching them as people type them, and quoting those that a cell would change.

Stray spaces around a cell are dropped on reading. A name that really has them, or a character that a workbook cannot
store, is written in double quotes with JSON's escapes. So is a name in a list that holds the list's separator.
"""

import json
import re
import unicodedata
from collections.abc import Iterable

_STRING = r'"(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_QUOTED = re.compile(_STRING)
_FRAGILE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)|x(?=005F_)")
_SEPARATORS = ",;\n"


class Labels:
    """Finds a name's position: exactly, or else ignoring letter case and spacing if that leaves one match."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)
        self._exact = {name: i for i, name in enumerate(self.names)}
        self._loose: dict[str, int | None] = {}
        for name, i in self._exact.items():
            self._loose[fold(name)] = None if fold(name) in self._loose else i

    def find(self, typed: str) -> int | None:
        return self._exact[typed] if typed in self._exact else self._loose.get(fold(typed))

    def spelling(self, typed: str) -> str:
        """The name that `typed` stands for, or else `typed` itself."""
        found = self.find(typed)
        return typed if found is None else self.names[found]


def fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").casefold().split()) or text.strip()


def quote(text: str, special: str = "") -> str:
    """`text` as it can stand in a cell, or between the `special` characters that separate a list."""
    if text == text.strip() and not (text[:1] == '"' or _FRAGILE.search(text) or any(c in text for c in special)):
        return text
    return _FRAGILE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def unquote(text: str) -> str:
    return json.loads(text) if text[:1] == '"' and _QUOTED.fullmatch(text) else text


def join(names: Iterable[str]) -> str:
    return ", ".join(quote(name, _SEPARATORS) for name in names)


def join_pairs(pairs: Iterable[tuple[str, str]]) -> str:
    return ", ".join(" = ".join(quote(name, _SEPARATORS + "=") for name in pair) for pair in pairs)


def split(text: str, more: str = "") -> list[str]:
    """The names in a list separated by commas, semicolons, line breaks or any of `more`."""
    items = re.findall(rf"[^\S\n]*+({_STRING}(?=\s*+(?:[,;{more}]|\Z))|[^,;\n{more}]*+)", text)
    return [unquote(item.strip()) for item in items if item.strip()]
