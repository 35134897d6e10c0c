"""Creating, changing and deleting scenarios. Each step is one undoable edit of the model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from voi_core.analysis.scenarios import differences, remove_scenario, save_scenario, without_difference
from voi_core.model.diagram import Model
from voi_core.model.edits import free_name
from voi_core.model.numbers import parse_number
from voi_core.model.parts import Kind, Scenario, Setting
from voi_ui import state, widgets
from voi_ui.text import md

Change = Callable[[Scenario], Scenario]

_ANY = "(any state)"


def scenario_editor(sensors: list[str]) -> None:
    workspace = state.workspace()
    model, by_name = workspace.model, {scenario.name: scenario for scenario in workspace.model.scenarios}
    current = by_name.get(st.session_state.get(_open_key(), ""), next(iter(by_name.values()), None))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if current is not None:
            widgets.field(st.selectbox, "Scenario", current.name, _open, options=list(by_name), width=320)
        st.button("New scenario", icon=":material/add:", on_click=_add, args=(Scenario("Scenario"),))
        if current is None:
            return
        st.button("Duplicate", on_click=_add, args=(current,))
        st.button("Delete", on_click=_delete, args=(current.name,))
    with st.container(border=True):
        with st.container(horizontal=True):
            _text_box(current, "name", width=300)
            _text_box(current, "description")
        for i, found in enumerate(differences(model, current, sensors, workspace.evidence)):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"{md(found.what)}: **{md(found.scenario)}** :gray[instead of {md(found.base)}]")
                drop = partial(without_difference, position=i)
                st.button("Remove", key=f"remove {i}", on_click=_save, args=(current, drop), type="tertiary")
        kind = st.pills("Add a change", _FORMS, default="Probability", required=True, key=state.key("change"))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            change = _FORMS[kind](model)
            st.button("Add", type="primary", on_click=_save, args=(current, change), disabled=change is None)


def _cell(kind: Kind, model: Model) -> Change | None:
    name = st.selectbox("Node", [node.name for node in model.of_kind(kind)], width=200, key=state.key("node", kind))
    if name is None:
        return None
    at = {}
    for axis in model[name].scope:
        states, own = model[axis].states, axis == name
        label, options = ("State", states) if own else (f"When {axis} is", (*states, _ANY))
        if (chosen := st.selectbox(md(label), options, width=170, key=state.key("axis", name, axis))) in states:
            at[axis] = chosen
    value = _number("New value", probability=kind == "chance")

    def change(scenario: Scenario) -> Scenario:
        others = [setting for setting in scenario.settings if (setting.node, setting.at) != (name, at)]
        return replace(scenario, settings=(*others, Setting(name, at, value())))

    return change


def _cost(model: Model) -> Change | None:
    sensor, value = _sensor(model), _number("New cost")
    return sensor and (lambda scenario: replace(scenario, costs={**scenario.costs, sensor: value()}))


def _reliability(model: Model) -> Change | None:
    about = "At 0 the sensor has failed. Otherwise it gives its reading with this chance, and else a random one."
    sensor, value = _sensor(model), _number("Chance that it works", probability=True, help=about)
    return sensor and (lambda scenario: replace(scenario, reliability={**scenario.reliability, sensor: value()}))


def _evidence(model: Model) -> Change | None:
    name = st.selectbox("Node", model.sizes, width=200, key=state.key("found node"))
    found = st.selectbox("State", model[name].states, width=170, key=state.key("found state", name))
    return lambda scenario: replace(scenario, evidence={**scenario.evidence, name: found})


def _sensors(model: Model) -> Change | None:
    chosen = st.multiselect("Value this set instead", model.sensors, placeholder="No sensors", key=state.key("instead"))
    return lambda scenario: replace(scenario, sensors=tuple(chosen))


_FORMS: dict[str, Callable[[Model], Change | None]] = {
    "Probability": partial(_cell, "chance"),
    "Utility": partial(_cell, "utility"),
    "Cost": _cost,
    "Sensor fails": _reliability,
    "Evidence": _evidence,
    "Sensor set": _sensors,
}


def _sensor(model: Model) -> Any:
    return st.selectbox("Sensor", model.sensors, width=240, key=state.key("changed sensor"))


def _number(label: str, probability: bool = False, help: str | None = None) -> Callable[[], float]:
    """A box that is read only when the change is added, so that what is still being typed then counts."""
    key = state.key("scenario number", label, probability)
    st.text_input(label, help=help, width=170, key=key)
    return lambda: parse_number(st.session_state[key], label, probability=probability)


def _open_key() -> str:
    return state.key("open scenario")


def _open(name: str) -> None:
    st.session_state[_open_key()] = name


def _add(like: Scenario) -> None:
    name = free_name([scenario.name for scenario in state.workspace().model.scenarios], like.name)
    if state.edit(f"Add {name}", save_scenario, replace(like, name=name)):
        _open(name)


def _delete(name: str) -> None:
    state.edit(f"Delete {name}", remove_scenario, name)


def _save(scenario: Scenario, change: Change) -> None:
    """Change the scenario as it now stands, for a box that lost the focus to this click may just have changed it."""

    def edit(model: Model) -> Model:
        by_name = {other.name: other for other in model.scenarios}
        current = by_name.get(scenario.name) or by_name.get(st.session_state.get(_open_key(), ""), scenario)
        changed = change(current)
        saved = save_scenario(model, changed, current.name)
        _open(changed.name)
        return saved

    state.edit(f"Change {scenario.name}", edit)


def _text_box(scenario: Scenario, field: str, **options: Any) -> None:
    def take(typed: str) -> None:
        text: dict[str, Any] = {field: typed.strip()}
        _save(scenario, lambda current: replace(current, **text))

    widgets.field(st.text_input, field.title(), getattr(scenario, field), take, key="scenario", **options)
