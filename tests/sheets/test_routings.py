import pytest

import flowmodel as fm

NAMES = {"attribute": "Part", "step": "step", "station": "station", "time": "minutes"}
HEADER = "part,step,station,minutes"


def read(path, **options):
    return fm.read_routing(path, **NAMES | {"unit": "min", "time_unit": "min"} | options)


@pytest.mark.parametrize("steps", [(10, 30, 20), (9, 100, 10), ("OP9", "OP100", "OP10")])
def test_steps_are_put_in_the_order_of_their_numbers(csv, steps):
    rows = "gear,{},lathe,3|gear,{},lathe,1|gear,{},mill,4|plate,10,mill,5".format(*steps)
    expected = {"gear": [("lathe", 3), ("mill", 4), ("lathe", 1)], "plate": [("mill", 5)]}
    assert read(csv(HEADER, *rows.split("|"), "Total,,,13")) == fm.Routing("part", expected)


def test_without_steps_the_rows_give_the_order_and_times_are_converted(csv):
    path = csv(HEADER, "7,,b,30", "7,,a,1:30:00")
    assert read(path, step=None, time_unit="h").steps == {7: (("b", 0.5), ("a", 1.5))}


def test_a_row_of_units_and_the_spelling_of_a_station_make_no_difference(csv):
    path = csv(HEADER, ",-,,min", "a,1,Mill.,1", "a,2,mill,2", "a,3,MILL,3", "a,4,mill,4")
    assert read(path).steps == {"a": tuple(("mill", n) for n in (1, 2, 3, 4))}


def test_kinds_are_those_that_an_order_book_has(csv):
    parts = ["4711.1", "4711.10", "500", "007"]
    routing = read(csv(HEADER, *(f"{part},10,mill,1" for part in parts)))
    path = csv("t,part", *(f"0,{part}" for part in parts))
    orders = fm.read_arrivals(path, time="t", numbers="min", time_unit="min")
    assert tuple(routing.steps) == orders.attributes["part"] == ("4711.1", "4711.10", 500, "007")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("gear,10,mill,4", "also the step of row 2"),
        ("gear,last,mill,4", "not the number of a step"),
        ("Gear,20,mill,4", 'is spelled "gear" in row 2'),
        (",20,mill,4", "Write the kind in every row"),
        ("gear,20,,4", '"station": the cell is blank'),
        ("gear,20,mill,", '"minutes": the cell is blank'),
        ("gear,20,mill,-4", "is negative"),
        ("gear,20,mill,tbd", "is not a length of time"),
    ],
)
def test_a_bad_step_is_refused_with_its_row(csv, row, message):
    with pytest.raises(fm.ModelError, match=f"row 3.*{message}"):
        read(csv(HEADER, "gear,10,lathe,3", row))
