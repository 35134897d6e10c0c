"""The argument, options and output that the subcommands share."""

import csv
import json
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from voi_core.errors import QuestionError, listing
from voi_core.model.diagram import Model
from voi_core.progress import watching
from voi_ui.samples import file_or_sample

if TYPE_CHECKING:
    from concurrent.futures import Executor

SOURCE = "voi.source"
"""The key in the click context's `meta` of MODEL as it was typed."""

QUIET_SECONDS = 0.5

_bar = ExitStack()


def read_model(ctx: click.Context, _: click.Parameter, source: str) -> Model:
    model = file_or_sample(source)
    ctx.meta[SOURCE] = source
    for notice in model.notices:
        note(notice)
    return model


def _split(typed: str) -> list[str]:
    """Items between commas. An item that has a comma itself goes in double quotes."""
    return [
        item.strip() for row in csv.reader(typed.splitlines(), skipinitialspace=True) for item in row if item.strip()
    ]


def parse_sensors(model: Model, given: Sequence[str]) -> list[str]:
    return [name for typed in given for name in ([typed] if typed in model else _split(typed))]


def parse_evidence(model: Model, given: Sequence[str]) -> dict[str, str]:
    evidence: dict[str, str] = {}
    for typed in given:
        whole = _finding(model, typed)
        for item in [typed] if whole or typed.count("=") < 2 else _split(typed):
            name, equals, state = (part.strip() for part in item.partition("="))
            if not equals:
                raise QuestionError(f"Evidence is written Node=state, not {item!r:.60}.")
            name, state = _finding(model, item) or (name, state)
            if evidence.setdefault(name, state) != state:
                raise QuestionError(f"The evidence gives '{name}' two states, '{evidence[name]}' and '{state}'.")
    return evidence


def _finding(model: Model, typed: str) -> tuple[str, str] | None:
    """The node and state that `typed` spells exactly. Either may itself hold `=` or a comma."""
    splits = ((typed[:i], typed[i + 1 :]) for i, letter in enumerate(typed) if letter == "=")
    return next(((name, state) for name, state in splits if name in model and state in model[name].states), None)


def _on_model(parse: Callable[[Model, Sequence[str]], Any]) -> Callable[..., Any]:
    return lambda ctx, _, given: parse(ctx.params["model"], given) if given else None


def _connect(ctx: click.Context, _: click.Parameter, address: str | None) -> "Executor | None":
    if address is None:
        return None
    try:
        from distributed import Client
    except ImportError:
        raise QuestionError("--scheduler needs Dask. Install VOI Studio with its `dask` extra.") from None
    try:
        client = ctx.with_resource(Client(address, timeout=10, set_as_default=False))
    except (OSError, ValueError) as error:
        raise QuestionError(f"No Dask scheduler answers at '{address}': {error}") from None
    if not client.nthreads():
        note(f"The scheduler at {address} has no workers yet. The job starts when one joins.")
    return client.get_executor(pure=False)


model_argument = click.argument("model", callback=read_model, is_eager=True)
sensors_option = click.option(
    "--sensors",
    multiple=True,
    metavar="A,B",
    callback=_on_model(parse_sensors),
    help="The sensors. [default: all on offer]",
)
evidence_option = click.option(
    "--evidence",
    multiple=True,
    metavar="NODE=STATE",
    callback=_on_model(parse_evidence),
    help="What is known. Repeat for more.",
)
before_option = click.option(
    "--before", metavar="DECISION", help="The decision ahead of which sensors are read. [default: the first]"
)
tolerance_option = click.option("--tolerance", default=1e-3, help="Wanted half-width, as a share of EVPI.")
time_limit_option = click.option("--time-limit", default=10.0, help="Seconds, after which the best so far comes back.")
seed_option = click.option("--seed", default=0, help="Seed of the random samples.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON with the library's field names.")
scheduler_option = click.option(
    "--scheduler", "executor", metavar="ADDRESS", callback=_connect, help="Run the batch on this Dask cluster."
)


def method_option(methods: Iterable[str]) -> Callable[..., Any]:
    return click.option("--method", type=click.Choice(list(methods), case_sensitive=False), default="auto")


def question_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `before`, `evidence`, `tolerance`, `time_limit` and `seed`, named as the library names them."""
    for option in (seed_option, time_limit_option, tolerance_option, evidence_option, before_option):
        command = option(command)
    return command


def say(line: str = "", *, err: bool = False) -> None:
    """Print a line. Control characters in users' names are shown, not obeyed."""
    _bar.close()
    click.echo("".join(c if c.isprintable() or c.isspace() else repr(c)[1:-1] for c in line), err=err)


def note(message: str) -> None:
    say(f"Note: {message}", err=True)


def note_left_out(sensors: Sequence[str]) -> None:
    if sensors:
        note(f"Left out, as they cannot be read before the decision: {listing(sensors)}.")


def print_json(result: Any) -> None:
    """Print dataclasses, mappings and arrays as strict JSON, in which a number that is not finite is null."""
    _bar.close()
    click.echo(json.dumps(_plain(result), indent=2))


def print_table(rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> None:
    """Print text in aligned columns."""
    lines = [header, *rows] if header else list(rows)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    say("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if is_dataclass(value):
        value = {part.name: getattr(value, part.name) for part in fields(value) if part.repr}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def progress_bar() -> Iterator[None]:
    """On a terminal, show the progress of a job that outlasts `QUIET_SECONDS`."""
    start, bar = time.monotonic(), None

    def show(fraction: float, text: str) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - start > QUIET_SECONDS and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

            columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
            bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            _bar.enter_context(bar).add_task(text, total=1)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=fraction, description=text)

    with _bar, watching(show):
        yield
