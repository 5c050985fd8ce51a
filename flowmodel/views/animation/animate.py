"""``Result.animate``: a page or a film of a run."""

from __future__ import annotations

import base64
import html
import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flowmodel.errors import listed
from flowmodel.files import FilePath, replacing
from flowmodel.inputs import values
from flowmodel.views.animation.film import film
from flowmodel.views.animation.replay_page import page
from flowmodel.views.animation.scenery.show import Show
from flowmodel.views.animation.story.options import ReplayOptions
from flowmodel.views.animation.story.window import Time

if TYPE_CHECKING:
    from flowmodel.analysis.flows.simulated import SimulatedFlow

_SUFFIXES = (".html", ".htm", ".gif")


class Animation:
    """A page or film, which shows in a notebook. ``path`` is where it was written, if anywhere."""

    def __init__(self, content: bytes, is_film: bool, path: Path | None) -> None:
        self._content, self._is_film, self.path = content, is_film, path

    def __repr__(self) -> str:
        if self.path is None:
            return '<Animation; show it in a notebook, or write it with animate("run.html")>'
        return f'<Animation in "{self.path}">'

    def _repr_html_(self) -> str:
        if self._is_film:
            source = f"data:image/gif;base64,{base64.b64encode(self._content).decode()}"
            return f'<img alt="A film of the run" style="max-width: 100%" src="{source}">'
        # In a frame of its own, it shares no names, styles or keys with the notebook or another.
        return (
            '<iframe title="A replay of the run" sandbox="allow-scripts" allow="fullscreen *" '
            'style="width: 100%; height: 760px; border: 1px solid #d5dce3; border-radius: 8px" '
            f'srcdoc="{html.escape(self._content.decode())}"></iframe>'
        )


def animate(
    runs: SimulatedFlow | Mapping[str, SimulatedFlow],
    path: FilePath | None = None,
    *,
    start: Time = None,
    end: Time = None,
    **options: Any,
) -> Animation:
    """One run, or several by name side by side. ``options`` are those of ``ReplayOptions``."""
    file = None if path is None else _checked_path(path)
    known = ["start", "end", *(field.name for field in fields(ReplayOptions))]
    for argument in options:
        values.one_of("animate: each argument", argument, *known)
    show = Show(
        runs if isinstance(runs, Mapping) else {"": runs}, start, end, ReplayOptions(**options)
    )
    is_film = file is not None and file.suffix.lower() == ".gif"
    content = film(show) if is_film else page(show, file.stem if file else "Replay").encode()
    if file is not None:
        with replacing(file) as scratch:
            scratch.write_bytes(content)
    return Animation(content, is_film, file)


def two_plans(plans: object, names: Sequence[str]) -> Sequence[str]:
    """The two scenarios that the user means, of those that there are."""
    chosen = names if plans is None else plans
    if not (isinstance(chosen, list | tuple) and len(chosen) == 2 and chosen[0] != chosen[1]):
        raise values.refusal("animate: plans", f"a list of two of {listed(names)}", plans)
    return chosen


def _checked_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in _SUFFIXES:
        expected = 'a file name that ends in ".html" for a page or ".gif" for a film'
        raise values.refusal("animate: path", expected, path)
    return Path(path).expanduser()
