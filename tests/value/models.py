"""Random single-decision problems that are hard on approximations."""

import numpy as np

from voi_core import Model, Node


def awkward(seed, states=None, sensors=None, hidden=None, **settings):
    """Sensors of one hypothesis, with zeros, priors down to 1e-6, lopsided utilities and hidden causes."""
    rng = np.random.default_rng(seed)
    h, n = states or int(rng.integers(2, 5)), sensors or int(rng.integers(5, 10))
    zeros, strength = rng.choice([0, 0, 0.1, 0.3]), rng.choice([0.2, 0.6, 1])

    def chance(name, size, parent):
        table = rng.dirichlet(np.full(size, rng.choice([0.3, 1, 3])), len(parent.states))
        table = strength * table + (1 - strength) * rng.dirichlet(np.ones(size))
        table[(rng.random(table.shape) < zeros) & (table < table.max(1, keepdims=True))] = 0
        cost = 0.0 if name[0] == "S" else None
        return Node(name, "chance", [*"abcd"[:size]], [parent.name], table / table.sum(1, keepdims=True), cost=cost)

    prior, utility = rng.dirichlet(np.ones(h)), rng.uniform(0, 60, (h, 4))
    utility[np.arange(h), np.arange(h) % 4] += 60
    if rng.random() < 0.4:
        prior[0] = 10.0 ** -rng.integers(2, 7)
        utility[0] *= rng.choice([1, 1e-2 / prior[0], 1 / prior[0]])
    if rng.random() < 0.2:
        utility[rng.integers(h), rng.integers(4)] = -(10.0 ** rng.integers(3, 7))
    root = Node("H", "chance", [f"h{i}" for i in range(h)], (), prior / prior.sum())
    causes = [chance(f"Z{i}", 3, root) for i in range(rng.integers(3) if hidden is None else hidden)]
    leaves = [chance(f"S{i}", rng.integers(2, 5), rng.choice([root, *causes])) for i in range(n)]
    act = Node("D", "decision", [*"wxyz"])
    return Model((root, *causes, *leaves, act, Node("U", "utility", (), ("H", "D"), utility)), **settings)


def repeated(n, accuracy=0.55, prior=0.5):
    """n equal binary sensors and a guess worth 1, whose value is a binomial sum."""
    ab, table = ("a", "b"), [[accuracy, 1 - accuracy], [1 - accuracy, accuracy]]
    sensors = [Node(f"S{i}", "chance", ab, ("H",), table, cost=0) for i in range(n)]
    root, payoff = Node("H", "chance", ab, (), [prior, 1 - prior]), Node("U", "utility", (), ("H", "D"), np.eye(2))
    return Model((root, *sensors, Node("D", "decision", ab), payoff))
