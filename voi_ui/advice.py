"""Chosen sets and plans, put into words and tables. Nothing here needs Streamlit."""

from collections.abc import Iterable, Sequence
from typing import Any

from voi_core.model.diagram import Model
from voi_core.selection.adaptive.steps import Step
from voi_core.selection.best import Selection
from voi_core.selection.planning import Plan
from voi_core.value.result import Value
from voi_ui.text import amount, counted, names, number, percent


def recommendation(chosen: Selection, model: Model) -> str:
    """What to buy and why, in one sentence."""
    value, cost, net = (amount(figure, model.unit) for figure in (chosen.value, chosen.cost, chosen.net))
    if not chosen.sensors:
        if not chosen.evpi:
            return "Buy no sensor: not even perfect information would change the action."
        if chosen.objective == "cheapest" and chosen.strategy == "optimal":
            return "Buy no sensor: none is needed to reach that share."
        found = "no set within the limits is" if chosen.proven else "no set could be shown to be"
        return f"Buy no sensor: {found} worth {'more than it costs' if chosen.objective == 'net' else 'anything'}."
    buy = f"Buy {names(chosen.sensors, 7)}: worth {value}"
    if chosen.objective != "net":
        share = f", {percent(chosen.value / chosen.evpi)} of EVPI," if chosen.evpi else ""
        return (
            f"{buy}{share} for a cost of {amount(chosen.cost, model.unit if chosen.objective == 'cheapest' else '')}."
        )
    if not chosen.cost:
        return f"{buy}, at no cost."
    return f"{buy} for a cost of {cost}, a net {'gain' if chosen.net >= 0 else 'value'} of {net}."


def proof(chosen: Selection, model: Model) -> str:
    """How sure it is that no set is better."""
    if chosen.bound is None:
        return f"The {chosen.strategy} strategy is a rule of thumb: a better set may exist."
    if chosen.proven:
        return "Proven: no set within the limits is better."
    limit = {
        "net": "has a net value above",
        "gross": "is worth more than",
        "cheapest": "that is enough costs less than",
    }
    bound = amount(chosen.bound, model.unit)
    return f"This is the best set found, without a proof. No set {limit[chosen.objective]} {bound}."


def interval(value: Value, unit: str) -> str:
    """The guarantee of a value that is not exact."""
    margin = amount(max(value.upper - value.value, value.value - value.lower), unit, 2)
    return {
        "exact": "",
        "certified": f"The set's value is certified to within {margin}.",
        "statistical": f"The set's value is right to within {margin}, with 95% confidence.",
        "none": "The set's value carries no guarantee.",
    }[value.guarantee]


def set_rows(sets: Iterable[tuple[str, Value]]) -> list[dict[str, Any]]:
    return [
        {"set": label, "sensors": ", ".join(value.sensors) or "none", "size": len(value.sensors)}
        | {field: getattr(value, field) for field in ("value", "cost", "net", "guarantee")}
        for label, value in sets
    ]


def difference(sensors: Sequence[str], chosen: Sequence[str]) -> str:
    """How a set differs from the chosen one."""
    changes = {"with": [s for s in sensors if s not in chosen], "without": [s for s in chosen if s not in sensors]}
    return "; ".join(f"{word} {names(some, 4)}" for word, some in changes.items() if some) or "the same"


def instruction(step: Step) -> str:
    """What a plan says to do at a step."""
    if step.together:
        return f"Read {names(step.together)}"
    return f"Read {step.sensor}" if step.sensor else f"Stop: {step.action}" if step.action else "Stop"


def plan_summary(plan: Plan, unit: str) -> str:
    if not plan.readings:
        found = "pays" if plan.proven else "was found that pays"
        return f"Read nothing: no plan {found} for its sensors."
    if plan.tree.together:
        many = counted(len(plan.tree.together), "sensor")
        return f"Read the best fixed set of {many}, for a net {amount(plan.net, unit)}: no better plan was found."
    noun = "reading" if number(plan.readings, 2) == "1" else "readings"
    lead = plan.net - plan.fixed.net
    against = f"{amount(lead, unit)} more than" if lead > 1e-9 * plan.evpi else "the same as"
    return (
        f"Start with {plan.tree.sensor} and let each reading decide the next. That nets {amount(plan.net, unit)} with "
        f"{number(plan.readings, 2)} {noun} on average, {against} the best fixed set."
    )


def plan_proof(plan: Plan, unit: str) -> str:
    if plan.proven:
        return "Proven: no plan within the limits is better."
    valued = "Its net value is exact." if plan.guarantee == "exact" else interval(plan.fixed, unit)
    return f"Not every plan could be tried. This is the best found ({plan.method}). {valued}"


def policy_rows(plan: Plan) -> list[dict[str, Any]]:
    """The plan beside the best fixed set and the myopic policy."""
    rows = [("Adaptive plan", plan.net, plan.cost, plan.readings)]
    rows.append(("Best fixed set", plan.fixed.net, plan.fixed.cost, len(plan.fixed.sensors)))
    if myopic := plan.myopic:
        rows.append(
            ("Myopic policy" + ("" if myopic.complete else ", cut short"), myopic.net, myopic.cost, myopic.readings)
        )
    return [dict(zip(("policy", "net", "average cost", "average readings"), row, strict=True)) for row in rows]
