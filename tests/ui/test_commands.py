import csv
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.support import guessing_game
from voi_core import save
from voi_core.model import edits
from voi_core.progress import report
from voi_ui.cli import COMMANDS, main
from voi_ui.commands import common


def voi(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def as_json(*arguments):
    return json.loads(voi(*arguments, "--json").stdout)


@pytest.fixture
def game(tmp_path):
    save(guessing_game(), tmp_path / "game.json")
    return tmp_path / "game.json"


def test_value_prints_the_librarys_fields(game):
    found = as_json("value", game, "--sensors", "S, T", "--method", "exact")
    expected = {"value": 3.3, "lower": 3.3, "upper": 3.3, "evpi": 5, "cost": 1.5, "net": 1.8}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert (found["guarantee"], found["method"]) == ("exact", "exact")


def test_compare_gives_every_method_and_the_partition(game):
    found = as_json("compare", game)
    values = {row["method"]: row["value"] for row in found["methods"]}
    assert (values["exact"], found["partition"]) == (pytest.approx(3.3), [["S"], ["T"]])
    assert values["sampled"] == pytest.approx(3.3, abs=0.02) and values["clt"] != pytest.approx(3.3)


def test_compare_flags_the_clt_and_goes_on_past_a_refusal():
    printed = voi("compare", "plant-monitoring").stdout
    assert "exact gave no answer" in printed and "outside the certified" in printed and "200 groups" in printed


def test_a_letter_that_the_output_cannot_hold_is_shown_by_its_code():
    assert "k\\u20ac" in CliRunner(charset="cp437").invoke(main, ["value", "gearbox-fault"]).stdout


def test_a_samples_name_serves_as_the_model():
    assert "12.5 k$" in voi("value", "oil-wildcatter").stdout


def test_names_may_hold_commas_and_equals_signs(tmp_path):
    model = edits.rename_state(edits.rename_node(guessing_game(), "S", "pH=7, wet"), "pH=7, wet", "a", ">=5, high")
    save(model, file := tmp_path / "odd.json")
    assert as_json("value", file, "--sensors", "pH=7, wet")["value"] == pytest.approx(3)
    assert as_json("value", file, "--sensors", '"pH=7, wet",T')["value"] == pytest.approx(3.3)
    assert as_json("value", file, "--sensors", "T", "--evidence", "pH=7, wet=>=5, high")["value"] == pytest.approx(0.5)


def test_evidence_may_be_repeated_or_listed(game):
    repeated = as_json("value", game, "--evidence", "S=a", "--evidence", "T = b")
    assert repeated["evpi"] == as_json("value", game, "--evidence", "S=a,T=b")["evpi"] == pytest.approx(30 / 7)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("value oil", "no sample 'oil'"),
        ("value missing.json", "missing.json"),
        ("value stress --sensors heartrate", "Did you mean 'HeartRate'"),
        ("value stress --evidence Stress", "Node=state"),
        ("value oil-wildcatter --evidence Oil=gas", "no state 'gas'"),
        ("value oil-wildcatter --evidence Oil=dry --evidence Oil=wet", "two states"),
        ("value stress --before Stress", "must name a decision"),
        ("value stress --time-limit -1", "time_limit"),
        ("value plant-monitoring --method exact", "200 sensors"),
        ("sweep plant-monitoring", "sizes or sample"),
        ("sweep stress --sizes few", "1,2 or 0-3"),
        ("valeu stress", "No such command 'valeu'"),
        ("missing.json --no-browser", "missing.json"),
        ("--address 0.0.0.0", "--allow-host"),
    ],
)
def test_a_fault_is_one_message(arguments, cause):
    done = voi(*arguments.split())
    assert done.exit_code != 0 and not done.stdout
    assert cause in done.stderr


def test_notices_go_to_stderr_and_leave_the_json_whole(tmp_path):
    document = guessing_game().to_dict()
    document["nodes"][0]["table"] = [0.497, 0.497]
    (tmp_path / "m.json").write_text(json.dumps(document))
    done = voi("value", tmp_path / "m.json", "--json")
    assert "rescaled" in done.stderr and json.loads(done.stdout)["value"] == pytest.approx(3.3)


def test_control_characters_in_names_do_not_reach_the_terminal(tmp_path):
    save(replace(guessing_game(), unit="\x1b[2J"), tmp_path / "m.json")
    assert "\x1b" not in CliRunner().invoke(main, ["value", str(tmp_path / "m.json")], color=True).stdout


def test_sweep_lists_every_subset(game):
    rows = as_json("sweep", game)
    assert [row["sensors"] for row in rows] == [[], ["S"], ["T"], ["S", "T"]]
    assert [row["value"] for row in rows] == pytest.approx([0, 3, 3, 3.3])
    assert voi("sweep", game, "--sizes", "1-2", "--top", 1).stdout.split()[-5:] == ["3", "0.5", "2.5", "exact", "T"]


def test_no_name_becomes_a_formula_in_a_sweeps_csv(tmp_path):
    save(edits.rename_node(guessing_game(), "S", "=1+1"), tmp_path / "m.json")
    voi("sweep", tmp_path / "m.json", "--sizes", 1, "--csv", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["sensors"] for row in rows] == ["'=1+1", "T"]


def test_a_sweep_on_a_cluster_gives_the_same_values():
    distributed = pytest.importorskip("distributed")
    sweep = ("sweep", "gearbox-fault", "--sizes", 2, "--method", "sampled", "--tolerance", 0.02, "--time-limit", 600)
    options = {"n_workers": 1, "host": "127.0.0.1", "protocol": "tcp", "processes": False, "dashboard_address": None}
    with distributed.LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster:
        there = as_json(*sweep, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 1
    assert [row["value"] for row in there] == [row["value"] for row in as_json(*sweep)]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name):
    assert f"voi {name}" in voi(name, "--help").stdout


def test_a_long_job_shows_its_progress_on_a_terminal_only(capsys, monkeypatch):
    monkeypatch.setattr(common, "QUIET_SECONDS", -1)
    for terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda terminal=terminal: terminal)
        monkeypatch.setenv("TERM", "xterm")
        with common.progress_bar():
            report(0.5, "Counting [red]")
        printed = capsys.readouterr()
        assert ("Counting [red]" in printed.err, printed.out) == (terminal, "")


def test_value_imports_no_heavy_library():
    script = (
        "import sys; from voi_ui.cli import main; main(['value', 'stress'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded
    assert not {"streamlit", "pandas", "plotly", "scipy", "networkx", "rich"} & set(loaded)
