"""The best set of sensors to buy."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from voi_core.arguments import whole_number
from voi_core.errors import QuestionError, listing
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.model.parts import number
from voi_core.progress import Deadline
from voi_core.selection.appraisal import Appraiser
from voi_core.selection.goals import OBJECTIVES, Goal, Objective
from voi_core.selection.market import Market, open_market
from voi_core.selection.optimal import optimal
from voi_core.selection.strategies import greedy, heckerman, myopic
from voi_core.value.question import ask
from voi_core.value.result import Options, Value

_RIVALS = {"greedy": greedy, "myopic": myopic, "heckerman": heckerman}
STRATEGIES = ("optimal", *_RIVALS)


@dataclass(frozen=True, kw_only=True)
class Selection(Value):
    """A chosen set at its true value.

    `proven` says that no allowed set is better. `bound` is the most that any allowed set can reach: its net value, its
    gross value, or for `cheapest` the least cost. Only the optimal strategy has a bound and runners-up. `left_out` are
    the sensors on offer that cannot be read at this moment.
    """

    strategy: str
    objective: Objective
    proven: bool = False
    bound: float | None = None
    runners_up: tuple[Value, ...] = ()
    left_out: tuple[str, ...] = ()


def select(
    model: Model,
    budget: float | None = None,
    max_sensors: int | None = None,
    strategy: str = "optimal",
    *,
    objective: Objective | None = None,
    share: float | None = None,
    sensors: Iterable[str] | None = None,
    required: Iterable[str] = (),
    excluded: Iterable[str] = (),
    runners_up: int = 3,
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
) -> Selection:
    """The best set of `sensors` (None: all on offer) within the budget and the count.

    The `objective` is the highest `net` value (the default), the highest `gross` value, or the `cheapest` set that is
    worth a given `share` of EVPI (the default with a share).
    """
    options = Options(tolerance, time_limit, seed)
    if not isinstance(strategy, str) or strategy not in STRATEGIES:
        raise QuestionError(f"There is no strategy {strategy!r:.40}. The strategies are {listing(STRATEGIES)}.")
    objective, runners_up = _check_objective(objective, share), whole_number(runners_up, "runners_up")
    question = ask(model, before, evidence)
    if strategy == "heckerman" and question.before:
        question.require_problem("The heckerman strategy")
    market = open_market(question, budget, max_sensors, sensors, required, excluded).relevant()
    chosen = select_from(market, options, strategy, objective, share or 0.0, runners_up)
    return replace(chosen, left_out=question.left_out if sensors is None else ())


def select_from(
    market: Market,
    options: Options,
    strategy: str = "optimal",
    objective: Objective = "net",
    share: float = 0.0,
    runners_up: int = 0,
) -> Selection:
    """`select` for a market of relevant sensors."""
    deadline = Deadline(options.time_limit)
    appraiser = Appraiser(market, options, deadline)
    goal = Goal(objective, appraiser.evpi, share * appraiser.evpi, float(market.cost(~market.mask(()))))
    if strategy != "optimal":
        chosen = appraiser.refined(_RIVALS[strategy](appraiser, goal) if market.sensors and goal.evpi else ())
        return Selection(**vars(replace(chosen, seconds=deadline.elapsed)), strategy=strategy, objective=objective)
    (best, *others), proven, bound = optimal(appraiser, goal, 1 + runners_up)
    if objective == "cheapest":
        _check_reached(goal, best, proven)
        others, bound = [value for value in others if goal.reaches(value.value)], max(-bound, market.base_cost)
    found = vars(replace(best, seconds=deadline.elapsed))
    return Selection(**found, strategy=strategy, objective=objective, proven=proven, bound=bound, runners_up=(*others,))


def _check_objective(objective: Objective | None, share: float | None) -> Objective:
    if objective is None:
        objective = "net" if share is None else "cheapest"
    if not isinstance(objective, str) or objective not in OBJECTIVES:
        raise QuestionError(f"There is no objective {objective!r:.40}. The objectives are {listing(OBJECTIVES)}.")
    if (objective == "cheapest") == (share is None):
        raise QuestionError("The objective 'cheapest' and a share of EVPI go together: give both or neither.")
    if share is not None and not 0 <= number(share, "share") <= 1:
        raise QuestionError(f"share is a share of EVPI, from 0 to 1, not {share:g}.")
    return objective


def _check_reached(goal: Goal, best: Value, proven: bool) -> None:
    if not goal.reaches(best.value):
        found = "No allowed set is" if proven else "No set found within the time limit is"
        wanted, most = (f"{100 * value / goal.evpi:.4g}%" for value in (goal.target, best.value))
        raise QuestionError(f"{found} worth {wanted} of EVPI. The most is {most}.")
