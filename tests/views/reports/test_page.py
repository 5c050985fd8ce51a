import re
import statistics

import matplotlib
import matplotlib.pyplot as plt
import pytest

import flowmodel as fm
from flowmodel.examples import border_crossing
from tests.shorthand import through
from tests.views.reports.reading import pictures, words


def desk(time=2, at=(0, 1, 2), **options):
    return through(fm.Queue("line"), fm.Process("desk", time, **options), at=at)


def test_a_run_has_its_figures_inputs_seed_and_version(report):
    page = report(desk().run(seed=7), title="Front desk")
    assert "<title>Front desk</title>" in page
    for expected in (
        "Most of the waiting is for “desk”",
        "Share served within 1 time unit (%) 66.7",
        "Mean wait (time units) 1 Mean time in the system (time units) 3",
        "Work in “desk” 2 Waiting in “line” for “desk” 1 In all 3",
        "Finished 3 Unfinished at the end 0",
        "desk (Process) time: 2 servers: 1 goes to: out",
        "Seed 7",
        f"flowmodel {fm.__version__}",
        "no confidence intervals",
        "model.replicate(",
    ):
        assert expected in words(page)


@pytest.mark.slow
def test_a_run_has_its_plots_and_its_diagram(drawn):
    first, *plots, diagram = pictures(drawn(desk().run()))
    assert len(plots) == 7
    assert "Served within 1 time unit" in first
    assert {"in", "line", "desk", "out"} <= set(diagram.split())


def test_replications_have_students_intervals(report):
    model = desk(fm.Exponential(mean=30))
    runs = model.replicate(5, seed=1)
    waits = [model.run(seed=seed).system.mean_wait for seed in runs.seeds]
    half_width = 2.776 * statistics.stdev(waits) / 5**0.5  # From a table of t, for 4 degrees.
    shown = re.search(r"Mean wait \(time units\) (\S+) ± (\S+)", words(report(runs)))
    expected = statistics.mean(waits), half_width
    assert tuple(map(float, shown.groups())) == pytest.approx(expected, abs=0.5)


def test_one_replication_says_that_it_has_no_intervals(report):
    text = words(report(fm.compare({"a": desk(), "b": desk(1)}, 1)))
    assert "no confidence intervals" in text
    assert "±" not in text


def test_a_comparison_says_what_differs_and_by_how_much(report):
    text = words(report(fm.compare({"one": desk(), "three": desk(servers=3), "same": desk()}, 2)))
    assert text.startswith("Simulation report Choose “three” It has the lowest waiting")
    assert "Share served within 1 time unit (points) +33.3 * 0" in text
    assert "In the scenario three desk servers 1 3 In “one”" in text


def test_a_difference_deep_in_a_long_list_is_not_missed(report):
    plans = {"a": desk(at=[*range(50), 60, 70]), "b": desk(at=[*range(48), 48.5, 48.5, 60, 70])}
    text = words(report(fm.compare(plans, 1, record=False)))
    assert re.search(r"b in pattern .* \(not the same\)", text)


def test_a_plan_that_sheds_its_work_does_not_pass_for_the_better(report):
    plans = {
        "keeps up": desk(0.9, fm.Every(1)),
        "sheds": through(fm.Process("desk", 3), at=fm.Every(1), when_full="lose"),
    }
    text = words(report(fm.compare(plans, 3, until=300, seed=1, record=False)))
    assert "Keep “keeps up”" in text
    assert "With “sheds”, work comes faster than it is done" in text
    assert "Lost +199" in text


@pytest.mark.parametrize("record", [True, False])
@pytest.mark.parametrize("to", [None, fm.Exit("hung up")])
def test_those_who_gave_up_are_not_shown_as_finished(report, record, to):
    model = through(fm.Queue("q", patience=2, renege_to=to), fm.Process("a", 10), at=range(4))
    for subject in (model.run(record=record), model.replicate(2, record=record)):
        text = words(report(subject, within=3 if record else None))
        assert "Finished 1 Lost or gave up 3" in text
        assert ("Key figures Share served within 3 time units (%) 25 " in text) == record


def test_one_who_gave_up_twice_counts_once(report):
    again = fm.Queue("again", patience=1, renege_to=fm.Exit("gone"))
    first, desk = fm.Queue("q", patience=1, renege_to=again), fm.Process("a", 10)
    chain = fm.Arrivals("in", fm.At([0, 0])) >> first >> desk >> fm.Exit("out")
    assert "Finished 1 Lost or gave up 1" in words(report(fm.Model(chain, again >> desk).run()))


def test_a_wait_that_delays_nobody_is_neither_waiting_nor_work(report):
    # The second sample waits 1 for the lab, but the scans of 5 decide when each patient goes on.
    tests = [fm.Queue("samples") >> fm.Process("lab", 1), fm.Process("scan", 5, servers=2)]
    text = words(report(through(fm.Split("tests"), tests, fm.Join("both"), at=[0, 0]).run()))
    assert "Nothing waits" in text
    assert "Time (time units) Work in “scan” 5 Work in “lab” 1 The mean" in text


def test_no_python_tuple_shows(report):
    model = through(fm.Process("a", 1), attributes={"size": lambda entity: (1, 2), "b": "x"})
    text = words(report(model.replicate(2, by=["size", ("size", "b")])))
    assert "[1, 2], x" in text
    assert "(1, 2)" not in text


def test_a_large_sweep_has_a_finding_for_each_point(report):
    sweep = desk(4.5, fm.Every(1)).sweep({"desk.servers": range(1, 9)}, 2, until=200)
    text = words(report(sweep))
    assert text.count("Work comes faster than “desk” can deal with it") == 4
    assert text.count("Nothing waits") == 4
    assert "desk.servers" not in text


def test_a_sweep_over_demand_alone_advises_nothing(report):
    text = words(report(desk().sweep({"in.group": [1, 2]}, 2, record=False)))
    assert text.startswith("Simulation report These scenarios are not a choice")
    assert "The choice is" not in text


def test_schedules_show_clock_times(report):
    text = words(report(border_crossing.model.run(until=60, seed=1, record=False)))
    assert "2026-03-02 06:00 to 07:00" in text
    assert " 08:00 to 09:00 140" in text
    assert "17:00 to 06:00 2 Repeats every day" in text


def test_without_records_the_page_says_what_is_missing(report):
    for subject in (desk().run(record=False), desk().replicate(2, record=False)):
        text = words(report(subject))
        assert "Most of the waiting is for “desk”" in text
        assert "need record=True" in text


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_an_empty_run_gives_a_page_with_no_nan(drawn):
    late = desk(at=[9])
    empty = [late.run(until=5), late.start().result(), late.run(warmup=99)]
    empty += [late.replicate(2, until=5), late.replicate(2, warmup=99)]
    for subject in [*empty, fm.compare({"late": late, "early": desk()}, 2, until=5)]:
        text = words(drawn(subject))
        assert "Nothing was measured" in text
        assert "nan" not in text


@pytest.mark.slow
def test_a_model_too_large_to_draw_says_what_is_left_out(drawn):
    model = through(*(fm.Process(f"s{n}", 1) for n in range(600)))
    text = words(drawn(model.run(record=False)))
    assert "There is no diagram" in text
    assert "403 more rows are left out" in text


def test_schedules_and_diagrams_that_are_left_out_are_counted(report):
    rotas = (fm.Process(f"s{n}", 1, servers=fm.Shifts({0: 1, 9: 2})) for n in range(26))
    assert "Schedules left out here: 2." in words(report(through(*rotas).run(record=False)))
    plans = {f"plan {n}": through(fm.Process(f"s{n}", 1)) for n in range(7)}
    assert "Diagrams left out here: 1." in words(report(fm.compare(plans, 1, record=False)))


def test_a_schedule_keeps_the_capitals_of_the_unit(report):
    source = fm.Arrivals("in", fm.Rates([3], per=2, block=5))
    model = fm.Model(source >> fm.Exit("out"), time_unit="Takt")
    assert "Mean arrivals per 2 Takt" in words(report(model.run(seed=1, record=False)))


@pytest.mark.slow
def test_the_same_run_gives_the_same_page_whatever_the_style(drawn):
    plain = drawn(desk().run(seed=1, record=False))
    with matplotlib.rc_context({"axes.facecolor": "black"}):
        assert drawn(desk().run(seed=1, record=False)) == plain
        assert matplotlib.rcParams["axes.facecolor"] == "black"
    assert plt.get_fignums() == []


def test_a_bad_path_or_title_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(fm.ModelError, match=r"ends in \.html; got .*report\.pdf"):
        desk().run().report(tmp_path / "report.pdf")
    with pytest.raises(fm.ModelError, match="title must be text"):
        desk().run().report(tmp_path / "report.html", title=3)
    assert not list(tmp_path.iterdir())
