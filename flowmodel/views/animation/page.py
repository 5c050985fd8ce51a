"""A replay as one HTML page, with the files in ``web`` and its data inside."""

from __future__ import annotations

import base64
import gzip
import json
from dataclasses import fields, is_dataclass
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmodel.views.animation import looks
from flowmodel.views.animation.clock import Clock
from flowmodel.views.animation.events import Event
from flowmodel.views.animation.layout.pinned import has_coordinates
from flowmodel.views.animation.replay import Replay
from flowmodel.views.animation.scene import Scene, draw_scene

if TYPE_CHECKING:
    from flowmodel.analysis.simulated import SimulatedFlow

#: They share one scope, in this order.
_SCRIPTS = (
    "dom",
    "replay",
    "frame",
    "words",
    "picture",
    "marks",
    "legend",
    "panels",
    "log",
    "charts",
    "journey",
    "player",
    "controls",
    "main",
)


def page(result: SimulatedFlow, replay: Replay, title: str) -> str:
    """Users' text is all in the packed data, and the scripts only ever set it as text."""
    data = json.dumps(
        _data(result, replay, title), default=_plain, separators=(",", ":"), allow_nan=False
    )
    packed = base64.b64encode(gzip.compress(data.encode(), compresslevel=5, mtime=0)).decode()
    scripts = "\n".join(f"<script>\n{_source(f'{name}.js')}</script>" for name in _SCRIPTS)
    style = f"<style>\n{_source('page.css')}</style>"
    return Template(_source("page.html")).substitute(style=style, scripts=scripts, data=packed)


def _source(name: str) -> str:
    return files("flowmodel.views.animation").joinpath("web", name).read_text(encoding="utf-8")


def _data(result: SimulatedFlow, replay: Replay, title: str) -> dict[str, Any]:
    network, scale, story = result.network, result.timescale, replay.story
    directions = [False] if has_coordinates(network) else [False, True]
    return {
        "title": title,
        "seed": str(result.seed),
        "unit": scale.unit or "",
        "clock": Clock.of(scale, replay.window.end),
        "warmupEnd": result.start,
        "deadlock": result.snapshot.deadlock,
        "start": replay.window.start,
        "end": replay.window.end,
        "places": replay.places,
        "opening": replay.opening,
        "blocks": replay.blocks,
        "entities": {
            "ids": replay.entities.ids,
            "created": replay.entities.created,
            # As pairs, since a script's objects put names such as "2" first.
            "attributes": list(replay.entities.attributes.items()),
            "kinds": list(replay.entities.kinds.items()),
        },
        "events": {f.name: _column(story.events, f.name) for f in fields(Event)},
        "first": replay.first,
        "told": story.told,
        "stops": story.stops,
        "scenes": [_scene(draw_scene(network, downward)) for downward in directions],
        "glyphs": looks.GLYPHS,
        "serverStates": replay.server_states,
        "colors": looks.ENTITY_COLORS,
        "unmarked": looks.UNMARKED,
        "pileWidth": looks.PILE_WIDTH,
    }


def _column(events: list[Event], name: str) -> Any:
    """Long values that repeat are listed once, which makes the page smaller and quicker to open."""
    values = [getattr(event, name) for event in events]
    if name not in ("time", "action", "state"):
        return values
    distinct = list(dict.fromkeys(values))
    codes = {value: code for code, value in enumerate(distinct)}
    return {"distinct": distinct, "steps": np.diff([0, *map(codes.__getitem__, values)]).tolist()}


def _scene(scene: Scene) -> dict[str, Any]:
    links = {f"{sender} {receiver}": line for (sender, receiver), line in scene.links.items()}
    return vars(scene) | {"links": links, "bounds": scene.bounds}


def _plain(value: Any) -> Any:
    """What JSON has no form for. Fields get the names that a script would give them."""
    if isinstance(value, complex):
        return [round(value.real, 2), round(value.imag, 2)]
    if isinstance(value, np.generic):
        return value.item()
    if is_dataclass(value):
        return {_camel_case(field.name): getattr(value, field.name) for field in fields(value)}
    return float(value)


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
