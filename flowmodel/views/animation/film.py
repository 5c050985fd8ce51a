"""A replay as an animated GIF."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator

import numpy as np
from PIL import Image

from flowmodel.views.animation.drawing.brush import Brush, Pixels
from flowmodel.views.animation.drawing.geometry import Rect
from flowmodel.views.animation.drawing.shapes import (
    SMALL_SIZE,
    Imprint,
    Label,
    Shape,
    text_width,
    wrapped,
)
from flowmodel.views.animation.scenery.glide import Glider
from flowmodel.views.animation.scenery.marks import Marker, moments, placed, read
from flowmodel.views.animation.scenery.scene import HALF_SCREEN, SLIDE
from flowmodel.views.animation.scenery.show import Show
from flowmodel.views.animation.story.replay import Replay

FRAMES = 200
_FRAME_MS, _LAST_FRAME_MS = 60, 1200
_NARROWEST, _LARGEST, _MOST_ZOOM = 340, complex(1400, 760), 1.3
_LINE = 30


def film(show: Show) -> bytes:
    times = np.linspace(show.window.start, show.window.end, FRAMES).tolist()
    camera = _Camera(show)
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


def _heading(text: str, at: complex, room: float, size: float, color: str = "ink") -> Label:
    return Label(wrapped(text, 90)[0], at, room, size, color, True)


class _Camera:
    """Draws the diagrams once, side by side, and each frame's marks over a copy of them."""

    def __init__(self, show: Show) -> None:
        self._show, self._is_pair = show, len(show.replays) > 1
        self._scenes = show.scenes(HALF_SCREEN if self._is_pair else SLIDE)
        self._bounds = [scene.bounds for scene in self._scenes]
        sizes = [bounds.size for bounds in self._bounds]
        self._wide = max(_NARROWEST, *(size.real for size in sizes))
        width, height = self._wide * len(sizes), max(size.imag for size in sizes)
        #: A scene's heading is above 0. The title, the clock and its bar are above that.
        top = -56 * self._is_pair
        self._bar = complex(16, top - 4), complex(width - 16, top - 4)
        title = _heading(show.title, complex(width / 2, top - 54), width - 32, 22)
        imprints, labels, bottom = self._key(complex(16, height + 8), width - 8)
        whole = Rect.around([complex(0, top - 40 - 36 * bool(show.title)), complex(width, bottom)])
        zoom = min(_LARGEST.real / whole.size.real, _LARGEST.imag / whole.size.imag, _MOST_ZOOM)
        self._brush = brush = Brush(whole, zoom)
        brush.paint([Shape(list(self._bar), "road", width=4)], [title, *labels])
        for imprint in imprints:
            brush.stamp(imprint)
        for number, scene in enumerate(self._scenes):
            self._turn_to(number)
            if scene.picture:
                brush.paste(scene.picture.image, scene.picture.rect)
            brush.paint(scene.shapes, scene.labels)
        self._background = brush.pixels.copy()

    def _key(self, start: complex, right: float) -> tuple[list[Imprint], list[Label], float]:
        """A legend of the states and the kinds of entity, and where it ends."""
        show, imprints, labels, at = self._show, [], [], start
        kinds = next(iter(show.colorings.values()), {}).items()
        entries = [*show.legend, *((name, Imprint(show.icon, 0j, 0.85, c)) for name, c in kinds)]
        for name, imprint in entries:
            text = wrapped(name, 24)[0]
            width = text_width(text, SMALL_SIZE)
            if at.real + width + 26 > right:
                at = complex(start.real, at.imag + _LINE)
            imprints.append(imprint._replace(at=at + 10))
            labels.append(Label(text, at + 25 + width / 2, width))
            at += width + 38
        return imprints, labels, at.imag + (20 if entries else -8)

    def _turn_to(self, number: int) -> None:
        bounds = self._bounds[number]
        self._brush.move(complex((number + 0.5) * self._wide, bounds.size.imag / 2) - bounds.centre)

    def shoot(self, times: list[float]) -> Iterator[Pixels]:
        brush, (left, right) = self._brush, self._bar
        plans = [self._plan(number, times) for number in range(len(self._scenes))]
        for number, time in enumerate(times):
            brush.pixels[:] = self._background
            headings = [label for plan in plans for label in next(plan)]
            brush.move(0)
            done = Shape([left, left + (right - left) * number / (len(times) - 1)], "ink", width=4)
            clock = _heading(self._clock(time), (left + right) / 2 - 18j, abs(right - left), 15)
            brush.paint([done], [clock, *headings])
            yield brush.pixels.copy()

    def _plan(self, number: int, times: list[float]) -> Iterator[list[Label]]:
        """Paints one plan's marks for each time in turn, and gives its heading."""
        show, scene, brush = self._show, self._scenes[number], self._brush
        name, replay = list(show.replays.items())[number]
        marker, glider = Marker(replay, scene, show.costumes[name], show.colorings), Glider(scene)
        before, middle, room = replay.script.first, (number + 0.5) * self._wide, self._wide - 20
        for time, cursor, holding in moments(replay, times):
            marks = marker.marks(time, cursor, holding)
            hops = [e for e in replay.script.events[before:cursor] if e.action == "forward"]
            before = cursor
            self._turn_to(number)
            brush.paint(marks.bars)
            for imprint in marks.tiles:
                brush.stamp(imprint)
            for figure in glider.shown(marks.figures, hops, _FRAME_MS / 1000):
                for imprint in placed(figure.imprints, figure.at, figure.scale):
                    brush.stamp(imprint, figure.faces_left)
            for imprint in marks.badges:
                brush.stamp(imprint)
            brush.paint([], marks.labels)
            score = _heading(self._score(replay, time), middle - 12j, room, 17, "waiting ink")
            yield [_heading(name, middle - 36j, room, 20), score] * self._is_pair

    def _score(self, replay: Replay, time: float) -> str:
        wait, waiting, left = (read(replay.figures[n], time) for n in ("wait", "waiting", "left"))
        mean = "–" if wait is None else f"{wait:,.10g} {self._show.timescale.unit or ''}".strip()
        return f"Mean wait {mean} · {waiting:,.0f} waiting · {left:,.0f} served"

    def _clock(self, time: float) -> str:
        """No finer than the frames are apart, so that it can be read."""
        scale, window = self._show.timescale, self._show.window
        step = (window.end - window.start) / FRAMES or 1
        if scale.start is None:
            decimals = max(-math.floor(math.log10(step)), 0)
            return f"Time {time:,.{decimals}f} {wrapped(scale.unit or '', 16)[0]}".strip()
        shown = scale.moments([time])[0]
        return shown.strftime("%Y-%m-%d %H:%M" + ":%S" * (step * scale.seconds < 10))
