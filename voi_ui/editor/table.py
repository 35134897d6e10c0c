"""The grid of one node's probabilities or utilities."""

import math
from collections.abc import Callable
from functools import partial

import streamlit as st

from voi_core.errors import VoiError
from voi_ui import state
from voi_ui.editor.grid import VISIBLE_ROWS, Cells, grid
from voi_ui.editor.sheet import Sheet, respelled
from voi_ui.importing import table_transfer
from voi_ui.text import assignments, counted, md, names

PAGE_ROWS = 2000
PAGE_CELLS = 12_000
TYPING_HELP = "Type or paste numbers such as `0.25` `0,25` `25%` `1/4`."


def table_editor(name: str) -> None:
    sheet = _sheet(name)
    rows = _rows_on_show(sheet)
    texts = [sheet.texts(row) for row in rows]

    def typed(cells: Cells) -> None:
        def change(sheet: Sheet) -> Sheet:
            sheet = sheet.typed({(rows[row], column): text for (row, column), text in cells.items()})
            return sheet.complemented() if sheet.probability and st.session_state.get("complete rows") else sheet

        _commit(name, f"Edit the table of {name}", change)

    grid(
        state.key("table", name, sheet.down, hash(tuple(rows))),
        list(sheet.labels(rows).items()),
        list(zip(sheet.columns, zip(*texts, strict=True), strict=True)),
        typed,
        notes=[("Check", [f"⚠ {sheet.fault(row)}" if row in sheet.drafted else "" for row in rows])],
        respell=partial(respelled, probability=sheet.probability),
    )
    _row_tools(sheet)
    st.caption(f"{md(_meaning(sheet))} {TYPING_HELP}")
    with st.expander("To and from CSV or Excel", key="table files", on_change="rerun") as files:
        if files.open:
            table_transfer(name)


def _sheet(name: str) -> Sheet:
    workspace = state.workspace()
    return Sheet.of(workspace.model, name, workspace.drafts)


def _commit(name: str, label: str, change: Callable[[Sheet], Sheet]) -> None:
    workspace = state.workspace()
    try:
        sheet = change(_sheet(name))
    except VoiError as error:
        state.complain(str(error))
        return
    drafts = sheet.stored_in(workspace.drafts)
    if sheet.model is not workspace.model or drafts != workspace.drafts:
        workspace.commit(sheet.model, label, drafts=drafts)


def _meaning(sheet: Sheet) -> str:
    if sheet.probability:
        given = f" given {names(sheet.down)}" if sheet.down else ""
        return f"The probability of each state of {sheet.name}{given}. Each row sums to 1."
    unit = f", in {sheet.model.unit}," if sheet.model.unit else ""
    if not sheet.node.parents:
        return f"A fixed payoff{unit} for now: draw arcs into {sheet.name} from what it depends on."
    action = f" of each action of {sheet.across}" if sheet.across else ""
    return f"The payoff{unit}{action}{f' given {names(sheet.down)}' if sheet.down else ''}."


def _rows_on_show(sheet: Sheet) -> list[int]:
    """All rows of a small table. A long one can be narrowed by its parents' states, and is shown a page at a time."""
    size = max(min(PAGE_ROWS, PAGE_CELLS // len(sheet.columns)), 1)
    if sheet.count({}) <= min(2 * VISIBLE_ROWS, size):
        return sheet.rows({}, 0, size)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Filter rows", icon=":material/filter_list:"):
            picks = {
                parent: st.selectbox(
                    md(parent),
                    sheet.model[parent].states,
                    None,
                    key=state.key("filter", sheet.name, parent),
                    placeholder="Any",
                )
                for parent in sheet.down
            }
        where = {parent: pick for parent, pick in picks.items() if pick is not None}
        pages, page = math.ceil(sheet.count(where) / size), 1
        if pages > 1:
            key = state.key("page", sheet.name, pages)
            page = st.number_input("Page", 1, pages, key=key, width=130, label_visibility="collapsed")
        rows = sheet.rows(where, (page - 1) * size, size)
        paged = f", page {page:,} of {pages:,}" if pages > 1 else ""
        st.caption(f"{len(rows):,} of {counted(sheet.count({}), 'row')}{paged}")
    return rows


def _row_tools(sheet: Sheet) -> None:
    """The buttons are there before they are needed, so that one can be clicked straight from a cell being typed."""
    name = sheet.name

    def button(label: str, change: Callable[[Sheet], Sheet], meaning: str) -> None:
        st.button(label, help=meaning, on_click=_commit, args=(name, f"{label} rows of {name}", change))

    with st.container(horizontal=True, vertical_alignment="center"):
        if sheet.probability:
            button("Complement", Sheet.complemented, "Give what a marked row lacks of 1 to the cells you did not type.")
            button("Normalise", Sheet.normalised, "Scale each marked row to sum to 1. Counts become probabilities.")
        button("Discard", Sheet.discarded, "Put the marked rows back as they were.")
        if sheet.probability:
            st.toggle("Complement as I type", key="complete rows", persist_state="session")
    if sheet.drafted:
        first = min(sheet.drafted)
        where = assignments({parent: states[0] for parent, states in sheet.labels([first]).items()})
        count = "1 row is" if len(sheet.drafted) == 1 else f"{len(sheet.drafted):,} rows are"
        fault = f"{where}: {sheet.fault(first)}" if where else sheet.fault(first)
        st.warning(md(f"{count} unfinished: kept, but not used in any result. {fault}"))
