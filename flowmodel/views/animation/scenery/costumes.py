"""How each entity and member looks, and what it stands on. A painter only has to place it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from flowmodel.views.animation.drawing.shapes import Imprint
from flowmodel.views.animation.drawing.sprites import ICONS
from flowmodel.views.animation.story.elements import Element
from flowmodel.views.animation.story.replay import Replay
from flowmodel.views.animation.story.replay_script import SIDE_ACTIONS, Event

#: As a colour and as a text, these stand for the entity's own colour and number.
OWN_COLOR, OWN_NUMBER = "kind", "#"
#: Where a server's icon is, from the middle of its tile.
ABOVE = -29j
#: Where a carrier that faces right has its load, by its icon.
_LOADS = {"cart": -13j, "truck": -5 - 16j, "car": -15j, "bed": 2 - 10j}
_ICON_COLORS = {"serving": "accent", "down": "alarm", "off duty": "road", "break": "faint"}


class Costume(NamedTuple):
    #: Its "seat", the "line", the "track", the "floor", the "link" to the next; or "" for nowhere.
    stands: str
    #: The figure, which glides when it changes place, and what lies where it truly is.
    figure: list[Imprint]
    ground: list[Imprint]
    #: What stays at a member's seat, under the figures and over them.
    tiles: list[Imprint]
    badges: list[Imprint]
    #: The figure of a member who is at work, for when it can stand beside its entity.
    beside: list[Imprint]
    #: On the floor: its size, and where it is from its point if it faces right.
    scale: float = 1
    offset: complex = 0j


def dress(replay: Replay, is_colored: bool) -> list[Costume | None]:
    """Give each event its ``costume``, as a number in the list that is returned."""
    costumes: list[Costume | None] = [None]
    numbers: dict[Hashable, int] = {}
    for event in replay.script.events:
        is_member, element = event.action == "member", replay.elements[event.place]
        if is_member:
            who: tuple[int, ...] = (event.entity > 0,)
        elif event.action in SIDE_ACTIONS or not event.size or event.state in ("apart", "gone"):
            continue
        else:
            _, source, parent = replay.entities[event.entity]
            who = source, parent > 0, event.size > 1, event.seat < 0, event.cause == ""
        key = event.place, event.state, event.tag, event.way is None, who
        if key not in numbers:
            numbers[key] = len(costumes)
            if is_member:
                costumes.append(_member(event, element))
            else:
                icon = replay.elements[source].icon if source >= 0 else None
                costumes.append(_entity(event, element, icon, parent > 0, is_colored))
        event.costume = numbers[key]
    return costumes


def _entity(
    event: Event, element: Element, icon: str | None, is_piece: bool, is_colored: bool
) -> Costume:
    plain = "batch" if event.size > 1 else "piece" if is_piece else "disc"
    text = "" if icon or event.size > 1 else OWN_NUMBER
    figure = [Imprint(icon or plain, color=OWN_COLOR, text=text)]
    figure += [Imprint("piece", 7 + 7j, 0.45)] * (bool(icon) and plain == "piece")
    if icon and icon not in ICONS and is_colored:
        figure.append(Imprint("disc", -8 + 8j, 0.5, OWN_COLOR))  # An emoji takes no colour.
    figure += [Imprint("tag", 8 + 11j, text=event.tag)] * bool(event.tag)
    figure += [Imprint("interrupted", 8 - 8j)] * (event.state == "interrupted")
    if event.state == "passing":
        stands = "link"
    elif event.way is not None:
        stands = "track" if element.motion else "floor"
    else:
        stands = "line" if event.seat < 0 else "seat"
    offset = 0j if element.carrier is None else _LOADS.get(element.carrier, 17 + 1j)
    return Costume(stands, figure, [Imprint("waiting")] * bool(event.cause), [], [], [], 1, offset)


def _member(event: Event, element: Element) -> Costume:
    color, tiles = _ICON_COLORS.get(event.state, "staff"), [Imprint(event.state)]
    badges = [Imprint("broken", 14 - 14j)] * (event.state == "down")
    badges += [Imprint("overtime", -14 - 14j)] * bool(event.tag)
    if element.kind != "pool":
        tiles += [Imprint(element.icon, ABOVE, 1.1, color)] if element.icon else []
        return Costume("", [], [], tiles, badges, [])
    icon, moves = element.icon or "person", event.way is not None
    # A pale copy keeps the seat of one who is elsewhere.
    tiles += [Imprint(icon, color="blue")] * (moves or event.entity > 0)
    is_at_work = event.entity > 0 and (not moves or event.state in ("serving", "setup"))
    beside = [Imprint("halo"), Imprint(icon, 0j, 0.85, "staff")] * is_at_work
    ground = [Imprint("waiting", scale=1.1)] * (moves and event.state == "blocked")
    figure = [Imprint(icon, color=color)]
    return Costume("floor" if moves else "seat", figure, ground, tiles, badges, beside, 1.4)
