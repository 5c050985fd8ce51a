"""What the pictures need to know about each component and pool, apart from where it is."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

from flowmodel.components.batch import Batch, Unbatch
from flowmodel.components.conveyor import Conveyor
from flowmodel.components.path import Path
from flowmodel.components.process import Process
from flowmodel.components.queue import Queue
from flowmodel.engine.network import Network
from flowmodel.engine.node import Node
from flowmodel.inputs.staff import Pool, Shifts, as_shifts

Kind = Literal[
    "source", "door", "queue", "process", "path", "conveyor", "batch", "custom", "exit", "pool"
]

#: A box has a cell for each server up to this many. Beyond, it shows the busy ones first.
MOST_SERVER_CELLS = 24


@dataclass(frozen=True)
class Motion:
    length: float
    speed: float
    spacing: float
    stepped: bool = False
    rigid: bool = False


@dataclass(frozen=True)
class Place:
    name: str
    kind: Kind
    #: What it is, such as "Queue of 20", and anything else that a reader should know.
    summary: str
    remark: str = ""
    #: Its line of figures in a replay, with ``{count}``, ``{entered}`` or ``{on_duty}``.
    caption: str = "{count} here"
    #: The most servers, staff or entities that it can have; None is unlimited.
    size: int | None = None
    #: Whether each entity keeps to one server's cell.
    seated: bool = False
    motion: Motion | None = None
    #: Whether its servers are always there, so that the run keeps no notes on them.
    plain: bool = False
    newest_first: bool = False
    #: The number of the component in which an entity that comes here has claimed its place.
    target: int = field(default=0, kw_only=True)


def describe(network: Network) -> list[Place]:
    """Components and then pools, numbered as in the trace."""
    numbers = {name: number for number, name in enumerate(network.components)}
    places = [
        replace(_component(node), target=numbers[network.way(name)[-1]])
        for name, node in network.components.items()
    ]
    return places + [_pool(pool) for pool in network.pools.values()]


def _component(node: Node) -> Place:
    name, title = node.name, type(node).__name__
    if isinstance(node, Process):
        return _process(node)
    if isinstance(node, Queue):
        return _queue(node)
    if isinstance(node, Path):
        motion = Motion(node.distance, node.speed, node.spacing, stepped=node.step is not None)
        return Place(name, "path", title, motion=_in_floats(motion))
    if isinstance(node, Conveyor):
        motion = Motion(node.length, node.speed, node.spacing, rigid=not node.accumulating)
        remark = "" if node.accumulating else "stops as a whole"
        return Place(
            name, "conveyor", title, remark, "{count} on the belt", motion=_in_floats(motion)
        )
    if node.role == "source":
        return Place(name, "source", title, caption="{entered} created")
    if node.role == "door":
        return Place(name, "door", title, caption="{entered} came in")
    if node.role == "exit":
        return Place(name, "exit", title, caption="{entered} left")
    size = _whole(getattr(node, "capacity", None))
    if isinstance(node, Batch):
        return Place(name, "batch", title, f"makes batches of {int(node.size):,}", size=size)
    return Place(name, "batch" if isinstance(node, Unbatch) else "custom", title, size=size)


def _in_floats(motion: Motion) -> Motion:
    length, speed, spacing = float(motion.length), float(motion.speed), float(motion.spacing)
    return replace(motion, length=length, speed=speed, spacing=spacing)


def _whole(number: float | None) -> int | None:
    return None if number is None else int(number)


def _queue(node: Queue) -> Place:
    orders = {"fifo": "", "lifo": "last in, first out"}
    remark = orders[node.order] if isinstance(node.order, str) else "by priority"
    size = _whole(node.capacity)
    summary = "Queue" if size is None else f"Queue of {size:,}"
    caption = "{count} in line" if size is None else f"{{count}} of {size:,}"
    return Place(
        node.name, "queue", summary, remark, caption, size, newest_first=node.order == "lifo"
    )


def _process(node: Process) -> Place:
    needs = [pool.name if n == 1 else f"{n} {pool.name}" for pool, n in (node.needs or {}).items()]
    remark = f"needs {', '.join(needs)}" if needs else ""
    if node.servers is None or node.servers is ...:
        return Place(node.name, "process", "Process" if needs else "Delay", remark)
    size, in_shifts = as_shifts(node.servers).highest, isinstance(node.servers, Shifts)
    summary = f"{size:,} server{'s' * (size > 1)}" + ", in shifts" * in_shifts
    caption = "{count} here, {on_duty} on duty"
    caption = caption if in_shifts else f"{{count}} here, {size:,} server{'s' * (size > 1)}"
    plain = not (in_shifts or needs or node.failures or node.setup)
    seated = size <= MOST_SERVER_CELLS
    return Place(node.name, "process", summary, remark, caption, size, seated, plain=plain)


def _pool(pool: Pool) -> Place:
    size = as_shifts(pool.size).highest
    summary = f"Pool of {size:,}" + (", in shifts" if isinstance(pool.size, Shifts) else "")
    return Place(pool.name, "pool", summary, caption="{count} of {on_duty} at work", size=size)
