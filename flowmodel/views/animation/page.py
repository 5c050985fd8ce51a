"""A replay as one HTML page, with the files in ``web`` and its data inside."""

from __future__ import annotations

import base64
import gzip
import io
import json
from dataclasses import fields, is_dataclass
from importlib.resources import files
from operator import attrgetter
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL.Image import Image

from flowmodel.views.animation import glide, looks, marks, palette, travellers
from flowmodel.views.animation.clock import Clock
from flowmodel.views.animation.events import FOREVER, Event
from flowmodel.views.animation.layout.pinned import has_coordinates
from flowmodel.views.animation.replay import Replay
from flowmodel.views.animation.scene import LAPTOP, LEGIBLE, PHONE, Scene, draw_scene
from flowmodel.views.animation.sprites import SPRITES, TILES

if TYPE_CHECKING:
    from flowmodel.analysis.simulated import SimulatedFlow

#: They share one scope, in this order.
_SCRIPTS = (
    "dom",
    "replay",
    "frame",
    "words",
    "travellers",
    "marks",
    "glide",
    "brush",
    "picture",
    "legend",
    "panels",
    "log",
    "charts",
    "timeline",
    "trouble",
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
    light, dark = map(_variables, (palette.LIGHT, palette.DARK))
    themes = f"{light}\n@media (prefers-color-scheme: dark) {{ {dark} }}"
    style = f"<style>\n{themes}\n{_source('page.css')}</style>"
    return Template(_source("page.html")).substitute(style=style, scripts=scripts, data=packed)


def _variables(theme: dict[str, str]) -> str:
    pairs = (f"--{name.replace(' ', '-')}: {color};" for name, color in theme.items())
    return f":root {{ {' '.join(pairs)} }}"


def _source(name: str) -> str:
    return files("flowmodel.views.animation").joinpath("web", name).read_text(encoding="utf-8")


def _data(result: SimulatedFlow, replay: Replay, title: str) -> dict[str, Any]:
    network, scale, story = result.network, result.timescale, replay.story
    is_fixed = has_coordinates(network) and not network.stands
    rooms = [LAPTOP] if is_fixed else [LAPTOP, PHONE]
    scenes = [draw_scene(network, replay.elements, room) for room in rooms]
    return {
        "title": title,
        "seed": str(result.seed),
        "unit": scale.unit or "",
        "clock": Clock.of(scale, replay.window.end),
        "warmupEnd": result.start,
        "deadlock": result.snapshot.deadlock,
        "start": replay.window.start,
        "end": replay.window.end,
        "elements": replay.elements,
        "opening": replay.opening,
        "blocks": replay.blocks,
        "troubles": replay.troubles,
        "entities": replay.entities,
        # As pairs, since a script's objects put names such as "2" first.
        "kinds": list(replay.kinds.items()),
        "events": {f.name: _column(story.events, f.name) for f in fields(Event)},
        "first": replay.first,
        "told": _steps(story.told),
        "stops": _steps(story.stops),
        "scenes": list(map(_scene, scenes)),
        "picture": scenes[0].picture and _encoded(scenes[0].picture.image),
        "legend": replay.legend,
        "icon": replay.icon,
        "looks": {
            "light": palette.LIGHT,
            "dark": palette.DARK,
            "sprites": SPRITES,
            "tiles": list(TILES),
            "legible": LEGIBLE,
            "dashes": looks.DASHES,
            "beside": marks.BESIDE,
            "loads": travellers.LOADS,
            "parking": travellers.PARKING,
            "above": marks.ABOVE,
            "pileWidth": marks.PILE_WIDTH,
            "iconColors": marks.ICON_COLORS,
            "glideSeconds": glide.GLIDE_SECONDS,
            "glideSpeed": glide.GLIDE_SPEED,
        },
    }


def _column(events: list[Event], name: str) -> Any:
    """Long values that repeat are listed once, which makes the page smaller and quicker to open."""
    values = list(map(attrgetter(name), events))
    if name == "value":
        return values
    if name == "until":
        return {
            "ahead": np.where(
                np.equal(values, FOREVER), -1, values - np.arange(len(values))
            ).tolist()
        }
    if name in ("entity", "turn"):
        return _steps(values)
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    if len(codes) == 1:
        return {"always": values[0], "length": len(values)}
    return _steps(list(map(codes.__getitem__, values))) | {"distinct": list(codes)}


def _steps(numbers: list[int]) -> dict[str, Any]:
    return {"steps": np.diff([0, *numbers]).tolist()}


def _scene(scene: Scene) -> Any:
    links = {f"{sender} {receiver}": line for (sender, receiver), line in scene.links.items()}
    picture = scene.picture and scene.picture.rect
    return _plain(scene) | {"links": links, "bounds": scene.bounds, "picture": picture}


def _encoded(image: Image) -> str:
    file = io.BytesIO()
    image.save(file, "WEBP", quality=88)
    return base64.b64encode(file.getvalue()).decode()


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
