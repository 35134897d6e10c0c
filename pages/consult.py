"""Consult: enter readings as they come, and see what to read next or when to stop."""

import pandas as pd
import streamlit as st

from voi_core.errors import VoiError
from voi_core.selection.consulting import Advice, consult
from voi_core.value.question import ask
from voi_ui import inputs, jobs, state, widgets
from voi_ui.figures.choosing import belief_figure
from voi_ui.inputs import kept
from voi_ui.plans import need_plan, show_plan
from voi_ui.text import amount, md, names, percent, with_unit

SECONDS = 3

widgets.heading("Consult", "What should I read next, or is it time to act?")
question = widgets.question()
need_plan(question)
workspace = state.workspace()
model, unit = workspace.model, workspace.model.unit
readable = tuple(dict.fromkeys([*question.on_offer, *model.known_at(question.before or "")]))
readings = {
    name: found for name, found in workspace.evidence.items() if name in readable and name not in model.decisions
}


def record(sensor: str, reading: str) -> None:
    try:
        ask(model, workspace.before, workspace.evidence | {sensor: reading})
    except VoiError as error:
        state.complain(str(error))
    else:
        workspace.evidence = workspace.evidence | {sensor: reading}


def forget(*sensors: str) -> None:
    workspace.evidence = {name: found for name, found in workspace.evidence.items() if name not in sensors}


def verdict(advice: Advice) -> str:
    if advice.sensor in question.known:
        return f"Enter {advice.sensor} first: it is seen anyway before {question.before}."
    if advice.plan.tree.together:
        return f"Read {names(advice.plan.tree.together)} next. Together they net {amount(advice.plan.net, unit)}."
    if advice.sensor:
        return f"Read {advice.sensor} next. Going on is worth {amount(advice.plan.net, unit)} more than acting now."
    act = f"Stop, and for {question.before} choose '{advice.action}'" if advice.action else "Stop and act"
    if not question.fresh(question.on_offer):
        return f"{act}: every sensor has been read."
    if advice.plan.proven:
        return f"{act}: no further reading within the budget pays for itself."
    if question.problem is None:
        return "No reading could be shown to pay in the time, but one may: this diagram is too wide to be sure."
    return f"{act}: no way of reading on was found that pays."


def enter_reading(advice: Advice | None) -> None:
    unread = [name for name in readable if name not in workspace.evidence and name not in model.decisions]
    if not unread:
        return
    suggested = advice.sensor if advice else None
    key = state.key("consult sensor", suggested, len(unread))
    sensor = st.selectbox("Sensor", unread, unread.index(suggested) if suggested in unread else 0, key=key)
    branches = advice.plan.tree.branches if advice and sensor == suggested else {}
    with st.container(horizontal=True, gap="xsmall"):
        for reading in model[sensor].states:
            st.button(
                md(reading),
                key=f"reading {sensor!r} {reading!r}",
                on_click=record,
                args=(sensor, reading),
                type="primary" if sensor == suggested else "secondary",
            )
    if branches:
        chances = (f"{reading} {percent(branch.probability, 2)}" for reading, branch in branches.items())
        st.caption(md(f"Click the reading that you got. The chances are: {', '.join(chances)}."))


def show_readings() -> None:
    st.markdown("**Read so far**")
    with st.container(horizontal=True, gap="xsmall"):
        for sensor, reading in readings.items():
            label = md(f"{sensor} = {reading}")
            st.button(
                label, key=f"forget {sensor!r}", on_click=forget, args=(sensor,), icon=":material/close:", size="small"
            )
        st.button("Start again", on_click=forget, args=tuple(readings), type="tertiary", size="small")


def show_belief(advice: Advice) -> None:
    earlier = {name: found for name, found in workspace.evidence.items() if name not in readings}
    start = ask(model, workspace.before, earlier).problem if readings else None
    same = start and question.problem and start.hypothesis == question.problem.hypothesis
    prior = dict(zip(start.labels, start.prior.tolist(), strict=True)) if start and same else {}
    assert question.problem
    st.markdown(f"**Belief about {md(names(question.problem.hypothesis, empty='the outcome'))}**")
    widgets.chart(belief_figure(advice.belief, prior), "belief")
    widgets.download_csv(pd.DataFrame(advice.belief.items(), columns=["state", "probability"]), "belief")


summary = st.container()
entry, belief = st.columns([2, 3], gap="large")
tip = "The most that may be spent on this case, the readings so far included."
label = md(with_unit("Budget", unit))
budget = entry.number_input(
    label, 0.0, value=None, format="%g", placeholder="No limit", help=tip, **kept("case budget")
)
asked = inputs.asked() | {"budget": budget, "time_limit": inputs.search_seconds(SECONDS)}
advice = None
with summary, widgets.guard():
    if advice := jobs.run("Planning", consult, model, **asked):
        widgets.answer(verdict(advice))
        widgets.metrics(
            {
                "Best action now": advice.action or "It depends",
                "Spent so far": advice.spent,
                "Net value of going on": advice.plan.net,
                "EVPI left" if question.problem or advice.plan.proven else "EVPI left, at most": advice.plan.evpi,
            }
        )
with entry:
    enter_reading(advice)
    if readings:
        show_readings()
if advice:
    if advice.belief:
        with belief:
            show_belief(advice)
    if advice.sensor:
        st.subheader("The plan from here", anchor=False)
        show_plan(advice.plan, question)
    widgets.show_python(
        f"advice = {widgets.call('voi.consult', **asked)}", "print(advice.sensor, advice.action, advice.belief)"
    )
