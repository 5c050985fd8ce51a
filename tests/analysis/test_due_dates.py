"""The figures of due dates come from running totals, so they need no records."""

import pytest

import flowmodel as fm
from flowmodel.analysis.figures import DUE_FIGURES


def shop(times, dues, patience=None):
    orders = fm.Arrivals(
        "orders", fm.At(times, attributes={"due": dues, "kind": ["a"] * len(dues)})
    )
    mill = fm.Process("mill", 5, servers=1, needs={fm.Pool("fitters", 2): 1})
    line = fm.Queue("line", patience=patience)
    return fm.Model(orders >> line >> mill >> fm.Exit("out"), due="due")


def due_figures(figures):
    return [getattr(figures, name) for name in DUE_FIGURES]


@pytest.mark.parametrize("record", [True, False])
@pytest.mark.parametrize(
    ("patience", "window", "expected"),
    [
        (None, {}, [1 / 2, 8 / 4, 6]),  # They leave at 5, 10, 15 and 20.
        (None, {"warmup": 7}, [1 / 3, 8 / 3, 6]),
        (None, {"until": 19}, [1 / 2, 7 / 4, 5]),
        (None, {"until": 12}, [1 / 2, 2 / 2, 2]),
        (12, {}, [1 / 2, 2 / 3, 2]),
    ],
    ids=["all", "a warm-up", "overdue at the end", "not yet due at the end", "one gives up"],
)
def test_the_figures_worked_out_by_hand(patience, window, expected, record):
    model = shop([0] * 4, [5, 8, 99, 14], patience=patience)
    assert due_figures(model.run(**window, record=record).system) == pytest.approx(expected)
    runs = model.replicate(2, **window, record=record)
    assert [runs.interval("system", name).mean for name in DUE_FIGURES] == pytest.approx(expected)
    assert "Due dates: on time" in repr(runs)
    if record:
        split = model.run(**window).summary("kind").loc[("system", "a"), list(DUE_FIGURES)]
        assert list(split) == pytest.approx(expected)


def test_a_long_run_without_records_counts_them_all_and_lets_their_due_times_go():
    # Every third is due 2 before it can be done.
    times = range(0, 60_000, 10)
    result = shop(times, [t + (5 if t % 30 else 3) for t in times]).run(record=False)
    assert due_figures(result.system) == pytest.approx([2 / 3, 2 / 3, 2])
    assert len(result.snapshot.dues) < 2500


def test_a_search_without_records_can_aim_at_them():
    model = shop([0] * 4, [5, 5, 10, 10])
    found = model.optimize({"mill.servers": [1, 2]}, maximize="on_time", record=False, budget=20)
    assert found.choice == {"mill.servers": 2}
    assert found.runs.interval("system", "on_time").mean == 1
