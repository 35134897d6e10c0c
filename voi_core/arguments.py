"""Checks of the arguments that many public functions take."""

import math
from numbers import Integral

from voi_core.errors import QuestionError


def whole_number(value: object, what: str, least: int = 0, most: float = math.inf) -> int:
    """`value` as an int from `least` to `most`. `what` names the argument in an error."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f", {least} or more" if most == math.inf else f" from {least} to {most:,}"
        raise QuestionError(f"{what} must be a whole number{span}, not {value!r:.40}.")
    return int(value)
