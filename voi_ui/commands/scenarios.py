"""`voi scenarios`: the model's scenarios side by side."""

from collections.abc import Sequence
from typing import Any

import click

from voi_core.analysis.scenarios import compare_scenarios
from voi_core.model.diagram import Model
from voi_ui.commands import common
from voi_ui.glossary import meu_term
from voi_ui.whatif import findings, frames, printing


@click.command("scenarios")
@common.model_argument
@printing.set_option
@click.option("--only", multiple=True, metavar="NAME", help="Compare just this scenario. Repeat for more.")
@printing.budget_option
@common.question_options
@common.json_option
def command(model: Model, only: Sequence[str], as_json: bool, **options: Any) -> None:
    """Compare the scenarios saved in the model with its base case."""
    found = compare_scenarios(model, scenarios=only or None, **options)
    if not model.scenarios:
        common.note("This model has no scenarios. Add some on the dashboard's Scenarios page.")
    for result in found.results:
        if result.fault:
            common.note(f"“{result.name}” cannot be answered. {result.fault}")
    if as_json:
        common.print_json(found)
        return
    common.say(findings.about_scenarios(found, model.unit))
    printing.print_frame(frames.scenarios(found, model.unit, meu_term(model.risk_tolerance)))
    printing.print_frame(frames.differences(found))
    common.say(f"\n{findings.scenario_footing(found, model.unit)}")
