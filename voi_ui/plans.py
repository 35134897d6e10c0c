"""An adaptive plan on a page: its tree and its figures beside the simpler policies."""

import pandas as pd
import streamlit as st

from voi_core.errors import QuestionError
from voi_core.selection.planning import Plan, check_moment
from voi_core.value.question import Question
from voi_ui import advice, widgets
from voi_ui.figures.choosing import plan_figure
from voi_ui.text import assignments, md, names, with_unit

LISTED_STEPS = 1000


def need_plan(question: Question) -> None:
    """End the page, or the part of it, with the reason if this question can have no adaptive plan."""
    try:
        check_moment(question)
    except QuestionError as error:
        raise widgets.NotApplicable(str(error), "policy") from None


def show_plan(plan: Plan, question: Question) -> None:
    model = question.model
    assert question.before
    trees = {"Adaptive plan": plan.tree} | ({"Myopic policy": plan.myopic.tree} if plan.myopic else {})
    shown = st.segmented_control(
        "Tree", list(trees), default="Adaptive plan", required=True, label_visibility="collapsed"
    )
    widgets.chart(plan_figure(trees[shown], model[question.before].states), "plan")
    key = "Each line shows a reading and its chance; … marks a branch that goes on."
    st.caption(md(f"{advice.plan_proof(plan, model.unit)} {key}"))
    columns = {name: with_unit(name, model.unit) for name in ("net", "average cost")}
    widgets.table(pd.DataFrame(advice.policy_rows(plan)).rename(columns=columns), "policies")
    st.caption(
        md(
            f"The best fixed set is bought in advance: {names(plan.fixed.sensors)}. "
            "The myopic policy reads on only while one more sensor pays for itself."
        )
    )
    listing = st.expander("The likeliest steps as a table", icon=":material/table:", on_change="rerun")
    if listing.open:
        rows = [
            {"after": assignments(step.readings), "chance": step.probability, "do": advice.instruction(step)}
            for step in trees[shown].likeliest(LISTED_STEPS)
        ]
        with listing:
            widgets.table(pd.DataFrame(rows), "plan")
