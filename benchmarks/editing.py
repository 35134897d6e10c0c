"""From an edit to the new VOI on screen, against a bare Streamlit page with the same grid, figures and chart.

The bare page does no inference: it shows answers worked out beforehand. Both pages are timed in the browser, from the
Enter key to the last change in the figures and the chart, taking turns so that both meet the same machine.

    python -m benchmarks.editing [SAMPLE ...]
"""

import pickle
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import heading, row, timed
from tests.browser.driver import Dashboard, chromium, serve
from tests.browser.editing import Grid
from tests.support import random_diagram
from voi_core.model import edits, layout
from voi_core.value.question import ask
from voi_ui import samples
from voi_ui.editor.results import BARS
from voi_ui.editor.sheet import Sheet, shown
from voi_ui.overview import overview

SAMPLES = ("oil-wildcatter", "stress", "gearbox-fault", "myopic-trap", "plant-monitoring", "test-then-drill")
EDITS = 7
TARGET = 1.5

BARE = """
import pickle
import pandas as pd
import streamlit as st
from voi_ui.figures.overview import sensor_bars

@st.cache_resource
def prepared(path):
    with open(path, "rb") as file:
        return pickle.load(file)

cells, cell, answers, bars = prepared(__file__ + "." + st.query_params["sample"])
st.set_page_config(layout="wide")
left, right = st.columns([8, 5])
found = answers[left.data_editor(pd.DataFrame(cells), key="grid", hide_index=True).iloc[cell]]
right.metric("VOI", max(value.value for value in found.alone))
right.metric("EVPI", found.evpi)
right.plotly_chart(sensor_bars(found.alone, "", bars), key="chart")
"""
STREAMLIT = (
    "import sys; from streamlit.web.cli import main; main(['run', *sys.argv[1:-2], '--server.port', sys.argv[-1]])"
)
PRIVATE = ("--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false")
WATCH = """() => {
    document.addEventListener('keydown', () => window.pressed = performance.now(), true);
    const shown = () => [...document.querySelectorAll('[data-testid=stMetricValue], .js-plotly-plot .barlayer')]
        .map(element => element.innerHTML).join();
    new MutationObserver(() => {
        const now = shown();
        if (now !== window.shown) Object.assign(window, {shown: now, changed: performance.now()});
    }).observe(document.body, {subtree: true, childList: true, characterData: true, attributes: true});
}"""


def prepare(name, script):
    """A utility node, a cell that moves the answer, and what to type there. Saves the bare page's answers."""
    model = samples.sample(name)
    sheet = Sheet.of(model, max(model.of_kind("utility"), key=lambda node: node.table.size).name, {})
    rows, step = sheet.rows({}, 0, 1000), np.abs(sheet.values).max() / 100
    for at in zip(rows, sheet.values.argmax(1).tolist(), strict=True):
        texts = [shown(round(sheet.values[at] + i * step, 6)) for i in range(EDITS + 2)]
        answers = {text: overview(ask(sheet.typed({at: text}).model)) for text in texts}
        if len({round(found.evpi, 6) for found in answers.values()}) == len(texts):
            break
    cell = at[0], len(sheet.down) + at[1]
    cells = sheet.labels(rows) | dict(zip(sheet.columns, zip(*map(sheet.texts, rows), strict=True), strict=True))
    Path(f"{script}.{name}").write_bytes(pickle.dumps((cells, cell, answers, BARS)))
    return sheet.name, cell, texts[1:]


def milliseconds(app, cell, text):
    Grid(app).type(*cell, text, wait=False)
    app.page.wait_for_function("window.changed > window.pressed")
    return app.wait(quiet=600).page.evaluate("window.changed - window.pressed")


def compare(name, script, ours, bare):
    node, cell, texts = prepare(name, script)
    ours.open("model", sample=name).main.get_by_label("Find a node").fill(node)
    ours.page.keyboard.press("Enter")
    bare.page.goto(f"{bare.server.url}/?sample={name}")
    bare.page.wait_for_selector(".js-plotly-plot .barlayer", state="attached")
    bare.page.evaluate("document.body.dataset.voiKeeper = 'idle'")
    for app in (ours, bare):
        app.wait().page.evaluate(WATCH)
    times = [[milliseconds(app, cell, text) for app in (ours, bare)] for text in texts][1:]
    mine, theirs = (statistics.median(side) for side in zip(*times, strict=True))
    measured = f"{mine / theirs:.2f}× ({mine:.0f} ms against {theirs:.0f} ms)"
    row(f"Edit to new VOI on screen, {name}", f"≤ {TARGET}× a bare page", measured, mine <= TARGET * theirs)


def main():
    heading()
    for size in (500, 3000):
        model = random_diagram(size, chance=size)
        for work, seconds in (
            ("Automatic layout", timed(layout.layered, model)[0]),
            ("Rename a node", timed(edits.rename_node, model, "C0", "Renamed")[0]),
        ):
            row(f"{work}, {size:,} nodes", "under 1 s", f"{1000 * seconds:.0f} ms", seconds < 1)
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "bare.py")
        script.write_text(BARE)
        with (
            serve() as server,
            serve(script, *PRIVATE, command=(sys.executable, "-c", STREAMLIT), cwd=folder) as bare_server,
            chromium() as browser,
            Dashboard.visit(browser, server) as ours,
            Dashboard.visit(browser, bare_server) as bare,
        ):
            for name in sys.argv[1:] or SAMPLES:
                compare(name, script, ours, bare)


if __name__ == "__main__":
    main()
