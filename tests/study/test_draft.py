"""Drafts from logs whose truth is known: made by hand, or by a plain queue written here."""

import ast
import heapq
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flowmodel as fm

DATA = Path(__file__).parents[2] / "notebooks" / "data"
CLOCK = {"time_unit": "min", "start_time": "2026-03-02"}
STAGES = {"entity": "case", "component": "step"}
DAY = 1440


def served(came, lengths, servers):
    """First come, first served."""
    free, started = [-np.inf] * servers, []
    for when, length in zip(came, lengths, strict=True):
        started.append(max(when, heapq.heappop(free)))
        heapq.heappush(free, started[-1] + length)
    return pd.DataFrame({"came": came, "began": started, "went": np.add(started, lengths)})


def poisson(n, gap, seed=1):
    return np.random.default_rng(seed).exponential(gap, n).cumsum()


def read(table, **options):
    columns = {"entered": "came", "left": "went", "started": "began" if "began" in table else None}
    return fm.read_observed(table, **columns, numbers="min", **(CLOCK | options))


def model_of(script):
    exec(script, made := {})
    return made["model"]


def drafted(table, **options):
    return model_of(read(table, **options).draft())


def staged(cases):
    """From each case's list of places, with a minute at each and no waits."""
    rows = [
        (case, place, 10.0 * case + i, 10.0 * case + i, 10.0 * case + i + 1)
        for case, places in enumerate(cases)
        for i, place in enumerate(places)
    ]
    return pd.DataFrame(rows, columns=["case", "step", "came", "began", "went"])


def test_a_log_with_no_places_gives_one_station():
    model = drafted(served(poisson(600, 4), [9] * 600, 3))
    assert list(model.components) == ["arrivals", "service queue", "service", "done"]
    assert (model["service"].time, model["service"].servers) == (9, 3)
    assert model["arrivals"].pattern.gap.mean == pytest.approx(4, rel=0.1)


def test_a_few_wrong_times_add_no_server():
    table = served(poisson(1500, 4), [7] * 1500, 2)
    table.loc[::150, "went"] += 5
    assert drafted(table)["service"].servers == 2


def test_servers_are_marked_as_a_guess_if_nobody_waited():
    assert "hardly anyone waited" in read(staged([["a"]] * 30), **STAGES).draft()


def test_a_pause_between_services_is_a_wrap_up():
    table = served(poisson(600, 4.2), [10] * 600, 3)
    desk = drafted(table.assign(went=table["went"] - 1))["service"]
    assert (desk.time, desk.servers, desk.wrap_up) == (9, 3, pytest.approx(1, abs=0.1))


def test_a_clock_that_shows_whole_minutes_makes_no_groups():
    door = drafted(np.floor(served(poisson(900, 0.5), [3] * 900, 8)))["arrivals"]
    assert (type(door.pattern.gap), door.group) == (fm.Exponential, 1)


def test_those_inside_at_the_start_are_there_without_their_own_times():
    came = np.append([-7.25, -5.5, -3.125, -1], poisson(100, 9))
    script = read(served(came, [10] * 104, 2)).draft()
    initial = model_of(script).network.initial
    assert {name: each.count for name, each in initial.items()} == {
        "service": 2,
        "service queue": 2,
    }
    assert np.mean(initial["service queue"].times) == pytest.approx(-2.06, abs=0.05)
    assert "7.25" not in script
    assert model_of(script).run(5, seed=1).system.inside_at_start == 4


@pytest.mark.slow
def test_a_server_who_joins_for_good_is_no_weekly_shift():
    before, after = (
        served(poisson(1500, 9), [7] * 1500, 1),
        served(poisson(1500, 9), [14] * 1500, 2),
    )
    shifts = drafted(pd.concat([before, after + 10 * DAY]))["service"].servers
    assert (dict(shifts.levels), shifts.cycle) == ({0: 1, 10 * DAY: 2}, None)


@pytest.mark.slow
def test_the_help_line_is_found_again():
    """Its truth is in the folder's README."""
    columns = {"entered": "called", "started": "answered", "left": "ended"}
    model = model_of(
        fm.read_observed(DATA / "calls.csv", **columns, allow_blanks=True, **CLOCK).draft()
    )
    agents, patience = model["service"], model["service queue"].patience
    assert dict(agents.servers.levels) == {"09:00": 9, "17:00": 6}
    assert (agents.time.mean, agents.time.sd) == pytest.approx((6, 4), rel=0.05)
    assert patience.quantile(np.array(0.3)) == pytest.approx(-3 * np.log(0.7), rel=0.1)


def test_closed_nights_and_weekends_have_no_arrivals():
    came = poisson(4 * 7 * DAY // 6, 6)
    came = came[(came // DAY % 7 < 5) & (came % DAY >= 540) & (came % DAY < 1020)]
    pattern = drafted(served(came, [2] * len(came), 1))["arrivals"].pattern
    rates = np.reshape(pattern.rates, (7, 24))
    assert rates[:5, 9:17].mean() == pytest.approx(10, rel=0.06)
    assert np.count_nonzero(rates) == 40


def test_regular_arrivals_and_groups_are_no_poisson_process():
    came = np.repeat(np.arange(200) * 10.0, 3)
    door = drafted(served(came, [0.7] * 600, 1))["arrivals"]
    assert (door.pattern.gap, door.group) == (10, 3)


def test_routes_go_by_share_with_loops():
    cases = [["a", "b"], ["a"], ["a", "b", "a", "b"], ["a"]] * 20
    model = drafted(staged(cases), **STAGES)
    assert dict(model["a"].route.shares) == {"b queue": 0.6, "done": 0.4}
    assert dict(model["b"].route.shares) == {"done": 0.667, "a queue": 0.333}


def test_only_the_attribute_that_explains_a_route_or_a_time_is_kept():
    table = staged([["a", "b"], ["a", "c"]] * 60)
    table["kind"] = np.where(table["case"] % 2, "odd", "even")
    table["colour"] = np.where(table["case"] < 60, "red", "green")
    table.loc[(table["step"] == "a") & (table["kind"] == "odd"), "came"] -= 2
    model = drafted(table.assign(began=table["came"]), **STAGES)
    assert dict(model["a"].route.cases) == {"even": "b queue", "odd": "c queue"}
    assert dict(model["a"].time.cases) == {"even": 1, "odd": 3}
    assert list(model["arrivals"].attributes) == ["kind"]


def test_time_between_steps_is_a_delay_if_servers_were_free():
    table = staged([["a", "b"]] * 40)
    table.loc[table["step"] == "b", ["came", "began", "went"]] += 4
    model = drafted(table, **STAGES)
    assert (model["to b"].time, model["to b"].servers) == (4, None)
    assert model.run(100, seed=1).system.mean_residence == 6


def test_time_between_steps_is_a_queue_if_servers_were_busy():
    first = served(poisson(300, 5), [1] * 300, 1).assign(step="a", case=range(300))
    second = served(first["went"].to_numpy(), [8] * 300, 2).assign(step="b", case=range(300))
    model = drafted(pd.concat([first, second.assign(came=second["began"])]), **STAGES)
    assert "to b" not in model
    assert model["b"].servers == 2


def test_without_starts_each_stay_is_a_delay_and_the_script_says_so():
    script = read(served(poisson(50, 40), [3] * 50, 9).drop(columns="began")).draft()
    assert "started=" in script
    assert model_of(script)["service"].servers is None


def log_of(queue, time=4, until=5000, **arrivals):
    door = fm.Arrivals("in", fm.Every(fm.Exponential(5)), **arrivals)
    visits = (
        fm.Model(door >> queue >> fm.Process("desk", time) >> fm.Exit("out"))
        .run(until, seed=1)
        .visits()
    )
    table = visits[visits["component"] == "line"].set_index("entity").dropna(subset="left")
    began = table["left"].where(table["outcome"] == "left")
    times = {"came": table["entered"], "began": began, "went": (began + time).fillna(table["left"])}
    return pd.DataFrame({**times, **{name: table[name] for name in arrivals.get("attributes", ())}})


def test_a_kind_that_goes_first_sets_the_order():
    queue = fm.Queue("line", order=fm.By("kind", {"urgent": 0}, default=1))
    kinds = {"kind": fm.Pick({"urgent": 0.3, "x": 0.4, "y": 0.3})}
    order = drafted(log_of(queue, attributes=kinds))["service queue"].order
    assert dict(order.cases) == {"urgent": 1, "x": 2, "y": 2}


def test_those_who_leave_at_a_length_of_line_balk():
    queue = drafted(log_of(fm.Queue("line", balk=2)), allow_blanks=True)["service queue"]
    assert (queue.balk, queue.patience) == (2, None)


def test_those_who_give_up_and_go_on_are_not_lost():
    table = staged([["a"], ["a", "b"]] * 20)
    table.loc[(table["step"] == "a") & (table["case"] % 2 == 1), "began"] = np.nan
    model = drafted(table, **STAGES, allow_blanks=True)
    assert model["a queue"].patience == 1
    assert (model["a queue"].renege_to, "b queue") in model.links


def test_text_stays_text():
    names = ['a"""\nraise SystemExit #', "b\\'{x}\"", "import", "done", "done queue", "診察", "1"]
    table = staged([[*names], [*names[:-1]]] * 25)
    table['it\'s "a" kind'] = np.where(table["case"] % 2, "'); raise SystemExit('", "\\")
    log = read(table, **STAGES)
    model = model_of(log.draft())
    assert all(isinstance(model[name], fm.Process) for name in log.names[1:])
    assert set(model["診察"].route.cases) == {"'); raise SystemExit('", "\\"}
    assert model.run(50, seed=1).system.left == 4


@pytest.mark.slow
def test_no_row_of_the_log_is_in_the_script():
    rng = np.random.default_rng(1)
    lengths = rng.choice([1, 30], 400) + rng.random(400)
    table = served(poisson(400, 20), lengths, 2).assign(name=[f"Person {i}" for i in range(400)])
    table["illness"] = np.where(lengths > 9, "long", "short")
    table.loc[7, "illness"] = "one of a kind"
    script = read(table).draft()
    assert "long" in script
    assert "Person" not in script
    assert "one of a kind" not in script
    assert sum(isinstance(node, ast.Constant) for node in ast.walk(ast.parse(script))) < 50


def test_times_that_no_curve_fits_keep_their_mean():
    lengths = np.tile([1, 1, 1, 17], 100)
    time = drafted(served(poisson(400, 20), lengths, 2))["service"].time
    assert (len(time.observations), np.mean(time.observations)) == (20, 5)


def test_those_inside_at_the_start_have_their_own_mix_of_kinds():
    came, kind = np.arange(-100, 200) + 0.5, np.tile(["long", "short"], 150)
    table = pd.DataFrame(
        {"came": came, "went": came + np.where(kind == "long", 60, 20), "kind": kind}
    )
    present = drafted(table).network.initial["service"]
    assert (present.count, dict(present.attributes["kind"].shares)) == (
        40,
        {"long": 0.75, "short": 0.25},
    )


def test_the_model_keeps_the_time_zone():
    start = pd.Timestamp("2026-03-28 08:00", tz="Europe/Berlin")
    model = drafted(staged([["a"]] * 20), **STAGES, start_time=start)
    assert model.network.timescale.text(DAY) == "2026-03-29 09:00"


def test_a_log_that_is_too_short_is_refused():
    with pytest.raises(fm.ModelError, match=r"at least 10 arrivals.*has 3"):
        read(served([1, 2, 3], [1, 1, 1], 1)).draft()


def clinic_hours(weeks):
    """Every quarter hour from 09:00 to 11:45 on weekdays."""
    days = [day for day in range(7 * weeks) if day % 7 < 5]
    return np.array([day * DAY + time for day in days for time in range(540, 720, 15)], float)


def test_appointments_that_recur_are_drafted_as_a_timetable():
    came = clinic_hours(3)
    model = drafted(served(came, [14] * len(came), 1))
    assert list(model.run(seed=1).entities()["created"]) == list(came)


def test_bookings_that_were_not_kept_are_drawn_as_no_shows():
    booked = clinic_hours(8)
    came = booked[np.random.default_rng(1).random(len(booked)) < 0.85]
    created = drafted(served(came, [14] * len(came), 1)).run(seed=1).entities()["created"]
    assert set(created) < set(booked)
    assert len(created) == pytest.approx(len(came), rel=0.07)


def test_walk_ins_on_a_coarse_clock_are_no_timetable():
    slots = clinic_hours(3)
    came = slots.repeat(np.random.default_rng(1).poisson(3, len(slots)))
    assert "fm.At(" not in read(served(came, [4] * len(came), 2)).draft()


@pytest.mark.parametrize("later", [[365 * DAY], np.arange(84 * DAY, 98 * DAY, 240)])
def test_a_hole_in_the_log_is_not_averaged_over(later):
    came = np.append(np.arange(0, 14 * DAY, 240), later)
    log = read(served(came, [5] * len(came), 1))
    for ask in (log.draft, lambda: log.arrival_rates(DAY, repeat="week")):
        with pytest.raises(fm.ModelError, match="no arrivals from 2026-03-15 20:00 to 202"):
            ask()
    [rate] = log.arrival_rates(DAY, repeat="open day").levels
    assert rate * DAY == pytest.approx(6, rel=0.06)
