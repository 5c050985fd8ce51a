"""The browser in which pages are tested, and what to do without it."""

import importlib
import os
import shutil

import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


def lacking(what):
    """CI installs all that the tests need, so there a skip would hide a fault."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def required(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        return lacking(f"the module {module}, which the test extra installs")


# Playwright keeps an event loop running, which must not outlive the tests that use it.
@pytest.fixture(scope="module")
def browser():
    api = required("playwright.sync_api")
    path = os.environ.get("FLOWMODEL_CHROMIUM") or shutil.which("chromium")
    if not path:
        lacking("chromium on PATH, or a browser's path in FLOWMODEL_CHROMIUM")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)
