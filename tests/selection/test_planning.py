import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests import oracle
from tests.selection.cases import mixed, naive, priced
from tests.support import case_model, guessing_game, random_diagram
from voi_core.errors import QuestionError
from voi_core.model.parts import SharedCost
from voi_core.progress import Deadline
from voi_core.selection.adaptive import tables
from voi_core.selection.adaptive.lookahead import Lookahead
from voi_core.selection.adaptive.sequence import sequential
from voi_core.selection.appraisal import Appraiser
from voi_core.selection.best import select_from
from voi_core.selection.consulting import consult
from voi_core.selection.market import open_market
from voi_core.selection.planning import plan
from voi_core.value.question import ask
from voi_core.value.result import Options


def _place(model, name, found):
    return model[name].index(found[name]) if name in found else slice(None)


def recursion(model, budget=math.inf, most=99, evidence=(), myopic=False):
    """The best plan's net value, by trying every next reading in turn."""
    question, risk = ask(model, evidence=dict(evidence)), model.risk_tolerance
    offered, base = question.fresh(question.on_offer), oracle.meu(model, evidence=dict(evidence))

    names, p, u = oracle.joint(model)
    worth = p * (u - base if risk is None else -np.exp((base - u) / risk))

    def at(table, found):
        return table[tuple(_place(model, n, dict(found)) for n in names)]

    @cache
    def chance(found):
        return at(p, found).sum() / math.prod(len(model[name].states) for name in model.decisions)

    def after(found, name, then):
        onward = [found | {(name, state)} for state in model[name].states]
        return sum(then(more) for more in onward if chance(more) > 0)

    def read(found):
        return [name for name, _ in found if name in offered]

    @cache
    def stop(found):
        cost = model.cost_of(read(found))
        if len(model.decisions) > 1:
            lead = oracle.meu(model, evidence=dict(found)) - base - cost
            return chance(found) * (lead if risk is None else -math.exp(-lead / risk))
        top = max(at(worth, found | {(question.before, action)}).sum() for action in model[question.before].states)
        return top - cost * chance(found) if risk is None else top * math.exp(cost / risk)

    @cache
    def best(found):
        if unseen := [name for name in question.known if name not in dict(found)]:
            return after(found, unseen[0], best)
        fitting = [n for n in offered if n not in read(found) and model.cost_of([*read(found), n]) <= budget]
        fitting = fitting if len(read(found)) < most else []
        if not myopic:
            return max([stop(found), *(after(found, name, best) for name in fitting)])
        name = max(fitting, key=lambda name: after(found, name, stop), default=None)
        return after(found, name, best) if name and after(found, name, stop) > stop(found) + 1e-12 else stop(found)

    total = best(frozenset(evidence)) / chance(frozenset(evidence))
    return total if risk is None else -risk * math.log(-total)


def walk(model, step):
    """The net value, cost and number of readings of following a tree, from the joint table. No risk aversion."""
    if step.sensor:
        assert sum(branch.probability for branch in step.branches.values()) == pytest.approx(step.probability)
        return sum(walk(model, branch) for branch in step.branches.values())
    question = ask(model)
    _, p, u = oracle.joint(model, {**step.readings, question.before: step.action})
    assert p.sum() == pytest.approx(step.probability)
    cost, bought = question.cost(step.readings), len(question.fresh(step.readings))
    return np.array([(p * u).sum() - p.sum() * (oracle.meu(model) + cost), p.sum() * cost, p.sum() * bought])


@pytest.fixture
def no_table(monkeypatch):
    monkeypatch.setattr(tables, "MOST_CELLS", 0)


def small(seed):
    model = mixed(seed)
    return model.with_nodes(*(replace(model[name], cost=None) for name in model.sensors[3 + seed % 2 :]))


def test_the_plan_matches_a_plain_recursion():
    for seed in range(200):
        model = small(seed)
        budget = [math.inf, 0.6 * model.cost_of(model.sensors)][seed // 2 % 2]
        found = plan(model, budget, time_limit=600)
        assert found.proven and found.net == pytest.approx(recursion(model, budget), abs=1e-9), seed
        assert found.net >= max(found.fixed.net, found.myopic.net) - 1e-9


@pytest.mark.parametrize("seed", range(15))
def test_looking_all_the_way_ahead_is_exact_too(seed, no_table):
    model = small(seed)
    found = plan(model, max_sensors=3, time_limit=600)
    assert found.proven and found.net == pytest.approx(recursion(model, most=3), abs=1e-9)
    assert found.myopic.net == pytest.approx(recursion(model, most=3, myopic=True), abs=1e-9)


@pytest.mark.parametrize("seed", [1, 2, 4, 5, 8, 10, 13, 14])
def test_following_the_tree_gives_the_stated_figures(seed):
    model = small(seed)
    found = plan(model)
    for course in (found, found.myopic):
        assert walk(model, course.tree) == pytest.approx([course.net, course.cost, course.readings], abs=1e-9)
    assert found.myopic.net == pytest.approx(recursion(model, myopic=True), abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_a_plan_ahead_of_several_decisions(seed):
    model = priced(random_diagram(seed, 4, 2, risk_tolerance=30.0 if seed % 2 else None), seed, high=0.05)
    found = plan(model, time_limit=600)
    assert found.proven and found.net == pytest.approx(recursion(model), abs=1e-9)


def test_the_fixed_set_gets_the_time_that_no_tree_can_use(monkeypatch):
    model, limits = priced(random_diagram(1, 4, 2), 1, high=0.05), []

    def hurried_at_first(market, options, **more):
        limits.append(options.time_limit)
        found = select_from(market, options, **more)
        return found if len(limits) > 1 else replace(found, lower=-1, proven=False)

    monkeypatch.setattr(tables, "MOST_SOLVED", 0)
    monkeypatch.setattr("voi_core.selection.planning.select_from", hurried_at_first)
    found = plan(model, time_limit=600)
    assert (found.method, found.fixed.proven) == ("fixed set", True) and limits[1] > 2 * limits[0]


def test_evidence_and_a_count_limit_the_plan():
    model = priced(naive(4, 3, 5), 0, high=0.03)
    evidence = (("S1", "s2"),)
    found = plan(model, max_sensors=2, evidence=dict(evidence))
    assert found.net == pytest.approx(recursion(model, most=2, evidence=evidence))
    assert max(len(step.readings) for step in found.tree.likeliest(1000)) == 2


@pytest.mark.parametrize("shape", [{"states": 2}, {"states": 3}, {"states": 2, "hidden": 2}])
def test_plans_that_stand_in_for_the_exact_one_are_valued_truly(shape):
    model = priced(naive(5, seed=3, **shape), 1, 0.005, 0.03, shared=True)
    market = open_market(ask(model))
    appraiser, order = Appraiser(market, Options(), Deadline(600)), np.arange(5)
    courses = [Lookahead(appraiser, appraiser.reader, order).hopeful(0.5, until=1)]
    if "hidden" not in shape:
        courses.append(sequential(appraiser, appraiser.reader, order, until=1))
    for course in courses:
        assert walk(model, course.tree) == pytest.approx([course.net, course.cost, course.readings], abs=1e-9)
        assert 0 < course.net <= plan(model).net + 1e-9


def test_a_large_market_gets_a_plan_no_worse_than_the_simple_ones():
    model = priced(naive(40, 2, 2, strength=0.3), 0, 0.001, 0.004)
    found = plan(model, time_limit=1)
    assert not found.proven and found.net >= max(found.fixed.lower - found.fixed.cost, found.myopic.net) - 1e-9


def test_known_fault_conditioning_on_what_cannot_happen():
    game = guessing_game()
    never = replace(game["S"], states=("a", "b", "c"), table=[[0.9, 0.1, 0], [0.3, 0.7, 0]], cost=0)
    found = plan(game.with_nodes(never), excluded=["T"])
    assert found.net == pytest.approx(3) and list(found.tree.branches) == ["a", "b"]


@pytest.mark.parametrize("arguments", [{"budget": 0}, {"sensors": []}, {"evidence": {"H": "b"}}])
def test_with_nothing_to_read_the_plan_is_to_act(arguments):
    found = plan(guessing_game(0.4), **arguments)
    assert (found.net, found.proven, found.tree.sensor, found.tree.action) == (0, True, None, "b")


def test_a_moment_that_no_tree_can_serve_is_refused_by_name():
    with pytest.raises(QuestionError, match="fix 'Build'"):
        plan(case_model("when to look"), before="Expand")
    with pytest.raises(QuestionError, match="limited memory"):
        plan(case_model("when to look", memory="limited"))


def test_consulting_follows_the_plan_and_pays_a_shared_cost_once():
    model = priced(naive(5, 3, 1), 4, 0.005, 0.03)
    model = replace(model, shared_costs=[SharedCost("Visit", model.cost_of(model.sensors), model.sensors)])
    budget = 0.8 * model.cost_of(model.sensors)
    for step in plan(model, budget).tree.likeliest(20):
        advice = consult(model, step.readings, budget)
        assert (advice.sensor, advice.action) == (step.sensor, step.action)
        assert advice.spent == pytest.approx(model.cost_of(step.readings))
    assert consult(guessing_game(), {"S": "a"}).belief == pytest.approx({"a": 0.75, "b": 0.25})


def test_strong_risk_aversion_does_not_make_a_wasted_reading_look_like_a_tie():
    game = replace(guessing_game(), risk_tolerance=0.1)
    model = game.with_nodes(replace(game["S"], table=np.eye(2)))
    found = plan(model)
    assert (found.tree.sensor, found.net) == ("S", pytest.approx(recursion(model)))
