"""`voi compare`: one set of sensors by every method."""

import math
from collections.abc import Sequence
from typing import Any

import click

from voi_core.analysis.comparison import MethodComparison, compare_methods
from voi_core.model.diagram import Model
from voi_core.value.partitioning import groups_of
from voi_core.value.question import ask
from voi_ui.commands import common
from voi_ui.text import counted, duration, names, number, percent, with_unit

MOST_GROUPS = 12


@click.command("compare")
@common.model_argument
@common.sensors_option
@common.question_options
@common.json_option
def command(
    model: Model,
    sensors: Sequence[str] | None,
    before: str | None,
    evidence: dict[str, str] | None,
    as_json: bool,
    **options: Any,
) -> None:
    """One set by every method, and its partition."""
    found = compare_methods(model, sensors, before=before, evidence=evidence, **options)
    question = ask(model, before, evidence)
    groups = groups_of(question, found.sensors)
    common.note_left_out(question.left_out if sensors is None else ())
    if model.order_notice:
        common.note(model.order_notice)
    if as_json:
        common.print_json({"methods": found.to_frame().to_dict("records"), "partition": groups})
        return
    header = ["method", with_unit("value", model.unit), "interval", "guarantee", "error", "time", ""]
    common.print_table([_row(found, method) for method in found.values], header)
    for method, why in found.refusals.items():
        common.say(f"{method} gave no answer. {why}")
    common.say(f"\n{counted(len(groups), 'group')} of sensors, independent given the hypothesis:")
    for group in groups[:MOST_GROUPS]:
        common.say(f"  {names(group)}")
    if len(groups) > MOST_GROUPS:
        common.say(f"  and {len(groups) - MOST_GROUPS:,} more, which --json lists")


def _row(found: MethodComparison, method: str) -> list[str]:
    value, error = found.values[method], found.relative_error(method)
    return [
        method,
        number(value.value, 7),
        f"{number(value.lower, 7)} to {number(value.upper, 7)}" if value.lower < value.upper else "",
        value.guarantee,
        "" if math.isnan(error) else percent(error, 2),
        duration(value.seconds),
        "; ".join(found.flags(method)),
    ]
