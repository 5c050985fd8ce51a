"""What each box and panel says, from each step of a replay on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowmodel.analysis.flows.stays import places_by_number
from flowmodel.views.animation.drawing.shapes import wrapped
from flowmodel.views.animation.story.elements import Element
from flowmodel.views.animation.story.replay_script import FOREVER, PLACE_ACTIONS, Event, Script

_LETTERS = 21
_HOLDING = {"queue": "in line", "conveyor": "on the belt", "move": "on the way"}
_DOING = {"queue": "in transit", "process": "in service", "move": "travelling"}
_STATES = {"serving": "busy", "setup": "in setup", "break": "on a break", "idle": "free"}
_ENTERS, _LEAVES, _IS_LOST = 1, 2, 3
_MOVES = {"generate": _ENTERS, "receive": _ENTERS, "forward": _LEAVES, "lost": _IS_LOST}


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
) -> tuple[list[NDArray[Any]], list[Wording]]:
    """Each element's signs, as rows, and their wordings. ``opening`` has counts at ``start``."""
    times, end = script.columns["time"], len(script.events)
    later = np.flatnonzero(np.diff(times) > 0) + 1
    # The player never shows the middle of a step.
    shown = np.unique([script.first, *script.stops, *later[later > script.first].tolist(), end])
    warm = next((n + 1 for n, e in enumerate(script.events) if e.action == "warm-up"), FOREVER)
    found: list[NDArray[Any]] = []
    wordings: dict[Wording, int] = {}
    places = places_by_number(script.columns["place"], len(elements))
    for element, counts, numbers in zip(elements, opening, places, strict=True):
        board = _Board(script, numbers, shown, warm)
        counters = board.counters(start, counts, element.kind == "exit")
        contents, which = board.contents(counters[2] > 0)
        codes = [wordings.setdefault(_wording(element, *each), len(wordings)) for each in contents]
        rows = np.column_stack([board.cursors, *counters, np.array(codes)[which]])
        found.append(rows[np.diff(rows[:, 1:], axis=0, prepend=-1).any(axis=1)])
    return found, list(wordings)


def _content(event: Event) -> tuple[Any, ...]:
    """What an event puts on a sign, for as long as it holds."""
    if event.action == "member":
        return "member", event.state, event.tag, event.value
    if event.action in PLACE_ACTIONS:
        return event.action, event.value
    is_here = event.size and event.state not in ("passing", "apart", "gone")
    return ("entity", event.cause) if is_here and event.action != "attribute" else ("",)


class _Board:
    """What is in one component, pool or stock, at each cursor at which that may have changed."""

    def __init__(self, script: Script, numbers: Any, shown: Any, warm: int) -> None:
        self._events = list(map(script.events.__getitem__, numbers.tolist()))
        self._columns = {name: column[numbers] for name, column in script.columns.items()}
        self._numbers, self._warm = numbers, warm
        changes = np.concatenate([[0, warm], numbers + 1, self._columns["until"] + 1])
        steps = shown.searchsorted(changes)
        self.cursors = shown[np.unique(steps[steps < len(shown)])]
        #: Where among the cursors each event begins to hold, and where it ends.
        self._begins, self._ends = self.cursors.searchsorted(changes[2:]).reshape(2, -1)

    def _so_far(self, at: Any, amounts: Any) -> Any:
        return np.bincount(at, amounts, len(self.cursors) + 1)[:-1].cumsum().astype(int)

    def _holding(self, amounts: Any) -> Any:
        return self._so_far(self._begins, amounts) - self._so_far(self._ends, amounts)

    def counters(self, start: float, opening: Sequence[int], is_exit: bool) -> list[Any]:
        """How many have entered, left and been lost."""
        moves = np.array([_MOVES.get(event.action, 0) for event in self._events], int)
        kinds = [moves == move for move in (_ENTERS, _LEAVES, _IS_LOST)]
        if is_exit:
            lost = np.array([event.value == 1 for event in self._events], bool)
            kinds[1:] = kinds[0] & ~lost, kinds[0] & lost
        return [
            np.where(
                self.cursors >= self._warm,
                self._so_far(self._begins, each & (self._numbers >= self._warm)),
                self._so_far(self._begins, each & (self._columns["time"] >= start)) + count,
            )
            for each, count in zip(kinds, opening, strict=True)
        ]

    def contents(self, has_lost: Any) -> tuple[list[tuple[dict[Any, int], int, bool]], Any]:
        """The distinct arguments of ``_wording``, and which of them holds at each cursor."""
        known: dict[Any, int] = {}
        codes = np.array([known.setdefault(_content(e), len(known)) for e in self._events], int)
        keys, topics = list(known), np.array([key[0] for key in known], str)[codes]
        sizes = np.where(topics == "entity", self._columns["size"], 1)
        counted = [key for key in keys if key[0] in ("entity", "member")]
        # Only one note of a kind holds at a time, so one column has its code.
        noted = {key[0] for key in keys}.intersection(PLACE_ACTIONS)
        columns = [has_lost, self._units(topics == "entity")]
        columns += [self._holding(sizes * (codes == known[key])) for key in counted]
        columns += [self._holding((codes + 1) * (topics == kind)) for kind in noted]
        rows = np.column_stack(columns)
        whole = rows.view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]
        _, firsts, which = np.unique(whole, return_index=True, return_inverse=True)
        found = []
        for lost, units, *numbers in rows[firsts].tolist():
            notes = {keys[code - 1]: 1 for code in numbers[len(counted) :] if code}
            counts = {key: n for key, n in zip(counted, numbers, strict=False) if n}
            found.append((counts | notes, units, bool(lost)))
        return found, which

    def _units(self, is_entity: Any) -> Any:
        """Those who share a server, or travel as a batch, are one unit."""
        seats = self._columns["seat"]
        seated = is_entity & (seats >= 0)
        at = np.concatenate([self._begins[seated], self._ends[seated]])
        order = np.lexsort((at, np.tile(seats[seated], 2)))
        is_taken = np.repeat([1, -1], seated.sum())[order].cumsum() > 0
        return self._holding(is_entity & ~seated) + self._so_far(
            at[order], np.diff(is_taken, prepend=0)
        )


def _listed(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts if count)


def _wording(element: Element, counts: dict[Any, int], units: int, has_lost: bool) -> Wording:
    """``counts`` has how many there are of each ``_content``."""
    items = sorted(counts.items(), key=lambda item: (-item[1], str(item[0])))
    notes = {key[0]: key[1] for key, _ in items}
    causes = {key[1]: n for key, n in items if key[0] == "entity"}
    count = sum(causes.values())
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

    lines = _captions(element, count, units, states, notes.get("level", 0))
    lines += [TextLine(held)] * (count > units)
    # The one thing that a reader most needs to know. It does not repeat the line above.
    is_told = (
        len(waiting) == 1 and lines[-1].text.startswith(f"{count:,} ") and not (states or active)
    )
    news = {
        "alarm": ", ".join(dict.fromkeys(filter(None, stops))),
        "ink": notes.get("show"),
        "waiting ink": waiting[0][0] if is_told else _listed(waiting[:1]),
        "late": _listed([("on overtime", late)]),
    }
    for color, text in [(color, text) for color, text in news.items() if text][:1]:
        lines += [TextLine(line, color) for line in wrapped(text, _LETTERS, 3)]
    lines += [TextLine("lost", counter="lost")] * (has_lost and not element.loses)
    activity = _listed([(doing(element), active), *waiting])
    activity = ", ".join(filter(None, [notes.get("halt"), notes.get("show"), activity]))
    on_duty = states.total() - states["break"]
    panel = held, _listed(servers.items()), on_duty, activity or "empty"
    return Wording(tuple(lines), *panel, notes.get("level", 0))


def _captions(
    element: Element, count: int, units: int, states: Counter[str], level: float
) -> list[TextLine]:
    kind, color = element.kind, "muted"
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
            f"{n:,} {_STATES.get(state, state)}" for state, n in sorted(states.items(), key=_turn)
        ]
        color = "alarm" if states["down"] else color
        return [TextLine(", ".join(parts[n : n + 2]), color) for n in range(0, len(parts), 2)]
    elif states:
        text = f"{states['serving']:,} of {states.total():,} busy"
    elif element.servers:
        text = "off duty"
    elif element.places:
        # A batch takes one place, except where it is made or taken apart.
        text = f"{count if kind == 'batch' else units:,} of {element.places:,}"
    else:
        text = f"{count:,} {_HOLDING.get(kind, 'here')}"
    return [TextLine(text)]


def _turn(item: tuple[Any, ...]) -> tuple[bool, bool, str]:
    """The busy first and the free last."""
    return item[0] != "serving", item[0] == "idle", item[0]
