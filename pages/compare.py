"""Compare: what a set of sensors is worth by every method, and how the methods fare over its subsets."""

import math
from collections.abc import Sequence
from typing import Any

import streamlit as st

from voi_core.analysis.accuracy import APPROXIMATE, SubsetComparison, compare_subsets, summarise
from voi_core.analysis.comparison import MethodComparison, compare_methods
from voi_core.model.diagram import count
from voi_core.value.result import Value
from voi_ui import inputs, jobs, state, widgets
from voi_ui.accuracy import error_table, pick_measure
from voi_ui.figures import comparison as figures
from voi_ui.glossary import TERMS
from voi_ui.inputs import kept
from voi_ui.text import amount, counted, md, names, number, percent

DIGITS = 7
SWEEP_TIME = 4
ALL_UP_TO = 12
"""With more sensors than this, the subsets start as a sample."""

model = state.workspace().model


def money(value: float, digits: int = 4) -> str:
    return amount(value, model.unit, digits)


def settings() -> dict[str, Any]:
    """The keywords that the calls on this page share."""
    tolerances, limits = [1e-2, 5e-3, 1e-3, 1e-4, 1e-5, 1e-6], [1, 3, 10, 30, 120, 600]
    with st.popover("Accuracy and time", icon=":material/tune:", size="small"):
        tolerance = st.select_slider("Tolerance", tolerances, 1e-3, percent, help=TERMS["Tolerance"], **kept("width"))
        about = f"For each method. A sweep of subsets gets {SWEEP_TIME} times as long."
        limit = st.select_slider("Time limit (s)", limits, 3, help=about, **kept("limit"))
        seed = st.number_input("Seed", 0, value=0, help="The same seed draws the same samples.", **kept("seed"))
    return inputs.asked() | {"tolerance": tolerance, "time_limit": limit, "seed": seed}


def verdict(value: Value) -> str:
    subject = f"{value.sensors[0]} is" if len(value.sensors) == 1 else f"These {len(value.sensors):,} sensors are"
    worth = money(value.value)
    if value.guarantee != "exact":
        sure = {"certified": "for certain", "statistical": "with 95% confidence"}.get(value.guarantee)
        ends = f"between {money(value.lower, 5)} and {money(value.upper, 5)}"
        worth = f"{ends} {sure}" if sure else f"about {worth}, with no guarantee"
    if not value.cost:
        return f"{subject} worth {worth}, at no cost."
    outcome = (
        "pays" if value.lower > value.cost else "does not pay" if value.upper <= value.cost else "may or may not pay"
    )
    return f"{subject} worth {worth}. At a cost of {money(value.cost)}, buying {outcome}."


def headline(value: Value) -> str:
    """The value with as many digits as its interval supports."""
    margin = max(value.upper - value.value, value.value - value.lower)
    if margin <= abs(value.value) / 10**DIGITS:
        return money(value.value, DIGITS)
    return f"{number(value.value, 2 + int(math.log10(max(value.value / margin, 1))))} ± {money(margin, 2)}"


def one_set(found: MethodComparison) -> None:
    if best := found.reference or found.values.get("auto"):
        widgets.answer(verdict(best))
        widgets.metrics({"VOI": headline(best), "Cost": best.cost, "Net value": best.net, "EVPI": best.evpi})
        st.caption(md(" ".join(["Values are gains over the best plan without these sensors.", *best.notices])))
    if auto := found.values.get("auto"):
        st.markdown(f"**What auto chose, and why:** {md(auto.reason or auto.method)}")
    method_table(found)
    for method in found.values:
        if flags := found.flags(method):
            off = found.relative_error(method)
            side = f"{'above' if off > 0 else 'below'} the {best and best.method} value"
            by = "" if math.isnan(off) else f" It is {percent(abs(off), 2)} {side}."
            flag(method, f"is {names(flags)}.{by}")
    refusals(found.refusals)


def method_table(found: MethodComparison) -> None:
    """Numbers are shown to `DIGITS` digits, and downloaded in full."""
    frame = found.to_frame()
    frame[["lower", "upper"]] = frame[["lower", "upper"]].where(frame["guarantee"].isin(["certified", "statistical"]))
    frame["seconds"] *= 1000
    frame["relative_error"] *= 100
    column, value = st.column_config.NumberColumn, f"%.{DIGITS}g"
    against = (
        "the exact value"
        if found.reference and found.reference.guarantee == "exact"
        else "the narrowest interval's value"
    )
    columns = {
        "method": st.column_config.TextColumn("Method"),
        "value": column("VOI", format=value, help=TERMS["VOI"]),
        "lower": column("From", format=value),
        "upper": column("To", format=value),
        "guarantee": st.column_config.TextColumn("Guarantee", help=TERMS["Guarantee"]),
        "error": column("Error", format="%.2g", help=f"The value less {against}."),
        "relative_error": column("Error, %", format="%.2f"),
        "seconds": column("Time, ms", format="%.1f"),
        "net": column("Net", format="%.5g", help=TERMS["Net value"]),
        "note": st.column_config.TextColumn("How", width="medium"),
    }
    st.dataframe(frame, hide_index=True, column_order=list(columns), column_config=columns, placeholder="")
    widgets.download_csv(found.to_frame(), "methods")


def flag(method: str, fault: str) -> None:
    about = TERMS["CLT" if method.startswith("clt") else "Guarantee"]
    st.markdown(f":orange[:material/warning:] **{md(method)}** {md(fault)}", help=about)


def refusals(reasons: dict[str, str]) -> None:
    for why in dict.fromkeys(reasons.values()):
        refusing = names(method for method, own in reasons.items() if own == why)
        st.markdown(f":gray[:material/block:] **{md(refusing)}** gave no answer. {md(why)}")


def pick_subsets(sensors: Sequence[str], single: bool) -> dict[str, Any]:
    """Which subsets to sweep, and by which methods."""
    few = len(sensors) <= ALL_UP_TO
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ways = ["Every subset", "By size", "A sample"]
        way = st.segmented_control("Subsets", ways, default=ways[0 if few else 2], required=True, **kept(f"way {few}"))
        narrowed: dict[str, Any] = {}
        if way == "By size":
            start = [1, 2] if 1 < len(sensors) <= 50 else [1]
            narrowed["sizes"] = sorted(st.multiselect("Set sizes", range(1, len(sensors) + 1), start, width=260))
        elif way == "A sample":
            narrowed["sample"] = st.number_input("Sets to draw", 1, 100_000, 40, 20, width=160, **kept("sample"))
        usual = APPROXIMATE[:2] if single else ()
        methods = st.pills(
            "Methods to check", APPROXIMATE, selection_mode="multi", default=usual, **kept(f"by {single}")
        )
    if narrowed.get("sizes") == []:
        raise widgets.NotApplicable("Pick at least one set size.")
    return {"methods": [method for method in APPROXIMATE if method in methods]} | narrowed


def subsets_verdict(found: SubsetComparison, sensors: Sequence[str]) -> str:
    sets = len(found.reference)
    scope = (
        f"all {sets:,} subsets" if sets == 2 ** len(sensors) else f"{sets:,} of the {count(2 ** len(sensors))} subsets"
    )
    best = found.reference.loc[found.reference["net"].idxmax()]
    winner = names(best["sensors"], 8, "no sensor")
    sentence = f"Of {scope}, the highest net value is {money(best['net'])}, from {winner}."
    overall = summarise(found.trials, ["method"]).dropna()
    errors = [f"{row.method} is off by {percent(row.mean_error, 2)}" for row in overall.itertuples()]
    return sentence + (f" On average, {names(errors)}." if errors else "")


def many_sets(found: SubsetComparison, sensors: Sequence[str]) -> None:
    widgets.answer(subsets_verdict(found, sensors))
    refusals(found.refusals)
    for method, outside in found.trials.groupby("method")["out_of_range"].sum().items():
        if outside:
            flag(str(method), f"is below 0 or above EVPI on {counted(outside, 'set')}.")
    if not found.exact:
        widest = (found.reference["upper"] - found.reference["lower"]).max() / 2
        st.caption(md(f"Errors are against auto, whose intervals reach ±{number(widest, 2)}."))
    if found.sweeps:
        left, right = st.columns(2)
        with left:
            truth = "Exact VOI" if found.exact else "VOI by auto"
            widgets.chart(figures.against_truth(found.trials, model.unit, truth), "approximate against exact")
        with right:
            error_chart(found)
    left, right = st.columns(2)
    with left:
        widgets.chart(figures.values_by_size(found.reference, model.unit), "value by size")
    with right:
        widgets.chart(figures.by_size(found.by_size, "seconds", log=True), "time by size")
    subset_tables(found)


@st.fragment
def error_chart(found: SubsetComparison) -> None:
    place, measure = st.container(), pick_measure()
    with place:
        widgets.chart(figures.by_size(found.by_size, measure).update_layout(height=290), "error by size")


def subset_tables(found: SubsetComparison) -> None:
    each, sizes = st.tabs(["Every set", "By size"])
    with each:
        table = found.to_frame().sort_values("net", ascending=False, kind="stable")
        table["sensors"] = table["sensors"].map(", ".join)
        shown = [name for name in table if not (found.exact and name in ("lower", "upper", "guarantee"))]
        formats = {name: st.column_config.NumberColumn(format=f"%.{DIGITS}g") for name in table.select_dtypes(float)}
        widths = {"sensors": st.column_config.TextColumn(width=330)}
        widgets.table(table, "subsets", column_order=shown, column_config=formats | widths)
    with sizes:
        error_table(found.by_size, "errors by size")


def show() -> None:
    question = widgets.question()
    sensors = widgets.sensor_picker(question.on_offer)
    if not sensors:
        raise widgets.NotApplicable("Tick some sensors to see what they are worth.")
    top = st.container()
    asked = settings()
    with top:
        found = jobs.run("Valuing the set", compare_methods, model, sensors, live=one_set, so_far=jobs.publish, **asked)
        if found is None:
            return
        one_set(found)
        if found.values:
            widgets.chart(figures.method_intervals(found, model.unit), "methods")
    code = [f"print({widgets.call('voi.compare_methods', list(sensors), **asked)}.to_frame())"]
    st.subheader("Over its subsets", anchor=False)
    with widgets.guard():
        which = pick_subsets(sensors, question.problem is not None) | asked
        which["time_limit"] *= SWEEP_TIME
        code.append(f"print({widgets.call('voi.compare_subsets', list(sensors), **which)}.to_frame())")
        if swept := jobs.run("Comparing subsets", compare_subsets, model, sensors, **which):
            many_sets(swept, sensors)
    widgets.show_python(*code)


widgets.heading("Compare", "What is this set worth, and how far can each method be trusted?")
show()
