"""Policies followed and enumerated over the full joint table."""

import itertools

import numpy as np

from tests import oracle
from voi_core import Model, Node


def some_evidence(model, seed):
    """A possible finding in half of the cases, and a fixed decision in a third."""
    rng = np.random.default_rng(seed)
    evidence = {}
    if model.decisions and seed % 3 == 0:
        evidence[model.decisions[rng.integers(len(model.decisions))]] = "b"
    free = [name for name in model.sizes if name not in model.descendants(model.decisions)]
    if free and seed % 2:
        name = free[rng.integers(len(free))]
        evidence[name] = next(s for s in model[name].states if oracle.joint(model, {name: s})[1].any())
    return evidence


def _follow(names, p, rules):
    grid = dict(zip(names, np.indices(p.shape, sparse=True), strict=True))
    for decision, (observes, choice) in rules.items():
        p = p * (grid[decision] == choice[tuple(grid[name] for name in observes)])
    return p / p.sum()


def _worth(model, p, u):
    risk = model.risk_tolerance
    return (p * u).sum() if risk is None else -risk * np.log((p * np.exp(-u / risk)).sum())


def joint_under(model, policy, evidence=None):
    names, p, u = oracle.joint(model, evidence)
    return names, _follow(names, p, {name: (rule.observes, rule.choice) for name, rule in policy.items()}), u


def value_under(model, policy, evidence=None):
    return _worth(model, *joint_under(model, policy, evidence)[1:])


def best_limited(model, evidence=None):
    """The best value of any policy in which each decision sees only its parents."""
    names, p, u = oracle.joint(model, evidence)
    options = {}
    for name in (name for name in model.decisions if name not in (evidence or {})):
        shape = [model.sizes[parent] for parent in model[name].parents]
        rows = itertools.product(range(model.sizes[name]), repeat=int(np.prod(shape)))
        options[name] = [(model[name].parents, np.reshape(row, shape)) for row in rows]
    policies = (dict(zip(options, rules, strict=True)) for rules in itertools.product(*options.values()))
    return max(_worth(model, _follow(names, p, rules), u) for rules in policies)


def monitored(months, memory="perfect", seed=0, readings=1, **settings):
    """A hidden state that each month's action moves, with noisy readings of it and a sensor on offer at the start."""
    rng = np.random.default_rng(seed)
    nodes = []

    def chance(name, parents, cost=None):
        nodes.append(Node(name, "chance", ("a", "b"), parents, rng.dirichlet([0.6, 0.6], [2] * len(parents)), cost))

    for t in range(months):
        chance(f"S{t}", [f"S{t - 1}", f"D{t - 1}"] if t else [])
        seen = [f"O{t}.{i}" for i in range(readings)]
        for name in seen:
            chance(name, [f"S{t}"])
        nodes.append(Node(f"D{t}", "decision", ("a", "b"), seen))
        nodes.append(Node(f"U{t}", "utility", (), [f"S{t}", f"D{t}"], 6 * np.eye(2) + rng.uniform(-3, 3, (2, 2))))
    chance("Probe", ["S0"], 0.1)
    return Model(nodes, memory=memory, **settings)
