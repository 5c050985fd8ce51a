"""What the pictures need to know about each component and pool, apart from where it is."""

from __future__ import annotations

from dataclasses import dataclass

from flowmodel.engine.network import Network
from flowmodel.engine.node import Node
from flowmodel.inputs.looks import Motion
from flowmodel.inputs.staff import Pool

#: A box has a cell for each server up to this many. Beyond, it shows the busy ones first.
MOST_SERVER_CELLS = 24

_CAPTIONS = {
    "source": "{entered} created",
    "door": "{entered} came in",
    "exit": "{entered} left",
    "queue": "{count} in line",
    "conveyor": "{count} on the belt",
    "pool": "{count} of {on_duty} at work",
}


@dataclass(frozen=True)
class Element:
    """A component or a pool."""

    name: str
    #: The shape, summary and remark of its ``Look``.
    kind: str
    summary: str
    remark: str
    #: Its line of figures in a replay, with ``{count}``, ``{entered}`` or ``{on_duty}``.
    caption: str
    #: The most servers, staff or entities that it can have; None is unlimited.
    size: int | None
    motion: Motion | None
    newest_first: bool


def describe(network: Network) -> list[Element]:
    """Components and then pools, numbered as in the trace."""
    components = [_element(node, node.places, node.motion) for node in network.components.values()]
    return components + [_element(pool, None, None) for pool in network.pools.values()]


def _element(item: Node | Pool, places: int | None, motion: Motion | None) -> Element:
    look, servers = item.look, item.most_servers
    caption = "{count} here, {on_duty} on duty" if servers else "{count} here"
    caption = f"{{count}} of {places:,}" if places else _CAPTIONS.get(look.shape, caption)
    words = item.name, look.shape, look.summary, look.remark, caption
    return Element(*words, servers or places, motion, look.newest_first)
