"""Process: serves entities, with no waiting room. How it runs a job is in ``service``."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from flowmodel import limits
from flowmodel.components.load_service import LoadStation, load_range
from flowmodel.components.service import PlainStation, ProcessStation
from flowmodel.engine.node import Puller
from flowmodel.engine.resources.loads import check_inputs
from flowmodel.engine.station import Station
from flowmodel.errors import ModelError, brief
from flowmodel.inputs import needs as described
from flowmodel.inputs import values
from flowmodel.inputs.by import By
from flowmodel.inputs.downtime import Failures, Maintenance, Setup, failure_modes
from flowmodel.inputs.looks import Look, check_icon
from flowmodel.inputs.quantities import Duration, check_quantity
from flowmodel.inputs.staff import PREEMPT, Pool, Preempt, Staffing, as_shifts
from flowmodel.inputs.stock import Stock

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run


class _Unset(Enum):
    SERVERS = 0

    def __repr__(self) -> str:
        return "..."


@dataclass(frozen=True, eq=False, repr=False)
class Process(Puller):
    """Serves each entity for ``time``. A finished entity keeps its server until it can leave.

    Args:
        name: Unique in the model.
        time: A number, a distribution, a By or a function of the entity.
        servers: A number, Shifts, a Roster, or None for a pure delay. The default is 1, or None
            if the process needs a pool and has no operator.
        needs: What each job takes, all or nothing, such as ``{nurses: 1, gauze: 2}``. A key is a
            Pool, AnyOf, Same or Stock. A count, or the whole, may be a By.
        priority: Among jobs that want the same, the lowest goes first. A number, a By or a
            function of the entity.
        preempt: If given, a job of lower ``priority`` takes the server of a running one, which
            will later "resume", "restart" or "resample", or which we "lose".
        load: How long it takes to load a server, before ``time``.
        unload: How long it takes to unload it afterwards.
        operator: Who is needed to load and to unload, and is free in between, written as ``needs``.
        wrap_up: How long server and staff stay busy after the service, while the entity goes on.
        batch: How many entities a server takes at once: a number, ``(least, most)``, or a By of
            those.
        batch_by: An attribute whose value all of a load must share.
        makes: What each job adds to stocks, such as ``{gears: 2}``.
        failures: How its servers break down: Failures, or a list of those.
        maintenance: When they are stopped on purpose.
        setup: When they change over.
        cost: For each server and unit of time on duty.
        icon: How the replay draws a server: a name such as "machine", or an emoji.
        route: Which link an entity takes, if there are several.
        pull: Which input a free server takes from: the "oldest" entity, or the "first" input.
        at: Its node of the floor, or its point in the diagram.
        on_enter: Called with each entity as it comes in.
        on_leave: Called with each entity as it leaves.
    """

    time: Duration
    _: KW_ONLY
    servers: int | Staffing | _Unset | None = _Unset.SERVERS
    needs: described.Needs | None = None
    priority: described.Priority = 0
    preempt: Preempt = None
    load: Duration | None = None
    unload: Duration | None = None
    operator: described.Needs | None = None
    wrap_up: Duration | None = None
    batch: int | tuple[int, int] | By | None = None
    batch_by: str | None = None
    makes: Mapping[Stock, described.Amount] | None = None
    failures: Failures | Sequence[Failures] | None = None
    maintenance: Maintenance | None = None
    setup: Setup | None = None
    cost: float | None = None
    icon: str | None = None

    def check(self) -> None:
        super().check()
        check_icon(self.label, self.icon)
        check_quantity(f"{self.label}: time", self.time)
        described.check_needs(f"{self.label}: needs", self.needs)
        described.check_needs(f"{self.label}: operator", self.operator)
        self._check_servers()
        described.check_priority(f"{self.label}: priority", self.priority)
        if self.priority != 0 and not (self.needs or self.preempt or self.operator):
            raise ModelError(
                f"{self.label}: priority decides who gets shared staff, but there is no "
                "needs=. To serve some entities first, use order= on the Queue before it."
            )
        if self.cost is not None:
            values.not_negative(f"{self.label}: cost", self.cost)
        for argument in ("load", "unload", "wrap_up"):
            if getattr(self, argument) is not None:
                check_quantity(f"{self.label}: {argument}", getattr(self, argument))
        if self.operator and self.load is None and self.unload is None:
            raise ModelError(
                f"{self.label}: an operator loads and unloads, so give load= or unload=. For "
                "somebody who stays for the whole job, use needs=."
            )
        if not values.is_empty(self.makes):
            where = f"{self.label}: makes"
            for stock, amount in values.mapping(where, self.makes, "{stock: 1}").items():
                if not isinstance(stock, Stock):
                    raise values.refusal(f"{self.label}: each key of makes", "a Stock", stock)
                check_quantity(f"{where} of {stock.label}", amount, values.not_negative)
        self._check_batch()

    def _check_servers(self) -> None:
        if self.servers is _Unset.SERVERS:
            staffed = any(not isinstance(key, Stock) for key in described.keys(self.needs))
            object.__setattr__(self, "servers", None if staffed and not self.operator else 1)
        if isinstance(self.servers, Staffing):
            self.servers.check(f"{self.label}: servers")
        elif isinstance(self.servers, Mapping | Pool):
            raise ModelError(
                f"{self.label}: servers cannot be {brief(self.servers)}. For levels that change, "
                "use Shifts({...}); for shared staff, needs={pool: 1}."
            )
        else:
            values.places(f"{self.label}: servers", self.servers, limits.SERVERS)
        values.one_of(f"{self.label}: preempt", self.preempt, *PREEMPT)
        if self.preempt and self.servers is None:
            raise ModelError(
                f"{self.label}: preempt is for its own servers, so give servers= a number. To take "
                "staff from other jobs, give preempt= to their Pool."
            )
        for argument, kind in (("maintenance", Maintenance), ("setup", Setup)):
            where, value = f"{self.label}: {argument}", getattr(self, argument)
            if not isinstance(value, kind | None):
                raise values.refusal(where, f"{kind.__name__}(...)", value)
            if value is not None:
                value.check(where)
        if (self.modes or self.setup) and self.most_servers is None:
            argument = "setup" if self.setup else "failures" if self.failures else "maintenance"
            raise ModelError(
                f"{self.label}: {argument} is for each server, so give servers= a number."
            )

    def _check_batch(self) -> None:
        where = f"{self.label}: batch"
        if isinstance(self.batch, By):
            values.text(f"{where}: By's attribute", self.batch.attribute)
            values.mapping(f"{where}: By's cases", self.batch.cases, '{"bread": 8, "cake": (2, 4)}')
            if self.batch_by not in (None, self.batch.attribute):
                raise ModelError(
                    f'{where} goes by "{self.batch.attribute}", so a load must share that. Leave '
                    "batch_by out."
                )
        for size in self._sizes:
            if isinstance(size, tuple) and len(size) == 2:
                values.whole(f"{where}'s most", size[1], values.whole(where, size[0], 1))
            else:
                values.whole(where, size, 1, also=", or a pair (least, most)")
        if self.batch_by is not None:
            values.text(f"{self.label}: batch_by", self.batch_by)
            if self.batch is None:
                raise ModelError(f"{self.label}: batch_by has no effect without batch=.")

    def check_in(self, network: Network) -> None:
        if self.batch is not None and network.inputs[self.name]:
            least = max(load_range(size)[0] for size in self._sizes)
            check_inputs(network, self, network.inputs[self.name], least, self.load_sizes[1])

    @property
    def _sizes(self) -> list[Any]:
        if isinstance(self.batch, By):
            return list(self.batch.all_cases.values())
        return [] if self.batch is None else [self.batch]

    @property
    def load_sizes(self) -> tuple[int, int]:
        """The least and the most that any load holds."""
        ranges = [load_range(size) for size in self._sizes or [1]]
        return min(least for least, _ in ranges), max(most for _, most in ranges)

    @cached_property
    def modes(self) -> dict[str, Failures | Maintenance]:
        """Each way in which a server goes down, by name."""
        planned = {"maintenance": self.maintenance} if self.maintenance else {}
        return {**failure_modes(f"{self.label}: failures", self.failures), **planned}

    @property
    def all_needs(self) -> Sequence[Any]:
        crews = (each.needs for each in (*self.modes.values(), self.setup) if each)
        return self.needs, self.operator, self.makes, *crews

    @property
    def waits_while_holding(self) -> bool:
        return any(self.all_needs) or self.batch is not None

    @property
    def may_take_no_time(self) -> bool:
        return self.time == 0 or isinstance(self.time, By) or callable(self.time)

    @property
    def most_at_start(self) -> float:
        return (self.most_servers or math.inf) * self.load_sizes[1]

    @property
    def shifts(self) -> Staffing | None:
        return None if isinstance(self.servers, _Unset | None) else as_shifts(self.servers)

    @property
    def cost_rate(self) -> float | None:
        return self.cost

    @property
    def is_always_open(self) -> bool:
        return self.servers is None and not self.needs

    @property
    def most_ready(self) -> float:
        return super().most_ready * self.load_sizes[1]

    @property
    def look(self) -> Look:
        summary, size = "Process" if self.needs or self.shifts else "Delay", self.most_servers
        if size is not None:
            summary = f"{size:,} server{'s' * (size > 1)}"
        summary += ", in shifts" * isinstance(self.servers, Staffing)
        remarks = [f"needs {described.in_words(self.needs)}"] if self.needs else []
        if self.batch is not None:
            remarks.append("loads of " + " to ".join(map(str, dict.fromkeys(self.load_sizes))))
        return Look("process", summary, "; ".join(remarks), self.icon)

    @property
    def is_plain(self) -> bool:
        extras = self.needs, self.preempt, self.batch, self.makes, self.modes, self.setup
        times = self.load, self.unload, self.wrap_up
        return not (isinstance(self.servers, Staffing) or any(extras) or times != (None,) * 3)

    def station(self, run: Run) -> Station:
        # Servers that are all alike and always there are mere numbers, unless somebody may look.
        unwatched = run.alone and run.tracer is None and self.name not in run.network.watched
        if self.is_plain and (self.servers is None or unwatched):
            return PlainStation(self, run)
        return (ProcessStation if self.batch is None else LoadStation)(self, run)

    def is_watched(self, network: Network) -> bool:
        before = [network.components[name] for name in network.inputs[self.name]]
        chooses = any(getattr(node, "may_reorder", False) for node in before)
        ways = [node for node in before if node.role == "path" or node.travels or node.places == 0]
        walked_to = any(self.servers != 1 or way.on_enter or way.on_leave for way in ways)
        return chooses or walked_to or self.name in network.initial or self.scraps(network)

    def scraps(self, network: Network) -> bool:
        targets = (network.way(name)[-1] for name in network.outputs[self.name])
        return any(getattr(network.components[name], "lost", False) for name in targets)
