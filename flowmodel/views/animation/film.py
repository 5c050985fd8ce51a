"""A replay as an animated GIF."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image

from flowmodel.timescale import Timescale
from flowmodel.views.animation import looks
from flowmodel.views.animation.brush import Brush, Pixels
from flowmodel.views.animation.frame import View, frames
from flowmodel.views.animation.layout.geometry import Rect
from flowmodel.views.animation.looks import Label, Shape
from flowmodel.views.animation.marks import Marks, entity_colors
from flowmodel.views.animation.replay import Replay
from flowmodel.views.animation.scene import Scene

FRAMES = 150
_FRAME_MS, _LAST_FRAME_MS = 80, 1200
_NARROWEST, _LARGEST, _MOST_ZOOM = 340, complex(1400, 760), 1.3
_LINE = 30


def film(replay: Replay, scene: Scene, scale: Timescale) -> bytes:
    times = np.linspace(replay.window.start, replay.window.end, FRAMES).tolist()
    camera = _Camera(replay, scene, scale)
    palette = _Palette(list(camera.shoot(times[:: FRAMES // 5])))
    first, *rest = map(palette.image, camera.shoot(times))
    file, durations = io.BytesIO(), [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()


class _Palette:
    """The commonest colours, exactly. Pillow's own palettes shift pale ones into each other.

    With one palette for the whole film, a frame is stored as the few pixels that changed.
    """

    def __init__(self, samples: list[Pixels]) -> None:
        found, counts = np.unique(np.array(samples).view("<u4"), return_counts=True)
        self._colors = found[np.argsort(-counts)[:255]].view(np.uint8).reshape(-1, 4)[:, :3]
        self._nearest = np.full(1 << 24, -1, np.int16)

    def image(self, pixels: Pixels) -> Image.Image:
        codes = pixels.view("<u4")[..., 0] & 0xFFFFFF
        new = np.unique(codes[self._nearest[codes] < 0])
        apart = new.view(np.uint8).reshape(-1, 1, 4)[..., :3].astype(int) - self._colors
        self._nearest[new] = (apart**2).sum(axis=2).argmin(axis=1)
        image = Image.fromarray(self._nearest[codes].astype(np.uint8))
        image.putpalette(self._colors.tobytes())
        return image


class _Camera:
    """Draws the diagram once, and each frame's marks over a copy of it."""

    def __init__(self, replay: Replay, scene: Scene, scale: Timescale) -> None:
        self._replay, self._scene, self._scale = replay, scene, scale
        self._colors = entity_colors(replay.entities)
        bounds = scene.bounds
        low, high = Rect(
            bounds.centre, complex(max(bounds.size.real, _NARROWEST), bounds.size.imag)
        ).corners
        self._bar = low + 16 - 4j, complex(high.real - 16, low.imag - 4)
        key, bottom = self._key(complex(low.real + 16, high.imag + 8), high.real - 8)
        whole = Rect.around([low - 40j, complex(high.real, bottom)])
        zoom = min(_LARGEST.real / whole.size.real, _LARGEST.imag / whole.size.imag, _MOST_ZOOM)
        self._brush = Brush(whole, zoom)
        bar = Shape(list(self._bar), looks.ROAD, width=4)
        self._brush.paint([*scene.shapes, *key.shapes, bar], [*scene.labels, *key.labels])
        self._background = self._brush.pixels.copy()

    def _key(self, start: complex, right: float) -> tuple[Marks, float]:
        """A legend of the server states and the kinds of entity, and where it ends."""
        replay, key, at = self._replay, Marks(), start
        kinds = next(iter(replay.entities.kinds.values()), [])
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

    def shoot(self, times: list[float]) -> Iterator[Pixels]:
        for number, views in enumerate(frames(self._replay, times)):
            marks = self._marks(views, times[number], number / (len(times) - 1))
            self._brush.pixels[:] = self._background
            self._brush.paint(marks.shapes, marks.labels)
            yield self._brush.pixels.copy()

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
        shown = scale.moments([time])[0]
        return shown.strftime("%Y-%m-%d %H:%M" + ":%S" * (step * scale.seconds < 10))
