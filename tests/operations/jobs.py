"""A traced run as one list of events, with each change in the state of a job written out."""

from collections import Counter, defaultdict

import flowmodel as fm


def events(result):
    """The trace and the notes in one order, as (time, component, what, entity, value)."""
    rows = [((n, 1), tuple(row)) for n, row in enumerate(result.trace)]
    notes = [((note.row, 0), note[1:]) for note in result.snapshot.notes]
    return [event for _, event in sorted(rows + notes, key=lambda pair: pair[0])]


def events_and_jobs(result):
    """``events``, with a "job" event whenever the notes of members and waits change a job's state.

    A job is "serving", in "setup", "reserved" while it waits for staff, "down", "paused" while it
    has no server, or "blocked" once it is done.
    """
    jobs = _Jobs(result.model)
    for event in events(result):
        time, name, what, entity, value = event
        entity = jobs.follow(name, what, entity, value)
        change = jobs.change(entity)
        both = [event, (time, jobs.place[entity], "job", entity, change)] if change else [event]
        yield from reversed(both) if what == "ready" else both


class _Jobs:
    def __init__(self, model):
        self.model = model
        self.place, self.cause, self.told, self.done = {}, {}, {}, set()
        #: Whom each member is with, and for each entity the state of its server and its staff.
        self.whom, self.server, self.staff = {}, {}, defaultdict(Counter)

    def follow(self, name, what, entity, value):
        """Take in one event, and return the entity that it is about."""
        if what == "member":
            number, state, *_ = value
            before, self.whom[name, number] = self.whom.get((name, number), 0), entity
            if name in self.model.pools:
                self.staff[before][name] -= 1
                self.staff[entity][name] += 1
            else:
                self.server.pop(before, None)
                self.server[entity] = state
            return entity or before
        if what == "receive" and isinstance(self.model[name], fm.Process):
            self.place[entity] = name
        elif what in ("forward", "lost"):
            for each in (self.place, self.told):
                each.pop(entity, None)
            self.done.discard(entity)
        elif what == "ready" and entity in self.place:
            self.done.add(entity)
        elif what == "wait":
            self.cause[entity] = value
        return entity

    def change(self, entity):
        state = self.state(entity) if entity in self.place else None
        if state is None or state == self.told.get(entity):
            return None
        self.told[entity] = state
        return state

    def state(self, entity):
        """None between the notes that together make one change."""
        name, cause, server = self.place[entity], self.cause.get(entity), self.server.get(entity)
        if entity in self.done:
            return "blocked" if entity in self.told else None
        if cause == name:
            return {None: "paused", "down": "down"}.get(server)
        if cause is not None:
            return "reserved"
        needs = {pool.name: number for pool, number in (self.model[name].needs or {}).items()}
        if +self.staff[entity] != needs:
            return None
        if self.model[name].servers is None:
            return "serving" if needs else None
        return server if server in ("serving", "setup") else None
