"""What sensors tell about the hypothesis, in nats, and the most that so much information can be worth."""

from functools import cache

import numpy as np

from voi_core.model.parts import Array
from voi_core.selection.readers import Independent, Reader
from voi_core.value.payoffs import belief
from voi_core.value.problem import Problem

_PRICES = 48
_ROUNDS = 200


def surprise(p: Array) -> Array:
    """−p log p."""
    return -p * np.log(np.where(p > 0, p, 1))


def information(reader: Reader, mixture: Array) -> Array:
    """Each sensor's mutual information with a hypothesis that is distributed as `mixture`."""
    everyone = np.arange(len(reader.sensors))
    if isinstance(reader, Independent):
        likelihoods = reader.likelihoods
    else:
        likelihoods = np.hstack([reader.problem.likelihood([name]) for name in reader.sensors])
    spread = surprise(mixture @ likelihoods) - mixture @ surprise(likelihoods)
    return np.maximum(np.add.reduceat(spread, reader.starts(everyone)), 0)


def information_limits(reader: Reader) -> Array:
    """Amounts, one for each sensor, whose sum over any set is at least the set's information on the hypothesis.

    A set tells H(readings) − H(readings | t). The first term is at most the sum of the sensors' entropies. The second
    is at least the sum of their entropies given their parents, over sensors with no hypothesis or finding below them.
    """
    problem = reader.problem
    if isinstance(reader, Independent):
        return information(reader, problem.prior)
    situation = problem.situation
    above = situation.model.ancestors([*problem.hypothesis, *situation.findings])
    joint = cache(lambda names: belief(situation, names))
    limits = []
    for name in reader.sensors:
        if name in above:
            limits.append(surprise(joint((name,))).sum())
        else:
            scope, table = situation.factor(name)
            parents, rows = joint(scope[:-1]).ravel(), table.reshape(-1, table.shape[-1])
            limits.append(surprise(parents @ rows).sum() - parents @ surprise(rows).sum(1))
    return np.maximum(limits, 0)


def most_gain(problem: Problem, nats: Array) -> Array:
    """The most that readings with so much information on the hypothesis can gain: the rate-distortion bound.

    At any price λ > 0 per nat, gain ≤ λ · (nats + max over q of Σ p(t) log Σ q(d) exp(advantage[t, d] / λ)). Blahut's
    iteration approaches the best q, and the log of its last step bounds what is left.
    """
    prior, advantage = problem.prior, problem.advantage
    entropy = max(float(surprise(prior).sum()), 1e-12)
    prices = problem.perfect / entropy * np.geomspace(1e-2, 1e2, _PRICES)
    regret = advantage - advantage.max(1, keepdims=True)
    tilt = np.exp(np.maximum(regret / prices[:, None, None], -200))
    shares = np.full((_PRICES, advantage.shape[1], 1), 1 / advantage.shape[1])
    for _ in range(int(np.clip(2**24 // tilt.size, 1, _ROUNDS))):
        mixed = tilt @ shares
        step = tilt.transpose(0, 2, 1) @ (prior[:, None] / mixed)
        shares = np.maximum(shares * step, 1e-30)
        shares /= shares.sum(1, keepdims=True)
    free = problem.perfect + prices * (np.log(mixed[..., 0]) @ prior + np.log(step.max((1, 2))) + 1e-13)
    return (free + prices * nats[..., None]).min(-1)
