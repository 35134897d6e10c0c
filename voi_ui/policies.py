"""A policy on a page: each decision's rule, and the decision tree."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from voi_core.inference.situation import Situation
from voi_core.multistage.policy import Policy
from voi_core.multistage.reading import Reading, read_policy
from voi_core.multistage.trees import Branch, decision_tree
from voi_ui import jobs, state, widgets
from voi_ui.figures import theme
from voi_ui.figures.policy import tree_figure
from voi_ui.rules import rule_notes, rule_sentence, rule_table
from voi_ui.text import md

SIDE_BY_SIDE = 3
MOST_PILLS = 12
_MOST_ROWS_COLOURED = 1000


def show_policy(policy: Policy) -> None:
    """Each decision's rule: side by side when they are few and small, and otherwise the one that the visitor picks."""
    decisions = list(policy)
    if not decisions:
        return
    if len(decisions) > SIDE_BY_SIDE or any(len(rule.observes) > SIDE_BY_SIDE for rule in policy.values()):
        decisions = [_pick(decisions)]
    readings = jobs.run("Writing out the rules", _read, policy.situation, policy, decisions)
    if readings is None:
        return
    widths = [2 + len(reading.observes) * 2 for reading in readings.values()]
    for column, reading in zip(st.columns(widths, border=True), readings.values(), strict=True):
        with column:
            st.markdown(f"**{list(policy).index(reading.decision) + 1}\\. {md(reading.decision)}**")
            st.markdown(md(rule_sentence(reading)))
            if reading.observes:
                _show_rows(reading)
            if not reading.complete or reading.points:
                _look_up(policy, reading.decision)


def show_tree(policy: Policy) -> None:
    found = jobs.run("Drawing the tree", _tree, policy.situation, policy)
    if found is None:
        return
    st.subheader("Decision tree", anchor=False)
    if not found:
        st.caption("The tree has too many branches to draw. The rules above say the same.")
        return
    widgets.chart(tree_figure(found[0], policy.situation.model), "decision tree")
    st.caption("Squares are decisions and circles readings. Each figure is what the policy is worth from that point.")


def _read(situation: Situation, policy: Policy, decisions: Sequence[str]) -> dict[str, Reading]:
    """Jobs are remembered by their arguments, and a policy counts as its rules alone, so the situation comes too."""
    return read_policy(policy, decisions)


def _tree(situation: Situation, policy: Policy) -> list[Branch]:
    return list(filter(None, [decision_tree(policy)]))


def _pick(decisions: list[str]) -> str:
    if len(decisions) == 1:
        return decisions[0]
    key = state.key("rule", *decisions)
    if len(decisions) > MOST_PILLS:
        return st.selectbox("Decision", decisions, key=key, width=320)
    return st.pills("Decision", decisions, default=decisions[0], format_func=md, key=key) or decisions[0]


def _show_rows(reading: Reading) -> None:
    header, rows = rule_table(reading)
    frame = pd.DataFrame(rows, columns=header)
    if reading.limit is not None:
        st.dataframe(frame, hide_index=True)
    else:
        chance, note = header[-2:]
        frame = frame if frame[note].any() else frame.drop(columns=note)
        colours = theme.action_colours(reading.shares)
        looks = pd.DataFrame("", frame.index, frame.columns)
        looks[reading.decision] = [f"background-color: {theme.faded(colours[row.action])}" for row in reading.rows]
        looks[[not row.reachable for row in reading.rows]] = f"color: {theme.NEUTRAL}"
        shown = frame.style.apply(lambda _: looks, axis=None) if len(frame) <= _MOST_ROWS_COLOURED else frame
        st.dataframe(shown, hide_index=True, column_config={chance: st.column_config.NumberColumn(format="percent")})
    if notes := rule_notes(reading):
        st.caption(md(" ".join(notes)))
    widgets.download_csv(frame, f"rule for {reading.decision}")


def _look_up(policy: Policy, decision: str) -> None:
    model = policy.situation.model
    with st.expander("Look up a case"):
        said = st.empty()
        with st.container(horizontal=True):
            seen = {
                name: st.selectbox(md(name), model[name].states, key=state.key("case", decision, name), width=130)
                for name in policy[decision].observes
            }
        said.markdown(f"Choose **{md(policy.action(decision, seen))}**.")
