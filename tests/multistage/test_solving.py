import numpy as np
import pytest

from tests import oracle
from tests.multistage.brute import best_limited, joint_under, some_evidence, value_under
from tests.support import CASES, case_model, random_diagram
from voi_core.multistage.marginals import marginals
from voi_core.multistage.solving import solve

AB = ("a", "b")


@pytest.mark.parametrize("name", CASES)
def test_published_and_edge_cases(name):
    assert solve(case_model(name)).meu == pytest.approx(CASES[name]["meu"], abs=1e-6)
    if "meu_limited_memory" in CASES[name]:
        limited = solve(case_model(name, memory="limited"))
        assert (limited.meu, limited.guarantee) == (pytest.approx(CASES[name]["meu_limited_memory"]), "exact")


@pytest.mark.parametrize("risk", [None, 30.0])
def test_value_policy_and_marginals_match_brute_force(risk):
    for seed in range(200):
        model = random_diagram(seed, 5, seed % 5, 1 + seed % 3, risk_tolerance=risk)
        evidence = some_evidence(model, seed)
        solution = solve(model, evidence)
        assert solution.meu == pytest.approx(oracle.meu(model, evidence=evidence), abs=1e-8), seed
        assert value_under(model, solution.policy, evidence) == pytest.approx(solution.meu, abs=1e-8), seed
        assert all(set(rule.observes) <= set(model.known_at(name)) for name, rule in solution.policy.items())
        names, p, _ = joint_under(model, solution.policy, evidence)
        found = marginals(model, evidence)
        for axis, name in enumerate(names):
            expected = np.moveaxis(p, axis, 0).reshape(p.shape[axis], -1).sum(1)
            assert list(found[name].values()) == pytest.approx(expected, abs=1e-10), (seed, name)


@pytest.mark.parametrize("risk", [None, 30.0])
def test_limited_memory_matches_policy_enumeration(risk):
    for seed in range(80):
        model = random_diagram(seed, 4, 2 + seed % 2, 1 + seed % 3, memory="limited", risk_tolerance=risk)
        evidence = some_evidence(model, seed)
        solution = solve(model, evidence)
        assert solution.guarantee == "exact"
        assert solution.meu == pytest.approx(best_limited(model, evidence), abs=1e-8), seed
        assert value_under(model, solution.policy, evidence) == pytest.approx(solution.meu, abs=1e-8), seed
        assert all(set(rule.observes) <= set(model[name].parents) for name, rule in solution.policy.items())
