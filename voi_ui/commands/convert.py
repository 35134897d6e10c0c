"""`voi convert`: change a model's format, bringing in tables, sensors and cases on the way."""

from pathlib import Path

import click

from voi_core.errors import FormatError
from voi_core.formats.files import save
from voi_core.model.diagram import Model
from voi_ui.commands import common
from voi_ui.text import counted


@click.command("convert")
@common.model_argument
@click.argument("output", required=False)
@click.option("--table", "tables", nargs=2, multiple=True, metavar="NODE FILE", help="Read a node's table. Repeatable.")
@click.option("--sensor-list", metavar="FILE", help="Add the sensors of a CSV or Excel list.")
@click.option("--hypothesis", metavar="NODE", help="The node that the listed sensors read.")
@click.option("--positive", metavar="STATE", help="The state of the hypothesis that yes/no sensors detect.")
@click.option("--cases", metavar="FILE", help="Estimate tables from a CSV or Excel file of cases.")
@click.option("--prior", default=1.0, help="The weight of the Dirichlet prior, in cases per cell.")
@click.option("--centre", type=click.Choice(["uniform", "model"]), default="uniform", help="What the prior expects.")
@click.option("--export-table", metavar="NODE", help="Write only this node's table, as .csv or .xlsx.")
@common.json_option
def command(
    model: Model,
    output: str | None,
    tables: tuple[tuple[str, str], ...],
    sensor_list: str | None,
    hypothesis: str | None,
    positive: str | None,
    cases: str | None,
    prior: float,
    centre: str,
    export_table: str | None,
    as_json: bool,
) -> None:
    """Convert a model, or bring tables, sensors and cases into it.

    The extension of OUTPUT picks the format: .json, .xlsx, .xdsl, .net or .bifxml. Without OUTPUT, nothing is written
    and the result is only described.
    """
    from voi_core.formats.sensor_list import add_sensors
    from voi_core.formats.tables import load_table, save_table

    if bool(sensor_list) != bool(hypothesis):
        raise FormatError("--sensor-list and --hypothesis go together: the list, and the node that its sensors read.")
    source = click.get_current_context().meta[common.SOURCE]
    _protect(output, [source, sensor_list, cases, *(file for _, file in tables)])
    notices = list(model.notices)

    def told(changed: Model) -> Model:
        notices.extend(changed.notices)
        for notice in changed.notices:
            common.note(notice)
        return changed

    if sensor_list and hypothesis:
        model = told(add_sensors(model, sensor_list, hypothesis, positive))
    for name, file in tables:
        model = told(load_table(model, name, file))
    if cases:
        from voi_core.analysis.learning import learn

        model = told(learn(model, cases, prior, centre))
    losses: tuple[str, ...] = ()
    if output and export_table:
        save_table(model, export_table, output)
    elif output:
        losses = save(model, output)
    for loss in losses:
        common.note(loss)
    sizes = {kind: len(model.of_kind(kind)) for kind in ("chance", "decision", "utility")}
    if as_json:
        fields = {"name": model.name, **sizes, "sensors": model.sensors, "notices": notices, "losses": losses}
        common.print_json(fields | {"output": output})
    else:
        parts = [
            *(counted(size, f"{kind} node") for kind, size in sizes.items()),
            counted(len(model.sensors), "sensor"),
        ]
        common.say(f"{model.name}: {', '.join(parts)}.")
        common.say(f"Wrote {output}." if output else "Nothing was written. Name an output file to save the result.")


def _protect(output: str | None, inputs: list[str | None]) -> None:
    """Only a JSON model holds nothing but what is read from it, so no other input may be overwritten."""
    if output and not output.lower().endswith(".json"):
        for name in filter(None, inputs):
            if Path(name).resolve() == Path(output).resolve():
                raise FormatError(
                    f"{output} is also an input, and writing it would lose the original. Name another file."
                )
