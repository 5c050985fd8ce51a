"""Short ways to write a small model and to read its run, for cases worked out on paper."""

import functools
import operator

import flowmodel as fm
from tests.operations.jobs import events_and_jobs

SHARES = ("utilization", "blocked", "reserved", "down", "setup", "idle")


def arrivals(times, name="in", **attributes):
    """Entities at these times. Each attribute is a list with a value for each of them."""
    in_order = {key: fm.InOrder(list(values)) for key, values in attributes.items()}
    return fm.Arrivals(name, fm.At(times), attributes=in_order)


def line(*parts):
    """These parts one after another, and then the Exit "out"."""
    return fm.Model(functools.reduce(operator.rshift, parts) >> fm.Exit("out"))


def run(*parts, **settings):
    return line(*parts).run(trace=True, **settings)


def opens_at(time, name="gate"):
    """Lets nobody through before ``time``, and then everybody at once."""
    return fm.Process(name, 0, servers=fm.Shifts({time: 50}))


def times(result, name, action):
    """When each entity last had this row in the trace."""
    return {r.entity: r.time for r in result.trace if (r.component, r.action) == (name, action)}


def entered(result, name):
    return times(result, name, "receive")


def done(result, name):
    return times(result, name, "ready")


def exits(result):
    return entered(result, "out")


def job_states(result, name, entity):
    """What the animation is told about one job, as (time, state from then on)."""
    changes = (event for event in events_and_jobs(result) if event[1:4] == (name, "job", entity))
    return list({time: state for time, *_, state in changes}.items())


def shares(result, name, on_duty):
    """The time in each state that has any, given the total time on duty."""
    spent = {share: round(getattr(result[name], share) * on_duty, 9) for share in SHARES}
    return {share: time for share, time in spent.items() if time}
