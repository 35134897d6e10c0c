"""Upload boxes and downloads. Whatever comes in is previewed, with its notices, before it changes the open model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import streamlit as st

from voi_core.formats.files import FORMATS, MAX_BYTES, from_files
from voi_core.formats.tables import load_table, table_bytes, table_rows
from voi_core.model.diagram import Model
from voi_core.model.parts import Node
from voi_ui import jobs, state, widgets
from voi_ui.editor import canvas
from voi_ui.text import counted, file_stem, md, names

Result = TypeVar("Result")

MOST_NOTICES = 12
MOST_ROWS = 200
"""Rows of a table shown in a preview."""
MOST_DRAWN = 150
"""Nodes up to which a preview has a diagram."""

_FORMAT_NAMES = "; ".join(f"{kind.title} ({', '.join(kind.extensions + kind.siblings)})" for kind in FORMATS)


def upload_box(*, diagram: bool = False) -> None:
    """Take a model file of any format, preview it, and open it on a click."""
    files = st.file_uploader(
        "Model file",
        accept_multiple_files=True,
        key=state.key("model file"),
        max_upload_size=MAX_BYTES // 2**20,
        help=f"{_FORMAT_NAMES}.",
    )
    if not files:
        return
    siblings = tuple(extension for kind in FORMATS for extension in kind.siblings)
    latest = [file for file in files if not file.name.lower().endswith(siblings)][-1:]
    files = latest + [file for file in files if file.name.lower().endswith(siblings)]
    with widgets.guard():
        model = jobs.run("Reading the file", from_files, {file.name: file.getvalue() for file in files})
        if model is not None:
            with st.container(border=True):
                _preview(model)
                st.button("Open this model", type="primary", on_click=_open, args=(model, files[0].name))
                if diagram and 0 < len(model.nodes) <= MOST_DRAWN:
                    canvas.diagram(model, key="preview", height=320)


def table_transfer(name: str) -> None:
    """Move one node's table to and from CSV or Excel."""
    model = state.workspace().model
    with st.container(horizontal=True):
        for label, extension in (("Table as CSV", ".csv"), ("Table as Excel", ".xlsx")):
            filename = f"{file_stem(model.name)}-{file_stem(name)}{extension}"
            download(label, filename, partial(table_bytes, model, name, filename))
    hint = "Rows and columns are matched by their labels, in any order. Download the table to see the layout."
    if source := sheet_box("Replace the table from a file", f"table of {name}", hint):
        with widgets.guard():
            if (changed := preview_of("Reading the table", load_table, name, source)) is not None:
                show_table(changed, name)
                apply_button("Use this table", changed, f"Import the table of {name}", f"table of {name}")


def download(label: str, filename: str, contents: bytes | Callable[[], bytes], **options: Any) -> None:
    options = {"on_click": "ignore", "icon": ":material/download:", "key": f"download {filename}"} | options
    st.download_button(label, contents, filename, **options)


def sheet_box(label: str, box: str, hint: str) -> tuple[str, bytes] | None:
    """The name and contents of an uploaded spreadsheet. `apply_button` empties the box of the same name."""
    key = state.key(box, st.session_state.get(f"uses of {box}", 0))
    file = st.file_uploader(label, key=key, help=hint, max_upload_size=MAX_BYTES // 2**20)
    return (file.name, file.getvalue()) if file else None


def of_open_model(label: str, work: Callable[..., Result], *args: Any) -> Result | None:
    """`work(open model, *args)`, or None while it runs."""
    workspace = state.workspace()
    return jobs.run(label, _at_version, (workspace.id, workspace.revision), work, workspace.model, *args)


def changed_nodes(changed: Model) -> list[Node]:
    """The nodes that an import added to the open model or replaced in it."""
    old = state.workspace().model
    return [node for node in changed.nodes if node.name not in old or node is not old[node.name]]


def preview_of(label: str, change: Callable[..., Model], *args: Any) -> Model | None:
    """`change(open model, *args)` with its notices shown, or None while it runs."""
    changed = of_open_model(label, change, *args)
    if changed is not None:
        show_notices(changed.notices, "Changed or assumed")
    return changed


def apply_button(label: str, changed: Model, step: str, box: str) -> None:
    """Commit a previewed model as one undoable step. Half-typed rows of the tables it replaces are dropped."""

    def apply() -> None:
        workspace = state.workspace()
        replaced = {node.name for node in changed_nodes(changed)}
        drafts = {name: rows for name, rows in workspace.drafts.items() if name not in replaced}
        workspace.commit(replace(changed, notices=workspace.model.notices), step, drafts=drafts)
        st.session_state[f"uses of {box}"] = st.session_state.get(f"uses of {box}", 0) + 1
        state.say(f"Done: {step}. Undo takes it back.")

    st.button(label, type="primary", key=f"apply {box}", on_click=apply)


def show_notices(notices: Sequence[str], title: str) -> None:
    lines = [f"- {md(notice)}" for notice in notices]
    if lines:
        st.info("\n".join([f"**{title}**", *lines[:MOST_NOTICES]]))
    if lines[MOST_NOTICES:]:
        st.expander(f"{len(lines) - MOST_NOTICES:,} more").markdown("\n".join(lines[MOST_NOTICES:]))


def show_table(model: Model, name: str) -> None:
    """The first rows of a node's table."""
    import pandas as pd

    header, *rows = islice(table_rows(model, model[name], model[name].table), MOST_ROWS + 1)
    titles = {str(column): st.column_config.Column(title) for column, title in enumerate(header)}
    st.dataframe(pd.DataFrame(rows, columns=list(titles)), column_config=titles, hide_index=True)


def _at_version(version: object, work: Callable[..., Result], model: Model, *args: Any) -> Result:
    """`version` makes the job run again after any edit: a model's fingerprint leaves out its labels and positions."""
    return work(model, *args)


def _preview(model: Model) -> None:
    sizes = [counted(len(model.of_kind(kind)), f"{kind} node") for kind in ("chance", "decision", "utility")]
    st.markdown(f"**{md(model.name)}** has {names([*sizes, counted(len(model.sensors), 'sensor')])}.")
    if model.decisions:
        st.caption(md(f"Decisions, in order: {names(model.decisions)}."))
    show_notices(model.notices, "Changed or assumed on the way in")
    if not model.notices:
        st.caption("Nothing had to be changed or assumed.")


def _open(model: Model, filename: str) -> None:
    state.open_model(model, filename)
    state.say(f"Opened {model.name}.")
