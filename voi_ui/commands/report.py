"""`voi report`: one offline HTML file to hand over."""

from itertools import count
from pathlib import Path
from typing import Any

import click

from voi_core.errors import FormatError
from voi_core.formats.files import write_file
from voi_core.model.diagram import Model
from voi_ui.commands import common
from voi_ui.report.contents import OPTIONAL
from voi_ui.report.rendering import make_report
from voi_ui.report.subject import Request
from voi_ui.text import file_stem
from voi_ui.whatif import printing


@click.command("report")
@common.model_argument
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: NAME-report.html]")
@printing.set_option
@printing.budget_option
@click.option("--without", type=click.Choice(OPTIONAL), multiple=True, help="Leave a section out. Repeat for more.")
@common.question_options
@common.json_option
@click.pass_context
def command(ctx: click.Context, model: Model, output: Path | None, as_json: bool, **options: Any) -> None:
    """Write the recommendation, and how sure it is, to one HTML file."""
    output = output or _unused(f"{file_stem(model.name)}-report")
    if output.suffix.lower() not in (".html", ".htm"):
        raise FormatError(f"{output}: a report is an HTML file, so its name must end in .html.")
    report = make_report(model, Request(**options), ctx.meta[common.SOURCE])
    write_file(output, report.encoded())
    for reason in report.left_out:
        common.note(reason)
    if as_json:
        common.print_json({"path": str(output), "command": report.command} | vars(report.value))
    else:
        common.say(f"{report.summary}\nWrote {output}")


def _unused(stem: str) -> Path:
    """Without --output, an earlier report is never overwritten."""
    names = (Path(f"{stem}.html" if n == 1 else f"{stem}-{n}.html") for n in count(1))
    return next(path for path in names if not path.exists())
