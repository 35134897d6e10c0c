"""Questions whose answers become a model. The workspace keeps the answers as typed."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from voi_core.errors import ModelError
from voi_core.model.parts import Array
from voi_ui import state
from voi_ui.editor.grid import Cells, Column, grid
from voi_ui.editor.sheet import check_sum, read_cell
from voi_ui.widgets import field


class Form:
    """`faults` says, in the order asked, which answers cannot be used yet."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.faults: list[str] = []

    def get(self, question: str, default: Any) -> Any:
        return state.workspace().forms.get(f"{self.name} {question}", default)

    def put(self, question: str, answer: Any) -> None:
        state.workspace().forms[f"{self.name} {question}"] = answer

    def ask(self, widget: Any, label: str, default: Any, **options: Any) -> Any:
        """Show a widget and return its answer, less any choice that is no longer among its `options`."""
        value = self.get(label, default)
        if isinstance(value, list):
            value = [choice for choice in value if choice in options["options"]]
        elif value not in options.get("options", [value]):
            value = default
        field(widget, label, value, partial(self.put, label), key=self.name, **options)
        return value

    def word(self, label: str, default: str) -> str:
        typed = self.ask(st.text_input, label, default).strip()
        if not typed:
            self.faults.append(f"{label}: a name is needed.")
        return typed

    def words(self, label: str, default: str) -> list[str]:
        """Two or more names, parted by commas or, where names hold commas, by semicolons."""
        typed = self.ask(st.text_input, label, default, help="Separate them with commas or semicolons.")
        found = [word.strip() for word in typed.split(";" if ";" in typed else ",") if word.strip()]
        if len(set(found)) < max(len(found), 2):
            self.faults.append(f"{label}: name two or more, all different, with commas between.")
        return found

    def number(self, label: str, default: str) -> float:
        try:
            return read_cell(self.ask(st.text_input, label, default, width=110), label)
        except ModelError as error:
            self.faults.append(str(error))
            return 0.0

    def table(
        self,
        title: str,
        rows: Column,
        columns: Sequence[str],
        example: Sequence[Sequence[str]] = (),
        *,
        probability: bool = False,
        key: str = "",
    ) -> Array:
        """Numbers by row and column, starting from `example`. They keep their places when the labels change."""
        values = np.zeros((len(rows[1]), len(columns)))
        if not values.size:
            return values
        start = {f"{i} {j}": text for i, row in enumerate(example) for j, text in enumerate(row)}
        typed = self.get(question := f"table {key or title}", start)
        texts = [[typed.get(f"{i} {j}", "") for j in range(len(columns))] for i in range(len(values))]
        notes = [""] * len(values)
        for i, row in enumerate(texts):
            try:
                values[i] = [read_cell(text, f"'{name}'", probability) for text, name in zip(row, columns, strict=True)]
                if probability:
                    check_sum(values[i])
            except ModelError as error:
                notes[i] = f"⚠ {error}"
                self.faults.append(f"{title}, row '{rows[1][i]}': {error}")

        def take(cells: Cells) -> None:
            self.put(question, self.get(question, start) | {f"{i} {j}": text for (i, j), text in cells.items()})

        cells = list(zip(columns, zip(*texts, strict=True), strict=True))
        grid(state.key(self.name, key or title), [rows], cells, take, notes=[("Check", notes)])
        return values
