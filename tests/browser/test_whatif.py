import json
from dataclasses import replace

from tests.support import case_model, guessing_game
from tests.whatif.models import MARKUP, marked_up
from voi_ui.report.rendering import make_report


def test_a_scenario_is_made_compared_saved_and_undone(app):
    app.open_model(guessing_game(), "scenarios").click("New scenario").fill("Name", "Mostly a")
    app.page.get_by_label("New value", exact=True).fill("0,95")  # Known fault: no Enter before the click.
    app.click("Add")
    assert "It changes in 1 of 1 scenario: “Mostly a”" in app.text
    (saved,) = json.loads(app.download("Download"))["scenarios"]
    assert (saved["name"], saved["settings"][0]["value"]) == ("Mostly a", 0.95)
    assert "needs one of its states and a probability" in app.fill("New value", "1.5").click("Add").text
    assert "That holds in “Mostly a” too" in app.click("Remove").text
    assert "A scenario is a named variation" in app.click("Delete").text
    assert "Mostly a" in app.click("Undo").text


def test_known_fault_the_tornado_names_parameter_range_and_rebalancing(app):
    app.open_model(guessing_game(), "sensitivity")
    assert "The net value of T is 2.5" in app.text
    assert "The net value of S and T is 1.8" in app.click("S").text
    app.click("Best set")
    assert "The net value of T is 2.5" in app.text
    app.page.get_by_text("0.4 to 0.6; 'b' takes the rest").first.wait_for()
    app.click("One parameter").fill("From", "50%").fill("To", "0,9")
    assert "As P(H = a) goes from 0.5 to 0.9, T is worth between 0 and 3" in app.text
    assert b"P(H = a),0.5,above,0.75" in app.download("CSV").replace(b"0.74999999", b"0.75")
    assert "needs an accuracy above 55%" in app.click("Good or cheap enough?").choose("Sensor", "T").text


def test_the_risk_tolerance_turns_values_into_prices(app):
    party = case_model("Where to hold the party (risk neutral)")
    app.open_model(party.with_nodes(replace(party["Detector"], cost=5)), "risk")
    assert app.metric("VOI") == "11.2"
    assert app.fill("Risk tolerance", "72.13475").metric("Buying price") == "8.818"


def test_the_report_downloads_and_draws_offline_with_names_as_text(app, tmp_path):
    data = app.open_model(marked_up(), "report").download("Download the report")
    assert data[:3000] == make_report(marked_up()).encoded()[:3000]
    (tmp_path / "report.html").write_bytes(data)
    page, requests, faults = app.page.context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.goto((tmp_path / "report.html").as_uri())
    page.wait_for_function("() => [...document.querySelectorAll('.figure')].every(f => f.querySelector('svg'))")
    assert page.locator(".figure").count() >= 8 and page.locator("main img, svg b").count() == 0
    assert page.title().startswith(MARKUP) and not faults
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    with page.expect_download() as started:
        page.get_by_text("Download as CSV").first.click()
    assert b"Gross value" in started.value.path().read_bytes()
