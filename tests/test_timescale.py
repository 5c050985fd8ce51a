from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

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
