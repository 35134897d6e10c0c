"""Each lesson runs, and what its quiz calls right is what its model does."""

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import voi_core as voi
from voi_core.value.boundaries import boundaries
from voi_ui.lessons import models
from voi_ui.lessons.course import LESSONS
from voi_ui.widgets import page_path


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_runs_at_the_ends_of_its_controls_and_marks_the_answer(name):
    app = AppTest.from_string("from voi_ui.shell import main\nmain()", default_timeout=600).run()
    app.switch_page(str(page_path("learn"))).query_params["lesson"] = name
    lesson = LESSONS[name]
    assert lesson.question in app.run().radio[0].label
    for end in ("min", "max"):
        for slider in app.slider:
            slider.set_value(int(getattr(slider, end)))
        for toggle in app.toggle:
            toggle.set_value(end == "max")
        assert not app.run().exception and not app.error and app.metric
    for choice in lesson.choices:
        assert bool(app.radio[0].set_value(choice).run().success) == (choice == lesson.right)


def test_the_test_is_worth_most_at_the_boundary():
    curve = models.value_by_prior(0.8)["VOI"]
    assert f"{curve.idxmax():.0%}" == LESSONS["value"].right
    for prior in (0.05, 0.15, 0.5, 0.75):
        value = voi.value_of_information(models.inspection(prior, 0.8), ["Test"]).value
        assert np.interp(prior, curve.index, curve) == pytest.approx(value, abs=1e-9)


def test_two_tests_are_the_fewest_with_value():
    model = models.diagnosis(0.15)
    assert str(voi.sweep(model).query("value > 0")["size"].min()) == LESSONS["myopic"].right
    assert voi.value_of_information(model, ["Protein", "Ultrasound"]).value > 0
    assert boundaries(model).thresholds["operate"][0] == pytest.approx(0.4)


def test_dear_warnings_are_never_best_yet_not_dominated():
    assert boundaries(models.beach(30)).regions[1].standing == "never best"


def test_knowing_the_algae_parts_three_sensors():
    model = models.lake(crosstalk=False)
    assert str(len(voi.partition(model, model.sensors, {"Algae": "high"}))) == LESSONS["partition"].right


def test_the_clt_error_fades_lingers_or_grows():
    tables = map(models.value_by_count, map(models.crowd, models.CROWDS))
    alike, strong, hidden = ((table["clt"] / table["exact"] - 1).abs().to_numpy() for table in tables)
    assert alike[-1] < alike[0] / 5
    assert strong[0] / 2 < strong[-1] < strong[0]
    assert hidden[-1] > 2 * hidden[0]
