"""What the pictures need to know about each component, pool and stock, apart from where it is."""

from __future__ import annotations

from dataclasses import dataclass, replace

from flowmodel.engine.network import Network
from flowmodel.inputs.looks import Look, Motion
from flowmodel.views.animation.layout.on_floor import floor_points

_CAPTIONS = {
    "source": "{entered} created",
    "door": "{entered} came in",
    "exit": "{entered} left",
    "queue": "{count} in line",
    "conveyor": "{count} on the belt",
    "move": "{count} on the way",
    "stock": "{level} in stock",
}
_LACKS = {
    "process": "a server",
    "batch": "a full batch",
    "join": "other pieces",
    "queue": "the gate",
    "path": "room ahead",
    "conveyor": "room ahead",
}


@dataclass(frozen=True)
class Element:
    """A component, pool or stock."""

    name: str
    #: The shape, summary, remark and icon of its ``Look``.
    kind: str
    summary: str
    remark: str
    icon: str | None
    newest_first: bool
    #: Its line of figures in a replay. The fields are those of ``frame.View``.
    caption: str
    #: What an entity lacks when the cause of its wait is this component itself.
    own_lack: str
    #: The most servers or members that it has on duty; 0 if it has none, or no limit.
    servers: int = 0
    places: int | None = None
    motion: Motion | None = None
    #: The targets of its links.
    onward: tuple[str, ...] = ()
    #: Whether members of pools may stand beside its entities.
    attended: bool = False
    #: Where on the floor it stands or, for a pool that moves, starts.
    point: tuple[float, float] | None = None
    #: In a replay, the most that ever stand in its line; None in a diagram.
    crowd: int | None = None

    def lack(self, cause: str) -> str:
        """The words that follow "waiting for", wherever a wait here is told of."""
        return self.own_lack if cause == self.name else cause


def describe(network: Network) -> list[Element]:
    """Numbered as in the trace."""
    nodes, points = (
        network.components,
        {n: (at.real, at.imag) for n, at in floor_points(network).items()},
    )
    holding = any(node.look.shape == "seize" for node in nodes.values())
    components = [
        replace(
            _element(name, node.look, node.most_servers, node.places),
            motion=node.motion,
            point=points.get(network.stands.get(name, "")),
            onward=tuple(dict.fromkeys(network.way(to)[-1] for to in network.outputs[name])),
            attended=bool(node.pools) or (holding and node.role == "stop"),
        )
        for name, node in nodes.items()
    ]
    pools = [
        replace(_element(name, pool.look, pool.most_servers), point=points.get(pool.home or ""))
        for name, pool in network.pools.items()
    ]
    return components + pools + [_element(n, s.look, None) for n, s in network.stocks.items()]


def _element(name: str, look: Look, servers: int | None, places: int | None = None) -> Element:
    caption = _CAPTIONS.get(look.shape, "{count} here")
    if servers or look.shape == "pool":
        caption = "{busy} of {on_duty} busy"
    elif places:
        caption = f"{{count}} of {places:,}"
    lack = _LACKS.get(look.shape, "its turn")
    words = name, look.shape, look.summary, look.remark, look.icon
    return Element(*words, look.newest_first, caption, lack, servers or 0, places)
