"""The server answers only its own machine, and users' names stay text."""

import http.client
from dataclasses import replace

import psutil
import pytest

from tests.support import guessing_game
from voi_core.model import edits
from voi_ui.shell import PAGES

NAME = "![i](/leak.png) <img src=/leak.png> <b>b</b> *e* [l](/leak) :red[r] :smile: www.a.test $x$"


def test_the_server_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.parametrize(("host", "status"), [("localhost", 101), ("rebound.test", 403)])
def test_the_host_header_is_checked(server, host, status):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    names = {"Host": f"{host}:{server.port}", "Origin": f"http://{host}:{server.port}"}
    connection.request("GET", "/_stcore/stream", headers=upgrade | names | {"Sec-WebSocket-Key": "A" * 22 + "=="})
    assert connection.getresponse().status == status
    connection.close()


def test_names_stay_text_on_every_page(app):
    model = replace(guessing_game(), name=NAME, description=NAME, unit="*u*")
    model = edits.rename_state(edits.rename_state(model, "Guess", "a", NAME), "H", "a", NAME)
    for old in ("H", "S", "Guess"):
        model = edits.rename_node(model, old, f"{old} {NAME}")
    fetched = []
    app.page.on("request", lambda request: "leak" in request.url and fetched.append(request.url))
    assert app.open_model(model).metric("Best action now") == NAME
    live = app.page.locator("a[href*=leak], a[href*='a.test'], img[src*=leak], .katex")
    faults = [page for group in PAGES.values() for page in group if app.goto(page) and live.count()]
    assert (faults, fetched) == ([], [])


def test_a_table_downloads_with_no_formula(app):
    app.open_model(edits.rename_node(guessing_game(), "S", "=1+1")).page.get_by_text("As a table").click()
    assert app.wait().download("CSV").decode("utf-8-sig").splitlines()[1].startswith("'=1+1,3")
    app.page.get_by_test_id("stDataFrame").hover()
    assert not app.page.locator("button[aria-label='Download as CSV']:visible").count()
