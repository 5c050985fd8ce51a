"""Writes the made-up sample files in this folder. It does not use flowmodel."""

import csv
import math
import random
from datetime import datetime, time, timedelta
from pathlib import Path

from openpyxl import Workbook

MONDAY = datetime(2026, 3, 2)
DAYS = 5
WALK_INS_PER_HOUR = {8: 7, 9: 10.5, 10: 11, 11: 9, 12: 7.5, 13: 6, 14: 5.5, 15: 6.5, 16: 8, 17: 4}
ROSTER = [(8, 12, 3), (12, 14, 2), (14, 18, 3), (18, 21, 2)]
SLOTS = [9, 9.5, 10, 10.5, 11, 11.5, 14, 14.5, 15, 15.5, 16, 16.5]
#: The mean and standard deviation, in minutes, of a lognormal time with the nurse.
SERVICE = {"walk-in": (12, 6), "check-up": (20, 5), "vaccination": (6, 2)}

CALL_DAYS = 7
#: For each half hour from 08:00 to 18:00.
CALLS = [14, 24, 38, 50, 56, 54, 48, 42, 36, 34, 36, 42, 46, 44, 40, 34, 28, 22, 16, 12]
AGENTS = [(8, 9, 6), (9, 17, 9), (17, 19, 6)]
#: In minutes: the mean and standard deviation of a lognormal talk, and the mean patience.
TALK, PATIENCE = (6, 4), 3


def book_appointments(rng):
    for day in range(DAYS):
        for hour in SLOTS:
            kind = rng.choice(["check-up", "vaccination"])
            people = rng.choice([1, 1, 2, 3]) if kind == "vaccination" else 1
            yield MONDAY + timedelta(days=day, hours=hour), kind, people


def walk_ins(rng):
    for day in range(DAYS):
        for hour, rate in WALK_INS_PER_HOUR.items():
            part = rng.expovariate(rate)
            while part < 1:
                yield MONDAY + timedelta(days=day, hours=hour + part), "walk-in"
                part += rng.expovariate(rate)


def lognormal_time(rng, mean, sd):
    variance = math.log(1 + (sd / mean) ** 2)
    return timedelta(minutes=rng.lognormvariate(math.log(mean) - variance / 2, variance**0.5))


def first_free(ends, roster, when):
    """The first moment from ``when`` on with fewer busy than on duty."""
    while True:
        on_duty = sum(staff for start, end, staff in roster if start <= when.hour < end)
        if sum(end > when for end in ends) < on_duty:
            return when
        next_hour = when.replace(minute=0, second=0, microsecond=0) + timedelta(hours=1)
        when = min([next_hour, *(end for end in ends if end > when)])


def serve(rng, arrivals):
    """First come, first served. A nurse whose shift ends finishes with the patient first."""
    ends, called = [], MONDAY
    for arrived, kind in sorted(arrivals, key=lambda arrival: arrival[0]):
        called = first_free(ends, ROSTER, max(called, arrived))
        left = called + lognormal_time(rng, *SERVICE[kind])
        ends = [end for end in ends if end > called] + [left]
        yield kind, arrived, called, left


def callers(rng):
    for day in range(CALL_DAYS):
        for half_hour, rate in enumerate(CALLS):
            part = rng.expovariate(rate)
            while part < 1:
                yield MONDAY + timedelta(days=day, hours=8 + (half_hour + part) / 2)
                part += rng.expovariate(rate)


def answer(rng, calls):
    """First come, first served, but a caller hangs up when their patience runs out."""
    ends, answered = [], MONDAY
    for called in calls:
        offered = first_free(ends, AGENTS, max(answered, called))
        gives_up = called + timedelta(minutes=rng.expovariate(1 / PATIENCE))
        if gives_up < offered:
            yield called, None, gives_up
            continue
        answered, ended = offered, offered + lognormal_time(rng, *TALK)
        ends = [end for end in ends if end > answered] + [ended]
        yield called, answered, ended


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def write_roster(path):
    book = Workbook()
    sheet = book.active
    sheet.title = "Roster"
    sheet.append(["Nurses on duty each weekday (made-up sample data)"])
    sheet.append([])
    sheet.append(["From", "To", "Nurses"])
    for start, end, nurses in ROSTER:
        sheet.append([time(start), time(end), nurses])
    book.save(path)


def twelve_hour(hour):
    return f"{(hour - 1) % 12 + 1}{'AM' if hour < 12 else 'PM'}"


def main(folder):
    rng = random.Random(2026)
    appointments = list(book_appointments(rng))
    booked = [(when, kind) for when, kind, people in appointments for _ in range(people)]
    visits = serve(rng, [*walk_ins(rng), *booked])
    write_csv(
        folder / "arrivals.csv",
        ["hour", "walk-ins"],
        [(f"{twelve_hour(h)}-{twelve_hour(h + 1)}", n) for h, n in WALK_INS_PER_HOUR.items()],
    )
    write_roster(folder / "roster.xlsx")
    write_csv(
        folder / "appointments.csv",
        ["time", "kind", "people"],
        [(f"{when:%Y-%m-%d %H:%M}", kind, people) for when, kind, people in appointments],
    )
    write_csv(
        folder / "visits.csv",
        ["patient", "kind", "arrived", "called", "left"],
        [
            (f"P{number:03}", kind, *(f"{when:%Y-%m-%d %H:%M:%S}" for when in times))
            for number, (kind, *times) in enumerate(visits, 1)
        ],
    )
    rng = random.Random(2027)
    write_csv(
        folder / "calls.csv",
        ["called", "answered", "ended"],
        [
            [f"{when:%Y-%m-%d %H:%M:%S}" if when else "" for when in times]
            for times in answer(rng, list(callers(rng)))
        ],
    )


if __name__ == "__main__":
    main(Path(__file__).parent)
