"""A log of real visits, as a user holds it."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from flowmodel.analysis.observed import ObservedFlow
from flowmodel.sheets import observed
from flowmodel.study.showing import FlowViews

Arguments = ParamSpec("Arguments")


class Observed(ObservedFlow, FlowViews):
    """What ``read_observed`` gives. ``source`` says where it was read from."""


def _with_views(read: Callable[Arguments, ObservedFlow]) -> Callable[Arguments, Observed]:
    @wraps(read, assigned=("__name__", "__qualname__", "__doc__"))
    def read_with_views(*given: Arguments.args, **named: Arguments.kwargs) -> Observed:
        return Observed(**vars(read(*given, **named)))

    return read_with_views


read_observed = _with_views(observed.read_observed)
