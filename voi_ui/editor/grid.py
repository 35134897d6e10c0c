"""A grid that shows the truth: it follows the model through undo and refused edits."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

Column = tuple[str, Sequence[Any]]
"""A title and its cells."""
Cells = Mapping[tuple[int, int], Any]
"""New contents by (row, column), counting only the columns that can be edited."""

VISIBLE_ROWS = 12
ROW_HEIGHT = 35

_PASTE_WARNING = {
    "js": Path(__file__).with_name("pastes.js").read_text("utf-8"),
    "html": '<div role="alert" hidden></div>',
    "css": """[role=alert] { position: fixed; z-index: 1000000; inset: auto 1.5rem 1.5rem auto; width: 24rem;
        padding: 1rem; border-radius: 0.5rem; background: #fde8c4; color: #1b2430; cursor: pointer; }""",
}


def grid(
    key: str,
    labels: Sequence[Column],
    columns: Sequence[Column],
    on_edit: Callable[[Cells], object],
    *,
    notes: Sequence[Column] = (),
    respell: Callable[[str], str] = str,
) -> None:
    """Editable `columns` of text or ticks, between fixed `labels` and `notes`.

    Numbers travel as text, because Streamlit's number columns turn a pasted 0,25 into 25. Streamlit lays all that was
    ever typed over the data it is given. So a cell is an edit only if it says something other than `columns`, even when
    `respell`ed; and if one still does after the edit was handled, as after an undo, the grid starts afresh.
    """

    def widget() -> str:
        return f"{key} {height} {len(columns)} {st.session_state.get(epoch, 0)}"

    def overlay() -> Cells:
        rows = st.session_state.get(widget(), {}).get("edited_rows", {})
        return {
            (int(i), int(j)): "" if cell is None else cell for i in rows for j, cell in rows[i].items() if j.isdigit()
        }

    def differences() -> Cells:
        return {(i, j): cell for (i, j), cell in overlay().items() if not _agree(cell, columns[j][1][i], respell)}

    def edited() -> None:
        if cells := differences():
            on_edit(cells)

    height, epoch = len(columns[0][1]), f"{key} epoch"
    if differences():
        st.session_state[epoch] = st.session_state.get(epoch, 0) + 1
    data, config = {}, {}
    for prefix, part in (("label ", labels), ("", columns), ("note ", notes)):
        for j, (title, cells) in enumerate(part):
            kind = st.column_config.CheckboxColumn if isinstance(cells[0], bool) else st.column_config.TextColumn
            data[f"{prefix}{j}"] = list(cells)
            config[f"{prefix}{j}"] = kind(title, disabled=bool(prefix), width=_width(title, cells, part is notes))
    # If the data under a typed cell came to equal it, the browser would run the whole page again just to say so.
    for i, j in overlay():
        if isinstance(data[str(j)][i], str):
            data[str(j)][i] += " "
    pixels = 3 + ROW_HEIGHT * (1 + min(height, VISIBLE_ROWS))
    st.data_editor(
        pd.DataFrame(data), key=widget(), on_change=edited, column_config=config, hide_index=True, height=pixels
    )


def _agree(typed: Any, truth: str | bool, respell: Callable[[str], str]) -> bool:
    return bool(typed) == truth if isinstance(truth, bool) else typed == truth or respell(typed) == truth


def _width(title: str, cells: Sequence[Any], note: bool) -> int:
    """A note's column keeps its width as the note comes and goes, so that cells do not move under the pointer."""
    letters = 22 if note else max(len(title) + 3, *(len(str(cell)) for cell in cells[:50]), 6)
    return 20 + 7 * min(letters, 28)


def watch_pastes() -> None:
    """Warn of any paste that does not fit its grid. Call it once on a page with grids."""
    st.components.v2.component("paste_warning", **_PASTE_WARNING)()  # type: ignore[arg-type]
