"""Boundaries: which action is best at which belief, and where the readings can move that belief."""

import pandas as pd
import streamlit as st

from voi_core.value.boundaries import Boundaries, Region, Section, boundaries
from voi_core.value.landings import NEAR, Landings, landings
from voi_ui import inputs, jobs, state, widgets
from voi_ui.figures import boundaries as figures
from voi_ui.glossary import TERMS
from voi_ui.text import counted, md, names, percent

model, asked = state.workspace().model, inputs.asked()


def verdict(found: Boundaries, landed: Landings | None) -> str:
    problem = found.problem
    now = f"On the prior alone, the best choice for {problem.decision} is “{problem.actions[problem.best]}”."
    if landed is None or not (landed.sensors or problem.known):
        return now
    read = names(problem.seen(landed.sensors), 3, "what is already known")
    if len(landed.sensors) > 3:
        read = f"these {len(landed.sensors):,} sensors" + (" with what is known anyway" if problem.known else "")
    if not landed.change:
        return f"{now} No {'' if landed.exact else 'sampled '}reading of {read} crosses a boundary."
    return (
        f"{now} Reading {read} changes that {'' if landed.exact else 'about '}{percent(landed.change, 2)} of the time."
    )


def standing(found: Boundaries, region: Region) -> str:
    if region.belief is None:
        return {
            "duplicate": f"Never needed: it has the same payoffs as “{region.rival}”.",
            "dominated": f"Never best: “{region.rival}” is always at least as good.",
        }.get(region.standing, "Never best: at every belief some other action is at least as good.")
    if len(found.states) == 2:
        low, high = found.thresholds[region.action]
        return f"Best while the probability of “{found.states[0]}” is from {percent(low, 4)} to {percent(high, 4)}."
    if region.belief.max() == 1:
        return f"Best when “{found.states[region.belief.argmax()]}” is likely enough."
    held = [f"“{found.states[t]}” {percent(p, 2)}" for t, p in enumerate(region.belief) if p]
    return f"Best at a mixed belief, such as {names(held, 5)}."


def source(landed: Landings) -> str:
    many = len(landed.actions)
    return f"all {counted(many, 'possible reading')}" if landed.exact else f"a seeded sample of {many:,} readings"


def two_states(found: Boundaries, landed: Landings | None) -> None:
    left, right = st.columns(2)
    with left:
        st.markdown("**Where each action is best**", help=TERMS["Boundary"])
        widgets.chart(figures.utility_lines(found, model.unit), "expected utility")
    if landed:
        with right:
            st.markdown("**Where the readings land**", help=f"{TERMS['Log odds']} {TERMS['CLT']}")
            widgets.chart(figures.log_odds_spread(found, landed.spread(figures.threshold_odds(found))), "log odds")
            st.caption(f"Bars count {source(landed)}. The dotted line is the prior; solid ones are thresholds.")
            if not landed.approximate:
                st.caption("There is no normal curve: the sensors form a group too large for the CLT to list.")


def pick_slice(found: Boundaries) -> Section:
    states, prior = found.states, found.problem.prior
    likeliest = [states[t] for t in sorted((-prior).argsort(kind="stable")[:3])]
    corners = st.multiselect("States at the corners", states, likeliest, max_selections=3)
    if len(corners) < 3:
        raise widgets.NotApplicable("Pick three states to span the slice.")
    others = {name: float(p) for name, p in zip(states, prior, strict=True) if name not in corners}
    label = f"Probability held on {names(others, 3)}"
    about = "Each slice fixes the probability of the other states. Several share it as they do in the prior."
    held = st.slider(md(label), 0, 99, min(round(100 * sum(others.values())), 99), format="%d%%", help=about)
    return found.section(corners, held / 100)


def triangle(found: Boundaries, landed: Landings | None) -> None:
    sliced = len(found.states) > 3
    left, right = st.columns([3, 2])
    with right:
        section = pick_slice(found) if sliced else found.section()
        cloud = landed.cloud(section) if landed else None
        st.markdown("Each point of the triangle is a belief: the nearer a corner, the likelier that state.")
        if landed and cloud:
            st.markdown(f"Dots are the beliefs after {source(landed)}. Area shows probability, and colour the action.")
            if sliced:
                shown = percent(cloud.chances.sum(), 2)
                st.markdown(f"Only those within {percent(NEAR)} of this slice are drawn: {shown} of the probability.")
    with left:
        st.markdown("**Where each action is best, and where the readings land**", help=TERMS["Boundary"])
        widgets.chart(figures.simplex(found.problem, section, cloud), "simplex")


def actions_taken(landed: Landings) -> None:
    problem, taken = landed.problem, landed.action_probabilities
    st.subheader("Which action follows, in each true state", anchor=False)
    widgets.chart(figures.action_bars(problem, taken), "action probabilities")
    with st.expander("As a table, beside the normal approximation", icon=":material/table:"):
        cells = pd.MultiIndex.from_product([problem.labels, problem.actions], names=["True state", "Action"])
        columns = {"exact" if landed.exact else "sampled": taken} | landed.approximate
        table = pd.DataFrame({method: shares.ravel() for method, shares in columns.items()}, cells).reset_index()
        widgets.table(table, "action probabilities")


def show() -> None:
    question = widgets.question(sensors=False, single=True)
    found = jobs.run("Finding the regions", boundaries, model, **asked)
    if found is None:
        return
    if len(found.states) == 1:
        raise widgets.NotApplicable(f"{verdict(found, None)} Nothing uncertain bears on it, so there is no boundary.")
    sensors = widgets.sensor_picker(question.on_offer) if question.on_offer else ()
    landed = None
    with st.container(), widgets.guard():
        if sensors or question.known:
            landed = jobs.run("Placing the readings", landings, model, sensors, **asked)
    widgets.answer(verdict(found, landed))
    with widgets.guard():
        (two_states if len(found.states) == 2 else triangle)(found, landed)
    rows = [(region.action, standing(found, region)) for region in found.regions]
    widgets.table(pd.DataFrame(rows, columns=["Action", "When it is best"]), "regions")
    if landed:
        actions_taken(landed)
    widgets.show_python(
        f"print({widgets.call('voi.boundaries', **asked)}.{'thresholds' if len(found.states) == 2 else 'regions'})",
        f"print({widgets.call('voi.landings', list(sensors), **asked)}.action_probabilities)",
    )


widgets.heading("Boundaries", "What would it take to change the decision?")
show()
