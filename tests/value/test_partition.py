import itertools

import networkx as nx
import pytest

import voi_core as voi
from tests.support import CASES, case_model, random_diagram
from voi_core.model import edits
from voi_core.value.partitioning import hypothesis_of, links
from voi_core.value.question import ask

CHECKS = [(name, check) for name, case in CASES.items() for check in case["checks"] if "groups" in check]


@pytest.mark.parametrize(("name", "check"), CHECKS)
def test_worked_cases(name, check):
    assert voi.partition(case_model(name), check["sensors"], check.get("evidence")) == check["groups"]


@pytest.mark.parametrize("seed", range(60))
def test_links_are_the_d_connected_pairs_and_groups_their_components(seed):
    model = random_diagram(seed, chance=12, utilities=1)
    model = (
        edits.remove_arc(model, *model[model.decisions[0]].parents, model.decisions[0])
        if model[model.decisions[0]].parents
        else model
    )
    question = ask(model)
    given = set(hypothesis_of(question))
    sensors = [name for name in question.on_offer if name not in given][1:]
    graph = nx.DiGraph({name: model.children[name] for name in model.order})
    joined = nx.empty_graph(sensors)
    joined.add_edges_from(p for p in itertools.combinations(sensors, 2) if not nx.is_d_separator(graph, *p, given))
    assert {frozenset(link.sensors) for link in links(question, sensors)} == set(map(frozenset, joined.edges))
    assert set(map(frozenset, voi.partition(model, sensors))) == set(map(frozenset, nx.connected_components(joined)))


def test_a_link_keeps_its_path_and_says_why():
    (link,) = links(ask(case_model("explaining away")), ["A", "B"])
    assert link.path == ("A", "H", "Hidden", "B")
    assert "explain the other away" in link.reason


def test_what_the_decision_sees_ties_sensors_together():
    model = edits.add_arc(case_model("evidence opens a collider"), "Alarm", "Act")
    assert voi.partition(model, ["A", "B"]) == [["A", "B"]]
    assert [link.path for link in links(ask(model), ["A", "B"])] == [("A", "Alarm", "B")]
