"""Drive the dashboard in a real browser, from tests or from a script:

with serve() as server, chromium() as browser, Dashboard.visit(browser, server) as app:
    app.open("compare", sample="stress")
    app.screenshot("compare.png")
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect, sync_playwright

from voi_ui.workspace import Workspace

PATIENCE = 120_000
"""Milliseconds before a wait fails: long enough for a busy machine."""
expect.set_options(timeout=PATIENCE / 4)

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_IDLE = """([jobs, quiet]) => {
    const app = document.querySelector('[data-test-script-state=notRunning][data-test-connection-state=CONNECTED]');
    const busy = '[data-stale=true], [data-testid=stSkeleton]' + (jobs ? ', [class*=st-key-cancel-]' : '');
    const ready = document.body.dataset.voiKeeper === 'idle' || document.querySelector('[data-testid=stException]');
    if (!app || !ready || document.querySelector(busy)) window.idleSince = null;
    else window.idleSince ??= performance.now();
    return window.idleSince && performance.now() - window.idleSince >= quiet;
}"""


def find_chromium():
    return os.environ.get("VOI_CHROMIUM") or next(filter(None, map(shutil.which, _BROWSERS)), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """The `voi` command, or another that takes `--port`, on a free loopback port."""

    def __init__(self, *arguments, command=(sys.executable, "-m", "voi_ui", "--no-browser"), cwd=None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._command, self._cwd = [*command, *map(str, arguments), "--port", str(self.port)], cwd
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=self._log, stderr=self._log, cwd=self._cwd)
        deadline = time.monotonic() + PATIENCE / 1000
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.1)
        self.stop()
        raise RuntimeError(f"The server did not start:\n{self.log}")

    def stop(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()


@contextmanager
def serve(*arguments, **options):
    server = Server(*arguments, **options)
    server.start()
    try:
        yield server
    finally:
        server.stop()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=["--disable-gpu", "--disable-quic"])


class Dashboard:
    """One tab of one visitor. `page` is Playwright's; `main` and `sidebar` are locators."""

    def __init__(self, page, server):
        self.page, self.server = page, server
        self.main, self.sidebar = page.get_by_test_id("stMain"), page.get_by_test_id("stSidebar")

    @classmethod
    @contextmanager
    def visit(cls, browser, server, *, dark=False, height=900):
        """A new visitor with empty storage. Requests for other hosts are stopped, and fail the visit."""
        context = browser.new_context(
            viewport={"width": 1280, "height": height},
            color_scheme="dark" if dark else "light",
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(PATIENCE / 2)
        outside = []
        elsewhere = re.compile(r"^https?://(?!127\.0\.0\.1[:/])")
        context.route(elsewhere, lambda route: (outside.append(route.request.url), route.abort()))
        try:
            yield cls(context.new_page(), server)
        finally:
            context.close()
        assert not outside, f"Requests left this machine: {outside}"

    def open(self, page="", **link):
        """Load a page afresh. `link` may hold `sample`, `sensors` (a list), `evidence` (a dict) and `before`."""
        if "sensors" in link:
            link["sensors"] = ",".join(link["sensors"])
        if "evidence" in link:
            link["evidence"] = [f"{node}={state}" for node, state in link["evidence"].items()]
        self.page.goto(f"{self.server.url}/{'' if page == 'start' else page}?{urlencode(link, doseq=True)}")
        return self.wait()

    def goto(self, page, *, jobs=True):
        """Switch page through the navigation, as a visitor does."""
        path = "/" if page == "start" else f"/{page}"
        self.page.locator(f"[data-testid=stSidebarNavLink][href$='{path}']").click()
        self.page.wait_for_url(lambda url: urlsplit(url).path == path)
        return self.wait(jobs=jobs)

    def refresh(self):
        self.page.reload()
        return self.wait()

    def wait(self, *, jobs=True, quiet=350):
        """Wait until the page, and its jobs, have been still for `quiet` ms. Fail if it shows an exception."""
        self.page.evaluate("window.idleSince = null")
        self.page.wait_for_function(_IDLE, arg=[jobs, quiet], polling=50, timeout=PATIENCE)
        faults = self.page.get_by_test_id("stException").all_inner_texts()
        assert not faults, "\n".join([*faults, self.server.log[-3000:]])
        return self

    def click(self, name, *, jobs=True):
        """Click the button or pill with exactly this label."""
        label = self.page.get_by_text(name, exact=True)
        self.page.locator("button:visible", has=label).first.click()
        return self.wait(jobs=jobs)

    def fill(self, label, text):
        field = self.page.get_by_label(label, exact=True).locator("visible=true").first
        field.fill(str(text))
        field.blur()
        return self.wait()

    def choose(self, label, option):
        """Pick an option of a select box or multiselect."""
        box = self.page.locator("[data-testid=stSelectbox], [data-testid=stMultiSelect]")
        field = box.filter(has=self.page.get_by_text(label, exact=True)).locator("input").first
        several = field.evaluate("input => !!input.closest('[data-testid=stMultiSelect]')")
        field.click()
        field.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        if several:
            self.page.keyboard.press("Escape")
        return self.wait()

    def upload(self, *paths):
        """Hand files to the page's first upload box."""
        self.page.locator("input[type=file]").first.set_input_files(paths)
        return self.wait(quiet=1000)

    def open_model(self, model, page="start"):
        return self.open_work(Workspace(model), page)

    def open_work(self, workspace, page="start"):
        """Open a `Workspace`, as work that the browser had kept."""
        if self.page.url == "about:blank":
            self.open()
        self.page.evaluate(_STORE, workspace.to_record())
        return self.open(page)

    def download(self, name):
        """Click a download button and return the file's bytes."""
        with self.page.expect_download() as started:
            self.click(name)
        return Path(started.value.path()).read_bytes()

    def metric(self, label):
        found = self.page.get_by_test_id("stMetric").filter(has=self.page.get_by_text(label, exact=True))
        return found.first.get_by_test_id("stMetricValue").inner_text().replace("\u2060", "")

    @property
    def text(self):
        return self.main.inner_text().replace("\u2060", "")

    def screenshot(self, path):
        """The whole page, however long."""
        size = self.page.viewport_size
        self.page.set_viewport_size(size | {"height": max(size["height"], self.main.evaluate("e => e.scrollHeight"))})
        self.wait(jobs=False).page.screenshot(path=path)
        self.page.set_viewport_size(size)


_STORE = """record => new Promise(resolve => {
    const transaction = window.voiKeeper.database.transaction('work', 'readwrite');
    const entry = {id: record.id, text: JSON.stringify(record), unsaved: record.unsaved, time: Date.now()};
    transaction.objectStore('work').put(entry);
    sessionStorage.setItem('voi-open', record.id);
    transaction.oncomplete = resolve;
})"""
