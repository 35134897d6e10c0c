import itertools
from dataclasses import replace

import numpy as np
import pytest

from tests import oracle
from tests.multistage.brute import best_limited, joint_under, monitored, some_evidence, value_under
from tests.support import random_diagram
from voi_core import Model, Node, QuestionError, marginals, solve
from voi_core.inference.situation import situate
from voi_core.multistage import lower
from voi_core.multistage.lower import good_policies, lower_bound, lower_bounds, simplest_good
from voi_core.multistage.policy import Policy, Scorecard
from voi_core.multistage.running import simulate
from voi_core.progress import Deadline

AB = ("a", "b")


def as_model(policy):
    """The model with each decision turned into a chance node that follows its rule. Evidence must be entered again."""
    model = policy.situation.model
    rules = [policy.as_table(name) for name in policy]
    nodes = [
        replace(model[rule.decision], kind="chance", parents=rule.observes, table=rule.table(model.sizes[name]).table)
        for name, rule in zip(policy, rules, strict=True)
    ]
    return replace(model, scenarios=()).with_nodes(*nodes)


@pytest.fixture
def unsolved(monkeypatch):
    """Small diagrams are treated as if they were too wide, with few runs."""
    monkeypatch.setattr(lower, "_solved", lambda *_: None)
    monkeypatch.setattr(lower, "FIT_RUNS", (2**11, 2**11))
    monkeypatch.setattr(lower, "MAX_RUNS", 1)


def tabulated(policy):
    return Policy(policy.situation, {name: policy.as_table(name) for name in policy})


@pytest.mark.parametrize("memory", ["perfect", "limited"])
@pytest.mark.parametrize("risk", [None, 40.0])
def test_every_bound_is_the_worth_of_a_feasible_policy(unsolved, memory, risk):
    optimal = 0
    for seed in range(30):
        model = random_diagram(seed, 4, 1 + seed % 3, 1 + seed % 3, memory=memory, risk_tolerance=risk)
        evidence = some_evidence(model, seed)
        best = best_limited(model, evidence) if memory == "limited" else oracle.meu(model, evidence=evidence)
        floor, *found = lower_bounds(situate(model, evidence), Deadline(np.inf))
        assert floor.value <= value_under(model, floor.policy, evidence) + 1e-9
        for bound in found:
            worth = value_under(model, tabulated(bound.policy), evidence)
            assert bound.value - 1e-9 <= worth <= best + 1e-9, seed
            assert bound.estimate == pytest.approx(worth, abs=3 if bound.runs else 1e-9), seed
            assert all(set(rule.observes) <= set(model.known_at(name)) for name, rule in bound.policy.items())
        optimal += max(bound.value for bound in (floor, *found)) > best - 1e-9
    assert optimal >= 25


def test_scorecards_come_close_to_the_optimum(unsolved):
    for seed in range(5):
        model = monitored(4, seed=seed, readings=2)
        scored = next(bound for bound in lower_bounds(situate(model), Deadline(np.inf)) if bound.runs)
        assert scored.estimate == pytest.approx(solve(model).meu, rel=0.03)


def machines(count, crews):
    """Each broken machine is worth repairing, but using more crews than there are is ruinous."""
    nodes = [Node(f"M{i}", "chance", ("fine", "broken"), (), [0.7, 0.3]) for i in range(count)]
    seen, used = [node.name for node in nodes], [str(n) for n in range(crews + 2)]
    step = np.eye(crews + 2)[np.minimum(np.add.outer(range(crews + 2), range(2)), crews + 1)]
    for i in range(count):
        nodes += [
            Node(f"D{i}", "decision", ("leave", "repair"), [f"D{i - 1}"] if i else seen),
            Node(f"U{i}", "utility", (), (f"M{i}", f"D{i}"), [[0, -1], [0, 5]]),
            Node(f"N{i}", "chance", used, [f"N{i - 1}"] * (i > 0) + [f"D{i}"], step if i else step[0]),
        ]
    return Model((*nodes, Node("Ruin", "utility", (), [f"N{count - 1}"], [0] * (crews + 1) + [-100])))


@pytest.mark.parametrize("crews", [1, 3])
def test_decisions_that_share_a_budget_are_chosen_together(unsolved, crews):
    bound = lower_bound(situate(machines(8, crews)), Deadline(np.inf))
    assert isinstance(card := bound.policy["D0"], Scorecard) and card.limit == crews
    assert bound.guarantee == "statistical" and bound.value <= solve(machines(8, crews)).meu
    assert solve(as_model(bound.policy)).meu == pytest.approx(solve(machines(8, crews)).meu)


def test_a_simulated_bound_allows_for_a_disaster_that_no_run_meets(unsolved):
    rare = Node("Rare", "chance", AB, (), [1 - 1e-7, 1e-7])
    model = monitored(2).with_nodes(rare, Node("Loss", "utility", (), ["Rare"], [0, -1e8]))
    assert all(bound.value <= solve(model).meu + 1e-9 for bound in lower_bounds(situate(model), Deadline(np.inf)))


def test_there_is_a_policy_even_with_no_time():
    bound = lower_bound(situate(monitored(30)), Deadline(0))
    assert bound.guarantee == "certified" and bound.value <= simulate(bound.policy, 100).payoffs.min()


def test_good_policies_run_from_simple_to_best(unsolved):
    model = monitored(3, readings=2)
    found = good_policies(situate(model), np.inf)
    assert all(a.policy.cases < b.policy.cases and a.value < b.value for a, b in itertools.pairwise(found))
    assert simplest_good(found).value - found[0].value >= 0.9 * (found[-1].value - found[0].value)
    assert found[0].policy.cases == 1 and found[-1].value == pytest.approx(solve(model).meu, rel=1e-3)


@pytest.mark.parametrize("seed", range(1, 20, 2))
def test_runs_and_the_decided_model_follow_the_policy_given_the_evidence(seed):
    model = random_diagram(seed, 6, 2)
    evidence = some_evidence(model, seed)
    solution = solve(model, evidence)
    runs, expected = simulate(solution.policy, 20_000), marginals(model, evidence)
    assert runs.payoffs.mean() == pytest.approx(solution.meu, abs=5 * runs.payoffs.std() / 20_000**0.5 + 1e-9)
    assert all(np.mean(runs.states[n] == 0) == pytest.approx(expected[n]["a"], abs=0.02) for n in model.sizes)
    names, p, _ = joint_under(model, solution.policy, evidence)
    assert p[tuple(runs.states[name] for name in names)].min() > 0
    assert solve(as_model(solution.policy), evidence).meu == pytest.approx(solution.meu)


def test_a_decision_with_one_action_and_one_that_affects_nothing(unsolved):
    model = monitored(2).with_nodes(Node("Forced", "decision", ["go"], ["Probe"]), Node("Idle", "decision", AB, ["S1"]))
    assert lower_bound(situate(model), Deadline(np.inf)).value == pytest.approx(solve(model).meu)


@pytest.mark.parametrize("arguments", [(0,), (1.5,), (10, -1)])
def test_wrong_arguments_to_simulate_are_named(arguments):
    with pytest.raises(QuestionError, match=r"runs|seed"):
        simulate(solve(monitored(1)).policy, *arguments)
