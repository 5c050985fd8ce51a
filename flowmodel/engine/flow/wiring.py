"""Links the stations of a run, and settles which links are a choice by rank."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from flowmodel.engine.flow.line import Order
from flowmodel.engine.flow.port import Link
from flowmodel.engine.flow.router import Router
from flowmodel.engine.flow.watchers import count_lost_sales, watch, watch_passage
from flowmodel.engine.resources import holdings
from flowmodel.engine.resources.allocator import PlaceNeed
from flowmodel.engine.resources.inlet import Inlet
from flowmodel.engine.station import Station
from flowmodel.records.totals import SIDE_FLAGS

if TYPE_CHECKING:
    from flowmodel.engine.run import Run


def wire(run: Run) -> None:
    stations = run.stations.values()
    passages = _link(run)
    kept_and_guarded = any(run.pools[pool.name].guarded for pool in run.network.kept_pools)
    for station in stations:
        watch(station, run.network.has_batches)
        if kept_and_guarded:
            holdings.follow(station.port)
    for link, passage in passages:
        watch_passage(link, passage)
    deferred: list[Link] = []
    for station in stations:
        if station.inlet is not None:
            deferred += _open_inlet(run, station)
    for station in stations:
        order = None if station.node.role == "path" else station.order_for(station.routed)
        if order is not None and order.is_by_rank():
            deferred += station.routed
        deferred += [s for s in station.sides.values() if run.station_of(s.target).priority_order]
    defer(run, deferred)
    for station in stations:
        station.wire()
        if run.stocks and (station.node.is_line or station.node.role in ("source", "door")):
            count_lost_sales(station)
        # After that, which has to see whose demand has been counted already.
        for target in dict.fromkeys(link.target for link in station.port.outputs if link.claims):
            inlet = getattr(target.owner, "inlet", None)
            if inlet is not None and inlet.requests is not None:
                station.port.watch("on_leave", inlet.forget)


def _link(run: Run) -> list[tuple[Link, Station]]:
    """Make the links. Give those that lead past a Queue that holds nobody, with that Queue."""
    stations, inputs, passages = run.stations, [], []
    for name, argument, way, rank, held in run.network.all_ways_on:
        station, target = stations[name], stations[way[-1]]
        code = station.code | SIDE_FLAGS.get(argument, 0)
        link = Link(station.port, stations[way[held]].port, target.port, code)
        for passage in way[1:held]:
            passages.append((link, stations[passage]))
        if argument:
            station.sides[argument] = link
        else:
            station.routed.append(link)
        link.claims, link.rank = station.node.role != "path", rank
        if link.claims:
            inputs.append(link)
            target.input_names[link] = way[-2]
    for link in sorted(inputs, key=lambda link: link.rank):
        link.target.inputs.append(link)
    return passages


def _open_inlet(run: Run, station: Station) -> list[Link]:
    """Give the links on which entities wait for what a station needs."""
    port, inlet = station.port, station.inlet
    if inlet.priority is not None:
        station.priority_order = Order(inlet.priority, None)
    for sender in dict.fromkeys(link.sender for link in port.inputs):
        users = (link.target.owner.stocks() for link in run.station_of(sender).routed)
        if not inlet.takes_loads and all(set(each) & set(station.stocks()) for each in users):
            # One that a Move sets down may have been given its server already.
            sender.watch("on_ready", lambda e: e.booked or inlet.request(e, e.ready))
    # Along a Path nobody is held back, since staff are not reserved for a walker.
    links = [link for link in port.inputs if not port.limited and link.next is port]
    for link in links:
        link.inlet = inlet
        link.cause = inlet.needs.sources[0].number if inlet.needs.sources else link.cause
    return links


def rank_places(run: Run, station: Station) -> PlaceNeed:
    """From now on the allocator gives out a station's places."""
    defer(run, station.port.inputs if station.port.limited else ())
    need: PlaceNeed = _place_inlet(run, station).fixed  # type: ignore[assignment]
    return need


def _place_inlet(run: Run, station: Station) -> Inlet:
    if station.place_inlet is None:
        station.place_inlet = inlet = Inlet(station, 0)
        inlet.fixed = PlaceNeed(run.allocator, station.port)
        inlet.fixed.leads_to = station.sources()
        if station.inlet is not None:
            inlet.priority = station.inlet.priority
            # An urgent job must have its server in time to ask for staff. No other is held up.
            inlet.usual_priority = min(station.inlet.usual_priority, 0)
        if station.port.limited:
            station.port.ranked = inlet.fixed
    place_inlet: Inlet = station.place_inlet
    return place_inlet


def defer(run: Run, links: Iterable[Link]) -> None:
    """Leave these links to the allocator, with all others that compete with them.

    Those are the other ways into a target that can be full, and an entity's other ways out.
    """
    pending, seen = list(links), set[object]()
    while pending:
        link = pending.pop()
        if link in seen:
            continue
        sender, target = run.station_of(link.sender), run.station_of(link.target)
        link.inlet = link.inlet or _place_inlet(run, target)
        if link.target.limited and link.target not in seen:
            pending += link.target.inputs
        if sender not in seen and link in sender.routed and sender.leaves_a_choice():
            pending += sender.routed
            seen.add(sender)
        seen |= {link, link.target}
        top = link.sender.line
        for line in top.lines.values() if isinstance(top, Router) else [top]:
            if link in line.links or line.key == "unsettled":
                line.deferred = True
                if line.size:
                    line.touch()
