"""Typing in grids and drawing on the canvas, as a visitor does it."""

import json
from contextlib import suppress

from playwright.sync_api import expect

from tests.support import SHARED


class Grid:
    """One of the page's grids. Columns count from 0 and include the row labels."""

    def __init__(self, app, index=0):
        self.app, self.keys = app, app.page.keyboard
        self.element = app.main.get_by_test_id("stDataFrame").nth(index)

    def select(self, row, column):
        """Walk to a cell with the keyboard. A busy grid can miss a key, so the walk is tried until it arrives."""
        self.element.scroll_into_view_if_needed()
        for attempt in range(1, 9):
            self.element.get_by_test_id("data-grid-canvas").focus()
            for key in ("Shift", "ControlOrMeta+Home", *["ArrowDown"] * row, *["ArrowRight"] * column):
                self.keys.press(key, delay=30 * attempt)
            self.app.page.wait_for_timeout(300)
            with suppress(AssertionError):
                expect(self._cell(row, column)).to_have_attribute("aria-selected", "true", timeout=1000 * attempt)
                return
        raise AssertionError(f"Row {row}, column {column} of the grid could not be selected.")

    def begin(self, row, column, text):
        """Type in a cell without pressing Enter."""
        self.select(row, column)
        self.keys.press("Enter")
        self.app.page.locator(".gdg-input").fill(text)

    def type(self, row, column, text, *, wait=True):
        self.begin(row, column, text)
        self.keys.press("Enter")
        expect(self.app.page.locator(".gdg-input")).to_have_count(0)
        if wait:
            self.app.wait()

    def paste(self, row, column, text):
        self.select(row, column)
        self.app.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.keys.press("ControlOrMeta+v")
        self.app.wait(quiet=700)

    def expect_row(self, row, *cells):
        for column, text in enumerate(cells):
            expect(self._cell(row, column)).to_have_text(text)

    def _cell(self, row, column):
        return self.element.get_by_test_id(f"glide-cell-{column}-{row}")


class Canvas:
    def __init__(self, app):
        self.app, self.mouse = app, app.page.mouse
        self.element = app.main.get_by_test_id("diagram")

    def point(self, node, state=None):
        """Where on the screen a node's title is, or the bar of its `state`-th state."""
        self.element.scroll_into_view_if_needed()
        return self.element.evaluate(_POINT, [node, 16 if state is None else 40 + 17 * state])

    def spot(self, across, down):
        box = self.element.locator(".stage").bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def press(self, button):
        self.element.get_by_role("button", name=button, exact=True).click()
        self.app.wait()

    def click(self, node, state=None):
        self.mouse.click(*self.point(node, state))
        self.app.wait()

    def drag(self, start, end):
        self.mouse.move(*start)
        self.mouse.down()
        self.mouse.move(*end, steps=6)
        self.mouse.up()
        self.app.wait()

    def add(self, kind, name, across, down):
        self.press(f"+ {kind}")
        self.mouse.click(*self.spot(across, down))
        self.name(name)

    def name(self, text):
        box = self.element.get_by_label("Name of the node")
        expect(box).to_be_focused()
        box.fill(text)
        box.press("Enter")
        self.app.wait()

    def node(self, name):
        """What the canvas holds for a node."""
        return self.element.evaluate("(root, name) => root.diagram.nodes.get(name)", name)


def begin_hepar_decision(app):
    """Upload Hepar II and fill in the Steatosis decision, short of adding it. Returns that case."""
    case = json.loads((SHARED / "cases" / "real-networks.json").read_text("utf-8"))[0]
    app.open().upload(SHARED / "models" / "bif" / "hepar2.bif").click("Open this model").goto("model")
    app.choose("Hypothesis", case["hypothesis"]).fill("Actions", ", ".join(case["actions"]))
    Grid(app).paste(0, 1, "\n".join("\t".join(map(str, row)) for row in case["utility"]))
    return case


_POINT = """(root, [name, down]) => {
    const {network, nodes, stage} = root.diagram, centre = network.getPosition(name);
    const at = network.canvasToDOM({x: centre.x, y: centre.y - nodes.get(name).height / 2 + down});
    const box = stage.getBoundingClientRect();
    return [box.left + at.x, box.top + at.y];
}"""
