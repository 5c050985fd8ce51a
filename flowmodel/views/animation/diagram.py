"""``Model.plot``: the scene in matplotlib."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.patches import Polygon
from matplotlib.text import Text

from flowmodel.views.animation.drawing.palette import LIGHT
from flowmodel.views.animation.drawing.shapes import DASHES, Imprint, Label, Shape, text_width
from flowmodel.views.animation.drawing.sprites import ICONS, OWN, SPRITES
from flowmodel.views.animation.scenery.costumes import ABOVE
from flowmodel.views.animation.scenery.marks import placed
from flowmodel.views.animation.scenery.scene import draw_scene
from flowmodel.views.animation.story.elements import describe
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
        low, high = scene.picture.rect.corners
        ax.imshow(scene.picture.image, extent=(low.real, high.real, high.imag, low.imag))
    shapes = list(scene.shapes)
    for element, spot in zip(describe(network), scene.spots, strict=True):
        for seat in spot.seats.points:
            imprints = [Imprint("idle")]
            if element.kind == "pool":
                imprints.append(Imprint(element.icon if element.icon in ICONS else "person"))
            elif element.icon:
                imprints.append(Imprint(element.icon if element.icon in ICONS else "disc", ABOVE))
            for sprite, at, scale, *_ in placed(imprints, seat, spot.seats.scale):
                shapes += [
                    replace(
                        part, points=[at + scale * p for p in part.points], width=part.width * scale
                    )
                    for part in SPRITES[sprite]
                ]
    for artist in (*map(_ScaledShape, shapes), *map(_ScaledText, scene.labels)):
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
            facecolor=_COLORS[shape.fill or ""],
            edgecolor=_COLORS[shape.stroke or ""],
            linestyle=(0, DASHES) if shape.dashed else "solid",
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
        width = text_width(label.text, label.size, label.bold)
        self._pixels = label.size * min(label.room / (width or 1), 1)

    def draw(self, renderer: RendererBase) -> None:
        self.set_fontsize(self._pixels * _points_per_pixel(self, renderer))
        super().draw(renderer)
