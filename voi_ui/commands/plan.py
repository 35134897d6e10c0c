"""`voi plan`: which sensor to read next, reading by reading."""

from typing import Any

import click

from voi_core.model.diagram import Model
from voi_core.selection.planning import plan
from voi_ui import advice
from voi_ui.commands import common
from voi_ui.commands.limits import limit_options
from voi_ui.text import number, percent, with_unit


@click.command("plan")
@common.model_argument
@limit_options
@click.option(
    "--steps",
    type=click.IntRange(1),
    help="About how many of the likeliest steps to list. [default: 40, or 1000 with --json]",
)
@common.question_options
@common.json_option
def command(model: Model, steps: int | None, as_json: bool, **asked: Any) -> None:
    """The best adaptive plan: each reading decides what to read next, or to stop and act."""
    found = plan(model, **asked)
    common.note_left_out(found.left_out)
    for notice in found.fixed.notices:
        common.note(notice)
    if as_json:
        common.print_json(vars(found) | {"tree": found.tree.to_dict(steps or 1000)})
        return
    common.say(f"{advice.plan_summary(found, model.unit)}\n{advice.plan_proof(found, model.unit)}\n")
    rows = (list(row.values()) for row in advice.policy_rows(found))
    common.print_table(
        [[name, *(number(figure, 7) for figure in figures)] for name, *figures in rows],
        ["", with_unit("Net", model.unit), with_unit("Average cost", model.unit), "Average readings"],
    )
    common.say()
    shown = found.tree.likeliest(steps or 40)
    for step, following in zip(shown, [*shown[1:], found.tree], strict=True):
        reached = f"{[*step.readings.values()][-1]} ({percent(step.probability)}): " if step.readings else ""
        unlisted = step.sensor and not step.together and len(following.readings) <= len(step.readings)
        common.say(f"{'  ' * len(step.readings)}{reached}{advice.instruction(step)}{' ...' if unlisted else ''}")
