"""Compare, Partition, Boundaries and Experiment, in a browser."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from voi_ui.samples import sample


def csv(app, name):
    with app.page.expect_download() as started:
        app.main.locator(f".st-key-csv-{name} button").click()
    return pd.read_csv(io.BytesIO(started.value.path().read_bytes()))


def drawn_sensors(app):
    """The colour of each node in the pyvis graph, once it has been drawn."""
    frame = app.main.locator("iframe").content_frame
    expect(frame.locator("canvas")).to_be_visible()
    return frame.locator("body").evaluate("() => Object.fromEntries(nodes.map(node => [node.id, node.color]))")


def test_compare_flags_the_clt_and_downloads_every_subset(app):
    app.open("compare", sample="stress", sensors=sample("stress").sensors)
    assert app.metric("VOI") == "15.76179 points"
    assert "clt is outside the certified and sampled intervals. It is 19% below the exact value." in app.text
    assert csv(app, "methods").set_index("method")["flags"].dropna().index.tolist()[-2:] == ["clt", "clt-joint"]
    subsets = csv(app, "subsets")
    assert (len(subsets), subsets["value"].max()) == (2048, pytest.approx(15.76179))


def test_two_hundred_sensors_get_intervals_while_exact_says_why_it_refuses(app):
    app.open("compare", sample="plant-monitoring").click("All")
    assert "These 200 sensors are worth between 20." in app.text
    assert "exact gave no answer. The exact value of these 200 sensors runs over 2.7e95 joint readings" in app.text
    assert "Of 40 of the 1.6e60 subsets" in app.text
    assert "Narrow it" in app.click("Every subset").text
    assert "Of 200 of the 1.6e60 subsets" in app.click("By size").text


def test_the_partition_gives_reasons_and_its_export_draws_offline(app, tmp_path):
    app.open("partition", sample="sensor-groups").click("All")
    colours = drawn_sensors(app)
    assert len(set(colours.values())) == 5
    assert colours["O3"] == colours["O5"] != colours["O6"]
    assert "O1 → Bloom ← O2" in app.text
    assert "They are independent" in app.choose("Second sensor", "O9").text

    (tmp_path / "graph.html").write_bytes(app.download("HTML"))
    app.page.goto((tmp_path / "graph.html").as_uri())
    expect(app.page.locator("canvas")).to_be_visible()


def test_the_visitor_picks_a_slice_of_four_states(app):
    app.open("boundaries", sample="gearbox-fault")
    legend = app.main.locator(".st-key-simplex .legend")
    expect(legend).to_contain_text("run on")
    expect(legend).not_to_contain_text("change gears")
    app.main.get_by_role("slider").press("End")
    app.wait()
    expect(legend).to_contain_text("change gears")
    expect(legend).not_to_contain_text("run on")


def test_the_experiment_answers_and_a_long_run_can_be_cancelled(app):
    assert "Over 44 sets of the stress model's sensors" in app.open("experiment").text
    assert csv(app, "stress-summary").query("method == 'clt'")["distance"].gt(0).all()
    app.click("Random diagrams", jobs=False).click("Cancel")
    assert "Cancelled" in app.text
