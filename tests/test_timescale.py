from datetime import datetime
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

import flowmodel as fm
from flowmodel.timescale import Timescale

LONDON = ZoneInfo("Europe/London")


@pytest.mark.parametrize(
    ("start", "shown"),
    [
        (datetime(2025, 3, 30), "2025-03-30 02:30"),
        (datetime(2025, 3, 30, tzinfo=LONDON), "2025-03-30 03:30"),
        (datetime(2025, 10, 26, tzinfo=LONDON), "2025-10-26 01:30"),
    ],
    ids=["no zone", "clocks go forward", "clocks go back"],
)
def test_text_and_tables_show_the_clock_on_the_wall(start, shown):
    scale = Timescale("min", start)
    assert scale.text(150) == shown
    assert scale.moments([150])[0].strftime("%Y-%m-%d %H:%M") == shown


def test_a_start_time_from_pandas_follows_its_zones_change_of_clocks():
    start = pd.Timestamp("2025-03-30", tz="Europe/London")
    clock = {"start_time": start, "time_unit": "min"}
    pattern = fm.read_arrivals(pd.DataFrame({"t": ["2025-03-30 03:30"]}), time="t", **clock)
    assert pattern.times == (150,)
    result = fm.Model(fm.Arrivals("a", pattern) >> fm.Exit("x"), **clock).run()
    assert str(result.entities()["created_time"].iloc[0]) == "2025-03-30 03:30:00+01:00"
