"""Starting states, calendars, machines and due dates, in the page and the workbook."""

import openpyxl
import pytest

import flowmodel as fm
from tests.views.reports.reading import in_view, pictures, words


def model(*stops, at=(0,), attributes=None, **options):
    chain = fm.Arrivals("in", at if hasattr(at, "series") else fm.At(at), attributes=attributes)
    for stop in stops:
        chain >>= stop
    return fm.Model(chain >> fm.Exit("out"), **{"time_unit": "min"} | options)


@pytest.fixture
def sheet(tmp_path):
    def read(subject, name, **options):
        subject.to_excel(tmp_path / "book.xlsx", **options)
        heading, *rows = openpyxl.load_workbook(tmp_path / "book.xlsx")[name].values
        return [dict(zip(heading, row, strict=True)) for row in rows]

    return read


def waiting_list():
    """Four have waited 30, 20, 10 and 0 days, and one is seen every 10 days from day 5."""
    queue = fm.Queue("list", gate=fm.Slots({5: 1}, cycle=10))
    present = {"list": fm.Present([-30, -20, -10, 0])}
    return model(queue, at=[], initial=present, time_unit="day")


def test_a_starting_state_and_slots_are_among_the_inputs(report):
    text = words(report(waiting_list().run(until=30)))
    assert "There at the start 4 Finished 3" in text
    assert "gate: 1 at 5, every 10 days" in text
    assert "at the start: 4, there for up to 30 days" in text
    assert "Most of the waiting is for a slot in “list”" in text


def test_a_waiting_list_has_the_share_of_those_still_on_it(report, sheet):
    # With 25 days allowed, the oldest is overdue until its slot. Nobody is left from day 35.
    runs = waiting_list().replicate(2, until=40, period=1)
    goal = {"minimize": "mean_wait", "at_least": {"service_level": 0.92}}
    text = words(in_view(report(runs, within=25, goal=goal)))
    assert "75% have waited at most 25 days at the start, and 100% at the end." in text
    assert "It is at least 92% from 35 days on." in text
    rows = sheet(waiting_list().run(until=40), "Census", within=25)
    assert (rows[0]["count"], rows[0]["share_within"]) == (4, 0.75)


@pytest.mark.slow
def test_that_share_is_drawn_with_its_band(drawn):
    random = waiting_list().replace("in", pattern=fm.Every(fm.Exponential(mean=10)))
    page = in_view(drawn(random.replicate(3, until=60, seed=1), within=25))
    assert any("Within 25 days so far" in each and "95% band" in each for each in pictures(page))


def test_how_often_a_ward_is_full(report, sheet):
    # Two beds are both taken from 1 to 4, of 10 days.
    stay = fm.Seize("admit", {fm.Pool("beds", 2): 1}) >> fm.Process("stay", 4, servers=None)
    ward = model(fm.Queue("lobby"), stay, at=[0, 1], time_unit="day")
    assert "“beds” is full (%) 30" in words(in_view(report(ward.run(until=10))))
    plans = fm.compare({"two": ward, "three": ward.replace("beds", size=3)}, 2, until=10)
    assert "“beds” is full (%) 30 0" in words(in_view(report(plans)))
    shares = [row["share"] for row in sheet(ward.run(until=10), "Occupancy")]
    assert shares == pytest.approx([0.5, 0.2, 0.3])


def test_a_ward_that_starts_occupied_is_no_waiting_list(report):
    stops = fm.Queue("lobby"), fm.Process("ward", 4, servers=3)
    ward = model(*stops, initial={"ward": 3, "lobby": 1}, time_unit="day")
    text = words(in_view(report(ward.run(until=10), within=1)))
    assert "“ward” is full (%) 40" in text
    assert "still waiting" not in text


def centre():
    """A call of 30 comes every hour. Two people with one shift are listed one by one."""
    day = fm.Shift("08:00", "16:00", days="Mon-Fri", breaks={"12:30": 30})
    agents = fm.Process("agents", 30, servers=fm.Roster([day, day]), cost=1)
    return model(fm.Queue("line"), agents, at=range(480, 960, 60), start_time="2026-03-02")


def test_a_roster_is_given_by_shift_and_not_by_person(report):
    text = words(report(centre().run(until=1440, record=False)))
    assert "servers: 2 for Mon-Fri 08:00 to 16:00 (break of 30 at 12:30), every week" in text
    assert "Mon 08:00 to 12:30 2 Mon 12:30 to 13:00 0 Mon 13:00 to 16:00 2" in text
    assert "On duty (h) Breaks (min) Cost" in text
    assert "agents 15 60 960" in text


@pytest.mark.slow
def test_each_period_has_its_arrivals_its_level_and_its_staff(report, sheet):
    runs = centre().replicate(2, until=1440, period=60)
    text = words(report(runs, within=1))
    assert "Period Came Served within 1 min (%)" in text
    assert "08:00 to 09:00 1 100 0 0.5" in text
    assert "agents: on duty agents: busy (%)" in text
    assert "09:00 to 10:00 2 25" in text
    assert "12:00 to 13:00 1 50" in text
    staff = [row for row in sheet(runs, "Staff by period") if row["figure"] == "on_duty"]
    assert sum(row["mean"] for row in staff) == 900


def test_times_by_the_hour_are_given_by_the_clock(report):
    desk = fm.Process("desk", fm.ByTime({"08:00": 4, "17:00": 6}))
    text = words(report(model(desk, start_time="2026-03-02 06:00").run(record=False)))
    assert "time: 4 from 08:00; 6 from 17:00, every day" in text


def lathe():
    """Each cycle of 20 has 4 jobs of 4, of which 1 is loading, and then a tool change of 4."""
    tool = fm.Failures(4, 4, by="jobs", name="tool")
    machine = fm.Process("lathe", 3, load=1, operator={fm.Pool("operators", 1): 1}, failures=[tool])
    return model(machine, at=fm.OnDemand())


def test_the_hours_go_from_time_on_duty_down_to_oee(report, sheet):
    run = lathe().run(until=600 - 1e-9)
    text = words(in_view(report(run)))
    heading = "On duty (h) Idle (%) Down (%) Serving (%) Of that, loading or scrap (%) OEE (%)"
    assert f"{heading} lathe 10 0 20 80 20 60" in text
    assert "Downtime by cause Stops Time lost (min) lathe: tool 30 120" in text
    [row] = sheet(run, "Downtime")
    assert row == {"component": "lathe", "mode": "tool", "count": 30, "time": pytest.approx(120)}


def test_an_oven_for_8_that_runs_with_one_says_so(report, sheet):
    run = model(fm.Queue("rack"), fm.Process("oven", 10, batch=(1, 8)), at=fm.Every(10)).run(
        until=999
    )
    line = "“oven” has room for 8, and its mean load is 1."
    assert line in words(in_view(report(run)))
    assert line in [row["value"] for row in sheet(run, "About")]


def job_shop():
    """The plate has the mill until 5, so the gear ends at 9, which is 2 late."""
    routing = fm.Routing("part", {"gear": [("lathe", 3), ("mill", 4)], "plate": [("mill", 5)]})
    orders = fm.At([0, 0], attributes={"part": ["gear", "plate"], "due": [7, 6]})
    return model(fm.Shop(routing, order="spt"), at=orders, due="due")


def test_due_dates_lead_the_key_figures(report):
    text = words(report(job_shop().run()))
    assert "Key figures Share on time (%) 50 Mean time overdue (min) 1 Longest time overdue" in text
    assert "due: due" in text
    assert "Share served" not in text
    assert text.count("gear: lathe for 3, mill for 4") == 1


@pytest.mark.slow
def test_a_shop_has_its_gantt_chart_in_view(drawn):
    for subject in (job_shop().run(), job_shop().replicate(2)):
        page = in_view(drawn(subject))
        assert "Who did what, and when" in words(page)
        assert {"lathe", "mill"} <= set(pictures(page)[-1].split())
