"""The command's start-up, and a class of 20 on one server.

python -m benchmarks.dashboard [start] [class]
"""

import subprocess
import sys
import time
from contextlib import ExitStack
from importlib.metadata import packages_distributions

import psutil
from playwright.sync_api import expect

from benchmarks.common import heading, row, timed
from benchmarks.editing import open_utilities, telling_edits
from tests.browser.driver import Dashboard, chromium, serve
from tests.browser.editing import Grid
from voi_core import value_of_information
from voi_ui import samples
from voi_ui.text import amount

REPEATS = 21
VISITORS = 20

_CLICK_AT = (
    "([key, when]) => { setTimeout(() => document.querySelector(`.st-key-${key} button`).click(), when - Date.now()) }"
)


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True).stdout


def libraries(name):
    """The other people's modules that the command imports for this sample."""
    command = f"main(['value', {name!r}], standalone_mode=False)"
    loaded = python("-c", f"import sys; from voi_ui.cli import main; {command}; print(*sys.modules)").splitlines()[-1]
    installed = packages_distributions().keys() - {"voi_core", "voi_ui"}
    public = (module for module in loaded.split() if module.count(".") < 2 and "._" not in f".{module}")
    return [
        module for module in public if module.partition(".")[0] in installed and module.replace(".", "").isidentifier()
    ]


def start_up():
    """The quickest of several runs on each side, as a start takes about as long as the machine's hiccups."""
    for name in samples.names():
        needed = libraries(name)
        commands = ("-m", "voi_ui", "value", name), ("-c", f"import {', '.join(needed)}")
        runs = []
        while len(runs) < REPEATS and sum(map(sum, runs)) < 15:
            runs.append([timed(python, *command)[0] for command in commands])
        ours, floor = map(min, zip(*runs, strict=True))
        met = ours <= 1.3 * floor and "streamlit" not in needed
        row(f"`voi value {name}`", "≤ 1.3× importing its libraries", f"{ours / floor:.2f}× ({ours:.2f} s)", met)


def wrong_answers(step, apps, expected):
    """Wait for each visitor's page to show their own EVPI, and describe those that never do."""
    wrong = []
    for i, (app, evpi) in enumerate(zip(apps, expected, strict=True), 1):
        try:
            expect(app.main.get_by_test_id("stMetric").filter(has_text="EVPI")).to_contain_text(evpi, timeout=60_000)
        except AssertionError:
            wrong.append(f"{step}: visitor {i} has {app.wait().metric('EVPI')}, not {evpi}")
    return wrong


def classroom():
    """Each visitor edits. While another keeps the server busy, all undo and redo at once, then refresh."""
    model = samples.sample("stress")
    edits = telling_edits(model, VISITORS)
    edited, original = [edit[-1] for edit in edits], [amount(value_of_information(model, []).evpi, model.unit)]
    with serve() as server, chromium() as browser, ExitStack() as stack:
        busy, *apps = (stack.enter_context(Dashboard.visit(browser, server)) for _ in range(VISITORS + 1))
        for app, (*edit, _) in zip(apps, edits, strict=True):
            Grid(open_utilities(app, "stress")).type(*edit, wait=False)
        wrong = wrong_answers("Edit", apps, edited)
        busy.page.goto(f"{server.url}/choose?sample=plant-monitoring")
        for key, expected in (("Undo", original * VISITORS), ("Redo", edited)):
            moment = 1000 * (time.time() + 3)
            for app in apps:
                app.page.evaluate(_CLICK_AT, [key, moment])
            wrong += wrong_answers(key, apps, expected)
        wrong += wrong_answers("Refresh", [app.wait().refresh() for app in apps], edited)
        wrong += ["The server logged an exception"] * ("Traceback" in server.log)
        memory = psutil.Process(server.process.pid).memory_info().rss / 1e6
        measured = "; ".join(wrong) or f"all {4 * VISITORS} answers right; server {memory:.0f} MB"
        row(f"{VISITORS} visitors at once", "nothing fails or is lost", measured, not wrong)


if __name__ == "__main__":
    parts = {"start": start_up, "class": classroom}
    heading()
    for part in sys.argv[1:] or parts:
        parts[part]()
