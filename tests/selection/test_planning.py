import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests import oracle
from tests.selection.cases import all_sets, mixed, naive, priced
from tests.support import case_model, guessing_game, random_diagram
from voi_core.errors import QuestionError
from voi_core.selection.adaptive import tables
from voi_core.selection.planning import plan
from voi_core.value.question import ask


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
    names, p, u = oracle.joint(model, {**step.readings, question.before: step.action})
    assert p.sum() == pytest.approx(step.probability)
    cost, bought = question.cost(step.readings), len(question.fresh(step.readings))
    return np.array([(p * u).sum() - p.sum() * (oracle.meu(model) + cost), p.sum() * cost, p.sum() * bought])


@pytest.fixture
def no_table(monkeypatch):
    monkeypatch.setattr(tables, "MOST_CELLS", 0)


def small(seed):
    model = mixed(seed)
    return model.with_nodes(*(replace(model[name], cost=None) for name in model.sensors[3 + seed % 2 :]))


@pytest.mark.parametrize("start", range(0, 200, 50))
def test_the_plan_matches_a_plain_recursion(start):
    for seed in range(start, start + 50):
        model = small(seed)
        budget = [math.inf, 0.6 * model.cost_of(model.sensors)][seed // 2 % 2]
        found = plan(model, budget)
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
