import json

import pytest
from click.testing import CliRunner

from voi_ui.cli import main


def run(*arguments):
    return CliRunner().invoke(main, arguments)


def test_select_prints_the_recommendation_and_the_reasons():
    output = run("select", "myopic-trap", "--budget", "50", "--frontier", "--explain").stdout
    assert output.startswith("Buy WhiteCells and Protein: worth €285 for a cost of €50, a net gain of €235.\nProven")
    assert "Frontier" in output and "only when WhiteCells = positive and Protein = positive" in output


def test_select_as_json():
    arguments = ("--required", "Urine", "--excluded", "Ultrasound,Protein", "--max-sensors", "3", "--json")
    found = json.loads(run("select", "myopic-trap", *arguments).stdout)
    assert "Urine" in found["sensors"] and not {"Ultrasound", "Protein"} & set(found["sensors"])
    assert found["proven"] and found["net"] == pytest.approx(found["value"] - found["cost"])


def test_plan_prints_its_tree():
    assert "Read Seismic\n  none (41%): Stop: no" in run("plan", "oil-wildcatter").stdout
    found = json.loads(run("plan", "oil-wildcatter", "--json").stdout)
    assert (found["net"], found["proven"], found["tree"]["sensor"]) == (pytest.approx(2.5), True, "Seismic")
    assert [branch["action"] for branch in found["tree"]["branches"].values()] == ["no", "yes", "yes"]


def test_a_fault_is_one_message():
    result = run("plan", "oil-wildcatter", "--budget", "-1")
    assert result.exit_code and "budget must be" in result.stderr and "Traceback" not in result.output
