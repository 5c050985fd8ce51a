"""Every public name is in `docs/reference/`, and its docstring explains each of its parameters.

The reference's `:members:` are the public methods. A class that it lists as `Name()` is one that
users are handed and never make, so its constructor is not explained.
"""

import inspect
import pydoc
import re
from pathlib import Path

import pytest

import flowmodel as fm

ROOT = Path(__file__).parent.parent
ENTRY = re.compile(r"^\.\. auto\w+:: (\w+)(\(\))?\n(?: +:members:((?:.+\n)+))?", re.M)
ENTRIES = [
    entry
    for page in sorted(ROOT.glob("docs/reference/*.rst"))
    for entry in ENTRY.findall(page.read_text(encoding="utf-8"))
]
HANDED = {name for name, handed, _ in ENTRIES if handed}
MEMBERS = [(name, member) for name, _, members in ENTRIES for member in re.findall(r"\w+", members)]


def explained(docstring):
    section = re.search(r"^Args:\n((?: +.*\n?)+)", docstring, re.M)
    return sorted(re.findall(r"^    \**(\w+): \S", section[1], re.M)) if section else []


def parameters(thing):
    names = inspect.signature(thing).parameters if callable(thing) else ()
    return sorted(set(names) - {"self"})


def test_the_reference_lists_each_exported_name_once():
    names = set(fm.__all__) - {"__version__", "compiled"}
    assert sorted(name for name, _, _ in ENTRIES) == sorted(names)


@pytest.mark.parametrize("name", [name for name, _, _ in ENTRIES])
def test_a_name_explains_its_parameters_and_no_others(name):
    thing = getattr(fm, name)
    # A dataclass with no docstring is given its signature as one.
    assert thing.__doc__ and not thing.__doc__.startswith(f"{name}(")
    if name not in HANDED:
        assert explained(inspect.getdoc(thing)) == parameters(thing)


@pytest.mark.parametrize(("name", "member"), MEMBERS)
def test_a_method_explains_its_parameters_and_no_others(name, member):
    thing = getattr(getattr(fm, name), member)
    assert inspect.getdoc(thing)
    assert explained(inspect.getdoc(thing)) == parameters(thing)


def test_the_reference_has_every_method_that_the_manual_calls():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    called = set(re.findall(r"[.`](\w+)\(", manual))
    classes = [getattr(fm, name) for name in HANDED - {"Trace"} | {"Model"}]
    methods = {name for kind in classes for name in called if callable(getattr(kind, name, 0))}
    assert methods and methods - {member for _, member in MEMBERS} == set()


def test_help_explains_the_arguments_of_a_queue():
    assert "patience: How long an entity waits" in pydoc.plain(pydoc.render_doc(fm.Queue))
