"""Values that other libraries pass off as numbers, and collections too long to hold."""

import itertools
from datetime import date, datetime, timedelta
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import flowmodel as fm
from flowmodel import limits
from tests.shorthand import through


def run(*stops, **arrivals):
    return through(*stops, **arrivals).run(9, seed=1)


def process(time=1, **options):
    return run(fm.Process("p", time, **options))


def queue(**options):
    return run(fm.Queue("q", **options), fm.Process("p", 1), at=[0, 0, 0])


def desk():
    return through(fm.Process("p", 1))


NUMBERS = {
    "time": process,
    "time from a function": lambda x: process(lambda entity: x),
    "servers": lambda x: process(servers=x),
    "priority": lambda x: process(priority=x, needs={fm.Pool("staff", 1): 1}),
    "needs": lambda x: process(needs={fm.Pool("staff", 1): x}),
    "pool": lambda x: fm.Pool("staff", x),
    "shift's time": lambda x: process(servers=fm.Shifts({x: 1})),
    "shift's level": lambda x: process(servers=fm.Shifts({0: x})),
    "cycle": lambda x: process(servers=fm.Shifts({0: 1}, cycle=x)),
    "uptime": lambda x: process(failures=fm.Failures(x, 1)),
    "repair": lambda x: process(failures=fm.Failures(1, x)),
    "setup": lambda x: process(setup=fm.Setup("kind", x)),
    "Exponential": lambda x: process(fm.Exponential(x)),
    "Uniform": lambda x: process(fm.Uniform(0, x)),
    "Triangular": lambda x: process(fm.Triangular(0, 1, x)),
    "LogNormal": lambda x: process(fm.LogNormal(1, x)),
    "Normal": lambda x: process(fm.Normal(1, 1, x)),
    "Gamma": lambda x: process(fm.Gamma(x, 1)),
    "Erlang": lambda x: process(fm.Erlang(1, x)),
    "Weibull": lambda x: process(fm.Weibull(x, 1)),
    "Empirical": lambda x: process(fm.Empirical([1, x])),
    "InOrder": lambda x: process(fm.InOrder([x])),
    "Pick's key": lambda x: process(fm.Pick({x: 1})),
    "Pick's share": lambda x: process(fm.Pick({1: x})),
    "By": lambda x: process(fm.By("kind", {"a": x})),
    "At": lambda x: run(at=[x]),
    "At's groups": lambda x: run(at=fm.At([0], groups=[x])),
    "At's attributes": lambda x: run(at=fm.At([0], attributes=x)),
    "gap": lambda x: run(at=fm.Every(x)),
    "first": lambda x: run(at=fm.Every(1, first=x)),
    "count": lambda x: run(at=fm.Every(1, count=x)),
    "Counts": lambda x: run(at=fm.Counts([x], 1)),
    "block": lambda x: run(at=fm.Counts([1], x)),
    "Rates": lambda x: run(at=fm.Rates([x], block=1)),
    "per": lambda x: run(at=fm.Rates([1], block=1, per=x)),
    "Arrivals' until": lambda x: run(until=x),
    "group": lambda x: run(group=x),
    "attributes": lambda x: run(attributes=x),
    "Shares": lambda x: run(route=fm.Shares({"out": x})),
    "capacity": lambda x: queue(capacity=x),
    "order": lambda x: queue(order=x),
    "needs as a whole": lambda x: process(needs=x),
    "a component's name": lambda x: desk().run().by_period(1, component=x),
    "observations": lambda x: fm.fit([*range(1, 30), x]),
    "groups": lambda x: fm.Model(fm.Entry("a") >> fm.Exit("b"), groups=x),
    "transit": lambda x: queue(transit=x),
    "patience": lambda x: queue(patience=x),
    "balk": lambda x: queue(balk=x),
    "at": lambda x: fm.Queue("q", at=(x, 0)),
    "size": lambda x: fm.Batch("b", size=x),
    "timeout": lambda x: run(fm.Batch("b", size=2, timeout=x)),
    "speed": lambda x: fm.Path("path", length=1, speed=x),
    "spacing": lambda x: fm.Path("path", length=1, speed=1, spacing=x),
    "length": lambda x: fm.Conveyor("belt", length=x, speed=1, spacing=1),
    "until": lambda x: desk().run(x),
    "warmup": lambda x: desk().run(9, warmup=x),
    "draws": lambda x: desk().run(draws={"p.time": [x]}),
    "advance": lambda x: desk().start().advance(x, print),
    "jump": lambda x: desk().start().jump(x, print),
    "n": lambda x: desk().replicate(x),
    "jobs": lambda x: desk().replicate(2, jobs=x),
    "confidence": lambda x: desk().replicate(2, confidence=x),
    "period": lambda x: desk().run().by_period(x),
    "percentile": lambda x: desk().run().percentile(x),
    "within": lambda x: desk().run().share_within(x),
    "start_time": lambda x: fm.Model(fm.Entry("a") >> fm.Exit("b"), time_unit="s", start_time=x),
}
NO_NUMBERS = {
    "10**400": 10**400,
    "-10**5000": -(10**5000),
    "a vast fraction": Fraction(10**400, 3),
    "NA": pd.NA,
    "NaT": pd.NaT,
    # These models have no time_unit.
    "NumPy's timedelta": np.timedelta64(1, "ns"),
    "pandas' timedelta": pd.Timedelta(1),
}


@pytest.mark.parametrize("place", NUMBERS)
def test_what_is_no_number_gets_a_model_error_wherever_a_number_goes(place):
    for value in NO_NUMBERS.values():
        with pytest.raises(fm.ModelError):
            NUMBERS[place](value)


MINUTES = pd.Series(pd.to_timedelta([3.5, 2], unit="min")).astype("timedelta64[ns]")
MOMENTS = pd.Series(pd.to_datetime(["2026-03-02 08:00"])).astype("datetime64[ns]")


@pytest.mark.parametrize(
    "given",
    [MINUTES, MINUTES.values, list(MINUTES.values), MINUTES.array, [timedelta(minutes=3.5)]],
    ids=["column", "array", "NumPy scalars", "pandas array", "standard library"],
)
@pytest.mark.parametrize("kind", [fm.Empirical, fm.InOrder])
def test_timedeltas_with_no_time_unit_are_refused_by_name(kind, given):
    with pytest.raises(fm.ModelError, match=r'Process "p".*(210|03:30).*time_unit'):
        process(kind(given))


def test_a_sweep_over_timedeltas_with_no_time_unit_is_refused():
    with pytest.raises(fm.ModelError, match=r"timedelta.*time_unit"):
        desk().sweep({"p.time": MINUTES.values}, 2)


def test_timedeltas_and_dates_are_converted_by_the_models_clock():
    arrivals, stay = fm.Arrivals("in", fm.At(MOMENTS.values)), fm.Process("p", fm.InOrder(MINUTES))
    model = fm.Model(arrivals >> stay >> fm.Exit("out"), time_unit="min", start_time="2026-03-02")
    result = model.run()
    assert (result.system.mean_residence, result.end) == (3.5, 483.5)


def test_an_array_of_no_dimensions_is_a_number():
    assert process(lambda entity: np.where(entity.id, 2.5, 0)).system.mean_residence == 2.5
    result = through(fm.Process("p", np.array(2), servers=np.array(1))).run(np.array(9.0))
    assert (result.system.mean_residence, result.end) == (2, 9)
    for value in (np.array(True), np.array("2"), np.array([2.0]), np.ma.masked):
        with pytest.raises(fm.ModelError, match="finite number"):
            process(lambda entity, value=value: value)


@pytest.mark.parametrize(
    "given",
    [MOMENTS, MOMENTS.values, list(MOMENTS.values), [datetime(2026, 3, 2)], [date(2026, 3, 2)]],
    ids=["column", "array", "NumPy scalars", "datetime", "date"],
)
def test_dates_with_no_start_time_are_refused_by_name(given):
    with pytest.raises(fm.ModelError, match=r'Arrivals "in".*2026.*start_time'):
        run(at=given)


def test_numpy_times_stay_times_as_attributes():
    pattern = fm.At([0], attributes={"due": MOMENTS.values, "takes": MINUTES.values[:1]})
    assert pattern.attributes == {
        "due": (datetime(2026, 3, 2, 8),),
        "takes": (timedelta(seconds=210),),
    }


LISTS = {
    "At: times": fm.At,
    "At: groups": lambda given: fm.At([0], groups=given),
    "At: attributes": lambda given: fm.At([0], attributes={"kind": given}),
    "Empirical: observations": fm.Empirical,
    "InOrder: values": fm.InOrder,
    "Counts: counts": lambda given: fm.Counts(given, 1),
    "Counts: block": lambda given: fm.Counts([1], given),
    "Rates: rates": lambda given: fm.Rates(given, block=1),
    'Process "p": time': lambda given: fm.Process("p", given),
    "fit: observations": fm.fit,
    'sweep: "p.time"': lambda given: desk().sweep({"p.time": given}, 2),
    'draws: "p.time"': lambda given: desk().run(draws={"p.time": given}),
}


@pytest.mark.parametrize("place", LISTS)
def test_a_list_that_shows_it_is_too_long_is_refused_unread(place):
    for given in (range(10**9), range(10**30), np.broadcast_to(0.5, 10**10)):
        with pytest.raises(fm.ModelError, match=f"{place} has more than 10,000,000 values"):
            LISTS[place](given)


@pytest.mark.parametrize("place", LISTS)
def test_an_endless_generator_is_read_only_up_to_the_limit(place, monkeypatch):
    monkeypatch.setattr(limits, "VALUES", 1000)
    counter = itertools.count()
    with pytest.raises(fm.ModelError, match=f"{place} has more than 1,000 values"):
        LISTS[place](counter)
    assert next(counter) == 1001
    assert len(fm.At(iter(range(1000))).times) == 1000


def test_what_a_generators_items_hold_counts_too(monkeypatch):
    monkeypatch.setattr(limits, "VALUES", 1000)
    with pytest.raises(fm.ModelError, match="more than 1,000 values"):
        fm.InOrder([0] * 9 for _ in range(101))
