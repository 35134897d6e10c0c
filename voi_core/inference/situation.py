"""A model with evidence entered: the starting point of every question."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voi_core.arguments import check_model
from voi_core.errors import QuestionError, listing
from voi_core.inference.engine import eliminate
from voi_core.inference.factors import Factor
from voi_core.inference.network import Network
from voi_core.model.diagram import Model
from voi_core.model.parts import Node

Evidence = Mapping[str, str] | None


@dataclass(frozen=True, eq=False)
class Situation:
    """`model` has each fixed decision turned into a chance node without parents that is sure to take its state.

    `findings` maps each node with evidence to its state's index. None of them is a consequence of an open decision.
    """

    model: Model
    findings: dict[str, int]

    def factor(self, name: str) -> Factor:
        """A chance or utility node's table at the findings."""
        node = self.model[name]
        return Factor(node.scope, node.table).given(self.findings)

    def factors(self, names: Iterable[str]) -> list[Factor]:
        """The probability tables that bear on these nodes: those of their ancestors and of the findings' ancestors."""
        above = sorted(self.model.ancestors([*names, *self.findings]), key=self.model.order.__getitem__)
        return [self.factor(name) for name in above if self.model[name].kind == "chance"]

    @cached_property
    def network(self) -> Network:
        tables = {node.name: self.factor(node.name) for node in self.model.of_kind("chance")}
        return Network(tables, self.model.sizes, tuple(self.findings))

    @property
    def possible(self) -> bool:
        return not self.findings or bool(eliminate(self.factors(()), rescale=True).table > 0)


def situate(model: Model, evidence: Evidence = None) -> Situation:
    """Enter evidence, refusing findings that are unknown, impossible or a consequence of an open decision."""
    check_model(model)
    if evidence is not None and not isinstance(evidence, Mapping):
        raise QuestionError(f"evidence must be {{node: state}}, not {evidence!r:.60}.")
    findings = {}
    for name, state in (evidence or {}).items():
        if model[name].kind == "utility":
            raise QuestionError(f"'{name}' is a utility, so there can be no evidence on it.")
        findings[name] = model[name].index(state)
    if not findings.keys().isdisjoint(model.decisions):
        model = _fix_decisions(model, findings)
    for decision in model.decisions if findings else ():
        below = model.descendants([decision])
        if after := [name for name in findings if name in below]:
            raise QuestionError(
                f"There can be no evidence on {listing(after)} yet: it is a consequence of the decision '{decision}'. "
                f"Fix that decision with evidence too."
            )
    situation = Situation(model, findings)
    if not situation.possible:
        conflict = [f"{name} = {model[name].states[findings[name]]}" for name in _conflict(model, findings)]
        together = "cannot happen together" if len(conflict) > 1 else "cannot happen"
        raise QuestionError(f"The evidence is impossible: {listing(conflict)} {together}.")
    return situation


def _fix_decisions(model: Model, findings: Mapping[str, int]) -> Model:
    """With perfect memory, the open decisions keep their order and all that they would have remembered."""
    changed = []
    for name in model.decisions:
        node = model[name]
        if name in findings:
            sure = np.eye(len(node.states))[findings[name]]
            changed.append(Node(name, "chance", node.states, table=sure, label=node.label))
        else:
            changed.append(replace(node, parents=model.known_at(name)))
    return replace(model, scenarios=()).with_nodes(*changed)


def _conflict(model: Model, findings: dict[str, int]) -> list[str]:
    """Findings that are impossible together, none of which can be spared. Halving keeps this quick for many."""
    needed, step = list(findings), len(findings)
    while step > 1:
        step = (step + 1) // 2
        for start in reversed(range(0, len(needed), step)):
            rest = needed[:start] + needed[start + step :]
            if not Situation(model, {name: findings[name] for name in rest}).possible:
                needed = rest
    return needed
