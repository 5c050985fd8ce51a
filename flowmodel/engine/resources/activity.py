"""Anything that holds units for a time and can be interrupted."""

from __future__ import annotations

from typing import Any

from flowmodel._extensions import declared
from flowmodel.engine.adapter import BACKGROUND, Actor, Timer
from flowmodel.engine.resources.allocator import Allocator, Request
from flowmodel.entity import Entity


class Activity(Request):
    """A service, setup, repair or the like. Its timer brings it to its actor, to ``finish``."""

    actor: Actor
    #: The time that it still takes, not counting the stretch that ``began`` if it has a timer.
    left: float
    began: float
    timer: Timer | None
    #: Whether it keeps no run going.
    in_background: bool
    __slots__ = declared()

    def __init__(
        self, allocator: Allocator, entity: Entity, station: Any, since: float, actor: Actor
    ) -> None:
        self.init_activity(allocator, entity, station, since, actor)

    def init_activity(
        self, allocator: Allocator, entity: Entity, station: Any, since: float, actor: Actor
    ) -> None:
        self.init_request(allocator, entity, station, since)
        self.actor = actor
        self.left = self.began = 0.0
        self.timer = None
        self.in_background = False

    def start(self) -> None:
        if not self.coming:
            self.run()

    def run(self) -> None:
        self.began = self.allocator.clock.now
        if self.in_background:
            self.timer = self.actor.alarm(self.began + self.left, self, BACKGROUND)
        else:
            self.timer = self.actor.advance(self.left, self)

    def pause(self) -> None:
        """Stop the timer, and keep what is left."""
        timer, now = self.timer, self.allocator.clock.now
        if timer is not None:
            # Subtracting the times of a whole stretch could leave a sliver of it through rounding.
            self.left = 0.0 if timer.time <= now else max(self.left - (now - self.began), 0.0)
            self.timer = None
            timer.cancel()

    def finish(self) -> None:
        self.timer = None
        self.release(True)

    def __call__(self) -> None:
        self.finish()

    def interrupt(self, how: str, by: Request | None) -> None:
        self.pause()
        self.release()
        self.ask(self.need)

    def length(self) -> float:
        return self.left

    def ends_now(self) -> bool:
        return self.timer is not None and self.timer.time <= self.allocator.clock.now

    def can_stop(self) -> bool:
        return self.is_at_work() and not self.ends_now()

    def is_at_work(self) -> bool:
        return self.timer is not None or self.coming > 0
