"""`voi solve`: the best policy and what it is worth."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from voi_core.errors import QuestionError
from voi_core.model.diagram import Model
from voi_core.multistage.paid_tests import as_sensor, paid_tests
from voi_core.multistage.reading import Reading, read_policy
from voi_core.multistage.solving import solve
from voi_ui.commands import common
from voi_ui.glossary import meu_term
from voi_ui.rules import offer_sentence, rule_notes, rule_sentence, rule_table, timing_table
from voi_ui.text import amount, number, percent

MOST_LINES = 40
"""Rows printed for one rule. The JSON has them all."""


@click.command("solve")
@common.model_argument
@common.evidence_option
@click.option(
    "--sensors", multiple=True, metavar="A,B", help="Sensors to read, without their cost taken off. [default: none]"
)
@common.before_option
@click.option("--timing", "timed", is_flag=True, help="Print each sensor's value before each decision instead.")
@click.option(
    "--tests-as-sensors",
    "converted",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Save a copy in which tests drawn as decisions are sensors with a cost, and stop.",
)
@common.time_limit_option
@common.json_option
def command(
    model: Model,
    evidence: dict[str, str] | None,
    sensors: Sequence[str],
    before: str | None,
    timed: bool,
    converted: Path | None,
    time_limit: float,
    as_json: bool,
) -> None:
    """The best policy and its expected utility. The time limit is for --timing."""
    named = common.parse_sensors(model, sensors)
    if converted:
        _save_with_sensors(model, converted)
        return
    if timed:
        _print_timing(model, named or None, as_json, evidence=evidence, time_limit=time_limit)
        return
    if named or before:
        from voi_core.value.question import ask
        from voi_core.value.staged import solution_with

        solution = solution_with(ask(model, before, evidence), named)
    else:
        solution = solve(model, evidence)
    readings = read_policy(solution.policy)
    for notice in solution.notices:
        common.note(notice)
    for test in paid_tests(model):
        common.note(f"{offer_sentence(test, model.unit)} Add --tests-as-sensors FILE to save it so.")
    if as_json:
        common.print_json(vars(solution) | {"policy": readings})
        return
    label = meu_term(model.risk_tolerance)
    common.print_table([(label, amount(solution.meu, model.unit, 12)), ("Guarantee", solution.guarantee)])
    for reading in readings.values():
        print_rule(reading)


def print_rule(reading: Reading) -> None:
    common.say(f"\n{reading.decision}: {rule_sentence(reading)}")
    if not reading.observes:
        return
    header, rows = rule_table(reading)
    shown = percent if reading.limit is None else number
    common.print_table(([c if isinstance(c, str) else shown(c) for c in row] for row in rows[:MOST_LINES]), header)
    more = [f"{len(rows) - MOST_LINES:,} more rows are in --json."] if len(rows) > MOST_LINES else []
    for note in [*more, *rule_notes(reading)]:
        common.say(note)


def _print_timing(model: Model, sensors: Sequence[str] | None, as_json: bool, **options: Any) -> None:
    from voi_core.value.timing import timing

    table = timing(model, sensors, **options)
    if model.order_notice:
        common.note(model.order_notice)
    if as_json:
        common.print_json(table.to_dict("records"))
    elif table.empty:
        raise QuestionError("There is nothing to time: it takes an open decision, and sensors on offer or --sensors.")
    else:
        header, rows = timing_table(table, model.unit)
        common.print_table(rows, header)


def _save_with_sensors(model: Model, path: Path) -> None:
    from voi_core.formats.files import save

    if path.exists():
        raise QuestionError(f"'{path}' exists already. Name a new file.")
    if not (tests := paid_tests(model)):
        raise QuestionError("This model has no test, drawn as a decision, that can become a sensor without loss.")
    changed = model
    for test in tests:
        changed = as_sensor(changed, test.decision)
    for notice in [*changed.notices[len(model.notices) :], *save(changed, path)]:
        common.note(notice)
    for test in tests:
        common.say(f"'{test.sensor}' is a sensor costing {amount(test.cost, model.unit)}, read before '{test.before}'.")
    common.say(f"Saved {path}.")
