"""The package as a user gets it: built, installed elsewhere, and run from another folder."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLE = "python -m flowmodel.examples.two_queues"
IS_COMPILED = "python -c 'import flowmodel; print(flowmodel.compiled)'"
COMPILES = (ROOT / "flowmodel/engine/adapter.pxd").exists() and shutil.which("cc") is not None

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the commands are for a POSIX shell")


@pytest.fixture
def source(tmp_path):
    """A copy of what a build needs."""
    copy = tmp_path / "source"
    for name in ("flowmodel", ".ci"):
        shutil.copytree(ROOT / name, copy / name, ignore=lambda *_: ["__pycache__", "_built"])
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture
def shell(tmp_path):
    """Runs commands in a new environment, which borrows our dependencies to save fetching them."""
    home = tmp_path / "environment"
    venv.create(home, with_pip=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    environment = os.environ | {"PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    for name in ("PYTHONPATH", "FLOWMODEL_COMPILED"):
        environment.pop(name, None)

    def run(command, folder):
        folder.mkdir(exist_ok=True)
        done = subprocess.run(
            command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def assert_example_ran(name, printed, folder):
    assert "\nsystem " in printed
    assert list(folder.glob(f"figures/{name}*.png"))
    assert list(folder.glob(f"figures/{name}*.html"))


@pytest.mark.slow
def test_the_readmes_first_command_installs_and_runs_the_example(source, shell):
    command = re.search(r"```sh\n(.*)\n", (ROOT / "README.md").read_text(encoding="utf-8"))[1]
    assert_example_ran("vehicle_fleet", shell(command, source), source)
    assert shell(IS_COMPILED, source) == f"{COMPILES}\n"


@pytest.mark.slow
@pytest.mark.parametrize("how", ["wheel", "git", "no compiler"])
def test_an_installed_copy_runs_outside_the_checkout(how, source, shell, tmp_path):
    compiled = COMPILES and how != "no compiler"
    if how != "git":
        shell(f"{'' if compiled else 'CC=false '}pip wheel --no-deps --wheel-dir dist .", source)
        requirement = next(source.glob("dist/*.whl"))
        assert requirement.name.endswith("-none-any.whl") != compiled
    elif shutil.which("git"):
        identity = "-c user.name=test -c user.email=test@example.invalid"
        shell(f"git init -q && git add . && git {identity} commit -qm test", source)
        requirement = f"git+{source.as_uri()}"
    else:
        pytest.skip("git is not installed")
    elsewhere = tmp_path / "elsewhere"
    shell(f"pip install --no-deps --ignore-installed '{requirement}'", elsewhere)
    printed = shell(EXAMPLE, elsewhere)
    assert_example_ran("two_queues", printed, elsewhere)
    assert re.search(r"^system +46 +46 ", printed, re.M)
    installed = Path(shell("python -c 'import flowmodel; print(flowmodel.__file__)'", elsewhere))
    assert installed.is_relative_to(tmp_path / "environment")
    assert (installed.parent / "py.typed").exists()
    assert shell(IS_COMPILED, elsewhere) == f"{compiled}\n"


def test_importing_and_printing_a_run_loads_no_heavy_package():
    script = (
        "import sys, flowmodel as fm\n"
        "str(fm.Model(fm.Arrivals('a', fm.At([1])) >> fm.Exit('e')).run())\n"
        "print({'pandas', 'matplotlib', 'scipy', 'joblib', 'tqdm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).strip() == b"set()"
