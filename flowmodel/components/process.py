"""Process: serves entities, with no waiting room."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Self

from flowmodel import limits
from flowmodel.components.process_servers import ServersStation
from flowmodel.engine.adapter import Resource
from flowmodel.engine.node import Puller
from flowmodel.engine.station import Station
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.downtime import Failures, Setup
from flowmodel.inputs.looks import Look, check_icon
from flowmodel.inputs.quantities import Duration, check_quantity, duration_sampler
from flowmodel.inputs.staff import Pool, Shifts, as_shifts

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Process(Puller):
    """Serves each entity for ``time``. A finished entity keeps its server until it can leave.

    ``servers`` is a number, Shifts, or None for a pure delay. It defaults to 1, or to None if
    the process ``needs`` staff. Among jobs that wait for staff, the lowest ``priority`` is first.
    """

    time: Duration
    _: KW_ONLY
    servers: int | Shifts | EllipsisType | None = ...
    needs: Mapping[Pool, int] | None = None
    priority: float | By | Callable[[Entity], float] = 0
    failures: Failures | None = None
    setup: Setup | None = None
    icon: str | None = None

    def check(self) -> None:
        super().check()
        check_icon(self.label, self.icon)
        check_quantity(f"{self.label}: time", self.time)
        if self.servers is ...:
            object.__setattr__(self, "servers", None if self.needs else 1)
        if isinstance(self.servers, Shifts):
            self.servers.check(f"{self.label}: servers")
        elif isinstance(self.servers, Mapping | Pool):
            raise ModelError(
                f"{self.label}: servers cannot be {brief(self.servers)}. For levels that change, "
                "use Shifts({...}); for shared staff, needs={pool: 1}."
            )
        else:
            values.places(f"{self.label}: servers", self.servers, limits.SERVERS)
        self._check_needs()
        for argument, kind in (("failures", Failures), ("setup", Setup)):
            where, value = f"{self.label}: {argument}", getattr(self, argument)
            if value is None:
                continue
            if not isinstance(value, kind):
                raise values.refusal(where, f"{kind.__name__}(...)", value)
            if self.servers is None:
                raise ModelError(f"{where} is for each server, so give servers= a number.")
            getattr(self, argument).check(where)

    def _check_needs(self) -> None:
        check_quantity(f"{self.label}: priority", self.priority, values.finite)
        if _is_drawn(self.priority):
            raise ModelError(
                f"{self.label}: priority must be a number, a By or a function of the entity; got "
                f"{brief(self.priority)}. For a random one, draw an attribute and read that."
            )
        if self.needs is None or self.needs == {}:
            if self.priority != 0:
                raise ModelError(
                    f"{self.label}: priority decides who gets shared staff, but there is no "
                    "needs=. To serve some entities first, use order= on the Queue before it."
                )
            return
        for pool, number in values.mapping(f"{self.label}: needs", self.needs, "{pool: 1}").items():
            if not isinstance(pool, Pool):
                raise values.refusal(f"{self.label}: each key of needs", "a Pool", pool)
            where, most = f"{self.label}: the need for {pool.label}", as_shifts(pool.size).highest
            if values.whole(where, number, 1) > most:
                raise values.refusal(where, f"at most {most}, all that the pool ever has", number)

    @property
    def pools(self) -> Sequence[Pool]:
        return tuple(self.needs or ())

    @property
    def shifts(self) -> Shifts | None:
        return None if self.servers is None or self.servers is ... else as_shifts(self.servers)

    @property
    def look(self) -> Look:
        needs = [p.name if n == 1 else f"{n} {p.name}" for p, n in (self.needs or {}).items()]
        summary, size = "Process" if needs else "Delay", self.most_servers
        if size is not None:
            summary = f"{size:,} server{'s' * (size > 1)}"
            summary += ", in shifts" * isinstance(self.servers, Shifts)
        return Look("process", summary, f"needs {', '.join(needs)}" if needs else "", self.icon)

    @property
    def fixed_servers(self) -> int | None:
        if self.servers is None or self.servers is ... or isinstance(self.servers, Shifts):
            return None
        return self.servers

    def with_pool(self, old: Pool, new: Pool) -> Self:
        if not self.needs or old not in self.needs:
            return self
        return self.changed(needs={new if p is old else p: n for p, n in self.needs.items()})

    def station(self, run: Run) -> Station[Any]:
        if isinstance(self.servers, Shifts) or self.needs or self.failures or self.setup:
            return ServersStation(self, run)
        # Servers that are all alike and always there need no state beyond the resource.
        servers = values.places(self.label, self.servers)
        station = Station(self, run, Resource(run.clock.env, servers))
        station.port.duration = duration_sampler(self.time, station.stream("time"))
        return station


def _is_drawn(priority: object) -> bool:
    """A priority is read each time staff come free, so it must not be a fresh draw each time."""
    if isinstance(priority, By):
        return any(map(_is_drawn, [*priority.cases.values(), priority.default or 0]))
    return not (values.is_number(priority) or callable(priority))
