"""The script that ``log.draft()`` gives: its components, their links and the model."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from flowmodel.analysis.drafting import arrivals, code, times
from flowmodel.analysis.drafting.calendar import Calendar
from flowmodel.analysis.drafting.code import Part
from flowmodel.analysis.drafting.kinds import FEWEST, KindSplit
from flowmodel.analysis.drafting.servers import Servers
from flowmodel.analysis.drafting.waiting import WaitingLine
from flowmodel.analysis.logs import steps as step_tables
from flowmodel.analysis.logs.observed import ObservedFlow
from flowmodel.engine.network import SYSTEM
from flowmodel.errors import ModelError

_FEWEST_CASES = 10
#: The name of the one station of a log that has no places.
_STATION = "service"
#: Ages reach twice their mean, and none may be more than its distribution can draw.
_OLDEST = 0.45
_AGES = '''def ages(count, mean):
    """When each of so many came in, spread evenly about a mean time before the start."""
    return [-2 * mean * (i + 0.5) / count for i in range(count)]
'''


def draft(log: ObservedFlow) -> str:
    """See ``Observed.draft``."""
    return _Script(log).text()


def _unused(name: str, taken: Collection[str], joint: str) -> str:
    numbered = (f"{name}{joint}{n}" if n > 1 else name for n in range(1, len(taken) + 2))
    return next(each for each in numbered if each not in taken)


class _Script:
    def __init__(self, log: ObservedFlow) -> None:
        self._log, self._kinds, self._calendar = log, KindSplit(log), Calendar(log)
        steps = step_tables.of_log(log)
        if log.places is None:
            steps["place"] = _STATION
        self._steps, self._knows_waits = steps, step_tables.knows_waits(log)
        self._cases = steps[steps["first"] & (steps["entered"] >= log.start)]
        if len(self._cases) < _FEWEST_CASES or np.ptp(self._cases["entered"]) == 0:
            raise ModelError(
                f"A draft needs at least {_FEWEST_CASES} arrivals, at different times; this log "
                f"has {len(self._cases)}, at {self._cases['entered'].nunique()}. Read more of it."
            )
        self._places = list(
            steps.groupby("entity").cumcount().groupby(steps["place"]).mean().sort_values().index
        )
        #: Each component's variable, by its name. Places keep their names, and the rest give way.
        self._variables: dict[str, str] = {}
        for place in self._places:
            self._declare(place)
        self._door, self._exit = self._declare("arrivals"), self._declare("done")
        self._lost: str | None = None
        #: For each place, the component that leads to it from another place, and from outside.
        self._way_in, self._front = {"": self._exit}, dict[str, str]()
        self._links: list[str] = []
        self._initial: dict[str, tuple[int, float, pd.DataFrame]] = {}

    def _declare(self, name: str) -> str:
        name = _unused(name, {SYSTEM, *self._variables}, " ")
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        word = "_".join(re.findall("[a-z0-9]+", letters))[:30].strip("_")
        word = word if word[:1].isalpha() else f"place_{word}".strip("_")
        reserved = ("fm", "pd", "model", "kinds", "ages", "range", *keyword.kwlist)
        self._variables[name] = _unused(word, {*reserved, *self._variables.values()}, "_")
        return name

    def _define(self, kind: str, name: str, *given: Part, **named: Part | None) -> str:
        known = {key: part for key, part in named.items() if part}
        notes = dict.fromkeys(note for part in (*given, *known.values()) for note in part.notes)
        codes = {key: part.code for key, part in known.items()}
        made = code.call(kind, code.literal(name), *(part.code for part in given), **codes)
        return f"{code.comment(notes)}{self._variables[name]} = {made}\n"

    def text(self) -> str:
        by_place = dict(iter(self._steps.groupby("place", sort=False)))
        # Routes name the ways in, so those must all be known first.
        fronts = {place: self._approach(place, by_place[place]) for place in self._places}
        entry = self._route([self._door], self._cases, self._cases["place"].map(self._front))
        stations = [self._station(place, by_place[place], *fronts[place]) for place in self._places]
        exits = self._define("Exit", self._exit)
        if self._lost:
            exits += self._define("Exit", self._lost, lost=Part("True"))
        kinds = self._kinds.attributes(self._cases)
        model = self._model(bool(kinds))
        blocks = [
            self._heading(),
            "import pandas as pd\n" if "start_time=pd." in model else "",
            "import flowmodel as fm\n",
            f"\n{_AGES}\n" if self._initial else "",
            f"kinds = {kinds}\n" if kinds else "",
            self._arrivals(entry, bool(kinds)),
            *stations,
            exits,
            model,
        ]
        return "\n".join(filter(None, blocks))

    def _heading(self) -> str:
        scale, log = self._log.timescale, self._log
        unknown = [
            "whether places share staff, and what servers cost",
            "limits on waiting room, and demand that never came",
            "breakdowns, setups and work between visits",
        ]
        if not self._knows_waits:
            unknown.insert(0, "waits and servers: read it with started=, or each stay is a delay")
        if not self._steps["gave_up"].any():
            unknown.append("patience, since nobody in it gave up")
        if (self._steps["left"].shift() > self._steps["entered"])[~self._steps["first"]].any():
            unknown.append("how its overlapping steps fit together: here they come one by one")
        return (
            f'"""A draft from a log of {len(self._cases):,} cases, from {scale.text(log.start)} to '
            f"{scale.text(log.end)}.\n\nRead it, and check it with "
            "model.replicate(30, until=log.end).validate(log).\nThe log cannot tell:\n"
            + ";\n".join(f"- {each}" for each in unknown)
            + '.\n"""\n'
        )

    def _arrivals(self, route: Part | None, has_kinds: bool) -> str:
        self._log.arrivals.check_unbroken()
        window = self._log.arrival_window
        came = np.sort(self._cases["entered"].to_numpy())
        pattern, group = arrivals.pattern(came, window, self._calendar)
        return self._define(
            "Arrivals",
            self._door,
            pattern,
            attributes=Part("kinds") if has_kinds else None,
            group=Part(group, ["Those who came at one instant are a group."]) if group else None,
            route=route,
        )

    def _approach(self, place: str, steps: pd.DataFrame) -> tuple[str, Any, Servers | None]:
        """The delay before a place if it has one, when each step began to wait, and the servers."""
        self._front[place] = self._declare(f"{place} queue") if self._knows_waits else place
        self._way_in[place], joined = self._front[place], steps["entered"]
        servers = Servers(steps, joined, self._calendar) if self._knows_waits else None
        later = steps[~steps["first"]]
        gaps = (later["entered"] - later["ready"]).to_numpy()
        if gaps.sum() <= 0.01 * (later["left"] - later["entered"]).sum():
            return "", joined, servers
        # Time between steps is a wait for this place if its servers were all at work meanwhile.
        if servers and (queued := Servers(steps, steps["ready"], self._calendar)).unexplained < 0.2:
            return "", steps["ready"], queued
        self._way_in[place] = name = self._declare(f"to {place}")
        delay = times.by_kind(gaps, np.zeros(len(gaps), bool), self._kinds.of(later), self._kinds)
        delay.notes.insert(0, "Guess: the time since the step before is a delay, and no queue.")
        self._present(name, later["ready"], later["entered"], delay.longest)
        return self._define("Process", name, delay, servers=Part("None")), joined, servers

    def _station(
        self, place: str, steps: pd.DataFrame, delay: str, joined: Any, servers: Servers | None
    ) -> str:
        end, gave_up = self._log.end, steps[steps["gave_up"]]
        served = steps[steps["started"].notna()] if servers else steps
        began = served["started" if servers else "entered"]
        lengths = np.maximum((served["left"].fillna(end) - began).to_numpy(), 0)
        cut = served["left"].isna().to_numpy()
        time = times.by_kind(lengths, cut, self._kinds.of(served), self._kinds)
        over = self._present(place, began, served["left"], time.longest, servers)

        text = f"# Visits: {len(steps):,}." + f" Gave up: {len(gave_up):,}." * bool(len(gave_up))
        text += f"\n{delay}"
        chain = list(dict.fromkeys([self._way_in[place], self._front[place], place]))
        done = served[~cut]
        route = self._route(chain, done, done["next"].map(self._way_in))
        if servers:
            queue = self._front[place]
            self._present(queue, joined, steps["started"].fillna(steps["left"]), more=over)
            line = WaitingLine(steps, joined, end).arguments(self._kinds)
            onward, junction = self._after_giving_up(place, gave_up)
            for cause, argument in (("patience", "renege_to"), ("balk", "balk_to")):
                if onward and cause in line:
                    line[argument] = Part(code.literal(onward))
            text += self._define("Queue", queue, **line) + junction
        staff, wrap_up = (servers.part(), servers.wrap_up()) if servers else (Part("None"), None)
        return text + self._define(
            "Process", place, time, servers=staff, wrap_up=wrap_up, route=route
        )

    def _after_giving_up(self, place: str, steps: pd.DataFrame) -> tuple[str | None, str]:
        """Where they go, unless all are lost, and the component that sends them there."""
        if not (steps["next"] != "").any():
            return None, ""
        if (steps["next"] == "").any():
            self._lost = self._lost or self._declare("lost")
        targets = steps["next"].map({**self._way_in, "": self._lost})
        name = self._declare(f"gave up at {place}")
        route = self._route([name], steps, targets)
        return name, self._define("Process", name, Part("0"), servers=Part("None"), route=route)

    def _route(self, chain: list[str], steps: pd.DataFrame, targets: Any) -> Part | None:
        """Link a chain of components to where these steps went next, and give its route."""
        names = list(targets.value_counts().index) or [self._exit]
        ends = ", ".join(self._variables[name] for name in names)
        variables = [self._variables[name] for name in chain]
        self._links.append(" >> ".join([*variables, f"[{ends}]" if names[1:] else ends]))
        if len(names) == 1:
            return None

        def write(counts: dict[Any, int]) -> str:
            if len(counts) == 1:
                return code.literal(*counts)
            return code.call("Shares", code.shares(dict.fromkeys(names, 0) | counts))

        return Part(self._kinds.choice(targets.to_numpy(), self._kinds.of(steps), write))

    def _present(
        self,
        name: str,
        came: Any,
        went: Any,
        longest: float = np.inf,
        servers: Servers | None = None,
        more: int = 0,
    ) -> int:
        """Note who was in a component at time 0, and say how many it has no server for."""
        ages = -came[(came < 0) & ~(went < 0)]
        count = min(len(ages), servers.at_start if servers else len(ages))
        if count + more:
            age = min(ages.sum() / max(len(ages), 1), _OLDEST * longest)
            self._initial[name] = count + more, age, self._steps.loc[ages.index]
        return len(ages) - count

    def _model(self, has_kinds: bool) -> str:
        scale = self._log.timescale

        def mix(steps: pd.DataFrame) -> str | None:
            """Kinds that stay long are commoner inside than at the door, if enough show it."""
            return self._kinds.attributes(steps) if len(steps) >= FEWEST else "kinds"

        present = {
            name: code.call(
                "Present",
                f"ages({count}, mean={code.number(age, 2)})",
                attributes=mix(steps) if has_kinds else None,
            )
            for name, (count, age, steps) in self._initial.items()
        }
        start = code.literal(str(scale.start)) if scale.start else None
        if zone := getattr(scale.start and scale.start.tzinfo, "key", None):
            # Text would fix the offset, and miss the changes of the clocks.
            start = f"pd.Timestamp({code.literal(scale.text(0))}, tz={code.literal(zone)})"
        made = code.call(
            "Model",
            *self._links,
            time_unit=code.literal(scale.unit),
            start_time=start,
            initial=code.mapping(present) if present else None,
        )
        notes = ["Guess: a route does not depend on where a case has been."] * any(
            "[" in link for link in self._links[1:]
        )
        return f"{code.comment(notes)}model = {made}\n"
