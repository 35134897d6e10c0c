from dataclasses import replace

from tests.support import guessing_game
from voi_core import Node


def test_rules_tree_and_timing_then_a_test_becomes_a_sensor(app):
    app.open("policy", sample="test-then-drill")
    assert app.metric("MEU") == "22.5 k$"
    assert "At Test, choose yes" in app.text and "none · 41%" in app.text
    assert b"no result,yes,0.0,unreachable" in app.download("CSV")
    assert app.main.get_by_text("buy before Test").count()
    app.click("Turn it into a sensor")
    assert app.metric("MEU") == "20 k$" and "When to look" not in app.text
    app.click("Undo")
    assert app.metric("MEU") == "22.5 k$"


def test_the_chosen_sensors_can_be_read_first(app):
    app.open("policy", sample="oil-wildcatter")
    app.main.get_by_text("Read sensors before Drill").click()
    app.wait()
    assert (app.metric("MEU"), app.metric("After that cost")) == ("32.5 k$", "22.5 k$")


def test_a_diagram_too_wide_gets_a_readable_policy(app):
    app.open("policy", sample="maintenance")
    assert "too wide to solve exactly" in app.text
    assert app.metric("Guarantee") in ("certified", "statistical")
    assert "4. Service 4" in app.click("Service 4").text


def test_names_stay_text(app):
    game, odd = guessing_game(), "**a** <b>$x$"
    sensor = Node(odd, "chance", ("<i>", "Chance"), ["H"], game["S"].table)
    app.open_model(game.with_nodes(sensor, replace(game["Guess"], parents=[odd])), "policy")
    assert f"Depends on {odd}" in app.text and "<i> · 60%" in app.text
