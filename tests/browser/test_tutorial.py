"""The tutorial's three jobs, as a new user does them. With VOI_PICTURES set, this retakes the manual's pictures."""

import os

from tests.browser.editing import Grid, begin_hepar_decision
from tests.support import ROOT, needs_shared


def picture(app, name):
    if os.environ.get("VOI_PICTURES"):
        app.main.evaluate("main => main.scrollTo(0, 0)")
        app.page.mouse.move(0, 0)
        app.wait().page.screenshot(path=ROOT / "docs" / "images" / f"{name}.png")


def test_a_model_from_nothing_and_its_best_sensors(app):
    app.open("wizard")
    assert "Inspection is worth $90 and costs $25" in app.text
    picture(app, "wizard")
    Grid(app.click("Add another test"), 3).paste(0, 1, "70%\t30%\n5%\t95%")
    app.fill("Its cost 2", "10").click("Open this model")
    picture(app, "model")
    assert "Proven" in app.goto("choose").text


def test_a_choice_under_a_budget_and_its_report(app):
    app.open("choose", sample="stress")
    assert app.metric("Net value") == "10.87 points"
    picture(app, "choose")
    picture(app.goto("compare"), "compare")
    picture(app.goto("boundaries"), "boundaries")
    assert b"SkinConductance" in app.goto("report").fill("Budget", "2").download("Download the report")


@needs_shared
def test_tests_for_hepar_ii_under_a_budget_and_their_report(app):
    case = begin_hepar_decision(app)
    app.fill("Cost of each", "0,1").click("Add the decision")
    app.goto("report", jobs=False).fill("Budget", "0,3")
    if app.main.get_by_text("Build the report", exact=True).count():
        app.click("Build the report")
    report = app.download("Download the report").decode()
    assert all(sensor in app.text for sensor in case["best_3"]["sensors"])
    assert "2.946" in report


def test_the_myopic_trap_is_taught(app):
    assert "No sensor pays alone" in app.open(sample="myopic-trap").text
    assert app.goto("choose").metric("Net value") == "€343.6"
    assert app.goto("consult").metric("Net value of going on") == "€423.3"
    picture(app, "consult")
    picture(app.open("learn", lesson="myopic"), "learn")
