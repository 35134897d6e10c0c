"""Many sensors of one hypothesis, from a list.

A yes/no sensor is one row: name, cost, sensitivity, specificity. Any other takes a row for each reading: name, cost,
reading, and under each state of the hypothesis the probability of that reading. One list can mix the two.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voi_core.arguments import check_model
from voi_core.errors import FormatError, TooLargeError, listing
from voi_core.formats.cells import Row, Sheet, only_sheet, read_sheets
from voi_core.formats.draft import Draft, Entry
from voi_core.formats.files import Source, opened
from voi_core.formats.labels import Labels, quote
from voi_core.model.diagram import MAX_NODES, Model
from voi_core.model.edits import free_name
from voi_core.model.parts import Node

READINGS = ("positive", "negative")
PAYOFF = 100.0
"""What a right call earns in the model that is built around a list opened on its own."""

_SYNONYMS = {
    "name": ("sensor", "sensor name", "test", "test name"),
    "cost": ("price",),
    "sensitivity": ("sens", "true positive rate", "tpr"),
    "specificity": ("spec", "true negative rate", "tnr"),
    "reading": ("result", "outcome"),
    "detects": (),
    "label": (),
    "description": ("notes", "note", "comment"),
}
_TITLES = {title: key for key, others in _SYNONYMS.items() for title in (key, *others)}
_RATES = ("sensitivity", "specificity")


def add_sensors(model: Model, source: Source, hypothesis: str, positive: str | None = None) -> Model:
    """The model with a list's sensors as children of `hypothesis`. Its notices are those of this import.

    `positive` is the state that yes/no sensors detect, unless a `detects` column names it for each. A listed sensor
    that the model already has, with the same readings and no other parent, is updated.
    """
    check_model(model)
    if model[hypothesis].kind != "chance":
        raise FormatError(f"The hypothesis must be a chance node, but '{hypothesis}' is a {model[hypothesis].kind}.")
    if positive is not None:
        model[hypothesis].index(positive)
    with opened(source) as (filename, data):
        return _add(model, Draft.of(model), _List(read_sheets(filename, data)), hypothesis, positive)


def list_template(hypothesis: Node) -> list[list[Any]]:
    """The rows of an example list, with illustrative numbers: two yes/no sensors, and one with three readings."""
    size = len(hypothesis.states)
    low = np.linspace(0.7, 0.1, size).round(2)
    graded = {"low": low, "middle": np.full(size, 0.2), "high": (0.8 - low).round(2)}
    return [
        ["name", "cost", *_RATES, "reading", *map(quote, hypothesis.states)],
        ["Quick test", 1, 0.8, 0.7],
        ["Careful test", 5, 0.95, 0.9],
        *(["Graded test", 2, None, None, reading, *chances.tolist()] for reading, chances in graded.items()),
    ]


def read(data: bytes, name: str) -> Model:
    return standalone(read_sheets("list.csv", data), name)


def standalone(sheets: Sequence[Sheet], name: str) -> Model:
    """A list on its own: its sensors, a hypothesis with equal chances, and a decision to call its state."""
    listed = _List(sheets)
    detected = {row.text(listed.columns.get("detects")): None for row in listed.rows}
    states = tuple(filter(None, listed.likelihood_titles() or (detected if len(detected) > 1 else ())))
    states = states if len(states) > 1 else (next(filter(None, detected), "present"), "absent")
    hypothesis, decision, utility = (free_name(listed.sensors, stem) for stem in ("Condition", "Call", "Payoff"))
    draft, size = Draft(name), len(states)
    prior = draft.add(hypothesis, "chance", states, "", table=np.full(size, 1 / size))
    draft.add(decision, "decision", states, "")
    payoff = draft.add(utility, "utility", (), "", parents=(hypothesis, decision))
    payoff.table = PAYOFF * np.eye(draft.shape(payoff)[0])
    model = draft.build()
    draft.notices.append(
        f"A sensor list has no prior or payoffs. These are illustrative: '{prior.name}' has equal chances, and a right "
        f"'{decision}' pays {PAYOFF:g}. Replace them with your own, in the unit of the costs."
    )
    return _add(model, draft, listed, hypothesis, states[0] if size == 2 else None)


class _List:
    """The rows of each sensor. A row with no name continues the sensor above."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        sheet = only_sheet(sheets, lambda sheet: sheet.records(_TITLES, ["name"]), "the sensor list")
        try:
            self.header, self.columns, rows = sheet.records(_TITLES, ["name"])
        except FormatError as error:
            raise FormatError(f"{error} A sensor list has name, cost, sensitivity and specificity.") from None
        if "reading" not in self.columns and not set(_RATES) <= set(self.columns):
            wanted = "'sensitivity' and 'specificity', or 'reading' and one for each state of the hypothesis"
            raise FormatError(f"{self.header.place}: a sensor list needs the columns {wanted}.")
        if len(rows) > MAX_NODES:
            raise TooLargeError(f"The list has {len(rows):,} rows; the limit is {MAX_NODES:,}.")
        self.asides = [row for row in rows if row.is_aside]
        self.rows = [row for row in rows if not row.is_aside]
        self.sensors: dict[str, list[Row]] = {}
        name = ""
        for row in self.rows:
            name = row.text(self.columns["name"]) or (name if row[self.columns.get("reading")] != "" else "")
            if not name:
                raise FormatError(f"{row.where(self.columns['name'])} is empty, but needs the sensor's name.")
            self.sensors.setdefault(name, []).append(row)
        if not self.sensors:
            raise FormatError(f"{self.header.place}: no sensors are listed under the header.")
        self.others = [i for i, title in enumerate(self.header.texts()) if title and i not in self.columns.values()]

    def likelihood_titles(self) -> list[str]:
        return [self.header.text(column) for column in self.others] if "reading" in self.columns else []

    def state_columns(self, hypothesis: Node) -> list[int]:
        titles = Labels(self.header.texts())
        columns = [titles.find(state) for state in hypothesis.states]
        if missing := [state for state, column in zip(hypothesis.states, columns, strict=True) if column is None]:
            raise FormatError(f"{self.header.place}: there is no column for {listing(missing)} of '{hypothesis.name}'.")
        return [column for column in columns if column is not None]


def _add(model: Model, draft: Draft, listed: _List, hypothesis: str, positive: str | None) -> Model:
    at, node, names = listed.columns, model[hypothesis], Labels(draft.entries)
    by_reading = {name for name, rows in listed.sensors.items() if rows[0][at.get("reading")] != ""}
    columns = listed.state_columns(node) if by_reading else []
    rates = _rates(draft, listed, [rows for name, rows in listed.sensors.items() if name not in by_reading])
    entries, states = [], Labels(node.states)
    for name, rows in listed.sensors.items():
        if name in by_reading:
            readings = [row.text(at["reading"]) for row in rows]
            table = np.array([[row.number(column, probability=True) for row in rows] for column in columns])
        else:
            readings, (sensitivity, specificity) = list(READINGS), rates[rows[0]]
            table = np.tile([round(1 - specificity, 15), specificity], (len(node.states), 1))
            table[_detected(rows[0], at, node, states, positive)] = sensitivity, round(1 - sensitivity, 15)
        entry = _entry(model, draft, names.spelling(name), readings, rows[0], hypothesis)
        entry.table = table[:, np.array(list(map(Labels(readings).find, entry.states)))]
        entry.label = rows[0].text(at.get("label")) or entry.label
        entry.description = rows[0].text(at.get("description")) or entry.description
        _set_cost(draft, entry, rows, at)
        entries.append(entry)
    for column in (column for column in listed.others if column not in columns):
        draft.note("Columns that are not part of a sensor list were ignored: {}.", listed.header.text(column))
    for row in listed.asides:
        draft.note("Rows that are not sensors were ignored: {}.", " ".join(filter(None, row.texts())))
    return draft.into(model, entries)


def _rates(draft: Draft, listed: _List, sensors: Sequence[Sequence[Row]]) -> dict[Row, list[float]]:
    """Each yes/no sensor's sensitivity and specificity. A column is in percent if all its numbers are above 1."""
    rates: dict[Row, list[float]] = {rows[0]: [] for rows in sensors}
    for rows in sensors:
        if len(rows) > 1:
            raise FormatError(f"{rows[1].place}: '{rows[0].text(listed.columns['name'])}' is listed twice.")
        if not set(_RATES) <= set(listed.columns):
            raise FormatError(f"{rows[0].where(listed.columns['reading'])} is empty, but needs a reading.")
    for key in _RATES if rates else ():
        column = listed.columns[key]
        numbers = {row: row.number(column, probability=True) for row in rates}
        bare = [value for row, value in numbers.items() if value and "%" not in row.raw(column)]
        percent = bool(bare) and (min(bare) > 1 or ("%" in listed.header.raw(column) and max(bare) > 1))
        if percent:
            draft.note("The columns {} were in percent and were divided by 100.", key)
        for row, value in numbers.items():
            rates[row].append(round(value / 100, 15) if percent and "%" not in row.raw(column) else value)
            if not 0 <= rates[row][-1] <= 1:
                raise FormatError(
                    f"{row.where(column)}: the {key} {row.raw(column)} is not from 0 to 1, or 0% to 100%."
                )
    return rates


def _detected(row: Row, at: Mapping[str, int], hypothesis: Node, states: Labels, positive: str | None) -> int:
    if row[at.get("detects")] != "":
        return row.choice(at["detects"], states, f"a state of '{hypothesis.name}'")
    if positive is None:
        raise FormatError(
            f"{row.place}: which state of '{hypothesis.name}' does this sensor detect ({listing(states.names)})? "
            "Choose the positive state, or name it in a column 'detects'."
        )
    return hypothesis.index(positive)


def _entry(model: Model, draft: Draft, name: str, readings: Sequence[str], row: Row, hypothesis: str) -> Entry:
    if name not in model:
        entry = draft.add(name, "chance", readings, row.place, parents=[hypothesis])
        draft.shape(entry)
        return entry
    old, entry, typed = model[name], draft.entries[name], Labels(readings)
    entry.place = row.place
    same = len(readings) == len(old.states) and {typed.find(state) for state in old.states} == set(range(len(readings)))
    if old.kind != "chance" or old.parents != (hypothesis,) or not same:
        raise entry.fault("is in the model already, with other parents or states")
    entry.cost, entry.label, entry.description, entry.position = old.cost, old.label, old.description, old.position
    draft.note("The sensors {} were in the model already, and were updated.", name)
    return entry


def _set_cost(draft: Draft, entry: Entry, rows: Sequence[Row], at: Mapping[str, int]) -> None:
    costs = {row.optional_number(at.get("cost")) for row in rows} - {None}
    if len(costs) > 1:
        raise entry.fault("has different costs on its rows")
    if not costs and entry.cost is None:
        draft.note("No cost is given for {}, so it is 0.", entry.name)
    entry.cost = costs.pop() if costs else entry.cost or 0.0
