import re

import numpy as np
import pytest

import voi_core as voi
from tests.formats.support import EVERY_FIELD, TYPED, said, workbook
from tests.support import guessing_game
from voi_core.formats.files import from_bytes
from voi_core.formats.sensor_list import add_sensors, list_template
from voi_core.formats.sheets import csv_bytes
from voi_core.formats.tables import load_table, save_table
from voi_core.model import edits

GAME = guessing_game()
BLANK = edits.set_table(edits.set_table(TYPED, "U", np.zeros((2, 3))), "C", np.full((2, 3, 2), 0.5))
CPT = (
    "A,B,c0,c1\na0,b0,0.11,0.89\na0,b1,0.12,0.88\na0,b2,0.13,0.87\na1,b0,0.21,0.79\na1,b1,0.22,0.78\na1,b2,0.23,0.77\n"
)
SEMICOLONS = CPT.replace(",", ";").replace(".", ",")


def file(text, encoding="utf-8"):
    return "t.csv", text.encode(encoding)


@pytest.mark.parametrize(
    "source",
    [
        file(CPT),
        file(CPT.upper().replace(",", " , "), "utf-8-sig"),
        file(CPT.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        file("Größe, Stand: März\n\n" + SEMICOLONS.replace("\n", "\n;;;\n") + "Quelle: Labor\n", "cp1252"),
        file("sep=;\n" + SEMICOLONS),
        file(CPT.replace("0.", "")),
        file(re.sub(r"0\.(\d+)", r"\1 %", CPT)),
        file("C,A,b2,b1,b0\nc1,a1,.77,.78,.79\nc0,a1,.23,.22,.21\nc1,a0,.87,.88,.89\nc0,a0,.13,.12,.11"),
    ],
)
def test_a_table_as_people_save_it(source):
    assert load_table(BLANK, "C", source)["C"].table == pytest.approx(TYPED["C"].table)


@pytest.mark.parametrize(
    "text",
    [
        "A,d0,d1,d2\na0,11,12,13\na1,21,22,23",
        ",a1,a0\nd2,$23,$13\nd0,$21,$11\nd1,$22,$12",
        "D,A,Payoff\nd0,a0,11\n,a1,21\nd1,a0,12\n,a1,22\nd2,a0,13\n,a1,23",
    ],
)
def test_a_utility_as_a_matrix_or_a_list(text):
    assert load_table(BLANK, "U", file(text))["U"].table.tolist() == TYPED["U"].table.tolist()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("U", 'A,d0,d1,d2\na0,11,"1,250",13\na1,21,22,23', "Cell C2: '1,250' could mean 1250 or 1.250"),
        ("U", "A;d0;d1;d2\na0;11;12;13\na1;0,5;22;1.250", "Cell D3: '1.250' could mean 1250"),
        ("U", "A,d0,d1,d2\na0,11,1,250,13\na1,21,22,23", "Cell E2: '13' is in a column with no heading"),
        ("U", "A,d0,d1,d2\na0,11,,13\na1,21,22,23", "Cell C2 is empty"),
        ("C", CPT.replace("a1,b1", "a1,b7"), "Cell B6: 'b7' is not a state of 'B'"),
        ("C", CPT.replace("a1,b1", "a1,b0"), "Row 6: 'C' already has the row for A = a1, B = b0"),
        ("C", CPT[:-16], "lacks the row for A = a1, B = b2"),
        ("C", CPT.replace("0.78", "0.87"), "A = a1, B = b1 sums to 1.09"),
        ("C", CPT.replace("c1", "other"), "needs a header row with the columns 'A', 'B', 'c0' and 'c1'"),
        ("D", CPT, "decision"),
    ],
)
def test_a_faulty_table_names_its_cell(name, text, message):
    with pytest.raises(voi.VoiError, match=message):
        load_table(TYPED, name, file(text))


def test_a_matrix_that_could_be_its_own_transpose_is_refused():
    with pytest.raises(voi.FormatError, match="Cell A1 must name the node down the side"):
        load_table(GAME, "Payoff", file(",a,b\na,1,2\nb,3,4"))


@pytest.mark.parametrize("filename", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize("name", ["Oil", "Seismic", "Profit", "Licence"])
def test_a_table_comes_back_and_nothing_else_changes(tmp_path, filename, name):
    save_table(EVERY_FIELD, name, tmp_path / filename)
    assert load_table(EVERY_FIELD, name, tmp_path / filename) == EVERY_FIELD


def test_a_workbook_fault_names_sheet_and_cell():
    nodes = [["Name", "Kind", "States", "Parents"], ["U", "utility"]]
    with pytest.raises(voi.VoiError, match="Sheet 'Tables', cell B2: '1,250'"):
        from_bytes(workbook(Nodes=nodes, Tables=[["U", "U"], [None, "1,250"]]), "m.xlsx")


@pytest.mark.parametrize(
    "text",
    [
        "name,cost,sensitivity,specificity\nS,1,0.9,0.7\nT,0.5,0.8,0.8",
        "Tests\n\nSpecificity (%);Sensor;Sensitivity (%);Cost (€)\n70;S;90;1\n80;T;80%;0,5",
        "name,cost,reading,b,a\nS,1,yes,0.3,0.9\n,,no,0.7,0.1\nT,0.5,yes,0.2,0.8\nT,,no,0.8,0.2",
    ],
)
def test_a_sensor_list_gives_the_known_values(text):
    model = add_sensors(edits.delete_nodes(GAME, "S", "T"), file(text), "H", "a")
    assert (model["S"].table.tolist(), model["T"].cost) == ([[0.9, 0.1], [0.3, 0.7]], 0.5)
    assert voi.value_of_information(model, ["S", "T"]).value == pytest.approx(3.3)


def test_a_list_on_its_own_builds_a_model_of_hundreds_of_sensors():
    rows = [["Name", "Cost", "Sensitivity", "Specificity"], *([f"S{i}", i, 0.9, 0.7] for i in range(300))]
    for name, data in (("list.csv", csv_bytes(rows)), ("list.xlsx", workbook(Sheet1=rows))):
        model = from_bytes(data, name)
        assert len(model.sensors) == 300 and said(model, "illustrative")
        assert voi.value_of_information(model, ["S7"]).value == pytest.approx(30)


def test_the_example_list_loads_and_a_second_import_updates():
    source = "t.csv", csv_bytes(list_template(TYPED["B"]))
    once = add_sensors(TYPED, source, "B", "b1")
    assert once["Quick test"].table.tolist() == [[0.3, 0.7], [0.8, 0.2], [0.3, 0.7]]
    again = add_sensors(once, source, "B", "b1")
    assert again == once and said(again, "updated")


@pytest.mark.parametrize(
    ("rows", "positive", "message"),
    [
        ("X,1,0.9,0.7", None, "which state of 'H'"),
        ("X,1,0.9,0.7\nY,1,90,0.7", "a", "Cell C3: the sensitivity 90"),
        ("X,1,0.9,0.7\nX,1,0.9,0.7", "a", "Row 3: 'X' is listed twice"),
        ("X,-1,0.9,0.7", "a", "Row 2: Node 'X': the cost cannot be negative"),
        ("Guess,1,0.9,0.7", "a", "'Guess' is in the model already"),
    ],
)
def test_a_faulty_list_names_its_row(rows, positive, message):
    with pytest.raises(voi.VoiError, match=message):
        add_sensors(GAME, file("name,cost,sensitivity,specificity\n" + rows), "H", positive)


def test_the_table_is_found_among_other_sheets_and_rows():
    rows = [["b0", "b1", "b2"], [0.5, 0.25, 0.25], ["Source: survey"]]
    notes = [["Read me"]]
    assert load_table(TYPED, "B", ("t.xlsx", workbook(Notes=notes, Data=rows)))["B"].table.tolist() == rows[1]
    with pytest.raises(voi.FormatError, match="'Old' and 'New' could each be 'B'"):
        load_table(TYPED, "B", ("t.xlsx", workbook(Old=rows, New=rows)))
    totalled = CPT.replace("c1\n", "c1\n,,share,share\n") + "Total,,1.02,4.98"
    assert load_table(BLANK, "C", file(totalled)) == load_table(BLANK, "C", file(CPT))
