"""Numbers as people type them: `0.25`, `0,25`, `25 %`, `1/4`, `1 250,5`, `1,250.5`, `-$70`, `(70)`."""

import math
import re

from voi_core.errors import ModelError

_PLAIN = re.compile(r"[+-]?(\d++\.?\d*+|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,. '’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_FULL_WIDTH = {0xFEE0 + code: code for code in range(0x21, 0x7F)}
_CURRENCY = re.compile(r"(?<!\d)[$€£¥₹] ?|[$€£¥₹](?! *\d)")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def parse_number(typed: str, where: str, *, probability: bool = False) -> float:
    """The number that `typed` spells. `where` names the cell in an error.

    `1,250` is refused, as it is 1250 to some and 1.25 to others, unless it is a `probability`, which cannot be 1250.
    """
    spelled = " ".join(_CURRENCY.sub("", typed.translate(_FULL_WIDTH)).replace("−", "-").split())
    if spelled.startswith("(") and spelled.endswith(")"):
        spelled = "-" + spelled[1:-1].strip()
    top, slash, bottom = spelled.removesuffix("%").partition("/")
    value = _decimal(top.strip(), typed, where, probability and not slash)
    if slash:
        divisor = _decimal(bottom.strip(), typed, where, False)
        value = value / divisor if divisor else math.nan
    if not math.isfinite(value):
        raise ModelError(f"{where}: '{typed:.40}' is not a number.")
    return float(f"{value / 100:.15g}") if spelled.endswith("%") else value


def parse_optional(typed: str, where: str, *, probability: bool = False) -> float | None:
    """`parse_number` for a box that may be left blank, which gives None."""
    return parse_number(typed, where, probability=probability) if typed.strip() else None


def _decimal(spelled: str, typed: str, where: str, small: bool) -> float:
    if _EITHER_WAY.fullmatch(spelled) and not small:
        whole, decimal = spelled.replace(",", ""), spelled.replace(",", ".")
        raise ModelError(f"{where}: '{typed:.40}' could mean {whole} or {decimal}. Write one of those.")
    if _PLAIN.fullmatch(dotted := spelled.replace(",", ".")):
        return float(dotted)
    if grouped := _GROUPED.fullmatch(spelled):
        return float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
    return math.nan
