"""The servers of one Process: which are on duty, which are free, and what the others do."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable

from flowmodel.engine.job import Job, Server
from flowmodel.records.meter import STATES

_SERVING, _BLOCKED, _RESERVED, _DOWN, _SETUP, _IDLE = range(len(STATES))
_STATE_WITH_JOB = {
    "serving": _SERVING,
    "blocked": _BLOCKED,
    "reserved": _RESERVED,
    "paused": _RESERVED,
    "down": _DOWN,
    "setup": _SETUP,
}


class Crew:
    """Bookkeeping only: it sets no timer and moves no entity."""

    def __init__(self, size: int) -> None:
        self.servers = [Server() for _ in range(size)]
        self._off_duty = self.servers[::-1]
        # Servers on duty with no job, longest idle first.
        self._free: OrderedDict[Server, Hashable] = OrderedDict()
        self._free_by_kind: dict[Hashable, OrderedDict[Server, None]] = {}
        self._free_but_down: dict[Server, None] = {}
        self._in_state = [0] * len(STATES)

    @property
    def on_duty(self) -> int:
        return len(self.servers) - len(self._off_duty)

    @property
    def places(self) -> int:
        """The servers that hold a job, and those that could take one."""
        return self.on_duty - len(self._free_but_down)

    @property
    def has_free(self) -> bool:
        return bool(self._free)

    def levels(self, walking_up: int) -> tuple[int, ...]:
        """How many are in each of ``meter.STATES``."""
        levels = self._in_state.copy()
        expecting = min(walking_up, levels[_IDLE])
        levels[_RESERVED] += expecting
        levels[_IDLE] -= expecting
        return tuple(levels)

    def match(self, level: int) -> None:
        """Call servers in, or send them home, as far as those with a job allow."""
        while self.on_duty > level and (self._free_but_down or self._free):
            server = next(reversed(self._free_but_down or self._free))
            server.on_duty = False
            self._off_duty.append(server)
            self.update(server)
        while self.on_duty < level:
            server = self._off_duty.pop()
            server.on_duty = True
            self.update(server)

    def seat(self, job: Job) -> None:
        """Give a job a free server: one that is set up for it, or else the longest idle."""
        server = next(iter(self._free_by_kind.get(job.kind) or self._free))
        job.server, server.job = server, job
        self.update(server)

    def unseat(self, job: Job) -> None:
        server, job.server = job.server, None
        assert server is not None
        server.job = None
        self.update(server)

    def update(self, server: Server) -> None:
        """Take account of any change to a server or to its job."""
        if server.state is not None:
            self._in_state[server.state] -= 1
        self._drop_from_free(server)
        server.state = _state(server)
        if server.state is None:
            return
        self._in_state[server.state] += 1
        if server.state == _IDLE:
            self._free[server] = server.set_up_for
            self._free_by_kind.setdefault(server.set_up_for, OrderedDict())[server] = None
        elif server.job is None:
            self._free_but_down[server] = None

    def _drop_from_free(self, server: Server) -> None:
        self._free_but_down.pop(server, None)
        if server in self._free:
            kind = self._free.pop(server)
            del self._free_by_kind[kind][server]
            if not self._free_by_kind[kind]:
                del self._free_by_kind[kind]


class EndlessCrew(Crew):
    """Unlimited servers: each job brings its own, which leaves with it."""

    def __init__(self) -> None:
        super().__init__(0)

    @property
    def has_free(self) -> bool:
        return True

    def seat(self, job: Job) -> None:
        job.server = Server(job, on_duty=True)
        self.update(job.server)

    def unseat(self, job: Job) -> None:
        assert job.server is not None
        job.server.on_duty = False
        super().unseat(job)


def _state(server: Server) -> int | None:
    if not server.on_duty:
        return None
    if server.down:
        return _DOWN
    return _IDLE if server.job is None else _STATE_WITH_JOB[server.job.state]
