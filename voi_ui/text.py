"""Users' text kept as text, and numbers put into words."""

import html
import math
import re
from collections.abc import Iterable, Mapping

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Links, emoji and arrows are recognised after escapes are undone, so an invisible joiner has to break them up.
_STILL_ACTIVE = re.compile(r"www(?=\.)|[:@](?=\S)|[-<>~](?=[-=>])", re.IGNORECASE)
_CURRENCY_SIGNS = ("$", "€", "£", "¥", "₹")


def md(text: object) -> str:
    """`text` for any place that renders Markdown: messages, labels, captions, metrics, buttons, pills and radios."""
    joined = _STILL_ACTIVE.sub("\\g<0>\u2060", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\g<0>", joined)


def plot(text: object) -> str:
    """`text` for a Plotly title, tick, legend or hover, where tags, `%{...}` and `$...$` would be interpreted."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def number(value: float, digits: int = 4) -> str:
    """`value` to `digits` significant digits, whole numbers in full: `22.5`, `0.0312`, `1,250,000`."""
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else f"{value}".replace("inf", "∞")
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"


def amount(value: float, unit: str = "", digits: int = 4) -> str:
    """A utility, value or cost with the model's unit: `22.5 k$`, `-$70`. Not escaped."""
    shown = number(value, digits)
    if unit in _CURRENCY_SIGNS:
        return f"-{unit}{shown[1:]}" if shown.startswith("-") else unit + shown
    return f"{shown} {unit}".rstrip()


def with_unit(title: str, unit: str) -> str:
    """An axis or column title: `Value (k$)`. Not escaped."""
    return f"{title} ({unit})" if unit else title


def percent(share: float, digits: int = 3) -> str:
    return f"{number(100 * share, digits)}%"


def duration(seconds: float) -> str:
    for limit, size, unit in ((1, 1e-3, "ms"), (120, 1, "s"), (7200, 60, "min"), (172_800, 3600, "h")):
        if seconds < limit:
            return f"{number(seconds / size, 2)} {unit}"
    return f"{number(seconds / 86_400, 2)} days"


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 sensor`, `2,048 subsets`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def names(items: Iterable[str], most: int = 8, empty: str = "none") -> str:
    """Names in a sentence: `A, B and C`, cut short when there are many. Not escaped."""
    shown = list(items)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]])) or empty


def assignments(states: Mapping[str, str]) -> str:
    """`A = yes, B = no`. Not escaped."""
    return ", ".join(f"{name} = {state}" for name, state in states.items())


def file_stem(name: str) -> str:
    """`name` as a file name that every system accepts: `oil-wildcatter`."""
    return re.sub(r"\W+", "-", name.lower())[:80].strip("-") or "model"
