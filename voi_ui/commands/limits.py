"""The limits on what may be bought, as options of `voi select` and `voi plan`."""

from collections.abc import Callable
from typing import Any

import click

from voi_ui.commands import common


def names_option(flag: str, text: str) -> Callable[..., Any]:
    def parse(ctx: click.Context, _: click.Parameter, given: tuple[str, ...]) -> list[str]:
        return common.parse_sensors(ctx.params["model"], given)

    return click.option(flag, multiple=True, metavar="A,B", callback=parse, help=text)


def limit_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `budget`, `max_sensors`, `sensors` and `excluded`."""
    for option in (
        names_option("--excluded", "Sensors that may not be read."),
        common.sensors_option,
        click.option("--max-sensors", type=int, help="The most sensors that may be read."),
        click.option("--budget", type=float, help="The most that may be spent."),
    ):
        command = option(command)
    return command
