import pandas as pd
import pytest

import flowmodel as fm
from tests.shorthand import through


def test_a_run_on_replications_shares_is_drawn_as_shares_too():
    model = through(fm.Process("desk", 1), at=[0] * 4)  # Residences are 1, 2, 3 and 4.
    ax = model.run().plot_residence(ax=model.replicate(3).plot_residence(), label="one day")
    (line,) = (line for line in ax.lines if line.get_label() == "one day")
    times, shares = line.get_data()
    assert set(shares[(times > 2) & (times < 3)]) == {0.5}
    assert line.get_color() != ax.lines[0].get_color()


def test_a_run_from_six_is_not_laid_on_a_log_from_eight():
    sheet = pd.DataFrame({"hour": ["06:00-07:00"], "n": [5]})
    pattern = fm.read_schedule(sheet, values="n", holds="counts", time_unit="min")
    visits = pd.DataFrame({"in": ["2026-03-02 08:10"], "out": ["2026-03-02 08:20"]})
    log = fm.read_observed(
        visits, entered="in", left="out", time_unit="min", start_time="2026-03-02 08:00"
    )
    with pytest.raises(fm.ModelError, match="06:00"):
        log.plot_occupancy(ax=through(at=pattern).run().plot_occupancy())
