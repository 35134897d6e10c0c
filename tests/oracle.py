"""Brute force over the full joint table, sharing no arithmetic with the library."""

import numpy as np


def joint(model, evidence=None):
    """The variables, the product of all probability tables at the evidence, and the total utility."""
    names = [node.name for node in model.nodes if node.kind != "utility"]
    grid = dict(zip(names, np.indices([len(model[name].states) for name in names], sparse=True), strict=True))
    p = np.ones([len(model[name].states) for name in names])
    u = np.zeros_like(p)
    for node in model.nodes:
        if node.kind == "chance":
            p = p * node.table[tuple(grid[name] for name in (*node.parents, node.name))]
        elif node.kind == "utility":
            u = u + node.table[tuple(grid[name] for name in node.parents)]
    for name, state in (evidence or {}).items():
        p = p * (grid[name] == model[name].states.index(state))
    return names, p, u


def meu(model, sensors=(), before=None, evidence=None):
    """The MEU (or certainty equivalent) under perfect recall, with `sensors` read ahead of `before`."""
    evidence = evidence or {}
    names, p, u = joint(model, evidence)
    risk = model.risk_tolerance
    total = p * (u if risk is None else -np.exp(-u / risk))
    before = before or next((d for d in model.decisions if d not in evidence), None)
    timeline = []
    for decision in model.decisions:
        timeline += [*model[decision].parents, *(sensors if decision == before else ()), decision]
    for name in reversed(list(dict.fromkeys(timeline + names))):
        remove = np.max if model[name].kind == "decision" and name not in evidence else np.sum
        total, p = (remove(table, names.index(name), keepdims=True) for table in (total, p))
    mean = total.item() / p.item()
    return mean if risk is None else -risk * np.log(-mean)


def voi(model, sensors, before=None, evidence=None):
    return meu(model, sensors, before, evidence) - meu(model, (), before, evidence)
