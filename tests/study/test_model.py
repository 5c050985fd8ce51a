import base64
import math
import re
from datetime import timedelta

import pytest

import flowmodel as fm
from flowmodel import limits
from tests.shorthand import through

A, Q, R, P, X = (
    fm.Arrivals("a", fm.At([1])),
    fm.Queue("q"),
    fm.Queue("r"),
    fm.Process("p", 1),
    fm.Exit("x"),
)
PATH = fm.Path("w", length=1, speed=1)


def links(*chains):
    return " ".join(sender + receiver for sender, receiver in fm.Model(*chains).links)


def test_lists_fan_out_and_in_and_keep_the_order_written():
    assert links(A >> [PATH >> Q, R] >> P >> X) == "aw wq ar qp rp px"


def test_a_branch_that_ends_in_an_exit_links_no_further():
    assert links(A >> [fm.Exit("y"), Q] >> X) == "ay aq qx"


def test_between_two_lists_every_end_links_to_every_start():
    assert set(links(A >> [Q, R] >> [P >> X, X]).split()) == {
        "aq",
        "ar",
        "qp",
        "rp",
        "px",
        "qx",
        "rx",
    }


def test_a_list_may_come_first_and_a_repeated_link_counts_once():
    assert links([A, fm.Entry("e")] >> Q, A >> Q >> X) == "aq eq qx"


def test_components_and_models_cannot_be_changed():
    model = fm.Model(A >> P >> X)
    with pytest.raises(AttributeError):
        P.servers = 2
    with pytest.raises(AttributeError):
        model.time_unit = "h"
    assert (model.replace("p", servers=3)["p"].servers, model["p"].servers) == (3, 1)


def test_printing_shows_each_fork_with_its_route():
    assert '>> "q", "r" by RoundRobin()' in str(fm.Model(A >> [Q, R] >> X))


def arrivals(pattern, **settings):
    return fm.Arrivals("a", pattern, **settings)


def forked(route):
    return fm.Model(A >> fm.Queue("q", route=route) >> [P, R] >> X)


REFUSED = [
    (lambda: fm.Model(A >> Q), 'Queue "q" is a dead end.*Exit'),
    (lambda: fm.Model(A >> [X, Q >> P >> Q]), '"p" is in a dead end'),
    (lambda: fm.Model(A >> X, Q >> X), 'Queue "q" is unreachable'),
    (lambda: fm.Model(A >> Q >> fm.Queue("q") >> X), 'Queue "q": the name is repeated'),
    (lambda: fm.Model(A >> fm.Exit("system")), 'Exit "system".*another'),
    (lambda: fm.Model(A >> Q >> [A, X]), 'Arrivals "a".*"q" links into it'),
    (lambda: fm.Model(A >> X >> Q >> X), 'Exit "x".*links out to "q"'),
    (lambda: fm.Model(A >> [Q, R] >> PATH >> X), 'Path "w" can have one input'),
    (lambda: fm.Model(A >> PATH >> [Q, R] >> X), 'Path "w" can have one output'),
    (lambda: fm.Model(), "empty"),
    (lambda: A >> "x", "a component, a chain"),
    (lambda: fm.Model(A >> X, groups={"g": ["q"]}), "Group \"g\".*got 'q'"),
    (lambda: fm.Model(A >> X, start_time="2026-03-02"), "time_unit must be"),
    (lambda: fm.Model(A >> X, time_unit="min", start_time="02/03/2026"), "start_time must be"),
    (lambda: forked(fm.Shares([0.5, 0.4])), 'Queue "q".*sum to 0.9'),
    (lambda: forked(fm.Shares([1.5, -0.5])), 'Queue "q".*got -0.5'),
    (lambda: forked(fm.Shares([1])), 'Queue "q".*one share for each link'),
    (lambda: forked(fm.Shares({"p": 1})), 'Queue "q".*one share for each link'),
    (lambda: forked(fm.Shares({"p": 0.5, "z": 0.5})), "Queue \"q\".*'z' is not a link"),
    (lambda: forked(fm.Shares([[1, 0], [0, 1]])), 'Queue "q".*2 rows for 0 blocks'),
    (lambda: forked(fm.Shortest(also={"p": ["z"]})), "Queue \"q\".*got 'z'"),
    (lambda: forked("p"), 'Queue "q": route must be a route'),
    (lambda: fm.Process("p", -1), 'Process "p": time.*got -1'),
    (lambda: fm.Process("p", math.nan), 'Process "p": time.*got nan'),
    (lambda: fm.Process("p", "5"), "Process \"p\": time.*got '5'"),
    (lambda: fm.Process("p", fm.Exponential), 'Process "p": time.*needs arguments'),
    (lambda: fm.Process("p", fm.Exponential(-2)), 'Process "p".*mean.*got -2'),
    (lambda: fm.Process("p", fm.Triangular(5, 20, 15)), 'Process "p".*low <= mode <= high'),
    (lambda: fm.Process("p", fm.Empirical([])), 'Process "p".*at least one'),
    (lambda: fm.Process("p", fm.InOrder([1, math.nan])), 'Process "p".*got nan'),
    (lambda: fm.Process("p", 1, servers=0), 'Process "p": servers.*None for unlimited; got 0'),
    (lambda: fm.Process("p", 1, servers=1.5), 'Process "p": servers.*got 1.5'),
    (lambda: fm.Process("p", 1, pull="newest"), 'Process "p": pull.*"oldest", "first"'),
    (lambda: fm.Queue("q", capacity=True), 'Queue "q": capacity.*got True'),
    (lambda: fm.Queue("q", transit=fm.Exponential(1)), 'Queue "q": transit'),
    (lambda: fm.Queue(""), "name must be text"),
    (lambda: fm.Path("w", speed=0, length=1), 'Path "w": speed'),
    (lambda: fm.Path("w", speed=1, start=(0, 0)), 'Path "w".*either length.*got start'),
    (lambda: fm.Entry("e", when_full="drop"), 'Entry "e": when_full'),
    (lambda: arrivals(5), 'Arrivals "a": pattern must be Every'),
    (lambda: arrivals(fm.At([1, -1])), 'Arrivals "a".*got -1'),
    (lambda: arrivals(fm.Counts([1.5], block=1)), 'Arrivals "a".*got 1.5'),
    (lambda: arrivals(fm.Counts([1, 2], block=[1])), 'Arrivals "a".*each of the 2 blocks'),
    (lambda: arrivals(fm.Counts([10**12], block=1)), 'Arrivals "a".*at most 5,000,000'),
    (lambda: arrivals(fm.Rates([1e12], block=1)), 'Arrivals "a".*limit is 5,000,000'),
    (lambda: arrivals(fm.Every(0, count=10**12)), 'Arrivals "a".*count must be at most'),
    (lambda: arrivals(fm.Every(0)), 'Arrivals "a".*gap of 0.*count='),
    (lambda: arrivals(fm.Every(fm.Uniform(0, 0))), 'Arrivals "a".*gap of 0'),
    (lambda: fm.Model(arrivals(fm.Every(1)) >> X).run(), 'Arrivals "a" is endless.*until='),
    (lambda: fm.Model(fm.Entry("e") >> X).run(5), "no Arrivals.*put"),
    (lambda: through().run(-1), "until.*got -1"),
    (lambda: through().run(math.nan), "until.*got nan"),
    (lambda: through().run(5, warmup=5), "warmup must be less than until"),
    (lambda: through().run(seed=-1), "seed.*got -1"),
    (lambda: through().run(draws={"in.tme": []}), 'no stream "in.tme".*"in.time"'),
    (lambda: through().run(draws={"in.time": [2]}), "from 0 to 1; got 2"),
    (lambda: through(P).replace("p", server=2), 'cannot change "server".*"servers"'),
    (lambda: through(P).replace("p", servers=0), 'Process "p": servers'),
    (lambda: through(P).replace("z", servers=1), 'no "z" here.*"p"'),
]


@pytest.mark.parametrize(("build", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_bad_model_is_refused_by_name_before_it_runs(build, message):
    with pytest.raises(fm.ModelError, match=message):
        build()


def test_too_many_components_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "COMPONENTS", 3)
    with pytest.raises(fm.ModelError, match="4 components, and the limit is 3"):
        through(Q, R)


def test_printing_sums_up_a_long_list():
    printed = str(through(fm.Process("p", fm.Empirical(range(366)))))
    assert "Empirical(observations=[0, 1, 2, ... 366 in all])" in printed


def test_a_copy_keeps_its_starting_state_and_due_times():
    model = fm.Model(
        fm.Arrivals("in", fm.At([0]))
        >> fm.Queue("list")
        >> fm.Process("clinic", 1)
        >> fm.Exit("home"),
        initial={"list": fm.Present([-3, -2], attributes={"by": [1, 5]})},
        due="by",
    )
    copy = model.replace("clinic", servers=2).network
    assert (copy.initial, copy.due) == (model.network.initial, "by")
    assert list(copy.initial["list"].since) == [-3, -2]


def test_the_ends_of_a_run_may_be_clock_times():
    model = fm.Model(
        fm.Arrivals("in", fm.Every(60, first=0)) >> fm.Exit("out"),
        time_unit="min",
        start_time="2026-03-02 08:00",
    )
    window = {"until": "12:00", "warmup": timedelta(hours=1)}
    assert model.run(**window).system.entered == 3
    assert model.replicate(1, **window).interval("system", "entered").mean == 3
    assert fm.compare({"a": model, "b": model}, 1, **window).until == 240


def test_a_notebook_shows_the_diagram_and_names_stay_text():
    model = fm.Model(fm.Arrivals("<b>in", fm.At([0])) >> fm.Exit("out"))
    page = model._repr_html_()
    drawn = base64.b64decode(re.search(r'src="data:image/svg\+xml;base64,([^"]+)', page)[1])
    assert b"&lt;b&gt;in" in drawn
    assert "&lt;b&gt;in" in page
    assert "<b>" not in page
