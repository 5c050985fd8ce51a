"""Short ways to write a small model and to read its run, for cases worked out on paper."""

import functools
import operator

import flowmodel as fm
from flowmodel.records.servers import ACTIVITIES
from tests.operations.jobs import events_and_jobs
from tests.operations.ledger import SHARES


def arrivals(times, name="in", **attributes):
    """Entities at these times. Each attribute is a list with a value for each of them."""
    in_order = {key: fm.InOrder(list(values)) for key, values in attributes.items()}
    return fm.Arrivals(name, fm.At(times), attributes=in_order)


def line(*parts):
    """These parts one after another, and then the Exit "out"."""
    return fm.Model(functools.reduce(operator.rshift, parts) >> fm.Exit("out"))


def run(*parts, **settings):
    return line(*parts).run(trace=True, **settings)


def side_by_side(*branches, **settings):
    """Each branch is its arrival times and then its components. Ids go by time of arrival."""
    out, chains = fm.Exit("out"), []
    for number, (times, *parts) in enumerate(branches):
        chain = arrivals(times, f"in {number}")
        for part in parts:
            chain >>= part
        chains.append(chain >> out)
    return fm.Model(*chains).run(trace=True, **settings)


def task(name, time, *pools, **options):
    """A Process that needs one of a pool for each time that it is listed."""
    return fm.Process(name, time, needs={pool: pools.count(pool) for pool in pools}, **options)


def delay(time, name="stay", **options):
    return fm.Process(name, time, servers=None, **options)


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


def leaving(result):
    """When each entity left the system, in order of creation."""
    return list(result.entities()["left"])


def waits(result, entity=None):
    """Each wait as (entity, component, cause, start, time), or one entity's without its id."""
    rows = sorted(
        result.waits()[["entity", "component", "cause", "start", "time"]].itertuples(index=False),
        key=lambda row: (row[0], row[3]),
    )
    return [tuple(row[bool(entity) :]) for row in rows if entity in (None, row[0])]


def spans(result, name, activity):
    """From when to when each unit was so occupied, with spans that touch joined."""
    joined = []
    for unit, state, _, start, end in sorted(
        result.snapshot.spans[name].tolist(), key=operator.itemgetter(0, 3)
    ):
        if ACTIVITIES[state] == activity:
            touches = joined and (joined[-1][0], joined[-1][2]) == (unit, start)
            joined.append((unit, joined.pop()[1] if touches else start, end))
    return sorted((start, end) for _, start, end in joined)
