import numpy as np
import pytest

from tests import oracle
from tests.bounds.sides import case, lowest, plain_of, wrong_sides
from tests.support import SHARED, guessing_game, needs_shared
from voi_core import Model, Node, load
from voi_core.inference.factors import Factor
from voi_core.inference.situation import situate
from voi_core.multistage.policy import Policy, Rule
from voi_core.multistage.stages import schedule
from voi_core.multistage.upper import onepass
from voi_core.multistage.upper.clusters import Clusters
from voi_core.multistage.upper.decomposition import ProductBound, UtilityBound, clusters_of, gdd, jgdid
from voi_core.multistage.upper.joingraph import JoinGraph, Query, join_graph
from voi_core.multistage.upper.relaxing import Relaxation
from voi_core.multistage.upper.revealing import Hiding, with_sufficient_information
from voi_core.multistage.upper.splitting import split_loss, split_maximum, split_table
from voi_core.multistage.upper.tightening import guiding_runs
from voi_core.multistage.upper.translations import interleaved


@pytest.mark.parametrize("batch", range(6))
def test_no_upper_bound_is_below_brute_force(batch):
    seeds = range(50 * batch, 50 * batch + 50)
    assert [wrong for seed in seeds for wrong in wrong_sides(seed, 0.15 * (seed % 17 == 0))] == []


@pytest.mark.parametrize("seed", range(12))
def test_every_method_is_exact_when_nothing_is_split(seed):
    model, evidence = case(seed)
    diagram = plain_of(model, evidence)
    values = [lowest(method, diagram, 10_000) for method in (onepass.mini_bucket, jgdid, gdd)]
    values += [Relaxation(diagram, {}, 2**22, hiding).value() for hiding in Hiding]
    assert diagram.offset + np.array(values) == pytest.approx(oracle.meu(model, evidence=evidence))


def test_the_pure_translation_has_the_same_value():
    model = guessing_game().with_nodes(Node("Guess", "decision", ("a", "b"), ("S", "T")))
    assert lowest(onepass.wmb, plain_of(model), 20) == pytest.approx(8.3)


@pytest.mark.parametrize("seed", range(4))
def test_gradients_match_finite_differences(seed):
    diagram, rng = plain_of(*case(seed + 20)), np.random.default_rng(seed)
    utility = UtilityBound(diagram, clusters_of(Query.of(diagram), 1))
    query, _ = interleaved(diagram)
    product = ProductBound(clusters_of(query, 1), query.tables)
    for objective, start in (
        (utility.objective, utility.start(utility.mass.start)),
        (product.objective, product.start),
    ):
        at = rng.normal(0, 0.3, len(start))
        steps = 1e-6 * np.eye(len(at))
        measured = [(objective(at + step, 0.1)[0] - objective(at - step, 0.1)[0]) / 2e-6 for step in steps]
        assert objective(at, 0.1)[1] == pytest.approx(measured, abs=1e-6)


def test_constants_come_off_outside_the_product():
    """Inside it, as the poster prints the formula, this example gives 0.6555, below its MEU of 0.9."""
    coin = Node("x", "chance", ("a", "b"), (), [0.9, 0.1])
    diagram = plain_of(Model((coin, Node("u", "utility", (), ("x",), [1, 0]))))
    apart = JoinGraph((("x",), ("x",)), ((0,), (1,)), ())
    bound = UtilityBound(diagram, Clusters(Query.of(diagram), apart))
    assert bound.value(bound.objective(np.array([0, 0, 0, 10.0]), 0)[0]) == pytest.approx(3.4618, abs=1e-4)


@pytest.mark.parametrize("ibound", [1, 2, 4])
@pytest.mark.parametrize("seed", range(5))
def test_a_join_graph_holds_each_table_once_and_connects_each_variable(seed, ibound):
    query = Query.of(plain_of(*case(seed)))
    graph = join_graph(query, ibound)
    assert sorted(i for held in graph.tables for i in held) == list(range(len(query.tables)))
    widest = max(ibound + 1, *(len(table.scope) for table in query.tables))
    for scope, held in zip(graph.scopes, graph.tables, strict=True):
        assert len(scope) <= widest and all(set(query.tables[i].scope) <= set(scope) for i in held)
    for name in query.order:
        holders = {i for i, scope in enumerate(graph.scopes) if name in scope}
        reached = {min(holders)}
        for _ in holders:
            reached |= {end for a, b, on in graph.edges if name in on and {a, b} & reached for end in (a, b)}
        assert reached == holders


def test_a_sum_of_parts_splits_without_loss():
    rng = np.random.default_rng(0)
    table = Factor(("x", "y"), rng.normal(size=(4, 1)) + rng.normal(size=3))
    runs = {"x": rng.integers(4, size=50), "y": rng.integers(3, size=50)}
    rest, prices = split_table(table, "y", runs)
    assert rest.table[:, None] + prices.table == pytest.approx(table.table)
    assert split_loss(table, "y", runs) == pytest.approx(0)


def test_prices_make_groups_agree_on_a_decision():
    groups = [Factor(("d",), np.array([3.0, 0])), Factor(("d",), np.array([0, 2.0]))]
    assert sum(part.table for part in split_maximum(groups, ["d"], {})) == pytest.approx(3)


@needs_shared
@pytest.mark.parametrize(
    ("name", "value"), [("FH-POMDP/pomdp2-2_2_2_2_3", 4.582616834), ("RAND/rand-c20d2o1-01", 115.68655)]
)
def test_sufficient_information_gives_the_authors_relaxed_value(name, value):
    diagram = plain_of(load(SHARED / "multistage" / f"{name}.uai"))
    assert diagram.offset + schedule(with_sufficient_information(diagram)).run()[0] == pytest.approx(value)


@needs_shared
def test_jgdid_passes_the_authors_program():
    diagram = plain_of(load(SHARED / "multistage" / "FH-POMDP" / "pomdp1-4_2_2_2_3.uai"))
    assert 4.0068 < diagram.offset + lowest(jgdid, diagram, 1, 600) < 4.8445


@needs_shared
def test_a_shared_budget_of_actions_is_priced_and_not_dropped():
    """Ten reboots a step, of which one is allowed. The MEU is 27.351, and ignoring the limit gives 29 or more."""
    diagram = plain_of(load(SHARED / "multistage" / "SysAdmin-MDP" / "sysadmin_inst_mdp_1_s=10_t=3.uai"))
    rng = np.random.default_rng(0)
    runs = {name: (rng.random(500) < 0.9).astype(int) for name in diagram.network.sizes}
    assert 27.35 < diagram.offset + Relaxation(diagram, runs, 2**10, Hiding.NEAREST).value() < 28.6


@needs_shared
def test_actions_that_the_policy_never_takes_do_not_spoil_the_prices():
    """The best policy is worth 29.04 or more."""
    model = load(SHARED / "multistage" / "BN" / "ID_from_BN_14w42d6.uai")
    always_first = {name: Rule(name, (), np.zeros((), int)) for name in model.decisions}
    diagram = plain_of(model)
    runs = guiding_runs(diagram, Policy(situate(model), always_first), 0)
    assert 29.04 < diagram.offset + Relaxation(diagram, runs, 2**17, Hiding.NARROWEST).value() < 31
