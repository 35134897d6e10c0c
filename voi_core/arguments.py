"""Checks of the arguments that many public functions take."""

import math
from collections.abc import Iterable
from numbers import Integral
from typing import TypeVar

from voi_core.errors import QuestionError
from voi_core.model.diagram import Model

Item = TypeVar("Item")


def check_model(model: object) -> None:
    if not isinstance(model, Model):
        raise QuestionError(f"Expected a Model, as `load` returns, not {model!r:.40}.")


def as_list(values: Iterable[Item], what: str, items: str = "names") -> list[Item]:
    """`values` as a list. A lone name is refused, as it would be read letter by letter."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        example = f", such as [{values!r:.40}]" if isinstance(values, str) else f", not {values!r:.40}"
        raise QuestionError(f"{what} must be a list of {items}{example}.")
    return list(values)


def whole_number(value: object, what: str, least: int = 0, most: float = math.inf) -> int:
    """`value` as an int from `least` to `most`. `what` names the argument in an error."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f", {least} or more" if most == math.inf else f" from {least} to {most:,}"
        raise QuestionError(f"{what} must be a whole number{span}, not {value!r:.40}.")
    return int(value)
