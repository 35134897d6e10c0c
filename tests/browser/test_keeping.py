"""Work survives a page switch, a refresh and a restart, and stays with its visitor."""

import json

from playwright.sync_api import expect

from tests.browser.driver import Dashboard, serve
from tests.support import guessing_game
from voi_core import save
from voi_core.model import edits
from voi_ui.workspace import Workspace


def edited_game():
    """EVPI 1, where the game as opened has 5."""
    work = Workspace(guessing_game())
    work.commit(edits.set_table(work.model, "H", [0.9, 0.1]), "prior", drafts={})
    return work


def test_the_first_screen_answers(app):
    app.open()
    assert [app.metric(label) for label in ("Best action now", "MEU", "EVPI")] == ["yes", "20 k$", "35 k$"]
    assert "Seismic is worth 12.5 k$ and costs 10 k$, so it pays" in app.text


def test_work_survives_a_page_switch_a_refresh_and_a_restart(browser):
    with serve() as server, Dashboard.visit(browser, server) as app:
        app.open_work(edited_game()).choose("Evidence", "S = b")
        assert app.metric("EVPI") == "4.375"
        assert app.goto("learn").goto("start").refresh().metric("EVPI") == "4.375"
        server.stop()
        expect(app.page.locator("[data-test-connection-state=CONNECTED]")).to_have_count(0)
        server.start()
        assert app.wait(quiet=1500).metric("EVPI") == "4.375"
        assert app.choose("Evidence", "S = a").metric("EVPI") == "0.3571"


def test_a_visitor_sees_nothing_of_another(app, browser, server):
    app.open_work(edited_game())
    with Dashboard.visit(browser, server) as other:
        assert "Guessing game" not in other.open().page.inner_text("body")


def test_unsaved_work_is_set_aside_until_downloaded_or_discarded(app):
    app.open_work(edited_game()).open(sample="stress")
    assert "Your unsaved work" in app.refresh().text
    assert app.click("Guessing game").metric("EVPI") == "1"
    assert json.loads(app.download("Download"))["nodes"][0]["table"] == [0.9, 0.1]
    assert "Your unsaved work" not in app.open(sample="stress").text
    app.open_work(edited_game()).open(sample="stress").click("Discard").click("Discard for good")
    assert "Your unsaved work" not in app.refresh().text


def test_two_tabs_do_not_overwrite_each_other(app, server):
    app.open_work(edited_game())
    second = Dashboard(app.page.context.new_page(), server).open()
    assert second.choose("Evidence", "S = a").metric("EVPI") == "0.3571"
    app.page.bring_to_front()
    assert app.choose("Evidence", "S = b").refresh().metric("EVPI") == "4.375"
    second.page.bring_to_front()
    assert second.refresh().metric("EVPI") == "0.3571"


def test_the_model_on_the_command_line_opens_once(browser, tmp_path):
    save(guessing_game(), tmp_path / "game.json")
    with serve(tmp_path / "game.json") as server, Dashboard.visit(browser, server) as app:
        assert app.open().metric("EVPI") == "5"
        assert app.open(sample="oil-wildcatter").refresh().metric("EVPI") == "35 k$"


def test_a_link_opens_a_sample_at_a_page_and_sensor_set(app):
    app.open("compare", sample="stress", sensors=["HeartRate", "PupilSize"], evidence={"BlinkRate": "high"})
    app.click("Link")
    address = app.page.get_by_test_id("stPopoverBody").locator("code").inner_text()
    assert address == f"{app.server.url}/compare?sample=stress&sensors=HeartRate,PupilSize&evidence=BlinkRate=high"
    assert "There is no node 'Pulse'" in app.open("start", sample="myopic-trap", sensors=["Pulse"]).text
    assert "User stress" in app.sidebar.inner_text()
