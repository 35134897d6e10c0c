"""The options and output that the what-if commands share."""

from collections.abc import Callable
from typing import Any

import click
import pandas as pd

from voi_core.analysis.parameters import SPREAD
from voi_ui.commands import common
from voi_ui.text import number

set_option = click.option(
    "--sensors",
    multiple=True,
    metavar="A,B",
    callback=lambda ctx, _, given: common.parse_sensors(ctx.params["model"], given) if given else None,
    help="The set under study. [default: the best set]",
)
budget_option = click.option("--budget", type=float, help="The most that a best set may cost.")
spread_option = click.option("--spread", default=SPREAD, help="How far each number moves either way, as a share.")
range_option = click.option(
    "--range",
    "ranges",
    type=(str, float, float),
    multiple=True,
    metavar="LABEL LOW HIGH",
    callback=lambda ctx, _, given: {label: (low, high) for label, low, high in given},
    help='A range of your own, as in --range "cost(Seismic)" 5 20. Repeat for more.',
)


def batch_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the `Settings` of a sensitivity analysis, named as the library names them."""
    options: list[Any] = [
        click.option(
            "--among",
            type=click.Choice(["auto", "all", "none"]),
            default="auto",
            callback=lambda ctx, _, among: {"auto": None, "none": []}.get(among, among),
            help="The other sets that compete to be the best. auto is all if that is quick, else a shortlist.",
        ),
        budget_option,
        common.before_option,
        common.evidence_option,
        common.tolerance_option,
        click.option("--time-limit", default=1.0, help="Seconds for each value that cannot be exact."),
        common.seed_option,
        common.scheduler_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def print_frame(frame: pd.DataFrame, most: int | None = None) -> None:
    """A blank line, then the first rows of a table."""
    if frame.empty:
        return
    rows = frame.iloc[:most].itertuples(index=False)
    common.say()
    common.print_table(([number(c, 6) if isinstance(c, float) else str(c) for c in row] for row in rows), list(frame))
    if most is not None and len(frame) > most:
        common.say(f"… and {len(frame) - most:,} more. --top or --json shows them.")
