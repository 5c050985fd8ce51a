import pandas as pd
import pytest

import flowmodel as fm

CLOCK = {"start_time": "2026-03-02 00:00", "time_unit": "min"}
BEDS = {"component": "ward", "since": "admitted", **CLOCK}
HEADER = "patient,ward,admitted"


def test_each_component_has_its_own_with_their_attributes(csv):
    rows = "1,medical,2026-02-27 12:00", "2,medical,2026-03-01 18:00", "3,surgical,2026-03-01 00:00"
    assert fm.read_census(csv(HEADER, *rows), **BEDS) == {
        "medical": fm.Present([-3600, -360], attributes={"patient": [1, 2]}),
        "surgical": fm.Present([-1440], attributes={"patient": [3]}),
    }


def test_one_list_has_due_dates_and_time_left(csv):
    path = csv("since,due,left", "2026-03-01,2026-03-03,2", "2026-03-02,2026-03-04,")
    found = fm.read_census(path, into="list", since="since", remaining="left", unit="h", **CLOCK)
    due = {"due": [1440, 2880]}
    assert found == {"list": fm.Present([-1440, 0], attributes=due, remaining=[120, None])}


def test_a_time_of_day_is_the_last_before_time_0(csv):
    path = csv(HEADER, "1,a,07:30", "2,a,22:00")
    assert fm.read_census(path, **BEDS | {"start_time": "08:00"})["a"].since == (-30, -600)


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("1,a,2026-03-02 00:01", {}, "row 2.*is after time 0. Use a later start_time"),
        ("1,a,00:30", {}, "row 2.*is after time 0"),
        ("1,a,30", {"numbers": "day"}, "row 2.*negative number"),
        ("1,,2026-03-01", {}, 'row 2, column "ward": the cell is blank'),
        ("1,a,", {}, 'row 2, column "admitted": the cell is blank'),
        ("1,a,2026-03-01", {"into": "a"}, "Give one of the two"),
    ],
)
def test_a_bad_row_is_refused(csv, row, options, message):
    with pytest.raises(fm.ModelError, match=message):
        fm.read_census(csv(HEADER, row), **BEDS | options)


def log(**options):
    rows = [
        ["P", "triage", 0, 5, 10, "new"],
        ["P", "doctor", 30, 40, 60, "seen"],
        ["Q", "triage", 8, 10, 20, "new"],
        ["R", "triage", 50, None, None, "new"],
    ]
    table = pd.DataFrame(rows, columns=["who", "where", "entered", "started", "left", "state"])
    names = {name: name for name in ("entered", "started", "left")}
    names |= {"entity": "who", "component": "where", "allow_blanks": True, "numbers": "min"}
    return fm.read_observed(table, **names | CLOCK | options)


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        (-1, {}),
        (9, {"triage": (-4,), "triage queue": (-1,)}),
        (10, {"doctor queue": (0,), "triage": (0,)}),
        ("2026-03-02 00:35", {"doctor queue": (-25,)}),
        (55, {"doctor": (-15,), "triage queue": (-5,)}),
        (60, {"triage queue": (-10,)}),
    ],
)
def test_a_log_says_who_was_waiting_and_who_was_being_served(time, expected):
    assert {name: each.since for name, each in log().census_at(time).items()} == expected


def test_a_logs_census_has_the_attributes_of_that_moment():
    assert log().census_at(9)["triage"].attributes == {"who": ("P",), "state": ("new",)}
    assert log().census_at(45)["doctor"].attributes == {"who": ("P",), "state": ("seen",)}


def test_one_who_is_between_stages_at_the_end_waits_for_the_next():
    assert log(until=25).census_at(25)["doctor queue"].since == (-15,)


def test_a_log_with_no_places_or_waits_has_one_place():
    found = log(entity=None, component=None, started=None, attributes=[]).census_at(9)
    assert found == {"service": fm.Present([-9, -1])}


def test_a_log_knows_nothing_after_its_end():
    with pytest.raises(fm.ModelError, match="no later than the log's end"):
        log().census_at(61)


def test_a_logs_census_counts_and_names_the_same_people():
    visits = log()
    counts = visits.census(every=10).set_index("time")["count"]
    assert counts.loc[[0, 10, 20, 50]].tolist() == [1, 2, 1, 2]
    for time, count in counts.items():
        assert sum(each.count for each in visits.census_at(time).values()) == count


def test_holding_says_what_those_in_a_component_hold(csv):
    own, other = fm.Pool("own", 2), fm.Pool("other", 2)
    path = csv("place,since,bed", "stay,-2,own", "stay,-1,other", "stay,-3,own", "door,0,")
    holding = {"stay": fm.By("bed", {"own": {own: 1}, "other": {other: 1}})}
    read = {"component": "place", "since": "since", "numbers": "h", "time_unit": "h"}
    admit = fm.Seize("admit", needs={fm.AnyOf(own, other): 1})
    flow = fm.Queue("door") >> admit >> fm.Process("stay", 9, servers=None) >> fm.Exit("home")
    initial = fm.read_census(path, holding=holding, **read)
    result = fm.Model(fm.Arrivals("later", fm.At([5])) >> flow, initial=initial).run(1)
    assert (result["own"].inside, result["other"].inside, result["other"].entered) == (2, 2, 1)
    with pytest.raises(fm.ModelError, match="holding: each key must be a component's name"):
        fm.read_census(path, holding={own: 1}, **read)
