"""All that a page or film shows: one run, or several on one clock."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from flowmodel.views.animation.drawing.shapes import Imprint
from flowmodel.views.animation.drawing.sprites import ICONS, TILES
from flowmodel.views.animation.scenery.costumes import dress
from flowmodel.views.animation.scenery.scene import Scene, check_size, draw_scene
from flowmodel.views.animation.story.elements import Element
from flowmodel.views.animation.story.options import ReplayOptions
from flowmodel.views.animation.story.replay import Replay, longest
from flowmodel.views.animation.story.window import Time, Window

if TYPE_CHECKING:
    from flowmodel.analysis.flows.simulated import SimulatedFlow

_EXPLAINED = "waiting", *TILES, "overtime", "interrupted", "batch", "piece"


class Show:
    def __init__(
        self, runs: Mapping[str, SimulatedFlow], start: Time, end: Time, options: ReplayOptions
    ) -> None:
        results = list(runs.values())
        self.window, self.timescale = Window.checked(results, start, end), results[0].timescale
        options.check([result.network for result in results])
        for result in results:
            check_size(result.network)
        self.title = options.title or ""
        self.replays = {name: Replay(run, self.window, options) for name, run in runs.items()}
        replays = self.replays.values()
        events = chain(*(replay.script.events for replay in replays))
        self.colorings = options.colorings(events, results[0].snapshot.attributes.values())
        self.costumes = {name: dress(r, bool(self.colorings)) for name, r in self.replays.items()}
        icons = (e.icon for r in replays for e in r.elements if e.kind == "source")
        #: What stands for an entity in a legend, and the sprites that need explaining.
        self.icon = icon if (icon := next(icons, None)) and icon in ICONS else "disc"
        seen = set(chain(*map(_lasting, replays)))
        self.legend = [
            (name, Imprint(name, 0j, 0.55 if name in TILES else 0.8, "no kind"))
            for name in _EXPLAINED
            if name in seen
        ]

    def scenes(self, room: complex) -> list[Scene]:
        """One for each run. Boxes of one name are of one size, so that the plans look alike."""
        named = [{e.name: e for e in replay.elements} for replay in self.replays.values()]

        def widened(element: Element) -> Element:
            alike = [each[element.name] for each in named if element.name in each]
            crowd, servers = max(e.crowd or 0 for e in alike), max(e.servers for e in alike)
            texts = longest(e.longest for e in alike)
            return replace(element, crowd=crowd, servers=servers, longest=texts)

        return [
            draw_scene(replay.result.network, list(map(widened, replay.elements)), room)
            for replay in self.replays.values()
        ]


def _lasting(replay: Replay) -> set[str]:
    """The states that show for longer than an instant."""
    events, seen = replay.script.events, {"waiting"} if replay.troubles else set()
    for event in events:
        if event.action == "member" or event.state == "interrupted":
            if event.until >= len(events) or events[event.until].time > event.time:
                seen |= {event.state, event.tag}
        elif event.action in ("batch", "split"):
            seen.add("batch" if event.action == "batch" else "piece")
    return seen
