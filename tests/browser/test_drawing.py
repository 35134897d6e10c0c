"""The canvas, in a browser."""

import json

import pytest

from tests.browser.editing import Canvas, Grid
from tests.support import guessing_game, random_diagram
from voi_core import Model


def downloaded(app):
    return Model.from_dict(json.loads(app.download("Download")))


def test_a_model_is_drawn_from_nothing(app):
    canvas, grid, odd = Canvas(app.open_model(Model(()), "model")), Grid(app), "<img src=//x.test> ![](//x.test)"
    for kind, name, across, down in (
        ("Chance", "H", 0.3, 0.2),
        ("Chance", odd, 0.3, 0.8),
        ("Decision", "Guess", 0.7, 0.2),
        ("Utility", "Payoff", 0.7, 0.8),
    ):
        canvas.add(kind, name, across, down)
    canvas.press("+ Arc")
    canvas.drag(canvas.point("H"), canvas.point(odd))
    grid.paste(0, 1, "0.9\t0.1\n0.3\t0.7")
    canvas.drag(canvas.point(odd), canvas.point("H"))
    assert f"would close a cycle: {odd} → H → {odd}" in app.text
    canvas.drag(canvas.point("H"), canvas.point("Payoff"))
    canvas.click("Guess")
    canvas.click("Payoff")
    grid.paste(0, 1, "10\t0\n0\t10")
    app.click("Sensors and costs")
    grid.type(1, 2, "1")
    assert app.metric("VOI") == "3"

    canvas.press("Move")
    canvas.mouse.dblclick(*canvas.point(odd))
    canvas.name("S")
    (x, y), start = canvas.point("S"), canvas.node("S")["at"]
    canvas.drag((x, y), (x - 100, y))
    drawn = downloaded(app)
    assert (drawn["S"].parents, drawn["Payoff"].parents) == (("H",), ("H", "Guess"))
    assert drawn["S"].position == pytest.approx((start[0] - 100, start[1]), abs=25)


def test_known_fault_undo_keeps_tables_and_no_answer_is_stale(app):
    canvas = Canvas(app.open_model(guessing_game(), "model"))
    canvas.click("H")
    app.page.keyboard.press("Delete")
    assert app.wait().metric("VOI") == "0"
    app.click("Undo")
    assert (app.metric("VOI"), downloaded(app)) == ("3.3", guessing_game())

    canvas.press("+ Arc")
    canvas.drag(canvas.point("H"), canvas.point("Guess"))
    assert (app.metric("VOI"), "depends on H" in app.text) == ("0", True)
    assert app.goto("start").metric("MEU") == "10"

    app.goto("model")
    middle = canvas.element.evaluate(
        """root => {
            const {network, stage} = root.diagram, [a, b] = ["H", "Guess"].map(id => network.getPosition(id));
            const at = network.canvasToDOM({x: (a.x + b.x) / 2, y: (a.y + b.y) / 2});
            const box = stage.getBoundingClientRect();
            return [box.left + at.x, box.top + at.y];
        }"""
    )
    canvas.mouse.click(*middle)
    canvas.press("Delete")
    assert app.metric("VOI") == "3.3"


def test_a_click_on_a_state_sets_evidence_and_moves_the_beliefs(app):
    canvas = Canvas(app.open_model(guessing_game(), "model"))
    app.main.get_by_text("Beliefs", exact=True).click()
    app.wait()
    canvas.click("S", state=0)
    assert dict(canvas.node("H")["bars"]) == pytest.approx({"a": 0.75, "b": 0.25})
    assert "S = a" in app.sidebar.inner_text()
    canvas.click("S", state=0)
    assert dict(canvas.node("H")["bars"]) == pytest.approx({"a": 0.5, "b": 0.5})


def test_search_finds_a_node_among_500(app):
    network = Model(random_diagram(1, chance=500, decisions=0, utilities=0).nodes)
    canvas = Canvas(app.open_model(network, "model"))
    search = canvas.element.get_by_label("Find a node")
    search.fill("c437")
    search.press("Enter")
    assert "each state of C437" in app.wait().text
    assert canvas.point("C437") == pytest.approx(canvas.spot(0.5, 0.5), abs=5)
