"""A log of real visits, as a user holds it."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from flowmodel.analysis.logs.observed import ObservedFlow
from flowmodel.sheets.logs import log_reader
from flowmodel.study.showing import FlowViews

Arguments = ParamSpec("Arguments")


class Observed(ObservedFlow, FlowViews):
    """A log of real visits, with the figures, tables and plots of a run.

    ``read_observed`` makes one. ``log["triage"]`` has the ``Figures`` of a place.

    Attributes:
        source: Where it was read from.
        start: The end of the warm-up, from which figures count.
        end: The time up to which they count.
    """

    def draft(self) -> str:
        """The text of a script that defines ``model``, to read and edit. Save it as UTF-8.

        Its arrivals, routes, times, patience and servers all come from the log, and its comments
        say what was a guess. It names places and common kinds, and holds no row of the log.
        """
        from flowmodel.analysis.drafting.script import draft

        return draft(self)


def _with_views(read: Callable[Arguments, ObservedFlow]) -> Callable[Arguments, Observed]:
    @wraps(read, assigned=("__name__", "__qualname__", "__doc__"))
    def read_with_views(*given: Arguments.args, **named: Arguments.kwargs) -> Observed:
        return Observed(**vars(read(*given, **named)))

    return read_with_views


read_observed = _with_views(log_reader.read_observed)
