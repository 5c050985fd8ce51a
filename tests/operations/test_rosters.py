"""People with their own hours and breaks, and jobs that must fit in a shift."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, entered, exits, leaving, line, run, spans, task


def work(entity):
    return entity["work"]


@pytest.fixture(params=["servers", "a pool"])
def calls(request):
    """Runs calls of given lengths past people who are servers, or members of a pool."""

    def run_calls(staffing, times, lengths, **settings):
        if request.param == "servers":
            agents = fm.Process("agents", work, servers=staffing)
        else:
            agents = task("talk", work, fm.Pool("agents", staffing))
        return run(arrivals(times, work=lengths), fm.Queue("line"), agents, **settings)

    return run_calls


def day(breaks=None, **options):
    return fm.Roster([fm.Shift(0, 480, breaks=breaks)], **options)


def test_overtime_keeps_nobody_of_the_next_shift_from_starting(calls):
    result = calls(fm.Roster([fm.Shift(0, 480), fm.Shift(480, 960)]), [479, 480], [30, 30])
    assert leaving(result) == [509, 510]
    assert (result["line"].mean_wait, result["agents"].overtime) == (0, 29)


def test_a_head_count_has_no_such_hand_over(calls):
    result = calls(fm.Shifts({0: 1, 960: 0}), [479, 480], [30, 30])
    assert (leaving(result), result["agents"].overtime) == ([509, 539], 0)


def test_one_whose_shift_is_over_takes_no_further_job(calls):
    result = calls(day(cycle=1440), [470, 475], [30, 30])
    assert (leaving(result), result["agents"].overtime) == ([500, 1470], 20)


def test_a_break_begins_when_the_job_in_hand_ends_and_lasts_in_full(calls):
    result = calls(day({240: 30}), [239, 250], [25, 6], until=480)
    assert spans(result, "agents", "break") == [(264, 294)]
    assert leaving(result) == [264, 300]
    agents = result["agents"]
    assert (agents.overtime, agents.on_duty, agents.breaks) == (0, 450, 30)


def test_a_job_that_comes_as_the_break_falls_due_waits(calls):
    assert leaving(calls(day({240: 30}), [240], [5])) == [275]


def test_a_break_that_begins_late_puts_off_the_next(calls):
    result = calls(day({100: 30, 140: 10}), [99], [21], until=480)
    assert spans(result, "agents", "break") == [(120, 160)]


def test_one_whose_job_outlasts_the_shift_goes_home_without_the_break(calls):
    result = calls(day({440: 30}), [430], [60], until=600)
    assert (spans(result, "agents", "break"), result["agents"].overtime) == ([], 10)


def test_each_person_takes_the_break_as_their_own_job_ends(calls):
    roster = fm.Roster([fm.Shift(0, 480, n=2, breaks={240: 30})])
    result = calls(roster, [239, 241], [25, 5], until=480)
    assert spans(result, "agents", "break") == [(240, 270), (264, 294)]
    assert leaving(result) == [264, 275]


def test_with_pause_the_next_shift_takes_the_job_over(calls):
    roster = fm.Roster([fm.Shift(0, 480), fm.Shift(490, 960)], in_progress="pause")
    result = calls(roster, [470], [30])
    assert (leaving(result), result["agents"].overtime) == ([510], 0)


def test_a_run_ends_with_those_whom_no_shift_will_serve(calls):
    result = calls(day(), [470, 475], [30, 30])
    assert (result.end, result.system.left, result.system.inside) == (500, 1, 1)


def test_clock_text_days_and_closed_dates():
    # 2026-12-24 is a Thursday. Friday is closed, and the next shift is on Monday.
    roster = fm.Roster([fm.Shift("08:00", "16:00", days="Mon-Fri")], closed=["2026-12-25"])
    chain = arrivals([0, 17]) >> fm.Process("desk", 1, servers=roster) >> fm.Exit("out")
    model = fm.Model(chain, time_unit="hours", start_time="2026-12-24")
    assert exits(model.run(trace=True)) == {1: 9, 2: 4 * 24 + 9}


# Jobs that must fit

FITTING = {
    "Shifts": fm.Shifts({0: 1, 100: 0}, cycle=200, in_progress="fit"),
    "a Roster": fm.Roster([fm.Shift(0, 100)], cycle=200, in_progress="fit"),
}


@pytest.mark.parametrize("staffing", FITTING)
@pytest.mark.parametrize(("length", "leaves"), [(50, 250), (20, 100), (100, 300)])
def test_a_job_that_would_not_fit_waits_in_line_for_the_next_shift(calls, staffing, length, leaves):
    result = calls(FITTING[staffing], [80], [length])
    assert (leaving(result), result["agents"].overtime) == ([leaves], 0)
    assert result["line"].mean_wait == leaves - length - 80


@pytest.mark.parametrize("staffing", FITTING)
def test_a_job_that_no_shift_can_hold_is_an_error(calls, staffing):
    with pytest.raises(fm.ModelError, match=r'a job of 150 would never fit.*"agents" is 100'):
        calls(FITTING[staffing], [0], [150])


def test_a_job_takes_one_who_stays_long_enough(calls):
    roster = fm.Roster([fm.Shift(0, 100), fm.Shift(50, 300)], in_progress="fit")
    result = calls(roster, [80, 81], [50, 10])
    assert (leaving(result), result["agents"].overtime) == ([130, 91], 0)


def test_loading_and_unloading_must_fit_too():
    mill = fm.Process("mill", 10, load=6, unload=5, servers=FITTING["Shifts"])
    assert entered(run(arrivals([80]), fm.Queue("line"), mill), "mill") == {1: 200}


def test_a_job_keeps_the_time_that_it_drew_while_it_waits_to_fit():
    mill = fm.Process("mill", fm.InOrder([50, 1]), servers=FITTING["Shifts"])
    assert leaving(line(arrivals([80, 81]), fm.Queue("line"), mill).run()) == [250, 251]


# Durations by the time


def test_a_duration_by_time_is_that_of_the_moment_at_which_it_is_drawn():
    desk = fm.Process("desk", fm.ByTime({0: 8, 10: 1}, cycle=20))
    assert leaving(run(arrivals([0, 0, 0, 20]), fm.Queue("line"), desk)) == [8, 16, 17, 28]


def test_a_roster_that_repeats_does_not_keep_a_run_going_whose_jobs_lack_stock():
    desk = task("desk", 1, fm.Stock("forms"), servers=day(cycle=1440))
    assert run(arrivals([0, 1]), desk).system.inside == 2


@pytest.mark.parametrize("time", [1, 3])
@pytest.mark.parametrize(
    "downtime",
    [
        {"maintenance": fm.Maintenance(24, 1)},
        {"failures": fm.Failures(23, 1, by="clock")},
        {"failures": fm.Failures(20, 1, by="jobs")},
    ],
    ids=["maintenance", "clock", "jobs"],
)
def test_the_next_shift_takes_over_the_same_machine(time, downtime):
    def made(servers):
        lathe = fm.Process("lathe", time, servers=servers, **downtime)
        result = run(fm.Arrivals("parts", fm.OnDemand()), lathe, until=239)
        return result.system.left, result.downtime().values.tolist()

    two_shifts = fm.Roster([fm.Shift(0, 8), fm.Shift(8, 16)], cycle=24)
    assert made(two_shifts) == made(fm.Shifts({0: 1, 16: 0}, cycle=24))


@pytest.mark.parametrize("whose", ["servers", "staff"])
@pytest.mark.parametrize(("kinds", "left"), [("ab", [1, 280]), ("aa", [1, 90])])
def test_a_setup_must_fit_in_the_shift_too(whose, kinds, left):
    hours = fm.Shifts({0: 1, 100: 0}, cycle=200, in_progress="fit")
    staff = {"servers": 1, "needs": {fm.Pool("setter", hours): 1}}
    who = {"servers": hours} if whose == "servers" else staff
    press = fm.Process("press", work, setup=fm.Setup("kind", 30), **who)
    jobs = arrivals([0, 40], kind=list(kinds), work=[1, 50])
    assert leaving(run(jobs, fm.Queue("line"), press)) == left


def test_a_job_that_no_shift_can_hold_with_its_setup_is_an_error():
    hours = fm.Shifts({0: 1, 100: 0}, cycle=200, in_progress="fit")
    press = fm.Process("press", 80, setup=fm.Setup("kind", 30), servers=hours)
    with pytest.raises(fm.ModelError, match="a job of 110 would never fit"):
        run(arrivals([0, 1], kind=list("ab")), fm.Queue("line"), press)


def test_staff_must_stay_for_the_setup_of_the_machine_that_the_job_gets():
    # The second job gets the press that is set up for it, though the other would need 30.
    setters = fm.Pool("setters", fm.Shifts({0: 1, 100: 0}, cycle=200, in_progress="fit"))
    setup = fm.Setup("kind", 30, first=True)
    press = fm.Process("press", 50, servers=2, needs={setters: 1}, setup=setup, preempt="resume")
    long_day = run(arrivals([0, 240], kind=list("aa")), fm.Queue("line"), press)
    assert leaving(long_day) == [80, 290]


def test_a_job_too_long_for_one_pool_with_its_setup_takes_the_other():
    days = fm.Pool("days", fm.Shifts({0: 1, 100: 0}, cycle=200, in_progress="fit"))
    anyone = fm.AnyOf(days, fm.Pool("on call", 1))
    press = fm.Process(
        "press", 80, servers=1, needs={anyone: 1}, setup=fm.Setup("kind", 30, first=True)
    )
    assert leaving(run(arrivals([0], kind="a"), fm.Queue("line"), press)) == [110]
