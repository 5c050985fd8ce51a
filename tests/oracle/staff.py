"""Shifts, and the pools that several components share."""

import itertools
import math


class Roster:
    """How many are on duty: a number, None for unlimited, or shifts."""

    def __init__(self, size):
        self.size = size if isinstance(size, dict) else {"shifts": [[0, size]]}
        self.pauses = self.size.get("in_progress") == "pause"
        self.level = self.size["shifts"][0][1]
        self.most = self.level if self.level is None else max(n for _, n in self.size["shifts"])
        self.changes = self.all_changes()
        next(self.changes)
        self.coming = next(self.changes, None)

    def all_changes(self):
        cycle = self.size.get("cycle")
        for offset in itertools.count(0, cycle) if cycle else [0]:
            yield from ((offset + start, level) for start, level in self.size["shifts"])

    def changes_at(self, now):
        """Take the next level if it is due."""
        if not self.coming or self.coming[0] != now:
            return False
        self.level, self.coming = self.coming[1], next(self.changes, None)
        return True


class Pool:
    def __init__(self, name, size):
        self.name, self.roster = name, Roster(size)
        self.users = []
        self.jobs = []  # in the order in which they got their staff

    def taken(self):
        return sum(job.needs[self] for job in self.jobs)

    def free(self):
        return self.roster.level - self.taken()

    def is_ample(self):
        """Whether every server that draws on it could have its staff at once."""
        return sum((p.places or math.inf) * p.needs[self] for p in self.users) <= self.roster.level

    def change_level(self):
        if self.roster.pauses:
            jobs = [job for job in self.jobs if not job.is_ending()]
            while sum(job.needs[self] for job in jobs) > self.roster.level:
                job = jobs.pop()
                job.process.take_staff_from(job)
