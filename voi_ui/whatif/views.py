"""The views of the Sensitivity page. Each takes the question, the set under study and the shared settings."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from voi_core.analysis.parameters import KINDS, SPREAD, Kind, Parameter
from voi_core.analysis.sensitivity import one_way, sensor_requirement, two_way
from voi_core.analysis.tornadoes import tornado
from voi_core.analysis.uncertain import MAX_DRAWS, SAMPLE_SIZE, uncertainty
from voi_core.value.question import Question
from voi_ui import inputs, jobs, widgets
from voi_ui.figures import sensitivity as figures
from voi_ui.inputs import kept
from voi_ui.text import amount, md, names, percent, with_unit
from voi_ui.whatif import controls, findings, frames

Settings = dict[str, Any]

KIND_NAMES: dict[Kind, str] = {
    "prior": "Priors",
    "accuracy": "Sensor accuracy",
    "probability": "Other probabilities",
    "utility": "Utilities",
    "cost": "Costs",
    "risk": "Risk tolerance",
}
_SPREAD_HELP = (
    "A utility or cost moves by this share of its size. A probability moves by this share of its distance from 0 or 1, "
    "whichever is nearer."
)


def show_tornado(question: Question, sensors: list[str], settings: Settings) -> None:
    model, unit, button = question.model, question.model.unit, controls.start_button(question, sensors)
    offered = [kind for kind in KINDS if kind != "risk" or model.risk_tolerance]
    usual = [kind for kind in offered if not (button and kind == "probability")]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.pills(
            "Vary", offered, selection_mode="multi", default=usual, format_func=KIND_NAMES.__getitem__, **kept("vary")
        )
        spread = (
            st.number_input("By ± %", 1, 100, round(100 * SPREAD), 5, help=_SPREAD_HELP, width=130, **kept("by")) / 100
        )
        own = _own_ranges(controls.choices(model, sensors, chosen, spread), "tornado")
    options = {"spread": spread, "kinds": chosen, "ranges": own or None} | settings
    found = _run("Varying each parameter", tornado, question, sensors, options)
    if found is None:
        return
    widgets.answer(findings.about_tornado(found, unit))
    if found.bars:
        net, gross = st.tabs(["Net value", "Gross value"])
        with net:
            widgets.chart(figures.tornado_figure(found, unit, "net"), "tornado of net value")
        with gross:
            widgets.chart(figures.tornado_figure(found, unit, "value"), "tornado of gross value")
        st.caption(
            f"The {min(len(found.bars), figures.MOST_BARS)} longest of {len(found.bars):,} bars. Each changes one "
            "number of the model over the range under its name; it is not the effect of observing anything. "
            + md(findings.footing(found.basis, unit))
        )
        st.subheader("Break-even points", anchor=False)
        st.markdown(md(findings.about_regret(found, unit)))
        _break_evens(frames.tornado_break_evens(found), "these ranges")
        if found.searched < len(found.bars):
            st.caption(f"Changes of the set were sought along the {found.searched} longest bars only.")
        controls.folded_table("Every bar as a table", frames.bars(found, unit), "tornado")
    widgets.show_python(f"print({widgets.call('voi.tornado', sensors, **options)}.table())")


def show_curve(question: Question, sensors: list[str], settings: Settings) -> None:
    unit, varied = question.model.unit, controls.parameter_picker(question, "Parameter", "prior", sensors)
    along = (varied.label, varied.low, varied.high)
    if (found := _run("Varying the parameter", one_way, question, sensors, settings, *along)) is None:
        return
    widgets.answer(findings.about_curve(found, unit))
    widgets.chart(figures.mark_now(figures.curve_figure(found, unit, controls.actions(question)), varied), "one way")
    st.caption(md(findings.footing(found.basis, unit)))
    st.subheader("Break-even points", anchor=False)
    _break_evens(frames.break_evens((varied, at) for at in found.break_evens), "this range")
    controls.folded_table("The curve as a table", frames.spelled(found.table()), "one way")
    widgets.show_python(
        f"curve = {widgets.call('voi.one_way', sensors, *along, **settings)}", "print(curve.table(), curve.break_evens)"
    )


def show_map(question: Question, sensors: list[str], settings: Settings) -> None:
    x = controls.parameter_picker(question, "Across", "prior", sensors)
    y = controls.parameter_picker(question, "Up", "cost", sensors)
    unit, plane = question.model.unit, (x.label, y.label, (x.low, x.high), (y.low, y.high))
    options = settings | {"points": 40 if question.problem and len(sensors) <= 9 else 15}
    if (found := _run("Drawing the map", two_way, question, sensors, options, *plane)) is None:
        return
    widgets.answer(findings.about_map(found))
    choices: list[figures.Colouring] = ["Best set", "Best action", "Net value"]
    colouring = st.segmented_control("Colour by", choices, default=choices[0], required=True, **kept("colour"))
    widgets.chart(figures.map_figure(found, unit, controls.actions(question), colouring), "two way")
    st.caption(md(findings.footing(found.basis, unit) + " An empty cell cannot happen." * bool((found.best < 0).any())))
    controls.folded_table("The map as a table", frames.spelled(found.table()), "two way")
    widgets.show_python(f"print({widgets.call('voi.two_way', sensors, *plane, **options)}.table())")


def show_requirement(question: Question, sensors: list[str], settings: Settings) -> None:
    model, offered = question.model, question.fresh(question.on_offer)
    if not offered:
        raise widgets.NotApplicable("Every sensor on offer is known already, so there is nothing to pay for.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sensor = st.selectbox("Sensor", offered, width=320, **kept("sensor"))
        added = st.toggle("On top of the rest of the set under study", **kept("on top"))
    others, asked = [name for name in sensors if added and name != sensor], inputs.asked()
    button = controls.start_button(question, others)
    if (
        found := jobs.run("Varying the accuracy", sensor_requirement, model, sensor, others, button=button, **asked)
    ) is None:
        return
    widgets.answer(findings.about_requirement(found, model.unit))
    widgets.chart(figures.requirement_figure(found, model.unit), "requirement")
    st.caption(
        md(f"As the accuracy changes, {found.accuracy.rule}. {findings.footing(found.basis, model.unit, False)}")
    )
    curve = pd.DataFrame({"Accuracy": found.accuracies, with_unit("Highest cost", model.unit): found.worths})
    controls.folded_table("The curve as a table", curve, "requirement")
    call = widgets.call("voi.sensor_requirement", sensor, others, **asked)
    widgets.show_python(f"needed = {call}", "print(needed.worth, needed.cost, needed.least_accuracy)")


def show_uncertainty(question: Question, sensors: list[str], settings: Settings) -> None:
    model, unit = question.model, question.model.unit
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "How many cases each row of probabilities is worth. A table estimated from cases uses its own counts."
        size = st.number_input("Sample size", 1, 10**9, SAMPLE_SIZE, 10, help=about, width=150, **kept("size"))
        spread = (
            st.number_input("Utilities and costs ± %", 0, 100, round(100 * SPREAD), 5, width=190, **kept("±")) / 100
        )
        usual = 1000 if question.problem and len(sensors) <= 11 else 200
        draws = st.number_input("Draws", 10, MAX_DRAWS // 5, usual, 100, width=150, **kept("draws", usual))
        own = _own_ranges(controls.choices(model, question.on_offer, ["utility", "cost"], spread), "draws")
    options = {"draws": draws, "sample_size": size, "spread": spread, "ranges": own or None} | settings
    if (found := _run("Drawing the numbers", uncertainty, question, sensors, options)) is None:
        return
    widgets.answer(findings.about_uncertainty(found, unit))
    interval = " to ".join(amount(end, unit, 3) for end in found.interval)
    widgets.metrics({"As it is": found.value, "Mean": found.mean, "Middle 95%": interval, "Pays": percent(found.pays)})
    left, right = st.columns(2)
    with left:
        widgets.chart(figures.draws_figure(found, unit), "draws")
    with right:
        widgets.chart(figures.membership_figure(found), "sensors in the best set")
    widgets.chart(figures.wins_figure(found), "wins")
    shares = names(f"“{action}” in {percent(share)}" for action, share in found.actions.items())
    counts = f" The counts of {names(found.from_counts)} were used." if found.from_counts else ""
    st.caption(md(f"The best action is {shares} of the draws.{counts} {findings.footing(found.basis, unit)}"))
    controls.folded_table("The sets as a table", frames.contenders(found, unit), "contenders")
    controls.folded_table("Every draw as a table", frames.spelled(found.table()), "draws")
    call = widgets.call("voi.uncertainty", sensors, **options)
    widgets.show_python(f"spread = {call}", "print(spread.interval, spread.pays, spread.contenders)")


VIEWS: dict[str, Callable[[Question, list[str], Settings], None]] = {
    "Tornado": show_tornado,
    "One parameter": show_curve,
    "Two parameters": show_map,
    "Good or cheap enough?": show_requirement,
    "All at once": show_uncertainty,
}


def _run(
    label: str, analysis: Callable[..., Any], question: Question, sensors: list[str], options: Settings, *more: Any
) -> Any:
    given = {name: value for name, value in options.items() if value is not None}
    return jobs.run(
        label, analysis, question.model, sensors, *more, button=controls.start_button(question, sensors), **given
    )


def _own_ranges(listed: list[Parameter], view: str) -> dict[str, tuple[float, float]]:
    """Ranges that the visitor states for some of these parameters, in place of the usual ones."""
    by_label = {varied.label: varied for varied in listed}
    with st.popover("Own ranges", key=f"own ranges {view}"):
        picked = st.multiselect("Parameters", by_label, placeholder="Type to search", width=520, **kept(view, "own"))
        typed = {}
        for label in picked:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                st.text(label, width="stretch")
                typed[label] = controls.range_boxes(by_label[label], view)
    stated = [controls.over_typed(by_label[label], ends) for label, ends in typed.items()]
    return {varied.label: (varied.low, varied.high) for varied in stated}


def _break_evens(frame: pd.DataFrame, where: str) -> None:
    if frame.empty:
        st.markdown(f"Within {where}, neither the best action nor the best set changes.")
    else:
        widgets.table(frame, "break-even points")
