import json

import pytest

from tests.formats.support import FILES
from voi_core.formats.files import from_bytes


@pytest.fixture
def saved(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def exported(app):
    return from_bytes(app.click("Export").download("Download .json"), "m.json")


def test_a_file_is_previewed_before_it_replaces_the_model(app, saved):
    text = (FILES / "typed.net").read_text("utf-8")
    app.open("files", sample="oil-wildcatter").upload(saved("cut.net", text[:200]))
    assert "cut.net: Line 5" in app.text
    app.upload(saved("percent.net", text.replace("(0.3 0.7)", "(30 70)")))
    assert "3 chance nodes" in app.text and "were in percent" in app.text
    assert "Oil wildcatter" in app.sidebar.inner_text()
    app.click("Open this model")
    assert exported(app)["A"].table.tolist() == [0.3, 0.7]


def test_an_export_says_what_it_leaves_out(app):
    app.open("files", sample="oil-wildcatter").click("Export")
    assert json.loads(app.download("Download .json"))["format"] == 1
    app.main.get_by_text("GeNIe (.xdsl)").click()
    assert "cannot hold the costs of 'Seismic'" in app.wait().text
    assert from_bytes(app.download("Download .xdsl"), "m.xdsl").decisions == ("Drill",)


def test_a_table_a_sensor_list_and_cases_change_the_open_model(app, saved):
    app.open("files", sample="oil-wildcatter").click("One table")
    assert app.download("Table as CSV").decode("utf-8-sig").startswith("dry,wet,soaking")
    app.upload(saved("oil.csv", "Soaking;Wet;Dry\n10 %;0,2;0,7")).click("Use this table")
    assert exported(app)["Oil"].table.tolist() == [0.7, 0.2, 0.1]

    app.click("Sensor list").upload(saved("list.csv", "name,cost,sensitivity,specificity\n<b>Sniff,2,0.9,0.8"))
    assert "which state of 'Oil'" in app.text
    app.click("dry").click("Add these sensors")
    app.click("Case data").upload(saved("cases.csv", "Oil,<b>Sniff\ndry,positive\ndry,\nwet,negative"))
    assert "'Oil' and '<b>Sniff' were estimated from 3 cases" in app.text
    model = exported(app.click("Use these estimates"))
    assert (model["Oil"].counts.tolist(), model["<b>Sniff"].cost) == ([3, 2, 1], 2)
