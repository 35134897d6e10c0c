"""Diagrams with limited memory, in which a decision knows its parents and nothing else.

Three steps, each on what the one before leaves. A decision whose best rule does not depend on any unsettled rule is
settled. The rest are searched exactly if they have few enough rules, and otherwise improved one rule at a time.
"""

import math
from dataclasses import replace

import numpy as np

from voi_core.inference.factors import Factor
from voi_core.inference.network import Network
from voi_core.inference.valuations import Scope, Viewpoint
from voi_core.model.edits import free_name
from voi_core.multistage.policy import Rule
from voi_core.multistage.stages import Diagram, Schedule, plan_stage, schedule
from voi_core.multistage.updating import best_of_restarts
from voi_core.progress import report

SEARCH_SECONDS = 5
"""The longest exact search, by its forecast."""
_MAX_RULE_TABLE = 2**22


def solve_limited(diagram: Diagram, seconds: float = math.inf) -> tuple[float, dict[str, Rule], bool]:
    """`solving.optimum` for limited memory."""
    rest, settled = settle(diagram, seconds)
    if (searched := _search(rest, seconds)) is not None:
        return searched[0], settled | searched[1], True
    value, rules = best_of_restarts(rest, seconds)
    return value, settled | rules, False


def settle(diagram: Diagram, seconds: float) -> tuple[Diagram, dict[str, Rule]]:
    """Drop the observations that cannot matter and settle every rule that can be, until neither applies.

    The diagram that comes back has the settled rules as tables, and what they earn in place of the utilities that they
    affect. It has no decision left if the first was soluble.
    """
    rules: dict[str, Rule] = {}
    before = None
    while before != diagram.sees:
        before = diagram.sees
        for decision in reversed(list(before)):
            report(0, f"Solving '{decision}'")
            scopes = [utility.scope for utility in diagram.utilities]
            others = {name: seen for name, seen in diagram.sees.items() if name != decision}
            viewpoint = Viewpoint(diagram.network.with_arcs(others), (*diagram.sees[decision], decision))
            groups = diagram.groups(viewpoint, decision, scopes)
            affected = [scopes[i] for group in groups for i in group]
            if not others.keys().isdisjoint(viewpoint.requisite(affected)[0]):
                mentioned = viewpoint.mentioned(affected)
                matters = tuple(name for name in diagram.sees[decision] if name in mentioned)
                diagram = replace(diagram, sees={**diagram.sees, decision: matters})
                continue
            stage = plan_stage(diagram, viewpoint, decision, scopes)
            Schedule(diagram, (stage,)).within(seconds)
            rule, best = diagram.choose(decision, stage.expected(diagram.utilities, diagram.risk))
            rules[decision] = rule.trimmed()
            network = diagram.network.with_tables({decision: rules[decision].table(diagram.network.sizes[decision])})
            utilities = (*stage.untouched(diagram.utilities), best)
            diagram = replace(diagram, network=network, utilities=utilities, sees=others)
    return diagram, rules


def _search(diagram: Diagram, seconds: float) -> tuple[float, dict[str, Rule]] | None:
    """Every policy at once, or None if there are too many.

    Picking a decision's rule is itself a decision, taken at the start with nothing seen. After those picks one
    decision can stay as it is, the one with the most rules, and the result is a diagram with perfect recall.
    """
    if not diagram.sees:
        return schedule(diagram).within(seconds).run()
    sizes = diagram.network.sizes
    *picked, kept = sorted(diagram.sees, key=lambda name: sizes[name] ** min(diagram.size(diagram.sees[name]), 999))
    choices = {name: rules for name in picked if (rules := _every_rule(diagram, name)) is not None}
    if len(choices) < len(picked):
        return None
    picks = {name: free_name(sizes, f"Rule for {name}:") for name in picked}
    tables = {n: Rule(n, (picks[n], *diagram.sees[n]), choices[n]).table(sizes[n]) for n in picked}
    counts = {picks[name]: len(choices[name]) for name in picked}
    network = Network({**diagram.network.tables, **tables}, {**sizes, **counts}, diagram.network.found)
    sees: dict[str, Scope] = dict.fromkeys(picks.values(), ())
    plan = schedule(replace(diagram, network=network, sees=sees | {kept: diagram.sees[kept]}))
    if plan.seconds > min(seconds, SEARCH_SECONDS):
        return None
    value, found = plan.run()
    taken: dict[str, int] = {}
    for pick in picks.values():
        taken[pick] = int(Factor(found[pick].observes, found[pick].choice).given(taken).table)
    best = {name: Rule(name, diagram.sees[name], np.asarray(choices[name][taken[picks[name]]])) for name in picked}
    best[kept] = Rule(kept, *Factor(found[kept].observes, found[kept].choice).given(taken))
    return value, {name: rule.trimmed() for name, rule in best.items()}


def _every_rule(diagram: Diagram, decision: str) -> np.ndarray | None:
    """The choices of all the decision's rules, stacked along a first axis; None if there are too many."""
    sizes, rows = diagram.network.sizes, diagram.size(diagram.sees[decision])
    if rows > 32 or sizes[decision] ** (rows + 1) * rows > _MAX_RULE_TABLE:
        return None
    choices = np.indices([sizes[decision]] * rows).reshape(rows, -1).T
    return choices.reshape(-1, *(sizes[name] for name in diagram.sees[decision]))
