"""Small helpers for tests that are worked out on paper."""

import flowmodel as fm


def through(*stops, at=(0,), **arrivals):
    """A model in which entities arrive at the given times and pass each stop in turn."""
    pattern = at if hasattr(at, "series") else fm.At(at)
    chain = fm.Arrivals("in", pattern, **arrivals)
    for stop in stops:
        chain >>= stop
    return fm.Model(chain >> fm.Exit("out"))


def times(result, component, action="receive"):
    return [row.time for row in result.trace if (row.component, row.action) == (component, action)]


def entities(result, component):
    return [
        row.entity for row in result.trace if (row.component, row.action) == (component, "receive")
    ]
