"""Runs the code in the README and the docs.

The `python` blocks of a page run in order in one namespace. A `text` block is what the block
before it prints. The `sh` blocks are run by test_install.py and by `.ci/run`.
"""

import contextlib
import io
import re
import shutil
import sys
import tomllib
import types
from pathlib import Path

import pytest

import flowmodel as fm

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *MANUAL]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
WITH_COMMANDS = {"README.md", "CONTRIBUTING.md", "install.md"}
SLOW = {"animation", "call-centre", "experiments", "logs", "reports", "tutorial"}


def text(page):
    return page.read_text(encoding="utf-8")


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCE.sub("", text(page)))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", text(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[pytest.mark.slow] * (page.stem in SLOW)) for page in PAGES],
    ids=lambda page: page.name,
)
def test_code_runs_and_prints_what_the_page_shows(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "notebooks" / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    script = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)
    printed = None
    for language, code in FENCE.findall(text(page)):
        if language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(code, str(page), "exec"), vars(script))
        elif language == "text":
            assert printed is not None, "a text block must follow the code that prints it"
            assert printed.getvalue().split() == code.split()
        else:
            assert language == "sh" and page.name in WITH_COMMANDS, "nothing would run this block"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for name, anchor in links(page):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_every_exported_name_is_documented():
    manual = "".join(map(text, MANUAL))
    assert [name for name in fm.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []


@pytest.mark.parametrize(
    ("page", "pattern"),
    [("README.md", "docs/*.md"), ("docs/examples.md", "flowmodel/examples/[a-z]*.py")],
)
def test_every_page_and_example_is_listed(page, pattern):
    listed = {((ROOT / page).parent / name).resolve() for name, _ in links(ROOT / page)}
    assert {path.resolve() for path in ROOT.glob(pattern)} - listed == set()


def test_the_map_of_the_code_names_every_folder():
    folders = {path.parent.name for path in ROOT.glob("flowmodel/*/**/__init__.py")}
    assert folders - set(re.findall(r"(\w+)/`", text(ROOT / "CONTRIBUTING.md"))) == set()


def test_the_page_on_installing_lists_every_dependency():
    project = tomllib.loads(text(ROOT / "pyproject.toml"))["project"]
    table = text(ROOT / "docs/install.md").partition("## Dependencies")[2].lower()
    cells = re.findall(r"^\| ([\w, -]+) \|", table, re.M)[1:]
    listed = {name for cell in cells for name in cell.split(", ")}
    assert listed == {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
