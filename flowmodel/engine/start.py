"""The entities that are there when a run starts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from flowmodel import limits
from flowmodel.engine.adapter import PULL
from flowmodel.engine.resources import holdings
from flowmodel.engine.resources.allocator import Request
from flowmodel.engine.resources.needs import NeedFinder
from flowmodel.entity import Entity
from flowmodel.errors import ModelError, listed
from flowmodel.inputs import needs, values
from flowmodel.inputs.present import Present
from flowmodel.inputs.quantities import sampler

if TYPE_CHECKING:
    from flowmodel.engine.network import Network
    from flowmodel.engine.run import Run
    from flowmodel.engine.station import Station

#: What entities hold: the count for each key of ``needs``, or for a whole By. It is infinite where
#: that differs between them.
Held = dict[Any, float]


def check_start(network: Network) -> dict[str, Any]:
    """Refuse a start that cannot be. Give what those in each component hold, as a ``needs``."""
    if sum(present.count for present in network.initial.values()) > limits.ENTITIES_INSIDE:
        raise ModelError(f"Model: initial has more than {limits.ENTITIES_INSIDE:,}, the limit.")
    for name, present in network.initial.items():
        node = network.components[name]
        where = f"Model: initial for {node.label}"
        if present.count > node.most_at_start:
            raise ModelError(
                f"{where} has {present.count:,}, and it can hold {node.most_at_start:,g} at the "
                "start. Put the rest in a Queue before it, or give it more room."
            )
        if present.remaining is not None and not hasattr(node, "time"):
            raise ModelError(f"{where}: remaining is for a Process. Leave it out.")
    taken: dict[Any, float] = {}
    for name, present in network.initial.items():
        node = network.components[name]
        jobs = math.ceil(present.count / getattr(node, "load_sizes", (1, 1))[1])
        for pool in node.pools if hasattr(node, "time") and isinstance(node.needs, Mapping) else ():  # type: ignore[attr-defined]
            count = node.needs.get(pool, 0)  # type: ignore[attr-defined]
            taken[pool] = taken.get(pool, 0) + jobs * (count if values.is_number(count) else 0)
            if taken[pool] > pool.shifts.highest:
                raise ModelError(
                    f"Model: initial for {node.label}: those in service at the start need "
                    f"{taken[pool]:g} of {pool.label}, which has {pool.shifts.highest:g}. Put the "
                    "rest in a Queue before it."
                )
    unsaid = [name for name, present in network.initial.items() if present.holding is None]
    held = _held_everywhere(network) if unsaid and network.kept_pools else {}
    return {
        name: _agreed(network, name, held.get(name, {})) if name in unsaid else present.holding
        for name, present in network.initial.items()
    }


def _held_everywhere(network: Network) -> dict[str, Held]:
    """Follow each way through the model, until no component's answer changes."""
    found: dict[str, Held] = {}
    starts = [n.name for n in network.components.values() if n.role in ("source", "door")]
    # In a closed loop nobody holds a pool as they come to take it.
    starts = starts or [n.name for n in network.components.values() if n.kept_pools][:1]
    pending = [(name, Held()) for name in starts]
    while pending:
        name, before = pending.pop()
        node, held = network.components[name], Held()
        for key, count in before.items():
            if not all(released := [node.gives_back(pool) for pool in _pools(key)]):
                held[key] = math.inf if any(released) else count
        for taken in node.all_needs if node.kept_pools else ():
            plain = isinstance(taken, Mapping) and all(map(values.is_number, taken.values()))
            for key, count in taken.items() if plain else [(_Whole(taken), 1)]:
                if count and _pools(key):
                    held[key] = held.get(key, 0) + count
        earlier = found.get(name, held)
        held |= {key: math.inf for key in earlier | held if held.get(key) != earlier.get(key)}
        if held != found.get(name):
            found[name] = held
            onward = [*network.outputs[name], *network.sides[name].values()]
            pending += [(each, held) for each in onward]
    return found


class _Whole:
    """A ``needs`` that differs between entities."""

    def __init__(self, given: Any) -> None:
        self.given = given

    def __hash__(self) -> int:
        return id(self.given)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Whole) and other.given is self.given


def _pools(key: Any) -> list[Any]:
    keys = needs.keys(key.given) if isinstance(key, _Whole) else [key]
    return [source for each in keys for source in needs.sources(each) if hasattr(source, "shifts")]


def _agreed(network: Network, name: str, held: Held) -> Any:
    wholes = [key.given for key in held if isinstance(key, _Whole)]
    choices = [key for key in needs.keys(held, *wholes) if isinstance(key, needs.AnyOf)]
    if math.inf in held.values() or choices or (wholes and sum(held.values()) > 1):
        pools = {pool.name for key in held for pool in _pools(key)}
        raise ModelError(
            f"Model: initial for {network.components[name].label}: it is not clear what they hold "
            f"of {listed(sorted(pools))}, since entities come there with different things. Say so "
            "with holding= of Present or read_census: {pool: 1}, or {} for nothing."
        )
    return wholes[0] if wholes else dict(sorted(held.items(), key=lambda pair: pair[0].name))


def bring_in_those_present(run: Run) -> None:
    """They are numbered as given, and take their places in the order in which they came."""
    made = [
        (entity, run.stations[name], remaining, holding)
        for name, present in run.network.initial.items()
        for entity, remaining, holding in _create(run, run.stations[name], present)
    ]
    for entity, station, remaining, holding in sorted(made, key=lambda each: each[0].created):
        station.note_attributes(entity)
        name = station.node.name.removesuffix(" queue")
        queue: Any = run.network.components.get(f"{name} queue")
        if queue is not None and queue.shop is not None:
            queue.resume(run, entity, station.node.label)
        run.flow.admit(station.port, entity)
        if holding is not None:
            _hold(run, station, entity, holding)
        station.start_with(entity, remaining)
    for name in run.network.initial:
        send = partial(run.flow.hand_over, run.stations[name].port, None, None)
        run.clock.actor.jump(run.origin, send, PULL)


def _create(run: Run, station: Station, present: Present) -> list[tuple[Entity, Any, Any]]:
    attributes = [
        (name, sampler(spec, station.stream(f"initial.attributes.{name}")))
        for name, spec in present.attribute_quantities.items()
    ]
    remaining = sampler(present.remaining_quantity, station.stream("initial.remaining"))
    held = run.network.held_at_start[station.node.name]
    holding = NeedFinder(run, held, station.stream("initial.holding")) if held else None
    made = []
    for since in present.times:
        entity = run.flow.new_entity()
        # Each is stamped as before the start, so that it counts as inside by then.
        came = min(run.origin + since, math.nextafter(run.origin, -math.inf))
        entity.created = entity.entered = came
        entity.ready = run.origin + since
        entity.attributes = {} if attributes else None
        for name, sample in attributes:
            entity.attributes[name] = sample(entity)  # type: ignore[index]
        made.append((entity, remaining(entity), holding))
    return made


def _hold(run: Run, station: Station, entity: Entity, holding: NeedFinder) -> None:
    grant, need = holdings.Claim(run.allocator, entity, None, run.origin), holding.need(entity)
    grant.visit = entity, station.port
    if not take_at_start(grant, need):
        raise ModelError(
            f"Model: initial for {station.node.label}: entity {entity.id} should hold one of "
            f'"{run.names[need.lacked]}", but none is left at time 0. Start with fewer, make the '
            "pool larger, or say what they hold with Present(..., holding=)."
        )
    holdings.keep(entity, grant)


def take_at_start(request: Request, need: Any) -> bool:
    """Grant what an entity has had since before the start. It has used its stock already."""
    request.need = need.rest or need
    if not request.need.fits(request) or request.need.victims is not None:
        return False
    request.take()
    for unit in request.units or ():
        unit.taken = request.entity.entered
    return True
