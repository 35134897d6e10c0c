"""Policy: what to do at each decision, and when a sensor is best read."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from voi_core.errors import TooLargeError
from voi_core.multistage.lower import LowerBound, good_policies, simplest_good
from voi_core.multistage.paid_tests import as_sensor, paid_tests
from voi_core.multistage.policy import Policy, Scorecard
from voi_core.multistage.reading import MAX_CASES
from voi_core.value.question import Question
from voi_core.value.staged import informed, solution_with
from voi_core.value.timing import timing
from voi_ui import jobs, state, widgets
from voi_ui.glossary import TERMS, meu_term
from voi_ui.inputs import kept
from voi_ui.policies import show_policy, show_tree
from voi_ui.rules import offer_sentence, policy_sentence, timing_table
from voi_ui.text import amount, counted, md, with_unit

PROMPT_TIMING_CELLS = 200
LONG_TIMING_SECONDS = 60
TIMING_KEY = "*Too early*: a consequence of that decision or a later one. *Known*: the decision sees it anyway."

workspace = state.workspace()
model = workspace.model


def convert(decision: str) -> None:
    state.edit(f"Turn {decision} into a sensor", as_sensor, decision)


def offer_tests() -> None:
    for test in paid_tests(model):
        with st.container(horizontal=True, vertical_alignment="center", border=True, wrap=False):
            st.markdown(md(offer_sentence(test, model.unit)))
            st.button("Turn it into a sensor", key=f"sensor {test.decision}", on_click=convert, args=(test.decision,))


def pick_sensors(question: Question) -> tuple[str, ...]:
    label = md(f"Read sensors before {question.before}")
    if question.on_offer and st.toggle(label, **kept("policy reads")):
        return widgets.sensor_picker(question.on_offer)
    return ()


def headline(policy: Policy, label: str, worth: float, guarantee: str, cost: float | None) -> None:
    widgets.answer(policy_sentence(policy, worth, model.unit, at_least=guarantee == "statistical"))
    paid = {} if cost is None else {"Sensors cost": cost, "After that cost": worth - cost}
    memory = {"Memory": model.memory} if len(policy) > 1 else {}
    widgets.metrics({label: worth, **paid, "Guarantee": guarantee, **memory})


def show_best_policy(question: Question, sensors: Sequence[str], cost: float | None) -> Policy | None:
    solution = jobs.run("Solving", solution_with, question, sensors)
    if solution is None:
        return None
    best = meu_term(model.risk_tolerance)
    label = best if solution.guarantee == "exact" else "Lower bound"
    headline(solution.policy, label, solution.meu, solution.guarantee, cost)
    for notice in solution.notices:
        st.info(md(notice))
    return solution.policy


def size_of(policy: Policy) -> str:
    scored = policy.cases > MAX_CASES and any(isinstance(rule, Scorecard) for rule in policy.values())
    return "Scorecard" if scored else counted(policy.cases, "case")


def pick_policy(found: Sequence[LowerBound]) -> LowerBound:
    if len(found) == 1:
        return found[0]
    labels = [f"{size_of(bound.policy)}: {amount(bound.value, model.unit, 5)}" for bound in found]
    start = found.index(simplest_good(found))
    title = "Policies found, by the length of their longest rule"
    picked = st.pills(title, labels, default=labels[start], format_func=md)
    return found[labels.index(picked) if picked else start]


def show_good_policy(question: Question, sensors: Sequence[str], cost: float | None) -> Policy | None:
    found = jobs.run("Too wide to solve exactly. Finding a good policy", good_policies, informed(question, sensors))
    if found is None:
        return None
    top = st.container()
    st.caption("This diagram is too wide to solve exactly. The best policy is worth at least as much as this one.")
    bound = pick_policy(found)
    with top:
        label = "Lower bound" if bound.guarantee == "certified" else "Lower bound, simulated"
        headline(bound.policy, label, bound.value, bound.guarantee, cost)
    if model.order_notice:
        st.info(md(model.order_notice))
    widgets.page_link("bounds", "See how much more the best policy could be worth")
    return bound.policy


def show_timing(question: Question, wide: bool) -> Sequence[str]:
    st.subheader("When to look", anchor=False, help=TERMS["VOI"])
    everything = not model.sensors or st.toggle("Every chance node, not only the sensors on offer")
    sensors = [node.name for node in model.of_kind("chance")] if everything else model.sensors
    long = wide or len(sensors) * len(model.decisions) > PROMPT_TIMING_CELLS
    button, seconds = ("Work out the timing table", LONG_TIMING_SECONDS) if long else (None, 10)
    table = jobs.run("Timing", timing, model, sensors, evidence=workspace.evidence, time_limit=seconds, button=button)
    if table is not None and len(table):
        header, rows = timing_table(table, model.unit)
        st.dataframe(pd.DataFrame(rows, columns=header), hide_index=True)
        st.caption(md(with_unit("What each is worth alone, before its cost", model.unit)) + f". {TIMING_KEY}")
        widgets.download_csv(table, "timing")
    return sensors


def show() -> None:
    question = widgets.question(sensors=False)
    sensors = pick_sensors(question)
    cost = question.cost(sensors) if sensors else None
    try:
        policy, wide = show_best_policy(question, sensors, cost), False
    except TooLargeError:
        policy, wide = show_good_policy(question, sensors, cost), True
    if policy is None:
        return
    show_policy(policy)
    offer_tests()
    show_tree(policy)
    asked = {"evidence": workspace.evidence}
    lines = [f"model = {widgets.call('voi.observing', list(sensors), before=question.before)}"] if sensors else []
    lines += ["# The best policy found in the time, which may be longer than the one shown"] if wide else []
    lines += [f"result = {widgets.call('voi.bound' if wide else 'voi.solve', **asked)}"]
    lines += [f"print(result.{'lower' if wide else 'meu'}, voi.read_policy(result.policy))"]
    if len(policy) > 1:
        with widgets.guard():
            lines += [f"print({widgets.call('voi.timing', list(show_timing(question, wide)), **asked)})"]
    widgets.show_python(*lines)


widgets.heading("Policy", "What should be done at each step?")
show()
