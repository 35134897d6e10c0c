"""What a report says: its sections, each with a finding, figures and tables."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from voi_core.analysis.actions import best_action
from voi_core.analysis.parameters import KINDS, SPREAD
from voi_core.analysis.risk import buying_prices, risk_profile
from voi_core.analysis.scenarios import compare_scenarios
from voi_core.analysis.sensitivity import one_way
from voi_core.analysis.tornadoes import tornado
from voi_core.analysis.uncertain import SAMPLE_SIZE, uncertainty
from voi_core.errors import QuestionError
from voi_core.model.diagram import Model
from voi_core.progress import stage
from voi_core.selection.best import Selection, select
from voi_core.value.question import Question
from voi_core.value.result import Options, Value
from voi_core.value.valuing import value_of
from voi_ui.figures import risk as risk_figures
from voi_ui.figures import sensitivity as figures
from voi_ui.figures.overview import sensor_bars
from voi_ui.overview import overview
from voi_ui.text import amount, names, percent, with_unit
from voi_ui.whatif import findings, frames
from voi_ui.whatif.effort import roomy

SECTION_SECONDS = 90
"""An analysis that is expected to take longer is left out, and the report says so."""


@dataclass(frozen=True)
class Request:
    """The options of `voi report`. `sensors` is the set to study, or None for the best; `without` names sections."""

    sensors: Sequence[str] | None = None
    budget: float | None = None
    before: str | None = None
    evidence: Mapping[str, str] | None = None
    without: Sequence[str] = ()
    tolerance: float = 1e-3
    time_limit: float = 10
    seed: int = 0

    @property
    def asked(self) -> dict[str, Any]:
        """The keywords that every analysis takes."""
        return {key: getattr(self, key) for key in ("before", "evidence", "tolerance", "seed")}

    def command(self, source: str) -> str:
        """The command line that asks for this report of the model file or sample `source`."""
        given = [("sensors", name) for name in ([] if self.sensors is None else self.sensors or [""])]
        given += [("evidence", f"{name}={state}") for name, state in (self.evidence or {}).items()]
        given += [("without", section) for section in self.without]
        for option in ("budget", "before", "tolerance", "time_limit", "seed"):
            if (value := getattr(self, option)) != getattr(Request, option):
                given.append((option.replace("_", "-"), str(value)))
        source = f"./{source}" if source.startswith("-") else source
        return shlex.join(
            ["voi", "report", source, *(word for option, value in given for word in (f"--{option}", value))]
        )


@dataclass(frozen=True)
class Section:
    """`facts` are headline figures. `notes` say how to read the figures and what the numbers rest on."""

    title: str
    finding: str
    facts: Mapping[str, str] = field(default_factory=dict)
    figures: Sequence[go.Figure] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Subject:
    """The question of a report, its best set, and the value of the set that it studies."""

    question: Question
    request: Request
    best: Selection
    value: Value

    @classmethod
    def of(cls, question: Question, request: Request) -> "Subject":
        if question.before is None:
            raise QuestionError("The evidence fixes the decision, so there is nothing to recommend.")
        options = Options(request.tolerance, request.time_limit, request.seed)
        studied = None if request.sensors is None else question.check(request.sensors)
        with stage(0, 0.8):
            best = select(question.model, request.budget, time_limit=request.time_limit, **request.asked)
        with stage(0.8, 1):
            return cls(
                question, request, best, best if studied is None else value_of(question, studied, options=options)
            )

    @property
    def model(self) -> Model:
        return self.question.model

    @property
    def actions(self) -> tuple[str, ...]:
        return self.model[str(self.question.before)].states

    @cached_property
    def sensors(self) -> tuple[str, ...]:
        """The set whose sensitivity is shown. If buying nothing is best, it is the nearest rival."""
        if self.value.sensors or self.request.sensors is not None:
            return self.value.sensors
        return next((rival.sensors for rival in self.best.runners_up), self.question.on_offer[:1])

    @property
    def small(self) -> bool:
        return self.question.problem is not None and len(self.sensors) <= 10

    @property
    def settings(self) -> dict[str, Any]:
        """Those of a sensitivity analysis. Other sets compete only where searching them is quick."""
        among = None if roomy(self.question) else [rival.sensors for rival in (self.best, *self.rivals)]
        return self.request.asked | {"among": among, "budget": self.request.budget, "max_seconds": SECTION_SECONDS}

    @property
    def rivals(self) -> tuple[Value, ...]:
        return self.best.runners_up if self.small else ()


def recommendation(subject: Subject) -> Section:
    model, best, value, unit = subject.model, subject.best, subject.value, subject.model.unit
    meu, action = best_action(subject.question)
    if best.sensors:
        worth = f"{'' if best.guarantee == 'exact' else 'about '}{amount(best.value, unit)}"
        terms = f"That is worth {worth} and costs {amount(best.cost, unit)}, a net gain of {amount(best.net, unit)}."
        finding = f"Read {names(best.sensors, 12)} before deciding {subject.question.before}. {terms}"
    else:
        finding = (
            "Buy no information: no set of sensors"
            + (" is" if best.proven else " was found that is")
            + " worth its cost."
        )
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
    budget = "" if subject.request.budget is None else f" within the budget of {amount(subject.request.budget, unit)}"
    proof = "proven to have" if best.proven else "the best found in the time, but not proven to have"
    known = names((f"{name} = {state}" for name, state in (subject.request.evidence or {}).items()), 50, "nothing")
    notes = [
        f"Baseline: deciding {subject.question.before} with no further sensor, where the best action is “{action}”. "
        f"Every value is a gain over that. Evidence entered: {known}.",
        f"Method: {value.method}. {value.reason} Error: {_error(value, unit)}",
        f"The recommended set is {proof} the highest net value{budget}.",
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
    return Section("Recommendation", finding, facts, (), {"The best sets": table}, notes)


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
        "Results": frames.scenarios(found, unit, model.risk_tolerance is not None),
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
    "sensors": _each_sensor,
    "sensitivity": _sensitivity,
    "uncertainty": _uncertainty,
    "risk": _risk,
    "scenarios": _scenarios,
}
"""The sections that can be left out. One that has nothing to say about a model is None."""


def _titles(unit: str) -> list[str]:
    return [with_unit(title, unit) for title in ("Gross value", "Cost", "Net value")]


def _error(value: Value, unit: str) -> str:
    interval = f"between {amount(value.lower, unit, 6)} and {amount(value.upper, unit, 6)}"
    return {
        "exact": "none beyond round-off; the value is exact.",
        "certified": f"the gross value is certified to lie {interval}.",
        "statistical": f"the gross value lies {interval} with 95% confidence.",
        "none": "unknown; this value carries no guarantee.",
    }[value.guarantee]
