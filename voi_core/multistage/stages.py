"""Requisite elimination (Lauritzen and Nilsson 2001): a diagram with perfect recall, one decision at a time.

Going from the last decision to the first, each utility table that the decision can affect is averaged over what is
hidden then, and the best action's sum replaces those tables. Observations that cannot matter never enter a table.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from voi_core import progress
from voi_core.errors import TooLargeError
from voi_core.inference.factors import Factor, total, union
from voi_core.inference.network import Network
from voi_core.inference.situation import Situation
from voi_core.inference.valuations import Expectation, Scope, Viewpoint
from voi_core.model.diagram import count
from voi_core.multistage.policy import Rule
from voi_core.progress import report

Table = TypeVar("Table")

MAX_ENTRIES = 2**27
"""Entries in the largest step of an exact solution, which then takes 2 to 3 GB. A risk attitude allows a quarter."""
MAX_WORK = 2**34
"""Work in all the steps together, counted in entries: a minute or two."""
ENTRIES_A_SECOND = 2e8
_TABLE_COST = 8000
"""The work of handling one table, whatever its size."""
_CHOICE_EFFORT, _RISK_EFFORT = 8, 6
"""The work of choosing among entries, and of a certainty equivalent, for each entry."""
INSTANT = 0.1
"""Seconds that an exact solution may take whatever the time limit."""
TIE = 1e-11
"""Actions whose expected utilities differ by less than this share are tied."""


@dataclass(frozen=True, eq=False)
class Diagram:
    """A decision problem as bare tables.

    `sees` gives each open decision's parents, in the order taken. The total payoff is `offset` plus the `utilities`.
    With `limited` memory a decision knows only its parents.
    """

    network: Network
    utilities: tuple[Factor, ...]
    sees: Mapping[str, Scope]
    offset: float = 0.0
    risk: float | None = None
    limited: bool = False

    @classmethod
    def of(cls, situation: Situation) -> "Diagram":
        """Each utility table is measured from its entry nearest 0, so that a large common part costs no precision."""
        model = situation.model
        tables = [situation.factor(node.name) for node in model.of_kind("utility")]
        bases = [float(table.flat[np.abs(table).argmin()]) for _, table in tables]
        utilities = [
            Factor(scope, np.asarray(table - base)) for (scope, table), base in zip(tables, bases, strict=True)
        ]
        sees = {d: tuple(name for name in model[d].parents if name not in situation.findings) for d in model.decisions}
        limited = model.memory == "limited"
        return cls(situation.network, tuple(utilities), sees, math.fsum(bases), model.risk_tolerance, limited)

    @cached_property
    def timeline(self) -> dict[str, int]:
        """The observations and decisions with their ranks, in the order in which perfect recall learns them."""
        names = union((*parents, decision) for decision, parents in self.sees.items())
        return {name: rank for rank, name in enumerate(names)}

    def history(self, decision: str) -> list[str]:
        """All that perfect recall knows once this decision is taken, oldest first."""
        return list(self.timeline)[: self.timeline[decision] + 1]

    @cached_property
    def grain(self) -> float:
        """The smallest payoff other than 0: the scale of a tie between actions that are worth about 0."""
        return min((np.abs(table[table != 0]).min() for _, table in self.utilities if table.any()), default=0.0)

    def size(self, scope: Iterable[str]) -> int:
        return math.prod(self.network.sizes[name] for name in scope)

    def groups(self, viewpoint: Viewpoint, decision: str | None, scopes: Sequence[Scope]) -> list[list[int]]:
        """The positions of the utility tables that matter to a decision, in groups that are averaged as one.

        These are the tables below the decision, or all of them for None. Under a risk attitude, tables that depend on
        each other cannot be parted.
        """
        below = None if decision is None else viewpoint.network.descendants([decision])
        groups = viewpoint.dependent(scopes) if self.risk else [[i] for i in range(len(scopes))]
        return [group for group in groups if below is None or any(not below.isdisjoint(scopes[i]) for i in group)]

    def choose(self, decision: str, tables: Sequence[Factor]) -> tuple[Rule, Factor]:
        """The rule that maximises a sum of tables, with ties to the first action listed, and that maximum."""
        actions = self.network.sizes[decision]
        summed = total(tables)
        if decision not in summed.scope:
            return Rule(decision, (), np.zeros((), np.uint8)), summed
        rest = tuple(name for name in summed.scope if name != decision)
        worth = summed.along((decision, *rest))
        best = np.asarray(worth.max(0))
        enough = best - TIE * (np.abs(best) + self.grain)
        choice = np.zeros_like(best, np.min_scalar_type(actions))
        short = np.ones_like(best, bool)
        for action in range(actions - 1):
            short &= worth[action] < enough
            choice += short
        observes = tuple(sorted(rest, key=lambda name: self.timeline.get(name, -1)))
        rule = Rule(decision, observes, choice.transpose([rest.index(name) for name in observes]))
        return rule, Factor(rest, best)


@dataclass(frozen=True)
class Stage:
    """One decision's work: each part averages the tables at some positions, and the results span `scope`.

    The stage with no decision comes after all others and averages what is left.
    """

    decision: str | None
    parts: tuple[tuple[list[int], Expectation], ...]
    scope: Scope
    largest: int
    work: int

    def expected(self, tables: Sequence[Factor], risk: float | None) -> list[Factor]:
        return [expectation.of([tables[i] for i in group], risk) for group, expectation in self.parts]

    def on(self, network: Network) -> "Stage":
        """The same work on a network whose tables have the planned scopes, or parts of them."""
        return replace(self, parts=tuple((group, replace(job, network=network)) for group, job in self.parts))

    def untouched(self, tables: Sequence[Table]) -> list[Table]:
        used = {i for group, _ in self.parts for i in group}
        return [table for i, table in enumerate(tables) if i not in used]


def plan_stage(
    diagram: Diagram,
    viewpoint: Viewpoint,
    decision: str | None,
    scopes: Sequence[Scope],
    give_up: float = MAX_ENTRIES,
    jointly: bool = False,
) -> Stage:
    """Price a decision's stage over utility tables with these scopes. One past `give_up` is good only for its price.

    With `jointly`, the tables are averaged in one pass when that is narrow, which saves repeating their common past.
    """
    groups, parts = diagram.groups(viewpoint, decision, scopes), []
    if jointly and len(groups) > 1:
        every = [i for group in groups for i in group]
        together = viewpoint.expectation([scopes[i] for i in every], give_up)
        if together.plan.largest <= give_up and together.plan.work < len(groups) * _TABLE_COST * len(together.tables):
            groups, parts = [], [(every, together)]
    for group in groups:
        parts.append((group, viewpoint.expectation([scopes[i] for i in group], give_up)))
        if parts[-1][1].plan.largest > give_up:
            break
    scope = union(expectation.scope for _, expectation in parts)
    plans, size = [expectation.plan for _, expectation in parts], diagram.size(scope)
    largest = max([size, *(plan.largest for plan in plans)])
    effort = _RISK_EFFORT if diagram.risk else 1
    work = _CHOICE_EFFORT * size + effort * sum(plan.work + _TABLE_COST * len(plan.order) for plan in plans)
    return Stage(decision, tuple(parts), scope, largest, work)


@dataclass(frozen=True)
class Schedule:
    """The stages of an exact solution, last decision first. Planning stops at the first that is past the limits."""

    diagram: Diagram
    stages: tuple[Stage, ...]

    @property
    def largest(self) -> int:
        return max(stage.largest for stage in self.stages)

    @property
    def work(self) -> int:
        return sum(stage.work for stage in self.stages)

    @property
    def limit(self) -> int:
        return MAX_ENTRIES // 4 if self.diagram.risk else MAX_ENTRIES

    @property
    def fits(self) -> bool:
        return self.largest <= self.limit and self.work <= MAX_WORK

    @property
    def seconds(self) -> float:
        """A rough forecast of the running time; infinite if it does not fit."""
        return self.work / ENTRIES_A_SECOND if self.fits else math.inf

    def check(self) -> None:
        """Refuse a solution that is past the limits."""
        if self.fits:
            return
        if self.largest > self.limit:
            widest = max(self.stages, key=lambda stage: stage.largest)
            where = f" at the decision '{widest.decision}'" if widest.decision else ""
            need = f"a table of {count(self.largest)} entries or more{where}; the limit is {self.limit:,}"
        else:
            need = f"{count(self.work)} steps or more in all; the limit is {MAX_WORK:,}"
        raise TooLargeError(f"An exact solution needs {need}. Use bound for a good policy and an interval.")

    def within(self, seconds: float) -> "Schedule":
        """This schedule, refused if it is past the limits or forecast to take longer."""
        self.check()
        if self.seconds > seconds:
            raise TooLargeError(f"An exact solution needs about {self.seconds:.2g} s, more than the time allowed.")
        return self

    def run(self) -> tuple[float, dict[str, Rule]]:
        """The maximum expected utility, less the diagram's offset, and rules that reach it."""
        self.check()
        diagram, tables, rules = self.diagram, list(self.diagram.utilities), {}
        done, work = 0, self.work
        for stage in self.stages:
            text = f"Solving '{stage.decision}'" if stage.decision else "Adding up"
            with progress.stage(done / work, (done + stage.work) / work, text):
                expected = stage.expected(tables, diagram.risk)
            if stage.decision is not None:
                rule, best = diagram.choose(stage.decision, expected)
                rules[stage.decision], expected = rule.trimmed(), [best]
            tables = stage.untouched(tables) + expected
            done += stage.work
        return float(total(tables).table), rules


def requisite_observations(diagram: Diagram) -> dict[str, Scope]:
    """For each decision, the part of its history that can matter under perfect recall, oldest first."""
    scopes, found = [utility.scope for utility in diagram.utilities], {}
    for decision in reversed(list(diagram.sees)):
        report(0, "Finding the observations that matter")
        *history, _ = seen = diagram.history(decision)
        viewpoint = Viewpoint(diagram.network, seen)
        used = {i for group in diagram.groups(viewpoint, decision, scopes) for i in group}
        mentioned = set(viewpoint.mentioned([scopes[i] for i in used]))
        found[decision] = tuple(name for name in history if name in mentioned)
        scopes = [*(scope for i, scope in enumerate(scopes) if i not in used), found[decision]]
    return dict(reversed(found.items()))


def schedule(diagram: Diagram) -> Schedule:
    """Plan the exact solution under perfect recall, without building a table."""
    scopes = [utility.scope for utility in diagram.utilities]
    stages, work = [], 0
    for decision in [*reversed(list(diagram.sees)), None]:
        report(0, "Sizing the solution")
        viewpoint = Viewpoint(diagram.network, diagram.history(decision) if decision else ())
        stage = plan_stage(diagram, viewpoint, decision, scopes)
        stages.append(stage)
        work += stage.work
        if stage.largest > MAX_ENTRIES or work > MAX_WORK:
            break
        scopes = [*stage.untouched(scopes), tuple(name for name in stage.scope if name != decision)]
    return Schedule(diagram, tuple(stages))
