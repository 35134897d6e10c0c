import pytest
from streamlit.testing.v1 import AppTest

from voi_core.model import edits
from voi_ui import importing

PAGE = """
import runpy
import streamlit as st
from voi_core import Model
from voi_ui import state, widgets

if "{sample}" and state.workspace().source != "{sample}":
    state.open_sample("{sample}")
elif not "{sample}" and state.workspace().model.nodes:
    state.open_model(Model(()))
try:
    runpy.run_path(str(widgets.page_path("files")))
except widgets.NotApplicable as why:
    st.info(str(why))
"""


@pytest.mark.parametrize("sample", ["plant-monitoring", "pig-farm", ""])
def test_every_task_works_or_says_why_not(sample):
    page = AppTest.from_string(PAGE.format(sample=sample), default_timeout=120).run()
    for task in ("Export", "One table", "Sensor list", "Case data"):
        page.segmented_control[0].set_value(task).run()
        assert not page.exception and not page.error
        assert page.get("download_button") if sample or task == "Export" else "has no" in page.info[0].value


def test_an_edit_that_arrives_with_the_download_click_stays_unsaved(monkeypatch):
    buttons = []
    monkeypatch.setattr(importing, "download", lambda *_, **options: buttons.append(options))
    page = AppTest.from_string(PAGE.format(sample="oil-wildcatter"), default_timeout=120).run()
    page.segmented_control[0].set_value("Export").run()
    work, (button,) = page.session_state["desk"].current, buttons
    work.commit(edits.set_cost(work.model, "Seismic", 11), "Cost")
    button["on_click"](*button.get("args", ()))
    assert work.unsaved
