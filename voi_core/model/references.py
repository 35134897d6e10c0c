"""Keeps whatever mentions nodes and states (shared costs, scenarios, evidence) in step with an edit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from voi_core.errors import listing
from voi_core.model.diagram import Model
from voi_core.model.parts import Node, Scenario, Setting

T = TypeVar("T")


@dataclass(frozen=True)
class Renaming:
    """New names for some nodes and some (node, state) pairs. A new name of None means that it is gone."""

    nodes: Mapping[str, str | None] = field(default_factory=dict)
    states: Mapping[tuple[str, str], str | None] = field(default_factory=dict)

    def names(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.keys(dict.fromkeys(names)))

    def keys(self, by_node: Mapping[str, T]) -> dict[str, T]:
        return {new: value for name, value in by_node.items() if (new := self.nodes.get(name, name))}

    def findings(self, findings: Mapping[str, str]) -> dict[str, str]:
        return self.keys({name: new for name, old in findings.items() if (new := self.states.get((name, old), old))})


def rebuilt(model: Model, nodes: Iterable[Node], renaming: Renaming) -> Model:
    """The model with these nodes. Its shared costs and scenarios follow; a notice names scenarios that lose a part."""
    by_name = {node.name: node for node in nodes}
    shared = [replace(cost, sensors=left) for cost in model.shared_costs if (left := renaming.names(cost.sensors))]
    scenarios = [_follow(scenario, by_name, renaming) for scenario in model.scenarios]
    cut = [old.name for old, new in zip(model.scenarios, scenarios, strict=True) if _parts(new) < _parts(old)]
    notices = [f"What no longer exists was taken out of the scenarios {listing(cut)}."] if cut else []
    return replace(
        model,
        nodes=tuple(by_name.values()),
        shared_costs=tuple(shared),
        scenarios=tuple(scenarios),
        notices=(*model.notices, *notices),
    )


def _follow(scenario: Scenario, nodes: Mapping[str, Node], renaming: Renaming) -> Scenario:
    settings = []
    for setting in scenario.settings:
        at = renaming.findings(setting.at)
        for name in renaming.names([setting.node]):
            if len(at) == len(setting.at) and set(at) <= set(nodes[name].scope):
                settings.append(Setting(name, at, setting.value))
    return replace(
        scenario,
        settings=tuple(settings),
        costs=renaming.keys(scenario.costs),
        reliability=renaming.keys(scenario.reliability),
        evidence=renaming.findings(scenario.evidence),
        sensors=None if scenario.sensors is None else renaming.names(scenario.sensors),
    )


def _parts(scenario: Scenario) -> int:
    parts = (scenario.settings, scenario.costs, scenario.reliability, scenario.evidence, scenario.sensors or ())
    return sum(map(len, parts))
