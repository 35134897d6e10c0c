"""Six lessons. Each explains an idea, lets the reader move a live model, and asks a question to try on it."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from voi_core.analysis.grouping import grouping
from voi_core.model.diagram import Model, count
from voi_core.multistage.bounds import bound
from voi_core.selection.best import select
from voi_core.selection.sweeps import sweep
from voi_core.value.boundaries import boundaries
from voi_core.value.landings import landings
from voi_core.value.question import ask
from voi_core.value.valuing import value_of_information
from voi_ui import jobs, widgets
from voi_ui.editor.canvas import diagram
from voi_ui.figures import theme
from voi_ui.figures.boundaries import log_odds_spread, simplex, threshold_odds, utility_lines
from voi_ui.figures.bounds import interval_figure
from voi_ui.figures.comparison import METHOD_COLOURS, values_by_size
from voi_ui.figures.curves import curves
from voi_ui.figures.partition import group_colours
from voi_ui.lessons import models
from voi_ui.samples import sample
from voi_ui.text import names, percent, with_unit


@dataclass(frozen=True)
class Lesson:
    """`experiment` draws the controls and results, and returns the model as set. `page` is where to take it next."""

    title: str
    idea: str
    experiment: Callable[[], Model]
    page: str
    question: str
    choices: tuple[str, ...]
    right: str
    why: str


def _share(label: str, low: int, high: int, start: int) -> float:
    return st.slider(label, low, high, start, format="%d%%") / 100


def _inspect() -> Model:
    left, right = st.columns(2, gap="medium")
    with left:
        prior = _share("Chance that the batch is faulty", 1, 99, 15)
    with right:
        accuracy = _share("Accuracy of the test", 50, 99, 80)
    model = models.inspection(prior, accuracy)
    found, value = boundaries(model), value_of_information(model, ["Test"])
    action = found.problem.actions[found.problem.best]
    widgets.metrics({"Best action now": action, "VOI": value.value, "EVPI": value.evpi}, model.unit)
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.chart(utility_lines(found, model.unit), "expected utility")
    with right:
        colours, y = {"VOI": theme.VALUE, "EVPI": theme.NEUTRAL}, with_unit("Value", model.unit)
        drawn = curves(models.value_by_prior(accuracy), colours, "Probability of Batch = faulty", y, prior)
        widgets.chart(drawn.update_xaxes(tickformat=".0%"), "value by prior")
    return model


def _diagnose() -> Model:
    left, right = st.columns(2, gap="medium")
    with left:
        model = models.diagnosis(_share("Chance of infection", 5, 40, 15))
        tests = st.pills("Tests to read", model.sensors, selection_mode="multi", wrap=True, default=["Ultrasound"])
        alone = sum(value_of_information(model, [test]).value for test in tests)
        together = value_of_information(model, tests)
        widgets.metrics({"Each alone, added up": alone, "VOI together": together.value}, model.unit)
        myopic, best = (jobs.run(f"Choosing: {way}", select, model, strategy=way) for way in ("myopic", "optimal"))
        if myopic and best:
            widgets.metrics({"Myopic choice nets": myopic.net, "The best set nets": best.net}, model.unit)
            st.caption(f"One at a time buys {names(myopic.sensors, empty='nothing')}.")
            st.caption(f"The best set is {names(best.sensors, empty='empty')}.")
    with right:
        widgets.chart(values_by_size(sweep(model), model.unit), "every set")
        st.caption("Each dot is one of the 64 sets of tests. Point at it for their names.")
    return model


def _warn() -> Model:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        model = models.beach(st.slider("Extra cost of posting warnings (k€)", 0, 40, 0))
        sensors = st.pills("Sensors to read", model.sensors[2:], selection_mode="multi", wrap=True, default=["O5"])
        found, landed = boundaries(model), landings(model, sensors)
        value = value_of_information(model, sensors).value
        widgets.metrics({"Readings that cross": percent(landed.change, 2), "VOI": value}, model.unit)
        needed = [f"“{region.action}”" for region in found.regions if region.belief is not None]
        st.markdown(f"Best somewhere: {names(needed)}.")
    with right:
        section = found.section()
        widgets.chart(simplex(found.problem, section, landed.cloud(section)), "simplex")
    return model


def _group() -> Model:
    with st.container(horizontal=True, gap="large"):
        known = st.toggle("The algae level is known")
        model = models.lake(st.toggle("O6 disturbs O7"))
    found = grouping(ask(model, evidence={"Algae": "high"} if known else None), None)
    readings = {"Readings, all at once": found.joint_readings, "Readings, by group": found.grouped_readings}
    widgets.metrics({"Groups": str(len(found.groups))} | {label: count(many) for label, many in readings.items()})
    diagram(model, key="lake", colours=group_colours(found.groups), marked=["Algae"] * known, height=380)
    st.caption("The groups: " + " | ".join(map(", ".join, found.groups)))
    return model


def _approximate() -> Model:
    left, right = st.columns(2, gap="medium")
    model = models.crowd(left.selectbox("The gauges", models.CROWDS))
    many = right.slider("Gauges read", 1, models.CROWD_SIZE, 2)
    values, found = models.value_by_count(model), boundaries(model)
    exact, clt = values.loc[many]
    widgets.metrics({"Exact VOI": exact, "CLT": clt, "Error": percent(clt / exact - 1, 2)}, model.unit)
    left, right = st.columns(2, gap="medium")
    with left:
        spread = landings(model, model.sensors[:many]).spread(threshold_odds(found), 30)
        widgets.chart(log_odds_spread(found, spread), "log odds")
    with right:
        y = with_unit("VOI", model.unit)
        widgets.chart(curves(values, METHOD_COLOURS, "Gauges read", y, many), "value by count")
    return model


def _bound() -> Model:
    model = sample("maintenance")
    seconds = st.select_slider("Time allowed", (0.1, 0.3, 1, 3, 10), 1, format_func="{} s".format, width=420)
    if found := jobs.run("Bounding", bound, model, time_limit=seconds):
        widgets.metrics({"Lower bound": found.lower, "Upper bound": found.upper, "Gap": found.gap}, model.unit)
        widgets.chart(interval_figure(found.trace, model.unit, found.seconds), "interval")
    return model


LESSONS = {
    "value": Lesson(
        "What VOI is",
        "A batch earns 100 k€ if it is sound and loses 300 k€ if it is faulty; scrapping it gives 0. A test helps only "
        "if some result would change what you do. Its **value of information** (VOI) is how much better you then do on "
        "average, which is the most you should pay for it. A test that never errs is worth **EVPI**.",
        _inspect,
        "compare",
        "Leave the accuracy at 80%. At which chance of a fault is the test worth most?",
        ("5%", "25%", "50%", "75%"),
        "25%",
        "At 25% shipping and scrapping tie, so either result decides the matter. At 5% or 75% no result can change the "
        "action, and the test is worth nothing. Value peaks where you are torn, not where you know least.",
    ),
    "myopic": Lesson(
        "One test at a time",
        "A patient may need surgery, and waiting looks best. The **myopic** rule buys only a test that pays alone. "
        "But values do not add: tests too weak to change the decision alone can change it together.",
        _diagnose,
        "choose",
        "At a 15% chance of infection, what is the fewest tests that are worth anything?",
        ("1", "2", "4", "All 6"),
        "2",
        "No single positive result lifts the chance past 40%, where operating becomes best, but two can: try Protein "
        "with Ultrasound. The myopic rule sees six zeros and stops before it starts.",
    ),
    "boundaries": Lesson(
        "Boundaries",
        "A lake has no, a mild or a toxic bloom. Each point of the triangle is a belief about that, and each action is "
        "best in one region. Readings scatter the belief from the star to the dots. **Only dots that cross a boundary "
        "earn anything**, and the further they cross, the more.",
        _warn,
        "boundaries",
        "Raise the extra cost until warnings are never best. Is one other action then better in every state?",
        ("Yes, keeping open", "Yes, closing", "No"),
        "No",
        "At an extra 30 k€, warnings still beat closing with no bloom, and keeping open with a toxic one. They lose to "
        "one or the other at every belief, so an action can be useless without being dominated.",
    ),
    "partition": Lesson(
        "The partition",
        "Nine sensors with four states have 262,144 joint readings. Once Bloom is given, though, they fall into "
        "**independent groups**, each with a small table of its own. Sensors stay together when they share a hidden "
        "cause, when one affects the other, or when both cause Bloom.",
        _group,
        "partition",
        "There are five groups. How many are there once the algae level is known?",
        ("4", "5", "7", "9"),
        "7",
        "O3, O4 and O5 were tied only through the hidden Algae, so knowing it parts them. O1 and O2 stay together: "
        "given the bloom, more of one cause makes the other less likely.",
    ),
    "clt": Lesson(
        "When the CLT works",
        "Each independent group of sensors adds its own term to the **log odds**. Many small terms sum to nearly a "
        "normal curve, so Liao and Ji replace the bars, which are many to count, by the curve, which is quick. "
        "Nothing in the result says how far off it is.",
        _approximate,
        "compare",
        "With which gauges does the error grow as you read more of them?",
        models.CROWDS,
        models.CROWDS[2],
        "Gauges of one hidden node are a single group, so there is no sum to become normal. With one far stronger "
        "gauge the error lingers too. Only many independent terms of like size make it fade.",
    ),
    "bounds": Lesson(
        "Bounds",
        "Three pumps wear over six months, and there are too many histories to find the best repair policy. Any policy "
        "that we can state and evaluate gives a **lower bound** on the best one's value. An easier problem, such as "
        "one where the operator sees more, gives an **upper bound**. The truth lies between them.",
        _bound,
        "bounds",
        "Allow more time, and watch the gap. What does the gap that remains tell you?",
        ("The policy loses that much", "The policy loses at most that much", "The model is off by that much"),
        "The policy loses at most that much",
        "The slack may be all in the upper bound, and the policy already the best. Unlike the CLT, an interval tells "
        "you when to stop: once the gap is too small to matter.",
    ),
}
