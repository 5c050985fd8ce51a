"""A replay as an animated GIF."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator

import numpy as np
from PIL import Image

from flowmodel.timescale import Timescale
from flowmodel.views.animation import looks
from flowmodel.views.animation.brush import Brush, Pixels
from flowmodel.views.animation.frame import frames
from flowmodel.views.animation.glide import Glider
from flowmodel.views.animation.layout.geometry import Rect
from flowmodel.views.animation.looks import Label, Shape
from flowmodel.views.animation.marks import Marker, Marks, Stamp
from flowmodel.views.animation.replay import Replay
from flowmodel.views.animation.scene import Scene
from flowmodel.views.animation.sprites import TILES

FRAMES = 200
_FRAME_MS, _LAST_FRAME_MS = 60, 1200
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
        self._marker, bounds = Marker(replay, scene), scene.bounds
        low, high = Rect(
            bounds.centre, complex(max(bounds.size.real, _NARROWEST), bounds.size.imag)
        ).corners
        self._bar = low + 16 - 4j, complex(high.real - 16, low.imag - 4)
        key, bottom = self._key(complex(low.real + 16, high.imag + 8), high.real - 8)
        whole = Rect.around([low - 40j, complex(high.real, bottom)])
        zoom = min(_LARGEST.real / whole.size.real, _LARGEST.imag / whole.size.imag, _MOST_ZOOM)
        self._brush = Brush(whole, zoom)
        if scene.picture:
            self._brush.paste(scene.picture.image, scene.picture.rect)
        self._brush.paint([*scene.shapes, Shape(list(self._bar), "road", width=4)], scene.labels)
        self._brush.paint_marks(key)
        self._background = self._brush.pixels.copy()

    def _key(self, start: complex, right: float) -> tuple[Marks, float]:
        """A legend of the states and the kinds of entity, and where it ends."""
        replay, key, at = self._replay, Marks(), start
        kinds = next(iter(replay.kinds.values()), [])
        entries = [
            *(
                (name, Stamp(name, 0, 0.55 if name in TILES else 0.8, "no kind"))
                for name in replay.legend
            ),
            *((name, Stamp(replay.icon, 0, 0.85, f"kind {n}")) for n, name in enumerate(kinds)),
        ]
        for name, stamp in entries:
            text = looks.wrapped(name, 24)[0]
            width = looks.text_width(text, looks.SMALL_SIZE)
            if at.real + width + 26 > right:
                at = complex(start.real, at.imag + _LINE)
            key.tiles.append(stamp._replace(at=at + 10))
            key.labels.append(Label(text, at + 25 + width / 2, width))
            at += width + 38
        return key, at.imag + (20 if entries else -8)

    def shoot(self, times: list[float]) -> Iterator[Pixels]:
        glider, (left, right) = Glider(self._scene), self._bar
        for number, frame in enumerate(frames(self._replay, times)):
            marks = self._marker.marks(frame)
            marks.figures = glider.shown(marks.figures, frame.hops, _FRAME_MS / 1000)
            done = left + (right - left) * number / (len(times) - 1)
            marks.bars.append(Shape([left, done], "ink", width=4))
            clock = self._clock(frame.time), (left + right) / 2 - 18j, abs(right - left)
            marks.labels.append(Label(*clock, 15, "ink", True))
            self._brush.pixels[:] = self._background
            self._brush.paint_marks(marks)
            yield self._brush.pixels.copy()

    def _clock(self, time: float) -> str:
        """No finer than the frames are apart, so that it can be read."""
        scale, window = self._scale, self._replay.window
        step = (window.end - window.start) / FRAMES or 1
        if scale.start is None:
            decimals = max(-math.floor(math.log10(step)), 0)
            return f"Time {time:,.{decimals}f} {looks.wrapped(scale.unit or '', 16)[0]}".strip()
        shown = scale.moments([time])[0]
        return shown.strftime("%Y-%m-%d %H:%M" + ":%S" * (step * scale.seconds < 10))
