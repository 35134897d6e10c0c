def test_the_budget_changes_the_recommendation_and_a_set_opens_in_compare(app):
    app.open("choose", sample="myopic-trap")
    assert "Buy Examination, Temperature, WhiteCells, Protein and Ultrasound" in app.text and "Proven" in app.text
    assert "each is worth nothing alone" in app.text
    app.main.get_by_role("slider").press("Home")
    app.wait().main.get_by_role("slider").press("PageUp")
    assert "Buy Examination and Temperature" in app.wait().text and app.metric("VOI") == "€52.5"
    chart = app.main.locator(".js-plotly-plot").first
    chart.locator(".scatterlayer .trace").first.locator(".point").nth(4).click(force=True)
    assert "Clicked set: WhiteCells and Protein" in app.wait().text
    app.click("Open in Compare")
    assert app.page.url.endswith("/compare") and "€285" in app.text


def test_a_consultation_ends_in_an_action(app):
    app.open("consult", sample="oil-wildcatter")
    assert "Read Seismic next" in app.text and app.metric("Best action now") == "yes"
    app.click("none")
    assert "Stop, and for Drill choose 'no'" in app.text and app.metric("Spent so far") == "10 k$"
    app.click("Start again")
    assert "Read Seismic next" in app.text
