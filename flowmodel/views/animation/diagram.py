"""``Model.plot``: the scene in matplotlib."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.patches import Polygon
from matplotlib.text import Text

from flowmodel.views.animation import looks
from flowmodel.views.animation.elements import describe
from flowmodel.views.animation.looks import Label, Shape
from flowmodel.views.animation.scene import draw_scene
from flowmodel.views.plots import style

if TYPE_CHECKING:
    from flowmodel.engine.network import Network

_PIXELS_PER_INCH = 96
_LARGEST_INCHES = 30


def plot_model(network: Network, ax: Axes | None = None) -> Axes:
    scene = draw_scene(network)
    bounds = scene.bounds
    inches = bounds.size / _PIXELS_PER_INCH
    inches /= max(inches.real / _LARGEST_INCHES, inches.imag / _LARGEST_INCHES, 1)
    ax = style.axes(ax, (inches.real, inches.imag))
    low, high = bounds.corners
    ax.set(xlim=(low.real, high.real), ylim=(high.imag, low.imag), aspect="equal")
    ax.set_axis_off()
    servers = [
        replace(shape, points=[point + cell for point in shape.points])
        for place, spot in zip(describe(network), scene.spots, strict=True)
        if place.kind in ("process", "pool") and place.size
        for cell in spot.cells
        for shape in looks.GLYPHS["idle"]
    ]
    captions = [spot.caption for spot in scene.spots if spot.caption]
    shapes, labels = [*scene.shapes, *servers], [*scene.labels, *captions]
    for artist in (*map(_ScaledShape, shapes), *map(_ScaledText, labels)):
        # The axes' limits already hold everything.
        artist.set_in_layout(False)
        ax.add_artist(artist)
    return ax


def _points_per_pixel(artist: Artist, renderer: RendererBase) -> float:
    """Lines and text keep their proportion to the boxes, whatever the size of the axes."""
    (left, _), (right, _) = artist.get_transform().transform([(0, 0), (1, 0)])
    return float(abs(right - left) / renderer.points_to_pixels(1))


class _ScaledShape(Polygon):
    def __init__(self, shape: Shape) -> None:
        super().__init__(
            [(point.real, point.imag) for point in shape.points],
            closed=shape.fill is not None,
            facecolor=shape.fill or "none",
            edgecolor=shape.stroke or "none",
            linestyle=(0, looks.DASHES) if shape.dashed else "solid",
            joinstyle="round",
        )
        self._shape = shape

    def draw(self, renderer: RendererBase) -> None:
        self.set_linewidth(self._shape.width * _points_per_pixel(self, renderer))
        super().draw(renderer)


class _ScaledText(Text):
    def __init__(self, label: Label) -> None:
        super().__init__(
            label.at.real,
            # The baseline, so that lines with and without descenders stand alike.
            label.at.imag + 0.35 * label.size,
            label.text,
            color=label.color,
            fontweight="bold" if label.bold else "normal",
            horizontalalignment="center",
            parse_math=False,
            usetex=False,
        )
        width = looks.text_width(label.text, label.size, label.bold)
        self._pixels = label.size * min(label.room / (width or 1), 1)

    def draw(self, renderer: RendererBase) -> None:
        self.set_fontsize(self._pixels * _points_per_pixel(self, renderer))
        super().draw(renderer)
