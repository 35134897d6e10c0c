"""Slow work shows progress, can be cancelled, and ends when nobody wants it."""

import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Dashboard, serve
from tests.support import ROOT
from tests.ui.waiting import until


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slow")
    command = (sys.executable, "-m", "tests.browser.slow_site", "--no-browser")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT))
        with serve(command=command, cwd=folder) as server:
            yield server, folder


@pytest.fixture
def app(browser, site):
    with Dashboard.visit(browser, site[0]) as app:
        app.page.goto(site[0].url)
        expect(app.main).to_contain_text("half of first")
        yield app
    until(lambda: not list(site[1].glob("* running")))  # The visitor has left.


def ask_for(app, name):
    app.page.get_by_label("Name").fill(name)
    app.page.keyboard.press("Enter")
    expect(app.main).to_contain_text(f"half of {name}")


def test_cancel_stops_the_job_and_it_can_run_again(app, site):
    assert "Waiting: Cancelled." in app.click("Cancel").text
    until(lambda: not (site[1] / "first running").exists())
    app.click("Run again", jobs=False)
    until((site[1] / "first running").exists)


def test_a_new_question_ends_the_old_job_and_an_answer_is_remembered(app, site):
    folder = site[1]
    ask_for(app, "second")
    until(lambda: not (folder / "first running").exists())
    (folder / "second may end").touch()
    expect(app.main).to_contain_text("all of second")
    (folder / "second may end").unlink()
    ask_for(app, "third")
    assert "all of second" not in app.text
    assert "all of second" in app.fill("Name", "second").text


def test_a_job_goes_on_while_the_visitor_is_on_another_page(app, site):
    app.goto("files")
    assert (site[1] / "first running").exists()
