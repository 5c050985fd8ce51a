"""Remakes every picture and page in this folder: ``python figures/make.py``."""

import os
import pkgutil
import subprocess
import sys
from pathlib import Path

from PIL import Image

from flowmodel import examples
from flowmodel.examples import vehicle_fleet
from flowmodel.inputs.looks import ICONS
from flowmodel.views.animation.drawing.brush import Brush
from flowmodel.views.animation.drawing.geometry import Rect
from flowmodel.views.animation.drawing.shapes import Imprint, Label

FIGURES = Path(__file__).resolve().parent


def run_python(*arguments: str) -> None:
    """Run code as a user would, in this folder."""
    subprocess.run(
        [sys.executable, *arguments],
        cwd=FIGURES,
        env=os.environ | {"MPLBACKEND": "Agg"},
        stdout=subprocess.DEVNULL,
        check=True,
    )


def draw_icons() -> None:
    columns, cell = len(ICONS) // 2, complex(76, 60)
    size = complex(columns * cell.real, 2 * cell.imag)
    brush = Brush(Rect(size / 2, size), 1.5)
    for number, name in enumerate(ICONS):
        row, column = divmod(number, columns)
        at = complex((column + 0.5) * cell.real, row * cell.imag + 22)
        brush.stamp(Imprint(name, at, 1.5, "accent"))
        brush.paint([], [Label(name, at + 26j, cell.real)])
    Image.fromarray(brush.pixels).save(FIGURES / "icons.png")


def main() -> None:
    for example in pkgutil.iter_modules(examples.__path__):
        print(example.name)
        run_python("-m", f"{examples.__name__}.{example.name}", ".")
    print("icons.png")
    draw_icons()
    print("vehicle_fleet.gif")
    day = vehicle_fleet.model.replace("vehicles", size=4).run(630, seed=1)
    day.animate(FIGURES / "vehicle_fleet.gif", start=600, end=630)


if __name__ == "__main__":
    main()
