"""The build and the loading of compiled modules, on a small stand-in for the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FILES = {
    "__init__.py": "from flowmodel._extensions import compiled",
    "engine/__init__.py": "",
    "engine/adapter.py": "class Clock:\n    def __init__(self):\n        self.now = 1.0",
    "engine/adapter.pxd": "cdef class Clock:\n    cdef public double now",
    "desk.py": "def later(clock):\n    return clock.now + 1",
    "desk.pxd": "from flowmodel.engine.adapter cimport Clock\ncpdef later(Clock clock)",
}
REPORT = """
import flowmodel, flowmodel.desk as desk, flowmodel.engine.adapter as adapter
native = {not module.__file__.endswith(".py") for module in (desk, adapter)}
assert native == {flowmodel.compiled}
print(flowmodel.compiled, desk.later(adapter.Clock()))
"""
COMPILE = (".ci/compile.py", "--quick")

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")]


def python(folder, *arguments, **variables):
    environment = os.environ | {"PYTHONPATH": "", "FLOWMODEL_COMPILED": ""} | variables
    command = [sys.executable, "-B", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def report(folder, **variables):
    done = python(folder, "-c", REPORT, **variables)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), "has changed since flowmodel was compiled" in done.stderr


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    (folder / "flowmodel/engine").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / "flowmodel" / name).write_text(f"{text}\n")
    shutil.copy(ROOT / "flowmodel/_extensions.py", folder / "flowmodel")
    shutil.copytree(ROOT / ".ci", folder / ".ci")
    done = python(folder, *COMPILE)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def clone(built, tmp_path):
    return shutil.copytree(built, tmp_path / "clone")


def edit(path, old, new):
    """Keep the file's date and size, so that only its text shows the change."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_compiled_modules_run_unless_plain_python_is_asked_for(built):
    assert report(built) == ("True 2.0", False)
    assert report(built, FLOWMODEL_COMPILED="0") == ("False 2.0", False)


def test_none_raises_as_in_python(built):
    done = python(built, "-c", "from flowmodel.desk import later; later(None)")
    assert "AttributeError: 'NoneType' object has no attribute 'now'" in done.stderr


def test_after_an_edit_the_new_code_runs_and_only_it_is_compiled_again(clone):
    edit(clone / "flowmodel/desk.py", "+ 1", "+ 5")
    assert report(clone) == ("False 6.0", True)
    assert python(clone, *COMPILE).stdout == "Compiling flowmodel/desk.py\n"
    assert report(clone) == ("True 6.0", False)


def test_a_changed_declaration_reaches_the_modules_that_use_it(clone):
    edit(clone / "flowmodel/engine/adapter.pxd", "double now", "object before, now")
    assert report(clone) == ("False 2.0", True)
    python(clone, *COMPILE)
    assert report(clone) == ("True 2.0", False)


def test_one_module_that_fails_to_compile_leaves_all_plain(clone):
    edit(clone / "flowmodel/desk.pxd", "Clock clock", "Clack clock")
    assert python(clone, *COMPILE).returncode == 1
    assert report(clone) == ("False 2.0", False)


def test_cleaning_leaves_plain_python(clone):
    python(clone, ".ci/compile.py", "--clean")
    assert report(clone) == ("False 2.0", False)
