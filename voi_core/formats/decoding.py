"""Bytes to text and to JSON values, with faults that name the line."""

import json
import math
import re
from collections import Counter
from itertools import islice
from typing import Any

from voi_core.errors import FormatError, TooLargeError

MAX_ITEMS = 2**21
MAX_JSON_PARTS = 6_000_000


def decode(data: bytes) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252.

    Names and numbers do not look like prose, so no reading is rejected as noise, and valid UTF-8 is always UTF-8.
    """
    import charset_normalizer

    matches = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None:
        raise FormatError("This is not a text file in UTF-8, UTF-16 or Windows-1252.")
    return str(match)


def find_all(pattern: re.Pattern[str], text: str) -> list[str]:
    """The items of a list. Each takes far more memory than its text, so their number is limited."""
    if len(text) > MAX_ITEMS and next(islice(pattern.finditer(text), MAX_ITEMS, None), None):
        raise TooLargeError(f"The list that starts '{text:.30}' has more than the limit of {MAX_ITEMS:,} items.")
    return pattern.findall(text)


def parse_json(data: bytes) -> Any:
    if data.count(b"[") + 3 * data.count(b"{") + data.count(b'"') > MAX_JSON_PARTS:
        raise TooLargeError(f"The file has more than the limit of {MAX_JSON_PARTS:,} lists, objects and names.")
    try:
        return json.loads(decode(data), object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise FormatError(f"Line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}).") from None
    except ValueError:
        raise FormatError("A number in the file has too many digits.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise FormatError(f"The key '{twice}' occurs twice in the object that starts with {pairs[0]!r:.60}.")
    return found
