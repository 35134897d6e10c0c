"""What a report says: its sections, each with a finding, figures and tables."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
import plotly.graph_objects as go

from voi_core.analysis.actions import best_action
from voi_core.analysis.explanation import explain
from voi_core.analysis.parameters import KINDS, SPREAD
from voi_core.analysis.risk import buying_prices, risk_profile
from voi_core.analysis.scenarios import compare_scenarios
from voi_core.analysis.sensitivity import one_way
from voi_core.analysis.tornadoes import tornado
from voi_core.analysis.uncertain import SAMPLE_SIZE, uncertainty
from voi_core.multistage.bounds import bound
from voi_core.progress import stage
from voi_core.selection.frontier import frontier
from voi_ui import advice
from voi_ui.figures import choosing
from voi_ui.figures import risk as risk_figures
from voi_ui.figures import sensitivity as figures
from voi_ui.figures.overview import sensor_bars
from voi_ui.glossary import meu_term
from voi_ui.overview import overview
from voi_ui.report.subject import Subject
from voi_ui.text import amount, names, number, percent, with_unit
from voi_ui.whatif import findings, frames
from voi_ui.whatif.effort import roomy


@dataclass(frozen=True)
class Section:
    """`facts` are headline figures. `notes` say how to read the figures and what the numbers rest on."""

    title: str
    finding: str
    facts: Mapping[str, str] = field(default_factory=dict)
    figures: Sequence[go.Figure] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    notes: Sequence[str] = ()


def recommendation(subject: Subject) -> Section:
    model, best, value, unit = subject.model, subject.best, subject.value, subject.model.unit
    meu, action = best_action(subject.question)
    finding = advice.recommendation(best, model)
    if set(value.sensors) != set(best.sensors):
        finding += f" The figures below are for the set asked about: {findings.set_name(value.sensors)}."
    baseline = "Baseline certainty equivalent" if model.risk_tolerance else "Baseline MEU"
    amounts = {
        baseline: meu,
        "Gross value": value.value,
        "Cost": value.cost,
        "Net value": value.net,
        "EVPI": value.evpi,
    }
    budget = "none" if subject.request.budget is None else amount(subject.request.budget, unit)
    known = names((f"{name} = {state}" for name, state in (subject.request.evidence or {}).items()), 50, "nothing")
    notes = [
        f"Baseline: deciding {subject.question.before} with no further sensor, where the best action is “{action}”. "
        f"Every value is a gain over that. Evidence entered: {known}.",
        f"Method: {value.method}. {value.reason} {advice.interval(value, unit) or 'Error: none beyond round-off.'}",
        f"Budget: {budget}. {advice.proof(best, model)}",
        *value.notices,
    ]
    if best.left_out:
        notes.append(f"Left out, as they cannot be read before this decision: {names(best.left_out)}.")
    sets = [best, *best.runners_up, *([] if value is best else [value])]
    rows = {
        frozenset(s.sensors): (findings.set_name(s.sensors, 1000), s.value, s.cost, s.net, s.guarantee) for s in sets
    }
    table = pd.DataFrame(rows.values(), columns=["Set", *_titles(unit), "Guarantee"])
    facts = {label: amount(figure, unit) for label, figure in amounts.items()}
    if math.isnan(meu):
        bounds = bound(model, time_limit=subject.request.time_limit / 2, evidence=subject.request.evidence)
        facts[baseline] = f"{number(bounds.lower)} to {amount(bounds.upper, unit)}"
        notes.append(f"The diagram is too wide to solve exactly, so the baseline is an interval ({bounds.guarantee}).")
    return Section("Recommendation", finding, facts, (), {"The best sets": table}, notes)


def _reasons(subject: Subject) -> Section | None:
    if not subject.sensors:
        return None
    model, unit, request = subject.model, subject.model.unit, subject.request
    with stage(0, 0.5):
        found = explain(model, subject.sensors, time_limit=request.time_limit, **request.asked)
    first, *notes = found.sentences or [f"The set is worth {amount(found.value.value, unit)}."]
    drawn = [choosing.contributions_figure(found, unit)] if len(subject.sensors) > 1 else []
    if roomy(subject.question) and len(subject.question.on_offer) > 1 and model.cost_of(subject.question.on_offer):
        with stage(0.5, 1):
            outlays = frontier(model, time_limit=request.time_limit, **request.asked)
        drawn.append(choosing.frontier_figure(outlays, unit, subject.value, request.budget))
        notes.append("The last chart shows the most value that each outlay can buy.")
    title = "Why" if subject.value.sensors else f"The nearest rival: {findings.set_name(subject.sensors, 4)}"
    return Section(title, first, {}, drawn, {}, notes)


def _each_sensor(subject: Subject) -> Section | None:
    if not subject.question.on_offer:
        return None
    unit, found = subject.model.unit, overview(subject.question)
    rows = [(v.sensors[0], v.value, v.cost, v.net, v.guarantee) for v in sorted(found.alone, key=lambda v: -v.net)]
    table = pd.DataFrame(rows, columns=["Sensor", *_titles(unit), "Guarantee"])
    notes = ["Values do not add up: sensors can repeat each other, or pay only together."] * (len(rows) > 1)
    return Section(
        "Each sensor alone", found.verdict(unit), {}, [sensor_bars(found.alone, unit)], {"Sensors": table}, notes
    )


def _sensitivity(subject: Subject) -> Section | None:
    if not subject.sensors:
        return None
    model, unit = subject.model, subject.model.unit
    kinds = KINDS if subject.small or roomy(subject.question) else ("prior", "utility", "cost", "risk")
    with stage(0, 0.8):
        found = tornado(model, subject.sensors, kinds=kinds, **subject.settings)
    if not found.bars:
        return None
    top = found.bars[0].parameter
    with stage(0.8, 1):
        curve = one_way(model, subject.sensors, top.label, points=41 if subject.small else 11, **subject.settings)
    along = figures.mark_now(figures.curve_figure(curve, unit, subject.actions), curve.parameter)
    notes = [
        findings.about_regret(found, unit),
        findings.about_curve(curve, unit),
        f"Each bar changes one number of the model by {percent(SPREAD)}, over the range under its name. It is not the "
        f"effect of observing anything. {findings.footing(found.basis, unit)}",
    ]
    tables = {"Break-even points": frames.tornado_break_evens(found), "Every bar": frames.bars(found, unit)}
    drawn = [figures.tornado_figure(found, unit), along]
    return Section("If one number is wrong", findings.about_tornado(found, unit), {}, drawn, tables, notes)


def _uncertainty(subject: Subject) -> Section | None:
    if not subject.sensors:
        return None
    unit = subject.model.unit
    found = uncertainty(subject.model, subject.sensors, draws=1000 if subject.small else 200, **subject.settings)
    counts = f", except in {names(found.from_counts)}, where the counts were used" if found.from_counts else ""
    note = (
        f"Each row of probabilities is taken to rest on {SAMPLE_SIZE} cases{counts}. Utilities and costs vary evenly "
        f"by {percent(SPREAD)} either way. {findings.footing(found.basis, unit)}"
    )
    drawn, tables = (
        [figures.draws_figure(found, unit), figures.wins_figure(found)],
        {"Sets": frames.contenders(found, unit)},
    )
    return Section(
        "If all the numbers are uncertain", findings.about_uncertainty(found, unit), {}, drawn, tables, [note]
    )


def _risk(subject: Subject) -> Section:
    model, unit = subject.model, subject.model.unit
    with stage(0, 0.5):
        found = risk_profile(model, subject.sensors, time_limit=subject.request.time_limit, **subject.request.asked)
    drawn, notes = [risk_figures.cumulative_figure(found, unit)], [findings.about_runs(found)]
    tables = {"Payoffs": frames.payoffs(found, unit, model.risk_tolerance is not None)}
    if subject.sensors and (subject.question.problem is not None or roomy(subject.question)):
        with stage(0.5, 1):
            prices = buying_prices(model, subject.sensors, points=41 if subject.small else 11, **subject.request.asked)
        drawn.append(risk_figures.price_figure(prices, unit, subject.actions))
        notes.append(findings.about_prices(prices, unit))
    return Section("Risk", findings.about_risk(found, unit), {}, drawn, tables, notes)


def _scenarios(subject: Subject) -> Section | None:
    model, request, unit = subject.model, subject.request, subject.model.unit
    if not model.scenarios:
        return None
    found = compare_scenarios(
        model, subject.sensors, budget=request.budget, time_limit=request.time_limit, **subject.request.asked
    )
    notes = [f"{scenario.name}: {scenario.description}" for scenario in model.scenarios if scenario.description]
    notes += [f"“{result.name}” cannot be answered. {result.fault}" for result in found.results if result.fault]
    tables = {
        "Results": frames.scenarios(found, unit, meu_term(model.risk_tolerance)),
        "What differs": frames.differences(found),
    }
    drawn = [risk_figures.scenario_figure(found, unit)]
    return Section(
        "Scenarios",
        findings.about_scenarios(found, unit),
        {},
        drawn,
        tables,
        [*notes, findings.scenario_footing(found, unit)],
    )


OPTIONAL: dict[str, Callable[[Subject], Section | None]] = {
    "reasons": _reasons,
    "sensors": _each_sensor,
    "sensitivity": _sensitivity,
    "uncertainty": _uncertainty,
    "risk": _risk,
    "scenarios": _scenarios,
}
"""The sections that can be left out. One that has nothing to say about a model is None."""


def _titles(unit: str) -> list[str]:
    return [with_unit(title, unit) for title in ("Gross value", "Cost", "Net value")]
