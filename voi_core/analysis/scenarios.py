"""Named variations of a model, applied and compared side by side."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from voi_core.analysis.actions import best_action
from voi_core.analysis.tables import rebalanced, useless, with_readings
from voi_core.arguments import as_list, check_model
from voi_core.errors import ModelError, QuestionError, listing
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import ROW_TOLERANCE, Model
from voi_core.model.parts import Array, Node, Scenario, Setting
from voi_core.progress import stage
from voi_core.selection.best import select
from voi_core.value.question import ask
from voi_core.value.result import Options, Value
from voi_core.value.valuing import value_of

if TYPE_CHECKING:
    import pandas as pd

BASE = "Base case"


@dataclass(frozen=True)
class Difference:
    """One thing that a scenario changes, with what it is in the base case and in the scenario."""

    what: str
    base: str
    scenario: str


@dataclass(frozen=True)
class ScenarioResult:
    """`action` and `meu` are without sensors, and `value` is that of the set studied in this scenario.

    `best_set` has the highest net value, `best_net`. A scenario that cannot be answered has only its `fault`.
    """

    name: str
    differences: tuple[Difference, ...]
    action: str = ""
    meu: float = np.nan
    value: Value | None = None
    best_set: tuple[str, ...] | None = None
    best_net: float = np.nan
    proven: bool = False
    fault: str = ""


@dataclass(frozen=True)
class ScenarioComparison:
    """The base case, then each scenario."""

    results: tuple[ScenarioResult, ...]

    def __getitem__(self, name: str) -> ScenarioResult:
        return _named(self.results, name)

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        def row(result: ScenarioResult) -> dict[str, Any]:
            value = {key: getattr(result.value, key, None) for key in ("sensors", "value", "cost", "net", "evpi")}
            best = {"best_set": result.best_set, "best_net": result.best_net, "fault": result.fault}
            return {"scenario": result.name, "action": result.action, "meu": result.meu} | value | best

        return pd.DataFrame(map(row, self.results))


def apply_scenario(model: Model, scenario: Scenario | str) -> Model:
    """The model with a scenario's tables, costs and reliabilities. Its evidence and sensors belong to the question.

    A sensor that works with chance r gives its reading with that chance, and otherwise a random one. If other nodes
    depend on it, they go on depending on its true state, which gets a node of its own.
    """
    check_model(model)
    scenario = _checked(model, scenario)
    changed = {name: replace(model[name], cost=cost) for name, cost in scenario.costs.items()}
    for name in dict.fromkeys(setting.node for setting in scenario.settings):
        changed[name] = replace(changed.get(name, model[name]), table=_table(model, model[name], scenario))
    varied = replace(model, scenarios=()).with_nodes(*changed.values())
    working = {name: share for name, share in scenario.reliability.items() if share < 1}
    varied, _ = with_readings(varied, working)
    noisy = {name: r * varied[name].table + (1 - r) * useless(varied[name].table) for name, r in working.items()}
    return varied.with_nodes(*(replace(varied[name], table=table) for name, table in noisy.items()))


def save_scenario(model: Model, scenario: Scenario, replacing: str | None = None) -> Model:
    """The model with a new scenario at the end, or in place of the one named `replacing`. It must be applicable."""
    if scenario.name.strip().casefold() == BASE.casefold():
        raise ModelError(f"'{BASE}' is the model itself. Give the scenario another name.")
    apply_scenario(model, scenario)
    if replacing is None:
        return replace(model, scenarios=(*model.scenarios, scenario))
    old = _named(model.scenarios, replacing)
    return replace(model, scenarios=tuple(scenario if other is old else other for other in model.scenarios))


def remove_scenario(model: Model, name: str) -> Model:
    gone = _named(model.scenarios, name)
    return replace(model, scenarios=tuple(other for other in model.scenarios if other is not gone))


def compare_scenarios(
    model: Model,
    sensors: Iterable[str] | None = None,
    scenarios: Iterable[Scenario | str] | None = None,
    *,
    budget: float | None = None,
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
) -> ScenarioComparison:
    """Value `sensors` (None: the base case's best set) and find the best set in each scenario (None: the model's own).

    A scenario's evidence is added to `evidence`, and its sensors, if it names any, replace `sensors`.
    """
    question, options = ask(model, before, evidence), Options(tolerance, time_limit, seed)
    wanted = model.scenarios if scenarios is None else as_list(scenarios, "scenarios", "names or Scenario objects")
    variations = [_checked(model, scenario) for scenario in wanted]
    chosen, given = None if sensors is None else question.check(sensors), dict(evidence or {})
    effort: dict[str, Any] = {"tolerance": tolerance, "time_limit": time_limit, "seed": seed}
    results: list[ScenarioResult] = []
    for i, scenario in enumerate([Scenario(BASE), *variations]):
        result = ScenarioResult(scenario.name, differences(model, scenario, chosen or (), given))
        with stage(i / (len(variations) + 1), (i + 1) / (len(variations) + 1), scenario.name):
            try:
                asked = ask(apply_scenario(model, scenario), before, findings := given | dict(scenario.evidence))
                best = select(asked.model, budget, before=before, evidence=findings, **effort)
                chosen = best.sensors if chosen is None else chosen
                value = value_of(asked, chosen if scenario.sensors is None else scenario.sensors, options=options)
            except (ModelError, QuestionError) as error:
                if not results:
                    raise
                results.append(replace(result, fault=str(error)))
                continue
        meu, action = best_action(asked)
        found: dict[str, Any] = {"best_set": best.sensors, "best_net": best.net, "proven": best.proven}
        results.append(replace(result, action=action, meu=meu, value=value, **found))
    return ScenarioComparison(tuple(results))


def differences(
    model: Model, scenario: Scenario, sensors: Iterable[str] = (), evidence: Mapping[str, str] | None = None
) -> tuple[Difference, ...]:
    """All that a scenario changes, given the base case's sensors and evidence."""
    found = []
    for setting in scenario.settings:
        old = model[setting.node].table[_cells(model, setting)]
        span = dict.fromkeys(f"{end:.10g}" for end in (old.min(), old.max()))
        found.append(Difference(setting_label(model, setting), " to ".join(span), f"{setting.value:.10g}"))
    for name, cost in scenario.costs.items():
        old_cost = model[name].cost
        found.append(
            Difference(f"cost({name})", "not on offer" if old_cost is None else f"{old_cost:.10g}", f"{cost:.10g}")
        )
    for name, share in scenario.reliability.items():
        found.append(Difference(f"{name} works", "always", f"{100 * share:g}% of the time" if share else "never"))
    for name, state in scenario.evidence.items():
        found.append(Difference(f"evidence on {name}", (evidence or {}).get(name, "none"), state))
    if scenario.sensors is not None:
        found.append(Difference("sensors", ", ".join(sensors) or "none", ", ".join(scenario.sensors) or "none"))
    return tuple(found)


def without_difference(scenario: Scenario, position: int) -> Scenario:
    """The scenario less one of its `differences`."""
    places = count()
    return replace(
        scenario,
        settings=tuple(setting for setting in scenario.settings if next(places) != position),
        costs={name: cost for name, cost in scenario.costs.items() if next(places) != position},
        reliability={name: share for name, share in scenario.reliability.items() if next(places) != position},
        evidence={name: state for name, state in scenario.evidence.items() if next(places) != position},
        sensors=None if next(places) == position else scenario.sensors,
    )


def setting_label(model: Model, setting: Setting) -> str:
    """A setting's cells, written as a parameter is: `P(Seismic = open | Oil = wet)`."""
    node = model[setting.node]
    given = ", ".join(f"{name} = {setting.at[name]}" for name in node.parents if name in setting.at)
    own = f"P({node.name} = {setting.at[node.name]}" if node.kind == "chance" else f"U({node.name}"
    return f"{own} | {given})" if given else f"{own})"


def _named(items: Iterable[Any], name: str) -> Any:
    by_name = {item.name: item for item in items}
    if not isinstance(name, str) or name not in by_name:
        raise QuestionError(f"There is no scenario {name!r:.60}. There are: {listing(by_name) or 'none'}.")
    return by_name[name]


def _checked(model: Model, scenario: Scenario | str) -> Scenario:
    """The scenario, once the model has checked that its nodes and states exist."""
    if not isinstance(scenario, Scenario):
        return _named(model.scenarios, scenario)
    return scenario if scenario in model.scenarios else replace(model, scenarios=(scenario,)).scenarios[0]


def _cells(model: Model, setting: Setting) -> tuple[int | slice, ...]:
    scope = model[setting.node].scope
    return tuple(model[name].index(setting.at[name]) if name in setting.at else slice(None) for name in scope)


def _table(model: Model, node: Node, scenario: Scenario) -> Array:
    table, fixed = node.table.copy(), np.zeros(node.table.shape, bool)
    for setting in scenario.settings:
        if setting.node == node.name:
            table[_cells(model, setting)], fixed[_cells(model, setting)] = setting.value, True
    if node.kind == "utility":
        return table
    sums = np.where(fixed, table, 0).sum(-1)
    # A row that is set in full is rescaled like any other row if it is nearly right.
    full = np.asarray(fixed.all(-1))
    balanced = np.where(full[..., None], table, rebalanced(table, fixed))
    wrong = np.isnan(balanced).any(-1) | (full & (np.abs(sums - 1) > ROW_TOLERANCE + 1e-12))
    if wrong.any():
        row = np.argwhere(wrong)[0].tolist()
        where = f" for {model.row_label(node.name, row)}" if row else ""
        raise ModelError(
            f"Scenario '{scenario.name}': the probabilities set in '{node.name}'{where} add up to {sums[tuple(row)]:g}."
        )
    return balanced
