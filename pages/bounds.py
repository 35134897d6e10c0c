"""Bounds: an interval for the best policy's value, and how each method gets there."""

import pandas as pd
import streamlit as st

from voi_core.model.diagram import count
from voi_core.multistage.bounds import METHODS, Bound
from voi_core.multistage.racing import Traces, compare_bounds, decompose
from voi_ui import intervals, jobs, state, widgets
from voi_ui.figures.bounds import MOST_CLUSTERS, interval_figure, join_graph_figure, race_figure
from voi_ui.glossary import TERMS, meu_term
from voi_ui.inputs import kept
from voi_ui.policies import show_policy
from voi_ui.text import amount, counted, md, with_unit

SECONDS = (2, 5, 10, 30, 60)
HIGHEST_IBOUND = 25
IBOUND_HELP = "A cluster may hold this many variables and one more. Higher is tighter in the end, but much slower."

workspace = state.workspace()
model, evidence = workspace.model, workspace.evidence


def show_interval(found: Bound) -> None:
    widgets.answer(intervals.sentence(found, model.unit))
    lower, upper = intervals.ends(found, model.unit)
    if found.guarantee == "exact":
        figures = {meu_term(model.risk_tolerance): lower}
    else:
        figures = {"Lower bound": lower, "Upper bound": upper, "Gap": amount(found.gap, model.unit, 3)}
    widgets.metrics(figures | {"Guarantee": found.guarantee})
    for notice in filter(None, [model.order_notice, *found.notices]):
        st.info(md(notice))
    if found.guarantee == "exact":
        st.caption("This diagram can be solved exactly, so it shows how close each method below comes to the truth.")
        return
    widgets.chart(interval_figure(found.trace, model.unit, found.seconds), "interval")
    simulated = " The lower bound comes from simulated runs, less a margin for luck." * (found.guarantee != "certified")
    st.caption(f"The upper bound always holds. It starts from the trivial one: every utility at its best.{simulated}")


def draw_live_interval(traces: Traces) -> None:
    widgets.chart(interval_figure(traces["auto"], model.unit), "live interval")


def draw_race(traces: Traces) -> None:
    widgets.chart(race_figure(traces, model.unit), "methods")


def show_join_graph() -> int:
    st.subheader("Join graph", anchor=False)
    st.caption(
        "The diagram cut into clusters that are small enough to solve apart. Each cut loosens the bound, and `jgdid` "
        "wins some of that back by shifting costs along the links."
    )
    ibound = st.slider("i-bound", 1, HIGHEST_IBOUND, 1, help=IBOUND_HELP, width=420, **kept("ibound"))
    found = jobs.run("Building the join graph", decompose, model, ibound, evidence)
    if found is None or not found.entries:
        return ibound
    graph = found.graph
    split = "nothing is cut" if ibound >= found.width else f"at i-bound {found.width} nothing would be cut"
    st.markdown(
        f"{counted(len(graph.scopes), 'cluster')} and {counted(len(graph.edges), 'link')}. "
        f"The largest has {count(max(found.entries))} entries; {split}."
    )
    if figure := jobs.run("Drawing the join graph", join_graph_figure, found):
        widgets.chart(figure, "join graph")
    if len(graph.scopes) > MOST_CLUSTERS:
        st.caption(f"The {MOST_CLUSTERS} clusters that are eliminated last are drawn.")
    rows = [(", ".join(scope), count(entries)) for scope, entries in zip(graph.scopes, found.entries, strict=True)]
    widgets.download_csv(pd.DataFrame(rows, columns=["Variables", "Entries"]), "clusters")
    return ibound


def show_race(ibound: int, seconds: int) -> None:
    st.subheader("Methods compared", anchor=False)
    st.caption(f"Each method runs for up to {seconds} s, at i-bound {ibound} if it takes one. Lower is tighter.")
    asked = model, METHODS, ibound, seconds, evidence
    race = jobs.run("Comparing", compare_bounds, *asked, watch=jobs.publish, live=draw_race, button="Run all methods")
    if race is not None:
        draw_race(race.traces)
        header, rows = intervals.race_table(race, model.unit)
        formats = {header[1]: "%.6g", header[2]: "%.3g", header[3]: "%.2f"}
        columns = {name: st.column_config.NumberColumn(format=shown) for name, shown in formats.items()}
        widgets.table(pd.DataFrame(rows, columns=header), "methods", column_config=columns)
        steps = [(method, *step) for method, trace in race.traces.items() for step in trace]
        labels = ["Method", "Seconds", with_unit("Lower bound", model.unit), header[1]]
        with st.expander("Every improvement"):
            widgets.table(pd.DataFrame(steps, columns=labels), "bounds against time")
    with st.expander("What the methods do"):
        st.markdown("\n".join(f"- `{method}`: {note}" for method, note in intervals.METHOD_NOTES.items()))


def show() -> None:
    widgets.question(sensors=False)
    top = st.container()
    seconds = st.pills("Time limit", SECONDS, default=5, required=True, format_func="{} s".format, **kept("bound time"))
    with top:
        asked = model, ["auto"], None, seconds, evidence
        race = jobs.run("Bounding", compare_bounds, *asked, watch=jobs.publish, live=draw_live_interval)
        if race is not None:
            show_interval(race.bounds["auto"])
    ibound = show_join_graph()
    show_race(ibound, seconds)
    if race is not None:
        st.subheader("The policy behind the lower bound", anchor=False, help=TERMS["Policy"])
        show_policy(race.bounds["auto"].policy)
    widgets.show_python(
        f"result = {widgets.call('voi.bound', time_limit=seconds, evidence=evidence)}",
        "print(result.lower, result.upper, result.guarantee)",
        f"race = {widgets.call('voi.compare_bounds', ibound=ibound, time_limit=seconds, evidence=evidence)}",
        "print({method: found.upper for method, found in race.bounds.items()})",
    )


widgets.heading("Bounds", "How good can the best policy be?")
show()
