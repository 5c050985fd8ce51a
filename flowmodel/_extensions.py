"""Imports the compiled modules in place of their sources: all of them, or none.

``.ci/compile.py`` builds them into ``_built/``, with a list of the sources that they were made
from. They are used only while every source is as it was then, so old code never runs after an
edit or a pull. With ``FLOWMODEL_COMPILED=0`` in the environment they are not used at all.

The package imports this module before any other.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
import warnings
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

_PACKAGE = Path(__file__).parent


class _Finder:
    def __init__(self, files: dict[str, Path]) -> None:
        self._files = files

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, self._files[name]) if name in self._files else None


def _usable() -> dict[str, Path]:
    """The file of each compiled module, by the module's name."""
    folder = _PACKAGE / "_built" / EXTENSION_SUFFIXES[0].split(".")[1]
    listing = folder / "contents.json"
    if os.environ.get("FLOWMODEL_COMPILED") == "0" or not listing.exists():
        return {}
    contents = json.loads(listing.read_bytes())
    for name, digest in contents["sources"].items():
        source = _PACKAGE.parent / name
        if not source.exists() or hashlib.sha256(source.read_bytes()).hexdigest() != digest:
            warnings.warn(
                f"{source} has changed since flowmodel was compiled, so flowmodel runs as plain "
                'Python, which is slower. To compile it again, run "pip install ." in the clone.',
                RuntimeWarning,
                stacklevel=1,
            )
            return {}
    return {module: folder / file for module, file in contents["modules"].items()}


_files = _usable()
if _files:
    sys.meta_path.insert(0, _Finder(_files))

#: Whether the engine runs as compiled code. If not, it gives the same results, more slowly.
compiled: bool = "flowmodel.engine.adapter" in _files


def declared() -> tuple[str, ...]:
    """For ``__slots__``: the attributes that the calling class has annotated.

    Uncompiled, they are then a tenth quicker. Compiled, the .pxd file makes them C fields.
    """
    return () if compiled else tuple(sys._getframe(1).f_locals["__annotations__"])
