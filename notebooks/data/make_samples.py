"""Writes the made-up sample files in this folder. It does not use flowmodel."""

import csv
import heapq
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


def service_time(rng, kind):
    mean, sd = SERVICE[kind]
    variance = math.log(1 + (sd / mean) ** 2)
    return timedelta(minutes=rng.lognormvariate(math.log(mean) - variance / 2, variance**0.5))


def on_duty(when):
    return sum(nurses for start, end, nurses in ROSTER if start <= when.hour < end)


def serve(rng, arrivals):
    """First come, first served. A nurse whose shift ends finishes with the patient first."""
    ends, called = [], MONDAY
    for arrived, kind in sorted(arrivals, key=lambda arrival: arrival[0]):
        called = max(called, arrived)
        while True:
            while ends and ends[0] <= called:
                heapq.heappop(ends)
            if len(ends) < on_duty(called):
                break
            next_hour = called.replace(minute=0, second=0, microsecond=0) + timedelta(hours=1)
            called = min([next_hour, *ends])
        left = called + service_time(rng, kind)
        heapq.heappush(ends, left)
        yield kind, arrived, called, left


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


if __name__ == "__main__":
    main(Path(__file__).parent)
