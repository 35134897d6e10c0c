"""The sensors, evidence and moment that a page uses are the ones that it shows, on every page."""

from playwright.sync_api import expect


def expect_ticked(app, *sensors):
    group = app.main.get_by_test_id("stButtonGroup").first
    expect(group.locator("button[aria-pressed=true], button[aria-checked=true]")).to_have_text(list(sensors))


def test_ticks_show_at_once_and_carry_across_pages(app):
    app.open("compare", sample="gearbox-fault", sensors=["Noise", "Vibration"])
    expect_ticked(app, "Vibration", "Noise")
    app.click("None")
    for sensor in ("Borescope", "Temperature", "Noise"):
        app.main.get_by_text(sensor, exact=True).first.click()
    expect_ticked(app.wait(), "Temperature", "Noise", "Borescope")
    expect_ticked(app.goto("partition"), "Temperature", "Noise", "Borescope")
    assert "the 3 sensors" in app.text


def test_the_moment_of_reading_and_the_evidence_change_the_answer(app):
    assert app.open(sample="test-then-drill").metric("EVPI") == "32.5 k$"
    assert app.choose("Sensors are read before", "Drill").metric("EVPI") == "32.5 k$"
    assert "readings before Drill" in app.text
    app.choose("Evidence", "Test = yes").choose("Evidence", "Test = no")
    assert "Test = yes" not in app.sidebar.inner_text()
    assert app.metric("EVPI") == "35 k$"
