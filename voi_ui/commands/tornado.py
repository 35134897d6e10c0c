"""`voi tornado`: which numbers the value of a set hangs on."""

from collections.abc import Sequence
from typing import Any

import click

from voi_core.analysis.parameters import KINDS
from voi_core.analysis.tornadoes import tornado
from voi_core.model.diagram import Model
from voi_ui.commands import common
from voi_ui.whatif import findings, frames, printing


@click.command("tornado")
@common.model_argument
@printing.set_option
@click.option("--only", multiple=True, metavar="LABEL", help='Vary just this, as in "P(Oil = dry)". Repeat for more.')
@click.option(
    "--kind", "kinds", type=click.Choice(KINDS), multiple=True, help="Vary just these kinds. Repeat for more."
)
@printing.spread_option
@printing.range_option
@click.option("--top", type=click.IntRange(1), default=12, help="Rows to print of each table.")
@printing.batch_options
@common.json_option
def command(model: Model, only: Sequence[str], kinds: Sequence[str], top: int, as_json: bool, **options: Any) -> None:
    """Vary each number in turn, and find the break-even points."""
    found = tornado(model, only=only or None, kinds=kinds or KINDS, **options)
    if as_json:
        common.print_json(found)
        return
    common.say(f"Sensors: {findings.set_name(found.basis.sensors, 20)}")
    common.say(findings.about_tornado(found, model.unit))
    printing.print_frame(frames.bars(found, model.unit), top)
    printing.print_frame(frames.tornado_break_evens(found), top)
    common.say(f"\n{findings.about_regret(found, model.unit)} {findings.footing(found.basis, model.unit)}")
