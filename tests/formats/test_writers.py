import csv
import io
import json
import os
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import voi_core as voi
from tests.formats.support import EVERY_FIELD, FILES, TYPED
from tests.support import random_diagram
from voi_core import Model, Node, Scenario, Setting, SharedCost
from voi_core.formats.files import from_bytes, to_bytes
from voi_core.formats.sheets import csv_bytes
from voi_core.formats.tables import load_table, table_bytes
from voi_ui.cli import main

FOREIGN = ["m.xdsl", "m.net", "m.bifxml"]
AWKWARD = [
    "=1+1",
    "+",
    "-",
    "@x",
    "'=x",
    " a",
    "a ",
    "A",
    "a",
    "a,b",
    "a = b",
    '"a"',
    "1",
    "1.0",
    "TRUE",
    "<b>&",
    "é",
    "_",
]
AWKWARD += ["a\nb", "a\rb", "\x07", "_x0041_", "x005F_", "node", "50%", "a\\", "温度", "\ud800", "#N/A", "≥5", "value"]
NAMES = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=5).filter(str.strip)


def test_the_stored_format_1_file_opens_whole():
    stored = json.loads((FILES / "format-1.json").read_text("utf-8"))
    assert EVERY_FIELD.to_dict() == stored
    assert not EVERY_FIELD.notices


@pytest.mark.parametrize("name", ["m.json", "m.xlsx"])
@pytest.mark.parametrize("model", [EVERY_FIELD, random_diagram(1, decisions=2), Model(())], ids=repr)
def test_json_and_the_workbook_hold_everything(tmp_path, name, model):
    assert voi.save(model, tmp_path / name) == ()
    assert voi.load(tmp_path / name) == model


@pytest.mark.parametrize("name", FOREIGN)
@pytest.mark.parametrize("seed", range(6))
def test_other_formats_keep_tables_and_answers(name, seed):
    model = random_diagram(seed, decisions=3)
    model = replace(model, nodes=model.nodes[::-1])
    back = from_bytes(to_bytes(model, name)[0], name)
    assert back.decisions == model.decisions
    assert all(np.array_equal(back[node.name].table, node.table) for node in model.nodes)
    assert voi.solve(back).meu == pytest.approx(voi.solve(model).meu)


@pytest.mark.parametrize("name", FOREIGN)
def test_writers_keep_the_drawing_and_say_what_they_drop(name):
    data, losses = to_bytes(TYPED, name)
    back = from_bytes(data, name)
    assert (losses, back["A"].label, back.name) == ((), "Größe", "typed")
    told = " ".join(to_bytes(EVERY_FIELD, name)[1])
    for lost in ("costs of 'Seismic' and 'Core'", "shared costs", "scenarios", "counts", "unit", "risk", "memory"):
        assert lost in told


def test_pyagrum_reads_our_xmlbif_to_the_same_answers(tmp_path):
    gum = pytest.importorskip("pyagrum")
    folder = FILES.parents[2] / "sample_models"
    for model in (TYPED, voi.load(folder / "test-then-drill.json"), voi.load(folder / "stress.json")):
        voi.save(model, tmp_path / "m.bifxml")
        diagram = gum.loadID(str(tmp_path / "m.bifxml"))
        for node in model.of_kind("chance"):
            at = {axis: model[axis].states[-1] for axis in node.parents} | {node.name: node.states[0]}
            assert diagram.cpt(node.name)[at] == pytest.approx(node.table[(-1,) * len(node.parents)][0])
        engine = gum.ShaferShenoyLIMIDInference(diagram)
        engine.makeInference()
        assert engine.MEU()["mean"] == pytest.approx(voi.solve(model).meu)


def named(names):
    h, s, d, u, a, b = names
    nodes = (
        Node(h, "chance", (a, b), (), [0.25, 0.75], label=a, description=b),
        Node(s, "chance", (b, h, s), (h,), [[0.1, 0.2, 0.7], [0.5, 0.125, 0.375]], cost=1),
        Node(d, "decision", (a, u)),
        Node(u, "utility", (), (h, d), [[1, 2], [3, -4]]),
    )
    scenario = Scenario(a, b, (Setting(s, {h: a, s: b}, 0.5),), {s: 2}, {s: 0.5}, {h: b}, (s, h))
    return Model(nodes, u, unit=a, shared_costs=(SharedCost(b, 1, (s, h)),), scenarios=(scenario,))


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(NAMES, min_size=6, max_size=6, unique=True))
def test_any_name_survives_or_the_writer_says_so(names):
    model = named(names)
    for name in ("m.json", "m.xlsx"):
        assert from_bytes(to_bytes(model, name)[0], name) == model
    for name in FOREIGN:
        data, losses = to_bytes(model, name)
        back = from_bytes(data, name)
        same = [(node.name, node.states) for node in back.nodes] == [(node.name, node.states) for node in model.nodes]
        assert same != any("does not allow some names" in loss for loss in losses)
        assert back.nodes[1].table.tolist() == model.nodes[1].table.tolist()
    for node in model.nodes[1::2]:
        assert load_table(model, node.name, ("t.csv", table_bytes(model, node.name, "t.csv"))) == model


def test_no_name_becomes_a_formula():
    model = named(["=cmd|x", "+A1", "@SUM(1)", "-2+3", "=1", "\t=2"])
    for sheet in openpyxl.load_workbook(io.BytesIO(to_bytes(model, "m.xlsx")[0])):
        assert {cell.data_type for row in sheet for cell in row} <= {"s", "n"}
    data = csv_bytes([["=1", "+a", " -b", "@c", ("=d", "e"), "f", -1.5, np.float64(-2), np.nan, None]])
    cells = next(csv.reader(io.StringIO(data.decode("utf-8-sig"))))
    assert cells == ["'=1", "'+a", "' -b", "'@c", "'=d, e", "f", "-1.5", "-2.0", "", ""]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    voi.save(TYPED, tmp_path / "m.json")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(voi.FormatError, match="No space left"):
        voi.save(EVERY_FIELD, tmp_path / "m.json")
    assert [voi.load(path) for path in tmp_path.iterdir()] == [TYPED]


@pytest.mark.parametrize("path", ["absent.json", "m.docx", "m.neta", "", None, "a\0.json", "."])
def test_bad_paths_are_the_users_fault(path):
    with pytest.raises(voi.FormatError):
        voi.load(path)


def test_convert(tmp_path, monkeypatch):
    def run(*arguments):
        return CliRunner().invoke(main, ["convert", *map(str, arguments)])

    monkeypatch.chdir(tmp_path)
    assert "cannot hold the costs of" in run(FILES / "format-1.json", "m.xdsl").stderr
    assert "is also an input" in run("m.xdsl", "m.xdsl").stderr
    assert "Nothing was written" in run("m.xdsl").stdout
    assert run(FILES / "format-1.json", "oil.csv", "--export-table", "Oil").exit_code == 0
    (tmp_path / "list.csv").write_text("name,cost,sensitivity,specificity\nSniff,2,0.9,0.8\n")
    (tmp_path / "cases.csv").write_text("Oil,Sniff\nwet,positive\ndry,\n")
    listed = ["--sensor-list", "list.csv", "--hypothesis", "Oil", "--positive", "wet"]
    result = run("m.xdsl", "m.json", *listed, "--table", "Oil", "oil.csv", "--cases", "cases.csv", "--json")
    assert json.loads(result.stdout)["sensors"] == ["Sniff"]
    assert voi.load("m.json")["Sniff"].table == pytest.approx(np.array([[0.2, 0.8], [2 / 3, 1 / 3]]))
