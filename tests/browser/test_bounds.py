from playwright.sync_api import expect


def test_a_small_diagram_is_exact_and_the_methods_race_against_it(app):
    app.open("bounds", sample="test-then-drill")
    assert (app.metric("MEU"), app.metric("Guarantee")) == ("22.5 k$", "exact")
    assert "at i-bound 3 nothing would be cut" in app.text
    for _ in range(2):
        app.main.get_by_role("slider").press("ArrowRight")
        app.wait()
    assert "nothing is cut" in app.text
    app.click("Run all methods")
    expect(app.main.locator(".legendtext", has_text="jgdid")).to_be_visible()


def test_a_wide_diagram_gets_a_live_interval_and_can_be_cancelled(app):
    app.open("bounds", sample="maintenance")
    assert "The best policy is worth between" in app.text and "Service 1" in app.text
    app.click("60 s", jobs=False)
    app.click("Run all methods", jobs=False)
    race = app.main.locator(".st-key-methods")
    expect(race.locator(".legendtext", has_text="auto")).to_be_visible()
    app.main.get_by_role("button", name="Cancel").last.click()
    expect(app.main.get_by_text("Comparing")).to_contain_text("Cancelled")
