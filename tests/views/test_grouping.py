"""The partition's reasons, its savings and its graph."""

import re
from dataclasses import replace
from itertools import combinations

from tests.support import case_model
from tests.views.test_samples import sample
from voi_core.analysis.grouping import MOST_LINKS, explain_pair, grouping
from voi_core.model import edits
from voi_core.model.parts import Node
from voi_core.value.question import ask
from voi_ui.figures.partition import sensor_graph


def test_the_work_saved_is_that_of_the_papers_example():
    found = grouping(ask(sample("sensor-groups")), None)
    assert (found.joint_readings, max(found.readings), found.grouped_readings) == (4**9, 4**3, 104)
    assert {link.sensors for link in found.links} == {pair for group in found.groups for pair in combinations(group, 2)}
    assert found.complete


def test_any_pair_is_explained():
    model = sample("sensor-groups")
    tied = model.with_nodes(Node("Both", "chance", ("a", "b"), ("O6", "O7"), [[[0.5, 0.5]] * 4] * 4, cost=1))
    question = ask(tied)
    groups = grouping(question, None).groups
    assert explain_pair(question, groups, "O5", "O3").path == ("O5", "Algae", "O3")
    assert "other sensors" in explain_pair(question, groups, "O6", "O7").reason
    assert "independent" in explain_pair(question, groups, "O1", "O9").reason


def test_a_huge_group_lists_some_of_its_pairs_and_leaves_no_sensor_loose():
    model = case_model("shared noise")
    model = model.with_nodes(*(replace(model["A"], name=f"A{i}", cost=0) for i in range(100)))
    found = grouping(ask(model), [f"A{i}" for i in range(100)])
    assert (len(found.links), found.complete) == (MOST_LINKS, False)
    assert len({name for link in found.links for name in link.sensors}) == 100


def test_the_graph_fetches_nothing_and_keeps_names_as_text():
    model = edits.rename_node(sample("sensor-groups"), "Algae", "</script><a href=x>")
    model = replace(model, name="</title><b>x")
    page = sensor_graph(model, grouping(ask(model), None))
    assert not re.search(r"<(script|link)[^>]*\b(src|href)=", page)
    assert "<a href=x>" not in page
    assert "<b>x" not in page
    assert page.count("</script>") == 2
