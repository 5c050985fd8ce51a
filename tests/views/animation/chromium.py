"""The browser in which pages are tested."""

import os
import shutil

import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


# Playwright keeps an event loop running, which must not outlive the tests that use it.
@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    path = os.environ.get("FLOWMODEL_CHROMIUM") or shutil.which("chromium")
    if not path:
        pytest.skip("needs chromium on PATH, or a browser's path in FLOWMODEL_CHROMIUM")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)
