import pickle

import matplotlib.pyplot as plt
import pytest

import flowmodel as fm
from benchmarks.validation import theory
from flowmodel.examples import emergency_department
from tests.study.models import desk

# Three come at once for 10 minutes each. They wait 10 on average, or 10/3 for two desks.
THREE = desk(fm.At([0, 0, 0]), 10, time_unit="min")


def differences(found):
    return found.table().set_index(["component", "change"])["difference"].to_dict()


def test_each_change_has_the_difference_worked_out_by_hand():
    found = THREE.sensitivity(n=2, change=0.3)
    assert list(found.table()) == ["component", "change", "difference", "low", "high", "served"]
    expected = {
        ("desk", "one more"): 10 / 3 - 10,
        ("door", "demand -30%"): 5 - 10,
        ("desk", "time -30%"): -3,
        ("desk", "time +30%"): 3,
        ("door", "demand +30%"): 15 - 10,
    }
    assert list(differences(found)) == list(expected)
    assert differences(found) == pytest.approx(expected)
    assert found.best == "desk"
    assert "One more server at “desk” helps most" in repr(found)


@pytest.mark.slow
def test_the_differences_are_those_of_queueing_theory():
    model = desk(fm.Every(fm.Exponential(1)), fm.Exponential(0.7))
    table = model.sensitivity(until=2000, warmup=50, seed=1, confidence=0.999, record=False).table()
    today = theory.mmc_wait(1, 1 / 0.7, 1)
    exact = {
        "one more": theory.mmc_wait(1, 1 / 0.7, 2),
        "time -10%": theory.mmc_wait(1, 1 / 0.63, 1),
        "time +10%": theory.mmc_wait(1, 1 / 0.77, 1),
        "demand -10%": theory.mmc_wait(0.9, 1 / 0.7, 1),
        "demand +10%": theory.mmc_wait(1.1, 1 / 0.7, 1),
    }
    assert set(table["change"]) == set(exact)
    for row in table.itertuples():
        assert row.low < exact[row.change] - today < row.high


@pytest.mark.slow
def test_the_emergency_department_needs_a_doctor_more_than_a_place_in_the_lab():
    found = emergency_department.model.sensitivity(n=4, until=3 * 1440, seed=1, record=False)
    assert found.best == "doctors"
    assert differences(found)["doctors", "one more"] < differences(found)["lab", "one more"] < 0


def test_where_nobody_waits_and_many_are_lost_the_goal_is_throughput():
    model = fm.Model(
        fm.Arrivals("calls", fm.Every(1, first=0), when_full="lose")
        >> fm.Process("lines", 3.5)
        >> fm.Exit("out")
    )
    found = model.sensitivity(n=2, until=100)
    assert found.best == "lines"
    assert differences(found)["lines", "one more"] == pytest.approx(0.25, abs=0.011)


def test_a_line_fed_on_demand_is_judged_by_what_it_makes():
    model = fm.Model(
        fm.Arrivals("blanks", fm.OnDemand())
        >> fm.Process("quick", 1)
        >> fm.Queue("buffer", capacity=2)
        >> fm.Process("slow", 4)
        >> fm.Exit("out")
    )
    found = model.sensitivity(n=1, until=200)
    assert found.best == "slow"
    assert differences(found)["buffer", "one more"] == 0
    assert "blanks" not in set(found.table()["component"])


def test_a_goal_may_be_any_figure_a_measure_or_the_service_level():
    level = THREE.sensitivity("service_level", within=5, n=2)
    assert (level.best, level.table()["difference"][0]) == ("desk", pytest.approx(1 / 3))
    last = THREE.sensitivity("end", measures={"end": lambda run: run.end}, n=2)
    assert differences(last)["desk", "one more"] == -10
    assert THREE.replace("desk", cost=1).sensitivity("cost", n=2, until=40).best is None


def test_nothing_is_best_where_nothing_helps():
    found = desk(fm.At([0, 50]), 1).sensitivity(n=2)
    assert found.best is None
    assert "does not clearly improve" in repr(found)


def test_every_kind_of_time_and_limit_is_changed():
    crew = fm.Pool("crew", fm.Shifts({0: 1, 50: 0, 60: 2}), cost=1)
    model = fm.Model(
        fm.Arrivals("in", fm.Every(5), attributes={"kind": fm.Pick({"a": 0.5, "b": 0.5})})
        >> fm.Queue("line", capacity=3, transit=1)
        >> fm.Process(
            "press",
            lambda entity: 2,
            servers=1,
            needs={crew: 1},
            wrap_up=1,
            failures=fm.Failures(30, 2),
            setup=fm.Setup("kind", {("a", "b"): 1, ("b", "a"): 2}),
        )
        >> fm.Conveyor("belt", length=2, speed=1, spacing=1)
        >> fm.Exit("out")
    )
    table = model.sensitivity(n=1, until=100, seed=1).table()
    assert {(row.component, row.change.removesuffix(" -10%")) for row in table.itertuples()} >= {
        *((name, "one more") for name in ("line", "press", "crew")),
        *(("press", f"{what}time") for what in ("", "wrap-up ", "repair ", "setup ")),
        ("line", "transit time"),
        ("belt", "speed"),
        ("in", "demand"),
    }
    # The closed 10 stay closed.
    assert table.set_index("component")["cost"]["crew"] == pytest.approx(90, abs=4)


def test_one_more_on_a_roster_of_many_people_is_one_more_at_a_time():
    people = [fm.Shift(0, 50)] * 3 + [fm.Shift(10, 55), fm.Shift(50, 100, n=2)]
    model = desk(fm.At([0]), 1, fm.Roster(people)).replace("desk", cost=1)
    assert model.sensitivity("cost", n=1, until=100).table()["difference"].max() == 100


def test_the_tornado_has_the_greatest_help_at_the_top():
    found = pickle.loads(pickle.dumps(THREE.sensitivity(n=2, change=0.3)))
    ax = found.plot()
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == ["desk: one more", "door: demand", "desk: time"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([-20 / 3, -5, -3, 5, 3])
    assert "(min)" in ax.get_xlabel()
    plt.close(ax.figure)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"change": 10}, "change must be a share between 0 and 1"),
        ({"goal": ("dsek", "mean_wait")}, "goal: .*dsek"),
        ({"goal": "service_level"}, "Give within="),
        ({"goal": {"minimize": "mean_wait", "at_most": {"lost": 1}}}, "with no limits"),
        ({"n": 0}, "n must be"),
    ],
)
def test_bad_arguments_are_refused_before_any_run(given, message):
    with pytest.raises(fm.ModelError, match=message):
        THREE.sensitivity(measures={"ran": pytest.fail}, **given)


def test_a_list_behind_slots_is_helped_most_by_one_more_slot():
    # All 12 are there at 0. With 2 slots a week they wait 2.5 weeks on average, and with 3, 1.5.
    stops = fm.Queue("list", gate=fm.Slots({0: 2}, cycle=1)) >> fm.Process("clinic", 0.01)
    found = fm.Model(stops >> fm.Exit("out"), initial={"list": 12}).sensitivity(n=2, until=9)
    assert (found.best, found.table()["change"][0]) == ("list", "one more slot")
    assert found.table()["difference"][0] == pytest.approx(-1, abs=0.02)


@pytest.mark.parametrize(
    ("process", "initial", "change"),
    [
        ({"time": fm.Uniform(0, 10)}, {"p": fm.Present([-9.5])}, "time -10%"),
        (
            {"time": 60, "servers": fm.Shifts({0: 1, 60: 0}, cycle=100, in_progress="fit")},
            None,
            "time +10%",
        ),
    ],
)
def test_a_change_with_which_the_model_cannot_run_is_left_out_and_named(process, initial, change):
    stops = fm.Queue("q") >> fm.Process("p", **process) >> fm.Exit("out")
    model = fm.Model(fm.Arrivals("in", fm.At([0, 1])) >> stops, initial=initial)
    found = model.sensitivity(n=2, until=300, seed=1)
    assert "one more" in found.table()["change"].tolist()
    assert change not in found.table()["change"].tolist()
    assert f'Left out, since the model cannot run with them: "p: {change}".' in found.remarks


def test_a_closed_loop_is_judged_by_how_fast_it_goes_round():
    # One truck loads for 2 and is away for 8, so a tenth less away makes a round of 9.2.
    bay, away = fm.Queue("bay"), fm.Process("away", 8, servers=None)
    model = fm.Model(bay >> fm.Process("load", 2) >> away, away >> bay, initial={"bay": 1})
    first = model.sensitivity(n=2, until=2300).table().iloc[0]
    assert (first["component"], first["change"]) == ("away", "time -10%")
    assert first["difference"] == pytest.approx(1 / 9.2 - 1 / 10, abs=5e-4)
