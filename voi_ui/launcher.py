"""`voi [MODEL]`: start the dashboard."""

import os
from collections.abc import Sequence

import click

from voi_ui.commands.common import note
from voi_ui.samples import SITE, file_or_sample

LOOPBACK = ("127.0.0.1", "localhost")


@click.command("open")
@click.argument("model", required=False)
@click.option("--port", type=click.IntRange(1, 65535), help="[default: 8501, or the next free one]")
@click.option("--no-browser", is_flag=True, help="Do not open a browser window.")
@click.option("--address", default=LOOPBACK[0], help="The interface to listen on. Others can reach any but loopback.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name by which visitors reach this server.")
@click.option("--heavy-jobs", type=click.IntRange(2), help="Long jobs at once. [default: one per core, at least 3]")
@click.option(
    "--memory", type=click.FloatRange(0.5), metavar="GB", help="Stop long jobs above this. [default: 60% of RAM]"
)
def command(
    model: str | None,
    port: int | None,
    no_browser: bool,
    address: str,
    allow_host: Sequence[str],
    heavy_jobs: int | None,
    memory: float | None,
) -> None:
    """Start the dashboard, with MODEL open. This is also what `voi` does with no subcommand."""
    if model is not None:
        for notice in file_or_sample(model).notices:
            note(notice)
    if address in ("0.0.0.0", "::") and not allow_host:
        raise click.UsageError(f"With --address {address}, give the name that visitors will type as --allow-host.")
    settings = {"VOI_MODEL": model, "VOI_HEAVY_JOBS": heavy_jobs, "VOI_MEMORY_GB": memory}
    os.environ.update({name: str(value) for name, value in settings.items() if value is not None})
    flags = [f"--server.address={address}", "--browser.gatherUsageStats=false"]
    flags += [f"--server.allowedHosts={host}" for host in dict.fromkeys([*LOOPBACK, address, *allow_host])]
    flags += [f"--server.port={port}"] * (port is not None) + ["--server.headless=true"] * no_browser

    from streamlit.web import cli

    cli.main(["run", str(SITE / "app.py"), *flags], prog_name="streamlit")
