"""`voi bound`: an interval for the MEU of a diagram, however wide."""

import math

import click

from voi_core.model.diagram import Model
from voi_core.multistage.bounds import METHODS, bound
from voi_core.multistage.racing import Race, compare_bounds
from voi_core.multistage.reading import read_policy
from voi_ui import intervals
from voi_ui.commands import common
from voi_ui.commands.solve import print_rule
from voi_ui.text import amount, duration, number


@click.command("bound")
@common.model_argument
@common.method_option(METHODS)
@click.option("--ibound", type=int, help="Clusters hold at most this many variables and one more. [default: by method]")
@click.option("--compare", is_flag=True, help="Run every method, each for up to the time limit.")
@click.option("--policy", "with_policy", is_flag=True, help="Print the policy behind the lower bound too.")
@common.evidence_option
@common.time_limit_option
@common.seed_option
@common.json_option
def command(
    model: Model,
    method: str,
    ibound: int | None,
    compare: bool,
    with_policy: bool,
    evidence: dict[str, str] | None,
    time_limit: float,
    seed: int,
    as_json: bool,
) -> None:
    """Lower and upper bounds on the best policy's value."""
    if compare:
        _print_race(compare_bounds(model, METHODS, ibound, time_limit, evidence, seed), model.unit, as_json)
        return
    found = bound(model, method, ibound, time_limit, evidence, seed)
    readings = read_policy(found.policy) if with_policy else {}
    for notice in found.notices:
        common.note(notice)
    if as_json:
        fields = {name: value for name, value in vars(found).items() if name != "policy"}
        fields["trace"] = [step._asdict() for step in found.trace]
        common.print_json(fields | ({"policy": readings} if with_policy else {}))
        return
    lower, upper = intervals.ends(found, model.unit)
    common.say(intervals.sentence(found, model.unit) + "\n")
    common.print_table(
        [
            ("Lower", lower),
            ("Upper", upper),
            ("Guarantee", found.guarantee),
            ("Trivial bound", amount(found.trivial, model.unit, intervals.digits(found))),
            ("Method", found.method + (f", i-bound {found.ibound}" if found.ibound else "")),
            ("Time", duration(found.seconds)),
        ]
    )
    for reading in readings.values():
        print_rule(reading)


def _print_race(race: Race, unit: str, as_json: bool) -> None:
    if as_json:
        common.print_json(race)
        return
    common.say(intervals.sentence(min(race.bounds.values(), key=lambda found: found.upper), unit) + "\n")
    header, rows = intervals.race_table(race, unit)
    lines = (
        [
            method,
            *("" if math.isnan(x) else number(x, shown) for x, shown in zip(figures, (6, 3, 2), strict=True)),
            note,
        ]
        for method, *figures, note in rows
    )
    common.print_table(lines, header)
