import base64
import html
import json
import re
import shlex
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.support import case_model, guessing_game
from tests.whatif.models import MARKUP, marked_up
from voi_core import Model
from voi_ui.cli import main
from voi_ui.report import subject
from voi_ui.report.contents import OPTIONAL
from voi_ui.report.rendering import make_report
from voi_ui.report.subject import Request


def markup(page):
    """The report without its scripts."""
    return re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL)


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup(page))).split())


def downloads(page):
    links = re.findall(r'download="([^"]+)" href="data:[^,]+,([^"]+)"', page)
    return {name: base64.b64decode(data) for name, data in links}


def test_the_report_states_the_recommendation_and_what_it_rests_on():
    model = guessing_game()
    page = make_report(model).html
    text = words(page)
    for part in ("Baseline MEU 5", "Gross value 3", "Cost 0.5", "Net value 2.5", "EVPI 5", "Method: exact", "Proven"):
        assert part in text
    assert "voi report guessing-game.json" in text and "Buy T: worth 3" in text
    files = downloads(page)
    assert Model.from_dict(json.loads(files["guessing-game.json"])) == model
    assert len(files) == markup(page).count("<table>") + 1
    assert not re.search(r"""(src|href)=["'](?!data:|#)""", markup(page))


def test_the_command_in_a_report_reproduces_it(tmp_path, monkeypatch):
    model = marked_up()
    request = Request([f"=T{MARKUP}"], 0.75, evidence={"S": "a"}, without=["risk"], seed=3)
    report = make_report(model, request)
    monkeypatch.chdir(tmp_path)
    (name,) = (name for name in downloads(report.html) if name.endswith(".json"))
    (tmp_path / name).write_bytes(downloads(report.html)[name])
    for _ in range(2):
        result = CliRunner().invoke(main, shlex.split(report.command)[1:])
        assert result.exit_code == 0, result.output
    first, second = tmp_path.glob("*.html")
    undated = [
        re.sub(rb" on \d{4}-\d\d-\d\d\.", b"", data)
        for data in (report.encoded(), first.read_bytes(), second.read_bytes())
    ]
    assert len(set(undated)) == 1


def test_names_stay_text():
    page = make_report(marked_up()).html
    assert "<img src=x" not in page and "<i>" not in markup(page) and MARKUP in words(page)
    for name, data in downloads(page).items():
        assert name.endswith(".json") or not re.search(r'(^|,)"?=', data.decode("utf-8-sig"), re.MULTILINE)


@pytest.mark.parametrize(
    ("model", "finding"),
    [
        (case_model("Three places to put savings"), "Buy no sensor"),
        (case_model("Look for smoke, then call the fire brigade", risk_tolerance=5000), "certainty equivalent"),
        (guessing_game(0.99), "If one number is wrong"),
        (guessing_game().with_nodes(replace(guessing_game()["Payoff"], table=[[1, 1], [1, 1]])), "Buy no sensor"),
    ],
    ids=["no sensors", "two decisions", "nothing pays", "nothing at stake"],
)
def test_a_report_needs_no_more_than_a_decision(model, finding):
    assert finding in words(make_report(model).html)


def test_a_section_that_would_take_too_long_is_left_out_with_its_reason(monkeypatch):
    monkeypatch.setattr(subject, "SECTION_SECONDS", 0)
    report = make_report(guessing_game(), Request(without=[name for name in OPTIONAL if name != "uncertainty"]))
    assert "section on uncertainty is left out" in words(report.html) and len(report.left_out) == 1
