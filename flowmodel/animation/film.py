"""A replay as an animated GIF."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from flowmodel.animation import looks
from flowmodel.animation.diagram import paint, show_only
from flowmodel.animation.frame import View, frames
from flowmodel.animation.layout.geometry import Rect
from flowmodel.animation.looks import Label, Shape
from flowmodel.animation.marks import Marks, entity_colors
from flowmodel.animation.replay import Replay
from flowmodel.animation.scene import Scene
from flowmodel.timescale import Timescale

FRAMES = 150
_FRAME_MS, _LAST_FRAME_MS = 80, 1200
_NARROWEST, _LARGEST, _MOST_ZOOM = 340, complex(1400, 900), 1.3
_LINE = 30


def film(replay: Replay, scene: Scene, scale: Timescale) -> bytes:
    times = np.linspace(replay.window.start, replay.window.end, FRAMES).tolist()
    images = list(_Camera(replay, scene, scale).shoot(times))
    # With one palette for all, a frame is stored as the few pixels that changed.
    samples = np.vstack([np.asarray(image) for image in images[:: FRAMES // 6]])
    palette = Image.fromarray(samples).quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (_in_palette(image, palette) for image in images)
    file, durations = io.BytesIO(), [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()


def _in_palette(image: Image.Image, palette: Image.Image) -> Image.Image:
    return image.quantize(palette=palette, dither=Image.Dither.NONE)


class _Camera:
    """Draws the diagram once, and each frame's marks over a copy of it."""

    def __init__(self, replay: Replay, scene: Scene, scale: Timescale) -> None:
        self._replay, self._scene, self._scale = replay, scene, scale
        self._colors = entity_colors(replay.cast)
        bounds = scene.bounds
        low, high = Rect(
            bounds.centre, complex(max(bounds.size.real, _NARROWEST), bounds.size.imag)
        ).corners
        self._bar = low + 16 - 4j, complex(high.real - 16, low.imag - 4)
        key, bottom = self._key(complex(low.real + 16, high.imag + 8), high.real - 8)
        whole = Rect.around([low - 40j, complex(high.real, bottom)])
        zoom = min(_LARGEST.real / whole.size.real, _LARGEST.imag / whole.size.imag, _MOST_ZOOM)
        pixels = round(whole.size.real * zoom), round(whole.size.imag * zoom)
        figure = Figure(
            (pixels[0] / 100, pixels[1] / 100), dpi=100, facecolor="white", layout="none"
        )
        self._canvas, self._ax = FigureCanvasAgg(figure), figure.add_axes((0, 0, 1, 1))
        show_only(self._ax, whole)
        bar = Shape(list(self._bar), looks.ROAD, width=4)
        paint(self._ax, [*scene.shapes, *key.shapes, bar], [*scene.labels, *key.labels])

    def _key(self, start: complex, right: float) -> tuple[Marks, float]:
        """A legend of the server states and the kinds of entity, and where it ends."""
        replay, key, at = self._replay, Marks(), start
        kinds = next(iter(replay.cast.kinds.values()), [])
        entries = [
            *((s, None) for s in replay.server_states),
            *zip(kinds, looks.ENTITY_COLORS, strict=False),
        ]
        for name, color in entries:
            text = looks.wrapped(name, 24)[0]
            width = looks.text_width(text, looks.SMALL_SIZE)
            if at.real + width + 26 > right:
                at = complex(start.real, at.imag + _LINE)
            if color is None:
                key.glyph(name, at + 10, 0.7)
            else:
                key.disc(at + 10, 7, color[0])
            key.labels.append(Label(text, at + 25 + width / 2, width))
            at += width + 38
        return key, at.imag + (20 if entries else -8)

    def shoot(self, times: list[float]) -> Iterator[Image.Image]:
        self._canvas.draw()  # type: ignore[no-untyped-call]
        pixels = np.asarray(self._canvas.buffer_rgba())  # type: ignore[no-untyped-call]
        background = pixels.copy()
        for number, views in enumerate(frames(self._replay, times)):
            pixels[:] = background
            marks = self._marks(views, times[number], number / (len(times) - 1))
            for artist in paint(self._ax, marks.shapes, marks.labels):
                self._ax.draw_artist(artist)
                artist.remove()
            yield Image.fromarray(pixels).convert("RGB")

    def _marks(self, views: list[View], time: float, progress: float) -> Marks:
        marks, (left, right) = Marks(), self._bar
        for place, spot, view in zip(self._replay.places, self._scene.spots, views, strict=True):
            marks.place(place, spot, view.cells, self._colors)
            for label, text in ((spot.caption, view.caption), (spot.sign, view.sign)):
                if label is not None:
                    marks.labels.append(replace(label, text=looks.wrapped(text, 32)[0]))
        marks.shapes.append(Shape([left, left + (right - left) * progress], looks.INK, width=4))
        clock = Label(
            self._clock(time), (left + right) / 2 - 18j, abs(right - left), 15, looks.INK, True
        )
        marks.labels.append(clock)
        return marks

    def _clock(self, time: float) -> str:
        """No finer than the frames are apart, so that it can be read."""
        scale, window = self._scale, self._replay.window
        step = (window.end - window.start) / FRAMES or 1
        if scale.start is None:
            decimals = max(-math.floor(math.log10(step)), 0)
            return f"Time {time:,.{decimals}f} {looks.wrapped(scale.unit or '', 16)[0]}".strip()
        shown = scale.start + timedelta(seconds=time * scale.seconds)
        return shown.strftime("%Y-%m-%d %H:%M" + ":%S" * (step * scale.seconds < 10))
