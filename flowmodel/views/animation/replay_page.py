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
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL.Image import Image

from flowmodel.views.animation.drawing import palette, shapes
from flowmodel.views.animation.drawing.sprites import SPRITES, TILES
from flowmodel.views.animation.scenery import glide, marks
from flowmodel.views.animation.scenery.scene import HALF_SCREEN, LAPTOP, PHONE, Scene
from flowmodel.views.animation.scenery.show import Show
from flowmodel.views.animation.story.replay_script import FOREVER, SIDE_ACTIONS, Event, Script
from flowmodel.views.animation.story.signs import Sign, doing
from flowmodel.views.animation.wall_clock import WallClock

#: They share one scope, in this order.
_SCRIPTS = "dom replay words marks brush picture panels charts timeline journey player main"


def page(show: Show, name: str) -> str:
    """Users' text is all in the packed data, and the scripts only ever set it as text."""
    data = json.dumps(_data(show, name), default=_plain, separators=(",", ":"), allow_nan=False)
    packed = base64.b64encode(gzip.compress(data.encode(), compresslevel=5, mtime=0)).decode()
    scripts = "\n".join(f"<script>\n{_source(f'{name}.js')}</script>" for name in _SCRIPTS.split())
    light, dark = map(_variables, (palette.LIGHT, palette.DARK))
    themes = f"{light}\n@media (prefers-color-scheme: dark) {{ {dark} }}"
    style = f"<style>\n{themes}\n{_source('replay.css')}</style>"
    return Template(_source("replay.html")).substitute(style=style, scripts=scripts, data=packed)


def _variables(theme: dict[str, str]) -> str:
    pairs = (f"--{name.replace(' ', '-')}: {color};" for name, color in theme.items())
    return f":root {{ {' '.join(pairs)} }}"


def _source(name: str) -> str:
    return files("flowmodel.views.animation").joinpath("web", name).read_text(encoding="utf-8")


def _data(show: Show, name: str) -> dict[str, Any]:
    wide = show.scenes(HALF_SCREEN if len(show.replays) > 1 else LAPTOP)
    scenes = zip(show.replays, wide, show.scenes(PHONE), strict=True)
    return {
        "title": show.title or name,
        "unit": show.timescale.unit or "",
        "clock": WallClock.of(show.timescale, show.window.end),
        "start": show.window.start,
        "end": show.window.end,
        # As pairs, since a script's objects put names such as "2" first.
        "colorings": [(name, list(colors.items())) for name, colors in show.colorings.items()],
        "legend": show.legend,
        "icon": show.icon,
        "sideActions": SIDE_ACTIONS,
        "looks": {
            "light": palette.LIGHT,
            "dark": palette.DARK,
            "sprites": SPRITES,
            "tiles": list(TILES),
            "legible": shapes.LEGIBLE,
            "smallLine": shapes.SMALL_LINE,
            "dashes": shapes.DASHES,
            "beside": marks.BESIDE,
            "parking": marks.PARKING,
            "glideSeconds": glide.GLIDE_SECONDS,
            "glideSpeed": glide.GLIDE_SPEED,
        },
        "plans": [_plan(show, name, layouts) for name, *layouts in scenes],
    }


def _plan(show: Show, name: str, scenes: list[Scene]) -> dict[str, Any]:
    replay, script = show.replays[name], show.replays[name].script
    as_they_are = "passages", "blocks", "troubles", "figures", "utilizations", "odometers"
    created, sources, parents = (
        zip(*replay.entities.values(), strict=True) if replay.entities else [()] * 3
    )
    return {field: getattr(replay, field) for field in as_they_are} | {
        "name": name,
        "first": script.first,
        "seed": str(replay.result.seed),
        "warmupEnd": replay.result.start,
        "deadlock": replay.result.snapshot.deadlock,
        "elements": [_plain(each) | {"doing": doing(each)} for each in replay.elements],
        "entities": {
            "ids": list(replay.entities),
            "created": created,
            "sources": sources,
            "parents": parents,
        },
        "departures": replay.departures,
        "events": {f.name: _column(script, f.name) for f in fields(Event)},
        "told": _steps(script.told),
        "stops": _steps(script.stops),
        "signs": [dict(zip(Sign._fields, map(_steps, own.T), strict=True)) for own in replay.signs],
        "wordings": replay.wordings,
        "costumes": show.costumes[name],
        "scenes": list(map(_scene, scenes)),
        "picture": scenes[0].picture and _encoded(scenes[0].picture.image),
    }


def _column(script: Script, name: str) -> Any:
    """Long values that repeat are listed once, which makes the page smaller and quicker to open."""
    if name == "until":
        until = script.columns[name]
        return {"ahead": np.where(until == FOREVER, -1, until - np.arange(len(until))).tolist()}
    if name == "time":
        distinct, which = np.unique(script.columns[name], return_inverse=True)
        return _steps(which) | {"distinct": distinct.tolist()}
    if name in script.columns:
        return _steps(script.columns[name])
    values = list(map(attrgetter(name), script.events))
    if name in ("value", "way"):
        return values
    if name == "turn":
        return _steps(values)
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    if len(codes) == 1:
        return {"always": values[0], "length": len(values)}
    return _steps(list(map(codes.__getitem__, values))) | {"distinct": list(codes)}


def _steps(numbers: ArrayLike) -> dict[str, Any]:
    return {"steps": np.diff(np.asarray(numbers, int), prepend=0).tolist()}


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
