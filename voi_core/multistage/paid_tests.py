"""Tests that are drawn as decisions, and their conversion to sensors with a cost.

Other tools model a test as a yes-or-no decision, a fee, and a result that reads "no result" when the test is skipped.
As a sensor, the same test can be compared, combined and priced with any other.
"""

from dataclasses import dataclass, replace

import numpy as np

from voi_core.arguments import check_model
from voi_core.errors import QuestionError
from voi_core.inference.factors import Factor
from voi_core.model.diagram import ROUND_OFF, Model
from voi_core.model.parts import Array, Node
from voi_core.model.references import Renaming, rebuilt


@dataclass(frozen=True)
class PaidTest:
    """`decision` buys `sensor` for `cost`, to be read ahead of the decision `before`; in state `skip` it does not."""

    decision: str
    skip: str
    sensor: str
    cost: float
    before: str


def paid_tests(model: Model) -> list[PaidTest]:
    """The tests that can become sensors with no loss.

    The model's MEU is then the converted model's, plus the sensor's net value if that is above 0.
    """
    check_model(model)
    found = (_recognised(model, decision) for decision in model.decisions)
    return [test for test in found if isinstance(test, PaidTest)]


def as_sensor(model: Model, decision: str) -> Model:
    """The model with this test decision, and its fee, turned into a sensor with a cost."""
    check_model(model)
    test = _recognised(model, model[decision].name)
    if isinstance(test, str):
        raise QuestionError(f"'{decision}' cannot become a sensor: {test}.")
    return _converted(model, test)


def _recognised(model: Model, decision: str) -> PaidTest | str:
    """The test that a decision stands for, or why it is none."""
    node = model[decision]
    if node.kind != "decision" or len(node.states) != 2:
        return "a test is a decision with two actions"
    children = [model[name] for name in model.children[decision]]
    results = [child for child in children if child.kind == "chance"]
    if len(results) != 1 or results[0].cost is not None:
        return "a test has one chance node as its result, with no cost of its own"
    result, readers = results[0], model.children[results[0].name]
    if not readers or any(model[name].kind != "decision" for name in readers):
        return f"its result '{result.name}' must be seen by a decision and affect nothing else"
    if model.memory == "limited" and len(readers) > 1:
        return f"with limited memory a sensor is read by one decision, but '{result.name}' is seen by several"
    if seen := [name for name in model.known_at(decision) if model.memory == "limited" or name not in model.decisions]:
        return f"it is chosen after seeing '{seen[0]}', while a sensor is bought whatever has been seen"
    rows = [_at(result, decision, action).reshape(-1, len(result.states)) for action in (0, 1)]
    silent = [action for action in (0, 1) if np.ptp(rows[action], axis=0).max() <= ROUND_OFF]
    if len(silent) != 1:
        return f"'{result.name}' must say nothing under one action and something under the other"
    skip, cost = silent[0], 0.0
    for utility in (child for child in children if child.kind == "utility"):
        fee = _at(utility, decision, skip) - _at(utility, decision, 1 - skip)
        if np.ptp(fee) > 4 * np.spacing(np.abs(utility.table).max()):
            return f"what it costs in '{utility.name}' is not a fixed fee"
        cost += float(fee.flat[np.abs(_at(utility, decision, skip)).argmin()])
    if cost < 0:
        return "running it earns money, and a cost cannot be negative"
    test = PaidTest(decision, node.states[skip], result.name, cost, min(readers, key=model.decisions.index))
    if _converted(model, test).decisions != tuple(name for name in model.decisions if name != decision):
        return "without it the other decisions would change their order"
    return test


def _at(node: Node, decision: str, action: int) -> Array:
    return Factor(node.scope, node.table).given({decision: action}).table


def _converted(model: Model, test: PaidTest) -> Model:
    """The result keeps its table for a test that is run, without the states that then cannot occur."""
    skip, result = model[test.decision].index(test.skip), model[test.sensor]
    table = _at(result, test.decision, 1 - skip)
    occurs = np.asarray(table.reshape(-1, len(result.states)).any(0))
    gone, nodes = [test.decision], []
    for node in model.nodes:
        parents = tuple(name for name in node.parents if name not in (test.decision, test.sensor))
        if node is result:
            states = tuple(state for state, kept in zip(node.states, occurs, strict=True) if kept)
            node = replace(node, states=states, parents=parents, table=table[..., occurs], cost=test.cost, counts=None)
        elif node.kind == "utility" and test.decision in node.parents:
            node = replace(node, parents=parents, table=_at(node, test.decision, skip))
            gone += [] if node.table.any() else [node.name]
        elif parents != node.parents:
            node = replace(node, parents=parents)
        nodes.append(node)
    states_gone = [(result.name, state) for state, kept in zip(result.states, occurs, strict=True) if not kept]
    renaming = Renaming(dict.fromkeys(gone), dict.fromkeys(states_gone))
    return rebuilt(model, [node for node in nodes if node.name not in gone], renaming)
