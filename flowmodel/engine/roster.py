"""Changes of shift in a run."""

from __future__ import annotations

from collections.abc import Callable

from flowmodel.engine.adapter import Actor
from flowmodel.inputs.staff import Shifts

# At one instant, every level changes, then every new server pulls, then staff are given out.
# All three come before SimPy's ordinary timers (priority 1), so no job starts on an old level.
CHANGE, PULL, GIVE_OUT = 0.25, 0.5, 0.75


class Roster:
    """Keeps ``level`` in step with the shifts, through ``actor``, and reports each change."""

    def __init__(self, shifts: Shifts, actor: Actor, on_change: Callable[[], None]) -> None:
        self.level = shifts.opening
        self.pauses = shifts.in_progress == "pause"
        self._shifts, self._actor, self._on_change = shifts, actor, on_change
        self._origin = actor.clock.now
        self._changes = shifts.changes()
        self._changed_at = 0.0
        self._await_change()

    @property
    def highest_to_come(self) -> int:
        return self._shifts.highest_after(self._changed_at)

    def _await_change(self) -> None:
        for time, level in self._changes:

            def change(time: float = time, level: int = level) -> None:
                self._changed_at, self.level = time, level
                self._await_change()
                self._on_change()

            due = max(self._origin + time, self._actor.clock.now)
            self._actor.alarm(due, change, background=True, priority=CHANGE)
            return
