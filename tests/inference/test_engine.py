import numpy as np
import pytest

from tests import oracle
from tests.support import guessing_game, random_diagram
from voi_core import Model, Node, QuestionError, TooLargeError
from voi_core.inference.engine import eliminate, plan_for
from voi_core.inference.factors import BATCH, Factor, remove
from voi_core.inference.situation import situate


@pytest.mark.parametrize("seed", range(25))
def test_elimination_matches_the_joint_table(seed):
    model = random_diagram(seed, chance=9, decisions=0)
    names, p, _ = oracle.joint(model)
    keep = [names[7], names[2]]
    assert eliminate(situate(model).factors(keep), keep).table == pytest.approx(np.einsum(p, range(9), [7, 2]))


@pytest.mark.parametrize("seed", range(10))
def test_a_batch_equals_its_cases_one_by_one(seed):
    model = random_diagram(seed, chance=9, decisions=0)
    rng = np.random.default_rng(seed)
    cases = {name: rng.integers(2, size=700) for name in ("C8", "C6", "C3")}
    factors = situate(model).factors(model.sizes)
    batch = eliminate([factor.given_each(cases) for factor in factors], ["C0", BATCH]).table
    for i in range(5):
        one = eliminate([factor.given({name: s[i] for name, s in cases.items()}) for factor in factors], ["C0"])
        assert batch[:, i] == pytest.approx(one.table)


def test_the_powered_sum_runs_from_the_maximum_to_the_sum():
    factor = Factor(("x",), np.array([3.0, 4.0]))
    assert [float(remove(factor, ["x"], w).table) for w in (0, 1e-9, 0.5, 1)] == pytest.approx([4, 4, 5, 7])


def test_thousands_of_findings_do_not_underflow():
    game = guessing_game()
    copies = [Node(f"T{i}", "chance", ["a", "b"], ["H"], game["T"].table) for i in range(3001)]
    situation = situate(game.with_nodes(*copies), {node.name: "ab"[i % 2] for i, node in enumerate(copies)})
    belief = eliminate(situation.factors(["H"]), ["H"], rescale=True).table
    assert belief / belief.sum() == pytest.approx([0.8, 0.2])


def test_a_dense_network_is_refused_before_any_table_is_built():
    factors = [Factor((f"x{i}", f"x{j}"), np.ones((2, 2))) for i in range(30) for j in range(i)]
    assert plan_for(factors).largest == 2**30
    with pytest.raises(TooLargeError, match="1,073,741,824"):
        eliminate(factors)


def test_known_fault_impossible_evidence_names_the_findings_in_conflict():
    model: Model = guessing_game().with_nodes(Node("S", "chance", ("a", "b"), ("H",), np.eye(2)))
    with pytest.raises(QuestionError, match="'H = a' and 'S = b' cannot happen together"):
        situate(model, {"H": "a", "T": "a", "S": "b"})
