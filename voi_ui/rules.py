"""Policies, timing and paid tests in sentences and rows, for the dashboard and the command line alike."""

from typing import TYPE_CHECKING, Any

from voi_core.model.edits import free_name
from voi_core.multistage.paid_tests import PaidTest
from voi_core.multistage.policy import Policy
from voi_core.multistage.reading import RUNS, Reading
from voi_ui.text import amount, assignments, names, number, percent, with_unit

if TYPE_CHECKING:
    import pandas as pd

ANY = "(any)"
_REACH = {True: "", False: "unreachable", None: "not met"}


def policy_sentence(policy: Policy, worth: float, unit: str, at_least: bool = False) -> str:
    """The first step of a policy, and what the whole is worth."""
    first, *later = policy
    if observes := policy[first].observes:
        step = f"Let {first} depend on {names(observes, 4)}"
    else:
        step = f"At {first}, choose {policy.action(first)}"
    then = f", then follow the {'rules' if len(later) > 1 else 'rule'} for {names(later, 3)}" if later else ""
    return f"{step}{then}. This policy is worth {'at least ' * at_least}{amount(worth, unit)}."


def rule_sentence(reading: Reading) -> str:
    """What a rule looks at and how often it takes each action."""
    taken = sorted((action for action, share in reading.shares.items() if share), key=lambda a: -reading.shares[a])
    if not reading.observes:
        return f"Choose {taken[0]}."
    how_often = names((f"{action} {percent(reading.shares[action])}" for action in taken), 5)
    return f"Depends on {names(reading.observes, 6)}: {how_often} of the time."


def rule_notes(reading: Reading) -> list[str]:
    """How to read a rule's rows."""
    notes = []
    if reading.limit is not None:
        how_many = "the one with the highest total" if reading.limit == 1 else f"the {reading.limit} highest totals"
        notes.append(
            f"Add up each option's points. Of all the options at this moment, take {how_many}, if above 0. "
            f"Otherwise choose '{reading.default}'."
        )
    if not reading.complete:
        shown = "Its smaller tables are shown." if reading.limit else "Its commonest cases are shown."
        notes.append(f"The rule is too long to list. {shown}")
    if reading.simulated:
        notes.append(f"Chances are from {RUNS:,} simulated runs.")
    if any(row.reachable is False for row in reading.rows):
        notes.append("An unreachable row cannot come up while the policy is followed.")
    return notes


def rule_table(reading: Reading) -> tuple[list[str], list[list[Any]]]:
    """A header and rows: the readings, the action, its chance and its reach; or the option, the readings and points."""
    if reading.limit is not None:
        lines = [[assignments(line.option), assignments(line.when) or "always", line.points] for line in reading.points]
        return ["Option", "When", "Points"], lines
    header = [*reading.observes, reading.decision]
    header += [free_name(header, "Chance"), free_name(header, "Note")]
    return header, [
        [*(row.when.get(name, ANY) for name in reading.observes), row.action, row.probability, _REACH[row.reachable]]
        for row in reading.rows
    ]


def timing_table(timing: "pd.DataFrame", unit: str) -> tuple[list[str], list[list[str]]]:
    """A header and a row for each sensor: its value at each moment, its cost, and the last moment that is best."""
    rows = []
    for sensor, cells in timing.groupby("sensor", sort=False):
        best = cells[cells["value"] >= cells["value"].max() * (1 - 1e-9)].tail(1)
        if (cells["status"] == "out of time").any():
            verdict = "not settled"
        elif best.empty or not best["upper"].item() > 0:
            verdict = "worth nothing"
        elif best["lower"].item() > best["cost"].item():
            verdict = f"buy before {best['before'].item()}"
        else:
            verdict = "too close to call" if cells["upper"].max() > best["cost"].item() else "not worth its cost"
        rows.append([sensor, *map(_cell, cells.itertuples()), number(cells["cost"].max()), verdict])
    moments = [f"Before {name}" for name in timing["before"].unique()]
    return ["Sensor", *moments, with_unit("Cost", unit), "On its own"], rows


def _cell(cell: Any) -> str:
    if cell.status != "open":
        return str(cell.status)
    if cell.guarantee == "exact":
        return number(cell.value)
    return f"{number(cell.value, 3)} ({number(cell.lower, 3)} to {number(cell.upper, 3)})"


def offer_sentence(test: PaidTest, unit: str) -> str:
    return (
        f"'{test.decision}' is a test drawn as a decision. It can become the sensor '{test.sensor}', read before "
        f"'{test.before}' at a cost of {amount(test.cost, unit)}, and then be priced and combined like any other."
    )
