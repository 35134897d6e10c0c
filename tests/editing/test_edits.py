from dataclasses import replace

import numpy as np
import pytest

from tests.support import guessing_game, random_diagram
from voi_core import Model, ModelError, Node, Scenario, Setting, SharedCost, TooLargeError, VoiError
from voi_core.model import edits


def cells(model, name):
    """A table keyed by labels, so that a wrong axis order cannot hide."""
    node = model[name]
    return {
        frozenset((axis, model[axis].states[i]) for axis, i in zip(node.scope, index, strict=True)): node.table[index]
        for index in np.ndindex(node.table.shape)
    }


def annotated():
    scenario = Scenario(
        "Bad day",
        settings=(Setting("S", {"H": "a", "S": "a"}, 0.6), Setting("Payoff", {"Guess": "b"}, 1)),
        costs={"S": 2, "T": 3},
        reliability={"S": 0.5},
        evidence={"T": "b"},
        sensors=("S", "T"),
    )
    model = guessing_game()
    model = model.with_nodes(replace(model["S"], counts=[[27, 3], [3, 7]]))
    return replace(model, scenarios=(scenario,), shared_costs=(SharedCost("Visit", 4, ("S", "T")),))


def test_a_changed_row_keeps_its_number_of_cases():
    model = annotated()
    edited = edits.set_table(model, "S", [[0.5, 0.5], [0.3, 0.7]])
    assert edited["S"].table.tolist() == [[0.5, 0.5], [0.3, 0.7]]
    assert edited["S"].counts.tolist() == [[15, 15], [3, 7]]
    assert model == annotated()


def test_costs_and_settings():
    model = edits.set_costs(guessing_game(), {"S": None, "H": 7})
    model = edits.set_shared_cost(edits.set_shared_cost(model, "Visit", 1, ["T"]), "Visit", 2, ["H", "T"])
    assert (model.sensors, model.cost_of(["H", "T"])) == (("H", "T"), 9.5)
    assert edits.remove_shared_cost(model, "Visit").cost_of(["H", "T"]) == 7.5
    model = edits.set_settings(model, unit="€", risk_tolerance=50, memory="limited")
    assert (model.unit, model.risk_tolerance, model.memory) == ("€", 50, "limited")


def test_add_decision_rebuilds_the_guessing_game():
    game = guessing_game()
    network = edits.set_costs(edits.delete_nodes(game, "Guess", "Payoff"), {"S": None, "T": None})
    costs = {"S": 1, "T": 0.5}
    assert (
        edits.add_decision(network, "H", ["a", "b"], 10 * np.eye(2), costs, name="Guess", utility_name="Payoff") == game
    )


def test_add_decision_finds_free_names_and_takes_several_hypotheses():
    model = edits.add_decision(
        edits.rename_node(guessing_game(), "T", "Utility"), ["H", "S"], ["go"], np.ones((2, 2, 1))
    )
    assert model["Utility 2"].parents == ("H", "S", "Decision")


def test_a_rename_reaches_arcs_shared_costs_and_scenarios():
    model = edits.rename_state(edits.rename_node(annotated(), "S", "Scan"), "H", "a", "ill")
    scenario = model.scenarios[0]
    assert scenario.settings[0] == Setting("Scan", {"H": "ill", "Scan": "a"}, 0.6)
    assert (scenario.costs, scenario.reliability, scenario.sensors) == (
        {"Scan": 2, "T": 3},
        {"Scan": 0.5},
        ("Scan", "T"),
    )
    assert model.shared_costs[0].sensors == ("Scan", "T")
    assert edits.rename_state(edits.rename_node(model, "Scan", "S"), "H", "ill", "a") == annotated()
    assert edits.rename_node(model, "H", "Health")["Payoff"].parents == ("Health", "Guess")


def test_what_is_removed_leaves_scenarios_with_a_notice():
    model = edits.delete_nodes(annotated(), "S")
    assert (model.scenarios[0].costs, model.scenarios[0].sensors, model.shared_costs[0].sensors) == (
        {"T": 3},
        ("T",),
        ("T",),
    )
    assert "'Bad day'" in model.notices[-1]
    assert edits.delete_nodes(model, "T").shared_costs == ()
    for cut in (edits.remove_arc(annotated(), "H", "S"), edits.remove_state(annotated(), "H", "a")):
        assert [setting.node for setting in cut.scenarios[0].settings] == ["Payoff"]
    assert edits.remove_state(annotated(), "T", "b").scenarios[0].evidence == {}


def test_a_removed_parent_is_averaged_out():
    model = edits.delete_nodes(annotated(), "H")
    assert model["T"].table == pytest.approx([0.5, 0.5])
    assert model["Payoff"].table.tolist() == [5, 5]
    assert model["S"].counts.tolist() == [30, 10]
    assert model["S"].table == pytest.approx([0.75, 0.25])


def test_a_removed_state_gives_its_probability_to_the_others():
    model = Model((Node("X", "chance", ("a", "b"), (), [0.5, 0.5]),))
    model = edits.add_node(model, "Y", "chance", ["p", "q", "r"], ["X"], [[0.2, 0.6, 0.2], [0, 0, 1]])
    assert edits.remove_state(model, "Y", "r")["Y"].table == pytest.approx(np.array([[0.25, 0.75], [0.5, 0.5]]))


@pytest.mark.parametrize("seed", range(25))
def test_every_number_stays_with_its_labels(seed):
    model, rng = random_diagram(seed, decisions=2), np.random.default_rng(seed)
    name = str(rng.choice(list(model.sizes)))
    shuffled = edits.reorder_states(model, name, [str(state) for state in rng.permutation(model[name].states)])
    grown = edits.add_state(model, name, "new")
    for node in model.nodes:
        if node.kind != "decision":
            assert cells(shuffled, node.name) == cells(model, node.name)
            assert cells(grown, node.name).items() >= cells(model, node.name).items()
            assert cells(edits.remove_state(grown, name, "new"), node.name) == pytest.approx(cells(model, node.name))
        if node.name not in model.ancestors([name]) and name not in node.parents:
            joined = edits.add_arc(model, name, node.name)
            assert edits.remove_arc(joined, name, node.name) == model
            for key, value in cells(joined, node.name).items() if node.kind != "decision" else ():
                assert value == cells(model, node.name)[frozenset(pair for pair in key if pair[0] != name)]


def test_a_cycle_is_refused_by_name():
    with pytest.raises(ModelError, match="cycle: T → H → T"):
        edits.add_arc(edits.add_arc(guessing_game(), "S", "T"), "T", "H")
    with pytest.raises(ModelError, match="cycle: H → H"):
        edits.add_arc(guessing_game(), "H", "H")


def test_a_table_past_the_limit_is_refused_before_it_is_built():
    states = [str(i) for i in range(1000)]
    model = Model(tuple(Node(name, "decision", states) for name in "ABCDE"))
    with pytest.raises(TooLargeError, match=r"1\.0e15"):
        edits.add_node(model, "U", "utility", parents=list("ABCDE"))
    with pytest.raises(TooLargeError, match="1,000,000,000"):
        edits.add_arc(edits.add_node(model, "U", "utility", parents=["A", "B"]), "C", "U")


@pytest.mark.parametrize(
    ("edit", "arguments", "cause"),
    [
        (edits.set_table, ("S", [[0.6, 0.6], [0.3, 0.7]]), "H = a sums to 1.2"),
        (edits.set_table, ("S", [0.5, 0.5]), "shape"),
        (edits.set_table, ("Guess", [1]), "has no table"),
        (edits.set_cost, ("Guess", 1), "only a chance node"),
        (edits.set_cost, ("S", -1), "negative"),
        (edits.set_costs, (["S"],), "keyed by node"),
        (edits.remove_shared_cost, ("Visit",), "no shared cost 'Visit'"),
        (edits.add_node, ("S",), "already a node"),
        (edits.add_node, ("X", "chance", "ab"), "list of names"),
        (edits.add_node, ("X", "oval"), "kind"),
        (edits.add_decision, ("h", ["go"], [[1], [2]]), "Did you mean 'H'"),
        (edits.add_decision, ("H", ["go", "stay"], [1, 2]), "must be 2 × 2"),
        (edits.rename_node, ("S", "T"), "already a node"),
        (edits.rename_node, ("S", " "), "empty"),
        (edits.delete_nodes, ("X",), "no node 'X'"),
        (edits.add_arc, ("H", "S"), "already an arc"),
        (edits.add_arc, ("Payoff", "S"), "utility"),
        (edits.remove_arc, ("S", "T"), "no arc"),
        (edits.add_state, ("H", "a"), "listed twice"),
        (edits.rename_state, ("H", "a", "b"), "listed twice"),
        (edits.reorder_states, ("H", ["a", "a"]), "once"),
        (edits.remove_state, ("H", "c"), "no state 'c'"),
    ],
)
def test_a_wrong_edit_names_its_cause(edit, arguments, cause):
    with pytest.raises(VoiError, match=cause):
        edit(guessing_game(), *arguments)
