import pytest
from streamlit.testing.v1 import AppTest

from tests.support import ROOT
from voi_core.selection.planning import plan


def visit(page, sample):
    app = AppTest.from_string("from voi_ui.shell import main\nmain()", default_timeout=300)
    app.query_params["sample"] = sample
    return app.run().switch_page(str(ROOT / "pages" / f"{page}.py")).run()


def said(app):
    assert not app.exception and not app.error
    return " ".join(element.value for element in [*app.markdown, *app.caption, *app.info]).replace("\\", "")


@pytest.mark.parametrize(
    ("sample", "view", "expected"),
    [
        ("gearbox-fault", "Other sets", "Every set is shown at its true value"),
        ("gearbox-fault", "Pairs", "Above 0 they help each other"),
        ("oil-wildcatter", "Pairs", "Pairs need at least two sensors"),
        ("test-then-drill", "Adaptive plan", "let each reading decide the next"),
        ("pig-farm", "Adaptive plan", "needs perfect memory"),
    ],
)
def test_each_view_of_choose(sample, view, expected):
    app = visit("choose", sample)
    app.session_state["choose view"] = view
    assert expected in said(app.run())


def test_the_cheapest_set_that_is_enough():
    app = visit("choose", "myopic-trap")
    app.main.selectbox[0].set_value("cheapest").run()
    assert "**Recommended set:** WhiteCells and Protein -" in said(app)


def test_a_diagram_that_must_be_bounded_gets_longer_and_no_unfounded_stop(monkeypatch):
    limits = []

    def hurried(model, budget, time_limit, **more):
        limits.append(time_limit)
        return plan(model, budget, time_limit=0, **more)

    monkeypatch.setattr("voi_core.selection.consulting.plan", hurried)
    visit("consult", "myopic-trap")
    app = visit("consult", "maintenance")
    answer = " ".join(element.proto.body for element in app.get("html"))
    assert limits == [3, 30] and "but one may" in answer and "Stop" not in answer
    assert "at most" in app.metric[-1].label
