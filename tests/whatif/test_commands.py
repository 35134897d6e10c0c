import json

import pytest
from click.testing import CliRunner

from voi_ui.cli import main


def run(*arguments):
    result = CliRunner().invoke(main, list(arguments))
    assert result.exit_code == 0, (result.output, result.exception)
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_tornado():
    found = run("tornado", "oil-wildcatter", "--kind", "cost", "--range", "cost(Seismic)", "5", "20", "--json")
    (bar,) = found["bars"]
    assert (bar["net"]["low"], bar["net"]["high"]) == pytest.approx((7.5, -7.5))
    assert [change["at"] for change in bar["break_evens"]] == pytest.approx([12.5, 12.5])
    text = run("tornado", "oil-wildcatter", "--only", "P(Oil=dry)", "--among", "none")
    assert "'wet' and 'soaking' share the rest" in text and "the set stops paying" in text


def test_uncertainty():
    found = run("uncertainty", "oil-wildcatter", "--draws", "50", "--spread", "0", "--sample-size", "1e9", "--json")
    assert found["mean"] == pytest.approx(12.5, abs=0.01) and found["contenders"][0]["sensors"] == ["Seismic"]
    assert "In 95% of 50 draws" in run("uncertainty", "gearbox-fault", "--draws", "50", "--among", "all")


def test_scenarios():
    results = run("scenarios", "gearbox-fault", "--only", "Ageing gearbox", "--json")["results"]
    assert [result["name"] for result in results] == ["Base case", "Ageing gearbox"]
    assert "50% of the time" in run("scenarios", "gearbox-fault")


def test_risk():
    found = run("risk", "oil-wildcatter", "--risk-tolerance", "500", "--json")
    own = next(row for row in found["prices"] if row["risk_tolerance"] == 500)
    gain = found["informed"]["certainty_equivalent"] - found["without"]["certainty_equivalent"]
    assert own["price"] == pytest.approx(gain + 10) and found["neutral"] == pytest.approx(12.5)
    assert "from 20 k$ to 22.5 k$" in run("risk", "oil-wildcatter")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tornado", "oil-wildcatter", "--only", "P(Oil=damp)"], "Did you mean"),
        (["uncertainty", "oil-wildcatter", "--draws", "0"], "draws must be"),
        (["scenarios", "gearbox-fault", "--only", "Nope"], "no scenario 'Nope'"),
        (["risk", "oil-wildcatter", "--risk-tolerance", "-1"], "above 0"),
        (["report", "oil-wildcatter", "-o", "model.json"], "must end in .html"),
        (["report", "oil-wildcatter", "--evidence", "Drill=yes"], "nothing to recommend"),
    ],
)
def test_a_fault_is_one_message(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 1 and cause in result.output and not list(tmp_path.iterdir())
