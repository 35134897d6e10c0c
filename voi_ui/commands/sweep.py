"""`voi sweep`: what every subset of some sensors is worth."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from voi_core.formats.files import write_file
from voi_core.model.diagram import MAX_NODES, Model
from voi_core.value.valuing import METHODS
from voi_ui.commands import common
from voi_ui.text import counted, number, with_unit

if TYPE_CHECKING:
    import pandas as pd


def _read_sizes(ctx: click.Context, _: click.Parameter, typed: str | None) -> list[int] | None:
    if typed is None:
        return None
    spans = [re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", item) for item in typed.split(",")]
    ends = [(int(span[1]), int(span[2] or span[1])) for span in spans if span]
    if len(ends) < len(spans) or not all(low <= high <= MAX_NODES for low, high in ends):
        raise click.BadParameter(f"write set sizes as 1,2 or 0-3, not {typed!r:.40}.")
    return [size for low, high in ends for size in range(low, high + 1)]


@click.command("sweep")
@common.model_argument
@common.sensors_option
@common.method_option(METHODS)
@click.option("--sizes", metavar="1,2|0-3", callback=_read_sizes, help="Only subsets of these sizes.")
@click.option("--sample", type=int, metavar="N", help="Only N subsets, spread over the sizes.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Only the N with the highest net value, best first.")
@click.option("--csv", "file", type=click.Path(path_type=Path), help="Write the table to this file.")
@common.question_options
@common.scheduler_option
@common.json_option
def command(
    model: Model, sensors: Sequence[str] | None, top: int | None, file: Path | None, as_json: bool, **question: Any
) -> None:
    """What each subset of the sensors is worth, smallest first."""
    from voi_core.formats.sheets import csv_bytes
    from voi_core.selection.sweeps import sweep

    table = sweep(model, sensors, **question)
    common.note_left_out(table.attrs["left_out"])
    if model.order_notice:
        common.note(model.order_notice)
    if top:
        table = table.sort_values(["net", "cost"], ascending=[False, True], kind="stable").head(top)
    if file:
        write_file(file, csv_bytes([table.columns, *table.itertuples(index=False)]))
        common.say(f"Wrote {counted(len(table), 'subset')} to {file}.", err=True)
    if as_json:
        common.print_json(table.to_dict("records"))
    elif not file:
        _print(table, model.unit)


def _print(table: "pd.DataFrame", unit: str) -> None:
    amounts = ["value", "cost", "net"] + (["lower", "upper"] if (table["lower"] < table["upper"]).any() else [])
    rows = [
        [*(number(row[name], 7) for name in amounts), row["guarantee"], ", ".join(row["sensors"]) or "(none)"]
        for row in table.to_dict("records")
    ]
    common.print_table(rows, [with_unit("value", unit), *amounts[1:], "guarantee", "sensors"])
