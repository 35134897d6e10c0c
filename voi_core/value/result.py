"""What is asked of a method, and what comes back."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from voi_core.arguments import whole_number
from voi_core.errors import QuestionError
from voi_core.model.parts import number
from voi_core.progress import Deadline

Guarantee = Literal["exact", "certified", "statistical", "none"]


@dataclass(frozen=True)
class Options:
    """`tolerance` is the wanted half-width of the interval as a share of EVPI; `time_limit` is in seconds.

    `planned` limits the work by the methods' own estimates of time instead, which gives the same answer on every run.
    """

    tolerance: float = 1e-3
    time_limit: float = 10
    seed: int = 0
    planned: float | None = None

    @property
    def effort(self) -> float:
        """The estimated seconds of work that a method may plan for."""
        return self.time_limit if self.planned is None else self.planned

    def most(self, seconds: float) -> float:
        """How many steps of this length are planned for. Without a plan, only the clock ends them."""
        return math.inf if self.planned is None else max(self.planned / seconds, 1)

    def __post_init__(self) -> None:
        if number(self.tolerance, "tolerance") < 0:
            raise QuestionError(f"tolerance is a share of EVPI and cannot be negative, but is {self.tolerance:g}.")
        Deadline(self.time_limit)
        whole_number(self.seed, "seed")


class Estimate(NamedTuple):
    """A method's answer in the model's unit, and a sentence on how it was reached."""

    value: float
    lower: float
    upper: float
    guarantee: Guarantee
    method: str
    evpi: float
    reason: str = ""

    @property
    def half_width(self) -> float:
        return (self.upper - self.lower) / 2


@dataclass(frozen=True)
class Value:
    """The gross value of reading `sensors`, against the same model without them.

    The `guarantee` is `exact`, `certified` (the truth is in [lower, upper]), `statistical` (a 95% interval) or `none`
    (then `lower` and `upper` repeat the value). `reason` says how the method was chosen and how far it got. `notices`
    flag an estimate outside [0, EVPI] and a result that rests on file order.
    """

    sensors: tuple[str, ...]
    value: float
    lower: float
    upper: float
    guarantee: Guarantee
    method: str
    evpi: float
    cost: float
    net: float
    seconds: float
    reason: str = ""
    notices: tuple[str, ...] = ()
