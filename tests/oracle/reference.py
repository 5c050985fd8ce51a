"""Reads the reference cases, with no help from the package."""

import csv
import json
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "reference"
NAMES = sorted(f"{path.parent.name}/{path.stem}" for path in FOLDER.glob("*/*.json"))


def read_case(name):
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def read_trace(name):
    with (FOLDER / f"{name}.csv").open(newline="", encoding="utf-8") as file:
        _header, *rows = csv.reader(file)
    return [
        (float(time), component, action, int(entity), float(position) if position else None)
        for time, component, action, entity, position in rows
    ]
