"""What the pictures need to know about each component, pool and stock, apart from where it is."""

from __future__ import annotations

from dataclasses import dataclass, replace

from flowmodel.engine.network import Network
from flowmodel.inputs.looks import Look, Motion
from flowmodel.inputs.schedules import Slots
from flowmodel.views.animation.layout.on_floor import floor_points

_LACKS = {
    "process": "work to resume",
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
    #: The most servers or members that it has on duty; 0 if it has none, or no limit.
    servers: int = 0
    places: int | None = None
    motion: Motion | None = None
    #: Whether members of pools may stand beside its entities.
    attended: bool = False
    #: The icon of the first pool that it needs, which in a Move is what carries; "" if it has none.
    carrier: str | None = None
    #: Where on the floor it stands or, for a pool that moves, starts.
    point: tuple[float, float] | None = None
    #: Whether it is a Queue whose gate is Slots.
    has_slots: bool = False
    #: Whether it is an Exit at which all are lost.
    loses: bool = False
    #: What its entities are called and, for an Exit, what the user says that they did.
    noun: str = "entity"
    ending: str = ""
    #: In a replay, the most that ever stand in its line; None in a diagram.
    crowd: int | None = None
    #: In a replay, the longest text that each line of its sign ever has.
    longest: tuple[str, ...] = ()

    def lack(self, cause: str) -> str:
        """The words that follow "waiting for", wherever a wait here is told of."""
        own = "a slot" if self.has_slots else _LACKS.get(self.kind, "its turn")
        return own if cause == self.name else cause


def describe(network: Network) -> list[Element]:
    """Numbered as in the trace."""
    points = {name: (at.real, at.imag) for name, at in floor_points(network).items()}
    holding = any(node.look.shape == "seize" for node in network.components.values())
    components = [
        replace(
            _element(name, node.look, node.most_servers),
            places=node.places,
            motion=node.motion,
            has_slots=isinstance(getattr(node, "gate", None), Slots),
            loses=getattr(node, "lost", False),
            point=points.get(network.stands.get(name, "")),
            attended=bool(node.pools) or (holding and node.role == "stop"),
            carrier=(node.pools[0].icon or "") if node.pools else None,
        )
        for name, node in network.components.items()
    ]
    pools = [
        replace(_element(name, pool.look, pool.most_servers), point=points.get(pool.home or ""))
        for name, pool in network.pools.items()
    ]
    return components + pools + [_element(n, s.look, None) for n, s in network.stocks.items()]


def _element(name: str, look: Look, servers: int | None) -> Element:
    words = look.shape, look.summary, look.remark, look.icon
    return Element(name, *words, look.newest_first, servers or 0)
