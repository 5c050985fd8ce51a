"""The check of a file's name, made before any work is done."""

from __future__ import annotations

import os
from pathlib import Path

from flowmodel.inputs import values


def check_path(where: str, path: object, *suffixes: str) -> None:
    if not (isinstance(path, str | os.PathLike) and Path(path).suffix.lower() in suffixes):
        shown = os.fspath(path) if isinstance(path, os.PathLike) else path
        raise values.refusal(f"{where}: path", f"a file name that ends in {suffixes[0]}", shown)
