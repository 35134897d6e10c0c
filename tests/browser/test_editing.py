"""The grids, in a browser. In the guessing game VOI(S) is 3, VOI(T) is 3 and VOI(S, T) is 3.3."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.editing import Canvas, Grid, begin_hepar_decision
from tests.support import guessing_game, needs_shared
from voi_core import Model
from voi_core.model import edits
from voi_ui.widgets import FIRST_SENSORS


def table(app, name):
    return Model.from_dict(json.loads(app.download("Download")))[name].table.tolist()


def test_edits_to_a_cpt_and_a_utility_reach_compare(app):
    grid = Grid(app.open_model(guessing_game(), "model"))
    grid.type(0, 1, "1")
    grid.type(0, 2, "0")
    Canvas(app).click("Payoff")
    grid.type(1, 2, "20")
    # Guess a only when both read a: 0.5 * 0.8 * 10 + 0.5 * 0.94 * 20 = 13.4, against 10 for always guessing b.
    assert app.metric("VOI") == "3.4"
    assert app.goto("compare").metric("VOI") == "3.4"


@needs_shared
def test_hepar_ii_gets_a_decision_and_is_compared(app):
    case = begin_hepar_decision(app)
    assert app.click("Add the decision").metric("EVPI") == "9.585"
    assert list(Model.from_dict(json.loads(app.download("Download"))).sensors) == case["sensors"]

    app.goto("compare", jobs=False)
    for sensor in case["sensors"][FIRST_SENSORS:11]:
        app.click(sensor, jobs=False)
    assert app.wait().metric("VOI") == "2.289019"
    assert "all 2,048 subsets" in app.text
    assert "11 sensors" in app.goto("partition").text
    assert app.goto("boundaries").main.get_by_test_id("stPlotlyChart").count() >= 2


def test_known_fault_no_edit_is_dropped_or_lost_while_being_typed(app):
    grid = Grid(app.open_model(guessing_game(), "model"))
    Canvas(app).click("Payoff")
    for row, column, text in ((0, 1, "11"), (1, 1, "-2,5"), (1, 2, "1/4")):
        grid.type(row, column, text, wait=False)
    app.wait()
    assert table(app, "Payoff") == [[11, 0], [-2.5, 0.25]]
    app.click("Undo")
    grid.expect_row(1, "b", "-2.5", "10")

    Canvas(app).click("S")
    grid.begin(0, 1, "0.85")
    app.click("Complement")
    grid.expect_row(0, "a", "0.85", "0.15")
    assert table(app, "S") == [[0.85, 0.15], [0.3, 0.7]]


def test_a_paste_with_decimal_commas_and_a_half_edited_row(app):
    grid = Grid(app.open_model(guessing_game(), "model"))
    grid.paste(0, 1, "0,875\t12,5 %\r\n0,25\t3/4\r\n")
    assert table(app, "S") == [[0.875, 0.125], [0.25, 0.75]]
    expect(app.page.get_by_text("You pasted")).to_be_hidden()
    assert app.metric("VOI") == "3.25"

    grid.type(0, 1, "0,5")
    assert "Unfinished rows in S" in app.goto("wizard").text
    app.goto("model").refresh()
    grid.expect_row(0, "a", "0,5", "0.125", "⚠ Sums to 0.625, not 1.")
    assert app.metric("VOI") == "3.25"
    app.click("Normalise")
    assert table(app, "S") == [[0.8, 0.2], [0.25, 0.75]]

    app.click("Sensors and costs")
    grid.paste(0, 2, "2,5\n0,25\ndear")
    assert "The cost of T: 'dear' is not a number" in app.text
    for row, cells in enumerate((("H", "true", "2.5"), ("S", "true", "0.25"), ("T", "true", "0.5"))):
        grid.expect_row(row, *cells)


def test_known_fault_equal_tables_do_not_share_an_editor(app):
    game = guessing_game()
    grid = Grid(app.open_model(edits.set_table(game, "S", game["T"].table), "model"))
    grid.paste(0, 1, "0.6\t0.4\t0.1")
    expect(app.page.get_by_text("You pasted 1 × 3 cells where 2 × 2 fit")).to_be_visible()
    Canvas(app).click("T")
    grid.expect_row(0, "a", "0.8", "0.2")
    assert (table(app, "S")[0], table(app, "T")[0]) == ([0.6, 0.4], [0.8, 0.2])
    app.open_model(game, "model")
    grid.expect_row(0, "a", "0.9", "0.1")


def test_the_wizard_values_a_sensor_and_hands_the_model_on(app):
    app.open("wizard")
    assert "Inspection is worth $90 and costs $25, so it pays." in app.text
    app.fill("The test", "Scan").fill("What it could say", "bad; unclear; good")
    assert "Scan, row 'faulty': 'good' is blank." in app.text
    Grid(app, 2).paste(0, 1, "0,5\t0,5\t0\n0\t0,5\t0,5")
    assert "Scan is worth $70 and costs $25" in app.refresh().text
    app.click("Open this model")
    assert (app.metric("VOI"), app.metric("EVPI")) == ("$70", "$140")
    assert table(app, "Machine") == pytest.approx([0.2, 0.8])
