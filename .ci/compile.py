"""Compiles every module of flowmodel that has a .pxd file beside it.

Each install runs this as a build hook, and goes on in plain Python if it fails. The compiled
modules stay in the clone too, in flowmodel/_built, because Python imports the clone when it is
started there. flowmodel/_extensions.py loads them. Only what has changed is compiled again.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension

ROOT = Path(__file__).resolve().parent.parent
BUILT = ROOT / "flowmodel" / "_built"
#: Each version of Python has a folder of its own.
FOLDER = BUILT / EXTENSION_SUFFIXES[0].split(".")[1]
LISTING = FOLDER / "contents.json"

#: Types come from the .pxd files alone, and a mistake raises as it does in plain Python.
DIRECTIVES = (
    "language_level=3,annotation_typing=False,nonecheck=True,boundscheck=True,"
    "auto_pickle=False,emit_code_comments=False,binding=False,optimize.unpack_method_calls=False"
)
#: -O2 takes half as long again to compile, so it is for the modules where runs spend their time.
HOT = {"activity", "adapter", "allocator", "buffer", "entity", "handover", "inlet", "line", "port"}
HOT |= {"resource", "service"}

Sources = dict[PurePosixPath, bytes]


def build(optimize: bool = True) -> list[Path]:
    """Bring the compiled modules up to date, and give the files that a wheel needs."""
    LISTING.unlink(missing_ok=True)
    sources = read_sources()
    files = {path: file_for(path, sources, optimize) for path in sources if path.suffix == ".py"}
    if not files:
        return []
    FOLDER.mkdir(parents=True, exist_ok=True)
    missing = [path for path, file in files.items() if not file.exists()]
    missing.sort(key=lambda path: -len(sources[path]))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        # Compile a copy, so that an edit during the build cannot pass for what was read.
        copy = Path(scratch)
        for path, text in sources.items():
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            (copy / path).write_bytes(text)
            for package in path.parents[:-1]:
                (copy / package / "__init__.py").touch()
        # Cython takes seconds to start, so each core has it translate a whole share.
        shares = [missing[n :: os.cpu_count() or 1] for n in range(os.cpu_count() or 1)]
        list(pool.map(lambda share: translate(copy, share), filter(None, shares)))
        list(pool.map(lambda path: compile_module(copy, path, optimize, files[path]), missing))
    for old in set(FOLDER.iterdir()) - set(files.values()):
        old.unlink()
    contents = {
        "sources": {str(path): hashlib.sha256(text).hexdigest() for path, text in sources.items()},
        "modules": {module_name(path): file.name for path, file in files.items()},
    }
    LISTING.write_text(json.dumps(contents, indent=1), encoding="utf-8")
    return [LISTING, *files.values()]


def read_sources() -> Sources:
    declarations = sorted(ROOT.glob("flowmodel/**/*.pxd"))
    paths = [path for pxd in declarations for path in (pxd, pxd.with_suffix(".py"))]
    return {
        PurePosixPath(path.relative_to(ROOT).as_posix()): path.read_bytes()
        for path in paths
        if path.exists()
    }


def module_name(path: PurePosixPath) -> str:
    return ".".join(path.with_suffix("").parts)


def flags(path: PurePosixPath, optimize: bool) -> list[str]:
    level = "-O0" if not optimize else "-O2" if path.stem in HOT else "-O1"
    # A fused multiply-add rounds differently from Python, and would change a run's times.
    return [level, "-g0", "-w", "-fno-plt", "-ffp-contract=off"] * (os.name != "nt")


def file_for(path: PurePosixPath, sources: Sources, optimize: bool) -> Path:
    """Where a compiled module goes. The name changes with anything that goes into the file."""
    used = [path.with_suffix(".pxd")]
    for pxd in used:
        # A .pxd file can cimport another only by naming it.
        words = set(re.findall(r"\w+", sources[pxd].decode()))
        used += [p for p in sources if p.suffix == ".pxd" and p.stem in words and p not in used]
    compiler = os.getenv("CC"), os.getenv("CFLAGS"), flags(path, optimize)
    tools = version("cython"), DIRECTIVES, compiler
    key = hashlib.sha256(repr([tools, path, [sources[p] for p in (path, *used)]]).encode())
    return FOLDER / f"{path.stem}-{key.hexdigest()[:16]}{Path(EXTENSION_SUFFIXES[0]).suffix}"


def translate(copy: Path, paths: list[PurePosixPath]) -> None:
    cython = [sys.executable, "-m", "cython", "--directive", DIRECTIVES, *map(str, paths)]
    subprocess.run(cython, cwd=copy, check=True)


def compile_module(copy: Path, path: PurePosixPath, optimize: bool, target: Path) -> None:
    print(f"Compiling {path}", flush=True)
    name = module_name(path)
    source = str(copy / path.with_suffix(".c"))
    extension = Extension(name, [source], extra_compile_args=flags(path, optimize))
    command = Distribution({"ext_modules": [extension]}).get_command_obj("build_ext")
    command.build_lib = command.build_temp = str(copy / "build" / name)
    command.ensure_finalized()
    command.run()
    # The scratch folder may be on another disk, and half a file must never have the final name.
    Path(shutil.move(command.get_ext_fullpath(name), target.with_suffix(".part"))).replace(target)


class CompileHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        try:
            files = build()
        except Exception as error:
            self.app.display_warning(f"flowmodel will run as plain Python. Compiling: {error}")
            return
        if files and version != "editable":
            build_data["force_include"] |= {str(f): f.relative_to(ROOT).as_posix() for f in files}
            build_data |= {"pure_python": False, "infer_tag": True}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="compile sooner, to slower code")
    parser.add_argument("--clean", action="store_true", help="remove all that was compiled")
    arguments = parser.parse_args()
    if not arguments.clean:
        build(optimize=not arguments.quick)
    elif BUILT.exists():
        shutil.rmtree(BUILT)
