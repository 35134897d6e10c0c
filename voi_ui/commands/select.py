"""`voi select`: the best set of sensors to buy."""

from collections.abc import Iterable
from typing import Any

import click

from voi_core.model.diagram import Model
from voi_core.selection.best import STRATEGIES, select
from voi_core.selection.frontier import frontier
from voi_core.selection.goals import OBJECTIVES
from voi_core.value.result import Value
from voi_ui import advice
from voi_ui.commands import common
from voi_ui.commands.limits import limit_options, names_option
from voi_ui.text import names, number, with_unit


@click.command("select")
@common.model_argument
@limit_options
@names_option("--required", "Sensors that every set must hold.")
@click.option("--strategy", type=click.Choice(STRATEGIES, case_sensitive=False), default="optimal")
@click.option(
    "--objective",
    type=click.Choice(OBJECTIVES, case_sensitive=False),
    help="The highest net or gross value, or the cheapest set that reaches --share. [default: net]",
)
@click.option("--share", type=float, help="Find the cheapest set worth this share of EVPI, from 0 to 1.")
@click.option("--runners-up", default=3, help="How many of the next best sets to list.")
@click.option("--frontier", "with_frontier", is_flag=True, help="List the most value for each outlay too.")
@click.option("--explain", "with_reasons", is_flag=True, help="Say what each sensor adds and what changes the action.")
@common.question_options
@common.json_option
def command(model: Model, with_frontier: bool, with_reasons: bool, as_json: bool, **asked: Any) -> None:
    """The best set of sensors within a budget, and whether that is proven."""
    choice = {name: asked.pop(name) for name in ("strategy", "objective", "share", "runners_up")}
    limits = {name: asked.pop(name) for name in ("budget", "max_sensors", "sensors", "required", "excluded")}
    chosen = select(model, **limits, **choice, **asked)
    extras: dict[str, Any] = {"frontier": frontier(model, **limits, **asked)} if with_frontier else {}
    if with_reasons:
        from voi_core.analysis.explanation import explain

        extras["explanation"] = explain(model, chosen.sensors, **asked)
    common.note_left_out(chosen.left_out)
    for notice in chosen.notices:
        common.note(notice)
    if as_json:
        common.print_json(vars(chosen) | extras)
        return
    common.say(advice.recommendation(chosen, model))
    common.say(f"{advice.proof(chosen, model)} {advice.interval(chosen, model.unit)}".rstrip())
    _print_sets([("Chosen", chosen), *(("Runner-up", value) for value in chosen.runners_up)], model.unit)
    if with_frontier:
        label = "Frontier" if extras["frontier"].proven else "Frontier, unproven"
        _print_sets([(label, point) for point in extras["frontier"].points], model.unit)
    if with_reasons:
        common.say("\n".join(["", *extras["explanation"].sentences]))


def _print_sets(sets: Iterable[tuple[str, Value]], unit: str) -> None:
    common.say()
    common.print_table(
        [(label, *(number(x, 7) for x in (v.value, v.cost, v.net)), names(v.sensors, 1000)) for label, v in sets],
        ["", *(with_unit(title, unit) for title in ("Value", "Cost", "Net")), "Sensors"],
    )
