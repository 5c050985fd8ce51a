"""Figures of machines, staff and due dates, worked out on paper."""

import math

import pytest

import flowmodel as fm
from tests.shorthand import through
from tests.views.plots.reading import bars, legend


def model(*chain, **options):
    linked = chain[0]
    for stop in chain[1:]:
        linked >>= stop
    return fm.Model(linked >> fm.Exit("out"), **options)


def desks(**more):
    """The first serves from 0 to 4 and from 4 to 6, and the second from 1 to 9."""
    desk = fm.Process("desk", fm.InOrder([4, 8, 2]), servers=2, **more)
    kinds = {"kind": fm.InOrder(["a", "b", "b"])}
    return through(fm.Queue("line"), desk, at=[0, 1, 2], attributes=kinds)


def lathe(job="resume"):
    """Jobs of 10 without end. It jams from 15 to 19, and maintenance falls due at 40."""
    jam = fm.Failures(fm.InOrder([15, 999]), 4, name="jam", job=job)
    machine = fm.Process("lathe", 10, failures=[jam], maintenance=fm.Maintenance(every=40, time=5))
    return through(fm.Queue("line"), machine, at=[0] * 9)


def agent(**more):
    """On duty from 0 to 60, with a call from 15 to 25 that puts off a break of 10 at 20."""
    roster = fm.Roster([fm.Shift(0, 60, breaks={20: 10})])
    if more:
        return through(fm.Process("talk", 10, needs={fm.Pool("agent", roster, cost=2): 1}), at=[15])
    return through(fm.Process("agent", 10, servers=roster, cost=2), at=[15])


@pytest.mark.parametrize("more", [{}, {"failures": fm.Failures(99, 1)}], ids=["plain", "failing"])
def test_visits_and_figures_by_server(more):
    result = desks(**more).run(10)
    visits = result.visits()
    assert visits.query("component == 'desk'")["server"].tolist() == [1, 2, 1]
    assert visits.query("component != 'desk'")["server"].isna().all()
    table = result.summary(by="server")[
        ["left", "mean_residence", "utilization", "idle", "on_duty"]
    ]
    assert table.index.tolist() == [("desk", 1), ("desk", 2)]
    assert table.values.ravel().tolist() == pytest.approx([2, 3, 0.6, 0.4, 10, 1, 8, 0.8, 0.2, 10])
    both = result.summary(by=["kind", "server"]).loc["desk", "left"].to_dict()
    assert both == {("a", 1): 1, ("a", 2): 0, ("b", 1): 1, ("b", 2): 1}
    runs = desks(**more).replicate(2, until=10, by="server")
    assert runs.summary("server").loc["desk", 2, "utilization"]["mean"] == pytest.approx(0.8)
    for source in (result, runs):
        with pytest.raises(fm.ModelError, match=r'for a Process with servers.*Name one of "desk"'):
            source.by_period(5, "line", by="server")


def test_a_server_is_reserved_while_its_entity_walks_up():
    walk = fm.Path("walk", length=3, speed=1)
    result = through(fm.Queue("line"), walk, fm.Process("desk", 1, servers=2), at=[0, 1]).run(10)
    assert result.summary(by="server")["reserved"].tolist() == [0.3, 0.3]
    assert gantt(result.plot_gantt())["reserved"] == [(0, 0, 3), (1, 1, 4)]


def test_an_attribute_named_server_goes_first():
    result = through(fm.Process("desk", 1), attributes={"server": "Ann"}).run()
    assert result.summary(by="server").loc["system", "left"].to_dict() == {"Ann": 1}


def test_utilization_by_period():
    table = desks().run(10).by_period(5, "desk")
    assert table[["utilization", "on_duty"]].values.tolist() == [[0.9, 10], [0.5, 10]]
    assert "utilization" not in desks().run(10).by_period(5, "line")


@pytest.mark.parametrize("more", [{}, {"pool": True}], ids=["servers", "pool"])
def test_a_break_is_paid_and_is_not_time_on_duty(more):
    result, runs = agent(**more).run(90), agent(**more).replicate(2, until=90)
    own = result["agent"]
    assert (own.on_duty, own.breaks, own.overtime, own.utilization) == (50, 10, 0, 0.2)
    assert own.cost == result.system.cost == runs.interval("system", "cost").mean == 120
    table, means = result.by_period(30, "agent"), runs.by_period(30, "agent").set_index("figure")
    for figure, expected in {"on_duty": [25, 25, 0], "utilization": [0.4, 0, math.nan]}.items():
        assert table[figure].tolist() == pytest.approx(expected, nan_ok=True)
        assert means.loc[figure, "mean"].tolist() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("record", [True, False])
def test_downtime_by_mode_and_oee(record):
    result, runs = lathe().run(59.5, record=record), lathe().replicate(2, until=59.5, record=record)
    assert result.downtime().loc["lathe"].T.to_dict("list") == {
        "jam": [1, 4],
        "maintenance": [1, 5],
    }
    assert runs.downtime().loc["lathe", "mean"].loc["jam"].to_dict() == {"count": 1, "time": 4}
    assert result["lathe"].oee == runs.interval("lathe", "oee").mean == pytest.approx(50.5 / 59.5)


def test_time_on_a_scrapped_job_is_utilization_and_not_oee():
    own = lathe("scrap").run(39)["lathe"]
    assert (own.utilization, own.oee, own.lost) == pytest.approx((35 / 39, 30 / 39, 1))
    assert desks().run(10)["desk"].oee == 0.7


def test_the_printouts_and_the_plot_show_oee_where_it_is_not_utilization():
    tended = through(fm.Process("lathe", 5, load=2, unload=1, operator={fm.Pool("crew", 1): 1}))
    assert "50.0%" in str(tended.run(10)) and "oee" in str(tended.replicate(2, until=10))
    shares = {name: each[0] for name, each in bars(tended.run(10).plot_utilization()).items()}
    assert shares == pytest.approx({"serving (OEE)": 0.5, "loading or scrap": 0.3, "idle": 0.2})
    assert "oee" not in str(desks().run())


def test_a_comparison_of_many_stations_prints_those_that_differ():
    line = through(*(fm.Process(f"m{number}", 1) for number in range(5)))
    shown = str(fm.compare({"a": line, "b": line.replace("m3", time=2)}, 2, until=10))
    assert "m3" in shown and "m2" not in shown


def test_mean_load():
    oven = through(fm.Queue("line"), fm.Process("oven", 10, batch=(1, 8)), at=[0, 1, 2, 3])
    assert oven.run()["oven"].mean_load == oven.replicate(2).interval("oven", "mean_load").mean == 2
    assert "load" in str(oven.run()) and math.isnan(desks().run()["desk"].mean_load)


def orders():
    """They leave at 10, 20, 30 and 40."""
    given = {"due": [10, 17, 12, 99], "kind": list("aabb")}
    door = fm.Arrivals("in", fm.At([0] * 4, attributes=given))
    return model(door, fm.Queue("line"), fm.Process("mill", 10), due="due")


def test_one_who_is_unfinished_and_overdue_is_late():
    def due(figures):
        return figures.on_time, figures.mean_tardiness, figures.max_tardiness

    assert due(orders().run().system) == (0.5, 21 / 4, 18)
    assert due(orders().run(24).system) == (1 / 3, 5, 12)
    assert due(orders().replicate(2, until=24).means["system"]) == (1 / 3, 5, 12)
    assert orders().run().summary("kind").loc["system", "mean_tardiness"].tolist() == [1.5, 9]
    assert "on time 50.0%" in str(orders().run())
    assert due(orders().run(24, record=False).system) == (1 / 3, 5, 12)


def test_a_lost_order_is_not_on_time():
    door = fm.Arrivals("in", fm.At([0, 0]), attributes={"due": 99})
    result = model(door, fm.Queue("line", patience=1), fm.Process("mill", 10), due="due").run()
    assert (result.system.on_time, result.system.mean_tardiness) == (0.5, 0)


def waiting_list(present):
    return model(fm.Queue("list"), fm.Process("op", 1), initial={"list": present})


def test_those_there_at_the_start_bring_their_earlier_time():
    listed = waiting_list(fm.Present([-30, -20, -10]))
    result, runs = listed.run(), listed.replicate(2)
    assert (result.system.inside_at_start, result.system.entered) == (3, 0)
    assert result.system.mean_wait == result["list"].mean_wait == 21
    assert result.system.mean_count == 2
    for name in ("system", "list"):
        assert result.service_level(25, name) == runs.service_level(25, name).mean == 2 / 3
    assert result.census("list", every=1).values[0].tolist() == [0, 2, 15, 20]
    assert result.service_level(25, period=5)["came"].tolist() == [3]


@pytest.mark.parametrize("record", [True, False])
def test_a_count_at_the_start_is_inside_and_has_not_entered(record):
    result = waiting_list(3).run(record=record)
    counts = [(result[n].inside_at_start, result[n].entered) for n in ("system", "list", "op")]
    assert counts == [(3, 0), (3, 0), (0, 3)]
    if record:
        assert result.by_period(5)["entered"].tolist() == [0]
        assert result.entities()["created"].tolist() == [0, 0, 0]
        assert result.summary(by="server").loc["op", 1]["entered"] == 3


def gantt(ax):
    """By label in the legend: the row, start and end of each bar."""
    found = {}
    for drawn in ax.collections:
        label = "job" if drawn.get_label().startswith(("_", "job")) else drawn.get_label()
        for corners in (path.vertices[:4] for path in drawn.get_paths()):
            bar = round(corners[:, 1].mean()), corners[0, 0], corners[2, 0]
            found.setdefault(label, []).append(bar)
    return {label: sorted(each) for label, each in found.items()}


def test_the_gantt_chart_has_a_row_for_each_server():
    ax = desks().run(10).plot_gantt()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["desk 1", "desk 2"]
    assert gantt(ax) == {"job": [(0, 0, 4), (0, 4, 6), (1, 1, 9)]}
    ax = desks().run(10).plot_gantt("desk", by="kind", start=3, end=8)
    assert gantt(ax) == {"a": [(0, 3, 4)], "b": [(0, 4, 6), (1, 3, 8)]} and legend(ax) == ["a", "b"]


def test_the_gantt_chart_shows_downtime_setups_breaks_and_time_off():
    assert gantt(lathe().run(50).plot_gantt())["down"] == [(0, 15, 19), (0, 44, 49)]
    setups = gantt(desks(setup=fm.Setup("kind", 1)).run(12).plot_gantt())["setup"]
    assert setups == [(0, 4, 5)]
    shown = gantt(agent(pool=True).run(90).plot_gantt())
    assert shown == {"off duty": [(0, 60, 90)], "job": [(0, 15, 25)], "break": [(0, 25, 35)]}


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: desks().run().plot_gantt("line"), 'must be one of "desk"'),
        (lambda: desks().run().plot_gantt(start=50), "nothing to show"),
        (lambda: desks().run(record=False).plot_gantt(), "record=True"),
        (lambda: through(fm.Queue("line")).run(5).plot_gantt(), "needs a Process"),
        (lambda: through(fm.Process("desk", 1, servers=300)).run().plot_gantt(), "at most 200"),
    ],
)
def test_a_gantt_chart_that_cannot_be_drawn_is_refused(ask, message):
    with pytest.raises(fm.ModelError, match=message):
        ask()
