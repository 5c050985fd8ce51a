"""``Model.plot``: the scene in matplotlib."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.patches import Polygon
from matplotlib.text import Text
from PIL.Image import Image

from flowmodel.views.animation import looks
from flowmodel.views.animation.elements import describe
from flowmodel.views.animation.emoji import EMOJI_SIZE, emoji_image
from flowmodel.views.animation.layout.geometry import Rect
from flowmodel.views.animation.looks import Label, Shape
from flowmodel.views.animation.marks import ABOVE
from flowmodel.views.animation.palette import LIGHT
from flowmodel.views.animation.scene import draw_scene
from flowmodel.views.animation.sprites import OWN, SPRITES
from flowmodel.views.plots import style

if TYPE_CHECKING:
    from flowmodel.engine.network import Network

_PIXELS_PER_INCH = 96
_LARGEST_INCHES = 30
_COLORS = LIGHT | {"": "none", OWN: LIGHT["staff"]}


def plot_model(network: Network, ax: Axes | None = None) -> Axes:
    scene = draw_scene(network)
    bounds = scene.bounds
    inches = bounds.size / _PIXELS_PER_INCH
    inches /= max(inches.real / _LARGEST_INCHES, inches.imag / _LARGEST_INCHES, 1)
    ax = style.axes(ax, (inches.real, inches.imag))
    low, high = bounds.corners
    ax.set(xlim=(low.real, high.real), ylim=(high.imag, low.imag), aspect="equal")
    ax.set_axis_off()
    if scene.picture:
        _paste(ax, scene.picture.image, scene.picture.rect, 0)
    shapes, labels = list(scene.shapes), list(scene.labels)
    for element, spot in zip(describe(network), scene.spots, strict=True):
        labels += [label for label in (spot.caption, spot.status) if label]
        for seat in spot.seats.points:
            shapes += _stamped(ax, "idle", seat, spot.seats.scale)
            if element.kind == "pool":
                shapes += _stamped(ax, element.icon or "person", seat, spot.seats.scale)
            elif element.icon:
                shapes += _stamped(
                    ax, element.icon, seat + ABOVE * spot.seats.scale, spot.seats.scale
                )
    for artist in (*map(_ScaledShape, shapes), *map(_ScaledText, labels)):
        # The axes' limits already hold everything.
        artist.set_in_layout(False)
        ax.add_artist(artist)
    return ax


def _stamped(ax: Axes, sprite: str, at: complex, scale: float) -> list[Shape]:
    """The shapes of a sprite. An emoji has none, and goes straight on the axes."""
    if sprite not in SPRITES and (image := emoji_image(sprite)):
        _paste(ax, image, Rect(at, EMOJI_SIZE * scale * (1 + 1j)), 2)
    return [
        replace(shape, points=[at + scale * p for p in shape.points], width=shape.width * scale)
        for shape in SPRITES.get(sprite, ())
    ]


def _paste(ax: Axes, image: Image, rect: Rect, level: int) -> None:
    low, high = rect.corners
    ax.imshow(image, extent=(low.real, high.real, high.imag, low.imag), zorder=level)


def _points_per_pixel(artist: Artist, renderer: RendererBase) -> float:
    """Lines and text keep their proportion to the boxes, whatever the size of the axes."""
    (left, _), (right, _) = artist.get_transform().transform([(0, 0), (1, 0)])
    return float(abs(right - left) / renderer.points_to_pixels(1))


class _ScaledShape(Polygon):
    def __init__(self, shape: Shape) -> None:
        super().__init__(
            [(point.real, point.imag) for point in shape.points],
            closed=shape.fill is not None,
            facecolor=_COLORS[shape.fill or ""],
            edgecolor=_COLORS[shape.stroke or ""],
            linestyle=(0, looks.DASHES) if shape.dashed else "solid",
            joinstyle="round",
            capstyle="butt" if shape.dashed else "round",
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
            color=LIGHT[label.color],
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
