"""One server and one browser for the whole session, and a new visitor for each test."""

import os

import pytest

from tests.browser.driver import Dashboard, chromium, find_chromium, serve


@pytest.fixture(scope="session")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "Browser tests need Chromium on PATH or in VOI_CHROMIUM."
        )
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser):
    with serve() as started:
        yield started


@pytest.fixture
def app(browser, server):
    with Dashboard.visit(browser, server) as dashboard:
        yield dashboard
