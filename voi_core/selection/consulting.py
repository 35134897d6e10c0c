"""Advice in the middle of testing: what is believed now, and what to read next."""

from dataclasses import dataclass, replace

from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.selection.market import check_budget
from voi_core.selection.planning import Plan, plan
from voi_core.value.question import ask


@dataclass(frozen=True)
class Advice:
    """Read `sensor` next or, if it is None, stop. `action` is the best on the readings so far.

    `spent` is what those readings cost, and `plan` is the best way on from here. `belief` gives the probability of each
    state of the hypothesis; it is empty where there is no single-decision reduction.
    """

    sensor: str | None
    action: str | None
    belief: dict[str, float]
    spent: float
    plan: Plan


def consult(
    model: Model,
    evidence: Evidence = None,
    budget: float | None = None,
    *,
    before: str | None = None,
    time_limit: float = 10,
) -> Advice:
    """The next step, given the readings in `evidence`.

    The sensors among them count against the `budget`, and a shared cost that one of them has paid is not paid again.
    """
    question = ask(model, before, evidence)
    free = model.known_at(question.before) if question.before else ()
    bought = {name for name in question.situation.findings if name in model.sensors and name not in free}
    spent = model.cost_of(bought)
    left = max(check_budget(budget) - spent, 0.0)
    unpaid = replace(model, shared_costs=tuple(fee for fee in model.shared_costs if bought.isdisjoint(fee.sensors)))
    onward = plan(unpaid, left, before=before, evidence=evidence, time_limit=time_limit)
    problem = question.problem
    belief = dict(zip(problem.labels, problem.prior.tolist(), strict=True)) if problem else {}
    return Advice(onward.tree.sensor, onward.tree.action, belief, spent, onward)
