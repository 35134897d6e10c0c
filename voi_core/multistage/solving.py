"""The maximum expected utility of a diagram, and a policy that reaches it."""

import math
from dataclasses import dataclass
from typing import Literal

from voi_core.inference.situation import Evidence, Situation, situate
from voi_core.model.diagram import Model
from voi_core.multistage.limited import solve_limited
from voi_core.multistage.policy import Policy, Rule
from voi_core.multistage.stages import Diagram, schedule

LOCAL_OPTIMUM = (
    "With limited memory this diagram has too many policies to search. This one was improved a rule at a time, "
    "and a better one may exist, so its value is a lower bound."
)


@dataclass(frozen=True)
class Solution:
    """`meu` is the value of `policy`: its expected payoff or, with a risk tolerance, its certainty equivalent.

    `guarantee` is `exact` when no policy does better, and `lower bound` when one may.
    """

    meu: float
    policy: Policy
    guarantee: Literal["exact", "lower bound"] = "exact"
    notices: tuple[str, ...] = ()


def solve(model: Model, evidence: Evidence = None) -> Solution:
    """The best policy and its value. A diagram that is too wide is refused at once, with its size."""
    situation = situate(model, evidence)
    return solve_situation(situation, model.order_notice if situation.model.decisions else None)


def solve_situation(situation: Situation, notice: str | None = None) -> Solution:
    """`solve` with the evidence already entered. `notice` is passed on to the result."""
    diagram = Diagram.of(situation)
    value, rules, proven = optimum(diagram)
    notices = tuple(filter(None, [notice, None if proven else LOCAL_OPTIMUM]))
    return Solution(diagram.offset + value, Policy(situation, rules), "exact" if proven else "lower bound", notices)


def optimum(diagram: Diagram, seconds: float = math.inf) -> tuple[float, dict[str, Rule], bool]:
    """The best value found, less the diagram's offset; its rules; and whether it is proven to be the maximum.

    Work that is forecast to take longer than `seconds` is refused.
    """
    if diagram.limited:
        return solve_limited(diagram, seconds)
    return *schedule(diagram).within(seconds).run(), True
