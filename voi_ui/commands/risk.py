"""`voi risk`: the payoff's distribution with and without a set, and its buying price."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click

from voi_core.analysis.risk import buying_prices, risk_profile
from voi_core.model.diagram import Model
from voi_ui.commands import common
from voi_ui.whatif import findings, frames, printing


@click.command("risk")
@common.model_argument
@common.sensors_option
@click.option("--risk-tolerance", type=float, help="Use this in place of the model's own.")
@click.option("--points", default=9, help="Risk tolerances at which the set is priced.")
@common.question_options
@common.json_option
def command(
    model: Model,
    sensors: Sequence[str] | None,
    risk_tolerance: float | None,
    points: int,
    as_json: bool,
    **options: Any,
) -> None:
    """The spread of the payoff, and the buying price as risk tolerance varies."""
    model = model if risk_tolerance is None else replace(model, risk_tolerance=risk_tolerance)
    profile = risk_profile(model, sensors, **options)
    prices = buying_prices(model, sensors, points=points, **options)
    if as_json:
        common.print_json(vars(profile) | {"prices": prices.table().to_dict("records"), "neutral": prices.neutral})
        return
    common.say(f"{findings.about_risk(profile, model.unit)} {findings.about_runs(profile)}")
    printing.print_frame(frames.payoffs(profile, model.unit, model.risk_tolerance is not None))
    common.say(f"\n{findings.about_prices(prices, model.unit)}")
    printing.print_frame(frames.prices(prices, model.unit))
