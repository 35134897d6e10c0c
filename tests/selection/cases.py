"""Random markets, and the best set and plan by brute force."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from benchmarks.common import document
from tests import oracle
from tests.support import random_diagram
from voi_core.model.diagram import Model
from voi_core.model.parts import Node, SharedCost
from voi_core.value.question import ask

PATIENT = {"time_limit": 600}
"""Keeps a slow machine from cutting a search short."""


def priced(model, seed, low=0.005, high=0.15, shared=False):
    """The model with its sensors costing between these shares of EVPI."""
    rng = np.random.default_rng(seed)
    problem = ask(model).problem
    scale = (problem.evpi if problem else 5.0) or 1.0
    model = model.with_nodes(*(replace(model[name], cost=scale * rng.uniform(low, high)) for name in model.sensors))
    if shared:
        fees = [SharedCost(f"Fee{i}", scale * high / 2, rng.permutation(model.sensors)[:3].tolist()) for i in range(2)]
        model = replace(model, shared_costs=fees)
    return model


def naive(sensors, states, seed, **shape):
    return Model.from_dict(document(sensors, states, seed, **shape))


def paired(seed, pairs=2):
    """Each lock reads the hypothesis through its key, so neither says anything alone."""
    rng = np.random.default_rng(seed)
    ab = ("a", "b")
    nodes = [Node("H", "chance", ab, (), rng.dirichlet([8, 8]))]
    for i in range(pairs):
        right = rng.uniform(0.7, 1)
        same, other = [right, 1 - right], [1 - right, right]
        nodes.append(Node(f"Key{i}", "chance", ab, (), [0.5, 0.5], cost=0))
        nodes.append(Node(f"Lock{i}", "chance", ab, ("H", f"Key{i}"), [[same, other], [other, same]], cost=0))
    nodes.append(Node("Plain", "chance", ab, ("H",), [[0.7, 0.3], [0.35, 0.65]], cost=0))
    return Model((*nodes, Node("D", "decision", ab), Node("U", "utility", (), ("H", "D"), 10 * np.eye(2))))


def mixed(seed):
    """One of several kinds of small model, by turns."""
    kind, risk = seed % 5, {"risk_tolerance": 40.0} if seed % 3 == 0 else {}
    if kind == 0:
        model = replace(naive(5, 2 + seed // 5 % 4, seed), **risk)
    elif kind == 1:
        model = replace(naive(4, 3, seed, hidden=2), **risk)
    elif kind == 2:
        model = paired(seed)
    else:
        model = random_diagram(seed, **risk)
        model = model.with_nodes(*(replace(model[n], cost=None) for n in ask(model).problem.hypothesis[: kind - 3]))
    return priced(model, seed, shared=seed % 4 == 0)


def all_sets(model, before=None, evidence=None):
    """{sensors: (value, cost)} for every set that can be read."""
    question = ask(model, before, evidence)
    names, base = question.fresh(question.on_offer), oracle.meu(model, (), before, evidence)
    return {
        sensors: (oracle.meu(model, sensors, before, evidence) - base, model.cost_of(sensors))
        for size in range(len(names) + 1)
        for sensors in combinations(names, size)
    }


def ranked(sets, score):
    """The sets in order of score, then cost, size and file order."""
    return sorted(sets, key=lambda sensors: (-round(score(*sets[sensors]), 8), sets[sensors][1], len(sensors)))
