"""Runs the code in the README and the docs.

The `python` blocks of a page run in order in one namespace. A `text` block is what the block
before it prints. The README's `sh` blocks are run by test_install.py and by `.ci/run`.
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
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_runs_and_prints_what_the_page_shows(page, tmp_path, monkeypatch):
    if (ROOT / "notebooks" / "data").is_dir():
        shutil.copytree(ROOT / "notebooks" / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    script = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)
    printed = None
    for language, code in FENCE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(code, str(page), "exec"), vars(script))
        elif language == "text":
            assert printed is not None, "a text block must follow the code that prints it"
            assert printed.getvalue().split() == code.split()
        else:
            assert (page.name, language) == ("README.md", "sh"), "nothing would run this block"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_that_exist(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_exported_name_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in fm.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []


def test_the_readme_lists_every_page_and_example():
    listed = set(re.findall(r"\]\(([^)#]+)", PAGES[0].read_text(encoding="utf-8")))
    examples = ROOT.glob("flowmodel/examples/[a-z]*.py")
    assert {path.relative_to(ROOT).as_posix() for path in [*PAGES[1:], *examples]} - listed == set()


def test_the_readme_lists_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    table = PAGES[0].read_text(encoding="utf-8").partition("## Dependencies")[2].lower()
    cells = re.findall(r"^\| ([\w, -]+) \|", table, re.M)[1:]
    listed = {name for cell in cells for name in cell.split(", ")}
    assert listed == {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
