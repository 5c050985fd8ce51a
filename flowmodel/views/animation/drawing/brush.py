"""Paints shapes and text straight to pixels. An artist for each would make a film far slower."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextToPath
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray
from PIL import Image

from flowmodel.views.animation.drawing.geometry import Rect
from flowmodel.views.animation.drawing.palette import LIGHT
from flowmodel.views.animation.drawing.shapes import DASHES, Imprint, Label, Shape
from flowmodel.views.animation.drawing.sprites import OWN, SPRITES

Pixels = NDArray[np.uint8]


class Brush:
    def __init__(self, bounds: Rect, zoom: float) -> None:
        width, height = round(bounds.size.real * zoom), round(bounds.size.imag * zoom)
        self._renderer: Any = RendererAgg(width, height, 72)  # type: ignore[no-untyped-call]
        self._bounds, self._zoom = bounds, zoom
        self.move(0)
        self._outline = cache(_outline)
        self._sprites = {name: list(map(_path, shapes)) for name, shapes in SPRITES.items()}
        #: Red, green, blue and alpha by row and column. Writing to it changes the picture.
        self.pixels: Pixels = np.asarray(self._renderer.buffer_rgba())  # type: ignore[no-untyped-call]
        self.pixels[:] = 255

    def move(self, origin: complex) -> None:
        """From now on, paint with 0 at this point."""
        low, high = (corner - origin for corner in self._bounds.corners)
        self._to_pixels = Affine2D().translate(-low.real, -high.imag).scale(self._zoom, -self._zoom)

    def paint(self, shapes: Iterable[Shape], labels: Iterable[Label] = ()) -> None:
        for shape in shapes:
            self._draw(_path(shape), self._to_pixels, shape)
        for label in labels:
            self._write(label)

    def stamp(self, imprint: Imprint, faces_left: bool = False) -> None:
        """Matplotlib's fonts have no emoji, so one is drawn as a disc."""
        sprite, at, scale, color, text = imprint
        sprite = sprite if sprite in SPRITES else "disc"
        transform = self._placed(at, -scale if faces_left else scale, scale)
        for path, shape in zip(self._sprites[sprite], SPRITES[sprite], strict=True):
            self._draw(path, transform, shape, scale, color)
        if scale >= 0.7 or sprite == "tag":
            room = 21 if sprite == "tag" else 15
            self._write(Label(text, at, room * scale, 10 * scale, "paper", True))

    def paste(self, image: Image.Image, rect: Rect) -> None:
        low, high = rect.corners
        size = (
            max(round(rect.size.real * self._zoom), 1),
            max(round(rect.size.imag * self._zoom), 1),
        )
        x, y = self._to_pixels.transform((low.real, high.imag))
        rows = np.asarray(image.convert("RGBA").resize(size, Image.Resampling.LANCZOS))[::-1]
        self._renderer.draw_image(self._renderer.new_gc(), x, y, rows)

    def _placed(self, at: complex, across: float, down: float) -> Affine2D:
        matrix = np.array([[across, 0, at.real], [0, down, at.imag], [0, 0, 1]])
        return Affine2D(self._to_pixels.get_matrix() @ matrix)

    def _write(self, label: Label) -> None:
        if label.text.strip():
            outline, width = self._outline(label.text, label.bold)
            size = min(label.size, label.room / (width or 1))
            start = label.at + complex(-width / 2, 0.35) * size
            self._draw(outline, self._placed(start, size, -size), Shape([], None, label.color))

    def _draw(self, path: Path, to: Any, like: Shape, scale: float = 1, own: str = "") -> None:
        colors = (own if color == OWN else color for color in (like.stroke, like.fill))
        stroke, fill = (color and LIGHT.get(color, color) for color in colors)
        pen, width = self._renderer.new_gc(), like.width * scale * self._zoom
        pen.set_snap(False)
        pen.set_linewidth(width if stroke else 0)
        pen.set_foreground(stroke or "none")
        pen.set_capstyle("butt" if like.dashed else "round")
        if like.dashed:
            pen.set_dashes(0, [width * length for length in DASHES])
        self._renderer.draw_path(pen, path, to, fill and to_rgba(fill))


def _path(shape: Shape) -> Path:
    points, closed = [(point.real, point.imag) for point in shape.points], shape.fill is not None
    return Path(points + points[:closed], closed=closed)


def _outline(text: str, bold: bool) -> tuple[Path, float]:
    """The letters at size 1, and their width."""
    setter, font = TextToPath(), FontProperties(weight="bold" if bold else "normal", size=1)
    points, codes = setter.get_text_path(font, text, ismath=False)
    width, _, _ = setter.get_text_width_height_descent(text, font, ismath=False)
    return Path(np.array(points) / setter.FONT_SCALE, codes), width
