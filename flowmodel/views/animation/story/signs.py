"""What each box and panel says, from each step of a replay on."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from flowmodel.views.animation.drawing.shapes import wrapped
from flowmodel.views.animation.story.elements import Element
from flowmodel.views.animation.story.replay_script import SIDE_ACTIONS, Event, Script

_LETTERS = 21
_HOLDING = {"queue": "in line", "conveyor": "on the belt", "move": "on the way"}
_DOING = {"queue": "in transit", "process": "in service", "move": "travelling"}
_STATES = {"serving": "busy", "setup": "in setup", "break": "on a break", "idle": "free"}


class TextLine(NamedTuple):
    text: str
    color: str = "muted"
    #: The field of the Sign whose number goes before the text, if any.
    counter: str = ""


class Wording(NamedTuple):
    lines: tuple[TextLine, ...]
    #: For a panel: how many it holds, what its servers are doing, and what its entities are.
    held: str
    servers: str
    on_duty: int
    activity: str
    level: float


class Sign(NamedTuple):
    #: It holds from this cursor on.
    cursor: int
    #: The counts start again when the warm-up ends, as the result's do.
    entered: int
    left: int
    lost: int
    #: Its number among the wordings.
    wording: int


def doing(element: Element) -> str:
    """What an entity that is not waiting does there."""
    return "riding" if element.motion else _DOING.get(element.kind, "held")


def signs(
    script: Script, start: float, elements: Sequence[Element], opening: Sequence[Sequence[int]]
) -> tuple[list[list[Sign]], list[Wording]]:
    """The signs of each element, and their wordings. ``opening`` has its counts at ``start``."""
    boards, events, stops = (
        list(map(_Board, elements, opening)),
        script.events,
        {script.first, *script.stops},
    )
    found: list[list[Sign]] = [[] for _ in elements]
    wordings: dict[Wording, int] = {}
    numbers: dict[Hashable, int] = {}
    ending: dict[int, list[Event]] = defaultdict(list)
    changed = set(range(len(elements)))

    def post(cursor: int) -> None:
        for place in changed:
            board = boards[place]
            if (state := (place, board.state)) not in numbers:
                numbers[state] = wordings.setdefault(board.wording(), len(wordings))
            sign = Sign(cursor, board.entered, board.left, board.lost, numbers[state])
            if not found[place] or found[place][-1][1:] != sign[1:]:
                found[place].append(sign)
        changed.clear()

    for cursor, event in enumerate(events):
        if cursor in stops or (cursor > script.first and event.time > events[cursor - 1].time):
            post(cursor)
        if event.time >= start:
            boards[event.place].count(event)
            if event.action == "warm-up":
                for board in boards:
                    board.entered = board.left = board.lost = 0
                changed.update(range(len(boards)))
        if event.action != "attribute":
            boards[event.place].change(event, 1)
            ending[event.until].append(event)
        for old in ending.pop(cursor, ()):
            boards[old.place].change(old, -1)
            changed.add(old.place)
        changed.add(event.place)
    post(len(events))
    return found, list(wordings)


def _add(counts: dict[Hashable, int], key: Hashable, amount: int) -> None:
    counts[key] = counts.get(key, 0) + amount
    if not counts[key]:
        del counts[key]


def _listed(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts if count)


class _Board:
    """What is in one component, pool or stock just now."""

    def __init__(self, element: Element, counts: Sequence[int]) -> None:
        self._element, (self.entered, self.left, self.lost) = element, counts
        #: How many entities wait for each thing, how many members are in each state, and the notes.
        self._counts: dict[Any, int] = {}
        #: Those who share a server, or travel as a batch, are one unit.
        self._units: dict[Hashable, int] = {}

    def count(self, event: Event) -> None:
        if event.action in ("generate", "receive"):
            self.entered += 1
            if event.state == "gone":
                self.left, self.lost = self.left + 1 - event.value, self.lost + event.value
        self.left += event.action == "forward"
        self.lost += event.action == "lost"

    def change(self, event: Event, sign: int) -> None:
        if event.action == "member":
            _add(self._counts, ("member", event.state, event.tag, event.value), sign)
        elif event.action in SIDE_ACTIONS:
            _add(self._counts, (event.action, event.value), sign)
        elif event.size and event.state not in ("passing", "apart", "gone"):
            _add(self._counts, ("entity", event.cause), sign * event.size)
            _add(self._units, event.seat if event.seat >= 0 else -event.entity, sign)

    @property
    def state(self) -> Hashable:
        """All that its wording depends on."""
        return frozenset(self._counts.items()), len(self._units), self.lost > 0

    def wording(self) -> Wording:
        items = sorted(self._counts.items(), key=lambda item: (-item[1], str(item[0])))
        notes = {key[0]: key[1] for key, _ in items}
        causes = {key[1]: n for key, n in items if key[0] == "entity"}
        count, units = sum(causes.values()), len(self._units)
        held = f"{count:,}" + f" in {units:,} batch{'es' * (units > 1)}" * (count > units)
        active = causes.pop("", 0)
        waiting = [(f"waiting for {cause}", n) for cause, n in causes.items()]
        states, servers, stops, late = Counter[str](), Counter[str](), [notes.get("halt")], 0
        members: list[Any] = [(*key[1:], n) for key, n in items if key[0] == "member"]
        for state, tag, detail, n in sorted(members, key=_turn):
            states[detail if detail and state == "serving" else state] += n
            servers[state + f" ({detail})" * bool(detail) + " on overtime" * bool(tag)] += n
            stops.append(detail * (state == "down"))
            late += n * bool(tag)
        del states["off duty"]

        lines = self._captions(count, states, notes.get("level", 0))
        lines += [TextLine(held)] * (count > units)
        # The one thing that a reader most needs to know. It does not repeat the line above.
        is_told = (
            len(waiting) == 1
            and lines[-1].text.startswith(f"{count:,} ")
            and not (states or active)
        )
        news = {
            "alarm": ", ".join(dict.fromkeys(filter(None, stops))),
            "ink": notes.get("show"),
            "waiting ink": waiting[0][0] if is_told else _listed(waiting[:1]),
            "late": _listed([("on overtime", late)]),
        }
        for color, text in [(color, text) for color, text in news.items() if text][:1]:
            lines += [TextLine(line, color) for line in wrapped(text, _LETTERS, 3)]
        lines += [TextLine("lost", counter="lost")] * (self.lost > 0 and not self._element.loses)
        activity = _listed([(doing(self._element), active), *waiting])
        activity = ", ".join(filter(None, [notes.get("halt"), notes.get("show"), activity]))
        on_duty = states.total() - states["break"]
        panel = held, _listed(servers.items()), on_duty, activity or "empty"
        return Wording(tuple(lines), *panel, notes.get("level", 0))

    def _captions(self, count: int, states: Counter[str], level: float) -> list[TextLine]:
        element, kind, color = self._element, self._element.kind, "muted"
        if kind in ("source", "door"):
            return [TextLine("created" if kind == "source" else "came in", counter="entered")]
        if kind == "exit":
            if element.ending:
                first, *rest = wrapped(element.ending, _LETTERS - 4, 2)
                return [TextLine(first, counter="entered"), *map(TextLine, rest)]
            word = "lost" if element.loses else "left"
            return [TextLine(word, counter=word)]
        if kind == "stock":
            text = f"{level:,.10g} in stock"
        elif states.keys() - {"serving", "idle"}:
            parts = [
                f"{n:,} {_STATES.get(state, state)}"
                for state, n in sorted(states.items(), key=_turn)
            ]
            color = "alarm" if states["down"] else color
            return [TextLine(", ".join(parts[n : n + 2]), color) for n in range(0, len(parts), 2)]
        elif states:
            text = f"{states['serving']:,} of {states.total():,} busy"
        elif element.servers:
            text = "off duty"
        elif element.places:
            # A batch takes one place, except where it is made or taken apart.
            text = f"{count if kind == 'batch' else len(self._units):,} of {element.places:,}"
        else:
            text = f"{count:,} {_HOLDING.get(kind, 'here')}"
        return [TextLine(text)]


def _turn(item: tuple[Any, ...]) -> tuple[bool, bool, str]:
    """The busy first and the free last."""
    return item[0] != "serving", item[0] == "idle", item[0]
