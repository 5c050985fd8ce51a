"""All that the page and the film know of a run."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from operator import itemgetter
from typing import Any

import numpy as np

from flowmodel.analysis.flows.simulated import SimulatedFlow
from flowmodel.analysis.flows.stays import Stays, places_by_number
from flowmodel.errors import ModelError
from flowmodel.records.log import Rows
from flowmodel.records.snapshot import Snapshot
from flowmodel.records.totals import CONSUMED, FLAG_BITS, LOST
from flowmodel.records.trace import ACTIONS, GENERATE, MOVE, RECEIVE, Note
from flowmodel.views.animation.layout.on_floor import floor_points
from flowmodel.views.animation.story.arrival_blocks import blocks
from flowmodel.views.animation.story.backlog import Facts, carried_rows, split_notes
from flowmodel.views.animation.story.elements import Element, describe
from flowmodel.views.animation.story.narrator import Narrator
from flowmodel.views.animation.story.options import ReplayOptions
from flowmodel.views.animation.story.readings import Readings, counted
from flowmodel.views.animation.story.replay_script import SIDE_ACTIONS
from flowmodel.views.animation.story.rerun import traced
from flowmodel.views.animation.story.signs import Sign, signs
from flowmodel.views.animation.story.waypoints import Waypoints, odometer, rides
from flowmodel.views.animation.story.window import MOST_ROWS, Window


class Replay:
    def __init__(self, result: SimulatedFlow, window: Window, options: ReplayOptions) -> None:
        self.result, self.window, network = result, window, result.network
        self.elements = [
            replace(e, noun=options.noun(e.name), ending=(options.exits or {}).get(e.name, ""))
            for e in describe(network)
        ]
        snapshot = traced(result, window)
        assert snapshot.trace is not None
        rows = snapshot.trace.packed[: bisect_right(snapshot.trace.packed["time"], window.end)]
        # A rerun stops with the window, and so cannot know what its last waits turn out to be for.
        run = result if result.snapshot.recorded else SimulatedFlow(network, snapshot, 0, 0)
        record, recorded = run.snapshot, run.recorded
        stays, visits = recorded.system(), recorded.visit_rows
        known = {name for each in record.attributes.values() for name in each}
        shown = options.shown(known, result.snapshot.attributes_read)

        #: How far each belt has run, by its number.
        self.odometers: dict[int, Waypoints] = {}
        ids = self._narrate(snapshot, rows, record, visits, shown)
        self._introduce(ids, rows, stays, snapshot.parents)
        opening = self._open(visits, record.since, stays)
        self.signs, self.wordings = signs(self.script, window.start, self.elements, opening)
        self.elements = self._sized()

        readings = Readings(record, recorded.wait_rows, window)
        self.troubles, self.figures = readings.troubles(self.elements), readings.of_system(stays)
        duties = (run.duty(element.name) for element in self.elements)
        self.utilizations = [duty and readings.utilization(duty) for duty in duties]
        done = stays.finished(window.start)
        done = done.where(np.argsort(done.left, kind="stable")[: (done.left <= window.end).sum()])
        #: When each who counts as throughput left, who it was, and after how long.
        self.departures = done.left.tolist(), done.entity.tolist(), done.residence.tolist()
        made = rows[rows["action"] == GENERATE]
        self.blocks = {
            number: blocks(times, record.origin, window, made["time"][made["component"] == number])
            for number, node in enumerate(network.components.values())
            if (times := node.look.timetable)
        }

    def sign(self, place: int, cursor: int) -> Sign:
        own = self.signs[place]
        return Sign(*own[bisect_right(own[:, 0], cursor) - 1].tolist())

    def _narrate(
        self, snapshot: Snapshot, rows: Rows, record: Snapshot, visits: Rows, shown: set[str]
    ) -> list[int]:
        """Write the script, and give the ids of all who are in it."""
        window, first = self.window, bisect_left(rows["time"], self.window.start)
        window.check_size(len(rows) - first)
        carried = carried_rows(rows[:first], self.elements, snapshot.parents)
        if len(carried) > MOST_ROWS / 2:
            raise ModelError(
                f"animate: so many entities are inside at {window.start:,.10g} that it takes "
                f"{len(carried):,} events to bring them in, and the limit is {MOST_ROWS // 2:,}. "
                "Choose an earlier start= and end=."
            )
        window.check_size(len(carried) + len(rows) - first)
        inside = np.unique(rows["entity"][carried]).tolist()
        earlier, later = split_notes(snapshot, window, set(inside))
        facts = Facts(record, visits, window, inside)
        # A turn in a wait is told last in its instant, and the end of the warm-up first.
        after = np.searchsorted(rows["time"], [turn[0] for turn in facts.turns], "right").tolist()
        for row, (time, place, entity) in zip(after, facts.turns, strict=True):
            note = Note(row, time, record.names[place], "recorded wait", entity, None)
            (earlier if time < window.start else later).append(note)
        if window.start < record.since <= window.end:
            row = bisect_left(rows["time"], record.since)
            later.insert(0, Note(row, record.since, record.names[0], "warm-up", 0, None))

        points, ways = floor_points(self.result.network), self._ways(rows, snapshot)
        narrator = Narrator(self.elements, [*earlier, *later], facts, points, shown)
        _tell(narrator, rows, ways, carried, earlier)
        self.script = narrator.script
        self.script.open(len(self.script.events))
        _tell(narrator, rows, ways, np.arange(first, len(rows)), later)
        if snapshot.present and window.start == snapshot.origin:
            # It opens with those present in their places.
            self.script.open(bisect_right(self.script.events, window.start, key=lambda e: e.time))
        return sorted({*inside, *rows["entity"][first:].tolist()})

    def _ways(self, rows: Rows, snapshot: Snapshot) -> Any:
        """For each row, the ``way`` of its event."""
        ways = np.where(rows["action"] == MOVE, rows["position"], np.array(None))
        for place, element in enumerate(self.elements):
            if motion := element.motion:
                here = rows["component"] == place
                boards = np.flatnonzero(here & (rows["action"] == RECEIVE))
                ways[boards] = 0
                if not motion.stepped:
                    notes = [note for note in snapshot.notes if note.component == element.name]
                    run = odometer(motion, rows[here], notes, (snapshot.origin, self.window.end))
                    found = rides(motion, rows[here], notes, run)
                    ways[boards] = np.fromiter(found, object)
                    knots = [(time, far, 0.0) for time, far in np.transpose(run).tolist()]
                    since = bisect_right(run[0], self.window.start) - 1
                    self.odometers[place] = knots[since : bisect_right(run[0], self.window.end)]
        return ways

    def _introduce(
        self, ids: list[int], rows: Rows, stays: Stays, parents: Mapping[int, int]
    ) -> None:
        known, firsts = np.unique(rows["entity"], return_index=True)
        born = dict(zip(ids, rows[firsts[known.searchsorted(ids)]].tolist(), strict=True))
        early = stays.where(stays.entered < self.result.snapshot.origin)
        came = dict(zip(early.entity.tolist(), early.entered.tolist(), strict=True))
        # One who was there at the start looks like those of the first Arrivals.
        sources = [n for n, element in enumerate(self.elements) if element.kind == "source"] or [-1]
        #: By id: when it was created, the Arrivals that gives it its icon and noun, and its parent.
        self.entities: dict[int, tuple[float, int, int]] = {}
        for entity, (time, place, *_) in born.items():
            parent = parents.get(entity, 0)
            source = self.entities[parent][1] if parent in self.entities else sources[0]
            source = place if self.elements[place].kind == "source" else source
            self.entities[entity] = came.get(entity, time), source, parent

    def _open(self, visits: Rows, since: float, stays: Stays) -> list[list[int]]:
        """Each element's counts as the window opens."""
        start, places = self.window.start, visits["code"] >> FLAG_BITS
        since = since if since <= start else self.result.snapshot.origin
        came, ended = ((since <= visits[at]) & (visits[at] < start) for at in ("entered", "left"))
        went, lost = visits["code"] & (LOST | CONSUMED) == 0, visits["code"] & LOST > 0
        #: For each element, the last to have come in and gone out, as its id, when, and after how
        #: long in the system and there.
        self.passages: list[list[Any]] = [[None, None] for _ in self.elements]
        for side, (at, fits) in enumerate((("entered", True), ("left", went))):
            before = visits[(visits[at] < start) & fits]
            before = before[np.lexsort((before["entity"], before[at]))[::-1]]
            for row in before[np.unique(before["code"] >> FLAG_BITS, return_index=True)[1]]:
                entity, time, entered = int(row["entity"]), float(row[at]), float(row["entered"])
                began = (
                    entered
                    if side
                    else float(stays.entered[stays.entity == entity].min(initial=entered))
                )
                self.passages[row["code"] >> FLAG_BITS][side] = entity, time, time - began
        kinds = came, ended & went, ended & lost
        counts = [np.bincount(places[each], minlength=len(self.elements)) for each in kinds]
        return list(np.transpose(counts).tolist())

    def _sized(self) -> list[Element]:
        """With room for their signs, and for the most that stand in line for more than an instant.

        Where a level of Shifts is unlimited, only the run tells how many members there are.
        """
        events, columns = self.script.events, self.script.columns
        ends = np.append(columns["time"], np.inf)[columns["until"].clip(max=len(events))]
        stands = np.array(
            [e.action not in SIDE_ACTIONS and e.state != "apart" for e in events], bool
        )
        stands &= (columns["seat"] < 0) & (columns["size"] > 0)
        stands &= (ends > columns["time"]) & (ends >= self.window.start)
        places, sized = places_by_number(columns["place"], len(self.elements)), []
        for element, here, own in zip(self.elements, places, self.signs, strict=True):
            wordings = [self.wordings[number] for number in dict.fromkeys(own[:, -1].tolist())]
            line = here[stands[here]]
            crowd = counted(columns["time"][line], ends[line])[1].max(initial=0)
            crowd = math.ceil(max(crowd, *(wording.level for wording in wordings)))
            n = max(element.servers, int(columns["seat"][here].max(initial=-1)) + 1)
            most = f"{own[:, 1:4].max():,} "
            texts = (
                [most * bool(line.counter) + line.text for line in wording.lines]
                for wording in wordings
            )
            sized.append(replace(element, servers=n, crowd=crowd, longest=longest(texts)))
        return sized


def longest(signs: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """The longest first line of some signs, the longest second line, and so on."""
    return tuple(max(lines, key=len) for lines in zip_longest(*signs, fillvalue=""))


def _tell(narrator: Narrator, rows: Rows, ways: Any, numbers: Any, notes: Sequence[Note]) -> None:
    pending = deque(sorted(notes, key=itemgetter(0, 1)))
    chosen = zip(numbers.tolist(), rows[numbers].tolist(), ways[numbers].tolist(), strict=True)
    for number, (time, place, action, entity, _), way in chosen:
        while pending and pending[0].row <= number:
            narrator.note(pending.popleft())
        narrator.row(time, place, ACTIONS[action], entity, way)
    for note in pending:
        narrator.note(note)
