"""The probability of every state of every node, with decisions taken optimally."""

import numpy as np

from voi_core.inference.beliefs import beliefs
from voi_core.inference.situation import Evidence, situate
from voi_core.model.diagram import Model
from voi_core.multistage.policy import Policy
from voi_core.multistage.solving import solve_situation


def marginals(model: Model, evidence: Evidence = None) -> dict[str, dict[str, float]]:
    """{node: {state: probability}} for each chance and decision node, in file order."""
    situation = situate(model, evidence)
    return marginals_under(solve_situation(situation).policy if situation.model.decisions else Policy(situation, {}))


def marginals_under(policy: Policy) -> dict[str, dict[str, float]]:
    """The marginals when decisions follow this policy."""
    model, found = policy.situation.model, beliefs(policy.network)
    for name, state in policy.situation.findings.items():
        found[name] = (np.arange(model.sizes[name]) == state).astype(float)
    return {name: dict(zip(model[name].states, found[name].tolist(), strict=True)) for name in model.sizes}
