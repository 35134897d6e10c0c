import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import voi_core as voi
from tests.support import ROOT
from voi_core.multistage.bounds import METHODS
from voi_core.multistage.racing import compare_bounds, decompose
from voi_ui import intervals
from voi_ui.cli import main
from voi_ui.figures.bounds import join_graph_figure, race_figure


def sample(name):
    return voi.load(ROOT / "sample_models" / f"{name}.json")


def command(*arguments):
    return CliRunner().invoke(main, ["bound", *arguments])


def test_the_command_prints_the_answer_and_the_policy():
    said = command("test-then-drill", "--policy").stdout
    assert "worth exactly 22.5 k$" in said and "Drill: " in said


def test_ends_are_shown_rounded_outwards():
    found = replace(voi.bound(sample("test-then-drill")), lower=9.1968, upper=9.5271)
    assert intervals.ends(found, "") == ("9.196", "9.528")


def test_json_has_the_library_fields():
    found = json.loads(command("test-then-drill", "--method", "relaxation", "--json").stdout)
    assert (found["lower"], found["upper"], found["guarantee"]) == (pytest.approx(22.5), pytest.approx(55), "certified")
    assert found["trace"][-1]["upper"] == found["upper"]


def test_the_command_takes_evidence_and_refuses_in_one_message():
    assert json.loads(command("test-then-drill", "--evidence", "Test=no", "--json").stdout)["upper"] == pytest.approx(
        20
    )
    refused = command("test-then-drill", "--ibound", "0")
    assert refused.exit_code and "ibound must be" in refused.stderr and "Traceback" not in refused.output


def test_the_command_compares_every_method():
    lines = command("pig-farm", "--compare", "--time-limit", "0.3").stdout.splitlines()
    assert {line.split()[0] for line in lines[3:]} == set(METHODS)


def test_a_race_shares_one_policy_reports_as_it_goes_and_outlives_a_refusal():
    seen = []
    race = compare_bounds(sample("maintenance"), ["relaxation", "jgdid", "wmb"], 40, 600, watch=seen.append)
    assert "i-bound 40" in race.refused["jgdid"]
    assert race.bounds["wmb"].policy is race.bounds["relaxation"].policy
    assert seen[-1] == race.traces
    assert [line.name for line in race_figure(race.traces, "k€").data] == ["relaxation", "wmb"]


def test_the_join_graph_becomes_a_tree_at_the_width():
    model = sample("pig-farm")
    cut, whole = decompose(model, 1), decompose(model, decompose(model).width)
    assert max(cut.entries) == 8 < max(whole.entries) == 2 ** (cut.width + 1)
    assert len(whole.graph.edges) == len(whole.graph.scopes) - 1
    for found in (cut, whole, decompose(sample("oil-wildcatter"))):
        dots = join_graph_figure(found).data[1:]
        assert np.isfinite(np.concatenate([trace.x for trace in dots])).sum() == len(found.graph.scopes)
