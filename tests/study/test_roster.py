import pickle
from datetime import timedelta
from itertools import product

import matplotlib.pyplot as plt
import pytest

import flowmodel as fm
from benchmarks.validation import answers
from tests.study.test_shifts import clockwork

TWO_HOURS = [fm.Shift(0, 120), fm.Shift(60, 180)]


def roster(model, shifts=TWO_HOURS, name="desk", **changes):
    given = {"period": 60, "within": 0.5, "share": 0.99, "n": 2, "seed": 1}
    return model.find_roster(name, shifts, **given | changes)


def people(found):
    return {(shift.start, shift.end): shift.n for shift in found.shifts}


@pytest.fixture(scope="module")
def found():
    """The three hours keep 2, 5 and 5 busy."""
    return roster(clockwork(gaps=(5, 2, 2)))


def test_whole_shifts_cover_what_each_hour_needs(found):
    assert people(found) == {(0, 120): 2, (60, 180): 5}
    assert list(found.table()["on_duty"]) == [2, 7, 5]
    assert list(found.table()["service_level"]) == [1, 1, 1]


def test_a_short_shift_covers_a_peak_for_less():
    shifts = [fm.Shift(0, 180), fm.Shift(60, 120)]
    assert people(roster(clockwork(gaps=(10, 5, 0)), shifts)) == {(0, 180): 1, (60, 120): 1}


def test_breaks_are_staggered_and_paid():
    shifts = [fm.Shift(0, 120, breaks={t: 30}) for t in (30, 60)]
    found = roster(clockwork(gaps=(10, 10)), shifts, period=30)
    assert [shift.n for shift in found.shifts] == [1, 1]
    assert "Paid time: 240 min" in str(found)


def test_a_pool_is_staffed_for_all_that_a_job_needs():
    model = clockwork(fm.Process("lift", 10, needs={fm.Pool("crew", 2): 2}), gaps=(10, 10))
    assert people(roster(model, name="crew")) == {(0, 120): 2}


def test_a_found_roster_prints_plots_pickles_and_runs(found):
    assert found == fm.Roster([fm.Shift(0, 120, n=2), fm.Shift(60, 180, n=5)])
    assert repr(found).startswith("Roster(shifts=")
    assert 'Roster of "desk" for 99% within 0.5 min' in str(found)
    assert "5 from 60 to 180." in str(found)
    assert pickle.loads(pickle.dumps(found)).table().equals(found.table())
    above, _ = found.plot()
    assert list(above.patches[0].get_data().values) == [2, 7, 5]
    plt.close(above.figure)
    model = clockwork(gaps=(5, 2, 2)).replace("desk", servers=found)
    assert model.run(200).system.mean_wait == 0
    [other] = model.sweep({"desk.servers.shifts.0.n": [9]}, 1, until=9).models.values()
    assert type(other["desk"].servers) is fm.Roster


def test_clock_shifts_must_meet_the_level_on_the_busiest_day():
    week = fm.Counts([4] + [1] * 6, block=1440, repeat=True)
    model = fm.Model(
        fm.Arrivals("door", week) >> fm.Queue("line") >> fm.Process("desk", 900) >> fm.Exit("out"),
        time_unit="min",
        start_time="2026-03-02 00:00",
    )
    shifts = [fm.Shift("00:00", "00:00"), fm.Shift("00:00", "00:00", days="Tue-Sun")]
    given = {"period": timedelta(days=1), "until": timedelta(days=14), "n": 10, "share": 0.9}
    found = roster(model, shifts[:1], within=timedelta(minutes=1), **given)
    assert len(found.table()) == 7
    assert found.table()["on_duty"][0] == 4
    placed = model.replace("desk", servers=found).network["desk"].servers
    assert placed.coverage is found.coverage


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_no_roster_that_passes_on_the_same_seeds_is_cheaper(seed):
    model = answers.call_centre(fm.Rates([0.4, 1, 0.7, 0.3], block=20), 2)
    shifts = [fm.Shift(0, 40), fm.Shift(20, 60), fm.Shift(40, 90), fm.Shift(0, 90, breaks={40: 10})]
    paid, n = [40, 40, 50, 90], 12
    found = roster(model, shifts, "agents", period=20, within=1, share=0.8, n=n, seed=seed)
    ours = sum(shift.n * (shift.end - shift.start) for shift in found.shifts)

    def passes(counts):
        staff = fm.Roster([s.with_fields(n=k) for s, k in zip(shifts, counts, strict=True)])
        met = came = 0
        for number in range(n):
            run = model.replace("agents", servers=staff).run(
                150, seed=(seed + 1) * 10**6 - 1 - number
            )
            table = run.service_level(1, period=20)
            met, came = met + table["met"][:4], came + table["came"][:4]
        return (met / came >= 0.8).all()

    def cost(counts):
        return sum(k * each for k, each in zip(counts, paid, strict=True))

    # More staff never hurt, so it is enough to try the cheaper rosters that nobody can be added to.
    cheaper = (c for c in product(*(range(ours // each + 1) for each in paid)) if cost(c) < ours)
    fullest = [counts for counts in cheaper if cost(counts) + min(paid) >= ours]
    assert len(fullest) > 20
    assert not any(map(passes, fullest))
    by_time = people(found)
    assert passes([by_time.get((shift.start, shift.end), 0) for shift in shifts])


def test_the_table_is_what_replications_with_that_seed_give():
    model = answers.call_centre(fm.Rates([1, 2], block=30), 2)
    found = roster(
        model, [fm.Shift(0, 70)], "agents", period=30, within=1, share=0.8, until=60, n=6
    )
    runs = model.replace("agents", servers=found).replicate(6, until=90, seed=1)
    tables = [runs.rerun(i, trace=False).service_level(1, period=30)[:2] for i in range(6)]
    pooled = sum(t["met"] for t in tables) / sum(t["came"] for t in tables)
    assert list(found.table()["service_level"]) == pytest.approx(list(pooled))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"shifts": []}, "shifts must be a list of Shift"),
        ({"shifts": fm.Shifts({0: 1})}, "shifts must be a list of Shift"),
        ({"shifts": [fm.Shift(60, 30)]}, "find_roster: shift 1 .*not after its start"),
        ({"shifts": [fm.Shift(0, 120)]}, "from 120.*No shift is on duty for some of that time"),
        ({"shifts": [fm.Shift(900, 990)]}, "none of the shifts is on duty before the run ends"),
        ({"shifts": [fm.Shift(t, t + 9) for t in range(501)]}, "501 shifts, and the limit is 500"),
        ({"name": "line"}, 'find_roster: Queue "line" has no servers'),
        ({"share": 80}, "share must be between 0 and 1"),
    ],
)
def test_bad_arguments_are_refused_by_name(changes, message):
    with pytest.raises(fm.ModelError, match=message):
        roster(clockwork(), **changes)
