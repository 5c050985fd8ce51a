"""Lets figures glide, since a hand-over takes no time. ``web/marks.js`` does the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

from flowmodel.views.animation.drawing.geometry import Line, length, unit
from flowmodel.views.animation.scenery.marks import Figure
from flowmodel.views.animation.scenery.scene import Scene
from flowmodel.views.animation.story.replay_script import Event

#: The longest that a glide takes in seconds, and its lowest speed in pixels a second.
GLIDE_SECONDS, GLIDE_SPEED = 0.45, 130


@dataclass
class _Glide:
    figure: Figure
    #: From where it is shown to the last point before its place.
    way: Line
    speed: float = GLIDE_SPEED


class Glider:
    def __init__(self, scene: Scene) -> None:
        self._links = scene.links
        self._glides: dict[Hashable, _Glide] = {}

    def shown(self, figures: list[Figure], hops: Iterable[Event], seconds: float) -> list[Figure]:
        """The figures ``seconds`` after the last call, with those still on their way out."""
        ways: dict[Hashable, Line] = defaultdict(list)
        for hop in hops:
            ways[hop.entity] += self._links.get((hop.place, hop.value), [])
        before, self._glides = self._glides, {}
        present = {figure.key for figure in figures}
        leaving = [
            replace(glide.figure, at=ways[key][-1] if ways[key] else glide.figure.at)
            for key, glide in before.items()
            if key not in present and (ways[key] or glide.way != [glide.figure.at])
        ]
        lags: dict[Hashable, complex] = {}
        shown = []
        for figure in [*leaving, *figures]:
            figure = replace(figure, at=figure.at + lags.get(figure.companion, 0))
            at = self._advance(figure, before.get(figure.key), ways[figure.key], seconds)
            lags[figure.key] = at - figure.at
            shown.append(replace(figure, at=at))
        return shown

    def _advance(self, figure: Figure, last: _Glide | None, hop: Line, seconds: float) -> complex:
        way = [*(last.way if last else []), *hop, figure.at]
        speed, drift = last.speed if last else GLIDE_SPEED, 0.0
        if last and not hop and figure.is_travelling and last.figure.companion == figure.companion:
            drift = abs(figure.at - last.figure.at)
        elif not last or hop or figure.at != last.figure.at:
            speed = max(length(way) / GLIDE_SECONDS, GLIDE_SPEED)
        left = speed * seconds + drift
        while len(way) > 1 and left >= abs(way[1] - way[0]):
            left -= abs(way[1] - way.pop(0))
        if len(way) > 1:
            way[0] += left * unit(way[1] - way[0])
        self._glides[figure.key] = _Glide(figure, way[:-1] or way, speed)
        return way[0]
