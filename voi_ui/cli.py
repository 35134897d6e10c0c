"""The `voi` command. A subcommand's module is imported only when it is used."""

import gc
import importlib
import io
import sys
from typing import Any

import click

from voi_core.errors import VoiError

COMMANDS = (
    "open",
    "value",
    "compare",
    "sweep",
    "select",
    "plan",
    "solve",
    "bound",
    "scenarios",
    "tornado",
    "uncertainty",
    "risk",
    "report",
    "convert",
)


class _Voi(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        module = "voi_ui.launcher" if name == "open" else f"voi_ui.commands.{name}"
        if name not in COMMANDS:
            return None
        # Imports make no garbage, and searching them for some, now and at exit, is a tenth of a short command's time.
        gc.disable()
        command = importlib.import_module(module).command
        gc.freeze()
        gc.enable()
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Without a subcommand, the dashboard. Two words in a row can only be a mistyped subcommand."""
        named = args and args[0] in (*COMMANDS, "--help", "-h", "--version")
        mistyped = len(args) > 1 and not any(word.startswith("-") for word in args[:2])
        return super().parse_args(ctx, args if named or mistyped else ["open", *args])

    def invoke(self, ctx: click.Context) -> Any:
        from voi_ui.commands.common import progress_bar

        if isinstance(sys.stdout, io.TextIOWrapper):  # A letter that its encoding lacks is shown by its code.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with progress_bar():
                return super().invoke(ctx)
        except VoiError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("The machine ran out of memory for this job.") from None


@click.group("voi", cls=_Voi, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="voi-studio")
def main() -> None:
    """VOI Studio: which information is worth buying.

    `voi [MODEL] [--port N] [--no-browser]` starts the dashboard. MODEL is a model file or the name of a sample.
    """
