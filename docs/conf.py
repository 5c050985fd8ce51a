"""Sphinx's settings for the manual's site. install.md has the command that builds it."""

import inspect
import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.inspect import stringify_signature

import flowmodel

project = "flowmodel"
release = flowmodel.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
smartquotes_action = "D"  # Dashes only: quotes in a docstring are Python's.

autodoc_typehints = "none"
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"flowmodel {release}"
html_show_copyright = False
html_copy_source = False
html_search_scorer = str(Path(__file__).parent / "site" / "scorer.js")
html_static_path = ["site"]
html_css_files = ["width.css"]

# Sphinx copies linked pictures, scripts and notebooks into the site, but not a folder or a page
# from outside docs/.
NOT_IN_THE_SITE = re.compile(r"\[([^\]]+)\]\(\.\./([\w/]+(?:\.md)?)\)")


def name_what_is_not_in_the_site(app: Sphinx, page: str, source: list[str]) -> None:
    source[0] = NOT_IN_THE_SITE.sub(r"\1 (`\2` in the repository)", source[0])


def show_own_arguments(
    app: Sphinx, what: str, name: str, thing: Any, options: Any, shown: str | None, returns: Any
) -> tuple[str | None, Any]:
    """Sphinx would show a component's ``__new__``, and a default of ``...`` as Ellipsis."""
    if what == "class" and shown != "()":
        shown = stringify_signature(inspect.signature(thing), show_annotation=False)
        return re.sub(r"=(Ellipsis|<factory>)", "=...", shown), None
    return shown, returns


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-signature", show_own_arguments)
    app.connect("source-read", name_what_is_not_in_the_site)
