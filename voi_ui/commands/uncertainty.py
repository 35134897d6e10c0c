"""`voi uncertainty`: the spread of a set's value when all the numbers are uncertain."""

from typing import Any

import click

from voi_core.analysis.uncertain import SAMPLE_SIZE, uncertainty
from voi_core.model.diagram import Model
from voi_ui.commands import common
from voi_ui.whatif import findings, frames, printing


@click.command("uncertainty")
@common.model_argument
@printing.set_option
@click.option("--draws", default=1000, help="How many times all the numbers are drawn.")
@click.option("--sample-size", default=float(SAMPLE_SIZE), help="The cases that a row without counts is worth.")
@printing.spread_option
@printing.range_option
@click.option("--top", type=click.IntRange(1), default=12, help="Sets to print.")
@printing.batch_options
@common.json_option
def command(model: Model, top: int, as_json: bool, **options: Any) -> None:
    """Draw all the numbers at once, and see how often each set wins."""
    found = uncertainty(model, **options)
    if as_json:
        common.print_json(found)
        return
    common.say(f"Sensors: {findings.set_name(found.basis.sensors, 20)}")
    common.say(findings.about_uncertainty(found, model.unit))
    printing.print_frame(frames.contenders(found, model.unit), top)
    common.say(f"\n{findings.footing(found.basis, model.unit)}")
