"""Experiment: Liao and Ji's two experiments, rerun here on every method."""

import pandas as pd
import streamlit as st

from voi_core.analysis.accuracy import summarise
from voi_core.analysis.experiment import random_trials, subset_trials
from voi_core.value.result import Options
from voi_ui import jobs, samples, widgets
from voi_ui.accuracy import error_table, pick_measure
from voi_ui.figures import comparison as figures
from voi_ui.glossary import TERMS
from voi_ui.text import names, percent

SECONDS = 0.25
"""The work that each method may plan for one set."""


def verdict(trials: pd.DataFrame, where: str) -> None:
    overall = summarise(trials, ["method"]).set_index("method")
    errors = [
        f"{row.Index} {percent(row.mean_error, 2)} (median {percent(row.median_error, 2)})"
        for row in overall.loc[["clt", "clt-joint", "sampled"]].itertuples()
    ]
    widgets.answer(f"Over {overall.loc['exact', 'sets']:,} sets {where}, the mean errors are {names(errors)}.")


def tables(trials: pd.DataFrame, by: list[str], name: str) -> None:
    summary, each = st.tabs(["Summary", "Every trial"])
    with summary:
        error_table(summarise(trials, by).sort_values(by[1:], kind="stable"), f"{name} summary")
    with each:
        listed = trials.drop(columns="truth_lower").assign(sensors=trials["sensors"].map(", ".join))
        widgets.table(listed, f"{name} trials", placeholder="")


def random_diagrams(options: Options, measure: str, cases: int) -> None:
    trials = jobs.run("Running the experiment", random_trials, cases, options=options, so_far=jobs.publish, live=so_far)
    if trials is None:
        return
    so_far(trials)
    for dependent, title in ((False, "Independent sensors"), (True, "Dependent sensors")):
        summary = summarise(trials[trials["dependent"] == dependent], ["method", "states", "size"])
        st.subheader(title, anchor=False)
        for shown in (measure, "seconds"):
            widgets.chart(figures.by_size_and_states(summary, shown), f"{title} {shown}")
    tables(trials, ["method", "dependent", "states"], "random diagrams")


def so_far(trials: pd.DataFrame) -> None:
    verdict(trials, "in random diagrams")


def stress(options: Options, measure: str, sample: int | None) -> None:
    model = samples.sample("stress")
    trials = jobs.run("Running the experiment", subset_trials, model, sample, options=options)
    if trials is None:
        return
    verdict(trials, "of the stress model's sensors")
    summary = summarise(trials, ["method", "size"])
    charts = {
        "error": figures.by_size(summary, measure),
        "distance": figures.by_size(summary, "distance"),
        "time": figures.by_size(summary, "seconds", log=True),
        "values": figures.against_truth(trials[trials["method"].isin(["clt", "clt-joint", "sampled"])], model.unit),
    }
    for column, (name, chart) in zip([*st.columns(2), *st.columns(2)], charts.items(), strict=True):
        with column:
            widgets.chart(chart, f"stress {name}")
    st.caption("The distance is Euclidean, between the true and the approximate chance of each action in each state.")
    tables(trials, ["method", "size"], "stress")


widgets.heading("Experiment", "How accurate and how quick is each method?")
with st.container(horizontal=True, vertical_alignment="bottom"):
    kinds = ["Stress model", "Random diagrams"]
    random = (
        st.segmented_control("The paper's test of the CLT", kinds, default=kinds[0], required=True, help=TERMS["CLT"])
        == kinds[1]
    )
    if random:
        cases = st.selectbox("Models", [1, 5, 50], format_func=lambda each: f"{30 * each:,}", width=110)
    else:
        sample = st.selectbox("Sets", [44, 500, None], format_func=lambda sets: str(sets or "All"), width=110)
    measure = pick_measure()
    seed = st.number_input("Seed", 0, value=0, width=130)
options = Options(seed=seed, planned=SECONDS)
if random:
    st.caption(
        "The paper's Fig. 9: ten structures of 11 four-state sensors, with 2, 3 and 4 hypothesis states and random "
        "tables. It used 1,500 models and reports errors of about 10%, but not how its tables were drawn. "
        "Methods with no error have no line."
    )
    random_diagrams(options, measure, cases)
    code = f"trials = random_trials({cases}, options=options)"
else:
    st.caption("The paper's Fig. 11, on the stress sample. The paper gives no tables, so the numbers are not its own.")
    stress(options, measure, sample)
    code = f"trials = subset_trials(voi.load('sample_models/stress.json'), {sample}, options=options)"
with st.expander("Show the Python", icon=":material/code:"):
    lines = [
        "import voi_core as voi",
        "from voi_core.analysis.accuracy import summarise",
        "from voi_core.analysis.experiment import random_trials, subset_trials",
        "from voi_core.value.result import Options",
        "",
        f"options = Options(seed={seed}, planned={SECONDS})",
        code,
        "print(summarise(trials, ['method']))",
    ]
    st.code("\n".join(lines), language="python", wrap_lines=True)
