"""Where those on the floor are drawn at one moment. ``web/travellers.js`` does the same."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from flowmodel.views.animation.elements import Element
from flowmodel.views.animation.events import Event
from flowmodel.views.animation.frame import Frame
from flowmodel.views.animation.trips import Whereabouts, whereabouts

#: Where a carrier that faces right has its load, by its icon; "" is any other.
LOADS = {"": 17 + 1j, "cart": -13j, "truck": -5 - 16j, "car": -15j, "bed": 2 - 10j}
_RINGS = (0, 1), (28, 6), (52, 11)
#: Where those who stand at one node are put, in turn, from the node.
PARKING = [radius * 1j ** (1 + 4 * n / count) for radius, count in _RINGS for n in range(count)]


class Travellers:
    def __init__(self, elements: Sequence[Element], frame: Frame, scale: float) -> None:
        #: In pixels: members by their place and number, and the entities in Moves by id.
        self.members: dict[tuple[int, int], Whereabouts] = {}
        self.entities: dict[int, Whereabouts] = {}
        self._scale, self._parked = scale, Counter[complex]()
        each = list(zip(elements, frame.views, strict=True))
        self._uncarried = {
            entity: whereabouts(course, frame.time)
            for element, view in each
            if element.kind == "move"
            for entity, course in view.courses.items()
        }
        for element, view in each:
            if element.kind == "pool" and element.point:
                for member in view.members:
                    course = view.courses.get(member.seat, [(0, *element.point)])
                    self._add(member, element.icon, whereabouts(course, frame.time))
        self.entities |= {entity: self._placed(at) for entity, at in self._uncarried.items()}

    def _add(self, member: Event, icon: str | None, found: Whereabouts) -> None:
        load = self._uncarried.get(member.entity)
        carries = load is not None and load.at == found.at
        is_at_work = member.entity and member.state in ("serving", "setup") and not found.is_moving
        if is_at_work and not carries:
            return  # It is drawn beside its entity.
        found = self.members[member.place, member.seat] = self._placed(found)
        if carries:
            del self._uncarried[member.entity]
            offset = LOADS.get(icon or "", LOADS[""])
            offset = -offset.conjugate() if found.faces_left else offset
            self.entities[member.entity] = found._replace(at=found.at + offset)

    def _placed(self, found: Whereabouts) -> Whereabouts:
        at = found.at * self._scale
        if not found.is_moving:
            at += PARKING[self._parked[found.at] % len(PARKING)]
            self._parked[found.at] += 1
        return found._replace(at=at)
