"""`voi value`: what one set of sensors is worth."""

from collections.abc import Sequence
from typing import Any

import click

from voi_core.model.diagram import Model
from voi_core.value.question import ask
from voi_core.value.result import Options
from voi_core.value.valuing import METHODS, value_of
from voi_ui.commands import common
from voi_ui.text import amount, names


@click.command("value")
@common.model_argument
@common.sensors_option
@common.method_option(METHODS)
@common.question_options
@common.json_option
def command(
    model: Model,
    sensors: Sequence[str] | None,
    method: str,
    before: str | None,
    evidence: dict[str, str] | None,
    as_json: bool,
    **options: Any,
) -> None:
    """What a set of sensors is worth, against deciding without them."""
    question = ask(model, before, evidence)
    value = value_of(question, sensors, method, Options(**options))
    left_out = question.left_out if sensors is None else ()
    common.note_left_out(left_out)
    for notice in value.notices:
        common.note(notice)
    if as_json:
        common.print_json(vars(value) | {"left_out": left_out})
        return

    def shown(figure: float) -> str:
        return amount(figure, model.unit, 7)

    rows = [
        ("Sensors", names(value.sensors, 20)),
        ("Value", shown(value.value)),
        ("Cost", shown(value.cost)),
        ("Net", shown(value.net)),
        ("EVPI", shown(value.evpi)),
        ("Method", f"{value.method}. {value.reason}" if value.reason else value.method),
        ("Guarantee", value.guarantee),
    ]
    if value.guarantee in ("certified", "statistical"):
        rows.append(("Interval", f"{shown(value.lower)} to {shown(value.upper)}"))
    common.print_table(rows)
