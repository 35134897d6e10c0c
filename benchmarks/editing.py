"""From an edit to the new VOI on screen, against a bare Streamlit page with the same grid, figures and chart.

Both pages are timed in the browser, from the Enter key to the last change in the figures and the chart. They take
turns, so that both meet the same machine.

    python -m benchmarks.editing [SAMPLE ...]
"""

import statistics
import sys

from benchmarks.bare_page import utility_sheet
from benchmarks.common import heading, row, timed
from tests.browser.driver import Dashboard, chromium, serve
from tests.browser.editing import Grid
from tests.support import random_diagram
from voi_core import value_of_information
from voi_core.model import edits, layout
from voi_ui.samples import names, sample
from voi_ui.text import amount

SAMPLES = [name for name in names() if name not in ("pig-farm", "maintenance")]
EDITS = 11
TARGET = 1.5

_WATCH = """() => {
    document.addEventListener('keydown', () => window.pressed = performance.now(), true);
    const shown = () => [...document.querySelectorAll('[data-testid=stMetricValue], .js-plotly-plot .barlayer')]
        .map(element => element.innerHTML).join();
    new MutationObserver(() => {
        const now = shown();
        if (now !== window.shown) Object.assign(window, {shown: now, changed: performance.now()});
    }).observe(document.body, {subtree: true, childList: true, characterData: true, attributes: true});
}"""


def telling_edits(model, many):
    """Edits of one utility that each show a different EVPI: the grid's row and column, the text, and that EVPI."""
    sheet = utility_sheet(model)
    table = sheet.node.table
    for place in ((r, c) for r in range(sheet.count({})) for c in range(len(sheet.columns))):
        start = float(sheet.texts(place[0])[place[1]])
        texts = [f"{start + (table.max() - table.min()) * (i + 1) / 200:.6g}" for i in range(many)]
        values = [value_of_information(sheet.typed({place: text}).model, []) for text in texts]
        shown = [amount(value.evpi, model.unit) for value in values]
        if len(set(shown)) == many:
            return [(place[0], len(sheet.down) + place[1], *edit) for edit in zip(texts, shown, strict=True)]
    raise ValueError(f"No single utility moves the EVPI of {model.name}.")


def open_utilities(app, name):
    return app.open("model", sample=name).choose("Node", utility_sheet(sample(name)).name)


def milliseconds(app, *edit):
    app.page.bring_to_front()
    Grid(app).type(*edit, wait=False)
    app.page.wait_for_function("window.changed > window.pressed")
    return app.wait(quiet=600).page.evaluate("window.changed - window.pressed")


def compare(name, ours, bare):
    open_utilities(ours, name)
    bare.page.goto(f"{bare.server.url}/?sample={name}")
    bare.page.wait_for_selector(".js-plotly-plot .barlayer", state="attached")
    bare.page.evaluate("document.body.dataset.voiKeeper = 'idle'")
    for app in (ours, bare):
        app.wait().page.evaluate(_WATCH)
    times = []
    for *edit, evpi in telling_edits(sample(name), EDITS + 1):
        times.append([milliseconds(app, *edit) for app in (ours, bare)])
        assert ours.metric("EVPI") == evpi
    mine, theirs = map(statistics.median, zip(*times[1:], strict=True))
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
    with (
        serve() as server,
        serve(command=(sys.executable, "-m", "benchmarks.bare_page")) as peer,
        chromium() as browser,
        Dashboard.visit(browser, server) as ours,
        Dashboard.visit(browser, peer) as bare,
    ):
        for name in sys.argv[1:] or SAMPLES:
            compare(name, ours, bare)


if __name__ == "__main__":
    main()
