"""Models and locations that many tests share."""

import json
from pathlib import Path

import numpy as np
import pytest

from voi_core.model.diagram import Model
from voi_core.model.parts import Node

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference files are not beside this checkout")

CASES = {
    case["name"]: case
    for file in ("edge-cases", "textbook")
    for case in json.loads((ROOT / "tests" / "fixtures" / f"{file}.json").read_text("utf-8"))
}


def case_model(name, **settings):
    return Model.from_dict(CASES[name]["model"] | settings)


def guessing_game(prior=0.5, offset=0.0):
    """Guess H for 10. MEU 5, VOI(S) 3, VOI(T) 3, VOI(S, T) 3.3, EVPI 5."""
    ab = ("a", "b")
    return Model(
        (
            Node("H", "chance", ab, (), [prior, 1 - prior]),
            Node("S", "chance", ab, ("H",), [[0.9, 0.1], [0.3, 0.7]], cost=1),
            Node("T", "chance", ab, ("H",), [[0.8, 0.2], [0.2, 0.8]], cost=0.5),
            Node("Guess", "decision", ab),
            Node("Payoff", "utility", (), ("H", "Guess"), 10 * np.eye(2) + offset),
        ),
        "Guessing game",
    )


def random_diagram(seed, chance=6, decisions=1, utilities=2, zeros=0.15, **settings):
    """A small diagram with arbitrary arcs, zeros and negative utilities. Every chance node has a cost."""
    rng = np.random.default_rng(seed)
    kinds = ["chance"] * chance
    for _ in range(decisions):
        kinds.insert(rng.integers(len(kinds) // 2, len(kinds) + 1), "decision")
    nodes = []

    def some(most):
        return [nodes[i] for i in rng.permutation(len(nodes))[: rng.integers(most + 1)]]

    for i, kind in enumerate(kinds):
        states = tuple("abc"[: rng.integers(2, 4)])
        if kind == "decision":
            nodes.append(Node(f"D{i}", kind, states, [p.name for p in some(1)]))
            continue
        parents = some(3)
        table = rng.dirichlet(np.full(len(states), 0.7), [len(p.states) for p in parents])
        table[(rng.random(table.shape) < zeros) & (table < table.max(-1, keepdims=True))] = 0
        table /= table.sum(-1, keepdims=True)
        nodes.append(Node(f"C{i}", kind, states, [p.name for p in parents], table, cost=round(rng.uniform(0, 2), 2)))
    choices = [node for node in nodes if node.kind == "decision"]
    payoffs = []
    for i in range(utilities):
        parents = dict.fromkeys([*some(2), nodes[rng.integers(2)], *choices[i::utilities]])
        table = rng.uniform(-50, 50, [len(p.states) for p in parents])
        payoffs.append(Node(f"U{i}", "utility", (), [p.name for p in parents], table))
    return Model((*nodes, *payoffs), f"Random {seed}", **settings)
