"""Choose: the best set of sensors within a budget, the frontier, and the reasons."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from voi_core.analysis.explanation import explain, interactions
from voi_core.model import edits
from voi_core.selection.best import STRATEGIES, Selection, select
from voi_core.selection.frontier import frontier
from voi_core.selection.planning import plan
from voi_core.value.result import Value
from voi_ui import advice, inputs, jobs, state, widgets
from voi_ui.figures import choosing
from voi_ui.inputs import kept
from voi_ui.plans import need_plan, show_plan
from voi_ui.text import amount, assignments, md, names, percent, with_unit

GOALS = {"net": "Highest net value", "gross": "Most value for the budget", "cheapest": "Cheapest that is enough"}
MOST_PAIRED = 24

widgets.heading("Choose", "Which sensors should I buy?")
question = widgets.question()
workspace = state.workspace()
model, unit = workspace.model, workspace.model.unit
offered = question.fresh(question.on_offer)
total = question.cost(offered)
moment = inputs.asked()


def budget_slider() -> float | None:
    step = 10.0 ** math.floor(math.log10(total / 30))
    top = round(math.ceil(total / step - 1e-9) * step, 12)
    tip = "The most that may be spent. At the right end there is no limit."
    budget = st.slider(md(with_unit("Budget", unit)), 0.0, top, top, step, "%g", help=tip, **kept("budget slider", top))
    return None if budget >= top else round(budget, 12)


def controls() -> tuple[dict[str, Any], dict[str, Any], float]:
    """The goal, the limits and the time allowed."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        tip = "Net value is value less cost. If costs are not in the unit of the payoffs, ask for the most value."
        objective = st.selectbox(
            "Goal", list(GOALS), format_func=GOALS.__getitem__, help=tip, width=230, **kept("goal")
        )
        goal: dict[str, Any] = {"objective": objective} if objective == "gross" else {}
        if objective == "cheapest":
            goal["share"] = st.slider("Share of EVPI to reach", 1, 100, 30, format="%d%%", **kept("share")) / 100
        limits: dict[str, Any] = {"budget": budget_slider() if total else None}
        limits["max_sensors"] = st.number_input(
            "Most sensors", 0, value=None, placeholder="No limit", width=130, **kept("most")
        )
        with st.popover("More"):
            for name, label in (("required", "Always buy"), ("excluded", "Never buy")):
                limits[name] = st.multiselect(label, offered, placeholder="No sensor", **kept(name)) or None
            usual = inputs.search_seconds(5)
            seconds = st.select_slider("Seconds for each search", [2, 5, 10, 30, 120], usual, **kept("seconds", usual))
    return goal, limits, seconds


def look_at(sensors: Sequence[str]) -> None:
    """Make a set the subject of the reasons below, and of the other pages."""
    workspace.sensors = tuple(sensors)
    st.session_state[state.key("choose", "focus")] = (request, workspace.sensors)


def in_focus(best: Selection) -> tuple[str, ...]:
    asked, sensors = st.session_state.get(state.key("choose", "focus"), (None, ()))
    return sensors if asked == request else best.sensors


def show_frontier(best: Selection) -> None:
    counted = model if total else edits.set_costs(replace(model, shared_costs=()), dict.fromkeys(offered, 1.0))
    asked = {name: limit for name, limit in limits.items() if name != "budget"}
    found = jobs.run("Tracing the frontier", frontier, counted, **asked, **options)
    if found is None:
        return

    def clicked() -> None:
        for point in st.session_state["frontier"].selection.points:
            if point["curve_number"] < 2:
                look_at((found.points, [best])[point["curve_number"]][point["point_index"]].sensors)

    figure = choosing.frontier_figure(found, unit, best, limits["budget"], counting=not total)
    widgets.chart(figure, "frontier", on_select=clicked, selection_mode="points")
    with st.expander("The frontier as a table", icon=":material/table:"):
        points = [point if total else replace(point, cost=0.0, net=point.value) for point in found.points]
        set_table([("Frontier", point) for point in points], "frontier", best)


def set_table(sets: Sequence[tuple[str, Value]], name: str, best: Selection) -> None:
    def clicked() -> None:
        for row, _ in st.session_state[f"table {name}"].selection.cells:
            look_at(sets[row][1].sensors)

    amounts = {
        column: st.column_config.NumberColumn(with_unit(column, unit), format="%.5g")
        for column in ("value", "cost", "net")
    }
    order = ["set", "net", "value", "cost", "size", "sensors", "guarantee"]
    frame = pd.DataFrame(advice.set_rows(sets), columns=order)
    frame.insert(5, "against the recommended", [advice.difference(value.sensors, best.sensors) for _, value in sets])
    widgets.table(frame, name, on_select=clicked, selection_mode="single-cell", column_config=amounts)


def show_rivals(best: Selection) -> None:
    sets: list[tuple[str, Value]] = [("Recommended", best), *(("Runner-up", value) for value in best.runners_up)]
    for strategy in STRATEGIES[1:] if question.problem else STRATEGIES[1:3]:
        label = strategy.title()
        if rival := jobs.run(f"{label} choice", select, model, strategy=strategy, **goal, **limits, **options):
            sets.append((label, rival))
    set_table(sets, "sets", best)
    st.caption(
        "Greedy adds the sensor that helps most while one does. Myopic takes each sensor that pays alone. Heckerman "
        "ranks the sensors singly and takes the start of that ranking that looks best by the central limit theorem. "
        "Every set is shown at its true value. Click one to look at it."
    )


def show_reasons(sensors: tuple[str, ...]) -> None:
    if not sensors:
        st.caption("No sensor is chosen, so this explains all those on offer together.")
    found = jobs.run("Explaining", explain, model, sensors or offered, **options)
    if found is None:
        return
    words, picture = st.columns([2, 3], gap="medium")
    words.markdown("\n".join(f"- {md(sentence)}" for sentence in found.sentences))
    with picture:
        widgets.chart(choosing.contributions_figure(found, unit), "contributions")
        cut = f"The {choosing.MOST_BARS} that add most are drawn. " * (len(found.contributions) > choosing.MOST_BARS)
        st.caption(cut + "These are estimates. Any that could not be settled in the time has no bar." * found.estimated)
    with st.expander("Each sensor as a table", icon=":material/table:"):
        widgets.table(pd.DataFrame(map(asdict, found.contributions)), "contributions")
    if found.switches:
        st.markdown("**Readings that change the action**, whatever the other sensors say")
        rows = [(s.probability, s.action, assignments(s.readings)) for s in found.switches]
        chance = {"chance": st.column_config.NumberColumn(format="percent")}
        frame = pd.DataFrame(rows, columns=["chance", "new action", "readings"])
        widgets.table(frame, "switches", column_config=chance, height=min(38 + 35 * len(rows), 250))
    if found.actions:
        shares = (f"{action} {percent(share)}" for action, share in found.actions.items() if share)
        st.caption(md(f"Once the sensors are read, the action is: {', '.join(shares)}."))


def show_pairs(sensors: tuple[str, ...]) -> None:
    shown = list(dict.fromkeys([*sensors, *offered]))[:MOST_PAIRED]
    if len(shown) < 2:
        st.info("Pairs need at least two sensors.")
    elif found := jobs.run("Comparing pairs", interactions, model, shown, **options):
        cut = f" These are {len(shown)} of the {len(offered):,} sensors, the chosen first." * (
            len(shown) < len(offered)
        )
        st.caption(f"A pair's value less its two single values. Above 0 they help each other; below, they repeat.{cut}")
        widgets.chart(choosing.interactions_figure(found, unit), "pairs")
        widgets.download_csv(pd.DataFrame(found.synergy, found.sensors, found.sensors).reset_index(names=" "), "pairs")


def show_adaptive() -> None:
    need_plan(question)
    if limits["required"] or goal:
        st.caption("A plan aims at the highest net value, and no sensor is required in it.")
    if found := jobs.run("Planning", plan, model, **plan_limits, **options):
        st.markdown(f"**{md(advice.plan_summary(found, unit))}**")
        show_plan(found, question)
        widgets.page_link("consult", "Follow it reading by reading")


def show_answer(best: Selection) -> None:
    widgets.answer(advice.recommendation(best, model))
    evpi = "EVPI" if question.problem or best.proven else "EVPI, at most"
    figures: dict[str, float | str] = {"VOI": best.value, "Cost": best.cost, "Net value": best.net, evpi: best.evpi}
    if best.objective == "gross":
        figures["Cost"] = amount(best.cost)
        del figures["Net value"]
    widgets.metrics(figures)
    late = [f"Left out, as they cannot be read before {question.before}: {names(best.left_out)}."] * bool(best.left_out)
    st.caption(md(" ".join([advice.proof(best, model), advice.interval(best, unit), *late, *best.notices])))


def show_focus(sensors: tuple[str, ...], best: Selection) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        which = "Recommended" if sensors == best.sensors else "Clicked"
        st.container().markdown(f"**{which} set:** {md(names(sensors))}")
        for page in ("compare", "boundaries"):
            if st.button(f"Open in {page.title()}", size="small"):
                look_at(sensors)
                st.switch_page(widgets.page_path(page))


goal, limits, seconds = controls()
options: dict[str, Any] = moment | {"time_limit": seconds}
plan_limits = {name: limit for name, limit in limits.items() if name != "required"}
request = repr((model.fingerprint, goal, limits, moment))
if best := jobs.run("Choosing", select, model, **goal, **limits, **options):
    show_answer(best)
    with st.container(), widgets.guard():
        show_frontier(best)
    focus = in_focus(best)
    show_focus(focus, best)
    views: dict[str, Callable[[], None]] = {
        "Why": partial(show_reasons, focus),
        "Other sets": partial(show_rivals, best),
        "Pairs": partial(show_pairs, focus),
        "Adaptive plan": show_adaptive,
    }
    for tab, show in zip(st.tabs(list(views), key="choose view", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab, widgets.guard():
                show()
    widgets.show_python(
        f"best = {widgets.call('voi.select', **goal, **limits, **options)}",
        "print(best.sensors, best.value, best.cost, best.net, best.proven)",
        f"print({widgets.call('voi.frontier', **limits | {'budget': None}, **options)}.points)",
        f"print({widgets.call('voi.explain', list(focus), **options)}.sentences)",
    )
