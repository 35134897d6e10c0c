"""A whole model as an Excel workbook.

The sheets Model, Nodes, Shared costs and Scenarios are lists under a header. Tables and Counts stack one table below
another from column B on, with the node's name in column A beside each table's header.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, cast

from voi_core.errors import FormatError, ModelError
from voi_core.formats import sensor_list
from voi_core.formats.cells import Row, Sheet, read_sheets
from voi_core.formats.draft import Draft
from voi_core.formats.labels import Labels, fold, join, join_pairs, quote, split
from voi_core.formats.sheets import Heading, xlsx_bytes
from voi_core.formats.tables import read_table, table_rows
from voi_core.model.diagram import Model
from voi_core.model.document import FORMAT, check_format
from voi_core.model.parts import KINDS, Kind, Scenario, Setting, SharedCost

_HEADERS = {
    "Model": ("Setting", "Value"),
    "Nodes": ("Name", "Kind", "States", "Parents", "Cost", "Label", "Description", "X", "Y"),
    "Shared costs": ("Name", "Cost", "Sensors"),
    "Scenarios": ("Scenario", "Change", "Node", "At", "Value"),
}
_TITLES = Labels([*_HEADERS, "Tables", "Counts"])
_SETTINGS = Labels(["Format", "Name", "Description", "Unit", "Memory", "Risk tolerance"])
_CHANGES = Labels(["description", "setting", "cost", "reliability", "evidence", "sensors"])


def write(model: Model) -> tuple[bytes, list[str]]:
    texts = map(quote, (model.name, model.description, model.unit, model.memory))
    sheets: dict[str, Any] = {
        "Model": zip(_SETTINGS.names, (FORMAT, *texts, model.risk_tolerance), strict=True),
        "Nodes": _node_rows(model),
        "Tables": _stacked(model, "table"),
        "Shared costs": ([quote(each.name), each.cost, join(each.sensors)] for each in model.shared_costs),
        "Scenarios": ([quote(each.name), *row] for each in model.scenarios for row in _scenario_rows(each)),
    }
    sheets |= {title: [Heading(header), *sheets[title]] for title, header in _HEADERS.items()}
    if any(node.counts is not None for node in model.nodes):
        sheets["Counts"] = _stacked(model, "counts")
    return xlsx_bytes(sheets), []


def read(data: bytes, name: str) -> Model:
    found = read_sheets("model.xlsx", data)
    sheets = {_TITLES.spelling(sheet.name): sheet for sheet in found}
    if not sheets.keys() & {"Nodes", "Tables"}:
        return sensor_list.standalone(found, name)
    draft = Draft(name)
    for title in (title for title in sheets if title not in _TITLES.names):
        draft.note("Sheets that are not part of the model were ignored: {}.", title)
    _read_settings(draft, sheets)
    nodes = _read_nodes(draft, sheets)
    for title, field in (("Tables", "table"), ("Counts", "counts")):
        if title in sheets:
            _read_stacked(draft, nodes, sheets[title], field)
    draft.settings["shared_costs"] = _read_shared_costs(draft, nodes, sheets)
    draft.settings["scenarios"] = _read_scenarios(draft, nodes, sheets)
    return draft.into(Model(()), draft.entries.values(), **draft.settings)


def _node_rows(model: Model) -> Iterator[list[Any]]:
    for node in model.nodes:
        details = (node.cost, quote(node.label), quote(node.description), *(node.position or ()))
        yield [quote(node.name), node.kind, join(node.states), join(node.parents), *details]


def _stacked(model: Model, field: str) -> Iterator[list[Any]]:
    for node in model.nodes:
        if node.kind != "decision" and (values := getattr(node, field)) is not None:
            rows = table_rows(model, node, values)
            yield Heading([quote(node.name), *next(rows)])
            yield from ([None, *row] for row in rows)
            yield []


def _scenario_rows(scenario: Scenario) -> Iterator[list[Any]]:
    yield ["description", None, None, quote(scenario.description)]
    for setting in scenario.settings:
        yield ["setting", quote(setting.node), join_pairs(setting.at.items()), setting.value]
    yield from (["cost", quote(name), None, cost] for name, cost in scenario.costs.items())
    yield from (["reliability", quote(name), None, share] for name, share in scenario.reliability.items())
    yield from (["evidence", quote(name), None, quote(state)] for name, state in scenario.evidence.items())
    if scenario.sensors is not None:
        yield ["sensors", None, None, join(scenario.sensors)]


def _records(
    draft: Draft, sheets: Mapping[str, Sheet], title: str, needed: int
) -> Iterator[tuple[Row, dict[str, int]]]:
    """Each row of a list with the columns by heading. The first `needed` headings must be there."""
    if title in sheets:
        keys = [heading.lower() for heading in _HEADERS[title]]
        header, columns, rows = sheets[title].records({key: key for key in keys}, keys[:needed])
        for column in (column for column, text in enumerate(header.texts()) if text and column not in columns.values()):
            draft.note("Columns that are not part of the model were ignored: {}.", f"{title}: {header.text(column)}")
        absent = {key: len(header.cells) for key in keys}
        yield from ((row, absent | columns) for row in rows)


@contextmanager
def _at(row: Row) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{row.place}: {error}") from None


def _read_settings(draft: Draft, sheets: Mapping[str, Sheet]) -> None:
    for row, at in _records(draft, sheets, "Model", 2):
        setting = _SETTINGS.names[row.choice(at["setting"], _SETTINGS, "a setting")]
        if setting == "Format":
            check_format(row.optional_number(at["value"]) or FORMAT)
        elif setting == "Risk tolerance":
            draft.settings["risk_tolerance"] = row.optional_number(at["value"])
        elif setting == "Memory":
            draft.settings["memory"] = fold(row.text(at["value"])) or "perfect"
        else:
            draft.settings[setting.lower()] = row.text(at["value"])


def _read_nodes(draft: Draft, sheets: Mapping[str, Sheet]) -> Labels:
    if "Nodes" not in sheets:
        raise FormatError("The workbook has no sheet 'Nodes'.")
    kinds = Labels(KINDS)
    for row, at in _records(draft, sheets, "Nodes", 4):
        kind = cast(Kind, KINDS[row.choice(at["kind"], kinds, "a kind of node")])
        entry = draft.add(row.text(at["name"]), kind, split(row.raw(at["states"])), row.place)
        entry.parents, entry.cost = split(row.raw(at["parents"])), row.optional_number(at["cost"])
        entry.label, entry.description = row.text(at["label"]), row.text(at["description"])
        if row[at["x"]] != "" or row[at["y"]] != "":
            entry.position = row.number(at["x"]), row.number(at["y"])
    nodes = Labels(draft.entries)
    for entry in draft.entries.values():
        entry.parents = [nodes.spelling(parent) for parent in entry.parents]
    return nodes


def _read_stacked(draft: Draft, nodes: Labels, sheet: Sheet, field: str) -> None:
    side = min((_first_filled(row) for row in sheet.rows if not row.is_remark), default=0)
    blocks: dict[str, list[Row]] = {}
    block: list[Row] = []
    for row in sheet.rows:
        if row[side] != "" and not (row.is_remark and nodes.find(row.text(side)) is None):
            entry = draft.entries[nodes.names[row.choice(side, nodes, "a node")]]
            if entry.name in blocks or entry.kind == "decision":
                why = "is a decision, which has no table" if entry.kind == "decision" else "has a table already"
                raise FormatError(f"{row.where(side)}: '{entry.name}' {why}.")
            block = blocks[entry.name] = []
            entry.place = row.place if field == "table" else entry.place
        block.append(replace(row, cells=[*[""] * (side + 1), *row.cells[side + 1 :]]) if row[side] != "" else row)
    for name, rows in blocks.items():
        entry = draft.entries[name]
        setattr(entry, field, read_table(draft, entry, rows, probability=field == "table" and entry.kind == "chance"))


def _first_filled(row: Row) -> int:
    return next(column for column, cell in enumerate(row.cells) if cell != "")


def _read_shared_costs(draft: Draft, nodes: Labels, sheets: Mapping[str, Sheet]) -> tuple[SharedCost, ...]:
    shared = []
    for row, at in _records(draft, sheets, "Shared costs", 3):
        name, cost = row.text(at["name"]), row.number(at["cost"])
        with _at(row):
            shared.append(SharedCost(name, cost, tuple(map(nodes.spelling, split(row.raw(at["sensors"]))))))
    return tuple(shared)


def _read_scenarios(draft: Draft, nodes: Labels, sheets: Mapping[str, Sheet]) -> tuple[Scenario, ...]:
    def state(name: str, typed: str) -> str:
        return Labels(draft.entries[name].states).spelling(typed) if name in draft.entries else typed

    found: dict[str, dict[str, Any]] = {}
    for row, at in _records(draft, sheets, "Scenarios", 5):
        blank: dict[str, Any] = {"settings": [], "costs": {}, "reliability": {}, "evidence": {}}
        fields = found.setdefault(row.text(at["scenario"]), blank)
        change = _CHANGES.names[row.choice(at["change"], _CHANGES, "a kind of change")]
        if change == "description":
            fields[change] = row.text(at["value"])
        elif change == "sensors":
            fields[change] = [nodes.spelling(name) for name in split(row.raw(at["value"]))]
        elif (name := nodes.names[row.choice(at["node"], nodes, "a node")]) and change == "evidence":
            fields[change][name] = state(name, row.text(at["value"]))
        elif change == "setting":
            cell = {nodes.spelling(axis): state(nodes.spelling(axis), typed) for axis, typed in _pairs(row, at["at"])}
            value = row.number(at["value"], probability=draft.entries[name].kind == "chance")
            fields["settings"].append(Setting(name, cell, value))
        else:
            value = row.number(at["value"], probability=change == "reliability")
            fields["costs" if change == "cost" else change][name] = value
    return tuple(Scenario(name, **fields) for name, fields in found.items())


def _pairs(row: Row, column: int) -> Sequence[tuple[str, str]]:
    names = split(row.raw(column), "=")
    if len(names) % 2:
        raise FormatError(f"{row.where(column)}: '{row.raw(column):.60}' is not a list such as Oil = dry, Drill = yes.")
    return list(zip(names[::2], names[1::2], strict=True))
