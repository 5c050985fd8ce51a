"""The unit in which a model's times are written changes no count."""

from datetime import timedelta

import pytest

import flowmodel as fm
from tests.operations.paper import line, task

WEEKS = 52
#: Minutes in the unit: minutes, hours, days, weeks, and one that suits nothing.
UNITS = [1, 60, 1440, 10_080, 7]


def shifts(unit, **options):
    return fm.Shifts({540 / unit: 1, 720 / unit: 0}, cycle=10_080 / unit, **options)


def roster(unit, breaks=None, **options):
    shift = fm.Shift(540 / unit, 720 / unit, breaks=breaks)
    return fm.Roster([shift], cycle=10_080 / unit, **options)


def slot(unit, **options):
    return fm.Process("clinic", 20 / unit, **options)


#: A weekly clinic of three hours with slots of 20 minutes, and how many it sees each week.
CLINICS = {
    "Shifts": (lambda u: [slot(u, servers=shifts(u))], 9),
    "Shifts that pause": (lambda u: [slot(u, servers=shifts(u, in_progress="pause"))], 9),
    "Shifts that jobs must fit": (lambda u: [slot(u, servers=shifts(u, in_progress="fit"))], 9),
    "a pool": (lambda u: [task("clinic", 20 / u, fm.Pool("doctor", shifts(u)))], 9),
    "a gate": (lambda u: [fm.Queue("door", capacity=1, gate=shifts(u)), slot(u)], 9),
    "a Roster": (lambda u: [slot(u, servers=roster(u))], 9),
    "a Roster that jobs must fit": (lambda u: [slot(u, servers=roster(u, in_progress="fit"))], 9),
    "a break": (lambda u: [slot(u, servers=roster(u, {600 / u: 20 / u}))], 8),
}


@pytest.mark.parametrize("clinic", CLINICS)
def test_a_clinic_sees_as_many_in_any_unit(clinic):
    parts, weekly = CLINICS[clinic]
    for unit in UNITS:
        model = line(fm.Arrivals("in", fm.OnDemand()), *parts(unit))
        result = model.run(WEEKS * 10_080 / unit, record=False)
        assert (result["clinic"].entered, result.system.left) == (WEEKS * weekly,) * 2, unit
        assert not result["clinic"].overtime > 1e-6, unit


@pytest.mark.parametrize("unit", UNITS)
def test_a_rider_who_comes_as_the_bus_does_gets_on(unit):
    riders = fm.Arrivals("in", fm.Every(10 / unit, count=200))
    stop = fm.Queue("stop", gate=fm.Slots({10 / unit: 1}, cycle=20 / unit), patience=1 / unit)
    assert line(riders, stop).run().system.left == 100


@pytest.mark.parametrize("unit", UNITS)
def test_a_job_that_ends_as_its_machine_fails_is_not_scrapped(unit):
    failures = fm.Failures(60 / unit, 10 / unit, by="busy", job="scrap")
    result = line(fm.Arrivals("in", fm.OnDemand(count=90)), slot(unit, failures=failures)).run()
    assert (result.system.left, result.end * unit) == (90, pytest.approx(90 * 20 + 29 * 10))


@pytest.mark.parametrize("unit", UNITS)
def test_maintenance_that_falls_due_as_a_job_ends_goes_before_the_next(unit):
    # Four jobs in the first 80 minutes, and then a stop of 20 and three jobs in each.
    mill = slot(unit, maintenance=fm.Maintenance(80 / unit, 20 / unit))
    result = line(fm.Arrivals("in", fm.OnDemand(count=94)), mill).run()
    times = result.visits().query("component == 'clinic'")["entered"] * unit
    expected = [time for time in range(0, 2480, 20) if time % 80 or not time]
    assert list(times) == pytest.approx(expected)


def test_a_trip_that_ends_within_rounding_of_a_change_of_shift_arrives():
    floor = fm.Floor({"a": (0, 0), "b": (4, 0)})
    desk = fm.Process("desk", 1, servers=fm.Shifts({0.3: 1}), at="b")
    source = fm.Arrivals("in", fm.At([0.1]), at="a")
    model = fm.Model(source >> fm.Move("walk", speed=20) >> desk >> fm.Exit("out"), floor=floor)
    assert list(model.run().entities()["left"]) == pytest.approx([1.3])


def test_arrivals_that_come_together_within_rounding_of_a_change_of_shift_all_come():
    desk = fm.Process("desk", 1, servers=fm.Shifts({1.3000000000000003: 2}))
    assert line(fm.Arrivals("in", fm.At([1.3, 1.3])), desk).run().system.left == 2


@pytest.mark.parametrize("unit", ["min", "h", "day", "week"])
@pytest.mark.parametrize("minutes", [5, 6, 20])
def test_an_arrival_that_is_due_at_the_end_does_not_come(unit, minutes):
    def count(end=None, **options):
        source = fm.Arrivals("in", fm.Every(timedelta(minutes=minutes), first=0), **options)
        return fm.Model(source >> fm.Exit("out"), time_unit=unit).run(end).system.entered

    assert count("08:00") == count(until="08:00") == 480 // minutes


@pytest.mark.parametrize("unit", ["min", "h", "day"])
def test_a_job_that_begins_as_a_duration_changes_gets_the_new_one(unit):
    times = fm.ByTime({"00:00": timedelta(minutes=20), "12:00": timedelta(hours=1)})
    chain = fm.Arrivals("in", fm.OnDemand()) >> fm.Process("desk", times) >> fm.Exit("out")
    result = fm.Model(chain, time_unit=unit).run(timedelta(days=10, minutes=1))
    assert result.system.left == 10 * (36 + 12)
