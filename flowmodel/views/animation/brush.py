"""Paints shapes and text straight to pixels. An artist for each would make a film far slower."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextToPath
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from flowmodel.views.animation.layout.geometry import Rect
from flowmodel.views.animation.looks import DASHES, Label, Shape

Pixels = NDArray[np.uint8]


class Brush:
    def __init__(self, bounds: Rect, zoom: float) -> None:
        low, high = bounds.corners
        width, height = round(bounds.size.real * zoom), round(bounds.size.imag * zoom)
        self._renderer: Any = RendererAgg(width, height, 72)  # type: ignore[no-untyped-call]
        self._zoom = zoom
        self._to_pixels = Affine2D().translate(-low.real, -high.imag).scale(zoom, -zoom)
        self._outlines: dict[tuple[str, bool], tuple[Path, float]] = {}
        #: Red, green, blue and alpha by row and column. Writing to it changes the picture.
        self.pixels: Pixels = np.asarray(self._renderer.buffer_rgba())  # type: ignore[no-untyped-call]
        self.pixels[:] = 255

    def paint(self, shapes: Iterable[Shape], labels: Iterable[Label]) -> None:
        for shape in shapes:
            points = [(point.real, point.imag) for point in shape.points]
            closed = shape.fill is not None
            self._draw(Path(points + points[:closed], closed=closed), self._to_pixels, shape)
        for label in labels:
            if label.text:
                self._write(label)

    def _write(self, label: Label) -> None:
        outline, width = self._outline(label.text, label.bold)
        size = min(label.size, label.room / (width or 1))
        start = label.at + complex(-width / 2, 0.35) * size
        to_scene = Affine2D().scale(size, -size).translate(start.real, start.imag)
        self._draw(outline, to_scene + self._to_pixels, Shape([], None, label.color))

    def _outline(self, text: str, bold: bool) -> tuple[Path, float]:
        """The letters at size 1, and their width."""
        if (text, bold) not in self._outlines:
            setter, font = TextToPath(), FontProperties(weight="bold" if bold else "normal", size=1)
            points, codes = setter.get_text_path(font, text, ismath=False)
            width, _, _ = setter.get_text_width_height_descent(text, font, ismath=False)
            self._outlines[text, bold] = Path(np.array(points) / setter.FONT_SCALE, codes), width
        return self._outlines[text, bold]

    def _draw(self, path: Path, transform: Any, like: Shape) -> None:
        pen, width = self._renderer.new_gc(), like.width * self._zoom
        pen.set_snap(False)
        pen.set_linewidth(width if like.stroke else 0)
        pen.set_foreground(like.stroke or "none")
        if like.dashed:
            pen.set_dashes(0, [width * length for length in DASHES])
        self._renderer.draw_path(pen, path, transform, like.fill and to_rgba(like.fill))
