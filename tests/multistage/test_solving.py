import json
from dataclasses import replace

import numpy as np
import pytest

from tests import oracle
from tests.multistage.brute import best_limited, joint_under, monitored, some_evidence, value_under
from tests.support import CASES, ROOT, SHARED, case_model, guessing_game, needs_shared, random_diagram
from voi_core import Cancelled, Model, Node, QuestionError, TooLargeError, load, marginals, solve, watching
from voi_core.multistage import limited

AB = ("a", "b")


def seeing(model, *parents):
    return model.with_nodes(replace(model["Guess"], parents=parents))


@pytest.mark.parametrize("name", CASES)
def test_published_and_edge_cases(name):
    assert solve(case_model(name)).meu == pytest.approx(CASES[name]["meu"], abs=1e-6)
    if "meu_limited_memory" in CASES[name]:
        forgetful = solve(case_model(name, memory="limited"))
        assert (forgetful.meu, forgetful.guarantee) == (pytest.approx(CASES[name]["meu_limited_memory"]), "exact")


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


@pytest.mark.parametrize("risk", [None, 4.0])
def test_a_chain_that_is_not_soluble_is_searched_or_else_labelled_a_lower_bound(risk, monkeypatch):
    models = [monitored(3, "limited", seed, risk_tolerance=risk) for seed in range(15)]
    best = [best_limited(model) for model in models]
    assert [solve(model).meu for model in models] == pytest.approx(best)
    monkeypatch.setattr(limited, "SEARCH_SECONDS", 0)
    for model, most in zip(models, best, strict=True):
        solution = solve(model)
        assert solution.guarantee == "lower bound" and "lower bound" in solution.notices[0]
        assert solution.meu == pytest.approx(value_under(model, solution.policy))
        assert most - 0.1 <= solution.meu <= most + 1e-9


def test_a_long_soluble_chain_is_exact_and_needs_no_memory():
    chain = monitored(60)
    observed = chain.with_nodes(*(replace(chain[f"D{t}"], parents=[f"S{t}"]) for t in range(60)))
    remembering, forgetting = solve(observed), solve(replace(observed, memory="limited"))
    assert (forgetting.meu, forgetting.guarantee) == (pytest.approx(remembering.meu), "exact")
    assert all(set(remembering.policy[f"D{t}"].observes) <= {f"S{t}"} for t in range(60))


@needs_shared
@pytest.mark.parametrize(
    "name",
    ["BN/ID_from_BN_0_w29d6", "FH-MDP/mdp3-10_3_5_10", "FH-POMDP/pomdp2-2_2_2_2_3", "RAND/rand-c30d6o1-01"],
)
def test_benchmark_instances(name):
    path = SHARED / "multistage" / f"{name}.uai"
    expected = json.loads((path.parent / "expected.json").read_text())[path.stem]["exact_meu"]
    assert solve(load(path)).meu == pytest.approx(expected, rel=1e-6)


def test_known_fault_a_large_offset_changes_neither_gain_nor_policy():
    solution = solve(seeing(guessing_game(offset=1e9), "S", "T"))
    assert solution.meu - 1e9 == pytest.approx(8.3, abs=2e-7)
    plain = solve(seeing(guessing_game(), "S", "T")).policy["Guess"]
    assert solution.policy["Guess"].choice.tolist() == plain.choice.tolist()


def test_a_forbidding_penalty_does_not_drown_the_other_payoffs():
    choice = Node("D", "decision", ("never", "good", "better"))
    solution = solve(Model((choice, Node("U", "utility", (), ["D"], [-1e30, 1, 1.001]))))
    assert (solution.meu, solution.policy.action("D")) == (pytest.approx(1.001), "better")


def test_known_fault_an_arc_into_the_decision_gives_a_fresh_answer():
    assert [solve(model).meu for model in (guessing_game(), seeing(guessing_game(), "H"))] == [5, 10]


@pytest.mark.parametrize(("risk", "meu"), [(1e-300, 0), (1e-3, 1e-3 * np.log(2)), (1e15, 5), (1e100, 5)])
def test_any_risk_tolerance_stays_finite_and_right(risk, meu):
    model = replace(guessing_game(), risk_tolerance=risk)
    assert solve(model).meu == pytest.approx(meu, abs=1e-12)
    assert solve(seeing(model, "H")).meu == pytest.approx(10)


def test_known_fault_the_party_has_its_published_certainty_equivalent():
    party = case_model("Where to hold the party (risk neutral)", risk_tolerance=72.13475)
    assert solve(party).meu == pytest.approx(45.83, abs=0.005)


def test_ties_go_to_the_first_action_listed_despite_rounding():
    hidden = Node("H", "chance", ("a", "b", "c"), (), [0.1, 0.2, 0.7])
    for payoffs in ([[0, 1], [0, 1], [3 / 7, 0]], [[1, 0], [1, 0], [0, 3 / 7]]):
        model = Model((hidden, Node("D", "decision", AB), Node("U", "utility", (), ("H", "D"), payoffs)))
        assert solve(model).policy.action("D") == "a"


def test_observations_that_cannot_matter_are_dropped():
    noise = [Node(f"N{i}", "chance", AB, (), [0.5, 0.5]) for i in range(200)]
    model = seeing(guessing_game().with_nodes(*noise), "S", *(node.name for node in noise))
    for memory in ("perfect", "limited"):
        policy = solve(replace(model, memory=memory)).policy
        assert policy["Guess"].observes == ("S",)
    assert policy.action("Guess", {"S": "b"}) == "b"
    with pytest.raises(QuestionError, match="needs the state of 'S'"):
        policy.action("Guess")


def test_known_fault_a_wide_diagram_is_refused_with_its_size():
    with pytest.raises(TooLargeError, match=r"1,073,741,824 entries.*'Service 6'.*bound"):
        solve(load(ROOT / "sample_models" / "maintenance.json"))


def test_a_result_that_rests_on_file_order_says_so():
    assert "D0 → D1" not in "".join(solve(monitored(2)).notices)
    assert "Guess → Other" in solve(guessing_game().with_nodes(Node("Other", "decision", AB))).notices[0]


def test_diagrams_without_decisions_or_utilities():
    assert (solve(Model(())).meu, marginals(Model(()))) == (0, {})
    fixed = solve(guessing_game(0.9), {"Guess": "b"})
    assert (fixed.meu, dict(fixed.policy)) == (pytest.approx(1), {})
    assert marginals(Model((Node("D", "decision", AB),))) == {"D": {"a": 1, "b": 0}}


def test_solving_can_be_cancelled():
    def cancel(fraction, text):
        if fraction > 0.3:
            raise Cancelled

    with watching(cancel), pytest.raises(Cancelled):
        solve(monitored(4))


def test_marginals_survive_a_long_run_of_findings_each_way():
    game = guessing_game()
    copies = [Node(f"T{i}", "chance", AB, ["H"], game["T"].table) for i in range(2001)]
    evidence = {node.name: "ab"[i > 1000] for i, node in enumerate(copies)}
    found = marginals(game.with_nodes(*copies), evidence)
    assert (found["H"]["a"], found["Guess"]["a"], found["T0"]["a"]) == pytest.approx((0.8, 1, 1))


def test_marginals_of_a_network_too_wide_as_a_whole():
    roots = [Node(f"R{i}", "chance", AB, (), [0.25, 0.75]) for i in range(30)]
    both = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
    pairs = [Node(f"P{i}.{j}", "chance", AB, (f"R{i}", f"R{j}"), both) for i in range(30) for j in range(i)]
    found = marginals(Model((*roots, *pairs)), {"P1.0": "a"})
    assert [found[name]["a"] for name in ("R0", "R2", "P2.1", "P3.2")] == pytest.approx([1, 0.25, 0.25, 0.0625])
