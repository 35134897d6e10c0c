"""Risk: what a set of sensors does to the spread of the payoff, and what it is worth to the cautious."""

import streamlit as st

from voi_core.analysis.risk import buying_prices, risk_profile
from voi_core.model import edits
from voi_core.model.diagram import Model
from voi_core.model.numbers import parse_optional
from voi_ui import inputs, jobs, state, widgets
from voi_ui.figures.risk import cumulative_figure, payoff_figure, price_figure
from voi_ui.figures.sensitivity import mark_now
from voi_ui.glossary import TERMS
from voi_ui.text import md, with_unit
from voi_ui.whatif import controls, findings, frames


def with_tolerance(model: Model, typed: str) -> Model:
    return edits.set_settings(model, risk_tolerance=parse_optional(typed, "Risk tolerance"))


def distribution() -> None:
    found = jobs.run("Following the best policy", risk_profile, model, sensors, **asked)
    if found is None:
        return
    widgets.answer(findings.about_risk(found, unit))
    price = "Buying price" if model.risk_tolerance else "VOI"
    widgets.metrics({price: found.value.value, "Cost": found.value.cost, "Net value": found.value.net})
    left, right = st.columns(2)
    with left:
        widgets.chart(payoff_figure(found, unit), "payoffs")
    with right:
        widgets.chart(cumulative_figure(found, unit), "cumulative payoffs")
    st.caption(findings.about_runs(found))
    widgets.table(frames.payoffs(found, unit, model.risk_tolerance is not None), "payoff summary")
    controls.folded_table("The distributions as a table", found.table(), "payoffs")


def prices() -> None:
    st.subheader("The buying price as risk tolerance varies", anchor=False, help=TERMS["Risk tolerance"])
    button = controls.start_button(question, sensors)
    found = jobs.run("Varying the risk tolerance", buying_prices, model, sensors, button=button, **asked)
    if found is None:
        return
    st.markdown(md(findings.about_prices(found, unit)))
    drawn = price_figure(found, unit, controls.actions(question))
    widgets.chart(mark_now(drawn, found.curve.parameter) if model.risk_tolerance else drawn, "buying price")
    footing = findings.footing(found.curve.basis, unit, rivals=False)
    st.caption(md(f"The buying price is the fee that leaves one no better off than without the set. {footing}"))
    controls.folded_table("The prices as a table", frames.prices(found, unit), "buying price")


widgets.heading("Risk", "How bad can it get, and what would the cautious pay?")
question = widgets.question(sensors=False)
model, unit, asked = question.model, question.model.unit, inputs.asked()
sensors = controls.set_picker(question) if question.on_offer else []
widgets.field(
    st.text_input,
    md(with_unit("Risk tolerance", unit)),
    f"{model.risk_tolerance:.12g}" if model.risk_tolerance else "",
    lambda typed: state.edit("Set the risk tolerance", with_tolerance, typed),
    key="risk page",
    placeholder="None: neutral to risk",
    help=TERMS["Risk tolerance"] + " It is saved with the model and applies on every page.",
    width=280,
)
with widgets.guard():
    distribution()
if sensors:
    with widgets.guard():
        prices()
widgets.show_python(
    f"profile = {widgets.call('voi.risk_profile', sensors, **asked)}",
    "print(profile.without, profile.informed)",
    f"print({widgets.call('voi.buying_prices', sensors, **asked)}.table())",
)
