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

from flowmodel.views.animation.emoji import EMOJI_SIZE, emoji_image
from flowmodel.views.animation.layout.geometry import Rect
from flowmodel.views.animation.looks import DASHES, Label, Shape
from flowmodel.views.animation.marks import Marks, Stamp
from flowmodel.views.animation.palette import LIGHT
from flowmodel.views.animation.sprites import OWN, SPRITES

Pixels = NDArray[np.uint8]


class Brush:
    def __init__(self, bounds: Rect, zoom: float) -> None:
        low, high = bounds.corners
        width, height = round(bounds.size.real * zoom), round(bounds.size.imag * zoom)
        self._renderer: Any = RendererAgg(width, height, 72)  # type: ignore[no-untyped-call]
        self._zoom = zoom
        self._to_pixels = Affine2D().translate(-low.real, -high.imag).scale(zoom, -zoom)
        self._outline, self._emoji = cache(_outline), cache(emoji_image)
        self._sprites = {name: list(map(_path, shapes)) for name, shapes in SPRITES.items()}
        #: Red, green, blue and alpha by row and column. Writing to it changes the picture.
        self.pixels: Pixels = np.asarray(self._renderer.buffer_rgba())  # type: ignore[no-untyped-call]
        self.pixels[:] = 255

    def paint(self, shapes: Iterable[Shape], labels: Iterable[Label] = ()) -> None:
        for shape in shapes:
            self._draw(_path(shape), self._to_pixels, shape)
        for label in labels:
            self._write(label)

    def paint_marks(self, marks: Marks) -> None:
        self.paint(marks.bars)
        moving = (
            stamp._replace(at=f.at + stamp.at * f.scale, scale=stamp.scale * f.scale)
            for f in marks.figures
            for stamp in f.stamps
        )
        for stamp in (*marks.tiles, *moving, *marks.badges):
            self.stamp(stamp)
        self.paint([], marks.labels)

    def stamp(self, stamp: Stamp) -> None:
        sprite, at, scale, color, text, is_mirrored = stamp
        if sprite not in SPRITES and (image := self._emoji(sprite)):
            self.paste(image, Rect(at, EMOJI_SIZE * scale * (1 + 1j)))
            return
        sprite = sprite if sprite in SPRITES else "disc"
        transform = self._placed(at, -scale if is_mirrored else scale, scale)
        for path, shape in zip(self._sprites[sprite], SPRITES[sprite], strict=True):
            self._draw(path, transform, shape, scale, color)
        self._write(
            Label(text, at, (19 if sprite == "tag" else 14) * scale, 10 * scale, "paper", True)
        )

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
        stroke, fill = (c and LIGHT[own if c == OWN else c] for c in (like.stroke, like.fill))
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
