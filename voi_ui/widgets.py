"""The pieces that pages are made of. Text passed to them is plain: they escape it."""

import html
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from voi_core.errors import TooLargeError, VoiError
from voi_core.formats.sheets import csv_bytes
from voi_core.model.diagram import Model
from voi_core.value.question import Question
from voi_ui import samples, state
from voi_ui.glossary import TERMS
from voi_ui.text import amount, file_stem, md

FEW_SENSORS, FIRST_SENSORS = 12, 8
"""Until the visitor chooses, a few sensors are all chosen, and of more only the first."""
MOST_PILLS = 48


class NotApplicable(VoiError):
    """Raised to end a page with a sentence on why it does not apply, and perhaps a link to the page that helps."""

    def __init__(self, why: str, page: str | None = None, action: str = "") -> None:
        super().__init__(why)
        self.page, self.action = page, action


def heading(title: str, question: str) -> None:
    """A page's title, and the question that it answers."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(md(title), anchor=False, width="content")
        st.markdown(f":gray[{md(question)}]")


def answer(sentence: str) -> None:
    """The page's finding in plain words, to stand above the figures."""
    st.html(f'<p class="voi-answer">{html.escape(sentence)}</p>')


def metrics(values: Mapping[str, float | str], unit: str | None = None) -> None:
    """A row of headline figures. Numbers get the open model's unit, and a label with a term gets its meaning."""
    unit = state.workspace().model.unit if unit is None else unit
    with st.container(horizontal=True):
        for label, value in values.items():
            terms = (term for term in sorted(TERMS, key=len, reverse=True) if term.lower() in label.lower())
            shown = value if isinstance(value, str) else amount(value, unit)
            st.metric(md(label), md(shown), help=TERMS.get(next(terms, "")), border=True, height="stretch")


@contextmanager
def guard() -> Iterator[None]:
    """Show a `VoiError` raised in the block as one message, and go on with the rest of the page."""
    try:
        yield
    except VoiError as error:
        show_fault(error)


def show_fault(error: VoiError) -> None:
    if isinstance(error, NotApplicable):
        st.info(md(error))
        if error.page:
            page_link(error.page, error.action or f"Go to {error.page.title()}")
    else:
        (st.warning if isinstance(error, TooLargeError) else st.error)(md(error))


def need_decision() -> Model:
    """The open model, if it has a decision and a utility."""
    model = state.workspace().model
    if not model.nodes:
        raise NotApplicable("This model is empty so far.", "model", "Draw it")
    if not model.decisions:
        raise NotApplicable("This model has no decision yet, so information has no value.", "wizard", "Add a decision")
    if not model.of_kind("utility"):
        raise NotApplicable("This model has no utility yet, so nothing is at stake.", "model", "Add a utility")
    return model


def question(*, sensors: bool = True, single: bool = False) -> Question:
    """The visitor's question. If it lacks `sensors` on offer or a `single` decision, the page ends with the reason."""
    need_decision()
    asked = state.workspace().question
    if asked.before is None:
        raise NotApplicable("The evidence fixes the decision, so nothing is left to decide. Remove it in the sidebar.")
    if sensors and not asked.on_offer:
        if asked.model.sensors:
            raise NotApplicable(f"None of this model's sensors can be read before '{asked.before}'.")
        raise NotApplicable("This model has no sensors yet. Give a chance node a cost to put it on offer.", "model")
    if single and asked.problem is None:
        raise NotApplicable(
            f"This page needs one open decision and a hypothesis to tabulate. {asked.no_problem}", "policy"
        )
    return asked


def chosen_sensors(on_offer: Sequence[str]) -> tuple[str, ...]:
    """The visitor's sensors among those on offer, in file order."""
    chosen = state.workspace().sensors
    if chosen is None:
        return tuple(on_offer if len(on_offer) <= FEW_SENSORS else on_offer[:FIRST_SENSORS])
    return tuple(filter(set(chosen).__contains__, on_offer))


def sensor_picker(on_offer: Sequence[str], label: str = "Sensors") -> tuple[str, ...]:
    """Let the visitor tick sensors. The choice is the same on every page."""
    workspace, chosen = state.workspace(), chosen_sensors(on_offer)

    def take(picked: Sequence[str]) -> None:
        workspace.sensors = tuple(picked)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        ticked = list(filter(set(chosen).__contains__, dict.fromkeys(workspace.sensors or chosen)))
        pick = partial(field, label=label, value=ticked, take=take, options=on_offer, help=TERMS["Sensor"])
        if len(on_offer) <= MOST_PILLS:
            pick(st.container().pills, selection_mode="multi", format_func=md, size="small")
        else:
            pick(st.multiselect, placeholder="No sensors", wrap=False)
        if len(on_offer) > 2:
            st.button("All", key="all-sensors", on_click=take, args=(on_offer,), size="small")
            st.button("None", key="no-sensors", on_click=take, args=((),), size="small")
    return chosen


def field(widget: Callable[..., Any], label: str, value: Any, take: Callable[[Any], object], **options: Any) -> None:
    """A Streamlit `widget` that always shows `value` and hands each change to `take`. A `key` tells namesakes apart.

    A value set through the session state is sent once, and a busy browser can miss it. So `value` goes as the default,
    and a widget that shows anything else, as after an undo, is replaced by a new one.
    """
    name = state.key(label, options.pop("key", ""))
    if st.session_state.get(f"{name} {st.session_state.setdefault(name, 0)}", value) != value:
        st.session_state[name] += 1
    key, accepted = f"{name} {st.session_state[name]}", inspect.signature(widget).parameters
    if "index" in accepted:
        options["index"] = list(options["options"]).index(value)
    else:
        options["default" if "default" in accepted else "value"] = value
    widget(label, key=key, on_change=lambda: take(st.session_state[key]), **options)


def chart(figure: go.Figure, key: str, **options: Any) -> Any:
    """Draw a figure. `options` are those of `st.plotly_chart`."""
    config = {
        "displaylogo": False,
        "showSendToCloud": False,
        "toImageButtonOptions": {"filename": file_stem(key), "scale": 2},
    }
    return st.plotly_chart(figure, key=key, config=config, **options)


def table(frame: pd.DataFrame, name: str, **options: Any) -> Any:
    """A sortable table with its CSV download. `name` is unique on the page; `options` are those of `st.dataframe`."""
    options = {"hide_index": True, "key": f"table {name}", **options}
    shown = st.dataframe(frame, **options)
    download_csv(frame, name)
    return shown


def download_csv(frame: pd.DataFrame, name: str) -> None:
    st.download_button(
        "CSV",
        lambda: csv_bytes([frame.columns, *frame.itertuples(index=False)]),
        f"{file_stem(state.workspace().model.name)}-{file_stem(name)}.csv",
        "text/csv",
        key=f"csv {name}",
        on_click="ignore",
        icon=":material/download:",
        type="tertiary",
        size="small",
    )


def call(function: str, *args: Any, **kwargs: Any) -> str:
    """Source code of a call on the model: `call("voi.sweep", ["A"], seed=1)`. Keywords of None or {} are left out."""
    keywords = (f"{name}={value!r}" for name, value in kwargs.items() if value is not None and value != {})
    return f"{function}({', '.join(['model', *map(repr, args), *keywords])})"


def show_python(*lines: str) -> None:
    """The Python that gives the page's numbers: `lines` come after those that import `voi` and load `model`."""
    file = f"{file_stem(state.workspace().model.name)}.json"
    opening = ["import voi_core as voi", "", f"model = voi.load({file!r})  # from Download in the sidebar"]
    with st.expander("Show the Python", icon=":material/code:"):
        st.code("\n".join([*opening, *lines]), language="python", wrap_lines=True)


def page_path(name: str) -> Path:
    return samples.SITE / "pages" / f"{name}.py"


def page_link(name: str, label: str) -> None:
    st.page_link(page_path(name), label=md(label), icon=":material/arrow_forward:")
